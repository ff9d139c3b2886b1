#pragma once

#include "ui/workspace/workspace.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;

namespace lamina::ui {

class GraphView;
class LegendView;
class NetWorkspace;

/// The graph, with its search box, its colouring and the model's totals.
class GraphPanel final : public QWidget {
public:
    explicit GraphPanel(NetWorkspace& workspace);

    [[nodiscard]] QSize sizeHint() const override { return {260, 400}; }

protected:
    void changeEvent(QEvent* event) override;

private:
    [[nodiscard]] LayerSet matches() const;
    /// Goes to the first match that is at least `skip` layers past the current one, wrapping round.
    void search(std::size_t skip);
    void goTo(std::size_t layer);
    void showFooter();

    NetWorkspace& m_workspace;
    GraphView* m_view;
    QLineEdit* m_search;
    QComboBox* m_coloring;
    QLabel* m_totals;
    LegendView* m_legend;
    std::vector<std::size_t> m_unfolded; ///< The blocks that the search has unfolded.
};

} // namespace lamina::ui
