#pragma once

#include <array>
#include <optional>

namespace lamina {

enum class Fit {
    Crop,    ///< Scale to cover the input, and keep the centre.
    Stretch, ///< Scale each axis alone.
    Pad,     ///< Scale to fit inside the input, and fill the rest.
};

/// As Pillow's filters of these names, which are anti-aliased when shrinking; and OpenCV's bilinear one, which is not.
enum class Interpolation { Bilinear, Bicubic, Nearest, Lanczos, OpenCv };

enum class ChannelAxis { Detect, First, Last };

/// In pixels. An extent of 0 is open.
struct ImageSize {
    int width = 0;
    int height = 0;

    [[nodiscard]] bool complete() const { return width > 0 && height > 0; }
    bool operator==(const ImageSize&) const = default;
};

/// How a model's makers scale an image, before it is cropped or padded to the input.
struct ResizeRule {
    enum class Kind {
        None,
        Own,    ///< Not at all, but for the multiple.
        Exact,  ///< To `size`.
        Edges,  ///< The shorter side to `size.width`, unless the longer would pass a `size.height` that is not 0.
        Within, ///< As large as fits in `size`.
        Near,   ///< To the width or the height of `size`, whichever changes the image less.
    };
    /// How each side reaches a multiple: by scaling, or by padding.
    enum class Step { Round, Down, Up, Pad };

    Kind kind = Kind::None;
    ImageSize size;
    Step step = Step::Round;
    int multiple = 1;

    bool operator==(const ResizeRule&) const = default;
};

/// How an image becomes a model's input: `(pixel * scale - mean) / std`, with pixels in 0..255 at any bit depth.
struct Preprocessing {
    float scale = 1;
    std::array<float, 3> mean{0, 0, 0}; ///< Red, green, blue, whatever the channel order.
    std::array<float, 3> std{1, 1, 1};
    bool bgr = false;
    Fit fit = Fit::Crop;
    float cropFraction = 1; ///< Of the shorter side that Fit::Crop keeps.
    ChannelAxis channelAxis = ChannelAxis::Detect;
    Interpolation interpolation = Interpolation::Bilinear;
    ImageSize size; ///< Of the input, where the model leaves it open.
    /// Gives the size if `size` does not. For an input of that size, it takes the place of `fit` and `cropFraction`.
    ResizeRule resize;
    bool roundsDown = false;           ///< Margins and limited sides, as transformers does. Else to the nearest.
    std::optional<float> padValue = 0; ///< A grey of 0..255; nothing for the mean, which becomes 0.
    bool padsAfter = false;            ///< Only to the right and below, and not all round.

    bool operator==(const Preprocessing&) const = default;
};

} // namespace lamina
