#include "core/session/net/outcomes.h"

#include "core/session/net/sample.h"
#include "kernels/host/host.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

/// Reading so many takes several times as long as starting a thread.
constexpr std::int64_t elementsPerThread = 100'000;

/// A tensor that holds images is its own original.
Framing framingOf(const NetItem& item, const NetSettings& settings) {
    const bool mayHoldImages = !item.fromImage && item.main().shape.size() == 4;
    const auto layout =
        mayHoldImages ? io::imageLayout(item.main().shape, settings.preprocessing.channelAxis) : std::nullopt;
    return layout ? Framing{layout->width, layout->height, layout->width, layout->height, 1, 1} : item.result.framing;
}

/// Returns how many elements they have.
std::int64_t requireSplit(const NetBatch& batch, const std::vector<Shape>& outputs, const NetModel& model) {
    std::int64_t elements = 0;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
        if (!batch.splits(outputs[port]))
            throw InputError(fmt::format("The output \"{}\" is {} for a batch of {}, so it cannot be divided among "
                                         "the inputs. Use a batch of 1.",
                                         model.outputs[port].name, toString(outputs[port]), batch.size()));
        elements += elementCount(outputs[port]);
    }
    return elements;
}

} // namespace

std::vector<ItemOutcome> collectOutcomes(const NetBatch& batch, net::Pipeline* pipeline, Interpreter& interpreter,
                                         const NetModel& model, const NetSettings& settings) {
    std::vector<Tensor> whole;
    std::int64_t elements = 0;
    if (batch.size() == 1 || (batch.rows() > 0 && std::ranges::any_of(model.layers, &LayerInfo::varies))) {
        whole = pipeline->collect();
        elements = requireSplit(batch, shapesOf(whole), model);
    } else if (batch.rows() > 0) {
        pipeline->skip();
        elements = requireSplit(batch, pipeline->outputShapes(), model);
    }
    const std::vector<NetItem>& items = batch.items();
    std::vector<ItemOutcome> outcomes(items.size());
    std::vector<std::size_t> sound;
    for (std::size_t index = 0, row = 0; index < items.size(); ++index) {
        const NetItem& item = items[index];
        outcomes[index].row = item.inputs.empty() ? row : row++;
        if (item.inputs.empty()) {
            outcomes[index].results = {item.result};
        } else if (item.image && !item.image->error().empty()) { // Only decoding it has shown that.
            outcomes[index].results = {
                {.file = item.result.file, .name = item.result.name, .error = item.image->error()}};
        } else {
            sound.push_back(index);
        }
    }
    const auto read = [&](Interpreter& reader, std::size_t index) {
        const NetItem& item = items[index];
        ItemOutcome& outcome = outcomes[index];
        outcome.outputs = batch.size() == 1 ? std::move(whole)
                          : whole.empty()   ? pipeline->outputsOfRow(outcome.row)
                                            : rowOfEach(whole, outcome.row, batch.size());
        NetResult bare = item.result;
        bare.framing = framingOf(item, settings);
        outcome.results = reader.read(std::move(bare), outcome.outputs, elementCount(item.main().shape, 0, 1));
        if (settings.outputFolder.empty() && index != sound.back())
            outcome.outputs = {};
    };
    if (sound.empty())
        return outcomes;
    read(interpreter, sound.front()); // It finds the format, which the copies then have.
    std::atomic<std::size_t> next = 1;
    const auto readRest = [&](Interpreter& reader) {
        for (std::size_t turn = next++; turn < sound.size(); turn = next++)
            read(reader, sound[turn]);
    };
    std::vector<std::future<void>> helpers;
    const std::int64_t threads =
        std::min({elements / elementsPerThread, std::ssize(sound) - 1, std::ssize(hostCores())});
    while (std::ssize(helpers) + 1 < threads)
        helpers.push_back(std::async([&, copy = interpreter]() mutable { readRest(copy); }));
    readRest(interpreter);
    for (std::future<void>& helper : helpers)
        helper.get();
    return outcomes;
}

} // namespace lamina
