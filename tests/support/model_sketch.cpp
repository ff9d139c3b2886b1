#include "tests/support/model_sketch.h"

#include "core/io/net/onnx_writer.h"
#include "core/net/lowering/lowering.h"
#include "core/net/passes/index_checks.h"
#include "kernels/api/error.h"
#include "kernels/reference/net/evaluate.h"

#include <algorithm>

namespace lamina::test {

ModelSketch::ModelSketch(unsigned seed, int opset) : m_random(seed) {
    model->opset = opset;
    model->serialise = io::serialiseOnnx;
}

std::int64_t ModelSketch::pick(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(m_random() % (high - low + 1));
}

Tensor ModelSketch::randomTensor(const Shape& shape, float spread, float centre) {
    Tensor tensor{shape, std::vector<float>(elementCount(shape))};
    std::uniform_real_distribution<float> uniform(centre - spread, centre + spread);
    std::ranges::generate(tensor.values, [&] { return uniform(m_random); });
    return tensor;
}

std::string ModelSketch::input(const Shape& shape) {
    Shape concrete = shape;
    std::ranges::replace(concrete, -1, 2);
    inputs.push_back(randomTensor(concrete));
    return model->inputs.emplace_back(net::ModelPort{.name = "x" + std::to_string(inputs.size()), .shape = shape}).name;
}

std::string ModelSketch::add(net::Constant constant) {
    const std::string name = "w" + std::to_string(model->initialisers.size());
    model->initialisers[name] = std::move(constant);
    return name;
}

std::string ModelSketch::floats(const Shape& shape, std::vector<float> values) {
    return add({.tensor = std::make_shared<Tensor>(Tensor{shape, std::move(values)})});
}

std::string ModelSketch::weights(const Shape& shape, float spread, float centre) {
    return floats(shape, randomTensor(shape, spread, centre).values);
}

std::string ModelSketch::integers(const Shape& values) {
    const Tensor tensor{{std::ssize(values)}, {values.begin(), values.end()}, values};
    return add({net::ElementType::Int64, std::make_shared<Tensor>(tensor)});
}

std::string ModelSketch::node(const std::string& op, std::vector<std::string> operands, Attributes attributes) {
    const std::string name = op + std::to_string(model->nodes.size() + 1);
    model->nodes.push_back({name, op, std::move(operands), {name}, std::move(attributes)});
    return name;
}

std::string ModelSketch::conv(const std::string& x, const Shape& filters, Attributes attributes) {
    const std::string stored = weights(filters, std::sqrt(4.f / float(elementCount(filters, 1))));
    return node("Conv", {x, stored, weights({filters[0]}, 0.2f)}, std::move(attributes));
}

std::string ModelSketch::batchNorm(const std::string& x, std::int64_t channels) {
    return node("BatchNormalization", {x, weights({channels}, 0.4f, 1), weights({channels}, 0.3f),
                                       weights({channels}, 0.3f), weights({channels}, 0.4f, 1)});
}

void ModelSketch::output(const std::string& name) {
    model->outputs.push_back({.name = name, .hasShape = false});
}

std::vector<Tensor> plainOutputs(const net::Model& model, const std::vector<Tensor>& inputs) {
    net::Graph graph = net::lowerToRun(model, inputs).graph;
    const std::size_t checks = net::addIndexChecks(graph).size();
    for (std::size_t i = 0; i < inputs.size(); ++i)
        graph.values[graph.inputs[i]] = graph.values[graph.inputs[i]].holding(inputs[i]);
    for (const net::Node& node : graph.nodes)
        graph.values[node.output] = reference::evaluate(node, graph.values);
    std::vector<Tensor> outputs;
    for (const net::ValueId output : graph.outputs)
        outputs.push_back(graph.values[output].tensorAt(graph.values[output].data()));
    for (std::size_t check = 0; check < checks; ++check, outputs.pop_back())
        if (outputs.back().values[0] != 0)
            throw InputError("An index lies outside its axis.");
    return outputs;
}

} // namespace lamina::test
