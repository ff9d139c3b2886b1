#include "core/io/image/resample.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace lamina::io {
namespace {

/// For each result pixel, the run of source pixels that make it.
struct Taps {
    std::vector<int> first;
    std::vector<std::size_t> bounds{0}; ///< Between the results' weights.
    std::vector<double> weights;

    /// Takes the weights that were added since the last.
    void endResult(int source) {
        first.push_back(source);
        bounds.push_back(weights.size());
    }
    [[nodiscard]] std::span<const double> of(std::size_t result) const {
        return std::span(weights).subspan(bounds[result], bounds[result + 1] - bounds[result]);
    }
};

/// A triangle, Lanczos's three lobes, or Keys's cubic with a = -1/2.
double filterAt(double distance, Interpolation interpolation) {
    const double x = std::abs(distance);
    if (interpolation == Interpolation::Bilinear)
        return std::max(1 - x, 0.0);
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t); };
    if (interpolation == Interpolation::Lanczos)
        return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/// Pillow adds up its steps, and their rounding decides a centre that lies between two pixels.
Taps nearestTaps(int extent, Cut cut) {
    const double step = static_cast<double>(extent) / cut.scaled;
    Taps taps;
    double centre = step / 2;
    for (int pixel = 0; pixel < cut.first + cut.count; ++pixel, centre += step) {
        if (pixel < cut.first)
            continue;
        taps.weights.push_back(1);
        taps.endResult(static_cast<int>(std::min(centre, extent - 1.0)));
    }
    return taps;
}

/// One or two pixels, whatever the scale.
Taps openCvTaps(int extent, Cut cut) {
    const double step = static_cast<double>(extent) / cut.scaled;
    Taps taps;
    for (int pixel = cut.first; pixel < cut.first + cut.count; ++pixel) {
        const double centre = std::clamp((pixel + 0.5) * step - 0.5, 0.0, extent - 1.0);
        const double share = static_cast<float>(centre - std::floor(centre));
        taps.weights.push_back(1 - share);
        if (share > 0)
            taps.weights.push_back(share);
        taps.endResult(static_cast<int>(centre));
    }
    return taps;
}

Taps tapsFor(int extent, Cut cut, Interpolation interpolation) {
    using enum Interpolation;
    if (interpolation == Nearest)
        return nearestTaps(extent, cut);
    if (interpolation == OpenCv)
        return openCvTaps(extent, cut);
    const double step = static_cast<double>(extent) / cut.scaled;
    const double stretch = std::max(step, 1.0);
    const double reach = extent == cut.scaled ? 0.5
                                              : stretch * (interpolation == Bilinear  ? 1
                                                           : interpolation == Bicubic ? 2
                                                                                      : 3);
    Taps taps;
    for (int pixel = cut.first; pixel < cut.first + cut.count; ++pixel) {
        const double centre = (pixel + 0.5) * step;
        const long first = std::max(std::lround(centre - reach), 0L);
        const long end = std::min<long>(std::lround(centre + reach), extent);
        for (long source = first; source < end; ++source)
            taps.weights.push_back(filterAt((source + 0.5 - centre) / stretch, interpolation));
        const std::span<double> weights = std::span(taps.weights).subspan(taps.bounds.back());
        const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (double& weight : weights)
            weight /= sum;
        taps.endResult(static_cast<int>(first));
    }
    return taps;
}

template <std::size_t Channels> void filterRow(const float* source, const Taps& columns, float* result) {
    for (std::size_t column = 0; column < columns.first.size(); ++column) {
        std::array<float, Channels> sums{};
        const float* pixel = source + columns.first[column] * Channels;
        for (const double weight : columns.of(column)) {
#pragma GCC unroll 3
            for (float& sum : sums)
                sum += static_cast<float>(weight) * *pixel++;
        }
        result = std::ranges::copy(sums, result).out;
    }
}

} // namespace

AxisFilter filterFor(int extent, Cut cut, Interpolation interpolation) {
    const Taps taps = tapsFor(extent, cut, interpolation);
    const std::size_t count = taps.first.size();
    AxisFilter filter;
    for (std::size_t result = 0; result < count; ++result)
        filter.taps = std::max(filter.taps, static_cast<int>(taps.of(result).size()));
    filter.weights.resize(count * filter.taps);
    for (std::size_t result = 0; result < count; ++result) {
        filter.first.push_back(std::min(taps.first[result], extent - filter.taps));
        std::int32_t* target = &filter.weights[result * filter.taps + taps.first[result] - filter.first.back()];
        const std::span<const double> weights = taps.of(result);
        if (interpolation != Interpolation::OpenCv) {
            for (const double weight : weights)
                *target++ = static_cast<std::int32_t>(std::lround(weight * (1 << AxisFilter::pillowBits)));
            continue;
        }
        target[0] = static_cast<std::int32_t>(std::lrint(weights[0] * (1 << AxisFilter::openCvBits)));
        if (weights.size() > 1)
            target[1] = (1 << AxisFilter::openCvBits) - target[0];
    }
    return filter;
}

std::vector<float> resample(const Image& image, Cut across, Cut down, Interpolation interpolation) {
    const auto& pixels = std::get<std::vector<float>>(image.pixels);
    const Taps columns = tapsFor(image.width, across, interpolation);
    const Taps rows = tapsFor(image.height, down, interpolation);
    const std::size_t top = rows.first.front();
    const std::size_t bottom = rows.first.back() + rows.of(down.count - 1).size();
    const std::size_t length = columns.first.size() * image.channels;
    std::vector<float> narrowed((bottom - top) * length);
    for (std::size_t y = top; y < bottom; ++y)
        (image.channels == 1 ? filterRow<1> : filterRow<3>)(&pixels[y * image.width * image.channels], columns,
                                                            &narrowed[(y - top) * length]);
    std::vector<float> result(rows.first.size() * length);
    for (std::size_t y = 0; y < rows.first.size(); ++y) {
        const float* source = &narrowed[(rows.first[y] - top) * length];
        float* sums = &result[y * length];
        for (const double weight : rows.of(y)) {
#pragma omp simd
            for (std::size_t i = 0; i < length; ++i)
                sums[i] += static_cast<float>(weight) * source[i];
            source += length;
        }
    }
    return result;
}

} // namespace lamina::io
