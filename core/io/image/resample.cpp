#include "core/io/image/resample.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace lamina::io {
namespace {

/// The source pixels that make one result pixel.
struct Taps {
    std::size_t first = 0;
    std::vector<double> weights;
};

/// The same, to compute with. For bytes they are in Pillow's fixed point, so that every pixel is rounded as there.
template <class Pixel> struct Weights {
    static constexpr bool whole = std::is_integral_v<Pixel>;
    static constexpr int bits = 22;
    using Sum = std::conditional_t<whole, std::int32_t, float>;
    static constexpr Sum start = whole ? 1 << (bits - 1) : 0;

    explicit Weights(const Taps& taps) : first(taps.first) {
        for (const double weight : taps.weights)
            values.push_back(static_cast<Sum>(whole ? std::round(weight * (1 << bits)) : weight));
    }

    static Pixel toPixel(Sum sum) {
        if constexpr (whole)
            sum = std::clamp(sum >> bits, 0, 255);
        return static_cast<Pixel>(sum);
    }

    std::size_t first;
    std::vector<Sum> values;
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
std::vector<Taps> nearestTaps(int extent, Cut cut) {
    const double step = static_cast<double>(extent) / cut.scaled;
    std::vector<Taps> all;
    double centre = step / 2;
    for (int pixel = 0; pixel < cut.first + cut.count; ++pixel, centre += step)
        if (pixel >= cut.first)
            all.push_back({static_cast<std::size_t>(std::min(centre, extent - 1.0)), {1}});
    return all;
}

/// One or two pixels, whatever the scale.
std::vector<Taps> openCvTaps(int extent, Cut cut) {
    const double step = static_cast<double>(extent) / cut.scaled;
    std::vector<Taps> all;
    for (int pixel = cut.first; pixel < cut.first + cut.count; ++pixel) {
        const double centre = std::clamp((pixel + 0.5) * step - 0.5, 0.0, extent - 1.0);
        const double share = static_cast<float>(centre - std::floor(centre));
        all.push_back({static_cast<std::size_t>(centre), share > 0 ? std::vector{1 - share, share} : std::vector{1.0}});
    }
    return all;
}

std::vector<Taps> tapsFor(int extent, Cut cut, Interpolation interpolation) {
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
    std::vector<Taps> all;
    for (int pixel = cut.first; pixel < cut.first + cut.count; ++pixel) {
        const double centre = (pixel + 0.5) * step;
        const long first = std::max(std::lround(centre - reach), 0L);
        const long end = std::min<long>(std::lround(centre + reach), extent);
        Taps& taps = all.emplace_back(Taps{static_cast<std::size_t>(first)});
        for (long source = first; source < end; ++source)
            taps.weights.push_back(filterAt((source + 0.5 - centre) / stretch, interpolation));
        const double sum = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0);
        for (double& weight : taps.weights)
            weight /= sum;
    }
    return all;
}

template <std::size_t Channels, class Pixel>
void filterRow(const Pixel* source, const std::vector<Weights<Pixel>>& columns, Pixel* result) {
    for (const Weights<Pixel>& weights : columns) {
        std::array<typename Weights<Pixel>::Sum, Channels> sums{};
        sums.fill(weights.start);
        const Pixel* pixel = source + weights.first * Channels;
        for (const auto weight : weights.values) {
#pragma GCC unroll 3
            for (auto& sum : sums)
                sum += weight * *pixel++;
        }
        for (const auto sum : sums)
            *result++ = weights.toPixel(sum);
    }
}

template <class Pixel>
std::vector<Pixel> filter(const Image& image, const std::vector<Pixel>& pixels, const std::vector<Taps>& columns,
                          const std::vector<Taps>& rows) {
    const std::size_t top = rows.front().first;
    const std::size_t bottom = rows.back().first + rows.back().weights.size();
    const std::size_t length = columns.size() * image.channels;
    const std::vector<Weights<Pixel>> across(columns.begin(), columns.end());
    std::vector<Pixel> narrowed((bottom - top) * length);
    for (std::size_t y = top; y < bottom; ++y)
        (image.channels == 1 ? filterRow<1, Pixel> : filterRow<3, Pixel>)(&pixels[y * image.width * image.channels],
                                                                          across, &narrowed[(y - top) * length]);
    std::vector<Pixel> result(rows.size() * length);
    std::vector<typename Weights<Pixel>::Sum> sums(length);
    Pixel* target = result.data();
    for (const Taps& taps : rows) {
        const Weights<Pixel> down(taps);
        std::ranges::fill(sums, down.start);
        const Pixel* source = &narrowed[(taps.first - top) * length];
        for (const auto weight : down.values) {
#pragma omp simd
            for (std::size_t i = 0; i < length; ++i)
                sums[i] += weight * source[i];
            source += length;
        }
        target = std::ranges::transform(sums, target, [](auto sum) { return Weights<Pixel>::toPixel(sum); }).out;
    }
    return result;
}

/// In OpenCV's fixed point, which rounds once. It reads only the rows that it needs.
std::vector<std::uint8_t> filterAsOpenCv(const Image& image, const std::vector<std::uint8_t>& pixels,
                                         const std::vector<Taps>& columns, const std::vector<Taps>& rows) {
    struct Pair {
        std::size_t first;
        std::size_t second;
        int firstWeight;
        int secondWeight;
    };
    const auto pairOf = [](const Taps& taps, std::size_t stride) {
        const int weight = static_cast<int>(std::lrint(taps.weights.front() * 2048));
        return Pair{taps.first * stride, (taps.first + taps.weights.size() - 1) * stride, weight, 2048 - weight};
    };
    std::vector<Pair> across;
    across.reserve(columns.size());
    for (const Taps& taps : columns)
        across.push_back(pairOf(taps, image.channels));
    std::vector<std::uint8_t> result(rows.size() * columns.size() * image.channels);
    std::uint8_t* target = result.data();
    for (const Taps& taps : rows) {
        const Pair y = pairOf(taps, std::size_t{1} * image.width * image.channels);
        for (const Pair& x : across) {
            for (int channel = 0; channel < image.channels; ++channel) {
                const auto part = [&](std::size_t row, int weight) {
                    const std::uint8_t* source = &pixels[row + channel];
                    return weight * ((source[x.first] * x.firstWeight + source[x.second] * x.secondWeight) >> 4) >> 16;
                };
                *target++ =
                    static_cast<std::uint8_t>((part(y.first, y.firstWeight) + part(y.second, y.secondWeight) + 2) >> 2);
            }
        }
    }
    return result;
}

} // namespace

Image resample(const Image& image, Cut across, Cut down, Interpolation interpolation) {
    const std::vector<Taps> columns = tapsFor(image.width, across, interpolation);
    const std::vector<Taps> rows = tapsFor(image.height, down, interpolation);
    Image result{across.count, down.count, image.channels};
    if (const auto* bytes = std::get_if<0>(&image.pixels); bytes && interpolation == Interpolation::OpenCv)
        result.pixels = filterAsOpenCv(image, *bytes, columns, rows);
    else
        std::visit([&](const auto& pixels) { result.pixels = filter(image, pixels, columns, rows); }, image.pixels);
    return result;
}

} // namespace lamina::io
