#include "core/vision/maps.h"

#include "core/vision/boxes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace lamina::vision {
namespace {

/// Where a pixel's centre lies between two cells.
struct Tap {
    int low = 0;
    int high = 0;
    float weight = 0; ///< Of the higher.
    bool seen = false;

    [[nodiscard]] int nearest() const { return weight < 0.5f ? low : high; }
};

/// Along one axis, cells that lie over the image: a place in cells is its place in pixels * scale + offset.
struct Axis {
    int cells = 0;
    double scale = 1;
    double offset = 0;

    [[nodiscard]] std::vector<Tap> taps(int first, int count) const {
        std::vector<Tap> all;
        for (int pixel = first; pixel < first + count; ++pixel) {
            const double place = (pixel + 0.5) * scale + offset;
            const double between = place > 0.5 ? std::min(place - 0.5, cells - 1.0) : 0;
            const int low = static_cast<int>(between);
            all.push_back({low, std::min(low + 1, cells - 1), float(between - low), place >= 0 && place <= cells});
        }
        return all;
    }

    /// The cells whose centres lie on an image of that many pixels: the first, and one past the last.
    [[nodiscard]] std::pair<int, int> onImage(int pixels) const {
        if (pixels == 0)
            return {0, cells};
        const auto cellAt = [&](double place) { return int(std::clamp(std::round(place), 0.0, double(cells))); };
        const int first = std::min(cellAt(offset), cells - 1);
        return {first, std::max(cellAt(pixels * scale + offset), first + 1)};
    }
};

/// Planes that cover the model's input.
struct Planes {
    Planes(const Tensor& tensor, bool channelsLast, const Framing& framing) : data(tensor.values.data()) {
        const Shape& shape = tensor.shape;
        const std::size_t rows = shape.size() - (channelsLast ? 3 : 2);
        const auto over = [](std::int64_t cells, int input, double scale, double offset) {
            const double perPixel = static_cast<double>(cells) / std::max(input, 1);
            return Axis{static_cast<int>(cells), scale * perPixel, offset * perPixel};
        };
        across = over(shape[rows + 1], framing.inputWidth, framing.scaleX, framing.offsetX);
        down = over(shape[rows], framing.inputHeight, framing.scaleY, framing.offsetY);
        channels = static_cast<int>(tensor.values.size() / cells());
        cellStep = channelsLast ? channels : 1;
        channelStep = channelsLast ? 1 : cells();
    }

    [[nodiscard]] std::size_t cells() const { return std::size_t{1} * across.cells * down.cells; }
    [[nodiscard]] std::size_t cell(int x, int y) const { return std::size_t{1} * y * across.cells + x; }
    [[nodiscard]] float at(std::size_t index, int channel) const {
        return data[index * cellStep + channel * channelStep];
    }

    /// Calls `visit` with each cell that lies on the image.
    void forCellsOnImage(const Framing& framing, const auto& visit) const {
        const auto [left, right] = across.onImage(framing.imageWidth);
        const auto [top, bottom] = down.onImage(framing.imageHeight);
        for (int y = top; y < bottom; ++y)
            for (int x = left; x < right; ++x)
                visit(cell(x, y));
    }

    const float* data;
    Axis across;
    Axis down;
    int channels = 1;
    std::size_t cellStep = 1;
    std::size_t channelStep = 1;
};

float blend(const std::array<float, 4>& corners, const Tap& x, const Tap& y) {
    const float upper = corners[0] + (corners[1] - corners[0]) * x.weight;
    const float lower = corners[2] + (corners[3] - corners[2]) * x.weight;
    return upper + (lower - upper) * y.weight;
}

/// Gives each pixel `convert` of its value, or `outside`. `valueAt` takes a cell's column and row.
template <class Value>
std::vector<Value> interpolate(std::span<const Tap> columns, std::span<const Tap> rows, Value outside,
                               const auto& valueAt, const auto& convert) {
    std::vector<Value> values(columns.size() * rows.size(), outside);
    Value* next = values.data();
    for (const Tap& y : rows)
        for (const Tap& x : columns) {
            if (x.seen && y.seen)
                *next = convert(blend(
                    {valueAt(x.low, y.low), valueAt(x.high, y.low), valueAt(x.low, y.high), valueAt(x.high, y.high)}, x,
                    y));
            ++next;
        }
    return values;
}

/// For one plane that tells an object from its background, the value that a pixel must exceed.
std::optional<float> thresholdOf(const MapFormat& format, const Tensor& output, const ResultSettings& settings) {
    using enum MapFormat::Values;
    const double least = settings.minScore.value_or(0.5);
    if (format.values == Probability)
        return static_cast<float>(least);
    const auto [low, high] =
        format.values == Unstated ? std::ranges::minmax(output.values) : std::ranges::minmax_result<float>{};
    if (format.values != Unstated || (low >= 0 && areWhole(output.values)))
        return std::nullopt;
    return static_cast<float>(low >= 0 && high <= 1 ? least : std::log(least / (1 - least)));
}

std::vector<std::int32_t> bestClasses(const Planes& planes, std::optional<float> threshold) {
    std::vector<std::int32_t> classes(planes.cells());
    if (planes.channels == 1) {
        std::transform(planes.data, planes.data + planes.cells(), classes.begin(), [&](float value) {
            return threshold ? std::int32_t{value > *threshold} : value >= 0 && value < 65535 ? int(value) : unseen;
        });
    } else if (planes.channelStep == 1) {
        for (std::size_t cell = 0; cell < classes.size(); ++cell) {
            const float* const scores = planes.data + cell * planes.cellStep;
            classes[cell] = static_cast<std::int32_t>(std::max_element(scores, scores + planes.channels) - scores);
        }
    } else {
        constexpr std::size_t block = 2048; // Its best scores stay in the cache.
        std::array<float, block> highest{};
        for (std::size_t first = 0; first < classes.size(); first += block) {
            const std::size_t count = std::min(block, classes.size() - first);
            std::int32_t* const best = classes.data() + first;
            highest.fill(-INFINITY);
            for (std::int32_t channel = 0; channel < planes.channels; ++channel) {
                const float* const scores = planes.data + channel * planes.channelStep + first;
                // GCC vectorises these two, but not one loop that does both.
#pragma omp simd
                for (std::size_t cell = 0; cell < count; ++cell) {
                    const std::int32_t before = best[cell];
                    best[cell] = scores[cell] > highest[cell] ? channel : before;
                }
#pragma omp simd
                for (std::size_t cell = 0; cell < count; ++cell) {
                    const float before = highest[cell];
                    highest[cell] = scores[cell] > before ? scores[cell] : before;
                }
            }
        }
    }
    return classes;
}

struct Contender {
    std::int32_t index;
    std::array<float, 4> corners;
};

/// The classes that may be the best somewhere between four cells, which are seldom more than two.
void findContenders(const Planes& planes, const std::array<std::size_t, 4>& cells, std::span<const std::int32_t> best,
                    std::vector<Contender>& found) {
    const std::int32_t first = best[cells[0]];
    found.clear();
    if (std::ranges::all_of(cells, [&](std::size_t cell) { return best[cell] == first; }))
        return found.push_back({first, {}});
    for (std::int32_t channel = 0; channel < planes.channels; ++channel) {
        const auto outscored = [&](std::size_t winner) {
            return std::ranges::all_of(
                cells, [&](std::size_t cell) { return planes.at(cell, channel) < planes.at(cell, best[winner]); });
        };
        if (std::ranges::none_of(cells, outscored))
            found.push_back({channel,
                             {planes.at(cells[0], channel), planes.at(cells[1], channel), planes.at(cells[2], channel),
                              planes.at(cells[3], channel)}});
    }
}

void addCount(std::string& text, std::int64_t count) {
    for (bool more = true; more;) {
        const std::int64_t bits = count & 31;
        count >>= 5;
        more = count != ((bits & 16) != 0 ? -1 : 0);
        text += static_cast<char>(48 + bits + (more ? 32 : 0));
    }
}

/// Takes a mask's runs down the columns of the image, in order.
class RunWriter {
public:
    void add(std::int64_t start, std::int64_t length) {
        if (!m_counts.empty() && start == m_end) {
            m_counts.back() += length;
        } else {
            m_counts.push_back(start - m_end);
            m_counts.push_back(length);
        }
        m_end = start + length;
        m_area += length;
    }

    RunLengths finish(const Framing& framing) {
        if (const std::int64_t rest = std::int64_t{framing.imageWidth} * framing.imageHeight - m_end; rest > 0)
            m_counts.push_back(rest);
        RunLengths mask{.area = m_area};
        for (std::size_t at = 0; at < m_counts.size(); ++at)
            addCount(mask.counts, m_counts[at] - (at > 2 ? m_counts[at - 2] : 0));
        return mask;
    }

private:
    std::vector<std::int64_t> m_counts;
    std::int64_t m_end = 0;
    std::size_t m_area = 0;
};

/// The pixels whose numbers lie within the box, as Ultralytics crops a mask.
MaskPatch patchAt(Rect rect, const Framing& framing) {
    const auto edge = [](float place, int pixels) { return int(std::clamp(std::ceil(place), 0.0f, float(pixels))); };
    MaskPatch patch{edge(rect.x, framing.imageWidth), edge(rect.y, framing.imageHeight)};
    patch.width = std::max(edge(rect.x + rect.width, framing.imageWidth) - patch.left, 0);
    patch.height = std::max(edge(rect.y + rect.height, framing.imageHeight) - patch.top, 0);
    return patch;
}

MaskPatch weighedPrototypes(const YoloFormat& format, Outputs outputs, const Framing& framing, std::int64_t row,
                            Rect rect) {
    MaskPatch patch = patchAt(rect, framing);
    if (patch.width == 0 || patch.height == 0)
        return {};
    const Planes planes(outputs[format.prototypes], false, framing);
    const Candidates table(format, outputs[0]);
    const std::vector<Tap> columns = planes.across.taps(patch.left, patch.width);
    const std::vector<Tap> rows = planes.down.taps(patch.top, patch.height);
    const int left = columns.front().low;
    const int top = rows.front().low;
    const std::size_t width = columns.back().high + 1 - left;
    std::vector<float> logits(width * (rows.back().high + 1 - top));
    for (int y = top; y <= rows.back().high; ++y) {
        float* const sums = &logits[(y - top) * width];
        for (int channel = 0; channel < planes.channels; ++channel) {
            const float weight = table.at(row, table.values - format.extras + channel);
            const float* const values = planes.data + channel * planes.channelStep + planes.cell(left, y);
#pragma omp simd
            for (std::size_t x = 0; x < width; ++x)
                sums[x] += weight * values[x];
        }
    }
    patch.inside = interpolate<std::uint8_t>(
        columns, rows, 0, [&](int x, int y) { return logits[(y - top) * width + (x - left)]; },
        [](float logit) { return logit > 0; });
    return patch;
}

/// torchvision pastes each mask into the whole input, a little beyond its box. Others give it within the box.
MaskPatch listedMask(const Tensor& masks, const Framing& framing, std::size_t row, Rect rect) {
    Planes planes(masks, false, framing);
    if (planes.across.cells == framing.inputWidth && planes.down.cells == framing.inputHeight) {
        const float margin = 0.05f * std::max(rect.width, rect.height) + 3 / float(std::min(framing.scaleX, 1.0));
        rect = {rect.x - margin, rect.y - margin, rect.width + 2 * margin, rect.height + 2 * margin};
    } else if (rect.width > 0 && rect.height > 0) {
        const auto within = [](int cells, double from, double length) {
            return Axis{cells, cells / length, -from * cells / length};
        };
        planes.across = within(planes.across.cells, rect.x, rect.width);
        planes.down = within(planes.down.cells, rect.y, rect.height);
    }
    MaskPatch patch = patchAt(rect, framing);
    patch.inside = interpolate<std::uint8_t>(
        planes.across.taps(patch.left, patch.width), planes.down.taps(patch.top, patch.height), 0,
        [&](int x, int y) { return planes.at(planes.cell(x, y), static_cast<int>(row)); },
        [](float probability) { return probability > 0.5f; });
    return patch;
}

} // namespace

Framing resized(Framing framing, int width, int height) {
    framing.scaleX *= static_cast<double>(std::exchange(framing.imageWidth, width)) / width;
    framing.scaleY *= static_cast<double>(std::exchange(framing.imageHeight, height)) / height;
    return framing;
}

std::vector<ClassShare> classShares(const MapFormat& format, const Tensor& output, const Framing& framing,
                                    const ResultSettings& settings, std::span<const std::string> labels) {
    const Planes planes(output, format.channelsLast, framing);
    const std::optional<float> threshold = thresholdOf(format, output, settings);
    const std::vector<std::int32_t> classes = bestClasses(planes, threshold);
    std::vector<std::size_t> counts(std::ranges::max(classes) + 2); // The first is of those with no class.
    double total = 0;
    planes.forCellsOnImage(framing, [&](std::size_t cell) {
        ++counts[classes[cell] + 1];
        ++total;
    });
    const std::array<std::string, 2> pair{"background", labels.size() == 1 ? labels[0] : "foreground"};
    if (threshold && labels.size() < 2)
        labels = pair;
    std::vector<ClassShare> shares;
    for (std::size_t index = 0; index + 1 < counts.size(); ++index)
        if (counts[index + 1] > 0)
            shares.push_back({index, index < labels.size() ? labels[index] : "", double(counts[index + 1]) / total});
    std::ranges::stable_sort(shares, std::greater(), &ClassShare::fraction);
    return shares;
}

std::vector<std::int32_t> classMap(const MapFormat& format, const Tensor& output, const Framing& framing,
                                   const ResultSettings& settings) {
    const Planes planes(output, format.channelsLast, framing);
    const std::vector<Tap> columns = planes.across.taps(0, framing.imageWidth);
    const std::vector<Tap> rows = planes.down.taps(0, framing.imageHeight);
    if (const std::optional<float> threshold = thresholdOf(format, output, settings))
        return interpolate(
            columns, rows, unseen, [&](int x, int y) { return planes.data[planes.cell(x, y)]; },
            [&](float value) { return value > *threshold; });

    const std::vector<std::int32_t> best = bestClasses(planes, std::nullopt);
    std::vector<std::int32_t> classes(columns.size() * rows.size(), unseen);
    std::vector<std::vector<Contender>> contenders(planes.across.cells);
    std::vector<int> foundForRow(planes.across.cells, -1);
    const auto classAt = [&](const Tap& x, const Tap& y) {
        if (planes.channels == 1)
            return best[planes.cell(x.nearest(), y.nearest())];
        std::vector<Contender>& found = contenders[x.low];
        if (std::exchange(foundForRow[x.low], y.low) != y.low)
            findContenders(planes,
                           {planes.cell(x.low, y.low), planes.cell(x.high, y.low), planes.cell(x.low, y.high),
                            planes.cell(x.high, y.high)},
                           best, found);
        return std::ranges::max_element(found, {}, [&](const Contender& one) { return blend(one.corners, x, y); })
            ->index;
    };
    std::int32_t* next = classes.data();
    for (const Tap& y : rows)
        for (const Tap& x : columns)
            *next++ = x.seen && y.seen ? classAt(x, y) : unseen;
    return classes;
}

std::vector<Box> regionsOf(std::span<const std::int32_t> classes, const Framing& framing,
                           std::span<const ClassShare> named) {
    struct Region {
        RunWriter runs;
        std::int64_t left, top, right, bottom;
    };
    const std::int64_t width = framing.imageWidth;
    const std::int64_t height = framing.imageHeight;
    std::map<std::int32_t, Region> regions;
    for (std::int64_t x = 0; x < width; ++x)
        for (std::int64_t y = 0, end = 0; y < height; y = end) {
            const std::int32_t index = classes[y * width + x];
            while (end < height && classes[end * width + x] == index)
                ++end;
            Region& region = regions.try_emplace(index, Region{{}, x, y, x, end}).first->second;
            region.runs.add(x * height + y, end - y);
            region.right = x + 1;
            region.top = std::min(region.top, y);
            region.bottom = std::max(region.bottom, end);
        }
    regions.erase(unseen);
    std::vector<Box> boxes;
    for (auto& [index, region] : regions) {
        const auto share = std::ranges::find(named, static_cast<std::size_t>(index), &ClassShare::index);
        boxes.push_back({.index = static_cast<std::size_t>(index),
                         .label = share == named.end() ? "" : share->label,
                         .score = 1,
                         .rect = {float(region.left), float(region.top), float(region.right - region.left),
                                  float(region.bottom - region.top)},
                         .mask = region.runs.finish(framing)});
    }
    return boxes;
}

DepthRange depthRange(const MapFormat& format, const Tensor& output, const Framing& framing) {
    DepthRange range{INFINITY, -INFINITY, format.scale};
    Planes(output, format.channelsLast, framing).forCellsOnImage(framing, [&](std::size_t cell) {
        if (const float value = output.values[cell]; std::isfinite(value)) {
            range.low = std::min(range.low, value);
            range.high = std::max(range.high, value);
        }
    });
    return range.low <= range.high ? range : DepthRange{NAN, NAN, format.scale};
}

std::vector<float> depthMap(const MapFormat& format, const Tensor& output, const Framing& framing) {
    const Planes planes(output, format.channelsLast, framing);
    return interpolate(
        planes.across.taps(0, framing.imageWidth), planes.down.taps(0, framing.imageHeight), NAN,
        [&](int x, int y) { return planes.data[planes.cell(x, y)]; }, std::identity());
}

MaskPatch instanceMask(const OutputFormat& format, Outputs outputs, const Framing& framing, std::size_t row,
                       Rect rect) {
    if (const auto* yolo = format.as<YoloFormat>(); yolo && yolo->extra == YoloFormat::Extra::Mask)
        return weighedPrototypes(*yolo, outputs, framing, static_cast<std::int64_t>(row), rect);
    const auto* lists = format.as<ListFormat>();
    return lists && lists->masks ? listedMask(outputs[*lists->masks], framing, row, rect) : MaskPatch();
}

RunLengths runLengthsOf(const MaskPatch& mask, const Framing& framing) {
    RunWriter runs;
    const auto inside = [&](std::int64_t x, std::int64_t y) { return mask.inside[y * mask.width + x]; };
    for (std::int64_t x = 0; x < mask.width; ++x)
        for (std::int64_t y = 0, end = 0; y < mask.height; y = end) {
            while (end < mask.height && inside(x, end) == inside(x, y))
                ++end;
            if (inside(x, y) != 0)
                runs.add((mask.left + x) * framing.imageHeight + mask.top + y, end - y);
        }
    return runs.finish(framing);
}

} // namespace lamina::vision
