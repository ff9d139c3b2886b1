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
    /// Only the first has its kernels timed at once, if the options say so, since that takes longer than the few images
    /// of most sizes.
    void provide(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs, net::EngineOptions options);

    /// Counts a batch for the engine in use. True if it has now had so many that `provide` is to time its kernels.
    [[nodiscard]] bool countBatch();

private:
    struct Use {
        double bytes = 0;
        bool tuned = false;
        std::size_t batches = 0;
    };
    struct Spare {
        std::unique_ptr<net::Engine> engine;
        Use use;
    };

    void exchange(std::unique_ptr<net::Engine>& engine, std::span<const Tensor> inputs);

    std::shared_ptr<const net::Model> m_model;
    double m_weightBytes = 0;
    bool m_hasCompiled = false;
    Use m_use;                 ///< Of the engine for the latest inputs.
    std::list<Spare> m_spares; ///< The most recently used first.
};

} // namespace lamina
