#include "kernels/fpga/formats.h"

#include "kernels/fpga/device/layer_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace lamina::fpga {
namespace {

using namespace net;

constexpr double int32Reach = 2147483647.0;
constexpr int longestShift = 30;
constexpr const char* remedy = "`lamina-cli net quantize --fixed-point` writes a model that an FPGA runs";

struct Objection {
    std::string reason;
};

void require(bool condition, std::string_view reason) {
    if (!condition)
        throw Objection{std::string(reason)};
}

std::optional<Extents> extentsOf(const Shape& shape) {
    if (shape.size() < 2 || shape.size() > 4)
        return {};
    const auto [depth, height, width] = spatialExtents(shape);
    return Extents{int(shape[0]), int(shape[1]), height, width};
}

/// The fewest fraction bits that hold all of the values exactly. Nothing if all are zero.
std::optional<int> finestFraction(std::span<const float> values) {
    int finest = INT_MIN;
    for (const float value : values) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        const int lowest = int(bits >> 23 & 255) - 150 + std::countr_zero(bits | 1u << 23);
        finest = value != 0 ? std::max(finest, -lowest) : finest;
    }
    return finest == INT_MIN ? std::nullopt : std::optional(finest);
}

/// Each rule gives the format of a node's result, or throws an Objection.
class Rules {
public:
    Rules(const Graph& graph, const std::vector<Format>& formats, const Node& node)
        : m_graph(graph), m_formats(formats), m_node(node) {}

    Format operator()(const Conv& op) const {
        Format result = product(planes(0));
        require(!op.integers && m_node.inputs.size() == 3, "it is not a plain convolution");
        return result;
    }

    Format operator()(const Dense&) const {
        const Format& x = bytes(0);
        require(shape(0).size() == 2 && shape(0)[0] == x.extents.images,
                "a fully connected layer must take one row for each image");
        return product(x);
    }

    Format operator()(const Pool& op) const {
        const Format& x = planes(0);
        const Window& window = op.window;
        if (!op.average) {
            require(window.dilation[1] == 1 && window.dilation[2] == 1, "its pooling window is dilated");
            for (const int axis : {1, 2})
                require(window.padBefore[axis] < window.size[axis] && window.padAfter[axis] < window.size[axis],
                        "its padding is wider than its window");
            return maximum(x, window.padBefore[2] + window.padAfter[2]);
        }
        const auto in = spatialExtents(shape(0));
        const auto out = spatialExtents(m_graph.values[m_node.output].shape);
        for (const int axis : {1, 2}) {
            const int overhang = (out[axis] - 1) * window.stride[axis] - window.padBefore[axis] +
                                 (window.size[axis] - 1) * window.dilation[axis] + 1 - in[axis];
            require(op.countPadding ? overhang <= window.padAfter[axis] : overhang <= 0 && window.padBefore[axis] == 0,
                    "its windows do not all average the same number of values");
        }
        return average(x, window.size[1] * window.size[2]);
    }

    Format operator()(const Reduce& op) const {
        require((op.fold == FoldMean || op.fold == FoldMax) && op.first == 2 && op.last == shape(0).size(),
                "the pipeline's only reductions are the mean and the maximum of whole maps");
        const Format& x = planes(0);
        return op.fold == FoldMax ? maximum(x, 0) : average(x, x.extents.height * x.extents.width);
    }

    Format operator()(const Lrn& op) const {
        Format result = planes(0);
        require(op.size <= LrnSize, fmt::format("its LRN spans more than {} channels", int(LrnSize)));
        require(op.alpha >= 0 && op.beta >= 0 && op.bias > 0, "its LRN has a negative constant");
        result.kind = Format::Finished;
        return result;
    }

    Format operator()(const Concat& op) const {
        require(op.axis == 1, "the pipeline concatenates only channels");
        for (std::size_t input = 0; input < m_node.inputs.size(); ++input)
            require(planes(input).fraction == planes(0).fraction, "its inputs differ in their fraction bits");
        return {Format::Byte, planes(0).fraction, resultExtents()};
    }

    Format operator()(const Reshape&) const { return fixed(0); }

    Format operator()(const Gather& op) const {
        require(paddingOf(op, shape(0)).has_value(), "the pipeline pads maps with zeros, but does not slice or resize");
        return {Format::Byte, planes(0).fraction, resultExtents()};
    }

    Format operator()(const Elementwise& op) const {
        if (op.combine == CombineQuantise || op.combine == CombineQuantiseWrapping)
            return quantise(op);
        const Function function = op.activation.function;
        if (op.combine == TakeFirst && (function == FnRelu || function == FnClip) &&
            shape(0) == m_graph.values[m_node.output].shape) {
            Format result = fixed(0);
            result.kind = result.kind == Format::Byte && function == FnRelu ? Format::Byte : Format::Finished;
            return result;
        }
        require(op.combine != TakeFirst && function == FnIdentity, "the pipeline's only activations are ReLU and Clip");
        if (op.combine == CombineDequantise) {
            require(scalar(2) == 0, notFixedPoint());
            Format result = bytes(0);
            result.fraction += scaleFraction();
            return result;
        }
        require(op.combine == CombineAdd, "the pipeline's only arithmetic between tensors is addition");
        if (const auto operand = biasedOperand(m_graph, m_node)) {
            const Format& x = fixed(*operand);
            require(x.kind == Format::Sum && isPerChannel(1 - *operand, x),
                    "a constant can only be added as the bias of a convolution or fully connected layer");
            return biased(x, *constant(1 - *operand));
        }
        const Format& a = bytes(0);
        const Format& b = bytes(1);
        require(a.extents == b.extents && shape(0) == shape(1), "the maps that it adds differ in shape");
        require(std::abs(a.fraction - b.fraction) <= 16, "the maps that it adds differ too much in scale");
        return {Format::Sum, std::max(a.fraction, b.fraction), a.extents, 0,
                128 + std::ldexp(128, std::abs(a.fraction - b.fraction))};
    }

    Format operator()(const Normalise& op) const {
        throw Objection{op.norm == NormStandard ? "the pipeline does not normalise by a mean and variance"
                                                : "the pipeline has no softmax"};
    }
    Format operator()(const MatMul&) const { throw Objection{"the pipeline multiplies only by constant weights"}; }
    Format operator()(const Transpose&) const { throw Objection{"the pipeline does not transpose"}; }
    Format operator()(const Interpolate&) const { throw Objection{"the pipeline does not interpolate"}; }
    Format operator()(const auto&) const { throw Objection{"the pipeline has no such operation"}; }

private:
    static std::string notFixedPoint() { return fmt::format("it is not int8 with a power-of-two scale; {}", remedy); }

    [[nodiscard]] const Shape& shape(std::size_t input) const { return m_graph.values[m_node.inputs[input]].shape; }
    [[nodiscard]] const std::vector<float>* constant(std::size_t input) const {
        return m_graph.values[m_node.inputs[input]].constant.get();
    }
    [[nodiscard]] float scalar(std::size_t input) const {
        require(constant(input) && constant(input)->size() == 1, notFixedPoint());
        return constant(input)->front();
    }
    [[nodiscard]] int scaleFraction() const {
        const std::optional<int> fraction = fractionOf(scalar(1));
        require(fraction.has_value(), notFixedPoint());
        return *fraction;
    }

    [[nodiscard]] const Format& fixed(std::size_t input) const {
        const Format& format = m_formats[m_node.inputs[input]];
        require(format.kind != Format::Float, fmt::format("its input is floating point; {}", remedy));
        return format;
    }
    [[nodiscard]] const Format& bytes(std::size_t input) const {
        require(fixed(input).kind == Format::Byte, fmt::format("its input is not quantised to int8; {}", remedy));
        return fixed(input);
    }
    /// Bytes whose rows and columns are those that the board holds.
    [[nodiscard]] const Format& planes(std::size_t input) const {
        require(extentsOf(shape(input)).has_value(), "its maps have more than two spatial axes");
        require(extentsOf(shape(input)) == bytes(input).extents, "its input was reshaped across rows or channels");
        return bytes(input);
    }
    [[nodiscard]] Extents resultExtents() const {
        const std::optional<Extents> extents = extentsOf(m_graph.values[m_node.output].shape);
        require(extents.has_value(), "its tensor is not a batch of maps or of rows");
        return *extents;
    }

    [[nodiscard]] bool isPerChannel(std::size_t input, const Format& x) const {
        const Shape& result = m_graph.values[m_node.output].shape;
        return constant(input) && extentsOf(result) == x.extents &&
               (constant(input)->size() == 1 ||
                (std::ssize(*constant(input)) == result[1] &&
                 broadcastStrides(shape(input), denseStrides(shape(input)), result.size())[1] == 1));
    }

    /// A bias that is finer than the sum shifts the sum up.
    static Format biased(Format sum, std::span<const float> bias) {
        const int fraction = std::max(sum.fraction, finestFraction(bias).value_or(sum.fraction));
        double largest = 0;
        for (const float value : bias)
            largest = std::isfinite(value) ? std::max<double>(largest, std::abs(value)) : INFINITY;
        sum.reach = std::ldexp(std::max(sum.reach, 1.0), fraction - sum.fraction) + std::ldexp(largest, fraction);
        require(sum.reach <= int32Reach, fraction > sum.fraction
                                             ? fmt::format("its bias is not fixed point; {}", remedy)
                                             : "its sums could overflow 32 bits");
        sum.fraction = fraction;
        return sum;
    }

    [[nodiscard]] Format product(const Format& x) const {
        const std::vector<float>& weights = *constant(1);
        const int fraction = finestFraction(weights).value_or(0);
        const float scale = std::ldexp(1.f, fraction);
        const std::size_t perMap = weights.size() / shape(1)[0];
        double heaviest = 0;
        for (std::size_t first = 0; first < weights.size(); first += perMap) {
            double sum = 0;
            bool fit = true;
            for (const float weight : std::span(weights).subspan(first, perMap)) {
                sum += std::abs(weight * scale);
                fit = fit && weight * scale >= -128 && weight * scale <= 127;
            }
            if (!fit)
                throw Objection{fmt::format("its weights are not int8 with one power-of-two scale; {}", remedy)};
            heaviest = std::max(heaviest, sum);
        }
        return biased(
            {Format::Sum, x.fraction + fraction, resultExtents(), fraction, 128 * heaviest, 1, 128 * heaviest},
            *constant(2));
    }

    [[nodiscard]] Format maximum(const Format& x, int padding) const {
        require(x.extents.width + padding <= PoolWidth,
                fmt::format("it pools rows of more than {} values", int(PoolWidth)));
        return {Format::Byte, x.fraction, resultExtents()};
    }

    [[nodiscard]] Format average(const Format& x, int count) const {
        require(count < 1 << 16, "it averages 65,536 values or more");
        return {Format::Finished, x.fraction, resultExtents(), 0, 128.0 * count, count};
    }

    [[nodiscard]] Format quantise(const Elementwise& op) const {
        const Format& x = m_formats[m_node.inputs[0]];
        const int fraction = scaleFraction();
        require(shape(0) == m_graph.values[m_node.output].shape && !constant(0), notFixedPoint());
        if (op.combine == CombineQuantise) {
            const auto [function, low, high] = op.activation;
            require(scalar(2) == 0 && function == FnClip && low == -128 && high == 127, notFixedPoint());
        } else {
            require(x.kind == Format::Sum && isPerChannel(2, x), "a wrapping bias must follow a convolution directly");
        }
        if (x.kind == Format::Float)
            return {Format::Byte, 0, resultExtents()};
        const int shift = x.fraction - fraction;
        require(std::ldexp(x.divisor, shift) <= 1 << longestShift &&
                    (x.divisor == 1 || std::ldexp(x.reach, -shift) <= int32Reach),
                "its scale is too far from its input's");
        return {Format::Byte, 0, x.extents};
    }

    const Graph& m_graph;
    const std::vector<Format>& m_formats;
    const Node& m_node;
};

} // namespace

Survey survey(const Graph& graph) {
    Survey result{std::vector<Format>(graph.values.size())};
    for (const Node& node : graph.nodes) {
        std::string& objection = result.objections.emplace_back();
        try {
            const auto wide = [&](ValueId value) { return isWide(graph.values[value].type); };
            const auto* map = std::get_if<Elementwise>(&node.op);
            require(!(map && map->onIntegers) && !wide(node.output) && std::ranges::none_of(node.inputs, wide),
                    "the pipeline has no arithmetic of integer types");
            result.formats[node.output] = std::visit(Rules(graph, result.formats, node), node.op);
        } catch (const Objection& raised) {
            objection = raised.reason;
        }
    }
    return result;
}

std::optional<int> fractionOf(float scale) {
    int exponent = 0;
    return std::frexp(scale, &exponent) == 0.5f ? std::optional(1 - exponent) : std::nullopt;
}

std::optional<std::array<int, 2>> paddingOf(const Gather& gather, const Shape& input) {
    std::array<int, 2> padding{};
    if (gather.fill != 0 || input.size() > 4)
        return {};
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        const std::vector<int>& indices = gather.indices[axis];
        const std::int64_t before = std::ranges::find(indices, 0) - indices.begin();
        if (std::ssize(indices) < before + input[axis] || (axis < 2 && std::ssize(indices) != input[axis]))
            return {};
        for (std::int64_t i = -before; i < std::ssize(indices) - before; ++i)
            if (std::max(indices[i + before], -1) != (i >= 0 && i < input[axis] ? i : -1))
                return {};
        if (axis >= 2)
            padding[axis + 2 - input.size()] = int(before);
    }
    return padding;
}

std::optional<std::size_t> biasedOperand(const Graph& graph, const Node& node) {
    for (const std::size_t side : {0, 1})
        if (graph.values[node.inputs[1 - side]].constant)
            return side;
    return {};
}

} // namespace lamina::fpga
