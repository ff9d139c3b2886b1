#pragma once

#include "core/map/value_range.h"
#include "core/session/wave/job.h"
#include "core/session/wave/stored_run.h"
#include "ui/widgets/background.h"

#include <QObject>

namespace lamina::ui {

/// The fields that the views of a wave draw, wherever they come from: the model's first surface, a run's live frames,
/// or its folder. Views say what they want, and take what there is; files are read in the background.
class WaveScene final : public QObject {
    Q_OBJECT

public:
    enum class Use { Picture, Isochrones, Section, Envelope };
    enum class Phase { BeforeRun, Live, Ended };

    struct Want {
        MapContent content;
        MapWindow window;

        bool operator==(const Want&) const = default;
    };

    /// With no run.
    void setModel(std::shared_ptr<const WaveModel> model);
    /// Of a run of the model that is starting.
    void beginRun(std::shared_ptr<const RunArchive> archive);
    /// Takes the newest frame, if there is one. The frames must be of `liveViews`.
    void takeFrame(Mailbox<WaveFrame>& frames);
    /// `last` may be null. A run that failed has no maps.
    void endRun(int steps, bool hasMaps, std::shared_ptr<const WaveFields> last);
    /// With no run, a map that was made elsewhere, in place of any other such. No fields leave the relief bare.
    void setMap(const MapContent& content, LayerFields fields, LayerRanges ranges);
    [[nodiscard]] bool hasMap(const MapContent& content) const { return m_maps.contains(content.title); }

    [[nodiscard]] const std::shared_ptr<const WaveModel>& model() const { return m_model; }
    [[nodiscard]] const std::shared_ptr<const RunArchive>& archive() const { return m_archive; }
    [[nodiscard]] Phase phase() const { return m_phase; }
    /// How far the run has come.
    [[nodiscard]] int stepsDone() const { return m_stepsDone; }

    /// Shows the recorded surface nearest to a step; from the last step done on, always the newest.
    void seek(int step);
    [[nodiscard]] bool canSeek() const;
    [[nodiscard]] int soughtStep() const { return m_sought.value_or(m_stepsDone); }
    [[nodiscard]] bool showsNewest() const { return !m_sought; }
    /// Of the surface that is shown.
    [[nodiscard]] double seconds() const;
    /// Those of the frames, as far as they are known.
    [[nodiscard]] const std::vector<io::ReplayRecord>& frames() const { return m_frames; }

    void want(Use use, std::optional<Want> wanted);
    /// Valid until the next return to the event loop. A `window` asks for another size than the wanted one.
    [[nodiscard]] std::vector<FieldPatch> patches(Use use, const std::optional<MapWindow>& window = {}) const;
    /// Of the picture's product: of its whole maps, or until there are those, of what is in sight. For the wave, of the
    /// maximum heights once the run has ended, so that no frame changes them.
    [[nodiscard]] const LayerRanges& ranges() const;
    /// Why there is nothing to show for a use, as a sentence; empty if there is.
    [[nodiscard]] QString lack(Use use) const;
    [[nodiscard]] bool loading() const {
        return m_surfaceLoader.pending() || m_mapLoader.pending() || m_lastLoader.pending();
    }

    /// For the job: a view of each layer, for each use.
    [[nodiscard]] std::vector<WaveView> liveViews() const;

signals:
    /// Of anything that the views draw.
    void changed();
    /// Before `changed`, when the model or the run is another.
    void replaced();
    void sought();
    void liveViewsChanged();
    void failed(const QString& reason);

private:
    /// A recorded surface, with every cell of what is in sight where a snapshot has that.
    struct Replayed {
        int sought = 0;
        int step = 0;
        LayerFields fields;
        std::vector<CellWindow> detailWindows;
        LayerFields details;
    };

    [[nodiscard]] bool needsReplay() const { return m_sought || (m_phase == Phase::Ended && !m_hasLast); }
    /// With no values if the frame has none of that layer.
    [[nodiscard]] FieldPatch livePatch(Use use, std::size_t layer) const;
    [[nodiscard]] std::vector<FieldPatch> livePatches(Use use) const;
    [[nodiscard]] std::vector<CellWindow> wantedDetail(int margin) const;
    [[nodiscard]] std::optional<MapContent> missingMap() const;
    void loadSurface();
    void loadMaps();

    std::shared_ptr<const WaveModel> m_model;
    std::shared_ptr<const RunArchive> m_archive;
    Phase m_phase = Phase::BeforeRun;
    int m_stepsDone = 0;
    bool m_hasMaps = false;
    bool m_hasLast = false;
    bool m_givenMaps = false;
    std::optional<int> m_sought;
    std::array<std::optional<Want>, 4> m_wants;

    WaveFrame m_live;
    LayerFields m_last; ///< The surface at the end, whole.
    std::optional<Replayed> m_replayed;
    std::vector<io::ReplayRecord> m_frames;
    std::map<std::string, LayerFields> m_maps;       ///< By title.
    std::map<std::string, LayerRanges> m_ranges;     ///< Likewise, and also of maps that are no longer kept.
    mutable std::optional<LayerRanges> m_liveRanges; ///< Once they are asked for.

    Background m_surfaceLoader;
    Background m_mapLoader;
    Background m_lastLoader;
};

} // namespace lamina::ui
