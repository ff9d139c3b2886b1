#pragma once

#include "kernels/api/net/stage.h"
#include "kernels/cuda/net/libraries.h"
#include "kernels/cuda/net/step_groups.h"
#include "kernels/cuda/net/tuner.h"

namespace lamina::cuda {

/// One or more steps, and the kernel that runs them.
struct Task {
    std::size_t node = 0;
    std::vector<net::BufferId> inputs;
    net::BufferId output = 0;
    bool writesPart = false; ///< As in net::Step.
    KernelChoice offers;     ///< Of a layer, whatever is pinned. Nothing is chosen in it.
    Alternatives alternatives;
    Entry entry;

    [[nodiscard]] const Candidate& winner() const { return alternatives.candidates[entry.candidate]; }
};

Gpu currentGpu();

/// Gives each step of a program the fastest kernel, or the pinned one.
class TaskMaker {
public:
    TaskMaker(const NetStageSpec& spec, const net::Program& program, std::span<const StepGroup> groups,
              const StageMemory& memory, Libraries& libraries, Tuner& tuner);

    /// In running order. Throws InputError for a pin that no kernel meets.
    [[nodiscard]] std::vector<Task> make(std::size_t slot) const;

private:
    [[nodiscard]] Candidates candidatesFor(const net::Step& step, const Binding& io) const;
    /// These two leave the entry empty.
    [[nodiscard]] Task describe(std::size_t slot, std::size_t step) const;
    [[nodiscard]] Task describe(std::size_t slot, const StepGroup& group) const;
    [[nodiscard]] Task decide(Task task) const;
    [[nodiscard]] std::vector<Task> tasksOf(std::size_t slot, const StepGroup& group) const;

    const NetStageSpec& m_spec;
    const net::Program& m_program;
    std::span<const StepGroup> m_groups;
    const StageMemory& m_memory;
    Libraries& m_libraries;
    Tuner& m_tuner;
    Gpu m_gpu;
};

} // namespace lamina::cuda
