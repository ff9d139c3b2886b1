#include "core/io/image/svg_plot.h"

#include "core/io/text/markup.h"
#include "core/run/round_numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace lamina::io {
namespace {

using Style = PlotSeries::Style;

constexpr int pageWidth = 900;
constexpr int paneHeight = 210;
constexpr int headHeight = 34;
constexpr int leftMargin = 62;
constexpr int rightMargin = 14;
constexpr int topMargin = 24;
constexpr int bottomMargin = 40;

// A class for each style, in their order. Dots are lines of no length with round ends.
constexpr std::string_view styleSheet =
    ".plots text{font:11px sans-serif;fill:#333}.plots .h{font-weight:600;font-size:12px}.m{text-anchor:middle}"
    ".e{text-anchor:end}.plots "
    "path{fill:none;stroke-linejoin:round}.g{stroke:#e4e4e4}.s0{stroke:#1565c0;stroke-width:1.6}"
    ".s1{stroke:#222;stroke-width:1.1;stroke-dasharray:4 3}.s2{stroke:#222;stroke-width:3;stroke-linecap:round}"
    ".s3{stroke:#d9730d;stroke-width:4.5;stroke-linecap:round}.s4{stroke:#a08c6a;stroke-width:2}";

std::string label(double x, double y, std::string_view text, std::string_view classes = "") {
    return fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" class=\"{}\">{}</text>\n", x, y, classes, escapedMarkup(text));
}

bool isDotted(Style style) {
    return style == Style::Dots || style == Style::Rings;
}

class Axis {
public:
    Axis(const Plot& plot, double PlotPoint::* member, double padding, double pixels) : m_pixels(pixels) {
        for (const PlotSeries& series : plot.series)
            for (const PlotPoint& point : series.points)
                if (series.style != Style::Ground && std::isfinite(point.y) &&
                    (member == &PlotPoint::x || point.x >= series.fittedFromX)) {
                    m_low = std::fmin(m_low, point.*member);
                    m_high = std::fmax(m_high, point.*member);
                }
        if (std::isnan(m_low))
            m_low = m_high = 0;
        const double room = m_high > m_low ? padding * (m_high - m_low) : 1;
        m_low -= room;
        m_high += room;
    }

    [[nodiscard]] double pixel(double value) const { return (value - m_low) / (m_high - m_low) * m_pixels; }

    [[nodiscard]] std::vector<double> ticks() const {
        return ticksBetween(m_low, m_high, roundStep(m_high - m_low, 6));
    }

private:
    double m_low = std::nan("");
    double m_high = std::nan("");
    double m_pixels;
};

/// Points within a pixel of the last one drawn are left out.
std::string trace(const PlotSeries& series, const Axis& x, const Axis& y, double height) {
    std::string path;
    PlotPoint last{std::nan(""), std::nan("")};
    for (const PlotPoint& point : series.points) {
        const PlotPoint at{x.pixel(point.x), height - y.pixel(point.y)};
        if (std::hypot(at.x - last.x, at.y - last.y) < 1.5)
            continue;
        const bool dotted = isDotted(series.style);
        if (std::isfinite(at.y))
            path += fmt::format("{}{:.1f} {:.1f}{}", dotted || !std::isfinite(last.y) ? 'M' : 'L', at.x, at.y,
                                dotted ? "h0" : "");
        last = at;
    }
    return fmt::format("<path class=\"s{}\" d=\"{}\"/>\n", static_cast<int>(series.style), path);
}

std::string pane(const Plot& plot, int width) {
    constexpr double height = paneHeight - topMargin - bottomMargin;
    const Axis x(plot, &PlotPoint::x, 0.01, width);
    const Axis y(plot, &PlotPoint::y, 0.06, height);
    std::string text = label(0, -8, plot.title, "h") + label(width / 2.0, height + 30, plot.xLabel, "m");
    text += "<g transform=\"rotate(-90)\">" + label(-height / 2, 14 - leftMargin, plot.yLabel, "m") + "</g>\n";
    std::string lines = fmt::format("M0 0H{}V{}H0Z", width, height);
    for (const double tick : x.ticks()) {
        lines += fmt::format("M{:.1f} 0V{}", x.pixel(tick), height);
        text += label(x.pixel(tick), height + 14, fmt::format("{:g}", tick), "m");
    }
    for (const double tick : y.ticks()) {
        lines += fmt::format("M0 {:.1f}H{}", height - y.pixel(tick), width);
        text += label(-5, height - y.pixel(tick) + 4, fmt::format("{:g}", tick), "e");
    }
    text += fmt::format("<path class=\"g\" d=\"{}\"/>\n<svg width=\"{}\" height=\"{}\">\n", lines, width, height);
    for (const PlotSeries& series : plot.series)
        text += trace(series, x, y, height);
    return text + "</svg>\n";
}

std::string legend(const std::vector<Plot>& plots) {
    std::set<std::pair<Style, std::string>, std::greater<>> entries;
    for (const Plot& plot : plots)
        for (const PlotSeries& series : plot.series)
            if (!series.name.empty())
                entries.emplace(series.style, series.name);
    std::string text;
    for (std::size_t x = pageWidth; const auto& [style, name] : entries) {
        x -= 44 + 6 * name.size();
        text += fmt::format("<path class=\"s{}\" d=\"M{} 17{}\"/>", static_cast<int>(style), x,
                            isDotted(style) ? "m12 0h0" : "h20");
        text += label(static_cast<double>(x) + 25, 21, name);
    }
    return text;
}

} // namespace

std::string plotsAsSvg(const std::string& title, const std::vector<Plot>& plots) {
    const auto count = static_cast<int>(plots.size());
    const int columns = count == 4 ? 2 : std::clamp(count, 1, 3);
    const int paneWidth = pageWidth / columns;
    std::string text =
        fmt::format("<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"plots\" width=\"{0}\" viewBox=\"0 0 {0} {1}\">\n"
                    "<style>{2}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
                    pageWidth, headHeight + (count + columns - 1) / columns * paneHeight, styleSheet);
    text += label(12, 21, title, "h") + legend(plots);
    for (int index = 0; index < count; ++index)
        text += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", index % columns * paneWidth + leftMargin,
                            headHeight + index / columns * paneHeight + topMargin,
                            pane(plots[index], paneWidth - leftMargin - rightMargin));
    return text + "</svg>\n";
}

} // namespace lamina::io
