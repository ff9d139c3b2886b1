#pragma once

#include "core/io/image/sent_image.h"
#include "core/net/runtime/device_runner.h"
#include "core/session/server/networks.h"

#include <shared_mutex>

namespace lamina::server {

/// A client's stage. Each of several threads may have a batch in it.
class ServedStage final : public Held {
public:
    /// Compiles it.
    ServedStage(Networks& networks, Call& call);

    Message run(Message request);
    void close() override { m_context->control.stop(); }

private:
    /// A row's image, as it was sent and as it was opened.
    using Image = std::pair<Bytes, std::shared_ptr<net::PendingImage>>;

    /// Waits for a block of the ring, and has it for as long as the result is held.
    [[nodiscard]] std::shared_ptr<const std::size_t> takeBlock();
    void takeInputs(Message& request, std::size_t block);
    void takeImages(std::span<Bytes> rows, std::size_t block);
    [[nodiscard]] net::Probe probe(const wire::Probe& asked, std::size_t block);
    [[nodiscard]] net::StageTimes compute(std::size_t block);

    std::shared_ptr<ServedNetwork> m_network;
    std::shared_ptr<RunContext> m_context;
    const net::Graph& m_whole;
    net::Graph m_graph;
    LinkFormat m_format;
    std::set<net::ValueId> m_exact;
    std::optional<net::DeviceRunner> m_runner;
    std::optional<net::BatchRing> m_ring;
    io::ImageReceiver m_receiver;
    std::vector<std::vector<Image>>
        m_images; ///< By block. A batch that is timed repeats them, and is not to time decoding.

    std::shared_mutex m_probing; ///< A side run has the stage to itself.
    std::mutex m_mutex;          ///< Guards the next two.
    std::vector<std::size_t> m_freeBlocks;
    std::size_t m_turns = 0;
    std::condition_variable m_freed;
};

} // namespace lamina::server
