#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// The cells of a stage on which some kernels work, in pieces.
class Pieces {
public:
    /// What a list can need of a stage's memory.
    static std::size_t mostFloats(const WaveArguments& arguments);

    /// With none marked. The list is to lie at `place`.
    Pieces(const WaveArguments& arguments, long place);

    /// The pieces that the window meets. It may reach out of the stage.
    void mark(Window window);
    /// Once all are marked.
    void upload(WaveExecutor& executor);

    [[nodiscard]] bool empty() const { return m_count == 0; }
    void launch(WaveExecutor& executor, WaveKernel kernel, WaveArguments arguments) const;

private:
    int m_across;
    int m_down;
    long m_place;
    int m_count = 0;
    std::vector<bool> m_marked;
};

} // namespace lamina::scheme
