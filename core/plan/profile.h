#pragma once

#include "core/plan/host_link.h"
#include "kernels/api/device.h"
#include "kernels/api/tensor.h"

#include <optional>

namespace lamina {

/// A cost that grows with the size of a tensor.
struct Link {
    double latencySeconds = 0; ///< For each tensor.
    double secondsPerByte = 0;

    [[nodiscard]] double seconds(std::size_t tensors, std::uint64_t bytes) const {
        return latencySeconds * double(tensors) + secondsPerByte * double(bytes);
    }
};

/// One batch through one layer of the uncut model. A fused kernel's time goes to its main layer.
struct LayerTime {
    double medianSeconds = 0;
    double p95Seconds = 0;
    double unfusedSeconds = 0; ///< What it takes more when a cut parts it from the layer that it was fused with.
    bool supported = true;
    std::string objection;     ///< Why it is not supported, if that is known.
    double leavingSeconds = 0; ///< More copying, on both sides of a cut after it, if its result is wide.
};

/// A quantised model runs as it is stored, so int8 is profiled as what lies between its integer layers.
constexpr Precision floatPrecision(Precision precision) {
    return precision == Precision::Int8 ? Precision::Fp32 : precision;
}

/// One device at one precision, as measured.
struct DeviceProfile {
    DeviceInfo device;
    Precision precision = Precision::Fp32;
    std::vector<LayerTime> layers;
    double warmUpSeconds = 0; ///< Compiling and the first batch; in no other figure.
    double launchSeconds = 0; ///< Starting a stage, however small, and seeing it end.
    double wakeSeconds = 0;   ///< Handing a batch to a stage that stood idle, and getting it back.
    double switchSeconds = 0; ///< For each stage, taking a GPU from another driver that is in use and giving it back.
    double contention = 0;    ///< For a processor, the part by which it is slower while a half is in use too.
    Link upload;              ///< From the host, through which all tensors cross.
    Link download;
    Link convertIn; ///< From a plain tensor to the device's own layout and precision, which counts as computing.
    Link convertOut;
    /// A stage with this many bytes of inputs and outputs copies while it computes another batch.
    std::optional<std::uint64_t> overlapsFromBytes;
    std::optional<HostLink> link; ///< If it is on another machine, where all the above were measured.
};

/// A model's costs on some devices, which need not be those of this machine.
struct Profile {
    std::string modelChecksum;
    std::vector<Shape> inputShapes;
    std::vector<DeviceProfile> devices;
    /// What a batch of the first input takes on a link, as images. Zero if it crosses as a tensor.
    std::uint64_t imageBytes = 0;

    /// The inputs in one batch.
    [[nodiscard]] std::int64_t batch() const {
        return !inputShapes.empty() && inputShapes[0].size() > 1 ? inputShapes[0][0] : 1;
    }
};

} // namespace lamina
