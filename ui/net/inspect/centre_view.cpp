#include "ui/net/inspect/centre_view.h"

#include "ui/net/inspect/charts.h"
#include "ui/net/inspect/mosaic_view.h"
#include "ui/net/inspect/nearest_strip.h"
#include "ui/net/inspect/result_controls.h"
#include "ui/net/inspect/summary_row.h"
#include "ui/net/workspace.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QShortcut>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace lamina::ui {

CentreView::CentreView(NetWorkspace& workspace)
    : QSplitter(Qt::Vertical), m_workspace(workspace), m_summary(new SummaryRow), m_title(new ElidedLabel),
      m_modes(new QTabBar), m_scaleMode(new QComboBox), m_resultControls(new ResultControls(workspace)),
      m_pages(new QStackedWidget), m_mosaic(new MosaicView), m_enlarged(new PictureView(8)),
      m_nearest(new NearestStrip(workspace)), m_readout(new ElidedLabel), m_legend(new LegendView) {
    setHandleWidth(1);
    addWidget(m_summary);
    addWidget(createLayerArea());
    setCollapsible(1, false);
    setSizes({2700, 7300});

    connect(&workspace.viewer(), &ItemViewer::inspectionChanged, this, &CentreView::followResults);
    connect(&workspace, &NetWorkspace::setupChanged, this, [this] {
        m_filtersLayer.reset();
        refresh();
    });
    connect(&workspace, &Workspace::selectionChanged, this, [this] {
        if (m_workspace.currentLayer() != m_workspace.viewer().inspection().layer) {
            m_chosenChannel.reset();
            if (mode() == Output) // The results are no layer's.
                turnTo(Maps);
        }
        refresh();
    });
    connect(&workspace.verifier(), &Verifier::changed, this, &CentreView::followVerifier);
    connect(m_modes, &QTabBar::currentChanged, this, [this] {
        m_hovered.clear();
        m_workspace.viewer().setResultEnlarged(mode() == Output);
        refresh();
        if (!m_modes->hasFocus())
            m_pages->currentWidget()->setFocus();
    });
    connect(m_scaleMode, &QComboBox::currentIndexChanged, this, &CentreView::refresh);
    connect(m_enlarged, &PictureView::clicked, this, [this](std::optional<QPointF> place) {
        if (mode() == Channel)
            m_workspace.viewer().setQuery(place);
    });
    connect(m_mosaic, &MosaicView::tileChosen, this, [this](int tile) {
        m_chosenChannel = tile;
        refresh();
    });
    connect(m_mosaic, &MosaicView::tileActivated, this, [this] { m_modes->setCurrentIndex(Channel); });
    connect(m_summary, &SummaryRow::channelActivated, this, [this] { m_modes->setCurrentIndex(Channel); });
    connect(m_summary, &SummaryRow::outputActivated, this, [this] { m_modes->setCurrentIndex(Output); });
    connect(m_enlarged, &PictureView::activated, this, [this] { m_modes->setCurrentIndex(Maps); });
    connect(m_mosaic, &MosaicView::hovered, this, &CentreView::showReadout);
    connect(m_enlarged, &PictureView::hovered, this, &CentreView::showReadout);
    connect(m_summary, &SummaryRow::hovered, this, &CentreView::showReadout);
    refresh();
}

QWidget* CentreView::createLayerArea() {
    m_modes->setObjectName("viewModes");
    m_modes->setAccessibleName("What is shown of the layer");
    for (const char* name : {"Maps", "Channel", "Filters", "Output", "Difference"})
        m_modes->addTab(name);
    m_modes->setTabVisible(Difference, false);
    m_modes->setUsesScrollButtons(false);
    m_scaleMode->addItems({"Clip outliers", "Full range", "Scale each"});
    m_scaleMode->setAccessibleName("Colour scale");
    m_scaleMode->setToolTip(
        "One colour scale without the outermost 0.5% at each end, one for all values, or one for each map");
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_readout->setObjectName("readout");
    m_readout->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_legend->setFixedWidth(fontMetrics().height() * 20);
    m_enlarged->setObjectName("enlargedPicture");
    m_enlarged->setAccessibleName("Enlarged picture");
    m_enlarged->setFocusPolicy(Qt::StrongFocus);
    for (const int step : {-1, 1})
        new QShortcut(
            step < 0 ? Qt::Key_Left : Qt::Key_Right, m_enlarged,
            [this, step] {
                if (const auto& features = m_workspace.viewer().inspection().features; features && features->tiles > 0)
                    m_chosenChannel = (channel() + step + features->tiles) % features->tiles;
                refresh();
            },
            Qt::WidgetShortcut);
    m_pages->addWidget(m_mosaic);
    m_pages->addWidget(m_enlarged);
    m_fit = makeAction(this, "fitMosaic", "Fit (F)", "fit");
    connect(m_fit, &QAction::triggered, m_mosaic, &MosaicView::fit);

    QLayout* header = hbox({m_modes, {m_title, 1}, m_resultControls, m_scaleMode, toolButton(m_fit)}, {2, 2, 6, 2}, 8);
    QLayout* footer = hbox({{m_readout, 1}, m_legend}, {10, 4, 12, 0});
    QWidget* area = widgetOf(vbox({header, {hbox({{m_pages, 1}, m_nearest}, {}, 0), 1}, footer}, {}, 0));
    area->setBackgroundRole(QPalette::Base);
    area->setAutoFillBackground(true);
    return area;
}

CentreView::Mode CentreView::mode() const {
    return static_cast<Mode>(m_modes->currentIndex());
}

QString CentreView::hint() const {
    const auto& model = m_workspace.model();
    if (!model)
        return "Open an ONNX model, or drop one here.";
    if (!std::ranges::all_of(model->layers, &LayerInfo::supported))
        return "This model cannot run. The graph marks the layers that Lamina lacks; shapes and filters can still be "
               "viewed.";
    if (m_workspace.setup().inputs->files.empty())
        return "Drop images, a folder or a video here, to see what each layer makes of them.";
    if (m_workspace.viewer().waiting())
        return "Working…";
    if (!m_workspace.viewer().inspection().result.error.empty())
        return "This input did not go through the network.";
    return mode() == Output ? "Press Run (F5) to see the results." : "Press Run (F5) to see this layer's feature maps.";
}

int CentreView::channel() const {
    const auto& features = m_workspace.viewer().inspection().features;
    if (!features || features->tiles == 0)
        return 0;
    return m_chosenChannel && *m_chosenChannel < features->tiles ? *m_chosenChannel : features->strongest();
}

void CentreView::loadFilters() {
    const std::size_t layer = m_workspace.currentLayer();
    if (m_workspace.layers().empty() || std::exchange(m_filtersLayer, layer) == layer)
        return;
    m_filters.reset();
    m_filtersLoader.start(
        [layer, model = m_workspace.model(),
         bgr = m_workspace.setup().preprocessing.bgr]() -> std::shared_ptr<TileSheet> {
            std::optional<Tensor> weights = model->weights(layer);
            if (!weights)
                return nullptr;
            auto sheet = std::make_shared<TileSheet>(std::move(*weights), TileSheet::Content::Filters);
            sheet->bgr = bgr;
            return sheet;
        },
        [this](std::shared_ptr<TileSheet> sheet) {
            m_filters = std::move(sheet);
            refresh();
        },
        [this](const QString& reason) { emit m_workspace.message(Severity::Error, reason); });
}

void CentreView::showTab(Mode tab, bool visible) {
    if (m_modes->isTabVisible(tab) == visible)
        return;
    m_modes->setTabVisible(tab, visible);
    m_modes->updateGeometry(); // Which Qt leaves out.
}

void CentreView::turnTo(Mode tab) {
    QWidget* const focused = window()->focusWidget();
    m_modes->setCurrentIndex(tab);
    if (focused && focused->isVisible())
        focused->setFocus();
}

void CentreView::followVerifier() {
    const bool verified = m_workspace.verifier().result() != nullptr;
    m_differenceLoader.cancel();
    m_differenceLayer.reset();
    m_difference.reset();
    if (!verified && mode() == Difference)
        m_modes->setCurrentIndex(Maps);
    showTab(Difference, verified);
    if (verified)
        m_modes->setCurrentIndex(Difference);
    refresh();
}

void CentreView::loadDifference() {
    const std::size_t layer = m_workspace.currentLayer();
    const std::shared_ptr<const Verification> result = m_workspace.verifier().result();
    if (!result || std::exchange(m_differenceLayer, layer) == layer)
        return;
    m_difference.reset();
    m_differenceLoader.start(
        [=]() -> std::shared_ptr<TileSheet> {
            Tensor difference = result->differences[layer];
            if (difference.shape.size() > 1 && difference.shape[0] == 1)
                difference.shape.erase(difference.shape.begin());
            return difference.values.empty()
                       ? nullptr
                       : std::make_shared<TileSheet>(std::move(difference), TileSheet::Content::Differences);
        },
        [this](std::shared_ptr<TileSheet> sheet) {
            m_difference = std::move(sheet);
            refresh();
        });
}

void CentreView::refresh() {
    const Inspection& inspection = m_workspace.viewer().inspection();
    const std::vector<std::string>& labels = m_workspace.setup().labels;
    showTab(Output, inspection.outputs || m_workspace.setup().results.task || mode() == Output);
    const bool mosaic = mode() != Channel && mode() != Output;
    m_pages->setCurrentIndex(mosaic ? 0 : 1);
    m_scaleMode->setVisible(mosaic);
    m_fit->setEnabled(mosaic);
    m_resultControls->setVisible(mode() == Output);
    m_nearest->setVisible(mode() == Output && inspection.result.findings.task == Task::Embedding);
    m_legend->setScale({}, {});
    if (mode() == Maps) {
        showMosaic(inspection.features, hint());
    } else if (mode() == Filters) {
        loadFilters();
        showMosaic(m_filters, m_workspace.layers().empty() ? hint()
                              : m_filtersLoader.pending()
                                  ? "Working…"
                                  : "This layer has no filters. Choose a convolution or a fully connected layer.");
    } else if (mode() == Difference) {
        loadDifference();
        showMosaic(m_difference, m_differenceLoader.pending() ? "Working…" : "No output needs this layer.");
    } else if (mode() == Output) {
        showOutput();
    } else {
        PictureView::Content content = channelOverInput(inspection, channel());
        if (!inspection.features)
            content.hint = hint();
        else if (!content.overlay.isNull())
            m_legend->setScale(inspection.features->scaleOf(channel()), nameOfTile(inspection, channel()));
        m_enlarged->setContent(std::move(content));
    }
    m_summary->showItem(inspection, labels, channel(), mode() == Output);
    m_summary->showHistogram(mode() == Filters ? m_filters : inspection.features);
    showTitle();
    showReadout(m_hovered);
}

void CentreView::showOutput() {
    const ItemViewer& viewer = m_workspace.viewer();
    const Inspection& inspection = viewer.inspection();
    const vision::Findings& found = inspection.result.findings;
    const ResultPicture& picture = inspection.picture;
    m_enlarged->setContent({picture.image,
                            {},
                            picture.readout,
                            !inspection.outputs || viewer.waiting() ? hint()
                            : !picture.problem.isEmpty()            ? picture.problem
                            : found.task == Task::Raw
                                ? "These outputs are no classes, boxes, masks, depth or embedding, "
                                  "as far as Lamina can tell. Export Results saves them as they are."
                                : "There is no picture to draw the results on."});
    m_nearest->setNearest(m_workspace.inputs().nearestTo(viewer.row(), found.embedding));
}

/// A model's first result comes to the front, unless the summary says it all or the user has chosen a view.
void CentreView::followResults() {
    const Inspection& inspection = m_workspace.viewer().inspection();
    const Task task = inspection.result.findings.task;
    const auto& model = m_workspace.model();
    if (inspection.outputs && std::exchange(m_greeted, model->source).lock() != model->source) {
        showTab(Output, true);
        const bool pictured = task != Task::Classes && task != Task::Raw && !inspection.input.isNull();
        if (pictured && mode() == Maps && m_workspace.currentLayer() == 0)
            return turnTo(Output);
    }
    refresh();
}

void CentreView::showMosaic(const std::shared_ptr<const TileSheet>& sheet, const QString& hint) {
    m_mosaic->setScaleMode(static_cast<ScaleMode>(m_scaleMode->currentIndex()));
    m_mosaic->setSheet(sheet, hint);
    m_mosaic->setCurrentTile(mode() == Maps ? channel() : m_chosenChannel.value_or(-1));
    if (!m_mosaic->sheet())
        return;
    if (sheet->color)
        m_legend->setScale({}, "Each filter's three inputs, as colours");
    else if (const std::optional<ColorScale> scale = m_mosaic->sharedScale())
        m_legend->setScale(scale, mode() == Maps ? "Activation" : mode() == Filters ? "Weight" : "Difference");
    else
        m_legend->setScale({}, "Each map has a scale of its own");
}

/// Names the layer whose values show, which lags behind the choice while they are computed.
void CentreView::showTitle() {
    if (m_workspace.layers().empty() || mode() == Output)
        return m_title->clear();
    if (const auto& verified = m_workspace.verifier().result(); verified && mode() == Difference) {
        const std::size_t layer = m_workspace.currentLayer();
        return m_title->setText(QString("%1  %2  ·  %3")
                                    .arg(layer + 1)
                                    .arg(m_workspace.layers()[layer].kind, describeCheck(verified->layers[layer])));
    }
    const Inspection& inspection = m_workspace.viewer().inspection();
    const TileSheet* sheet = mode() == Filters ? m_filters.get() : inspection.features.get();
    const std::size_t index = sheet && mode() != Filters ? inspection.layer : m_workspace.currentLayer();
    if (index >= m_workspace.layers().size())
        return m_title->clear();
    const LayerInfo& layer = m_workspace.model()->layers[index];
    QStringList parts{QString::number(index + 1) + "  " + QString::fromStdString(layer.op),
                      sheet ? QString::fromStdString(toString(sheet->tensor.shape))
                            : describeShape(*m_workspace.model(), layer, false),
                      sheet && mode() != Filters ? inspection.featureNote : QString(),
                      QString::fromStdString(layer.name)};
    parts.removeAll(QString());
    m_title->setText(parts.join("  ·  "));
}

void CentreView::showReadout(const QString& text) {
    m_hovered = text;
    QString help;
    if (m_pages->currentWidget() == m_mosaic && m_mosaic->sheet())
        help = "Scroll to zoom; point at a cell for its value";
    else if (const auto& attention = m_workspace.viewer().inspection().attention; mode() == Channel && attention)
        help = attention->grids.queries ? "Click a patch for its attention, or beside the picture to go back"
                                        : "Left and Right go through the heads";
    else if (mode() == Channel && !m_enlarged->content().overlay.isNull())
        help = "Left and Right go through the channels";
    else if (mode() == Output && !m_enlarged->content().base.isNull())
        help = "Point at the picture for what is there";
    m_readout->setProperty("muted", text.isEmpty());
    m_readout->setText(text.isEmpty() ? help : text);
}

} // namespace lamina::ui
