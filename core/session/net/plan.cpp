#include "core/session/net/plan.h"

#include "core/io/file/files.h"
#include "core/io/net/plan_file.h"
#include "core/plan/budgets.h"
#include "core/plan/kernel_pins.h"
#include "core/session/checksum.h"
#include "core/session/net/blocks.h"
#include "core/session/net/boards.h"
#include "core/session/net/presets.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina {
namespace {

namespace fs = std::filesystem;

bool isToml(const fs::path& file) {
    return io::extensionOf(file) == ".toml";
}

using Adjustment = std::function<void(NetSettings&)>;

NetPlan openWith(const fs::path& modelFile, const Adjustment& adjust) {
    NetPlan plan;
    plan.settings.autoBatch = true;
    plan.model = openModel(modelFile, [&](const NetModel& model) {
        plan.settings.preprocessing = model.preprocessing;
        if (adjust)
            adjust(plan.settings);
        return plan.settings;
    });
    plan.settings.labels = plan.model->labels;
    plan.warnings = plan.model->warnings;
    if (!plan.model->preprocessingDoubt.empty() && plan.settings.preprocessing == plan.model->preprocessing)
        plan.warnings.push_back(plan.model->preprocessingDoubt);
    return plan;
}

NetPlan applyPlan(const io::PlanFile& stored, const Adjustment& adjust) {
    NetPlan plan = openWith(stored.model, [&](NetSettings& settings) {
        if (!stored.preset.empty())
            applyPreset(settings.preprocessing, presetNamed(stored.preset));
        io::setFields(settings.preprocessing, stored.preprocessing);
        settings.namedInputs = stored.namedInputs;
        if (adjust)
            adjust(settings);
    });
    plan.statesPreprocessing = !stored.preset.empty() || !stored.preprocessing.empty();
    if (!stored.modelChecksum.empty() && stored.modelChecksum != checksum(io::readFile(plan.model->file)))
        plan.warnings.push_back(fmt::format("{} has changed since the plan was saved. Check that the placement and "
                                            "preprocessing still suit it.",
                                            stored.model.filename().string()));
    NetSettings& settings = plan.settings;
    settings.placement = parsePlacement(stored.placeRules, *plan.model);
    if (!stored.pinnedLayers.empty())
        settings.pinned = parseLayerRanges(stored.pinnedLayers, plan.model->layers.size());
    settings.budgets = parseBudgets(stored.budgets);
    for (const fpga::BoardModel& board : parseBoards(stored.boards))
        settings.boards.push_back(board.text());
    settings.kernels = parseKernelPins(stored.kernels, plan.model->layers.size());
    settings.links = parseHostLinks(stored.links);
    settings.precision = stored.precision;
    settings.batch = stored.batch;
    settings.autoBatch = stored.autoBatch;
    settings.results = stored.results;
    if (!stored.labelsFile.empty())
        settings.labels = openLabels(stored.labelsFile, *plan.model);
    if (stored.labels) {
        const std::size_t classes = plan.model->classCount();
        if (classes > 0 && !stored.labels->empty() && stored.labels->size() != classes)
            throw InputError(
                fmt::format("The model has {} classes, but the plan names {}.", classes, stored.labels->size()));
        settings.labels = *stored.labels;
    }
    return plan;
}

} // namespace

bool isNetPlan(const fs::path& file) {
    return isToml(file) && io::namesModel(file);
}

NetPlan openPlan(const fs::path& file, const Adjustment& adjust) {
    if (!isToml(file))
        return openWith(file, adjust);
    const io::PlanFile stored = io::readPlan(file);
    try {
        return applyPlan(stored, adjust);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
}

io::PlanFile storedPlan(const NetModel& model, const NetSettings& settings) {
    return {.model = model.file,
            .placeRules = formatPlacement(settings.placement),
            .pinnedLayers = formatLayerRanges(settings.pinned),
            .budgets = formatBudgets(settings.budgets),
            .boards = settings.boards,
            .kernels = formatKernelPins(settings.kernels),
            .links = formatHostLinks(settings.links),
            .precision = settings.precision,
            .batch = settings.batch,
            .autoBatch = settings.choosesBatch(),
            .labels = settings.labels == model.labels ? std::nullopt : std::optional(settings.labels),
            .preprocessing = io::toFields(settings.preprocessing),
            .results = settings.results,
            .namedInputs = settings.namedInputs};
}

void savePlan(const NetModel& model, const NetSettings& settings, const fs::path& file, const fs::path& original) {
    if (!isToml(file))
        throw InputError(fmt::format("A plan's name must end in .toml, unlike {}.", file.string()));
    io::PlanFile plan = storedPlan(model, settings);
    plan.modelChecksum = checksum(io::readFile(model.file));
    plan.original = original;
    io::writePlan(file, plan);
}

bool isSavedPlan(const fs::path& file) try {
    return !io::readPlan(file).modelChecksum.empty();
} catch (const InputError&) {
    return false;
}

} // namespace lamina
