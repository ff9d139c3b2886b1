// Several linear steps of a tile in one pass through memory, compiled for each instruction set. A thread sweeps north
// with the steps in flight, each a row behind the one before; what lies between them passes through rings of rows that
// stay in cache. Tiles compute a halo of their neighbours' cells, so threads meet only between passes.
// Cost  Per cell and pass, 20 B read (24 until the wave has arrived) and 12 B written, plus halos and new maxima.

/// Row j and the rows below it, before a step and after it. All are indexed by column.
struct StepRows {
    const float *surface, *east, *north, *eastBelow, *northBelow, *southBelow;
    const float *eastWeight, *northWeight, *corner; ///< Of the row below.
    const float* headBelow; ///< Without dispersion, the head is the new surface.
    float *newSurface, *newEastBelow, *newNorthBelow, *highest, *split;
    const float *pressureWeight, *verticalWeight;
    float *head, *pressure, *vertical;
};

template <bool Comcot, bool Disperses = false> class LinearTile {
public:
    LinearTile(float* memory, const WaveArguments& arguments, Tile tile, int steps, float* scratch)
        : m(memory), a(arguments), m_tile(tile), m_steps(steps), m_end(tile.i + (tile.nx + lanes - 1) / lanes * lanes),
          m_ringPitch(ringPitch(tile.nx)), m_scratch(scratch + 2L * marginColumns) {}

    void sweep() const {
        const int first = m_tile.j - m_steps - (Comcot ? 0 : 1); // East faces need the new north faces below them.
        for (int lead = first + 1; lead < m_tile.j + m_tile.ny + m_steps; ++lead) {
            enter(lead);
            // Each step starts at the first row that the tile's own depend on.
            for (int step = 1; step <= m_steps && lead >= first + 2 * step - 1; ++step)
                stepRow(step, lead - step + 1);
            if (lead - m_steps >= m_tile.j)
                leave(lead - m_steps);
        }
    }

private:
    static constexpr int cachedColumns = 288;
    static constexpr int stepRows = Disperses ? dispersiveStepRingRows : stepRingRows;
    static constexpr int halo = std::max(lanes, deepestPass);

    [[nodiscard]] float* stored(long field, int j) const { return m + field + cellAt(&a, 0, storedRow(&a, j)); }

    /// One of the `size` rows from `first` on.
    [[nodiscard]] float* ring(int first, int size, int j) const {
        return m_scratch + ((first + (j + 4 * deepestPass) % size) * m_ringPitch - m_tile.i);
    }

    [[nodiscard]] float* surface(int step, int j) const {
        return step == 0 ? stored(a.surface, j) : ring((step - 1) * stepRows, 2, j);
    }
    [[nodiscard]] float* east(int step, int j) const {
        return step == 0 ? stored(a.east, j) : ring((step - 1) * stepRows + 2, 2, j);
    }
    [[nodiscard]] float* north(int step, int j) const {
        return step == 0 ? stored(a.north, j) : ring((step - 1) * stepRows + 4, Comcot ? 3 : 2, j);
    }
    [[nodiscard]] float* turns(int step) const { return ring((step - 1) * stepRows + 6, 1, 0); }
    [[nodiscard]] float* head(int step, int j) const {
        return Disperses ? ring((step - 1) * stepRows + stepRingRows, 2, j) : surface(step, j);
    }
    [[nodiscard]] float* shared(SharedRing which, int j) const {
        return ring(m_steps * stepRows + which * (m_steps + 1), m_steps + 1, j);
    }

    /// Calls `visit(open, first, end)` for stretches of row `j`, with `open` true in those that meet an open edge.
    template <class Visit> void forEachStretch(int j, int first, int end, Visit visit) const {
        const bool all = isOpenRow(&a, j);
        const int west = all ? end : std::clamp(a.openWest < 0 ? first : (a.openWest / lanes + 1) * lanes, first, end);
        const int east = std::clamp(a.openEast < 0 ? end : a.openEast / lanes * lanes, west, end);
        if (first < west)
            visit(std::true_type(), first, west);
        visit(std::false_type(), west, east);
        if (east < end)
            visit(std::true_type(), east, end);
    }

    /// What absorbing cells keep is read and written only there.
    void copySplit(int j, int first, int end, const float* from, float* to) const {
        if (!Comcot && a.split != 0)
            forEachStretch(j, first, end, [&](bool open, int west, int east) {
                if (open)
                    std::copy(from + west, from + east, to + west);
            });
    }

    [[nodiscard]] bool records(int j) const {
        return (m_tile.flags & TileRecords) != 0 && j >= m_tile.j && j < m_tile.j + m_tile.ny;
    }

    void enter(int j) const {
        const MomentumRow weights = momentumRowOf(m, &a, j - 1);
        const float* below = stored(a.depth, j - 1);
        const float* depth = stored(a.depth, j);
        const float cornerRow = weightsOf(m, &a, j - 1)->coriolis.corner;
        float* eastWeight = shared(EastWeights, j - 1);
        float* northWeight = shared(NorthWeights, j - 1);
        float* corner = shared(Corners, j - 1);
        float* highest = shared(Highest, j);
        for (int i = m_tile.i - halo, end = m_end + halo; i < end; i += lanes) {
            store(eastWeight + i, faceWeight(load(below + i), load(below + i + 1), weights.slopeEast));
            store(northWeight + i, faceWeight(load(below + i), load(depth + i), weights.slopeNorth));
            store(highest + i, splat(0));
            if constexpr (!Comcot) {
                const Real weight =
                    cornerWeight(load(below + i), load(below + i + 1), load(depth + i), load(depth + i + 1), cornerRow);
                store(corner + i, (m_tile.flags & TileOpenColumn) != 0 ? inOwnColumns(&a, i, true, weight) : weight);
            }
        }
        if constexpr (Disperses)
            for (const auto& [field, which] : {std::pair(a.pressure, Pressures), {a.vertical, Verticals}})
                std::copy(stored(field, j) + m_tile.i - halo, stored(field, j) + m_end + halo, shared(which, j) + m_tile.i - halo);
        copySplit(j, m_tile.i - halo, m_end + halo, stored(a.split, j), shared(Splits, j));
    }

    /// What a step fetches for the next turn, so that memory is kept busy while the others work in cache.
    [[nodiscard]] const float* upcoming(int step, int lead) const {
        const long fields[]{a.maxHeight, a.depth, a.surface, a.east, a.north, a.arrival};
        const int index = (step - 1) % ((m_tile.flags & TileWaits) != 0 ? 6 : 5);
        return stored(fields[index], index == 0 ? lead - m_steps + 1 : lead + 1);
    }

    /// The mass step of cells that may lie on an open edge or beyond it, from `surface` as it would be elsewhere.
    [[nodiscard]] Real openSurface(const StepRows& rows, int i, int j, Real surface) const {
        const MassRow mass = massRowOf(m, &a, j);
        const Real east = load(rows.east + i);
        const Real west = load(rows.east + i - 1);
        const Real north = load(rows.north + i);
        const Real south = load(rows.northBelow + i);
        const bool drains = records(j) && i >= m_tile.i && i < m_end;
        if constexpr (Comcot) {
            const Real old = load(rows.surface + i);
            const Real open =
                openSurfaceAfter(old, east, west, north, south, load(stored(a.depth, j) + i), mass, openColumns(&a, i));
            if (drains)
                drain(i, j, closedSurfaceAfter(old, east, west, north, south, mass) - open);
            return open;
        }
        const Absorbed absorbed = absorbedAt(m, &a, a.lifted != 0, cellAt(&a, i, storedRow(&a, j)), surface, load(rows.split + i),
                                             inflowOf(east, west, north, south, mass),
                                             load(m + a.columnLosses + i), weightsOf(m, &a, j)->absorbing);
        store(rows.split + i, absorbed.split);
        if (drains)
            drain(i, j, edgeOutflow(&a, i, j, east, west, north, south, mass));
        return absorbed.surface;
    }

    /// The surface of row `j`, and the north faces of the row below; with COMCOT's numerics, its east faces too.
    /// With `Raises`, it raises the highest surface by this step's and the last one's. Returns the largest magnitude.
    template <bool Open, bool Raises>
    Real stepColumns(const StepRows rows, int j, int first, int end, const float* const wanted, Real largest) const {
        const MassRow mass = massRowOf(m, &a, j);
        const RowWeights weights = *weightsOf(m, &a, j - 1);
        for (int i = first; i < end; i += lanes) {
            hwy::Prefetch(wanted + i);
            const Real east = load(rows.east + i);
            const Real west = load(rows.east + i - 1);
            const Real south = load(rows.northBelow + i);
            const Real old = load(rows.surface + i);
            Real surface = surfaceAfter(old, east, west, load(rows.north + i), south,
                                        splat(mass.east), splat(mass.north), splat(mass.south));
            if constexpr (Open)
                surface = openSurface(rows, i, j, surface);
            Real head = surface;
            if constexpr (Disperses) {
                const Spring spring = springAfter(load(rows.pressure + i), load(rows.vertical + i), surface - old,
                                                  load(rows.verticalWeight + i));
                head = headOf(surface, spring.pressure, load(rows.pressureWeight + i));
                store(rows.pressure + i, spring.pressure);
                store(rows.vertical + i, spring.vertical);
                store(rows.head + i, head);
            }
            const Real below = load(rows.headBelow + i);
            const Real eastBelow = load(rows.eastBelow + i);
            const Real westBelow = load(rows.eastBelow + i - 1);
            const Real northWeight = load(rows.northWeight + i);
            Real north;
            if constexpr (Comcot) {
                const Real northAround = (south + load(rows.southBelow + i)) +
                                         (load(rows.northBelow + i + 1) + load(rows.southBelow + i + 1));
                north = comcotFluxAfter(south, northWeight, surface - below, (eastBelow + east) + (westBelow + west),
                                        weights.momentum.coriolisNorth);
                store(rows.newEastBelow + i,
                      comcotFluxAfter(eastBelow, load(rows.eastWeight + i), load(rows.headBelow + i + 1) - below,
                                      northAround, weights.momentum.coriolisEast));
            } else {
                north = unlessWall(northWeight, northAfter(south, northWeight, head - below,
                                                           turnAt(load(rows.corner + i), eastBelow, east),
                                                           turnAt(load(rows.corner + i - 1), westBelow, west),
                                                           weights.coriolis.aspect));
                north = Open ? splat(weights.absorbing.faceKeep) * north : north;
            }
            if constexpr (Raises)
                store(rows.highest + i, greater(greater(surface, old), load(rows.highest + i)));
            largest = greater(magnitude(surface), largest);
            store(rows.newSurface + i, surface);
            store(rows.newNorthBelow + i, north);
        }
        return largest;
    }

    /// Of the row below, once its north faces are done. `turns` holds those of the corners below it, and then its own.
    template <bool Open> void stepEastFaces(const StepRows rows, float* const turns, int first, int end) const {
        const float* const keeps = m + a.faceKeeps;
        for (int i = first; i < end; i += lanes) {
            const Real turn = turnAt(load(rows.corner + i), load(rows.newNorthBelow + i), load(rows.newNorthBelow + i + 1));
            const Real rise = load(rows.headBelow + i + 1) - load(rows.headBelow + i);
            const Real weight = load(rows.eastWeight + i);
            const Real east = unlessWall(weight, eastAfter(load(rows.eastBelow + i), weight, rise, turn, load(turns + i)));
            store(turns + i, turn);
            store(rows.newEastBelow + i, Open ? load(keeps + i) * east : east);
        }
    }

    void drain(int i, int j, Real lost) const {
        for (std::intptr_t c = 0; (c = hn::FindFirstTrue(tag, magnitude(lost) > splat(0))) >= 0 && i + c < a.nx;) {
            m[drainAt(&a, i + static_cast<int>(c), j)] += cellOf(lost, static_cast<int>(c));
            lost = hn::IfThenZeroElse(hn::FirstN(tag, c + 1), lost);
        }
    }

    /// Gives row `j` its new surface, and the row below its new fluxes.
    void stepRow(int step, int j) const {
        const StepRows rows{surface(step - 1, j), east(step - 1, j), north(step - 1, j),
                            east(step - 1, j - 1), north(step - 1, j - 1), north(step - 1, j - 2),
                            shared(EastWeights, j - 1), shared(NorthWeights, j - 1), shared(Corners, j - 1),
                            head(step, j - 1), surface(step, j), east(step, j - 1), north(step, j - 1),
                            shared(Highest, j), shared(Splits, j),
                            Disperses ? stored(a.pressureWeight, j) : nullptr, Disperses ? stored(a.verticalWeight, j) : nullptr,
                            head(step, j), shared(Pressures, j), shared(Verticals, j)};
        const float* wanted = upcoming(step, j + step - 1);
        Real largest = splat(0);
        // The east faces follow a vector behind, while what they read is still in the first cache.
        for (int west = m_tile.i - halo, last = m_end + halo; west < last; west += cachedColumns) {
            const int east = std::min(west + cachedColumns, last);
            forEachStretch(j, west, east, [&](auto open, int first, int end) HWY_ATTR {
                largest = step % 2 == 0 ? stepColumns<open(), true>(rows, j, first, end, wanted, largest)
                                        : stepColumns<open(), false>(rows, j, first, end, wanted, largest);
            });
            if constexpr (!Comcot)
                forEachStretch(j, std::max(west - lanes, m_tile.i - halo), east < last ? east - lanes : last,
                               [&](auto open, int first, int end) HWY_ATTR { stepEastFaces<open()>(rows, turns(step), first, end); });
        }
        if (records(j))
            record(step, j, rows.newSurface, anyOf(exceeds(largest, splat(0.99F * a.firstThreshold))));
    }

    void record(int step, int j, const float* surface, bool moves) const {
        if (moves && (m_tile.flags & TileWaits) != 0) {
            WaveArguments now = a;
            now.nonlinear = 0;
            now.comcot = Comcot;
            now.step += step - 1;
            const long row = cellAt(&a, 0, j);
            for (int i = m_tile.i, end = m_end; i < end; i += lanes)
                markArrival(m, &now, row + i, now.arrival, load(m + now.arrival + row + i), load(surface + i), splat(0),
                            now.firstThreshold);
        }
        if ((m_tile.flags & TileProbed) == 0)
            return;
        for (int index = firstProbeOf(m, &a, j); index < firstProbeOf(m, &a, j + 1); ++index)
            if (const Probe probe = probeAt(m, &a, index); probe.i >= m_tile.i && probe.i < m_tile.i + m_tile.nx)
                m[samplesAt(m, &a, step - 1) + probe.slot] = surface[probe.i];
    }

    void leave(int j) const {
        // Fields that the cache cannot hold until the next pass are written past it, and so need not be read first.
        const bool streams = a.fieldSize > mostCachedCells;
        const auto copy = [&](const float* from, float* to) HWY_ATTR {
            for (int i = m_tile.i, end = m_end; i < end; i += lanes)
                streams ? hn::Stream(load(from + i), tag, to + i) : store(to + i, load(from + i));
        };
        copy(surface(m_steps, j), stored(a.nextSurface, j));
        copy(east(m_steps, j), stored(a.nextEast, j));
        copy(north(m_steps, j), stored(a.nextNorth, j));
        if constexpr (Disperses) {
            copy(shared(Pressures, j), stored(a.nextPressure, j));
            copy(shared(Verticals, j), stored(a.nextVertical, j));
        }
        copySplit(j, m_tile.i, m_end, shared(Splits, j), stored(a.nextSplit, j));
        const float* highest = m_steps > 1 ? shared(Highest, j) : surface(1, j);
        float* maxHeight = stored(a.maxHeight, j);
        for (int i = m_tile.i, end = records(j) ? m_end : 0; i < end; i += lanes)
            raiseRecord(maxHeight + i, load(highest + i));
    }

    float* m;
    const WaveArguments& a;
    Tile m_tile;
    int m_steps;
    int m_end; ///< Of its own columns, in whole vectors.
    long m_ringPitch;
    float* m_scratch;
};

void linearTile(float* memory, const WaveArguments& arguments, Tile tile, int steps, float* scratch) {
    if (arguments.comcot)
        LinearTile<true>(memory, arguments, tile, steps, scratch).sweep();
    else if (arguments.pressure != 0)
        LinearTile<false, true>(memory, arguments, tile, steps, scratch).sweep();
    else
        LinearTile<false>(memory, arguments, tile, steps, scratch).sweep();
    hwy::FlushStream();
}
