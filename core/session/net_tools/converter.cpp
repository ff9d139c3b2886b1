#include "core/session/net_tools/converter.h"

#include "core/io/file/file_lock.h"
#include "core/io/file/files.h"
#include "core/io/file/program.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

namespace lamina {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view exportScript =
#include "export_model.py.inc"
    ;

/// From 2.6 on, torch reads nothing but tensors from a pickle. The upper limits are what has been tried.
constexpr std::array converterPackages{"optimum-onnx[onnxruntime]==0.1.*", "torch>=2.6,<2.17", "torchvision",
                                       "timm>=1.0.16,<1.1", "pillow"};

struct ConverterStopped {};

io::ProgramEnd runStep(const std::string& title, std::vector<std::string> command,
                       const std::map<std::string, std::string>& variables, RunContext& context,
                       bool showsLines = false) {
    constexpr std::size_t shownLetters = 40;
    context.progress.set({title});
    std::optional<io::ProgramEnd> end = io::runProgram(std::move(command), variables, [&](const std::string& line) {
        if (showsLines && !line.empty())
            context.progress.set({fmt::format("{}: {}", title, line.substr(0, shownLetters))});
        return !context.control.stopRequested();
    });
    if (!end)
        throw ConverterStopped();
    return std::move(*end);
}

std::string lastWords(const io::ProgramEnd& end, std::size_t lines) {
    const auto last = std::span(end.lastLines).last(std::min(lines, end.lastLines.size()));
    return last.empty() ? "It ended without a word, as when memory runs out." : fmt::to_string(fmt::join(last, "\n"));
}

void makeEnvironment(const fs::path& folder, RunContext& context) {
    io::ProgramEnd end;
    try {
        end = runStep("Making a Python environment", {"python3", "-I", "-m", "venv", folder}, {}, context);
    } catch (const RunError& error) {
        throw RunError(fmt::format("Converting a model needs Python 3.10 or later, with venv. {}", error.what()));
    }
    if (!end.succeeded)
        throw RunError(fmt::format(
            "python3 cannot make an environment. On Debian and Ubuntu, install python3-venv.\n{}", lastWords(end, 8)));

    std::vector<std::string> pip{folder / "bin/python",
                                 "-I",
                                 "-m",
                                 "pip",
                                 "install",
                                 "--no-input",
                                 "--no-compile",
                                 "--no-cache-dir",
                                 "--only-binary=:all:",
                                 "--progress-bar=off",
                                 "--disable-pip-version-check"};
    pip.insert(pip.end(), converterPackages.begin(), converterPackages.end());
    // The usual temporary folder may be in memory, and too small.
    std::map<std::string, std::string> variables{{"TMPDIR", folder}};
    if (const char* file = std::getenv("SSL_CERT_FILE");
        file && !std::getenv("REQUESTS_CA_BUNDLE") && !std::getenv("CURL_CA_BUNDLE"))
        variables["REQUESTS_CA_BUNDLE"] = file;
    end = runStep("Installing the exporter", std::move(pip), variables, context, true);
    if (!end.succeeded)
        throw RunError(
            fmt::format("pip cannot install the exporter. It needs Python 3.10 or later, a package index that "
                        "it can reach, and up to 10 GB of disk.\n{}",
                        lastWords(end, 4)));
}

/// An environment is whole once it lists its packages.
fs::path converterPython(RunContext& context) {
    const fs::path folder = cacheFolder() / "converter";
    const fs::path python = folder / "bin/python";
    const fs::path listFile = folder / "lamina-packages.txt";
    const std::string list = fmt::format("{}\n", fmt::join(converterPackages, "\n"));
    io::makeFolder(cacheFolder());
    io::FileLock lock(cacheFolder() / "converter.lock");
    for (; !lock.tryToTake(); std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        context.progress.set({"Waiting for another program to install the exporter"});
        if (context.control.stopRequested())
            throw ConverterStopped();
    }
    std::error_code error;
    if (fs::exists(python, error) && fs::exists(listFile, error) && io::readFile(listFile) == list &&
        runStep("Starting the exporter", {python, "-I", "-c", "import optimum"}, {}, context).succeeded)
        return python;
    fs::remove_all(folder, error);
    context.warnings.push(
        fmt::format("The exporter is being installed in {}. That is done once, and takes minutes.", folder.string()));
    try {
        makeEnvironment(folder, context);
        io::writeFile(listFile, list);
    } catch (...) {
        fs::remove_all(folder, error);
        throw;
    }
    return python;
}

} // namespace

bool convertModel(const fs::path& source, const fs::path& out, RunContext& context) try {
    const fs::path python = converterPython(context);
    const io::ProgramEnd end =
        runStep("Converting to ONNX", {python, "-I", "-c", std::string(exportScript), source, out},
                {{"HF_HUB_OFFLINE", "1"},
                 {"HF_HOME", source / "home"},
                 {"HF_TOKEN", ""},
                 {"CUDA_VISIBLE_DEVICES", ""},
                 {"TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1"}},
                context);
    if (!end.succeeded)
        throw InputError("The exporter failed. " + lastWords(end, 1));
    return true;
} catch (const ConverterStopped&) {
    return false;
}

} // namespace lamina
