#include "core/io/fault_table.h"

#include "core/io/fault_formats.h"
#include "core/io/files.h"
#include "core/io/geojson.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

enum class Format { Table, Fsp, GeoJson, EasyWave, Labelled };

Format formatOf(const std::string& start) {
    const std::string text = lowerCase(start);
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    const auto labels = [&](std::string_view part) {
        for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
            if (const std::size_t end = text.find_first_of(":,;\r\n", at); end != std::string::npos && text[end] == ':')
                return true;
        return false;
    };
    if (isJson(text))
        return Format::GeoJson;
    if (has("finite-source rupture model") || (has("x==") && has("y==")))
        return Format::Fsp;
    if (has("-location") && has("-strike"))
        return Format::EasyWave;
    return labels("strike") && labels("dip") && labels("latitude") && labels("width") ? Format::Labelled
                                                                                      : Format::Table;
}

} // namespace

void failAtLine(const std::filesystem::path& file, int line, const std::string& problem) {
    throw InputError(
        fmt::format("{}, {} {}: {}.", file.string(), isJson(readFileStart(file)) ? "feature" : "line", line, problem));
}

wave::Fault requireSound(const wave::Fault& fault, const std::filesystem::path& file, int line,
                         const std::string& advice) {
    if (const std::string problem = wave::faultProblem(fault); !problem.empty())
        failAtLine(file, line, fmt::format("the subfault is impossible: {}{}", problem, advice));
    return fault;
}

void takeMoment(wave::Fault& fault, double moment) {
    const double rigidity = moment / (fault.lengthKm * fault.widthKm * 1e6 * std::abs(fault.slipMetres));
    if (rigidity >= 1e8 && rigidity <= 3e11)
        fault.rigidityPascals = rigidity;
}

void movePosition(wave::Fault& fault, double alongKm, double downDipKm) {
    const double acrossKm = downDipKm * std::cos(fault.dip * wave::radiansPerDegree);
    fault.position = wave::travel(fault.position, fault.strike + std::atan2(acrossKm, alongKm) / wave::radiansPerDegree,
                                  1000 * std::hypot(alongKm, acrossKm));
}

std::optional<double> valueAfter(std::string_view text, std::string_view label) {
    const std::string lower = lowerCase(text);
    for (std::size_t at = lower.find(label); at != std::string::npos; at = lower.find(label, at + 1)) {
        std::string_view rest = trimmed(text.substr(at + label.size()));
        if (!rest.starts_with('=') || (at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1]))))
            continue;
        rest = trimmed(rest.substr(1));
        rest = rest.substr(0, rest.find_first_not_of("0123456789.,+-eE"));
        return parseCell(rest.substr(0, rest.find_last_not_of(',') + 1));
    }
    return std::nullopt;
}

bool looksLikeFaultTable(const std::filesystem::path& file) {
    const std::string start = readFileStart(file);
    const std::vector<std::string> words = titleWords(start);
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    if (start.find('\0') != std::string::npos)
        return false;
    return has("strike") + has("dip") + has("slip") + has("rake") >= 2 || formatOf(start) == Format::Fsp;
}

std::string faultFormat(const std::filesystem::path& file) {
    constexpr std::array names{"table", "FSP", "GeoJSON", "easyWave", "COMCOT list"};
    return names[static_cast<std::size_t>(formatOf(readFileStart(file)))];
}

std::vector<wave::Fault> readFaultTable(const std::filesystem::path& file) {
    const Format format = formatOf(readFileStart(file));
    std::vector<wave::Fault> faults = format == Format::Fsp        ? readFspFaults(file)
                                      : format == Format::GeoJson  ? readGeoJsonFaults(file)
                                      : format == Format::EasyWave ? readEasyWaveFaults(file)
                                      : format == Format::Labelled ? readLabelledFaults(file)
                                                                   : readTitledFaults(file, readTextTable(file));
    limits::subfaults.require(faults.size(), file.native());
    if (faults.empty())
        throw InputError(fmt::format("{} holds no subfaults.{}", file.string(),
                                     format != Format::Table
                                         ? ""
                                         : " It needs a row of titles (lon, lat, depth, length, width, strike, dip, "
                                           "rake, slip), then a row for each."));
    return faults;
}

} // namespace lamina::io
