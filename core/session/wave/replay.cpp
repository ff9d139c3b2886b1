#include "core/session/wave/replay.h"

#include "core/io/text/json_text.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::wave {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LonLat, lon, lat)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, seconds, metres)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fault, position, depthKm, reference, lengthKm, widthKm, strike, dip, rake,
                                   slipMetres, rigidityPascals)

} // namespace lamina::wave

namespace lamina {
namespace {

using Kind = io::ReplayRecord::Kind;

/// Levels are kept to 2^-13 of the source's height: a millimetre, for ten metres.
constexpr int levelBits = 13;
/// Ground that never floods needs only to be seen.
constexpr int coarserGroundBits = 7;

/// With the notes brought up to date, since a record may have changed.
std::optional<io::ReplayRecord> lastKept(const std::filesystem::path& file, const WaveModel& model,
                                         const ReplayPlan& plan, int step) try {
    io::replaceReplayNotes(file, replayNotes(model));
    std::optional<io::ReplayRecord> last;
    for (const io::ReplayRecord& record : io::listReplay(file))
        if (record.kind == Kind::Frame && record.step <= step && plan.has(record.step))
            last = record;
    return last;
} catch (const InputError&) {
    return std::nullopt;
}

} // namespace

ReplayPlan::ReplayPlan(const WaveModel& model, int frames)
    : m_steps(model.steps), m_period(model.snapshotSteps > 0 ? model.snapshotSteps : model.steps),
      m_framesInPeriod(std::clamp<int>(static_cast<int>(std::lround(1.0 * frames * m_period / m_steps)), 1, m_period)),
      m_strides(model.layers.size(), 1) {
    std::vector<std::size_t> bySize(model.layers.size());
    std::iota(bySize.begin(), bySize.end(), 0);
    std::ranges::sort(bySize, {}, [&](std::size_t layer) { return model.grid(layer).size(); });
    std::size_t left = io::mostReplayValues;
    for (std::size_t sharing = bySize.size(); const std::size_t layer : bySize) {
        WaveView view{.window = model.grid(layer).whole()};
        while (view.size() > std::max<std::size_t>(left / sharing, 1))
            ++view.stride;
        m_strides[layer] = view.stride;
        left -= std::min(left, view.size());
        --sharing;
    }
}

int ReplayPlan::after(int step) const {
    // Frame n is at n * period / framesInPeriod, rounded up.
    const std::int64_t next = std::int64_t{step} * m_framesInPeriod / m_period + 1;
    return static_cast<int>(
        std::min<std::int64_t>((next * m_period + m_framesInPeriod - 1) / m_framesInPeriod, m_steps));
}

ReplayRecorder::ReplayRecorder(const std::filesystem::path& folder, const WaveModel& model, int frames, int step)
    : m_model(model), m_plan(model, frames),
      m_exponent(std::ilogb(std::max({model.highestSource, -model.lowestSource, 1e-6F})) - levelBits),
      m_writing(hostMemoryBytes() / 32) {
    const std::filesystem::path file = folder / replayName;
    const std::optional<io::ReplayRecord> kept = step > 0 ? lastKept(file, model, m_plan, step) : std::nullopt;
    m_writer.emplace(file, kept);
    if (kept) {
        m_lastStep = kept->step;
        return;
    }
    m_writer->add(Kind::Notes, 0, replayNotes(model));
    post(Kind::Ground, 0, 0, [&model, exponent = m_exponent] {
        std::string record;
        // Rounded down, so that no sea becomes land.
        for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
            io::packLayer(record, 1, model.layers[layer].relief->elevation,
                          exponent + (model.wetsAndDries(layer) ? 0 : coarserGroundBits), io::Rounding::Down);
        // Where it can flood, also as the earthquake left it.
        for (const wave::LayerSetup& layer : model.setup.layers)
            io::packLayer(record, 1,
                          layer.initial->equations == Equations::Linear ? std::span<const float>()
                                                                        : layer.initial->depth,
                          exponent, io::Rounding::Nearest);
        // And what starts dry below the tide, if any does.
        if (std::ranges::any_of(model.layers, [](const WaveLayer& layer) { return layer.lowland != nullptr; }))
            for (const WaveLayer& layer : model.layers)
                io::packLayer(record, 1, layer.lowland ? layer.lowland->map() : std::vector<float>(), 0,
                              io::Rounding::Nearest);
        return record;
    });
}

void ReplayRecorder::record(wave::Simulation& simulation) {
    if (std::exchange(m_lastStep, simulation.step()) == simulation.step())
        return;
    const auto blankFrame = [this] {
        std::vector<io::ReplayLayer> blank(m_model.layers.size());
        for (std::size_t layer = 0; layer < blank.size(); ++layer)
            blank[layer].values.resize(WaveView{{}, m_model.grid(layer).whole(), m_plan.stride(layer)}.size());
        return blank;
    };
    std::vector<io::ReplayLayer> layers = m_blankFrame.valid() ? m_blankFrame.get() : blankFrame();
    std::size_t bytes = 0;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        layers[layer].stride = m_plan.stride(layer);
        simulation.read(layer, {WaveField::Surface, m_model.grid(layer).whole(), layers[layer].stride},
                        layers[layer].values);
        bytes += layers[layer].values.size() * sizeof(float);
    }
    m_blankFrame = std::async(std::launch::async, blankFrame);
    post(Kind::Frame, m_lastStep, bytes, [layers = std::move(layers), exponent = m_exponent] {
        std::string record;
        for (const io::ReplayLayer& layer : layers)
            io::packLayer(record, layer.stride, layer.values, exponent, io::Rounding::Nearest);
        return record;
    });
}

/// Records are packed side by side, and written in order.
void ReplayRecorder::post(Kind kind, int step, std::size_t bytes, std::function<std::string()> pack) {
    const std::shared_future<std::string> packed = std::async(std::launch::async, std::move(pack));
    m_writing.post(bytes, [this, kind, step, packed] { m_writer->add(kind, step, packed.get()); });
}

std::string replayNotes(const WaveModel& model) {
    const nlohmann::json notes{{"faults", model.faults},
                               {"own_faults", model.scenario.source.faults.size()},
                               {"observed", model.observed},
                               {"ground_rises", model.groundRises}};
    return notes.dump();
}

void readReplayNotes(const std::string& notes, WaveModel& model) try {
    io::checkJsonText(notes, replayName);
    const auto json = nlohmann::json::parse(notes);
    json.at("faults").get_to(model.faults);
    json.at("observed").get_to(model.observed);
    model.observed.resize(model.scenario.gauges.size());
    if (json.contains("ground_rises"))
        json.at("ground_rises").get_to(model.groundRises);
    model.scenario.source.faults = model.faults;
    model.scenario.source.faults.resize(std::min(json.at("own_faults").get<std::size_t>(), model.faults.size()));
} catch (const nlohmann::json::exception&) {
    throw InputError(std::string(replayName) + " is damaged.");
}

} // namespace lamina
