#include "core/wave/solver/step_model.h"

#include "core/wave/solver/surface_loads.h"
#include "core/wave/source/air_pressure.h"
#include "kernels/host/threads.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <utility>

namespace lamina::wave {

bool suitsAuto(const DeviceInfo& device) {
    return device.capabilities.autoChoice != AutoChoice::Never && !device.isPart;
}

std::string assignmentProblem(const Assignment& assignment) {
    if (assignment.precision.value_or(Precision::Fp32) != Precision::Fp32)
        return "Waves are computed in fp32 only.";
    return {};
}

StepModel::StepModel(const Setup& setup, std::vector<DeviceSpeed> speeds) : m_speeds(std::move(speeds)) {
    for (std::size_t index = 0; const LayerSetup& layer : setup.layers) {
        const WaveStageSpec spec = setup.stageSpec(index);
        LayerShape shape{.name = layer.name,
                         .cutter = {setup, index},
                         .rows = spec.grid.ny,
                         .cells = static_cast<double>(spec.grid.size()),
                         .steps = setup.stepsPerTopStep(index),
                         .footprint = footprintOf(spec)};
        if (layer.nest) {
            shape.parent = layer.nest->parent;
            shape.seamBytes = edgeLength(layer.nest->window) * (ringCellFloats + replyFloats) * sizeof(float) *
                              m_layers[shape.parent].steps;
        }
        // A push reads and writes about what a single step does, and so does weighing the water.
        if (const int steps = SurfaceLoads::stepsOf(setup, Load::Loading); steps > 0)
            shape.loadSteps += 2.0 / steps;
        if (const int steps = SurfaceLoads::stepsOf(setup, Load::Air); steps > 0) {
            constexpr double secondsPerValue = 25e-9;
            shape.loadSteps += 1.0 / steps;
            if (!layer.nest)
                shape.hostSeconds = secondsPerValue * static_cast<double>(setup.air->map().size()) /
                                    static_cast<double>(hostThreads()) / steps;
        }
        m_layers.push_back(shape);
        ++index;
    }
}

StepModel::Parts StepModel::partsOn(std::size_t layer, const std::vector<const DeviceSpeed*>& speeds) const {
    const LayerShape& shape = m_layers[layer];
    const LayerLayout layout = shape.cutter.cut(speeds);
    const double exchanges = speeds.size() > 1 ? 1.0 * shape.steps / layout.haloSteps : 0;
    const int fields = shape.footprint.exchangedFields;
    const double rowBytes = fields * shape.cells / shape.rows * sizeof(float);
    const auto singleStepCells = static_cast<double>(shape.footprint.singleStepCells);
    Parts parts;
    for (std::size_t strip = 0; const DeviceSpeed* speed : speeds) {
        const RowRange region = layout.region(strip);
        const RowRange rows = layout.strips[strip++].rows;
        const double share = shape.cutter.shareOf(region);
        const double singleStepZone =
            singleStepCells > 0 ? speed->stepSeconds(StepKind::LinearSingle, share * singleStepCells) : 0;
        const int cuts = (region.first < rows.first ? 1 : 0) + (region.end > rows.end ? 1 : 0);
        const double sent = exchanges * cuts * layout.haloRows * rowBytes;
        parts.push_back({speed, rows,
                         shape.steps * (speed->stepSeconds(shape.cutter.kind(), share * shape.cells) + singleStepZone) +
                             shape.loadSteps * speed->stepSeconds(StepKind::LinearSingle, share * shape.cells) +
                             shape.hostSeconds,
                         2 * (exchanges * cuts * fields * speed->seamSeconds + sent * speed->secondsPerByte),
                         shape.footprint.bytes * region.size() / shape.rows, static_cast<std::uint64_t>(sent)});
    }
    return parts;
}

/// Strips queue for the hardware that they share.
double StepModel::computeSeconds(const Parts& parts) {
    std::map<std::string, double> busy;
    double longest = 0;
    for (const Part& part : parts) {
        longest = std::max(longest, part.computeSeconds);
        for (const std::string& unit : part.speed->device.hardware)
            longest = std::max(longest, busy[unit] += part.computeSeconds);
    }
    return longest;
}

double StepModel::copySeconds(const Choice& choice, std::size_t layer) const {
    const Parts& parts = choice[layer];
    const double halos = std::ranges::max(parts, {}, &Part::haloSeconds).haloSeconds;
    const int parent = m_layers[layer].parent;
    if (parent < 0)
        return halos;
    const auto most = [](const Parts& among, double DeviceSpeed::* seconds) {
        return std::ranges::max(among, {}, [&](const Part& part) { return part.speed->*seconds; }).speed->*seconds;
    };
    const Parts& outer = choice[parent];
    const bool together = parts.size() == 1 && outer.size() == 1 && parts[0].speed == outer[0].speed;
    if (together && parts[0].speed->device.capabilities.keepsSeams)
        return 0;
    const double handOffs = (together ? 0 : most(parts, &DeviceSpeed::handOffSeconds)) +
                            (outer.size() > 1 ? most(outer, &DeviceSpeed::handOffSeconds) : 0);
    const double messages = 2 * (most(parts, &DeviceSpeed::seamSeconds) + most(outer, &DeviceSpeed::seamSeconds));
    return halos + m_layers[parent].steps * (messages + handOffs);
}

double StepModel::treeSeconds(const Choice& choice, std::size_t layer) const {
    // Nests queue for their threads, and all the layers below for each unit of hardware.
    std::map<std::string, double> busy;
    std::vector<bool> below(m_layers.size());
    for (std::size_t other = layer + 1; other < m_layers.size(); ++other) {
        const auto parent = static_cast<std::size_t>(m_layers[other].parent);
        below[other] = parent == layer || below[parent];
        const double tree = parent == layer ? treeSeconds(choice, other) : 0;
        for (const Part& part : choice[other]) {
            busy[part.speed->device.id] += tree;
            for (const std::string& unit : part.speed->device.hardware)
                busy[unit] += below[other] ? part.computeSeconds : 0;
        }
    }
    double nests = 0;
    for (const auto& [resource, seconds] : busy)
        nests = std::max(nests, seconds);
    return nests + computeSeconds(choice[layer]) + copySeconds(choice, layer);
}

std::uint64_t StepModel::bytesOn(const Choice& choice, const DeviceSpeed& speed) {
    std::uint64_t bytes = 0;
    for (const Parts& parts : choice)
        for (const Part& part : parts)
            bytes += part.speed == &speed ? part.bytes : 0;
    return bytes;
}

const DeviceSpeed* StepModel::speedOf(const std::string& id) const {
    const auto found = std::ranges::find(m_speeds, id, [](const DeviceSpeed& speed) { return speed.device.id; });
    return found == m_speeds.end() ? nullptr : &*found;
}

std::string StepModel::problemOf(const Placement& placement) const {
    for (std::size_t layer = 0; layer < std::min(placement.size(), m_layers.size()); ++layer) {
        if (std::string problem = assignmentProblem(placement[layer]); !problem.empty())
            return problem;
        if (const std::string problem = m_layers[layer].cutter.problem(placement[layer].devices.size());
            !problem.empty())
            return fmt::format("Layer \"{}\" cannot be split so. {}", m_layers[layer].name, problem);
        for (const std::string& id : placement[layer].devices)
            if (!speedOf(id))
                return id + " has not been timed on waves.";
    }
    return {};
}

StepModel::Choice StepModel::named(const Placement& placement) const {
    Choice choice(m_layers.size());
    for (std::size_t layer = 0; layer < std::min(placement.size(), choice.size()); ++layer) {
        std::vector<const DeviceSpeed*> speeds;
        for (const std::string& id : placement[layer].devices)
            speeds.push_back(speedOf(id));
        if (!speeds.empty())
            choice[layer] = partsOn(layer, speeds);
    }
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
    std::vector<const DeviceSpeed*> candidates;
    for (const DeviceSpeed& speed : m_speeds)
        if (suitsAuto(speed.device))
            candidates.push_back(&speed);
    assert(!candidates.empty());
    Choice best;
    for (const DeviceSpeed* first : candidates) {
        Choice choice = pinned;
        for (std::size_t layer = 0; layer < choice.size(); ++layer)
            if (choice[layer].empty())
                choice[layer] = partsOn(layer, {first});
        for (auto least = cost(choice), before = decltype(least){}; least != before;) {
            before = least;
            for (std::size_t layer = 0; layer < choice.size(); ++layer)
                for (std::size_t next = 0; pinned[layer].empty() && next < candidates.size(); ++next) {
                    Parts was = std::exchange(choice[layer], partsOn(layer, {candidates[next]}));
                    if (const auto tried = cost(choice); tried < least)
                        least = tried;
                    else
                        choice[layer] = std::move(was);
                }
        }
        if (best.empty() || cost(choice) < cost(best))
            best = choice;
    }
    return best;
}

Placement StepModel::resolve(Placement placement) const {
    placement.resize(m_layers.size());
    const Choice choice = completed(named(placement));
    for (std::size_t layer = 0; layer < choice.size(); ++layer)
        if (placement[layer].devices.empty())
            placement[layer].devices = {choice[layer].front().speed->device.id};
    return placement;
}

Performance StepModel::predict(const Placement& placement) const {
    if (std::string problem = problemOf(placement); !problem.empty())
        return {.problem = std::move(problem)};
    const Choice choice = completed(named(placement));
    Performance result;
    result.latencySeconds = result.periodSeconds = treeSeconds(choice, 0);
    for (std::size_t layer = 0; layer < choice.size(); ++layer) {
        StagePerformance stage{
            layer, layer, {}, computeSeconds(choice[layer]), copySeconds(choice, layer), m_layers[layer].seamBytes};
        for (const Part& part : choice[layer]) {
            const std::string& id = stage.devices.emplace_back(part.speed->device.id);
            const double seconds = part.computeSeconds + stage.copySeconds;
            stage.cutBytes += part.haloBytes;
            auto device = std::ranges::find(result.devices, id, &DevicePerformance::id);
            if (device == result.devices.end())
                device = result.devices.insert(device, {id, 0, bytesOn(choice, *part.speed)});
            device->busySeconds += seconds;
            if (choice[layer].size() > 1)
                result.strips.push_back({layer, id, part.rows.first, part.rows.end, seconds, part.bytes});
        }
        result.layerSeconds.push_back(stage.computeSeconds + stage.copySeconds);
        result.stages.push_back(std::move(stage));
    }
    const auto slowest = std::ranges::max_element(result.layerSeconds) - result.layerSeconds.begin();
    const StagePerformance& stage = result.stages[slowest];
    result.bottleneck = fmt::format("{}, {} layer {} ({})", fmt::join(stage.devices, " and "),
                                    stage.copySeconds <= stage.computeSeconds ? "computing"
                                    : stage.devices.size() > 1                ? "passing the edges of"
                                                                              : "passing the seam of",
                                    slowest + 1, m_layers[slowest].name);
    return result;
}

} // namespace lamina::wave
