#pragma once

// Where a transformer's tokens lie in its input.

#include "core/io/image/framing.h"
#include "kernels/api/tensor.h"

#include <optional>

namespace lamina::vision {

/// Patches, row by row, after some tokens that have no place: the class token and registers.
struct TokenGrid {
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::int64_t leading = 0;
};

/// Nothing if no usual size of patch gives that many tokens for an input of this size.
std::optional<TokenGrid> tokenGrid(std::int64_t tokens, int inputWidth, int inputHeight);

/// Whether a map of this size has the input's proportions, to within the rounding of its sides.
bool liesLikeInput(std::int64_t width, std::int64_t height, const Framing& framing);

struct TokenMaps {
    Tensor planes; ///< Channels × rows × columns.
    std::int64_t leading = 0;
};

/// Of a layer's output, without its batch axis, that holds tokens or a map with its channels last. Else nothing.
/// Where either axis could count the tokens, the first does, unless they are `flattened` maps.
std::optional<TokenMaps> tokensAsMaps(const Tensor& features, const Framing& framing, bool flattened);

/// A softmax's heads × queries × keys, whose keys lie over the input.
struct AttentionGrids {
    TokenGrid keys;
    std::optional<TokenGrid> queries; ///< A decoder's have no place.
};

std::optional<AttentionGrids> attentionGrids(const Tensor& softmax, const Framing& framing);

/// For each head, how much one query attends to each patch; or with none, all of them on average.
Tensor attentionMaps(const Tensor& softmax, const TokenGrid& keys, std::optional<std::int64_t> query);

} // namespace lamina::vision
