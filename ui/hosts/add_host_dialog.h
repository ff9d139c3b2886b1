#pragma once

#include "ui/widgets/background.h"

#include <QDialog>

class QLabel;
class QLineEdit;

namespace lamina::ui {

/// Asks for a host, and adds it if it answers. It stays open to say why one does not.
class AddHostDialog final : public QDialog {
public:
    explicit AddHostDialog(QWidget* parent);

    void accept() override;
    void reject() override;

private:
    void say(const QString& text, bool isError);

    QLineEdit* m_name;
    QLineEdit* m_program;
    QLabel* m_status;
    QPushButton* m_add;
    std::string m_trying;
    Background m_adding;
};

} // namespace lamina::ui
