#include "ui/workspace/workspace.h"

#include "ui/widgets/text.h"
#include "ui/workspace/lanes.h"
#include "ui/workspace/outline.h"

#include <algorithm>
#include <cassert>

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

Workspace::Workspace() : m_outline(std::make_shared<Outline>(flatTree(0))) {}

void Workspace::pushEdit(const QString& text, std::function<void()> undo, std::function<void()> redo) {
    m_undoStack.push(new Edit(text, std::move(undo), std::move(redo)));
}

void Workspace::catchUp() {
    if ((m_document.changed() && !m_edited) || !inputVersions().areCurrent())
        reload(false);
}

void Workspace::setTitle(const QString& title, bool edited) {
    m_title = title;
    m_edited = edited;
    emit titleChanged();
}

void Workspace::setLayers(std::vector<PlacedLayer> layers, Placement placement, LayerSet pinned) {
    BlockTree blocks = flatTree(layers.size());
    setLayers(std::move(layers), std::move(blocks), std::move(placement), std::move(pinned));
}

void Workspace::setLayers(std::vector<PlacedLayer> layers, BlockTree blocks, Placement placement, LayerSet pinned) {
    m_layers = std::move(layers);
    if (blocks != m_outline->tree())
        m_outline = std::make_shared<Outline>(std::move(blocks));
    m_placement = std::move(placement);
    m_placement.resize(m_layers.size());
    m_costs.clear();
    const auto first = m_layers.empty() ? std::span<const std::size_t>() : m_outline->layersAt(m_outline->rowOf(0));
    m_selection.assign(first.begin(), first.end());
    m_currentLayer = m_anchorLayer = 0;
    m_pinned = std::move(pinned);
    m_predictor.reset();
    m_predicted = predict(m_placement);
    m_preview.reset();
    m_suspect.reset();
    emit layersChanged();
    outdateRuns();
    emit selectionChanged();
}

void Workspace::setPlacement(Placement placement) {
    assert(placement.size() == m_layers.size());
    // A time measured on one device says nothing about another.
    for (std::size_t layer = 0; layer < m_costs.size(); ++layer)
        if (placement[layer] != m_placement[layer])
            m_costs[layer] = {};
    m_placement = std::move(placement);
    m_predicted = predict(m_placement);
    m_preview.reset();
    std::erase_if(m_pinned, [this](std::size_t layer) { return m_placement[layer].devices.empty(); });
    emit placementChanged();
}

void Workspace::editPlacement(const QString& text, Placement placement) {
    preview({});
    edit(text, m_placement, std::move(placement), [this, pinned = m_pinned](const Placement& value) {
        m_pinned = pinned; // A move to `auto` unpins, which undo takes back.
        setPlacement(value);
    });
}

void Workspace::editPinned(const QString& text, LayerSet pinned) {
    std::erase_if(pinned, [this](std::size_t layer) { return m_placement[layer].devices.empty(); });
    edit(text, m_pinned, std::move(pinned), [this](const LayerSet& value) {
        m_pinned = value;
        emit pinsChanged();
    });
}

void Workspace::setLocalDevices(std::vector<DeviceInfo> devices) {
    m_localDevices = std::move(devices);
    joinDevices();
}

void Workspace::setOtherDevices(std::vector<DeviceInfo> devices) {
    m_otherDevices = std::move(devices);
    joinDevices();
}

void Workspace::setModelledDevices(std::vector<DeviceInfo> devices) {
    m_modelledDevices = std::move(devices);
    joinDevices();
}

void Workspace::joinDevices() {
    m_devices = plansForOtherMachine() ? m_otherDevices : m_localDevices;
    for (const DeviceInfo& device : m_modelledDevices)
        if (!m_localDevices.empty() && std::ranges::count(m_devices, device.id, &DeviceInfo::id) == 0)
            m_devices.push_back(device);
    emit devicesChanged();
}

Performance Workspace::predict(const Placement& placement) const {
    return m_predictor ? m_predictor->predict(placement) : Performance{.problem = m_whyNoPredictor.toStdString()};
}

void Workspace::setPredictor(std::shared_ptr<const Predictor> predictor, const QString& whyNone) {
    m_predictor = std::move(predictor);
    m_whyNoPredictor = whyNone;
    m_predicted = predict(m_placement);
    if (m_preview)
        m_previewed = predict(*m_preview);
    for (RunRecord& run : m_runs) // Those that came before the profile.
        if (!run.outdated && run.predicted.periodSeconds <= 0)
            run.predicted = predict(run.placement);
    emit predictorChanged();
}

void Workspace::setPace(Pace pace) {
    m_pace = std::move(pace);
    emit predictorChanged();
}

void Workspace::preview(std::optional<Placement> placement) {
    if (placement == m_placement)
        placement.reset();
    if (placement == m_preview)
        return;
    m_preview = std::move(placement);
    if (m_preview)
        m_previewed = predict(*m_preview);
    emit previewChanged();
}

void Workspace::beginRun() {
    m_unmeasuredRun = {describeSettings(), m_placement, m_pace, m_predicted};
}

void Workspace::setMeasured(Performance measured) {
    if (m_unmeasuredRun)
        m_runs.push_back(*std::exchange(m_unmeasuredRun, std::nullopt));
    assert(!m_runs.empty());
    RunRecord& run = m_runs.back();
    run.measured = std::move(measured);
    if (!run.outdated && run.predicted.periodSeconds <= 0)
        run.predicted = predict(run.placement);
    if (run.placement == m_placement)
        run.costs = m_costs;
    emit runsChanged();
}

void Workspace::outdateRuns() {
    for (RunRecord& run : m_runs)
        run.outdated = true;
    if (m_unmeasuredRun)
        m_unmeasuredRun->outdated = true;
    emit runsChanged();
}

void Workspace::forgetRuns() {
    m_runs.clear();
    emit runsChanged();
}

const Performance* Workspace::measured() const {
    const auto run = std::find_if(m_runs.rbegin(), m_runs.rend(), [this](const RunRecord& record) {
        return !record.outdated && record.placement == shownPlacement();
    });
    return run == m_runs.rend() ? nullptr : &run->measured;
}

void Workspace::setSuspect(std::optional<std::size_t> layer) {
    m_suspect = layer;
    emit suspectChanged();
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

bool Workspace::showsPredictedSeconds() const {
    const auto hasRun = [](const LayerCost& cost) { return !cost.device.empty(); };
    return shownPrediction().layerSeconds.size() == m_layers.size() &&
           (m_preview || m_costs.empty() || !std::ranges::all_of(m_costs, hasRun));
}

std::vector<double> Workspace::shownSeconds() const {
    if (showsPredictedSeconds())
        return shownPrediction().layerSeconds;
    std::vector<double> seconds(m_layers.size());
    std::ranges::transform(m_costs, seconds.begin(), &LayerCost::seconds);
    return seconds;
}

QString Workspace::describeLayer(std::size_t layer) const {
    QStringList lines{QString::number(layer + 1) + "  " + m_layers[layer].name, m_layers[layer].detail,
                      m_layers[layer].whyOnly};
    if (const auto& precision = m_placement[layer].precision)
        lines << "Precision: " + QString::fromUtf8(toString(*precision));
    const LayerCost cost = costOf(layer);
    if (cost.seconds > 0)
        lines << labelled(formatSeconds(cost.seconds) + " on " + deviceOf(layer), caveatOf(*this, cost.device.c_str()));
    if (!cost.kernel.empty())
        lines << "Kernel: " + QString::fromStdString(cost.kernel);
    if (layer < m_predicted.layerSeconds.size() && m_predicted.layerSeconds[layer] > 0)
        lines << labelled(formatSeconds(m_predicted.layerSeconds[layer]) + " predicted",
                          caveatOf(*this, deviceOf(layer)));
    if (std::ranges::binary_search(m_pinned, layer))
        lines << "Pinned";
    lines.removeAll(QString());
    return lines.join('\n');
}

QString Workspace::deviceOf(std::size_t layer) const {
    const std::vector<std::string>& placed = shownPlacement()[layer].devices;
    if (placed.empty() && !m_layers[layer].onlyDevice.isEmpty())
        return m_layers[layer].onlyDevice;
    return QString::fromStdString(placed.empty() ? costOf(layer).device : placed.front());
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
    std::vector<bool> open = m_outline->openBlocks();
    const std::vector<Block>& blocks = m_outline->tree().blocks;
    for (std::size_t block = 1; block < blocks.size(); ++block)
        if (std::ranges::binary_search(blocks[block].layers, layer))
            open[block] = true;
    setOpenBlocks(std::move(open));
    pickAll({&layer, 1}, modifiers);
}

void Workspace::pickAll(std::span<const std::size_t> picked, Qt::KeyboardModifiers modifiers) {
    LayerSet layers;
    if (modifiers & Qt::ShiftModifier) {
        // Where blocks are folded, a range is what lies between in the views, and never a piece of a block.
        const auto placeOf = [this](std::size_t layer) {
            return m_outline->hidesLayers() ? m_outline->rowOf(layer) : layer;
        };
        const auto [first, last] =
            std::minmax({placeOf(m_anchorLayer), placeOf(picked.front()), placeOf(picked.back())});
        for (std::size_t layer = 0; layer < m_layers.size(); ++layer)
            if (placeOf(layer) >= first && placeOf(layer) <= last)
                layers.push_back(layer);
    } else {
        if (!(modifiers & Qt::ControlModifier))
            layers.assign(picked.begin(), picked.end());
        else if (std::ranges::includes(m_selection, picked))
            std::ranges::set_difference(m_selection, picked, std::back_inserter(layers));
        else
            std::ranges::set_union(m_selection, picked, std::back_inserter(layers));
        m_anchorLayer = picked.front();
    }
    select(std::move(layers), picked.back());
}

void Workspace::setOpenBlocks(std::vector<bool> open) {
    if (open == m_outline->openBlocks())
        return;
    m_outline = std::make_shared<Outline>(m_outline->with(std::move(open)));
    emit foldingChanged();
}

} // namespace lamina::ui
