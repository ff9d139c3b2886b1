#pragma once

// The geometry of preprocessing: how large an input is, and where the image goes in it.

#include "core/io/image/framing.h"
#include "core/io/image/resample.h"

namespace lamina::io {

/// The input's size for an image: the model's `fixed` extents, then those of the preprocessing, then the image's own.
/// An extent that stays open beside one that does not keeps the image's proportions.
ImageSize wantedSize(ImageSize image, ImageSize fixed, const Preprocessing& preprocessing);

struct Fitting {
    Cut across;
    Cut down;
    int left = 0; ///< The padding before the image.
    int top = 0;
    Framing framing;
};

Fitting fitting(ImageSize image, ImageSize input, const Preprocessing& preprocessing);

} // namespace lamina::io
