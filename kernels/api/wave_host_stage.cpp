#include "kernels/api/wave_host_stage.h"

#include <algorithm>
#include <new>

namespace lamina::scheme {

HostArray allocateHostArray(std::size_t count) {
    constexpr std::size_t line = 64;
    HostArray array(static_cast<float*>(std::aligned_alloc(line, (count * sizeof(float) / line + 1) * line)));
    if (!array)
        throw std::bad_alloc();
    std::fill_n(array.get(), count, 0.0F);
    return array;
}

HostStage::HostStage(const WaveStageSpec& spec)
    : m_layout(spec), m_depth(allocateHostArray(m_layout.size())), m_firstSurface(allocateHostArray(m_layout.size())),
      m_arrivalThreshold(spec.arrivalThreshold) {
    for (HostArray& field : m_fields)
        field = allocateHostArray(m_layout.size());
    std::size_t source = 0;
    for (int j = 0; j < m_layout.ny; ++j) {
        m_massRows.push_back(massRow(spec, j));
        m_momentumRows.push_back(momentumRow(spec, j));
        for (int i = 0; i < m_layout.nx; ++i, ++source) {
            const std::size_t cell = m_layout.at(i, j);
            const float surface = spec.depth[source] > 0 ? spec.surface[source] : 0;
            m_depth.get()[cell] = spec.depth[source];
            array(WaveField::Surface).get()[cell] = surface;
            m_firstSurface.get()[cell] = surface;
            array(WaveField::MaxHeight).get()[cell] = std::max(0.0F, surface);
            array(WaveField::Arrival).get()[cell] = notArrived;
        }
    }
}

void HostStage::readRow(const WaveView& view, int y, std::span<float> values) {
    const std::span row = values.subspan(static_cast<std::size_t>(y) * view.width(), view.width());
    for (int x = 0; float& value : row)
        value = reduceSquare(m_layout, array(view.field).get(), m_depth.get(), view, x++, y);
}

void HostStage::read(const WaveView& view, std::span<float> values) {
    for (int y = 0; y < view.height(); ++y)
        readRow(view, y, values);
}

void HostStage::write(WaveField field, CellWindow window, std::span<const float> values) {
    for (int y = 0; y < window.ny; ++y)
        std::ranges::copy(values.subspan(static_cast<std::size_t>(y) * window.nx, window.nx),
                          array(field).get() + m_layout.at(window.i, window.j + y));
}

std::optional<Cell> HostStage::findRunaway(float limit) {
    const float* surface = array(WaveField::Surface).get();
    std::optional<Cell> worst;
    for (int j = 0; j < m_layout.ny; ++j)
        for (int i = 0; i < m_layout.nx; ++i) {
            const float height = std::abs(surface[m_layout.at(i, j)]);
            if (std::isnan(height))
                return Cell{i, j};
            if (height > limit) {
                limit = height;
                worst = Cell{i, j};
            }
        }
    return worst;
}

} // namespace lamina::scheme
