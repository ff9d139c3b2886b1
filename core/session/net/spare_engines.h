#pragma once

#include "core/net/runtime/engine.h"
#include "core/session/net/model.h"

#include <list>

namespace lamina {

/// Engines that were compiled for other sizes, kept while there is room, since photos come in a few sizes by turns.
class SpareEngines {
public:
    explicit SpareEngines(const NetModel& model);

    /// Keeps `engine`, and puts in its place one for these inputs, compiling it if need be. It is null if that throws.
    void provide(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs,
                 const net::EngineOptions& options);

private:
    struct Spare {
        std::unique_ptr<net::Engine> engine;
        double bytes;
    };

    void exchange(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs);

    std::shared_ptr<const net::Model> m_model;
    double m_weightBytes = 0;
    double m_bytesInUse = 0;   ///< Of the engine for the latest inputs.
    std::list<Spare> m_spares; ///< The most recently used first.
};

} // namespace lamina
