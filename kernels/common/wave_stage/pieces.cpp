#include "kernels/common/wave_stage/pieces.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

constexpr std::size_t pieceFloats = sizeof(Piece) / sizeof(float);

} // namespace

std::size_t Pieces::mostFloats(const WaveArguments& a) {
    return pieceFloats * (a.nx / WAVE_BLOCK + 1) * (a.ny / WAVE_PIECE_ROWS + 1);
}

Pieces::Pieces(const WaveArguments& a, long place)
    : m_across((a.nx - 1) / WAVE_BLOCK + 1), m_down((a.ny - 1) / WAVE_PIECE_ROWS + 1), m_place(place),
      m_marked(static_cast<std::size_t>(m_across) * m_down) {}

void Pieces::mark(Window window) {
    const int lastRow = std::min((window.j + window.ny - 1) / WAVE_PIECE_ROWS, m_down - 1);
    const int lastColumn = std::min((window.i + window.nx - 1) / WAVE_BLOCK, m_across - 1);
    for (int row = std::max(window.j, 0) / WAVE_PIECE_ROWS; row <= lastRow; ++row)
        for (int column = std::max(window.i, 0) / WAVE_BLOCK; column <= lastColumn; ++column)
            m_marked[static_cast<std::size_t>(row) * m_across + column] = true;
}

void Pieces::upload(WaveExecutor& executor) {
    std::vector<Piece> pieces;
    for (int index = 0; index < std::ssize(m_marked); ++index)
        if (m_marked[index])
            pieces.push_back({index % m_across * WAVE_BLOCK, index / m_across * WAVE_PIECE_ROWS});
    m_count = static_cast<int>(pieces.size());
    if (m_count > 0)
        executor.upload({m_place, pieces.size() * pieceFloats}, pieces.data());
}

void Pieces::launch(WaveExecutor& executor, WaveKernel kernel, WaveArguments arguments) const {
    arguments.pieces = m_place;
    if (m_count > 0)
        executor.launch(kernel, arguments, WAVE_PIECE_ROWS * WAVE_BLOCK, m_count);
}

} // namespace lamina::scheme
