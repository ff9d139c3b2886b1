#pragma once

#include "core/vision/findings.h"

#include <QWidget>

namespace lamina::ui {

class NetWorkspace;

/// The inputs whose embeddings are nearest to that of the one in view. A click goes to one.
class NearestStrip final : public QWidget {
public:
    explicit NearestStrip(NetWorkspace& workspace);

    /// Their items are rows of the inputs.
    void setNearest(std::vector<vision::Neighbour> nearest);
    [[nodiscard]] QRect cellRect(std::size_t rank) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    NetWorkspace& m_workspace;
    std::vector<vision::Neighbour> m_nearest;
};

} // namespace lamina::ui
