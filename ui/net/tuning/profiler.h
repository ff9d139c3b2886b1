#pragma once

#include "core/plan/tuner.h"
#include "ui/widgets/background.h"

#include <QObject>

#include <set>

namespace lamina::ui {

class NetWorkspace;

/// A profile from a file, which may be of another machine.
struct OpenedProfile {
    QString file;
    Profile profile;
};

/// Keeps the workspace's predictor in step with its settings, from the cache, fresh timings or a file; and tunes with
/// it. Outcomes are messages.
class Profiler final : public QObject {
    Q_OBJECT

public:
    explicit Profiler(NetWorkspace& workspace);

    /// Null while nothing is profiled.
    [[nodiscard]] const std::shared_ptr<const PipelineModel>& costModel() const { return m_costModel; }
    /// Null for this machine.
    [[nodiscard]] const std::shared_ptr<const OpenedProfile>& opened() const { return m_opened; }
    [[nodiscard]] bool tuning() const { return m_tuner.pending(); }

    /// Null goes back to this machine.
    void use(std::shared_ptr<const OpenedProfile> opened);
    /// After a change of what a batch is, or of its precision.
    void reload();

    /// Times this machine's devices, as far as that has not been done; if it has, afresh.
    void profile();
    /// First times those of the request's devices that need it. The placement that it finds can be undone.
    void tune(const TuneRequest& request);

signals:
    void changed();

private:
    [[nodiscard]] bool covers(const std::vector<std::string>& targets) const;
    [[nodiscard]] std::vector<std::string> placedTargets() const;
    void time(const std::vector<std::string>& targets, bool fresh, const std::function<void()>& then);
    void load(std::function<Profile()> source, std::function<void()> then = {});
    void publish(std::shared_ptr<const PipelineModel> costModel, const QString& whyNone);
    void listBoards();
    void search(const TuneRequest& request);

    NetWorkspace& m_workspace;
    std::shared_ptr<const OpenedProfile> m_opened;
    std::shared_ptr<const PipelineModel> m_costModel;
    std::vector<std::string> m_listedBoards;
    std::set<std::string> m_hostDevices; ///< Whose cached profiles have been looked for.
    Background m_loader;
    Background m_tuner;
};

} // namespace lamina::ui
