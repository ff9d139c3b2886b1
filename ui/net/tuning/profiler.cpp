#include "ui/net/tuning/profiler.h"

#include "core/session/net/boards.h"
#include "core/session/net_tools/profile.h"
#include "ui/net/workspace.h"
#include "ui/workspace/cuts.h"

namespace lamina::ui {
namespace {

const QString notProfiled = "Profile the devices, to see what a placement would give as you drag.";

std::vector<DeviceInfo> devicesOf(const Profile& profile) {
    std::vector<DeviceInfo> devices;
    for (const DeviceProfile& measured : profile.devices) {
        auto device = std::ranges::find(devices, measured.device.id, &DeviceInfo::id);
        if (device == devices.end()) {
            device = devices.insert(device, measured.device);
            device->precisions.clear();
        }
        device->precisions.push_back(measured.precision);
    }
    return devices;
}

std::int64_t rowsOf(const NetModel& model, int batch) {
    return Profile{.inputShapes = model.inputShapes(batch)}.batch();
}

} // namespace

Profiler::Profiler(NetWorkspace& workspace) : m_workspace(workspace) {
    connect(&workspace, &Workspace::devicesChanged, this, [this] {
        const std::size_t before = m_hostDevices.size();
        for (const DeviceInfo& device : m_workspace.localDevices())
            if (!hostOf(device.id).empty())
                m_hostDevices.insert(device.id);
        if (m_hostDevices.size() > before && !m_opened && !tuning() && !m_workspace.sideTask().active())
            reload();
    });
}

void Profiler::use(std::shared_ptr<const OpenedProfile> opened) {
    m_opened = std::move(opened);
    m_workspace.setOtherDevices(m_opened ? devicesOf(m_opened->profile) : std::vector<DeviceInfo>());
    if (m_opened && m_opened->profile.batch() != rowsOf(*m_workspace.model(), m_workspace.setup().batch))
        m_workspace.editSetup("Set the batch",
                              [this](NetSetup& setup) { setup.batch = static_cast<int>(m_opened->profile.batch()); });
    reload();
}

void Profiler::reload() {
    m_loader.cancel();
    m_tuner.cancel();
    if (m_workspace.sideTask().active(SideTask::Kind::Timed))
        m_workspace.sideTask().drop();
    const std::shared_ptr<const NetModel> model = m_workspace.model();
    publish(nullptr, {});
    if (!m_workspace.runnable())
        return;
    if (!m_opened)
        load([model, settings = m_workspace.settings()] { return cachedProfile(*model, settings); });
    else if (m_opened->profile.batch() == rowsOf(*model, m_workspace.setup().batch))
        load([opened = m_opened] { return opened->profile; });
    else
        publish(nullptr, QString("The opened profile is for a batch of %1.").arg(m_opened->profile.batch()));
}

void Profiler::load(std::function<Profile()> source, std::function<void()> then) {
    m_loader.start(
        [source = std::move(source), model = m_workspace.model(), settings = m_workspace.settings()] {
            Profile profile = source();
            return profile.devices.empty() && settings.boards.empty()
                       ? nullptr
                       : makePredictor(*model, settings, std::move(profile));
        },
        [this, then = std::move(then)](std::shared_ptr<const PipelineModel> costModel) {
            publish(std::move(costModel), notProfiled);
            if (m_costModel && then)
                then();
        },
        [this](const QString& reason) { publish(nullptr, reason); });
}

void Profiler::publish(std::shared_ptr<const PipelineModel> costModel, const QString& whyNone) {
    m_costModel = std::move(costModel);
    const std::int64_t rows = m_costModel           ? m_costModel->profile().batch()
                              : m_workspace.model() ? rowsOf(*m_workspace.model(), m_workspace.setup().batch)
                                                    : 1;
    listBoards();
    m_workspace.setPace({static_cast<double>(rows), "inputs/s", "batch"});
    m_workspace.setPredictor(m_costModel, whyNone);
    emit changed();
}

/// Their names show their designs, once those are known.
void Profiler::listBoards() {
    std::vector<DeviceInfo> lanes;
    std::vector<std::string> names;
    for (const fpga::BoardModel& board : parseBoards(m_workspace.setup().boards)) {
        const auto target = m_costModel ? m_costModel->findTarget(board.id, Precision::Fp32) : std::nullopt;
        lanes.push_back(target ? m_costModel->profile().devices[*target].device : board.info());
        names.push_back(board.text() + lanes.back().name);
    }
    if (std::exchange(m_listedBoards, names) != names)
        m_workspace.setModelledDevices(std::move(lanes));
}

bool Profiler::covers(const std::vector<std::string>& targets) const {
    return m_costModel && std::ranges::all_of(targets, [this](const std::string& target) {
               const Assignment wanted = parseDevice(target);
               return std::ranges::any_of(m_costModel->profile().devices, [&](const DeviceProfile& measured) {
                   const Precision usual = m_workspace.setup().precision;
                   const bool hasUsual = std::ranges::count(measured.device.precisions, usual) > 0;
                   return measured.device.id == wanted.devices.front() &&
                          measured.precision ==
                              floatPrecision(wanted.precision.value_or(hasUsual ? usual : Precision::Fp32));
               });
           });
}

/// Each device of this machine that holds layers, in their precision.
std::vector<std::string> Profiler::placedTargets() const {
    std::vector<std::string> targets;
    for (const Assignment& assignment : m_workspace.placement())
        for (const DeviceInfo& device : m_workspace.localDevices())
            if (device.usable && std::ranges::count(assignment.devices, device.id) > 0)
                targets.push_back(describeAssignment({{device.id}, assignment.precision}).toStdString());
    return targets;
}

void Profiler::profile() {
    if (m_opened)
        use(nullptr);
    std::vector<std::string> targets = profilableDevices();
    std::ranges::copy(placedTargets(), std::back_inserter(targets));
    time(targets, covers(targets), [this] { emit m_workspace.panelRequested("cuts"); });
}

void Profiler::time(const std::vector<std::string>& targets, bool fresh, const std::function<void()>& then) {
    const auto job = std::make_shared<ProfileJob>(m_workspace.model(), m_workspace.settings(), targets, fresh);
    m_workspace.sideTask().start(job, SideTask::Kind::Timed, [=, this](RunState outcome) {
        // What was timed before a stop is of use too.
        load(
            [timed = job->profile.get(), model = m_workspace.model(), settings = m_workspace.settings()] {
                Profile cached = cachedProfile(*model, settings);
                return cached.devices.size() + settings.boards.size() >= timed.devices.size() ? cached : timed;
            },
            outcome == RunState::Finished ? then : nullptr);
    });
}

void Profiler::tune(const TuneRequest& request) {
    std::vector<std::string> targets = request.devices;
    if (!m_workspace.pinned().empty())
        std::ranges::copy(placedTargets(), std::back_inserter(targets));
    if (m_opened && m_loader.pending())
        load([opened = m_opened] { return opened->profile; }, [=, this] { search(request); });
    else if (m_opened || covers(targets))
        search(request);
    else
        time(targets, false, [=, this] { search(request); });
}

void Profiler::search(const TuneRequest& request) {
    if (!m_costModel)
        return emit m_workspace.message(Severity::Error, QString::fromStdString(m_workspace.predicted().problem));
    // Pins and budgets are read only now, since they may have changed while the devices were timed.
    TuneRequest full = tuneRequest(m_workspace.settings(), request.devices, request.objective);
    full.replicate = request.replicate;
    m_tuner.start([full, costModel = m_costModel, model = m_workspace.model(),
                   settings = m_workspace.settings()] { return tuneWithBoards(*model, settings, costModel, full); },
                  [this, objective = request.objective](const TunedDesigns& found) {
                      const Tuned& tuned = found.tuned;
                      const QString text = objective == Objective::Latency ? "Tune for latency" : "Tune for throughput";
                      if (found.boards == m_workspace.setup().boards) {
                          m_workspace.editPlacement(text, tuned.placement);
                      } else {
                          m_workspace.undoStack().beginMacro(text);
                          m_workspace.editPlacement(text, tuned.placement);
                          m_workspace.editSetup(text, [&](NetSetup& setup) { setup.boards = found.boards; });
                          m_workspace.undoStack().endMacro();
                      }
                      emit m_workspace.messagesObsolete();
                      emit m_workspace.message(
                          Severity::Note,
                          QString::fromStdString(tuned.verdict + " The limit is " + tuned.performance.bottleneck +
                                                 (placedBoard(m_workspace.settings())
                                                      ? ". These figures are modelled."
                                                      : ". Measure (F9) to test this prediction.")));
                      emit m_workspace.panelRequested("cuts");
                      emit changed();
                  },
                  [this](const QString& reason) {
                      emit m_workspace.message(Severity::Error, reason);
                      emit changed();
                  });
    emit changed();
}

} // namespace lamina::ui
