#pragma once

#include "core/session/net/job.h"

#include <QImage>

#include <functional>

namespace lamina::ui {

/// What a model's outputs come to for one item, with the present task, limits and labels.
struct ResultPicture {
    /// The original with the results drawn on it, or a raw output that is an image itself. Null if there is neither.
    QImage image;
    std::function<QString(QPointF)> readout; ///< Of a place, as fractions of the width and height.
    ResultSettings applied;                  ///< With the model's defaults.
    std::vector<Task> tasks;                 ///< Those that the outputs can be read as.
    QString problem;                         ///< Why they cannot be read as the task that is set.
};

/// Reads the outputs into `result`, and draws that over the `original`, which it asks for only if it needs it. That may
/// be null. Slow. Any thread.
ResultPicture pictureOfResult(NetResult& result, std::span<const Tensor> outputs, const NetModel& model,
                              const NetSettings& settings, const std::function<QImage(Task)>& original);

/// At the size that results are drawn on: enough for a screen, and quick to draw.
QImage atDrawingSize(const QImage& picture);

std::function<QString(QPointF)> pixelReadout(const QImage& image);

/// The cell at a place that is given as fractions of the width and height.
QPoint cellAt(QPointF place, QSize size);

} // namespace lamina::ui
