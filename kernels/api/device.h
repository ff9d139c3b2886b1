#pragma once

#include "kernels/api/error.h"
#include "kernels/api/precision.h"
#include "kernels/api/wave/loads.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace lamina {

namespace net {
struct Graph;
struct Value;
} // namespace net
struct FaultSum;
class NetStage;
struct NetStageSpec;
struct Vector3;
class WaveStage;
struct WaveStageSpec;

enum class AutoChoice : std::uint8_t {
    Never,
    Fallback,
    Preferred, ///< While it has room. Its driver starts whenever a layer is `auto`.
};

/// How a back end's devices work. Code above the back ends asks these, and never which back end it has.
struct Capabilities {
    const char* backEnd = ""; ///< Its name in a stored profile, by which the rest is found again.
    bool runsWaves = true;
    bool usesHostMemory = false;
    bool usesThreadTeam = false; ///< It computes on the OpenMP team of the thread that it has adopted.
    bool keepsSeams = false;     ///< A seam between two of its own layers never leaves it.
    bool fusesItself = false;    ///< It takes a network's nodes as they were lowered.
    bool takesOnnx = false;      ///< It takes whole layers as the model stores them, and so has the most operators.
    bool fixedPoint = false;     ///< As an FPGA board: it runs only quantised layers, and holds them as bytes.
    bool onlyForChecks = false;  ///< Too slow to be timed unless it is asked for.
    AutoChoice autoChoice = AutoChoice::Never;
    int concurrentMembers = 1;   ///< The most of an ensemble that it gains from running at once.
    bool preparesImages = false; ///< Its stages have `uploadRows`.
};

struct DeviceInfo {
    std::string id; ///< As `--place` takes it: `cpu`, `cuda:0`.
    std::string name;
    Capabilities capabilities;
    bool usable = true;
    std::string reason;                ///< Why it is not usable.
    std::vector<std::string> hardware; ///< Devices that have a unit in common slow each other down.
    std::uint64_t memoryBytes = 0;
    std::vector<Precision> precisions{Precision::Fp32}; ///< Those in which it runs networks; none if it cannot.
    bool hasDoubles = true;
    bool isPart = false;      ///< Of another device, as a half of the processor is.
    std::string timingCaveat; ///< "emulated" or "modelled", if its times are not those of the real hardware.
    /// The multiply-adds in a batch from which a larger one gains little. Zero if only a user is to choose one.
    double batchMacs = 0;
};

/// Does the least work that a GPU can, and waits for it. Empty for a processor.
using Ping = std::function<void()>;

/// A device has too little memory free for its work, which may yet fit another.
class OutOfDeviceMemory : public RunError {
public:
    using RunError::RunError;
};

/// A back end on one piece of hardware. Any thread may call it; a stage belongs to the thread that compiled it.
class Device {
public:
    explicit Device(DeviceInfo info) : m_info(std::move(info)) {}
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    [[nodiscard]] const DeviceInfo& info() const { return m_info; }

    /// Gives the calling thread to this device (its cores, or its GPU). Call before compiling or running a stage.
    virtual void adoptThread() const {}

    /// What other programs have left of its memory; all of it, if the driver does not tell.
    [[nodiscard]] virtual std::uint64_t freeBytes() const { return m_info.memoryBytes; }

    /// For a LoadMeter. It needs no adoptThread.
    [[nodiscard]] virtual Ping ping() const { return {}; }

    /// For each node of an uncut, unfused graph, why this device cannot run it. Empty if it runs all.
    [[nodiscard]] virtual std::vector<std::string> objections(const net::Graph& /*graph*/) const { return {}; }

    /// For one that takes ONNX: the types and shapes of a serialised model's outputs. Throws InputError if it cannot
    /// run the model.
    [[nodiscard]] virtual std::vector<net::Value> describeOutputs(const std::string& model) const;

    /// Both throw InputError for work that the device cannot do, and RunError when its driver fails.
    [[nodiscard]] virtual std::unique_ptr<NetStage> compile(const NetStageSpec& spec) const = 0;
    [[nodiscard]] virtual std::unique_ptr<WaveStage> compile(const WaveStageSpec& spec) const = 0;

    /// For a layer that is split, whose stages cannot run it. Only the processor has this.
    [[nodiscard]] virtual RunFilter compileFilter(const MapFilter& /*filter*/) const { return {}; }

    /// Waits for the result, which is the same on every device. It needs `hasDoubles`, but not adoptThread.
    [[nodiscard]] virtual std::vector<Vector3> sumFaults(const FaultSum& sum) const = 0;

private:
    DeviceInfo m_info;
};

/// What a back end finds on this machine.
struct Discovery {
    std::vector<std::unique_ptr<Device>> devices;
    std::vector<DeviceInfo> unusable;
};

} // namespace lamina
