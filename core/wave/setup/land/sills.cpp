#include "core/wave/setup/land/sills.h"

#include "core/wave/setup/land/gap.h"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace lamina::wave {
namespace {

constexpr double searchedMetres = 100;
constexpr std::size_t mostPatchSamples = 1 << 24;
/// However rough the ground, a crest is kept if it is so many times as high as the least.
constexpr float sureCrest = 5;

/// m. Lower crests are not kept.
float leastCrest(const Grid& grid) {
    return static_cast<float>(std::min(0.1, cellSize(grid, 0).north / 100));
}

bool isNearTide(float metres, double tide) {
    return std::abs(metres - tide) < searchedMetres;
}

CellWindow cellsOf(Face face) {
    return {face.cell.i, face.cell.j, face.side == Side::East ? 2 : 1, face.side == Side::East ? 1 : 2};
}

struct HeightRange {
    float lowest = HUGE_VALF;
    float highest = -HUGE_VALF;
    float mean = 0;
};

HeightRange rangeOf(const FinePatch& patch, CellWindow samples) {
    float lowest = HUGE_VALF;
    float highest = -HUGE_VALF;
    double sum = 0;
    for (int j = samples.j; j < samples.j + samples.ny; ++j)
        for (const float height : std::span(&patch.at({samples.i, j}), samples.nx)) {
            lowest = std::min(lowest, height);
            highest = std::max(highest, height);
            sum += height;
        }
    return {lowest, highest, static_cast<float>(sum / static_cast<double>(samples.size()))};
}

/// A cell's sample, which is found once, so that all its faces see the same.
Cell outletOf(Cell cell, std::uint16_t& known, const FinePatch& patch, FloodSearch& search, float slack) {
    const Cell first{cell.i * patch.across, cell.j * patch.down};
    const std::atomic_ref number(known);
    if (const int found = number.load(std::memory_order_relaxed); found > 0)
        return {first.i + (found - 1) % patch.across, first.j + (found - 1) / patch.across};
    const Cell sample = search.outlet(cell, slack);
    number.store(static_cast<std::uint16_t>(1 + (sample.j - first.j) * patch.across + sample.i - first.i),
                 std::memory_order_relaxed);
    return sample;
}

/// The heights along the highest line of samples that is parallel to the face and lies between two samples.
std::vector<float> highestSection(const FinePatch& patch, Face face, Cell from, Cell to) {
    const bool east = face.side == Side::East;
    const CellWindow pair = patch.samplesOf(cellsOf(face));
    const auto lineAt = [&](int place) {
        return east ? CellWindow{place, pair.j, 1, pair.ny} : CellWindow{pair.i, place, pair.nx, 1};
    };
    CellWindow highest;
    float most = -HUGE_VALF;
    for (int place = east ? from.i : from.j; place <= (east ? to.i : to.j); ++place)
        if (const float mean = rangeOf(patch, lineAt(place)).mean; mean > most) {
            most = mean;
            highest = lineAt(place);
        }
    std::vector<float> heights(highest.size());
    for (int index = 0; float& height : heights) {
        height = patch.at({highest.i + (east ? 0 : index), highest.j + (east ? index : 0)});
        ++index;
    }
    return heights;
}

/// The most between two neighbouring samples.
float highestStep(const FinePatch& patch, CellWindow window) {
    float most = 0;
    for (int j = window.j; j < window.j + window.ny - 1; ++j)
        for (int i = window.i; i < window.i + window.nx - 1; ++i)
            most = std::max({most, std::abs(patch.at({i + 1, j}) - patch.at({i, j})),
                             std::abs(patch.at({i, j + 1}) - patch.at({i, j}))});
    return most;
}

/// The cosine between the face and the wall, whose direction is the principal one of the slopes from `foot` to `top`.
float lengthAlongFace(const FinePatch& patch, Face face, Metres sample, float foot, float top) {
    const CellWindow window = patch.samplesRound(cellsOf(face));
    const auto at = [&](int i, int j) { return std::clamp(patch.at({i, j}), foot, top); };
    double xx = 0;
    double yy = 0;
    double xy = 0;
    for (int j = window.j; j < window.j + window.ny - 1; ++j)
        for (int i = window.i; i < window.i + window.nx - 1; ++i) {
            if (std::isinf(patch.at({i, j})) || std::isinf(patch.at({i + 1, j + 1})))
                continue;
            const double x = (at(i + 1, j) - at(i, j) + at(i + 1, j + 1) - at(i, j + 1)) / sample.east;
            const double y = (at(i, j + 1) - at(i, j) + at(i + 1, j + 1) - at(i + 1, j)) / sample.north;
            xx += x * x;
            yy += y * y;
            xy += x * y;
        }
    // At a corner there is no one direction, and the cosine tends to that of a diagonal.
    const double spread = std::max(std::sqrt((xx - yy) * (xx - yy) + 4 * xy * xy), 0.6 * (xx + yy));
    const double cosine = spread > 0 ? std::sqrt((1 + (face.side == Side::East ? xx - yy : yy - xx) / spread) / 2) : 1;
    return static_cast<float>(std::fmax(cosine, 0.1));
}

/// A crest whose heights are still those of the relief.
struct FoundCrest {
    Crest crest;                  ///< Its length is zero if only `opening` is known.
    bool isWall = false;          ///< Even its sill stands above the ground.
    float roundabout = HUGE_VALF; ///< The sill of a way through the neighbouring cells, if that is lower.
    /// The same face as a gap in a wall that is oblique to it. Such a gap is whole, though other faces may share it.
    std::optional<Crest> opening;
};

/// Parts a section into its lower and its higher samples.
Crest profileOf(Face face, std::span<const float> section) {
    const auto [lowest, highest] = std::ranges::minmax(section);
    float sums[2]{};
    float counts[2]{};
    for (const float height : section) {
        const int part = height > (lowest + highest) / 2 ? 1 : 0;
        sums[part] += height;
        ++counts[part];
    }
    return {face.cell, face.side, sums[0] / counts[0], counts[1] > 0 ? sums[1] / counts[1] : highest,
            counts[0] / (counts[0] + counts[1])};
}

/// Searches the faces of some cells, in a patch that reaches a cell beyond them and their neighbours.
class FaceSearch {
public:
    FaceSearch(const Relief& relief, const FinePatch& patch, double tide, std::span<std::uint16_t> outlets)
        : m_relief(relief), m_patch(patch), m_search(patch), m_outlets(outlets), m_tide(tide),
          m_least(leastCrest(relief.grid)) {}

    void add(Face face, HeightRange here, HeightRange next) {
        const float own = elevation(face.cell);
        const float other = elevation(face.beyond());
        const float higher = std::max(own, other);
        if (std::isnan(own + other) || !isNearTide(higher, m_tide))
            return;
        if (higher >= m_tide && std::max(here.lowest, next.lowest) < m_tide) {
            const float under = std::nextafter(static_cast<float>(m_tide), -HUGE_VALF);
            if (m_search.sill(m_patch.samplesRound(cellsOf(face)), outlet(face.cell), outlet(face.beyond()), under,
                              under) <= under)
                channels.push_back(face);
        }
        // Samples that each take the highest of several lie above rough ground.
        const float ground = higher + std::max(std::min(here.mean - own, next.mean - other), 0.0F);
        if (std::max(here.highest, next.highest) > ground + m_least)
            addCrest(face, ground, std::max(here.highest, next.highest));
    }

    std::vector<FoundCrest> crests;
    std::vector<Face> channels;

private:
    [[nodiscard]] float elevation(Cell cell) const { return m_relief.elevation[m_relief.grid.index(cell)]; }
    Cell outlet(Cell cell) { return outletOf(cell, m_outlets[m_relief.grid.index(cell)], m_patch, m_search, m_least); }

    [[nodiscard]] Metres sampleSize(Face face) const {
        const Metres cell = cellSize(m_relief.grid, face.cell.j);
        return {cell.east / m_patch.across, cell.north / m_patch.down};
    }

    std::optional<Crest> openingAt(Face face, float ground, float top) {
        const CellWindow window = m_patch.samplesRound(cellsOf(face));
        const Cell from = outlet(face.cell);
        const Cell to = outlet(face.beyond());
        const Metres cell = cellSize(m_relief.grid, face.cell.j);
        const std::optional<double> width = gapWidth(m_patch, window, sampleSize(face), from, to, (ground + top) / 2);
        if (!width)
            return std::nullopt;
        return Crest{face.cell, face.side, m_search.sill(window, from, to, -HUGE_VALF), top,
                     static_cast<float>(*width / (face.side == Side::East ? cell.north : cell.east))};
    }

    void addCrest(Face face, float ground, float highest) {
        const Cell from = outlet(face.cell);
        const Cell to = outlet(face.beyond());
        const CellWindow pair = m_patch.samplesOf(cellsOf(face));
        const float sill = m_search.sill(pair, from, to, ground + m_least);
        if (sill <= ground + m_least && highest <= ground + 4 * m_least)
            return;
        std::vector<float> section = highestSection(m_patch, face, from, to);
        const float mean = std::reduce(section.begin(), section.end()) / static_cast<float>(section.size());
        const bool sheer = sill <= ground + sureCrest * m_least && 3 * highestStep(m_patch, pair) > highest - ground;
        if (std::max(sill, mean) <= ground + m_least && !sheer)
            return;
        const float rough =
            std::min(m_patch.roughness(m_patch.samplesOf(grown(cellsOf(face), 1))), sureCrest * m_least);
        // Under deep water, a low ridge holds nothing back.
        const float least = std::max({m_least, rough, static_cast<float>(m_tide - ground) / 10});
        if (sill <= ground + least && highest <= ground + 4 * least)
            return;
        if (sill <= ground + least) {
            // Water passes at the level of the ground, but perhaps only through a gap.
            FoundCrest found{profileOf(face, section)};
            found.crest.sill = std::min(found.crest.sill, ground);
            found.crest.length = mean > ground + least && found.crest.top > ground + 4 * least ? 1 : 0;
            if (sheer)
                found.opening = openingAt(face, ground, highest);
            if (found.crest.length > 0 || found.opening)
                crests.push_back(found);
            return;
        }
        for (float& height : section)
            height = std::max(height, sill);
        FoundCrest& found = crests.emplace_back(profileOf(face, section), true);
        found.crest.sill = sill;
        found.crest.length = lengthAlongFace(m_patch, face, sampleSize(face), ground, sill);
        found.roundabout = m_search.sill(m_patch.samplesRound(cellsOf(face)), from, to, ground, sill - least);
        if (found.roundabout < sill)
            found.opening = openingAt(face, found.roundabout, sill);
    }

    const Relief& m_relief;
    const FinePatch& m_patch;
    FloodSearch m_search;
    std::span<std::uint16_t> m_outlets;
    double m_tide;
    float m_least;
};

/// The columns of a band that have ground near the tide, and the one before them.
CellWindow partNearTide(const Relief& relief, CellWindow band, double tide) {
    int first = band.i + band.nx;
    int last = -1;
    for (int j = band.j; j <= band.j + band.ny && j < relief.grid.ny; ++j)
        for (int i = band.i; i < band.i + band.nx; ++i)
            if (isNearTide(relief.elevation[relief.grid.index({i, j})], tide)) {
                first = std::min(first, std::max(i - 1, 0));
                last = std::max(last, i);
            }
    return {first, band.j, std::max(last + 1 - first, 0), band.ny};
}

void searchBand(const FineRelief& fine, CellWindow band, double tide, Sills& sills, std::vector<FoundCrest>& found) {
    const Relief& relief = fine.layer();
    const FinePatch patch = fine.read({band.i - 1, band.j - 1, band.nx + 3, band.ny + 3});
    const Grid ranged{band.nx + 1, band.ny + 1};
    std::vector<HeightRange> ranges(ranged.size());
#pragma omp parallel if (patch.heights.size() > 100'000)
    {
#pragma omp for collapse(2)
        for (int y = 0; y < ranged.ny; ++y)
            for (int x = 0; x < ranged.nx; ++x)
                ranges[ranged.index({x, y})] = rangeOf(patch, patch.samplesOf({band.i + x, band.j + y, 1, 1}));
        FaceSearch search(relief, patch, tide, sills.outlets);
        const auto rangeAt = [&](Cell cell) { return ranges[ranged.index({cell.i - band.i, cell.j - band.j})]; };
#pragma omp for collapse(2) schedule(dynamic, 64)
        for (int j = band.j; j < band.j + band.ny; ++j)
            for (int i = band.i; i < band.i + band.nx; ++i)
                for (const Face face : {Face{{i, j}, Side::East}, Face{{i, j}, Side::North}})
                    if (relief.grid.whole().contains(face.beyond()))
                        search.add(face, rangeAt(face.cell), rangeAt(face.beyond()));
#pragma omp critical
        {
            std::ranges::copy(search.crests, std::back_inserter(found));
            std::ranges::copy(search.channels, std::back_inserter(sills.channels));
        }
    }
}

auto placeInRows(Cell cell, Side side) {
    return std::tuple(cell.j, cell.i, side);
}

auto placeOfCrest(const FoundCrest& found) {
    return placeInRows(found.crest.cell, found.crest.side);
}

/// Whether water at a level gets past a crest through the cells near it. The crests are in order of rows.
bool getsRound(const Relief& relief, std::span<const FoundCrest> crests, Face face, float level) {
    const CellWindow near = overlap(grown(cellsOf(face), 2), relief.grid.whole());
    std::vector<Cell> reached{face.cell};
    for (std::size_t index = 0; index < reached.size(); ++index)
        for (const Side side : {Side::West, Side::East, Side::South, Side::North}) {
            const Cell next = Face{reached[index], side}.beyond();
            if (!near.contains(next) || !(relief.elevation[relief.grid.index(next)] <= level) ||
                std::ranges::count(reached, next) > 0)
                continue;
            const auto place = placeInRows(side == Side::West || side == Side::South ? next : reached[index],
                                           side == Side::West || side == Side::East ? Side::East : Side::North);
            const auto crest = std::ranges::lower_bound(crests, place, {}, placeOfCrest);
            if (crest == crests.end() || placeOfCrest(*crest) != place || !crest->isWall || crest->crest.sill <= level)
                reached.push_back(next);
        }
    return std::ranges::count(reached, face.beyond()) > 0;
}

/// An oblique gap or channel may pass through the corner of a cell whose sample is on another side of the wall.
void openRoundabouts(const Relief& relief, std::span<FoundCrest> crests) {
    std::vector<FoundCrest*> lowestFirst;
    for (FoundCrest& found : crests)
        if (found.roundabout < found.crest.sill)
            lowestFirst.push_back(&found);
    std::ranges::stable_sort(lowestFirst, {}, &FoundCrest::roundabout);
    for (FoundCrest* found : lowestFirst) {
        Crest& crest = found->crest;
        if (getsRound(relief, crests, {crest.cell, crest.side}, (found->roundabout + crest.sill) / 2)) {
            found->opening.reset();
        } else {
            crest = {crest.cell, crest.side, found->roundabout, crest.sill, 0.5F};
            found->isWall = false;
        }
    }
}

/// Narrows the faces at a gap in a wall to their shares of its width. Among posts or houses, which make no wall, the
/// widest way is not the only one, so there they stay as they are.
void narrowOpenings(std::span<FoundCrest> crests) {
    for (FoundCrest& found : crests) {
        if (!found.opening)
            continue;
        const auto [i, j] = found.crest.cell;
        bool inWall = false;
        float sharing = 0;
        for (int row = j - 1; row <= j + 1; ++row)
            for (auto near = std::ranges::lower_bound(crests, placeInRows({i - 1, row}, Side::West), {}, placeOfCrest);
                 near != crests.end() && near->crest.cell.j == row && near->crest.cell.i <= i + 1; ++near) {
                inWall = inWall || near->isWall;
                sharing += near->opening ? 1 : 0;
            }
        const float gap = found.opening->gap / sharing;
        if (inWall && gap < (found.crest.length > 0 ? found.crest.gap : 1)) {
            found.crest = *found.opening;
            found.crest.gap = gap;
        }
    }
}

/// Of one side of a nest, in the samples of its parent.
class SeamSearch {
public:
    SeamSearch(const FineRelief& nest, const Sills& nestSills, const Nest& place, const FineRelief& parent,
               const Sills& parentSills, std::span<const Face> side)
        : m_nest(nest.layer()), m_parent(parent.layer()), m_nestSills(nestSills), m_parentSills(parentSills),
          m_place(place), m_own(nest.read(grown(between(side.front().cell, side.back().cell), 1))),
          m_coarse(parent.read(grown(between(ringCellAt(place, side.front()), ringCellAt(place, side.back())), 2))) {}

    std::optional<Crest> crestOn(Face face, double tide) {
        const Cell ring = ringCellAt(m_place, face);
        const float own = m_nest.elevation[m_nest.grid.index(face.cell)];
        const float other = m_parent.elevation[m_parent.grid.index(ring)];
        if (std::isnan(own + other) || !isNearTide(std::max(own, other), tide))
            return std::nullopt;
        const Cell inner = outletIn(m_nest, m_nestSills, m_own, m_ownSearch, face.cell);
        const Cell to = coarseSampleAt((inner.i + 0.5) / m_own.across, (inner.j + 0.5) / m_own.down);
        const Cell covered{m_place.window.i + face.cell.i / m_place.ratio,
                           m_place.window.j + face.cell.j / m_place.ratio};
        const CellWindow window = m_coarse.samplesRound(between(ring, covered));
        // The parent's files may be other than the nest's.
        const CellWindow seen = between(coarseSampleAt(face.cell.i + 0.01, face.cell.j + 0.01),
                                        coarseSampleAt(face.cell.i + 0.99, face.cell.j + 0.99));
        const float ground = std::max({own, other, rangeOf(m_coarse, seen).mean});
        const float least = std::max(leastCrest(m_parent.grid), static_cast<float>(tide - ground) / 10);
        const Cell from = outletIn(m_parent, m_parentSills, m_coarse, m_coarseSearch, ring);
        const float sill = m_coarseSearch.sill(window, to, from, ground + least);
        if (sill <= ground + least || std::isinf(sill) ||
            sill <= ground + std::min(m_coarse.roughness(window), sureCrest * leastCrest(m_parent.grid)))
            return std::nullopt;
        return Crest{face.cell, face.side, sill - own, sill - own};
    }

private:
    static CellWindow between(Cell a, Cell b) {
        return {std::min(a.i, b.i), std::min(a.j, b.j), std::abs(a.i - b.i) + 1, std::abs(a.j - b.j) + 1};
    }

    static Cell outletIn(const Relief& relief, const Sills& sills, const FinePatch& patch, FloodSearch& search,
                         Cell cell) {
        std::uint16_t known = sills.outlets.empty() ? 0 : sills.outlets[relief.grid.index(cell)];
        return outletOf(cell, known, patch, search, leastCrest(relief.grid));
    }

    /// At so many of the nest's cells from its corner.
    [[nodiscard]] Cell coarseSampleAt(double x, double y) const {
        return {static_cast<int>((m_place.window.i + x / m_place.ratio) * m_coarse.across),
                static_cast<int>((m_place.window.j + y / m_place.ratio) * m_coarse.down)};
    }

    const Relief& m_nest;
    const Relief& m_parent;
    const Sills& m_nestSills;
    const Sills& m_parentSills;
    const Nest& m_place;
    FinePatch m_own;
    FinePatch m_coarse;
    FloodSearch m_ownSearch{m_own};
    FloodSearch m_coarseSearch{m_coarse};
};

} // namespace

Sills findSills(const FineRelief& fine, double tideMetres) {
    const Relief& relief = fine.layer();
    const CellWindow cells = fine.cells();
    if (cells.size() == 0)
        return {};
    Sills sills{.outlets = std::vector<std::uint16_t>(relief.grid.size())};
    std::vector<FoundCrest> found;
    const int rows = std::max(static_cast<int>(mostPatchSamples / fine.samplesInCell() / (cells.nx + 3)), 8);
    for (int j = cells.j; j < cells.j + cells.ny; j += rows)
        if (const CellWindow band = partNearTide(relief, overlap({cells.i, j, cells.nx, rows}, cells), tideMetres);
            band.size() > 0)
            searchBand(fine, band, tideMetres, sills, found);
    // Threads find them in any order.
    std::ranges::sort(found, {}, placeOfCrest);
    std::ranges::sort(sills.channels, {}, [](const Face& face) { return placeInRows(face.cell, face.side); });
    openRoundabouts(relief, found);
    narrowOpenings(found);
    for (const FoundCrest& each : found) {
        if (each.crest.length == 0)
            continue;
        Crest& crest = sills.crests.emplace_back(each.crest);
        const float ground = relief.elevation[relief.grid.index(crest.cell)];
        crest.sill -= ground;
        crest.top -= ground;
    }
    return sills;
}

std::vector<Crest> findSeamCrests(const FineRelief& nest, const Sills& nestSills, const Nest& place,
                                  const FineRelief& parent, const Sills& parentSills, double tideMetres) {
    if (overlap(grown(place.window, 1), parent.cells()).size() == 0)
        return {};
    const Relief& relief = nest.layer();
    const std::vector<Face> faces = outerFaces(relief.grid);
    const auto mayHaveCrest = [&](const Face& face) {
        return isNearTide(relief.elevation[relief.grid.index(face.cell)], tideMetres);
    };
    std::vector<Crest> crests;
    for (const Side side : {Side::West, Side::East, Side::South, Side::North}) {
        const std::span<const Face> along = std::ranges::equal_range(faces, side, {}, &Face::side);
        if (std::ranges::none_of(along, mayHaveCrest))
            continue;
        SeamSearch search(nest, nestSills, place, parent, parentSills, along);
        for (const Face face : along)
            if (const std::optional<Crest> crest = search.crestOn(face, tideMetres))
                crests.push_back(*crest);
    }
    return crests;
}

std::vector<Face> outerFaces(const Grid& grid) {
    std::vector<Face> faces;
    for (const Side side : {Side::West, Side::East})
        for (int j = 0; j < grid.ny; ++j)
            faces.push_back({{side == Side::West ? 0 : grid.nx - 1, j}, side});
    for (const Side side : {Side::South, Side::North})
        for (int i = 0; i < grid.nx; ++i)
            faces.push_back({{i, side == Side::South ? 0 : grid.ny - 1}, side});
    return faces;
}

Cell ringCellAt(const Nest& nest, Face face) {
    return Face{{nest.window.i + face.cell.i / nest.ratio, nest.window.j + face.cell.j / nest.ratio}, face.side}
        .beyond();
}

} // namespace lamina::wave
