#include "core/session/wave/hosted/messages.h"

#include "core/remote/compression.h"
#include "core/remote/message.h"
#include "core/remote/numbers.h"

namespace lamina {
namespace {

using remote::requireSound;

struct PackedPatch {
    WaveView view;
    Bytes numbers; ///< None for a layer that is not shown.
};

constexpr std::size_t halfBytes = 2;

} // namespace

Bytes packFrame(const WaveFrame& frame) {
    std::vector<PackedPatch> patches;
    for (const auto& [view, values] : frame.layers)
        patches.push_back({view, values.empty()
                                     ? Bytes()
                                     : remote::compress(remote::encodeNumbers(values, LinkFormat::Fp16), halfBytes)});
    return pack(frame.seconds, patches);
}

WaveFrame unpackFrame(Bytes packed, const WaveModel& model) {
    constexpr std::size_t mostViewsOfLayer = 16;
    WaveFrame frame;
    std::vector<PackedPatch> patches;
    Unpacker(std::move(packed)).read(frame.seconds, patches);
    requireSound(frame.seconds >= 0 && frame.seconds <= (model.steps + 0.25) * model.setup.stepSeconds &&
                     patches.size() % model.layers.size() == 0 &&
                     patches.size() / model.layers.size() <= mostViewsOfLayer,
                 "a frame");
    for (const auto& [view, numbers] : patches) {
        const std::size_t layer = frame.layers.size() % model.layers.size();
        std::vector<float>& values =
            frame.layers.emplace_back(WaveFrame::Patch{numbers.empty() ? WaveView() : view}).values;
        if (numbers.empty())
            continue;
        requireSound(canShow(model, layer, view), "a frame");
        values.resize(view.size());
        remote::decodeNumbers(remote::expand(numbers, sizeof(float) * values.size() + 1, halfBytes), values);
    }
    return frame;
}

void requireNewsOf(const WaveModel& model, const RunNews& news) {
    const std::size_t layers = model.layers.size();
    const std::size_t gauges = model.setup.gauges.size();
    const wave::GaugeRows& rows = news.gauges;
    requireSound(rows.firstStep >= 0 && rows.steps >= 0 && rows.steps <= model.steps + 1 - rows.firstStep &&
                     rows.metres.size() == gauges * rows.steps,
                 "gauges");
    requireSound(news.costs.empty() || news.costs.size() == layers, "times");
    requireSound(news.measured.layerSeconds.empty(), "times");
    for (const StagePerformance& stage : news.measured.stages)
        requireSound(stage.firstLayer <= stage.lastLayer && stage.lastLayer < layers && !stage.devices.empty(),
                     "times");
    for (const StripPerformance& strip : news.measured.strips)
        requireSound(strip.layer < layers, "times");
    for (const Span& span : news.spans)
        requireSound(span.activity >= Activity::Prepare && span.activity <= Activity::Wait &&
                         std::isfinite(span.endSeconds - span.startSeconds - news.clockSeconds),
                     "times");
    const WaveSummary& summary = news.summary;
    if (summary.status.empty())
        return;
    requireSound(summary.layers.size() == layers && summary.gauges.size() == gauges &&
                     summary.crests.size() == gauges && summary.asRecorded.size() == gauges && summary.steps >= 0 &&
                     summary.steps <= model.steps && (summary.volume || summary.status == "failed"),
                 "a summary");
    for (const WaveLayerSummary& layer : summary.layers)
        requireSound(!layer.layout.strips.empty() &&
                         (layer.strips.empty() || layer.strips.size() == layer.layout.strips.size()),
                     "a summary");
}

} // namespace lamina
