#pragma once

#include "core/map/color_ramp.h"
#include "core/map/value_range.h"

#include <bit>
#include <cmath>

namespace lamina {

/// Whether much of a window is a layer that floods, seen from close by.
bool showsCoast(const MapWindow& window, const WaveModel& model);

/// The layer that a window is mainly of: a nest that fills much of it, unless a coarser layer is wholly in sight.
std::size_t layerInSight(const MapWindow& window, const WaveModel& model);

/// How a scale is chosen, beside its content.
struct ScaleStyle {
    bool dark = false;         ///< Only the wave's colours depend on it.
    bool coastal = false;      ///< The wave's scale then reaches the heights to which it grows on the shore.
    std::optional<double> top; ///< In the legend's unit. Otherwise it follows from the range.
    /// Of the map. For the wave, of its maximum heights; until those are known, its scale follows from the source.
    ValueRange range;
    float lowestAnywhere = HUGE_VALF; ///< On any layer that is drawn with it.
    float highestAnywhere = 0;

    /// Takes the range of a layer or, if that has no values, of the first that has.
    void suitLayer(const LayerRanges& ranges, std::size_t layer);
    /// For the surface as the source leaves it, so many metres high.
    void suitSource(double metres);
    bool operator==(const ScaleStyle&) const = default;
};

/// The colours of a map, in the window, in a report and in QGIS. Heights are on a logarithmic scale: a wave that is
/// metres high at its source crosses the ocean as centimetres. Any thread.
class FieldScale {
public:
    FieldScale(MapContent content, const WaveModel& model, const ScaleStyle& style);

    [[nodiscard]] const MapContent& content() const { return m_content; }
    [[nodiscard]] const ScaleStyle& style() const { return m_style; }
    /// Of a field's value. Calm water is clear.
    [[nodiscard]] Argb color(float value) const { return m_colors[colorIndex(value)]; }

    struct Tick {
        double fraction; ///< Along the legend, from 0 to 1.
        std::string label;
    };
    /// With the unit, and the datum of a level.
    [[nodiscard]] std::string caption() const;
    [[nodiscard]] double top() const { return m_top; }
    /// Whether some values may lie beyond the top. Its tick then says so.
    [[nodiscard]] bool isExceeded() const;
    /// "highest 29.1", if a product's range goes beyond the top; otherwise empty.
    [[nodiscard]] std::string excess() const;
    /// None for a map of one colour.
    [[nodiscard]] std::vector<Tick> ticks() const;
    [[nodiscard]] Argb colorAt(double fraction) const;
    /// Of a product, in the unit of its file.
    [[nodiscard]] double mapValueAt(double fraction) const;
    /// A field's value, in words and with its unit.
    [[nodiscard]] std::string describe(double value) const;

private:
    enum class Spacing { Signed, Logarithmic, Root, Even };

    [[nodiscard]] std::uint32_t colorIndex(float value) const {
        return std::bit_cast<std::uint32_t>(value - m_origin) >> 16;
    }
    void fitWave(const WaveModel& model);
    void fitEvenly();
    void fitProduct();
    [[nodiscard]] double fraction(double shown) const;

    MapContent m_content;
    ScaleStyle m_style;
    Spacing m_spacing = Spacing::Root;
    const char* m_unit = "m";
    double m_bottom = 0; ///< Of the wave's scale: the height under which it is linear.
    double m_top = 1;
    double m_unitSize = 1;      ///< In the field's own.
    float m_origin = 0;         ///< Where the colours are finest, so that those of a late and short span have no steps.
    std::vector<Argb> m_colors; ///< By the upper half of a value's bits, to save a logarithm at every pixel.
};

} // namespace lamina
