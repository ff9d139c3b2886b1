#pragma once

// Messages go field by field, through cereal. Ensembles also store these bytes, so the encoding must stay.

#include "core/cluster/cluster.h"
#include "kernels/api/error.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <filesystem>
#include <ranges>
#include <span>

namespace lamina {

class Packer : private std::streambuf {
public:
    template <class... Values> Packer& add(const Values&... values) {
        std::ostream stream(this);
        cereal::BinaryOutputArchive{stream}(values...);
        return *this;
    }
    Bytes take() { return std::move(m_bytes); }

private:
    std::streamsize xsputn(const char* first, std::streamsize count) override {
        const auto bytes = std::as_bytes(std::span(first, count));
        // With room to spare, so that a label after a large field does not move it.
        if (const std::size_t size = m_bytes.size() + bytes.size(); size > m_bytes.capacity())
            m_bytes.reserve(size + m_bytes.size() + 64);
        m_bytes.insert(m_bytes.end(), bytes.begin(), bytes.end());
        return count;
    }

    Bytes m_bytes;
};

template <class... Values> Bytes pack(const Values&... values) {
    return Packer().add(values...).take();
}

/// Reads what a Packer wrote, in the same order.
class Unpacker : private std::streambuf {
public:
    struct Archive : cereal::BinaryInputArchive {
        explicit Archive(std::istream& stream) : BinaryInputArchive(stream), source(stream.rdbuf()) {}
        std::streambuf* source;
    };

    explicit Unpacker(Bytes bytes) : m_bytes(std::move(bytes)) {
        char* first = reinterpret_cast<char*>(m_bytes.data());
        setg(first, first, first + m_bytes.size());
    }
    Unpacker(Unpacker&&) = default;
    Unpacker& operator=(Unpacker&&) = default;

    template <class... Values> void read(Values&... values) try {
        std::istream stream(this);
        Archive{stream}(values...);
    } catch (const cereal::Exception&) {
        throw RunError("A message from another process is cut short. All must run the same build of Lamina.");
    }
    template <class Value> Value next() {
        Value value{};
        read(value);
        return value;
    }
    [[nodiscard]] std::size_t size() const { return m_bytes.size(); }

private:
    Bytes m_bytes;
};

} // namespace lamina

namespace cereal {

/// A damaged length is refused before memory is taken for it.
template <class Size> void epilogue(BinaryInputArchive& archive, const SizeTag<Size>& length) {
    if (length.size > static_cast<size_type>(static_cast<lamina::Unpacker::Archive&>(archive).source->in_avail()))
        throw Exception("A length exceeds the message.");
}

/// cereal would copy any byte into it.
inline void load(BinaryInputArchive& archive, bool& flag) {
    unsigned char byte = 0;
    archive.loadBinary(&byte, 1);
    if (byte > 1)
        throw Exception("A flag is neither on nor off.");
    flag = byte == 1;
}

/// It is read as a vector.
template <class Value> void save(BinaryOutputArchive& archive, const std::span<Value>& values) {
    archive(make_size_tag(size_type{values.size()}));
    if constexpr (std::is_arithmetic_v<Value>)
        archive(binary_data(values.data(), values.size_bytes()));
    else
        for (const Value& value : values)
            archive(value);
}

template <class Archive> void serialize(Archive& archive, std::filesystem::path& path) {
    std::string text = path;
    archive(text);
    if constexpr (Archive::is_loading::value)
        path = text;
}

struct AnyField {
    template <class Field> operator Field() const;
};

/// Any plain struct, so that a new field cannot be forgotten. It tries ever more initialisers, to count them.
template <class Archive, class Struct, class... Fields>
    requires(std::is_aggregate_v<Struct> && !std::ranges::range<Struct>)
void serialize(Archive& archive, Struct& whole) {
#define LAMINA_FIELDS(count, ...)                                                                                      \
    else if constexpr (sizeof...(Fields) == (count)) {                                                                 \
        auto& [__VA_ARGS__] = whole;                                                                                   \
        archive(__VA_ARGS__);                                                                                          \
    }
    if constexpr (requires { Struct{Fields{}..., AnyField{}}; })
        serialize<Archive, Struct, Fields..., AnyField>(archive, whole);
    LAMINA_FIELDS(1, a)
    LAMINA_FIELDS(2, a, b)
    LAMINA_FIELDS(3, a, b, c)
    LAMINA_FIELDS(4, a, b, c, d)
    LAMINA_FIELDS(5, a, b, c, d, e)
    LAMINA_FIELDS(6, a, b, c, d, e, f)
    LAMINA_FIELDS(7, a, b, c, d, e, f, g)
    LAMINA_FIELDS(8, a, b, c, d, e, f, g, h)
    LAMINA_FIELDS(9, a, b, c, d, e, f, g, h, i)
#define LAMINA_TEN a, b, c, d, e, f, g, h, i, j
#define LAMINA_TWENTY LAMINA_TEN, k, l, m, n, o, p, q, r, s, t
    LAMINA_FIELDS(10, LAMINA_TEN)
    LAMINA_FIELDS(11, LAMINA_TEN, k)
    LAMINA_FIELDS(12, LAMINA_TEN, k, l)
    LAMINA_FIELDS(13, LAMINA_TEN, k, l, m)
    LAMINA_FIELDS(14, LAMINA_TEN, k, l, m, n)
    LAMINA_FIELDS(15, LAMINA_TEN, k, l, m, n, o)
    LAMINA_FIELDS(16, LAMINA_TEN, k, l, m, n, o, p)
    LAMINA_FIELDS(17, LAMINA_TEN, k, l, m, n, o, p, q)
    LAMINA_FIELDS(18, LAMINA_TEN, k, l, m, n, o, p, q, r)
    LAMINA_FIELDS(19, LAMINA_TEN, k, l, m, n, o, p, q, r, s)
    LAMINA_FIELDS(20, LAMINA_TWENTY)
    LAMINA_FIELDS(21, LAMINA_TWENTY, u)
    LAMINA_FIELDS(22, LAMINA_TWENTY, u, v)
    LAMINA_FIELDS(23, LAMINA_TWENTY, u, v, w)
    LAMINA_FIELDS(24, LAMINA_TWENTY, u, v, w, x)
    LAMINA_FIELDS(25, LAMINA_TWENTY, u, v, w, x, y)
    LAMINA_FIELDS(26, LAMINA_TWENTY, u, v, w, x, y, z)
    LAMINA_FIELDS(27, LAMINA_TWENTY, u, v, w, x, y, z, A)
    LAMINA_FIELDS(28, LAMINA_TWENTY, u, v, w, x, y, z, A, B)
    else static_assert(sizeof(Struct) == 0, "It has too many fields: group some, or add a line above.");
#undef LAMINA_FIELDS
#undef LAMINA_TEN
#undef LAMINA_TWENTY
}

} // namespace cereal
