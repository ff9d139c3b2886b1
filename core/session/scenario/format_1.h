#pragma once

// The checksums of the first release, which its checkpoints and results hold. None of them may change.

#include "core/wave/setup/model.h"

#include <functional>

namespace lamina::format1 {

/// It is of arrays that the code derives, so it holds only while those stay bit for bit.
std::uint32_t setupChecksum(const WaveModel& model);

/// That release had COMCOT's numerics, and placed and filtered sources on a smaller sphere. This makes the model that
/// way again, so that a run goes on as it began.
std::shared_ptr<const WaveModel> asFirstMade(const WaveModel& model);

/// Null if that model has another checksum.
std::shared_ptr<const WaveModel> modelWithChecksum(std::shared_ptr<const WaveModel> model, std::uint64_t checksum);

/// Of what the members of an ensemble start from.
std::string fingerprintOf(const wave::Source& source,
                          const std::function<std::string(const std::filesystem::path&)>& checksumOfFile);

} // namespace lamina::format1
