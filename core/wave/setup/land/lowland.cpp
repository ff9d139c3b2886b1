#include "core/wave/setup/land/lowland.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/land/outline.h"
#include "core/wave/setup/land/sills.h"

#include <algorithm>
#include <utility>

namespace lamina::wave {
namespace {

/// No polder lies so far below the datum on average, so a basin that does is a lake or an inland sea.
constexpr double deepestPolderMetres = 7;
/// A basin with less than this share of the largest one's water is a pond, however deep.
constexpr double pondShare = 0.05;
/// The source is in a basin if it moves that so many times as far as the sea.
constexpr float sourceContrast = 10;
/// m: a crest that nothing overtops.
constexpr float unpassable = 1e4F;

/// Connected ground below still water, over all the layers.
struct Basin {
    std::size_t layer = 0; ///< The first that has a part of it.
    double area = 0;
    double volume = 0;
    double makerSection = 0; ///< The sum of its depths along the wave maker's side.
    float moved = 0;         ///< The most by the source.
    bool isSea = false;      ///< It joins the sea of a linear layer.
    bool wet = false;

    [[nodiscard]] double meanDepth() const { return volume / area; }
};

enum CellFlag : std::uint8_t { ClosedEast = 1, ClosedNorth = 2, ForcedWet = 4, ForcedDry = 8, Skipped = 16 };

class SeaReach {
public:
    explicit SeaReach(const WaveModel& model)
        : m_model(model), m_tide(model.scenario.tideMetres), m_layers(model.layers.size()) {
        forEachFloodingLayer([&](std::size_t layer) {
            markCells(layer);
            joinCells(layer);
        });
        for (std::size_t layer = 1; layer < m_layers.size(); ++layer)
            joinSeam(layer);
        m_basins.resize(m_roots.size());
        forEachFloodingLayer([&](std::size_t layer) { measure(layer); });
        chooseWetBasins();
    }

    /// Without its `filled` parts; nothing if all starts wet.
    std::optional<Lowland> lowlandOf(std::size_t layer) {
        const Grid& grid = m_model.grid(layer);
        const std::vector<float>& elevation = m_model.layers[layer].relief->elevation;
        const bool anyDry =
            std::ranges::any_of(m_basins, [](const Basin& basin) { return basin.area > 0 && !basin.wet; });
        if (!anyDry && m_model.outlines.empty())
            return std::nullopt;
        Lowland lowland{std::vector<bool>(grid.size())};
        std::optional<std::pair<double, float>> best;
        for (int j = 0; j < grid.ny; ++j) {
            const Metres size = cellSize(grid, j);
            for (int i = 0; i < grid.nx; ++i) {
                const std::size_t cell = grid.index({i, j});
                if (!startsDry(layer, cell))
                    continue;
                lowland.cells[cell] = true;
                lowland.squareMetres += size.east * size.north;
                const int label = m_layers[layer].labels[cell];
                if (label == 0 && !lowland.besideWater && isOpenToWater(layer, {i, j}))
                    lowland.besideWater = {i, j};
                if (const std::pair rank(label == 0 ? 0 : basinOf(label).area, -elevation[cell]); rank > best) {
                    best = rank;
                    lowland.deepest = {i, j};
                }
            }
        }
        return best ? std::optional(std::move(lowland)) : std::nullopt;
    }

    /// A linear parent has water wherever it is deep enough, and must not pour that into its nest's dry ground.
    void closeSeam(std::size_t layer, std::vector<Crest>& crests) {
        const Nest& nest = *m_model.setup.layers[layer].nest;
        if (m_model.wetsAndDries(nest.parent))
            return;
        for (const Face face : outerFaces(m_model.grid(layer))) {
            if (!startsDry(layer, m_model.grid(layer).index(face.cell)) || isClosed(layer, face) ||
                !isBelowTide(nest.parent, m_model.grid(nest.parent).index(ringCellAt(nest, face))))
                continue;
            std::erase_if(crests,
                          [&](const Crest& crest) { return crest.cell == face.cell && crest.side == face.side; });
            crests.push_back({face.cell, face.side, unpassable, unpassable});
        }
    }

private:
    /// Both are empty for a linear layer.
    struct LayerCells {
        std::vector<std::uint8_t> flags;
        std::vector<int> labels; ///< Zero for no basin.
    };

    template <class Visit> void forEachFloodingLayer(Visit visit) {
        for (std::size_t layer = 0; layer < m_layers.size(); ++layer)
            if (m_model.wetsAndDries(layer))
                visit(layer);
    }

    int rootOf(int label) {
        while (m_roots[label] != label)
            label = m_roots[label] = m_roots[m_roots[label]];
        return label;
    }
    int newLabel() { return m_roots.emplace_back(static_cast<int>(m_roots.size())); }
    void join(int first, int second) {
        if (first != 0 && second != 0)
            m_roots[rootOf(first)] = rootOf(second);
    }
    Basin& basinOf(int label) { return m_basins[rootOf(label)]; }

    [[nodiscard]] double depthAt(std::size_t layer, std::size_t cell) const {
        return m_tide - m_model.layers[layer].relief->elevation[cell];
    }
    /// And not a wall.
    [[nodiscard]] bool isBelowTide(std::size_t layer, std::size_t cell) const {
        const float depth = m_model.setup.layers[layer].initial->depth[cell];
        return m_model.wetsAndDries(layer) ? depthAt(layer, cell) > 0 && !std::isnan(depth) : depth > 0;
    }
    [[nodiscard]] bool standsAboveTide(std::size_t layer, const Crest& crest) const {
        constexpr double rounding = 5e-6;
        return crest.sill >= depthAt(layer, m_model.grid(layer).index(crest.cell)) - rounding;
    }
    [[nodiscard]] bool isClosed(std::size_t layer, Face outer) const {
        const Sills* sills = m_model.layers[layer].sills.get();
        return sills && std::ranges::any_of(sills->seamCrests, [&](const Crest& crest) {
                   return crest.cell == outer.cell && crest.side == outer.side && standsAboveTide(layer, crest);
               });
    }

    bool startsDry(std::size_t layer, std::size_t cell) {
        const int label = m_layers[layer].labels[cell];
        const bool forced = (m_layers[layer].flags[cell] & (ForcedDry | Skipped)) == ForcedDry;
        return (label != 0 ? !basinOf(label).wet : forced) && isBelowTide(layer, cell);
    }

    bool isOpenToWater(std::size_t layer, Cell cell) {
        const Grid& grid = m_model.grid(layer);
        const LayerCells& cells = m_layers[layer];
        return std::ranges::any_of(std::array{Side::West, Side::East, Side::South, Side::North}, [&](Side side) {
            const Cell next = Face{cell, side}.beyond();
            if (!grid.whole().contains(next))
                return false;
            const std::size_t first = std::min(grid.index(cell), grid.index(next));
            const int label = cells.labels[grid.index(next)];
            return label != 0 && basinOf(label).wet && isBelowTide(layer, grid.index(next)) &&
                   (cells.flags[first] & (next.j == cell.j ? ClosedEast : ClosedNorth)) == 0;
        });
    }

    void markCells(std::size_t layer) {
        const Grid& grid = m_model.grid(layer);
        std::vector<std::uint8_t>& flags = m_layers[layer].flags;
        flags.resize(grid.size());
        for (std::size_t index = 0; index < m_model.outlines.size(); ++index)
            if (const std::optional<Wetness> starts = m_model.scenario.polygons[index].starts)
                for (const Outline& outline : m_model.outlines[index])
                    forEachCellIn(outline, grid, [&](std::size_t cell) {
                        flags[cell] = starts == Wetness::Wet ? ForcedWet : ForcedDry;
                    });
        for (const LayerSetup& other : m_model.setup.layers)
            if (other.nest && other.nest->parent == static_cast<int>(layer))
                for (int j = other.nest->window.j; j < other.nest->window.j + other.nest->window.ny; ++j)
                    std::fill_n(&flags[grid.index({other.nest->window.i, j})], other.nest->window.nx, Skipped);
        if (const Sills* sills = m_model.layers[layer].sills.get())
            for (const Crest& crest : sills->crests)
                if (standsAboveTide(layer, crest))
                    flags[grid.index(crest.cell)] |= crest.side == Side::East ? ClosedEast : ClosedNorth;
    }

    void joinCells(std::size_t layer) {
        const Grid& grid = m_model.grid(layer);
        const std::vector<std::uint8_t>& flags = m_layers[layer].flags;
        std::vector<int>& labels = m_layers[layer].labels;
        labels.resize(grid.size());
        const auto mayBeWet = [&](std::size_t cell) { return (flags[cell] & (ForcedDry | Skipped)) == 0; };
        for (int j = 0; j < grid.ny; ++j) {
            const std::size_t first = grid.index({0, j});
            std::pair joined(0, 0);
            for (std::size_t cell = first; cell < first + grid.nx; ++cell) {
                if (!mayBeWet(cell) || !isBelowTide(layer, cell))
                    continue;
                const bool goesOn = cell > first && labels[cell - 1] != 0 && (flags[cell - 1] & ClosedEast) == 0;
                labels[cell] = goesOn ? labels[cell - 1] : newLabel();
                if (j == 0 || (flags[cell - grid.nx] & ClosedNorth) != 0)
                    continue;
                if (const std::pair pair(labels[cell], labels[cell - grid.nx]); pair != std::exchange(joined, pair))
                    join(pair.first, pair.second);
            }
            if (layer == 0 && m_model.setup.boundaries.front() == Boundary::Periodic)
                join(labels[first], labels[first + grid.nx - 1]);
        }
        if (!m_model.layers[layer].sills)
            return;
        for (const Face channel : m_model.layers[layer].sills->channels) {
            const std::array ends{grid.index(channel.cell), grid.index(channel.beyond())};
            if (!std::ranges::all_of(ends, mayBeWet))
                continue;
            for (const std::size_t cell : ends)
                labels[cell] = labels[cell] != 0 ? labels[cell] : newLabel();
            join(labels[ends[0]], labels[ends[1]]);
        }
    }

    void joinSeam(std::size_t layer) {
        const Nest& nest = *m_model.setup.layers[layer].nest;
        const std::size_t parent = nest.parent;
        const std::vector<Face> faces = outerFaces(m_model.grid(layer));
        const auto ringAt = [&](Face face) { return m_model.grid(parent).index(ringCellAt(nest, face)); };
        // The shallow water of a linear parent may be a polder, with its dike averaged away.
        double seaDepth = 0;
        for (const Face face : faces)
            seaDepth = std::fmax(seaDepth, depthAt(parent, ringAt(face)) / 2);
        seaDepth = std::min(seaDepth, deepestPolderMetres + std::max(m_tide, 0.0));
        const auto labelAt = [&](std::size_t in, std::size_t cell) {
            if (m_model.wetsAndDries(in))
                return m_layers[in].labels[cell];
            return in == layer || depthAt(in, cell) >= seaDepth ? linearSea : 0;
        };
        for (const Face face : faces)
            if (const std::size_t cell = m_model.grid(layer).index(face.cell);
                isBelowTide(layer, cell) && isBelowTide(parent, ringAt(face)) && !isClosed(layer, face))
                join(labelAt(layer, cell), labelAt(parent, ringAt(face)));
    }

    void measure(std::size_t layer) {
        const Grid& grid = m_model.grid(layer);
        const LayerCells& cells = m_layers[layer];
        const std::vector<float>& displacement = *m_model.layers[layer].displacement;
        for (int j = 0; j < grid.ny; ++j) {
            const Metres size = cellSize(grid, j);
            for (std::size_t cell = grid.index({0, j}); cell < grid.index({0, j + 1});) {
                const int label = cells.labels[cell];
                if (label == 0 || !isBelowTide(layer, cell)) {
                    ++cell;
                    continue;
                }
                Basin& basin = basinOf(label);
                basin.layer = basin.area > 0 ? basin.layer : layer;
                for (; cell < grid.index({0, j + 1}) && cells.labels[cell] == label; ++cell) {
                    basin.area += size.east * size.north;
                    basin.volume += size.east * size.north * depthAt(layer, cell);
                    basin.moved = std::max(basin.moved, std::abs(displacement[cell]));
                    basin.wet = basin.wet || (cells.flags[cell] & ForcedWet) != 0;
                }
            }
        }
        const std::optional<IncomingWave>& maker = m_model.scenario.source.waveMaker;
        for (const Face face : layer == 0 && maker ? outerFaces(grid) : std::vector<Face>())
            if (const std::size_t cell = grid.index(face.cell); face.side == maker->side && cells.labels[cell] != 0)
                basinOf(cells.labels[cell]).makerSection += std::max(depthAt(layer, cell), 0.0);
    }

    /// The deepest that is no pond, of those that begin in a layer or in any.
    void wetMainBasin(std::optional<std::size_t> layer) {
        const auto counts = [&](const Basin& basin) {
            return basin.area > 0 && layer.value_or(basin.layer) == basin.layer;
        };
        double largest = 0;
        for (const Basin& basin : m_basins)
            largest = counts(basin) ? std::max(largest, basin.volume) : largest;
        Basin* main = nullptr;
        for (Basin& basin : m_basins)
            if (counts(basin) && basin.volume >= pondShare * largest &&
                (!main || basin.meanDepth() > main->meanDepth()))
                main = &basin;
        if (main)
            main->wet = main->isSea = true;
    }

    void wetSourceBasins() {
        float inSea = 0;
        float elsewhere = 0;
        for (const Basin& basin : m_basins)
            (basin.wet ? inSea : elsewhere) = std::max(basin.wet ? inSea : elsewhere, basin.moved);
        for (std::size_t layer = 0; layer < m_layers.size(); ++layer)
            if (!m_model.wetsAndDries(layer))
                for (const float metres : *m_model.layers[layer].displacement)
                    if (inSea = std::max(inSea, std::abs(metres)); elsewhere <= sourceContrast * inSea)
                        return;
        for (Basin& basin : m_basins)
            basin.wet = basin.wet || (basin.moved > sourceContrast * inSea && basin.moved > elsewhere / 2);
    }

    void chooseWetBasins() {
        Basin& joined = basinOf(linearSea);
        joined.wet = joined.isSea = true;
        if (Basin& fed = *std::ranges::max_element(m_basins, {}, &Basin::makerSection); fed.makerSection > 0)
            fed.wet = fed.isSea = true;
        else if (m_model.wetsAndDries(0))
            wetMainBasin(std::nullopt);
        // A nest in the shallows may meet none of its linear parent's water.
        forEachFloodingLayer([&](std::size_t layer) {
            const auto isSea = [&](int label) { return label != 0 && basinOf(label).isSea; };
            if (layer > 0 && !m_model.wetsAndDries(m_model.setup.layers[layer].nest->parent) &&
                std::ranges::none_of(m_layers[layer].labels, isSea))
                wetMainBasin(layer);
        });
        for (Basin& basin : m_basins)
            basin.wet = basin.wet || m_model.scenario.numerics() == Numerics::Comcot ||
                        (basin.area > 0 && basin.meanDepth() > deepestPolderMetres + std::max(m_tide, 0.0));
        if (!m_model.scenario.source.waveMaker)
            wetSourceBasins();
    }

    static constexpr int linearSea = 1;

    const WaveModel& m_model;
    double m_tide;
    std::vector<LayerCells> m_layers;
    std::vector<int> m_roots{0, linearSea};
    std::vector<Basin> m_basins; ///< By the label that is their root.
};

void drainLayer(WaveModel& model, std::size_t index, Lowland lowland, const WaveModel* earlier) {
    WaveLayer& layer = model.layers[index];
    std::shared_ptr<const InitialState>& initial = model.setup.layers[index].initial;
    lowland.filled = initial;
    lowland.filledDisplacement = layer.displacement;
    const Lowland* before = earlier && index < earlier->layers.size() ? earlier->layers[index].lowland.get() : nullptr;
    if (before && before->filled == initial && before->cells == lowland.cells) {
        initial = earlier->setup.layers[index].initial;
        layer.displacement = earlier->layers[index].displacement;
    } else {
        InitialState drained = *initial;
        std::vector<float> displacement = *layer.displacement;
        for (std::size_t cell = 0; cell < displacement.size(); ++cell)
            if (lowland.cells[cell]) {
                drained.surface[cell] = -drained.depth[cell];
                displacement[cell] = std::nanf("");
            }
        drained.survey();
        initial = std::make_shared<InitialState>(std::move(drained));
        layer.displacement = std::make_shared<std::vector<float>>(std::move(displacement));
    }
    layer.lowland = std::make_shared<Lowland>(std::move(lowland));
}

} // namespace

void drainLowland(WaveModel& model, const WaveModel* earlier) {
    const bool floods = std::ranges::count(model.scenario.layers, Equations::Nonlinear, &Layer::equations) > 0;
    if (!floods || (model.scenario.numerics() == Numerics::Comcot && model.outlines.empty()))
        return;
    SeaReach reach(model);
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        if (!model.wetsAndDries(index))
            continue;
        std::vector<Crest>& crests = model.setup.layers[index].crests;
        if (const Sills* sills = model.layers[index].sills.get(); sills && !sills->crests.empty()) {
            const Grid& grid = model.grid(index);
            const std::vector<bool> covered = model.cellsUnderNests(index);
            std::ranges::copy_if(sills->crests, std::back_inserter(crests), [&](const Crest& crest) {
                return !covered[grid.index(crest.cell)] && !covered[grid.index(Face{crest.cell, crest.side}.beyond())];
            });
        }
        if (model.layers[index].sills)
            std::ranges::copy(model.layers[index].sills->seamCrests, std::back_inserter(crests));
        if (std::optional<Lowland> lowland = reach.lowlandOf(index)) {
            if (index > 0)
                reach.closeSeam(index, crests);
            drainLayer(model, index, *std::move(lowland), earlier);
        }
    }
}

} // namespace lamina::wave
