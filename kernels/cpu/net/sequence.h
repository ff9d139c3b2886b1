#pragma once

#include "kernels/common/net/program.h"
#include "kernels/cpu/net/onednn.h"
#include "kernels/cpu/net/weight_store.h"

#include <functional>
#include <map>
#include <span>

namespace lamina::cpu {

/// The actions of a stage, and the memory between them. A program's buffer stays in whatever blocked layout oneDNN
/// made it in, until something asks for it in another.
class Sequence {
public:
    using BlockId = std::size_t;

    /// A block of memory, read with a layout.
    struct Slot {
        BlockId block = 0;
        onednn::Layout layout;
    };

    struct Action {
        std::function<void()> run;
        std::size_t step;
        bool inLibrary = false; ///< It starts the OpenMP team itself.
        bool reorders = false;  ///< It only changes a layout.
    };

    explicit Sequence(const net::Program& program);

    /// Actions added from now on are those of this step.
    void enter(std::size_t step) { m_step = step; }
    [[nodiscard]] const net::Program& program() const { return m_program; }
    /// Whether this step reads a computed buffer once, and is the last to need it.
    [[nodiscard]] bool isSpent(net::BufferId buffer) const;

    /// A buffer in the `wanted` layout. `declared` is the layout that the program gives it.
    Slot read(net::BufferId buffer, const onednn::Layout& declared, const onednn::Layout& wanted);
    /// A buffer in the layout that it was made in, if that describes the same axes.
    Slot readAsMade(net::BufferId buffer, const onednn::Layout& declared);
    Slot write(net::BufferId buffer, const onednn::Layout& declared, const onednn::Layout& actual);
    /// As `write`, but the output starts as a copy of `source`; or as `source` itself, if nothing else needs that.
    Slot writeOver(net::BufferId buffer, net::BufferId source, const onednn::Layout& declared,
                   const onednn::Layout& actual);
    /// Makes `buffer` the plain block of `source`, which is spent.
    void inherit(net::BufferId buffer, net::BufferId source) { m_forms[buffer] = {readPlain(source)}; }
    /// The block that holds a buffer as the program declares it.
    BlockId readPlain(net::BufferId buffer);
    BlockId writePlain(net::BufferId buffer);
    /// As `readPlain`, to change it: its other forms are forgotten.
    BlockId editPlain(net::BufferId buffer);

    /// A copy of values that the program does not have.
    template <class T> Slot constant(const std::vector<T>& values, const onednn::Layout& layout) {
        const auto copy = std::make_shared<std::vector<T>>(values);
        m_storage.push_back(copy);
        m_blocks.push_back({{}, reinterpret_cast<float*>(copy->data())});
        return {m_blocks.size() - 1, layout};
    }
    [[nodiscard]] const std::vector<float>& valuesOf(net::BufferId buffer) const {
        return *m_program.buffers[buffer].constant;
    }

    [[nodiscard]] bool holdsBytes(net::BufferId buffer) const {
        return m_program.buffers[buffer].storage == net::Storage::UInt8;
    }

    void reorder(const Slot& from, const Slot& to);
    void add(const dnnl::primitive& primitive, const std::map<int, Slot>& arguments);
    /// Runs a step with our own kernels.
    void add(const net::Step& step, const std::vector<BlockId>& inputs, BlockId output);
    /// `blocks` are those that it reads or writes. It may use that many floats of `scratch`.
    void add(const std::vector<BlockId>& blocks, std::function<void()> action, std::size_t scratchFloats = 0);
    [[nodiscard]] WeightStore& store() { return m_store; }

    /// Keeps a block from being reused, from the start or from now on.
    void keep(BlockId block, bool fromStart);
    /// Packs the blocks by their lifetimes. Nothing can be added after this.
    void allocate();

    [[nodiscard]] float* address(BlockId block) const { return m_blocks[block].address; }
    [[nodiscard]] float* scratch() const { return m_scratch; }
    [[nodiscard]] std::size_t arenaBytes() const { return m_arenaBytes; }
    [[nodiscard]] const std::vector<Action>& actions() const { return m_actions; }
    /// Gives the time of each action, if there is a place for it.
    void run(std::span<double> seconds = {}) const;

private:
    struct Block {
        Lease lease;
        float* address = nullptr; ///< Known from the start for a constant.
        net::Storage storage = net::Storage::Float32;
    };
    /// The forms in which a buffer exists.
    struct Forms {
        std::optional<BlockId> plain;
        std::vector<Slot> blocked;
        onednn::Layout declared; ///< As the maker of the first blocked form saw it.
    };

    BlockId newBlock(std::size_t bytes, net::BufferId buffer);
    Slot packConstant(net::BufferId buffer, const onednn::Layout& declared, const onednn::Layout& wanted);

    const net::Program& m_program; ///< Only until `allocate`.
    std::vector<Lease> m_bufferLeases;
    dnnl::stream m_stream{onednn::engine()};
    std::vector<Block> m_blocks;
    std::vector<Forms> m_forms;
    int m_threads; ///< For which the scratch has room.
    std::vector<std::pair<dnnl::memory, BlockId>> m_handles;
    std::vector<std::shared_ptr<const void>> m_storage;
    WeightStore m_store;
    std::vector<Action> m_actions;
    std::size_t m_step = 0;
    std::size_t m_arenaBytes = 0;
    std::size_t m_scratchFloats = 0;
    float* m_scratch = nullptr;
};

} // namespace lamina::cpu
