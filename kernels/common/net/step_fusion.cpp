#include "kernels/common/net/step_fusion.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace lamina::net {
namespace {

/// An operand of a map that writes its output in order.
struct Operand {
    BufferId buffer = 0;
    int offset = 0;
    std::vector<int> extents;
    std::vector<int> strides;

    /// How far the operand moves when the output moves by `elements`, which no axis divides unevenly.
    [[nodiscard]] int strideAt(int elements) const {
        for (std::size_t axis = extents.size(); axis-- > 0; elements /= extents[axis])
            if (elements < extents[axis])
                return elements * strides[axis];
        return 0;
    }
    /// The numbers of output elements at which the operand jumps.
    [[nodiscard]] std::set<int> breaks() const {
        std::set<int> result;
        int elements = 1;
        for (std::size_t axis = extents.size(); axis-- > 1;)
            if (elements *= extents[axis]; strides[axis - 1] != strides[axis] * extents[axis])
                result.insert(elements);
        return result;
    }
    [[nodiscard]] bool isInOrder() const { return offset == 0 && breaks().empty() && strides.back() == 1; }
};

struct Chain {
    std::vector<Operand> operands;
    std::vector<ChainLink> links;
};

class StepFuser {
public:
    explicit StepFuser(Program program)
        : m_program(std::move(program)), m_reads(m_program.buffers.size()), m_writers(m_program.buffers.size()) {
        for (std::size_t index = 0; index < m_program.steps.size(); ++index) {
            m_writers[m_program.steps[index].output].push_back(index);
            for (const BufferId input : m_program.steps[index].inputs)
                ++m_reads[input];
        }
        for (const BufferId output : m_program.outputs)
            ++m_reads[output];
    }

    Program run() && {
        for (const auto rule : {&StepFuser::joinProduct, &StepFuser::joinChain})
            for (Step& step : m_program.steps)
                for (std::size_t input = 0; input < mostInputs; ++input)
                    while ((this->*rule)(step, input)) {
                    }
        std::erase_if(m_program.steps, [](const Step& step) { return step.items == 0; });
        std::vector<bool> read(m_program.buffers.size());
        for (const BufferId output : m_program.outputs)
            read[output] = true;
        for (const Step& step : m_program.steps)
            for (const BufferId input : step.inputs)
                read[input] = true;
        for (const BufferId id : m_dropped)
            if (!read[id])
                m_program.buffers[id] = {};
        return std::move(m_program);
    }

private:
    static constexpr std::size_t mostInputs = 4;

    [[nodiscard]] Storage storageOf(BufferId id) const { return m_program.buffers[id].storage; }
    [[nodiscard]] bool holdsReals(BufferId id) const {
        return storageOf(id) == Storage::Float32 || storageOf(id) == Storage::Float16;
    }

    /// Nothing unless the step maps real numbers to all of its output, in order, and transposes none of them.
    [[nodiscard]] std::optional<Chain> chainOf(const Step& step) const {
        if (step.items == 0 || step.writesPart || m_writers[step.output].size() > 1 || !holdsReals(step.output) ||
            !std::ranges::all_of(step.inputs, [this](BufferId input) { return holdsReals(input); }))
            return {};
        Chain chain;
        const auto take = [&](const auto& s) {
            for (std::size_t k = 0; k < step.inputs.size(); ++k)
                chain.operands.push_back({step.inputs[k],
                                          step.inOffsets.at(k),
                                          {s.extent, s.extent + s.rank},
                                          {s.inStride[k], s.inStride[k] + s.rank}});
        };
        if (const auto* map = std::get_if<MapStep>(&step.kind)) {
            take(*map);
            chain.links = {{map->combine, map->activation, {0, std::min(1, map->inputCount - 1), map->inputCount - 1}}};
        } else if (const auto* links = std::get_if<ChainStep>(&step.kind)) {
            take(*links);
            chain.links.assign(links->links, links->links + links->linkCount);
        }
        const auto transposes = [](const Operand& operand) { return operand.strides.back() > 1; };
        return chain.links.empty() || std::ranges::any_of(chain.operands, transposes) ? std::nullopt
                                                                                      : std::optional(chain);
    }

    /// The step that makes an operand, if the chain alone reads that, and reads all of it in order.
    Step* feederOf(const Step& step, const Chain& chain, std::size_t input) {
        if (input >= chain.operands.size())
            return nullptr;
        const BufferId id = chain.operands[input].buffer;
        const auto inOrder = [id](const Operand& operand) { return operand.buffer == id && operand.isInOrder(); };
        const bool alone = std::ranges::count_if(chain.operands, inOrder) == m_reads[id];
        return alone && m_writers[id].size() == 1 && m_program.buffers[id].count == step.items
                   ? &m_program.steps[m_writers[id][0]]
                   : nullptr;
    }

    /// The feeder's work is now done by its reader.
    void retire(Step& feeder) {
        m_dropped.push_back(feeder.output);
        feeder.items = 0;
    }

    /// An operand's value for each of the channels that lie last, if it is a constant that varies with nothing else.
    [[nodiscard]] std::optional<std::vector<float>> perChannel(const Operand& operand, int channels) const {
        const auto& constant = m_program.buffers[operand.buffer].constant;
        if (!constant || operand.offset != 0)
            return {};
        if (constant->size() == 1)
            return std::vector(channels, constant->front());
        const bool along =
            std::ssize(*constant) == channels && operand.strides.back() == 1 && operand.extents.back() == channels;
        return along ? std::optional(*constant) : std::nullopt;
    }

    /// The constant has a row for each term.
    void changeConstant(BufferId& id, std::span<const float> terms, Combine how) {
        Buffer changed = m_program.buffers[id];
        auto values = std::make_shared<std::vector<float>>(*changed.constant);
        const std::size_t row = values->size() / terms.size();
        for (std::size_t k = 0; k < terms.size(); ++k)
            for (float& value : std::span(*values).subspan(k * row, row))
                value = how == CombineMul ? value * terms[k] : value + terms[k];
        changed.constant = std::move(values);
        m_dropped.push_back(std::exchange(id, m_program.buffers.size()));
        m_program.buffers.push_back(std::move(changed));
        m_reads.push_back(1);
        m_writers.emplace_back();
    }

    /// Makes a product, which has no activation, also do a map's combining of its output, which is operand `side`.
    bool absorb(Step& product, int channels, const Chain& map, std::size_t side) {
        const Combine how = map.links[0].combine;
        if (how == TakeFirst)
            return true;
        if (product.inputs.size() > 3 || side > 1 || m_reads[product.output] > 1 ||
            (how != CombineAdd && how != CombineMul && how != CombineMulAdd))
            return false;
        const Operand& addend = map.operands[how == CombineMulAdd ? 2 : 1 - side];
        const auto scale = how == CombineAdd ? std::nullopt : perChannel(map.operands[1 - side], channels);
        const auto shift = how == CombineMul ? std::nullopt : perChannel(addend, channels);
        const bool residual = how != CombineMul && !shift;
        if ((how != CombineAdd && !scale) ||
            (residual &&
             (!addend.isInOrder() || m_program.buffers[addend.buffer].count != product.items ||
              m_program.buffers[addend.buffer].constant || storageOf(addend.buffer) != storageOf(product.output))))
            return false;
        for (std::size_t input = 1; scale && input < 3; ++input)
            changeConstant(product.inputs[input], *scale, CombineMul);
        if (shift)
            changeConstant(product.inputs[2], *shift, CombineAdd);
        if (residual)
            product.inputs.push_back(addend.buffer);
        return true;
    }

    bool joinProduct(Step& step, std::size_t input) {
        const std::optional<Chain> map = chainOf(step);
        Step* feeder = map ? feederOf(step, *map, input) : nullptr;
        if (!feeder || feeder->exact || storageOf(feeder->output) != storageOf(step.output))
            return false;
        Step fused = *feeder;
        const auto join = [&](auto& product, int channels) {
            if (product.activation.function != FnIdentity || !absorb(fused, channels, *map, input))
                return false;
            product.activation = map->links[0].activation;
            product.hasResidual = fused.inputs.size() > 3;
            return true;
        };
        auto* conv = std::get_if<ConvStep>(&fused.kind);
        auto* dense = std::get_if<DenseStep>(&fused.kind);
        if (!(dense && join(*dense, dense->units)) &&
            !(conv && !conv->usesIntegers && conv->geometry.channelsLast && join(*conv, conv->geometry.outChannels)))
            return false;
        retire(*feeder);
        m_dropped.insert(m_dropped.end(), step.inputs.begin(), step.inputs.end());
        fused.output = step.output;
        fused.doesLaterNodes = true;
        step = std::move(fused);
        return true;
    }

    /// Appends a link of another chain. Scalars become part of it, and operands that are alike are read once.
    void append(Chain& chain, ChainLink link, const Chain& from, std::optional<BufferId> previous) const {
        for (int k = 0; k < 3; ++k) {
            int& source = link.source[k];
            if (source < 0)
                continue;
            const Operand& operand = from.operands[source];
            const Buffer& buffer = m_program.buffers[operand.buffer];
            const auto same = std::ranges::find_if(chain.operands, [&](const Operand& other) {
                return other.buffer == operand.buffer && other.offset == operand.offset &&
                       ((other.isInOrder() && operand.isInOrder()) ||
                        (other.extents == operand.extents && other.strides == operand.strides));
            });
            if (operand.buffer == previous) {
                source = ChainPrevious;
            } else if (buffer.constant && buffer.count == 1) {
                source = ChainScalar;
                link.scalar[k] = buffer.constant->front();
            } else if (source = int(same - chain.operands.begin()); same == chain.operands.end()) {
                chain.operands.push_back(operand);
            }
        }
        chain.links.push_back(link);
    }

    /// Nothing if it is too long, or if its operands have no axes in common.
    static std::optional<ChainStep> stepOf(const Chain& chain, int items) {
        std::set<int> breaks{items};
        for (const Operand& operand : chain.operands)
            breaks.merge(operand.breaks());
        if (chain.operands.empty() || chain.operands.size() > mostInputs || chain.links.size() > MostLinks ||
            breaks.size() > maxRank)
            return {};
        ChainStep step{
            .rank = int(breaks.size()), .inputCount = int(chain.operands.size()), .linkCount = int(chain.links.size())};
        std::ranges::copy(chain.links, step.links);
        int elements = 1;
        int axis = step.rank;
        for (const int next : breaks) {
            if (next % elements != 0)
                return {};
            step.extent[--axis] = next / elements;
            for (int k = 0; k < step.inputCount; ++k)
                step.inStride[k][axis] = merged(chain.operands[k]).strideAt(elements);
            elements = next;
        }
        return step;
    }

    /// The same operand, with one axis between each two breaks.
    static Operand merged(Operand operand) {
        for (std::size_t axis = operand.extents.size(); axis-- > 1;) {
            if (operand.strides[axis - 1] != operand.strides[axis] * operand.extents[axis])
                continue;
            operand.extents[axis] *= operand.extents[axis - 1];
            operand.extents.erase(operand.extents.begin() + std::ptrdiff_t(axis) - 1);
            operand.strides.erase(operand.strides.begin() + std::ptrdiff_t(axis) - 1);
        }
        return operand;
    }

    bool joinChain(Step& step, std::size_t input) {
        const std::optional<Chain> after = chainOf(step);
        Step* feeder = after ? feederOf(step, *after, input) : nullptr;
        const std::optional<Chain> before = feeder ? chainOf(*feeder) : std::nullopt;
        if (!before)
            return false;
        Chain chain;
        for (const ChainLink& link : before->links)
            append(chain, link, *before, {});
        for (const ChainLink& link : after->links) {
            // Only the next link sees a result.
            const auto readsFeeder = [&](int source) {
                return source >= 0 && after->operands[source].buffer == feeder->output;
            };
            if (&link != after->links.data() && std::ranges::any_of(link.source, readsFeeder))
                return false;
            append(chain, link, *after, feeder->output);
        }
        const std::optional<ChainStep> joined = stepOf(chain, step.items);
        if (!joined)
            return false;
        for (const Step* old : {&step, feeder}) {
            for (const BufferId id : old->inputs) {
                --m_reads[id];
                m_dropped.push_back(id);
            }
        }
        retire(*feeder);
        step.kind = *joined;
        step.inputs.clear();
        for (const Operand& operand : chain.operands) {
            step.inOffsets.at(step.inputs.size()) = operand.offset;
            ++m_reads[step.inputs.emplace_back(operand.buffer)];
        }
        return true;
    }

    Program m_program;
    std::vector<int> m_reads;
    std::vector<std::vector<std::size_t>> m_writers;
    std::vector<BufferId> m_dropped; ///< Those that may have lost their last reader.
};

} // namespace

Program fuseSteps(Program program) {
    return StepFuser(std::move(program)).run();
}

} // namespace lamina::net
