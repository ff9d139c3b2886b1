#include "core/wave/ensemble/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace lamina::wave {
namespace {

using Word = std::uint32_t;

constexpr std::size_t blockCells = 128;
constexpr std::size_t partBlocks = 256;
constexpr float nothing = std::numeric_limits<float>::quiet_NaN();
constexpr int mantissaBits = 23;
constexpr Word lowestBinBits = Word{127 + LayerStatistics::lowestOctave} << mantissaBits;

/// The rows of a block. Those of the envelopes, the thresholds and the bins follow.
enum Row : std::uint8_t { WetRow, LeastRow, MemberRow, EnvelopeRow };

/// Keys grow with their values, or with `least` shrink, and zero is NaN. So every envelope is a maximum from zero.
Word keyOf(float value, bool least) {
    const auto bits = std::bit_cast<Word>(value);
    const Word key = bits ^ (static_cast<Word>(static_cast<std::int32_t>(bits) >> 31) | 0x8000'0000);
    return (bits & 0x7fff'ffff) > 0x7f80'0000 ? 0 : least ? ~key : key;
}

float valueOf(Word key, bool least) {
    const Word rising = least ? ~key : key;
    return key == 0 ? nothing : std::bit_cast<float>(rising >> 31 != 0 ? rising ^ 0x8000'0000 : ~rising);
}

/// Bins part each octave evenly, so a height's bin is the leading bits of its float.
int binShift(int binsPerOctave) {
    return mantissaBits - std::countr_zero(static_cast<unsigned>(binsPerOctave));
}

} // namespace

std::size_t StatisticsSpec::bytesPerCell() const {
    const std::size_t bins = binsPerOctave > 0 ? LayerStatistics::octaves * binsPerOctave + 1 : 0;
    return (EnvelopeRow + keepsLeast.size() + thresholds.size() + bins) * sizeof(Word);
}

LayerStatistics::LayerStatistics(StatisticsSpec spec)
    : m_spec(std::move(spec)), m_firstThresholdRow(EnvelopeRow + m_spec.keepsLeast.size()),
      m_firstBinRow(m_firstThresholdRow + m_spec.thresholds.size()),
      m_blockWords(m_spec.bytesPerCell() / sizeof(Word) * blockCells),
      m_blocks((m_spec.cells + blockCells - 1) / blockCells), m_locks((m_blocks.size() + partBlocks - 1) / partBlocks) {
}

std::span<const std::unique_ptr<Word[]>> LayerStatistics::blocksOf(std::size_t part) const {
    return std::span(m_blocks).subspan(part * partBlocks, std::min(partBlocks, m_blocks.size() - part * partBlocks));
}

void LayerStatistics::addToBlock(std::size_t block, int member, Word weight, std::span<const std::vector<float>> maps) {
    const std::size_t first = block * blockCells;
    const std::size_t count = std::min(blockCells, m_spec.cells - first);
    const float* heights = &maps.front()[first];
    if (!m_blocks[block]) {
        if (std::all_of(heights, heights + count, [](float height) { return std::isnan(height); }))
            return;
        m_blocks[block] = std::make_unique<Word[]>(m_blockWords);
    }
    const auto row = [&](std::size_t index) { return &m_blocks[block][index * blockCells]; };
    Word* wet = row(WetRow);
    Word* least = row(LeastRow);
    Word* highestMember = row(MemberRow);
    const Word* highest = row(EnvelopeRow);
    const auto number = static_cast<Word>(member + 1);
#pragma omp simd
    for (std::size_t cell = 0; cell < count; ++cell) {
        const Word key = keyOf(heights[cell], false);
        const Word holder = highestMember[cell];
        wet[cell] += key != 0 ? weight : 0;
        least[cell] = std::max(+least[cell], keyOf(heights[cell], true));
        highestMember[cell] = key > highest[cell] ? number : key == highest[cell] && number < holder ? number : holder;
    }
    for (std::size_t map = 0; map < maps.size(); ++map) {
        Word* keys = row(EnvelopeRow + map);
        const float* values = &maps[map][first];
        const bool keepsLeast = m_spec.keepsLeast[map];
#pragma omp simd
        for (std::size_t cell = 0; cell < count; ++cell)
            keys[cell] = std::max(+keys[cell], keyOf(values[cell], keepsLeast));
    }
    for (std::size_t index = m_firstThresholdRow; const float threshold : m_spec.thresholds) {
        Word* above = row(index++);
#pragma omp simd
        for (std::size_t cell = 0; cell < count; ++cell)
            above[cell] += heights[cell] > threshold ? weight : 0;
    }
    if (m_spec.binsPerOctave == 0)
        return;
    const int shift = binShift(m_spec.binsPerOctave);
    const auto lastBin = static_cast<Word>(octaves * m_spec.binsPerOctave);
    Word* bins = row(m_firstBinRow);
    for (std::size_t cell = 0; cell < count; ++cell)
        if (heights[cell] >= std::bit_cast<float>(lowestBinBits))
            bins[std::min((std::bit_cast<Word>(heights[cell]) - lowestBinBits) >> shift, lastBin) * blockCells +
                 cell] += weight;
}

void LayerStatistics::add(int member, std::uint32_t weight, std::span<const std::vector<float>> maps) {
    bool fits = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : fits) if (partCount() > 1)
    for (std::size_t part = 0; part < partCount(); ++part) {
        const std::scoped_lock lock(m_locks[part]);
        try {
            for (std::size_t index = 0; index < blocksOf(part).size(); ++index)
                addToBlock(part * partBlocks + index, member, weight, maps);
        } catch (const std::bad_alloc&) {
            fits = false;
        }
    }
    if (!fits)
        throw std::bad_alloc();
}

/// `value` is given a function from a row to a cell's word in it, for each cell that some member wet.
template <class Value> std::vector<float> LayerStatistics::mapOf(Value value) const {
    std::vector<float> values(m_spec.cells, nothing);
#pragma omp parallel for schedule(dynamic) if (partCount() > 1)
    for (std::size_t part = 0; part < partCount(); ++part) {
        const std::scoped_lock lock(m_locks[part]);
        for (std::size_t first = part * partBlocks * blockCells; const auto& block : blocksOf(part)) {
            for (std::size_t cell = 0; block && cell < blockCells; ++cell)
                if (block[WetRow * blockCells + cell] > 0)
                    values[first + cell] =
                        static_cast<float>(value([&](std::size_t row) { return block[row * blockCells + cell]; }));
            first += blockCells;
        }
    }
    return values;
}

std::vector<float> LayerStatistics::envelope(std::size_t map) const {
    return mapOf([map, least = m_spec.keepsLeast[map]](auto word) { return valueOf(word(EnvelopeRow + map), least); });
}

std::vector<float> LayerStatistics::leastHeight() const {
    return mapOf([](auto word) { return valueOf(word(LeastRow), true); });
}

std::vector<float> LayerStatistics::highestMember() const {
    return mapOf([](auto word) { return word(MemberRow); });
}

std::vector<float> LayerStatistics::weightAbove(std::size_t threshold, double unit) const {
    return mapOf([&](auto word) { return word(m_firstThresholdRow + threshold) * unit; });
}

std::vector<float> LayerStatistics::wetWeight(double unit) const {
    return mapOf([&](auto word) { return word(WetRow) * unit; });
}

std::vector<float> LayerStatistics::heightExceededBy(double weight) const {
    const int shift = binShift(m_spec.binsPerOctave);
    const int lastBin = octaves * m_spec.binsPerOctave;
    const auto edge = [&](int bin) { return std::bit_cast<float>(lowestBinBits + (static_cast<Word>(bin) << shift)); };
    return mapOf([&](auto word) -> double {
        if (word(WetRow) <= weight)
            return nothing;
        const float least = valueOf(word(LeastRow), true);
        const float highest = valueOf(word(EnvelopeRow), false);
        int bin = highest < edge(0)
                      ? -1
                      : std::min(static_cast<int>((std::bit_cast<Word>(highest) - lowestBinBits) >> shift), lastBin);
        double above = 0;
        for (; bin >= 0 && above + word(m_firstBinRow + bin) <= weight; --bin)
            above += word(m_firstBinRow + bin);
        const double inside = bin < 0 ? word(WetRow) - above : word(m_firstBinRow + bin);
        const double top = bin == lastBin ? highest : std::min(edge(bin + 1), highest);
        const double bottom = bin < 0 ? least : std::max(edge(bin), least);
        return top - (top - bottom) * (weight - above) / inside;
    });
}

std::string LayerStatistics::savePart(std::size_t part) const {
    const std::scoped_lock lock(m_locks[part]);
    std::string bytes;
    bytes.reserve(blocksOf(part).size() * (m_blockWords * sizeof(Word) + 1));
    for (const auto& block : blocksOf(part))
        bytes += block ? '\1' : '\0';
    for (const auto& block : blocksOf(part))
        if (block)
            bytes.append(reinterpret_cast<const char*>(block.get()), m_blockWords * sizeof(Word));
    return bytes;
}

bool LayerStatistics::restorePart(std::size_t part, std::string_view bytes) {
    const std::scoped_lock lock(m_locks[part]);
    const std::string_view present = bytes.substr(0, blocksOf(part).size());
    const std::size_t blockBytes = m_blockWords * sizeof(Word);
    if (bytes.size() != blocksOf(part).size() + std::ranges::count(present, '\1') * blockBytes)
        return false;
    const char* next = bytes.data() + present.size();
    for (std::size_t index = 0; index < present.size(); ++index)
        if (present[index] == '\1') {
            auto& block = m_blocks[part * partBlocks + index] = std::make_unique<Word[]>(m_blockWords);
            std::memcpy(block.get(), next, blockBytes);
            next += blockBytes;
        }
    return true;
}

} // namespace lamina::wave
