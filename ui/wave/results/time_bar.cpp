#include "ui/wave/results/time_bar.h"

#include "ui/wave/map/furniture.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QSlider>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace lamina::ui {

/// In steps. It shows how far the run has come, and goes straight to where it is clicked.
class TimeBar::Slider final : public QSlider {
public:
    Slider() : QSlider(Qt::Horizontal) {
        setObjectName("timeSlider");
        setAccessibleName("Time");
        setToolTip("Drag to replay the run");
        setMinimumHeight(20);
    }

    int stepsDone = 0;

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        const double y = height() / 2.0;
        for (const auto& [step, color] : {std::pair(maximum(), theme().line),
                                          {stepsDone, blend(theme().line, theme().accent, 0.45)},
                                          {value(), theme().accent}}) {
            painter.setPen(QPen(color, 4, Qt::SolidLine, Qt::RoundCap));
            if (step > 0)
                painter.drawLine(QPointF(xOf(0), y), QPointF(xOf(step), y));
        }
        painter.setPen(QPen(hasFocus() ? theme().text : theme().window, 1.5));
        painter.setBrush(isEnabled() ? theme().accent : theme().line);
        painter.drawEllipse(QPointF(xOf(value()), y), 6.5, 6.5);
    }
    void mousePressEvent(QMouseEvent* event) override {
        setSliderDown(event->button() == Qt::LeftButton);
        mouseMoveEvent(event);
    }
    void mouseMoveEvent(QMouseEvent* event) override {
        const double fraction = std::clamp((event->position().x() - margin) / (width() - 2 * margin), 0.0, 1.0);
        if (isSliderDown())
            setValue(static_cast<int>(std::lround(fraction * maximum())));
    }
    void mouseReleaseEvent(QMouseEvent*) override { setSliderDown(false); }

private:
    static constexpr double margin = 8;

    [[nodiscard]] double xOf(int step) const { return margin + (width() - 2 * margin) * step / std::max(maximum(), 1); }
};

TimeBar::TimeBar(WaveScene& scene)
    : m_scene(scene), m_slider(new Slider), m_time(plainLabel({}, true)),
      m_play(makeAction(this, "playRun", "Repla&y", "run", Qt::CTRL | Qt::Key_Space)),
      m_newest(makeAction(this, "newestFrame", "&Newest Frame", "follow", Qt::CTRL | Qt::Key_End)),
      m_layout(hbox({toolButton(m_play), {m_slider, 1}, toolButton(m_newest), m_time}, {6, 3, 6, 2}, 3)) {
    QAction* earlier = makeAction(this, "earlierFrame", "Earl&ier Frame", {}, Qt::CTRL | Qt::Key_Comma);
    QAction* later = makeAction(this, "laterFrame", "&Later Frame", {}, Qt::CTRL | Qt::Key_Period);
    addActions({m_play, earlier, later, m_newest});
    setLayout(m_layout);
    m_layout->addSpacing(10);
    m_time->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    connect(m_play, &QAction::triggered, this, [this] { m_ticking.isActive() ? pause() : play(); });
    connect(earlier, &QAction::triggered, this, [this] { skip(-1); });
    connect(later, &QAction::triggered, this, [this] { skip(1); });
    const auto goTo = [this](int step) {
        pause();
        m_scene.seek(step);
    };
    connect(m_newest, &QAction::triggered, this, [=, this] { goTo(m_scene.stepsDone()); });
    connect(m_slider, &QSlider::valueChanged, this, goTo);
    connect(&scene, &WaveScene::replaced, this, &TimeBar::pause);
    connect(&scene, &WaveScene::changed, this, &TimeBar::showTime);
    connect(&scene, &WaveScene::sought, this, &TimeBar::showTime);
}

void TimeBar::addButton(QAction* action) {
    m_layout->addWidget(toolButton(action));
}

void TimeBar::play() {
    m_playedSteps = m_scene.showsNewest() ? 0 : m_scene.soughtStep();
    m_scene.seek(static_cast<int>(m_playedSteps));
    m_sinceTick.start();
    m_ticking.start();
    m_play->setIcon(icon("pause"));
}

void TimeBar::pause() {
    if (m_ticking.isActive())
        m_play->setIcon(icon("run"));
    m_ticking.stop();
}

void TimeBar::advance() {
    const double seconds = static_cast<double>(m_sinceTick.restart()) / 1000;
    if (m_speed > 0)
        m_playedSteps += seconds * m_speed / m_scene.model()->setup.stepSeconds;
    else if (!m_scene.loading())
        m_playedSteps += m_slider->singleStep();
    m_scene.seek(static_cast<int>(m_playedSteps));
    if (m_scene.showsNewest())
        pause();
}

void TimeBar::skip(int frames) {
    pause();
    const std::vector<io::ReplayRecord>& known = m_scene.frames();
    const int from = m_scene.soughtStep();
    const auto nearest =
        std::ranges::min_element(known, {}, [&](const io::ReplayRecord& frame) { return std::abs(frame.step - from); });
    const auto index = nearest - known.begin() + frames;
    m_scene.seek(m_scene.phase() == WaveScene::Phase::Ended && index >= 0 && index < std::ssize(known)
                     ? known[index].step
                     : from + frames * m_slider->singleStep());
}

void TimeBar::showTime() {
    const WaveModel& model = *m_scene.model();
    const QSignalBlocker quiet(m_slider);
    const std::vector<io::ReplayRecord>& frames = m_scene.frames();
    m_slider->setRange(0, model.steps);
    m_slider->setSingleStep(frames.size() > 1 ? frames[1].step - frames[0].step : std::max(model.steps / 200, 1));
    m_slider->setPageStep(std::max(model.steps / 10, 1));
    m_slider->setValue(m_scene.soughtStep());
    if (std::exchange(m_slider->stepsDone, m_scene.stepsDone()) != m_scene.stepsDone())
        m_slider->update();
    m_slider->setEnabled(m_scene.stepsDone() > 0 && m_scene.canSeek());
    for (QAction* action : actions())
        action->setEnabled(m_slider->isEnabled() && (action != m_newest || !m_scene.showsNewest()));

    const double duration = model.scenario.durationSeconds;
    const QString end = clockText(duration, duration);
    m_time->setText(clockText(m_scene.seconds(), duration) + " / " + end);
    m_time->setFixedWidth(m_time->fontMetrics().horizontalAdvance(end + " / " + end) + 6);
}

void TimeBar::paintEvent(QPaintEvent*) {
    QPainter(this).fillRect(0, 0, width(), 1, theme().line);
}

} // namespace lamina::ui
