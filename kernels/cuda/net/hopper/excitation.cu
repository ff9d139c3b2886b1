// Each block of a cluster has some channels of some of an image's cells. The first layer is linear in their sums, so
// the blocks exchange only their shares of its few outputs, once.
// Cost: the image is read twice, the second time from the cache, and written once.
#include "kernels/cuda/net/any_activation.cuh"
#include "kernels/cuda/net/hopper/excitation.h"
#include "kernels/cuda/net/hopper/instructions.cuh"
#include "kernels/cuda/net/warp_mma.cuh"

#include <bit>

namespace lamina::cuda {
namespace {

using namespace hopper;

constexpr int mostThreads = 512;

struct Slices {
    const void* in;
    void* out;
    const void* weights; ///< For each slice of channels, both layers' as hidden units × channels.
    const void* biases[2];
    net::Activation activations[3];
    int cells;
    int channels;
    int hidden;
    int blockCells;
    Divisor channelParts;
    Divisor packs; ///< In a slice.
    int teamBits;  ///< So many lanes share the total of a channel.
    bool backwards;
};

template <class T> class Block {
    using P = Pack<T>;
    static constexpr int width = P::width;

public:
    __device__ Block(const Slices& slices, char* shared)
        : s(slices), m_length(s.packs.value * width), m_parts(blockDim.x / s.packs.value), m_part(threadIdx.x),
          m_weights(reinterpret_cast<P*>(shared)),
          m_totals(reinterpret_cast<float*>(m_weights + 2 * s.hidden * s.packs.value)), m_partials(m_totals + m_length),
          m_hidden(m_partials + blockDim.x * width), m_shares(m_hidden + s.hidden) {
        m_pack = s.packs.takeRemainder(m_part);
        int cellPart = blockIdx.x;
        m_slice = s.channelParts.takeRemainder(cellPart);
        const int image = s.backwards ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
        const int channel = m_slice * m_length + m_pack * width;
        m_start = (image * s.cells + cellPart * s.blockCells) * s.channels + channel;
        m_cells = channel < s.channels && m_part < m_parts ? min(s.blockCells, s.cells - cellPart * s.blockCells) : 0;
    }

    __device__ void run() {
        arriveInCluster();
        const int packs = 2 * s.hidden * s.packs.value;
        for (int i = threadIdx.x; i < packs; i += blockDim.x)
            copyOrZeros(m_weights + i, static_cast<const P*>(s.weights) + m_slice * packs + i, true);
        commitCopies();
        const int channel = min(m_slice * m_length + int(threadIdx.x >> s.teamBits), s.channels - 1);
        const float gateBias = static_cast<const T*>(s.biases[1])[channel];
        const float hiddenBias = static_cast<const T*>(s.biases[0])[min(int(threadIdx.x), s.hidden - 1)];
        awaitCluster();
        releaseNext();
        awaitInputs();

        float sums[width] = {};
        forCells([&](int /*cell*/, const P& pack) { addScaled(sums, pack, 1); });
        awaitCopies<0>();
        total(sums, [&](float sum) { return sum / float(s.cells); });
        shareHiddenUnits();
        if (threadIdx.x < s.hidden) {
            float unit[1] = {hiddenBias};
            for (int block = 0; block < gridDim.x; ++block)
                unit[0] += m_shares[block * s.hidden + threadIdx.x];
            activateAll(s.activations[0], unit);
            m_hidden[threadIdx.x] = unit[0];
        }
        __syncthreads();
        float gates[width] = {};
#pragma unroll 2
        for (int unit = m_part; unit < s.hidden; unit += m_parts)
            addScaled(gates, m_weights[(s.hidden + unit) * s.packs.value + m_pack], m_hidden[unit]);
        total(gates, [&](float sum) {
            float gate[1] = {sum + gateBias};
            activateAll(s.activations[1], gate);
            return gate[0];
        });
        loadAs<float>(m_totals, m_pack * width, gates);
        forCells([&](int cell, const P& pack) {
            float values[width];
#pragma unroll
            for (int i = 0; i < width; ++i)
                values[i] = float(pack.values[i]) * gates[i];
            applyRamp({.low = s.activations[2].function == net::FnRelu ? 0 : -INFINITY}, values);
            storeAs<T>(s.out, m_start + cell * s.channels, values);
        });
    }

private:
    __device__ static void addScaled(float (&sums)[width], const P pack, float weight) {
#pragma unroll
        for (int i = 0; i < width; ++i)
            sums[i] += float(pack.values[i]) * weight;
    }

    template <class Visit> __device__ void forCells(Visit visit) const {
        constexpr int together = 6;
        const T* in = static_cast<const T*>(s.in) + m_start;
#pragma unroll 1
        for (int first = m_part; first < m_cells; first += together * m_parts) {
            P packs[together];
#pragma unroll
            for (int i = 0; i < together; ++i) {
                const int cell = first + i * m_parts;
                packs[i] = loadOrZeros(reinterpret_cast<const P*>(in + cell * s.channels), cell < m_cells);
            }
#pragma unroll
            for (int i = 0; i < together; ++i)
                if (first + i * m_parts < m_cells)
                    visit(first + i * m_parts, packs[i]);
        }
    }

    /// Adds up the threads' sums for each channel of the slice, and leaves what `finish` makes of them in the totals.
    template <class Finish> __device__ void total(const float (&sums)[width], Finish finish) const {
        storeAs<float>(m_partials, threadIdx.x * width, sums);
        __syncthreads();
        const int team = 1 << s.teamBits;
        const int channel = threadIdx.x >> s.teamBits;
        float sum = 0;
#pragma unroll 4
        for (int part = threadIdx.x & (team - 1); part < m_parts && channel < m_length; part += team)
            sum += m_partials[part * m_length + channel];
        for (int away = team / 2; away > 0; away /= 2)
            sum += __shfl_xor_sync(~0u, sum, away);
        if (channel < m_length && (threadIdx.x & (team - 1)) == 0)
            m_totals[channel] = finish(sum);
        __syncthreads();
    }

    /// Four lanes take this block's share of a hidden unit, and send it to every block.
    __device__ void shareHiddenUnits() const {
        for (int first = 0; first < s.hidden; first += blockDim.x / 4) {
            const int unit = first + threadIdx.x / 4;
            float sum = 0;
            for (int pack = threadIdx.x % 4; pack < s.packs.value && unit < s.hidden; pack += 4) {
                const P weights = m_weights[unit * s.packs.value + pack];
                float means[width];
                loadAs<float>(m_totals, pack * width, means);
#pragma unroll
                for (int i = 0; i < width; ++i)
                    sum += float(weights.values[i]) * means[i];
            }
            sum += __shfl_xor_sync(~0u, sum, 1);
            sum += __shfl_xor_sync(~0u, sum, 2);
            for (int block = threadIdx.x % 4; block < gridDim.x && unit < s.hidden; block += 4)
                storeInBlock(inBlock(sharedAddress(m_shares + blockIdx.x * s.hidden + unit), block), sum);
        }
        meetInCluster();
    }

    const Slices& s;
    int m_length; ///< The channels of a slice.
    int m_parts;
    int m_part;
    int m_pack;
    int m_slice;
    int m_start;
    int m_cells;
    P* m_weights;
    float* m_totals;
    float* m_partials;
    float* m_hidden;
    float* m_shares;
};

template <class T>
__global__ void __launch_bounds__(mostThreads, 2) excitationKernel(const __grid_constant__ Slices s) {
    extern __shared__ __align__(32) char shared[];
    Block<T>(s, shared).run();
}

template <class T> std::shared_ptr<const void> slicedWeights(const Excitation& e, const Slices& s) {
    const int length = s.packs.value * Pack<T>::width;
    std::vector<T> weights(std::size_t(s.channelParts.value) * 2 * s.hidden * length, T(0.f));
    for (int unit = 0; unit < s.hidden; ++unit) {
        for (int c = 0; c < s.channels; ++c) {
            T* place = &weights[(c / length * 2 * s.hidden + unit) * length + c % length];
            place[0] = (*e.narrowing.filters)[unit * s.channels + c];
            place[s.hidden * length] = (*e.widening.filters)[c * e.widening.depth() + unit];
        }
    }
    return keepOnDevice(weights);
}

} // namespace

Candidates excitationCandidates(const Excitation& e) {
    const Gpu& gpu = e.narrowing.gpu;
    const bool half = e.in.storage == net::Storage::Float16;
    const int width = half ? 8 : 4;
    const int images = e.narrowing.rows();
    const int channels = e.narrowing.depth();
    const int hidden = e.narrowing.step.geometry.outChannels;
    if (!gpu.runsHopperCode || channels % width != 0 || images > 65535 ||
        (e.activation.function != net::FnIdentity && e.activation.function != net::FnRelu))
        return {};
    Candidates candidates;
    for (const int blocks : {8, 16, 4, 2}) {
        for (const int threads : {256, mostThreads}) {
            // A slice has a whole line of the cache if it can, since it then shares fewer sectors.
            const int channelParts = std::min(blocks, int(std::bit_floor(unsigned(std::max(1, channels / width / 4)))));
            const int packs = divideUp(channels / width, channelParts);
            const int bytes = 2 * hidden * packs * 16 + ((packs + threads) * width + (blocks + 1) * hidden) * 4;
            if (std::max(hidden, packs * width) > threads || bytes > gpu.sharedBytesPerBlock)
                continue;
            const Slices planned{e.in.data,
                                 e.out.data,
                                 nullptr,
                                 {e.narrowing.io.in[2].data, e.widening.io.in[2].data},
                                 {e.narrowing.step.activation, e.widening.step.activation, e.activation},
                                 e.cells,
                                 channels,
                                 hidden,
                                 divideUp(e.cells, blocks / channelParts),
                                 Divisor(channelParts),
                                 Divisor(packs),
                                 std::min(3, int(std::bit_width(unsigned(threads / (packs * width)))) - 1)};
            const auto build = [=] {
                const auto kernel = half ? excitationKernel<__half> : excitationKernel<float>;
                allowAllSharedMemory(kernel, gpu);
                check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
                      "preparing a kernel");
                const auto weights = half ? slicedWeights<__half>(e, planned) : slicedWeights<float>(e, planned);
                return Kernel{[=](const Lane& lane) {
                    Slices slices = planned;
                    slices.weights = weights.get();
                    slices.backwards = lane.backwards;
                    launch(lane, kernel, {dim3(blocks, images), threads, bytes, blocks}, slices);
                }};
            };
            candidates.push_back(
                {"excitation", std::to_string(blocks) + " blocks of " + std::to_string(threads), build});
        }
    }
    return candidates;
}

} // namespace lamina::cuda
