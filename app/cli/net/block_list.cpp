#include "app/cli/net/block_list.h"

#include "core/session/net/blocks.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {

std::string abbreviated(std::int64_t count) {
    for (const auto& [unit, suffix] : {std::pair(1e9, "G"), std::pair(1e6, "M"), std::pair(1e3, "k")})
        if (static_cast<double>(count) >= unit)
            return fmt::format("{:.2f} {}", static_cast<double>(count) / unit, suffix);
    return std::to_string(count);
}

std::string listBlocks(const NetModel& model, nlohmann::ordered_json& json) {
    const std::vector<Block> blocks = blocksOf(model).blocks;
    std::vector<std::array<std::string, 5>> rows{{"Block", "Layers", "Parameters", "MACs", "Numbers"}};
    std::vector<std::size_t> depths(blocks.size());
    std::size_t nameWidth = 5;
    auto& listed = json["blocks"] = nlohmann::ordered_json::array();
    for (std::size_t index = 1; index < blocks.size(); ++index) {
        const Block& block = blocks[index];
        std::int64_t parameters = 0;
        std::int64_t macs = 0;
        for (const std::size_t layer : block.layers) {
            parameters += model.layers[layer].parameters;
            macs += model.layers[layer].macs;
        }
        const std::string ranges = formatLayerRanges(block.layers);
        listed.push_back({{"name", block.name},
                          {"parent", blocks[block.parent].name},
                          {"layers", ranges},
                          {"count", block.layers.size()},
                          {"macs", macs},
                          {"parameters", parameters}});
        depths[index] = depths[block.parent] + 1;
        rows.push_back({std::string(2 * (depths[index] - 1), ' ') + block.name, std::to_string(block.layers.size()),
                        parameters > 0 ? abbreviated(parameters) : "", macs > 0 ? abbreviated(macs) : "", ranges});
        nameWidth = std::max(nameWidth, rows.back()[0].size());
    }
    if (listed.empty())
        return "The model has no blocks.\n";
    std::string table;
    for (const auto& [name, count, parameters, macs, ranges] : rows)
        table += fmt::format("{:<{}}  {:>6}  {:>10}  {:>9}  {}\n", name, nameWidth, count, parameters, macs, ranges);
    return table;
}

} // namespace lamina::cli
