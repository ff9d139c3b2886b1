#include "core/session/net/model.h"

#include "core/io/file/files.h"
#include "core/io/image/tensor.h"
#include "core/io/net/labels.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/preprocessing_text.h"
#include "core/net/lowering/describe.h"
#include "core/vision/format.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace lamina {
namespace {

namespace fs = std::filesystem;

Shape withUsualExtents(Shape shape, ChannelAxis channelAxis) {
    if (const auto layout = io::imageLayout(shape, channelAxis))
        shape = layout->shape(shape[0]);
    const std::int64_t side = shape.size() == 5 ? 32 : 224;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] < 0)
            shape[axis] = axis == 0 ? 1 : side;
    return shape;
}

bool looksLikeLabels(const fs::path& file) {
    const std::string name = io::lowerCase(file.stem().string());
    const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    const std::string extension = io::extensionOf(file);
    const bool yaml = extension == ".yaml" || extension == ".yml";
    return extension == ".names" || extension == ".labels" || (yaml && has("data")) ||
           (hasLabelsExtension(file) && (has("label") || has("class") || has("synset") || name == "config"));
}

/// Files named after the model come first. A file that does not fit is someone else's, so it is no error.
std::vector<std::string> labelsBeside(const NetModel& model) {
    std::set<std::pair<bool, fs::path>> candidates;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(fs::absolute(model.file).parent_path(), error)) {
        const fs::path& file = entry.path();
        if ((looksLikeLabels(file) || file.filename() == model.file.filename().replace_extension(".txt")) &&
            io::liesWithModel(file, model.file))
            candidates.emplace(!file.filename().string().starts_with(model.file.stem().string()), file);
    }
    for (const auto& candidate : candidates) {
        try {
            return openLabels(candidate.second, model);
        } catch (const InputError&) {
            continue;
        }
    }
    return {};
}

} // namespace

std::optional<Tensor> NetModel::weights(std::size_t layer) const {
    return net::layerWeights(*source, inputShapes(), layer);
}

std::vector<Shape> NetModel::inputShapes(int batch) const {
    std::vector<Shape> shapes;
    for (const PortInfo& input : inputs) {
        Shape& shape = shapes.emplace_back(withUsualExtents(input.shape, preprocessing.channelAxis));
        if (batch > 1 && shape.size() > 1)
            shape[0] = batch;
    }
    return shapes;
}

std::string NetModel::describeInputs() const {
    const auto text = [](const PortInfo& input) { return fmt::format("{} ({})", input.name, toString(input.shape)); };
    return fmt::to_string(fmt::join(inputs | std::views::transform(text), ", "));
}

std::size_t NetModel::classCount() const {
    return net::isFloat(source->outputs.front().type) ? vision::scoresPerRow(outputs.front().shape) : 0;
}

std::shared_ptr<const NetModel> openModel(const fs::path& file) {
    auto model = std::make_shared<NetModel>();
    model->file = file;
    model->source = std::make_shared<const net::Model>(io::readOnnx(file));
    // An input without even a rank is most likely an image.
    for (const net::ModelPort& input : model->source->inputs)
        model->inputs.push_back({input.name, input.hasShape ? input.shape : Shape(4, -1)});
    try {
        io::ModelNotes notes = io::readNotes(model->source->metadata);
        model->preprocessing = notes.preprocessing;
        model->labels = std::move(notes.labels);
        net::Description description = net::describe(*model->source, model->inputShapes());
        model->layers = std::move(description.layers);
        model->outputs = std::move(description.outputs);
        model->problem = std::move(description.problem);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", file.string(), error.what()));
    }
    if (model->labels.empty())
        model->labels = io::labelsInMetadata(model->source->metadata, model->classCount());
    if (model->labels.empty() && model->classCount() > 0)
        model->labels = labelsBeside(*model);
    return model;
}

std::span<const std::string_view> labelsExtensions() {
    static constexpr auto extensions = std::to_array<std::string_view>(
        {".txt", ".csv", ".tsv", ".json", ".yaml", ".yml", ".pbtxt", ".names", ".labels"});
    return extensions;
}

bool hasLabelsExtension(const fs::path& file) {
    return std::ranges::count(labelsExtensions(), io::extensionOf(file)) > 0;
}

std::vector<std::string> openLabels(const fs::path& file, const NetModel& model) {
    const std::size_t classes = model.classCount();
    std::vector<std::string> labels = io::readLabels(file, classes);
    if (classes > 0 && labels.size() != classes)
        throw InputError(fmt::format("{} has {} names, starting with \"{}\", but the model has {} classes.{}",
                                     file.string(), labels.size(), labels.front(), classes,
                                     labels.size() > classes ? " Remove any title, header or background line." : ""));
    return labels;
}

} // namespace lamina
