#include "core/net/lab/timed_stage.h"

#include "core/net/runtime/device_runner.h"
#include "core/run/stopwatch.h"
#include "kernels/api/error.h"
#include "kernels/api/kernel_pin.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::lab {
namespace {

bool usesIntegers(const net::Node& node) {
    const auto* conv = std::get_if<net::Conv>(&node.op);
    return conv ? conv->integers.has_value() : std::get<net::Dense>(node.op).integers.has_value();
}

} // namespace

TimedStage::TimedStage(const Device& device, const Work& work, Precision precision, const std::string& pin,
                       const RunControl& control)
    : m_work(work), m_control(control) {
    stopIfAsked();
    const DeviceInfo& info = device.info();
    for (const std::string& objection : device.objections(work.graph))
        if (!objection.empty())
            throw InputError(fmt::format("It cannot run this layer: {}.", objection));
    const bool bytes = precision == Precision::Int8; // As a quantised model runs.
    NetStageSpec spec{.graph = net::optimise(work.graph, info),
                      .precision = bytes ? Precision::Fp32 : precision,
                      .whole = &work.graph,
                      .progress = [this](double) { stopIfAsked(); }};
    if (!pin.empty())
        spec.pins[0] = pin;
    const std::vector<net::Node>& nodes = spec.graph.nodes;
    const bool board = info.capabilities.fusesItself;
    const auto product = std::ranges::find_if(nodes, hasKernelChoice);
    m_firstProduct = product == nodes.end() ? 0 : product - nodes.begin();
    if (bytes && !board && !usesIntegers(nodes[m_firstProduct]))
        throw InputError("It has no int8 kernel for this layer.");
    for (std::size_t node = 0; node < nodes.size(); ++node)
        if (board || product == nodes.end() || hasKernelChoice(nodes[node]))
            m_timedNodes.push_back(node);
    m_stage = device.compile(spec);
    requirePin(spec, nodes[m_firstProduct], choice(), info.id);
}

void TimedStage::stopIfAsked() const {
    if (m_control.stopRequested())
        throw Cancelled();
}

void TimedStage::compute() {
    std::vector<const void*> inputs;
    for (const auto& input : m_work.inputs)
        inputs.push_back(input->data());
    m_stage->upload(0, inputs);
    m_stage->compute(0);
}

std::vector<Values> TimedStage::outputs() {
    std::vector<Values> values;
    std::vector<void*> places;
    for (const net::ValueId output : m_work.graph.outputs)
        places.push_back(values.emplace_back(elementCount(m_work.graph.values[output].shape), NAN).data());
    m_stage->download(0, places);
    return values;
}

std::vector<double> TimedStage::time(bool concurrent) {
    constexpr double enoughSeconds = 0.25;
    constexpr double longSeconds = 1;
    constexpr std::size_t fewestPasses = 5;
    constexpr std::size_t mostPasses = 1000;
    std::vector<double> seconds;
    for (const Stopwatch clock; seconds.size() < mostPasses &&
                                clock.seconds() < (seconds.size() < fewestPasses ? longSeconds : enoughSeconds);) {
        stopIfAsked();
        seconds.push_back(std::max(m_stage->timeKernels(m_timedNodes, concurrent), 1e-9));
    }
    std::ranges::sort(seconds);
    return seconds;
}

bool computesIn(const DeviceInfo& device, Precision precision) {
    return device.capabilities.fixedPoint ? precision == Precision::Int8
                                          : std::ranges::count(device.precisions, precision) > 0;
}

Work workFor(const DeviceInfo& device, const TestProblem& testProblem, bool oneLaunch) {
    return testProblem.work(oneLaunch, device.capabilities.fixedPoint);
}

} // namespace lamina::lab
