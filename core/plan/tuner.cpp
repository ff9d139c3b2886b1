#include "core/plan/tuner.h"

#include "core/plan/cut_search.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

constexpr std::size_t mostReplicatedChoices = 12;

bool isPinned(const TuneRequest& request, std::size_t layer) {
    return !request.pinned.empty() && !request.pinned[layer].devices.empty();
}

std::vector<std::size_t> targetsOf(const PipelineModel& model, const Assignment& assignment) {
    std::vector<std::size_t> targets;
    for (const std::string& id : assignment.devices) {
        const auto target = model.findTarget(id, assignment.precision);
        if (!target)
            throw InputError(fmt::format("{} has not been profiled in {}.", id,
                                         toString(floatPrecision(assignment.precision.value_or(model.precision())))));
        targets.push_back(*target);
    }
    std::ranges::sort(targets);
    return targets;
}

bool isAlike(const StageChoice& choice, const std::vector<std::size_t>& targets, const Assignment& assignment) {
    return choice.targets == targets && choice.assignment.linkFormat == assignment.linkFormat;
}

void addChoice(std::vector<StageChoice>& choices, const PipelineModel& model, const Assignment& assignment) {
    const std::vector<std::size_t> targets = targetsOf(model, assignment);
    if (std::ranges::none_of(choices, [&](const StageChoice& choice) { return isAlike(choice, targets, assignment); }))
        choices.push_back({assignment, targets});
}

bool canTakeTurns(const PipelineModel& model, std::size_t a, std::size_t b) {
    const DeviceProfile& first = model.profile().devices[a];
    const DeviceProfile& second = model.profile().devices[b];
    return first.precision == second.precision && !shareHardware(first.device, second.device);
}

/// Sets of devices that share no hardware. Where they are too many, the largest.
void addReplicatedChoices(std::vector<StageChoice>& choices, const PipelineModel& model) {
    std::vector<StageChoice> sets;
    for (const StageChoice& single : choices) {
        for (std::size_t index = 0, count = sets.size(); index < count; ++index) {
            const auto suits = [&](std::size_t target) { return canTakeTurns(model, target, single.targets[0]); };
            if (!std::ranges::all_of(sets[index].targets, suits))
                continue;
            StageChoice larger = sets[index];
            if (isRemote(larger.assignment) && isRemote(single.assignment) &&
                larger.assignment.linkFormat != single.assignment.linkFormat)
                continue;
            larger.assignment.linkFormat = std::max(larger.assignment.linkFormat, single.assignment.linkFormat);
            larger.assignment.devices.push_back(single.assignment.devices[0]);
            larger.targets.push_back(single.targets[0]);
            sets.push_back(std::move(larger));
        }
        sets.push_back(single);
    }
    std::ranges::stable_sort(sets, std::greater(), [](const StageChoice& set) { return set.targets.size(); });
    sets.resize(std::min(sets.size(), mostReplicatedChoices));
    for (const StageChoice& set : sets)
        addChoice(choices, model, set.assignment);
}

std::vector<StageChoice> choicesFor(const PipelineModel& model, const TuneRequest& request) {
    std::vector<StageChoice> choices;
    for (const std::string& text : request.devices) {
        Assignment assignment = parseDevice(text);
        if (!assignment.precision && !model.findTarget(assignment.devices[0], {}))
            assignment.precision = Precision::Fp32;
        if (assignment.precision == model.precision())
            assignment.precision.reset();
        addChoice(choices, model, assignment);
    }
    if (request.replicate)
        addReplicatedChoices(choices, model);
    const std::size_t offered = choices.size();
    std::vector<std::vector<std::size_t>> pins(model.layerCount());
    for (std::size_t layer = 0; layer < pins.size(); ++layer) {
        const std::string& only = model.graph().layers[layer].onlyDevice;
        if (!isPinned(request, layer) && only.empty())
            continue;
        const Assignment pin = isPinned(request, layer) ? request.pinned[layer] : model.inSingle(only);
        addChoice(choices, model, pin);
        pins[layer] = targetsOf(model, pin);
    }
    for (std::size_t layer = 0; layer < pins.size(); ++layer) {
        bool any = false;
        for (std::size_t index = 0; index < choices.size(); ++index) {
            StageChoice& choice = choices[index];
            const bool wanted =
                pins[layer].empty()
                    ? index < offered
                    : isAlike(choice, pins[layer], isPinned(request, layer) ? request.pinned[layer] : Assignment());
            const bool able = std::ranges::all_of(choice.targets, [&](std::size_t target) {
                return model.profile().devices[target].layers[layer].supported;
            });
            choice.allowed.push_back(!model.graph().layers[layer].runs || (wanted && able));
            any = any || choice.allowed.back();
        }
        if (any)
            continue;
        const std::size_t target = (pins[layer].empty() ? choices[0].targets : pins[layer]).front();
        const std::string& objection = model.profile().devices[target].layers[layer].objection;
        throw InputError(fmt::format(pins[layer].empty()
                                         ? fmt::runtime("None of the devices can run layer {}{}.")
                                         : fmt::runtime("Layer {} is pinned to a device that cannot run it{}."),
                                     layer + 1, objection.empty() ? "" : ": " + objection));
    }
    return choices;
}

double scoreOf(const Performance& performance, Objective objective) {
    return objective == Objective::Latency ? performance.latencySeconds : performance.periodSeconds;
}

std::string verdictOn(const Tuned& tuned, const PipelineModel& model, const std::vector<StageChoice>& choices,
                      const TuneRequest& request) {
    std::string bestAlone;
    double aloneScore = INFINITY;
    std::size_t singles = 0;
    for (const StageChoice& choice : choices) {
        const Placement placement(model.layerCount(), choice.assignment);
        const Performance alone = model.predict(placement);
        if (choice.targets.size() > 1 || !alone.problem.empty())
            continue;
        ++singles;
        if (scoreOf(alone, request.objective) < aloneScore) {
            aloneScore = scoreOf(alone, request.objective);
            bestAlone = formatPlacement(placement).front();
        }
    }
    const std::vector<StagePerformance>& stages = tuned.performance.stages;
    const double gain = aloneScore / scoreOf(tuned.performance, request.objective);
    if (singles == 0)
        return "No device can run the whole model alone.";
    if (stages.size() == 1 && stages[0].devices.size() == 1 && gain >= 1)
        return bestAlone + (choices.size() == 1 ? " is the only device to choose from."
                                                : " alone is best: no cut pays for itself.");
    if (gain < 1)
        return fmt::format("The best within the pins and memory budgets. Without them, {} alone would be {:.2f} times "
                           "as fast.",
                           bestAlone, 1 / gain);
    return fmt::format(request.objective == Objective::Latency
                           ? fmt::runtime("A batch goes through {:.2f} times as fast as on {} alone.")
                           : fmt::runtime("The throughput is {:.2f} times that of {} alone."),
                       gain, bestAlone);
}

} // namespace

std::string doubtAbout(const DeviceProfile& profile) {
    double typical = 0;
    double slow = 0;
    for (const LayerTime& layer : profile.layers) {
        typical += layer.medianSeconds;
        slow += layer.p95Seconds;
    }
    return slow <= 2 * typical ? ""
                               : fmt::format("The times on {} were uneven: profile afresh when the machine is idle.",
                                             profile.device.id);
}

Tuned tune(const PipelineModel& model, const TuneRequest& request) {
    if (request.devices.empty())
        throw InputError("Name at least one device to tune for.");
    if (std::ranges::none_of(model.graph().layers, &LayerGraph::Layer::runs))
        throw InputError("The model has no layer to place.");
    const std::vector<StageChoice> choices = choicesFor(model, request);
    CutSearchResult found = searchCuts(model, choices, request);
    if (found.placement.empty()) {
        const Performance alone = model.predict(Placement(model.layerCount(), choices[0].assignment));
        throw InputError("No placement was found that fits the devices' memory and budgets." +
                         (alone.devices.empty()
                              ? ""
                              : fmt::format(" On {} alone the model needs {:.1f} MiB.", alone.devices[0].id,
                                            double(alone.devices[0].memoryBytes) / (1 << 20))));
    }
    for (std::size_t layer = 0; layer < model.layerCount(); ++layer)
        if (isPinned(request, layer) && !model.graph().layers[layer].runs)
            found.placement[layer] = request.pinned[layer];
    Tuned tuned{found.placement, model.predict(found.placement), found.proven};
    tuned.verdict = verdictOn(tuned, model, choices, request);
    for (const StageChoice& choice : choices)
        if (const std::string doubt = doubtAbout(model.profile().devices[choice.targets[0]]); !doubt.empty())
            return {tuned.placement, tuned.performance, tuned.proven, tuned.verdict + ' ' + doubt};
    return tuned;
}

} // namespace lamina
