#include "ui/wave/field_scale.h"

#include "ui/shell/color_map.h"
#include "ui/shell/text.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

constexpr double linearPart = 0.01; // Of the top of the scale: nearer to rest than this, the wave's scale is linear.
constexpr double heightDecades = 2.5;

QRgb withAlpha(QRgb color, double alpha) {
    return qRgba(qRed(color), qGreen(color), qBlue(color), qRound(255 * std::clamp(alpha, 0.0, 1.0)));
}

} // namespace

FieldScale::FieldScale(WaveField field, const WaveModel& model, bool dark)
    : m_field(field), m_dark(dark), m_colors(1 << 16) {
    const double source = std::max(model.basin->highestSurface, -model.basin->lowestSurface);
    if (field == WaveField::Arrival) {
        m_top = model.scenario.durationSeconds;
        const double unit = inHours() ? 3600 : 60;
        m_contourStep = unit * roundStep(m_top / unit, 8);
    } else if (source > 0) {
        m_top = roundStep(source, field == WaveField::Surface ? 6 : 2.5);
    }
    for (std::uint32_t bits = 0; bits < m_colors.size(); ++bits)
        if (const auto value = std::bit_cast<float>(bits << 16); std::isfinite(value))
            m_colors[bits] = colorAt(fraction(value));
}

double FieldScale::fraction(double value) const {
    double place = value / m_top;
    if (m_field == WaveField::Surface)
        place = 0.5 + std::asinh(place / linearPart) / std::asinh(1 / linearPart) / 2;
    else if (m_field == WaveField::MaxHeight)
        place = place > 0 ? 1 + std::log10(place) / heightDecades : 0;
    return std::clamp(place, 0.0, 1.0);
}

QRgb FieldScale::colorAt(double fraction) const {
    if (m_field == WaveField::Arrival)
        return withAlpha(ColorMap::sequential().at(static_cast<float>(1 - fraction)), 0.85);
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
        return inHours() ? "Arrival time (h)" : "Arrival time (min)";
    return m_field == WaveField::Surface ? "Sea level (m)" : "Maximum height (m)";
}

std::vector<double> FieldScale::ticks() const {
    if (m_field == WaveField::Surface)
        return {-m_top, -m_top / 10, 0, m_top / 10, m_top};
    if (m_field == WaveField::MaxHeight)
        return {m_top / 100, m_top / 10, m_top};
    std::vector<double> ticks;
    for (int tick = 0; tick * m_contourStep <= m_top; ++tick)
        ticks.push_back(tick * m_contourStep);
    return ticks;
}

QString FieldScale::tickLabel(double value) const {
    return formatNumber(m_field != WaveField::Arrival ? value : value / (inHours() ? 3600 : 60));
}

QString FieldScale::describe(double value) const {
    if (m_field == WaveField::Arrival)
        return "arrives at " + QString::fromStdString(wave::formatDuration(value));
    return m_field == WaveField::Surface ? QString::asprintf("sea level %+.3f m", value)
                                         : QString::asprintf("highest %.3f m", value);
}

} // namespace lamina::ui
