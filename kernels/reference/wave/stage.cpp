#include "kernels/common/wave_stage/host_executor.h"
#include "kernels/reference/reference_device.h"

namespace lamina::reference {
namespace {

using namespace scheme;

/// One step at a time, one kernel at a time, one cell at a time.
class ReferenceExecutor final : public HostExecutor {
public:
    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        const FlushDenormals flush;
        for (int y = 0; y < height; ++y)
            plainRow(kernel)(memory(), arguments, 0, width, y);
    }

    std::vector<PassShape> passShapes(const WaveStageSpec&, const WaveArguments& /*arguments*/) override { return {}; }
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return makeWaveStage(spec, std::make_unique<ReferenceExecutor>());
}

} // namespace lamina::reference
