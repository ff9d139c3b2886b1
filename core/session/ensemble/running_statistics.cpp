#include "core/session/ensemble/running_statistics.h"

#include "core/cluster/packing.h"
#include "core/io/file/packed_file.h"
#include "core/map/products.h"
#include "core/session/scenario/format_1.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/host.h"

#include <fmt/format.h>
#include <zlib.h>

namespace lamina {
namespace {

using namespace wave;
using Kind = EnsembleMap::Kind;

constexpr std::string_view signature = "Lamina ensemble checkpoint 1\n";
/// The same on every machine, so that a checkpoint resumes on any.
constexpr std::size_t usualHistogramBytes = std::size_t{1} << 30;
constexpr int gaugeBinsPerOctave = 64;

int chooseBins(const EnsembleModel& model) {
    if (model.plan.percentiles.empty() && model.plan.returnPeriodsYears.empty())
        return 0;
    std::size_t cells = 0;
    for (const WaveLayer& layer : model.baseModel->layers)
        cells += layer.relief->grid.size();
    int bins = 16;
    while (bins > 2 && cells * StatisticsSpec{.binsPerOctave = bins}.bytesPerCell() > usualHistogramBytes)
        bins /= 2;
    return model.plan.binsPerOctave.value_or(bins);
}

/// The preferred numbers from 1 mm to 90 m, twenty to a decade, and the thresholds.
std::vector<double> curveHeights(const EnsemblePlan& plan) {
    std::set<double> heights(plan.thresholdsMetres.begin(), plan.thresholdsMetres.end());
    for (const double divisor : {1e5, 1e4, 1e3, 1e2, 1e1})
        for (const int number :
             {100, 112, 125, 140, 160, 180, 200, 224, 250, 280, 315, 355, 400, 450, 500, 560, 630, 710, 800, 900})
            heights.insert(number / divisor);
    return {heights.begin(), heights.end()};
}

std::vector<float> narrowed(const std::vector<double>& values) {
    return {values.begin(), values.end()};
}

bool isSet(const std::vector<std::uint8_t>& bits, std::size_t index) {
    return (bits[index / 8] >> index % 8 & 1) != 0;
}

std::uint64_t sumOfFingerprints(const MemberFingerprints& fingerprints, const std::vector<std::uint8_t>& done,
                                int version) {
    std::uint64_t sum = 0;
    for (std::size_t member = 0; member < 8 * done.size(); ++member)
        sum += isSet(done, member) ? fingerprints.of(static_cast<int>(member), version) : 0;
    return sum;
}

} // namespace

RunningStatistics::RunningStatistics(std::shared_ptr<const EnsembleModel> model)
    : m_model(std::move(model)), m_binsPerOctave(chooseBins(*m_model)), m_curveHeights(curveHeights(m_model->plan)),
      m_done(m_model->members.size() / 8 + 1) {
    const WaveModel& baseModel = *m_model->baseModel;
    std::uint64_t bytes = 0;
    for (std::size_t layer = 0; layer < baseModel.layers.size(); ++layer) {
        StatisticsSpec spec{baseModel.grid(layer).size(), narrowed(m_model->plan.thresholdsMetres), m_binsPerOctave};
        for (const WaveMap& map : mapsOf(baseModel, layer))
            spec.keepsLeast.push_back(map.product == Product::Arrival);
        bytes += spec.bytesPerCell() * baseModel.setup.layers[layer].initial->wetCells;
        m_layers.emplace_back(std::move(spec));
    }
    m_layers.emplace_back(
        StatisticsSpec{baseModel.scenario.gauges.size(), narrowed(m_curveHeights), gaugeBinsPerOctave, {false, true}});
    if (const std::uint64_t room = std::min(hostMemoryBytes() / 4 * 3, hostMemoryRoom().freeBytes); bytes > room)
        throw InputError(fmt::format("The statistics need {} MiB, but there is room for {} MiB. Give a smaller "
                                     "bins_per_octave, or ask for no percentiles and return periods.",
                                     bytes >> 20, room >> 20));
    m_checksum = sharedChecksum(version());
}

std::uint32_t RunningStatistics::sharedChecksum(int version) const {
    const WaveModel& baseModel = *m_model->baseModel;
    const auto setup = static_cast<std::uint32_t>(
        version == 1 && !baseModel.isFormat1 ? setupChecksum(*format1::asFirstMade(baseModel)) : setupChecksum(baseModel));
    const Bytes shared = pack(setup, baseModel.scenario.durationSeconds, baseModel.scenario.stepSeconds.value_or(0),
                              m_model->plan.thresholdsMetres, m_binsPerOctave);
    return crc32_z(0, reinterpret_cast<const Bytef*>(shared.data()), shared.size());
}

bool RunningStatistics::isOfFormat1(const std::filesystem::path& file) const {
    return io::readPackedFile(file, signature, 1, [&](std::size_t, std::string_view head) {
        const std::span bytes = std::as_bytes(std::span(head));
        const auto shared = Unpacker(Bytes(bytes.begin(), bytes.end())).next<std::uint32_t>();
        return shared != m_checksum && shared == sharedChecksum(1);
    });
}

void RunningStatistics::add(const MemberOutcome& outcome) {
    const MemberRecord& record = outcome.record;
    const int member = record.figures.member;
    const std::uint32_t weight = m_model->members.draw(member).weight;
    std::unique_lock turn(m_turnstile);
    const std::shared_lock adding(m_adding);
    turn.unlock();
    try {
        for (std::size_t layer = 0; layer < outcome.maps.size(); ++layer)
            m_layers[layer].add(member, weight, outcome.maps[layer]);
        m_layers.back().add(member, weight, std::array{record.gaugeHeights, record.gaugeArrivals});
    } catch (...) {
        m_spoilt = true;
        throw;
    }
    const std::scoped_lock lock(m_mutex);
    m_done[member / 8] |= 1 << member % 8;
    ++m_finished;
    m_weight += weight;
}

bool RunningStatistics::has(int member) const {
    const std::scoped_lock lock(m_mutex);
    return isSet(m_done, member);
}

int RunningStatistics::finished() const {
    const std::scoped_lock lock(m_mutex);
    return m_finished;
}

double RunningStatistics::weight() const {
    const std::scoped_lock lock(m_mutex);
    return static_cast<double>(m_weight);
}

std::vector<EnsembleMap> RunningStatistics::maps(std::size_t layer) const {
    const EnsemblePlan& plan = m_model->plan;
    std::vector<EnsembleMap> maps;
    for (WaveMap& map : mapsOf(*m_model->baseModel, layer)) {
        if (map.product == Product::MaxHeight)
            map.quantity.description = "Maximum height";
        if (map.product == Product::Arrival)
            map.quantity.description.replace(0, std::string_view("Arrival time").size(), "Earliest arrival");
        maps.push_back({Kind::Envelope, map.quantity, 0, maps.size()});
    }
    const auto addEach = [&](Kind kind, const std::vector<double>& levels, std::string_view name, std::string_view text,
                             const char* unit) {
        for (std::size_t index = 0; const double level : levels)
            maps.push_back({kind,
                            {fmt::format(fmt::runtime(name), level), fmt::format(fmt::runtime(text), level), unit},
                            level,
                            index++});
    };
    addEach(Kind::Percentile, plan.percentiles, "height_p{}", "Height at percentile {}", "m");
    addEach(Kind::ReturnHeight, plan.returnPeriodsYears, "height_{}yr", "Height once in {} years", "m");
    addEach(Kind::Probability, plan.thresholdsMetres, "probability_{}m", "Probability of over {} m", "1");
    if (m_model->members.hasRates())
        addEach(Kind::AnnualRate, plan.thresholdsMetres, "annual_rate_{}m", "Annual rate of over {} m", "yr-1");
    if (m_model->baseModel->wetsAndDries(layer))
        maps.push_back({Kind::Flooding, {"flood_probability", "Probability of flooding", "1"}});
    maps.push_back({Kind::Least, {"least_height", "Lowest member's height", "m"}});
    maps.push_back({Kind::HighestMember, {"highest_member", "Highest member", ""}});
    return maps;
}

std::vector<float> RunningStatistics::percentile(const LayerStatistics& statistics, double percent) const {
    return statistics.heightExceededBy((100 - percent) * weight() / 100);
}

std::vector<float> RunningStatistics::returnHeight(const LayerStatistics& statistics, double years) const {
    return statistics.heightExceededBy(1 / years / m_model->members.ratePerWeight());
}

std::vector<float> RunningStatistics::map(std::size_t layer, const std::string& name) const {
    const std::vector<EnsembleMap> all = maps(layer);
    const auto map = std::ranges::find(all, name, [](const EnsembleMap& each) { return each.quantity.name; });
    if (map == all.end())
        return {};
    const LayerStatistics& statistics = m_layers[layer];
    switch (map->kind) {
    case Kind::Envelope: return statistics.envelope(map->index);
    case Kind::Percentile: return percentile(statistics, map->level);
    case Kind::ReturnHeight: return returnHeight(statistics, map->level);
    case Kind::Probability: return statistics.weightAbove(map->index, 1 / weight());
    case Kind::AnnualRate: return statistics.weightAbove(map->index, m_model->members.ratePerWeight());
    case Kind::Least: return statistics.leastHeight();
    case Kind::HighestMember: return statistics.highestMember();
    case Kind::Flooding: break;
    }
    std::vector<float> shares = statistics.wetWeight(1 / weight());
    for (std::size_t cell = 0; cell < shares.size(); ++cell)
        if (!m_model->baseModel->isLand(layer, cell))
            shares[cell] = std::nanf("");
    return shares;
}

HazardCurves RunningStatistics::curves() const {
    const LayerStatistics& statistics = m_layers.back();
    const double total = weight();
    const std::vector<float> highest = statistics.envelope(0);
    const std::vector<float> earliest = statistics.envelope(1);
    const std::vector<float> members = statistics.highestMember();
    HazardCurves curves{m_curveHeights, {}, total * m_model->members.ratePerWeight()};
    for (std::size_t gauge = 0; gauge < highest.size(); ++gauge)
        curves.gauges.push_back(
            {highest[gauge], std::isnan(members[gauge]) ? 0 : static_cast<int>(members[gauge]), earliest[gauge]});
    const auto append = [&](std::vector<double> GaugeHazard::* list, const std::vector<float>& values) {
        for (std::size_t gauge = 0; gauge < values.size(); ++gauge)
            (curves.gauges[gauge].*list).push_back(values[gauge]);
    };
    for (const double percent : m_model->plan.percentiles)
        append(&GaugeHazard::percentileMetres, percentile(statistics, percent));
    for (const double years : m_model->plan.returnPeriodsYears)
        append(&GaugeHazard::returnMetres, returnHeight(statistics, years));
    for (std::size_t level = 0; level < m_curveHeights.size(); ++level) {
        std::vector<float> shares = statistics.weightAbove(level, 1 / total);
        std::ranges::replace_if(shares, [](float share) { return std::isnan(share); }, 0.0F);
        append(&GaugeHazard::exceedance, shares);
    }
    return curves;
}

std::vector<std::pair<std::size_t, std::size_t>> RunningStatistics::parts() const {
    std::vector<std::pair<std::size_t, std::size_t>> parts;
    for (std::size_t layer = 0; layer < m_layers.size(); ++layer)
        for (std::size_t part = 0; part < m_layers[layer].partCount(); ++part)
            parts.emplace_back(layer, part);
    return parts;
}

void RunningStatistics::save(const std::filesystem::path& file, const MemberFingerprints& fingerprints,
                             const std::function<void()>& first) const {
    const std::scoped_lock turn(m_turnstile);
    const std::scoped_lock adding(m_adding);
    if (m_spoilt)
        throw RunError("There is not enough memory for the ensemble's statistics.");
    first();
    const Bytes head = pack(m_checksum, m_done, sumOfFingerprints(fingerprints, m_done, version()));
    const auto all = parts();
    io::writePackedFile(file, signature, 1 + all.size(), [&](std::size_t index) {
        return index == 0 ? std::string(reinterpret_cast<const char*>(head.data()), head.size())
                          : m_layers[all[index - 1].first].savePart(all[index - 1].second);
    });
}

void RunningStatistics::restore(const std::filesystem::path& file, const MemberFingerprints& fingerprints) {
    const auto refuse = [&](const char* why) {
        throw InputError(fmt::format(
            "{} {}. Choose another folder, or discard its members, with --overwrite or from the window's Run menu.",
            file.string(), why));
    };
    const auto takeHead = [&](std::span<const std::byte> bytes) {
        Unpacker head(Bytes(bytes.begin(), bytes.end()));
        if (head.next<std::uint32_t>() != m_checksum)
            refuse("is of an ensemble with other layers, gauges, duration or thresholds");
        const auto done = head.next<std::vector<std::uint8_t>>();
        for (int member = 0; member < 8 * std::ssize(done); ++member) {
            if (!isSet(done, member))
                continue;
            if (member >= m_model->members.size())
                refuse("is of an ensemble with more members");
            m_done[member / 8] |= 1 << member % 8;
            ++m_finished;
            m_weight += m_model->members.draw(member).weight;
        }
        if (head.next<std::uint64_t>() != sumOfFingerprints(fingerprints, m_done, version()))
            refuse("holds members whose sources or rates have since changed");
        return true;
    };
    const auto all = parts();
    if (!io::readPackedFile(file, signature, 1 + all.size(), [&](std::size_t index, std::string_view bytes) {
            return index == 0 ? takeHead(std::as_bytes(std::span(bytes)))
                              : m_layers[all[index - 1].first].restorePart(all[index - 1].second, bytes);
        }))
        refuse("is damaged, or was written by another version of Lamina");
}

} // namespace lamina
