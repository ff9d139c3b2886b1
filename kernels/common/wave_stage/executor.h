#pragma once

#include "kernels/api/device.h"
#include "kernels/common/wave_stage/region.h"

#include <functional>
#include <memory>
#include <string>

namespace lamina::scheme {

#define WAVE_NAME(name) name,
enum class WaveKernel { WAVE_KERNELS(WAVE_NAME) };
#undef WAVE_NAME

/// Cells to the west of each row of a field, so that rows start on 64-byte lines. They also end the row before. With a
/// row to the south and one to the north, they are walls all round, and neighbours are read without tests.
inline constexpr int marginColumns = 16;
/// Row weights may be read this far outside the region.
inline constexpr int weightMarginRows = 2 * deepestPass + 1;
static_assert(WaveStage::mostSamples == WAVE_SAMPLE_ROWS);

constexpr bool isGeneral(const Tile& tile) {
    return (tile.flags & TileGeneral) != 0;
}

/// One way in which an executor can take a pass.
struct PassShape {
    int steps = 1;
    int columns = 0; ///< The most in a tile: a multiple of 8.
    int rows = 0;    ///< The most in a tile.
    int leastRows = 4;
    int teams = 1;      ///< How many tiles it works on at once.
    float edgeCost = 1; ///< Of a row in a tile with an open edge or a probe, against any other.
};

/// Rows of a stage's memory, counted in floats. On the host they lie end to end.
struct Block {
    long start = 0;
    std::size_t width = 0;
    std::size_t rows = 1;
    std::size_t pitch = width;

    [[nodiscard]] std::size_t size() const { return width * rows; }
};

/// All that a back end supplies to run waves: one stage's memory, and a queue for its kernels.
class WaveExecutor {
public:
    virtual ~WaveExecutor() = default;

    /// Called once. The memory starts as zeros.
    virtual void allocate(std::size_t floats) = 0;

    /// Both are in order with the kernels, and are done with `values` when they return. No block is empty.
    virtual void upload(Block block, const void* values) = 0;
    virtual void download(Block block, void* values) = 0;

    /// Queues a kernel for each x below `width` and y below `height`.
    virtual void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) = 0;

    /// Starts what is queued, if the executor holds it back. Uploads and downloads do so too.
    virtual void submit() {}

    /// What `pass` can take, with at least one shape of a single step. For each number of steps, the first is the best
    /// guess. Without any, the stage launches the plain kernels over all cells.
    [[nodiscard]] virtual std::vector<PassShape> passShapes(const WaveStageSpec& spec,
                                                            const WaveArguments& arguments) = 0;

    /// Tells the hardware, for the cache of timings.
    [[nodiscard]] virtual std::string name() const { return {}; }
    /// As Device::ping.
    [[nodiscard]] virtual Ping ping() const { return {}; }

    /// Queues steps of the tiles, which also lie at `arguments.tiles`, the general ones first, with maxima and first
    /// arrivals, and if linear with samples. Only a single step need see the fluxes through the outer faces. True if
    /// the result is in the next time level; false if the step was taken in place, with trackProducts if `tracks`.
    virtual bool pass(const WaveArguments& arguments, int steps, std::span<const Tile> tiles, bool tracks);

    /// A step that `pass` would take in place, with `between` called once all rows outside `interior` are done. False,
    /// with nothing done, if it would not be in place.
    virtual bool passEdgesFirst(const WaveArguments& /*arguments*/, std::span<const Tile> /*tiles*/, bool /*tracks*/,
                                CellWindow /*interior*/, const std::function<void()>& /*between*/) {
        return false;
    }

    /// With an executor of the same device that is joined to no other. True if copyFrom can then be used both ways.
    virtual bool join(WaveExecutor& /*other*/) { return false; }

    /// Queues a copy of one row of the other's memory, after all that the other has queued.
    virtual void copyFrom(WaveExecutor& other, Block block, long target);
};

/// The shapes of sweep.inc, given how many teams the device holds at once for a number of steps.
std::vector<PassShape> sweepShapes(const WaveArguments& arguments, int deepest, float edgeCost,
                                   const std::function<int(int)>& teams);

/// The stage of every back end. It decides what is launched, and the executor how.
std::unique_ptr<WaveStage> makeWaveStage(const WaveStageSpec& spec, std::unique_ptr<WaveExecutor> executor);

} // namespace lamina::scheme
