// Edits, and the checks and runs that follow them.

#include "ui/wave/workspace.h"

#include "core/session/scenario/edits/layers.h"
#include "core/session/scenario/machines.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/problem_list.h"
#include "ui/wave/edit/properties/form.h"
#include "ui/wave/edit/scenario_list.h"
#include "ui/wave/edit/scenario_tool.h"
#include "ui/workspace/run_slot.h"

#include <QScopedValueRollback>
#include <QTimer>

#include <algorithm>

namespace lamina::ui {
namespace {

using Kind = ScenarioPart::Kind;

bool hasNews(const WaveCheck& check, const WaveCheck* earlier) {
    std::set<std::string_view> known;
    if (earlier)
        for (const WaveProblem& problem : earlier->problems)
            known.insert(problem.text);
    return std::ranges::any_of(check.problems, [&](const WaveProblem& problem) {
        return problem.level != WaveProblem::Level::Note && !known.contains(problem.text);
    });
}

} // namespace

std::shared_ptr<Job> WaveWorkspace::makeJob() {
    m_form->commit();
    m_sinceRun.start();
    if (m_checking.pending())
        return standInJob("Preparing the scenario");
    if (const WaveProblem* whyNotRunnable = m_check->whyNotRunnable()) {
        m_problems->reveal();
        throw InputError(whyNotRunnable->text);
    }
    std::shared_ptr<Job> job = m_results.makeJob();
    putToolsDown();
    showPart(m_part.kind == Kind::Gauge ? m_part : ScenarioPart{}); // Handles would be in the way of the wave.
    if (!m_scenario.gauges.empty() && m_problems->isInFront())
        emit panelRequested("gauges");
    return job;
}

void WaveWorkspace::editScenario(const QString& text, wave::Scenario scenario, ScenarioPart part) {
    if (scenario.source.landslide && scenario.source.landslide->from == scenario.source.landslide->to)
        return emit message(Severity::Error, "A landslide must go somewhere.");
    scenario.file = m_scenario.file;
    if (scenario == m_scenario || !mayDiscardRun(liveSeconds(), "This change ends the run, which has taken %1 so far."))
        return showPart(m_part);
    pushScenario(text, std::move(scenario), part);
}

void WaveWorkspace::pushScenario(const QString& text, wave::Scenario scenario, ScenarioPart part) {
    edit(text, m_scenario, std::move(scenario), [this, part](wave::Scenario edited) {
        edited.file = m_scenario.file; // Saving is not undone.
        setScenario(std::move(edited), part);
    });
}

void WaveWorkspace::editProperty(const Property& property, const QString& text) {
    try {
        wave::Scenario scenario = m_scenario;
        property.set(scenario, text);
        editScenario("Change " + property.label, std::move(scenario), m_part);
    } catch (const InputError& error) {
        emit message(Severity::Error, error.what());
    }
    showPart(m_part);
}

void WaveWorkspace::removeSelected() {
    m_form->commit();
    wave::Scenario scenario = m_scenario;
    const auto index = static_cast<std::ptrdiff_t>(m_part.index);
    if (m_part.kind == Kind::Gauge)
        scenario.gauges.erase(scenario.gauges.begin() + index);
    else if (m_part.kind == Kind::Gauges)
        scenario.gauges.clear();
    else if (m_part.kind == Kind::Fault)
        scenario.source.faults.erase(scenario.source.faults.begin() + index);
    else if (m_part.kind == Kind::Layer)
        removeNest(scenario, m_scenario.layers[m_part.index].name);
    else
        scenario.source = {};
    editScenario("Delete", std::move(scenario), m_part);
}

void WaveWorkspace::setScenario(wave::Scenario scenario, ScenarioPart part) {
    emit runObsolete();
    emit messagesObsolete();
    m_results.forgetRun();
    outdateRuns();
    m_predicting.cancel();
    m_scenario = std::move(scenario);
    if (m_scenario.gaugeList != m_listed.file())
        m_listed = ListedGauges(m_scenario);
    showLayers();
    m_checking.start(
        [scenario = m_scenario, earlier = m_modelled, placed = placement()] {
            return checkWave(scenario, earlier.get(), placed);
        },
        [this](std::shared_ptr<const WaveCheck> check) {
            setCheck(std::move(check));
            if (run()) {
                emit runObsolete();
                emit runRequested();
            }
        },
        [this](const QString& reason) {
            emit runObsolete();
            setCheck(std::make_shared<WaveCheck>(WaveCheck{
                .scenario = m_scenario, .problems = {{WaveProblem::Level::Error, "input", {}, reason.toStdString()}}}));
        });
    showTitle();
    m_tool->setScenario(m_scenario, m_modelled);
    m_tool->setProblems({});
    m_problems->setStale(true);
    showSummary();
    showPart(part);
    // Later, because the list may be in the midst of the click that ended the edit.
    QTimer::singleShot(0, this, [this] {
        if (m_checking.pending()) {
            m_list->setScenario(m_scenario, nullptr);
            m_list->setSelected(m_part);
        }
    });
}

void WaveWorkspace::setCheck(std::shared_ptr<const WaveCheck> check) {
    const bool news = hasNews(*check, m_check.get());
    m_check = std::move(check);
    if (m_check->model)
        m_modelled = m_check;
    m_results.setModel(m_modelled->model, m_check->versions);
    m_tool->setScenario(m_scenario, m_modelled);
    m_tool->setProblems(m_check->problems);
    m_problems->setProblems(m_check->problems);
    if (news)
        m_problems->reveal();
    m_list->setScenario(m_scenario, m_check.get());
    showPart(m_part);
    showTitle();
    predict();
}

/// Layers keep their devices through an edit: by name, or by place if one was only renamed.
void WaveWorkspace::showLayers() {
    std::vector<PlacedLayer> shown;
    Placement kept;
    for (const wave::Layer& layer : m_scenario.layers) {
        QString detail =
            layer.equations == Equations::Linear ? "Linear equations" : "Nonlinear equations, with flooding";
        if (!layer.parent.empty())
            detail += QString(", %1 times finer than %2").arg(QString::number(layer.ratio), layer.parent.c_str());
        shown.push_back({layer.name.c_str(), layer.parent.empty() ? "Grid" : "Nest", detail});
        const auto before = std::ranges::find(layers(), shown.back().name, &PlacedLayer::name);
        kept.push_back(before == layers().end() ? Assignment{} : placement()[before - layers().begin()]);
    }
    if (shown.size() == layers().size())
        kept = placement();
    const QScopedValueRollback replacing(m_replacingLayers, true);
    setLayers(std::move(shown), std::move(kept));
}

void WaveWorkspace::predict() {
    if (!m_check->whole || model().steps == 0)
        return setPredictor(nullptr, "The scenario cannot run yet.");
    setPace({model().setup.stepSeconds, "× real time", "step"});
    setPredictor(nullptr, "Timing the devices…");
    m_predicting.start([model = m_check->model] { return makeWavePredictor(model->setup); },
                       [this](std::shared_ptr<const Predictor> predictor) { setPredictor(std::move(predictor)); },
                       [this](const QString& reason) { setPredictor(nullptr, reason); });
}

} // namespace lamina::ui
