#pragma once

namespace lamina {

/// Where an image lies in a model's input: input x = image x * scaleX + offsetX, and likewise y. Coordinates are those
/// of pixels' edges, so the image runs from 0 to imageWidth. All zero for an input that is no image.
struct Framing {
    int imageWidth = 0;
    int imageHeight = 0;
    int inputWidth = 0;
    int inputHeight = 0;
    double scaleX = 0;
    double scaleY = 0;
    double offsetX = 0;
    double offsetY = 0;

    bool operator==(const Framing&) const = default;
};

} // namespace lamina
