#include "core/io/fault_formats.h"
#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

using namespace wave;

/// SRCMOD writes 999 for what it does not know.
std::optional<double> known(std::optional<double> value) {
    return value && std::abs(*value) == 999 ? std::nullopt : value;
}

/// Comments give what holds for the whole model or a segment, and the titles of the rows under them.
class FspReader {
public:
    explicit FspReader(const std::filesystem::path& file) : m_file(file), m_lines(file) {}

    std::vector<Fault> read() && {
        while (const std::optional<std::string_view> line = m_lines.next()) {
            if (const std::string_view text = trimmed(*line); isComment(text))
                readComment(text.substr(1));
            else if (!text.empty() && !m_titles.empty())
                readRow(text);
        }
        if (std::ssize(m_faults) < m_promised)
            throw InputError(fmt::format("{} has only {} of the {} subfaults that it announces.", m_file.string(),
                                         m_faults.size(), m_promised));
        if (m_moment && !column("sf_moment")) {
            double potency = 0;
            for (const Fault& fault : m_faults)
                potency += fault.lengthKm * fault.widthKm * std::abs(fault.slipMetres);
            for (Fault& fault : m_faults)
                takeMoment(fault, *m_moment * fault.lengthKm * fault.widthKm * std::abs(fault.slipMetres) / potency);
        }
        return std::move(m_faults);
    }

private:
    void readComment(std::string_view text) {
        const auto take = [&](std::optional<double>& value, std::string_view label) {
            if (const std::optional<double> given = known(valueAfter(text, label)))
                value = given;
        };
        take(m_strike, "strk");
        take(m_strike, "strike");
        take(m_dip, "dip");
        take(m_rake, "rake");
        take(m_lengthKm, "dx");
        take(m_widthKm, "dz");
        take(m_moment, "mo");
        m_promised += static_cast<int>(std::clamp(valueAfter(text, "nsbfs").value_or(0), 0.0, 1e6));
        const std::string lower = lowerCase(text);
        if (lower.find("coordinates are given for") != std::string::npos)
            m_reference = lower.find("top") == std::string::npos ? FaultReference::Centroid : FaultReference::TopCentre;
        if (std::vector<std::string> cells = splitRow(lower, ' ');
            cells.size() > 2 && cells[0] == "lat" && cells[1] == "lon")
            m_titles = std::move(cells);
    }

    [[nodiscard]] std::optional<std::size_t> column(std::string_view title) const {
        const auto found = std::ranges::find(m_titles, title);
        return found == m_titles.end() ? std::nullopt : std::optional<std::size_t>(found - m_titles.begin());
    }

    void readRow(std::string_view text) {
        std::vector<double> numbers;
        if (!appendNumbers(text, numbers))
            failAtLine(m_file, m_lines.number(), "there is something that is not a number");
        const auto value = [&](const char* title, std::optional<double> otherwise = std::nullopt) {
            const std::optional<std::size_t> index = column(title);
            if (index ? *index >= numbers.size() : !otherwise)
                failAtLine(m_file, m_lines.number(), fmt::format("the file gives no {} for this subfault", title));
            return index ? known(numbers[*index]).value_or(otherwise.value_or(numbers[*index])) : *otherwise;
        };
        Fault fault{.position = {value("lon"), value("lat")},
                    .depthKm = value("z"),
                    .reference = m_reference,
                    .lengthKm = value("dx", m_lengthKm),
                    .widthKm = value("dz", m_widthKm),
                    .strike = value("strike", m_strike),
                    .dip = value("dip", m_dip),
                    .rake = value("rake", m_rake),
                    .slipMetres = value("slip"),
                    .ruptureSeconds = std::max(value("trup", 0), 0.0),
                    .riseSeconds = std::max(value("rise", 0), 0.0)};
        takeMoment(fault, value("sf_moment", 0));
        m_faults.push_back(requireSound(fault, m_file, m_lines.number()));
    }

    std::filesystem::path m_file;
    TextLines m_lines;
    std::vector<std::string> m_titles;
    std::optional<double> m_strike, m_dip, m_rake, m_lengthKm, m_widthKm, m_moment;
    FaultReference m_reference = FaultReference::TopCentre;
    int m_promised = 0;
    std::vector<Fault> m_faults;
};

} // namespace

std::vector<Fault> readFspFaults(const std::filesystem::path& file) {
    return FspReader(file).read();
}

} // namespace lamina::io
