#include "app/memory_cap.h"
#include "core/remote/hosts.h"
#include "kernels/host/threads.h"
#include "ui/shell/main_window.h"
#include "ui/shell/session_end.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QCommandLineParser>

#include <cstdio>
#include <cstdlib>

namespace {

using namespace lamina::ui;

int report(const QString& text, Outcome outcome) {
    std::fprintf(stderr, "Error: %s\n", qPrintable(text));
    return static_cast<int>(outcome);
}

/// Qt only warns of a thread that did not start, and then waits for its work for ever.
void endIfAThreadFails() {
    static const QtMessageHandler usual =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& text) {
            if (text.startsWith("QThread::start: Thread creation error"))
                std::_Exit(report(lamina::noThreadText, Outcome::Failed));
            usual(type, context, text);
        });
}

/// Saves the window and ends the program, once nothing has been loading or running for two looks in a row.
void screenshotWhenSettled(MainWindow& window, const QString& file) {
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, &window, [&window, file, before = false]() mutable {
        if (!std::exchange(before, window.settled()) || !before)
            return;
        QApplication::exit(window.grab().save(file, "PNG") ? static_cast<int>(window.outcome())
                                                           : report("Cannot write " + file + ".", Outcome::Failed));
    });
    timer->start(80);
}

int showWindow(const OpenRequest& request, const QString& screenshot) {
    prepareApplication();
    SessionEnd sessionEnd;
    MainWindow window;
    QObject::connect(&window, &MainWindow::errorShown, [](const QString& text) { report(text, Outcome::Failed); });
    if (!screenshot.isEmpty())
        window.resize(window.size().expandedTo({1280, 800})); // Without a display, the screen is tiny.
    window.show();
    window.open(request);
    if (screenshot.isEmpty()) {
        sessionEnd.watch(window);
        window.offerRecovery();
    } else {
        screenshotWhenSettled(window, screenshot);
    }
    return QApplication::exec();
}

} // namespace

int main(int argc, char** argv) {
    const lamina::MemoryCap cap;
    endIfAThreadFails();
    // Without a display Qt would abort, even for --help.
    const bool headless = qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
                          qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
    if (headless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);

    QCommandLineParser parser;
    parser.setApplicationDescription("Runs neural networks and tsunami models on mixed hardware.");
    parser.addPositionalArgument("FILE", "A model or plan with images, folders or a video; a scenario or a grid.",
                                 "[FILE...]");
    parser.addOptions({{"place", "Put layers on a device, as in cpu or cuda:0=5-. May be repeated.", "P"},
                       {"threads", "The most that compute on the processor. Default: OMP_NUM_THREADS, or all.", "N"},
                       {"run", "Run at once."},
                       {"screenshot", "Let the run end, save the window, and exit.", "PNG"},
                       {"version", "Print the version."}});
    parser.addHelpOption();
    if (!parser.parse(QApplication::arguments()))
        return report(parser.errorText(), Outcome::BadInput);
    if (parser.isSet("help") || parser.isSet("help-all")) {
        std::printf("%s\nExamples:\n  lamina model.onnx photos --place cpu=1-4 --place cuda:0=5- --run\n"
                    "  lamina tohoku2011.toml --run --screenshot tohoku.png\n",
                    qPrintable(parser.helpText()));
        return 0;
    }
    if (parser.isSet("version")) {
        std::puts("Lamina " LAMINA_VERSION);
        return 0;
    }
    if (parser.isSet("threads") && parser.value("threads").toInt() < 1)
        return report("--threads must be a whole number, at least 1.", Outcome::BadInput);
    lamina::limitThreads(parser.value("threads").toInt());
    const OpenRequest request{parser.positionalArguments(), parser.values("place"), parser.isSet("run")};
    if (request.files.isEmpty() && (request.run || !request.placeRules.isEmpty()))
        return report("--run and --place need a file to open.", Outcome::BadInput);
    try {
        for (const QString& rule : request.placeRules)
            lamina::remote::allowHostsIn(std::array{rule.toStdString()});
    } catch (const lamina::InputError& error) {
        return report(error.what(), Outcome::BadInput);
    }
    if (headless && !parser.isSet("screenshot"))
        return report("There is no display. Use lamina-cli, or add --screenshot.", Outcome::BadInput);

    const int status = showWindow(request, parser.value("screenshot"));
    finishBackgroundWork();
    return status;
}
