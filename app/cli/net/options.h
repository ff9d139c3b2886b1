#pragma once

#include "app/cli/command.h"
#include "core/session/net/plan.h"

#include <climits>
#include <map>

namespace lamina::cli {

/// The arguments that network commands share. What is given overrides the plan, or the model's own settings.
class NetOptions {
public:
    /// MODEL alone.
    [[nodiscard]] Option model();
    /// An optional INPUT, which gives the shapes and values to work with.
    [[nodiscard]] Option sample();
    [[nodiscard]] Option place() { return placeOption(m_rules); }
    [[nodiscard]] Option kernels();
    [[nodiscard]] Option links();
    [[nodiscard]] Option precision();
    [[nodiscard]] Option batch(const std::string& usual = "1") {
        return {"--batch", &m_batch, "How many images go through at once; default: " + usual};
    }
    /// `--board`.
    [[nodiscard]] Option boards();
    /// Followed by `--size` and `--input`.
    [[nodiscard]] std::vector<Option> withSizes(std::vector<Option> options);
    /// Followed by those, those for the preprocessing, and `--labels`.
    [[nodiscard]] std::vector<Option> withImages(std::vector<Option> options);

    /// For these inputs, or else the sample. Prints the plan's warnings. Throws InputError.
    [[nodiscard]] NetPlan open(const std::vector<std::filesystem::path>& inputs = {}) const;

    /// Throws InputError if a file that is to be written is one that the plan was read from, or is to run on.
    void requireNotInput(const std::filesystem::path& file, const NetPlan& plan) const;

    [[nodiscard]] const std::filesystem::path& modelOrPlan() const { return m_model; }
    [[nodiscard]] const std::vector<std::string>& boardTexts() const { return m_boards; }
    [[nodiscard]] const std::vector<std::string>& linkTexts() const { return m_links; }
    [[nodiscard]] bool choosesBatch() const { return m_batch != notGiven; }

private:
    static constexpr int notGiven = INT_MIN;

    void adjustInputs(NetSettings& settings) const;
    /// True if a flag says what values the pixels are to have.
    [[nodiscard]] bool choosesPreprocessing() const;

    std::filesystem::path m_model;
    std::vector<std::filesystem::path> m_sample;
    std::vector<std::string> m_rules;
    std::vector<std::string> m_boards;
    std::vector<std::string> m_kernels;
    std::vector<std::string> m_links;
    std::string m_precision;
    int m_batch = notGiven;
    std::vector<std::string> m_namedInputs;
    std::string m_preset;
    std::map<std::string, std::string> m_fields;
    bool m_bgr = false;
    bool m_rgb = false;
    std::filesystem::path m_labels;
};

/// The items of a repeated flag, each of which may hold several with commas between.
std::vector<std::string> splitList(const std::vector<std::string>& texts);

/// `cpu`, or `cpu=1-4 + cuda:0=5-9`.
std::string describePlacement(const Placement& placement);

} // namespace lamina::cli
