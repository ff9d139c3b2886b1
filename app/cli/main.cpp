#include "app/cli/command.h"
#include "app/cli/terminal_login.h"
#include "app/memory_cap.h"
#include "core/cluster/mpi/mpi_cluster.h"
#include "core/remote/ssh.h"
#include "core/session/samples.h"
#include "kernels/api/error.h"
#include "kernels/host/threads.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <omp.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

namespace lamina::cli {
namespace {

constexpr int exitFailed = 1;
constexpr int exitBadInput = 2;

template <class Value> CLI::Option* bind(CLI::App& parser, const Option& option, Value* target) {
    return parser.add_option(option.name, *target, option.help);
}

CLI::Option* bind(CLI::App& parser, const Option& option, bool* target) {
    return parser.add_flag(option.name, *target, option.help);
}

// The parser's own conversion to a path would stop at the first space.
CLI::Option* bind(CLI::App& parser, const Option& option, std::filesystem::path* target) {
    const auto store = [target](const std::string& text) { *target = text; };
    return parser.add_option_function<std::string>(option.name, store, option.help)->type_name("PATH");
}

CLI::Option* bind(CLI::App& parser, const Option& option, std::vector<std::filesystem::path>* target) {
    const auto store = [target](const std::vector<std::string>& texts) { target->assign(texts.begin(), texts.end()); };
    return parser.add_option_function<std::vector<std::string>>(option.name, store, option.help)->type_name("PATH");
}

void useThreads(int threads) {
    if (threads < 1)
        throw CLI::ValidationError("--threads must be at least 1.");
    limitThreads(threads);
    omp_set_num_threads(int(hostThreads()));
}

void describe(CLI::App& parser, const CommandEntry& entry, bool& json) {
    for (const Option& option : entry.command->options()) {
        CLI::Option* bound = std::visit([&](auto* target) { return bind(parser, option, target); }, option.target);
        bound->required(option.required);
        if (option.name.starts_with("-"))
            bound->allow_extra_args(false); // A repeated option must not swallow the files after it.
    }
    if (!entry.group.empty() && entry.group != "host")
        parser.add_option_function<int>("--threads", useThreads,
                                        "The most that compute on the processor; default: OMP_NUM_THREADS, or all");
    parser.add_flag("--json", json, "Print the result as one JSON value");
    const std::string path = entry.group.empty() ? entry.name : entry.group + " " + entry.name;
    parser.footer(fmt::format("Example:\n  lamina-cli {} {}", path, entry.example));
}

CLI::App* addGroup(CLI::App& program, const char* name, const char* summary, const char* example) {
    return program.add_subcommand(name, summary)
        ->require_subcommand(1)
        ->footer(fmt::format("Example:\n  lamina-cli {} {}", name, example));
}

std::string programFooter() {
    return fmt::format("Examples:\n"
                       "  lamina-cli net run {0}/fashion/lenet.onnx {0}/fashion/images\n"
                       "  lamina-cli wave run {0}/tsunami/tohoku2011.toml --out results\n"
                       "  lamina-cli wave run --help\n\n"
                       "The exit status is 0 when done, 1 if the run failed, and 2 for bad usage or input.",
                       samplesFolder().string());
}

/// A command that is missing or mistyped gets the list of those that there are.
std::string explainUsage(const CLI::App* program, const CLI::Error& error) {
    const CLI::App* last = program;
    std::string path = program->get_name();
    while (!last->get_subcommands().empty()) {
        last = last->get_subcommands().front();
        path += " " + last->get_name();
    }
    if (last->get_require_subcommand_min() == 0)
        return fmt::format("Error: {}\nSee {} --help\n", error.what(), path);
    const std::vector<std::string> unknown = last->remaining();
    return fmt::format("Error: {}\n\n{}",
                       unknown.empty() ? "Name a command." : fmt::format("\"{}\" is not a command.", unknown.front()),
                       program->help());
}

int statusOf(const std::exception& error) {
    return dynamic_cast<const InputError*>(&error) ? exitBadInput : exitFailed;
}

int execute(Command& command, bool asJson) {
    nlohmann::ordered_json json;
    std::string text;
    const int status = command.run({json, text, asJson});
    cluster().barrier();
    if (!cluster().leads())
        return 0;
    // File names need not be UTF-8.
    fmt::print("{}",
               asJson ? json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n" : printable(text));
    if (std::fflush(stdout) != 0)
        throw RunError(fmt::format("Cannot write the report: {}.", std::strerror(errno)));
    return status;
}

int executeOnRanks(Command& command, bool asJson) {
    const std::unique_ptr<Cluster> ranks = joinMpi();
    setCluster(*ranks);
    try {
        return execute(command, asJson);
    } catch (const std::exception& error) {
        if (ranks->announceFailure())
            fmt::print(stderr, "Error: {}{}\n", ranks->leads() ? "" : fmt::format("on rank {}: ", ranks->rank()),
                       printable(describeFailure(error)));
        else
            std::this_thread::sleep_for(std::chrono::seconds(30)); // The rank that speaks ends this one.
        ranks->abort(statusOf(error));
        return statusOf(error);
    }
}

int dispatch(int argc, char** argv) {
    if (const std::optional<int> status = remote::relayQuestion(std::span(argv, argc)))
        return *status;
    const MemoryCap cap;
    std::signal(SIGXFSZ, SIG_IGN);               // A write past `ulimit -f` then fails as on a full disk.
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); // It refuses some file systems that have no locks.
    CLI::App program("Runs neural networks and tsunami models on mixed hardware.", "lamina-cli");
    program.set_version_flag("--version", "Lamina " LAMINA_VERSION);
    program.require_subcommand(1)->footer(programFooter())->failure_message(explainUsage);
    bool json = false;
    program.add_flag("--json", json, "Print the result as one JSON value");
    const std::map<std::string, CLI::App*> groups{
        {"", &program},
        {"net", addGroup(program, "net", "Inspect, run and tune networks", "run model.onnx photos --preset imagenet")},
        {"wave", addGroup(program, "wave", "Inspect and run tsunami scenarios", "run tohoku2011.toml --out results")},
        {"host", addGroup(program, "host", "Use the devices of other machines, over ssh", "add me@gpubox")},
        {"bench", addGroup(program, "bench", "Measure speed", "wave --size 2048x2048 --place cpu")}};

    Command* chosen = nullptr;
    std::ranges::sort(commands(), {}, &CommandEntry::name);
    for (const CommandEntry& entry : commands()) {
        CLI::App* parser = groups.at(entry.group)->add_subcommand(entry.name, entry.summary);
        describe(*parser, entry, json);
        parser->callback([&] { chosen = entry.command.get(); });
    }
    try {
        program.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (launchedRank().rank > 0)
            return 0; // Rank 0 says it, and gives the status.
        return program.exit(error) == 0 ? 0 : exitBadInput;
    }
    remote::setAsker(terminalAsker());
    for (const Option& option : chosen->options())
        if (option.namesDevices)
            remote::allowHostsIn(*std::get<std::vector<std::string>*>(option.target));
    return chosen->spansRanks() && launchedRank().size > 1 ? executeOnRanks(*chosen, json) : execute(*chosen, json);
}

} // namespace
} // namespace lamina::cli

int main(int argc, char** argv) try { return lamina::cli::dispatch(argc, argv); } catch (const std::exception& error) {
    lamina::cli::say("Error", lamina::describeFailure(error));
    return lamina::cli::statusOf(error);
}
