#include "core/wave/setup/physics.h"

#include "core/wave/setup/term_effects.h"
#include "core/wave/setup/time_step.h"

#include <fmt/format.h>

#include <map>

namespace lamina::wave {
namespace {

// Shorter steps included. docs/physics.md has the measurements.
constexpr double linearDispersionCost = 2.5;
constexpr double nonHydrostaticCost = 5;
constexpr double secondOrderCost = 1.5;
constexpr double loadingCost = 1.3;

std::string nameOf(const std::string& key) {
    static const std::map<std::string, std::string> names{{"kajiura", "Kajiura's filter"},
                                                          {"second_order", "second-order advection"}};
    return names.contains(key) ? names.at(key) : key;
}

/// What the scenario says, or else nothing if it is to be chosen.
std::optional<TermChoice> given(const Scenario& scenario, const char* key, const std::string& layer,
                                std::optional<bool> asked) {
    if (asked)
        return TermChoice{key, layer, *asked, false, "the scenario says so"};
    if (scenario.physics() == Physics::LongWave)
        return TermChoice{key, layer, false, false,
                          scenario.askedPhysics ? "the physics is long-wave" : "the numerics are COMCOT's"};
    return std::nullopt;
}

TermChoice inRealSeas(const Scenario& scenario, bool located, const char* key, const std::string& layer) {
    const Source& source = scenario.source;
    const bool real = located || !source.faults.empty() || !source.faultTable.empty();
    return {key, layer, real, true,
            real ? "this is a real sea" : "the relief has no place on the Earth, and is taken for a tank"};
}

TermChoice byEffect(const char* key, const std::string& layer, const TermEffect& effect) {
    TermChoice choice{key, layer, effect.weight() >= 1};
    if (!effect.resolved)
        choice.reason = "cells this wide disperse waves as much by themselves";
    else if (effect.steepens && effect.weight() == 1)
        choice.reason = "the wave may grow steep enough to split into solitons, or to break";
    else if (effect.weight() < 0.2)
        choice.reason = "it would hardly change the wave";
    else
        choice.reason = fmt::format(
            "it {} the highest crest by about {:.{}f}%, and its time by {}", choice.on ? "changes" : "would change",
            100 * effect.heightShare, effect.heightShare < 0.05 ? 1 : 0,
            effect.seconds < 100 ? fmt::format("{:.2g} s", effect.seconds) : formatDuration(effect.seconds));
    return choice;
}

class Chooser {
public:
    Chooser(const Scenario& scenario, Setup& setup) : m_scenario(scenario), m_setup(setup) {}

    TermChoice dispersion(std::size_t index) {
        const Layer& layer = m_scenario.layers[index];
        if (m_scenario.numerics() != Numerics::Usual)
            return {"dispersion", layer.name, false, false, "the numerics are COMCOT's"};
        if (const auto choice = given(m_scenario, "dispersion", layer.name, layer.dispersion))
            return *choice;
        if (m_setup.layers[index].terms.dispersionCorrection)
            return {"dispersion", layer.name, false, true, "the layer has COMCOT's correction instead"};
        TermChoice choice =
            byEffect("dispersion", layer.name, dispersionEffect(m_setup, index, signals(), m_scenario.durationSeconds));
        if (index > 0 || !choice.on || !m_scenario.stepSeconds)
            return choice;
        m_setup.layers[0].terms.dispersion = true;
        planSteps(m_setup);
        if (const double limit = m_setup.layers[0].limit.seconds; *m_scenario.stepSeconds > limit) {
            choice.on = false;
            choice.forgone = true;
            choice.reason =
                fmt::format("it needs a time_step_s of at most {:.3g}, though {}", 0.995 * limit, choice.reason);
        }
        return choice;
    }

    TermChoice loading() {
        if (const auto choice = given(m_scenario, "loading", {}, m_scenario.loading))
            return *choice;
        return byEffect("loading", {}, loadingEffect(m_setup, signals(), m_scenario.durationSeconds));
    }

private:
    const std::vector<SourceSignal>& signals() {
        if (m_signals.empty())
            m_signals = sourceSignals(m_setup);
        return m_signals;
    }

    const Scenario& m_scenario;
    Setup& m_setup;
    std::vector<SourceSignal> m_signals;
};

} // namespace

std::string TermChoice::explanation() const {
    return fmt::format(
        "{}: {}.{}", on ? "on" : "off", reason,
        on && cost > 1 ? fmt::format(" The {} takes about {:g} times as long.", layer.empty() ? "run" : "layer", cost)
                       : "");
}

std::string TermChoice::text() const {
    std::string words =
        fmt::format("{}{} is {}", nameOf(key), layer.empty() ? "" : " in \"" + layer + "\"", explanation());
    words[0] = static_cast<char>(std::toupper(words[0]));
    return words;
}

TermChoice chooseKajiura(const Scenario& scenario, bool located) {
    if (const auto choice = given(scenario, "kajiura", {}, scenario.source.kajiura))
        return *choice;
    if (scenario.source.landslide)
        return {"kajiura", {}, true, true, "a landslide is narrow against the depth"};
    return inRealSeas(scenario, located, "kajiura", {});
}

std::vector<TermChoice> choosePhysics(const Scenario& scenario, bool located, Setup& setup) {
    std::vector<TermChoice> choices;
    const auto take = [&](TermChoice choice, double cost = 1) {
        choice.cost = cost;
        return choices.emplace_back(std::move(choice)).on;
    };
    const Source& source = scenario.source;
    if (!source.faults.empty() || !source.faultTable.empty() || !source.seaFloor.empty() || !source.uplifts.empty() ||
        !source.movingFloor.empty() || source.landslide)
        take(chooseKajiura(scenario, located));
    Chooser chooser(scenario, setup);
    for (std::size_t index = 0; const Layer& layer : scenario.layers) {
        const bool linear = layer.equations == Equations::Linear;
        Terms& terms = setup.layers[index].terms;
        terms = {.dispersionCorrection = linear && layer.dispersionCorrection};
        terms.dispersion = take(chooser.dispersion(index++), linear ? linearDispersionCost : nonHydrostaticCost);
        if (linear)
            terms.compressibility = take(given(scenario, "compressibility", layer.name, layer.compressibility)
                                             .value_or(inRealSeas(scenario, located, "compressibility", layer.name)));
        else if (layer.secondOrder || terms.dispersion)
            terms.secondOrder =
                take(given(scenario, "second_order", layer.name, layer.secondOrder)
                         .value_or(TermChoice{"second_order", layer.name, true, true, "it goes with dispersion"}),
                     terms.dispersion ? 1 : secondOrderCost);
    }
    setup.loading = setup.grid(0).coordinates == Coordinates::Spherical && take(chooser.loading(), loadingCost);
    return choices;
}

std::string costlyTerms(std::span<const TermChoice> choices) {
    std::vector<std::string> names;
    for (const TermChoice& choice : choices)
        if (choice.on && choice.cost > 1 && std::ranges::count(names, nameOf(choice.key)) == 0)
            names.push_back(nameOf(choice.key));
    return fmt::format("{}", fmt::join(names, " and "));
}

} // namespace lamina::wave
