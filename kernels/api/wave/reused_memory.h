#pragma once

#include "kernels/api/wave/stage.h"

#include <memory>

namespace lamina {

namespace scheme {
class WaveExecutor;
struct WaveMemory;
} // namespace scheme

/// A layer's memory and bathymetry on one device, which pass from stage to stage. Each stage must cover the whole grid,
/// and must have ended before the next is compiled. Its depths are then made on the device, but for `sentRows`.
struct ReusedLayerMemory {
    std::span<const float> depth; ///< m of still water before any source; the same for every stage.
    float shallowest = 0;         ///< Cells no deeper than this, once lifted, are walls.
    CellWindow sentRows;          ///< Whole rows, outside which the next stage's ground has risen as its surface has.

    // The stages keep these.
    std::shared_ptr<scheme::WaveExecutor> executor;
    std::size_t floats = 0; ///< Those that a stage may use. The depths lie after them.
    int loads = 0;          ///< How often the depths have been sent to the device.
};

namespace scheme {

/// An executor whose memory is zeros, and enough for the stage: that of its reused memory if it fits, or else `fresh`.
std::shared_ptr<WaveExecutor> provideMemory(const WaveStageSpec& spec, std::unique_ptr<WaveExecutor> fresh);

/// Sets a stage's depths, once its surface is loaded.
void liftReusedGround(const WaveStageSpec& spec, const WaveMemory& memory);

} // namespace scheme
} // namespace lamina
