#include "ui/wave/results/section_plot.h"

#include "core/map/graticule.h"
#include "core/map/readings.h"
#include "core/run/round_numbers.h"
#include "ui/widgets/text.h"
#include "ui/widgets/widgets.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

using Use = WaveScene::Use;
using Height = float SectionPoint::*;

/// Water and ground share one scale as far down as the wave reaches, so that they meet where they really do. A sea
/// floor that lies much deeper is squeezed into as much room again.
struct SectionHeights {
    double reach;
    double depth;

    [[nodiscard]] bool isSqueezed() const { return depth > 2.5 * reach; }
    [[nodiscard]] double squeeze() const { return isSqueezed() ? reach / (depth - reach) : 1; }
    [[nodiscard]] double drawn(double metres) const {
        return metres < -reach ? (metres + reach) * squeeze() - reach : metres;
    }
    [[nodiscard]] double metresAt(double drawn) const {
        return drawn < -reach ? (drawn + reach) / squeeze() - reach : drawn;
    }

    [[nodiscard]] PlotAxis axis(double pixels) const {
        constexpr double tickPixels = 18;
        PlotAxis axis{1.04 * drawn(-std::max(depth, reach / 4)), 1.2 * reach,
                      [*this](double tick) { return formatNumber(metresAt(tick)) + " m"; }};
        if (!isSqueezed())
            return axis;
        const double gap = tickPixels * (axis.high - axis.low) / std::max(pixels, 60.0);
        axis.ticks = ticksBetween(-reach, axis.high, roundUpStep(gap));
        const double lowest = axis.ticks.front();
        for (const double metres : ticksBetween(metresAt(axis.low), -reach, roundUpStep(gap / squeeze())))
            if (drawn(metres) < lowest - 0.8 * gap)
                axis.ticks.push_back(drawn(metres));
        std::ranges::sort(axis.ticks);
        return axis;
    }
};

} // namespace

SectionPlot::SectionPlot(WaveScene& scene, SectionTool& tool) : Plot("Cross-section"), m_scene(scene), m_tool(tool) {
    setMinimumHeight(120);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setToolTip("The wheel changes the scale of heights");
    const auto startAfresh = [this] {
        m_reachMetres = 0;
        m_zoom = 1;
        askScene();
        update();
    };
    connect(&tool, &SectionTool::lineChanged, this, startAfresh);
    connect(&scene, &WaveScene::replaced, this, startAfresh);
    connect(&scene, &WaveScene::changed, this, qOverload<>(&QWidget::update));
}

void SectionPlot::askScene() {
    const auto want = [&](MapContent content) {
        return hasLine() ? std::optional(WaveScene::Want{std::move(content), m_tool.line()->window()}) : std::nullopt;
    };
    m_scene.want(Use::Section, want({}));
    m_scene.want(Use::Envelope, want(mapContent(wave::Product::MaxHeight)));
}

std::vector<SectionPoint> SectionPlot::points() const {
    if (!m_tool.line())
        return {};
    return cutSection(*m_scene.model(), *m_tool.line(), m_scene.patches(Use::Section), m_scene.patches(Use::Envelope));
}

double SectionPlot::pointedPart() const {
    return std::clamp((pointer()->x() - area().left()) / std::max(area().width(), 1.0), 0.0, 1.0);
}

Plot::Figure SectionPlot::figure() {
    const std::vector<SectionPoint> cut = points();
    if (cut.empty() || cut.back().metres <= 0)
        return {"Choose View > Cross-Section, and drag a line on the map."};
    double depth = 0;
    for (const SectionPoint& point : cut) {
        m_reachMetres = std::fmax(m_reachMetres, std::fmax(std::abs(point.level), point.highest));
        depth = std::fmax(depth, std::fmax(-point.ground, -point.level));
    }
    const double reach =
        1.15 * std::max(m_reachMetres, m_scene.model()->scenario.arrivalThresholdsMetres.front()) / m_zoom;
    const auto distanceText = [clearOfB = cut.back().metres * (1 - 30.0 / width())](double metres) {
        return QString(metres == 0 ? "A" : metres < clearOfB ? formatDistance(metres).c_str() : "");
    };
    const auto heightText = [](double metres) { return formatNumber(metres) + " m"; };
    const SectionHeights heights{reach, depth};
    Figure figure{.x = {0, cut.back().metres, distanceText}, .y = heights.axis(height() - 55)};
    const auto trace = [&](Height height) {
        QPolygonF line;
        for (const SectionPoint& point : cut)
            line << QPointF(point.metres, std::min(heights.drawn(point.*height), 3 * figure.y.high));
        return line;
    };
    const QColor ground = theme().dark ? QColor(0x5a5444) : QColor(0xcfc4a8);
    figure.curves = {{.points = trace(&SectionPoint::level), .fill = faded(theme().accent, 0.18F)},
                     {.points = trace(&SectionPoint::ground), .fill = ground},
                     {trace(&SectionPoint::highest), QPen(theme().warning, 1.4)},
                     {trace(&SectionPoint::level), QPen(theme().accent, 1.4)}};
    if (heights.isSqueezed())
        figure.curves.push_back(
            {QList<QPointF>{{0, -reach}, {cut.back().metres, -reach}}, QPen(theme().muted, 1, Qt::DashLine)});

    const SectionPoint* pointed = pointer() ? &cut[std::lround(pointedPart() * double(cut.size() - 1))] : nullptr;
    const auto addKey = [&](QString text, Height height, const QColor& color) {
        if (pointed)
            text += std::isnan(pointed->*height) ? ": none" : ": " + heightText(pointed->*height);
        figure.keys.push_back({text, color});
    };
    addKey("Sea level", &SectionPoint::level, theme().accent);
    if (m_scene.phase() != WaveScene::Phase::BeforeRun)
        addKey("Highest", &SectionPoint::highest, theme().warning);
    addKey("Ground", &SectionPoint::ground, ground);
    const QString distance = formatDistance((pointed ? *pointed : cut.back()).metres).c_str();
    figure.keys.push_back({pointed ? "at " + distance : distance + " long"});
    figure.keys.push_back({QString("heights above ") + describeDatum(*m_scene.model()).c_str()});
    if (heights.isSqueezed() && !pointed)
        figure.keys.push_back({"squeezed under the dashes"});
    return figure;
}

void SectionPlot::paintMarks(QPainter& painter) const {
    paintText(painter, {area().right() + 4, area().bottom(), 20, 18}, "B", theme().muted);
    if (pointer())
        painter.fillRect(QRect(qRound(area().left() + pointedPart() * area().width()), qRound(area().top()), 1,
                               qRound(area().height())),
                         theme().muted);
}

void SectionPlot::mouseMoveEvent(QMouseEvent* event) {
    Plot::mouseMoveEvent(event);
    if (const std::optional<SectionLine>& line = m_tool.line())
        m_tool.point(wave::LonLat{std::lerp(line->from.lon, line->to.lon, pointedPart()),
                                  std::lerp(line->from.lat, line->to.lat, pointedPart())});
}

void SectionPlot::wheelEvent(QWheelEvent* event) {
    m_zoom = std::clamp(m_zoom * std::pow(1.25, event->angleDelta().y() / 120.0), 0.01, 1000.0);
    update();
}

void SectionPlot::leaveEvent(QEvent* event) {
    Plot::leaveEvent(event);
    m_tool.point({});
}

} // namespace lamina::ui
