#pragma once

#include "core/io/grid/writer.h"
#include "core/session/ensemble/member.h"
#include "core/session/ensemble/model.h"
#include "core/wave/ensemble/statistics.h"

#include <atomic>
#include <deque>
#include <functional>
#include <shared_mutex>

namespace lamina {

/// One map of an ensemble's results. Its file, in the folder of each layer that has it, is named as its quantity.
struct EnsembleMap {
    enum class Kind { Envelope, Percentile, ReturnHeight, Probability, AnnualRate, Flooding, Least, HighestMember };

    Kind kind = Kind::Envelope;
    io::MapQuantity quantity;
    double level = 0;      ///< The percentile, the years or the metres.
    std::size_t index = 0; ///< Of a member's map, or of a threshold.
};

/// What the finished members say of a gauge. NaN is no value.
struct GaugeHazard {
    double highestMetres = MemberRecord::none;
    int highestMember = 0; ///< From 1.
    double earliestSeconds = MemberRecord::none;
    std::vector<double> percentileMetres; ///< As the plan lists them.
    std::vector<double> returnMetres;     ///< Likewise.
    std::vector<double> exceedance;       ///< The probability of more than each height of the curves.
};

struct HazardCurves {
    std::vector<double> heightsMetres;
    std::vector<GaugeHazard> gauges;
    double annualRate = 0; ///< Of the finished members, and so what turns a probability into a rate. Zero for none.
};

/// The statistics of the members that have finished, in whatever order. Any thread.
class RunningStatistics {
public:
    /// Throws InputError if it would not fit in memory.
    explicit RunningStatistics(std::shared_ptr<const EnsembleModel> model);

    void add(const MemberOutcome& outcome);
    [[nodiscard]] bool has(int member) const;
    [[nodiscard]] int finished() const;

    [[nodiscard]] int binsPerOctave() const { return m_binsPerOctave; }
    [[nodiscard]] std::vector<EnsembleMap> maps(std::size_t layer) const;
    /// Empty if the layer has no map of that name.
    [[nodiscard]] std::vector<float> map(std::size_t layer, const std::string& name) const;
    [[nodiscard]] HazardCurves curves() const;

    /// Of all that the members share: the layers, the gauges and which statistics are kept.
    [[nodiscard]] std::uint32_t sharedChecksum(int version) const;
    /// Whether the first release wrote that checkpoint for these layers, gauges and statistics.
    [[nodiscard]] bool isOfFormat1(const std::filesystem::path& file) const;
    /// Holds back new members meanwhile. `first` is called once they are held back. Throws RunError.
    void save(const std::filesystem::path& file, const MemberFingerprints& fingerprints,
              const std::function<void()>& first) const;
    /// Before any is added. Throws InputError if the file is damaged, or its members are not this ensemble's.
    void restore(const std::filesystem::path& file, const MemberFingerprints& fingerprints);

private:
    [[nodiscard]] int version() const { return m_model->baseModel->isFormat1 ? 1 : checksumVersion; }
    [[nodiscard]] double weight() const;
    [[nodiscard]] std::vector<float> percentile(const wave::LayerStatistics& statistics, double percent) const;
    [[nodiscard]] std::vector<float> returnHeight(const wave::LayerStatistics& statistics, double years) const;
    /// The layer, and its part.
    [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> parts() const;

    std::shared_ptr<const EnsembleModel> m_model;
    int m_binsPerOctave;
    std::vector<double> m_curveHeights;
    std::deque<wave::LayerStatistics> m_layers; ///< And then the gauges, as the cells of one more.
    std::uint32_t m_checksum = 0;

    std::atomic<bool> m_spoilt = false; ///< By a member that was added only in part.
    mutable std::mutex m_turnstile;     ///< Keeps a stream of members from starving `save`.
    mutable std::shared_mutex m_adding; ///< Shared by those who add.
    mutable std::mutex m_mutex;         ///< Guards the rest.
    std::vector<std::uint8_t> m_done;   ///< A bit for each member.
    int m_finished = 0;
    std::uint64_t m_weight = 0;
};

} // namespace lamina
