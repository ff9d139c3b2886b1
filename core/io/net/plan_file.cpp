#include "core/io/net/plan_file.h"

#include "core/io/file/document_file.h"
#include "core/io/text/toml_comments.h"
#include "core/io/text/toml_file.h"

#include <ranges>

namespace lamina::io {
namespace {

constexpr int planFormat = 1;
constexpr int largestBatch = 1 << 20;

/// As it would be typed after a flag.
std::string flagText(const toml::node& node) {
    if (const toml::array* array = node.as_array())
        return fmt::to_string(fmt::join(*array | std::views::transform(flagText), ","));
    if (node.is_boolean())
        return fmt::format("{}", node.as_boolean()->get());
    return node.is_number() ? fmt::format("{}", node.value_or(0.0)) : node.value_or(std::string());
}

/// One text counts as a list of one.
std::vector<std::string> readList(const Section& section, std::string_view key) {
    const toml::array* array = section[key].as_array();
    if (!array)
        return section.has(key) ? std::vector{*section.text(key)} : std::vector<std::string>();
    std::vector<std::string> texts;
    for (const toml::node& node : *array) {
        if (!node.is_string() && !node.is_integer())
            section.fail(key, fmt::format("\"{}\" must be a list of texts in quotes.", key));
        texts.push_back(flagText(node));
    }
    return texts;
}

void readPreprocessing(const Section& top, PlanFile& plan) {
    const std::vector<PreprocessingField> fields = toFields({});
    Names keys{"preset"};
    for (const PreprocessingField& field : fields)
        keys.push_back(field.key);
    for (const Section& section : top.sections("preprocessing", "[preprocessing]", keys)) {
        plan.preset = section.text("preset").value_or("");
        for (const PreprocessingField& field : fields) {
            if (!section.has(field.key))
                continue;
            plan.preprocessing.push_back({field.key, flagText(*section[field.key].node()), field.kind});
            try {
                Preprocessing trial;
                setField(trial, field.key, plan.preprocessing.back().text);
            } catch (const InputError& error) {
                section.fail(field.key, error.what());
            }
        }
    }
}

void readResults(const Section& top, ResultSettings& results) {
    for (const Section& section :
         top.sections("results", "[results]", {"task", "min_score", "max_overlap", "max_boxes"}))
        results = {section.choice<Task>("task", Names(taskNames.begin(), taskNames.end())),
                   section.number("min_score", 0, 1), section.number("max_overlap", 0, 1),
                   section.whole("max_boxes", 1, INT_MAX)};
}

void writeResults(Writer& out, const ResultSettings& results) {
    if (results == ResultSettings())
        return;
    out.heading("[results]");
    out.choice("task", results.task, Names(taskNames.begin(), taskNames.end()));
    out.number("min_score", results.minScore);
    out.number("max_overlap", results.maxOverlap);
    out.number("max_boxes", results.maxBoxes);
}

void readNamedInputs(const Section& top, PlanFile& plan) {
    Names names;
    if (const toml::table* table = top["inputs"].as_table())
        for (const auto& [name, file] : *table)
            names.push_back(name.str());
    for (const Section& section : top.sections("inputs", "[inputs]", names))
        for (const std::string_view name : names)
            plan.namedInputs.emplace(name, section.path(name));
}

void writeList(Writer& out, std::string_view key, const std::vector<std::string>& texts) {
    std::string lines;
    for (const std::string& text : texts)
        lines += fmt::format("\n    {},", io::quoted(text));
    out.line(key, texts.empty() ? "[]" : fmt::format("[{}\n]", lines));
}

} // namespace

bool namesModel(const std::filesystem::path& tomlFile) try {
    return readToml(tomlFile, "plan", INT_MAX).contains("model");
} catch (const InputError&) {
    return false;
}

PlanFile readPlan(const std::filesystem::path& file) {
    const toml::table table = readToml(file, "plan", planFormat);
    if (table.contains("layer") && !table.contains("model"))
        throw InputError(fmt::format("{} is a tsunami scenario, not a network's plan.", file.string()));
    const Section top(file, table, "a plan",
                      {"format", "model", "model_crc32", "place", "pinned", "memory", "boards", "kernels", "links",
                       "precision", "batch", "labels", "preprocessing", "inputs", "results"});
    top.require({"model"});
    static_cast<void>(top.number("format", 1, planFormat));
    const bool autoBatch = top["batch"].value<std::string>() == "auto";
    if (top.has("batch") && !top["batch"].is_integer() && !autoBatch)
        top.fail("batch", R"("batch" must be a whole number, or "auto".)");
    Names precisions;
    for (const Precision precision : allPrecisions)
        precisions.push_back(toString(precision));
    PlanFile plan{.model = top.path("model"),
                  .modelChecksum = top.text("model_crc32").value_or(""),
                  .placeRules = readList(top, "place"),
                  .pinnedLayers = top.text("pinned").value_or(""),
                  .budgets = readList(top, "memory"),
                  .precision = top.choice<Precision>("precision", precisions).value_or(Precision::Fp32),
                  .batch = autoBatch ? 1 : static_cast<int>(top.number("batch", 1, largestBatch).value_or(1)),
                  .autoBatch = autoBatch};
    plan.boards = readList(top, "boards");
    plan.kernels = readList(top, "kernels");
    plan.links = readList(top, "links");
    if (top["labels"].is_array())
        plan.labels = readList(top, "labels");
    else
        plan.labelsFile = top.path("labels");
    readPreprocessing(top, plan);
    readResults(top, plan.results);
    readNamedInputs(top, plan);
    return plan;
}

void writePlan(const std::filesystem::path& file, const PlanFile& plan) {
    Writer out(file);
    out.number("format", planFormat);
    out.path("model", plan.model);
    out.text("model_crc32", plan.modelChecksum);
    writeList(out, "place", plan.placeRules);
    out.text("pinned", plan.pinnedLayers);
    if (!plan.budgets.empty())
        writeList(out, "memory", plan.budgets);
    if (!plan.boards.empty())
        writeList(out, "boards", plan.boards);
    if (!plan.kernels.empty())
        writeList(out, "kernels", plan.kernels);
    if (!plan.links.empty())
        writeList(out, "links", plan.links);
    out.text("precision", std::string(toString(plan.precision)));
    if (plan.autoBatch)
        out.text("batch", "auto");
    else
        out.number("batch", plan.batch);
    if (plan.labels)
        writeList(out, "labels", *plan.labels);
    else
        out.path("labels", plan.labelsFile);
    out.heading("[preprocessing]");
    out.text("preset", plan.preset);
    for (const auto& [key, text, kind] : plan.preprocessing) {
        using enum PreprocessingField::Kind;
        out.line(key, kind == Word ? io::quoted(text) : kind == Colours ? '[' + text + ']' : text);
    }
    writeResults(out, plan.results);
    if (!plan.namedInputs.empty())
        out.heading("[inputs]");
    for (const auto& [name, tensor] : plan.namedInputs)
        out.path(io::quoted(name), tensor);
    saveDocument(file, withCommentsOf(plan.original, out.result()));
}

} // namespace lamina::io
