#pragma once

#include "ui/workspace/outline.h"
#include "ui/workspace/workspace.h"

class QPainter;

namespace lamina::ui {

using LayerSpan = std::span<const std::size_t>;

/// What some layers cost together, and where they are.
struct LayerTotals {
    struct Share {
        QString device; ///< Empty for `auto`, until it has chosen.
        std::size_t layers = 0;
    };

    double macs = 0;
    double parameters = 0;
    double seconds = 0;
    std::vector<Share> shares; ///< The largest first.
    QString caveat;            ///< "emulated" or "modelled", if any of the time is.

    /// "cpu", "cpu, 4 on ort".
    [[nodiscard]] QString devices() const;
    /// With its caveat; empty if there is none.
    [[nodiscard]] QString time() const;
};

/// `seconds` is by layer, or empty.
LayerTotals totalsOf(const Workspace& workspace, LayerSpan layers, std::span<const double> seconds);

/// The time of the slowest layer or folded block.
double longestInSight(const Outline& outline, std::span<const double> seconds);

/// A few lines of plain text, for the tool tip of a row of the outline.
QString describeRow(const Workspace& workspace, std::size_t row);

/// The name of its block, or else "layers 3-7,9".
QString describeSelection(const Workspace& workspace);

/// How many of `layers` are in `set`.
std::size_t countIn(const LayerSet& set, LayerSpan layers);

/// Folds the block of a row, or unfolds it.
void toggleBlock(Workspace& workspace, std::size_t row);
/// Folds the selected block if it is open, or else the one round the current layer, and selects it.
void foldSelection(Workspace& workspace);
/// By one level.
void unfoldSelection(Workspace& workspace);
void setAllOpen(Workspace& workspace, bool open);

/// The triangle that shows whether a block is open.
void paintFoldMark(QPainter& painter, QPointF centre, bool open, const QColor& color);

} // namespace lamina::ui
