#pragma once

// Draws results over their picture, for files and the window alike.

#include "core/map/color_ramp.h"
#include "core/vision/format.h"

namespace lamina::vision {

/// Top row first, without padding.
struct Canvas {
    int width = 0;
    int height = 0;
    std::span<Argb> pixels;
};

struct Scene {
    const OutputFormat& format;
    Outputs outputs; ///< Read only for masks and depth.
    const Framing& framing;
    const ResultSettings& settings;
    const Findings& findings;
    std::vector<std::string> captions; ///< Lines for a corner.
};

Argb classColor(std::size_t index);
/// The same, but dark for a background.
Argb classColor(const ClassShare& share);

/// The canvas holds the image, at any size. Lines and letters grow with it. Any thread. Throws RunError.
void drawScene(const Canvas& canvas, const Scene& scene);

} // namespace lamina::vision
