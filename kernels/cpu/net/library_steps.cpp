#include "kernels/cpu/net/library_steps.h"

#include "kernels/api/error.h"
#include "kernels/cpu/net/convolutions.h"

#include <set>
#include <string_view>

namespace lamina::cpu {
namespace {

using namespace net;
using namespace onednn;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Arguments = std::map<int, Sequence::Slot>;

constexpr auto f32 = Type::f32;
constexpr auto inference = dnnl::prop_kind::forward_inference;

Layout rowMajor(const Dims& dims, Type type = f32) {
    return {dims, type, denseStrides(dims)};
}

Layout anyLayout(const Layout& layout, Type type = f32) {
    return {dimsOf(layout), type, Tag::any};
}

/// oneDNN's reference kernels are slower than our plainest.
bool isFast(const dnnl::primitive_desc_base& description) {
    return description.get(true) && !std::string_view(description.impl_info_str()).starts_with("ref");
}

/// A Geometry in oneDNN's terms, two-dimensional where it can be.
struct Sliding {
    explicit Sliding(const Geometry& g, Type inType = f32, Type outType = f32) {
        const Window& w = g.window;
        const bool flat = isFlat(g);
        Dims in{g.batch, g.inChannels};
        Dims out{g.batch, g.outChannels};
        for (int axis = flat ? 1 : 0; axis < 3; ++axis) {
            in.push_back(g.inExtent[axis]);
            out.push_back(g.outExtent[axis]);
            size.push_back(w.size[axis]);
            stride.push_back(w.stride[axis]);
            gaps.push_back(w.dilation[axis] - 1);
            before.push_back(w.padBefore[axis]);
            const int reached = (g.outExtent[axis] - 1) * w.stride[axis] + (w.size[axis] - 1) * w.dilation[axis] + 1;
            after.push_back(std::max(w.padAfter[axis], reached - w.padBefore[axis] - g.inExtent[axis]));
            overhangs = overhangs || after.back() > w.padAfter[axis];
            // oneDNN divides by zero on a window that lies wholly in the padding.
            overpadded = overpadded || std::max(before.back(), after.back()) >= w.size[axis];
        }
        input = Layout(in, inType, flat ? Tag::nhwc : Tag::ndhwc);
        output = Layout(out, outType, flat ? Tag::nhwc : Tag::ndhwc);
    }

    Layout input, output;
    Dims size, stride, gaps, before, after;
    bool overhangs = false;
    bool overpadded = false;
};

class Adder {
public:
    Adder(Sequence& sequence, const Step& step, Type factors)
        : m_sequence(sequence), m_step(step), m_factors(factors) {}

    bool operator()(const ConvStep& s) {
        const Type inType = s.usesIntegers ? Type::u8 : f32;
        const Type filterType = s.usesIntegers ? Type::s8 : f32;
        const Type outType = s.outputScale != 0 ? Type::u8 : f32;
        const Sliding sliding(s.geometry, inType, outType);
        Dims dims{s.geometry.outChannels / s.groups, s.geometry.inChannels / s.groups};
        if (s.groups > 1)
            dims.insert(dims.begin(), s.groups);
        dims.insert(dims.end(), sliding.size.begin(), sliding.size.end());
        const Layout filters = rowMajor(dims, filterType);
        const Layout bias = rowMajor({s.geometry.outChannels});
        Arguments arguments;
        dnnl::primitive_attr attributes = epilogue(s, arguments);
        if (s.usesIntegers)
            arguments.merge(integerTerms(s, attributes));
        const auto description = describe<dnnl::convolution_forward>(
            attributes, inference, dnnl::algorithm::convolution_direct,
            anyLayout(sliding.input, s.usesIntegers ? inType : m_factors),
            anyLayout(filters, s.usesIntegers ? filterType : m_factors), bias, anyLayout(sliding.output, outType),
            sliding.stride, sliding.gaps, sliding.before, sliding.after);
        if (s.usesIntegers && !description.get(true))
            throw InputError("oneDNN has no 8-bit kernel for one of the model's convolutions.");
        if (!s.usesIntegers && !isFast(description))
            return false;
        arguments[DNNL_ARG_SRC] = read(0, sliding.input, description.src_desc());
        arguments[DNNL_ARG_WEIGHTS] = read(1, filters, description.weights_desc());
        if (!s.usesIntegers)
            arguments[DNNL_ARG_BIAS] = read(2, bias, bias);
        const bool widens = s.residualScale != 0 && s.outputScale == 0;
        arguments[DNNL_ARG_DST] =
            s.hasResidual && !widens
                ? m_sequence.writeOver(m_step.output, m_step.inputs[3], sliding.output, description.dst_desc())
                : m_sequence.write(m_step.output, sliding.output, description.dst_desc());
        if (widens)
            m_sequence.reorder(m_sequence.readAsMade(m_step.inputs[3], Sliding(s.geometry, inType, Type::u8).output),
                               arguments[DNNL_ARG_DST]);
        m_sequence.add(dnnl::convolution_forward(description), arguments);
        finishActivation(s.activation);
        return true;
    }

    bool operator()(const DenseStep& s) {
        const Layout input = rowMajor({s.rows, s.depth});
        const Layout weights = rowMajor({s.units, s.depth});
        const Layout bias = rowMajor({s.units});
        const Layout output = rowMajor({s.rows, s.units});
        Arguments arguments;
        const auto description = describe<dnnl::inner_product_forward>(
            epilogue({.hasResidual = s.hasResidual, .activation = s.activation}, arguments), inference,
            rowMajor({s.rows, s.depth}, m_factors), anyLayout(weights, m_factors), bias, output);
        if (!isFast(description))
            return false;
        arguments = {{DNNL_ARG_SRC, read(0, input, description.src_desc())},
                     {DNNL_ARG_WEIGHTS, read(1, weights, description.weights_desc())},
                     {DNNL_ARG_BIAS, read(2, bias, bias)},
                     {DNNL_ARG_DST, s.hasResidual
                                        ? m_sequence.writeOver(m_step.output, m_step.inputs[3], output, output)
                                        : write(output)}};
        m_sequence.add(dnnl::inner_product_forward(description), arguments);
        finishActivation(s.activation);
        return true;
    }

    bool operator()(const MatMulStep& s) {
        const Layout left = rowMajor({s.batch, s.rows, s.depth});
        const Layout right = rowMajor({s.batch, s.depth, s.columns});
        const Layout output = rowMajor({s.batch, s.rows, s.columns});
        const auto description = describe<dnnl::matmul>({}, left, right, output);
        if (vectorKernels().lanes >= 8 || !isFast(description))
            return false;
        m_sequence.add(dnnl::matmul(description), {{DNNL_ARG_SRC, read(0, left, left)},
                                                   {DNNL_ARG_WEIGHTS, read(1, right, right)},
                                                   {DNNL_ARG_DST, write(output)}});
        return true;
    }

    bool operator()(const PoolStep& s) {
        using enum dnnl::algorithm;
        const Sliding sliding(s.geometry);
        if (m_sequence.holdsBytes(m_step.output) || sliding.overpadded ||
            (s.average && s.countPadding && sliding.overhangs))
            return false;
        const Sequence::Slot input = m_sequence.readAsMade(m_step.inputs[0], sliding.input);
        const auto algorithm = !s.average       ? pooling_max
                               : s.countPadding ? pooling_avg_include_padding
                                                : pooling_avg_exclude_padding;
        const auto description =
            describe<Pooling>({}, inference, algorithm, input.layout, anyLayout(sliding.output), sliding.stride,
                              sliding.size, sliding.gaps, sliding.before, sliding.after);
        if (!isFast(description))
            return false;
        m_sequence.add(Pooling(description),
                       {{DNNL_ARG_SRC, input},
                        {DNNL_ARG_DST, m_sequence.write(m_step.output, sliding.output, description.dst_desc())}});
        return true;
    }

    bool operator()(const LrnStep& s) {
        if (s.inner != 1 || s.size % 2 == 0)
            return false;
        const Layout layout({m_step.items / s.channels, s.channels, 1, 1}, f32, Tag::nhwc);
        const auto description = describeAlike<dnnl::lrn_forward>(dnnl::algorithm::lrn_across_channels, layout,
                                                                  dnnl::memory::dim{s.size}, s.alpha, s.beta, s.bias);
        if (!isFast(description))
            return false;
        m_sequence.add(dnnl::lrn_forward(description),
                       {{DNNL_ARG_SRC, read(0, layout, layout)}, {DNNL_ARG_DST, write(layout)}});
        return true;
    }

    bool operator()(const auto&) { return false; }

private:
    Sequence::Slot read(std::size_t input, const Layout& declared, const Layout& wanted) {
        return m_sequence.read(m_step.inputs[input], declared, wanted);
    }

    Sequence::Slot write(const Layout& layout) { return m_sequence.write(m_step.output, layout, layout); }

    /// The bias and scales of an 8-bit convolution.
    Arguments integerTerms(const ConvStep& s, dnnl::primitive_attr& attributes) {
        const std::vector<float>& terms = m_sequence.valuesOf(m_step.inputs[2]);
        const int channels = s.geometry.outChannels;
        std::vector<float> bias(terms.begin(), terms.begin() + channels);
        const std::vector<float> scales(terms.begin() + channels, terms.end());
        const float residualOffset = s.sumScale == 0 ? s.residualScale * float(s.residualZeroPoint) : 0;
        for (int k = 0; k < channels; ++k)
            bias[k] = (bias[k] - residualOffset) / (scalesTheBias ? scales[k] : 1);
        setScales(attributes, scales);
        Arguments arguments{{DNNL_ARG_BIAS, m_sequence.constant(bias, rowMajor({channels}))}};
        if (!scalesTheBias)
            arguments[scalesArgument] = m_sequence.constant(scales, rowMajor({channels}));
        return arguments;
    }

    dnnl::primitive_attr epilogue(const ConvStep& s, Arguments& arguments) {
        using enum dnnl::algorithm;
        dnnl::post_ops operations;
        const auto withScalar = [&](dnnl::algorithm algorithm, float value) {
            const Layout scalar = rowMajor(Dims(dimsOf(Sliding(s.geometry).output).size(), 1));
            arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(operations.len()) | DNNL_ARG_SRC_1] =
                m_sequence.constant(std::vector{value}, scalar);
            operations.append_binary(algorithm, scalar);
        };
        // oneDNN 2.6 gives every use of an algorithm the parameters of the first.
        std::set<dnnl::algorithm> used;
        const auto then = [&](const Eltwise& eltwise) {
            if (used.insert(eltwise.algorithm).second)
                return append(operations, eltwise);
            withScalar(eltwise.algorithm == eltwise_clip ? binary_max : binary_mul, eltwise.alpha);
            withScalar(eltwise.algorithm == eltwise_clip ? binary_min : binary_add, eltwise.beta);
        };
        if (s.sumScale != 0) {
            then({eltwise_linear, 1 / s.sumScale});
            then({eltwise_round});
            then({eltwise_clip, float(-s.sumZeroPoint), float(255 - s.sumZeroPoint)});
            then({eltwise_linear, s.sumScale, -s.residualScale * float(s.residualZeroPoint)});
        }
        if (s.hasResidual)
            operations.append_sum(s.residualScale == 0 ? 1 : s.residualScale);
        if (const auto eltwise = eltwiseFor(s.activation))
            then(*eltwise);
        if (s.outputScale != 0) // Storing as bytes then rounds and saturates.
            then({eltwise_linear, 1 / s.outputScale, float(s.outputZeroPoint)});
        dnnl::primitive_attr attributes;
        attributes.set_post_ops(operations);
        return attributes;
    }

    /// It works on the plain form, because a blocked one's padding must stay zero.
    void finishActivation(const Activation& activation) {
        if (activation.function == FnIdentity || eltwiseFor(activation))
            return;
        const Sequence::BlockId all = m_sequence.editPlain(m_step.output);
        m_sequence.add({.kind = flatMap(m_step.items, activation), .items = m_step.items}, {all}, all);
    }

    Sequence& m_sequence;
    const Step& m_step;
    Type m_factors; ///< Of products that are not in integers. Their sums are f32.
};

} // namespace

bool addLibraryStep(Sequence& sequence, const Step& step, bool inBf16) {
    return std::visit(Adder(sequence, step, inBf16 ? Type::bf16 : f32), step.kind);
}

} // namespace lamina::cpu
