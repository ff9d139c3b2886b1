#include "ui/ensemble/hazard_views.h"

#include "ui/ensemble/hazard_plot.h"
#include "ui/wave/results/views.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>
#include <QToolButton>

#include <cmath>

namespace lamina::ui {
namespace {

using wave::Product;

/// Of its time, the most that a live map is being made.
constexpr int refreshDivisor = 12;
constexpr int leastRefreshMs = 400;

void merge(std::vector<io::MapQuantity>& all, const io::MapQuantity& map) {
    if (std::ranges::count(all, map.name, &io::MapQuantity::name) == 0)
        all.push_back(map);
}

} // namespace

HazardSource HazardSource::of(const std::shared_ptr<const RunningStatistics>& running, std::size_t layers) {
    HazardSource source{{},
                        [running](std::size_t layer, const std::string& name) { return running->map(layer, name); },
                        [running] { return running->curves(); }};
    for (std::size_t layer = 0; layer < layers; ++layer)
        for (const EnsembleMap& map : running->maps(layer))
            merge(source.maps, map.quantity);
    return source;
}

HazardSource HazardSource::of(const std::shared_ptr<const StoredEnsemble>& stored) {
    HazardSource source{{},
                        [stored](std::size_t layer, const std::string& name) { return stored->map(layer, name); },
                        [stored] { return stored->curves; }};
    for (const std::vector<io::MapQuantity>& layer : stored->maps)
        for (const io::MapQuantity& map : layer)
            merge(source.maps, map);
    return source;
}

HazardViews::HazardViews(Workspace& workspace, WorkspaceViews& views)
    : m_workspace(workspace), m_map(new MapView), m_marks(*m_map), m_plot(new HazardPlot),
      m_table(new Table("Members", {})), m_choice(new QComboBox), m_range(makeScaleTopBox()) {
    m_choice->setObjectName("field");
    m_choice->setToolTip("What the map shows");
    m_choice->setPlaceholderText("No results yet");
    m_choice->setMaxVisibleItems(30);
    m_choice->setMinimumContentsLength(24);
    QAction* sources = makeAction(this, "showSources", "S&how the Sources", "fault");
    sources->setCheckable(true);
    sources->setChecked(true);
    QAction* fit = makeAction(this, "fit", "&Fit the Map", "fit", Qt::CTRL | Qt::Key_0);
    createTable();
    views.centre = m_map;
    views.panels.push_back({"curves", "Hazard Curves", m_plot, Qt::BottomDockWidgetArea});
    views.panels.push_back({"members", "Members", m_table, Qt::BottomDockWidgetArea});
    views.toolBar << captioned("Show", m_choice) << captioned("Up to", m_range) << toolButton(sources)
                  << toolButton(fit);
    views.viewMenu << sources << fit;

    connect(m_choice, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_chosenName = m_source.maps.at(index).name;
        m_range->setCurrentIndex(0);
        m_range->setEditText("Auto");
        chooseScale();
        refresh();
    });
    connect(m_range, &QComboBox::currentIndexChanged, this, &HazardViews::chooseScale);
    connect(m_range->lineEdit(), &QLineEdit::editingFinished, this, &HazardViews::chooseScale);
    connect(sources, &QAction::toggled, this, [this](bool shown) { m_marks.showSources(shown); });
    connect(fit, &QAction::triggered, m_map, &MapView::fit);
    connect(m_plot, &HazardPlot::chosenChanged, this, [this] { m_marks.chooseGauge(m_plot->chosen()); });
    m_marks.gaugeClicked = [this](int gauge) {
        m_plot->choose(gauge);
        emit m_workspace.panelRequested("curves");
    };
}

void HazardViews::createTable() {
    m_table->setObjectName("memberTable");
    m_table->setRows(&m_members);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_table->horizontalHeader()->setStretchLastSection(true);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const std::optional<int> member = chosenMember();
        const MemberRecord::Figures figures = member ? m_members.row(*member).figures : MemberRecord::Figures();
        m_marks.chooseMember(
            member, std::isnan(figures.east) ? std::nullopt : std::optional(wave::LonLat{figures.east, figures.north}));
    });
}

std::optional<int> HazardViews::chosenMember() const {
    const QModelIndexList rows = m_table->selectionModel()->selectedRows();
    return rows.empty() ? std::nullopt : std::optional(rows.front().data(Qt::UserRole).toInt());
}

void HazardViews::setModel(std::shared_ptr<const WaveModel> model) {
    m_plot->setGauges(model->scenario.gauges);
    m_map->scene().setModel(std::move(model));
    setSource({});
}

void HazardViews::setSource(HazardSource source) {
    m_source = std::move(source);
    const QSignalBlocker quiet(m_choice);
    m_choice->clear();
    for (const io::MapQuantity& map : m_source.maps)
        m_choice->addItem(map.description.c_str());
    const auto chosen = std::ranges::find(m_source.maps, m_chosenName, &io::MapQuantity::name);
    m_choice->setCurrentIndex(chosen == m_source.maps.end() ? 0 : static_cast<int>(chosen - m_source.maps.begin()));
    m_choice->setEnabled(!m_source.maps.empty());
    m_range->setEnabled(!m_source.maps.empty());
    refresh();
}

bool HazardViews::refreshIfDue() {
    if (m_loading.pending() ||
        (m_sinceLoad.isValid() && m_sinceLoad.elapsed() < std::max<qint64>(leastRefreshMs, refreshDivisor * m_loadMs)))
        return false;
    refresh();
    return true;
}

HazardViews::Loaded HazardViews::load(const WaveModel& model, const HazardSource& source,
                                      const io::MapQuantity& quantity) {
    Loaded loaded{ensembleMapContent(quantity.name, quantity.description, quantity.unit),
                  LayerFields(model.layers.size())};
    const MapContent& content = loaded.content;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        const auto values = std::make_shared<std::vector<float>>(source.map(layer, quantity.name));
        if (values->empty())
            continue;
        if (content.isNegated())
            std::ranges::transform(*values, values->begin(), std::negate());
        loaded.fields[layer] = {model.grid(layer), {content.field, model.grid(layer).whole()}, values};
    }
    loaded.ranges = rangesOf(loaded.fields, content);
    loaded.curves = source.curves();
    return loaded;
}

void HazardViews::refresh() {
    if (m_source.maps.empty()) {
        m_loading.cancel();
        m_plot->setCurves({});
        m_map->setContent(mapContent(Product::MaxHeight));
        return m_map->scene().setMap({}, {}, {});
    }
    m_sinceLoad.start();
    m_loading.start([model = m_map->model(), source = m_source,
                     map = m_source.maps.at(m_choice->currentIndex())] { return load(*model, source, map); },
                    [this](Loaded loaded) {
                        m_loadMs = m_sinceLoad.elapsed();
                        m_plot->setCurves(std::move(loaded.curves));
                        m_map->scene().setMap(loaded.content, std::move(loaded.fields), std::move(loaded.ranges));
                        m_map->setContent(loaded.content);
                    },
                    [this](const QString& reason) {
                        m_map->scene().setMap({}, {}, {});
                        emit m_workspace.message(Severity::Error, reason);
                    });
}

void HazardViews::chooseScale() {
    const std::optional<double> top = parseNumber(m_range->currentText().trimmed());
    m_map->setScaleTop(top >= 1e-12 ? top : std::nullopt);
}

} // namespace lamina::ui
