#include "kernels/api/wave_scheme.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace lamina::scheme {
namespace {

constexpr double radiansPerDegree = std::numbers::pi / 180;

double latitudeRadians(const WaveStageSpec& spec, double j) {
    return spec.grid.lat(spec.region.j + j) * radiansPerDegree;
}

double stepOverDx(const WaveStageSpec& spec, int j) {
    return spec.stepSeconds / (earthRadius * std::cos(latitudeRadians(spec, j)) * spec.grid.cellLon * radiansPerDegree);
}

double stepOverDy(const WaveStageSpec& spec) {
    return spec.stepSeconds / (earthRadius * spec.grid.cellLat * radiansPerDegree);
}

#ifdef __x86_64__
constexpr std::uint64_t flushBits = 0x8040; // Flush to zero, and denormals are zero.

std::uint64_t floatingPointMode() {
    return _mm_getcsr();
}

void setFloatingPointMode(std::uint64_t mode) {
    _mm_setcsr(static_cast<unsigned>(mode));
}
#else
constexpr std::uint64_t flushBits = 1U << 24; // FPCR.FZ on 64-bit Arm.

std::uint64_t floatingPointMode() {
    return __builtin_aarch64_get_fpcr();
}

void setFloatingPointMode(std::uint64_t mode) {
    __builtin_aarch64_set_fpcr(static_cast<unsigned>(mode));
}
#endif

} // namespace

MassRow massRow(const WaveStageSpec& spec, int j) {
    const int row = spec.region.j + j;
    const bool open = spec.boundary == Boundary::Open && (row == 0 || row == spec.grid.ny - 1);
    const double weight = (open ? 2 : 1) * stepOverDy(spec) / std::cos(latitudeRadians(spec, j));
    return {.east = static_cast<float>(stepOverDx(spec, j)),
            .north = static_cast<float>(weight * std::cos(latitudeRadians(spec, j + 0.5))),
            .south = static_cast<float>(weight * std::cos(latitudeRadians(spec, j - 0.5))),
            .open = open ? static_cast<float>(stepOverDy(spec)) : 0};
}

MomentumRow momentumRow(const WaveStageSpec& spec, int j) {
    const double turn = spec.stepSeconds * earthRotation / 2; // f dt / 4, with f = 2 omega sin(latitude).
    return {.slopeEast = static_cast<float>(gravity * stepOverDx(spec, j) / 2),
            .slopeNorth = static_cast<float>(gravity * stepOverDy(spec) / 2),
            .coriolisEast = static_cast<float>(turn * std::sin(latitudeRadians(spec, j))),
            .coriolisNorth = static_cast<float>(-turn * std::sin(latitudeRadians(spec, j + 0.5)))};
}

Layout::Layout(const WaveStageSpec& spec)
    : nx(spec.region.nx), ny(spec.region.ny), pitch((nx + margin - 1) / margin * margin + margin) {
    if (spec.boundary != Boundary::Open)
        return;
    if (spec.region.i == 0)
        openWest = 0;
    if (spec.region.i + nx == spec.grid.nx)
        openEast = nx - 1;
}

ProbeTable::ProbeTable(const WaveStageSpec& spec) : entries(spec.probes.size()), rowStart(spec.region.ny + 1) {
    for (const Cell probe : spec.probes)
        ++rowStart[probe.j + 1];
    std::partial_sum(rowStart.begin(), rowStart.end(), rowStart.begin());
    std::vector<int> next = rowStart;
    for (int slot = 0; const Cell probe : spec.probes)
        entries[next[probe.j]++] = {probe.i, slot++};
}

FlushDenormals::FlushDenormals() : m_savedMode(floatingPointMode()) {
    setFloatingPointMode(m_savedMode | flushBits);
}

FlushDenormals::~FlushDenormals() {
    setFloatingPointMode(m_savedMode);
}

} // namespace lamina::scheme
