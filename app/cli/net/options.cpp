#include "app/cli/net/options.h"

#include "core/io/file/files.h"
#include "core/io/file/output_file.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/preprocessing_text.h"
#include "core/plan/kernel_pins.h"
#include "core/session/net/blocks.h"
#include "core/session/net/boards.h"
#include "core/session/net/inputs.h"
#include "core/session/net/ports.h"
#include "core/session/net/presets.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <sstream>

namespace lamina::cli {
namespace {

/// Class names may also come from a file that a plan names, or that lies beside the model.
bool holdsLabels(const std::filesystem::path& file, const NetPlan& plan) try {
    return !plan.settings.labels.empty() && io::extensionOf(file) != ".onnx" &&
           std::filesystem::is_regular_file(file) && openLabels(file, *plan.model) == plan.settings.labels;
} catch (const InputError&) {
    return false;
}

bool takesImages(const std::vector<std::filesystem::path>& inputs) try {
    return listInputs(std::span(inputs).first(1)).front().kind != InputKind::Tensor;
} catch (const InputError&) { // The run says so.
    return false;
}

} // namespace

Option NetOptions::model() {
    return {"MODEL", &m_model, "An ONNX file, a folder that has one, or a saved plan", true};
}

Option NetOptions::sample() {
    return {"INPUT", &m_sample, "An image or tensors to work with; default: random values"};
}

Option NetOptions::boards() {
    return {"--board", &m_boards,
            "A modelled FPGA: de1-soc, de5-net:1,vec=16,lanes=28, arria10, or "
            "NAME,clock_mhz=N,dsps=N,memory_gbs=N,link_gbs=N; may be repeated"};
}

Option NetOptions::kernels() {
    return {"--kernel", &m_kernels, "KERNEL=1,5 pins a kernel to those layers, and auto=5 frees one; may be repeated"};
}

Option NetOptions::links() {
    return {"--link", &m_links,
            "Plan for a link such as \"20 Mbit/s, 30 ms\", to all hosts or after HOST=; may be repeated"};
}

Option NetOptions::precision() {
    return {"--precision", &m_precision, "fp32 (the default), tf32, fp16, bf16 or int8"};
}

std::vector<Option> NetOptions::withSizes(std::vector<Option> options) {
    options.insert(
        options.end(),
        {{"--size", &m_fields["size"], "WxH for images, where the model leaves that open; ?x48 sets one side"},
         {"--input", &m_namedInputs, "NAME=FILE.npy gives that input one tensor for all items; may be repeated"}});
    return options;
}

std::vector<Option> NetOptions::withImages(std::vector<Option> options) {
    options = withSizes(std::move(options));
    const auto presets = preprocessingPresets() | std::views::transform(&PreprocessingPreset::name);
    options.insert(
        options.end(),
        {{"--preset", &m_preset, fmt::format("Preprocessing to start from: {}", fmt::join(presets, ", "))},
         {"--scale", &m_fields["scale"], "A pixel of 0..255 becomes (pixel * scale - mean) / std; 1/255 is allowed"},
         {"--mean", &m_fields["mean"], "R,G,B, or one number for all"},
         {"--std", &m_fields["std"], "R,G,B, or one number for all"},
         {"--bgr", &m_bgr, "Give the model blue, green, red; --mean and --std are still R,G,B"},
         {"--rgb", &m_rgb, "Give it red, green, blue, whatever the plan says"},
         {"--fit", &m_fields["fit"], "For an image of another size: crop (the default), stretch or pad"},
         {"--crop-fraction", &m_fields["crop_fraction"], "How much of the shorter side a crop keeps"},
         {"--interpolation", &m_fields["interpolation"], "bilinear (the default), bicubic, nearest, lanczos or opencv"},
         {"--pad-value", &m_fields["pad_value"], "The grey of padding, 0 (the default) to 255, or mean"},
         {"--channels", &m_fields["channels"], "The input's channel axis: detect (the default), first or last"},
         {"--labels", &m_labels, "Class names, as text, CSV, JSON, YAML or a TensorFlow label map"}});
    return options;
}

void NetOptions::adjustInputs(NetSettings& settings) const {
    if (!m_preset.empty())
        applyPreset(settings.preprocessing, presetNamed(m_preset));
    for (const auto& [key, text] : m_fields)
        if (!text.empty())
            io::setField(settings.preprocessing, key, text);
    if (m_bgr || m_rgb)
        settings.preprocessing.bgr = m_bgr;
    for (const std::string& text : m_namedInputs) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
            throw InputError(fmt::format("Write --input as NAME=FILE.npy, unlike \"{}\".", text));
        settings.namedInputs[text.substr(0, equals)] = text.substr(equals + 1);
    }
}

NetPlan NetOptions::open(const std::vector<std::filesystem::path>& inputs) const {
    if (m_bgr && m_rgb)
        throw InputError("Give --bgr or --rgb, not both.");
    NetPlan plan = openPlan(m_model, [&](NetSettings& settings) {
        settings.inputs = inputs.empty() ? m_sample : inputs;
        adjustInputs(settings);
    });
    // Timings and shapes do not depend on the values.
    if (!inputs.empty() && !plan.statesPreprocessing && !choosesPreprocessing() &&
        needsPreprocessingStated(*plan.model) && takesImages(inputs))
        plan.warnings.emplace_back("Nothing says how this model's images are prepared, so pixels go in as they are, 0 "
                                   "to 255. Most models want another range: see --preset.");
    for (const std::string& warning : plan.warnings)
        say("Warning", warning);
    NetSettings& settings = plan.settings;
    if (!m_rules.empty())
        settings.placement = parsePlacement(m_rules, *plan.model);
    for (const fpga::BoardModel& board : parseBoards(m_boards))
        setBoard(settings.boards, board.text());
    settings.kernels = parseKernelPins(m_kernels, plan.model->layers.size(), settings.kernels);
    for (const auto& [host, link] : parseHostLinks(m_links))
        settings.links[host] = link;
    if (!m_precision.empty())
        settings.precision = parsePrecision(m_precision);
    if (m_batch != notGiven) {
        settings.batch = m_batch;
        settings.autoBatch = false;
    }
    if (!m_labels.empty())
        settings.labels = openLabels(m_labels, *plan.model);
    return plan;
}

void NetOptions::requireNotInput(const std::filesystem::path& file, const NetPlan& plan) const {
    if (std::error_code ignored; !std::filesystem::exists(file, ignored))
        return;
    std::vector<std::filesystem::path> inputs = io::onnxDataFiles(plan.model->file);
    inputs.insert(inputs.end(), {m_model, plan.model->file, m_labels});
    inputs.insert(inputs.end(), plan.model->settingsFiles.begin(), plan.model->settingsFiles.end());
    for (const auto& [name, tensor] : plan.settings.namedInputs)
        inputs.push_back(tensor);
    if (!plan.settings.inputs.empty())
        for (const InputFile& input : listInputs(plan.settings.inputs))
            inputs.push_back(input.file);
    if (holdsLabels(file, plan))
        inputs.push_back(file);
    io::requireNotInput(file, inputs);
}

bool NetOptions::choosesPreprocessing() const {
    return !m_preset.empty() || m_rgb || m_bgr || std::ranges::any_of(m_fields, [](const auto& field) {
        return !field.second.empty() && (field.first == "scale" || field.first == "mean" || field.first == "std");
    });
}

std::vector<std::string> splitList(const std::vector<std::string>& texts) {
    std::vector<std::string> items;
    for (const std::string& text : texts) {
        std::istringstream list(text);
        for (std::string item; std::getline(list >> std::ws, item, ',');)
            items.push_back(item);
    }
    return items;
}

std::string describePlacement(const Placement& placement) {
    return fmt::format("{}", fmt::join(formatPlacement(placement), " + "));
}

} // namespace lamina::cli
