#include "app/cli/command.h"
#include "core/session/server/server.h"
#include "kernels/api/error.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace lamina::cli {
namespace {

class Serve final : public Command {
    std::vector<Option> options() override {
        return {{"--run", &m_runFolder, "For the server's own use: be the process of the tsunami run in that folder"}};
    }

    int run(Report /*report*/) override {
        if (isatty(STDIN_FILENO) != 0)
            throw InputError("Lamina starts this itself, from another machine. There, give: lamina-cli host add HOST");
        std::signal(SIGPIPE, SIG_IGN);
        const int in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        const int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        // What a library reads or prints must not touch the messages.
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        m_runFolder.empty() ? server::serve(in, out) : server::hostRun(m_runFolder, in);
        _exit(0);
    }

    std::filesystem::path m_runFolder;
};

const Registration<Serve> serveCommand("", "serve", "Lend this machine's devices to Lamina on another, over ssh",
                                       "--help");

} // namespace
} // namespace lamina::cli
