#include "core/io/fault_table.h"

#include "core/io/text_table.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace lamina::io {
namespace {

enum Quantity { Lon, Lat, Depth, Length, Width, Strike, Dip, Rake, Slip, Rigidity, Rupture, Rise, QuantityCount };

/// The first title of each is the one that messages use.
const std::array<std::vector<std::string>, QuantityCount> titles{{{"lon", "lonc", "long", "longitude"},
                                                                  {"lat", "latc", "latitude"},
                                                                  {"depth", "depthc"},
                                                                  {"length", "len"},
                                                                  {"width", "wid"},
                                                                  {"strike"},
                                                                  {"dip"},
                                                                  {"rake"},
                                                                  {"slip"},
                                                                  {"rigidity", "mu"},
                                                                  {"rupture", "trup", "onset"},
                                                                  {"rise", "trise", "risetime"}}};

struct Column {
    std::size_t index = 0;
    double scale = 1;
};

struct Header {
    int line = 0;
    std::array<std::optional<Column>, QuantityCount> columns;
    std::optional<Column> riseEnding; ///< UCSB files give the rise time in two parts.
    wave::FaultReference reference = wave::FaultReference::Centroid;
};

bool has(const std::vector<std::string>& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

/// UCSB files give the size of a segment's subfaults once, above its rows: `Dx= 25.00 km ... Dy= 20.00 km`.
std::optional<double> valueAfter(const std::string& text, std::string_view label) {
    const std::size_t at = text.find(label);
    const std::size_t first = at == std::string::npos ? at : text.find_first_not_of(' ', at + label.size());
    if (first == std::string::npos)
        return std::nullopt;
    return parseCell(std::string_view(text).substr(first, text.find_first_not_of("0123456789.", first) - first));
}

class FaultTableReader {
public:
    explicit FaultTableReader(const std::filesystem::path& file) : m_file(file) {}

    std::vector<wave::Fault> read() {
        std::vector<wave::Fault> faults;
        for (const TextRow& row : readTextTable(m_file)) {
            if (!row.isData())
                readHeading(row);
            else if (m_header)
                faults.push_back(readFault(row));
        }
        if (faults.empty())
            throw InputError(fmt::format("{} holds no subfaults. It needs a row of titles (lon, lat, depth, length, "
                                         "width, strike, dip, rake, slip), then a row for each.",
                                         m_file.string()));
        return faults;
    }

private:
    [[noreturn]] void fail(int line, const std::string& problem) const {
        throw InputError(fmt::format("{}, line {}: {}.", m_file.string(), line, problem));
    }

    void readHeading(const TextRow& row) {
        if (const auto length = valueAfter(row.text, "Dx="), width = valueAfter(row.text, "Dy="); length && width) {
            m_segmentKm = {*length, *width};
            m_header.reset(); // The segment's outline comes next.
            return;
        }
        Header header{.line = row.line};
        for (std::size_t index = 0; index < row.cells.size(); ++index) {
            std::vector<std::string> words = titleWords(row.cells[index]);
            if (words.size() > 1 && (words[0] == "t" || words[0] == "time"))
                words.erase(words.begin());
            if (!words.empty() && words[0] == "rup")
                words[0] = "rupture";
            if (has(words, "velocity") || has(words, "speed"))
                continue;
            if (header.columns[Rise] && has(words, "rise") && has(words, "ending"))
                header.riseEnding = {index};
            if (has(words, "unitsrc"))
                fail(row.line, "NOAA unit sources refer to a point that Lamina cannot read yet; give centroids");
            for (int quantity = 0; quantity < QuantityCount && !words.empty(); ++quantity) {
                if (header.columns[quantity] || !has(titles[quantity], words.front()))
                    continue;
                header.columns[quantity] = {index, unitScale(static_cast<Quantity>(quantity), words)};
                if (quantity <= Depth && has(words, "top"))
                    header.reference = wave::FaultReference::TopCentre;
            }
        }
        const auto found = std::ranges::count_if(header.columns, [](const auto& column) { return column.has_value(); });
        // Prose in a comment may mention many of the words; titles are most of their row.
        if (found < 5 || (row.comment && 2 * static_cast<std::size_t>(found) < row.cells.size()))
            return;
        for (int quantity = 0; quantity < Rigidity; ++quantity)
            if (!header.columns[quantity] && !(m_segmentKm && (quantity == Length || quantity == Width)))
                fail(row.line, fmt::format("no column is titled \"{}\"", titles[quantity].front()));
        m_header = header;
    }

    /// To kilometres, metres of slip, pascals and seconds.
    [[nodiscard]] double unitScale(Quantity quantity, const std::vector<std::string>& words) const {
        const bool metres = has(words, "m") || has(words, "metres") || has(words, "meters");
        if (quantity == Depth || quantity == Length || quantity == Width)
            return metres ? 1e-3 : 1;
        if (quantity == Slip)
            return has(words, "mm") ? 1e-3 : has(words, "cm") || (m_segmentKm && !metres) ? 1e-2 : 1;
        if (quantity == Rupture || quantity == Rise)
            return has(words, "min") ? 60 : 1;
        if (quantity == Rigidity)
            return has(words, "dyne") ? 0.1 : has(words, "gpa") ? 1e9 : 1;
        return has(words, "rad") || has(words, "radians") ? 1 / wave::radiansPerDegree : 1;
    }

    [[nodiscard]] wave::Fault readFault(const TextRow& row) const {
        const auto valueIn = [&](const std::optional<Column>& column, Quantity quantity, double otherwise) {
            if (!column)
                return otherwise;
            const std::string cell = column->index < row.cells.size() ? row.cells[column->index] : "";
            const std::optional<double> number = parseCell(cell);
            if (!number)
                fail(row.line, fmt::format("the {} is \"{}\", which is not a number", titles[quantity].front(), cell));
            return *number * column->scale;
        };
        const auto value = [&](Quantity quantity, double otherwise = 0) {
            return valueIn(m_header->columns[quantity], quantity, otherwise);
        };
        const wave::Fault fault{.position = {value(Lon), value(Lat)},
                                .depthKm = value(Depth),
                                .reference = m_header->reference,
                                .lengthKm = value(Length, m_segmentKm ? m_segmentKm->first : 0),
                                .widthKm = value(Width, m_segmentKm ? m_segmentKm->second : 0),
                                .strike = value(Strike),
                                .dip = value(Dip),
                                .rake = value(Rake),
                                .slipMetres = value(Slip),
                                .rigidityPascals = value(Rigidity, wave::Fault{}.rigidityPascals),
                                .ruptureSeconds = value(Rupture),
                                .riseSeconds = value(Rise) + valueIn(m_header->riseEnding, Rise, 0)};
        if (const std::string problem = wave::faultProblem(fault); !problem.empty())
            fail(row.line, fmt::format("the subfault is impossible: {}. Titles on line {} can name other units or the "
                                       "top edge, as in depth_top_m or slip_cm",
                                       problem, m_header->line));
        return fault;
    }

    std::filesystem::path m_file;
    std::optional<Header> m_header;
    std::optional<std::pair<double, double>> m_segmentKm;
};

} // namespace

bool looksLikeFaultTable(const std::filesystem::path& file) {
    std::string start(16'384, '\0');
    std::ifstream stream(file, std::ios::binary);
    start.resize(stream.read(start.data(), std::ssize(start)).gcount());
    const std::vector<std::string> words = titleWords(start);
    return start.find('\0') == std::string::npos && has(words, "strike") + has(words, "dip") + has(words, "slip") >= 2;
}

std::vector<wave::Fault> readFaultTable(const std::filesystem::path& file) {
    return FaultTableReader(file).read();
}

} // namespace lamina::io
