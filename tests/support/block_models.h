#pragma once

#include "tests/support/model_sketch.h"

// The blocks that today's networks are made of, as exporters write them.
namespace lamina::test {

/// A random chain of slices, rolls, transposes and reshapes, with maps and a product among them.
ModelSketch shuffledTensor(unsigned seed);

/// Swin's block, on 2 images of 8 × 12 tokens in windows of 4 × 4. With no `shift`, nothing is rolled.
ModelSketch windowedBlock(int shift);

/// DenseNet's: three layers, each of which reads all the channels before it.
ModelSketch denseBlock(std::int64_t channels = 32);

/// YOLO's: a convolution is split, one half goes on, and all are joined, with a smaller map that is enlarged.
ModelSketch splitBlock();

/// ConvNeXt's, after patches of `patch` pixels.
ModelSketch invertedBlock(std::int64_t patch = 4);

/// Group normalisation as PyTorch writes it, between a convolution and a pool.
ModelSketch groupNormalised(const Shape& input, std::int64_t groups);

/// MLP-Mixer's, which has dense layers across the tokens.
ModelSketch mixerBlock();

/// An output for each of several reductions and normalisations.
ModelSketch foldedAlongSecondAxis(const Shape& input);

/// Squeeze and excite, between two convolutions.
ModelSketch excitedBlock(const Shape& input, std::int64_t hidden);

} // namespace lamina::test
