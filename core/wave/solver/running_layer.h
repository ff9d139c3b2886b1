#pragma once

#include "core/run/device_thread.h"
#include "core/run/timeline.h"
#include "core/wave/setup/setup.h"
#include "core/wave/solver/strips/layout.h"

namespace lamina::wave {

class StripWorkers;
class SplitStage;

/// A layer of a simulation on its device. A nest shares its parent's thread if it shares its device, or else that of
/// a sibling; otherwise it has its own. The threads thus form a tree, and none waits for one above it. A split
/// layer is stepped by strip workers, and only gives orders on its parent's thread.
class RunningLayer {
public:
    struct Site {
        LayerLayout layout;
        const Device* device = nullptr;  ///< If the layer is whole;
        StripWorkers* workers = nullptr; ///< or else this.
    };

    /// Everything public is for the simulation's thread.
    RunningLayer(const Setup& setup, std::size_t index, Site site, RunningLayer* parent, const MapFilter* loading);
    ~RunningLayer();

    /// Does `work` with the stage, on the stage's thread, and waits.
    template <class Work> auto with(Work work) {
        return onThread([&] { return work(*m_stage); });
    }

    /// Steps the first layer, and so all of them. On a GPU that may return before they are done.
    void advance(int steps);

    /// Fills `samples` after advance.
    void takeSamples(int steps);

    void checkDivergence(float metres);
    std::optional<Divergence> findDivergence();

    /// Adds the time since the last call to `totalSeconds`, and lays it out from `start` as one step would take it:
    /// the nests, each thread's in turn, and then this layer. Returns the end.
    double account(Timeline* timeline, double start);

    /// With the nests' values where they lie.
    void read(const WaveView& view, std::vector<float>& values);

    const std::string name;
    const Grid grid;
    const Site site;
    const int stepsPerTopStep;
    std::uint64_t bytes = 0;
    std::size_t probeCount = 0;
    std::vector<float> samples; ///< A row of probes for each top-layer step of the last block; at first, for step 0.
    double totalSeconds = 0;
    std::vector<StripCost> stripCosts; ///< Of a split layer, as last accounted.

private:
    template <class Work> auto onThread(Work work) { return m_thread ? m_thread->post(work).get() : work(); }

    [[nodiscard]] bool staysOnDevice() const { return m_joined && !m_apart; }
    double& computeTime() { return m_apart ? m_apartSeconds : m_computeSeconds; }

    void expect(int topSteps, bool apart);
    void step(int steps);
    void stepWithNests();
    void stepJoinedNests();
    void gatherJoined(std::vector<RunningLayer*>& group);
    void shareJoinedTime();
    double accountStrips(Timeline* timeline, double start);
    void startSubsteps();
    void finishSubsteps();
    void paintOnto(const WaveView& parentView, std::vector<float>& values);

    std::optional<Nest> m_nest;
    int m_substeps;
    std::vector<RunningLayer*> m_nests;
    std::shared_ptr<DeviceThread> m_thread; ///< Null for the simulation's.
    std::unique_ptr<WaveStage> m_stage;
    const SplitStage* m_split = nullptr; ///< That stage, if it is one.
    std::vector<float> m_seam;           ///< From the parent, and then to it.
    double m_computeSeconds = 0;
    double m_copySeconds = 0;

    // Layers that are joined on a device run as one, and only their total time can be seen. So now and then they run
    // apart, through the host, and the total is shared out as their times were then.
    bool m_joined = false; ///< To its parent.
    bool m_apart = false;
    std::uint64_t m_advances = 0;
    double m_apartSeconds = 0; ///< In the last such advance.
    double m_apartCounted = 0; ///< The part of that which has been shared out.
};

} // namespace lamina::wave
