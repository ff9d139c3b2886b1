#pragma once

#include "core/wave/solver/strips/messenger.h"
#include "core/wave/solver/strips/ring_part.h"
#include "core/wave/solver/strips/spec.h"
#include "kernels/api/device.h"

namespace lamina::wave {

/// What a strip is told. After Load, each stands for a call of WaveStage.
enum class StripCommand : std::uint8_t {
    Leave, ///< For the worker, with all its strips.
    Load,
    Expect,
    Advance,
    Push,
    TakeSamples,
    OfferSeams,
    AcceptSeam,
    AnswerSeam,
    CloseSeam,
    CheckDivergence,
    FindDivergence,
    Read, ///< From here on, they are not counted as time spent on steps.
    Volume,
    Save,
    Restore,
};

/// Where a strip stands among the others.
struct StripPlace {
    int layer = 0;
    int index = 0;
    int southRank = 0;
    int northRank = 0;
    SeamShare seam; ///< Of a nest, as if the strip's region were all of it.
};

/// A strip on its device, and on that device's thread.
class RunningStrip final : private HaloExchange {
public:
    /// From the rest of a Load command, which it answers. Throws RunError if it needs more than the device has left.
    RunningStrip(const Device& device, std::uint64_t takenBytes, StripMessenger& messenger, Unpacker command);

    void execute(StripCommand command, Unpacker& details);
    [[nodiscard]] std::uint64_t bytes() const { return m_cost.memoryBytes; }

private:
    void send(Side to, Bytes rows) override;
    Bytes receive(Side from) override;

    template <class... Values> void reply(const Values&... values) {
        m_messenger.send(0, {Channel::Kind::Replies, m_place.layer, m_place.index}, pack(values...));
    }
    void step(StripCommand command, Unpacker& details);
    void offerSeams();
    void inspect(StripCommand command, Unpacker& details);

    StripMessenger& m_messenger;
    StripPlace m_place;
    std::vector<SeamShare> m_nests;
    std::unique_ptr<WaveStage> m_stage;
    std::vector<float> m_ring; ///< Round a nest's region. Along a cut it is coast.
    std::vector<float> m_message;
    StripCost m_cost;
};

} // namespace lamina::wave
