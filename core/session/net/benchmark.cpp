#include "core/net/runtime/engine.h"
#include "core/session/net/boards.h"
#include "core/session/net/items.h"
#include "core/session/net/sample.h"

#include <algorithm>

namespace lamina {

NetTiming benchmarkModel(const NetModel& model, const NetSettings& settings, int runs) {
    requireRealPlacement(settings);
    const std::vector<Tensor> inputs = sampleInputs(model, settings);
    NetTiming timing{.inputShapes = shapesOf(inputs)};
    net::Engine engine(model.source, inputs,
                       {.placement = settings.placement,
                        .precision = settings.precision,
                        .kernels = settings.kernels,
                        .images = sendsImages(settings)});
    const net::Pipeline::Fill fill = sampleFill(model, settings, inputs);
    if (runs == 0)
        runs = static_cast<int>(std::clamp(2 / engine.pipeline().benchmark(fill, 1).front(), 3.0, 1000.0));
    timing.seconds = engine.pipeline().benchmark(fill, runs);
    timing.periodSeconds = engine.pipeline().benchmarkPeriod(runs);
    std::ranges::sort(timing.seconds);
    timing.placement = engine.placement();
    return timing;
}

} // namespace lamina
