#include "kernels/ort/library.h"

#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <regex>

namespace lamina::ort {
namespace {

constexpr unsigned interfaceVersion = 24;

struct EntryPoints {
    void* const* (*functions)(unsigned version);
    const char* (*version)();
};

void* const* functions = nullptr;
Environment* soleEnvironment = nullptr; // Never released: sessions may outlive any owner.

/// Lamina's own copy if there is one, and else the system's.
std::filesystem::path libraryFile() {
    constexpr const char* name = "libonnxruntime.so.1";
    if (const char* chosen = std::getenv("LAMINA_ONNXRUNTIME"))
        return chosen;
    for (const auto& folder : {programFolder(), programFolder().parent_path() / "lib" / "lamina"})
        if (std::filesystem::exists(folder / name))
            return folder / name;
    return name;
}

} // namespace

std::string load() {
    // Microsoft's builds report each model that they open, and start to before any call can stop them.
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    void* library = dlopen(libraryFile().c_str(), RTLD_LAZY | RTLD_LOCAL);
    auto* entry = library ? reinterpret_cast<const EntryPoints* (*)()>(dlsym(library, "OrtGetApiBase")) : nullptr;
    if (!entry)
        throw RunError(fmt::format("ONNX Runtime did not load ({}). Add the package lamina-onnxruntime, or name its "
                                   "library in LAMINA_ONNXRUNTIME.",
                                   dlerror()));
    std::string version = entry()->version();
    functions = entry()->functions(interfaceVersion);
    if (!functions)
        throw RunError(
            fmt::format("ONNX Runtime is of version {}, and Lamina needs 1.{} or later.", version, interfaceVersion));
    constexpr int onlyFatalMessages = 4; // It would print what it also returns.
    createEnvironment(onlyFatalMessages, "Lamina", &soleEnvironment);
    disableTelemetry(soleEnvironment);
    return version;
}

const Environment* environment() {
    return soleEnvironment;
}

void* functionAt(int place) {
    return functions[place];
}

void check(Status* status) {
    if (!status)
        return;
    static const std::regex sourcePlace(R"(/onnxruntime_src/\S+ [^\n]{0,600}?\)( const)? )");
    std::string message = std::regex_replace(errorMessage(status), sourcePlace, "");
    releaseStatus(status);
    message.erase(message.find_last_not_of(" .\n") + 1);
    throw InputError(fmt::format("ONNX Runtime says: {}.", message));
}

// clang-format off
void Release::operator()(MemoryInfo* object) const { Function<94, void(MemoryInfo*)>()(object); }
void Release::operator()(Session* object) const { Function<95, void(Session*)>()(object); }
void Release::operator()(Value* object) const { Function<96, void(Value*)>()(object); }
void Release::operator()(RunOptions* object) const { Function<97, void(RunOptions*)>()(object); }
void Release::operator()(TypeInfo* object) const { Function<98, void(TypeInfo*)>()(object); }
void Release::operator()(TensorInfo* object) const { Function<99, void(TensorInfo*)>()(object); }
void Release::operator()(Options* object) const { Function<100, void(Options*)>()(object); }
// clang-format on

} // namespace lamina::ort
