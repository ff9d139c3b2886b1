#pragma once

#include "kernels/common/image/task.h"

#include <algorithm>
#include <map>
#include <span>

namespace lamina::image {

/// The most threads in a team that decodes a JPEG's bits.
inline constexpr int mostTeamThreads = 1024;

/// Some of a batch's images, laid out to cross to a device in one copy. They must outlive it.
class Pack {
public:
    /// Takes images from row `first` on, until they need `mostBytes` on the device.
    Pack(std::span<const InputRow> rows, std::size_t first, std::size_t mostBytes);

    /// The row after its last.
    [[nodiscard]] std::size_t end() const { return m_end; }
    /// Those that it has, one for each task.
    [[nodiscard]] const std::vector<std::size_t>& rows() const { return m_rows; }
    [[nodiscard]] std::size_t packedBytes() const { return m_packed.bytes; }
    [[nodiscard]] std::size_t zeroedBytes() const { return m_zeroed.bytes; }
    [[nodiscard]] std::size_t deviceBytes() const { return m_packed.bytes + m_zeroed.bytes + m_scratch.bytes; }

    void write(std::byte* packed) const;
    /// Within `deviceBytes`, which start with what was packed.
    [[nodiscard]] Memory memoryAt(std::byte* device, float* input) const;

    /// Of any one image.
    [[nodiscard]] int mostPieces() const;
    template <class Step> [[nodiscard]] int mostItems() const {
        int most = 0;
        for (std::size_t index = 0; index < m_tasks.size(); ++index)
            most = std::max(most, Step::count(m_tasks[index], *m_layouts[index]));
        return most;
    }

private:
    struct Region {
        std::size_t bytes = 0;

        std::size_t take(std::size_t more);
    };
    struct Copy {
        std::size_t place;
        std::size_t bytes;
    };

    /// What several images share is sent once.
    std::size_t send(const void* from, std::size_t bytes);
    template <class T> std::size_t send(const std::vector<T>& values) {
        return send(values.data(), values.size() * sizeof(T));
    }
    AxisTask add(const AxisFilter& filter);
    JpegTask add(const JpegScan& scan);
    void add(const RawImage& image, std::size_t row);

    Region m_packed;
    Region m_zeroed;
    Region m_scratch;
    std::size_t m_end;
    std::vector<std::size_t> m_rows;
    std::vector<Task> m_tasks;
    std::vector<const InputLayout*> m_layouts;
    std::vector<std::vector<Piece>> m_pieces;
    std::map<const void*, Copy> m_copies;
};

} // namespace lamina::image
