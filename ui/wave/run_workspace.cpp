#include "ui/wave/run_workspace.h"

#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"
#include "ui/wave/map/marks.h"
#include "ui/wave/map/view.h"
#include "ui/wave/results/exports.h"
#include "ui/wave/results/gauge_plots.h"
#include "ui/wave/results/views.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QFileInfo>
#include <QToolButton>
#include <QTreeWidget>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

class RunWorkspace final : public Workspace, MapTool {
public:
    WorkspaceViews createViews() override {
        m_openScenario = makeAction(this, "openScenario", "Open the &Scenario", "open");
        connect(m_openScenario, &QAction::triggered, this,
                [this] { emit openRequested({toQString(model().scenario.file)}); });
        WorkspaceViews views{.panels = {{"contents", "Run", createContents()}}, .fileMenu = {m_openScenario}};
        m_views.emplace(*this, views);
        m_exports.emplace(*this, *m_views, views);
        m_views->map().addTool(*this);
        return views;
    }

    void open(const QStringList& files) override {
        m_opening.start(
            [files] {
                if (files.size() > 1)
                    throw InputError("Open one run at a time.");
                io::FileVersions versions;
                const std::filesystem::path path = toPath(files.front());
                versions.note(is_directory(path) ? path / "run.json" : path);
                return std::pair(openStoredRun(path), versions);
            },
            [this](const std::pair<StoredRun, io::FileVersions>& read) {
                m_versions = read.second;
                show(read.first);
            },
            [this](const QString& reason) { emit openFailed(reason); });
    }

    [[nodiscard]] QStringList files() const override { return {toQString(m_views->scene().archive()->folder)}; }
    std::shared_ptr<Job> makeJob() override {
        throw InputError(
            "This run has ended. Replay it with the bar under the map or, to run again, open its scenario.");
    }
    void poll() override {}
    [[nodiscard]] io::FileVersions inputVersions() const override { return m_versions; }
    bool reload(bool /*asked*/) override {
        if (!isStoredRun(m_views->scene().archive()->folder))
            throw InputError("Its folder holds no run that has ended.");
        m_versions = m_versions.now();
        emit openRequested(files());
        return true;
    }
    [[nodiscard]] bool busy() const override { return m_exports->busy(); }

private:
    [[nodiscard]] const WaveModel& model() const { return *m_views->scene().model(); }

    QWidget* createContents() {
        m_contents = new QTreeWidget;
        m_contents->setColumnCount(2);
        m_contents->setAccessibleName("Contents of the run");
        styleList(*m_contents);
        connect(m_contents, &QTreeWidget::currentItemChanged, this,
                [this](QTreeWidgetItem* item) { choose(m_parts[item]); });
        connect(m_contents, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
            if (m_parts[item].kind == Kind::Layer)
                m_views->map().zoomToLayer(m_parts[item].index);
        });
        return widgetOf(vbox({toolButton(m_openScenario, Qt::ToolButtonTextBesideIcon), m_contents}, {0, 3, 0, 0}, 3));
    }

    void listContents(const StoredRun& run) {
        const auto add = [this](QTreeWidgetItem* group, const std::string& name, const std::string& detail,
                                ScenarioPart part) {
            auto* item =
                new QTreeWidgetItem(group ? group : m_contents->invisibleRootItem(), {name.c_str(), detail.c_str()});
            item->setFont(0, scaledFont(1, group ? QFont::Normal : QFont::DemiBold));
            m_parts[item] = part;
            return item;
        };
        QTreeWidgetItem* layers = add(nullptr, capitalised(run.status.c_str()).toStdString(),
                                      wave::formatDuration(m_views->scene().seconds()), {Kind::Run});
        for (std::size_t layer = 0; layer < model().layers.size(); ++layer) {
            const Grid& grid = model().grid(layer);
            add(layers, model().scenario.layers[layer].name,
                fmt::format("{} × {}, {}", grid.nx, grid.ny, wave::formatCellSize(grid)), {Kind::Layer, layer});
        }
        add(nullptr, "Source",
            model().faults.empty() ? "" : fmt::format("Mw {:.1f}", wave::momentMagnitude(model().faults)),
            {Kind::Source});
        QTreeWidgetItem* gauges =
            add(nullptr, "Gauges", model().scenario.gauges.empty() ? "none" : "highest water", {Kind::Gauges});
        for (std::size_t gauge = 0; gauge < model().scenario.gauges.size(); ++gauge) {
            const std::optional<wave::Sample>& top = m_views->gauges().highest(gauge);
            add(gauges, model().scenario.gauges[gauge].name, top ? fmt::format("{:.3g} m", top->metres) : "",
                {Kind::Gauge, gauge});
        }
        m_contents->expandAll();
    }

    void show(const StoredRun& run) {
        WaveScene& scene = m_views->scene();
        scene.setModel(run.archive.model);
        scene.beginRun(std::make_shared<RunArchive>(run.archive));
        m_views->gauges().append(run.gauges);
        scene.endRun(run.gauges.steps - 1, run.status != "failed", nullptr);
        m_views->show(run.status == "failed" ? "Wave" : "Maximum height");
        listContents(run);

        std::vector<PlacedLayer> layers;
        for (const wave::Layer& layer : model().scenario.layers)
            layers.push_back({layer.name.c_str(), layer.parent.empty() ? "Grid" : "Nest", {}});
        setLayers(std::move(layers));
        setCosts(run.costs);
        setPredictor(nullptr, "This run has ended.");
        setTitle(model().scenario.title.c_str());
        const QString scenario = toQString(model().scenario.file);
        m_openScenario->setEnabled(QFileInfo(scenario).isFile());
        m_openScenario->setToolTip(plainToolTip(scenario.isEmpty()            ? "The scenario had not been saved."
                                                : m_openScenario->isEnabled() ? scenario
                                                                              : scenario + " is no longer there."));
        emit opened();
        QTimer::singleShot(0, this, [this] { emit panelRequested("gauges"); }); // Once the window shows the views.
        if (!run.error.empty())
            emit message(Severity::Warning, QString("This run failed. ") + run.error.c_str());
    }

    void choose(ScenarioPart part) {
        m_selected = part;
        if (part.kind == Kind::Layer)
            select({part.index}, part.index);
        if (part.kind == Kind::Gauge)
            m_views->gauges().reveal(part.index);
        m_views->map().refresh();
    }

    void paint(QPainter& painter, const MapViewport& viewport) const override {
        paintScenario(painter, viewport, model(), m_selected);
    }

    std::optional<ResultViews> m_views;
    std::optional<ResultExports> m_exports;
    QAction* m_openScenario = nullptr;
    QTreeWidget* m_contents = nullptr;
    std::map<const QTreeWidgetItem*, ScenarioPart> m_parts;
    ScenarioPart m_selected;
    io::FileVersions m_versions;
    Background m_opening;
};

} // namespace

WorkspaceKind storedRunKind() {
    return {.id = "run",
            .nameFilters = {"Tsunami runs (run.json)"},
            .claim = [](const QString& file) { return isStoredRun(toPath(file)) ? Claim::Yes : Claim::No; },
            .create = [] { return std::make_unique<RunWorkspace>(); }};
}

} // namespace lamina::ui
