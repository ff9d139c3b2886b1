// Runs a scenario and prints its gauges. Ctrl-C stops it in good order, and the same command then goes on.

#include <lamina.h>

#include <atomic>
#include <csignal>
#include <iostream>

static std::atomic<bool> interrupted = false;

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "Usage: tsunami SCENARIO FOLDER\n";
        return 2;
    }
    std::signal(SIGINT, [](int) { interrupted = true; });

    lamina::api::Scenario scenario(argv[1]);
    const lamina::api::ScenarioResult result = scenario.resume(argv[2], [](const lamina::api::Progress& progress) {
        std::cerr << "\r\033[K" << progress.text;
        return !interrupted;
    });
    std::cerr << '\n';
    for (const lamina::api::Gauge& gauge : result.gauges)
        if (gauge.arrivalSeconds && gauge.highestMetres)
            std::cout << gauge.name << ": " << *gauge.highestMetres << " m, from " << *gauge.arrivalSeconds << " s\n";
    return result.finished ? 0 : 1;
} catch (const lamina::api::Error& error) {
    std::cerr << "Error: " << error.what() << '\n';
    return 1;
}
