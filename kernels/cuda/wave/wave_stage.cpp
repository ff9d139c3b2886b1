#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/wave/wave_kernels.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace scheme;

/// Grows to the largest size asked of it.
class Scratch {
public:
    float* reserve(std::size_t count) {
        if (count > m_count) {
            m_array.reset();
            m_count = 0;
            m_array = allocate<float>(count);
            m_count = count;
        }
        return m_array.get();
    }

private:
    DeviceArray<float> m_array;
    std::size_t m_count = 0;
};

template <class Row> std::vector<Row> rowWeights(const WaveStageSpec& spec, Row (*weights)(const WaveStageSpec&, int)) {
    std::vector<Row> rows(spec.region.ny + 2 * weightMarginRows);
    for (int j = 0; j < spec.region.ny; ++j)
        rows[weightMarginRows + j] = weights(spec, j);
    return rows;
}

class CudaWaveStage final : public WaveStage {
public:
    explicit CudaWaveStage(const WaveStageSpec& spec) : m_pass{.layout = Layout(spec)} {
        constexpr std::size_t arrays = bytesPerCell / sizeof(float);
        const std::size_t size = m_pass.layout.size();
        m_arrays = allocate<float>(arrays * size);
        check(cudaMemsetAsync(m_arrays.get(), 0, arrays * size * sizeof(float), stream()), "clearing the wave");
        const auto array = [&](std::size_t index) { return m_arrays.get() + index * size; };

        const ProbeTable probes(spec);
        m_probes = upload(stream(), probes.entries);
        m_probeRowStart = upload(stream(), probes.rowStart);
        m_massRows = upload(stream(), rowWeights(spec, massRow));
        m_momentumRows = upload(stream(), rowWeights(spec, momentumRow));
        m_pass = {.layout = m_pass.layout,
                  .from = {array(0), array(1), array(2)},
                  .to = {array(3), array(4), array(5)},
                  .depth = array(6),
                  .firstSurface = array(7),
                  .maxHeight = array(8),
                  .arrival = array(9),
                  .massRows = m_massRows.get() + weightMarginRows,
                  .momentumRows = m_momentumRows.get() + weightMarginRows,
                  .probes = m_probes.get(),
                  .probeRowStart = m_probeRowStart.get(),
                  .probeCount = static_cast<int>(spec.probes.size()),
                  .arrivalThreshold = spec.arrivalThreshold};

        const CellWindow whole{0, 0, spec.region.nx, spec.region.ny};
        copyIn(array(6), whole, spec.depth);
        copyIn(m_pass.from.surface, whole, spec.surface);
        launchWaveStart(stream(), m_pass);
        check(cudaStreamSynchronize(stream()), "starting the wave");
    }

    void advance(int steps, std::span<float> samples) override {
        float* recorded = m_samples.reserve(samples.size());
        for (int done = 0; done < steps;) {
            const int passSteps = steps - done >= deepPassSteps ? deepPassSteps : 1;
            m_pass.samples = recorded + static_cast<std::size_t>(done) * m_pass.probeCount;
            launchWavePass(stream(), m_pass, passSteps, m_residentWarps);
            std::swap(m_pass.from, m_pass.to);
            m_pass.stepsBefore += passSteps;
            done += passSteps;
        }
        copyOut(samples.data(), recorded, samples.size_bytes(), "stepping the wave");
    }

    void read(const WaveView& view, std::span<float> values) override {
        if (values.empty())
            return;
        float* reduced = m_view.reserve(values.size());
        launchWaveView(stream(), m_pass.layout, array(view.field), m_pass.depth, view, reduced);
        copyOut(values.data(), reduced, values.size_bytes(), "reading the wave");
    }

    void write(WaveField field, CellWindow window, std::span<const float> values) override {
        copyIn(array(field), window, values);
    }

    std::optional<Cell> findRunaway(float limit) override {
        unsigned long long worst = 0;
        check(cudaMemsetAsync(m_worst.get(), 0, sizeof worst, stream()), "checking for divergence");
        launchRunawaySearch(stream(), m_pass.layout, m_pass.from.surface, limit, m_worst.get());
        copyOut(&worst, m_worst.get(), sizeof worst, "checking for divergence");
        if (worst == 0)
            return std::nullopt;
        const auto index = static_cast<std::uint32_t>(worst);
        return Cell{static_cast<int>(index % m_pass.layout.nx), static_cast<int>(index / m_pass.layout.nx)};
    }

private:
    [[nodiscard]] cudaStream_t stream() const { return m_stream.get(); }

    [[nodiscard]] float* array(WaveField field) const {
        float* const arrays[waveFieldCount]{m_pass.from.surface, m_pass.from.east, m_pass.from.north, m_pass.maxHeight,
                                            m_pass.arrival};
        return arrays[static_cast<int>(field)];
    }

    void copyIn(float* target, CellWindow window, std::span<const float> values) {
        const std::size_t rowBytes = window.nx * sizeof(float);
        check(cudaMemcpy2DAsync(target + m_pass.layout.at(window.i, window.j), m_pass.layout.pitch * sizeof(float),
                                values.data(), rowBytes, rowBytes, window.ny, cudaMemcpyHostToDevice, stream()),
              "writing the wave");
        check(cudaStreamSynchronize(stream()), "writing the wave");
    }

    void copyOut(void* target, const void* source, std::size_t bytes, const char* action) {
        if (bytes > 0)
            check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream()), action);
        check(cudaStreamSynchronize(stream()), action);
    }

    Stream m_stream = makeStream();
    int m_residentWarps = residentWaveWarps();
    WavePass m_pass;
    DeviceArray<float> m_arrays;
    DeviceArray<MassRow> m_massRows;
    DeviceArray<MomentumRow> m_momentumRows;
    DeviceArray<ProbeTable::Entry> m_probes;
    DeviceArray<int> m_probeRowStart;
    DeviceArray<unsigned long long> m_worst = allocate<unsigned long long>(1);
    Scratch m_samples;
    Scratch m_view;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return std::make_unique<CudaWaveStage>(spec);
}

} // namespace lamina::cuda
