#include "app/cli/net/block_list.h"
#include "app/cli/net/options.h"
#include "core/io/net/preprocessing_text.h"
#include "core/session/net/inputs.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

void listPorts(const std::vector<PortInfo>& ports, const char* title, nlohmann::ordered_json& json, std::string& text) {
    json = nlohmann::ordered_json::array();
    for (const PortInfo& port : ports) {
        json.push_back({{"name", port.name}, {"shape", port.shape}});
        text += fmt::format("{:<8}{}  {}\n", title, port.name, toString(port.shape));
    }
}

void listPreprocessing(const NetPlan& plan, Report report) {
    const std::string origin = plan.statesPreprocessing ? "the plan" : plan.model->preprocessingOrigin;
    const std::vector<io::PreprocessingField> plain = io::toFields({});
    std::vector<std::string> changes;
    for (std::size_t index = 0; const io::PreprocessingField& field : io::toFields(plan.settings.preprocessing)) {
        report.json["preprocessing"][field.key] = field.text;
        if (field.text != plain[index++].text)
            changes.push_back(field.key + ' ' + field.text);
    }
    report.json["preprocessing_from"] = origin;
    report.json["labels"] = plan.settings.labels;
    if (!origin.empty() && !changes.empty())
        report.text += fmt::format("Images  from {}: {}\n", origin, fmt::join(changes, "; "));
}

std::string layerTable(const std::vector<LayerInfo>& layers) {
    std::size_t nameWidth = 4;
    std::size_t opWidth = 8;
    for (const LayerInfo& layer : layers) {
        nameWidth = std::max(nameWidth, layer.name.size());
        opWidth = std::max(opWidth, layer.op.size());
    }
    const auto line = [&](const std::array<std::string, 6>& cells) {
        std::string text = fmt::format("{:>4}  {:<{}}  {:<{}}  {:<16}  {:>10}  {:>9}", cells[0], cells[1], nameWidth,
                                       cells[2], opWidth, cells[3], cells[4], cells[5]);
        return text.erase(text.find_last_not_of(' ') + 1) + '\n';
    };
    const auto count = [](std::int64_t value) { return value > 0 ? abbreviated(value) : ""; };
    std::string table = line({"#", "Name", "Operator", "Output", "Parameters", "MACs"});
    for (std::size_t index = 0; const LayerInfo& layer : layers)
        table += line({std::to_string(++index), layer.name, layer.op,
                       !layer.supported      ? "not supported"
                       : layer.varies        ? "varies"
                       : layer.shape.empty() ? ""
                                             : toString(layer.shape),
                       count(layer.parameters), count(layer.macs)});
    return table;
}

class NetInfo final : public Command {
    std::vector<Option> options() override {
        return m_options.withSizes({m_options.model(),
                                    m_options.sample(),
                                    {"--blocks", &m_blocks, "List its blocks, which --place takes by name"}});
    }

    int run(Report report) override {
        const NetPlan plan = m_options.open();
        const std::shared_ptr<const NetModel>& model = plan.model;
        if (!plan.settings.inputs.empty())
            std::ignore = listInputs(plan.settings.inputs); // A missing one is an error.
        listPorts(model->inputs, "Input", report.json["inputs"], report.text);
        listPorts(model->outputs, "Output", report.json["outputs"], report.text);
        report.json["input_shapes"] = model->shapes;
        listPreprocessing(plan, report);
        std::int64_t parameters = 0;
        std::int64_t macs = 0;
        std::vector<std::size_t> foreign;
        auto& layers = report.json["layers"] = nlohmann::ordered_json::array();
        for (const LayerInfo& layer : model->layers) {
            layers.push_back({{"index", layers.size() + 1},
                              {"name", layer.name},
                              {"op", layer.op},
                              {"shape", layer.shape},
                              {"macs", layer.macs},
                              {"parameters", layer.parameters},
                              {"supported", layer.supported},
                              {"needs_ort", !layer.foreign.empty()}});
            if (!layer.foreign.empty() && layer.supported)
                foreign.push_back(layers.size() - 1);
            parameters += layer.parameters;
            macs += layer.macs;
        }
        report.json["parameters"] = parameters;
        report.json["macs"] = macs;
        report.json["problem"] = model->problem;
        report.text += fmt::format("\n{}\n{} layers, {} parameters, {} MACs",
                                   m_blocks ? listBlocks(*model, report.json) : layerTable(model->layers),
                                   model->layers.size(), abbreviated(parameters), abbreviated(macs));
        const auto largest =
            std::ranges::max_element(model->shapes, {}, [](const Shape& shape) { return elementCount(shape); });
        report.text += model->shapes.empty() ? ".\n" : fmt::format(" for an input of {}.\n", toString(*largest));
        if (!foreign.empty())
            report.text += fmt::format("Only ONNX Runtime runs layer{} {}.\n", foreign.size() > 1 ? "s" : "",
                                       formatLayerRanges(foreign));
        if (!model->problem.empty())
            say("Warning", model->problem);
        return 0;
    }

    NetOptions m_options;
    bool m_blocks = false;
};

const Registration<NetInfo> netInfoCommand("net", "info", "List a model's layers, with their shapes and costs",
                                           "model.onnx");

} // namespace
} // namespace lamina::cli
