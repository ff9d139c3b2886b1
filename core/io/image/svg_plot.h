#pragma once

#include <string>
#include <vector>

namespace lamina::io {

struct PlotPoint {
    double x = 0;
    double y = 0; ///< NaN breaks a line.
};

struct PlotSeries {
    enum class Style { Line, Dashes, Dots, Rings, Ground };

    std::string name; ///< Empty keeps it out of the legend.
    Style style = Style::Line;
    std::vector<PlotPoint> points;
    double fittedFromX = -1e300; ///< Points before that may lie beyond the top or the bottom.
};

struct Plot {
    std::string title;
    std::string xLabel;
    std::string yLabel;
    std::vector<PlotSeries> series; ///< The axes fit all but the ground.
};

/// A picture of plots in rows of three, under one legend.
std::string plotsAsSvg(const std::string& title, const std::vector<Plot>& plots);

} // namespace lamina::io
