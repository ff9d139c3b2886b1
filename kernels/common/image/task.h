#pragma once

// What the image kernels are told. They are written once, for CUDA and for the host, on which tests run them.

#include "kernels/api/net/image.h"

#include <cstddef>

#ifdef __CUDACC__
#define IMAGE_FUNCTION __host__ __device__ __forceinline__
#define IMAGE_UNROLL _Pragma("unroll")
#else
#define IMAGE_FUNCTION inline
#define IMAGE_UNROLL
#endif

namespace lamina::image {

/// The device's memory for some images.
struct Memory {
    const std::byte* packed; ///< What the host sent. It starts with a Task for each image.
    std::byte* zeroed;       ///< It starts with an int for each, which is set if its JPEG is in doubt.
    std::byte* scratch;
    float* input;
};

/// A stretch of a JPEG's bits that one thread decodes.
struct Piece {
    std::uint32_t begin;
    std::uint32_t end;
    int segment;
    int firstOfSegment; ///< A piece.
};

/// Where a decoder is, between two symbols.
struct Cursor {
    std::uint32_t bit;
    std::uint16_t block;       ///< Within the coded unit.
    std::uint16_t coefficient; ///< In zigzag order.
};

struct PieceState {
    Cursor entry;
    Cursor exit;
    int blocks; ///< That end in it.
    int stale;
};

/// How many runs of coded units add up their DC differences side by side.
inline constexpr int dcRuns = 256;

/// Places are in bytes, from the start of the memory named.
struct JpegTask {
    std::size_t header; ///< Packed, as are the next two.
    std::size_t bits;
    std::size_t pieces;
    std::size_t coefficients; ///< Zeroed.
    std::size_t states;       ///< Scratch, as are the rest.
    std::size_t dc;
    std::size_t dcSums;
    std::size_t planes[3];
    int pieceCount;
    int mostRounds;
    int blocks;
    bool oneTable; ///< All components have the same, so their bits do not tell which block is which.
};

struct AxisTask {
    std::size_t first; ///< Packed.
    std::size_t weights;
    int count;
    int taps;
};

struct Task {
    std::size_t row;    ///< In floats, from the start of the input.
    std::size_t layout; ///< Packed.
    std::size_t pixels; ///< Scratch for a JPEG, and else packed.
    std::size_t narrowed;
    int left; ///< Of the part of the upright image that `pixels` holds.
    int top;
    int width;
    int height;
    int channels;
    bool isJpeg;
    bool asOpenCv;
    AxisTask across;
    AxisTask down;
    JpegTask jpeg;
};

template <class T> IMAGE_FUNCTION const T* at(const std::byte* memory, std::size_t place) {
    return reinterpret_cast<const T*>(memory + place);
}

template <class T> IMAGE_FUNCTION T* at(std::byte* memory, std::size_t place) {
    return reinterpret_cast<T*>(memory + place);
}

IMAGE_FUNCTION int within(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

} // namespace lamina::image
