// What the window costs: a run's throughput with live maps and timing against the same job unwatched, and the time of
// one update in mid-drag.

#include "core/io/net/onnx_writer.h"
#include "core/session/net/blocks.h"
#include "core/session/net_tools/profile.h"
#include "kernels/api/error.h"
#include "tests/support/model_sketch.h"
#include "tests/ui/window_driver.h"
#include "ui/net/tuning/stage_strip.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

#include <QCommandLineParser>

#include <cstdio>

using namespace lamina;
using namespace lamina::ui;
using test::WindowDriver;

namespace {

void idle(double seconds) {
    QEventLoop loop;
    QTimer::singleShot(qRound(seconds * 1000), Qt::PreciseTimer, &loop, &QEventLoop::quit);
    loop.exec();
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

NetWorkspace& open(WindowDriver& window, const QStringList& files, const QStringList& rules) {
    if (!window.openAndSettle(files, rules) || window.outcome() != Outcome::Done)
        throw InputError(window.messages().text().toStdString());
    return dynamic_cast<NetWorkspace&>(window.workspace());
}

/// By the wall clock, between two of the job's reports, after a warm-up.
double itemsPerSecond(const NetJob& job, const Run& run, double seconds, const std::function<void()>& warm = {}) {
    const auto nextReport = [&] {
        const std::size_t before = job.summary.get().items;
        for (; job.summary.get().items == before; idle(0.001))
            if (run.ended())
                throw InputError(run.error());
        return job.summary.get().items;
    };
    nextReport();
    idle(0.7);
    const std::size_t first = nextReport();
    if (warm)
        warm();
    const Stopwatch clock;
    idle(seconds);
    const std::size_t last = nextReport();
    return static_cast<double>(last - first) / clock.seconds();
}

void benchmarkWatching(const QCommandLineParser& options) {
    WindowDriver window;
    NetWorkspace& net = open(window, options.positionalArguments(), options.values("place"));
    net.editSetup({}, [&](NetSetup& setup) {
        if (options.isSet("precision"))
            setup.precision = parsePrecision(options.value("precision").toStdString());
        setup.autoBatch = !options.isSet("batch");
        if (options.isSet("batch"))
            setup.batch = options.value("batch").toInt();
    });
    net.pick(std::clamp<std::size_t>(options.value("layer").toUInt(), 1, net.layers().size()) - 1);
    net.setRepeat(true);
    NetSettings unwatched = net.settings();
    unwatched.watched = false;
    unwatched.repeat = true;
    int frames = 0;
    QObject::connect(&net.viewer(), &ItemViewer::inspectionChanged, &window, [&] { ++frames; });

    const double seconds = options.value("seconds").toDouble();
    std::vector<double> losses;
    std::puts("unwatched/s  watched/s   cost  frames/s");
    for (int round = 0; round < std::max(1, options.value("rounds").toInt()); ++round) {
        const auto job = std::make_shared<NetJob>(net.model(), unwatched);
        const double alone = itemsPerSecond(*job, Run(job), seconds);
        window.runs().start();
        if (!net.run())
            throw InputError(window.messages().text().toStdString());
        const double watched = itemsPerSecond(*std::shared_ptr(net.job()), *net.run(), seconds, [&] { frames = 0; });
        losses.push_back(100 * (1 - watched / alone));
        std::printf("%11.1f %10.1f %5.1f%% %9.1f\n", alone, watched, losses.back(), frames / seconds);
        window.click("stop");
        static_cast<void>(window.settle());
    }
    std::printf("Watching costs %.1f%% of the throughput (median).\n", median(losses));
}

/// Each update is a mouse move, the prediction, and the painting of every view that it changes.
void timeDrag(const char* what, WindowDriver& window, QWidget* widget, QPoint from, const std::vector<QPoint>& path) {
    int previews = 0;
    const QObject counter;
    QObject::connect(&window.workspace(), &Workspace::previewChanged, &counter, [&] { ++previews; });
    std::vector<double> times;
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    for (const QPoint& point : path) {
        const int before = previews;
        const Stopwatch clock;
        QTest::mouseMove(widget, point);
        QCoreApplication::sendPostedEvents();
        if (previews > before)
            times.push_back(clock.seconds() * 1e3);
    }
    const Stopwatch dropping;
    QTest::mouseRelease(widget, Qt::LeftButton, {}, path.back());
    QCoreApplication::sendPostedEvents();
    if (times.empty())
        throw RunError("The drag changed nothing.");
    std::printf("%-22s %3zu updates: median %.1f ms, longest %.1f ms; the drop %.1f ms\n", what, times.size(),
                median(times), std::ranges::max(times), dropping.seconds() * 1e3);
}

void benchmarkDragging() {
    test::ModelSketch sketch(1);
    std::string x = sketch.input({1, 8, 16, 16});
    for (int block = 0; block < 100; ++block)
        x = sketch.node("Relu", {sketch.node("Add", {x, sketch.conv(x, {8, 8, 1, 1})})});
    sketch.output(x);
    const QTemporaryDir folder;
    const QString file = folder.filePath("deep.onnx");
    io::writeOnnx(*sketch.model, toPath(file));
    Run(std::make_shared<ProfileJob>(openModel(toPath(file)), NetSettings(),
                                     std::vector<std::string>{"cpu:0", "cpu:1"}))
        .wait();

    WindowDriver window(test::kindsWithoutSamples());
    NetWorkspace& net = open(window, {file}, {"cpu:0=1-150", "cpu:1"});
    if (!net.predicted().problem.empty())
        throw RunError(net.predicted().problem);
    emit net.panelRequested("cuts");
    setAllOpen(net, true);
    idle(0.1);
    std::printf("Dragging at %zu layers:\n", net.layers().size());
    auto& strip = window.find<StageStrip>();
    std::vector<QPoint> path;
    for (std::size_t position = 50; position <= 250; position += 2)
        path.push_back(strip.gripRect(position).center().toPoint());
    timeDrag("a cut, in the strip", window, &strip, strip.gripRect(150).center().toPoint(), path);

    net.undoStack().undo();
    LaneBoard& board = window.board();
    path.clear();
    for (std::size_t layer = 50; layer <= 250; layer += 2)
        path.push_back(board.chipRect(layer).center());
    timeDrag("a cut, in the lanes", window, board.viewport(), board.gripRect(150).center(), path);

    path.clear();
    for (int move = 0; move < 100; ++move)
        path.push_back(board.laneRect(move % 2 == 0 ? "cpu:0" : "cpu:1").center());
    net.select(Stage{20, 60}.layers(), 20);
    timeDrag("40 layers, over lanes", window, board.viewport(), board.chipRect(30).center(), path);
}

void benchmarkFolding() {
    test::ModelSketch sketch(1);
    std::string x = sketch.input({1, 8, 16, 16});
    for (int block = 0; block < 1000; ++block)
        x = sketch.node("Relu", {sketch.node("Add", {x, sketch.conv(x, {8, 8, 1, 1})})});
    sketch.output(x);
    const QTemporaryDir folder;
    io::writeOnnx(*sketch.model, toPath(folder.filePath("big.onnx")));
    WindowDriver window(test::kindsWithoutSamples());
    NetWorkspace& net = open(window, {folder.filePath("big.onnx")}, {});
    emit net.panelRequested("layers");
    idle(0.1);
    std::printf("Folding at %zu layers:\n", net.layers().size());
    const auto time = [](const char* what, const std::function<void()>& action) {
        const Stopwatch clock;
        action();
        QCoreApplication::sendPostedEvents();
        std::printf("%-22s %.1f ms\n", what, clock.seconds() * 1e3);
    };
    time("finding the blocks", [&] { blocksOf(*net.model()); });
    for (const bool open : {false, true}) {
        time(open ? "unfolding all" : "folding all", [&] { setAllOpen(net, open); });
        time("going to a layer", [&] { net.pick(open ? 1000 : 2000); });
        time("selecting all", [&] { net.select(Stage{0, net.layers().size()}.layers(), 0); });
        time("moving all", [&] { net.editPlacement("Move", parseRules(net, {open ? "cpu" : "ref"})); });
    }
}

} // namespace

int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QCommandLineParser options;
    options.setApplicationDescription(
        "With files, times a run watched and unwatched. Without, times dragging and folding.");
    options.addPositionalArgument("FILE", "A model or plan, and its inputs.", "[FILE...]");
    options.addOptions({{"place", "As for lamina. May be repeated.", "P"},
                        {"precision", "fp32, tf32, fp16, bf16 or int8.", "NAME"},
                        {"batch", "Inputs in a batch.", "N"},
                        {"layer", "Whose maps show.", "N", "2"},
                        {"seconds", "Of each timing.", "S", "2"},
                        {"rounds", "Of an unwatched and a watched timing.", "N", "3"}});
    options.addHelpOption();
    options.process(application);
    test::prepareWindowTests();
    int status = 0;
    try {
        if (options.positionalArguments().isEmpty()) {
            benchmarkDragging();
            benchmarkFolding();
        } else {
            benchmarkWatching(options);
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "Error: %s\n", error.what());
        status = 1;
    }
    finishBackgroundWork();
    return status;
}
