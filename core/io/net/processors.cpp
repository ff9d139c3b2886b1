#include "core/io/net/processors.h"

#include "core/io/image/fitting.h"
#include "core/io/net/preprocessing_text.h"
#include "core/io/net/processor_table.h"
#include "core/io/text/json_text.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace lamina::io {
namespace {

using ProcessorJson = CheckedJson<>;

bool listsWord(std::string_view list, std::string_view word) {
    return !word.empty() && fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

const ProcessorClass* classWith(std::string_view ProcessorClass::* list, std::string_view word) {
    const auto* found = std::ranges::find_if(processorClasses,
                                             [&](const ProcessorClass& entry) { return listsWord(entry.*list, word); });
    return found == processorClasses.end() ? nullptr : found;
}

const ProcessorClass* classNamed(const std::string& name) {
    const std::string stem = name.substr(0, std::min(name.find("ImageProcessor"), name.find("FeatureExtractor")));
    const ProcessorClass* fast = name.ends_with("Fast") ? classWith(&ProcessorClass::names, stem + "Fast") : nullptr;
    return fast ? fast : classWith(&ProcessorClass::names, stem);
}

ProcessorJson defaultsOf(const ProcessorClass& entry) {
    ProcessorJson defaults =
        entry.base.empty() ? ProcessorJson::object() : defaultsOf(*classWith(&ProcessorClass::names, entry.base));
    defaults.merge_patch(ProcessorJson::parse(entry.defaults));
    return defaults;
}

/// A number, a list of height and width, or a dictionary, as the last.
ProcessorJson sizeDictionary(const ProcessorJson& size, const std::string& meaning = "square") {
    if (size.is_array())
        return {{"height", size.at(0)}, {"width", size.at(1)}};
    if (!size.is_number())
        return size;
    if (size == 0)
        return ProcessorJson::object();
    return meaning == "square" ? ProcessorJson{{"height", size}, {"width", size}} : ProcessorJson{{meaning, size}};
}

ImageSize sidesOf(const ProcessorJson& size) {
    const ProcessorJson sides = sizeDictionary(size);
    const int edge = sides.value("shortest_edge", 0);
    return {sides.value("width", edge), sides.value("height", edge)};
}

/// What the class has and the file says, read as transformers reads it.
class Processor {
public:
    explicit Processor(ProcessorJson settings)
        : m_settings(std::move(settings)), m_quirks(m_settings.value("quirks", ProcessorJson::object())) {
        m_result.roundsDown = !m_quirks.value("rounds", false);
        m_result.fit = Fit::Stretch;
        readValues();
        readFilter();
        if (isOn("do_resize"))
            readResize();
        if (isOn("do_center_crop") && sidesOf(m_settings.at("crop_size")).complete())
            cropTo(sidesOf(m_settings.at("crop_size")));
        if (isOn("do_pad"))
            readPadding();
        if (m_result.resize.kind != ResizeRule::Kind::Exact || m_result.fit != Fit::Stretch)
            return;
        // Stretching to a size needs no rule.
        const ImageSize stretched = wantedSize({1, 1}, {}, {.resize = m_result.resize});
        if (!m_result.size.complete() || m_result.size == stretched) {
            m_result.size = stretched;
            m_result.resize = {};
        }
    }

    [[nodiscard]] const Preprocessing& result() const { return m_result; }

private:
    [[nodiscard]] bool isOn(const char* key) const { return m_settings.value(key, false); }

    void readValues() {
        if (isOn("do_rescale"))
            setField(m_result, "scale", m_settings.at("rescale_factor").dump());
        Preprocessing stated;
        setField(stated, "mean", m_settings.at("image_mean").dump());
        setField(stated, "std", m_settings.at("image_std").dump());
        if (isOn("do_normalize")) {
            m_result.mean = stated.mean;
            m_result.std = stated.std;
        }
        for (std::size_t colour = 0; colour < 3; ++colour) {
            m_result.mean[colour] += isOn("do_rescale") && isOn("rescale_offset") ? 1.0f : 0.0f;
            m_result.std[colour] *= isOn("include_top") ? stated.std[colour] : 1.0f; // It divides a second time.
        }
        m_result.bgr = isOn("do_flip_channel_order");
    }

    void readFilter() {
        constexpr std::array pillowFilters{"nearest", "lanczos", "bilinear", "bicubic"};
        const auto filter = m_settings.at("resample").get<std::size_t>();
        if (filter >= pillowFilters.size())
            throw InputError(fmt::format("Lamina does not have Pillow's filter {}.", filter));
        setField(m_result, "interpolation", m_quirks.value("interpolation", pillowFilters[filter]));
    }

    void readResize() {
        using enum ResizeRule::Kind;
        const ProcessorJson stated = m_settings.value("size", ProcessorJson(0));
        const ProcessorJson size = sizeDictionary(stated, m_settings.at("int_size"));
        const double share = m_settings.value("crop_pct", 1.0);
        if (!(share >= 0.01))
            throw InputError("Its crop_pct is too small.");
        const auto grown = [&](int side, double factor = 1) {
            return static_cast<int>(std::min(factor * side / share, 1e9));
        };
        const ImageSize sides = sidesOf(size);
        ResizeRule& rule = m_result.resize;
        if (m_quirks.contains("crops_below") && sides.width >= m_quirks["crops_below"]) {
            rule = {Exact, sides};
        } else if (size.contains("shortest_edge")) {
            const int longest = stated.is_number() ? m_settings.value("max_size", 0) : size.value("longest_edge", 0);
            rule = {Edges, {grown(sides.width, m_quirks.value("enlarge", 1.0)), longest}};
        } else if (size.contains("max_height")) {
            rule = {Within, {size.at("max_width").get<int>(), size.at("max_height").get<int>()}};
            m_result.roundsDown = true;
        } else if (size.contains("longest_edge")) {
            rule = {Within, sidesOf(size["longest_edge"])};
        } else if (m_settings.contains("crop_pct") && sides.width == sides.height) {
            rule = {Edges, {grown(sides.width), 0}};
        } else if (sides.complete()) {
            rule = {isOn("keep_aspect_ratio") ? Near : Exact, {grown(sides.width), grown(sides.height)}};
        } else if (m_settings.contains("size_divisor")) {
            rule = {Own};
        }
        if (m_quirks.contains("crops_below") && rule.kind == Edges)
            cropTo(sides);

        const std::string step = m_quirks.value("divisor_step", "");
        rule.multiple = m_settings.value("ensure_multiple_of", 1);
        if (step == "up" || step == "down") {
            rule.step = step == "up" ? ResizeRule::Step::Up : ResizeRule::Step::Down;
            rule.multiple = m_settings.value("size_divisor", rule.kind == Edges ? m_quirks.value("multiple", 1) : 1);
        }
        rule.multiple = std::max(rule.multiple, 1);
        if (rule.multiple == 1)
            rule.step = {};
    }

    /// `fit` and the crop fraction say the same as far as they can, for when the size is changed.
    void cropTo(ImageSize size) {
        ResizeRule& rule = m_result.resize;
        m_result.size = size;
        if (rule.kind == ResizeRule::Kind::None)
            rule.kind = ResizeRule::Kind::Own;
        if (rule.kind == ResizeRule::Kind::Exact)
            return;
        m_result.fit = Fit::Crop;
        if (rule.kind == ResizeRule::Kind::Edges)
            m_result.cropFraction = std::clamp(
                static_cast<float>(std::min(size.width, size.height)) / std::max(rule.size.width, 1), 0.01f, 1.0f);
    }

    void readPadding() {
        ResizeRule& rule = m_result.resize;
        const ImageSize size = sidesOf(m_settings.value("pad_size", ProcessorJson(0)));
        const int multiple = m_quirks.value("divisor_step", "") == "pad" ? m_settings.value("size_divisor", 1) : 1;
        if (!size.complete() && (multiple <= 1 || rule.multiple % multiple == 0))
            return;
        if (rule.kind == ResizeRule::Kind::None)
            rule.kind = ResizeRule::Kind::Own;
        if (size.complete()) {
            m_result.size = size;
        } else {
            rule.step = ResizeRule::Step::Pad;
            rule.multiple = multiple;
        }
        m_result.fit = Fit::Pad;
        m_result.padValue.reset();
        m_result.padsAfter = m_quirks.value("pads", "") == "corner";
    }

    ProcessorJson m_settings;
    ProcessorJson m_quirks;
    Preprocessing m_result;
};

/// Throws InputError for what a plan could not hold, such as a negative size.
Preprocessing checkedRecipe(const Preprocessing& preprocessing) {
    Preprocessing copy;
    setFields(copy, toFields(preprocessing));
    return preprocessing;
}

} // namespace

Recipe transformersRecipe(std::string_view text, std::string_view modelType) try {
    checkJsonText(text, "Its configuration");
    ProcessorJson stated = ProcessorJson::parse(text);
    if (stated.contains("image_processor") && stated["image_processor"].is_object()) // A `processor_config.json`.
        stated = ProcessorJson(stated["image_processor"]);
    if (stated["image_processor_type"].is_null())
        stated["image_processor_type"] = stated.value("feature_extractor_type", ProcessorJson());
    const std::string name =
        stated["image_processor_type"].is_null() ? "" : stated["image_processor_type"].get<std::string>();
    const ProcessorClass* known = name.empty() ? classWith(&ProcessorClass::modelTypes, modelType) : classNamed(name);

    ProcessorJson settings = defaultsOf(known ? *known : processorClasses.back());
    // The fast classes share one routine, which crops.
    if (name.ends_with("Fast") && !settings.contains("quirks") && !settings.contains("crop_size"))
        settings.update({{"do_center_crop", false}, {"crop_size", 0}});
    for (const auto& [key, value] : stated.items())
        if (settings.contains(key) && key != "quirks" && !value.is_null())
            settings[key] = value;
    Recipe recipe{checkedRecipe(Processor(std::move(settings)).result())};
    if (!known)
        recipe.doubt = fmt::format("The image processor{} is unknown to Lamina, which has read only its usual keys. "
                                   "Check that images are prepared as the model needs.",
                                   name.empty() ? "" : ' ' + name);
    return recipe;
} catch (const ProcessorJson::exception& error) {
    throw InputError(fmt::format("Its configuration cannot be read ({}).", error.what()));
}

Recipe timmRecipe(std::string_view text) try {
    const ProcessorJson settings = ProcessorJson::parse(text);
    const ProcessorJson& shape = settings.at("input_size");
    Preprocessing result{.scale = 1.0f / 255, .size = {shape.at(2).get<int>(), shape.at(1).get<int>()}};
    setField(result, "mean", settings.at("mean").dump());
    setField(result, "std", settings.at("std").dump());
    setField(result, "interpolation", settings.value("interpolation", "bicubic"));
    const double share = std::clamp(settings.value("crop_pct", 0.875), 0.01, 100.0);
    const auto grown = [&](int side) { return static_cast<int>(std::clamp(side / share, 1.0, 1e9)); };
    const ImageSize uncropped{grown(result.size.width), grown(result.size.height)};
    const std::string mode = settings.value("crop_mode", "center");
    result.cropFraction = std::min(static_cast<float>(share), 1.0f);
    if (mode == "squash") {
        result.fit = Fit::Stretch;
        result.resize = share == 1 ? ResizeRule() : ResizeRule{ResizeRule::Kind::Exact, uncropped};
    } else if (mode == "border") {
        result.fit = Fit::Pad;
        result.resize = {ResizeRule::Kind::Within, uncropped};
        result.padValue.reset();
    }
    return {checkedRecipe(result)};
} catch (const ProcessorJson::exception& error) {
    throw InputError(fmt::format("Its configuration cannot be read ({}).", error.what()));
}

std::optional<Recipe> ultralyticsRecipe(const std::map<std::string, std::string>& metadata, bool openSize) try {
    if (!metadata.contains("stride") || !metadata.contains("names"))
        return std::nullopt;
    const auto entry = [&](const char* key, const char* otherwise = "") {
        return metadata.contains(key) ? metadata.at(key) : otherwise;
    };
    const auto number = [&](const char* key, const char* otherwise) {
        checkJsonText(entry(key), "Its metadata");
        return ProcessorJson::parse(entry(key, otherwise));
    };
    Preprocessing result{.scale = 1.0f / 255, .size = sidesOf(number("imgsz", "640"))}; // YOLOv5 states none.
    if (entry("task") == "classify")
        return Recipe{checkedRecipe(result)};
    result.interpolation = Interpolation::OpenCv;
    result.padValue = 114;
    const std::string design = lowerCase(entry("head") + entry("description"));
    const bool stretches = design.find("rtdetr") != std::string::npos || design.find("rt-detr") != std::string::npos;
    result.fit = stretches ? Fit::Stretch : Fit::Pad;
    if (openSize && !stretches)
        result.resize = {ResizeRule::Kind::Within, std::exchange(result.size, {}), ResizeRule::Step::Pad,
                         number("stride", "").get<int>()};
    return Recipe{checkedRecipe(result)};
} catch (const ProcessorJson::exception&) { // The keys are nobody's own, so they may hold anything.
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

} // namespace lamina::io
