#pragma once

#include "core/plan/placement.h"

#include <functional>

namespace lamina {

/// Layers that belong together, as a module of a network does. They need not be consecutive.
struct Block {
    struct Member {
        bool isBlock = false;
        std::size_t index = 0; ///< Of the block, or else of the layer.

        bool operator==(const Member&) const = default;
    };

    std::string name;  ///< As `--place` takes it: `encoder.layers.0`.
    std::string label; ///< What tells it from the others in its parent: `layers.0`.
    std::size_t parent = 0;
    std::vector<Member> members;     ///< Each after all that it reads.
    std::vector<std::size_t> layers; ///< Ascending, with those of the blocks within it.

    bool operator==(const Block&) const = default;
};

struct BlockTree {
    std::vector<Block> blocks;       ///< The first is the whole model. Each is followed by those within it.
    std::vector<std::string> scopes; ///< By layer, the module that it came from, with dots; empty if unknown.

    bool operator==(const BlockTree&) const = default;
};

/// With no block but the whole.
BlockTree flatTree(std::size_t layerCount);

/// The layers of a block or a scope, by its name or by an end of it that no other has. Throws InputError.
std::vector<std::size_t> layersNamed(const BlockTree& tree, std::string_view name);

using LayerNames = std::function<std::vector<std::size_t>(std::string_view name)>;

/// For rules that may have names among their numbers: `cuda:0=backbone,300-`.
Placement parsePlacement(std::span<const std::string> rules, std::size_t layerCount, const LayerNames& names);

} // namespace lamina
