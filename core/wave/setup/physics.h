#pragma once

// Which terms beyond long waves a run has.

#include "core/wave/scenario/scenario.h"
#include "core/wave/setup/setup.h"

namespace lamina::wave {

struct TermChoice {
    std::string key;   ///< As in a scenario file.
    std::string layer; ///< Empty if it is for all.
    bool on = false;
    bool automatic = true;
    std::string reason;
    double cost = 1;      ///< Roughly how many times as long the layer, or else the run, takes with it.
    bool forgone = false; ///< It matters, but other keys rule it out.

    /// Why it is so, and what it costs.
    [[nodiscard]] std::string explanation() const;
    /// Whole sentences.
    [[nodiscard]] std::string text() const;
};

/// `located` says that the relief has a place on the Earth. This comes first, since it shapes the source.
TermChoice chooseKajiura(const Scenario& scenario, bool located);

/// Sets the terms of a set-up that has its sources, and tells of all that apply. Throws InputError as planSteps does.
std::vector<TermChoice> choosePhysics(const Scenario& scenario, bool located, Setup& setup);

/// "dispersion and loading": those that are on and take time. Empty if there are none.
std::string costlyTerms(std::span<const TermChoice> choices);

} // namespace lamina::wave
