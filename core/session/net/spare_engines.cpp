#include "core/session/net/spare_engines.h"

#include "core/device/devices.h"
#include "kernels/host/free_memory.h"

#include <algorithm>

namespace lamina {
namespace {

constexpr std::size_t mostSpares = 8;
constexpr std::size_t batchesWorthTuning = 32;
constexpr double mostSpareBytes = 2.0 * (1 << 30);
/// About what the maps of a vision model take at once, as a multiple of its input.
constexpr double mapsPerInput = 32;

/// Little enough that no device is crowded.
double spareRoom(const Placement& placement) {
    double room = std::min(mostSpareBytes, static_cast<double>(hostMemoryRoom().freeBytes) / 4);
    std::set<std::string> ids;
    for (const Assignment& assignment : placement)
        ids.insert(assignment.devices.begin(), assignment.devices.end());
    for (const std::string& id : ids)
        if (const std::uint64_t bytes = requireDevice(id).info().memoryBytes; bytes > 0)
            room = std::min(room, static_cast<double>(bytes) / 8);
    return room;
}

} // namespace

SpareEngines::SpareEngines(const NetModel& model) : m_model(model.source) {
    for (const LayerInfo& layer : model.layers)
        m_weightBytes += 2.0 * sizeof(float) * static_cast<double>(layer.parameters); // Folded, and packed.
}

void SpareEngines::exchange(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs) {
    Spare last{std::move(engine), std::exchange(m_use, {m_weightBytes})};
    for (const Tensor& input : inputs)
        m_use.bytes += mapsPerInput * sizeof(float) * static_cast<double>(elementCount(input.shape));
    const auto fitting =
        std::ranges::find_if(m_spares, [&](const Spare& spare) { return spare.engine->accepts(inputs); });
    if (fitting != m_spares.end()) {
        engine = std::move(fitting->engine);
        m_use = fitting->use;
        m_spares.erase(fitting);
    }
    if (!last.engine)
        return;
    double room = spareRoom(last.engine->placement());
    m_spares.push_front(std::move(last));
    std::size_t count = 0;
    m_spares.remove_if([&](const Spare& spare) {
        const bool kept = spare.use.bytes <= room && ++count <= mostSpares;
        room -= kept ? spare.use.bytes : 0;
        return !kept;
    });
}

void SpareEngines::provide(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs,
                           net::EngineOptions options) {
    const bool again = engine && engine->accepts(inputs);
    if (again)
        engine.reset();
    else
        exchange(engine, inputs);
    if (!engine)
        options.tune = m_use.tuned = again || (options.tune && !m_hasCompiled);
    while (!engine) {
        try {
            engine = std::make_unique<net::Engine>(m_model, inputs, options);
            m_hasCompiled = true;
        } catch (const std::runtime_error&) { // They may have the memory that it lacks.
            if (std::exchange(m_spares, {}).empty())
                throw;
        }
    }
}

bool SpareEngines::countBatch() {
    return ++m_use.batches > batchesWorthTuning && !m_use.tuned;
}

} // namespace lamina
