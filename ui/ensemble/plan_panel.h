#pragma once

#include "ui/ensemble/plan_properties.h"

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace lamina::ui {

class PropertyForm;

/// An ensemble's sources as a list, and a form for the one that is chosen. It asks for edits, and makes none.
class PlanPanel final : public QWidget {
    Q_OBJECT

public:
    PlanPanel();

    /// For a dock of its own.
    [[nodiscard]] PropertyForm* form() const { return m_form; }
    void setPlan(const wave::EnsemblePlan& plan, Coordinates coordinates, std::optional<std::size_t> chosen);
    /// For results that have no plan here: the list shows these names and figures, and nothing can be edited.
    void setFacts(const QList<std::pair<QString, QString>>& facts, const std::vector<Property>& rows);
    /// A line or two under the list.
    void setRemark(const QString& text);
    [[nodiscard]] std::optional<std::size_t> chosen() const { return m_chosen; }
    [[nodiscard]] QAction* trenchAction() const { return m_trench; }

    void addTrench(std::vector<wave::LonLat> line);
    /// Fault models, grids of uplift and scenarios.
    void addFiles(const QStringList& files);

signals:
    void edited(const QString& text, const lamina::wave::EnsemblePlan& plan, std::optional<std::size_t> chosen);
    void refused(const QString& reason);
    void chosenChanged();

private:
    void add(const QString& text, std::vector<wave::SourceFamily> families);
    void showProperties();
    void editProperty(const QString& label, const QString& text);

    wave::EnsemblePlan m_plan;
    Coordinates m_coordinates = Coordinates::Spherical;
    std::optional<std::size_t> m_chosen;
    bool m_editable = true;
    QWidget* m_buttons;
    QTreeWidget* m_list;
    QLabel* m_remark;
    PropertyForm* m_form;
    QAction* m_trench;
    QAction* m_remove;
};

} // namespace lamina::ui
