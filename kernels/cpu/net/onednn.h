#pragma once

#include "kernels/api/net/math.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <optional>

// Everything that differs between oneDNN 2 and 3.
namespace lamina::cpu::onednn {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;

inline const dnnl::engine& engine() {
    static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
    return instance;
}

struct Eltwise {
    dnnl::algorithm algorithm;
    float alpha = 0;
    float beta = 0;
};

#if DNNL_VERSION_MAJOR >= 3
using Pooling = dnnl::pooling_forward;
inline constexpr Eltwise hardSwish{dnnl::algorithm::eltwise_hardswish, 1.f / 6, 0.5f};

/// Empty if oneDNN has no kernel for it.
template <class Primitive, class... Arguments>
typename Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
    return typename Primitive::primitive_desc(engine(), arguments..., attributes, true);
}

inline Dims dimsOf(const Layout& layout) {
    return layout.get_dims();
}

inline auto typeOf(const Layout& layout) {
    return layout.get_data_type();
}

inline void append(dnnl::post_ops& operations, const Eltwise& eltwise) {
    operations.append_eltwise(eltwise.algorithm, eltwise.alpha, eltwise.beta);
}

/// Version 3 is given the scales when it runs, and adds the bias after scaling.
inline constexpr bool scalesTheBias = false;
inline constexpr int scalesArgument = DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS;

inline void setScales(dnnl::primitive_attr& attributes, const std::vector<float>&) {
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, 1);
}

/// For primitives whose output lies as their input does.
template <class Primitive, class... Arguments>
auto describeAlike(dnnl::algorithm algorithm, const Layout& layout, const Arguments&... arguments) {
    return describe<Primitive>({}, dnnl::prop_kind::forward_inference, algorithm, layout, layout, arguments...);
}
#else
using Pooling = dnnl::pooling_v2_forward;
inline constexpr Eltwise hardSwish{dnnl::algorithm::eltwise_hardswish};

template <class Primitive, class... Arguments>
typename Primitive::primitive_desc describe(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
    return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, engine(), true);
}

inline Dims dimsOf(const Layout& layout) {
    return layout.dims();
}

inline auto typeOf(const Layout& layout) {
    return layout.data_type();
}

inline void append(dnnl::post_ops& operations, const Eltwise& eltwise) {
    operations.append_eltwise(1, eltwise.algorithm, eltwise.alpha, eltwise.beta);
}

inline constexpr bool scalesTheBias = true;
inline constexpr int scalesArgument = DNNL_ARG_ATTR_OUTPUT_SCALES;

inline void setScales(dnnl::primitive_attr& attributes, const std::vector<float>& scales) {
    attributes.set_output_scales(1 << 1, scales);
}

template <class Primitive, class... Arguments>
auto describeAlike(dnnl::algorithm algorithm, const Layout& layout, const Arguments&... arguments) {
    return describe<Primitive>({}, dnnl::prop_kind::forward_inference, algorithm, layout, arguments...);
}
#endif

inline std::optional<Eltwise> eltwiseFor(const net::Activation& activation) {
    using enum dnnl::algorithm;
    switch (activation.function) {
    case net::FnRelu: return Eltwise{eltwise_relu};
    case net::FnLeakyRelu: return Eltwise{eltwise_relu, activation.alpha};
    case net::FnClip:
        if (activation.alpha > activation.beta)
            return {};
        return Eltwise{eltwise_clip, activation.alpha, activation.beta};
    case net::FnSigmoid: return Eltwise{eltwise_logistic};
    case net::FnTanh: return Eltwise{eltwise_tanh};
    case net::FnHardSwish: return hardSwish;
    case net::FnSilu: return Eltwise{eltwise_swish, 1};
    case net::FnGelu: return Eltwise{eltwise_gelu_erf};
    case net::FnGeluTanh: return Eltwise{eltwise_gelu_tanh};
    case net::FnElu: return Eltwise{eltwise_elu, activation.alpha};
    case net::FnMish: return Eltwise{eltwise_mish};
    default: return {};
    }
}

} // namespace lamina::cpu::onednn
