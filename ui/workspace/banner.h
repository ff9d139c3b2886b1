#pragma once

#include "ui/widgets/theme.h"
#include "ui/workspace/workspace.h"

#include <QPainter>
#include <QWidget>

namespace lamina::ui {

/// A bar that has something to say, with an icon in its left margin.
class Banner : public QWidget {
protected:
    void paintEvent(QPaintEvent*) override {
        static const std::pair<const char*, QColor Theme::*> looks[] = {
            {"info", &Theme::accent}, {"warning", &Theme::warning}, {"error", &Theme::error}};
        const auto& [name, color] = looks[static_cast<int>(m_severity)];
        QPainter painter(this);
        painter.fillRect(rect(), blend(theme().panel, theme().*color, 0.16));
        painter.fillRect(0, height() - 1, width(), 1, blend(theme().panel, theme().*color, 0.5));
        icon(name, color).paint(&painter, QRect(11, 9, 18, 18));
    }

    Severity m_severity = Severity::Warning;
};

} // namespace lamina::ui
