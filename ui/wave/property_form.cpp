#include "ui/wave/property_form.h"

#include "ui/shell/text.h"
#include "ui/shell/theme.h"
#include "ui/shell/widgets.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLineEdit>

namespace lamina::ui {

PropertyForm::PropertyForm() {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void PropertyForm::setProperties(ScenarioPart part, std::vector<Property> properties) {
    const bool sameRows = std::ranges::equal(properties, m_properties, [](const Property& now, const Property& before) {
        return now.label == before.label && now.choices == before.choices;
    });
    m_properties = std::move(properties);
    if (std::exchange(m_part, part) != part || !sameRows)
        build();
    for (std::size_t row = 0; row < m_properties.size(); ++row) {
        const Property& property = m_properties[row];
        if (auto* box = qobject_cast<QComboBox*>(m_editors[row]))
            box->setCurrentText(property.text);
        auto* line = qobject_cast<QLineEdit*>(m_editors[row]);
        if (!line)
            continue;
        line->setPlaceholderText(property.placeholder);
        line->setToolTip(property.isFile && !property.text.isEmpty() ? plainToolTip(property.text) : "");
        if (!line->isModified() && line->text() != property.text)
            line->setText(property.text);
    }
}

void PropertyForm::commit() {
    for (std::size_t row = 0; row < m_editors.size(); ++row)
        if (auto* line = qobject_cast<QLineEdit*>(m_editors[row]); line && line->isModified()) {
            line->setModified(false);
            submit(row, line->text().trimmed());
        }
}

void PropertyForm::build() {
    m_editors.clear();
    if (QWidget* old = takeWidget())
        old->deleteLater(); // One of its editors may be sending the signal that led here.
    auto* page = new QWidget;
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins(10, 8, 8, 8);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(1, 1);
    for (int row = 0; const Property& property : m_properties) {
        QWidget* editor = makeEditor(row);
        editor->setObjectName(property.label);
        editor->setAccessibleName(property.label);
        editor->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        m_editors.push_back(editor);
        grid->addWidget(plainLabel(property.label, true), row, 0);
        grid->addWidget(editor, row, 1, 1, property.unit.isEmpty() ? 2 : 1);
        if (!property.unit.isEmpty())
            grid->addWidget(plainLabel(property.unit, true), row, 2);
        ++row;
    }
    grid->setRowStretch(grid->rowCount(), 1);
    page->setBackgroundRole(QPalette::Base);
    setWidget(page);
}

QWidget* PropertyForm::makeEditor(std::size_t row) {
    const Property& property = m_properties[row];
    if (!property.choices.isEmpty()) {
        auto* box = new QComboBox;
        box->addItems(property.choices);
        connect(box, &QComboBox::textActivated, this, [=, this](const QString& text) { submit(row, text); });
        return box;
    }
    auto* line = new QLineEdit;
    line->setReadOnly(!property.set);
    line->setFrame(static_cast<bool>(property.set));
    connect(line, &QLineEdit::editingFinished, this, &PropertyForm::commit);
    if (property.isFile) {
        QAction* browse = line->addAction(icon("folder", &Theme::muted), QLineEdit::TrailingPosition);
        browse->setText("Choose a file");
        connect(browse, &QAction::triggered, this, [=, this, part = m_part] {
            const QString file = QFileDialog::getOpenFileName(this, line->objectName(), lastFolder());
            if (file.isEmpty() || part != m_part)
                return;
            rememberFolderOf(file);
            submit(row, file);
        });
    }
    return line;
}

void PropertyForm::submit(std::size_t row, const QString& text) {
    if (text != m_properties[row].text)
        emit edited(Property(m_properties[row]), text); // A copy, since the receiver replaces the properties.
}

} // namespace lamina::ui
