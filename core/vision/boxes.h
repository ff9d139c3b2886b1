#pragma once

#include "core/vision/format.h"

namespace lamina::vision {

/// A YOLO's table, whichever way round it lies.
struct Candidates {
    Candidates(const YoloFormat& format, const Tensor& output)
        : data(output.values.data()), count(output.shape[format.inColumns ? 2 : 1]),
          values(output.shape[format.inColumns ? 1 : 2]), rowStep(format.inColumns ? 1 : values),
          valueStep(format.inColumns ? count : 1) {}

    [[nodiscard]] float at(std::int64_t row, std::int64_t value) const {
        return data[row * rowStep + value * valueStep];
    }

    const float* data;
    std::int64_t count;
    std::int64_t values;
    std::int64_t rowStep;
    std::int64_t valueStep;
};

/// The settings, with the makers' defaults for those that are absent. One that does not apply stays absent.
ResultSettings withDefaults(ResultSettings settings, const OutputFormat& format);

/// As the makers' own code gives them, the best first. They have no masks.
std::vector<Box> decodeBoxes(const OutputFormat& format, Outputs outputs, const Framing& ofInput,
                             const ResultSettings& settings, std::span<const std::string> labels);

/// Whether it is a usual name for the class of nothing.
bool namesBackground(std::string_view label);

} // namespace lamina::vision
