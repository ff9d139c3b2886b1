#include "ui/net/graph/panel.h"

#include "ui/net/graph/view.h"
#include "ui/net/inspect/charts.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QLineEdit>
#include <QToolButton>

namespace lamina::ui {

GraphPanel::GraphPanel(NetWorkspace& workspace)
    : m_workspace(workspace), m_view(new GraphView(workspace)), m_search(new QLineEdit), m_coloring(new QComboBox),
      m_totals(new ElidedLabel({}, true)), m_legend(new LegendView) {
    m_search->setObjectName("graphSearch");
    m_search->setAccessibleName("Find a layer");
    m_search->setPlaceholderText("Find a layer");
    m_search->setToolTip("By name, block, operator or number (Ctrl+F). Enter goes to the next.");
    m_search->setClearButtonEnabled(true);
    m_search->findChild<QToolButton*>()->setAccessibleName("Clear");
    m_coloring->addItems({"Device", "Time"});
    m_coloring->setAccessibleName("Colour by");
    m_coloring->setToolTip("What the colours show");
    m_totals->setFont(smallFont());
    QAction* fit = makeAction(this, "fitGraph", "Whole graph, or reading size (F). Ctrl+scroll zooms.", "fit");

    QLayout* header = hbox({{m_search, 1}, m_coloring, toolButton(fit)}, {6, 4, 4, 4}, 4);
    QLayout* footer = vbox({m_legend, m_totals}, {9, 4, 9, 4});
    flushColumn(this, {header, {m_view, 1}, footer});
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setFocusProxy(m_search);

    connect(fit, &QAction::triggered, m_view, &GraphView::toggleFit);
    connect(m_search, &QLineEdit::textChanged, this, [this] { search(0); });
    connect(m_search, &QLineEdit::returnPressed, this, [this] { search(1); });
    connect(m_coloring, &QComboBox::currentIndexChanged, this, &GraphPanel::showFooter);
    for (const auto changed : {&Workspace::costsChanged, &Workspace::placementChanged, &Workspace::predictorChanged,
                               &Workspace::previewChanged, &Workspace::foldingChanged})
        connect(&workspace, changed, this, &GraphPanel::showFooter);
    connect(&workspace, &Workspace::layersChanged, this, [this] {
        m_unfolded.clear();
        m_search->clear();
        showFooter();
    });
    showFooter();
}

void GraphPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) // The theme decides the legend's colours.
        showFooter();
}

LayerSet GraphPanel::matches() const {
    const QString text = m_search->text().trimmed();
    const std::size_t number = text.toUInt();
    if (number >= 1 && number <= m_workspace.layers().size())
        return {number - 1};
    const BlockTree& tree = m_workspace.outline().tree();
    LayerSet found;
    for (const Block& block : tree.blocks) // The names of parts are in no layer's scope.
        if (!block.name.empty() && QString::fromStdString(block.name).compare(text, Qt::CaseInsensitive) == 0)
            return block.layers;
    for (std::size_t index = 0; index < m_workspace.layers().size(); ++index) {
        const PlacedLayer& layer = m_workspace.layers()[index];
        const QString op = QString::fromStdString(m_workspace.model()->layers[index].op);
        const QString scope = QString::fromStdString(tree.scopes[index]);
        if (layer.name.contains(text, Qt::CaseInsensitive) || layer.kind.contains(text, Qt::CaseInsensitive) ||
            op.contains(text, Qt::CaseInsensitive) || scope.contains(text, Qt::CaseInsensitive))
            found.push_back(index);
    }
    return found;
}

/// What was unfolded for the last match folds again, or each letter typed would leave some blocks open.
void GraphPanel::goTo(std::size_t layer) {
    std::vector<bool> open = m_workspace.outline().openBlocks();
    for (const std::size_t block : std::exchange(m_unfolded, {}))
        open[block] = false;
    const std::vector<Block>& blocks = m_workspace.outline().tree().blocks;
    for (std::size_t block = 1; block < blocks.size(); ++block)
        if (!open[block] && std::ranges::binary_search(blocks[block].layers, layer)) {
            open[block] = true;
            m_unfolded.push_back(block);
        }
    m_workspace.setOpenBlocks(std::move(open));
    m_workspace.pick(layer);
}

void GraphPanel::search(std::size_t skip) {
    const bool searching = !m_search->text().trimmed().isEmpty();
    const LayerSet found = searching ? matches() : LayerSet();
    m_view->setMatches(searching ? std::optional(found) : std::nullopt);
    if (!found.empty()) {
        const auto next = std::ranges::lower_bound(found, m_workspace.currentLayer() + skip);
        goTo(next == found.end() ? found.front() : *next);
    }
    if (!searching)
        m_unfolded.clear();
    showFooter();
}

void GraphPanel::showFooter() {
    const bool byTime = m_coloring->currentIndex() == 1;
    const std::vector<double> seconds = m_workspace.shownSeconds();
    const double longest = longestInSight(m_workspace.outline(), seconds);
    m_view->setColorByTime(byTime);
    m_legend->setVisible(byTime);
    if (longest > 0)
        m_legend->setScale(ColorScale{&timeColors(), 0, static_cast<float>(longest * (longest < 1e-3 ? 1e6 : 1e3))},
                           QString(m_workspace.showsPredictedSeconds() ? "Predicted " : "") +
                               (longest < 1e-3 ? "µs" : "ms"));
    else
        m_legend->setScale({}, "Run or profile to time the layers");

    if (!m_workspace.model())
        return m_totals->clear();
    const QString layers = countOf(m_workspace.layers().size(), "layer");
    if (!m_search->text().trimmed().isEmpty())
        return m_totals->setText(QString("Found %1 of %2").arg(matches().size()).arg(layers));
    double parameters = 0;
    double macs = 0;
    for (const LayerInfo& layer : m_workspace.model()->layers) {
        parameters += static_cast<double>(layer.parameters);
        macs += static_cast<double>(layer.macs);
    }
    m_totals->setText(QString("%1, %2 weights, %3 MACs").arg(layers, formatCount(parameters), formatCount(macs)));
}

} // namespace lamina::ui
