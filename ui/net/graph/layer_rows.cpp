#include "ui/net/graph/layer_rows.h"

#include "core/plan/kernel_pins.h"
#include "ui/net/graph/layer_table.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/workspace/lanes.h"

namespace lamina::ui {
namespace {

LayerCheck checkOf(NetWorkspace& workspace, std::size_t layer) {
    const auto& verified = workspace.verifier().result();
    return verified ? verified->layers[layer] : LayerCheck();
}

} // namespace

LayerRows::LayerRows(NetWorkspace& workspace, QObject* parent)
    : TableModel(
          {{"#", 2.8, Qt::AlignRight},
           {"Name", 10},
           {"Operator", 6.5},
           {"Output", 7.6},
           {"Parameters", 6.9, Qt::AlignRight},
           {"MACs", 4.6, Qt::AlignRight},
           {"Device", 4.8},
           {"Kernel", 6},
           {"Time", 5, Qt::AlignRight, "For one batch. Layers that were fused have their time on the main one."},
           {"Predicted", 6, Qt::AlignRight},
           {"Error", 4.6, Qt::AlignRight, "Relative to the reference, in the L2 norm. A block has its largest."}},
          parent),
      m_workspace(workspace), m_outline(workspace.outline()) {
    for (const auto changed : {&Workspace::placementChanged, &Workspace::costsChanged, &Workspace::predictorChanged,
                               &Workspace::suspectChanged})
        connect(&workspace, changed, this, [this] {
            takeTimes();
            announceColumns(LayerTable::Device, LayerTable::Error);
        });
    connect(&workspace, &NetWorkspace::setupChanged, this,
            [this] { announceColumns(LayerTable::Kernel, LayerTable::Kernel); });
}

void LayerRows::reset(bool ranking) {
    beginResetModel();
    m_model = m_workspace.model();
    m_outline = m_workspace.outline();
    m_ranking = ranking;
    m_rows = static_cast<int>(ranking ? m_outline.leaves().size() : m_outline.rows().size());
    takeTimes();
    endResetModel();
}

void LayerRows::takeTimes() {
    m_seconds.assign(m_workspace.layers().size(), 0);
    std::ranges::transform(m_workspace.costs(), m_seconds.begin(), &LayerCost::seconds);
    m_longestSeconds = longestInSight(m_workspace.outline(), m_seconds);
}

Qt::ItemFlags LayerRows::flags(const QModelIndex& index) const {
    return TableModel::flags(index).setFlag(Qt::ItemIsDragEnabled, index.isValid());
}

QVariant LayerRows::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || &m_outline.tree() != &m_workspace.outline().tree()) // Between a new model and the reset.
        return {};
    const std::size_t row = m_ranking ? m_outline.leaves()[index.row()] : index.row();
    const bool isLayer = !m_outline.blockAt(row);
    const std::size_t layer = m_outline.layersAt(row).front();
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole: return text(row, column);
    case Qt::TextAlignmentRole: return alignmentOf(column);
    case Qt::FontRole: return !isLayer && column == LayerTable::Name ? scaledFont(1, QFont::DemiBold) : QVariant();
    case Qt::DecorationRole:
        return isLayer && column == LayerTable::Kernel && m_workspace.setup().kernels.contains(layer) ? icon("pin")
                                                                                                      : QVariant();
    case Qt::ToolTipRole:
        if (isLayer && column == LayerTable::Kernel && !kernelOf(layer).empty())
            return plainToolTip(QString::fromStdString(kernelOf(layer)));
        return plainToolTip(describeRow(m_workspace, row));
    case Qt::ForegroundRole: return isWrong(row, column) ? QBrush(theme().error) : QVariant();
    case Qt::UserRole:
        return isNumeric(column) || column == LayerTable::Output ? QVariant(number(row, column)) : text(row, column);
    case outlineRole: return static_cast<qulonglong>(row);
    case Table::barRole:
        return column == LayerTable::Time && m_longestSeconds > 0 && !m_outline.rows()[row].open
                   ? number(row, column) / m_longestSeconds
                   : 0.0;
    default: return {};
    }
}

/// The pin, or else what the latest run chose.
std::string LayerRows::kernelOf(std::size_t layer) const {
    const KernelPins& pins = m_workspace.setup().kernels;
    return pins.contains(layer) ? pins.at(layer) : m_workspace.costOf(layer).kernel;
}

bool LayerRows::isWrong(std::size_t row, int column) const {
    return !m_outline.rows()[row].open && std::ranges::any_of(m_outline.layersAt(row), [&](std::size_t layer) {
        return !m_model->layers[layer].supported ||
               (column == LayerTable::Error ? checkOf(m_workspace, layer).departs() : layer == m_workspace.suspect());
    });
}

double LayerRows::number(std::size_t row, int column) const {
    const LayerSpan layers = m_outline.layersAt(row);
    const auto sum = [&](const auto& valueOf) {
        double total = 0;
        for (const std::size_t layer : layers)
            total += static_cast<double>(valueOf(layer));
        return total;
    };
    const std::vector<double>& predicted = m_workspace.predicted().layerSeconds;
    switch (column) {
    case LayerTable::Output: return static_cast<double>(elementCount(m_model->layers[layers.back()].shape));
    case LayerTable::Parameters: return sum([&](std::size_t layer) { return m_model->layers[layer].parameters; });
    case LayerTable::Macs: return sum([&](std::size_t layer) { return m_model->layers[layer].macs; });
    case LayerTable::Time: return sum([&](std::size_t layer) { return m_seconds[layer]; });
    case LayerTable::Predicted:
        return sum([&](std::size_t layer) { return layer < predicted.size() ? predicted[layer] : 0; });
    case LayerTable::Error: {
        const auto errorOf = [&](std::size_t layer) { return checkOf(m_workspace, layer).relativeError; };
        return errorOf(std::ranges::max(layers, {}, errorOf));
    }
    default: return static_cast<double>(row);
    }
}

QString LayerRows::text(std::size_t row, int column) const {
    const Block* block = m_outline.blockAt(row);
    const LayerSpan layers = m_outline.layersAt(row);
    const LayerInfo& last = m_model->layers[layers.back()];
    const double value = number(row, column);
    switch (column) {
    case LayerTable::Number:
        return QString::number(layers.front() + 1) + (block ? "–" + QString::number(layers.back() + 1) : QString());
    case LayerTable::Name: return QString::fromStdString(!block ? last.name : m_ranking ? block->name : block->label);
    case LayerTable::Operator: return block ? countOf(layers.size(), "layer") : QString::fromStdString(last.op);
    case LayerTable::Output: return describeShape(*m_model, last);
    case LayerTable::Device: return totalsOf(m_workspace, layers, {}).devices();
    case LayerTable::Kernel: return block ? QString() : QString::fromStdString(kernelName(kernelOf(layers.front())));
    case LayerTable::Error: {
        const auto compared = [&](std::size_t layer) { return checkOf(m_workspace, layer).compared; };
        return std::ranges::any_of(layers, compared) ? formatNumber(value, 2) : QString();
    }
    case LayerTable::Predicted: return totalsOf(m_workspace, layers, m_workspace.predicted().layerSeconds).time();
    case LayerTable::Time: {
        QString caveat; // Of where they ran, which a drag's preview does not change.
        for (const std::size_t layer : layers)
            if (caveat.isEmpty() && m_seconds[layer] > 0)
                caveat = caveatOf(m_workspace, QString::fromStdString(m_workspace.costOf(layer).device));
        return value > 0 ? labelled(formatSeconds(value), caveat) : QString();
    }
    default: return value > 0 ? formatCount(value) : QString();
    }
}

} // namespace lamina::ui
