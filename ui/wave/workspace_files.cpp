// Opening files into the workspace, and saving it.

#include "core/io/scenario/file.h"
#include "core/session/scenario/edits/files.h"
#include "core/session/scenario/files.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/properties/form.h"
#include "ui/wave/kind.h"
#include "ui/wave/map/view.h"
#include "ui/wave/workspace.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/text.h"

#include <QTimer>

#include <algorithm>
#include <utility>

namespace lamina::ui {
namespace {

using Path = std::filesystem::path;

std::vector<Path> pathsOf(const QStringList& files) {
    std::vector<Path> paths;
    for (const QString& file : files)
        paths.push_back(std::filesystem::absolute(toPath(file)));
    return paths;
}

/// Throws InputError if there is nothing to show.
std::shared_ptr<const WaveCheck> checkShowable(wave::Scenario scenario, const WaveCheck* earlier = nullptr) {
    auto check = checkWave(std::move(scenario), earlier);
    if (!check->model)
        throw InputError(check->whyNotRunnable()->text);
    return check;
}

Document documentOf(const wave::Scenario& scenario) {
    return Document(scenario.file.empty() ? scenario.importedFrom : std::vector{scenario.file});
}

} // namespace

void WaveWorkspace::open(const QStringList& files) {
    if (m_check)
        return addFiles(files);
    m_originals = files;
    openFirst(pathsOf(files));
}

bool WaveWorkspace::accepts(const QStringList& files) const {
    return m_check && std::exchange(m_declined, {}) != files && std::ranges::all_of(files, [](const QString& file) {
               const WaveFileKind kind = waveFileKind(toPath(file));
               return kind != WaveFileKind::Scenario && kind != WaveFileKind::ComcotProject &&
                      kind != WaveFileKind::Unknown;
           });
}

void WaveWorkspace::openFirst(const std::vector<Path>& files) {
    struct Opened {
        Document document;
        ListedGauges listed;
        std::shared_ptr<const WaveCheck> check;
        QString notes;
    };
    const auto read = [files] {
        auto [scenario, others] = startFromWaveFiles(files);
        Opened result;
        result.document = documentOf(scenario);
        result.listed = ListedGauges(scenario);
        result.check = checkShowable(std::move(scenario));
        if (others.empty())
            return result;
        std::optional<WaveAddition> addition = addWaveFiles(*result.check, others);
        if (!addition)
            throw InputError("These grids do not nest in one another. Open the outermost alone.");
        result.listed = ListedGauges(addition->scenario);
        result.check = checkShowable(std::move(addition->scenario), result.check.get());
        result.notes = toQStrings(addition->notes).join(' ');
        return result;
    };
    const auto show = [this, first = files.front()](const Opened& result) {
        if (!isTsunamiSample(first))
            rememberFolderOf(toQString(first)); // Its other files are likely to be beside it.
        setDocument(result.document);
        m_listed = result.listed;
        m_savedScenario = m_scenario = result.check->scenario;
        showLayers();
        setCheck(result.check);
        emit opened();
        if (!result.notes.isEmpty())
            emit message(Severity::Note, result.notes);
        QTimer::singleShot(0, this, [this] { // Once the window shows the views.
            const bool sound = m_check->problems.empty() || m_check->problems.front().level == WaveProblem::Level::Note;
            emit panelRequested(sound && !m_scenario.gauges.empty() ? "gauges" : "problems");
            m_results.map().setFocus();
        });
    };
    m_opening.start(read, show, [this](const QString& reason) { emit openFailed(reason); });
}

void WaveWorkspace::addFiles(const QStringList& files) {
    m_form->commit();
    const auto add = [paths = pathsOf(files), scenario = m_scenario, earlier = m_modelled, part = m_part] {
        return addWaveFiles(*(earlier->scenario == scenario ? earlier : checkShowable(scenario, earlier.get())), paths,
                            part);
    };
    const auto show = [=, this, before = m_scenario](std::optional<WaveAddition> addition) {
        if (m_scenario != before)
            return addFiles(files);
        if (!addition) {
            m_declined = files;
            emit openFailed({});
            return emit openRequested(files);
        }
        putToolsDown();
        editScenario(files.size() == 1 ? "Add File" : "Add Files", std::move(addition->scenario), addition->part);
        emit message(Severity::Note, toQStrings(addition->notes).join(' '));
        emit opened();
    };
    m_opening.start(add, show, [this](const QString& reason) { emit openFailed(reason); });
}

void WaveWorkspace::showTitle() {
    const WaveModel named{.scenario = m_scenario};
    setTitle(named.title().c_str(), m_scenario != m_savedScenario);
}

bool WaveWorkspace::saveScenario(const QString& file) try {
    m_form->commit();
    io::writeScenario(toPath(file), m_scenario);
    m_scenario.file = std::filesystem::absolute(toPath(file));
    m_savedScenario = m_scenario;
    m_originals = {toQString(m_scenario.file)};
    setDocument(documentOf(m_scenario));
    showTitle();
    emit saved(file);
    return true;
} catch (const std::exception& error) {
    emit message(Severity::Error, error.what());
    return false;
}

bool WaveWorkspace::askAndSaveScenario(bool alwaysAsk) {
    if (!alwaysAsk && !m_scenario.file.empty() && !isTsunamiSample(m_scenario.file))
        if (const SaveChoice choice = askIfChanged(m_form, document()); choice != SaveChoice::Elsewhere)
            return choice == SaveChoice::Here && saveScenario(toQString(m_scenario.file));
    const Path named = m_scenario.file.empty() ? m_scenario.layers.front().bathymetry.file : m_scenario.file;
    const QString file =
        chooseSaveFile(m_form, "Save Scenario", toQString(named.stem()) + ".toml", "Scenarios (*.toml)");
    if (file.isEmpty())
        return false;
    rememberFolderOf(file);
    return saveScenario(file);
}

bool WaveWorkspace::mayClose() {
    m_form->commit();
    return (!edited() || settleEdits(m_form, title(), [this] { return askAndSaveScenario(false); })) &&
           (m_results.runsOnHost() || mayRun());
}

bool WaveWorkspace::mayRun() {
    return run() ? mayDiscardRun(liveSeconds(), "The run has taken %1 so far, and is not over.")
                 : mayDiscardRun(m_results.unsavedSeconds(), "The last run took %1, and its results are not saved.");
}

bool WaveWorkspace::mayDiscardRun(double seconds, const QString& statement) {
    return seconds < worthKeepingSeconds ||
           confirm(m_form, "Unsaved Results", statement.arg(formatSeconds(seconds)) + " Discard it?", "&Discard");
}

io::FileVersions WaveWorkspace::inputVersions() const {
    if (m_checking.pending())
        return {};
    io::FileVersions versions = m_check->versions;
    versions.include(m_listed.versions());
    return versions;
}

bool WaveWorkspace::reload(bool asked) {
    m_form->commit();
    if (asked && !mayDiscardRun(liveSeconds(), "Reloading ends the run, which has taken %1 so far."))
        return false;
    wave::Scenario scenario = m_scenario;
    bool gaugesStay = false;
    if (document().changed() && (asked || !edited())) {
        const Path file = document().files().front();
        scenario = openAsScenario(file);
        setDocument(documentOf(scenario));
        m_savedScenario = scenario;
        m_originals = {toQString(file)};
        m_listed = ListedGauges(scenario);
    } else if (!m_listed.versions().areCurrent()) {
        gaugesStay = !m_listed.renew(scenario) && !scenario.gauges.empty();
        wave::Scenario saved = m_savedScenario;
        m_listed.renew(saved);
        m_savedScenario = std::move(saved);
        m_listed = ListedGauges(scenario);
    }
    if (scenario == m_scenario)
        setScenario(std::move(scenario), m_part);
    else
        pushScenario("Reload", std::move(scenario), m_part);
    if (gaugesStay)
        emit message(Severity::Warning,
                     toQString(m_listed.file().filename()) +
                         " has changed on disk, but its gauges have been edited here, and so stay as they are.");
    return true;
}

UnsavedWork WaveWorkspace::unsavedWork() const {
    UnsavedWork work{.originals = m_originals, .placement = true, .results = m_results.unsaved()};
    if (edited())
        work.writeEdits = [scenario = m_scenario](const QString& file) mutable {
            scenario.file.clear(); // Its comments stay there.
            io::writeScenario(toPath(file), scenario);
        };
    return work;
}

void WaveWorkspace::restoreEdits(const QString& file) {
    wave::Scenario scenario = io::readScenario(toPath(file));
    scenario.importedFrom = m_scenario.importedFrom;
    scenario.notHonoured = m_scenario.notHonoured;
    editScenario("Restore the Changes", std::move(scenario), {});
}

} // namespace lamina::ui
