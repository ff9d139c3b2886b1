// Hopper's barriers, bulk copies and warpgroup products. Addresses are in shared memory.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace lamina::cuda::hopper {

/// True in one lane of the warp. The compiler knows that, and keeps what it does in uniform registers.
__device__ __forceinline__ bool isElected() {
    int elected = 0;
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
    return elected != 0;
}

/// A place in the ring, and the parity of the lap.
struct Cursor {
    int stage = 0;
    int lap = 0;

    __device__ void advance(int stages) {
        if (++stage == stages)
            *this = {0, lap ^ 1};
    }
    __device__ void skip(int steps, int stages) {
        for (stage += steps; stage >= stages; stage -= stages)
            lap ^= 1;
    }
};

/// For one elected thread. Lanes that took one each would be served in turn, with a fence for each.
template <int Count> __device__ __forceinline__ void initialiseBarriers(unsigned first, int arrivals) {
#pragma unroll
    for (int i = 0; i < Count; ++i)
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(first + 8 * i), "r"(arrivals) : "memory");
}

__device__ __forceinline__ void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ __forceinline__ void arriveExpecting(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ __forceinline__ void awaitPhase(unsigned barrier, int parity) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }" ::"r"(
            barrier),
        "r"(parity)
        : "memory");
}

__device__ __forceinline__ void prefetchMap(const CUtensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

__device__ __forceinline__ void loadBox(unsigned to, unsigned barrier, const CUtensorMap& map, int column, int row) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3,%4}], [%2];" ::"r"(
            to),
        "l"(&map), "r"(barrier), "r"(column), "r"(row)
        : "memory");
}

__device__ __forceinline__ void loadBox(unsigned to, unsigned barrier, const CUtensorMap& map, int column, int row,
                                        int slab) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3,%4,%5}], [%2];" ::
            "r"(to),
        "l"(&map), "r"(barrier), "r"(column), "r"(row), "r"(slab)
        : "memory");
}

/// Into the L2 cache.
__device__ __forceinline__ void prefetchBox(const CUtensorMap& map, int column, int row) {
    asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1,%2}];" ::"l"(&map), "r"(column), "r"(row));
}

/// A box of five axes, whole along the middle three.
__device__ __forceinline__ void loadDeepBox(unsigned to, unsigned barrier, const CUtensorMap& map, int first,
                                            int last) {
    asm volatile("cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
                 "{%3,%5,%5,%5,%4}], [%2];" ::"r"(to),
                 "l"(&map), "r"(barrier), "r"(first), "r"(last), "r"(0)
                 : "memory");
}

/// One tap's cell of each window, from the window whose corner is (x, y, image) on.
__device__ __forceinline__ void loadWindows(unsigned to, unsigned barrier, const CUtensorMap& map, int channel,
                                            int3 corner, int tapX, int tapY) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], "
                 "[%1, {%3,%4,%5,%6}], [%2], {%7,%8};" ::"r"(to),
                 "l"(&map), "r"(barrier), "r"(channel), "r"(corner.x), "r"(corner.y), "r"(corner.z),
                 "h"(std::uint16_t(tapX)), "h"(std::uint16_t(tapY))
                 : "memory");
}

__device__ __forceinline__ void storeBox(unsigned from, const CUtensorMap& map, int column, int row) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2,%3}], [%1];" ::"l"(&map), "r"(from),
                 "r"(column), "r"(row)
                 : "memory");
}

__device__ __forceinline__ void storeBox(unsigned from, const CUtensorMap& map, int column, int row, int slab) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2,%3,%4}], [%1];" ::"l"(&map), "r"(from),
                 "r"(column), "r"(row), "r"(slab)
                 : "memory");
}

__device__ __forceinline__ void commitStores() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// After this, the shared memory that this thread's stores came from may be used again.
__device__ __forceinline__ void awaitStoresRead() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/// Shows this thread's writes to shared memory to the copy engine.
__device__ __forceinline__ void fenceForCopies() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void publishBarriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void arriveInCluster() {
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
}

__device__ __forceinline__ void awaitCluster() {
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
}

/// What each thread wrote before it, any in the cluster may read after it.
__device__ __forceinline__ void meetInCluster() {
    asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
}

__device__ __forceinline__ void storeInBlock(unsigned to, float value) {
    asm volatile("st.shared::cluster.f32 [%0], %1;" ::"r"(to), "f"(value) : "memory");
}

__device__ __forceinline__ unsigned inBlock(unsigned address, int rank) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

/// Both addresses are from inBlock.
__device__ __forceinline__ void send(unsigned to, unsigned barrier, const unsigned* words) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%2,%3,%4,%5}, [%1];" ::"r"(to),
        "r"(barrier), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
        : "memory");
}

/// The converse of loadMatrices.
__device__ __forceinline__ void storeMatrices(unsigned address, const unsigned (&words)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address), "r"(words[0]),
                 "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
}

/// Describes swizzled lines of 32, 64 or 128 bytes from an address on, which is given in units of 16 bytes.
__device__ __forceinline__ std::uint64_t matrixAt(unsigned units, int lineBytes) {
    const unsigned swizzle = lineBytes == 128 ? 1 : lineBytes == 64 ? 2 : 3;
    return std::uint64_t(swizzle << 30 | 8 * lineBytes / 16) << 32 | units;
}

__device__ __forceinline__ void beginProducts() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commitProducts() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Unfinished> __device__ __forceinline__ void awaitProducts() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Unfinished) : "memory");
}

// clang-format off
#define SUMS_4(c, i) c(sums[i]), c(sums[i + 1]), c(sums[i + 2]), c(sums[i + 3])
#define SUMS_16(c, i) SUMS_4(c, i), SUMS_4(c, i + 4), SUMS_4(c, i + 8), SUMS_4(c, i + 12)
#define SUMS_32(c, i) SUMS_16(c, i), SUMS_16(c, i + 16)
#define SUMS_48(c, i) SUMS_32(c, i), SUMS_16(c, i + 32)
#define SUMS_64(c, i) SUMS_32(c, i), SUMS_32(c, i + 32)
#define SUMS_96(c, i) SUMS_64(c, i), SUMS_32(c, i + 64)
#define SUMS_128(c, i) SUMS_64(c, i), SUMS_64(c, i + 64)
#define TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define OPERANDS_16 "{" TEN() "%10,%11,%12,%13,%14,%15}, %16, %17"
#define OPERANDS_32 "{" TEN() TEN(1) TEN(2) "%30,%31}, %32, %33"
#define OPERANDS_48 "{" TEN() TEN(1) TEN(2) TEN(3) "%40,%41,%42,%43,%44,%45,%46,%47}, %48, %49"
#define OPERANDS_64 "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60,%61,%62,%63}, %64, %65"
#define OPERANDS_96 "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) "%90,%91,%92,%93,%94,%95}, %96, %97"
#define OPERANDS_128 "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) \
    "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129"
#define PRODUCT(Sum, c, count, shape, tail) \
    __device__ __forceinline__ void multiplyAsync(Sum (&sums)[count], std::uint64_t a, std::uint64_t b) { \
        asm volatile("wgmma.mma_async.sync.aligned." shape " " OPERANDS_##count tail : SUMS_##count(c, 0) : "l"(a), "l"(b)); \
    }
#define PRODUCTS(columns, count) \
    PRODUCT(float, "+f", count, "m64n" #columns "k16.f32.f16.f16", ", 1, 1, 1, 0, 0;") \
    PRODUCT(int, "+r", count, "m64n" #columns "k32.s32.u8.s8", ", 1;")

// sums (64 × columns) += a · bᵀ, over 32 bytes of depth.
PRODUCTS(32, 16)
PRODUCTS(64, 32)
PRODUCTS(96, 48)
PRODUCTS(128, 64)
PRODUCTS(192, 96)
PRODUCTS(256, 128)

#define ROW_PRODUCT(columns, count, operands) \
    __device__ __forceinline__ void multiplyRowsAsync(float (&sums)[count], const unsigned (&a)[4], std::uint64_t b) { \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32.f16.f16 " operands ", 1, 1, 1, 1;" \
                     : SUMS_##count("+f", 0) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)); \
    }

// sums (64 × columns) += a · b, with a in registers, and b as sixteen lines that are each a whole row.
ROW_PRODUCT(32, 16, "{" TEN() "%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19}, %20")
ROW_PRODUCT(64, 32, "{" TEN() TEN(1) TEN(2) "%30,%31}, {%32,%33,%34,%35}, %36")
// clang-format on

/// Keeps the compiler from using a sum before the wait for its products.
__device__ __forceinline__ void holdInPlace(float& sum) {
    asm volatile("" : "+f"(sum)::"memory");
}

__device__ __forceinline__ void holdInPlace(int& sum) {
    asm volatile("" : "+r"(sum)::"memory");
}

} // namespace lamina::cuda::hopper
