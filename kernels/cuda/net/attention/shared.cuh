// Attention is one kernel. A block takes some queries of one matrix through all keys, a tile at a time, and takes the
// softmax as the tiles come, so that no score reaches the memory.
#pragma once

#include "kernels/cuda/net/epilogue.cuh"

namespace lamina::cuda {

template <int Lanes> __device__ float highestOf(float value) {
#pragma unroll
    for (int away = Lanes / 2; away > 0; away /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0u, value, away));
    return value;
}

template <int Lanes> __device__ float shareOf(const net::AttentionStep& s, float total) {
#pragma unroll
    for (int away = Lanes / 2; away > 0; away /= 2)
        total += __shfl_xor_sync(~0u, total, away);
    return total == 0 && s.zeroIfMasked ? 0 : 1 / total;
}

template <class T> struct Rows {
    T* first;
    const int* offsets; ///< Null if the pitch tells them.
    int pitch;

    __device__ T* operator[](int row) const { return first + (offsets ? __ldg(offsets + row) : row * pitch); }
};

/// One matrix's operands.
template <class T> struct Head {
    __device__ Head(const net::AttentionStep& s, const Binding& io, int matrix) {
        constexpr int placeNumbers = sizeof(net::AttentionPlaces) / sizeof(int);
        const auto at = reinterpret_cast<const net::AttentionPlaces*>(io.table)[matrix];
        const auto list = [&](int operand) {
            return s.listsRows ? io.table + io.table[s.batch * placeNumbers + matrix * 4 + operand] : nullptr;
        };
        query = {static_cast<const T*>(io.in[0].data) + at.query, list(0), s.queryPitch};
        key = {static_cast<const T*>(io.in[1].data) + at.key, list(1), s.keyPitch};
        value = {static_cast<const T*>(io.in[2].data) + at.value, list(2), s.valuePitch};
        out = {static_cast<T*>(io.out.data) + at.out, list(3), s.outPitch};
        biasStart = at.bias;
    }

    Rows<const T> query, key, value;
    Rows<T> out;
    int biasStart;
};

} // namespace lamina::cuda
