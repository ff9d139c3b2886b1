#pragma once

// An image on its way to a device that decodes, resizes and normalises it. The host has worked out every weight, and
// all else is in whole numbers, so the tensor is the host's to the last bit.

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace lamina {

/// The source pixels that make each result pixel, along one axis.
struct AxisFilter {
    static constexpr int pillowBits = 22;
    static constexpr int openCvBits = 11;

    int taps = 0;
    std::vector<std::int32_t> first;   ///< For each result, ascending. All its taps lie within the source.
    std::vector<std::int32_t> weights; ///< `taps` for each result, in fixed point.
};

/// Where an image lies in one row of an input, and what its bytes become there.
struct InputLayout {
    int width = 0;
    int height = 0;
    int channels = 0;
    int left = 0; ///< The padding before the image.
    int top = 0;
    std::size_t pixelStride = 0;
    std::size_t colourOffsets[3]{};
    float levels[3][256]{}; ///< By colour and byte.
    float padding[3]{};
};

/// How images of one size become an input.
struct ImageRecipe {
    AxisFilter across;
    AxisFilter down;
    bool asOpenCv = false; ///< It rounds once. Pillow rounds to bytes after each axis.
    InputLayout layout;
};

/// Upright, top row first, grey or interleaved RGB. Grey, if the input is.
struct BytePixels {
    int width = 0;
    int height = 0;
    int channels = 0;
    std::vector<std::uint8_t> bytes;
};

struct HuffmanTable {
    std::uint8_t counts[17]{}; ///< Of the codes of each length.
    std::uint8_t symbols[256]{};
};

/// Of a sequential JPEG with one scan, in grey or YCbCr.
struct JpegHeader {
    alignas(16) std::uint16_t steps[3][64]{}; ///< Of quantisation, by component, in rows.
    HuffmanTable tables[3][2];                ///< By component: DC, then AC.
    int width = 0;                            ///< As stored.
    int height = 0;
    int orientation = 1; ///< EXIF's, from 1 to 8.
    int components = 0;
    int lumaAcross = 1; ///< Its blocks in a coded unit, 1 or 2 each way. Each chroma has one.
    int lumaDown = 1;
    int unitsAcross = 0;
    int units = 0;
    int unitsPerSegment = 0; ///< Between restart markers.
};

struct JpegScan {
    JpegHeader header;
    std::vector<std::uint8_t> bits;         ///< Without stuffed bytes and markers.
    std::vector<std::uint32_t> segmentEnds; ///< In bytes.
};

struct RawImage {
    std::variant<BytePixels, JpegScan> source;
    std::shared_ptr<const ImageRecipe> recipe;
};

/// What one row of an input is made from. With neither, it stays as it is.
struct InputRow {
    const RawImage* image = nullptr;
    const float* values = nullptr;
};

} // namespace lamina
