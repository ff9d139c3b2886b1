#pragma once

#include "core/cluster/cluster.h"
#include "kernels/api/error.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace lamina {

/// Sent as its bytes: the ranks run one build on one kind of processor.
template <class Value>
concept PlainValue = std::is_trivially_copyable_v<Value> && !std::ranges::view<Value> && !std::is_pointer_v<Value>;

/// Writes a message of plain values, and of strings, vectors and spans of anything that it can write.
class Packer {
public:
    template <class... Values> Packer& add(const Values&... values) {
        (put(values), ...);
        return *this;
    }
    Bytes take() { return std::move(m_bytes); }

private:
    void append(std::span<const std::byte> bytes) {
        const std::size_t end = m_bytes.size();
        m_bytes.resize(end + bytes.size());
        std::ranges::copy(bytes, m_bytes.data() + end);
    }

    template <class Value> void put(const Value& value) {
        if constexpr (PlainValue<Value>) {
            append(std::as_bytes(std::span(&value, 1)));
        } else {
            put(value.size());
            if constexpr (PlainValue<typename Value::value_type>)
                append(std::as_bytes(std::span(value)));
            else
                for (const auto& element : value)
                    put(element);
        }
    }

    Bytes m_bytes;
};

template <class... Values> Bytes pack(const Values&... values) {
    return Packer().add(values...).take();
}

/// Reads what a Packer wrote, in the same order.
class Unpacker {
public:
    explicit Unpacker(Bytes bytes) : m_bytes(std::move(bytes)) {}

    template <class... Values> void read(Values&... values) { (get(values), ...); }
    template <class Value> Value next() {
        Value value{};
        get(value);
        return value;
    }

private:
    void requireLeft(std::size_t bytes) const {
        if (bytes > m_bytes.size() - m_offset)
            throw RunError("A message from another rank is cut short. All ranks must run the same build of Lamina.");
    }

    void copyTo(std::span<std::byte> place) {
        requireLeft(place.size());
        std::ranges::copy(std::span(m_bytes).subspan(m_offset, place.size()), place.data());
        m_offset += place.size();
    }

    template <class Value> void get(Value& value) {
        if constexpr (PlainValue<Value>) {
            copyTo(std::as_writable_bytes(std::span(&value, 1)));
        } else {
            const auto count = next<std::size_t>();
            requireLeft(count);
            value.resize(count);
            if constexpr (PlainValue<typename Value::value_type>)
                copyTo(std::as_writable_bytes(std::span(value)));
            else
                for (auto& element : value)
                    get(element);
        }
    }

    Bytes m_bytes;
    std::size_t m_offset = 0;
};

} // namespace lamina
