#include "core/vision/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace lamina::vision {

std::string nameOfClass(const std::string& label, std::size_t index) {
    return label.empty() ? fmt::format("class {}", index) : label;
}

std::string_view describe(DepthScale scale) {
    return scale == DepthScale::Metres    ? "m"
           : scale == DepthScale::Inverse ? "relative; larger is nearer"
                                          : "relative; the model states no unit";
}

std::string summarise(const Findings& findings) {
    constexpr std::size_t mostParts = 5;
    if (findings.task == Task::Depth)
        return fmt::format(
            fmt::runtime(findings.depth.scale == DepthScale::Metres ? "{:.4g} to {:.4g} {}" : "{:.4g} to {:.4g} ({})"),
            findings.depth.low, findings.depth.high, describe(findings.depth.scale));
    if (findings.hasBoxes && findings.boxes.empty())
        return "nothing";
    std::vector<std::string> parts;
    std::vector<std::size_t> counted;
    for (const Box& box : findings.boxes) {
        if (std::ranges::count(counted, box.index) > 0)
            continue;
        counted.push_back(box.index);
        parts.push_back(fmt::format("{} × {}", std::ranges::count(findings.boxes, box.index, &Box::index),
                                    nameOfClass(box.label, box.index)));
        if (parts.size() > mostParts)
            break;
    }
    for (const ClassShare& share : findings.shares)
        parts.push_back(fmt::format("{:.1f}% {}", 100 * share.fraction, nameOfClass(share.label, share.index)));
    if (parts.size() > mostParts) {
        parts.resize(mostParts);
        parts.emplace_back("…");
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

} // namespace lamina::vision
