#include "core/io/fault_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace lamina::io {
namespace {

using namespace wave;
using Words = std::vector<std::string>;

enum Quantity { Lon, Lat, Depth, Length, Width, Strike, Dip, Rake, Slip, Rigidity, Rupture, Rise, Fall, Moment, Count };

/// The first title of each is the one that messages use.
const std::array<Words, Count> titles{{{"lon", "lonc", "long", "longitude", "lng"},
                                       {"lat", "latc", "latitude"},
                                       {"depth", "depthc", "dep"},
                                       {"length", "len"},
                                       {"width", "wid"},
                                       {"strike", "strk"},
                                       {"dip"},
                                       {"rake"},
                                       {"slip", "dislocation"},
                                       {"rigidity", "mu", "shear"},
                                       {"rupture", "rup", "trup", "onset"},
                                       {"rise", "ris", "trise", "risetime"},
                                       {"fall", "fal"},
                                       {"moment", "mo", "m0"}}};

/// Words that may come before the one that names the quantity.
const Words qualifiers{"t",     "time",  "top",      "bottom", "centroid",  "center",    "centre",  "sf",  "total",
                       "focal", "fault", "subfault", "mean",   "epicenter", "epicentre", "seismic", "edge"};

/// How far down dip the point lies to which a column refers, as a share of the width.
using Share = std::optional<double>;

struct Column {
    std::size_t index = 0;
    double scale = 1;
    Share point;
};

struct Header {
    int line = 0;
    std::size_t cells = 0;
    std::array<std::optional<Column>, Count> columns;
    bool unitSources = false;
};

bool has(const Words& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

std::optional<Quantity> quantityTitled(const Words& words) {
    const auto word = std::ranges::find_if(words, [](const std::string& each) { return !has(qualifiers, each); });
    if (has(words, "slip") && has(words, "angle"))
        return Rake;
    if (has(words, "rise") && has(words, "ending"))
        return Fall;
    if (word == words.end() || has(words, "velocity") || has(words, "speed") || has(words, "rate") ||
        (has(words, "direction") && has(words, "dip")) ||
        (has(words, "slip") && (has(words, "strike") || has(words, "dip"))))
        return std::nullopt;
    const auto found = std::ranges::find_if(titles, [&](const Words& names) { return has(names, *word); });
    return found == titles.end() ? std::nullopt : std::optional(static_cast<Quantity>(found - titles.begin()));
}

Share pointTitled(const Words& words) {
    if (has(words, "top") || has(words, "bottom"))
        return has(words, "top") ? 0 : 1;
    const bool middle =
        has(words, "centroid") || has(words, "center") || has(words, "centre") || words[0].ends_with('c');
    return middle ? Share(0.5) : std::nullopt;
}

/// As "acsza31": a zone, "sz", a row and a number.
bool namesUnitSource(std::string_view cell) {
    return cell.size() >= 6 && cell.size() <= 8 && cell.substr(2, 2) == "sz" &&
           cell.find_first_not_of("0123456789", 5) == std::string_view::npos;
}

/// UCSB's and USGS's files have a block for each: the size of its subfaults, its outline, and then a table.
struct Segment {
    double lengthKm = 0;
    double widthKm = 0;
    std::size_t firstFault = 0;
    std::vector<std::array<double, 3>> outline;

    /// USGS's points lie a fifth of a subfault from its centre, but the outline is round the middle of them all.
    void centre(std::span<Fault> faults) const {
        if (outline.size() != 5 || faults.empty())
            return;
        std::array<double, 3> shift{};
        for (const auto& [lon, lat, depth] : std::span(outline).first(4))
            shift = {shift[0] + longitudeNear(lon, outline[0][0]) / 4, shift[1] + lat / 4, shift[2] + depth / 4};
        const auto count = static_cast<double>(faults.size());
        for (const Fault& fault : faults)
            shift = {shift[0] - longitudeNear(fault.position.lon, outline[0][0]) / count,
                     shift[1] - fault.position.lat / count, shift[2] - fault.depthKm / count};
        const double share = shift[2] / (widthKm * std::sin(faults[0].dip * radiansPerDegree));
        if (std::abs(share - 0.2) > 0.02)
            return;
        for (Fault& fault : faults) {
            fault.position = {fault.position.lon + shift[0], fault.position.lat + shift[1]};
            fault.depthKm += shift[2];
        }
    }
};

class ColumnReader {
public:
    explicit ColumnReader(const std::filesystem::path& file) : m_file(file) {}

    std::vector<Fault> read(const std::vector<TextRow>& rows) && {
        for (const TextRow& row : rows) {
            if (!readHeading(row) && m_header && isSubfault(row))
                addFault(row);
            else if (m_segment && !m_header && row.isData() && row.cells.size() == 3)
                m_segment->outline.push_back({parseCell(row.cells[0]).value_or(0), parseCell(row.cells[1]).value_or(0),
                                              parseCell(row.cells[2]).value_or(0)});
        }
        endSegment();
        for (std::size_t index = 0; index < m_faults.size(); ++index)
            requireSound(m_faults[index], m_file, m_lines[index],
                         fmt::format(". Titles on line {} can name other units or the top edge, as in depth_top_m or "
                                     "slip_cm",
                                     m_titleLine));
        return std::move(m_faults);
    }

private:
    void endSegment() {
        if (m_segment)
            m_segment->centre(std::span(m_faults).subspan(m_segment->firstFault));
    }

    /// A note or a sum under the table is none, but a row with some of its numbers spoilt is one.
    [[nodiscard]] bool isSubfault(const TextRow& row) const {
        const auto isFilled = [&](const std::optional<Column>& column) {
            return column && column->index < row.cells.size() && parseCell(row.cells[column->index]);
        };
        return !row.comment && !row.isSum() && (row.isData() || std::ranges::count_if(m_header->columns, isFilled) > 2);
    }

    /// True if it is one.
    bool readHeading(const TextRow& row) {
        if (const auto length = valueAfter(row.text, "dx"), width = valueAfter(row.text, "dy"); length && width) {
            endSegment();
            m_segment = {*length, *width, m_faults.size()};
            m_header.reset();
            return true;
        }
        if (row.isData())
            return false;
        Header header{.line = row.line, .cells = row.cells.size()};
        for (std::size_t index = 0; index < row.cells.size(); ++index) {
            const Words words = titleWords(row.cells[index]);
            header.unitSources = header.unitSources || has(words, "unitsrc");
            const std::optional<Quantity> quantity = quantityTitled(words);
            if (quantity <= Lat && quantity && has(words, "corner"))
                failAtLine(m_file, row.line,
                           "positions must be of the centroid, or of the middle of the top or bottom edge, but not of "
                           "a corner");
            if (quantity && !header.columns[*quantity])
                header.columns[*quantity] = {index, unitScale(*quantity, words), pointTitled(words)};
        }
        const auto found = std::ranges::count_if(header.columns, [](const auto& column) { return column.has_value(); });
        // Prose in a comment may mention many of the words; titles are most of their row.
        if (found < 5 || (row.comment && 2 * static_cast<std::size_t>(found) < row.cells.size()))
            return readUnits(row);
        for (int quantity = 0; quantity < Rigidity; ++quantity)
            if (!header.columns[quantity] && !(m_segment && (quantity == Length || quantity == Width)))
                failAtLine(m_file, row.line, fmt::format("no column is titled \"{}\"", titles[quantity].front()));
        m_header = header;
        m_titleLine = row.line;
        return true;
    }

    /// From a row of their own under the titles.
    bool readUnits(const TextRow& row) {
        if (!m_header || row.line != m_header->line + 1 || row.hasNumber() || row.cells.size() > m_header->cells ||
            (row.spaced && row.cells.size() != m_header->cells))
            return false;
        for (int quantity = 0; quantity < Count; ++quantity)
            if (std::optional<Column>& column = m_header->columns[quantity];
                column && column->scale == 1 && column->index < row.cells.size())
                column->scale = unitScale(static_cast<Quantity>(quantity), titleWords(row.cells[column->index]));
        return true;
    }

    /// To kilometres, metres of slip, pascals, seconds, newton metres and degrees.
    [[nodiscard]] double unitScale(Quantity quantity, const Words& words) const {
        const bool metres = has(words, "m") || has(words, "metres") || has(words, "meters") || has(words, "meter");
        const bool dynes = has(words, "dyne") || has(words, "dyn");
        switch (quantity) {
        case Depth:
        case Length:
        case Width: return metres ? 1e-3 : 1;
        case Slip: return has(words, "mm") ? 1e-3 : has(words, "cm") || (m_segment && !metres) ? 1e-2 : 1;
        case Rupture:
        case Rise:
        case Fall: return has(words, "min") ? 60 : 1;
        case Rigidity: return dynes ? 0.1 : has(words, "gpa") ? 1e9 : 1;
        case Moment: return dynes || m_segment ? 1e-7 : 1;
        default: return has(words, "rad") || has(words, "radians") ? 1 / radiansPerDegree : 1;
        }
    }

    [[nodiscard]] double value(const TextRow& row, Quantity quantity, double otherwise = 0) const {
        const std::optional<Column>& column = m_header->columns[quantity];
        const std::string cell = column && column->index < row.cells.size() ? row.cells[column->index] : "";
        if (!column || (quantity >= Rigidity && isGap(cell)))
            return otherwise;
        const std::optional<double> number = parseCell(cell);
        if (!number)
            failAtLine(m_file, row.line,
                       fmt::format("the {} is \"{}\", which is not a number", titles[quantity].front(), cell));
        return *number * column->scale;
    }

    void addFault(const TextRow& row) {
        Fault fault{.position = {value(row, Lon), value(row, Lat)},
                    .depthKm = value(row, Depth),
                    .lengthKm = value(row, Length, m_segment ? m_segment->lengthKm : 0),
                    .widthKm = value(row, Width, m_segment ? m_segment->widthKm : 0),
                    .strike = value(row, Strike),
                    .dip = value(row, Dip),
                    .rake = value(row, Rake),
                    .slipMetres = value(row, Slip),
                    .rigidityPascals = value(row, Rigidity, Fault{}.rigidityPascals),
                    .ruptureSeconds = value(row, Rupture),
                    .riseSeconds = value(row, Rise) + value(row, Fall)};
        if (!m_header->columns[Rigidity])
            takeMoment(fault, value(row, Moment));

        // A point that only one of the titles names holds for both. NOAA gives the lower edge, and the upper's depth.
        const Share ofPosition = m_header->columns[Lon]->point;
        const Share ofDepth = m_header->columns[Depth]->point;
        const bool noaa = m_header->unitSources || std::ranges::any_of(row.cells, namesUnitSource);
        const double position = ofPosition.value_or(ofDepth.value_or(noaa ? 1 : 0.5));
        const double depth = ofDepth.value_or(ofPosition.value_or(noaa ? 0 : 0.5));
        const double wanted = position == 0.5 ? 0.5 : 0;
        fault.reference = wanted == 0 ? FaultReference::TopCentre : FaultReference::Centroid;
        fault.depthKm += (wanted - depth) * fault.widthKm * std::sin(fault.dip * radiansPerDegree);
        if (position != wanted)
            movePosition(fault, 0, (wanted - position) * fault.widthKm);
        m_faults.push_back(fault);
        m_lines.push_back(row.line);
    }

    std::filesystem::path m_file;
    std::optional<Header> m_header;
    std::optional<Segment> m_segment;
    std::vector<Fault> m_faults;
    std::vector<int> m_lines;
    int m_titleLine = 0;
};

} // namespace

std::vector<Fault> readTitledFaults(const std::filesystem::path& file, const std::vector<TextRow>& rows) {
    return ColumnReader(file).read(rows);
}

} // namespace lamina::io
