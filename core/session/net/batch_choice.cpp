#include "core/session/net/batch_choice.h"

#include "core/device/auto_device.h"
#include "core/net/runtime/engine.h"
#include "core/session/net/batch.h"
#include "core/session/net/sample.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/host.h"

#include <algorithm>
#include <bit>
#include <set>

namespace lamina {
namespace {

/// Fewer are done in a moment anyway.
constexpr std::size_t fewestBatchedItems = 128;
/// So that filling the pipeline and padding the last batch cost little.
constexpr double fewestChosenBatches = 8;
constexpr double largestChosenBatch = 256;
/// Of a batch's inputs and outputs, for which several blocks are pinned.
constexpr double mostCrossingBytes = 128 << 20;

/// The most items that are worth putting together, and for which there is ample room.
double usefulBatch(const net::Description& one, const NetItem& item, const std::set<const Device*>& devices) {
    constexpr double macsPerElement = 8; // What writing one costs.
    constexpr double liveMaps = 8;       // As multiples of the largest, with the libraries' workspaces.
    double macs = 1;
    double largest = 1;
    double weights = 0;
    for (const LayerInfo& layer : one.layers) {
        const auto elements = static_cast<double>(elementCount(layer.shape));
        macs += static_cast<double>(layer.macs) + macsPerElement * elements;
        largest = std::max(largest, elements);
        weights += static_cast<double>(layer.parameters);
    }
    double crossing = 1;
    for (const Tensor& input : item.inputs)
        crossing += static_cast<double>(elementCount(input.shape));
    for (const PortInfo& output : one.outputs)
        crossing += static_cast<double>(elementCount(output.shape));
    const auto hostRoom = static_cast<double>(hostMemoryRoom().freeBytes);
    double batch = std::min(mostCrossingBytes, hostRoom / 32) / (sizeof(float) * crossing);
    for (const Device* device : devices) {
        const DeviceInfo& info = device->info();
        const double room = info.capabilities.usesHostMemory ? hostRoom : static_cast<double>(roomOn(*device));
        batch = std::min({batch, info.batchMacs / macs,
                          (room / 2 / sizeof(float) - 2 * weights) / (liveMaps * std::max(largest, crossing))});
    }
    return batch;
}

/// Whether each item of a batch gets what it would alone. An open batch axis is no promise of that.
bool keepsItemsApart(const NetModel& model, const net::Description& one, const NetItem& item, int size) try {
    NetBatch batch;
    batch.add(item);
    batch.padTo(size);
    const net::Lowered many = net::lowerToRun(*model.source, batch.outline());
    const auto grows = [&](const LayerInfo& alone, const LayerInfo& together) {
        return elementCount(together.shape) == size * elementCount(alone.shape);
    };
    const auto stacks = [&](PortInfo alone, const PortInfo& together) {
        return !alone.shape.empty() && std::exchange(alone.shape[0], size) == 1 && alone.shape == together.shape;
    };
    const auto mixes = [&](const net::Node& node) {
        const auto* normalise = std::get_if<net::Normalise>(&node.op);
        const auto* scan = std::get_if<net::Scan>(&node.op);
        return (normalise && normalise->first == 0) || (scan && scan->axis == 0);
    };
    return std::ranges::equal(one.layers, many.description.layers, grows) &&
           std::ranges::equal(one.outputs, many.description.outputs, stacks) &&
           std::ranges::none_of(many.graph.nodes, mixes);
} catch (const InputError&) {
    return false;
}

int sizeOfBatch(const NetModel& model, const NetSettings& settings, const NetItem& first, std::size_t items,
                const std::set<const Device*>& devices) try {
    const bool oneVideo = first.result.framesPerSecond > 0 && first.fileCount == 1;
    const bool shapesVary = first.fromImage ? first.sizeVaries && !oneVideo : leavesSizeOpen(model);
    const auto isOne = [](const Tensor& input) { return input.shape.size() > 1 && input.shape[0] == 1; };
    const Shape& declared = model.inputs[first.mainPort].shape;
    // Pins and budgets were chosen for a batch of 1.
    if (items < fewestBatchedItems || shapesVary || !settings.kernels.empty() || !settings.budgets.empty() ||
        !std::ranges::all_of(first.inputs, isOne) || declared.empty() || declared[0] > 1)
        return 1;
    const net::Description one = model.trials->describe(shapesOf(first.inputs));
    const double most = std::min(
        {largestChosenBatch, static_cast<double>(items) / fewestChosenBatches, usefulBatch(one, first, devices)});
    // Powers of two, so that runs of many lengths share their timings.
    const auto size = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(most, 1.0))));
    return size > 1 && keepsItemsApart(model, one, first, size) ? size : 1;
} catch (const InputError&) { // Compiling says so.
    return 1;
}

} // namespace

BatchChoice chooseBatch(const NetModel& model, const NetSettings& settings, const NetItem& first, int ranks) {
    const Placement placement = net::completePlacement(settings.placement, model.layers, settings.precision);
    std::set<std::string> ids;
    for (const Assignment& assignment : placement)
        ids.insert(assignment.devices.begin(), assignment.devices.end());
    std::set<const Device*> devices;
    for (const std::string& id : ids)
        devices.insert(findDevice(id));
    BatchChoice choice{settings.batch};
    if (devices.empty() || devices.contains(nullptr))
        return choice;
    const auto leavesItToUser = [](const Device* device) { return device->info().batchMacs == 0; };
    if (settings.choosesBatch() && first.expectedItems && std::ranges::none_of(devices, leavesItToUser)) {
        const std::size_t items = *first.expectedItems / ranks;
        choice.size = sizeOfBatch(model, settings, first, items, devices);
        // The window shows the layers' times, and its many short runs share those for a batch of 1.
        choice.tunes =
            items / choice.size > fewestTunedBatches || settings.repeat || (settings.watched && choice.size == 1);
    }
    // A device takes about as long for one small image as for many, and by then several cores have done more.
    const bool gains = sendsImages(settings) || first.sizeVaries ||
                       choice.size >= std::min<std::ptrdiff_t>(4, std::ssize(hostCores()) / 4);
    const auto prepares = [](const std::string& id) { return findDevice(id)->info().capabilities.preparesImages; };
    // The values of any input but the first may be needed for compiling.
    choice.images =
        gains && first.fromImage && first.mainPort == 0 && std::ranges::all_of(placement[0].devices, prepares);
    return choice;
}

} // namespace lamina
