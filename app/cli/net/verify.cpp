#include "core/session/net_tools/verify.h"

#include "app/cli/net/options.h"
#include "core/io/net/npy.h"
#include "core/session/result_kinds.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class NetVerify final : public Command {
    std::vector<Option> options() override {
        return m_options.withImages(
            {m_options.model(),
             m_options.sample(),
             {"--against", &m_against, "ref, or ort for ONNX Runtime; default: ref if it runs the model"},
             {"--tolerance", &m_tolerance, "The relative error allowed; default 1e-4 in fp32, 5e-2 in bf16, else 2e-2"},
             {"--out", &m_folder, "A folder for difference.npy: the first departing layer less the reference"},
             m_options.place(),
             m_options.kernels(),
             m_options.precision()});
    }

    int run(Report report) override {
        if (m_tolerance && !(*m_tolerance >= 0))
            throw InputError("--tolerance cannot be negative.");
        static const std::map<std::string, Against> references{{"ref", Against::Reference},
                                                               {"ort", Against::OnnxRuntime}};
        if (!references.contains(m_against))
            throw InputError(fmt::format("--against takes ref or ort, not \"{}\".", m_against));
        const NetPlan plan = m_options.open();
        std::optional<ResultFolder> results;
        if (!m_folder.empty())
            results.emplace(m_folder, layerDifference(), plan.settings.inputs).requireFree({differenceName});
        const auto job = std::make_shared<VerifyJob>(plan.model, plan.settings, m_tolerance, references.at(m_against));
        runToEnd(job);
        const Verification result = *job->result.get();
        const std::optional<std::size_t> first = result.firstDeparture;
        report.json = {{"passed", !first},
                       {"first_departure", nullptr},
                       {"layers", nlohmann::json::array()},
                       {"against", result.against == Against::Reference ? "ref" : "ort"}};
        report.text = fmt::format("{:<51}{:>14}{:>11}{:>11}\n", "Layer", "Relative error", "Largest", "Allowed");
        for (std::size_t index = 0; index < std::min(result.layers.size(), plan.model->layers.size()); ++index) {
            const LayerCheck& check = result.layers[index];
            const LayerInfo& layer = plan.model->layers[index];
            if (!check.compared)
                continue;
            report.json["layers"].push_back({{"index", index + 1},
                                             {"name", layer.name},
                                             {"relative_error", check.relativeError},
                                             {"largest_error", check.largestError},
                                             {"tolerance", check.tolerance},
                                             {"departs", check.departs()}});
            report.text += fmt::format("{:4} {:<14.14} {:<31.30}{:14.2e}{:11.2e}{:11.0e}{}\n", index + 1, layer.op,
                                       layer.name, check.relativeError, check.largestError, check.tolerance,
                                       check.departs() ? "  departs" : "");
        }
        if (!first) {
            if (results)
                results->remove(differenceName);
            report.text += fmt::format("\nEvery layer agrees with {}{}.\n", toString(result.against),
                                       plan.settings.inputs.empty() ? ", on random input" : "");
            return 0;
        }
        report.json["first_departure"] = *first + 1;
        report.text += fmt::format("\nLayer {} ({}) is the first to depart from {}.\n", *first + 1,
                                   plan.model->layers[*first].name, toString(result.against));
        if (results) {
            results->add({differenceName});
            io::writeNpy(result.differences[*first], m_folder / differenceName);
            results->finish();
        }
        return 1;
    }

    NetOptions m_options;
    std::string m_against = "ref";
    std::optional<double> m_tolerance;
    std::filesystem::path m_folder;
};

const Registration<NetVerify> netVerifyCommand("net", "verify",
                                               "Compare each layer with the plain reference or ONNX Runtime",
                                               "resnet50.onnx cat.jpg --preset imagenet --place cuda:0/fp16");

} // namespace
} // namespace lamina::cli
