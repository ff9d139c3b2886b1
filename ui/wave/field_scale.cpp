#include "ui/wave/field_scale.h"

#include "ui/shell/color_map.h"
#include "ui/shell/text.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

constexpr double linearPart = 0.01; // Of the top of the scale: nearer to rest than this, the wave's scale is linear.
constexpr double coastalLinearPart = 0.15;
constexpr double heightDecades = 2.5;

QRgb withAlpha(QRgb color, double alpha) {
    return qRgba(qRed(color), qGreen(color), qBlue(color), qRound(255 * std::clamp(alpha, 0.0, 1.0)));
}

} // namespace

QString metresText(double metres) {
    return (metres < 10 ? formatNumber(metres, 2) : QString::number(metres, 'f', 0)) + " m";
}

FieldScale::FieldScale(WaveField field, const WaveModel& model, bool dark, bool coastal)
    : m_field(field), m_dark(dark), m_coastal(coastal), m_time(model.scenario.durationSeconds), m_colors(1 << 16) {
    const double source = std::max(model.highestSource, -model.lowestSource);
    if (field == WaveField::Arrival) {
        m_top = model.scenario.durationSeconds;
        m_contourStep = m_time.seconds * roundStep(m_top / m_time.seconds, 8);
    } else if (source > 0 && (coastal || field == WaveField::MaxDepth)) {
        m_top = roundStep(source * (field == WaveField::MaxHeight ? 3 : 1.5), 1);
    } else if (source > 0) {
        m_top = roundStep(source, field == WaveField::Surface ? 6 : 2.5);
    }
    for (std::uint32_t bits = 0; bits < m_colors.size(); ++bits)
        if (const auto value = std::bit_cast<float>(bits << 16); std::isfinite(value))
            m_colors[bits] = colorAt(fraction(value));
}

double FieldScale::fraction(double value) const {
    double place = value / m_top;
    const double linear = m_coastal ? coastalLinearPart : linearPart;
    if (m_field == WaveField::Surface)
        place = 0.5 + std::asinh(place / linear) / std::asinh(1 / linear) / 2;
    else if (m_field == WaveField::MaxHeight && !m_coastal)
        place = place > 0 ? 1 + std::log10(place) / heightDecades : 0;
    else if (m_field != WaveField::Arrival)
        place = std::sqrt(std::max(place, 0.0));
    return std::clamp(place, 0.0, 1.0);
}

QRgb FieldScale::colorAt(double fraction) const {
    if (m_field == WaveField::Arrival)
        return withAlpha(ColorMap::sequential().at(static_cast<float>(1 - fraction)), 0.85);
    if (m_field == WaveField::MaxDepth)
        return ColorMap::sequential().at(static_cast<float>(m_dark ? 0.15 + 0.85 * fraction : 1 - fraction));
    if (m_field == WaveField::MaxHeight)
        return withAlpha(ColorMap::heat().at(static_cast<float>(m_dark ? fraction : 1 - 0.8 * fraction)), 5 * fraction);
    // A higher wave stands out more from the sea: paler on a dark one, and darker on a pale one.
    const double strength = std::abs(2 * fraction - 1);
    const double fromMiddle = m_dark ? 0.42 - 0.34 * strength : 0.08 + 0.42 * strength;
    return withAlpha(ColorMap::diverging().at(static_cast<float>(0.5 + std::copysign(fromMiddle, fraction - 0.5))),
                     (m_dark ? 2 : 4) * strength);
}

QString FieldScale::caption() const {
    if (m_field == WaveField::Arrival)
        return "Arrival time (" + m_time.name + ")";
    if (m_field == WaveField::MaxDepth)
        return "Flow depth on land (m)";
    return m_field == WaveField::Surface ? "Sea level (m)" : "Maximum height (m)";
}

std::vector<double> FieldScale::ticks() const {
    if (const double part = m_top / (m_coastal ? 5 : 10); m_field == WaveField::Surface)
        return {-m_top, -part, 0, part, m_top};
    if (m_field == WaveField::MaxHeight && !m_coastal)
        return {m_top / 100, m_top / 10, m_top};
    if (m_field != WaveField::Arrival)
        return {0, m_top / 10, m_top * 0.4, m_top};
    std::vector<double> ticks;
    for (int tick = 0; tick * m_contourStep <= m_top; ++tick)
        ticks.push_back(tick * m_contourStep);
    return ticks;
}

QString FieldScale::tickLabel(double value) const {
    return formatNumber(m_field != WaveField::Arrival ? value : value / m_time.seconds);
}

QString FieldScale::describe(double value) const {
    if (m_field == WaveField::Arrival)
        return "arrives at " + QString::fromStdString(wave::formatDuration(value));
    if (m_field == WaveField::MaxDepth)
        return QString::asprintf("flooded %.3g m deep", value);
    return m_field == WaveField::Surface ? QString::asprintf("sea level %+.3f m", value)
                                         : QString::asprintf("highest %.3f m", value);
}

} // namespace lamina::ui
