// Tells the families of detectors by their outputs.

#include "core/vision/boxes.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina::vision {
namespace {

/// Whether a YOLO's grids over this input have that many cells between them.
bool isCellCount(std::int64_t count, const Framing& framing) {
    for (const auto& [finest, coarsest] : {std::pair(8, 32), std::pair(8, 64), std::pair(4, 32), std::pair(16, 32)}) {
        std::int64_t cells = 0;
        for (std::int64_t stride = finest; stride <= coarsest; stride *= 2)
            cells += (framing.inputWidth + stride - 1) / stride * ((framing.inputHeight + stride - 1) / stride);
        if (cells == count && count > 0)
            return true;
    }
    return false;
}

/// From Ultralytics's `[17, 3]`; zeros if there is none.
std::pair<int, int> keypointShape(const ModelHints& hints) {
    const std::string text(hints.note("kpt_shape"));
    const std::size_t comma = text.find(',');
    if (comma == std::string::npos)
        return {};
    const long points = std::strtol(text.c_str() + 1, nullptr, 10);
    const long values = std::strtol(text.c_str() + comma + 1, nullptr, 10);
    return points > 0 && points < 10'000 && (values == 2 || values == 3) ? std::pair(int(points), int(values))
                                                                         : std::pair(0, 0);
}

/// What follows the scores. False if the model has some that cannot be told from them.
bool findExtras(YoloFormat& format, const ModelHints& hints, Outputs outputs) {
    using enum YoloFormat::Extra;
    const std::string_view task = hints.note("task");
    const Shape& joined = hints.outputs[0].joined;
    // Without metadata, only the graph shows that something is joined on after the boxes and scores.
    const std::int64_t third = task.empty() && joined.size() == 3 && joined[0] == 4 ? joined[2] : 0;
    const auto [points, values] = keypointShape(hints);
    if (outputs.size() == 2 && outputs[1].shape.size() == 4 && outputs[1].shape[0] == 1 && !outputs[1].values.empty()) {
        format.extra = Mask;
        format.prototypes = 1;
        format.extras = outputs[1].shape[1];
    } else if (task == "obb" || third == 1) {
        format.extra = Angle;
        format.extras = 1;
    } else if (points > 0 || (third > 0 && third % 3 == 0)) {
        format.extra = Keypoints;
        format.keypointValues = points > 0 ? values : 3;
        format.extras = points > 0 ? std::int64_t{points} * values : third;
    }
    return format.extra != None || (third == 0 && task != "pose" && task != "segment");
}

/// Tokens and keypoints have values that no probability has.
bool holdsScores(const YoloFormat& format, const Tensor& output) {
    const Candidates table(format, output);
    const bool chosen = format.scores == YoloFormat::Scores::Chosen;
    const std::int64_t end = table.values - format.extras;
    if (chosen ? end != 6 : end < (format.scores == YoloFormat::Scores::PerClass ? 5 : 6))
        return false;
    for (std::int64_t row = 0; row < table.count; row += 1 + table.count / 512) {
        for (std::int64_t value = 4; value < (chosen ? 5 : end); ++value)
            if (table.at(row, value) < -0.02f || table.at(row, value) > 1.02f)
                return false;
        if (chosen && std::abs(table.at(row, 5) - std::round(table.at(row, 5))) > 0)
            return false;
    }
    return true;
}

bool holdsFractions(const YoloFormat& format, const Tensor& output) {
    const Candidates table(format, output);
    float largest = 0;
    for (std::int64_t row = 0; row < table.count; ++row)
        for (std::int64_t value = 0; value < 4; ++value)
            largest = std::max(largest, std::abs(table.at(row, value)));
    return largest > 0 && largest <= 1;
}

std::optional<YoloFormat> yoloFormat(const ModelHints& hints, Outputs outputs, const Framing& framing, bool asked) {
    const Shape& shape = outputs[0].shape;
    const OutputHint& output = hints.outputs[0];
    YoloFormat base;
    if (shape.size() != 3 || shape[0] != 1 || output.whole || output.lastOp == "Softmax" ||
        !findExtras(base, hints, outputs))
        return std::nullopt;
    const bool ultralytics = isOneOf(hints.note("task"), {"detect", "segment", "pose", "obb"});
    const bool stated = asked || ultralytics || (output.name == "output0" && framing.inputWidth > 0);
    const bool rtDetr =
        hasAny(hints.note("head"), {"RTDETR"}) || hasAny(hints.note("description"), {"rtdetr", "RT-DETR"});
    const auto named = [&](std::int64_t values) {
        return hints.classes > 0 && std::cmp_equal(values - base.extras, hints.classes);
    };
    const auto tried = [&](bool likely, bool inColumns, YoloFormat::Scores scores) -> std::optional<YoloFormat> {
        YoloFormat format = base;
        format.inColumns = inColumns;
        format.scores = scores;
        if (!likely || !holdsScores(format, outputs[0]))
            return std::nullopt;
        format.rtDetr = !inColumns && scores != YoloFormat::Scores::WithObjectness &&
                        (rtDetr || (!ultralytics && holdsFractions(format, outputs[0])));
        return format;
    };
    using enum YoloFormat::Scores;
    const bool anchored = shape[1] % 3 == 0 && isCellCount(shape[1] / 3, framing);
    const bool fewRows = shape[1] <= 1000 && framing.inputWidth > 0;
    // The surest signs first.
    for (const auto& [likely, inColumns, scores] :
         {std::tuple(isCellCount(shape[2], framing) && shape[2] > 7, true, PerClass),
          std::tuple(anchored && !ultralytics, false, WithObjectness), std::tuple(stated || fewRows, false, Chosen),
          std::tuple(named(shape[1] - 4) && shape[2] > shape[1], true, PerClass),
          std::tuple(stated && named(shape[1] - 4), true, PerClass),
          std::tuple(rtDetr || ((stated || isCellCount(shape[1], framing)) && named(shape[2] - 4)), false, PerClass),
          std::tuple(stated && named(shape[2] - 5), false, WithObjectness),
          std::tuple(stated && shape[2] > shape[1], true, PerClass)})
        if (const std::optional<YoloFormat> format = tried(likely, inColumns, scores))
            return format;
    if (const std::optional<YoloFormat> format = tried(stated, false, PerClass); format && format->rtDetr)
        return format;
    return tried(asked, false, WithObjectness);
}

std::optional<DetrFormat> detrFormat(const ModelHints& hints, Outputs outputs) {
    const auto isTable = [&](std::size_t port) {
        return outputs[port].shape.size() == 3 && outputs[port].shape[0] == 1 && !hints.outputs[port].whole;
    };
    for (std::size_t boxes = 0; boxes < outputs.size(); ++boxes) {
        const OutputHint& hint = hints.outputs[boxes];
        if (!isTable(boxes) || outputs[boxes].shape[2] != 4 || hasAny(hint.name, {"logits"}))
            continue;
        for (std::size_t logits = 0; logits < outputs.size(); ++logits) {
            const Shape& shape = outputs[logits].shape;
            const OutputHint& other = hints.outputs[logits];
            const bool usual = hint.name == "pred_boxes" || hint.lastOp == "Sigmoid" || hasAny(other.name, {"logits"});
            if (logits == boxes || !isTable(logits) || shape[1] != outputs[boxes].shape[1] || shape[2] == 0 || !usual ||
                isOneOf(other.lastOp, {"Sigmoid", "Softmax"}))
                continue;
            const std::string_view type = hints.note("model_type");
            // The designs with a softmax have fewer queries.
            const bool sigmoid = shape[2] == 1   ? true
                                 : !type.empty() ? !isOneOf(type, {"detr", "yolos", "table-transformer"})
                                 : std::cmp_equal(shape[2] - 1, hints.classes) ? false
                                                                               : shape[1] >= 300;
            const bool hundred = isOneOf(type, {"deformable_detr", "conditional_detr", "dab-detr", "deta"});
            return DetrFormat{logits, boxes, sigmoid, hundred ? 100 : static_cast<int>(shape[1]),
                              std::ranges::count(hints.inputs, "pixel_mask") > 0};
        }
    }
    return std::nullopt;
}

/// Without a leading axis for the batch.
Shape ofOneImage(const Shape& shape, bool batched) {
    return batched && !shape.empty() ? Shape(shape.begin() + 1, shape.end()) : shape;
}

std::optional<ListFormat> listsAround(std::size_t boxes, const ModelHints& hints, Outputs outputs) {
    const bool batched = outputs[boxes].shape.size() == 3 && outputs[boxes].shape[0] == 1;
    const Shape table = ofOneImage(outputs[boxes].shape, batched);
    const std::string& name = hints.outputs[boxes].name;
    if (table.size() != 2 || table[1] < 4 || table[1] > 5 || hasAny(name, {"raw_"}))
        return std::nullopt;
    ListFormat format{.boxes = boxes, .yFirst = hints.channelsLast || hasAny(name, {"detection_boxes", "tflite"})};
    std::vector<std::size_t> lists;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
        const Shape shape = ofOneImage(outputs[port].shape, batched);
        const std::string& other = hints.outputs[port].name;
        const bool single = outputs[port].values.size() == 1;
        if (port == boxes || hasAny(other, {"raw_", "anchor"}))
            continue;
        if (single && (hasAny(other, {"num", "count", "valid"}) || (batched && shape.empty())))
            format.count = port;
        else if (shape.empty() || shape[0] != table[0])
            continue;
        else if (elementCount(shape, 1) == 1)
            lists.push_back(port);
        else if (shape.size() == 3 && shape[2] == 3)
            format.keypoints = port;
        else if ((shape.size() == 3 || (shape.size() == 4 && shape[1] == 1)) && elementCount(shape, 1) > 0)
            format.masks = port;
    }
    if (lists.size() != (table[1] == 4 ? 2U : 1U))
        return std::nullopt;
    const auto holdsClasses = [&](std::size_t port) {
        return hints.outputs[port].whole || hasAny(hints.outputs[port].name, {"class", "label"});
    };
    if (!holdsClasses(lists.front()) &&
        (holdsClasses(lists.back()) || hasAny(hints.outputs[lists.front()].name, {"score"})))
        std::ranges::reverse(lists);
    if (!holdsClasses(lists.front()) && !format.count)
        return std::nullopt;
    format.classes = lists.front();
    if (lists.size() == 2)
        format.scores = lists.back();
    format.countsFromOne = hints.outputs[format.classes].name.starts_with("detection_classes");
    for (const std::string& input : hints.inputs)
        if (input == "orig_target_sizes")
            format.pixels = ListFormat::Pixels::OfInputAtImageSize;
        else if (isOneOf(input, {"image_shape", "scale_factor", "im_info"}))
            format.pixels = ListFormat::Pixels::OfImage;
    return format;
}

} // namespace

std::optional<OutputFormat> detectorFormat(const ModelHints& hints, Outputs outputs, const Framing& framing,
                                           bool asked) {
    for (std::size_t port = 0; port < outputs.size(); ++port)
        if (const std::optional<ListFormat> lists = listsAround(port, hints, outputs))
            return OutputFormat{lists->masks ? Task::Masks : Task::Boxes, *lists};
    if (const std::optional<DetrFormat> detr = detrFormat(hints, outputs))
        return OutputFormat{Task::Boxes, *detr};
    if (const std::optional<YoloFormat> yolo = yoloFormat(hints, outputs, framing, asked))
        return OutputFormat{yolo->extra == YoloFormat::Extra::Mask ? Task::Masks : Task::Boxes, *yolo};
    return std::nullopt;
}

} // namespace lamina::vision
