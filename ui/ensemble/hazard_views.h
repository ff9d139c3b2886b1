#pragma once

#include "ui/ensemble/member_table.h"
#include "ui/ensemble/source_marks.h"
#include "ui/wave/map/view.h"
#include "ui/workspace/workspace.h"

#include <QElapsedTimer>

class QComboBox;

namespace lamina::ui {

class HazardPlot;

/// Where an ensemble's maps and curves come from: a live run's running statistics, or a folder. Its functions are for
/// any thread.
struct HazardSource {
    std::vector<io::MapQuantity> maps; ///< Of any layer.
    std::function<std::vector<float>(std::size_t layer, const std::string& name)> map;
    std::function<HazardCurves()> curves;

    static HazardSource of(const std::shared_ptr<const RunningStatistics>& running, std::size_t layers);
    static HazardSource of(const std::shared_ptr<const StoredEnsemble>& stored);
};

/// The map, curves and table of members of an ensemble.
class HazardViews final : public QObject {
public:
    HazardViews(Workspace& workspace, WorkspaceViews& views);

    [[nodiscard]] MapView& map() const { return *m_map; }
    [[nodiscard]] SourceMarks& marks() { return m_marks; }
    [[nodiscard]] MemberTable& members() { return m_members; }
    [[nodiscard]] QTableView& table() const { return *m_table; }
    [[nodiscard]] std::optional<int> chosenMember() const;

    void setModel(std::shared_ptr<const WaveModel> model);
    /// One with no maps clears the views.
    void setSource(HazardSource source);
    /// Reads the source again, unless that was so lately that it would slow a run. True if it does.
    bool refreshIfDue();

private:
    struct Loaded {
        MapContent content;
        LayerFields fields;
        LayerRanges ranges;
        HazardCurves curves;
    };

    static Loaded load(const WaveModel& model, const HazardSource& source, const io::MapQuantity& quantity);
    void createTable();
    void refresh();
    void chooseScale();

    Workspace& m_workspace;
    MapView* m_map;
    SourceMarks m_marks;
    HazardPlot* m_plot;
    MemberTable m_members;
    Table* m_table;
    QComboBox* m_choice;
    QComboBox* m_range;
    HazardSource m_source;
    std::string m_chosenName; ///< It outlasts a change of source.
    QElapsedTimer m_sinceLoad;
    qint64 m_loadMs = 0;
    Background m_loading;
};

} // namespace lamina::ui
