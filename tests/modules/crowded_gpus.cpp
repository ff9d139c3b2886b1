// Stands in for lamina-cuda.so: GPUs that compute as the reference does, and have as many MiB free as
// LAMINA_TEST_FREE_MIB lists. A network takes 300 MiB of one, as if for its libraries, and all of it with a batch above
// LAMINA_TEST_MOST_BATCH. Images go through the CUDA module's kernels, on the host. The file that LAMINA_TEST_LOG names
// gets a word for each image, each compilation and each batch.

#include "kernels/api/net/stage.h"
#include "kernels/api/wave/faults.h"
#include "kernels/api/wave/stage.h"
#include "kernels/common/image/huffman.h"
#include "kernels/common/image/pack.h"
#include "kernels/common/image/pixels.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/reference/reference_device.h"
#include "module_entry.h"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

namespace lamina {
namespace {

void note(const std::string& word) {
    if (const char* file = std::getenv("LAMINA_TEST_LOG"))
        std::ofstream(file, std::ios::app) << word + '\n';
}

struct SerialTeam {
    void each(int count, const auto& work) const {
        for (int index = 0; index < count; ++index)
            work(index);
    }

    bool any(int count, const auto& test) const {
        bool found = false;
        each(count, [&](int index) { found |= test(index); });
        return found;
    }
};

/// Adds the rows that it leaves to the host.
void prepare(const image::Pack& pack, float* input, std::vector<std::size_t>& left) {
    std::vector<std::byte> device(pack.deviceBytes(), std::byte{0xA5});
    const image::Memory memory = pack.memoryAt(device.data(), input);
    pack.write(device.data());
    std::memset(memory.zeroed, 0, pack.zeroedBytes());
    for (int index = 0; index < std::ssize(pack.rows()); ++index) {
        const image::Task& task = image::at<image::Task>(memory.packed, 0)[index];
        image::Codes codes{};
        image::decodeBits(SerialTeam(), memory, index, codes);
        image::forEachStep([&]<class Step>(Step) {
            SerialTeam().each(Step::count(task, *image::at<InputLayout>(memory.packed, task.layout)),
                              [&](int item) { Step::run(memory, task, index, item); });
        });
        const bool inDoubt = image::at<int>(memory.zeroed, 0)[index] != 0;
        if (inDoubt)
            left.push_back(pack.rows()[index]);
        note(inDoubt ? "doubt" : task.isJpeg ? "jpeg" : "bytes");
    }
}

class CrowdedStage final : public NetStage {
public:
    CrowdedStage(std::string id, const NetStageSpec& spec) : m_id(std::move(id)), m_stage(reference::compileNet(spec)) {
        note(spec.tune ? "tuned" : "untuned");
        for (const net::ValueId input : spec.graph.inputs)
            m_inputs.emplace_back(spec.graph.values[input].bytes() / sizeof(float));
    }

    void upload(std::size_t /*slot*/, std::span<const void* const> inputs) override {
        for (std::size_t index = 0; index < inputs.size(); ++index)
            if (inputs[index])
                std::memcpy(m_inputs[index].data(), inputs[index], m_inputs[index].size() * sizeof(float));
    }

    std::vector<std::size_t> uploadRows(std::size_t /*slot*/, std::size_t input,
                                        std::span<const InputRow> rows) override {
        const std::size_t length = m_inputs[input].size() / rows.size();
        for (std::size_t row = 0; row < rows.size(); ++row)
            if (rows[row].values)
                std::copy_n(rows[row].values, length, &m_inputs[input][row * length]);
        std::vector<std::size_t> left;
        for (std::size_t first = 0; first < rows.size();) {
            const image::Pack pack(rows, first, 1 << 20);
            prepare(pack, m_inputs[input].data(), left);
            first = pack.end();
        }
        return left;
    }

    void compute(std::size_t slot) override {
        uploaded().compute(slot);
        note(m_id);
    }
    std::vector<double> timeNodes() override { return uploaded().timeNodes(); }
    void download(std::size_t slot, std::span<void* const> outputs) override { m_stage->download(slot, outputs); }
    [[nodiscard]] KernelChoice kernels(std::size_t node) const override { return m_stage->kernels(node); }

private:
    NetStage& uploaded() {
        std::vector<const void*> places(m_inputs.size());
        std::ranges::transform(m_inputs, places.begin(), [](const std::vector<float>& input) { return input.data(); });
        m_stage->upload(0, places);
        return *m_stage;
    }

    std::string m_id;
    std::unique_ptr<NetStage> m_stage;
    std::vector<std::vector<float>> m_inputs;
};

class CrowdedGpu final : public Device {
public:
    CrowdedGpu(const std::string& id, std::uint64_t freeBytes)
        : Device({.id = id,
                  .name = "Crowded",
                  .capabilities = cuda::capabilities,
                  .hardware = {id},
                  .memoryBytes = 8ULL << 30,
                  .batchMacs = 1e11}),
          m_freeBytes(freeBytes) {}

    [[nodiscard]] std::uint64_t freeBytes() const override { return m_freeBytes; }

    [[nodiscard]] std::unique_ptr<NetStage> compile(const NetStageSpec& spec) const override {
        take(300 << 20);
        const char* most = std::getenv("LAMINA_TEST_MOST_BATCH");
        if (most && spec.graph.values[spec.graph.inputs[0]].shape[0] > std::stoi(most))
            take(UINT64_MAX);
        return std::make_unique<CrowdedStage>(info().id, spec);
    }

    [[nodiscard]] std::unique_ptr<WaveStage> compile(const WaveStageSpec& spec) const override {
        take(footprintOf(spec).bytes);
        return reference::compileWave(spec);
    }

    [[nodiscard]] std::vector<Vector3> sumFaults(const FaultSum& sum) const override {
        take(sum.sites.size() * sizeof(FaultSite));
        Discovery found;
        reference::discover(found);
        return found.devices.front()->sumFaults(sum);
    }

private:
    void take(std::uint64_t bytes) const {
        if (bytes > m_freeBytes)
            throw OutOfDeviceMemory(info().id + " is out of memory.");
    }

    std::uint64_t m_freeBytes;
};

} // namespace

extern "C" void LAMINA_MODULE_ENTRY(Discovery& found) {
    const char* text = std::getenv("LAMINA_TEST_FREE_MIB");
    std::istringstream list(text ? text : "");
    for (std::uint64_t mebibytes = 0; list >> mebibytes;)
        found.devices.push_back(
            std::make_unique<CrowdedGpu>("cuda:" + std::to_string(found.devices.size()), mebibytes << 20));
}

} // namespace lamina
