#include "core/wave/step_model.h"

#include "kernels/api/wave_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <utility>

namespace lamina::wave {
namespace {

StepKind kindOf(const WaveStageSpec& spec, const scheme::BlockMap& blocks) {
    const bool tracked = scheme::tracksMore(spec);
    if (spec.equations == Equations::Nonlinear)
        return tracked ? StepKind::NonlinearTracked : StepKind::Nonlinear;
    if (tracked || spec.dispersion)
        return StepKind::LinearTracked;
    return blocks.driven && blocks.count(scheme::BlockCollar) == 0 ? StepKind::LinearSingle : StepKind::LinearPasses;
}

} // namespace

bool suitsAuto(const DeviceInfo& device) {
    return device.id == "cpu" || device.kind == DeviceKind::Cuda;
}

std::string assignmentProblem(const Assignment& assignment) {
    if (assignment.devices.size() > 1)
        return "This version of Lamina cannot split a grid layer over several devices. Give it one.";
    if (assignment.precision.value_or(Precision::Fp32) != Precision::Fp32)
        return "Waves are computed in fp32 only.";
    return {};
}

StepModel::StepModel(const Setup& setup, std::vector<DeviceSpeed> speeds) : m_speeds(std::move(speeds)) {
    for (std::size_t index = 0; const LayerSetup& layer : setup.layers) {
        const WaveStageSpec spec = setup.stageSpec(index);
        const scheme::WaveMemory memory(spec);
        LayerShape shape{.name = layer.name,
                         .cells = static_cast<double>(layer.basin->grid.size()),
                         .collarCells =
                             static_cast<double>(memory.blocks.count(scheme::BlockCollar)) * WAVE_BLOCK * WAVE_BLOCK,
                         .steps = setup.stepsPerTopStep(index),
                         .kind = kindOf(spec, memory.blocks),
                         .bytes = memory.floats * sizeof(float)};
        if (layer.nest) {
            shape.parent = layer.nest->parent;
            shape.seamBytes = scheme::rimLength(layer.nest->window) *
                              (sizeof(scheme::RingCell) + sizeof(scheme::RingReply)) * m_layers[shape.parent].steps;
        }
        m_layers.push_back(shape);
        ++index;
    }
}

double StepModel::computeSeconds(const Choice& choice, std::size_t layer) const {
    const LayerShape& shape = m_layers[layer];
    const DeviceSpeed& speed = *choice[layer];
    const double collar = shape.collarCells > 0 ? speed.stepSeconds(StepKind::LinearSingle, shape.collarCells) : 0;
    return shape.steps * (speed.stepSeconds(shape.kind, shape.cells) + collar);
}

double StepModel::copySeconds(const Choice& choice, std::size_t layer) const {
    const int parent = m_layers[layer].parent;
    const DeviceKind kind = choice[layer]->device.kind;
    if (parent < 0 || (choice[layer] == choice[parent] && (kind == DeviceKind::Cuda || kind == DeviceKind::OpenCl)))
        return 0; // There the seam stays on the device.
    const double handOff = choice[layer] == choice[parent] ? 0 : choice[layer]->handOffSeconds;
    return m_layers[parent].steps * (2 * (choice[layer]->seamSeconds + choice[parent]->seamSeconds) + handOff);
}

double StepModel::treeSeconds(const Choice& choice, std::size_t layer) const {
    // Nests queue for their threads, and all the layers below for each unit of hardware.
    std::map<std::string, double> busy;
    std::vector<bool> below(m_layers.size());
    for (std::size_t other = layer + 1; other < m_layers.size(); ++other) {
        const auto parent = static_cast<std::size_t>(m_layers[other].parent);
        below[other] = parent == layer || below[parent];
        if (parent == layer)
            busy[choice[other]->device.id] += treeSeconds(choice, other);
        if (below[other])
            for (const std::string& unit : choice[other]->device.hardware)
                busy[unit] += computeSeconds(choice, other);
    }
    double nests = 0;
    for (const auto& [resource, seconds] : busy)
        nests = std::max(nests, seconds);
    return nests + computeSeconds(choice, layer) + copySeconds(choice, layer);
}

std::uint64_t StepModel::bytesOn(const Choice& choice, const DeviceSpeed& speed) const {
    std::uint64_t bytes = 0;
    for (std::size_t layer = 0; layer < choice.size(); ++layer)
        bytes += choice[layer] == &speed ? m_layers[layer].bytes : 0;
    return bytes;
}

StepModel::Choice StepModel::named(const Placement& placement) const {
    Choice choice(m_layers.size());
    for (std::size_t layer = 0; layer < std::min(placement.size(), choice.size()); ++layer)
        for (const DeviceSpeed& speed : m_speeds)
            if (!placement[layer].devices.empty() && placement[layer].devices.front() == speed.device.id)
                choice[layer] = &speed;
    return choice;
}

/// From all on each device in turn, moves single layers while that helps.
StepModel::Choice StepModel::completed(const Choice& pinned) const {
    const auto cost = [&](const Choice& choice) {
        std::uint64_t excess = 0;
        for (const DeviceSpeed& speed : m_speeds)
            if (const std::uint64_t has = speed.device.memoryBytes; has > 0)
                excess += std::max(bytesOn(choice, speed), has) - has;
        return std::pair(excess, treeSeconds(choice, 0));
    };
    Choice candidates;
    for (const DeviceSpeed& speed : m_speeds)
        if (suitsAuto(speed.device))
            candidates.push_back(&speed);
    assert(!candidates.empty());
    Choice best;
    for (const DeviceSpeed* first : candidates) {
        Choice choice = pinned;
        std::ranges::replace(choice, nullptr, first);
        for (auto least = cost(choice), before = decltype(least){}; least != before;) {
            before = least;
            for (std::size_t layer = 0; layer < choice.size(); ++layer)
                for (std::size_t next = 0; !pinned[layer] && next < candidates.size(); ++next) {
                    const DeviceSpeed* was = std::exchange(choice[layer], candidates[next]);
                    if (const auto tried = cost(choice); tried < least)
                        least = tried;
                    else
                        choice[layer] = was;
                }
        }
        if (best.empty() || cost(choice) < cost(best))
            best = choice;
    }
    return best;
}

Placement StepModel::resolve(Placement placement) const {
    placement.resize(m_layers.size());
    for (std::size_t layer = 0; const DeviceSpeed* speed : completed(named(placement)))
        placement[layer++].devices = {speed->device.id};
    return placement;
}

Performance StepModel::predict(const Placement& placement) const {
    const Choice pinned = named(placement);
    for (std::size_t layer = 0; layer < std::min(placement.size(), pinned.size()); ++layer) {
        if (std::string problem = assignmentProblem(placement[layer]); !problem.empty())
            return {.problem = std::move(problem)};
        if (!placement[layer].devices.empty() && !pinned[layer])
            return {.problem = placement[layer].devices.front() + " has not been timed on waves."};
    }
    const Choice choice = completed(pinned);
    Performance result;
    result.latencySeconds = result.periodSeconds = treeSeconds(choice, 0);
    for (std::size_t layer = 0; layer < choice.size(); ++layer) {
        const StagePerformance stage{layer,
                                     layer,
                                     {choice[layer]->device.id},
                                     computeSeconds(choice, layer),
                                     copySeconds(choice, layer),
                                     m_layers[layer].seamBytes};
        result.stages.push_back(stage);
        result.layerSeconds.push_back(stage.computeSeconds + stage.copySeconds);
        auto device = std::ranges::find(result.devices, stage.devices[0], &DevicePerformance::id);
        if (device == result.devices.end())
            device = result.devices.insert(device, {stage.devices[0], 0, bytesOn(choice, *choice[layer])});
        device->busySeconds += result.layerSeconds.back();
    }
    const auto slowest = std::ranges::max_element(result.layerSeconds) - result.layerSeconds.begin();
    const StagePerformance& stage = result.stages[slowest];
    result.bottleneck = fmt::format("{}, {} layer {} ({})", stage.devices[0],
                                    stage.copySeconds > stage.computeSeconds ? "passing the seam of" : "computing",
                                    slowest + 1, m_layers[slowest].name);
    return result;
}

} // namespace lamina::wave
