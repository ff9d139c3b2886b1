#include "ui/placement/panel.h"

#include "core/remote/hosts.h"
#include "kernels/api/error.h"
#include "ui/placement/performance_view.h"
#include "ui/widgets/theme.h"
#include "ui/widgets/widgets.h"
#include "ui/workspace/blocks.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QRegularExpression>

namespace lamina::ui {
namespace {

/// A rule starts with a device's name, so spaces among the numbers do not end one; nor does a comma before a block.
QStringList splitRules(const QString& text, const QStringList& devices) {
    static const QRegularExpression separator(R"([\s,;]*--place[\s=]+|[\s,;]+(?=[A-Za-z]))");
    static const QRegularExpression firstWord("^[^\\s,]*");
    QStringList rules;
    qsizetype end = 0;
    for (const QString& piece : text.split(separator, Qt::SkipEmptyParts)) {
        const qsizetype start = text.indexOf(piece, end);
        const QString word = firstWord.match(piece).captured();
        const bool isDevice = piece.contains('=') || word.contains(':') || word.contains('/') || word.contains('@') ||
                              devices.contains(word, Qt::CaseInsensitive);
        if (!isDevice && !rules.isEmpty() && rules.back().contains('=') &&
            text.sliced(end, start - end).trimmed() == ",")
            rules.back() += ',' + piece;
        else
            rules << piece;
        end = start + piece.size();
    }
    return rules;
}

} // namespace

PlacementPanel::PlacementPanel(Workspace& workspace, QWidget* tools)
    : m_workspace(workspace), m_board(new LaneBoard(workspace)), m_selection(new ElidedLabel({}, true)),
      m_rules(new QLineEdit) {
    m_selection->setFont(smallFont());
    m_rules->setObjectName("placementRules");
    m_rules->setAccessibleName("Placement rules");
    m_rules->setToolTip("The placement as --place takes it. Press Enter to apply.");

    QBoxLayout* layout = flushColumn(this);
    if (tools)
        layout->addWidget(tools);
    layout->addWidget(new PerformanceView(workspace));
    layout->addWidget(m_board, 1);
    layout->addLayout(vbox({m_selection, m_rules}, {6, 4, 6, 6}, 4));
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setMinimumWidth(230);
    setFocusProxy(m_board);

    connect(m_rules, &QLineEdit::returnPressed, this, &PlacementPanel::applyRules);
    connect(&workspace, &Workspace::layersChanged, this, &PlacementPanel::showRules);
    connect(&workspace, &Workspace::placementChanged, this, &PlacementPanel::showRules);
    connect(&workspace, &Workspace::selectionChanged, this, &PlacementPanel::showSelection);
    connect(&workspace, &Workspace::foldingChanged, this, &PlacementPanel::showSelection);
    showRules();
    showSelection();
}

void PlacementPanel::showRules() {
    m_rules->setText(describePlacement(m_workspace.placement()));
    m_rules->setCursorPosition(0);
    m_rules->setPlaceholderText(m_workspace.layers().size() == 1 ? "Or type: cpu:0 cpu:1"
                                : m_workspace.isPipeline()       ? "Or type: cpu=1-4 cuda:0=5-"
                                                                 : "Or type: cpu=1 cuda:0=2-");
    m_rules->setEnabled(!m_workspace.layers().empty());
}

void PlacementPanel::applyRules() try {
    QStringList devices;
    for (const Lane& lane : lanesOf(m_workspace))
        devices << lane.id;
    const QStringList rules = splitRules(m_rules->text().trimmed(), devices);
    Placement placement = parseRules(m_workspace, rules);
    // A host that was there before may be a file's, which the user has not typed by editing another rule.
    const QString before = describePlacement(m_workspace.placement());
    for (const std::string& rule : formatPlacement(placement))
        if (!before.contains(QString::fromStdString(deviceAt("", hostOf(rule.substr(0, rule.find_first_of("/=")))))))
            remote::allowHostsIn({&rule, 1});
    m_workspace.editPlacement("Type a placement", std::move(placement));
    showRules();
} catch (const InputError& error) {
    emit m_workspace.message(Severity::Error, error.what());
}

void PlacementPanel::showSelection() {
    const LayerSet& selection = m_workspace.selection();
    if (selection.empty())
        return m_selection->clear();
    const Outline& outline = m_workspace.outline();
    if (const std::optional<std::size_t> row = outline.rowOfBlock(selection))
        return m_selection->setText(QString("Drag %1; double-click %2")
                                        .arg(QString::fromStdString(outline.blockAt(*row)->label),
                                             outline.rows()[*row].open ? "folds" : "unfolds"));
    const char* hint = !m_workspace.isPipeline()                                  ? "; Ctrl splits over several"
                       : selection.size() == 1 && m_workspace.layers().size() > 1 ? "; Shift takes a range"
                                                                                  : "";
    const QString what = m_workspace.layers().size() == 1 ? "it" : describeLayers(selection);
    m_selection->setText(QString("Drag %1 to a lane%2").arg(what, hint));
}

} // namespace lamina::ui
