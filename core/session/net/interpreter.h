#pragma once

#include "core/session/net/job.h"
#include "core/vision/format.h"

namespace lamina {

/// Throws InputError, listing the names.
Task parseTask(std::string_view name);

/// Throws InputError for a limit that is out of range.
void checkResultSettings(const ResultSettings& settings);

/// Reads a model's outputs as its task has them. One thread at a time.
class Interpreter {
public:
    /// It takes the settings' results, labels and saved files. The arguments must outlive it.
    Interpreter(const NetModel& model, const NetSettings& settings);

    /// Of one image's outputs. Throws InputError if they cannot be read as the task that is set.
    [[nodiscard]] const vision::OutputFormat& formatOf(std::span<const Tensor> outputs, const Framing& framing);
    [[nodiscard]] std::vector<Task> tasksThatFit(std::span<const Tensor> outputs, const Framing& framing) const;

    /// Fills in what was found. An input of several `rows` gets a result for each, unless its outputs are raw.
    [[nodiscard]] std::vector<NetResult> read(NetResult result, std::span<const Tensor> outputs, std::int64_t rows = 1);

    /// For the latest outputs: see vision::withDefaults.
    [[nodiscard]] ResultSettings applied() const;

    /// Lines that name a result's best classes, to be drawn on its picture.
    [[nodiscard]] std::vector<std::string> captionsOf(const NetResult& result) const;

private:
    void readOne(NetResult& result, std::span<const Tensor> outputs);

    const NetModel& m_model;
    const NetSettings& m_settings;
    vision::ModelHints m_hints;
    vision::OutputFormat m_format;
    std::vector<Shape> m_formatShapes; ///< Of the outputs that it was found for.
};

/// One row of each output that has `rows` of them.
std::vector<Tensor> rowOfEach(std::span<const Tensor> outputs, std::size_t row, std::size_t rows);

} // namespace lamina
