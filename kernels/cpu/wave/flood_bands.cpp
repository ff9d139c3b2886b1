#include "kernels/cpu/wave/flood_bands.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {

using namespace scheme;

long FloodBands::cover(const WaveArguments& a, std::span<const Tile> tiles) {
    m_stretches.resize((a.ny - 1) / WAVE_BLOCK + 1);
    for (std::vector<Stretch>& stretches : m_stretches)
        stretches.clear();
    for (const Tile& tile : tiles)
        for (int j = (tile.j + WAVE_BLOCK - 1) / WAVE_BLOCK * WAVE_BLOCK; j < tile.j + tile.ny; j += WAVE_BLOCK)
            m_stretches[j / WAVE_BLOCK].push_back({tile.i, tile.i + tile.nx});
    m_cellsBelow.assign(1, 0);
    for (std::vector<Stretch>& stretches : m_stretches) {
        std::ranges::sort(stretches, {}, &Stretch::first);
        long cells = 0;
        for (const Stretch stretch : stretches)
            cells += stretch.end - stretch.first;
        for (int row = 0; row < WAVE_BLOCK && std::ssize(m_cellsBelow) <= a.ny; ++row)
            m_cellsBelow.push_back(m_cellsBelow.back() + cells);
    }
    return m_cellsBelow.back();
}

// Rows at the ends of a band, which its neighbours read, wait at barriers.
void FloodBands::step(const RowKernels& kernels, float* m, const WaveArguments& a, bool tracks) const {
    const FlushDenormals flush;
    const auto rowOf = [&](long thread) {
        const long cells = m_cellsBelow.back() * thread / omp_get_num_threads();
        return static_cast<int>(std::ranges::lower_bound(m_cellsBelow, cells) - m_cellsBelow.begin());
    };
    const int first = rowOf(omp_get_thread_num());
    const int end = rowOf(omp_get_thread_num() + 1);
    const auto run = [&](WaveKernel kernel, int j, int lowest, int beyond) {
        if (j >= lowest && j < beyond && (tracks || kernel != WaveKernel::trackProducts))
            for (const Stretch stretch : m_stretches[j / WAVE_BLOCK])
                kernels.cellKernels[static_cast<int>(kernel)](m, a, stretch.first, stretch.end, j);
    };
    run(WaveKernel::floodMass, first, first, end);
#pragma omp barrier
    for (int j = first; j < end; ++j) {
        run(WaveKernel::floodMass, j + 1, first, end);
        run(WaveKernel::floodMomentum, j, first, end);
        run(WaveKernel::floodLimit, j - 1, first + 1, end);
        run(WaveKernel::trackProducts, j - 1, first + 2, end);
    }
#pragma omp barrier
    run(WaveKernel::floodLimit, first, first, end);
    run(WaveKernel::floodLimit, end - 1, first + 1, end);
    if (!tracks)
        return;
#pragma omp barrier
    run(WaveKernel::trackProducts, first, first, end);
    run(WaveKernel::trackProducts, first + 1, first, end);
    run(WaveKernel::trackProducts, end - 1, first + 2, end);
}

} // namespace lamina::cpu
