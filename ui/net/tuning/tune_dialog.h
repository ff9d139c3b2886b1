#pragma once

#include "core/plan/tuner.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QGridLayout;
class QLabel;
class QLineEdit;
class QRadioButton;
class QScrollArea;

namespace lamina::ui {

class NetWorkspace;

/// Asks what to tune for and on which devices, then tunes. It keeps its choices while the devices stay the same.
class TuneDialog final : public QDialog {
public:
    TuneDialog(NetWorkspace& workspace, QWidget* parent);

    void accept() override;

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Row {
        std::string id;
        QCheckBox* used;
        QComboBox* precision;
        QLineEdit* budget;
    };

    void listDevices();
    [[nodiscard]] MemoryBudgets budgets() const;
    [[nodiscard]] QWidget* createLinkRow();

    NetWorkspace& m_workspace;
    QRadioButton* m_throughput;
    QGridLayout* m_devices;
    QScrollArea* m_deviceArea;
    QCheckBox* m_replicate;
    QComboBox* m_linkFormat;
    QLineEdit* m_link;
    QWidget* m_linkRow; ///< Shown if a device is on a host.
    QLabel* m_note;
    std::vector<Row> m_rows;
};

} // namespace lamina::ui
