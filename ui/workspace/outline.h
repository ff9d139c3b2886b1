#pragma once

#include "core/plan/blocks.h"

namespace lamina::ui {

/// What is in sight of a model's blocks, as they are folded.
class Outline {
public:
    /// A layer, a folded block, or an open block, which its members follow. It comes after all the rows that it reads.
    struct Row {
        Block::Member member;
        bool open = false;
        int depth = 0;
        std::optional<std::size_t> parent; ///< The row of the block round it.
        std::size_t end = 0;               ///< The first row after it that is not within it.
    };

    /// As a model opens: a small one unfolded, and a big one as a few blocks.
    explicit Outline(BlockTree tree);

    /// `open` has an entry for each block. One that is open within a folded one stays out of sight.
    [[nodiscard]] Outline with(std::vector<bool> open) const;
    [[nodiscard]] const std::vector<bool>& openBlocks() const { return m_open; }

    [[nodiscard]] const BlockTree& tree() const { return *m_tree; }
    [[nodiscard]] bool hasBlocks() const { return m_tree->blocks.size() > 1; }
    [[nodiscard]] bool hidesLayers() const { return m_leaves.size() < m_rowOfLayer.size(); }

    [[nodiscard]] const std::vector<Row>& rows() const { return m_rows; }
    /// The rows that are not open blocks.
    [[nodiscard]] const std::vector<std::size_t>& leaves() const { return m_leaves; }
    /// The layer's own, or that of the folded block that hides it.
    [[nodiscard]] std::size_t rowOf(std::size_t layer) const { return m_rowOfLayer[layer]; }
    /// Null for a layer.
    [[nodiscard]] const Block* blockAt(std::size_t row) const;
    [[nodiscard]] std::span<const std::size_t> layersAt(std::size_t row) const;
    /// The row of the block that has exactly these layers.
    [[nodiscard]] std::optional<std::size_t> rowOfBlock(std::span<const std::size_t> layers) const;

private:
    void list();
    void listMembers(std::size_t block, std::optional<std::size_t> parent);
    bool openBiggest(std::size_t fewestLayers);

    std::shared_ptr<const BlockTree> m_tree;
    std::vector<bool> m_open;
    std::vector<Row> m_rows;
    std::vector<std::size_t> m_leaves;
    std::vector<std::size_t> m_rowOfLayer;
};

} // namespace lamina::ui
