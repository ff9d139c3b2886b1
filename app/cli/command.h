#pragma once

#include "core/cluster/cluster.h"
#include "core/run/job.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lamina::cli {

/// A flag, option or (without dashes) positional argument. Commands describe theirs as data, so that only main.cpp
/// pays for compiling the parser.
struct Option {
    std::string name;
    std::variant<bool*, int*, double*, std::string*, std::filesystem::path*, std::optional<double>*,
                 std::vector<std::string>*, std::vector<std::filesystem::path>*>
        target;
    std::string help;
    bool required = false;
    bool namesDevices = false; ///< What is typed for it may name hosts, and so lets this process connect to those.
};

/// What a command found: `--json` prints the value, otherwise the text is printed.
struct Report {
    nlohmann::ordered_json& json;
    std::string& text;
    bool printsJson = false;
};

/// Each command has a file that defines and registers it.
class Command {
public:
    virtual ~Command() = default;
    virtual std::vector<Option> options() { return {}; }
    /// True if ranks that `mpirun` starts work together on it. Then only the leader's report is printed.
    virtual bool spansRanks() const { return false; }
    /// Returns the exit status. InputError gives status 2, and any other exception 1.
    virtual int run(Report report) = 0;
};

struct CommandEntry {
    std::string group; ///< `net`, `wave`, `bench`, `host`, or empty.
    std::string name;
    std::string summary;
    std::string example; ///< Its arguments, after the command's name.
    std::shared_ptr<Command> command;
};

std::vector<CommandEntry>& commands();

template <class Type> struct Registration {
    Registration(const char* group, const char* name, const char* summary, const char* example) {
        commands().push_back({group, name, summary, example, std::make_shared<Type>()});
    }
};

/// The ranks of a command that spans them; otherwise this process alone.
Cluster& cluster();
void setCluster(Cluster& ranks);

/// Without the control characters by which a name in a file could give orders to the terminal.
std::string printable(std::string text);
/// A line on standard error, after `Warning:` or the like.
void say(const char* kind, const std::string& text);

Option placeOption(std::vector<std::string>& rules);
Option devicesOption(std::string name, std::vector<std::string>& texts, std::string help);
Option traceOption(std::filesystem::path& file);

/// True once after each SIGCONT to the ranks. `mpirun` sends one a second before SIGTERM, and two before SIGKILL.
bool stopIsComing();

/// Runs a job to its end, with progress and warnings on standard error, calling `poll` now and then and at the end.
/// Ctrl-C stops the job in good order, and throws RunError unless the job is `endless`. With a `traceFile`, it writes
/// the timeline there, over nothing but a trace. Of several ranks, only the leader prints and writes.
void runToEnd(std::shared_ptr<Job> job, const std::function<void()>& poll = {},
              const std::filesystem::path& traceFile = {}, bool endless = false);

} // namespace lamina::cli
