#pragma once

#include "kernels/api/device.h"
#include "kernels/api/wave/stage.h"

#include <array>

namespace lamina::wave {

/// The ways in which a layer is stepped, which differ in cost.
enum class StepKind {
    LinearPasses, ///< Several steps in each pass through memory.
    LinearSingle, ///< Near seams, sponges and wave makers.
    LinearTracked,
    LinearDispersive,
    Nonlinear,
    NonlinearTracked, ///< With products besides the highest surface and one arrival.
    NonlinearTerms,   ///< With dispersion or second-order advection.
};
inline constexpr int stepKindCount = 7;

StepKind stepKindOf(const WaveStageSpec& spec);

/// What a device was measured to take.
struct DeviceSpeed {
    struct Point {
        double cells = 0;
        double seconds = 0;
    };

    DeviceInfo device;
    std::array<std::vector<Point>, stepKindCount> steps; ///< Two or more for each kind, by size.
    double seamSeconds = 0;                              ///< To send or take one message, and wait for it.
    double handOffSeconds = 0;                           ///< To pass work to its thread and hear back.
    double secondsPerByte = 0;                           ///< Between its memory and a message.
    bool timedWhileBusy = false;

    /// Linear between the points, and at the last one's rate beyond it.
    [[nodiscard]] double stepSeconds(StepKind kind, double cells) const;
};

/// Times the device on a thread of its own, or recalls that from the tuning cache. Any thread. Throws
/// OutOfDeviceMemory if not even small seas fit.
DeviceSpeed measureSpeed(const Device& device);

} // namespace lamina::wave
