#pragma once

#include "kernels/cuda/net/kernel.h"

#include <array>

namespace lamina::cuda {

/// A convolution of at most four channels that reads an input of the stage as it was uploaded, with the normalising
/// and quantising before it and perhaps the maximum pool after it.
struct FirstLayer {
    std::size_t node = 0;           ///< The convolution.
    std::vector<std::size_t> steps; ///< All that it stands for. The last one writes its output.
    net::BufferId input = 0;
    std::array<int, 4> strides{}; ///< Of the input's image, channel, row and column.
    std::array<float, 4> scales{1, 1, 1, 1};
    std::array<float, 4> shifts{};
    /// If not zero, the scaled and shifted input is quantised to bytes.
    float inputScale = 0;
    float inputZeroPoint = 0;

    net::Conv conv;
    net::Geometry geometry{};
    std::shared_ptr<const std::vector<float>> filters; ///< Outputs × channels × taps.
    std::shared_ptr<const std::vector<float>> bias;
    net::Geometry pool{}; ///< With no pool, a window of one cell.
    int outPitch = 0;
};

/// Nothing if that node is no such convolution, or if other steps read what would no longer be written.
std::optional<FirstLayer> findFirstLayer(const net::Graph& graph, const net::Program& program, std::size_t node);

/// "first-layer": on tensor cores in fp16 and int8, and on the ordinary units in fp32.
Candidates firstLayerCandidates(const FirstLayer& layer, const float* input, const DeviceBuffer& out, const Gpu& gpu);

} // namespace lamina::cuda
