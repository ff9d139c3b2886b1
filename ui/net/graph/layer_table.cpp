#include "ui/net/graph/layer_table.h"

#include "ui/net/graph/layer_rows.h"
#include "ui/net/workspace.h"
#include "ui/widgets/theme.h"

#include <QContextMenuEvent>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

namespace lamina::ui {
namespace {

constexpr int levelWidth = 12;

std::size_t outlineRowOf(const QModelIndex& index) {
    return index.data(LayerRows::outlineRole).toULongLong();
}

/// Where a row's name starts in its cell. A block's mark is just before that.
int indentOf(const LayerRows& rows, const QModelIndex& index) {
    if (!rows.outline().hasBlocks())
        return 0;
    return levelWidth * (rows.isRanking() ? 1 : 1 + rows.outline().rows()[outlineRowOf(index)].depth);
}

class NameDelegate final : public QStyledItemDelegate {
public:
    NameDelegate(const LayerRows& rows, QObject* parent) : QStyledItemDelegate(parent), m_rows(rows) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyleOptionViewItem blank = option;
        blank.rect.setWidth(std::min(indentOf(m_rows, index), option.rect.width()));
        option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &blank, painter, option.widget);
        QStyleOptionViewItem name = option;
        name.rect.setLeft(blank.rect.right() + 1);
        if (m_rows.outline().hasBlocks()) // Exporters' names are paths, which differ at the end.
            name.textElideMode = Qt::ElideLeft;
        QStyledItemDelegate::paint(painter, name, index);
        if (const Outline::Row& row = m_rows.outline().rows()[outlineRowOf(index)]; row.member.isBlock)
            paintFoldMark(*painter, QPointF(name.rect.left() - 4, QRectF(name.rect).center().y()), row.open,
                          theme().muted);
    }

private:
    const LayerRows& m_rows;
};

} // namespace

LayerTable::LayerTable(NetWorkspace& workspace)
    : Table("Layers", "Open a model to list its layers."), m_workspace(workspace),
      m_rows(new LayerRows(workspace, this)) {
    setRows(m_rows);
    setItemDelegateForColumn(Name, new NameDelegate(*m_rows, this));
    setDragEnabled(true);
    showBars(Time, Device);
    sortByColumn(Number, Qt::AscendingOrder);
    horizontalHeader()->setSectionResizeMode(Name, QHeaderView::Fixed);
    setHorizontalScrollMode(ScrollPerPixel);
    connect(horizontalHeader(), &QHeaderView::geometriesChanged, this, &LayerTable::fitNames, Qt::QueuedConnection);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, &LayerTable::fitNames, Qt::QueuedConnection);

    for (const auto changed : {&Workspace::layersChanged, &Workspace::foldingChanged})
        connect(&workspace, changed, this, &LayerTable::listRows);
    connect(horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, [this](int column, Qt::SortOrder order) {
        if (m_rows->isRanking() != (column != Number || order != Qt::AscendingOrder))
            listRows();
    });
    for (const auto changed : {&Workspace::layersChanged, &Workspace::placementChanged, &Workspace::devicesChanged,
                               &Workspace::foldingChanged, &Workspace::predictorChanged})
        connect(&workspace, changed, this, &LayerTable::arrangeColumns);
    const auto hideEmptyColumns = [this] {
        bool noKernels = m_workspace.outline().hidesLayers(); // Blocks have none, and their names need the room.
        for (int row = 0; noKernels && row < m_rows->rowCount(); ++row)
            noKernels = m_rows->index(row, Kernel).data().toString().isEmpty();
        setColumnHidden(Kernel, noKernels);
        setColumnHidden(Predicted, !m_workspace.predictor());
        setColumnHidden(Error, !m_workspace.verifier().result());
    };
    for (const auto changed : {&Workspace::predictorChanged, &Workspace::foldingChanged, &Workspace::costsChanged})
        connect(&workspace, changed, this, hideEmptyColumns);
    connect(&workspace, &NetWorkspace::setupChanged, this, hideEmptyColumns);
    connect(&workspace.verifier(), &Verifier::changed, this, hideEmptyColumns);
    connect(&workspace, &Workspace::selectionChanged, this, &LayerTable::showSelection);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &LayerTable::takeSelection);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, &LayerTable::takeSelection);
}

void LayerTable::listRows() {
    m_rows->reset(horizontalHeader()->sortIndicatorSection() != Number ||
                  horizontalHeader()->sortIndicatorOrder() != Qt::AscendingOrder);
    setAutoScroll(false); // The block that was folded stays under the mouse.
    showSelection();
    setAutoScroll(true);
    fitNames();
}

/// The names take what room is left, but the table scrolls sooner than it crushes them.
void LayerTable::fitNames() {
    int depth = 0;
    for (const Outline::Row& row : m_rows->outline().rows())
        depth = std::max(depth, row.depth);
    const int left = viewport()->width() - horizontalHeader()->length() + columnWidth(Name);
    setColumnWidth(Name, std::max(left, 7 * fontMetrics().height() + depth * levelWidth));
}

void LayerTable::arrangeColumns() {
    const auto widen = [this](int column, double lines) {
        if (!isColumnHidden(column))
            setColumnWidth(column, std::max(columnWidth(column), qRound(lines * fontMetrics().height())));
    };
    const LayerTotals whole = totalsOf(m_workspace, m_workspace.outline().tree().blocks.front().layers, {});
    if (!whole.caveat.isEmpty())
        for (const auto& [column, lines] : {std::pair{Device, 5.5}, {Time, 9.5}, {Predicted, 9.5}})
            widen(column, lines);
    // Blocks' times matter more than the kernels of the few layers between them.
    horizontalHeader()->moveSection(horizontalHeader()->visualIndex(Kernel),
                                    m_workspace.outline().hidesLayers() ? Error : Kernel);
    if (m_workspace.outline().hasBlocks()) {
        widen(Number, 1.6 + 1.05 * static_cast<double>(QString::number(m_workspace.layers().size()).size()));
        widen(Device, whole.shares.size() > 1 ? 7.5 : 0);
    }
}

void LayerTable::showSelection() {
    if (m_syncing || m_workspace.layers().empty())
        return;
    const QScopedValueRollback syncing(m_syncing, true);
    const Outline& outline = m_rows->outline();
    const std::optional<std::size_t> block = outline.rowOfBlock(m_workspace.selection());
    const std::size_t current = block && !m_rows->isRanking() ? *block : outline.rowOf(m_workspace.currentLayer());
    QItemSelection ranges;
    for (int place = 0; place < model()->rowCount(); ++place) {
        const QModelIndex index = model()->index(place, 0);
        const std::size_t row = outlineRowOf(index);
        if (row == current)
            selectionModel()->setCurrentIndex(index, QItemSelectionModel::NoUpdate);
        const LayerSpan layers = outline.layersAt(row);
        if (countIn(m_workspace.selection(), layers) < (outline.rows()[row].open ? layers.size() : 1))
            continue;
        const QModelIndex first =
            !ranges.isEmpty() && ranges.back().bottom() == place - 1 ? QModelIndex(ranges.takeLast().topLeft()) : index;
        ranges.select(first, index.siblingAtColumn(ColumnCount - 1));
    }
    selectionModel()->select(ranges, QItemSelectionModel::ClearAndSelect);
}

/// An open block counts only as the row that was chosen, and not as one that a range passes.
void LayerTable::takeSelection() {
    if (m_syncing || !currentIndex().isValid())
        return;
    const Outline& outline = m_rows->outline();
    const std::size_t current = outlineRowOf(currentIndex());
    LayerSet layers;
    for (const QItemSelectionRange& range : selectionModel()->selection())
        for (int place = range.top(); place <= range.bottom(); ++place)
            if (const std::size_t row = outlineRowOf(model()->index(place, 0));
                row == current || !outline.rows()[row].open)
                std::ranges::copy(outline.layersAt(row), std::back_inserter(layers));
    std::ranges::sort(layers);
    layers.erase(std::ranges::unique(layers).begin(), layers.end());
    const QScopedValueRollback syncing(m_syncing, true);
    m_workspace.select(std::move(layers), outline.layersAt(current).back());
}

bool LayerTable::isOnFoldMark(QPoint position) const {
    const QModelIndex index = indexAt(position);
    return index.column() == Name && m_rows->outline().blockAt(outlineRowOf(index)) &&
           position.x() < visualRect(index).left() + indentOf(*m_rows, index) + 3;
}

void LayerTable::mousePressEvent(QMouseEvent* event) {
    if (m_dragging)
        return endDrag(DragStep::Cancel);
    m_ignoresMouse = event->button() == Qt::LeftButton && isOnFoldMark(event->pos());
    if (m_ignoresMouse)
        toggleBlock(m_workspace, outlineRowOf(indexAt(event->pos())));
    else
        Table::mousePressEvent(event);
}

void LayerTable::mouseDoubleClickEvent(QMouseEvent* event) {
    const QModelIndex index = indexAt(event->pos());
    m_ignoresMouse =
        event->button() == Qt::LeftButton && index.isValid() && m_rows->outline().blockAt(outlineRowOf(index));
    if (!m_ignoresMouse)
        Table::mouseDoubleClickEvent(event);
    else if (!isOnFoldMark(event->pos())) // There, the first click has done it.
        toggleBlock(m_workspace, outlineRowOf(index));
}

/// Qt's own drag carries data to other programs. This one only tells the lanes where the mouse is.
void LayerTable::startDrag(Qt::DropActions /*actions*/) {
    takeSelection();
    m_dragging = true;
    viewport()->setCursor(Qt::DragMoveCursor);
}

void LayerTable::endDrag(DragStep step, QPoint globalPosition, Qt::KeyboardModifiers modifiers) {
    m_dragging = false;
    m_ignoresMouse = true;
    viewport()->unsetCursor();
    emit m_workspace.selectionDragged(step, globalPosition, modifiers);
}

void LayerTable::mouseMoveEvent(QMouseEvent* event) {
    if (m_dragging)
        emit m_workspace.selectionDragged(DragStep::Move, event->globalPosition().toPoint(), event->modifiers());
    else if (!m_ignoresMouse)
        Table::mouseMoveEvent(event);
}

void LayerTable::mouseReleaseEvent(QMouseEvent* event) {
    if (m_dragging)
        endDrag(DragStep::Drop, event->globalPosition().toPoint(), event->modifiers());
    if (!std::exchange(m_ignoresMouse, false))
        Table::mouseReleaseEvent(event);
}

void LayerTable::keyPressEvent(QKeyEvent* event) {
    if (m_dragging && event->key() == Qt::Key_Escape)
        endDrag(DragStep::Cancel);
    else
        Table::keyPressEvent(event);
}

void LayerTable::contextMenuEvent(QContextMenuEvent* event) {
    emit m_workspace.placementMenuRequested(event->globalPos());
}

} // namespace lamina::ui
