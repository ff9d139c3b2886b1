#include "core/session/net/sharing.h"

#include "core/session/net/inputs.h"
#include "core/session/net/ports.h"

#include <fmt/core.h>

#include <deque>

namespace lamina {
namespace {

void deliver(Unpacker& item, NetResults& sink) {
    auto results = item.next<std::vector<NetResult>>();
    const auto outputs = item.next<std::vector<Tensor>>();
    sink.add(results, outputs, item.next<Picture>());
}

/// Holds the items that come before their turn.
class Collator {
public:
    Collator(int ranks, NetResults& sink) : m_sink(sink), m_reached(ranks) {
        for (int rank = 0; rank < ranks; ++rank)
            deal(rank); // Each starts without asking.
    }

    std::size_t deal(int rank) {
        m_chunks[m_next].rank = rank;
        return m_next++;
    }

    void add(int rank, Unpacker item) {
        const auto chunk = item.next<std::size_t>();
        m_chunks[chunk].items.push_back(std::move(item));
        reached(rank, chunk);
    }

    /// A rank works through its chunks in order, so those before this one are whole.
    void reached(int rank, std::size_t chunk) {
        m_reached[rank] = chunk;
        for (; !m_chunks.empty(); m_chunks.erase(m_chunks.begin())) {
            auto& [index, first] = *m_chunks.begin();
            for (; !first.items.empty(); first.items.pop_front())
                deliver(first.items.front(), m_sink);
            if (m_reached[first.rank] <= index)
                break;
        }
    }

private:
    struct Chunk {
        int rank = 0;
        std::deque<Unpacker> items;
    };

    NetResults& m_sink;
    std::size_t m_next = 0;
    std::vector<std::size_t> m_reached;
    std::map<std::size_t, Chunk> m_chunks;
};

} // namespace

NetSharing::NetSharing(Cluster& cluster, const NetModel& model, const NetSettings& settings, NetResults* results)
    : m_cluster(cluster), m_client(cluster), m_chunk(filesPerItem(model, settings, true) * settings.batch) {
    std::vector<std::string> names;
    for (const InputFile& input : listInputs(settings.inputs))
        names.push_back(input.name);
    if (hasCamera(settings.inputs))
        throw InputError("A camera cannot be shared among ranks. Run it without mpirun.");
    m_files = names.size();
    if (settings.choosesBatch()) // Before any rank has chosen one. Asking for each file would take longer than it.
        m_chunk *= std::clamp<std::size_t>(m_files / m_chunk / cluster.size() / 64, 1, 64);
    if (const Bytes mine = pack(names); cluster.broadcast(cluster.leads() ? mine : Bytes()) != mine)
        throw InputError(fmt::format("Rank {} sees other input files than rank 0. Put them where all machines see the "
                                     "same folder.",
                                     cluster.rank()));
    if (results)
        m_dealer = std::jthread([this, results](const std::stop_token& stop) { serve(stop, *results); });
}

std::size_t NetSharing::claim(std::size_t following) {
    if (following < m_chunkEnd || following >= m_files)
        return following;
    const std::size_t chunk = m_chunkEnd > 0 ? m_client.take().value_or(m_files) : m_cluster.rank();
    m_chunkEnd = (chunk + 1) * m_chunk;
    return std::min(chunk * m_chunk, m_files);
}

void NetSharing::send(std::size_t file, std::span<const NetResult> results, std::span<const Tensor> outputs,
                      const Picture& picture) {
    m_client.deliver(file / m_chunk, results, outputs, picture);
}

void NetSharing::finish() {
    m_client.leave();
    if (m_dealer.joinable())
        m_dealer.join();
    if (m_failure)
        std::rethrow_exception(m_failure);
}

void NetSharing::serve(const std::stop_token& stop, NetResults& results) try {
    Collator collator(m_cluster.size(), results);
    Dealer dealer(m_cluster, m_cluster.size(),
                  {.next = [&](int rank) { return collator.deal(rank); },
                   .result = [&](int rank, Unpacker item) { collator.add(rank, std::move(item)); },
                   .left = [&](int rank, const Unpacker&) { collator.reached(rank, SIZE_MAX); }});
    while (dealer.hasClients() && !stop.stop_requested())
        dealer.serve();
} catch (const std::exception&) {
    m_failure = std::current_exception();
    Dealer::deal(m_cluster, 0, std::nullopt); // So that the leader comes to `finish`.
}

} // namespace lamina
