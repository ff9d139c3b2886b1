#include "kernels/host/threads.h"

#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace lamina {
namespace {

std::atomic<int> threadLimit = 0;

} // namespace

std::size_t hostThreads() {
    // It may be a list, for nested teams. OpenMP itself warns of one that it cannot read.
    static const long fromEnvironment = [] {
        const char* text = std::getenv("OMP_NUM_THREADS");
        return text ? std::strtol(text, nullptr, 10) : 0;
    }();
    const long given = threadLimit;
    const long wanted = given > 0 ? given : fromEnvironment;
    return wanted > 0 ? std::min<std::size_t>(wanted, hostProcessors().size()) : hostProcessors().size();
}

void limitThreads(int threads) {
    if (threads < 0)
        throw InputError("The number of threads cannot be negative.");
    threadLimit = threads;
}

std::string threadLimitText() {
    return hostThreads() < hostProcessors().size() ? " threads " + std::to_string(hostThreads()) : "";
}

} // namespace lamina
