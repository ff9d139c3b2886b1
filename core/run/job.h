#pragma once

#include "core/run/feed.h"
#include "core/run/run_control.h"
#include "core/run/timeline.h"

#include <cstdint>

namespace lamina {

/// A value that one thread replaces and another reads.
template <class Value> class Latest {
public:
    void set(Value value) {
        const std::scoped_lock lock(m_mutex);
        m_value = std::move(value);
    }
    [[nodiscard]] Value get() const {
        const std::scoped_lock lock(m_mutex);
        return m_value;
    }

private:
    mutable std::mutex m_mutex;
    Value m_value{};
};

struct Progress {
    std::string text;     ///< "Compiling for cuda:0", "1 h 20 min of 4 h".
    double fraction = -1; ///< Negative while the end is not known.
};

/// What a layer was measured to cost where it ran.
struct LayerCost {
    std::string device;
    double seconds = 0; ///< For one batch, or one top-layer step. Zero until measured.
    std::uint64_t bytes = 0;
    std::string kernel; ///< "kernel" or "kernel: variant", for a network's layer that has a choice.
};

/// What a job and its viewer share, for either workload. Any thread.
struct RunContext {
    RunControl control;
    Timeline timeline;
    Latest<Progress> progress;
    Latest<std::vector<LayerCost>> costs; ///< By layer.
    Feed<std::string> warnings;
};

/// One run of a network or a wave.
class Job {
public:
    virtual ~Job() = default;

    /// Worker thread. Returns when the work is done or the control says stop; throws if it fails.
    virtual void run(RunContext& context) = 0;
};

} // namespace lamina
