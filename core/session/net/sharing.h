#pragma once

#include "core/cluster/dealer.h"
#include "core/session/net/results.h"

#include <thread>

namespace lamina {

/// Shares a run's input files among ranks. The leader deals them a batch at a time to whoever asks, itself included,
/// and puts the results back in order.
class NetSharing {
public:
    /// Every rank makes one, and the leader's has `results`. Throws InputError if the ranks see different files.
    NetSharing(Cluster& cluster, const NetModel& model, const NetSettings& settings, NetResults* results);

    /// The first file that this rank is to read, and then each next one given the one that follows in the list. Past
    /// the last file there is none left.
    std::size_t claim(std::size_t following);
    /// In the order of the claims.
    void send(std::size_t file, std::span<const NetResult> results, std::span<const Tensor> outputs,
              const Picture& picture);
    /// After the last. The leader waits for all the others' results.
    void finish();

private:
    void serve(const std::stop_token& stop, NetResults& results);

    Cluster& m_cluster;
    DealerClient m_client;
    std::size_t m_files = 0;
    std::size_t m_chunk = 1;    ///< Files that are dealt together.
    std::size_t m_chunkEnd = 0; ///< Of the chunk that is being read.
    std::exception_ptr m_failure;
    std::jthread m_dealer;
};

} // namespace lamina
