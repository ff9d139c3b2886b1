#pragma once

#include "core/wave/analysis/crest.h"
#include "ui/wave/map/scene.h"
#include "ui/widgets/timer.h"

#include <QWidget>

class QCPGraph;
class QCPItemStraightLine;
class QCPTextElement;
class QCustomPlot;
class QScrollBar;

namespace lamina::ui {

/// Sea level at the gauges against time, side by side, with observations and errors where there are any. A click
/// takes the scene to that time.
class GaugePlots final : public QWidget {
public:
    /// It forgets its readings when the scene's model or run is replaced.
    explicit GaugePlots(WaveScene& scene);

    void append(const wave::GaugeRows& rows);
    /// Scrolls to a gauge.
    void reveal(std::size_t gauge);

    /// Metres, by step.
    [[nodiscard]] const std::vector<float>& readings(std::size_t gauge) const { return m_readings.at(gauge); }

    /// The highest water so far; nothing if the gauge has been dry.
    [[nodiscard]] const std::optional<wave::Sample>& highest(std::size_t gauge) const { return m_highest.at(gauge); }

    /// The first crests, so far.
    struct Score {
        std::optional<wave::Sample> modelled;
        std::optional<wave::Sample> observed;
    };
    [[nodiscard]] Score score(std::size_t gauge) const;
    /// The two lines under a gauge's name.
    [[nodiscard]] QStringList describe(std::size_t gauge) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct Pane {
        std::size_t gauge = 0;
        QCPGraph* graph = nullptr;
        QCPGraph* observed = nullptr;
        QCPGraph* crests = nullptr;
        QCPItemStraightLine* now = nullptr;
        std::array<QCPTextElement*, 2> notes{};
    };

    [[nodiscard]] int panesThatFit() const;
    [[nodiscard]] double unitSeconds() const;
    [[nodiscard]] const Pane* paneAt(QPointF point) const;
    void connectMouse();
    void takeModel();
    void rebuild();
    void addPane(std::size_t gauge);
    void fitLevels(const Pane& pane);
    void refresh();
    void placeTimeLines();
    void showTime();

    WaveScene& m_scene;
    std::shared_ptr<const WaveModel> m_model;
    std::vector<std::vector<float>> m_readings;
    std::vector<std::optional<wave::Sample>> m_highest;
    std::vector<wave::CrestFinder> m_crests;
    std::vector<Pane> m_panes;
    bool m_enlarged = false;
    std::pair<double, double> m_shownPart{0, 1}; ///< Of the run's duration.
    std::optional<double> m_markedSeconds;       ///< While an earlier time than the newest is shown.
    QCustomPlot* m_plot;
    QScrollBar* m_scroll;
    Timer m_refresh{Timer::Once, 200, [this] { refresh(); }};
};

} // namespace lamina::ui
