#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace lamina {

/// What a model's outputs are read as.
enum class Task { Classes, Boxes, Masks, Depth, Embedding, Raw };

inline constexpr auto taskNames =
    std::to_array<std::string_view>({"classes", "boxes", "masks", "depth", "embedding", "raw"});

constexpr std::string_view nameOf(Task task) {
    return taskNames[static_cast<std::size_t>(task)];
}

/// How outputs become results. What is absent is inferred, or is the default of the model's makers.
struct ResultSettings {
    std::optional<Task> task;
    std::optional<double> minScore;   ///< That a box, or a pixel of a mask with one class, must exceed.
    std::optional<double> maxOverlap; ///< Intersection over union, above which the weaker of two boxes is dropped.
    std::optional<int> maxBoxes;

    bool operator==(const ResultSettings&) const = default;
};

} // namespace lamina
