#pragma once

// The geometry of a stage's region: its edges, and its rows as the weights that kernels read.

#include "kernels/api/wave/earth.h"
#include "kernels/api/wave/strip.h"
#include "kernels/common/wave_scheme/arguments.h"

namespace lamina::scheme {

using namespace shared;

static_assert(static_cast<float>(gravity) == WAVE_GRAVITY);

/// What drives a side of the region from outside the step: a wave maker, or COMCOT's open edge of a nonlinear layer.
EdgeKind edgeKind(const WaveStageSpec& spec, Side side);

/// The cells that a stage adds beyond a side of its region, to absorb what leaves there.
int absorbingCells(const WaveStageSpec& spec, Side side);

/// A window of the region, with the absorbing cells beyond those of its sides that lie on an open edge.
CellWindow withAbsorbingCells(const WaveStageSpec& spec, CellWindow window);

/// True if the side is COMCOT's open edge of a linear layer, where the step itself lets waves out.
bool radiates(const WaveStageSpec& spec, Side side);

/// True if the region reaches that side of its grid, and is no nest.
bool meetsBoundary(const WaveStageSpec& spec, Side side);

/// The cells within `cells` of a side of a window.
CellWindow bandOf(CellWindow window, Side side, int cells);

/// False where a strip is cut from its neighbour.
bool endsGrid(const WaveStageSpec& spec, Side side);

/// The region without a strip's halos.
CellWindow ownedCells(const WaveStageSpec& spec);

/// The part of a window that lies in the region. It may be empty.
CellWindow withinRegion(const WaveStageSpec& spec, CellWindow window);

struct SpongeBand {
    CellWindow window; ///< Of the region; empty for none.
    int beyond = 0;    ///< As SpongeTask.
};

/// What the region has of the sponge on a side of its grid.
SpongeBand spongeBand(const WaveStageSpec& spec, Side side);

/// For row `j` of the region, or an absorbing row beyond it.
MassRow massRow(const WaveStageSpec& spec, int j);
MomentumRow momentumRow(const WaveStageSpec& spec, int j);
CoriolisRow coriolisRow(const WaveStageSpec& spec, int j);
NonlinearRow nonlinearRow(const WaveStageSpec& spec, int j);

} // namespace lamina::scheme
