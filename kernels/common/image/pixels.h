#pragma once

// From a JPEG's coefficients, or from bytes, to a row of an input. Each step has an item for each block or pixel.
// A JPEG's pixels are rounded as libjpeg rounds them: its accurate integer DCT, and its triangular upsampling.

#include "kernels/common/image/task.h"

namespace lamina::image {

/// The 8-point inverse DCT of Loeffler, Ligtenberg and Moschytz, with factors of 13 bits.
template <int Stride, int Shift> IMAGE_FUNCTION void inverseDct(int* values) {
    const auto in = [&](int index) { return values[index * Stride]; };
    const int sum = (in(0) + in(4)) * 8192 + (1 << (Shift - 1));
    const int difference = (in(0) - in(4)) * 8192 + (1 << (Shift - 1));
    const int wide = in(2) * 10703 + in(6) * 4433;
    const int narrow = in(2) * 4433 - in(6) * 10704;
    const int even[4]{sum + wide, difference + narrow, difference - narrow, sum - wide};
    const int odd[4]{in(1) * 11363 + in(3) * 9633 + in(5) * 6437 + in(7) * 2260,
                     in(1) * 9633 - in(3) * 2259 - in(5) * 11362 - in(7) * 6436,
                     in(1) * 6437 - in(3) * 11362 + in(5) * 2261 + in(7) * 9633,
                     in(1) * 2260 - in(3) * 6436 + in(5) * 9633 - in(7) * 11363};
    IMAGE_UNROLL
    for (int index = 0; index < 4; ++index) {
        values[index * Stride] = (even[index] + odd[index]) >> Shift;
        values[(7 - index) * Stride] = (even[index] - odd[index]) >> Shift;
    }
}

/// Coefficients become samples, in a plane for each component.
struct TransformBlocks {
    template <class T> struct alignas(8 * sizeof(T)) Eight {
        T values[8];
    };

    IMAGE_FUNCTION static int count(const Task& task, const InputLayout&) { return task.isJpeg ? task.jpeg.blocks : 0; }

    IMAGE_FUNCTION static void run(const Memory& memory, const Task& task, int image, int index) {
        const JpegHeader& header = *at<JpegHeader>(memory.packed, task.jpeg.header);
        const int lumas = header.lumaAcross * header.lumaDown;
        const int unit = index / (lumas + header.components - 1);
        const int block = index % (lumas + header.components - 1);
        const int component = block < lumas ? 0 : block - lumas + 1;
        // No picture comes near this. Beyond it, libjpeg's 16 bits overflow in ways that depend on the processor.
        bool overflows = false;
        const auto limited = [&](int value) {
            const int kept = within(value, -8191, 8191);
            overflows |= kept != value;
            return kept;
        };
        int values[64];
        IMAGE_UNROLL
        for (int row = 0; row < 8; ++row) {
            const auto levels = at<Eight<std::int16_t>>(memory.zeroed, task.jpeg.coefficients)[8 * index + row];
            const auto steps = reinterpret_cast<const Eight<std::uint16_t>*>(header.steps[component])[row];
            IMAGE_UNROLL
            for (int column = 0; column < 8; ++column)
                values[8 * row + column] = limited(levels.values[column] * steps.values[column]);
        }
        values[0] = limited(limited(at<int>(memory.scratch, task.jpeg.dc)[index]) * header.steps[component][0]);
        IMAGE_UNROLL
        for (int column = 0; column < 8; ++column)
            inverseDct<8, 11>(values + column);
        const int across = component == 0 ? header.lumaAcross : 1;
        const int down = component == 0 ? header.lumaDown : 1;
        const int pitch = header.unitsAcross * across;
        const int inUnit = component == 0 ? block : 0;
        auto* target = at<Eight<std::uint8_t>>(memory.scratch, task.jpeg.planes[component]) +
                       8 * pitch * (unit / header.unitsAcross * down + inUnit / across) +
                       unit % header.unitsAcross * across + inUnit % across;
        IMAGE_UNROLL
        for (int row = 0; row < 8; ++row) {
            IMAGE_UNROLL
            for (int column = 0; column < 8; ++column)
                values[8 * row + column] = limited(values[8 * row + column]);
            inverseDct<1, 18>(values + 8 * row);
            Eight<std::uint8_t> samples;
            IMAGE_UNROLL
            for (int column = 0; column < 8; ++column)
                samples.values[column] = static_cast<std::uint8_t>(within(values[8 * row + column] + 128, 0, 255));
            target[row * pitch] = samples;
        }
        if (overflows)
            at<int>(memory.zeroed, 0)[image] = 1;
    }
};

/// Planes become upright pixels, where the filters will read them.
struct ConvertColours {
    IMAGE_FUNCTION static int count(const Task& task, const InputLayout&) {
        return task.isJpeg ? task.width * task.height : 0;
    }

    /// At a pixel of the stored image, about 0.
    IMAGE_FUNCTION static int chroma(const JpegHeader& header, const std::uint8_t* plane, int x, int y) {
        const int halvesX = header.lumaAcross - 1;
        const int halvesY = header.lumaDown - 1;
        const int column = x >> halvesX;
        const int beside = within(column + halvesX * (2 * (x & 1) - 1), 0, (header.width - 1) >> halvesX);
        const int row = y >> halvesY;
        const int nextRow = within(row + halvesY * (2 * (y & 1) - 1), 0, (header.height - 1) >> halvesY);
        const std::uint8_t* near = plane + 8 * header.unitsAcross * row;
        const std::uint8_t* far = plane + 8 * header.unitsAcross * nextRow;
        const int bias = halvesX + halvesY == 2 ? 8 - (x & 1) : 4 + 4 * ((halvesX == 1 ? x : y) & 1);
        return ((9 * near[column] + 3 * (near[beside] + far[column]) + far[beside] + bias) >> 4) - 128;
    }

    IMAGE_FUNCTION static void run(const Memory& memory, const Task& task, int /*image*/, int index) {
        const JpegHeader& header = *at<JpegHeader>(memory.packed, task.jpeg.header);
        const bool transposed = header.orientation >= 5;
        int across = task.left + index % task.width;
        int down = task.top + index / task.width;
        if (header.orientation % 4 >= 2)
            across = (transposed ? header.height : header.width) - 1 - across;
        if (header.orientation % 4 == 0 || header.orientation % 4 == 3)
            down = (transposed ? header.width : header.height) - 1 - down;
        const int x = transposed ? down : across;
        const int y = transposed ? across : down;
        const auto plane = [&](int component) { return at<std::uint8_t>(memory.scratch, task.jpeg.planes[component]); };
        const int luma = plane(0)[8 * header.unitsAcross * header.lumaAcross * y + x];
        std::uint8_t* target = at<std::uint8_t>(memory.scratch, task.pixels) + index * task.channels;
        if (header.components == 1) {
            target[0] = static_cast<std::uint8_t>(luma);
            return;
        }
        const int cb = chroma(header, plane(1), x, y);
        const int cr = chroma(header, plane(2), x, y);
        const int red = within(luma + ((91881 * cr + 32768) >> 16), 0, 255);
        const int green = within(luma + ((32768 - 22554 * cb - 46802 * cr) >> 16), 0, 255);
        const int blue = within(luma + ((116130 * cb + 32768) >> 16), 0, 255);
        if (task.channels == 1) {
            target[0] = static_cast<std::uint8_t>((19595 * red + 38470 * green + 7471 * blue + 32768) >> 16);
            return;
        }
        target[0] = static_cast<std::uint8_t>(red);
        target[1] = static_cast<std::uint8_t>(green);
        target[2] = static_cast<std::uint8_t>(blue);
    }
};

/// Each colour's weighted sum for one result along an axis. `source` is at its first tap, and grey gives three alike.
IMAGE_FUNCTION void sumTaps(const Memory& memory, const AxisTask& axis, int result, const std::uint8_t* source,
                            int stride, int channels, int (&sums)[3]) {
    const int* weights = at<int>(memory.packed, axis.weights) + result * axis.taps;
    const int next = channels / 3;
    sums[0] = sums[1] = sums[2] = 0;
    for (int tap = 0; tap < axis.taps; ++tap, source += stride) {
        IMAGE_UNROLL
        for (int colour = 0; colour < 3; ++colour)
            sums[colour] += weights[tap] * source[colour * next];
    }
}

/// Along a row of the task's pixels.
IMAGE_FUNCTION void sumAcross(const Memory& memory, const Task& task, int row, int result, int (&sums)[3]) {
    const std::uint8_t* pixels = at<std::uint8_t>(task.isJpeg ? memory.scratch : memory.packed, task.pixels);
    const int column = at<int>(memory.packed, task.across.first)[result] - task.left;
    sumTaps(memory, task.across, result, pixels + (row * task.width + column) * task.channels, task.channels,
            task.channels, sums);
}

IMAGE_FUNCTION int toByte(int sum) {
    return within((sum + (1 << (AxisFilter::pillowBits - 1))) >> AxisFilter::pillowBits, 0, 255);
}

/// Pillow's first pass.
struct NarrowRows {
    IMAGE_FUNCTION static int count(const Task& task, const InputLayout&) {
        return task.asOpenCv ? 0 : task.across.count * task.height;
    }

    IMAGE_FUNCTION static void run(const Memory& memory, const Task& task, int /*image*/, int index) {
        int sums[3];
        sumAcross(memory, task, index / task.across.count, index % task.across.count, sums);
        std::uint8_t* target = at<std::uint8_t>(memory.scratch, task.narrowed) + index * task.channels;
        IMAGE_UNROLL
        for (int colour = 0; colour < 3; ++colour)
            if (colour < task.channels)
                target[colour] = static_cast<std::uint8_t>(toByte(sums[colour]));
    }
};

/// The rest of the resizing, the padding and the normalisation.
struct FillInput {
    IMAGE_FUNCTION static int count(const Task&, const InputLayout& layout) { return layout.width * layout.height; }

    IMAGE_FUNCTION static void resize(const Memory& memory, const Task& task, int x, int y, int (&bytes)[3]) {
        const int row = at<int>(memory.packed, task.down.first)[y] - task.top;
        if (!task.asOpenCv) {
            const int stride = task.across.count * task.channels;
            const std::uint8_t* source = at<std::uint8_t>(memory.scratch, task.narrowed) + x * task.channels;
            sumTaps(memory, task.down, y, source + row * stride, stride, task.channels, bytes);
        }
        for (int tap = 0; task.asOpenCv && tap < task.down.taps; ++tap) {
            int sums[3];
            sumAcross(memory, task, row + tap, x, sums);
            const int weight = at<int>(memory.packed, task.down.weights)[y * task.down.taps + tap];
            IMAGE_UNROLL
            for (int colour = 0; colour < 3; ++colour)
                bytes[colour] += weight * (sums[colour] >> 4) >> 16;
        }
        IMAGE_UNROLL
        for (int& value : bytes)
            value = task.asOpenCv ? (value + 2) >> 2 : toByte(value);
    }

    IMAGE_FUNCTION static void run(const Memory& memory, const Task& task, int /*image*/, int index) {
        const InputLayout& layout = *at<InputLayout>(memory.packed, task.layout);
        const int x = index % layout.width - layout.left;
        const int y = index / layout.width - layout.top;
        const bool inside = x >= 0 && x < task.across.count && y >= 0 && y < task.down.count;
        int bytes[3]{};
        if (inside)
            resize(memory, task, x, y, bytes);
        float* target = memory.input + task.row + index * layout.pixelStride;
        IMAGE_UNROLL
        for (int colour = 0; colour < 3; ++colour)
            if (colour < layout.channels)
                target[layout.colourOffsets[colour]] =
                    inside ? layout.levels[colour][bytes[colour]] : layout.padding[colour];
    }
};

/// Calls `visit` with each step, in their order.
void forEachStep(const auto& visit) {
    visit(TransformBlocks());
    visit(ConvertColours());
    visit(NarrowRows());
    visit(FillInput());
}

} // namespace lamina::image
