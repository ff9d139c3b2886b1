#include "core/session/net/sizes.h"

#include "kernels/api/error.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

/// A multiple of 64 and of 14, and more than a model that reads lines of text takes.
constexpr ImageSize roomySize{448, 448};
/// Nodes, summed over the sizes that are tried for a model that takes no usual one: a few seconds' work.
constexpr std::size_t searchBudget = 300'000;
constexpr int largestTriedSide = 1344;

/// Likeliest first.
std::vector<ImageSize> sizesToTry(const net::Model& model) {
    std::vector<ImageSize> sizes{roomySize, {224, 224}};
    // A map that is added to the features has their size.
    for (const auto& [name, constant] : model.initialisers) {
        const Shape shape = constant.tensor ? constant.tensor->shape : Shape();
        if (shape.size() != 4 || shape[0] != 1 || std::max(shape[2], shape[3]) < 8 || sizes.size() > 24)
            continue;
        for (const std::int64_t stride : {1, 2, 4, 8, 16, 32}) {
            const auto side = [&](std::int64_t extent) {
                return extent == 1 ? roomySize.width
                                   : static_cast<int>(std::min<std::int64_t>(extent * stride, 1 << 16));
            };
            sizes.push_back({side(shape[3]), side(shape[2])});
        }
    }
    for (const int side : {256, 384, 512, 640, 518, 299, 320, 416, 1024})
        sizes.push_back({side, side});
    sizes.insert(sizes.end(), {{320, 48}, {320, 32}, {320, 64}, {192, 256}, {128, 256}, {288, 384}, {640, 480}});
    for (const int multiple : {32, 14, 4, 1})
        for (int side = std::max(multiple, 4); side <= largestTriedSide; side += multiple)
            sizes.insert(sizes.end(), {{side, side}, {roomySize.width, side}, {side, roomySize.height}});
    return sizes;
}

} // namespace

bool ShapeTrials::fit(const std::vector<Shape>& inputs) try {
    const std::scoped_lock lock(m_mutex);
    const auto [known, untried] = m_fits.try_emplace(inputs, false);
    return untried ? describe(inputs).fits : known->second;
} catch (const InputError&) { // It is too large.
    return false;
}

net::Description ShapeTrials::describe(const std::vector<Shape>& inputs) {
    const std::scoped_lock lock(m_mutex);
    if (!m_latest || m_latest->first != inputs)
        m_latest.emplace(inputs, net::describe(*m_model, inputs));
    m_fits[inputs] = m_latest->second.fits;
    return m_latest->second;
}

bool SizeSearch::takes(ImageSize size) const {
    return m_trials.fit(m_shapesAt(size));
}

ImageSize SizeSearch::withFixed(ImageSize size) const {
    return {m_fixed.width > 0 ? m_fixed.width : size.width, m_fixed.height > 0 ? m_fixed.height : size.height};
}

std::optional<SizeSearch::Known> SizeSearch::findKnown() const {
    std::vector<ImageSize> sizes = sizesToTry(m_trials.model());
    sizes.resize(std::min(sizes.size(), std::max<std::size_t>(searchBudget / (m_trials.model().nodes.size() + 1), 48)));
    for (const ImageSize tried : sizes) {
        const ImageSize size = withFixed(tried);
        if (takes(size))
            return Known{size, m_fixed.width == 0 && takes({2 * size.width, size.height}),
                         m_fixed.height == 0 && takes({size.width, 2 * size.height})};
    }
    return std::nullopt;
}

const std::optional<SizeSearch::Known>& SizeSearch::known() const {
    std::call_once(m_knownOnce, [this] { m_known = findKnown(); });
    return m_known;
}

int SizeSearch::step() const {
    const Known& base = *known();
    const auto takesMore = [&](int pixels) {
        return takes(
            {base.size.width + (base.freeWidth ? pixels : 0), base.size.height + (base.freeHeight ? pixels : 0)});
    };
    // Twice, since a size that falls just short of a multiple may be rounded up to it within the model.
    for (const int pixels : {1, 2, 4, 8, 16, 32, 14, 28, 3, 7, 64, 56, 128})
        if (takesMore(pixels) && takesMore(3 * pixels))
            return pixels;
    return base.freeWidth ? base.size.width : base.size.height;
}

SizeSearch::Choice SizeSearch::choose(ImageSize wanted) const {
    if ((takes(withFixed(roomySize)) && takes(wanted)) || !known())
        return {wanted};
    const auto [base, freeWidth, freeHeight] = *known();
    if (!freeWidth && !freeHeight)
        return {takes(wanted) ? wanted : base, false};
    // An axis that cannot grow is held, also where a little more or less would pass: the model then crops or pads.
    double zoom = !freeWidth ? 1.0 * base.width / wanted.width : !freeHeight ? 1.0 * base.height / wanted.height : 1;
    const auto sizeAt = [&](int multiple) {
        const auto side = [&](int own, int start) {
            const double steps = std::round((std::min(own * zoom, 1e9) - start) / multiple);
            return static_cast<int>(start + std::max(steps, -std::floor((start - 1.0) / multiple)) * multiple);
        };
        return ImageSize{freeWidth ? side(wanted.width, known()->size.width) : known()->size.width,
                         freeHeight ? side(wanted.height, known()->size.height) : known()->size.height};
    };
    if (takes(sizeAt(1)))
        return {sizeAt(1)};
    // What is left is an image that is too small for the model's windows.
    const int multiple = step();
    for (int tries = 0; tries < 10; ++tries, zoom *= 2) {
        const ImageSize size = sizeAt(multiple);
        if (takes(size))
            return {size};
        if ((!freeWidth || size.width >= base.width) && (!freeHeight || size.height >= base.height))
            break;
        if (std::max(size.width, size.height) > 8 * largestTriedSide)
            break;
    }
    return {wanted};
}

} // namespace lamina
