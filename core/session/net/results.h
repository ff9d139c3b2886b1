#pragma once

#include "core/session/net/saving/output.h"
#include "core/vision/embeddings.h"

namespace lamina {

/// Takes a run's results in the order of its inputs: numbers them, tells the viewer, and writes the folder.
class NetResults {
public:
    /// The arguments must outlive it.
    NetResults(const NetModel& model, const NetSettings& settings, Feed<NetResult>& viewer,
               Feed<std::string>& warnings);

    /// One item's outputs and results, which get their numbers. `lap` counts the rounds of a repeating run.
    void add(std::span<NetResult> results, std::span<const Tensor> outputs, const Picture& picture,
             std::size_t lap = 0);
    /// Keeps the files, and gives each item's nearest if the run compares. Throws InputError if no input could be
    /// read.
    std::vector<std::vector<vision::Neighbour>> commit();

    /// Any thread.
    [[nodiscard]] std::size_t items() const { return m_items; }
    [[nodiscard]] std::size_t failures() const { return m_failures; }

private:
    Feed<NetResult>& m_viewer;
    Feed<std::string>& m_warnings;
    std::optional<NetOutput> m_output;
    std::optional<vision::EmbeddingIndex> m_embeddings;
    std::atomic<std::size_t> m_items = 0;
    std::atomic<std::size_t> m_failures = 0;
    std::string m_firstError;
    std::size_t m_lap = 0;
    std::size_t m_nextItem = 0;
};

} // namespace lamina
