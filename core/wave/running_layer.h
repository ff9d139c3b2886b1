#pragma once

#include "core/run/device_thread.h"
#include "core/run/timeline.h"
#include "core/wave/setup.h"

namespace lamina::wave {

/// A layer of a simulation on its device. A nest shares its parent's thread if it shares its device, or else that of
/// a sibling; otherwise it has its own. The threads thus form a tree, and none waits for one above it.
class RunningLayer {
public:
    /// Everything public is for the simulation's thread.
    RunningLayer(const Setup& setup, std::size_t index, const Device& device, RunningLayer* parent);
    RunningLayer(const RunningLayer&) = delete;
    RunningLayer& operator=(const RunningLayer&) = delete;
    ~RunningLayer();

    /// Does `work` with the stage, on the stage's thread, and waits.
    template <class Work> auto with(Work work) {
        return onThread([&] { return work(*m_stage); });
    }

    /// Steps the first layer, and so all of them.
    void advance(int steps);

    /// Fills `samples` after advance.
    void takeSamples(int steps);

    std::optional<Runaway> findRunaway(float metres);

    /// Adds the time since the last call to `totalSeconds`, and lays it out from `start` as one step would take it:
    /// the nests, each thread's in turn, and then this layer. Returns the end.
    double account(Timeline* timeline, double start);

    /// With the nests' values where they lie.
    void read(const WaveView& view, std::vector<float>& values);

    const std::string name;
    const Grid grid;
    const Device& device;
    const int stepsPerTopStep;
    const std::uint64_t bytes;
    std::size_t probeCount = 0;
    std::vector<float> samples; ///< A row of probes for each top-layer step of the last block; at first, for step 0.
    double totalSeconds = 0;

private:
    template <class Work> auto onThread(Work work) { return m_thread ? m_thread->post(work).get() : work(); }

    void stepWithNests();
    void startSubsteps();
    void finishSubsteps();
    void paintOnto(const WaveView& parentView, std::vector<float>& values);

    std::optional<Nest> m_nest;
    int m_substeps;
    std::vector<RunningLayer*> m_nests;
    std::shared_ptr<DeviceThread> m_thread; ///< Null for the simulation's.
    std::unique_ptr<WaveStage> m_stage;
    std::vector<float> m_seam; ///< From the parent, and then to it.
    double m_computeSeconds = 0;
    double m_copySeconds = 0;
};

} // namespace lamina::wave
