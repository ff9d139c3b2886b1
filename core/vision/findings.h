#pragma once

// What a network found in one image. Places are in pixels of that image, from its top left corner.

#include "core/net/model/task.h"

#include <string>
#include <vector>

namespace lamina::vision {

struct Rect {
    float x = 0;
    float y = 0;
    float width = 0;
    float height = 0;
};

struct Keypoint {
    float x = 0;
    float y = 0;
    float score = 1;
};

/// A mask of the image's size, in COCO's compressed run lengths.
struct RunLengths {
    std::string counts;
    std::size_t area = 0;
};

struct Box {
    std::size_t index = 0; ///< Of its class.
    std::string label;
    float score = 0;
    Rect rect;
    std::vector<Keypoint> corners; ///< The four of an oriented box, which `rect` then encloses.
    std::vector<Keypoint> keypoints;
    RunLengths mask;     ///< Only where it was asked for.
    std::size_t row = 0; ///< Among the model's candidates.
};

struct ClassShare {
    std::size_t index = 0;
    std::string label;
    double fraction = 0;
};

enum class DepthScale {
    Unknown, ///< The model does not say.
    Inverse, ///< Relative, and larger is nearer.
    Metres,
};

struct DepthRange {
    float low = 0;
    float high = 0;
    DepthScale scale = DepthScale::Unknown;
};

struct Findings {
    Task task = Task::Raw;
    bool hasBoxes = false;          ///< It is a detector's, whether or not that found anything.
    std::vector<Box> boxes;         ///< The best first.
    std::vector<ClassShare> shares; ///< Of a class for each pixel, the largest first.
    std::vector<Box> regions;       ///< Those classes' masks, only where they were asked for.
    DepthRange depth;
    std::vector<float> embedding;
};

/// Another of a run's items, and the cosine between its embedding and this one's.
struct Neighbour {
    std::size_t item = 0;
    float similarity = 0;
};

/// The label, or `class 7` if that is empty.
std::string nameOfClass(const std::string& label, std::size_t index);

/// `m`, or what is known of a relative scale.
std::string_view describe(DepthScale scale);

/// In a line: `2 cat, 1 remote`. Empty for classes, embeddings and raw outputs.
std::string summarise(const Findings& findings);

} // namespace lamina::vision
