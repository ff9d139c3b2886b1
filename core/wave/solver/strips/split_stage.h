#pragma once

#include "core/wave/solver/strips/workers.h"

namespace lamina::wave {

/// A layer's strips, as one stage of the whole layer. Calls that return nothing only send orders. It must not outlive
/// its workers.
class SplitStage final : public WaveStage {
public:
    SplitStage(const WaveStageSpec& spec, const std::string& name, int layer, LayerLayout layout,
               StripWorkers& workers);

    /// By strip, up to the last takeSamples.
    [[nodiscard]] std::vector<StripCost> costs() const;

    void expect(int steps) override;
    void advance(int steps) override;
    void push(const Push& push) override;
    void pushLoading(const Weighing& weighing, std::span<float> values) override;
    void takeSamples(std::span<float> samples) override;
    void read(const WaveView& view, std::span<float> values) override;
    void offerSeam(int nest, std::vector<float>& message) override;
    void acceptSeam(std::span<const float> message) override;
    void answerSeam(std::vector<float>& message) override;
    void closeSeam(int nest, std::span<const float> message) override;
    void checkDivergence(float limit) override;
    std::optional<Divergence> findDivergence() override;
    VolumeBudget volume() override;
    std::vector<float> save() override;
    void restore(std::int64_t step, std::span<const float> state) override;

private:
    struct Member {
        int index = 0;
        int worker = 0;
        RowRange rows;
        RowRange region;
        std::vector<std::size_t> probes; ///< Their places among the layer's.
        std::vector<int> nests;          ///< Those that it touches.
        std::vector<SeamShare> nestShares;
        SeamShare seam;
        StripCost cost;
    };

    void load(const WaveStageSpec& spec, const std::string& name, std::size_t strip);
    template <class... Values> void send(const Member& member, StripCommand command, const Values&... values) {
        m_workers.command(member.worker, pack(command, m_layer, values...));
    }
    template <class... Values> void sendAll(StripCommand command, const Values&... values) {
        const auto turn = m_workers.turn();
        // The leader's own strip comes last, since its thread may take the core from this one.
        for (const Member& member : m_members | std::views::reverse)
            send(member, command, values...);
    }
    Unpacker receive(const Member& member) {
        return m_workers.reply(m_layout.strips[member.index], m_layer, member.index);
    }
    void collectOffers();

    StripWorkers& m_workers;
    int m_layer;
    LayerLayout m_layout;
    StateLayout m_state;
    RowRange m_rows;
    std::size_t m_probes;
    std::vector<Member> m_members;
    std::vector<std::vector<float>> m_offers; ///< By nest.
    bool m_offered = false;                   ///< For this step.
    int m_expected = 0;
    CellWindow m_whole;
    RunFilter m_loading;
    Push m_loadingPush{Load::Loading};
};

} // namespace lamina::wave
