// What the host and the pipeline agree on, in the subset that C++ and OpenCL C share.
// A map is int8 or int32, laid out image × row × column × channel, with each pixel padded to whole vectors.
#ifndef LAMINA_LAYER_TABLE_H
#define LAMINA_LAYER_TABLE_H

#ifdef __cplusplus
namespace lamina::fpga {
#endif

enum {
    TableVersion = 1, ///< An image that was compiled from another version of this file is refused.
    TileOutputs = 4,  ///< Winograd's F(4, 3) makes four neighbours in a row
    TileInputs = 6,   ///< from six products.
    PoolSize = 3,     ///< The largest window of one pooling pass.
    PoolWidth = 1024, ///< The widest pooled row.
    LrnSize = 7,      ///< The most channels that LRN sums over.
    Magnitudes = 129, ///< Of an int8.
    LinkBytes = 32,   ///< Cross a cable at once.
};

enum Finish { FinishNothing, FinishDivide, FinishLrn, FinishLrnWide };

/// The buffer build's places in its scratch buffer, which starts with their offsets in this order.
enum Place {
    PlaceJob,
    PlaceDone,
    PlaceOperands,
    PlaceFilters,
    PlaceSums,
    PlaceRounded,
    PlacePooled,
    PlaceFinished,
    PlaceLineCache,
    PlaceFilterCache,
    PlacePoolLines,
    PlaceCount
};

/// What the emulator's kernels share with the host while they run.
enum Status { StatusAbort, StatusHeartbeat };

/// What the `describe` kernel writes.
enum Trait { TraitVersion, TraitVec, TraitLanes, TraitWinograd, TraitFilterCache, TraitLineCache, TraitCount };

/// A window that slides along one axis.
struct Slide {
    int inputs;
    int outputs;
    int taps;
    int stride;
    int dilation;
    int pad; ///< Before the first input.
};

/// One pass through the pipeline. Every pass is a convolution: one that only pools, adds or copies has filters of 1.
struct Row {
    int images;
    int source;      ///< In vectors, as is
    int sourcePitch; ///< the distance between its pixels.
    struct Slide y;
    struct Slide x; ///< With `winograd`, over tiles.
    int winograd;
    int width; ///< Of the convolution's result.
    int maps;
    int mapsPerGroup;
    int channelsPerGroup;
    int filters;   ///< In words of LANE_NUM × VEC_SIZE.
    int constants; ///< LRN's limits, if any; then for each block its lanes' biases, and their wrapping biases.

    int sumShift;      ///< To the left, before the bias is added.
    int residual;      ///< In bytes; negative for none. It has the source's pitch.
    int residualShift; ///< To the left.
    int shift;         ///< To the right, with ties to even; to the left if negative.
    int wraps;
    int low;
    int high;

    struct Slide poolY;
    struct Slide poolX;

    int finish;
    int divisor;
    int haloBefore; ///< The lanes that only hold LRN's neighbours.
    int haloAfter;

    int target; ///< In elements, as is its pitch.
    int targetPitch;
    int wide; ///< The target is int32.
};

/// The maps of a row that the lanes compute at once, and the vectors of each pixel that they read.
struct Block {
    int firstMap;
    int maps;
    int firstVector;
    int vectors;
};

/// What the controller hands to each kernel.
struct Job {
    struct Row row;
    struct Block block;
    int firstImage;
    int images;
    int filters;
    int biases;
    int endsRow;
    int endsLaunch;
};

static inline int lesser(int a, int b) {
    return a < b ? a : b;
}

static inline int greater(int a, int b) {
    return a > b ? a : b;
}

static inline int mapsPerBlock(const struct Row* row, int lanes) {
    return lanes - row->haloBefore - row->haloAfter;
}

/// A block reads the channels of every group that it has a map of. Its filters are zero where they do not apply.
static inline struct Block blockAt(const struct Row* row, int firstMap, int vec, int lanes) {
    struct Block block;
    block.firstMap = firstMap;
    block.maps = lesser(mapsPerBlock(row, lanes), row->maps - firstMap);
    const int firstGroup = greater(firstMap - row->haloBefore, 0) / row->mapsPerGroup;
    const int lastGroup = (lesser(firstMap + block.maps + row->haloAfter, row->maps) - 1) / row->mapsPerGroup;
    block.firstVector = firstGroup * row->channelsPerGroup / vec;
    block.vectors = ((lastGroup + 1) * row->channelsPerGroup + vec - 1) / vec - block.firstVector;
    return block;
}

/// In memory a block's filters lie row × vector × column, untransformed.
static inline int storedWords(const struct Row* row, const struct Block* block) {
    return row->y.taps * block->vectors * (row->winograd ? 3 : row->x.taps);
}

/// The array's cycles for one place of the window.
static inline int cyclesPerPlace(const struct Row* row, const struct Block* block) {
    return row->y.taps * block->vectors * row->x.taps;
}

/// Whether the rows under the window fit a line cache of so many vectors.
static inline int keepsRows(const struct Row* row, const struct Block* block, int vectors) {
    return row->y.dilation == 1 && row->x.dilation == 1 && row->y.taps * row->x.inputs * block->vectors <= vectors;
}

static inline int limitCount(const struct Row* row) {
    return row->finish == FinishLrn ? Magnitudes * Magnitudes : 0;
}

/// The padded extent that pooling walks over.
static inline int scanned(const struct Slide* pool) {
    return greater((pool->outputs - 1) * pool->stride + pool->taps, pool->pad + pool->inputs);
}

#ifdef __cplusplus
} // namespace lamina::fpga
#endif
#endif
