#include "ui/workspace/outline.h"

#include <algorithm>

namespace lamina::ui {
namespace {

constexpr std::size_t mostLayersUnfolded = 80;
constexpr std::size_t fewestLeaves = 8;
constexpr std::size_t mostLeaves = 36;

} // namespace

Outline::Outline(BlockTree tree) : m_tree(std::make_shared<BlockTree>(std::move(tree))) {
    const std::size_t layers = m_tree->scopes.size();
    m_open.assign(m_tree->blocks.size(), layers <= mostLayersUnfolded);
    list();
    // Blocks of like size open together; one that is most of the model opens in any case.
    while ((m_leaves.size() < fewestLeaves && openBiggest(layers / 10)) || openBiggest(layers * 2 / 3))
        list();
}

bool Outline::openBiggest(std::size_t fewestLayers) {
    std::vector<bool> open = m_open;
    std::size_t leaves = m_leaves.size();
    for (const std::size_t row : m_leaves)
        if (const Block* block = blockAt(row); block && block->layers.size() > fewestLayers) {
            open[m_rows[row].member.index] = true;
            leaves += block->members.size() - 1;
        }
    if (open == m_open || leaves > mostLeaves)
        return false;
    m_open = std::move(open);
    return true;
}

Outline Outline::with(std::vector<bool> open) const {
    Outline other = *this;
    other.m_open = std::move(open);
    other.list();
    return other;
}

void Outline::list() {
    m_rows.clear();
    m_leaves.clear();
    m_rowOfLayer.resize(m_tree->scopes.size());
    listMembers(0, std::nullopt);
}

void Outline::listMembers(std::size_t block, std::optional<std::size_t> parent) {
    for (const Block::Member& member : m_tree->blocks[block].members) {
        const std::size_t row = m_rows.size();
        m_rows.push_back(
            {member, member.isBlock && m_open[member.index], parent ? m_rows[*parent].depth + 1 : 0, parent});
        if (m_rows[row].open) {
            listMembers(member.index, row);
        } else {
            m_leaves.push_back(row);
            for (const std::size_t layer : layersAt(row))
                m_rowOfLayer[layer] = row;
        }
        m_rows[row].end = m_rows.size();
    }
}

const Block* Outline::blockAt(std::size_t row) const {
    return m_rows[row].member.isBlock ? &m_tree->blocks[m_rows[row].member.index] : nullptr;
}

std::span<const std::size_t> Outline::layersAt(std::size_t row) const {
    const Block* block = blockAt(row);
    return block ? std::span(block->layers) : std::span(&m_rows[row].member.index, 1);
}

std::optional<std::size_t> Outline::rowOfBlock(std::span<const std::size_t> layers) const {
    if (layers.size() < 2)
        return std::nullopt;
    std::optional<std::size_t> row = rowOf(layers.front());
    while (row && !std::ranges::equal(layersAt(*row), layers))
        row = m_rows[*row].parent;
    return row;
}

} // namespace lamina::ui
