#include "kernels/common/image/pack.h"

#include <cstring>

namespace lamina::image {
namespace {

/// A decoder needs about a coded unit to fall into step.
constexpr std::size_t leastPieceBits = 1024;
/// Bits that never fall into step are decoded one piece after another. The host is faster at that.
constexpr std::size_t mostSerialBits = 2 << 20;

std::vector<Piece> piecesOf(const JpegScan& scan, std::size_t pieceBits) {
    std::vector<Piece> pieces;
    pieces.reserve(8 * scan.bits.size() / pieceBits + scan.segmentEnds.size());
    std::size_t begin = 0;
    int segment = 0;
    for (const std::size_t endByte : scan.segmentEnds) {
        const std::size_t bits = 8 * endByte - begin;
        const std::size_t count = std::max<std::size_t>((bits + pieceBits - 1) / pieceBits, 1);
        const auto first = static_cast<int>(pieces.size());
        for (std::size_t piece = 0; piece < count; ++piece)
            pieces.push_back(
                {static_cast<std::uint32_t>(begin + piece * (bits / count)),
                 static_cast<std::uint32_t>(begin + (piece + 1 < count ? (piece + 1) * (bits / count) : bits)), segment,
                 first});
        begin += bits;
        ++segment;
    }
    return pieces;
}

} // namespace

std::size_t Pack::Region::take(std::size_t more) {
    constexpr std::size_t alignment = 128;
    constexpr std::size_t readPast = 16; // As BitReader does.
    const std::size_t place = bytes;
    bytes += (more + readPast + alignment - 1) / alignment * alignment;
    return place;
}

Pack::Pack(std::span<const InputRow> rows, std::size_t first, std::size_t mostBytes) : m_end(first) {
    constexpr std::size_t mostImages = 1024;
    m_packed.take(std::min(rows.size(), mostImages) * sizeof(Task));
    m_zeroed.take(mostImages * sizeof(int));
    for (; m_end < rows.size() && m_rows.size() < mostImages && (m_rows.empty() || deviceBytes() < mostBytes); ++m_end)
        if (rows[m_end].image)
            add(*rows[m_end].image, m_end);
}

std::size_t Pack::send(const void* from, std::size_t bytes) {
    const auto [copy, isNew] = m_copies.try_emplace(from, Copy{m_packed.bytes, bytes});
    return isNew ? m_packed.take(bytes) : copy->second.place;
}

AxisTask Pack::add(const AxisFilter& filter) {
    return {send(filter.first), send(filter.weights), static_cast<int>(filter.first.size()), filter.taps};
}

JpegTask Pack::add(const JpegScan& scan) {
    const JpegHeader& header = scan.header;
    const std::size_t pieceBits = std::max(leastPieceBits, 8 * scan.bits.size() / mostTeamThreads + 1);
    const std::vector<Piece>& pieces = m_pieces.emplace_back(piecesOf(scan, pieceBits));
    const std::size_t units = header.units;
    const std::size_t lumas = std::size_t{1} * header.lumaAcross * header.lumaDown;
    const std::size_t blocks = units * (lumas + header.components - 1);
    const auto sharesTables = [&](int component) {
        return std::memcmp(header.tables[0], header.tables[component], sizeof header.tables[0]) == 0;
    };
    JpegTask task{.header = send(&header, sizeof header),
                  .bits = send(scan.bits),
                  .pieces = send(pieces),
                  .coefficients = m_zeroed.take(blocks * 64 * sizeof(std::int16_t)),
                  .states = m_scratch.take(pieces.size() * sizeof(PieceState)),
                  .dc = m_scratch.take(blocks * sizeof(int)),
                  .dcSums = m_scratch.take(sizeof(int) * 3 * dcRuns),
                  .pieceCount = static_cast<int>(pieces.size()),
                  .mostRounds = static_cast<int>(mostSerialBits / pieceBits + 4),
                  .blocks = static_cast<int>(blocks),
                  .oneTable = header.components == 1 || (sharesTables(1) && sharesTables(2))};
    for (int component = 0; component < header.components; ++component)
        task.planes[component] = m_scratch.take(64 * units * (component == 0 ? lumas : 1));
    return task;
}

void Pack::add(const RawImage& image, std::size_t row) {
    const ImageRecipe& recipe = *image.recipe;
    const InputLayout& layout = recipe.layout;
    Task task{.row = row * layout.width * layout.height * layout.channels,
              .layout = send(&layout, sizeof layout),
              .top = recipe.down.first.front(),
              .height = recipe.down.first.back() + recipe.down.taps - recipe.down.first.front(),
              .asOpenCv = recipe.asOpenCv,
              .across = add(recipe.across),
              .down = add(recipe.down)};
    const std::size_t height = task.height;
    if (const auto* pixels = std::get_if<BytePixels>(&image.source)) {
        task.width = pixels->width;
        task.channels = pixels->channels;
        const std::size_t rowBytes = std::size_t{1} * task.width * task.channels;
        task.pixels = send(&pixels->bytes[task.top * rowBytes], height * rowBytes);
    } else {
        const auto& scan = std::get<JpegScan>(image.source);
        task.left = recipe.across.first.front();
        task.width = recipe.across.first.back() + recipe.across.taps - task.left;
        task.channels = std::min(scan.header.components, layout.channels);
        task.pixels = m_scratch.take(height * task.width * task.channels);
        task.isJpeg = true;
        task.jpeg = add(scan);
    }
    task.narrowed = m_scratch.take(recipe.asOpenCv ? 0 : height * task.across.count * task.channels);
    m_rows.push_back(row);
    m_tasks.push_back(task);
    m_layouts.push_back(&layout);
}

void Pack::write(std::byte* packed) const {
    std::ranges::copy(std::as_bytes(std::span(m_tasks)), packed);
    for (const auto& [from, copy] : m_copies)
        std::memcpy(packed + copy.place, from, copy.bytes);
}

Memory Pack::memoryAt(std::byte* device, float* input) const {
    return {device, device + m_packed.bytes, device + m_packed.bytes + m_zeroed.bytes, input};
}

int Pack::mostPieces() const {
    std::size_t most = 0;
    for (const std::vector<Piece>& pieces : m_pieces)
        most = std::max(most, pieces.size());
    return static_cast<int>(most);
}

} // namespace lamina::image
