#include "core/vision/tokens.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::vision {

std::optional<TokenGrid> tokenGrid(std::int64_t tokens, int inputWidth, int inputHeight) {
    // None, a class token, one for distillation too, or four or eight registers.
    for (const std::int64_t leading : {0, 1, 2, 5, 9})
        for (const std::int64_t patch : {16, 14, 32, 8, 4, 64, 2, 7, 28})
            for (const std::int64_t padding : {std::int64_t{0}, patch - 1}) {
                const TokenGrid grid{(inputWidth + padding) / patch, (inputHeight + padding) / patch, leading};
                if (std::min(grid.width, grid.height) >= 3 && grid.width * grid.height + leading == tokens)
                    return grid;
            }
    return std::nullopt;
}

bool liesLikeInput(std::int64_t width, std::int64_t height, const Framing& framing) {
    return framing.inputWidth > 0 && std::abs(width * framing.inputHeight - height * framing.inputWidth) <=
                                         std::max(framing.inputWidth, framing.inputHeight);
}

std::optional<TokenMaps> tokensAsMaps(const Tensor& features, const Framing& framing, bool flattened) {
    Shape shape = features.shape;
    if (shape.size() == 3 && shape[1] == 1) // PyTorch's attention puts the batch second.
        shape.erase(shape.begin() + 1);
    const auto gridOf = [&](std::int64_t tokens) { return tokenGrid(tokens, framing.inputWidth, framing.inputHeight); };
    std::optional<TokenGrid> grid;
    if (shape.size() == 2)
        grid = flattened && gridOf(shape[1]) ? std::nullopt : gridOf(shape[0]);
    else if (shape.size() == 3 && shape[0] <= framing.inputHeight && std::min(shape[0], shape[1]) > 1 &&
             liesLikeInput(shape[1], shape[0], framing) && !liesLikeInput(shape[2], shape[1], framing))
        grid = TokenGrid{shape[1], shape[0]};
    const bool tokensLast = !grid && shape.size() == 2;
    grid = tokensLast ? gridOf(shape[1]) : grid;
    if (!grid || features.values.empty())
        return std::nullopt;

    const std::int64_t channels = tokensLast ? shape[0] : shape.back();
    const std::int64_t patches = grid->width * grid->height;
    const std::int64_t tokenStep = tokensLast ? 1 : channels;
    const std::int64_t channelStep = tokensLast ? shape[1] : 1;
    TokenMaps maps{{{channels, grid->height, grid->width}, std::vector<float>(channels * patches)}, grid->leading};
    for (std::int64_t patch = 0; patch < patches; ++patch)
        for (std::int64_t channel = 0; channel < channels; ++channel)
            maps.planes.values[channel * patches + patch] =
                features.values[(grid->leading + patch) * tokenStep + channel * channelStep];
    return maps;
}

std::optional<AttentionGrids> attentionGrids(const Tensor& softmax, const Framing& framing) {
    const Shape& shape = softmax.shape;
    if (shape.size() != 3 || softmax.values.empty())
        return std::nullopt;
    const std::optional<TokenGrid> keys = tokenGrid(shape[2], framing.inputWidth, framing.inputHeight);
    // A segmenter's softmax runs across its planes.
    if (!keys || std::abs(std::accumulate(softmax.values.begin(), softmax.values.begin() + shape[2], 0.0) - 1) > 0.02)
        return std::nullopt;
    return AttentionGrids{*keys, tokenGrid(shape[1], framing.inputWidth, framing.inputHeight)};
}

Tensor attentionMaps(const Tensor& softmax, const TokenGrid& keys, std::optional<std::int64_t> query) {
    const Shape& shape = softmax.shape;
    const std::int64_t patches = keys.width * keys.height;
    const std::int64_t first = query.value_or(0);
    const std::int64_t count = query ? 1 : shape[1];
    Tensor maps{{shape[0], keys.height, keys.width}, std::vector<float>(shape[0] * patches)};
    for (std::int64_t head = 0; head < shape[0]; ++head)
        for (std::int64_t row = first; row < first + count; ++row)
            for (std::int64_t patch = 0; patch < patches; ++patch)
                maps.values[head * patches + patch] +=
                    softmax.values[(head * shape[1] + row) * shape[2] + keys.leading + patch] / float(count);
    return maps;
}

} // namespace lamina::vision
