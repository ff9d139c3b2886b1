#include "core/session/net/model.h"

#include "core/io/file/files.h"
#include "core/io/net/labels.h"
#include "core/io/net/model_folder.h"
#include "core/io/net/onnx_reader.h"
#include "core/session/net/inputs.h"
#include "core/session/net/ports.h"
#include "core/session/net/sample.h"
#include "core/vision/format.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace lamina {
namespace {

namespace fs = std::filesystem;

bool looksLikeLabels(const fs::path& file) {
    const std::string name = io::lowerCase(file.stem().string());
    const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    const std::string extension = io::extensionOf(file);
    const bool yaml = extension == ".yaml" || extension == ".yml";
    return extension == ".names" || extension == ".labels" || (yaml && has("data")) ||
           (hasLabelsExtension(file) && (has("label") || has("class") || has("synset") || name == "config"));
}

/// A detector's output has its classes beside a box, and perhaps a score for any object, or one for none.
bool suitsOutputs(std::size_t names, const NetModel& model) {
    return std::ranges::any_of(model.outputs, [&](const PortInfo& output) {
        return output.shape.size() > 2 && std::ranges::any_of(std::array{0, 1, 4, 5}, [&](int others) {
                   return std::ranges::count(output.shape | std::views::drop(1), std::int64_t(names) + others) > 0;
               });
    });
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
            std::vector<std::string> labels = openLabels(candidate.second, model);
            if (model.classCount() > 0 || (candidate.second.stem() != "config" && suitsOutputs(labels.size(), model)))
                return labels;
        } catch (const InputError&) {
            continue;
        }
    }
    return {};
}

void describeAt(NetModel& model, std::vector<Shape> shapes) {
    net::Description description = model.trials->describe(shapes);
    model.shapes = std::move(shapes);
    model.layers = std::move(description.layers);
    model.outputs = std::move(description.outputs);
    model.problem = std::move(description.problem);
    model.sizeIsWrong = !description.fits && leavesSizeOpen(model);
}

void findLabels(NetModel& model, std::vector<std::string> ofConfig) {
    const std::size_t classes = model.classCount();
    if (model.labels.empty())
        model.labels = io::labelsInMetadata(model.source->metadata, classes);
    if (model.labels.empty() && classes > 0)
        model.labels = labelsBeside(model);
    if (model.labels.empty() && (classes == 0 || classes == ofConfig.size()))
        model.labels = std::move(ofConfig);
    if (model.labels.empty() && classes == 0)
        model.labels = labelsBeside(model);
}

/// A model may be exported for another size than its files state. What it fixes needs no stating.
void yieldToFixedSize(NetModel& model) {
    Preprocessing& own = model.preprocessing;
    const std::optional<ImagePort> port = findImagePort(model, own.channelAxis);
    const ImageSize fixed = port ? port->layout.size() : ImageSize();
    if (contradicts(own.size, fixed))
        own.resize = {};
    if (contradicts(own.size, fixed) || (fixed.complete() && own.resize == ResizeRule()))
        own.size = {};
}

} // namespace

std::optional<Tensor> NetModel::weights(std::size_t layer) const {
    return net::layerWeights(*source, inputShapes(), layer);
}

std::vector<Shape> NetModel::inputShapes(int batch) const {
    std::vector<Shape> batched = shapes;
    for (Shape& shape : batched)
        if (batch > 1 && shape.size() > 1)
            shape[0] = batch;
    return batched;
}

std::string NetModel::describeInputs() const {
    const auto text = [](const PortInfo& input) { return fmt::format("{} ({})", input.name, toString(input.shape)); };
    return fmt::to_string(fmt::join(inputs | std::views::transform(text), ", "));
}

std::size_t NetModel::classCount() const {
    return net::isFloat(source->outputs.front().type) ? vision::scoresPerRow(outputs.front().shape) : 0;
}

std::shared_ptr<const NetModel> openModel(const fs::path& fileOrFolder,
                                          const std::function<NetSettings(const NetModel&)>& settingsFor) {
    auto model = std::make_shared<NetModel>();
    model->file = io::modelFileOf(fileOrFolder);
    model->source = std::make_shared<const net::Model>(io::readOnnx(model->file));
    model->trials = std::make_shared<ShapeTrials>(model->source);
    const auto namingFile = [&](const auto& action) {
        try {
            return action();
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {}", model->file.string(), error.what()));
        }
    };
    io::OwnSettings own = namingFile([&] { return io::readOwnSettings(model->file, *model->source); });
    for (const net::ModelPort& input : model->source->inputs) {
        // An input without even a rank is most likely an image.
        Shape& shape =
            model->inputs.emplace_back(PortInfo{input.name, input.hasShape ? input.shape : Shape(4, -1)}).shape;
        if (own.channels == 1 && input.name == "pixel_values" && shape.size() == 4 && shape[1] < 0)
            shape[1] = 1;
    }
    model->preprocessing = own.notes.preprocessing;
    model->labels = std::move(own.notes.labels);
    model->notes = std::move(own.notes.task);
    model->preprocessingOrigin = std::move(own.origin);
    model->preprocessingDoubt = std::move(own.notes.doubt);
    model->warnings = std::move(own.warnings);
    model->settingsFiles = std::move(own.files);
    yieldToFixedSize(*model);
    std::vector<Shape> shapes =
        itemShapes(*model, settingsFor ? settingsFor(*model) : NetSettings{.preprocessing = model->preprocessing});
    namingFile([&] { describeAt(*model, std::move(shapes)); });
    findLabels(*model, std::move(own.configLabels));
    return model;
}

std::shared_ptr<const NetModel> describedFor(const std::shared_ptr<const NetModel>& model,
                                             const NetSettings& settings) {
    std::vector<Shape> shapes = itemShapes(*model, settings);
    if (shapes == model->shapes)
        return model;
    auto described = std::make_shared<NetModel>(*model);
    describeAt(*described, std::move(shapes));
    return described->layers.size() == model->layers.size() ? described : model; // Placements count on the layers.
}

bool isModelFolder(const fs::path& folder) try {
    if (fs::exists(folder / "preprocessor_config.json"))
        return true;
    if (io::onnxFilesIn(folder).empty())
        return false;
    try {
        return io::holdsModelSettings(folder) || listInputs({&folder, 1}).empty();
    } catch (const InputError&) { // It has no inputs.
        return true;
    }
} catch (const fs::filesystem_error&) {
    return false;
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
