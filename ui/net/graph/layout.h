#pragma once

#include "core/net/model/layer_info.h"
#include "ui/workspace/outline.h"

#include <QPolygonF>
#include <QRectF>

namespace lamina::ui {

/// A graph drawn from the top down, each node below everything that it reads.
struct GraphLayout {
    struct Edge {
        std::size_t from; ///< Nodes; never an open block.
        std::size_t to;
        QPolygonF route; ///< Straight where it passes a row of nodes, so that it crosses none.
    };

    std::vector<QRectF> nodes; ///< The outline's rows, and then the model's inputs. An open block is a frame.
    std::vector<Edge> edges;
    QRectF bounds;
};

struct NodeSizes {
    QSizeF layer;
    QSizeF block;
    double title = 0; ///< The height of that of an open block.
};

/// The ascending values that are nearest to `wanted`: neighbours that are out of order merge, at their mean. With each
/// thing's place in a packed row taken off first, it moves things apart as little as possible.
std::vector<double> nearestAscending(const std::vector<double>& wanted);

GraphLayout layOutGraph(const std::vector<LayerInfo>& layers, std::size_t inputCount, const Outline& outline,
                        const NodeSizes& sizes);

} // namespace lamina::ui
