#include "core/vision/format.h"

#include "core/vision/tokens.h"

#include <algorithm>
#include <cmath>

namespace lamina::vision {
namespace {

bool namesFeatures(const OutputHint& output) {
    return hasAny(output.name, {"embed", "pooler", "pooled", "feature", "hidden_state", "token", "descriptor"});
}

bool namesDepth(const ModelHints& hints) {
    return hasAny(hints.outputs[0].name, {"depth", "disp"}) || hints.note("task") == "depth" ||
           hasAny(hints.note("architectures"), {"DepthEstimation"});
}

bool namesMasks(const ModelHints& hints) {
    return hasAny(hints.outputs[0].name, {"mask", "seg"}) || hints.note("task") == "semantic" ||
           hasAny(hints.note("architectures"), {"SemanticSegmentation"});
}

bool endsInNorm(const OutputHint& output) {
    return hasAny(output.lastOp, {"Normalization"}) || output.lastOp == "Div";
}

std::size_t lengthOfList(const OutputHint& hint, const Tensor& output) {
    return !hint.whole && elementCount(output.shape, 0, 1) == 1 ? scoresPerRow(output.shape) : 0;
}

/// A classifier may end in a pool too, as SqueezeNet does, but a backbone's width is a round number.
bool isFeatureVector(const ModelHints& hints, std::size_t port, std::size_t length) {
    const OutputHint& output = hints.outputs[port];
    if (hints.classes == length || hasAny(output.name, {"logit", "prob", "score", "class"}) ||
        isOneOf(output.lastOp, {"Softmax", "LogSoftmax", "Sigmoid"}))
        return false;
    const bool pooled = hasAny(output.lastOp, {"Pool", "ReduceMean"}) || endsInNorm(output);
    return namesFeatures(output) || (pooled && length >= 128 && length % 16 == 0);
}

std::optional<OutputFormat> scoresFormat(const ModelHints& hints, Outputs outputs, bool asked) {
    if (!asked && hints.note("problem_type") == "regression")
        return std::nullopt;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
        const OutputHint& output = hints.outputs[port];
        const std::size_t length = lengthOfList(output, outputs[port]);
        if (length == 0 || (!asked && ((port > 0 && output.name != "logits") || isFeatureVector(hints, port, length))))
            continue;
        using enum ScoresFormat::Values;
        const bool several = hints.note("problem_type") == "multi_label_classification";
        return OutputFormat{Task::Classes, ScoresFormat{port, output.lastOp == "Sigmoid" ? IndependentProbabilities
                                                              : several                  ? IndependentLogits
                                                                                         : Exclusive}};
    }
    return std::nullopt;
}

std::optional<OutputFormat> embeddingFormat(const ModelHints& hints, Outputs outputs, const Framing& framing,
                                            bool asked) {
    using enum EmbeddingFormat::Pooling;
    const auto found = [](std::size_t port, EmbeddingFormat::Pooling pooling) {
        return OutputFormat{Task::Embedding, EmbeddingFormat{port, pooling}};
    };
    for (const std::string_view word : {"image_embed", "embed", "pool"})
        for (std::size_t port = 0; port < outputs.size(); ++port)
            if (hasAny(hints.outputs[port].name, {word}) && lengthOfList(hints.outputs[port], outputs[port]) > 0)
                return found(port, None);
    const OutputHint& first = hints.outputs[0];
    const Shape& shape = outputs[0].shape;
    if (const std::size_t length = lengthOfList(first, outputs[0]); length > 0)
        return asked || isFeatureVector(hints, 0, length) ? std::optional(found(0, None)) : std::nullopt;
    if (first.whole || shape.size() < 3 || shape.size() > 4 || shape[0] != 1 || outputs[0].values.empty())
        return std::nullopt;
    if (shape.size() == 4) {
        // A segmenter's features are no coarser than this, and may be named so too.
        const bool coarse = std::min(shape[1], shape[2]) * 12 < framing.inputHeight;
        if (!asked && !(namesFeatures(first) && coarse) && first.name != "last_hidden_state")
            return std::nullopt;
        const bool last = liesLikeInput(shape[2], shape[1], framing) && !liesLikeInput(shape[3], shape[2], framing);
        return found(0, last ? MeanOfTokens : MeanOfPlanes);
    }
    const std::optional<TokenGrid> grid = tokenGrid(shape[1], framing.inputWidth, framing.inputHeight);
    if (!asked && !namesFeatures(first) && !(grid && endsInNorm(first)))
        return std::nullopt;
    return found(0, grid && grid->leading == 0 ? MeanOfTokens : FirstToken);
}

DepthScale depthScaleOf(const ModelHints& hints) {
    if (hints.note("depth_estimation_type") == "metric" || hints.note("task") == "depth" ||
        isOneOf(hints.note("model_type"), {"zoedepth", "glpn"}))
        return DepthScale::Metres;
    const bool inverse = isOneOf(hints.note("model_type"), {"depth_anything", "dpt", "depth_pro"}) ||
                         hasAny(hints.outputs[0].name, {"disp", "inverse"});
    return inverse ? DepthScale::Inverse : DepthScale::Unknown;
}

/// Of a first output with a plane or several.
struct MapShape {
    std::int64_t channels = 1;
    bool channelsLast = false;
    bool likeInput = false; ///< In its proportions, and fine enough to be a result.
};

std::optional<MapShape> mapShapeOf(const ModelHints& hints, const Tensor& output, const Framing& framing) {
    const Shape& shape = output.shape;
    if (shape.size() < 3 || shape.size() > 4 || shape[0] != 1 || output.values.empty())
        return std::nullopt;
    const auto fits = [&](std::size_t rows) {
        return std::min(shape[rows], shape[rows + 1]) >= 4 && liesLikeInput(shape[rows + 1], shape[rows], framing);
    };
    const bool last = shape.size() == 4 && (fits(1) == fits(2) ? hints.channelsLast : fits(1));
    const std::size_t rows = last || shape.size() == 3 ? 1 : 2;
    if (std::min(shape[rows], shape[rows + 1]) < 2)
        return std::nullopt;
    return MapShape{shape.size() == 3 ? 1 : shape[last ? 3 : 1], last,
                    fits(rows) && shape[rows] * 12 >= framing.inputHeight};
}

std::optional<OutputFormat> depthFormat(const ModelHints& hints, Outputs outputs, const Framing& framing, bool asked) {
    const std::optional<MapShape> map = mapShapeOf(hints, outputs[0], framing);
    if (!map || map->channels != 1)
        return std::nullopt;
    // MiDaS and its successors drop the channel axis, which a grey image keeps.
    const OutputHint& output = hints.outputs[0];
    const bool usual = map->likeInput && outputs[0].shape.size() == 3 && !output.whole && !namesMasks(hints) &&
                       !output.lastOp.empty() && !isOneOf(output.lastOp, {"Sigmoid", "Softmax", "ArgMax", "Greater"});
    if (!asked && !usual && !namesDepth(hints))
        return std::nullopt;
    return OutputFormat{Task::Depth, MapFormat{MapFormat::Values::Depth, map->channelsLast, depthScaleOf(hints)}};
}

std::optional<OutputFormat> classMapFormat(const ModelHints& hints, Outputs outputs, const Framing& framing,
                                           bool asked) {
    const std::optional<MapShape> map = mapShapeOf(hints, outputs[0], framing);
    const OutputHint& output = hints.outputs[0];
    const bool stated = asked || namesMasks(hints);
    // Tokens and letters have three axes too.
    if (!map || (!map->likeInput && (!stated || (outputs[0].shape.size() == 3 && !output.whole))))
        return std::nullopt;
    using enum MapFormat::Values;
    const MapFormat::Values values = map->channels > 1                                               ? Scores
                                     : output.whole || isOneOf(output.lastOp, {"ArgMax", "Greater"}) ? Indices
                                     : output.lastOp == "Sigmoid"                                    ? Probability
                                                                                                     : Unstated;
    const bool picture = values == Unstated || output.lastOp.empty() ||
                         (map->channels == 3 && output.lastOp != "Softmax" && hints.classes != 3);
    const bool pose = hasAny(output.name, {"heatmap"}) || hasAny(hints.note("architectures"), {"Pose"});
    if (!stated && (picture || pose))
        return std::nullopt;
    return OutputFormat{Task::Masks, MapFormat{values, map->channelsLast}};
}

} // namespace

std::string_view ModelHints::note(const std::string& key) const {
    const auto found = notes.find(key);
    return found == notes.end() ? std::string_view() : found->second;
}

OutputFormat inferFormat(const ModelHints& hints, Outputs outputs, const Framing& framing) {
    if (outputs.empty())
        return {};
    std::optional<OutputFormat> format = detectorFormat(hints, outputs, framing, false);
    format = format ? format : scoresFormat(hints, outputs, false);
    format = format ? format : embeddingFormat(hints, outputs, framing, false);
    format = format ? format : depthFormat(hints, outputs, framing, false);
    format = format ? format : classMapFormat(hints, outputs, framing, false);
    return format.value_or(OutputFormat());
}

std::optional<OutputFormat> formatFor(Task task, const ModelHints& hints, Outputs outputs, const Framing& framing) {
    if (task == Task::Raw)
        return OutputFormat();
    if (outputs.empty())
        return std::nullopt;
    const OutputFormat inferred = inferFormat(hints, outputs, framing);
    if (inferred.task == task)
        return inferred;
    if (task == Task::Boxes || task == Task::Masks) {
        std::optional<OutputFormat> detector = detectorFormat(hints, outputs, framing, true);
        if (detector && (task == Task::Boxes || detector->task == Task::Masks))
            return OutputFormat{task, detector->layout};
        if (task == Task::Boxes)
            return std::nullopt;
    }
    // A detector's table is no map, and its list of scores is not one of classes.
    if (inferred.as<YoloFormat>() || inferred.as<ListFormat>() || inferred.as<DetrFormat>())
        return std::nullopt;
    switch (task) {
    case Task::Classes: return scoresFormat(hints, outputs, true);
    case Task::Masks: return classMapFormat(hints, outputs, framing, true);
    case Task::Depth:
        return inferred.task == Task::Embedding ? std::nullopt : depthFormat(hints, outputs, framing, true);
    default: return embeddingFormat(hints, outputs, framing, true);
    }
}

std::size_t scoresPerRow(const Shape& shape) {
    if (shape.size() < 2)
        return 0;
    const std::int64_t longest = *std::max_element(shape.begin() + 1, shape.end());
    return longest > 1 && longest == elementCount(shape, 1) ? longest : 0;
}

bool hasAny(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, text) > 0;
}

bool areWhole(std::span<const float> values) {
    return std::ranges::all_of(values, [](float value) { return value == std::floor(value); });
}

} // namespace lamina::vision
