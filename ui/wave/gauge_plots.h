#pragma once

#include "core/session/wave_model.h"
#include "core/wave/simulation.h"

#include <QTimer>
#include <QWidget>

class QCPGraph;
class QCPTextElement;
class QCustomPlot;
class QScrollBar;

namespace lamina::ui {

/// Sea level at the gauges against time, side by side, with observations where there are any.
class GaugePlots final : public QWidget {
public:
    GaugePlots();

    /// Forgets the readings.
    void setModel(std::shared_ptr<const WaveModel> model);
    void append(const wave::GaugeRows& rows);
    /// Scrolls to a gauge.
    void reveal(std::size_t gauge);

    /// Metres, by step.
    [[nodiscard]] const std::vector<float>& readings(std::size_t gauge) const { return m_readings.at(gauge); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct Pane {
        std::size_t gauge = 0;
        QCPGraph* graph = nullptr;
        QCPTextElement* note = nullptr;
        wave::Sample highest;
        double reachMetres = 0;
    };

    [[nodiscard]] int panesThatFit() const;
    [[nodiscard]] double unitSeconds() const;
    void rebuild();
    void addPane(std::size_t gauge);
    void refresh();

    std::shared_ptr<const WaveModel> m_model;
    std::vector<std::vector<float>> m_readings;
    std::vector<Pane> m_panes;
    QCustomPlot* m_plot;
    QScrollBar* m_scroll;
    QTimer m_refresh;
};

} // namespace lamina::ui
