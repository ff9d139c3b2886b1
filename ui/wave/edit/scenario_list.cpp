#include "ui/wave/edit/scenario_list.h"

#include "core/session/scenario/edits/layers.h"
#include "ui/wave/map/furniture.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QScrollBar>

#include <map>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

QString magnitudeText(std::span<const wave::Fault> faults) {
    const double magnitude = wave::momentMagnitude(faults);
    return magnitude > 0 ? QString::asprintf("Mw %.1f", magnitude) : QString();
}

QString siteText(const wave::GaugeSite& site) {
    if (site.records() && site.state != wave::GaugeState::Ashore)
        return metresText(site.depthMetres) + " deep";
    return site.state == wave::GaugeState::Outside ? "outside" : "on land";
}

} // namespace

ScenarioList::ScenarioList() {
    setColumnCount(2);
    styleList(*this);
    setAccessibleName("Scenario");
    setExpandsOnDoubleClick(false);
    connect(this, &QTreeWidget::itemDoubleClicked, this, [this](const QTreeWidgetItem* item) {
        emit partOpened(m_items[item->data(0, Qt::UserRole).toInt()].first);
    });
    connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* current) {
        if (current)
            emit partChosen(m_items[current->data(0, Qt::UserRole).toInt()].first);
    });
}

QTreeWidgetItem* ScenarioList::add(QTreeWidgetItem* parent, ScenarioPart part, const QString& name,
                                   const QString& detail) {
    auto* item = new QTreeWidgetItem(parent ? parent : invisibleRootItem(), {name, detail});
    item->setData(0, Qt::UserRole, static_cast<int>(m_items.size()));
    item->setToolTip(0, plainToolTip(name));
    if (!parent)
        item->setFont(0, scaledFont(1, QFont::DemiBold));
    m_items.emplace_back(part, item);
    return item;
}

void ScenarioList::addLayers(const wave::Scenario& scenario, const WaveModel* model) {
    QTreeWidgetItem* run = add(nullptr, {Kind::Run}, "Run", wave::formatDuration(scenario.durationSeconds).c_str());
    std::map<std::string, QTreeWidgetItem*> parents{{"", run}};
    for (std::size_t index = 0; const wave::Layer& layer : scenario.layers) {
        const std::optional<std::size_t> built = model ? layerNamed(*model, layer.name) : std::nullopt;
        parents[layer.name] =
            add(parents.at(layer.parent), {Kind::Layer, index++}, layer.name.c_str(),
                built ? QString("%1 × %2").arg(model->grid(*built).nx).arg(model->grid(*built).ny) : "");
    }
}

void ScenarioList::addSource(const wave::Source& source, const WaveModel* model) {
    QTreeWidgetItem* sources = add(nullptr, {Kind::Source}, "Source",
                                   source.empty() ? "none" : magnitudeText(model ? model->faults : source.faults));
    const auto addFile = [&](const std::filesystem::path& file, const QString& detail) {
        if (!file.empty())
            add(sources, {Kind::Source}, toQString(file.filename()), detail);
    };
    addFile(source.faultTable, model ? countOf(model->faults.size() - source.faults.size(), "plane") : "");
    addFile(source.surface, "uplift");
    addFile(source.movingFloor, "moving floor");
    addFile(source.pressureFrames, "air pressure");
    for (const wave::TimedUplift& uplift : source.uplifts)
        addFile(uplift.file, "uplift");
    if (!source.seaFloor.empty())
        add(sources, {Kind::Source}, "Moving sea floor", countOf(source.seaFloor.size(), "frame"));
    if (source.landslide)
        add(sources, {Kind::Source}, "Landslide", formatNumber(source.landslide->thicknessMetres) + " m thick");
    if (source.pressure)
        add(sources, {Kind::Source}, "Air pressure", formatNumber(source.pressure->pascals / 100) + " hPa");
    if (source.waveMaker)
        add(sources, {Kind::Source}, "Wave maker", source.waveMaker->solitaryMetres ? "solitary" : "series");
    for (std::size_t index = 0; index < source.faults.size(); ++index)
        add(sources, {Kind::Fault, index}, QString("Fault %1").arg(index + 1),
            magnitudeText({&source.faults[index], 1}));
}

void ScenarioList::setScenario(const wave::Scenario& scenario, const WaveCheck* check) {
    const QSignalBlocker quiet(this);
    const int scrolled = verticalScrollBar()->value();
    std::vector<ScenarioPart> folded;
    for (const auto& [part, item] : m_items)
        if (item->childCount() > 0 && !item->isExpanded())
            folded.push_back(part);
    clear();
    m_items.clear();

    const WaveModel* model = check ? check->model.get() : nullptr;
    addLayers(scenario, model);
    addSource(scenario.source, model && model->scenario.source == scenario.source ? model : nullptr);
    QTreeWidgetItem* gauges = add(nullptr, {Kind::Gauges}, "Gauges", scenario.gauges.empty() ? "none" : "");
    for (std::size_t index = 0; const wave::Gauge& gauge : scenario.gauges) {
        QTreeWidgetItem* item =
            add(gauges, {Kind::Gauge, index}, gauge.name.c_str(), model ? siteText(model->setup.gauges[index]) : "");
        item->setIcon(0, icon("gauge", gauge.observed.empty() ? &Theme::muted : &Theme::accent));
        if (!gauge.observed.empty())
            item->setToolTip(0, plainToolTip("Observed: " + toQString(gauge.observed.filename())));
        ++index;
    }
    std::map<std::pair<Kind, std::size_t>, const WaveProblem*> gravest;
    if (check)
        for (const WaveProblem& problem : check->problems)
            gravest.try_emplace({problem.part.kind, problem.part.index}, &problem);
    for (const auto& [part, item] : m_items) {
        if (item->childCount() > 0)
            item->setExpanded(std::ranges::count(folded, part) == 0);
        const auto found = gravest.find({part.kind, part.index});
        if (found == gravest.end() || (part.kind == Kind::Source && item->parent()))
            continue;
        if (const WaveProblem* worst = found->second; worst->level != WaveProblem::Level::Note) {
            item->setIcon(0, worst->level == WaveProblem::Level::Error ? icon("error", &Theme::error)
                                                                       : icon("warning", &Theme::warning));
            item->setToolTip(0, plainToolTip(worst->text.c_str()));
        }
    }
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
}

void ScenarioList::setSelected(ScenarioPart part) {
    if (currentItem() && m_items[currentItem()->data(0, Qt::UserRole).toInt()].first == part)
        return;
    const QSignalBlocker quiet(this);
    for (const auto& [itemPart, item] : m_items)
        if (itemPart == part)
            return setCurrentItem(item);
}

} // namespace lamina::ui
