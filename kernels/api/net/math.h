// Scalar arithmetic of networks, in the subset that C++, CUDA and OpenCL C share.
#ifndef LAMINA_NET_MATH_H
#define LAMINA_NET_MATH_H

#ifdef __OPENCL_VERSION__
#define NET_FUNCTION static inline
#define NET_GENERIC
typedef NET_REAL Real; // A compiler option: float, or a vector of floats.
#else
#include <math.h>
#ifdef __CUDACC__
#define NET_FUNCTION __device__ __forceinline__
#else
#define NET_FUNCTION inline
#endif
#define NET_GENERIC template <class Real>
namespace lamina::net {
#endif

// clang-format off
enum Function {
    FnIdentity, FnRelu, FnLeakyRelu, FnClip, FnLinear, FnSigmoid, FnTanh, FnHardSigmoid, FnHardSwish, FnSilu, FnGelu,
    FnGeluTanh, FnElu, FnSelu, FnCelu, FnSoftplus, FnSoftsign, FnMish, FnThreshold, FnShrink, FnExp, FnLog, FnSqrt,
    FnSquare, FnReciprocal, FnAbs, FnErf, FnFloor, FnCeil, FnRound, FnTrunc, FnSign, FnIsZero, FnSin, FnCos, FnAtan,
    FnLog1p, FnExpm1,
};

enum Combine {
    TakeFirst, CombineAdd, CombineSub, CombineMul, CombineDiv, CombinePow, CombineMin, CombineMax, CombinePRelu,
    CombineFmod, CombineMod, CombineEqual, CombineUnequal, CombineLess, CombineLessOrEqual,
    CombineMulAdd, CombineSelect, CombineQuantise, CombineDequantise, CombineQuantiseWrapping,
};

enum Fold { FoldSum, FoldMean, FoldProduct, FoldMax, FoldMin, FoldArgMax, FoldArgMaxLast };

enum Norm { NormSoftmax, NormLogSoftmax, NormStandard, NormRootMeanSquare };
// clang-format on

/// A function of one value. All zeros is the identity.
struct Activation {
    enum Function function;
    float alpha;
    float beta;
};

struct IntegerType {
    int bits;
    int isSigned;
};

NET_GENERIC NET_FUNCTION Real clampTo(Real x, Real low, Real high) {
    const Real raised = x < low ? low : x;
    return raised > high ? high : raised;
}

NET_GENERIC NET_FUNCTION Real softplus(Real x) {
    return x > 20 ? x : log1p(exp(x));
}

NET_GENERIC NET_FUNCTION Real activate(struct Activation activation, Real x) {
    const Real alpha = activation.alpha;
    const Real beta = activation.beta;
    const Real zero = 0;
    const Real one = 1;
    switch (activation.function) {
    case FnIdentity: return x;
    case FnRelu: return x < 0 ? zero : x;
    case FnLeakyRelu: return x < 0 ? alpha * x : x;
    case FnClip: return clampTo(x, alpha, beta);
    case FnLinear: return alpha * x + beta;
    case FnSigmoid: return 1 / (1 + exp(-x));
    case FnTanh: return tanh(x);
    case FnHardSigmoid: return clampTo(alpha * x + beta, zero, one);
    case FnHardSwish: return x * clampTo(x / 6 + 0.5f, zero, one);
    case FnSilu: return x / (1 + exp(-x));
    case FnGelu: return 0.5f * x * (1 + erf(x * 0.70710678f));
    case FnGeluTanh: return 0.5f * x * (1 + tanh(0.79788456f * (x + 0.044715f * x * x * x)));
    case FnElu: return x < 0 ? alpha * expm1(x) : x;
    case FnSelu: return beta * (x < 0 ? alpha * expm1(x) : x);
    case FnCelu: return x < 0 ? alpha * expm1(x / alpha) : x;
    case FnSoftplus: return softplus(x);
    case FnSoftsign: return x / (1 + fabs(x));
    case FnMish: return x * tanh(softplus(x));
    case FnThreshold: return x > alpha ? x : zero;
    case FnShrink: return x < -alpha ? x + beta : x > alpha ? x - beta : zero;
    case FnExp: return exp(x);
    case FnLog: return log(x);
    case FnSqrt: return sqrt(x);
    case FnSquare: return x * x;
    case FnReciprocal: return 1 / x;
    case FnAbs: return fabs(x);
    case FnErf: return erf(x);
    case FnFloor: return floor(x);
    case FnCeil: return ceil(x);
    case FnRound: return rint(x);
    case FnTrunc: return trunc(x);
    case FnSign: return x > 0 ? one : x < 0 ? -one : zero;
    case FnIsZero: return x == 0 ? one : zero;
    case FnSin: return sin(x);
    case FnCos: return cos(x);
    case FnAtan: return atan(x);
    case FnLog1p: return log1p(x);
    case FnExpm1: return expm1(x);
    }
    return x;
}

/// PipeCNN's way to add a bias to a rounded sum: not at all if the sum is outside int8, and else modulo 256.
NET_GENERIC NET_FUNCTION Real addWrapping(Real sum, Real bias) {
    const Real zero = 0;
    const Real wrapped = sum + bias - 256 * floor((sum + bias + 128) / 256);
    return sum > 127 ? zero + 127 : sum < -128 ? zero - 128 : wrapped;
}

/// It has the sign of `b`.
NET_GENERIC NET_FUNCTION Real floorRemainder(Real a, Real b) {
    const Real rest = fmod(a, b);
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

NET_GENERIC NET_FUNCTION Real combine(enum Combine how, Real a, Real b, Real c) {
    const Real zero = 0;
    const Real one = 1;
    switch (how) {
    case TakeFirst: return a;
    case CombineAdd: return a + b;
    case CombineSub: return a - b;
    case CombineMul: return a * b;
    case CombineDiv: return a / b;
    case CombinePow: return pow(a, b);
    case CombineMin: return b < a ? b : a;
    case CombineMax: return b > a ? b : a;
    case CombinePRelu: return a < 0 ? a * b : a;
    case CombineFmod: return fmod(a, b);
    case CombineMod: return floorRemainder(a, b);
    case CombineEqual: return a == b ? one : zero;
    case CombineUnequal: return a != b ? one : zero;
    case CombineLess: return a < b ? one : zero;
    case CombineLessOrEqual: return a <= b ? one : zero;
    case CombineMulAdd: return a * b + c;
    case CombineSelect: return a != 0 ? b : c;
    case CombineQuantise: return rint(a / b) + c;
    case CombineDequantise: return (a - c) * b;
    case CombineQuantiseWrapping: return addWrapping(rint(a / b), c);
    }
    return a;
}

/// A sliding window over depth, height and width. Tensors with fewer spatial axes use the last entries.
struct Window {
    int size[3];
    int stride[3];
    int dilation[3];
    int padBefore[3];
    int padAfter[3];
};

#ifndef __OPENCL_VERSION__
} // namespace lamina::net
#endif
#endif
