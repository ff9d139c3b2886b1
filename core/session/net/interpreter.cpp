#include "core/session/net/interpreter.h"

#include "core/io/file/files.h"
#include "core/io/image/tensor.h"
#include "core/net/model/model.h"
#include "core/session/net/batch.h"
#include "core/vision/boxes.h"
#include "core/vision/embeddings.h"
#include "core/vision/maps.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina {
namespace {

/// Finds the node that gives an output its meaning.
class Producers {
public:
    explicit Producers(const net::Model& model) {
        for (const net::ModelNode& node : model.nodes)
            for (const std::string& output : node.outputs)
                m_nodes[output] = &node;
    }

    /// Null if the values are an input's or a constant's.
    [[nodiscard]] const net::ModelNode* of(const std::string& value) const {
        const net::ModelNode* const last = skipping(value, false);
        // A layer normalisation that is written out ends in its gain and bias.
        const net::ModelNode* const scaled = skipping(value, true);
        return scaled && scaled->op == "Div" ? scaled : last;
    }

private:
    [[nodiscard]] const net::ModelNode* skipping(std::string_view value, bool gainAndBias) const {
        for (std::size_t steps = m_nodes.size(); steps > 0 && m_nodes.contains(value); --steps) {
            const net::ModelNode& node = *m_nodes.at(value);
            const bool moves = vision::isOneOf(node.op, {"Cast", "DequantizeLinear", "Dropout", "Flatten", "Gather",
                                                         "Identity", "QuantizeLinear", "Reshape", "Resize", "Slice",
                                                         "Squeeze", "Transpose", "Unsqueeze", "Upsample"});
            if (node.inputs.empty() || !(moves || (gainAndBias && vision::isOneOf(node.op, {"Add", "Mul"}))))
                return &node;
            value = node.inputs[0];
        }
        return nullptr;
    }

    std::map<std::string_view, const net::ModelNode*> m_nodes;
};

Shape piecesOf(const NetModel& model, const net::ModelNode& concat) {
    Shape extents;
    const auto layer = std::ranges::find(model.layers, concat.name, &LayerInfo::name);
    if (layer != model.layers.end() && layer->sources.size() == concat.inputs.size())
        for (const std::size_t source : layer->sources)
            extents.push_back(model.layers[source].shape.size() == 3 ? model.layers[source].shape[1] : 0);
    return extents;
}

vision::ModelHints hintsOf(const NetModel& model, const NetSettings& settings) {
    vision::ModelHints hints{.notes = model.notes, .classes = settings.labels.size()};
    for (const PortInfo& input : model.inputs) {
        hints.inputs.push_back(input.name);
        if (const auto layout = io::imageLayout(input.shape, settings.preprocessing.channelAxis))
            hints.channelsLast |= layout->order == io::ImageLayout::Order::ChannelsLast;
    }
    const Producers producers(*model.source);
    for (const net::ModelPort& port : model.source->outputs) {
        const net::ModelNode* const node = producers.of(port.name);
        hints.outputs.push_back({io::lowerCase(port.name), !net::isFloat(port.type), node ? node->op : "",
                                 node && node->op == "Concat" ? piecesOf(model, *node) : Shape()});
    }
    return hints;
}

std::vector<ClassScore> topClasses(std::span<const float> scores, vision::ScoresFormat::Values values) {
    constexpr std::size_t kept = 5;
    const auto rank = [](const ClassScore& entry) { return std::isnan(entry.score) ? -INFINITY : entry.score; };
    std::vector<ClassScore> top;
    top.reserve(kept + 1);
    for (std::size_t index = 0; index < scores.size(); ++index) {
        const ClassScore entry{index, scores[index], scores[index]};
        if (top.size() == kept && rank(entry) <= rank(top.back()))
            continue;
        top.insert(std::ranges::upper_bound(top, rank(entry), std::greater(), rank), entry);
        top.resize(std::min(top.size(), kept));
    }

    using enum vision::ScoresFormat::Values;
    if (values == IndependentLogits)
        for (ClassScore& entry : top)
            entry.probability = 1 / (1 + std::exp(-entry.score));
    // Half precision leaves a softmax's sum a little off.
    const bool sumToOne = std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < 0.01;
    if (values != Exclusive || (sumToOne && std::ranges::min(scores) >= 0))
        return top;
    double total = 0;
    for (const float score : scores)
        total += std::exp(score - top.front().score);
    for (ClassScore& entry : top)
        entry.probability = static_cast<float>(std::exp(entry.score - top.front().score) / total);
    return top;
}

} // namespace

Task parseTask(std::string_view name) {
    const auto found = std::ranges::find(taskNames, io::lowerCase(name));
    if (found == taskNames.end())
        throw InputError(fmt::format("There is no task \"{}\". The tasks are {}.", name, fmt::join(taskNames, ", ")));
    return static_cast<Task>(found - taskNames.begin());
}

void checkResultSettings(const ResultSettings& settings) {
    for (const auto& [name, value] :
         {std::pair("least score", settings.minScore), std::pair("greatest overlap", settings.maxOverlap)})
        if (value && !(*value >= 0 && *value <= 1))
            throw InputError(fmt::format("The {} is {}, but must lie between 0 and 1.", name, *value));
    if (settings.maxBoxes.value_or(1) < 1)
        throw InputError("The greatest number of boxes must be at least 1.");
}

Interpreter::Interpreter(const NetModel& model, const NetSettings& settings)
    : m_model(model), m_settings(settings), m_hints(hintsOf(model, settings)) {
    checkResultSettings(settings.results);
}

const vision::OutputFormat& Interpreter::formatOf(std::span<const Tensor> outputs, const Framing& framing) {
    if (std::ranges::equal(outputs, m_formatShapes, {}, &Tensor::shape))
        return m_format;
    const std::optional<Task> task = m_settings.results.task;
    const std::optional<vision::OutputFormat> format =
        task ? vision::formatFor(*task, m_hints, outputs, framing) : vision::inferFormat(m_hints, outputs, framing);
    if (!format) {
        std::vector<std::string> ports;
        std::vector<std::string_view> fitting;
        for (std::size_t port = 0; port < outputs.size(); ++port)
            ports.push_back(fmt::format("{} ({})", m_model.outputs[port].name, toString(outputs[port].shape)));
        std::ranges::transform(tasksThatFit(outputs, framing), std::back_inserter(fitting), nameOf);
        throw InputError(fmt::format("The task {} does not fit the model's output{} {}. The tasks that fit are: {}.",
                                     nameOf(task.value_or(Task::Raw)), ports.size() == 1 ? "" : "s",
                                     fmt::join(ports, ", "), fmt::join(fitting, ", ")));
    }
    m_formatShapes.clear();
    std::ranges::transform(outputs, std::back_inserter(m_formatShapes), &Tensor::shape);
    return m_format = *format;
}

std::vector<Task> Interpreter::tasksThatFit(std::span<const Tensor> outputs, const Framing& framing) const {
    std::vector<Task> tasks;
    for (std::size_t index = 0; index < taskNames.size(); ++index)
        if (vision::formatFor(static_cast<Task>(index), m_hints, outputs, framing))
            tasks.push_back(static_cast<Task>(index));
    return tasks;
}

std::vector<NetResult> Interpreter::read(NetResult result, std::span<const Tensor> outputs, std::int64_t rows) {
    if (outputs.empty())
        return {std::move(result)};
    if (rows <= 1 || outputs[0].shape.empty() || outputs[0].shape[0] != rows) {
        readOne(result, outputs);
        return {std::move(result)};
    }
    // A batch of maps is most likely a layer's that is under test.
    const vision::OutputFormat& format = formatOf(rowOfEach(outputs, 0, rows), result.framing);
    if (format.task == Task::Raw || (format.as<vision::MapFormat>() && !m_settings.results.task))
        return {std::move(result)};
    std::vector<NetResult> results(rows, result);
    for (std::size_t row = 0; row < results.size(); ++row) {
        results[row].part = row;
        results[row].name += fmt::format(" [{}]", row);
        readOne(results[row], rowOfEach(outputs, row, rows));
    }
    return results;
}

void Interpreter::readOne(NetResult& result, std::span<const Tensor> outputs) {
    const Framing& framing = result.framing;
    const vision::OutputFormat& format = formatOf(outputs, framing);
    const bool savesMaps = m_settings.saved.maps && framing.imageWidth > 0;
    result.top.clear();
    vision::Findings& found = result.findings = {format.task};
    if (const auto* scores = format.as<vision::ScoresFormat>()) {
        result.top = topClasses(outputs[scores->port].values, scores->values);
    } else if (const auto* embedding = format.as<vision::EmbeddingFormat>()) {
        found.embedding = vision::embeddingOf(*embedding, outputs);
    } else if (const auto* map = format.as<vision::MapFormat>(); map && format.task == Task::Depth) {
        found.depth = vision::depthRange(*map, outputs[0], framing);
    } else if (map) {
        found.shares = vision::classShares(*map, outputs[0], framing, m_settings.results, m_settings.labels);
        if (savesMaps)
            found.regions = vision::regionsOf(vision::classMap(*map, outputs[0], framing, m_settings.results), framing,
                                              found.shares);
    } else if (format.task != Task::Raw) {
        found.hasBoxes = true;
        found.boxes = vision::decodeBoxes(format, outputs, framing, m_settings.results, m_settings.labels);
        if (format.task == Task::Masks && (m_settings.outlines || !m_settings.outputFolder.empty()) &&
            framing.imageWidth > 0)
            for (vision::Box& box : found.boxes)
                box.mask = runLengthsOf(instanceMask(format, outputs, framing, box.row, box.rect), framing);
    }
}

ResultSettings Interpreter::applied() const {
    return withDefaults(m_settings.results, m_format);
}

std::vector<std::string> Interpreter::captionsOf(const NetResult& result) const {
    std::vector<std::string> lines;
    for (const ClassScore& entry : result.top)
        if (lines.empty() || (lines.size() < 3 && entry.probability >= 0.01f))
            lines.push_back(fmt::format("{:.1f}%  {}", 100 * entry.probability,
                                        vision::nameOfClass(labelOf(m_settings.labels, entry.index), entry.index)));
    return lines;
}

std::vector<Tensor> rowOfEach(std::span<const Tensor> outputs, std::size_t row, std::size_t rows) {
    std::vector<Tensor> parts;
    for (const Tensor& output : outputs)
        parts.push_back(rows > 1 && !output.shape.empty() && std::cmp_equal(output.shape[0], rows) ? rowOf(output, row)
                                                                                                   : output);
    return parts;
}

} // namespace lamina
