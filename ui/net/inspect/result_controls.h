#pragma once

#include "core/net/model/task.h"

#include <QWidget>

class QComboBox;
class QDoubleSpinBox;

namespace lamina::ui {

class NetWorkspace;

/// The task, and the limits that apply to it.
class ResultControls final : public QWidget {
public:
    explicit ResultControls(NetWorkspace& workspace);

private:
    using Limit = std::optional<double> ResultSettings::*;

    [[nodiscard]] QDoubleSpinBox* addLimit(const QString& id, const QString& caption, Limit limit);
    void refresh();

    NetWorkspace& m_workspace;
    QComboBox* m_task;
    QDoubleSpinBox* m_score;
    QDoubleSpinBox* m_overlap;
};

} // namespace lamina::ui
