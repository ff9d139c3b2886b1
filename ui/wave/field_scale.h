#pragma once

#include "core/session/wave_model.h"

#include <QColor>
#include <QString>

#include <bit>

namespace lamina::ui {

/// A depth or height, to the metre, or finer if it is small: "5212 m", "3.4 m".
QString metresText(double metres);

/// What a run of this length is told in: "h", "min" or "s".
struct TimeUnit {
    explicit TimeUnit(double durationSeconds)
        : seconds(durationSeconds > 3 * 3600 ? 3600
                  : durationSeconds > 180    ? 60
                                             : 1),
          name(seconds == 3600 ? "h"
               : seconds == 60 ? "min"
                               : "s") {}

    double seconds;
    QString name;
};

/// The colours of a field. They stay the same through a run, so heights are on a logarithmic scale: a wave that is
/// metres high at its source crosses the ocean as centimetres. Any thread.
class FieldScale {
public:
    /// A `coastal` scale reaches the heights to which a wave grows on the shore.
    FieldScale(WaveField field, const WaveModel& model, bool dark, bool coastal = false);

    [[nodiscard]] WaveField field() const { return m_field; }
    [[nodiscard]] bool coastal() const { return m_coastal; }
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
    WaveField m_field;
    bool m_dark;
    bool m_coastal;
    double m_top = 1;
    TimeUnit m_time;
    double m_contourStep = 0;
    std::vector<QRgb> m_colors; ///< By the upper half of a value's bits, to save a logarithm at every pixel.
};

} // namespace lamina::ui
