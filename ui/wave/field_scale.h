#pragma once

#include "core/session/wave_model.h"

#include <QColor>
#include <QString>

#include <bit>

namespace lamina::ui {

/// The colours of a field. They stay the same through a run, so heights are on a logarithmic scale: a wave that is
/// metres high at its source crosses the ocean as centimetres. Any thread.
class FieldScale {
public:
    FieldScale(WaveField field, const WaveModel& model, bool dark);

    [[nodiscard]] WaveField field() const { return m_field; }
    /// Not premultiplied; calm water is clear.
    [[nodiscard]] QRgb color(float value) const { return m_colors[std::bit_cast<std::uint32_t>(value) >> 16]; }
    [[nodiscard]] QRgb colorAt(double fraction) const;
    /// A value's place along the legend, from 0 to 1.
    [[nodiscard]] double fraction(double value) const;

    [[nodiscard]] QString caption() const;
    [[nodiscard]] std::vector<double> ticks() const;
    [[nodiscard]] QString tickLabel(double value) const;
    /// A value with its unit.
    [[nodiscard]] QString describe(double value) const;
    /// Between lines of equal arrival time; zero for other fields.
    [[nodiscard]] double contourStep() const { return m_contourStep; }

private:
    [[nodiscard]] bool inHours() const { return m_top > 3 * 3600; }

    WaveField m_field;
    bool m_dark;
    double m_top = 1;
    double m_contourStep = 0;
    std::vector<QRgb> m_colors; ///< By the upper half of a value's bits, to save a logarithm at every pixel.
};

} // namespace lamina::ui
