#pragma once

#include "ui/net/inspect/inspection.h"
#include "ui/net/inspect/picture_view.h"

class QLabel;

namespace lamina::ui {

class BarList;
class HistogramView;

/// The input as the network sees it, what the network made of it, one channel over the input, and a histogram.
class SummaryRow final : public QWidget {
    Q_OBJECT

public:
    SummaryRow();

    void showItem(const Inspection& inspection, const std::vector<std::string>& labels, int channel,
                  bool outputEnlarged);
    void showHistogram(std::shared_ptr<const TileSheet> sheet);

signals:
    void hovered(const QString& text);
    void channelActivated();
    void outputActivated();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void addColumn(QLabel* caption, QWidget* content, int stretch);
    void fitColumns();

    QLabel* m_inputCaption;
    QLabel* m_resultCaption;
    QLabel* m_channelCaption;
    QLabel* m_histogramCaption;
    PictureView* m_input;
    PictureView* m_output;
    BarList* m_result;
    PictureView* m_channel;
    HistogramView* m_histogram;
    bool m_hasPicture = false;
};

PictureView::Content channelOverInput(const Inspection& inspection, int channel);
/// `Channel 3`, or `Head 3`.
QString nameOfTile(const Inspection& inspection, int channel);

} // namespace lamina::ui
