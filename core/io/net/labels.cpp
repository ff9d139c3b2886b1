#include "core/io/net/labels.h"

#include "core/io/net/label_lines.h"
#include "core/io/text/json_text.h"
#include "core/io/text/text_lines.h"

#include <yaml-cpp/yaml.h>

#include <array>
#include <charconv>
#include <utility>

namespace lamina::io {
namespace {

using LabelJson = nlohmann::json;

constexpr std::size_t mostClassesWithGaps = 1'000'000;

/// Under which the files and models of transformers, Ultralytics, timm, torchvision and COCO keep their classes.
constexpr std::array listKeys{"id2label",   "names",        "label_names",  "class_names", "classes",   "labels",
                              "categories", "idx_to_class", "class_to_idx", "label2id",    "label_list"};

/// For a format whose numbers are surely those of classes.
ClassNames inDeclaredOrder(NumberedNames numbered, std::size_t classes) {
    if (numbered.empty())
        return {};
    const std::size_t highest = std::ranges::max(numbered).first;
    const std::size_t count = numbered.size();
    if (auto names = inNumberOrder(std::move(numbered), classes ? classes : std::min(highest, mostClassesWithGaps) + 1))
        return *names;
    throw InputError(fmt::format("has {} names with numbers up to {}, which are not those of {} classes.", count,
                                 highest, classes ? fmt::format("the model's {}", classes) : "a model's"));
}

std::string textOf(const LabelJson& value) {
    return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

/// The value under the first of these keys that it has.
const LabelJson& underAny(const LabelJson& object, const auto& keys, const LabelJson& otherwise) {
    const auto key = std::ranges::find_if(keys, [&](const char* name) { return object.contains(name); });
    return key == keys.end() ? otherwise : object[*key];
}

/// An entry is a name, a name's number, Keras's pair of WordNet id and name, or a record.
ClassNames namesIn(const LabelJson& document, std::size_t classes) {
    const auto key = std::ranges::find_if(
        listKeys, [&](const char* name) { return document.contains(name) && document[name].is_structured(); });
    const LabelJson& list = key == listKeys.end() ? document : document[*key];
    const bool byName = list.is_object() &&
                        std::ranges::all_of(list, [](const LabelJson& entry) { return entry.is_number_unsigned(); });
    const LabelJson nothing;
    NumberedNames numbered;
    for (const auto& [place, entry] : list.items()) {
        std::optional<std::size_t> number = classNumber(place);
        std::string name = textOf(entry);
        if (entry.is_object()) {
            name = textOf(underAny(entry, std::array{"display_name", "name", "label"}, nothing));
            if (const LabelJson& own = underAny(entry, std::array{"index", "id"}, nothing); classNumber(textOf(own)))
                number = classNumber(textOf(own));
        } else if (entry.is_array() && !entry.empty()) {
            name = textOf(entry.back());
            number = entry.front().is_number_unsigned() ? classNumber(entry.front().dump()) : number;
        } else if (byName || !number) {
            number = classNumber(name);
            name = place;
        }
        if (!number || (name.empty() && !entry.is_string()))
            return {};
        numbered.emplace_back(*number, withoutWordNetId(name));
    }
    return inDeclaredOrder(std::move(numbered), classes);
}

/// Scalars stay text, since a class may be called "no" or "007". `budget` bounds what aliases can make of a few lines.
LabelJson toJson(const YAML::Node& node, std::size_t& budget, int depth = 0) {
    if (budget-- == 0)
        throw InputError("repeats itself without end.");
    if (node.IsScalar() || node.IsNull() || depth == 4)
        return node.Scalar();
    LabelJson json = node.IsMap() ? LabelJson::object() : LabelJson::array();
    for (const auto& entry : node) {
        if (node.IsMap())
            json[entry.first.Scalar()] = toJson(entry.second, budget, depth + 1);
        else
            json.push_back(toJson(entry, budget, depth + 1));
    }
    return json;
}

/// Python's way of printing a list or a dictionary is YAML too, but for its escapes. Throws YAML::Exception.
LabelJson parseYaml(std::string_view text, bool python) {
    std::string plain(text);
    for (std::size_t at = 0; python && (at = plain.find("\\'", at)) != std::string::npos;)
        plain[at] = '\'';
    if (plain.find('\n') == std::string::npos)
        std::ranges::replace(plain, '\r', '\n');
    std::size_t budget = 4 * text.size() + 4;
    return toJson(YAML::Load(plain), budget);
}

/// A word, a brace, or a text without its quotes, in protobuf's text format. Nothing at the end.
std::optional<std::string> takeToken(std::string_view& rest) {
    const auto skipTo = [&](std::size_t at) { rest.remove_prefix(std::min(at, rest.size())); };
    for (; skipTo(rest.find_first_not_of(" \t\r\n:,;")), rest.starts_with('#');)
        skipTo(rest.find_first_of("\r\n"));
    if (rest.empty())
        return std::nullopt;
    const char quote = rest[0];
    if (quote != '"' && quote != '\'') {
        const std::string word(rest.substr(0, std::max<std::size_t>(rest.find_first_of(" \t\r\n:,;#{}\"'"), 1)));
        skipTo(word.size());
        return word;
    }
    std::string text(1, '"'); // Tells it from a word.
    for (skipTo(1); !rest.empty() && rest[0] != quote;) {
        const bool escape = rest[0] == '\\' && rest.size() > 1;
        unsigned char byte = rest[escape ? 1 : 0];
        const bool octal =
            escape && rest.size() > 3 && std::from_chars(&rest[1], &rest[1] + 3, byte, 8).ptr == &rest[1] + 3;
        text += static_cast<char>(byte);
        skipTo(octal ? 4 : escape ? 2 : 1);
    }
    skipTo(1);
    return text;
}

bool isLabelMap(std::string_view text) {
    return takeToken(text) == "item" && takeToken(text) == "{";
}

/// TensorFlow's `item { id: 1 name: "cat" }`, which keeps 0 for the background.
ClassNames parseLabelMap(std::string_view text, std::size_t classes) {
    NumberedNames numbered;
    std::map<std::string, std::string> item;
    std::string key;
    int depth = 0;
    while (const std::optional<std::string> token = takeToken(text)) {
        depth += *token == "{" ? 1 : *token == "}" ? -1 : 0;
        if (depth == 1)
            item[std::exchange(key, *token)] = token->substr(token->starts_with('"') ? 1 : 0);
        if (depth != 0 || *token != "}")
            continue;
        if (!classNumber(item["id"]))
            throw InputError("has an item without an id.");
        numbered.emplace_back(*classNumber(item["id"]), item[item.contains("display_name") ? "display_name" : "name"]);
        item.clear();
    }
    if (depth != 0)
        throw InputError("has a brace that is not closed.");
    if (!numbered.empty() && std::ranges::min(numbered).first > 0 && numbered.size() != classes)
        numbered.emplace_back(0, "");
    return inDeclaredOrder(std::move(numbered), classes);
}

/// The text from a bracket to its last letter, if it is a list or a dictionary, or a program's statement of one.
std::optional<std::string_view> bracketed(std::string_view text) {
    const std::size_t first = text.find_first_of("[{");
    const std::size_t last = text.find_last_not_of(" \t\r\n;");
    if (first == std::string_view::npos || text[last] != (text[first] == '[' ? ']' : '}'))
        return std::nullopt;
    const std::size_t before = first == 0 ? std::string_view::npos : text.find_last_not_of(" \t\r\n", first - 1);
    const std::string_view list = text.substr(first, last + 1 - first);
    // In "[UNK] ... [PAD]", the brackets belong to names.
    const bool onItsLine = list.find(list.back()) < std::min(list.find_first_of("\r\n,"), list.size() - 1);
    return (before == std::string_view::npos || text[before] == '=') && !onItsLine ? std::optional(list) : std::nullopt;
}

bool hasLineStarting(std::string_view text, std::string_view start) {
    return text.starts_with(start) || text.find(fmt::format("\n{}", start)) != std::string_view::npos;
}

ClassNames parseLabels(std::string_view text, std::string_view extension, std::size_t classes) {
    const std::optional<std::string_view> list = bracketed(text);
    if (list || extension == ".json") {
        checkJsonText(text, "has JSON that");
        if (const LabelJson document = LabelJson::parse(text, nullptr, false, true); document.is_structured())
            return namesIn(document, classes);
    }
    if (isLabelMap(text))
        return parseLabelMap(text, classes);
    if (extension == ".data" && text.find('=') != std::string_view::npos)
        throw InputError("describes a data set for Darknet. Give the file that it has as \"names\".");
    const bool yaml = extension == ".yaml" || extension == ".yml";
    if (yaml || list ||
        (hasLineStarting(text, "names:") && text.find_first_of("[-:", text.find("names:") + 6) != text.npos)) {
        try {
            const LabelJson document = parseYaml(list.value_or(text), list && !yaml);
            if (ClassNames names = document.is_structured() ? namesIn(document, classes) : ClassNames();
                !names.empty() || yaml)
                return names;
        } catch (const YAML::Exception& error) {
            if (yaml || !list)
                throw InputError(fmt::format("is not valid YAML: line {}: {}.", error.mark.line + 1, error.msg));
        }
    }
    if (extension == ".json" && !list && text.find_first_of("[{") != std::string_view::npos)
        throw InputError("is not valid JSON.");
    return parseLabelLines(text, classes);
}

} // namespace

std::vector<std::string> readLabels(const std::filesystem::path& file, std::size_t classes) {
    const std::string content = readFile(file);
    if (content.find('\0') != std::string::npos || !isUtf8(content))
        throw InputError(fmt::format("{} is not UTF-8 text. Save it as that.", file.string()));
    const std::string_view text = std::string_view(content).substr(content.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    constexpr double bytesPerLetter = 40;
    requireMemory(bytesPerLetter * static_cast<double>(text.size()), "Reading " + file.string());
    try {
        ClassNames names = parseLabels(text, extensionOf(file), classes);
        if (names.empty())
            throw InputError("holds no list of class names.");
        for (std::string& name : names) { // A model's metadata has one on each line.
            std::erase(name, '\r');
            std::ranges::replace(name, '\n', ' ');
        }
        return names;
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} {}", file.string(), error.what()));
    }
}

std::vector<std::string> labelsInMetadata(const std::map<std::string, std::string>& metadata, std::size_t classes) {
    for (const char* key : listKeys) {
        const auto entry = metadata.find(key);
        if (entry == metadata.end() || (classes == 0 && !bracketed(entry->second)))
            continue;
        try {
            if (ClassNames names = parseLabels(entry->second, "", classes); classes == 0 || names.size() == classes)
                return names;
        } catch (const InputError&) { // The key is nobody's own, so it may hold anything.
            continue;
        }
    }
    return {};
}

} // namespace lamina::io
