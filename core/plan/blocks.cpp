#include "core/plan/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace lamina {
namespace {

using LayersByName = std::map<std::string, std::vector<std::size_t>>;

bool sameButForCase(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b,
                              [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

/// Whether `name` is the last few levels of `path`.
bool endsWithLevels(std::string_view path, std::string_view name) {
    if (name.size() > path.size())
        return false;
    const std::size_t start = path.size() - name.size();
    return (start == 0 || path[start - 1] == '.') && sameButForCase(path.substr(start), name);
}

LayersByName namesEndingIn(const BlockTree& tree, std::string_view name) {
    LayersByName found;
    for (std::size_t layer = 0; layer < tree.scopes.size(); ++layer) {
        const std::string_view scope = tree.scopes[layer];
        for (std::size_t end = 1; end <= scope.size(); ++end)
            if ((end == scope.size() || scope[end] == '.') && endsWithLevels(scope.substr(0, end), name))
                found[std::string(scope.substr(0, end))].push_back(layer);
    }
    for (const Block& block : tree.blocks | std::views::drop(1))
        if (endsWithLevels(block.name, name))
            found[block.name] = block.layers;
    return found;
}

} // namespace

BlockTree flatTree(std::size_t layerCount) {
    BlockTree tree{{Block()}, std::vector<std::string>(layerCount)};
    for (std::size_t layer = 0; layer < layerCount; ++layer) {
        tree.blocks[0].members.push_back({false, layer});
        tree.blocks[0].layers.push_back(layer);
    }
    return tree;
}

std::vector<std::size_t> layersNamed(const BlockTree& tree, std::string_view name) {
    LayersByName found = namesEndingIn(tree, name);
    if (const auto exact = found.find(std::string(name)); exact != found.end())
        return exact->second;
    const auto isPart = [&](const auto& entry) { return entry.first.size() > name.size(); };
    if (!std::ranges::all_of(found, isPart))
        std::erase_if(found, isPart);
    if (found.size() == 1)
        return found.begin()->second;
    if (found.empty())
        throw InputError(fmt::format("\"{}\" is not a layer number or the name of a block. Write layers like 1-4,6,9-; "
                                     "net info --blocks lists the blocks.",
                                     name));
    constexpr std::size_t listed = 4;
    throw InputError(fmt::format("\"{}\" could be {}{}. Give more of the name.", name,
                                 fmt::join(found | std::views::keys | std::views::take(listed), " or "),
                                 found.size() > listed ? fmt::format(", or {} more", found.size() - listed) : ""));
}

} // namespace lamina
