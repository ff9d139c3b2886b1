#include "ui/shell/workspace.h"

#include "ui/shell/text.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace lamina::ui {
namespace {

class Edit final : public QUndoCommand {
public:
    Edit(const QString& text, std::function<void()> undo, std::function<void()> redo)
        : QUndoCommand(text), m_undo(std::move(undo)), m_redo(std::move(redo)) {}
    void undo() override { m_undo(); }
    void redo() override { m_redo(); }

private:
    std::function<void()> m_undo;
    std::function<void()> m_redo;
};

} // namespace

void Workspace::pushEdit(const QString& text, std::function<void()> undo, std::function<void()> redo) {
    m_undoStack.push(new Edit(text, std::move(undo), std::move(redo)));
}

void Workspace::setTitle(const QString& title) {
    m_title = title;
    emit titleChanged();
}

void Workspace::setLayers(std::vector<PlacedLayer> layers, Placement placement) {
    m_layers = std::move(layers);
    m_placement = std::move(placement);
    m_placement.resize(m_layers.size());
    m_costs.clear();
    m_selection = m_layers.empty() ? LayerSet{} : LayerSet{0};
    m_currentLayer = m_anchorLayer = 0;
    emit layersChanged();
    emit selectionChanged();
}

void Workspace::setPlacement(Placement placement) {
    assert(placement.size() == m_layers.size());
    // A time measured on one device says nothing about another.
    for (std::size_t layer = 0; layer < m_costs.size(); ++layer)
        if (placement[layer] != m_placement[layer])
            m_costs[layer] = {};
    m_placement = std::move(placement);
    emit placementChanged();
}

void Workspace::editPlacement(const QString& text, Placement placement) {
    edit(text, m_placement, std::move(placement), [this](const Placement& value) { setPlacement(value); });
}

void Workspace::setCosts(std::vector<LayerCost> costs) {
    if (!costs.empty())
        costs.resize(m_layers.size());
    const auto same = [](const LayerCost& a, const LayerCost& b) {
        return a.device == b.device && a.seconds == b.seconds && a.bytes == b.bytes;
    };
    if (std::ranges::equal(costs, m_costs, same))
        return;
    m_costs = std::move(costs);
    emit costsChanged();
}

double Workspace::longestSeconds() const {
    return m_costs.empty() ? 0 : std::ranges::max(m_costs, {}, &LayerCost::seconds).seconds;
}

QString Workspace::describeLayer(std::size_t layer) const {
    QStringList lines{QString::number(layer + 1) + "  " + m_layers[layer].name, m_layers[layer].detail};
    if (const auto& precision = m_placement[layer].precision)
        lines << "Precision: " + QString::fromUtf8(toString(*precision));
    if (secondsOf(layer) > 0)
        lines << formatSeconds(secondsOf(layer)) + " on " + deviceOf(layer);
    lines.removeAll(QString());
    return lines.join('\n');
}

QString Workspace::deviceOf(std::size_t layer) const {
    if (!m_placement[layer].devices.empty())
        return QString::fromStdString(m_placement[layer].devices.front());
    return m_costs.empty() ? QString() : QString::fromStdString(m_costs[layer].device);
}

void Workspace::select(LayerSet layers, std::size_t current) {
    if (layers.size() == 1)
        m_anchorLayer = layers.front();
    if (layers == m_selection && current == m_currentLayer)
        return;
    m_selection = std::move(layers);
    m_currentLayer = current;
    emit selectionChanged();
}

void Workspace::pick(std::size_t layer, Qt::KeyboardModifiers modifiers) {
    LayerSet layers{layer};
    if (modifiers & Qt::ShiftModifier) {
        const auto [first, last] = std::minmax(layer, m_anchorLayer);
        layers.resize(last - first + 1);
        std::iota(layers.begin(), layers.end(), first);
    } else if (modifiers & Qt::ControlModifier) {
        layers = m_selection;
        if (std::erase(layers, layer) == 0)
            layers.insert(std::ranges::lower_bound(layers, layer), layer);
        m_anchorLayer = layer;
    }
    select(std::move(layers), layer);
}

} // namespace lamina::ui
