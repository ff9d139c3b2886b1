#include "core/session/scenario/land.h"

#include "core/io/grid/polygons.h"
#include "core/io/grid/reader.h"
#include "core/wave/setup/land/lowland.h"
#include "core/wave/setup/land/sills.h"

namespace lamina {
namespace {

using namespace wave;

FineRelief fineReliefOf(const WaveModel& model, std::size_t index) {
    const Relief& relief = *model.layers[index].relief;
    return {relief, [&relief, &request = model.scenario.layers[index].bathymetry](const Grid& samples) {
                return io::readFineRelief(request, relief, samples);
            }};
}

bool hasSameSills(const WaveModel& model, const WaveModel& earlier, std::size_t index) {
    if (index >= earlier.layers.size() || !earlier.layers[index].sills ||
        earlier.layers[index].relief != model.layers[index].relief ||
        earlier.scenario.tideMetres != model.scenario.tideMetres)
        return false;
    const std::optional<Nest>& nest = model.setup.layers[index].nest;
    return nest == earlier.setup.layers[index].nest &&
           (!nest || (earlier.layers[nest->parent].relief == model.layers[nest->parent].relief &&
                      earlier.layers[nest->parent].sills == model.layers[nest->parent].sills));
}

std::shared_ptr<const Sills> sillsOf(const WaveModel& model, const WaveModel* earlier, std::size_t index) {
    if (!model.wetsAndDries(index) || !model.scenario.layers[index].keepsCrests ||
        model.scenario.numerics() != Numerics::Usual)
        return nullptr;
    if (earlier && hasSameSills(model, *earlier, index))
        return earlier->layers[index].sills;
    const FineRelief fine = fineReliefOf(model, index);
    auto sills = std::make_shared<Sills>(findSills(fine, model.scenario.tideMetres));
    if (const std::optional<Nest>& nest = model.setup.layers[index].nest) {
        static const Sills none;
        const Sills* parents = model.layers[nest->parent].sills.get();
        sills->seamCrests = findSeamCrests(fine, *sills, *nest, fineReliefOf(model, nest->parent),
                                           parents ? *parents : none, model.scenario.tideMetres);
    }
    return sills;
}

} // namespace

void readOutlines(WaveModel& model, const WaveModel* earlier) {
    if (earlier && earlier->scenario.polygons == model.scenario.polygons &&
        earlier->layers.front().relief == model.layers.front().relief) {
        model.outlines = earlier->outlines;
        return;
    }
    for (const Polygon& polygon : model.scenario.polygons)
        model.outlines.push_back(polygon.file.empty() ? std::vector(1, Outline{polygon.points})
                                                      : io::readPolygons(polygon.file, *model.layers.front().relief));
}

void settleLand(WaveModel& model, const WaveModel* earlier) {
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        WaveLayer& layer = model.layers[index];
        // Water that was taken over from the earlier model is drained anew, since other layers decide what is reached.
        if (const std::shared_ptr<const Lowland> lowland = std::exchange(layer.lowland, nullptr)) {
            model.setup.layers[index].initial = lowland->filled;
            layer.displacement = lowland->filledDisplacement;
        }
        layer.sills = sillsOf(model, earlier, index);
    }
    drainLowland(model, earlier);
}

} // namespace lamina
