// Integer arithmetic of networks, in the subset that C++, CUDA and OpenCL C share. It overflows as C's unsigned
// numbers do, and a division by zero gives zero.
#ifndef LAMINA_NET_INTEGER_MATH_H
#define LAMINA_NET_INTEGER_MATH_H

#ifdef __OPENCL_VERSION__
typedef long Integer;
typedef ulong Unsigned;
#else
#include "kernels/api/net/math.h"

#include <cstdint>
namespace lamina::net {
using Integer = std::int64_t;
using Unsigned = std::uint64_t;
#endif

/// What is left of a number in a narrower type.
NET_FUNCTION Integer wrapInteger(Integer x, struct IntegerType type) {
    const int spare = 64 - type.bits;
    const Unsigned raised = (Unsigned)x << spare;
    return type.isSigned ? (Integer)raised >> spare : (Integer)(raised >> spare);
}

/// Towards zero. NaN is zero, and what 64 bits cannot hold is the nearest that they can.
NET_FUNCTION Integer toInteger(float x, bool isUnsigned) {
    const Unsigned top = (Unsigned)1 << 63;
    if (x >= 0x1p63f)
        return (Integer)(!isUnsigned ? top - 1 : x < 0x1p64f ? (Unsigned)x : ~(Unsigned)0);
    return x > -0x1p63f ? (Integer)x : x < 0 ? (Integer)top : 0;
}

NET_FUNCTION float toReal(Integer x, bool isUnsigned) {
    return isUnsigned ? (float)(Unsigned)x : (float)x;
}

NET_FUNCTION bool isLess(Integer a, Integer b, bool isUnsigned) {
    return isUnsigned ? (Unsigned)a < (Unsigned)b : a < b;
}

NET_FUNCTION Integer quotient(Integer a, Integer b, bool isUnsigned) {
    if (b == 0)
        return 0;
    return isUnsigned ? (Integer)((Unsigned)a / (Unsigned)b) : b == -1 ? (Integer)(0 - (Unsigned)a) : a / b;
}

NET_FUNCTION Integer integerPower(Integer base, Integer exponent, bool isUnsigned) {
    if (!isUnsigned && exponent < 0 && base != 1 && base != -1)
        return 0;
    Unsigned result = 1;
    for (Unsigned square = base, rest = exponent; rest != 0; rest >>= 1, square *= square)
        result *= (rest & 1) != 0 ? square : 1;
    return (Integer)result;
}

/// `isUnsigned` is for UInt64 alone: every other type has its true value in 64 signed bits.
NET_FUNCTION Integer combineIntegers(enum Combine how, Integer a, Integer b, Integer c, bool isUnsigned) {
    const Unsigned product = (Unsigned)a * (Unsigned)b;
    switch (how) {
    case CombineAdd: return (Integer)((Unsigned)a + (Unsigned)b);
    case CombineSub: return (Integer)((Unsigned)a - (Unsigned)b);
    case CombineMul: return (Integer)product;
    case CombineDiv: return quotient(a, b, isUnsigned);
    case CombinePow: return integerPower(a, b, isUnsigned);
    case CombineMin: return isLess(b, a, isUnsigned) ? b : a;
    case CombineMax: return isLess(a, b, isUnsigned) ? b : a;
    case CombinePRelu: return isLess(a, 0, isUnsigned) ? (Integer)product : a;
    case CombineFmod:
    case CombineMod: {
        const Integer rest = b == 0 ? 0 : (Integer)((Unsigned)a - (Unsigned)quotient(a, b, isUnsigned) * (Unsigned)b);
        return how == CombineMod && !isUnsigned && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case CombineEqual: return a == b;
    case CombineUnequal: return a != b;
    case CombineLess: return isLess(a, b, isUnsigned);
    case CombineLessOrEqual: return !isLess(b, a, isUnsigned);
    case CombineMulAdd: return (Integer)(product + (Unsigned)c);
    case CombineSelect: return a != 0 ? b : c;
    default: return a;
    }
}

#ifndef __OPENCL_VERSION__
} // namespace lamina::net
#endif
#endif
