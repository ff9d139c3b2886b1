#include "core/session/server/runs.h"

#include "core/device/devices.h"
#include "core/io/file/files.h"
#include "core/io/file/write_error.h"
#include "core/remote/compression.h"
#include "core/remote/local_socket.h"
#include "core/run/spawn.h"
#include "core/session/server/run_folder.h"
#include "core/wave/solver/device_speed.h"
#include "kernels/host/host.h"
#include "kernels/host/user_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace lamina::server {
namespace {

namespace fs = std::filesystem;

fs::path runsFolder() {
    return stateFolder() / "hosted";
}

fs::path folderOfRun(const std::string& run) {
    requireSound(remote::isDigest(run), "a run's name");
    return runsFolder() / run;
}

/// Nothing if the run has no process, or that ends meanwhile.
std::optional<Message> askProcess(const fs::path& folder, Message& request) {
    const std::unique_ptr<remote::Stream> process = remote::connectTo(folder / runSocketName);
    if (!process)
        return std::nullopt;
    const Stopwatch waiting;
    try {
        process->send(request);
        return process->receive();
    } catch (const remote::LinkLost&) {
        if (waiting.seconds() > remote::Stream::silentSeconds - 1)
            throw RunError("The run's process does not answer.");
        return std::nullopt;
    }
}

RunRecord killedRun(const fs::path& folder) {
    constexpr std::size_t mostSaid = 300;
    wire::StartRun request;
    if (!exists(folder / runRequestName) || !request.ParseFromString(io::readFile(folder / runRequestName)))
        throw RunError("It has no such run. Its results may have been fetched already.");
    std::string said = exists(folder / runLogName) ? io::readFile(folder / runLogName) : "";
    said.erase(0, said.size() - std::min(said.size(), mostSaid));
    RunRecord record;
    record.state.set_run(folder.filename());
    record.state.set_title(request.title());
    record.state.set_phase(wire::RunState::FAILED);
    record.state.mutable_failure()->set_text(fmt::format(
        "The run's process ended unasked{}{}", fs::space(folder).available < 1 << 20 ? ", and the disk is full." : ".",
        said.empty() ? " It may have been killed, or the machine restarted." : ' ' + said));
    return record;
}

} // namespace

Message startRun(const wire::StartRun& asked) {
    static std::mutex oneAtATime;
    const std::scoped_lock lock(oneAtATime);
    const fs::path folder = folderOfRun(asked.run());
    Message reply;
    const bool going = remote::connectTo(folder / runSocketName) != nullptr;
    if (const auto ended = RunRecord::read(folder / runOutcomeName);
        ended ? ended->state.phase() == wire::RunState::FINISHED : going) {
        reply.answer().add_numbers(1);
        return reply;
    }
    makePrivateFolder(runsFolder());
    makePrivateFolder(folder);
    fs::remove(folder / runOutcomeName);
    try {
        io::writeFile(folder / runRequestName, asked.SerializeAsString());
    } catch (const RunError&) {
        std::error_code notEmpty;
        fs::remove(folder, notEmpty);
        throw;
    }
    // It is made here, so that the run counts as going from now on.
    const int listener = remote::listenAt(folder / runSocketName);
    const int log = open((folder / runLogName).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const std::shared_ptr<void> closing(nullptr, [=](void*) { close(listener), close(log); });
    const pid_t process =
        spawnProgram({programFolder() / "lamina-cli", "serve", "--run", folder}, {}, {listener, log, log});
    std::thread([process] { waitpid(process, nullptr, 0); }).detach();
    return reply;
}

Message watchRun(Message request) {
    const fs::path folder = folderOfRun(request.request().watch_run().run());
    if (std::optional<Message> reply = askProcess(folder, request))
        return std::move(*reply);
    const std::optional<RunRecord> ended = RunRecord::read(folder / runOutcomeName);
    return (ended ? *ended : killedRun(folder)).answer(request.request().watch_run());
}

Message listRuns() {
    Message reply;
    for (std::error_code none; const fs::directory_entry& entry : fs::directory_iterator(runsFolder(), none)) {
        Message request;
        request.ask().mutable_watch_run()->set_run(entry.path().filename());
        request.ask().mutable_watch_run()->set_gauge_rows_had(UINT64_MAX);
        try {
            const Message watched = watchRun(std::move(request));
            *reply.answer().add_runs() = watched.reply().runs(0);
        } catch (const std::runtime_error&) { // It is being made or removed, or is no run.
        }
    }
    return reply;
}

Message readRunFile(const wire::ReadFile& asked) {
    const fs::path name = asked.name();
    requireSound(asked.bytes() <= mostFileChunkBytes && name.is_relative() && std::ranges::count(name, "..") == 0,
                 "a file's name");
    Bytes chunk(asked.bytes());
    std::ifstream file(folderOfRun(asked.run()) / runResultsName / name, std::ios::binary);
    if (!file.seekg(static_cast<std::streamoff>(asked.offset()))
             .read(reinterpret_cast<char*>(chunk.data()), std::ssize(chunk)))
        throw RunError(fmt::format("The run's {} is gone, or cut short.", name.string()));
    return {.parts = {remote::compress(chunk, 1)}};
}

void forgetRun(const std::string& run) {
    const fs::path folder = folderOfRun(run);
    Message request;
    request.ask().set_forget_run(run);
    askProcess(folder, request); // Its answer is its end.
    fs::remove_all(folder);
}

Message timeWaves() {
    Message reply;
    for (const DeviceInfo& device : listDevices()) {
        try {
            if (!device.usable || !device.capabilities.runsWaves)
                continue;
            const wave::DeviceSpeed speed = wave::measureSpeed(requireDevice(device.id));
            reply.parts.push_back(pack(device.id, device.capabilities.autoChoice, speed.steps, speed.seamSeconds,
                                       speed.handOffSeconds, speed.secondsPerByte));
        } catch (const RunError&) { // A run on it gives the driver's error.
        }
    }
    return reply;
}

} // namespace lamina::server
