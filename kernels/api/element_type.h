#pragma once

namespace lamina::net {

/// ONNX's element types, by their numbers.
enum class ElementType {
    Undefined = 0,
    Float32 = 1,
    UInt8 = 2,
    Int8 = 3,
    UInt16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    UInt32 = 12,
    UInt64 = 13,
    BFloat16 = 16,
};

constexpr bool isFloat(ElementType type) {
    using enum ElementType;
    return type == Float32 || type == Float16 || type == Float64 || type == BFloat16;
}

/// Such integers are held in 64 bits, on the host and on every device. Bytes and booleans are held as floating-point
/// numbers, since even half precision has them all.
constexpr bool isWide(ElementType type) {
    using enum ElementType;
    return type == Int16 || type == UInt16 || type == Int32 || type == UInt32 || type == Int64 || type == UInt64;
}

/// False for text, and for types that only ONNX Runtime computes with, such as 8-bit floats.
constexpr bool isNumber(ElementType type) {
    using enum ElementType;
    return isFloat(type) || isWide(type) || type == UInt8 || type == Int8 || type == Bool;
}

} // namespace lamina::net
