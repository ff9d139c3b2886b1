#include "core/net/lowering/attributes.h"

#include "core/net/lowering/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace lamina::net {
namespace {

constexpr const char* slidingAttributes =
    "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER| dilations kernel_shape pads strides";

/// Operators, and the attributes that their rules follow or that change no result. `name=a|b` lists the only values.
/// An operator may be in several rows.
const std::pair<const char*, const char*> attributeRows[] = {
    {"Add And Div Equal Greater Less Mul Or Pow Sub Xor", "axis broadcast"},
    {"ArgMax ArgMin", "axis keepdims select_last_index"},
    {"Attention", "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode=0|1|2|3 "
                  "right_window_size scale softcap softmax_precision"},
    {"AveragePool Conv ConvInteger ConvTranspose MaxPool QLinearConv com.microsoft.QLinearAveragePool",
     slidingAttributes},
    {"AveragePool com.microsoft.QLinearAveragePool", "ceil_mode count_include_pad"},
    {"BatchNormalization", "epsilon is_test momentum spatial training_mode"},
    {"Cast CastLike", "round_mode saturate to"}, // The first two are for 8-bit floats.
    {"Celu Elu LeakyRelu Swish ThresholdedRelu com.microsoft.QLinearLeakyRelu com.microsoft.QuickGelu", "alpha"},
    {"Clip", "max min"},
    {"Concat Flatten Gather GatherElements LogSoftmax OneHot Softmax com.microsoft.QLinearConcat", "axis"},
    {"Constant", "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", "value"},
    {"Conv ConvInteger ConvTranspose QLinearConv", "group"},
    {"ConvTranspose", "output_padding output_shape"},
    {"CumProd CumSum", "exclusive reverse"},
    {"DepthToSpace SpaceToDepth", "blocksize mode=DCR|CRD"},
    {"DequantizeLinear QuantizeLinear", "axis block_size=0 output_dtype"},
    {"Dropout", "is_test ratio seed"},
    {"Einsum", "equation"},
    {"GatherND", "batch_dims"},
    {"Gelu", "approximate=none|tanh"},
    {"Gemm", "beta broadcast"},
    {"Gemm com.microsoft.FusedMatMul com.microsoft.QGemm", "alpha transA transB"},
    {"GridSample", "align_corners mode=nearest|linear|bilinear|cubic|bicubic padding_mode=zeros|border|reflection"},
    {"GroupNormalization", "epsilon num_groups stash_type"},
    {"HardSigmoid", "alpha beta"},
    {"InstanceNormalization com.microsoft.SkipLayerNormalization", "epsilon"},
    {"IsInf", "detect_negative detect_positive"},
    {"LRN", "alpha beta bias size"},
    {"LayerNormalization RMSNormalization SimplifiedLayerNormalization", "axis epsilon stash_type"},
    {"LpNormalization", "axis p=1|2"},
    {"MaxPool", "ceil_mode storage_order"},
    {"Mod", "fmod"},
    {"Pad", "mode=constant|edge|reflect|wrap pads value"},
    {"QuantizeLinear", "precision=0|1 saturate"},
    {"Range", "stash_type"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare",
     "axes keepdims noop_with_empty_axes"},
    {"Reshape", "allowzero shape"},
    {"Resize", "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|bilinear|cubic "
               "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
               "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil "
               "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|"
               "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize"},
    {"Scatter ScatterElements", "axis"},
    {"ScatterElements ScatterND", "reduction=none|add|mul|max|min"},
    {"Selu", "alpha gamma"},
    {"Shape", "end start"},
    {"Shrink", "bias lambd"},
    {"Slice", "axes ends starts"},
    {"Split", "axis num_outputs split"},
    {"Squeeze Unsqueeze", "axes"},
    {"TopK", "axis k largest sorted"},
    {"Transpose", "perm"},
    {"Trilu", "upper"},
    {"Upsample", "mode=nearest|linear|bilinear scales"},
    {"com.microsoft.Attention com.microsoft.MultiHeadAttention", "mask_filter_value num_heads scale unidirectional=0"},
    {"com.microsoft.Attention", "do_rotary=0 past_present_share_buffer=0 qkv_hidden_sizes"},
    {"com.microsoft.FusedMatMul", "transBatchA=0 transBatchB=0"},
    {"com.microsoft.QLinearAveragePool com.microsoft.QLinearGlobalAveragePool", "channels_last=0"},
    {"com.microsoft.QLinearSoftmax", "axis opset"},
    {"If", "else_branch then_branch"},
};

/// By operator and attribute: its values, each between bars, or nothing if it may have any.
using KnownAttributes = std::map<std::pair<std::string, std::string>, std::string>;

KnownAttributes readRows() {
    KnownAttributes known;
    for (const auto& [operators, attributes] : attributeRows) {
        std::istringstream names(operators);
        for (std::string op; names >> op;) {
            std::istringstream entries(attributes);
            for (std::string entry; entries >> entry;) {
                const std::size_t equals = entry.find('=');
                known[{op, entry.substr(0, equals)}] =
                    equals == std::string::npos ? "" : '|' + entry.substr(equals + 1) + '|';
            }
        }
    }
    return known;
}

std::string textOf(const Attribute& attribute) {
    if (const auto* integers = std::get_if<Shape>(&attribute))
        return fmt::to_string(fmt::join(*integers, ", "));
    const auto* text = std::get_if<std::string>(&attribute);
    return text ? *text : "another kind of value";
}

} // namespace

void requireKnownForm(const ModelNode& node, const Model& model) {
    if (const std::size_t dot = node.op.rfind('.'); dot == std::string::npos) {
        if (model.opset > newestOpset)
            throw Unsupported(fmt::format("of opset {}", model.opset));
    } else if (const auto own = model.otherOpsets.find(node.op.substr(0, dot));
               own != model.otherOpsets.end() && own->second > 1) {
        throw Unsupported(fmt::format("of opset {}", own->second));
    }
    static const KnownAttributes known = readRows();
    for (const auto& [name, value] : node.attributes) {
        if (name == "consumed_inputs") // A hint about memory, from before opset 6.
            continue;
        const auto entry = known.find({node.op, name});
        if (entry == known.end())
            throw Unsupported("with the attribute " + name);
        if (!entry->second.empty() && entry->second.find('|' + textOf(value) + '|') == std::string::npos)
            throw Unsupported(fmt::format("with {} set to {}", name, textOf(value)));
    }
}

} // namespace lamina::net
