#pragma once

#include "kernels/api/wave_scheme.h"

#include <memory>

namespace lamina::scheme {

#define WAVE_NAME(name) name,
enum class WaveKernel { WAVE_KERNELS(WAVE_NAME) };
#undef WAVE_NAME

/// Cells to the west of each row of a field, so that rows start on 64-byte lines. They also end the row before. With a
/// row to the south and one to the north, they are walls all round, and neighbours are read without tests.
inline constexpr int marginColumns = 16;
/// The most steps in a linear pass.
inline constexpr int deepestPass = 4;
/// Row weights may be read this far outside the region.
inline constexpr int weightMarginRows = 2 * deepestPass + 1;

/// Rows of a stage's memory, counted in floats. On the host they lie end to end.
struct Block {
    long start = 0;
    std::size_t width = 0;
    std::size_t rows = 1;
    std::size_t pitch = width;

    [[nodiscard]] std::size_t size() const { return width * rows; }
};

/// All that a back end supplies to run waves: one stage's memory, and a queue for its kernels.
class WaveProcessor {
public:
    virtual ~WaveProcessor() = default;

    /// Called once. The memory starts as zeros.
    virtual void allocate(std::size_t floats) = 0;

    /// Both are in order with the kernels, and are done with `values` when they return. No block is empty.
    virtual void upload(Block block, const void* values) = 0;
    virtual void download(Block block, float* values) = 0;

    /// Queues a kernel for each x below `width` and y below `height`.
    virtual void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) = 0;

    /// Queues up to `steps` linear steps into the next time level, with maxima, first arrivals and a row of samples for
    /// each, and returns how many. Only a single step need see the fluxes through the outer faces.
    virtual int linearPass(const WaveArguments& arguments, int steps);

    /// Queues a nonlinear step: floodMass, floodMomentum, floodLimit, and trackProducts if `tracks`.
    virtual void floodStep(const WaveArguments& arguments, bool tracks);
};

/// The stage of every back end. It decides what is launched, and the processor how.
std::unique_ptr<WaveStage> makeWaveStage(const WaveStageSpec& spec, std::unique_ptr<WaveProcessor> processor);

} // namespace lamina::scheme
