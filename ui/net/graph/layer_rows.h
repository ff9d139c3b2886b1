#pragma once

#include "ui/widgets/table.h"
#include "ui/workspace/blocks.h"

namespace lamina {
struct NetModel;
}

namespace lamina::ui {

class NetWorkspace;

/// The rows of the layer table: those of the outline, a block with the sums of its layers.
class LayerRows final : public TableModel {
public:
    /// The number of a row in the outline.
    static constexpr int outlineRole = Table::barRole + 1;

    LayerRows(NetWorkspace& workspace, QObject* parent);

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;

    [[nodiscard]] const Outline& outline() const { return m_outline; }
    /// Sorted by anything but number, the rows are a ranking, which has no place for open blocks.
    [[nodiscard]] bool isRanking() const { return m_ranking; }
    void reset(bool ranking);

private:
    void takeTimes();
    [[nodiscard]] std::string kernelOf(std::size_t layer) const;
    [[nodiscard]] bool isWrong(std::size_t row, int column) const;
    [[nodiscard]] double number(std::size_t row, int column) const;
    [[nodiscard]] QString text(std::size_t row, int column) const;

    NetWorkspace& m_workspace;
    std::shared_ptr<const NetModel> m_model;
    Outline m_outline;
    bool m_ranking = false;
    std::vector<double> m_seconds; ///< Measured, by layer.
    double m_longestSeconds = 0;
};

} // namespace lamina::ui
