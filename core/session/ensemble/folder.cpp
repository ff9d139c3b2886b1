#include "core/session/ensemble/folder.h"

#include "core/cluster/packing.h"
#include "core/io/file/files.h"
#include "core/io/file/packed_file.h"
#include "core/io/file/pending_file.h"
#include "core/io/file/write_error.h"
#include "core/map/qgis_style.h"
#include "core/run/stopwatch.h"
#include "core/session/checksum.h"
#include "core/session/wave/folder.h"

#include <fmt/format.h>

namespace lamina {
namespace {

namespace fs = std::filesystem;
using namespace wave;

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

FileNames mapNames(const EnsembleModel& model, const RunningStatistics& running) {
    FileNames names;
    for (std::size_t layer = 0; layer < model.baseModel->layers.size(); ++layer) {
        const fs::path folder = model.baseModel->scenario.layers[layer].name;
        names.push_back((folder / ensembleReliefName).concat(".tif"));
        if (model.baseModel->layers[layer].lowland)
            names.push_back((folder / ensembleLowlandName).concat(".tif"));
        for (const EnsembleMap& map : running.maps(layer))
            for (const char* suffix : {".tif", ".qml"})
                names.push_back(folder / (map.quantity.name + suffix));
    }
    return names;
}

ResultFolder::Notes ensembleNotes(const EnsembleModel& model) {
    ResultFolder::Notes notes = waveNotes(*model.baseModel);
    std::string labels = notes[labelsNote] + model.plan.title;
    for (const SourceFamily& family : model.members.families())
        labels += '\n' + family.name;
    notes[labelsNote] = checksum(labels);
    return notes;
}

} // namespace

EnsembleFolder::EnsembleFolder(const fs::path& folder, const EnsembleModel& model,
                               const MemberFingerprints& fingerprints, RunningStatistics& running,
                               EarlierEnsemble earlier)
    : m_folder(folder), m_model(model), m_fingerprints(fingerprints), m_running(running), m_earlier(earlier),
      m_results(folder, waveResults(mapNames(model, running)), model.inputs(),
                discards(earlier) ? ResultFolder::Changed::Replace : ResultFolder::Changed::Refuse),
      m_notes(ensembleNotes(model)), m_frame(*model.baseModel),
      m_slotBytes(256 + mostMessageBytes + 2 * sizeof(float) * model.baseModel->scenario.gauges.size()),
      m_checksum(ensembleChecksum(model, fingerprints, running)) {
    if (std::ranges::any_of(std::array{runReportName, checkpointName, gaugeLevelsName},
                            [&](const char* name) { return m_results.holds(name); }))
        throw InputError(fmt::format("{} holds the results of a single run. Choose another folder.", folder.string()));
    const bool interruptedOverwriting =
        earlier == EarlierEnsemble::Overwrite && m_results.notes().contains(overwritingNote);
    if (discards(earlier) && !interruptedOverwriting)
        return;
    const std::optional<ReportedEnsemble> reported =
        m_results.holds(ensembleReportName) ? readReportedEnsemble(folder) : std::nullopt;
    const bool sameGround = !m_results.contradicts(m_notes, scenarioNote);
    const bool same = reported && sameGround && isEnsembleChecksum(reported->checksum, model, fingerprints, running);
    m_resumes = m_results.holds(ensembleCheckpointName) && (same || !interruptedOverwriting);
    if (interruptedOverwriting)
        return;
    const bool whole = reported && reported->whole;
    if (whole && earlier == EarlierEnsemble::Resume && same && !m_results.contradicts(m_notes, labelsNote))
        m_finishedReport = reported->text;
    else if ((m_resumes && !sameGround) ||
             (whole && (earlier == EarlierEnsemble::Resume ||
                        (!same && reported->file.filename() != model.plan.file.filename()))))
        throw InputError(fmt::format("{} holds the results of another ensemble, or of this one before a change. Choose "
                                     "another folder, or discard them, with --overwrite or from the window's Run menu.",
                                     folder.string()));
}

void EnsembleFolder::start() {
    if (m_resumes)
        m_running.restore(m_folder / ensembleCheckpointName, m_fingerprints);
    const FileNames state{ensembleCheckpointName, ensembleRecordsName};
    FileNames names = mapNames(m_model, m_running);
    spareUsersStyles(m_folder, names);
    names.insert(names.end(), state.begin(), state.end());
    names.insert(names.end(), {ensembleReportName, ensembleMembersName, ensembleCurvesName, ensembleGaugesName});
    if (m_earlier == EarlierEnsemble::Overwrite)
        m_notes[overwritingNote] = "yes";
    m_results.removeAbandoned();
    m_results.start(names, m_notes, m_resumes ? state : FileNames());
    const fs::path records = m_folder / ensembleRecordsName;
    if (std::ofstream(records, std::ios::app))
        m_records.open(records, std::ios::in | std::ios::out | std::ios::binary);
    if (!m_records.is_open())
        throw io::cannotWrite(records, errno);
    for (std::size_t layer = 0; layer < m_model.baseModel->layers.size(); ++layer) {
        const WaveLayer& ground = m_model.baseModel->layers[layer];
        writeMap(layer, {ensembleReliefName, "Elevation before any earthquake", "m"}, ground.relief->elevation);
        if (ground.lowland)
            writeMap(layer, {ensembleLowlandName, "Ground below still water that starts dry", "1"},
                     ground.lowland->map());
    }
}

void EnsembleFolder::writeMap(std::size_t layer, const io::MapQuantity& quantity, std::span<const float> values) const {
    const WaveModel& baseModel = *m_model.baseModel;
    io::writeGeoTiff(m_folder / baseModel.scenario.layers[layer].name / (quantity.name + ".tif"),
                     m_frame.of(baseModel.grid(layer)), values, quantity, {baseModel.layers[layer].relief->crs});
}

void EnsembleFolder::record(MemberRecord member) {
    if (std::size_t end = mostMessageBytes; member.message.size() > end) {
        while ((member.message[end] & 0xc0) == 0x80) // Within a letter of UTF-8.
            --end;
        member.message.replace(end, std::string::npos, "…");
    }
    Bytes slot = pack(m_fingerprints.of(member.figures.member), member);
    slot.resize(m_slotBytes);
    const std::scoped_lock lock(m_mutex);
    m_records.seekp(static_cast<std::streamoff>(member.figures.member * m_slotBytes));
    if (!m_records.write(reinterpret_cast<const char*>(slot.data()), std::ssize(slot)).flush())
        throw io::cannotWrite(m_folder / ensembleRecordsName, errno);
}

std::optional<MemberRecord> EnsembleFolder::recorded(int member) {
    Bytes slot(m_slotBytes);
    m_records.seekg(static_cast<std::streamoff>(member * m_slotBytes));
    m_records.read(reinterpret_cast<char*>(slot.data()), std::ssize(slot));
    m_records.clear();
    Unpacker unpacker(std::move(slot));
    if (const auto print = unpacker.next<std::uint64_t>();
        print != m_fingerprints.of(member) && print != m_fingerprints.of(member, 1))
        return std::nullopt;
    const auto record = unpacker.next<MemberRecord>();
    return record.figures.failed != 0 || m_running.has(member) ? std::optional(record) : std::nullopt;
}

void EnsembleFolder::checkpoint() const {
    // Every member that is counted has its record by then. The folder's own entry for that file counts too.
    m_running.save(m_folder / ensembleCheckpointName, m_fingerprints, [this] {
        io::synchroniseFile(m_folder / ensembleRecordsName);
        io::synchroniseFile(m_folder);
    });
}

void EnsembleFolder::report(const EnsembleSummary& summary) {
    io::writeFile(m_folder / ensembleReportName, describeEnsemble(m_model, m_running, summary, m_checksum));
}

void EnsembleFolder::writeMembers() {
    const Scenario& scenario = m_model.baseModel->scenario;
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
                          m_running.has(member) ? "finished"
                          : found               ? "failed"
                                                : "waiting");
        row += cell(figures.magnitude) + cell(m_frame.of(LonLat{figures.east, figures.north}).lon, 9) +
               cell(figures.north, 9) + cell(m_model.members.hasRates() ? draw.annualRate : MemberRecord::none, 9) +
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
        const std::string name = io::csvText(m_model.baseModel->scenario.gauges[index++].name);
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
    io::writeFile(m_folder / ensembleCurvesName, points);
    io::writeFile(m_folder / ensembleGaugesName, table);
}

std::string EnsembleFolder::finish(EnsembleSummary& summary) {
    const Stopwatch watch;
    const bool whole = summary.finished == summary.members;
    // First, since a batch system kills a job soon after it has asked it to stop.
    if (!whole && summary.finished > 0)
        checkpoint();
    try {
        writeMembers();
        writeCurves(m_running.curves());
        for (std::size_t layer = 0; summary.finished > 0 && layer < m_model.baseModel->layers.size(); ++layer)
            for (const EnsembleMap& map : m_running.maps(layer)) {
                const auto& [name, description, unit] = map.quantity;
                const std::vector<float> values = m_running.map(layer, name);
                writeMap(layer, map.quantity, values);
                writeQgisStyle(m_folder / m_model.baseModel->scenario.layers[layer].name / (name + ".qml"),
                               *m_model.baseModel, ensembleMapContent(name, description, unit), values, unit);
            }
        if (whole)
            m_results.synchronise(); // Before the report that says so, and before the checkpoint goes.
    } catch (const RunError&) {
        if (whole)
            checkpoint();
        throw;
    }
    summary.writeSeconds = watch.seconds();
    report(summary);
    if (whole) {
        io::synchroniseFile(m_folder / ensembleReportName);
        m_results.remove(ensembleCheckpointName);
        m_results.remove(ensembleRecordsName);
        m_results.dropNote(overwritingNote);
        m_results.finish();
    }
    return io::readFile(m_folder / ensembleReportName);
}

std::string ensembleChecksum(const EnsembleModel& model, const MemberFingerprints& fingerprints,
                             const RunningStatistics& running, int version) {
    version = model.baseModel->isFormat1 ? 1 : version;
    std::uint64_t sum = 0;
    for (int member = 0; member < model.members.size(); ++member)
        sum += fingerprints.of(member, version);
    return checksum(pack(running.sharedChecksum(version), sum, model.plan.percentiles, model.plan.returnPeriodsYears));
}

bool isEnsembleChecksum(const std::string& stored, const EnsembleModel& model, const MemberFingerprints& fingerprints,
                        const RunningStatistics& running) {
    return stored == ensembleChecksum(model, fingerprints, running) ||
           stored == ensembleChecksum(model, fingerprints, running, 1);
}

} // namespace lamina
