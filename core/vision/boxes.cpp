#include "core/vision/boxes.h"

#include "core/io/file/files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace lamina::vision {
namespace {

/// A box as the model has it, in pixels of its input.
struct Candidate {
    std::int64_t row = 0;
    std::size_t index = 0;
    float score = 0;
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;
    float angle = 0;

    void setCentred(float x, float y, float width, float height) {
        left = x - width / 2;
        top = y - height / 2;
        right = x + width / 2;
        bottom = y + height / 2;
    }
    void scaleToInput(const Framing& framing) {
        const auto across = static_cast<float>(std::max(framing.inputWidth, 1));
        const auto down = static_cast<float>(std::max(framing.inputHeight, 1));
        left *= across;
        right *= across;
        top *= down;
        bottom *= down;
    }
    [[nodiscard]] float area() const { return (right - left) * (bottom - top); }
};

std::size_t classIndexOf(float value) {
    return value > 0 && value < 1e9f ? static_cast<std::size_t>(std::lround(value)) : 0;
}

void sortByScore(std::vector<Candidate>& candidates) {
    std::erase_if(candidates, [](const Candidate& box) {
        const std::array values{box.left, box.top, box.right, box.bottom, box.angle, box.score};
        return !std::ranges::all_of(values, [](float value) { return std::abs(value) < 1e9f; }); // Nor NaN.
    });
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
}

float overlapOf(const Candidate& a, const Candidate& b) {
    const float common = std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0f) *
                         std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0f);
    return common / (a.area() + b.area() - common);
}

/// One minus the Hellinger distance between the Gaussians that have the boxes' moments, which Ultralytics uses.
double orientedOverlapOf(const Candidate& a, const Candidate& b) {
    struct Covariance {
        double xx, yy, xy;
        [[nodiscard]] double determinant() const { return std::max(xx * yy - xy * xy, 0.0); }
    };
    const auto covarianceOf = [](const Candidate& box) {
        const double along = std::pow(box.right - box.left, 2) / 12;
        const double across = std::pow(box.bottom - box.top, 2) / 12;
        const double cos = std::cos(box.angle);
        const double sin = std::sin(box.angle);
        return Covariance{along * cos * cos + across * sin * sin, along * sin * sin + across * cos * cos,
                          (along - across) * cos * sin};
    };
    constexpr double tiny = 1e-7;
    const Covariance p = covarianceOf(a);
    const Covariance q = covarianceOf(b);
    const Covariance sum{p.xx + q.xx, p.yy + q.yy, p.xy + q.xy};
    const double dx = (a.left + a.right - b.left - b.right) / 2;
    const double dy = (a.top + a.bottom - b.top - b.bottom) / 2;
    const double distance =
        (sum.xx * dy * dy + sum.yy * dx * dx - 2 * sum.xy * dx * dy) / (4 * (sum.determinant() + tiny)) +
        std::log(sum.determinant() / (4 * std::sqrt(p.determinant() * q.determinant()) + tiny) + tiny) / 2;
    return 1 - std::sqrt(1 - std::exp(-std::clamp(distance, tiny, 100.0)) + tiny);
}

/// Within each class. Among oriented boxes, one that was dropped still suppresses others.
std::vector<Candidate> suppress(std::span<const Candidate> sorted, double maxOverlap, std::size_t most, bool oriented) {
    constexpr std::size_t mostCandidates = 30'000;
    std::vector<Candidate> kept;
    for (std::size_t at = 0; at < std::min(sorted.size(), mostCandidates) && kept.size() < most; ++at) {
        const Candidate& box = sorted[at];
        const auto suppresses = [&](const Candidate& better) {
            return better.index == box.index &&
                   (oriented ? orientedOverlapOf(better, box) >= maxOverlap : overlapOf(better, box) > maxOverlap);
        };
        if (std::ranges::none_of(oriented ? sorted.first(at) : std::span<const Candidate>(kept), suppresses))
            kept.push_back(box);
    }
    return kept;
}

/// No candidate's score is higher than this. It reads a table in columns in the order of its memory.
std::vector<float> scoreBounds(const YoloFormat& format, const Candidates& table) {
    const std::int64_t end = format.scores == YoloFormat::Scores::PerClass ? table.values - format.extras : 5;
    std::vector<float> bounds(table.count);
    float* const bound = bounds.data();
    if (format.inColumns) {
        for (std::int64_t value = 4; value < end; ++value) {
            const float* const scores = table.data + value * table.count;
#pragma omp simd
            for (std::int64_t row = 0; row < table.count; ++row)
                bound[row] = scores[row] > bound[row] ? scores[row] : bound[row];
        }
    } else {
        for (std::int64_t row = 0; row < table.count; ++row)
            for (std::int64_t value = 4; value < end; ++value)
                bound[row] = std::max(bound[row], table.at(row, value));
    }
    return bounds;
}

std::vector<Candidate> yoloCandidates(const YoloFormat& format, const Tensor& output, const Framing& framing,
                                      float minScore) {
    using enum YoloFormat::Scores;
    const Candidates table(format, output);
    const std::vector<float> bounds = scoreBounds(format, table);
    const bool oriented = format.extra == YoloFormat::Extra::Angle;
    std::vector<Candidate> found;
    for (std::int64_t row = 0; row < table.count; ++row) {
        if (bounds[row] <= minScore)
            continue;
        const auto at = [&](std::int64_t value) { return table.at(row, value); };
        Candidate box{row, 0, bounds[row], at(0), at(1), at(2), at(3), oriented ? at(table.values - 1) : 0};
        if (format.scores == Chosen) {
            box.index = classIndexOf(at(5));
        } else {
            const std::int64_t first = format.scores == PerClass ? 4 : 5;
            std::int64_t best = first;
            for (std::int64_t value = first; value < table.values - format.extras; ++value)
                best = at(value) > at(best) ? value : best;
            box.index = best - first;
            box.score = at(best) * (format.scores == PerClass ? 1 : at(4));
        }
        if (format.scores != Chosen || format.rtDetr || oriented)
            box.setCentred(at(0), at(1), at(2), at(3));
        if (format.rtDetr)
            box.scaleToInput(framing);
        if (box.score > minScore)
            found.push_back(box);
    }
    return found;
}

std::vector<Candidate> detrCandidates(const DetrFormat& format, Outputs outputs, const Framing& framing,
                                      float minScore) {
    const Tensor& logits = outputs[format.logits];
    const std::int64_t classes = logits.shape[2];
    const float leastLogit = std::log(minScore / (1 - minScore)) - 0.01f;
    std::vector<Candidate> found;
    for (std::int64_t row = 0; row < logits.shape[1]; ++row) {
        const std::span scores = std::span(logits.values).subspan(row * classes, classes);
        const auto offer = [&](std::size_t index, float score) {
            if (!(score > minScore))
                return;
            const float* const box = &outputs[format.boxes].values[4 * row];
            found.push_back({row, index, score});
            found.back().setCentred(box[0], box[1], box[2], box[3]);
            found.back().scaleToInput(framing);
        };
        if (format.sigmoid) {
            for (std::size_t index = 0; index < scores.size(); ++index)
                if (scores[index] > leastLogit)
                    offer(index, 1 / (1 + std::exp(-scores[index])));
        } else {
            const auto best = std::max_element(scores.begin(), scores.end() - 1);
            double total = 0;
            for (const float score : scores)
                total += std::exp(score - *best);
            offer(best - scores.begin(), static_cast<float>(1 / total));
        }
    }
    return found;
}

std::vector<Candidate> listCandidates(const ListFormat& format, Outputs outputs, const Framing& framing,
                                      float minScore) {
    const std::vector<float>& boxes = outputs[format.boxes].values;
    const std::int64_t values = outputs[format.boxes].shape.back();
    std::span classes = outputs[format.classes].values;
    std::span scores = format.scores ? outputs[*format.scores].values : boxes;
    if (format.scores && !areWhole(classes) && areWhole(scores)) // Neither their names nor their types told.
        std::swap(classes, scores);
    std::size_t count = classes.size();
    if (format.count)
        count = std::min(count, classIndexOf(outputs[*format.count].values[0]));
    const bool fractions = std::ranges::all_of(boxes, [](float value) { return std::abs(value) < 2; });
    const std::size_t x = format.yFirst ? 1 : 0;
    std::vector<Candidate> found;
    for (std::int64_t row = 0; std::cmp_less(row, count); ++row) {
        const float* const box = &boxes[row * values];
        const float score = format.scores ? scores[row] : box[4];
        if (!(score > minScore))
            continue;
        found.push_back({row, classIndexOf(classes[row]), score, box[x], box[1 - x], box[2 + x], box[3 - x]});
        if (fractions)
            found.back().scaleToInput(framing);
    }
    return found;
}

Keypoint inImage(Keypoint point, const Framing& framing, bool clipped) {
    if (framing.imageWidth == 0)
        return point;
    point.x = static_cast<float>((point.x - framing.offsetX) / framing.scaleX);
    point.y = static_cast<float>((point.y - framing.offsetY) / framing.scaleY);
    if (clipped) {
        point.x = std::clamp(point.x, 0.0f, static_cast<float>(framing.imageWidth));
        point.y = std::clamp(point.y, 0.0f, static_cast<float>(framing.imageHeight));
    }
    return point;
}

Box uprightBox(const Candidate& found, const Framing& framing, bool clipped) {
    const Keypoint from = inImage({found.left, found.top}, framing, clipped);
    const Keypoint to = inImage({found.right, found.bottom}, framing, clipped);
    return {.rect = {from.x, from.y, to.x - from.x, to.y - from.y}};
}

Box orientedBox(const Candidate& found, const Framing& framing) {
    const float cos = std::cos(found.angle);
    const float sin = std::sin(found.angle);
    Box box;
    for (const auto& [along, across] : {std::pair(1, 1), std::pair(1, -1), std::pair(-1, -1), std::pair(-1, 1)}) {
        const float x = static_cast<float>(along) * (found.right - found.left) / 2;
        const float y = static_cast<float>(across) * (found.bottom - found.top) / 2;
        box.corners.push_back(inImage(
            {(found.left + found.right) / 2 + x * cos - y * sin, (found.top + found.bottom) / 2 + x * sin + y * cos},
            framing, false));
    }
    const auto [left, right] = std::ranges::minmax(box.corners, {}, &Keypoint::x);
    const auto [top, bottom] = std::ranges::minmax(box.corners, {}, &Keypoint::y);
    box.rect = {left.x, top.y, right.x - left.x, bottom.y - top.y};
    return box;
}

std::vector<Keypoint> keypointsOf(const OutputFormat& format, Outputs outputs, std::int64_t row,
                                  const Framing& framing) {
    std::vector<Keypoint> points;
    if (const auto* yolo = format.as<YoloFormat>(); yolo && yolo->extra == YoloFormat::Extra::Keypoints) {
        const Candidates table(*yolo, outputs[0]);
        for (std::int64_t value = table.values - yolo->extras; value < table.values; value += yolo->keypointValues)
            points.push_back({table.at(row, value), table.at(row, value + 1),
                              yolo->keypointValues == 3 ? table.at(row, value + 2) : 1});
    } else if (const auto* lists = format.as<ListFormat>(); lists && lists->keypoints) {
        const Tensor& all = outputs[*lists->keypoints];
        const std::int64_t length = elementCount(all.shape, all.shape.size() - 2);
        for (std::int64_t value = row * length; value < (row + 1) * length; value += 3)
            points.push_back({all.values[value], all.values[value + 1], all.values[value + 2]});
    }
    for (Keypoint& point : points)
        point = inImage(point, framing, true);
    return points;
}

/// With the pixels that the model's boxes are in as the input.
Framing framingOfBoxes(const OutputFormat& format, const Framing& at) {
    const auto* detr = format.as<DetrFormat>();
    const auto* lists = format.as<ListFormat>();
    const int width = at.imageWidth;
    const int height = at.imageHeight;
    if (width == 0)
        return at;
    if ((detr && detr->ignoresPadding && at.offsetX >= 0 && at.offsetY >= 0) ||
        (lists && lists->pixels == ListFormat::Pixels::OfImage))
        return {width, height, width, height, 1, 1};
    if (!lists || lists->pixels == ListFormat::Pixels::OfInput)
        return at;
    const double x = static_cast<double>(width) / at.inputWidth;
    const double y = static_cast<double>(height) / at.inputHeight;
    return {width, height, width, height, at.scaleX * x, at.scaleY * y, at.offsetX * x, at.offsetY * y};
}

} // namespace

ResultSettings withDefaults(ResultSettings settings, const OutputFormat& format) {
    ResultSettings usual{format.task};
    if (const auto* yolo = format.as<YoloFormat>()) {
        const bool v5 = yolo->scores == YoloFormat::Scores::WithObjectness;
        usual.minScore = 0.25;
        usual.maxBoxes = v5 ? 1000 : 300;
        if (yolo->scores != YoloFormat::Scores::Chosen && !yolo->rtDetr)
            usual.maxOverlap = v5 ? 0.45 : 0.7;
    } else if (const auto* detr = format.as<DetrFormat>()) {
        usual.minScore = 0.5;
        usual.maxBoxes = detr->mostBoxes;
    } else if (format.as<ListFormat>()) {
        usual.minScore = 0.5;
        usual.maxBoxes = 1000;
    } else if (const auto* map = format.as<MapFormat>()) {
        if (map->values == MapFormat::Values::Probability || map->values == MapFormat::Values::Unstated)
            usual.minScore = 0.5;
    }
    const auto chosen = [](const auto& given, const auto& fallback) { return given && fallback ? given : fallback; };
    return {format.task, chosen(settings.minScore, usual.minScore), chosen(settings.maxOverlap, usual.maxOverlap),
            chosen(settings.maxBoxes, usual.maxBoxes)};
}

std::vector<Box> decodeBoxes(const OutputFormat& format, Outputs outputs, const Framing& ofInput,
                             const ResultSettings& settings, std::span<const std::string> labels) {
    const Framing framing = framingOfBoxes(format, ofInput);
    const ResultSettings limits = withDefaults(settings, format);
    const auto minScore = static_cast<float>(limits.minScore.value_or(0));
    const auto most = static_cast<std::size_t>(limits.maxBoxes.value_or(0));
    const auto* yolo = format.as<YoloFormat>();
    const auto* lists = format.as<ListFormat>();
    const bool oriented = yolo && yolo->extra == YoloFormat::Extra::Angle;
    std::vector<Candidate> found = yolo    ? yoloCandidates(*yolo, outputs[0], framing, minScore)
                                   : lists ? listCandidates(*lists, outputs, framing, minScore)
                                           : detrCandidates(*format.as<DetrFormat>(), outputs, framing, minScore);
    sortByScore(found);
    if (limits.maxOverlap)
        found = suppress(found, *limits.maxOverlap, most, oriented);
    found.resize(std::min(found.size(), most));

    // TensorFlow's label maps have no line for class 0.
    const std::size_t firstNamed =
        lists && lists->countsFromOne && !labels.empty() && !labels[0].empty() && !namesBackground(labels[0]) ? 1 : 0;
    std::vector<Box> boxes;
    for (const Candidate& candidate : found) {
        Box box = oriented ? orientedBox(candidate, framing)
                           : uprightBox(candidate, framing, lists || (yolo && !yolo->rtDetr));
        box.index = candidate.index;
        if (box.index >= firstNamed && box.index - firstNamed < labels.size())
            box.label = labels[box.index - firstNamed];
        box.score = candidate.score;
        box.keypoints = keypointsOf(format, outputs, candidate.row, framing);
        box.row = candidate.row;
        boxes.push_back(std::move(box));
    }
    return boxes;
}

bool namesBackground(std::string_view label) {
    return hasAny(io::lowerCase(label), {"background", "unlabel"}) || isOneOf(label, {"???", "N/A"});
}

} // namespace lamina::vision
