#include "kernels/host/host.h"

#include "kernels/host/user_folder.h"

#include "kernels/host/free_memory.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>

namespace lamina {

std::uint64_t hostMemoryBytes() {
    static const std::uint64_t bytes = hostMemoryRoom().totalBytes;
    return bytes;
}

namespace {

std::vector<int>& allowedProcessors() {
    static auto processors = [] {
        cpu_set_t allowed;
        sched_getaffinity(getpid(), sizeof allowed, &allowed);
        std::vector<int> result;
        for (int processor = 0; processor < CPU_SETSIZE; ++processor)
            if (CPU_ISSET(processor, &allowed))
                result.push_back(processor);
        return result;
    }();
    return processors;
}

} // namespace

const std::vector<int>& hostProcessors() {
    return allowedProcessors();
}

void keepProcessors(std::vector<int> processors) {
    confineThreadTo(allowedProcessors() = std::move(processors));
}

void confineThreadTo(std::span<const int> processors) {
    cpu_set_t set{};
    for (const int processor : processors)
        CPU_SET(processor, &set);
    sched_setaffinity(0, sizeof set, &set);
}

std::vector<std::string> coreUnits(std::size_t first, std::size_t count) {
    std::vector<std::string> units;
    for (std::size_t core = first; core < first + count; ++core)
        units.push_back(fmt::format("core {}", core));
    return units;
}

std::filesystem::path cacheFolder() {
    return userFolder("XDG_CACHE_HOME", ".cache");
}

std::filesystem::path programFolder() {
    Dl_info symbol{};
    link_map* binary = nullptr;
    dladdr1(reinterpret_cast<void*>(&allowedProcessors), &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
    // The program itself has no name there.
    return (*binary->l_name != '\0' ? std::filesystem::weakly_canonical(binary->l_name)
                                    : std::filesystem::read_symlink("/proc/self/exe"))
        .parent_path();
}

} // namespace lamina
