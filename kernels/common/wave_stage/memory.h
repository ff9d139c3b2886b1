#pragma once

#include "kernels/common/wave_stage/blocks.h"
#include "kernels/common/wave_stage/fields.h"
#include "kernels/common/wave_stage/loads.h"
#include "kernels/common/wave_stage/map_filter.h"
#include "kernels/common/wave_stage/scheme.h"

#include <map>

namespace lamina::scheme {

inline constexpr std::size_t tileFloats = sizeof(Tile) / sizeof(float);
inline constexpr int tileLists = 6;
/// A strip has each list again for the rows that it trades, and for the others.
inline constexpr int stripTileLists = 3 * tileLists;

/// Where everything of a stage lies in its memory.
struct WaveMemory {
    struct Nest {
        CellWindow window; ///< It may reach out of a strip.
        Block ring;        ///< A part of `rings`.
        Block reply;
    };
    struct Motion {
        long ground = 0;
        long surface = 0;
    };

    explicit WaveMemory(const WaveStageSpec& spec);

    /// A window of the region, among the absorbing cells and the columns that a periodic layer adds.
    [[nodiscard]] Window placed(CellWindow window) const {
        return {window.i - stored.i + arguments.wrap, window.j - stored.j, window.nx, window.ny};
    }
    [[nodiscard]] Block cells(long field, CellWindow window) const;

    /// The window may be empty.
    void fill(WaveExecutor& executor, long field, CellWindow window, float value) const;

    /// Fills the tables, starts the fields and uploads the motions.
    void load(const WaveStageSpec& spec, WaveExecutor& executor) const;

    Scheme scheme;
    WaveArguments arguments{}; ///< At step 0.
    CellWindow whole;
    CellWindow owned;  ///< Without a strip's halos.
    CellWindow stored; ///< With the absorbing cells round it.
    std::vector<Nest> nests;
    Block rings;
    std::vector<Motion> motions;
    std::map<Load, LoadReader> loads;
    std::optional<PlacedFilter> loading;
    Block drained;
    Block seamVelocity;
    long dampedPieces = 0;
    long absorbingPieces = 0;
    Block scratch;             ///< For views.
    BlockMap blocks;           ///< As far as they are known without reading a cell.
    std::size_t listTiles = 0; ///< The most in one list of tiles.
    std::size_t floats = 0;

private:
    Block take(std::size_t count);
    long takeFields(int count);
    void describe(const WaveStageSpec& spec);
    void loadWeights(const WaveStageSpec& spec, WaveExecutor& executor) const;
    void loadCrests(const WaveStageSpec& spec, WaveExecutor& executor) const;
    void loadTables(const WaveStageSpec& spec, WaveExecutor& executor) const;
};

} // namespace lamina::scheme
