#include "core/session/net/blocks.h"

#include "core/net/model/blocks.h"

namespace lamina {

BlockTree blocksOf(const NetModel& model) {
    return net::findBlocks(*model.source, model.layers);
}

Placement parsePlacement(std::span<const std::string> rules, const NetModel& model) {
    std::optional<BlockTree> tree;
    return parsePlacement(rules, model.layers.size(), [&](std::string_view name) {
        if (!tree)
            tree = blocksOf(model);
        return layersNamed(*tree, name);
    });
}

} // namespace lamina
