#include "core/session/net/ports.h"

#include "core/net/model/model.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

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

io::ImageLayout requireImageLayout(const NetModel& model, const Preprocessing& preprocessing) {
    if (model.inputs.size() == 1)
        if (const auto layout = io::imageLayout(model.inputs[0].shape, preprocessing.channelAxis))
            return *layout;
    throw InputError(
        fmt::format("The model does not take one grey or colour image{}, but {}. Give it .npy or .pb tensors.",
                    preprocessing.channelAxis == ChannelAxis::Detect ? "" : " with the channels where they are set",
                    model.describeInputs()));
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

ImageInput::ImageInput(const NetModel& model, const Preprocessing& preprocessing)
    : m_layout(requireImageLayout(model, preprocessing)), m_preprocessing(preprocessing) {
    const std::optional<IntegerType> type = integerType(model, 0);
    if (!type)
        return;
    for (int colour = 0; colour < m_layout.channels; ++colour) {
        const auto valueOf = [&](float pixel) {
            return (pixel * preprocessing.scale - preprocessing.mean[colour]) / preprocessing.std[colour];
        };
        const auto [low, high] = std::minmax({valueOf(0), valueOf(255)});
        // Rounding may merge two neighbouring greys, but no more.
        if (low < type->least - 0.5f || high > type->most + 0.5f || high - low < std::min(127.0f, type->most - 0.5f))
            throw InputError(fmt::format(
                "The preprocessing turns pixels into {:.4g} to {:.4g}, but {}. Such a model scales its pixels itself: "
                "use the preset raw{}.",
                low + 0.0f, high, type->describe(model.inputs[0]),
                type->most == INT8_MAX ? " with a mean of 128" : ""));
    }
    m_wholeRange = {type->least, type->most};
}

io::FramedTensor ImageInput::toTensor(const io::Image& image) const {
    io::FramedTensor framed = io::toTensor(image, m_layout, m_preprocessing);
    if (m_wholeRange)
        for (float& value : framed.tensor.values)
            value = std::clamp(std::nearbyint(value), m_wholeRange->first, m_wholeRange->second);
    return framed;
}

} // namespace lamina
