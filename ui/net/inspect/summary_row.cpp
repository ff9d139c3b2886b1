#include "ui/net/inspect/summary_row.h"

#include "core/vision/drawing.h"
#include "ui/net/inspect/charts.h"
#include "ui/widgets/text.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>

namespace lamina::ui {
namespace {

std::vector<BarList::Bar> barsOf(const Inspection& inspection, const std::vector<std::string>& labels) {
    const vision::Findings& found = inspection.result.findings;
    std::vector<BarList::Bar> bars;
    for (const ClassScore& score : inspection.result.top)
        bars.push_back({className(labels, score.index),
                        score.probability,
                        {},
                        QString("Class %1, score %2").arg(score.index).arg(formatNumber(score.score, 6))});
    for (const vision::Box& box : found.boxes)
        bars.push_back({QString::fromStdString(vision::nameOfClass(box.label, box.index)), box.score,
                        QColor(vision::classColor(box.index)),
                        QString::asprintf("At x %.0f, y %.0f; %.0f × %.0f", std::round(box.rect.x) + 0.0f,
                                          std::round(box.rect.y) + 0.0f, box.rect.width, box.rect.height)});
    for (const vision::ClassShare& share : found.shares)
        bars.push_back({QString::fromStdString(vision::nameOfClass(share.label, share.index)), share.fraction,
                        QColor(classColor(share)), "Its share of the pixels"});
    if (found.task == Task::Depth)
        bars = {{formatNumber(found.depth.low, 4) + " to " + formatNumber(found.depth.high, 4)},
                {found.depth.scale == vision::DepthScale::Metres
                     ? "In metres"
                     : capitalised(QString::fromUtf8(describe(found.depth.scale)))}};
    if (found.task == Task::Embedding)
        bars.push_back({countOf(found.embedding.size(), "value")});
    if (found.task == Task::Raw || found.task == Task::Embedding)
        for (const QString& line : inspection.outputLines)
            bars.push_back({line});
    return bars;
}

QString captionOf(const vision::Findings& found) {
    if (found.hasBoxes)
        return countOf(found.boxes.size(), "object");
    switch (found.task) {
    case Task::Classes: return "Top classes";
    case Task::Masks: return "Classes by area";
    case Task::Depth: return "Depth";
    case Task::Embedding: return "Embedding";
    default: return "Result";
    }
}

} // namespace

PictureView::Content channelOverInput(const Inspection& inspection, int channel) {
    const std::shared_ptr<const TileSheet> sheet = inspection.features;
    if (!sheet || sheet->tiles == 0 || sheet->tile == QSize(1, 1))
        return {.hint = sheet ? "This layer has no spatial maps" : "One channel, over the input"};
    // A head's queries, tokens by channels, have three axes too.
    const auto aspectOf = [](QSize size) { return std::log(static_cast<double>(size.width()) / size.height()); };
    const bool aligned = sheet->tensor.shape.size() == 3 && !inspection.input.isNull() &&
                         std::abs(aspectOf(sheet->tile) - aspectOf(inspection.input.size())) < 0.4;
    return {aligned ? inspection.input.convertToFormat(QImage::Format_Grayscale8) : QImage(),
            sheet->image(channel, aligned),
            [sheet, channel](QPointF place) { return sheet->describe(channel, cellAt(place, sheet->tile)); }};
}

QString nameOfTile(const Inspection& inspection, int channel) {
    return inspection.features ? QString("%1 %2").arg(capitalised(inspection.features->tileName)).arg(channel)
                               : "Channel";
}

SummaryRow::SummaryRow()
    : m_inputCaption(new ElidedLabel({}, true)), m_resultCaption(new ElidedLabel({}, true)),
      m_channelCaption(new ElidedLabel({}, true)), m_histogramCaption(new ElidedLabel({}, true)),
      m_input(new PictureView(0)), m_output(new PictureView(0)), m_result(new BarList), m_channel(new PictureView(0)),
      m_histogram(new HistogramView) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setMinimumHeight(fontMetrics().height() * 6 + 44);
    setLayout(hbox({}, {10, 6, 10, 10}, 10));
    layout()->setSizeConstraint(QLayout::SetNoConstraint);
    m_input->setObjectName("inputPicture");
    m_output->setObjectName("outputPicture");
    m_channel->setToolTip("Click a map below to choose the channel. Double-click to enlarge it.");
    addColumn(m_inputCaption, m_input, 0);
    addColumn(new ElidedLabel("Output", true), m_output, 0);
    addColumn(m_resultCaption, m_result, 3);
    addColumn(m_channelCaption, m_channel, 0);
    addColumn(m_histogramCaption, m_histogram, 2);
    for (const PictureView* view : {m_input, m_output, m_channel})
        connect(view, &PictureView::hovered, this, &SummaryRow::hovered);
    connect(m_channel, &PictureView::activated, this, &SummaryRow::channelActivated);
    connect(m_output, &PictureView::activated, this, &SummaryRow::outputActivated);
}

void SummaryRow::addColumn(QLabel* caption, QWidget* content, int stretch) {
    caption->setFont(smallFont());
    caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    static_cast<QBoxLayout*>(layout())->addWidget(widgetOf(vbox({caption, {content, 1}}, {}, 4)), stretch);
}

void SummaryRow::showItem(const Inspection& inspection, const std::vector<std::string>& labels, int channel,
                          bool outputEnlarged) {
    const QString name = QString::fromStdString(inspection.result.name);
    const QString error = QString::fromStdString(inspection.result.error);
    m_inputCaption->setText(name.isEmpty() ? "Input" : name);
    m_input->setToolTip(inspection.input.isNull()
                            ? QString()
                            : plainToolTip(QString("%1\nAs the network sees it: %2×%3")
                                               .arg(name, QString::number(inspection.input.width()),
                                                    QString::number(inspection.input.height()))));
    m_input->setContent({inspection.input,
                         {},
                         pixelReadout(inspection.input),
                         name.isEmpty()    ? "The input, as the network sees it"
                         : error.isEmpty() ? "A tensor, not an image"
                                           : "No picture"});
    const vision::Findings& found = inspection.result.findings;
    m_resultCaption->setText(captionOf(found));
    m_result->setBars(barsOf(inspection, labels), !error.isEmpty() ? error
                                                  : found.hasBoxes ? "Nothing scores enough"
                                                                   : "What the network makes of the input");
    m_channelCaption->setText(nameOfTile(inspection, channel));
    m_channel->setContent(channelOverInput(inspection, channel));
    m_hasPicture = !outputEnlarged && !inspection.picture.image.isNull() && found.task != Task::Classes &&
                   found.task != Task::Embedding;
    m_output->setContent({inspection.picture.image, {}, inspection.picture.readout});
    fitColumns();
}

void SummaryRow::showHistogram(std::shared_ptr<const TileSheet> sheet) {
    m_histogramCaption->setText(sheet && sheet->content == TileSheet::Content::Filters ? "Weights" : "Activations");
    m_histogram->setSheet(std::move(sheet));
}

void SummaryRow::fitColumns() {
    const int side = std::min(height() - m_inputCaption->sizeHint().height() - 20, width() / 4);
    const int roomForText = width() - (m_hasPicture ? 3 : 2) * (side + 10) - 30;
    for (const PictureView* view : {m_input, m_output, m_channel})
        view->parentWidget()->setFixedWidth(std::max(side, 1));
    m_output->parentWidget()->setVisible(m_hasPicture);
    m_channel->parentWidget()->setVisible(roomForText > fontMetrics().height() * 26);
}

void SummaryRow::resizeEvent(QResizeEvent*) {
    fitColumns();
}

} // namespace lamina::ui
