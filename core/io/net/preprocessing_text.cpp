#include "core/io/net/preprocessing_text.h"

#include "core/io/file/files.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <sstream>

namespace lamina::io {
namespace {

using Words = std::span<const char* const>;

// In the order of their enumerations.
constexpr std::array fits{"crop", "stretch", "pad"};
constexpr std::array interpolations{"bilinear", "bicubic", "nearest", "lanczos", "opencv"};
constexpr std::array channelAxes{"detect", "first", "last"};
constexpr std::array switches{"false", "true"};
constexpr std::array roundings{"nearest", "down"};
constexpr std::array padPlaces{"around", "after"};
constexpr std::array multipleSteps{"round", "down", "up", "pad"};

constexpr int longestSide = 1 << 16;
constexpr std::size_t fieldsBeforeSizes = 8;

const std::string notePrefix = "lamina.";
const std::string taskPrefix = "lamina.makers.";

template <class Choice> void parseChoice(std::string_view text, Words words, Choice& choice) {
    const auto found = std::ranges::find(words, lowerCase(text));
    if (found == words.end())
        throw InputError(fmt::format("Choose from {}.", fmt::join(words, ", ")));
    choice = static_cast<Choice>(found - words.begin());
}

float parseNumber(std::string_view text) {
    const std::size_t slash = text.find('/');
    const std::string_view digits = text.substr(0, slash);
    float number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (slash != std::string_view::npos && slash != text.rfind('/'))
        number = std::nanf("");
    else if (slash != std::string_view::npos)
        number /= parseNumber(text.substr(slash + 1));
    if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number))
        throw InputError("Write numbers like 0.5 or 1/255.");
    return number;
}

std::array<float, 3> parseColours(std::string_view typed) {
    std::string text(typed);
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view(",;[]()").find(letter) != std::string::npos; }, ' ');
    std::vector<float> numbers;
    std::istringstream list(text);
    for (std::string word; list >> word;)
        numbers.push_back(parseNumber(word));
    if (numbers.size() != 1 && numbers.size() != 3)
        throw InputError("Give one number, or three for red, green and blue, with decimal points: 0.485,0.456,0.406.");
    numbers.resize(3, numbers.front());
    return {numbers[0], numbers[1], numbers[2]};
}

int parseSide(std::string_view text, const char* advice) {
    int side = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), side);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError(advice);
    if (side < 1 || side > longestSide)
        throw InputError(fmt::format("A side must lie between 1 and {}.", longestSide));
    return side;
}

ImageSize parseSize(std::string_view typed) {
    std::string text = lowerCase(typed);
    std::erase(text, ' ');
    if (const std::size_t times = text.find("×"); times != std::string::npos)
        text.replace(times, std::string_view("×").size(), "x");
    if (text == "auto")
        return {};
    const std::size_t cross = text.find('x');
    const auto side = [&](std::string_view part) {
        const bool open = cross != std::string::npos && text.size() > 1 && (part.empty() || part == "?");
        return open ? 0 : parseSide(part, "Write the width and the height, like 640x480; ?x48 leaves one open.");
    };
    return {side(text.substr(0, cross)), side(cross == std::string::npos ? text : text.substr(cross + 1))};
}

ResizeRule parseRule(std::string_view typed) {
    using enum ResizeRule::Kind;
    constexpr const char* advice = "Write none, own, to WxH, within WxH, near WxH or shortest N [longest N], and then "
                                   "perhaps round N, down N, up N or pad N.";
    std::istringstream words(lowerCase(typed));
    const auto next = [&] {
        std::string word;
        words >> word;
        return word;
    };
    ResizeRule rule;
    std::string word = next();
    if (word == "shortest") {
        rule = {Edges, {parseSide(next(), advice), 0}};
    } else if (word == "to" || word == "within" || word == "near") {
        rule = {word == "to" ? Exact : word == "within" ? Within : Near, parseSize(next())};
        if (!rule.size.complete())
            throw InputError(advice);
    } else if (word == "own") {
        rule.kind = Own;
    } else if (word != "none") {
        throw InputError(advice);
    }
    word = next();
    if (word == "longest" && rule.kind == Edges) {
        rule.size.height = parseSide(next(), advice);
        word = next();
    }
    if (rule.kind != None && std::ranges::count(multipleSteps, word) > 0) {
        parseChoice(word, multipleSteps, rule.step);
        rule.multiple = parseSide(next(), advice);
        word = next();
    }
    if (!word.empty())
        throw InputError(advice);
    return rule;
}

std::string ruleText(const ResizeRule& rule) {
    using enum ResizeRule::Kind;
    constexpr std::array kinds{"none", "own", "to", "shortest", "within", "near"};
    std::string text = kinds[static_cast<std::size_t>(rule.kind)];
    if (rule.kind == Edges)
        text += fmt::format(" {}", rule.size.width) +
                (rule.size.height ? fmt::format(" longest {}", rule.size.height) : "");
    else if (rule.kind != None && rule.kind != Own)
        text += ' ' + sizeText(rule.size);
    if (rule.kind != None && (rule.multiple != 1 || rule.step != ResizeRule::Step::Round))
        text += fmt::format(" {} {}", multipleSteps[static_cast<std::size_t>(rule.step)], rule.multiple);
    return text;
}

} // namespace

std::string sizeText(ImageSize size) {
    const auto side = [](int extent) { return extent == 0 ? "?" : std::to_string(extent); };
    return size == ImageSize() ? "auto" : side(size.width) + 'x' + side(size.height);
}

std::vector<PreprocessingField> toFields(const Preprocessing& preprocessing) {
    using enum PreprocessingField::Kind;
    return {{"scale", fmt::format("{}", preprocessing.scale), Number},
            {"mean", fmt::format("{}", fmt::join(preprocessing.mean, ", ")), Colours},
            {"std", fmt::format("{}", fmt::join(preprocessing.std, ", ")), Colours},
            {"bgr", switches[preprocessing.bgr ? 1 : 0], Switch},
            {"fit", fits[static_cast<std::size_t>(preprocessing.fit)], Word},
            {"crop_fraction", fmt::format("{}", preprocessing.cropFraction), Number},
            {"interpolation", interpolations[static_cast<std::size_t>(preprocessing.interpolation)], Word},
            {"channels", channelAxes[static_cast<std::size_t>(preprocessing.channelAxis)], Word},
            {"size", sizeText(preprocessing.size), Word},
            {"resize", ruleText(preprocessing.resize), Word},
            {"rounding", roundings[preprocessing.roundsDown ? 1 : 0], Word},
            {"pad_value", preprocessing.padValue ? fmt::format("{}", *preprocessing.padValue) : "mean",
             preprocessing.padValue ? Number : Word},
            {"pad_place", padPlaces[preprocessing.padsAfter ? 1 : 0], Word}};
}

void setField(Preprocessing& preprocessing, std::string_view key, std::string_view text) try {
    Preprocessing changed = preprocessing;
    if (key == "scale")
        changed.scale = parseNumber(text);
    else if (key == "mean")
        changed.mean = parseColours(text);
    else if (key == "std")
        changed.std = parseColours(text);
    else if (key == "bgr")
        parseChoice(text, switches, changed.bgr);
    else if (key == "fit")
        parseChoice(text, fits, changed.fit);
    else if (key == "crop_fraction")
        changed.cropFraction = parseNumber(text);
    else if (key == "interpolation")
        parseChoice(text, interpolations, changed.interpolation);
    else if (key == "channels")
        parseChoice(text, channelAxes, changed.channelAxis);
    else if (key == "size")
        changed.size = parseSize(text);
    else if (key == "resize")
        changed.resize = parseRule(text);
    else if (key == "rounding")
        parseChoice(text, roundings, changed.roundsDown);
    else if (key == "pad_value")
        changed.padValue = lowerCase(text) == "mean" ? std::nullopt : std::optional(parseNumber(text));
    else if (key == "pad_place")
        parseChoice(text, padPlaces, changed.padsAfter);
    else
        throw InputError("There is no such setting.");
    if (changed.size != preprocessing.size || ((key == "fit" || key == "crop_fraction") && changed.size.complete()))
        changed.resize = {};
    if (changed.padValue && (*changed.padValue < 0 || *changed.padValue > 255))
        throw InputError("It must lie between 0 and 255, or be mean.");
    if (changed.scale == 0 || std::ranges::count(changed.std, 0.0f) > 0)
        throw InputError("It cannot be zero.");
    if (changed.cropFraction < 0.01f || changed.cropFraction > 1)
        throw InputError("It must lie between 0.01 and 1.");
    preprocessing = changed;
} catch (const InputError& error) {
    throw InputError(fmt::format("Cannot use \"{}\" as {}. {}", text, key, error.what()));
}

void setFields(Preprocessing& preprocessing, const std::vector<PreprocessingField>& fields) {
    const std::vector<PreprocessingField> all = toFields({});
    const auto stated = [&](const PreprocessingField& field) {
        return std::ranges::find(fields, field.key, &PreprocessingField::key);
    };
    const auto isStated = [&](const PreprocessingField& field) { return stated(field) != fields.end(); };
    if (fields.size() == fieldsBeforeSizes && std::ranges::all_of(std::span(all).first(fieldsBeforeSizes), isStated))
        preprocessing = {};
    for (const PreprocessingField& field : all)
        if (isStated(field))
            setField(preprocessing, field.key, stated(field)->text);
}

bool readNotes(const std::map<std::string, std::string>& metadata, ModelNotes& notes) {
    std::vector<PreprocessingField> fields;
    for (const PreprocessingField& field : toFields({}))
        if (const auto entry = metadata.find(notePrefix + field.key); entry != metadata.end())
            fields.push_back({field.key, entry->second, field.kind});
    setFields(notes.preprocessing, fields);
    if (fields.size() >= fieldsBeforeSizes)
        notes.doubt.clear();
    for (const auto& [key, text] : metadata) {
        if (key == notePrefix + "labels") {
            std::istringstream lines(text);
            for (std::string line; std::getline(lines, line);)
                notes.labels.push_back(line);
        } else if (key == notePrefix + "doubt") {
            notes.doubt = text;
        } else if (key.starts_with(taskPrefix)) {
            notes.task[key.substr(taskPrefix.size())] = text;
        }
    }
    return !fields.empty();
}

void storeNotes(const ModelNotes& notes, std::map<std::string, std::string>& metadata, bool withPreprocessing) {
    if (withPreprocessing)
        for (const PreprocessingField& field : toFields(notes.preprocessing))
            metadata[notePrefix + field.key] = field.text;
    metadata[notePrefix + "labels"] = fmt::format("{}", fmt::join(notes.labels, "\n"));
    for (const auto& [key, text] : notes.task)
        metadata[taskPrefix + key] = text;
    metadata.erase(notePrefix + "doubt");
    if (!notes.doubt.empty())
        metadata[notePrefix + "doubt"] = notes.doubt;
}

} // namespace lamina::io
