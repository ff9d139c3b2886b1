#pragma once

#include "core/vision/tokens.h"
#include "ui/net/inspect/result_picture.h"
#include "ui/net/inspect/tile_sheet.h"

namespace lamina::ui {

/// A softmax layer's output, whose keys lie over the input.
struct Attention {
    Tensor weights;
    vision::AttentionGrids grids;
};

/// Everything that the window shows of one item.
struct Inspection {
    NetResult result; ///< Its `error` says why there is less to show than there should be.
    QImage input;     ///< As the network sees it; null if it is not an image.
    std::size_t layer = 0;
    std::shared_ptr<const TileSheet> features; ///< Null until the item has been through the network.
    QString featureNote;                       ///< What they were made from, if not a map with its channels first.
    std::shared_ptr<const Attention> attention;
    std::shared_ptr<const std::vector<Tensor>> outputs; ///< Null as long as the features are.
    QStringList outputLines;                            ///< One about each.
    QImage original;                                    ///< Null until it is needed.
    ResultPicture picture;
};

/// It has no picture of the result yet. Slow for large maps. Any thread.
Inspection inspect(NetFrame frame, const NetModel& model);

/// Reads its outputs, with these settings. Classes and embeddings get a picture only if that is `enlarged`.
/// Slow. Any thread.
void readResults(Inspection& inspection, const NetModel& model, const NetSettings& settings, bool enlarged);

/// Makes its features the attention of the patch at that place, in fractions of the input. With none, it is the class
/// token's, or else the mean of all queries'.
void attendFrom(Inspection& inspection, std::optional<QPointF> place);

QImage toImage(const Picture& picture);

/// A layer's output shape, or why it has none.
QString describeShape(const NetModel& model, const LayerInfo& layer, bool withBatch = true);

/// A class's name, or its number if it has none.
QString className(const std::vector<std::string>& labels, std::size_t index);

} // namespace lamina::ui
