#pragma once

#include "core/net/lab/results.h"
#include "core/run/job.h"
#include "kernels/api/device.h"

namespace lamina::lab {

struct Request {
    Problem problem;
    std::vector<std::string> devices;
    bool variants = false; ///< A row for every tile shape and algorithm, and not only for each kernel's fastest.
    bool ceilings = true;
};

/// Runs, checks and times every kernel of each device, and then measures the devices' ceilings. What a device or a
/// kernel cannot do becomes a row that says so.
class KernelBenchmark final : public Job {
public:
    /// Throws InputError for a problem that fails its check.
    explicit KernelBenchmark(Request request);

    void run(RunContext& context) override;

    Latest<Results> results; ///< So far. Rows are only ever added.

private:
    Request m_request;
};

/// Whether the lab takes a device unasked: any that runs networks, but for the reference and the processor's halves.
bool isUsualDevice(const DeviceInfo& device);
/// Whether it has kernels of Lamina's choosing, which the lab can time.
bool hasKernels(const DeviceInfo& device);

} // namespace lamina::lab
