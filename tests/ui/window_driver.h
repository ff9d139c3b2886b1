#pragma once

#include "tests/support/support.h"
#include "ui/placement/panel.h"
#include "ui/shell/main_window.h"
#include "ui/shell/message_bar.h"
#include "ui/shell/workspace_frame.h"
#include "ui/widgets/theme.h"

#include <QAction>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <QTemporaryDir>
#include <QToolButton>

namespace lamina::test {

inline constexpr int patienceMs = 40'000;

/// For `initTestCase`: the application as the program sets it up, with settings of its own.
inline void prepareWindowTests() {
    static const QTemporaryDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
    qputenv("XDG_STATE_HOME", settings.filePath("state").toUtf8());
    ui::prepareApplication();
}

/// Without the samples, whose thumbnails take a second to draw.
inline std::vector<ui::WorkspaceKind> kindsWithoutSamples() {
    std::vector<ui::WorkspaceKind> kinds = ui::workspaceKinds();
    for (ui::WorkspaceKind& kind : kinds)
        kind.samples.clear();
    return kinds;
}

/// While it lives, it clicks this button in every message box, and notes what was asked.
struct Answerer {
    explicit Answerer(const QString& button) {
        QObject::connect(&timer, &QTimer::timeout, [this, button] {
            auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
            if (!box)
                return;
            questions << (box->textFormat() == Qt::PlainText ? box->text() : "Markup");
            for (QAbstractButton* offered : box->buttons())
                if (offered->text().remove('&') == button)
                    return offered->click();
            qFatal("No button %s for: %s", qPrintable(button), qPrintable(box->text()));
        });
        timer.start(5);
    }

    mutable QStringList questions;
    QTimer timer;
};

/// The real window, with the gestures that tests make in it.
struct WindowDriver : ui::MainWindow {
    explicit WindowDriver(std::vector<ui::WorkspaceKind> kinds = kindsWithoutSamples()) : MainWindow(std::move(kinds)) {
        resize(1366, 768);
        show();
        static_cast<void>(QTest::qWaitForWindowActive(this));
    }

    [[nodiscard]] bool settle() const {
        const bool done = QTest::qWaitFor([this] { return settled(); }, patienceMs);
        QTest::qWait(20); // Layouts follow in later events.
        return done;
    }
    [[nodiscard]] bool reach(RunState state) {
        return QTest::qWaitFor([&] { return runs().state() == state; }, patienceMs);
    }
    [[nodiscard]] bool openAndSettle(const QStringList& files, const QStringList& placeRules = {}, bool run = false) {
        open({files, placeRules, run});
        return settle();
    }

    [[nodiscard]] ui::Workspace& workspace() const { return frame()->workspace(); }
    [[nodiscard]] ui::LaneBoard& board() const { return frame()->placement().board(); }

    /// The placement as `--place` rules.
    [[nodiscard]] QString rules() const { return ui::describePlacement(workspace().placement()); }

    /// The first widget of a type that has no meta-object of its own.
    template <class Widget> [[nodiscard]] Widget& find() const {
        for (QWidget* child : findChildren<QWidget*>())
            if (auto* found = dynamic_cast<Widget*>(child))
                return *found;
        qFatal("The window has no such widget.");
    }

    /// Clicks the button of the action that has this object name.
    void click(const QString& id) {
        for (QToolButton* button : findChildren<QToolButton*>())
            if (button->defaultAction() && button->defaultAction()->objectName() == id)
                return QTest::mouseClick(button, Qt::LeftButton);
        QFAIL(qPrintable("no button " + id));
    }

    void clickLayer(std::size_t layer, Qt::KeyboardModifiers modifiers = {}) const {
        QTest::mouseClick(board().viewport(), Qt::LeftButton, modifiers, board().chipRect(layer).center());
    }

    void dragLayer(std::size_t layer, const QString& lane, Qt::KeyboardModifiers atRelease = {}) const {
        const QPoint to = board().laneRect(lane).center();
        QTest::mousePress(board().viewport(), Qt::LeftButton, {}, board().chipRect(layer).center());
        QTest::mouseMove(board().viewport(), to);
        QTest::mouseRelease(board().viewport(), Qt::LeftButton, atRelease, to);
    }

    void drop(const QString& file) {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(file)});
        QDragEnterEvent enter(rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(this, &enter);
        QDropEvent release(rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(this, &release);
    }
};

} // namespace lamina::test
