#include "core/session/net/ports.h"

#include "core/cluster/packing.h"
#include "core/io/file/files.h"
#include "core/io/image/fitting.h"
#include "core/io/image/sent_image.h"
#include "core/io/net/npy.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/preprocessing_text.h"
#include "core/session/net/side_inputs.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace lamina {
namespace {

struct IntegerType {
    const char* name;
    float least;
    float most;

    [[nodiscard]] std::string describe(const PortInfo& input) const {
        return fmt::format("the model's input \"{}\" is {}, which holds whole numbers from {} to {}", input.name, name,
                           least, most);
    }
};

template <class Stored> IntegerType typeOf(const char* name) {
    return {name, static_cast<float>(std::numeric_limits<Stored>::min()),
            static_cast<float>(std::numeric_limits<Stored>::max())};
}

std::optional<IntegerType> integerType(const NetModel& model, std::size_t input) {
    using enum net::ElementType;
    switch (model.source->inputs[input].type) {
    case Bool: return typeOf<bool>("bool");
    case UInt8: return typeOf<std::uint8_t>("uint8");
    case Int8: return typeOf<std::int8_t>("int8");
    case UInt16: return typeOf<std::uint16_t>("uint16");
    case Int16: return typeOf<std::int16_t>("int16");
    case UInt32: return typeOf<std::uint32_t>("uint32");
    case Int32: return typeOf<std::int32_t>("int32");
    case UInt64: return typeOf<std::uint64_t>("uint64");
    case Int64: return typeOf<std::int64_t>("int64");
    default: return std::nullopt;
    }
}

constexpr ImageSize usualSize{224, 224};

ImagePort requireImagePort(const NetModel& model, const NetSettings& settings) {
    const Preprocessing& preprocessing = settings.preprocessing;
    const std::optional<ImagePort> port = findImagePort(model, preprocessing.channelAxis, settings.namedInputs);
    if (!port)
        throw InputError(
            fmt::format("The model does not take one grey or colour image{}, but {}. Give it .npy or .pb tensors.",
                        preprocessing.channelAxis == ChannelAxis::Detect ? "" : " with the channels where they are set",
                        model.describeInputs()));
    requireSizeSuits(port->layout, preprocessing.size);
    return *port;
}

ImageSize statedExtents(const io::ImageLayout& layout, const Preprocessing& preprocessing) {
    return {layout.width > 0 ? layout.width : preprocessing.size.width,
            layout.height > 0 ? layout.height : preprocessing.size.height};
}

void roundToType(const NetModel& model, std::size_t input, std::span<float> values) {
    if (const std::optional<IntegerType> type = integerType(model, input))
        for (float& value : values)
            value = std::clamp(std::nearbyint(value), type->least, type->most);
}

} // namespace

void requireValuesFit(const NetModel& model, std::size_t input, const Tensor& tensor, std::string_view subject) {
    const std::optional<IntegerType> type = integerType(model, input);
    if (!type)
        return;
    const auto misfit = std::ranges::find_if(tensor.values, [&](float value) {
        return value != std::trunc(value) || value < type->least || value > type->most;
    });
    if (misfit != tensor.values.end())
        throw InputError(fmt::format("{} holds {}, but {}.", subject, *misfit, type->describe(model.inputs[input])));
}

Tensor readTensor(const std::filesystem::path& file) {
    return io::extensionOf(file) == ".npy" ? io::readNpy(file) : io::readOnnxTensor(file);
}

std::vector<std::optional<Tensor>> readNamedInputs(const NetModel& model, const NetSettings& settings) {
    std::vector<std::optional<Tensor>> tensors(model.inputs.size());
    for (const auto& [name, file] : settings.namedInputs) {
        const auto input = std::ranges::find(model.inputs, name, &PortInfo::name);
        if (input == model.inputs.end())
            throw InputError(fmt::format("The model has no input \"{}\". It takes {}.", name, model.describeInputs()));
        const std::size_t index = input - model.inputs.begin();
        const Tensor& tensor = tensors[index].emplace(readTensor(file));
        requireValuesFit(model, index, tensor, file.native());
        bool fits = tensor.shape.size() == input->shape.size();
        for (std::size_t axis = 1; fits && axis < tensor.shape.size(); ++axis)
            fits = input->shape[axis] < 0 || input->shape[axis] == tensor.shape[axis];
        if (!fits && model.source->inputs[index].hasShape)
            throw InputError(fmt::format("The model's input \"{}\" is {}, but {} is {}.", name, toString(input->shape),
                                         file.string(), toString(tensor.shape)));
    }
    return tensors;
}

std::size_t filesPerItem(const NetModel& model, const NetSettings& settings, bool tensors) {
    const std::size_t named = settings.namedInputs.size();
    return tensors && model.inputs.size() > named ? model.inputs.size() - named : 1;
}

bool leavesSizeOpen(const NetModel& model) {
    return std::ranges::any_of(model.inputs, [](const PortInfo& input) {
        return std::ranges::any_of(input.shape | std::views::drop(input.shape.size() > 1 ? 1 : 0),
                                   [](std::int64_t extent) { return extent < 0; });
    });
}

bool contradicts(ImageSize one, ImageSize other) {
    const auto differ = [](int a, int b) { return a > 0 && b > 0 && a != b; };
    return differ(one.width, other.width) || differ(one.height, other.height);
}

void requireSizeSuits(const io::ImageLayout& layout, ImageSize size) {
    if (contradicts(size, layout.size()))
        throw InputError(fmt::format("The model fixes its size at {}, so it cannot be {}.", io::sizeText(layout.size()),
                                     io::sizeText(size)));
}

Shape usualShape(Shape shape, ChannelAxis channelAxis) {
    if (const auto layout = io::imageLayout(shape, channelAxis))
        shape = layout->shape(shape[0]);
    const std::int64_t side = shape.size() == 5 ? 32 : usualSize.width;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] < 0)
            shape[axis] = axis == 0 ? 1 : side;
    return shape;
}

std::optional<ImagePort> findImagePort(const NetModel& model, ChannelAxis channelAxis,
                                       const std::map<std::string, std::filesystem::path>& named) {
    std::optional<ImagePort> best;
    for (std::size_t index = 0; index < model.inputs.size(); ++index) {
        const PortInfo& input = model.inputs[index];
        const std::optional<io::ImageLayout> layout = io::imageLayout(input.shape, channelAxis);
        if (layout && !named.contains(input.name) && (model.inputs.size() == 1 || !isSideInput(input)) &&
            (!best || layout->channels > best->layout.channels))
            best = {index, *layout};
    }
    return best;
}

bool needsPreprocessingStated(const NetModel& model) {
    const std::optional<ImagePort> port = findImagePort(model, model.preprocessing.channelAxis);
    return model.preprocessingOrigin.empty() && port && !integerType(model, port->index) &&
           std::ranges::any_of(model.layers, [](const LayerInfo& layer) { return layer.macs > 0; });
}

ImageInput::ImageInput(const NetModel& model, const NetSettings& settings)
    : m_model(model), m_preprocessing(settings.preprocessing), m_named(readNamedInputs(model, settings)),
      m_port(requireImagePort(model, settings)), m_search(*model.trials, statedExtents(m_port.layout, m_preprocessing),
                                                          [this](ImageSize size) { return shapesAt(size); }) {}

void ImageInput::requireRunnable() const {
    for (std::size_t index = 0; index < m_named.size(); ++index)
        if (const PortInfo& input = m_model.inputs[index]; index != port() && !m_named[index] && !isSideInput(input))
            throw InputError(fmt::format("The model does not take one grey or colour image alone, but {}. Give it a "
                                         "tensor with --input {}=FILE.npy, or give it .npy or .pb tensors for all.",
                                         m_model.describeInputs(), input.name));
    const Preprocessing& preprocessing = m_preprocessing;
    if (const ImageSize size = statedExtents(m_port.layout, preprocessing);
        size.complete() && !m_port.layout.size().complete() && !m_model.trials->fit(shapesAt(size))) {
        const SizeSearch search(*m_model.trials, m_port.layout.size(), [this](ImageSize at) { return shapesAt(at); });
        if (const ImageSize other = search.choose(size).size; other != size)
            throw InputError(fmt::format("The model cannot take a size of {}, but it can take {}. {}",
                                         io::sizeText(size), io::sizeText(other),
                                         m_model.trials->describe(shapesAt(size)).problem));
    }
    const std::optional<IntegerType> type = integerType(m_model, port());
    if (!type)
        return;
    for (int colour = 0; colour < m_port.layout.channels; ++colour) {
        const auto valueOf = [&](float pixel) {
            return (pixel * preprocessing.scale - preprocessing.mean[colour]) / preprocessing.std[colour];
        };
        const auto [low, high] = std::minmax({valueOf(0), valueOf(255)});
        // Rounding may merge two neighbouring greys, but no more.
        if (low < type->least - 0.5f || high > type->most + 0.5f || high - low < std::min(127.0f, type->most - 0.5f))
            throw InputError(fmt::format(
                "The preprocessing turns pixels into {:.4g} to {:.4g}, but {}. Such a model scales its pixels itself: "
                "use the preset raw{}.",
                low + 0.0f, high, type->describe(m_model.inputs[port()]),
                type->most == INT8_MAX ? " with a mean of 128" : ""));
    }
}

bool ImageInput::sizeVaries() const {
    return !statedExtents(m_port.layout, m_preprocessing).complete();
}

SizeSearch::Choice ImageInput::sizeFor(ImageSize image) const {
    const ImageSize wanted = io::wantedSize(image, m_port.layout.size(), m_preprocessing);
    if (!sizeVaries())
        return {wanted, false};
    const bool ruled = m_preprocessing.resize.kind != ResizeRule::Kind::None;
    return ruled && m_model.trials->fit(shapesAt(wanted)) ? SizeSearch::Choice{wanted} : m_search.choose(wanted);
}

std::vector<Shape> ImageInput::shapesAt(ImageSize input) const {
    std::vector<Shape> shapes;
    for (std::size_t index = 0; index < m_named.size(); ++index) {
        const PortInfo& declared = m_model.inputs[index];
        Shape& shape = shapes.emplace_back(index == port()         ? m_port.layout.sized(input).shape(1)
                                           : m_named[index]        ? m_named[index]->shape
                                           : isSideInput(declared) ? sideInputShape(declared, input)
                                                                   : usualShape(declared.shape, ChannelAxis::Detect));
        if (shape.size() > 1 && declared.shape[0] > 1)
            shape[0] = declared.shape[0];
    }
    return shapes;
}

std::vector<Shape> ImageInput::shapesFor(ImageSize image) const {
    return shapesAt(sizeFor(image).size);
}

std::vector<Shape> ImageInput::usualShapes() const {
    std::vector<Shape> shapes = shapesAt(io::wantedSize(usualSize, m_port.layout.size(), m_preprocessing));
    return !sizeVaries() || m_model.trials->fit(shapes) ? shapes : shapesFor(usualSize);
}

std::pair<io::ImageLayout, Preprocessing> ImageInput::fitFor(ImageSize image) const {
    const auto [size, followsImage] = sizeFor(image);
    Preprocessing preprocessing = m_preprocessing;
    if (followsImage) // A crop is of use only to reach a size.
        preprocessing.cropFraction = 1;
    return {m_port.layout.sized(size), preprocessing};
}

std::shared_ptr<const io::FramedRecipe> ImageInput::recipeFor(ImageSize image) const {
    constexpr std::size_t mostRecipes = 256;
    constexpr double mostPixels = 1 << 28; // Kernels index with 32 bits.
    std::unique_lock lock(m_recipesMutex);
    if (const auto known = m_recipes.find({image.width, image.height}); known != m_recipes.end())
        return known->second;
    lock.unlock();
    const auto [layout, preprocessing] = fitFor(image);
    if (1.0 * layout.width * std::max(layout.height, image.height) > mostPixels)
        return nullptr;
    const auto made = std::make_shared<io::FramedRecipe>(io::recipeFor(image, layout, preprocessing));
    for (auto& levels : made->recipe.layout.levels)
        roundToType(m_model, port(), levels);
    roundToType(m_model, port(), made->recipe.layout.padding);
    lock.lock();
    if (m_recipes.size() == mostRecipes)
        m_recipes.clear();
    return m_recipes[{image.width, image.height}] = made;
}

ImageInput::Made ImageInput::withOtherInputs(Tensor pixels, const Framing& framing) const {
    Made made{std::vector<Tensor>(m_named.size()), framing};
    made.tensors[port()] = std::move(pixels);
    for (std::size_t index = 0; index < m_named.size(); ++index) {
        if (m_named[index]) {
            made.tensors[index] = *m_named[index];
            continue;
        }
        if (index != port() && isSideInput(m_model.inputs[index]))
            made.tensors[index] = sideInput(m_model.inputs[index], framing);
        roundToType(m_model, index, made.tensors[index].values);
    }
    return made;
}

ImageInput::Made ImageInput::withOtherInputs(RawImage raw, const Framing& framing) const {
    Made made =
        withOtherInputs(Tensor{m_port.layout.sized({framing.inputWidth, framing.inputHeight}).shape(1)}, framing);
    made.raw = std::move(raw);
    return made;
}

ImageInput::Made ImageInput::make(const io::Image& image) const {
    const auto [layout, preprocessing] = fitFor({image.width, image.height});
    auto [pixels, framing] = io::toTensor(image, layout, preprocessing);
    return withOtherInputs(std::move(pixels), framing);
}

ImageInput::Made ImageInput::leaveToDevice(io::Image image, std::size_t mostBytes) const {
    const bool ofBytes = std::holds_alternative<std::vector<std::uint8_t>>(image.pixels);
    const auto known = ofBytes ? recipeFor({image.width, image.height}) : nullptr;
    return known ? withOtherInputs(io::toRawImage(std::move(image), {known, &known->recipe}, mostBytes), known->framing)
                 : make(image);
}

std::size_t ImageInput::inputBytes(ImageSize image) const {
    return elementCount(fitFor(image).first.shape(1));
}

Bytes ImageInput::toSend(const RawImage& raw, const Framing& framing, std::string jpeg) const {
    if (integerType(m_model, port())) // Its levels are rounded here, and its values take a byte each.
        return {};
    io::SentImage sent{.size = {framing.imageWidth, framing.imageHeight}, .jpeg = std::move(jpeg)};
    std::tie(sent.layout, sent.preprocessing) = fitFor(sent.size);
    if (const auto* pixels = std::get_if<BytePixels>(&raw.source)) {
        sent.pixels = *pixels;
        sent.resized = io::keepsPixels(*raw.recipe, {pixels->width, pixels->height});
    }
    return pack(sent);
}

std::optional<ImageInput::Made> ImageInput::leaveToDevice(JpegScan scan) const {
    const auto known = recipeFor(io::uprightSize(scan.header));
    if (!known)
        return std::nullopt;
    return withOtherInputs(RawImage{std::move(scan), {known, &known->recipe}}, known->framing);
}

} // namespace lamina
