#pragma once

#include "kernels/cuda/runtime.h"

namespace lamina::cuda {

/// Launches that are timed by events in their own graph, so that the host's launch cost does not hide short kernels.
class TimedGraph {
public:
    /// `enqueue` calls `mark` at least twice. No kernel may start early across a mark.
    TimedGraph(cudaStream_t stream, const std::function<void(const std::function<void()>& mark)>& enqueue)
        : m_stream(stream) {
        m_graph = capture(stream, [&] {
            enqueue([&] {
                check(
                    cudaEventRecordWithFlags(m_marks.emplace_back(makeEvent()).get(), stream, cudaEventRecordExternal),
                    "timing kernels");
            });
        });
    }

    /// Runs them, and gives the seconds from each mark to the next.
    [[nodiscard]] std::vector<double> run() const {
        check(cudaGraphLaunch(m_graph.get(), m_stream), "timing kernels");
        check(cudaStreamSynchronize(m_stream), "timing kernels");
        std::vector<double> seconds;
        for (std::size_t i = 1; i < m_marks.size(); ++i) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, m_marks[i - 1].get(), m_marks[i].get()), "timing kernels");
            seconds.push_back(milliseconds * 1e-3);
        }
        return seconds;
    }

private:
    cudaStream_t m_stream;
    std::vector<Event> m_marks;
    GraphExec m_graph;
};

} // namespace lamina::cuda
