#include "kernels/cpu/wave/nonlinear_bands.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {

using namespace scheme;

// To finish a row, each kernel must be a row further into the interior than the one after it.
bool NonlinearBands::takes(WaveKernel kernel, int row, int rows) const {
    if (kernel == WaveKernel::trackProducts)
        return !m_part.outside;
    const int lead = static_cast<int>(WaveKernel::nonlinearLimit) - static_cast<int>(kernel);
    const int first = m_part.interior.j;
    const int end = first + m_part.interior.ny;
    return m_part.outside == ((first > 0 && row < first + lead) || (end < rows && row >= end - lead));
}

long NonlinearBands::cover(const WaveArguments& a, std::span<const Tile> tiles, Part part) {
    m_part = part;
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
        const int first = static_cast<int>(m_cellsBelow.size()) - 1;
        for (int row = first; row < std::min(first + WAVE_BLOCK, a.ny); ++row)
            m_cellsBelow.push_back(m_cellsBelow.back() + (takes(WaveKernel::nonlinearEast, row, a.ny) ? cells : 0));
    }
    return m_cellsBelow.back();
}

// Rows at the ends of a band, which its neighbours read, wait at barriers.
void NonlinearBands::step(const RowKernels& kernels, float* m, const WaveArguments& a, bool tracks) const {
    const FlushDenormals flush;
    const auto rowOf = [&](long thread) {
        const long cells = m_cellsBelow.back() * thread / omp_get_num_threads();
        return static_cast<int>(std::ranges::lower_bound(m_cellsBelow, cells) - m_cellsBelow.begin());
    };
    const int first = rowOf(omp_get_thread_num());
    const int end = omp_get_thread_num() + 1 < omp_get_num_threads() ? rowOf(omp_get_thread_num() + 1) : a.ny;
    const auto run = [&](WaveKernel kernel, int j, int lowest, int beyond) {
        if (j >= lowest && j < beyond && (tracks || kernel != WaveKernel::trackProducts) && takes(kernel, j, a.ny))
            for (const Stretch stretch : m_stretches[j / WAVE_BLOCK])
                kernels.cellKernels[static_cast<int>(kernel)](m, a, stretch.first, stretch.end, j);
    };
    run(WaveKernel::nonlinearMass, first, first, end);
    run(WaveKernel::nonlinearMass, end - 1, first + 1, end);
#pragma omp barrier
    run(WaveKernel::nonlinearNorth, end - 1, first, end);
#pragma omp barrier
    for (int j = first; j < end; ++j) {
        run(WaveKernel::nonlinearMass, j + 1, first, end - 1);
        run(WaveKernel::nonlinearNorth, j, first, end - 1);
        run(WaveKernel::nonlinearEast, j, first, end);
        run(WaveKernel::nonlinearLimit, j - 1, first + 1, end);
        run(WaveKernel::trackProducts, j - 1, first + 2, end);
    }
#pragma omp barrier
    run(WaveKernel::nonlinearLimit, first, first, end);
    run(WaveKernel::nonlinearLimit, end - 1, first + 1, end);
    if (!tracks)
        return;
#pragma omp barrier
    run(WaveKernel::trackProducts, first, first, end);
    run(WaveKernel::trackProducts, first + 1, first, end);
    run(WaveKernel::trackProducts, end - 1, first + 2, end);
}

} // namespace lamina::cpu
