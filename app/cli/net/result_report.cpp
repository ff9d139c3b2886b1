#include "app/cli/net/result_report.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

std::string shareOfClass(double fraction, const std::string& label, std::size_t index) {
    return fmt::format("{:6.2f}%  {}", 100 * fraction,
                       label.empty() ? fmt::format("class {}", index) : fmt::format("{} ({})", label, index));
}

nlohmann::ordered_json objectWithRoom(std::size_t keys) {
    auto json = nlohmann::ordered_json::object();
    json.get_ref<nlohmann::ordered_json::object_t&>().reserve(keys);
    return json;
}

nlohmann::ordered_json boxJson(const vision::Box& box, const Framing& framing) {
    nlohmann::ordered_json json{{"class", box.index},       {"label", box.label}, {"score", box.score},
                                {"x", box.rect.x},          {"y", box.rect.y},    {"width", box.rect.width},
                                {"height", box.rect.height}};
    for (const vision::Keypoint& corner : box.corners)
        json["corners"].push_back({{"x", corner.x}, {"y", corner.y}});
    for (const vision::Keypoint& point : box.keypoints)
        json["keypoints"].push_back({{"x", point.x}, {"y", point.y}, {"score", point.score}});
    if (!box.mask.counts.empty())
        json["mask"] = {
            {"size", {framing.imageHeight, framing.imageWidth}}, {"counts", box.mask.counts}, {"area", box.mask.area}};
    return json;
}

nlohmann::ordered_json depthJson(const vision::DepthRange& range) {
    const bool metres = range.scale == vision::DepthScale::Metres;
    nlohmann::ordered_json json{
        {"min", range.low}, {"max", range.high}, {"relative", !metres}, {"unit", nullptr}, {"larger_is", nullptr}};
    if (metres)
        json["unit"] = "m";
    if (range.scale != vision::DepthScale::Unknown)
        json["larger_is"] = metres ? "farther" : "nearer";
    return json;
}

} // namespace

std::span<const vision::Neighbour> ResultReport::nearestTo(const NetResult& result) const {
    return result.item < nearest.size() ? nearest[result.item] : std::span<const vision::Neighbour>();
}

std::vector<std::string> ResultReport::linesOf(const NetResult& result) const {
    constexpr std::size_t mostLines = 20;
    const vision::Findings& found = result.findings;
    std::vector<std::string> lines;
    if (results.size() <= mostDetailed) {
        for (const vision::Box& box : found.boxes)
            lines.push_back(fmt::format("{}  at {:.0f}, {:.0f}; {:.0f} × {:.0f}",
                                        shareOfClass(box.score, box.label, box.index), std::round(box.rect.x) + 0.0f,
                                        std::round(box.rect.y) + 0.0f, box.rect.width, box.rect.height));
        for (const vision::ClassShare& share : found.shares)
            lines.push_back(shareOfClass(share.fraction, share.label, share.index));
    }
    for (const ClassScore& entry : result.top)
        lines.push_back(shareOfClass(entry.probability, labelOf(labels, entry.index), entry.index));
    for (const vision::Neighbour& other : nearestTo(result))
        lines.push_back(fmt::format("{:6.3f}  {}", other.similarity, results[other.item].name));
    if (const std::size_t count = lines.size(); count > mostLines) {
        lines.resize(mostLines);
        lines.push_back(fmt::format("and {} more", count - mostLines));
    }
    if (lines.empty() && found.task != Task::Raw)
        lines.push_back(found.task == Task::Embedding ? fmt::format("{} values", found.embedding.size())
                                                      : summarise(found));
    return lines;
}

std::string ResultReport::text() const {
    std::size_t width = 0;
    for (const NetResult& result : results)
        width = std::max(width, result.name.size());
    std::string text = nearest.size() > 1 ? "The nearest to each input, by the cosine of their embeddings:\n" : "";
    for (const NetResult& result : results) {
        const std::vector<std::string> lines = linesOf(result);
        if (lines.empty())
            continue;
        if (results.size() > mostDetailed) {
            text += fmt::format("{:<{}}  {}\n", result.name, width, lines[0]);
            continue;
        }
        text += result.name + '\n';
        for (const std::string& line : lines)
            text += fmt::format("  {}\n", line);
    }
    return text;
}

nlohmann::ordered_json ResultReport::json(const NetResult& result) const {
    const auto list = nlohmann::ordered_json::array();
    const vision::Findings& found = result.findings;
    // Key by key: a braced list is copied, and there may be a hundred thousand of these.
    nlohmann::ordered_json json = objectWithRoom(7);
    json["input"] = result.name;
    json["file"] = result.file.native();
    json["top"] = list;
    json["boxes"] = list;
    json["error"] = result.error;
    if (result.framing.imageWidth > 0) {
        json["width"] = result.framing.imageWidth;
        json["height"] = result.framing.imageHeight;
    }
    for (const ClassScore& entry : result.top) {
        nlohmann::ordered_json& scored = json["top"].emplace_back(objectWithRoom(4));
        scored["class"] = entry.index;
        scored["label"] = labelOf(labels, entry.index);
        scored["score"] = entry.score;
        scored["probability"] = entry.probability;
    }
    for (const vision::Box& box : found.boxes)
        json["boxes"].push_back(boxJson(box, result.framing));
    for (const vision::ClassShare& share : found.shares)
        json["shares"].push_back({{"class", share.index}, {"label", share.label}, {"fraction", share.fraction}});
    if (found.task == Task::Depth)
        json["depth"] = depthJson(found.depth);
    if (found.task == Task::Embedding)
        json.update({{"embedding", found.embedding}, {"nearest", list}});
    return json;
}

void ResultReport::addNearest(const NetResult& result, nlohmann::ordered_json& json) const {
    for (const vision::Neighbour& other : nearestTo(result))
        json["nearest"].push_back(
            {{"index", other.item}, {"input", results[other.item].name}, {"similarity", other.similarity}});
}

} // namespace lamina::cli
