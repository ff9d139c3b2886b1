// What a kernel is told about its work, in the subset that C++, CUDA and OpenCL C share. Strides are in elements.
#ifndef LAMINA_NET_STEPS_H
#define LAMINA_NET_STEPS_H

#ifndef __OPENCL_VERSION__
#include "kernels/api/net/sampling.h"
namespace lamina::net {
#endif

/// An elementwise function over strided operands: also every copy, transpose and change of type. Item: an element.
struct MapStep {
    int rank;
    int extent[8];
    int inStride[3][8];
    int outStride[8];
    int outOffset;
    int inputCount;
    enum Combine combine;
    struct Activation activation;
};

enum { MostLinks = 8, ChainPrevious = -1, ChainScalar = -2 };

/// Each source is an input, or the result of the link before, or the scalar in the same place.
struct ChainLink {
    enum Combine combine;
    struct Activation activation;
    int source[3];
    float scalar[3];
};

/// Several maps of real numbers in one. It writes its output in order. Item: an element.
struct ChainStep {
    int rank;
    int extent[8];
    int inStride[4][8];
    int inputCount;
    int linkCount;
    struct ChainLink links[MostLinks];
};

/// The table has, for each index along each axis, an offset into the input or -1. Item: an output element.
struct GatherStep {
    int rank;
    int extent[8];
    int tableStart[8];
    float fill;
    int grain;    ///< 1, 4 or 8: so many elements move together, from and to a multiple of that.
    int outPitch; ///< If not zero, the elements from one row of the output's last axis to the next.
};

/// On outer × length × inner. The table has the indices and input 1 the weights. Item: an output element.
struct InterpolateStep {
    int inLength;
    int outLength;
    int inner;
    int taps;
};

/// On outer × length × inner. Item: a run along `length`.
struct ReduceStep {
    int length;
    int inner;
    enum Fold fold;
};

/// On outer × length × inner. Inputs 1 and 2 may be a scale and a shift along `length`. Item: a run along it.
struct NormaliseStep {
    int length;
    int inner;
    enum Norm norm;
    float epsilon;
    int hasScale;
    /// If not zero, the tensor is outer × length × inner × span, and a run lies along both. normaliseItem does not do
    /// this form.
    int span;
};

/// On outer × channels × inner. Item: an element.
struct LrnStep {
    int channels;
    int inner;
    int size;
    float alpha;
    float beta;
    float bias;
};

/// A dense input and output, both N × C × D × H × W or both N × D × H × W × C.
struct Geometry {
    int batch;
    int inChannels;
    int outChannels;
    int inExtent[3];
    int outExtent[3];
    int channelsLast;
    struct Window window;
};

/// Inputs: x, filters, bias, and the residual if there is one. Item: an output element.
struct ConvStep {
    struct Geometry geometry;
    int groups;
    int filtersChannelsLast;
    int hasResidual;
    struct Activation activation;
    /// As net::Integers: x is UInt8 and the filters Int8, and the scales follow the bias in its buffer. The output is
    /// UInt8 if it has a scale, and otherwise Float32; so is the residual. convItem does not do this form.
    int usesIntegers;
    int zeroPoint;
    float outputScale;
    int outputZeroPoint;
    float residualScale;
    int residualZeroPoint;
    float sumScale;
    int sumZeroPoint;
    /// If not zero, the elements from one cell to the next: that operand is some channels of a wider tensor.
    int inPitch;
    int outPitch;
};

/// The input and output of a maximum may both be UInt8. Item: an output element.
struct PoolStep {
    struct Geometry geometry;
    int average;
    int countPadding;
};

/// Inputs: x (rows × depth), weights (units × depth), bias, and the residual if there is one. Item: an output element.
struct DenseStep {
    int rows;
    int depth;
    int units;
    struct Activation activation;
    int hasResidual;
};

/// (batch × rows × depth) times (batch × depth × columns). Item: an output element.
struct MatMulStep {
    int batch;
    int rows;
    int depth;
    int columns;
};

/// A map with operands of 64 bits, or one that computes in integers. Item: an element.
struct IntegerMapStep {
    struct MapStep map;
    int onIntegers;
    int isUnsigned; ///< Its inputs of 64 bits are.
    struct IntegerType result;
};

/// Takes `count` of the `length` in outer × length × inner. Inputs: x, indices. Item: an output element.
struct IndexStep {
    int length;
    int count;
    int inner;
    int indexStride[3];
};

/// Inputs: updates, indices. The output holds x already. Item: an update if it replaces, and else all along `count`.
struct ScatterStep {
    struct IndexStep index;
    enum Combine combine;
    int isUnsigned;
};

/// As net::Rank. Item: an input element.
struct RankStep {
    int length;
    int inner;
    int count;
    int parts;
    int largest;
    int isUnsigned;
};

/// On outer × length × inner. Item: a run along `length`.
struct ScanStep {
    int length;
    int inner;
    enum Combine combine;
    int exclusive;
    int reverse;
    int onlyTotal; ///< For integers: it reduces the run.
    int isUnsigned;
};

enum { SampledChannels = 8 };

/// Inputs: the maps, with any strides, and the grid. Item: SampledChannels of an output cell; channels come first.
struct SampleStep {
    int axes;
    int channels;
    int cells; ///< Of an output map.
    int extent[3];
    int stride[3];
    int channelStride;
    int imageStride;
    struct Sampling sampling;
};

/// Where each operand of one matrix of an AttentionStep starts. The table is a list of these.
struct AttentionPlaces {
    int query;
    int key;
    int value;
    int bias;
    int out;
};

/// Inputs: q, k, v, and the bias, in Float32, if there is one. All but the bias have a row for each query or key, with
/// the depth along it. There is no item: each back end has its own kernels.
struct AttentionStep {
    int batch;
    int queries;
    int keys;
    int depth;
    int valueDepth;
    int queryPitch;
    int keyPitch;
    int valuePitch;
    int biasPitch;
    int outPitch;
    int hasBias;
    int zeroIfMasked;
    float scale;
    /// Rows lie at no one pitch. After the places, the table then has four numbers for each matrix: where in the table
    /// the offsets of its queries, keys, values and outputs are listed.
    int listsRows;
};

#ifndef __OPENCL_VERSION__
} // namespace lamina::net
#endif
#endif
