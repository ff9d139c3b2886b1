#pragma once

#include "kernels/common/wave_stage/blocks.h"
#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// Which blocks a list of tiles covers.
struct TileChoice {
    unsigned wanted = 0;  ///< Those with all these bits must be covered.
    unsigned allowed = 0; ///< Only those with all these may be,
    unsigned barred = 0;  ///< and with none of these.
    bool records = true;
};

/// Cuts a layer into tiles of about equal cost, as many as keep the processor's teams busy to the end.
struct TileCutter {
    const WaveArguments& arguments;
    std::vector<Cell> probes; ///< In order of rows.

    /// `most` is at least one more than a tile for each block, in each row of blocks.
    [[nodiscard]] std::vector<Tile> cut(const BlockMap& map, TileChoice choice, PassShape shape,
                                        std::size_t most) const;

private:
    [[nodiscard]] std::vector<Tile> findRuns(const BlockMap& map, TileChoice choice, PassShape shape) const;
    [[nodiscard]] int generalFlags(const Tile& tile, int steps) const;
};

} // namespace lamina::scheme
