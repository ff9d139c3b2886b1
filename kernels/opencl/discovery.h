#pragma once

#include "kernels/api/device.h"
#include "kernels/opencl/bindings.h"

#include <csignal>

namespace lamina::opencl {

/// Puts the process's signal handlers back. PoCL replaces them as it starts, and its own would let a division by zero
/// anywhere in the program go on with a wrong result.
class SignalKeeper {
public:
    SignalKeeper() {
        for (int signal = 1; signal <= SIGSYS; ++signal)
            sigaction(signal, nullptr, &m_actions[signal]);
    }
    SignalKeeper(const SignalKeeper&) = delete;
    SignalKeeper& operator=(const SignalKeeper&) = delete;
    ~SignalKeeper() {
        for (int signal = 1; signal <= SIGSYS; ++signal)
            sigaction(signal, &m_actions[signal], nullptr);
    }

private:
    std::array<struct sigaction, SIGSYS + 1> m_actions{};
};

/// The devices of every platform that answers, GPUs first. Throws RunError, with the reason, if there is none.
std::vector<cl::Device> findDevices();

/// A device that cannot build OpenCL 1.2 programs, or whose driver fails, is unusable and has the reason.
DeviceInfo describe(const cl::Device& device, std::string id);

/// True for a board or an emulator of Intel's FPGA SDK, which are `fpga:N` and not `opencl:N`.
bool isFpga(const cl::Device& device);

bool isProcessor(const cl::Device& device);

} // namespace lamina::opencl
