#include "app/cli/terminal_login.h"

#include "app/cli/command.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>

namespace lamina::cli {
namespace {

std::atomic<bool> asking = false;

std::optional<std::string> askOn(int terminal, const remote::Question& question) {
    static std::mutex oneAtATime;
    const std::scoped_lock lock(oneAtATime);
    asking = true;
    termios usual{};
    tcgetattr(terminal, &usual);
    termios changed = usual;
    // Ctrl-C ends the line, and not the program, which would leave the terminal without its echo.
    changed.c_lflag &= ~tcflag_t(ISIG | (question.isYesOrNo ? 0 : ECHO));
    changed.c_lflag |= ECHONL;
    changed.c_cc[VEOL] = usual.c_cc[VINTR];
    tcsetattr(terminal, TCSANOW, &changed);
    const std::string prompt = "\r\033[K" + printable(question.text);
    std::string line(1024, 0);
    const ssize_t count =
        write(terminal, prompt.data(), prompt.size()) > 0 ? read(terminal, line.data(), line.size()) : 0;
    tcsetattr(terminal, TCSANOW, &usual);
    asking = false;
    return count > 0 && line[count - 1] == '\n' ? std::optional(line.substr(0, count - 1)) : std::nullopt;
}

} // namespace

remote::Asker terminalAsker() {
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp())
        return std::bind_front(askOn, terminal);
    close(terminal);
    return {};
}

bool isAsking() {
    return asking;
}

} // namespace lamina::cli
