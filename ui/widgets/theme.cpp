#include "ui/widgets/theme.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleOption>
#include <QSvgRenderer>

#include <clocale>

namespace lamina::ui {
namespace {

const Theme lightTheme{false,    0xeef0f3, 0xffffff, 0xf7f8fa, 0xfcfcfd, 0xd3d7de,
                       0x1d2129, 0x626b79, 0x1f6fd6, 0x1e8a4c, 0xa86400, 0xc9302c};
const Theme darkTheme{true,     0x25282e, 0x1d1f24, 0x15171a, 0x2e323a, 0x3a3f48,
                      0xe1e4e9, 0x969fad, 0x4c9aff, 0x57c785, 0xe8ad45, 0xf47069};
const Theme* current = &lightTheme;

class SvgIcon final : public QIconEngine {
public:
    SvgIcon(QString name, QColor Theme::* color) : m_name(std::move(name)), m_color(color) {}

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State) override {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        QSvgRenderer renderer(":/icons/" + m_name + ".svg");
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        renderer.render(&painter);
        if (m_color) {
            painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
            painter.fillRect(result.rect(),
                             mode == QIcon::Disabled ? blend(theme().window, theme().text, 0.3) : theme().*m_color);
        }
        return result;
    }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    [[nodiscard]] QIconEngine* clone() const override { return new SvgIcon(m_name, m_color); }
    QList<QSize> availableSizes(QIcon::Mode, QIcon::State) override { return {{32, 32}, {128, 128}}; }

private:
    QString m_name;
    QColor Theme::* m_color;
};

class Style final : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override {
        if (which == SP_TitleBarCloseButton || which == SP_DockWidgetCloseButton || which == SP_LineEditClearButton)
            return icon("close", &Theme::muted);
        if (which == SP_TitleBarNormalButton)
            return icon("float", &Theme::muted);
        if (which == SP_MessageBoxQuestion)
            return icon("info", &Theme::accent);
        if (which == SP_MessageBoxWarning)
            return icon("warning", &Theme::warning);
        return QProxyStyle::standardIcon(which, option, widget);
    }

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* result) const override {
        if (hint == SH_DockWidget_ButtonsHaveFrame || hint == SH_EtchDisabledText ||
            hint == SH_DialogButtonBox_ButtonsHaveIcons)
            return 0;
        return QProxyStyle::styleHint(hint, option, widget, result);
    }
};

QPalette paletteOf(const Theme& colors) {
    QPalette palette(colors.raised, colors.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, blend(colors.window, colors.text, 0.38));
    }
    palette.setColor(QPalette::Base, colors.panel);
    palette.setColor(QPalette::AlternateBase, blend(colors.panel, colors.text, 0.03));
    palette.setColor(QPalette::ToolTipBase, colors.raised);
    palette.setColor(QPalette::PlaceholderText, colors.muted);
    palette.setColor(QPalette::Highlight, blend(colors.panel, colors.accent, 0.35));
    palette.setColor(QPalette::HighlightedText, colors.text);
    palette.setColor(QPalette::Link, colors.accent);
    return palette;
}

QString styleSheetOf(const Theme& colors) {
    QString sheet = R"(
        QMainWindow::separator { background: $line; width: 1px; height: 1px; }
        QSplitter::handle { background: $line; }
        QMenuBar { background: $window; }
        QMenuBar::item:selected { background: $hover; }
        QToolBar { background: $window; border: none; border-bottom: 1px solid $line; padding: 3px 6px; spacing: 3px; }
        QToolBar::separator { background: $line; width: 1px; margin: 5px 6px; }
        QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 3px; }
        QToolButton:hover, QToolButton:pressed { background: $hover; }
        QToolButton:checked { background: $selected; }
        QToolButton:focus { border-color: $accent; }
        QToolButton::menu-indicator { image: none; }
        QLineEdit, QAbstractSpinBox, QComboBox, QPushButton {
            border: 1px solid $line; border-radius: 4px; padding: 3px 4px; background: $canvas; }
        QComboBox, QPushButton { background: $raised; padding: 3px 7px; }
        QComboBox:hover, QPushButton:hover, QPushButton:pressed { background: $hover; }
        QLineEdit:focus, QAbstractSpinBox:focus, QComboBox:focus, QPushButton:focus { border-color: $accent; }
        QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 16px; }
        QComboBox::down-arrow, QAbstractSpinBox::down-arrow { image: url(:/icons/down.svg); width: 11px; height: 11px; }
        QAbstractSpinBox::up-arrow { image: url(:/icons/up.svg); width: 11px; height: 11px; }
        QComboBox { combobox-popup: 0; }
        QComboBox QAbstractItemView { background: $raised; border: 1px solid $line; outline: none;
                                      selection-background-color: $selected; selection-color: $text; }
        QCheckBox::indicator, QRadioButton::indicator {
            width: 12px; height: 12px; border: 1px solid $muted; border-radius: 3px; background: $canvas; }
        QRadioButton::indicator { border-radius: 7px; }
        QCheckBox::indicator:checked { image: url(:/icons/check.svg); background: $accent; border-color: $accent; }
        QRadioButton::indicator:checked { width: 6px; height: 6px; border: 4px solid $accent; }
        QCheckBox::indicator:disabled { background: $line; border-color: $line; }
        QStatusBar { border-top: 1px solid $line; }
        QStatusBar::item { border: none; }
        QTabBar { qproperty-drawBase: 0; }
        QTabBar::tab { color: $muted; padding: 5px 10px; border: none; border-bottom: 2px solid transparent; }
        QTabBar::tab:hover { color: $text; }
        QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
        QMainWindow > QTabBar::tab { height: 0; padding: 0; border: none; font-size: 1px; }
        QHeaderView { background: $panel; }
        QHeaderView::section { background: $panel; color: $muted; border: none; border-bottom: 1px solid $line;
                               padding: 3px 6px; }
        QHeaderView::up-arrow, QHeaderView::down-arrow { subcontrol-position: top center; width: 8px; height: 8px; }
        QHeaderView::up-arrow { image: url(:/icons/up.svg); }
        QHeaderView::down-arrow { image: url(:/icons/down.svg); }
        QTableView::item { padding: 0 4px; border: none; }
        QTableView::item:selected { background: $selected; color: $text; }
        QComboBox QAbstractItemView::item { min-height: 22px; }
        QMenu { background: $raised; border: 1px solid $line; padding: 4px; }
        QMenu::item { padding: 4px 22px 4px 8px; border-radius: 3px; }
        QMenu::item:selected:enabled { background: $selected; }
        QMenu::icon, QMenu::indicator { margin-left: 8px; }
        QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
        QScrollBar { background: $panel; }
        QScrollBar:vertical { width: 10px; }
        QScrollBar:horizontal { height: 10px; }
        QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; }
        QScrollBar::handle:vertical { min-height: 24px; }
        QScrollBar::handle:horizontal { min-width: 24px; }
        QScrollBar::handle:disabled { background: none; }
        QScrollBar::handle:hover { background: $muted; }
        QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
        QScrollBar::add-page, QScrollBar::sub-page { background: none; }
        QProgressBar { background: $line; border: none; border-radius: 3px; max-height: 6px; }
        QProgressBar::chunk { background: $accent; border-radius: 3px; }
        QToolTip { background: $raised; color: $text; border: 1px solid $line; padding: 3px; }
        QLabel[muted="true"] { color: $muted; }
        QFrame[card="true"] { background: $panel; border: 1px solid $line; border-radius: 8px; }
    )";
    const std::pair<const char*, QColor> names[] = {{"$window", colors.window},
                                                    {"$panel", colors.panel},
                                                    {"$canvas", colors.canvas},
                                                    {"$raised", colors.raised},
                                                    {"$line", colors.line},
                                                    {"$text", colors.text},
                                                    {"$muted", colors.muted},
                                                    {"$accent", colors.accent},
                                                    {"$hover", blend(colors.window, colors.text, 0.1)},
                                                    {"$selected", blend(colors.window, colors.accent, 0.28)}};
    for (const auto& [name, color] : names)
        sheet.replace(name, color.name());
    return sheet;
}

} // namespace

const Theme& theme() {
    return *current;
}

void applyTheme(bool dark) {
    current = dark ? &darkTheme : &lightTheme;
    QApplication::setPalette(paletteOf(*current));
    qApp->setStyleSheet(styleSheetOf(*current));
}

QColor deviceColor(const QString& id) {
    if (id.contains('@') && !id.contains(' ')) // A host's is a paler one of its kind.
        return blend(deviceColor(id.section('@', 0, 0)), QColor(0xe8d9b5), 0.55);
    // After Okabe and Ito, so that the kinds stay apart with colour-blindness.
    static const QHash<QString, QColor> kinds{{"ref", 0xb08f6b},     {"cpu", 0x3d8fd9},     {"cuda", 0x1fa87a},
                                              {"opencl", 0xe69f00},  {"fpga", 0xcc79a7},    {"de1-soc", 0xb58cf0},
                                              {"de5-net", 0x7fb339}, {"arria10", 0x2bb5c9}, {"ort", 0xb5a92e}};
    const QColor base = kinds.value(id.section(':', 0, 0), 0x8a93a1);
    const int number = id.section(':', 1).toInt();
    if (id.startsWith("cpu:"))
        return number % 2 == 0 ? QColor(0x4fc0dd) : QColor(0x8f80e6);
    if (number == 0)
        return base;
    return QColor::fromHsv((base.hue() + 360 - 28 * (number % 4)) % 360, base.saturation(), base.value());
}

QColor blend(const QColor& from, const QColor& to, double amount) {
    const auto mix = [&](int a, int b) { return qRound(a + (b - a) * amount); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QColor textColorOn(const QColor& background) {
    return qGray(background.rgb()) > 135 ? QColor(0x14161a) : QColor(Qt::white);
}

QFont scaledFont(double factor, QFont::Weight weight) {
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * factor);
    font.setWeight(weight);
    return font;
}

QIcon icon(const QString& name, QColor Theme::* color) {
    return QIcon(new SvgIcon(name, color));
}

QIcon applicationIcon() {
    return icon("lamina", nullptr);
}

void prepareApplication() {
    // QApplication has just adopted the desktop's locale, whose decimal comma would reach every C library's parser.
    std::setlocale(LC_NUMERIC, "C");
    QLocale::setDefault(QLocale::c());
    QApplication::setOrganizationName("lamina");
    QApplication::setApplicationName("lamina");
    QApplication::setApplicationVersion(LAMINA_VERSION);
    QApplication::setDesktopFileName("lamina");
    QApplication::setWindowIcon(applicationIcon());
    QApplication::setStyle(new Style);
    applyTheme(QSettings().value("theme", "dark") == "dark");
}

} // namespace lamina::ui
