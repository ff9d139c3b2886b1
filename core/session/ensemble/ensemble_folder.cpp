#include "core/session/ensemble/ensemble_folder.h"

#include "core/io/files.h"
#include "core/io/packed_file.h"
#include "core/io/pending_file.h"
#include "core/run/stopwatch.h"
#include "core/session/checksum.h"

#include <fmt/format.h>

#include <cstring>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using namespace wave;

constexpr const char* checkpointName = "statistics.checkpoint";
constexpr const char* recordsName = "members.checkpoint";
constexpr const char* curvesName = "hazard_curves.csv";
constexpr const char* gaugesName = "gauge_statistics.csv";
constexpr std::size_t mostMessageBytes = 600;

std::string cell(double value, int digits = 6) {
    return std::isfinite(value) ? fmt::format(",{:.{}g}", value, digits) : ",";
}

/// Those that differ from one member to another, and have no column anyway.
std::set<Parameter> variedParameters(const MemberList& members) {
    std::set<Parameter> varied;
    for (const SourceFamily& family : members.families()) {
        if (!family.trench.empty())
            varied.insert(Parameter::AlongTrench);
        for (const auto& [parameter, variation] : family.parameters)
            if (parameter > Parameter::Y && (variation.isRandom() || variation.count() > 1))
                varied.insert(parameter);
    }
    return varied;
}

} // namespace

EnsembleFolder::EnsembleFolder(fs::path folder, const EnsembleModel& model, const MemberPrints& prints, Tally& tally,
                               bool restart)
    : m_folder(std::move(folder)), m_model(model), m_prints(prints), m_tally(tally),
      m_slotBytes(256 + mostMessageBytes + 2 * sizeof(float) * model.calm->scenario.gauges.size()),
      m_checksum(ensembleChecksum(model, prints, tally)) {
    std::error_code ignored;
    if (fs::exists(m_folder / "run.json", ignored))
        throw InputError(
            fmt::format("{} holds the results of a single run. Choose another folder.", m_folder.string()));
    const bool resuming = !restart && fs::exists(m_folder / checkpointName, ignored);
    if (resuming)
        tally.restore(m_folder / checkpointName, prints);
    clear(resuming);
    const fs::path records = m_folder / recordsName;
    std::ofstream(records, std::ios::app).close();
    m_records.open(records, std::ios::in | std::ios::out | std::ios::binary);
    if (!m_records)
        throw InputError(fmt::format("Cannot write {}: {}.", records.string(), std::strerror(errno)));
    for (std::size_t layer = 0; layer < model.calm->layers.size(); ++layer) {
        const Relief& relief = *model.calm->layers[layer].relief;
        io::writeGeoTiff(mapFile(layer, ensembleReliefName), relief.grid, relief.elevation,
                         {ensembleReliefName, "Elevation before any earthquake", "m"}, relief.crs);
    }
}

fs::path EnsembleFolder::mapFile(std::size_t layer, const std::string& name) const {
    return m_folder / m_model.calm->scenario.layers[layer].name / (name + ".tif");
}

void EnsembleFolder::clear(bool keepState) const {
    std::vector<fs::path> results = reportedMaps(m_folder);
    for (const char* name : {ensembleMembersName, curvesName, gaugesName})
        results.push_back(m_folder / name);
    for (std::size_t layer = 0; layer < m_model.calm->layers.size(); ++layer) {
        results.push_back(mapFile(layer, ensembleReliefName));
        for (const EnsembleMap& map : m_tally.maps(layer))
            results.push_back(mapFile(layer, map.quantity.name));
    }
    if (!keepState)
        results.insert(results.end(), {m_folder / checkpointName, m_folder / recordsName});
    std::error_code ignored;
    std::erase_if(results, [&](const fs::path& file) { return !fs::exists(fs::symlink_status(file, ignored)); });

    Scenario scenario = m_model.calm->scenario;
    scenario.source = m_model.ownSource;
    std::vector<fs::path> inputs = scenario.inputs();
    inputs.push_back(m_model.plan.catalogue);
    for (const SourceFamily& family : m_model.members.families())
        if (family.namesFile())
            inputs.push_back(family.surface.empty() ? family.faultTable : family.surface);
    for (const fs::path& input : inputs)
        for (const fs::path& result : results)
            if (fs::equivalent(result, input, ignored))
                throw InputError(fmt::format("The results would replace {}, which is an input. Choose another folder.",
                                             input.string()));
    io::makeFolder(m_folder);
    io::removeAbandoned(m_folder);
    for (const Layer& layer : scenario.layers)
        io::makeResultFolder(m_folder, layer.name);
    results.insert(results.begin(), m_folder / ensembleReportName);
    if (fs::is_symlink(m_folder / recordsName, ignored)) // It is written in place.
        results.push_back(m_folder / recordsName);
    // The layers of an earlier report may be links out of the folder.
    std::erase_if(results, [&](const fs::path& file) {
        return file.extension() == ".tif" && fs::is_symlink(file.parent_path(), ignored);
    });
    for (const fs::path& result : results)
        io::requireWritable(result);
    for (const fs::path& result : results)
        fs::remove(result, ignored);
}

void EnsembleFolder::record(MemberRecord member) {
    if (std::size_t end = mostMessageBytes; member.message.size() > end) {
        while ((member.message[end] & 0xc0) == 0x80) // Within a letter of UTF-8.
            --end;
        member.message.replace(end, std::string::npos, "…");
    }
    Packer packer;
    member.write(packer.add(m_prints.of(member.figures.member)));
    Bytes slot = packer.take();
    slot.resize(m_slotBytes);
    const std::scoped_lock lock(m_mutex);
    m_records.seekp(static_cast<std::streamoff>(member.figures.member * m_slotBytes));
    if (!m_records.write(reinterpret_cast<const char*>(slot.data()), std::ssize(slot)).flush())
        throw RunError(fmt::format("Cannot write {}: {}.", (m_folder / recordsName).string(), std::strerror(errno)));
}

std::optional<MemberRecord> EnsembleFolder::recorded(int member) {
    Bytes slot(m_slotBytes);
    m_records.seekg(static_cast<std::streamoff>(member * m_slotBytes));
    m_records.read(reinterpret_cast<char*>(slot.data()), std::ssize(slot));
    m_records.clear();
    Unpacker unpacker(std::move(slot));
    if (unpacker.next<std::uint64_t>() != m_prints.of(member))
        return std::nullopt;
    MemberRecord record;
    record.read(unpacker);
    return record.figures.failed != 0 || m_tally.has(member) ? std::optional(record) : std::nullopt;
}

void EnsembleFolder::checkpoint() const {
    m_tally.save(m_folder / checkpointName, m_prints);
    io::synchroniseFile(m_folder / recordsName);
}

void EnsembleFolder::report(const EnsembleSummary& summary) {
    io::writeFile(m_folder / ensembleReportName, describeEnsemble(m_model, m_tally, summary, m_checksum));
}

void EnsembleFolder::writeMembers() {
    const Scenario& scenario = m_model.calm->scenario;
    const std::set<Parameter> varied = variedParameters(m_model.members);
    std::string row =
        fmt::format("member,name,status,magnitude,{},annual_rate,max_height_m,rank,device,seconds,message",
                    scenario.coordinates == Coordinates::Spherical ? "lon,lat" : "x,y");
    for (const Parameter parameter : varied)
        row += fmt::format(",{}", infoOf(parameter).key);
    for (const char* quantity : {" max_m", " arrival_s"})
        for (const Gauge& gauge : scenario.gauges)
            row += "," + io::csvText(gauge.name + quantity);
    io::PendingFile file(m_folder / ensembleMembersName);
    file.append(row + "\n");
    for (int member = 0; member < m_model.members.size(); ++member) {
        const MemberDraw draw = m_model.members.draw(member);
        const std::optional<MemberRecord> found = recorded(member);
        MemberRecord record = found.value_or(MemberRecord());
        const MemberRecord::Figures& figures = record.figures;
        row = fmt::format("{},{},{}", member + 1, io::csvText(draw.name),
                          m_tally.has(member) ? "finished"
                          : found             ? "failed"
                                              : "waiting");
        row += cell(figures.magnitude) + cell(figures.east, 9) + cell(figures.north, 9) +
               cell(m_model.members.hasRates() ? draw.annualRate : MemberRecord::none, 9) +
               cell(figures.highestMetres, 9);
        row += found ? fmt::format(",{},{},{:.4g},{}", figures.rank, io::csvText(record.device),
                                   figures.sourceSeconds + figures.waveSeconds, io::csvText(record.message))
                     : ",,,,";
        for (const Parameter parameter : varied)
            row += cell(draw.values.contains(parameter) ? draw.values.at(parameter) : MemberRecord::none);
        for (std::vector<float>* values : {&record.gaugeHeights, &record.gaugeArrivals}) {
            values->resize(scenario.gauges.size(), std::nanf(""));
            for (const float value : *values)
                row += std::isnan(value) ? "," : fmt::format(",{}", value);
        }
        file.append(row + "\n");
    }
    file.commit();
}

void EnsembleFolder::writeCurves(const HazardCurves& curves) const {
    const bool rated = m_model.members.hasRates();
    std::string points =
        rated ? "gauge,height_m,probability,annual_rate,return_period_yr\n" : "gauge,height_m,probability\n";
    std::string table = "gauge,max_height_m,highest_member,arrival_s";
    for (const double percent : m_model.plan.percentiles)
        table += fmt::format(",height_p{}_m", percent);
    for (const double years : m_model.plan.returnPeriodsYears)
        table += fmt::format(",height_{}yr_m", years);
    table += '\n';
    for (std::size_t index = 0; const GaugeHazard& gauge : curves.gauges) {
        const std::string name = io::csvText(m_model.calm->scenario.gauges[index++].name);
        table += name + cell(gauge.highestMetres) +
                 cell(gauge.highestMember > 0 ? gauge.highestMember : MemberRecord::none, 9) +
                 cell(gauge.earliestSeconds);
        for (const std::vector<double>* heights : {&gauge.percentileMetres, &gauge.returnMetres})
            for (const double metres : *heights)
                table += cell(metres, 4);
        table += '\n';
        for (std::size_t level = 0; level < gauge.exceedance.size(); ++level) {
            const double rate = gauge.exceedance[level] * curves.annualRate;
            points += name + cell(curves.heightsMetres[level]) + cell(gauge.exceedance[level]) +
                      (rated ? cell(rate) + cell(1 / rate) : "") + '\n';
        }
    }
    io::writeFile(m_folder / curvesName, points);
    io::writeFile(m_folder / gaugesName, table);
}

std::string EnsembleFolder::finish(EnsembleSummary& summary) {
    const Stopwatch watch;
    const bool whole = summary.finished == summary.members;
    // First, since a batch system kills a job soon after it has asked it to stop.
    if (!whole && summary.finished > 0)
        checkpoint();
    try {
        writeMembers();
        writeCurves(m_tally.curves());
        for (std::size_t layer = 0; summary.finished > 0 && layer < m_model.calm->layers.size(); ++layer)
            for (const EnsembleMap& map : m_tally.maps(layer))
                io::writeGeoTiff(mapFile(layer, map.quantity.name), m_model.calm->grid(layer),
                                 m_tally.map(layer, map.quantity.name), map.quantity,
                                 m_model.calm->layers[layer].relief->crs);
    } catch (const RunError&) {
        if (whole)
            checkpoint();
        throw;
    }
    summary.writeSeconds = watch.seconds();
    report(summary);
    if (std::error_code ignored; whole)
        for (const char* name : {checkpointName, recordsName})
            fs::remove(m_folder / name, ignored);
    return io::readFile(m_folder / ensembleReportName);
}

std::string ensembleChecksum(const EnsembleModel& model, const MemberPrints& prints, const Tally& tally) {
    std::uint64_t sum = 0;
    for (int member = 0; member < model.members.size(); ++member)
        sum += prints.of(member);
    return checksum(pack(tally.sharedChecksum(), sum, model.plan.percentiles, model.plan.returnPeriodsYears));
}

} // namespace lamina
