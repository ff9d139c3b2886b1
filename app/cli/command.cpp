#include "app/cli/command.h"

#include "app/cli/terminal_login.h"
#include "core/io/file/output_file.h"
#include "core/io/net/trace_file.h"
#include "core/run/run.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace lamina::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;
std::atomic<bool> continued = false;
Cluster* joined = nullptr;

void onInterrupt(int signal) {
    interrupted = 1;
    std::signal(signal, SIG_DFL); // A second one ends the program at once.
}

void drawProgress(const Progress& progress) {
    constexpr int width = 24;
    if (progress.fraction < 0) {
        fmt::print(stderr, "\033[?7l{}\033[?7h", printable(progress.text)); // Cut off, not wrapped.
        return;
    }
    const std::string bar(static_cast<std::size_t>(progress.fraction * width), '#');
    fmt::print(stderr, "[{:<{}}] {:3.0f}%  {}", bar, width, 100 * progress.fraction, progress.text);
}

} // namespace

std::vector<CommandEntry>& commands() {
    static std::vector<CommandEntry> entries;
    return entries;
}

Cluster& cluster() {
    return joined ? *joined : soleProcess();
}

void setCluster(Cluster& ranks) {
    joined = &ranks;
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }, '?');
    return text;
}

void say(const char* kind, const std::string& text) {
    fmt::print(stderr, "{}: {}\n", kind, printable(text));
}

Option placeOption(std::vector<std::string>& rules) {
    return devicesOption("--place", rules,
                         "DEVICE or DEVICE@HOST for all layers, or DEVICE=1-4,7 for some; may be repeated");
}

Option devicesOption(std::string name, std::vector<std::string>& texts, std::string help) {
    return {std::move(name), &texts, std::move(help), false, true};
}

Option traceOption(std::filesystem::path& file) {
    return {"--trace", &file, "Save the timeline as JSON for Perfetto or Chrome"};
}

bool stopIsComing() {
    return continued.exchange(false);
}

void runToEnd(std::shared_ptr<Job> job, const std::function<void()>& poll, const std::filesystem::path& traceFile,
              bool endless) {
    const bool tracing = !traceFile.empty() && cluster().leads();
    if (tracing)
        io::requireOwnOrAbsent(traceFile, io::isTraceFile);
    if (cluster().size() > 1)
        std::signal(SIGCONT, [](int) { continued = true; });
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
    const bool terminal = cluster().leads() && isatty(STDERR_FILENO) != 0;
    Run run(std::move(job));
    for (bool ended = false; !ended;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        ended = run.ended();
        if (interrupted)
            run.context().control.stop();
        if (isAsking())
            continue;
        if (terminal)
            fmt::print(stderr, "\r\033[K");
        for (const std::string& warning : run.context().warnings.drain())
            if (cluster().leads())
                say("Warning", warning);
        if (poll)
            poll();
        if (terminal && !ended)
            drawProgress(run.context().progress.get());
    }
    run.wait();
    if (std::size_t start = 0; tracing) {
        io::requireOwnOrAbsent(traceFile, io::isTraceFile); // A result may have taken its name since.
        io::writeTrace(run.context().timeline.spansSince(start), traceFile);
    }
    if (run.state() == RunState::Stopped && !endless)
        throw RunError("Interrupted.");
}

} // namespace lamina::cli
