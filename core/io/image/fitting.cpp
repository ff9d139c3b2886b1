#include "core/io/image/fitting.h"

#include <algorithm>
#include <cmath>

// Each formula is in the order of the library that it follows, since a last bit can decide a pixel.

namespace lamina::io {
namespace {

int pixelsOf(double extent) {
    return static_cast<int>(std::clamp(extent, 1.0, 1e9));
}

ImageSize zoomed(ImageSize image, double zoom, bool down) {
    const auto side = [&](int extent) { return pixelsOf(down ? extent * zoom : std::nearbyint(extent * zoom)); };
    return {side(image.width), side(image.height)};
}

ImageSize zoomedWithin(ImageSize image, ImageSize bounds, bool down) {
    return zoomed(image, std::min(1.0 * bounds.width / image.width, 1.0 * bounds.height / image.height), down);
}

/// Without `down`, as DETR does it.
ImageSize byEdges(ImageSize image, double shortest, double longest, bool down) {
    const double small = std::min(image.width, image.height);
    const double large = std::max(image.width, image.height);
    double shorter = shortest;
    double longer = std::floor(shortest * large / small);
    if (longest > 0 && down && longer > longest) {
        shorter = longest * shorter / longer;
        longer = longest;
    } else if (longest > 0 && !down && large / small * shortest > longest) {
        const double exact = longest * small / large;
        shorter = std::nearbyint(exact);
        longer = shorter == small ? large : exact * large / small;
    }
    return image.width < image.height ? ImageSize{pixelsOf(shorter), pixelsOf(longer)}
                                      : ImageSize{pixelsOf(longer), pixelsOf(shorter)};
}

int toMultiple(double extent, const ResizeRule& rule) {
    using enum ResizeRule::Step;
    const double count = extent / rule.multiple;
    const double whole = rule.step == Round  ? std::nearbyint(count)
                         : rule.step == Down ? std::floor(count)
                                             : std::ceil(count);
    return pixelsOf(std::max(whole, 1.0) * rule.multiple);
}

ImageSize scaledByRule(ImageSize image, const Preprocessing& preprocessing) {
    using enum ResizeRule::Kind;
    const ResizeRule& rule = preprocessing.resize;
    const auto stepped = [&](double extent) {
        return rule.step == ResizeRule::Step::Pad ? pixelsOf(std::nearbyint(extent)) : toMultiple(extent, rule);
    };
    if (rule.kind == Near) {
        const double across = 1.0 * rule.size.width / image.width;
        const double down = 1.0 * rule.size.height / image.height;
        const double zoom = std::abs(1 - across) < std::abs(1 - down) ? across : down;
        return {stepped(zoom * image.width), stepped(zoom * image.height)};
    }
    const ImageSize size = rule.kind == Exact ? rule.size
                           : rule.kind == Edges
                               ? byEdges(image, rule.size.width, rule.size.height, preprocessing.roundsDown)
                           : rule.kind == Within ? zoomedWithin(image, rule.size, preprocessing.roundsDown)
                                                 : image;
    return {stepped(size.width), stepped(size.height)};
}

ImageSize scaledSize(ImageSize image, ImageSize input, const Preprocessing& preprocessing) {
    const bool ruled = preprocessing.resize.kind != ResizeRule::Kind::None &&
                       (preprocessing.size.complete() || preprocessing.fit == Fit::Pad);
    if (ruled && input == wantedSize(image, {}, preprocessing))
        return scaledByRule(image, preprocessing);
    if (preprocessing.fit == Fit::Stretch)
        return input;
    if (preprocessing.fit == Fit::Pad)
        return zoomedWithin(image, input, preprocessing.roundsDown);
    // As torchvision and timm do.
    const auto uncropped = [&](int extent) { return std::floor(extent / double{preprocessing.cropFraction} + 1e-3); };
    const double covering = std::max(uncropped(input.width) / image.width, uncropped(input.height) / image.height);
    return {std::max(pixelsOf(image.width * covering + 1e-6), input.width),
            std::max(pixelsOf(image.height * covering + 1e-6), input.height)};
}

} // namespace

ImageSize wantedSize(ImageSize image, ImageSize fixed, const Preprocessing& preprocessing) {
    const ImageSize stated{fixed.width > 0 ? fixed.width : preprocessing.size.width,
                           fixed.height > 0 ? fixed.height : preprocessing.size.height};
    if (stated.complete())
        return stated;
    if (stated.width > 0)
        return {stated.width, zoomed(image, 1.0 * stated.width / image.width, false).height};
    if (stated.height > 0)
        return {zoomed(image, 1.0 * stated.height / image.height, false).width, stated.height};
    const ImageSize scaled = scaledByRule(image, preprocessing);
    return {toMultiple(scaled.width, preprocessing.resize), toMultiple(scaled.height, preprocessing.resize)};
}

Fitting fitting(ImageSize image, ImageSize input, const Preprocessing& preprocessing) {
    const ImageSize scaled = scaledSize(image, input, preprocessing);
    const auto cut = [&](int extent, int room) {
        const double margin = std::max(extent - room, 0) / 2.0;
        return Cut{extent, static_cast<int>(preprocessing.roundsDown ? margin : std::nearbyint(margin)),
                   std::min(extent, room)};
    };
    // A crop that is larger than the image has its odd pixel of padding first.
    const auto before = [&](int extent, int room) {
        return preprocessing.padsAfter ? 0 : (std::max(room - extent, 0) + (preprocessing.fit == Fit::Pad ? 0 : 1)) / 2;
    };
    Fitting result{cut(scaled.width, input.width), cut(scaled.height, input.height), before(scaled.width, input.width),
                   before(scaled.height, input.height)};
    result.framing = {image.width,
                      image.height,
                      input.width,
                      input.height,
                      1.0 * scaled.width / image.width,
                      1.0 * scaled.height / image.height,
                      1.0 * (result.left - result.across.first),
                      1.0 * (result.top - result.down.first)};
    return result;
}

} // namespace lamina::io
