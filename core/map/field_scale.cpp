#include "core/map/field_scale.h"

#include "core/map/readings.h"
#include "core/run/round_numbers.h"
#include "core/wave/geo/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using wave::Product;
using Measure = MapContent::Measure;

// Of the top of the wave's scale: nearer to rest than this, it is linear.
constexpr double linearPart = 0.01;
constexpr double leastLinearPart = 0.004;
constexpr double coastalLinearPart = 0.15;
constexpr double mostDecades = 4;
/// Of a logarithmic scale, the part over which it fades into the sea.
constexpr double fadingPart = 0.1;
/// Rounding must not take a value beyond a top that is meant to hold it.
constexpr double slack = 1 + 1e-5;

Argb rampColor(std::string_view ramp, double fraction, double alpha = 1) {
    const auto byte = [](double share) { return static_cast<Argb>(std::lround(255 * std::clamp(share, 0.0, 1.0))); };
    return (colorRamp(ramp)[byte(fraction)] & 0xffffff) | byte(alpha) << 24;
}

/// In finer steps than an axis's, so that little of a scale goes unused.
double roundUpTop(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0})
        if (factor * power * slack >= least)
            return factor * power;
    return 10 * power;
}

bool fillsMuchOf(const MapWindow& window, const Grid& grid) {
    const wave::Extent extent = wave::outerExtent(grid);
    const double across = std::min<double>(window.x(extent.east), window.width) - std::max(window.x(extent.west), 0.0);
    const double down = std::min<double>(window.y(extent.south), window.height) - std::max(window.y(extent.north), 0.0);
    return across > 0 && down > 0 && (2 * across > window.width || 2 * down > window.height);
}

bool isWhollyIn(const MapWindow& window, const Grid& grid) {
    const wave::Extent extent = wave::outerExtent(grid);
    return window.x(extent.west) > -2 && window.x(extent.east) < window.width + 2 && window.y(extent.north) > -2 &&
           window.y(extent.south) < window.height + 2;
}

} // namespace

bool showsCoast(const MapWindow& window, const WaveModel& model) {
    const double metres = wave::unitSize(model.grid(), 0).north * window.height * window.latPerPixel;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        // A nest is made for a coast, but the first layer may hold an ocean.
        if (metres <= (layer == 0 ? 100e3 : 500e3) && model.wetsAndDries(layer) &&
            fillsMuchOf(window, model.grid(layer)))
            return true;
    return false;
}

std::size_t layerInSight(const MapWindow& window, const WaveModel& model) {
    std::size_t chosen = 0;
    for (std::size_t layer = 1; layer < model.layers.size() && !isWhollyIn(window, model.grid(chosen)); ++layer)
        if (fillsMuchOf(window, model.grid(layer)))
            chosen = layer;
    return chosen;
}

void ScaleStyle::suitLayer(const LayerRanges& ranges, std::size_t layer) {
    range = layer < ranges.size() ? ranges[layer] : ValueRange();
    for (const ValueRange& other : ranges) {
        if (range.empty())
            range = other;
        if (!other.empty())
            lowestAnywhere = std::min(lowestAnywhere, other.lowest);
        highestAnywhere = std::max(highestAnywhere, other.highest);
    }
}

void ScaleStyle::suitSource(double metres) {
    coastal = true;
    range.low = range.high = range.highest = static_cast<float>(metres);
}

FieldScale::FieldScale(MapContent content, const WaveModel& model, const ScaleStyle& style)
    : m_content(std::move(content)), m_style(style), m_colors(1 << 16) {
    const wave::ProductInfo* product = m_content.product ? &infoOf(*m_content.product) : nullptr;
    if (!product) {
        fitWave(model);
    } else if (m_content.measure == Measure::Member) {
        fitEvenly();
    } else if (m_content.measure == Measure::Field && product->unit == "s") {
        const TimeUnit time(model.scenario.durationSeconds);
        m_unit = time.name;
        m_unitSize = time.seconds;
        m_top = model.scenario.durationSeconds / time.seconds;
        fitEvenly();
    } else {
        m_unit = product->unit.data();
        fitProduct();
    }
    std::array<Argb, 1025> legend{};
    for (std::size_t entry = 0; entry < legend.size(); ++entry)
        legend[entry] = colorAt(static_cast<double>(entry) / 1024);
    const float sign = m_content.isNegated() ? -1 : 1;
    for (std::uint32_t bits = 0; bits < m_colors.size(); ++bits)
        if (const auto value = std::bit_cast<float>(bits << 16); std::isfinite(value))
            m_colors[bits] = legend[std::lround(1024 * fraction(sign * (value + m_origin) / m_unitSize))];
}

void FieldScale::fitWave(const WaveModel& model) {
    m_spacing = Spacing::Signed;
    const ValueRange& range = m_style.range;
    const double source = std::max(model.highestSource, -model.lowestSource);
    if (!range.empty())
        m_top = roundUpTop(std::min<double>(range.highest, 1.25 * range.high));
    else if (source > 0)
        m_top = roundUpStep(source / (m_style.coastal ? 1 : 6));
    m_top = m_style.top.value_or(m_top);
    m_bottom = range.empty() ? m_top * (m_style.coastal ? coastalLinearPart : linearPart)
                             : std::clamp(range.low / 2.0, m_top * leastLinearPart, m_top * coastalLinearPart);
}

/// From the lowest value: the wave may cross a far nest in a few minutes of a long run.
void FieldScale::fitEvenly() {
    m_spacing = Spacing::Even;
    if (const ValueRange& range = m_style.range; !range.empty()) {
        const bool whole = m_content.measure == Measure::Member;
        const double low = range.lowest / m_unitSize;
        const double high =
            (whole ? range.highest : std::min(range.highest, std::lerp(range.lowest, range.high, 1.25F))) / m_unitSize;
        const double step = std::max(roundStep(std::max(high - low, high / 1000), 16), whole ? 1.0 : 0.0);
        m_bottom = std::floor(low / step) * step;
        m_top = std::max(std::ceil(high / slack / step) * step, m_bottom + step);
    }
    m_top = m_style.top.value_or(m_top);
    m_bottom = m_bottom < m_top ? m_bottom : 0;
    m_origin = static_cast<float>(m_bottom * m_unitSize);
}

/// The top holds the highest value, unless that stands so far above the rest that they would all look alike.
void FieldScale::fitProduct() {
    const bool logarithmic = m_content.measure != Measure::Probability && m_content.coversSea();
    m_spacing = logarithmic ? Spacing::Logarithmic : Spacing::Root;
    const ValueRange& range = m_style.range;
    if (!range.empty())
        m_top = roundUpTop(std::min(range.highest, (logarithmic ? 4 : 2) * range.high));
    m_top = m_style.top.value_or(m_top);
    if (logarithmic)
        m_bottom = std::min(
            roundUpStep(std::max(range.empty() ? m_top / 300 : range.low / 3.0, m_top / std::pow(10, mostDecades))),
            roundUpStep(m_top / 15));
}

double FieldScale::fraction(double shown) const {
    if (shown >= m_top || shown <= (m_spacing == Spacing::Signed ? -m_top : m_bottom))
        return shown >= m_top ? 1 : 0;
    switch (m_spacing) {
    case Spacing::Signed:
        return std::abs(shown) < 1e-6 * m_top ? 0.5
                                              : 0.5 + std::asinh(shown / m_bottom) / std::asinh(m_top / m_bottom) / 2;
    case Spacing::Logarithmic: return std::log(shown / m_bottom) / std::log(m_top / m_bottom);
    case Spacing::Root: return std::sqrt(shown / m_top);
    default: return (shown - m_bottom) / (m_top - m_bottom);
    }
}

double FieldScale::mapValueAt(double fraction) const {
    if (m_spacing == Spacing::Logarithmic)
        return m_bottom * std::pow(m_top / m_bottom, fraction);
    return m_unitSize * std::lerp(m_bottom, m_top, m_spacing == Spacing::Root ? fraction * fraction : fraction);
}

Argb FieldScale::colorAt(double fraction) const {
    if (m_content.product == Product::Inundation)
        return 0xffe0483e;
    if (m_content.product == Product::Arrival)
        return rampColor("viridis", 1 - fraction, 0.85);
    if (m_content.measure == Measure::Member)
        return rampColor("viridis", fraction, 0.85);
    // Without their darkest part, the ramps stand out from a dark ground as from a pale one.
    if (m_content.product)
        return rampColor(m_content.coversSea() && !m_content.isNegated() ? "inferno" : "viridis",
                         0.15 + 0.85 * fraction, m_content.coversSea() ? fraction / fadingPart : 1);
    // A higher wave stands out more from the sea: paler on a dark one, and darker on a pale one.
    const bool dark = m_style.dark;
    const double strength = std::abs(2 * fraction - 1);
    const double fromMiddle = dark ? 0.42 - 0.34 * strength : 0.08 + 0.42 * strength;
    return rampColor("diverging", 0.5 + std::copysign(fromMiddle, fraction - 0.5), (dark ? 2 : 4) * strength);
}

std::string FieldScale::caption() const {
    if (m_content.product == Product::Inundation)
        return "Flooded land";
    if (m_content.measure != Measure::Field)
        return m_content.title;
    const bool level = !m_content.product || m_content.product == Product::MaxHeight;
    return fmt::format("{} ({}{})", m_content.product ? m_content.title : "Sea level", m_unit,
                       level ? " above still water" : "");
}

bool FieldScale::isExceeded() const {
    if (m_spacing == Spacing::Signed && m_style.range.empty())
        return true;
    return std::max(m_style.range.highest, m_style.highestAnywhere) / m_unitSize > m_top * slack;
}

std::string FieldScale::excess() const {
    const double highest = m_style.range.highest / m_unitSize;
    if (highest <= m_top * slack || !m_content.product || m_content.product == Product::Inundation)
        return {};
    return highest < 100 ? fmt::format("up to {:.3g}", highest) : fmt::format("up to {:.0f}", highest);
}

std::vector<FieldScale::Tick> FieldScale::ticks() const {
    if (m_content.product == Product::Inundation)
        return {};
    std::vector<double> between;
    if (m_spacing == Spacing::Signed) {
        const double part = roundUpStep(std::sqrt(m_top * m_bottom) / 2);
        between = {-part, 0, part};
    } else if (m_spacing == Spacing::Logarithmic) {
        for (const double power : ticksBetween(std::floor(std::log10(m_bottom)), std::log10(m_top), 1))
            for (const double factor : {1, 2, 5})
                if (factor == 1 || m_top < 80 * m_bottom)
                    between.push_back(factor * std::pow(10, power));
    } else if (m_spacing == Spacing::Even) {
        const double step = roundStep(m_top - m_bottom, 6);
        between = ticksBetween(m_bottom, m_top, m_content.measure == Measure::Member ? std::max(step, 1.0) : step);
    } else {
        between = {roundUpStep(m_top / 15), roundUpStep(m_top / 4)};
    }
    const auto text = [](double value) { return fmt::format("{:.5g}", value); };
    const bool open = isExceeded();
    const bool signs = m_spacing == Spacing::Signed;
    const float lowest = std::min(m_style.range.empty() ? HUGE_VALF : m_style.range.lowest, m_style.lowestAnywhere);
    // A run's maximum heights do not say how deep its troughs are.
    const bool openBelow = signs ? open || m_style.highestAnywhere > 0 : lowest * slack < m_bottom * m_unitSize;
    std::vector<Tick> ticks{{0, (openBelow ? "≤ " : "") + text(signs ? -m_top : m_bottom)}};
    const Tick last{1, (open ? "≥ " : "") + text(m_top)};
    // Some thirty letters fit along a legend, and half of each label lies between two ticks.
    const auto clears = [](const Tick& left, const Tick& right) {
        return 60 * (right.fraction - left.fraction) > static_cast<double>(left.label.size() + right.label.size() + 2);
    };
    for (const double value : between)
        if (const Tick tick{fraction(value), text(value)}; clears(ticks.back(), tick) && clears(tick, last))
            ticks.push_back(tick);
    ticks.push_back(last);
    return ticks;
}

std::string FieldScale::describe(double value) const {
    switch (m_content.measure) {
    case Measure::Probability: return fmt::format("probability {:.3g}%", 100 * value);
    case Measure::AnnualRate: return value > 0 ? fmt::format("once in {:.0f} years", 1 / value) : "never";
    case Measure::Member: return fmt::format("member {:.0f}", value);
    case Measure::Field: break;
    }
    if (!m_content.product)
        return fmt::format("sea level {:+.3f} m", value);
    const wave::ProductInfo& info = infoOf(*m_content.product);
    if (info.unit == "s")
        return fmt::format(fmt::runtime(info.reading), wave::formatDuration(value));
    return fmt::format(fmt::runtime(info.reading), !info.negated ? value : value < 0 ? -value : 0);
}

} // namespace lamina
