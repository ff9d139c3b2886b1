#pragma once

#include "core/remote/parcel.h"
#include "core/wave/setup/model.h"

namespace lamina {

/// Packs all that a run needs, which is the layers' own cells and none of the files.
void writeWaveModel(cereal::BinaryOutputArchive& archive, const WaveModel& model);
/// Throws RunError unless its arrays fit its grids.
std::shared_ptr<const WaveModel> readWaveModel(Unpacker& packed);

Bytes packScenario(const wave::Scenario& scenario);
wave::Scenario unpackScenario(Bytes packed);

} // namespace lamina
