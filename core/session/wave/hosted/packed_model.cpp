#include "core/session/wave/hosted/packed_model.h"

#include "core/io/scenario/file.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/wave/setup/land/sills.h"
#include "core/wave/source/gridded_pressure.h"
#include "core/wave/source/pulse_pressure.h"

namespace lamina::wave {

template <class Archive> void serialize(Archive& archive, ReliefRequest& request) {
    archive(static_cast<ReliefFile&>(request), request.extent, request.cellSize, request.overlays, request.fillHoles,
            request.sampling);
}

// The air's pressure is made anew from what follows the model.
template <class Archive> void save(Archive& /*archive*/, const std::shared_ptr<const AirPressure>& /*air*/) {}
template <class Archive> void load(Archive& /*archive*/, std::shared_ptr<const AirPressure>& /*air*/) {}

} // namespace lamina::wave

namespace lamina {
namespace {

std::shared_ptr<const wave::AirPressure> readPressureFrames(Unpacker& packed) {
    Grid map;
    double cellMetres = 0;
    std::vector<double> seconds;
    packed.read(map, cellMetres, seconds);
    remote::requireSound(!seconds.empty() && std::ranges::is_sorted(seconds), "air pressure");
    const auto frames = std::make_shared<std::vector<std::vector<float>>>(seconds.size());
    for (std::vector<float>& frame : *frames) {
        packed.read(frame);
        remote::requireSound(!frame.empty() && frame.size() == map.size(), "air pressure");
    }
    return std::make_shared<wave::GriddedPressure>(
        map, cellMetres, seconds, [frames](std::size_t frame) { return (*frames)[frame]; },
        [](const std::vector<float>&) {});
}

bool fitsItsGrid(const WaveLayer& layer, const wave::LayerSetup& setup) {
    if (!layer.relief || !layer.displacement || !setup.initial)
        return false;
    const wave::InitialState& initial = *setup.initial;
    const Grid& grid = initial.grid;
    const auto whole = [&](const auto& values) { return values.size() == grid.size(); };
    const auto wholeOrNone = [&](const auto& values) { return values.empty() || whole(values); };
    const auto covers = [&](CellWindow window, const std::vector<float>& values) {
        return values.size() == window.size() && (values.empty() || wave::overlap(window, grid.whole()) == window);
    };
    return grid.nx > 0 && grid.ny > 0 && layer.relief->grid.whole() == grid.whole() && whole(layer.relief->elevation) &&
           whole(*layer.displacement) && whole(initial.depth) && whole(initial.surface) &&
           wholeOrNone(initial.velocityEast) && wholeOrNone(initial.velocityNorth) &&
           (setup.manning.size() == 1 || wholeOrNone(setup.manning)) &&
           (!layer.lowland || whole(layer.lowland->cells)) &&
           (!setup.arrivalFloor || covers(setup.arrivalFloor->window, setup.arrivalFloor->metres)) &&
           std::ranges::all_of(setup.crests, [&](const Crest& crest) { return grid.whole().contains(crest.cell); }) &&
           std::ranges::all_of(setup.motions, [&](const FloorMotion& motion) {
               return covers(motion.window, motion.ground) &&
                      (motion.surface.empty() || covers(motion.window, motion.surface));
           });
}

void requirePossible(const WaveModel& model) {
    const std::size_t layers = model.layers.size();
    const std::size_t gauges = model.setup.gauges.size();
    remote::requireSound(layers > 0 && model.setup.layers.size() == layers && model.scenario.layers.size() == layers &&
                             model.scenario.gauges.size() == gauges && model.observed.size() == gauges &&
                             model.groundRises.size() == gauges && model.recordReadings.size() == gauges &&
                             model.steps >= 0 && model.snapshotSteps >= 0,
                         "a scenario");
    for (std::size_t layer = 0; layer < layers; ++layer) {
        const std::optional<wave::Nest>& nest = model.setup.layers[layer].nest;
        remote::requireSound(fitsItsGrid(model.layers[layer], model.setup.layers[layer]) &&
                                 (nest ? static_cast<std::size_t>(nest->parent) < layer : layer == 0),
                             "a layer");
        remote::requireSound(io::canNameLayer(model.scenario.layers[layer].name), "a layer's name");
    }
    for (const wave::GaugeSite& site : model.setup.gauges)
        for (const wave::GaugeSite::Share& share : site.shares)
            remote::requireSound(site.layer < layers && model.grid(site.layer).whole().contains(share.cell), "a gauge");
}

} // namespace

void writeWaveModel(cereal::BinaryOutputArchive& archive, const WaveModel& model) {
    const auto* gridded = dynamic_cast<const wave::GriddedPressure*>(model.setup.air.get());
    archive(model, setupChecksum(model), gridded != nullptr);
    if (!gridded)
        return;
    archive(gridded->map(), gridded->cellMetres(), gridded->seconds());
    for (std::size_t frame = 0; frame < gridded->seconds().size(); ++frame)
        archive(gridded->pascals(frame));
}

std::shared_ptr<const WaveModel> readWaveModel(Unpacker& packed) {
    const auto model = std::make_shared<WaveModel>();
    packed.read(*model);
    model->knownChecksum = packed.next<std::uint64_t>();
    requirePossible(*model);
    if (packed.next<bool>())
        model->setup.air = readPressureFrames(packed);
    else if (const std::optional<wave::PressurePulse>& pulse = model->scenario.source.pressure)
        model->setup.air = std::make_shared<wave::PulsePressure>(*pulse, model->grid());
    return model;
}

Bytes packScenario(const wave::Scenario& scenario) {
    return pack(scenario);
}

wave::Scenario unpackScenario(Bytes packed) {
    return Unpacker(std::move(packed)).next<wave::Scenario>();
}

} // namespace lamina
