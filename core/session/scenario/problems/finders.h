#pragma once

// The parts of findProblems.

#include "core/session/scenario/places.h"
#include "core/session/scenario/problems/problems.h"

namespace lamina {

void findReliefProblems(const WaveModel& model, std::vector<WaveProblem>& problems);
void findLandProblems(const WaveModel& model, std::vector<WaveProblem>& problems);
void findStepProblems(const WaveModel& model, std::vector<WaveProblem>& problems);
void findSourceProblems(const WaveModel& model, std::vector<WaveProblem>& problems);
void findCoarseCells(const WaveModel& model, std::vector<WaveProblem>& problems);
void findGaugeProblems(const WaveModel& model, std::vector<WaveProblem>& problems);

WaveFix removePolygon(std::size_t index);
/// Whether cells twice as wide would still resolve the source.
bool bearsCoarserCells(const WaveModel& model, std::size_t layer);

/// To a round time after `seconds`.
WaveFix lengthenRun(double seconds);

} // namespace lamina
