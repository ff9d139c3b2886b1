#include "core/session/net/saving/coco.h"

#include "core/session/net/inputs.h"
#include "core/session/result_kinds.h"

#include <nlohmann/json.hpp>

#include <charconv>
#include <set>

namespace lamina {
namespace {

using CocoJson = nlohmann::ordered_json;

std::string lineOf(const CocoJson& json, bool first) {
    return (first ? "\n" : ",\n") + json.dump(-1, ' ', false, CocoJson::error_handler_t::replace);
}

std::optional<std::uint64_t> numberOf(const std::filesystem::path& file) {
    const std::string stem = file.stem();
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(stem.data(), stem.data() + stem.size(), number);
    return error == std::errc() && *end == 0 && number < 1ULL << 52 ? std::optional(number) : std::nullopt;
}

double toPlaces(double value, double scale) {
    return std::round(value * scale) / scale;
}

void addShape(CocoJson& json, const vision::Box& box, const Framing& framing) {
    const vision::Rect& rect = box.rect;
    json["bbox"] = {toPlaces(rect.x, 1e3), toPlaces(rect.y, 1e3), toPlaces(rect.width, 1e3),
                    toPlaces(rect.height, 1e3)};
    json["area"] = toPlaces(double{rect.width} * rect.height, 1e3);
    if (!box.mask.counts.empty()) {
        json["area"] = box.mask.area;
        json["segmentation"] = {{"size", {framing.imageHeight, framing.imageWidth}}, {"counts", box.mask.counts}};
    }
    for (const vision::Keypoint& corner : box.corners)
        for (const float value : {corner.x, corner.y})
            json["segmentation"][0].push_back(toPlaces(value, 1e3));
    for (const vision::Keypoint& point : box.keypoints)
        for (const float value : {point.x, point.y, point.score >= 0.5f ? 2.0f : 1.0f})
            json["keypoints"].push_back(toPlaces(value, 1e3));
    if (!box.keypoints.empty())
        json["num_keypoints"] = box.keypoints.size();
}

} // namespace

CocoWriter::CocoWriter(const NetSettings& settings)
    : m_settings(settings), m_dataSet(settings.outputFolder / cocoName),
      m_results(settings.outputFolder / cocoResultsName) {
    const std::vector<InputFile> files = listInputs(settings.inputs);
    std::set<std::uint64_t> numbers;
    for (const InputFile& input : files)
        if (const std::optional<std::uint64_t> number = numberOf(input.file))
            numbers.insert(*number);
    if (!files.empty() && numbers.size() == files.size())
        m_highestNumber = *numbers.rbegin();
    m_dataSet.append(R"({"info": {"description": "Found by Lamina"}, "licenses": [], "annotations": [)");
    m_results.append("[");
}

std::uint64_t CocoWriter::imageId(const NetResult& result) const {
    const std::uint64_t counted = m_highestNumber.value_or(0) + 1 + result.item;
    return m_highestNumber && result.part == 0 ? numberOf(result.file).value_or(counted) : counted;
}

std::size_t CocoWriter::categoryId(std::size_t index) const {
    const std::vector<std::string>& labels = m_settings.labels;
    if (labels.size() != 80 || labels[0] != "person" || labels[11] != "stop sign" || labels[79] != "toothbrush")
        return index;
    // COCO numbers its own 80 classes from 1, with gaps.
    std::size_t id = index + 1;
    for (const std::size_t gap : {12, 26, 29, 30, 45, 66, 68, 69, 71, 83})
        id += id >= gap ? 1 : 0;
    return id;
}

void CocoWriter::add(const NetResult& result) {
    const std::uint64_t image = imageId(result);
    m_images += lineOf({{"id", image},
                        {"file_name", result.name},
                        {"width", result.framing.imageWidth},
                        {"height", result.framing.imageHeight}},
                       m_images.empty());
    for (const vision::Box& box : result.findings.hasBoxes ? result.findings.boxes : result.findings.regions) {
        m_categories.try_emplace(categoryId(box.index), vision::nameOfClass(box.label, box.index));
        CocoJson json{{"id", ++m_annotations},
                      {"image_id", image},
                      {"category_id", categoryId(box.index)},
                      {"score", toPlaces(box.score, 1e6)},
                      {"iscrowd", 0}};
        addShape(json, box, result.framing);
        const std::string line = lineOf(json, m_annotations == 1);
        m_dataSet.append(line);
        m_results.append(line);
    }
}

void CocoWriter::close() {
    // The other classes too, unless the model counts them otherwise than its labels do.
    const std::vector<std::string>& labels = m_settings.labels;
    std::map<std::size_t, std::string> all;
    for (std::size_t index = 0; index < labels.size(); ++index)
        if (!labels[index].empty() && labels[index] != "N/A")
            all[categoryId(index)] = labels[index];
    if (std::ranges::none_of(
            m_categories, [&](const auto& seen) { return all.contains(seen.first) && all[seen.first] != seen.second; }))
        m_categories.merge(all);
    std::string categories;
    for (const auto& [id, name] : m_categories)
        categories += lineOf({{"id", id}, {"name", name}}, categories.empty());
    m_dataSet.append("\n], \"images\": [" + m_images + "\n], \"categories\": [" + categories + "\n]}\n");
    m_results.append("\n]\n");
    m_dataSet.close();
    m_results.close();
}

void CocoWriter::commit() {
    m_dataSet.commit();
    m_results.commit();
}

} // namespace lamina
