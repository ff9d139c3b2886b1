#include "core/net/lab/kernel_benchmark.h"

#include "core/device/devices.h"
#include "core/net/lab/ceilings.h"
#include "core/net/lab/packed.h"
#include "core/net/lab/timed_stage.h"
#include "core/net/runtime/pipeline.h"
#include "core/remote/connection.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::lab {
namespace {

/// A pass cannot be stopped, so one that would take longer is left out.
constexpr double longestPassSeconds = 10;

/// The baseline first. An empty pin stands for the only way of a device that names no kernels.
std::vector<std::string> pinsFor(KernelChoice choice, bool variants) {
    std::ranges::stable_partition(choice.offered, [](const std::string& kernel) { return kernel == "plain"; });
    std::vector<std::string> pins;
    for (const std::string& kernel : choice.offered) {
        const std::size_t before = pins.size();
        std::ranges::copy_if(choice.variants, std::back_inserter(pins),
                             [&](const std::string& name) { return variants && name.starts_with(kernel + ':'); });
        if (pins.size() == before)
            pins.push_back(kernel);
    }
    pins.resize(std::max<std::size_t>(pins.size(), 1));
    return pins;
}

/// One device's rows. It lives on the device's thread.
class DeviceBenchmark {
public:
    using Report = std::function<void(Row)>;
    using Announce = std::function<void(const std::string& step, double fraction)>;

    DeviceBenchmark(const Device& device, const Request& request, TestProblem& testProblem, const RunControl& control,
                    Report report, Announce announce)
        : m_device(device), m_request(request), m_problem(request.problem), m_testProblem(testProblem),
          m_control(control), m_report(std::move(report)), m_announce(std::move(announce)) {}

    void run() {
        if (!computesIn(m_device.info(), m_problem.precision))
            return note(Launching::Single,
                        m_device.info().capabilities.fixedPoint
                            ? "It computes only in int8."
                            : fmt::format("It does not compute in {}.", toString(m_problem.precision)));
        if (m_problem.classifiers == 1)
            return runKernels(Launching::Single);
        runKernels(Launching::Serial);
        runKernels(Launching::OneLaunch);
    }

private:
    [[nodiscard]] Row rowFor(Launching launching) const {
        return {.device = m_device.info().id, .timingCaveat = m_device.info().timingCaveat, .launching = launching};
    }

    void note(Launching launching, std::string text) const {
        Row row = rowFor(launching);
        row.note = std::move(text);
        m_report(std::move(row));
    }

    /// Reports `row` with the reason, if the action throws.
    void attempt(Row row, const std::function<void()>& action) const {
        try {
            return action();
        } catch (const InputError& refusal) {
            row.note = refusal.what();
        } catch (const RunError& error) {
            row.note = error.what();
            row.failed = true;
        } catch (const std::bad_alloc&) {
            row.note = "There is not enough memory.";
            row.failed = true;
        }
        m_report(std::move(row));
    }

    void runKernels(Launching launching) {
        const bool second = launching == Launching::OneLaunch;
        const auto announce = [&](const std::string& step, double fraction) {
            m_announce(step, launching == Launching::Single ? fraction : (second + fraction) / 2);
        };
        announce("choosing among its kernels", 0);
        attempt(rowFor(launching), [&] {
            const Work work = workFor(m_device.info(), m_testProblem, second);
            std::optional<TimedStage> unpinned(std::in_place, m_device, work, m_problem.precision, "", m_control);
            const KernelChoice own = unpinned->choice();
            const bool streams = launching == Launching::Serial && unpinned->hasConcurrentStreams();
            unpinned.reset();
            const std::vector<std::string> pins = pinsFor(own, m_request.variants);
            for (std::size_t index = 0; index < pins.size(); ++index) {
                const std::string& pin = pins[index];
                announce(pin.empty() ? "its kernel" : pin, double(index + 1) / double(pins.size() + 1));
                Row row = rowFor(launching);
                const std::size_t colon = pin.find(": ");
                row.kernel = pin.empty() ? "auto" : pin.substr(0, colon);
                row.variant = colon == std::string::npos ? "" : pin.substr(colon + 2);
                row.chosen =
                    pin.empty() || (row.kernel == own.chosen && (pin == row.kernel || row.variant == own.variant));
                attempt(row, [&] { runKernel(work, pin, row, streams); });
            }
            if (launching == Launching::Serial && !streams)
                note(Launching::Streams, "It has no concurrent streams.");
        });
    }

    void runKernel(const Work& work, const std::string& pin, Row row, bool streams) {
        requireAffordable(pin);
        TimedStage timed(m_device, work, m_problem.precision, pin, m_control);
        row.variant = timed.choice().variant;
        timed.compute();
        const Check check = m_testProblem.check(timed.outputs());
        row.error = check.error;
        row.failed = !check.passed;
        row.note = check.passed ? "" : "Its result differs from the reference's.";
        row.seconds = net::quantile(timed.time(), 0.5);
        m_report(row);
        if (!streams)
            return;
        row.launching = Launching::Streams;
        row.chosen = false;
        row.seconds = net::quantile(timed.time(true), 0.5);
        m_report(row);
    }

    /// Judges the kernels that can be thousands of times slower than the rest by a small layer.
    void requireAffordable(const std::string& pin) const {
        const bool emulated = !m_device.info().timingCaveat.empty();
        Problem small = emulated ? convolution({1, 32, 32, 8, 8, 3, 3}) : convolution({1, 64, 64, 18, 18, 3, 3});
        small.precision = m_problem.precision;
        const double times = m_problem.operations() / small.operations();
        if ((!emulated && pin != "plain") || times < 20)
            return;
        const Work work = workFor(m_device.info(), TestProblem(small));
        TimedStage timed(m_device, work, small.precision, pin, m_control);
        timed.compute();
        if (const double seconds = times * timed.time().front(); seconds > longestPassSeconds)
            throw InputError(fmt::format("Left out: a pass would take about {:.0f} s. Try a smaller N.", seconds));
    }

    const Device& m_device;
    const Request& m_request;
    const Problem& m_problem;
    TestProblem& m_testProblem;
    const RunControl& m_control;
    Report m_report;
    Announce m_announce;
};

/// Has a device's own machine run its part of the request.
void addFromHost(const std::string& id, Request request, Results& found, RunContext& context) {
    request.devices = {nameOnHost(id)};
    remote::Message message{.parts = {pack(request)}};
    message.ask().mutable_run_lab();
    Results there = remote::connectionTo(hostOf(id))->call(std::move(message), &context).unpack<Results>(0);
    for (Row& row : there.rows) {
        remote::requireSound(row.launching >= Launching::Single && row.launching <= Launching::OneLaunch, "a row");
        row.device = id;
        found.rows.push_back(std::move(row));
    }
    for (const auto& [device, ceilings] : there.ceilings)
        found.ceilings[id] = ceilings;
}

} // namespace

KernelBenchmark::KernelBenchmark(Request request) : m_request(std::move(request)) {
    m_request.problem.check();
    if (m_request.devices.empty())
        throw InputError("Choose at least one device.");
    results.set({m_request.problem});
}

void KernelBenchmark::run(RunContext& context) try {
    std::vector<const Device*> devices;
    for (const std::string& id : m_request.devices)
        if (const Device* device = &requireDevice(id); std::ranges::count(devices, device) == 0)
            devices.push_back(device);
    Results found{m_request.problem};
    const double steps = double(devices.size()) * (m_request.ceilings ? 2 : 1);
    double step = 0;
    context.progress.set({"Making the layer", 0});
    auto testProblem = std::make_unique<TestProblem>(m_request.problem);
    for (const Device* device : devices) {
        if (!hostOf(device->info().id).empty()) {
            addFromHost(device->info().id, m_request, found, context);
            results.set(found);
            step += m_request.ceilings ? 2 : 1;
            continue;
        }
        const auto report = [&](Row row) {
            found.rows.push_back(std::move(row));
            results.set(found);
        };
        const auto announce = [&](const std::string& text, double fraction) {
            context.progress.set({device->info().id + ": " + text, (step + fraction) / steps});
        };
        DeviceThread(*device)
            .post([&] { DeviceBenchmark(*device, m_request, *testProblem, context.control, report, announce).run(); })
            .get();
        ++step;
    }
    testProblem.reset();
    for (const Device* device : devices) {
        const std::string& id = device->info().id;
        if (!m_request.ceilings || !hostOf(id).empty() ||
            std::ranges::none_of(found.rows, [&](auto& row) { return row.device == id && row.good(); }))
            continue;
        context.progress.set({id + ": measuring its ceilings", step++ / steps});
        try {
            const auto measure = [&] { return measureCeilings(*device, m_request.problem.precision, context.control); };
            found.ceilings.emplace(id, DeviceThread(*device).post(measure).get());
            results.set(found);
        } catch (const std::runtime_error& error) {
            context.warnings.push(fmt::format("The ceilings of {} could not be measured. {}", id, error.what()));
        }
    }
} catch (const Cancelled&) { // The control says so already.
}

bool hasKernels(const DeviceInfo& device) {
    return device.usable && !device.precisions.empty() && !device.capabilities.takesOnnx;
}

bool isUsualDevice(const DeviceInfo& device) {
    return hasKernels(device) && !device.capabilities.onlyForChecks && !device.isPart;
}

} // namespace lamina::lab
