#include "core/session/net/sample.h"

#include "core/net/model/model.h"
#include "core/session/net/batch.h"
#include "core/session/net/side_inputs.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/large_vector.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace lamina {
namespace {

/// Inputs that may be odd or unreadable before one is found that shows the shapes.
constexpr std::size_t mostTriedItems = 8;

std::vector<Tensor> randomInputs(const NetModel& model, const NetSettings& settings) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> values(-1, 1);
    const std::vector<Shape> shapes = itemShapes(model, settings);
    const std::vector<std::optional<Tensor>> named = readNamedInputs(model, settings);
    const std::optional<ImagePort> image =
        findImagePort(model, settings.preprocessing.channelAxis, settings.namedInputs);
    std::vector<Tensor> inputs;
    for (std::size_t port = 0; port < shapes.size(); ++port) {
        Shape shape = shapes[port];
        if (settings.batch > 1 && shape.size() > 1 && (!named[port] || shape[0] == 1))
            shape[0] = settings.batch;
        requireMemory(double(elementCount(shape, 0, 1)) * double(elementCount(shape, 1)) * sizeof(float),
                      fmt::format("An input of {}", toString(shape)));
        std::optional<Tensor> known = named[port];
        if (!known && image && port != image->index && isSideInput(model.inputs[port])) {
            const auto [width, height] =
                io::imageLayout(shapes[image->index], settings.preprocessing.channelAxis)->size();
            known = sideInput(model.inputs[port], {width, height, width, height, 1, 1});
        }
        if (known && known->shape == shape) { // With its exact integers.
            inputs.push_back(std::move(*known));
            continue;
        }
        const bool whole = !net::isFloat(model.source->inputs[port].type);
        Tensor& input = inputs.emplace_back(Tensor{shape, largeVector(elementCount(shape))});
        for (std::size_t i = 0; i < input.values.size(); ++i)
            input.values[i] = known   ? known->values[i % known->values.size()]
                              : whole ? float(values(random) > 0)
                                      : values(random);
    }
    return inputs;
}

/// A batch of images is described as one of them.
std::vector<Shape> shapesOfTensors(const NetModel& model, const NetSettings& settings,
                                   const std::vector<std::optional<Tensor>>& named, std::span<const InputFile> files) {
    std::vector<Shape> shapes;
    for (std::size_t port = 0, file = 0; port < named.size(); ++port)
        shapes.push_back(named[port] ? named[port]->shape : readTensor(files[file++].file).shape);
    if (shapes.size() == 1 && model.inputs[0].shape.size() == shapes[0].size() &&
        io::imageLayout(shapes[0], settings.preprocessing.channelAxis))
        shapes[0][0] = std::max<std::int64_t>(model.inputs[0].shape[0], 1);
    return shapes;
}

/// Nothing if the settings have no input that can be read and fits. What is wrong with those is for the run to report.
std::optional<std::vector<Shape>> shapesOfFirstItem(const NetModel& model, const NetSettings& settings,
                                                    const std::vector<std::optional<Tensor>>& named,
                                                    const std::optional<ImageInput>& images) try {
    const std::vector<InputFile> files = listInputs(settings.inputs);
    const std::size_t group = filesPerItem(model, settings, !files.empty() && files[0].kind == InputKind::Tensor);
    for (std::size_t first = 0; first + group <= std::min(files.size(), mostTriedItems * group); first += group) {
        const bool tensor = files[first].kind == InputKind::Tensor;
        // What is read from a pipe would be lost to the run.
        if (std::error_code error;
            !std::filesystem::is_regular_file(files[first].file, error) ||
            (tensor ? group != filesPerItem(model, settings, true) : !images || !images->sizeVaries()))
            continue;
        try {
            std::vector<Shape> shapes = tensor
                                            ? shapesOfTensors(model, settings, named, std::span(files).subspan(first))
                                            : images->shapesFor(imageSizeOf(files[first].file));
            if (model.trials->fit(shapes))
                return shapes;
        } catch (const InputError&) {
            continue;
        }
    }
    return std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

} // namespace

void checkRunnable(const NetModel& model, const NetSettings& settings) {
    if (settings.batch < 1)
        throw InputError("The batch must be at least 1.");
    // The engine judges sizes, with the real ones.
    if (!model.sizeIsWrong && !std::ranges::all_of(model.layers, &LayerInfo::supported))
        throw InputError(model.problem);
}

std::vector<Shape> itemShapes(const NetModel& model, const NetSettings& settings) {
    const std::vector<std::optional<Tensor>> named = readNamedInputs(model, settings);
    std::optional<ImageInput> images;
    if (findImagePort(model, settings.preprocessing.channelAxis, settings.namedInputs))
        images.emplace(model, settings);
    if (leavesSizeOpen(model))
        if (std::optional<std::vector<Shape>> shapes = shapesOfFirstItem(model, settings, named, images))
            return std::move(*shapes);
    if (images)
        return images->usualShapes();
    std::vector<Shape> shapes;
    for (std::size_t port = 0; port < named.size(); ++port)
        shapes.push_back(named[port] ? named[port]->shape : usualShape(model.inputs[port].shape, ChannelAxis::Detect));
    return shapes;
}

std::vector<Tensor> sampleInputs(const NetModel& model, const NetSettings& settings) {
    checkRunnable(model, settings);
    if (settings.inputs.empty())
        return randomInputs(model, settings);
    const NetSettings once{.inputs = settings.inputs,
                           .preprocessing = settings.preprocessing,
                           .onlyFrame = settings.onlyFrame,
                           .namedInputs = settings.namedInputs};
    ItemReader reader(model, once);
    std::string firstError;
    while (std::optional<NetItem> item = reader.next()) {
        if (item->inputs.empty()) {
            firstError = firstError.empty() ? item->result.error : firstError;
            continue;
        }
        NetBatch batch;
        batch.add(std::move(*item));
        batch.padTo(batch.fullSize(model, settings.batch));
        return batch.stack();
    }
    throw InputError(firstError);
}

net::Pipeline::Fill sampleFill(const NetModel& model, const NetSettings& settings, std::span<const Tensor> inputs) {
    const auto image = sendsImages(settings) ? sampleSentImage(model, settings) : nullptr;
    return [image, inputs](std::span<net::Pipeline::Place> places) {
        for (std::size_t input = 0; input < inputs.size(); ++input) {
            net::Pipeline::Place& place = places[input];
            if (!image || !place.images)
                place.append(inputs[input]);
            while (place.row < place.rows && image)
                place.append(image);
        }
    };
}

std::vector<Shape> shapesOf(const std::vector<Tensor>& tensors) {
    std::vector<Shape> shapes;
    for (const Tensor& tensor : tensors)
        shapes.push_back(tensor.shape);
    return shapes;
}

} // namespace lamina
