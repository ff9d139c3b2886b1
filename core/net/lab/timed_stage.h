#pragma once

#include "core/net/lab/test_problem.h"
#include "core/run/run_control.h"
#include "kernels/api/device.h"
#include "kernels/api/net/stage.h"

namespace lamina::lab {

/// Work compiled as an ordinary stage. It belongs to the device's thread, and throws Cancelled when asked to stop.
class TimedStage {
public:
    /// An empty `pin` leaves the choice to the device. Throws InputError if the device or the kernel refuses the work.
    TimedStage(const Device& device, const Work& work, Precision precision, const std::string& pin,
               const RunControl& control);

    [[nodiscard]] KernelChoice choice() const { return m_stage->kernels(m_firstProduct); }
    [[nodiscard]] bool hasConcurrentStreams() const { return m_stage->hasConcurrentStreams(); }

    /// Needs to come before `time`.
    void compute();
    [[nodiscard]] std::vector<Values> outputs();

    /// The seconds of each pass through its kernels in about a quarter of a second, ascending.
    [[nodiscard]] std::vector<double> time(bool concurrent = false);

private:
    void stopIfAsked() const;

    const Work& m_work;
    const RunControl& m_control;
    std::unique_ptr<NetStage> m_stage;
    std::vector<std::size_t> m_timedNodes;
    std::size_t m_firstProduct = 0;
};

/// An FPGA computes networks only in int8, although it takes and gives fp32.
bool computesIn(const DeviceInfo& device, Precision precision);

Work workFor(const DeviceInfo& device, const TestProblem& testProblem, bool oneLaunch = false);

} // namespace lamina::lab
