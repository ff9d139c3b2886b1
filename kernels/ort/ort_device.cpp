#include "kernels/ort/ort_device.h"

#include "kernels/api/net/stage.h"
#include "kernels/api/wave/faults.h"
#include "kernels/api/wave/stage.h"
#include "kernels/host/host.h"
#include "kernels/ort/library.h"

namespace lamina::ort {
namespace {

class OrtDevice final : public Device {
public:
    using Device::Device;

    void adoptThread() const override { confineThreadTo(hostProcessors()); }
    std::vector<net::Value> describeOutputs(const std::string& model) const override {
        return ort::describeOutputs(model);
    }
    std::unique_ptr<NetStage> compile(const NetStageSpec& spec) const override { return compileNet(spec); }
    std::unique_ptr<WaveStage> compile(const WaveStageSpec& /*spec*/) const override { refuseWaves(); }
    std::vector<Vector3> sumFaults(const FaultSum& /*sum*/) const override { refuseWaves(); }

private:
    [[noreturn]] static void refuseWaves() { throw InputError("ort runs only networks."); }
};

} // namespace

void discover(Discovery& found) {
    found.devices.push_back(std::make_unique<OrtDevice>(DeviceInfo{.id = "ort",
                                                                   .name = "ONNX Runtime " + load(),
                                                                   .capabilities = capabilities,
                                                                   .hardware = coreUnits(0, hostCores().size()),
                                                                   .memoryBytes = hostMemoryBytes(),
                                                                   .hasDoubles = false}));
}

} // namespace lamina::ort
