#pragma once

#include "tests/support/model_sketch.h"

namespace lamina::test {

/// One convolution or pool with any window, in one to three dimensions, with sizes that straddle vector widths.
ModelSketch slidingLayer(unsigned seed);

/// Blocks that branch, share a constant and change layout; with an output part-way as well as the scores.
ModelSketch branchingModel(unsigned seed);

/// The largest `errorOverPeak` among the outputs; 1 if a shape differs.
double worstError(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected);

} // namespace lamina::test
