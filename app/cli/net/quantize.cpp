#include "app/cli/net/options.h"
#include "core/session/net_tools/quantise.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class NetQuantize final : public Command {
    std::vector<Option> options() override {
        return m_options.withImages(
            {m_options.model(),
             {"INPUT", &m_inputs, "Typical inputs to calibrate on; a few hundred are enough", true},
             {"--out", &m_file, "The ONNX file to write", true},
             {"--fixed-point", &m_fixedPoint, "Use one power-of-two scale for each tensor, as an FPGA needs"}});
    }

    int run(Report report) override {
        const NetPlan plan = m_options.open(m_inputs);
        m_options.requireNotInput(m_file, plan);
        const auto job = std::make_shared<QuantiseJob>(plan.model, plan.settings, m_fixedPoint, m_file);
        runToEnd(job);
        report.json = {
            {"file", m_file.string()}, {"items", job->itemsSeen}, {"quantized_layers", job->layersQuantised}};
        report.text = fmt::format("Wrote {}: {} layers in int8, calibrated on {} input{}.\n", m_file.string(),
                                  job->layersQuantised, job->itemsSeen, job->itemsSeen == 1 ? "" : "s");
        return 0;
    }

    NetOptions m_options;
    std::vector<std::filesystem::path> m_inputs;
    std::filesystem::path m_file;
    bool m_fixedPoint = false;
};

const Registration<NetQuantize> netQuantizeCommand("net", "quantize", "Calibrate a model and write it in int8",
                                                   "resnet50.onnx photos --preset imagenet --out resnet50-int8.onnx");

} // namespace
} // namespace lamina::cli
