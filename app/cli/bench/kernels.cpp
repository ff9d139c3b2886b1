#include "app/cli/net/options.h"
#include "core/device/devices.h"
#include "core/io/file/files.h"
#include "core/io/file/output_file.h"
#include "core/plan/pipeline_balance.h"
#include "core/session/net_tools/lab.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <sstream>

namespace lamina::cli {
namespace {

/// Whole numbers with commas, spaces or an x between. With `oneServes`, a single one stands for all.
template <std::size_t Count>
std::array<int, Count> parseSizes(std::string_view flag, const std::string& typed, std::string_view form,
                                  bool oneServes = false) {
    std::string text = io::lowerCase(typed);
    for (std::size_t at = 0; (at = text.find("×")) != std::string::npos;)
        text.replace(at, std::string_view("×").size(), " ");
    std::ranges::replace_if(text, [](char letter) { return letter == ',' || letter == 'x'; }, ' ');
    std::istringstream words(text);
    std::vector<int> numbers;
    bool whole = true;
    for (std::string word; words >> word;) {
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
        whole = whole && error == std::errc() && *end == '\0';
    }
    if (oneServes && numbers.size() == 1)
        numbers.resize(Count, numbers[0]);
    if (!whole || numbers.size() != Count)
        throw InputError(fmt::format("{} takes {}, in whole numbers, and not \"{}\".", flag, form, typed));
    std::array<int, Count> sizes{};
    std::ranges::copy(numbers, sizes.begin());
    return sizes;
}

std::string namesOf(const auto& choices) {
    const auto names = choices | std::views::transform([](const auto& choice) { return choice.name; });
    return fmt::to_string(fmt::join(names, ", "));
}

const auto& named(std::string_view flag, const std::string& name, const auto& choices) {
    for (const auto& choice : choices)
        if (choice.name == io::lowerCase(name))
            return choice;
    throw InputError(fmt::format("{} is one of {}, and not \"{}\".", flag, namesOf(choices), name));
}

nlohmann::ordered_json toJson(const lab::Results& results) {
    using Json = nlohmann::ordered_json;
    const auto figure = [](double value) { return value > 0 ? Json(value) : Json(); };
    const lab::Problem& problem = results.problem;
    Json json{{"layer", problem.describe()},        {"precision", toString(problem.precision)},
              {"operations", problem.operations()}, {"bytes", problem.bytes()},
              {"kernels", Json::array()},           {"ceilings", Json::array()}};
    for (const lab::Row& row : results.rows)
        json["kernels"].push_back({{"device", row.device},
                                   {"basis", row.timingCaveat},
                                   {"kernel", row.kernel},
                                   {"variant", row.variant},
                                   {"launching", toString(row.launching)},
                                   {"chosen", row.chosen},
                                   {"median_ms", figure(1e3 * row.seconds)},
                                   {"speed_up", figure(results.speedUp(row))},
                                   {"gops_per_s", figure(results.operationsPerSecond(row) / 1e9)},
                                   {"gb_per_s", figure(results.bytesPerSecond(row) / 1e9)},
                                   {"share_of_roof", figure(results.shareOfRoof(row))},
                                   {"relative_error", row.seconds > 0 ? Json(row.error) : Json()},
                                   {"passed", row.seconds > 0 || row.failed ? Json(!row.failed) : Json()},
                                   {"note", row.note}});
    for (const auto& [device, ceilings] : results.ceilings)
        json["ceilings"].push_back({{"device", device},
                                    {"gops_per_s", ceilings.operationsPerSecond / 1e9},
                                    {"gb_per_s", ceilings.bytesPerSecond / 1e9}});
    return json;
}

std::string describeDevice(const lab::Results& results, const std::string& id) {
    const DeviceInfo& device = requireDevice(id).info();
    std::string text = fmt::format("\n{}: {}\n", id, withCaveat(device.name, device.timingCaveat));
    if (const auto found = results.ceilings.find(id); found != results.ceilings.end()) {
        const lab::Ceilings& peak = found->second;
        const bool memoryBound = peak.roofAt(results.problem.intensity()) < peak.operationsPerSecond;
        text += fmt::format("  Ceilings {} and {}: {} limits this layer.\n",
                            lab::formatRate(peak.operationsPerSecond, results.problem.precision),
                            lab::formatBandwidth(peak.bytesPerSecond), memoryBound ? "memory" : "arithmetic");
    }
    return text;
}

std::string describe(const lab::Results& results) {
    const lab::Problem& problem = results.problem;
    const auto nameOf = [](const lab::Row& row) {
        const std::string_view how = toString(row.launching);
        return fmt::format("{} {}{}{}", row.chosen ? '*' : ' ', row.kernel,
                           how.empty() || row.kernel.empty() ? "" : ", ", how);
    };
    std::size_t width = 10;
    for (const lab::Row& row : results.rows)
        width = std::max(width, nameOf(row).size());
    const auto line = [width](const std::array<std::string, 8>& cells) {
        std::string text = fmt::format("{:<{}} {:>10} {:>9} {:>13} {:>10} {:>8} {:>8}  {}", cells[0], width, cells[1],
                                       cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]);
        return text.erase(text.find_last_not_of(' ') + 1) + '\n';
    };
    std::string text =
        fmt::format("{}\n{} on {}: {:.{}f} a byte\n", problem.describe(),
                    lab::withPrefix(problem.operations(), problem.precision == Precision::Int8 ? "OP" : "FLOP"),
                    lab::withPrefix(problem.bytes(), "B"), problem.intensity(), problem.intensity() < 10 ? 2 : 0);
    for (std::string device; const lab::Row& row : results.rows) {
        if (std::exchange(device, row.device) != row.device) {
            text += describeDevice(results, device);
            if (std::ranges::any_of(results.rows,
                                    [&](auto& other) { return other.device == device && other.seconds > 0; }))
                text += line({"  Kernel", "µs", "Speed-up", "Arithmetic", "Memory", "Of roof", "Error", "Variant"});
        }
        const double gain = results.speedUp(row);
        const double share = results.shareOfRoof(row);
        if (row.good())
            text += line({nameOf(row), fmt::format("{:.1f}", 1e6 * row.seconds),
                          gain > 0 ? fmt::format("{:.{}f}×", gain, gain < 10 ? 2 : 1) : "",
                          lab::formatRate(results.operationsPerSecond(row), problem.precision),
                          lab::formatBandwidth(results.bytesPerSecond(row)),
                          share > 0 ? fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0) : "",
                          fmt::format("{:.1e}", row.error), row.variant});
        else
            text += fmt::format("{}{}{}{}{}\n", nameOf(row), nameOf(row).size() > 2 ? ": " : "",
                                row.failed ? "FAILED. " : "", row.note,
                                row.seconds > 0 ? fmt::format(" The error is {:.1e}.", row.error) : "");
    }
    return text + "\n* is the device's own choice. Speed-ups are against its plain kernel.\n";
}

class BenchKernels final : public Command {
    std::vector<Option> options() override {
        return {{"MODEL", &m_model, "An ONNX file or a saved plan, to take --layer from"},
                {"--layer", &m_layer, "A convolution or fully connected layer of the model, by its number"},
                {"--conv", &m_conv, "N,C,K,H,W,R,S: images, channels in and out, input size, window size"},
                {"--stride", &m_stride, "For --conv: one number, or down,across; default 1"},
                {"--pad", &m_padding, "For --conv: one number, or rows,columns; default 0"},
                {"--groups", &m_groups, "For --conv; default 1"},
                {"--dense", &m_dense, "N,C,K: a fully connected layer's rows, inputs and outputs"},
                {"--classifiers", &m_classifiers, "So many fully connected layers, each with its own weights"},
                {"--preset", &m_preset, namesOf(lab::presets()) + "; default: the first"},
                {"--batch", &m_batch, "N, for a model's layer or a preset"},
                {"--activation", &m_activation, namesOf(lab::activations)},
                {"--precision", &m_precision, "fp32 (the default), tf32, fp16, bf16 or int8"},
                devicesOption("--devices", m_devices,
                              "Such as cpu,cuda:0; default: all but ref and the processor's halves"),
                {"--variants", &m_variants, "Run every tile shape and algorithm, not only each kernel's fastest"},
                {"--no-ceilings", &m_noCeilings, "Do not measure the devices' ceilings"},
                {"--csv", &m_csvFile, "Save the rows"}};
    }

    [[nodiscard]] lab::Problem modelLayer() const {
        NetPlan plan = openPlan(m_model);
        if (!m_batch.empty())
            plan.settings.batch = parseSizes<1>("--batch", m_batch, "N")[0];
        const std::map<std::size_t, lab::Problem> problems = labProblems(*plan.model, plan.settings);
        if (!m_layer.empty())
            if (const auto found = problems.find(parseSizes<1>("--layer", m_layer, "a number")[0] - std::size_t{1});
                found != problems.end())
                return found->second;
        const auto keys = std::views::keys(problems);
        const std::vector<std::size_t> layers(keys.begin(), keys.end());
        throw InputError(fmt::format("--layer must name one of the model's convolutions or fully connected layers: {}.",
                                     layers.empty() ? "it has none" : formatLayerRanges(layers)));
    }

    [[nodiscard]] lab::Problem typedLayer() const {
        if (!m_conv.empty()) {
            lab::Problem problem = lab::convolution(
                parseSizes<7>("--conv", m_conv, "N,C,K,H,W,R,S"),
                parseSizes<2>("--stride", m_stride.empty() ? "1" : m_stride, "one stride or two", true),
                parseSizes<2>("--pad", m_padding.empty() ? "0" : m_padding, "one width or two", true));
            problem.groups = m_groups.empty() ? 1 : parseSizes<1>("--groups", m_groups, "a count")[0];
            return problem;
        }
        if (m_dense.empty())
            return (m_preset.empty() ? lab::presets().front() : named("--preset", m_preset, lab::presets())).problem;
        const auto [rows, inputs, outputs] = parseSizes<3>("--dense", m_dense, "N,C,K");
        return lab::classifier(rows, inputs, outputs);
    }

    [[nodiscard]] lab::Problem problem() const {
        if (!m_model.empty() + !m_conv.empty() + !m_dense.empty() + !m_preset.empty() > 1)
            throw InputError("Give just one of a model, --conv, --dense and --preset.");
        if (m_conv.empty() && !(m_stride + m_padding + m_groups).empty())
            throw InputError("--stride, --pad and --groups go with --conv.");
        if (m_model.empty() && !m_layer.empty())
            throw InputError("--layer needs a model.");
        lab::Problem problem = m_model.empty() ? typedLayer() : modelLayer();
        if (m_model.empty() && !m_batch.empty())
            problem.batch = parseSizes<1>("--batch", m_batch, "N")[0];
        if (!m_classifiers.empty())
            problem.classifiers = parseSizes<1>("--classifiers", m_classifiers, "a count")[0];
        if (!m_activation.empty())
            problem.activation = named("--activation", m_activation, lab::activations).activation;
        if (!m_precision.empty())
            problem.precision = parsePrecision(m_precision);
        return problem;
    }

    int run(Report report) override {
        lab::Request request{problem(), {}, m_variants, !m_noCeilings};
        for (const std::string& text : splitList(m_devices)) {
            const Assignment device = parseDevice(text);
            if (device.precision)
                throw InputError("All devices run in one precision. Give it with --precision.");
            request.devices.push_back(device.devices[0]);
        }
        if (m_devices.empty())
            for (const DeviceInfo& device : listDevices())
                if (lab::isUsualDevice(device))
                    request.devices.push_back(device.id);
        io::requireOwnOrAbsent(m_csvFile, isLabTable);
        if (!m_csvFile.empty() && m_csvFile.has_parent_path())
            io::makeFolder(m_csvFile.parent_path());
        const auto benchmark = std::make_shared<lab::KernelBenchmark>(request);
        runToEnd(benchmark);
        const lab::Results results = benchmark->results.get();
        if (!m_csvFile.empty())
            exportLabResults(results, m_csvFile);
        report.json = toJson(results);
        report.text = describe(results);
        if (std::ranges::any_of(results.rows, &lab::Row::failed))
            return 1;
        return std::ranges::any_of(results.rows, &lab::Row::good) ? 0 : 2;
    }

    std::filesystem::path m_model;
    std::string m_layer;
    std::string m_conv;
    std::string m_stride;
    std::string m_padding;
    std::string m_groups;
    std::string m_dense;
    std::string m_classifiers;
    std::string m_preset;
    std::string m_batch;
    std::string m_activation;
    std::string m_precision;
    std::vector<std::string> m_devices;
    bool m_variants = false;
    bool m_noCeilings = false;
    std::filesystem::path m_csvFile;
};

const Registration<BenchKernels> benchKernelsCommand("bench", "kernels",
                                                     "Check and time every kernel of every device on one layer",
                                                     "--conv 128,3,64,112,112,3,3 --stride 2 --precision fp16");

} // namespace
} // namespace lamina::cli
