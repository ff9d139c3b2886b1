#include "core/wave/solver/device_speed.h"

#include "core/run/device_thread.h"
#include "core/run/stopwatch.h"
#include "core/wave/solver/benchmark.h"
#include "kernels/host/threads.h"
#include "kernels/host/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace lamina::wave {
namespace {

constexpr int smallestSide = 48;
constexpr int largestSide = 3072;
/// A device that takes longer than this for a step is past its overheads and its caches, or is too slow to wait for.
constexpr double longestStepSeconds = 2e-3;
constexpr int fewSteps = 8;
constexpr int trials = 3;

/// The least of a few trials: other work on the machine only ever adds time.
template <class Work> double leastSeconds(Work work) {
    work();
    double least = std::numeric_limits<double>::infinity();
    for (int trial = 0; trial < trials; ++trial) {
        const Stopwatch watch;
        work();
        least = std::min(least, watch.seconds());
    }
    return least;
}

double timeStep(const Device& device, const Setup& sea, StepKind kind) {
    WaveStageSpec spec = sea.stageSpec(0);
    spec.equations = kind < StepKind::Nonlinear ? Equations::Linear : Equations::Nonlinear;
    if (kind == StepKind::LinearTracked || kind == StepKind::NonlinearTracked)
        spec.tracking.products = {WaveField::MinHeight, WaveField::MaxDepth, WaveField::MaxSpeed};
    spec.terms.secondOrder = kind == StepKind::NonlinearTerms;
    spec.terms.dispersion = spec.terms.secondOrder || kind == StepKind::LinearDispersive;
    spec.stepSeconds /= spec.terms.dispersion ? 2.2 : 1;
    const std::unique_ptr<WaveStage> stage = device.compile(spec);
    const auto time = [&](int steps) {
        const int together = kind == StepKind::LinearSingle ? 1 : steps;
        std::vector<float> samples(steps * spec.probes.size());
        const double seconds = leastSeconds([&] {
            stage->expect(steps);
            for (int step = 0; step < steps; step += together)
                stage->advance(together);
            stage->takeSamples(samples);
        });
        return seconds / steps;
    };
    // A quick device is given whole blocks, as a run gives it, so that waiting for it does not count.
    const double rough = time(fewSteps);
    return rough * WaveStage::mostSamples < 4 * longestStepSeconds ? time(WaveStage::mostSamples) : rough;
}

double timeSeam(const Device& device, const Setup& sea) {
    WaveStageSpec spec = sea.stageSpec(0);
    spec.seam = {.ratio = 2, .substeps = 1};
    const std::unique_ptr<WaveStage> stage = device.compile(spec);
    std::vector<float> message;
    return leastSeconds([&] { stage->answerSeam(message); });
}

double timeByte(const Device& device, const Setup& sea) {
    const std::unique_ptr<WaveStage> stage = device.compile(sea.stageSpec(0));
    std::size_t floats = 0;
    const double seconds = leastSeconds([&] { floats = stage->save().size(); });
    return seconds / static_cast<double>(floats * sizeof(float));
}

void addPoints(DeviceSpeed& speed, const Device& device, int side) {
    std::optional<Setup> sea;
    for (int kind = 0; std::vector<DeviceSpeed::Point> & points : speed.steps) {
        if (points.size() < 2 || points.back().seconds * 4 < longestStepSeconds) {
            if (!sea)
                sea = restlessOcean(side, side, Equations::Nonlinear);
            points.push_back({1.0 * side * side, timeStep(device, *sea, static_cast<StepKind>(kind))});
        }
        ++kind;
    }
    if (side == smallestSide)
        speed.seamSeconds = timeSeam(device, *sea);
    if (side == 4 * smallestSide)
        speed.secondsPerByte = timeByte(device, *sea);
}

/// False if other programs left no room for the larger seas, which the work in hand may not need.
bool measure(DeviceSpeed& speed, const Device& device) {
    DeviceThread thread(device);
    bool whole = true;
    for (int side = smallestSide; side <= largestSide && whole; side *= 4) {
        try {
            thread.post([&] { addPoints(speed, device, side); }).get();
        } catch (const OutOfDeviceMemory&) {
            if (side <= 4 * smallestSide)
                throw;
            whole = false;
        }
    }
    speed.handOffSeconds = leastSeconds([&] { thread.post([] {}).get(); });
    return whole;
}

std::string toText(const DeviceSpeed& speed) {
    std::string text = fmt::format("{} {} {}", speed.seamSeconds, speed.handOffSeconds, speed.secondsPerByte);
    for (const auto& points : speed.steps) {
        text += fmt::format(" {}", points.size());
        for (const DeviceSpeed::Point& point : points)
            text += fmt::format(" {} {}", point.cells, point.seconds);
    }
    return text;
}

std::optional<DeviceSpeed> fromText(const DeviceInfo& device, const std::string& text) {
    std::istringstream stream(text);
    stream.imbue(std::locale::classic());
    DeviceSpeed speed{device};
    stream >> speed.seamSeconds >> speed.handOffSeconds >> speed.secondsPerByte;
    for (auto& points : speed.steps) {
        int count = 0;
        stream >> count;
        for (DeviceSpeed::Point point; count > 0 && stream >> point.cells >> point.seconds; --count)
            points.push_back(point);
        if (!stream || points.size() < 2)
            return {};
    }
    return speed;
}

} // namespace

StepKind stepKindOf(const WaveStageSpec& spec) {
    const WaveFootprint footprint = footprintOf(spec);
    if (spec.equations == Equations::Nonlinear && (spec.terms.dispersion || spec.terms.secondOrder))
        return StepKind::NonlinearTerms;
    if (spec.equations == Equations::Nonlinear)
        return footprint.extraKernels ? StepKind::NonlinearTracked : StepKind::Nonlinear;
    return footprint.extraKernels  ? StepKind::LinearTracked
           : footprint.singleSteps ? StepKind::LinearSingle
           : spec.terms.dispersion ? StepKind::LinearDispersive
                                   : StepKind::LinearPasses;
}

double DeviceSpeed::stepSeconds(StepKind kind, double cells) const {
    const std::vector<Point>& points = steps[static_cast<int>(kind)];
    const auto above = std::ranges::lower_bound(points, cells, {}, &Point::cells);
    if (above == points.begin())
        return above->seconds;
    const Point& below = above[-1];
    if (above == points.end())
        return below.seconds * cells / below.cells;
    return std::lerp(below.seconds, above->seconds, (cells - below.cells) / (above->cells - below.cells));
}

DeviceSpeed measureSpeed(const Device& device) {
    static std::mutex oneAtATime;
    const std::scoped_lock lock(oneAtATime);
    // The number changes when the kernels do.
    const DeviceInfo& info = device.info();
    TuningCache& cache = TuningCache::open(fmt::format("wave speeds 5 {} {}{}", info.id, info.name,
                                                       info.capabilities.usesHostMemory ? threadLimitText() : ""));
    cache.reconsider(); // Speeds change no result, and a window may stay open for days.
    Timings timings(cache, device.ping());
    std::optional<DeviceSpeed> speed = fromText(device.info(), timings.recall("speeds").value_or(""));
    if (!speed) {
        speed = {device.info()};
        timings.start();
        const bool whole = measure(*speed, device);
        timings.remember("speeds", toText(*speed), !whole);
        timings.keep();
    }
    speed->timedWhileBusy = timings.wasBusy();
    return *speed;
}

} // namespace lamina::wave
