#pragma once

#include "ui/workspace/banner.h"

class QLabel;
class QPlainTextEdit;
class QToolButton;

namespace lamina::ui {

/// Errors, warnings and notes, without a modal box. The gravest shows; the rest unfold below it.
class MessageBar final : public Banner {
public:
    MessageBar();

    void add(Severity severity, const QString& text);
    void clear();

    /// The message that shows; empty if there is none.
    [[nodiscard]] QString text() const;

private:
    QLabel* m_text;
    QToolButton* m_more;
    QPlainTextEdit* m_log;
    QString m_latest;
    int m_count = 0;
};

} // namespace lamina::ui
