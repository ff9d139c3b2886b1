#pragma once

// A JPEG's bits become coefficients, with a team of threads for each image. Each thread starts on its piece at a guess.
// A Huffman decoder that starts wrongly soon falls into step, so most end rightly; each then starts again where the one
// before it ended, until nothing changes. A last pass writes the coefficients.
//
// A team has `each(count, work)` and `any(count, test)`. Both call for every index below `count`, and wait for all.

#include "kernels/common/image/task.h"

namespace lamina::image {

/// What a symbol does, in the form that costs least to follow: an image takes as long as one thread's chain of them.
/// Zero for none.
struct Symbol {
    std::uint16_t packed;

    IMAGE_FUNCTION static Symbol of(int length, int symbol, bool isAc) {
        const bool endsBlock = isAc && symbol % 16 == 0 && symbol != 0xF0;
        return {static_cast<std::uint16_t>((endsBlock ? 64 : symbol / 16 + 1) << 9 | symbol % 16 << 5 |
                                           (length + symbol % 16))};
    }

    /// Of its code and its value together.
    [[nodiscard]] IMAGE_FUNCTION int bits() const { return packed & 31; }
    [[nodiscard]] IMAGE_FUNCTION int valueBits() const { return packed >> 5 & 15; }
    /// The coefficients that it accounts for.
    [[nodiscard]] IMAGE_FUNCTION int places() const { return packed >> 9; }
};

/// What a team shares.
struct Codes {
    static constexpr int quickBits = 11;

    Symbol quick[6 << quickBits]; ///< By table and leading bits, unless its code is longer.
    int ends[6][17];              ///< By length, where its codes end among all runs of 16 bits.
    int offsets[6][17];           ///< By length, from a code to its symbol's place.
    std::uint8_t symbols[6][256];
    std::uint8_t natural[64]; ///< From zigzag order to rows.
};

/// The symbol that 16 bits start with, if its code has a length from `From` to `To`, and none is shorter.
template <int From, int To> IMAGE_FUNCTION Symbol searchCode(const Codes& codes, int table, int bits) {
    int length = From;
    IMAGE_UNROLL
    for (int shorter = From; shorter <= To; ++shorter)
        length += bits >= codes.ends[table][shorter] ? 1 : 0;
    if (length > To)
        return {};
    return Symbol::of(length, codes.symbols[table][(bits >> (16 - length)) + codes.offsets[table][length]],
                      table % 2 == 1);
}

IMAGE_FUNCTION int zigzagPlace(int row, int column) {
    const int diagonal = row + column;
    const int along = diagonal % 2 == 1 ? row : column;
    return diagonal < 8 ? diagonal * (diagonal + 1) / 2 + along
                        : 64 - (15 - diagonal) * (16 - diagonal) / 2 + along - (diagonal - 7);
}

template <class Team> IMAGE_FUNCTION void buildCodes(Team team, const JpegHeader& header, Codes& codes) {
    team.each(2 * header.components * 256, [&](int index) {
        codes.symbols[index / 256][index % 256] = header.tables[index / 512][index / 256 % 2].symbols[index % 256];
        if (index < 64)
            codes.natural[zigzagPlace(index / 8, index % 8)] = static_cast<std::uint8_t>(index);
        if (index >= 2 * header.components)
            return;
        for (int length = 1, code = 0, place = 0; length <= 16; ++length) {
            const int count = header.tables[index / 2][index % 2].counts[length];
            codes.offsets[index][length] = place - code;
            codes.ends[index][length] = (code + count) << (16 - length);
            place += count;
            code = 2 * (code + count);
        }
    });
    team.each(2 * header.components << Codes::quickBits, [&](int index) {
        codes.quick[index] = searchCode<1, Codes::quickBits>(codes, index >> Codes::quickBits,
                                                             index << (16 - Codes::quickBits) & 0xFFFF);
    });
}

/// Reads up to 16 bytes past the last bit.
class BitReader {
public:
    IMAGE_FUNCTION BitReader(const std::uint32_t* words, std::uint32_t bit)
        : m_next(words + bit / 32 + 2), m_high(swapped(m_next[-2])), m_low(swapped(m_next[-1])), m_ahead(*m_next),
          m_bit(bit) {}

    [[nodiscard]] IMAGE_FUNCTION std::uint32_t bit() const { return m_bit; }
    [[nodiscard]] IMAGE_FUNCTION std::uint32_t peek() const {
#ifdef __CUDA_ARCH__
        return __funnelshift_l(m_low, m_high, m_bit);
#else
        return static_cast<std::uint32_t>((std::uint64_t{m_high} << 32 | m_low) << m_bit % 32 >> 32);
#endif
    }

    /// Fewer than 32.
    IMAGE_FUNCTION void skip(std::uint32_t bits) {
        const std::uint32_t before = m_bit;
        m_bit += bits;
        if (((before ^ m_bit) & 32) != 0) {
            m_high = m_low;
            m_low = swapped(m_ahead);
            m_ahead = *++m_next;
        }
    }

private:
    IMAGE_FUNCTION static std::uint32_t swapped(std::uint32_t word) {
#ifdef __CUDA_ARCH__
        return __byte_perm(word, 0, 0x0123);
#else
        return __builtin_bswap32(word);
#endif
    }

    const std::uint32_t* m_next;
    std::uint32_t m_high;
    std::uint32_t m_low;
    std::uint32_t m_ahead;
    std::uint32_t m_bit;
};

struct Decoded {
    Cursor exit;
    int blocks;
    bool sound;
};

/// Until `end` is passed, or `put` says to stop. That gets a block, counted from here, the place in it after a symbol,
/// the symbol and its bits.
template <class Put>
IMAGE_FUNCTION Decoded decodePiece(const Memory& memory, const JpegTask& task, const Codes& codes, Cursor entry,
                                   std::uint32_t end, Put put) {
    constexpr int acTable = 1 << Codes::quickBits;
    const JpegHeader& header = *at<JpegHeader>(memory.packed, task.header);
    const int lastLuma = header.lumaAcross * header.lumaDown - 1;
    const int lastBlock = task.oneTable ? 0 : lastLuma + 2;
    const auto dcTableOf = [&](int block) { return (block > lastLuma ? block - lastLuma : 0) * 2 * acTable; };
    BitReader reader(at<std::uint32_t>(memory.packed, task.bits), entry.bit);
    int block = entry.block;
    int place = entry.coefficient;
    int table = dcTableOf(block) + (place > 0 ? acTable : 0);
    int blocks = 0;
    bool sound = true;
    while (reader.bit() < end) {
        const std::uint32_t bits = reader.peek();
        Symbol symbol = codes.quick[table + (bits >> (32 - Codes::quickBits))];
        if (symbol.packed == 0) {
            symbol = searchCode<Codes::quickBits + 1, 16>(codes, table / acTable, static_cast<int>(bits >> 16));
            sound = sound && symbol.packed != 0;
            symbol = symbol.packed != 0 ? symbol : Symbol::of(1, 0, true);
        }
        reader.skip(symbol.bits());
        place += symbol.places();
        const bool goesOn = put(blocks, place, symbol, bits);
        table |= acTable;
        if (place >= 64) {
            place = 0;
            block = block == lastBlock ? 0 : block + 1;
            table = dcTableOf(block);
            ++blocks;
        }
        if (!goesOn)
            break;
    }
    return {{reader.bit(), static_cast<std::uint16_t>(block), static_cast<std::uint16_t>(place)}, blocks, sound};
}

/// Finds where each piece really starts. False if that would take too long.
template <class Team>
IMAGE_FUNCTION bool synchronise(Team team, const Memory& memory, const JpegTask& task, const Codes& codes) {
    const Piece* pieces = at<Piece>(memory.packed, task.pieces);
    PieceState* states = at<PieceState>(memory.scratch, task.states);
    team.each(task.pieceCount, [&](int index) { states[index] = {{pieces[index].begin, 0, 0}, {}, 0, 1}; });
    for (int round = 0; round < task.mostRounds; ++round) {
        team.each(task.pieceCount - 1, [&](int index) {
            PieceState& state = states[index];
            if (state.stale == 0 || pieces[index + 1].segment != pieces[index].segment)
                return;
            const Decoded decoded = decodePiece(memory, task, codes, state.entry, pieces[index].end,
                                                [](int, int, Symbol, std::uint32_t) { return true; });
            state = {state.entry, decoded.exit, decoded.blocks, 0};
        });
        const bool changed = team.any(task.pieceCount, [&](int index) {
            if (pieces[index].firstOfSegment == index)
                return false;
            const Cursor was = states[index].entry;
            const Cursor is = states[index].entry = states[index - 1].exit;
            states[index].stale = was.bit != is.bit || was.block != is.block || was.coefficient != is.coefficient;
            return states[index].stale != 0;
        });
        if (!changed)
            return true;
    }
    return false;
}

/// False if the bits are damaged. DC coefficients go to an array of their own, as differences.
template <class Team>
IMAGE_FUNCTION bool writeCoefficients(Team team, const Memory& memory, const JpegTask& task, const Codes& codes) {
    const JpegHeader& header = *at<JpegHeader>(memory.packed, task.header);
    const Piece* pieces = at<Piece>(memory.packed, task.pieces);
    const PieceState* states = at<PieceState>(memory.scratch, task.states);
    const int perSegment = header.unitsPerSegment * (task.blocks / header.units);
    return !team.any(task.pieceCount, [&](int index) {
        const Piece piece = pieces[index];
        int first = piece.segment * perSegment;
        const int end = within(first + perSegment, 0, task.blocks);
        for (int earlier = piece.firstOfSegment; earlier < index; ++earlier)
            first += states[earlier].blocks;
        if (first >= end) // What follows the last block is passed over.
            return false;
        auto* coefficients = at<std::int16_t>(memory.zeroed, task.coefficients) + std::size_t{64} * first;
        int* dc = at<int>(memory.scratch, task.dc) + first;
        bool overruns = false;
        const auto put = [&](int block, int place, Symbol symbol, std::uint32_t bits) {
            const int size = symbol.valueBits();
            const int coded = static_cast<int>(bits >> (32 - symbol.bits())) & ((1 << size) - 1);
            const int value = 2 * coded < 1 << size ? coded + 1 - (1 << size) : coded;
            if (place == 1)
                dc[block] = value;
            else if (size > 0 && place <= 64)
                coefficients[64 * block + codes.natural[place - 1]] = static_cast<std::int16_t>(value);
            overruns |= size > 0 && place > 64;
            return place < 64 || first + block + 1 < end;
        };
        const Decoded decoded = decodePiece(memory, task, codes, states[index].entry, piece.end, put);
        const bool last = index + 1 == task.pieceCount || pieces[index + 1].segment != piece.segment;
        return overruns || !decoded.sound || (last && (first + decoded.blocks < end || decoded.exit.bit > piece.end));
    });
}

/// Turns the DC differences into values. Those of a damaged file may wrap.
template <class Team> IMAGE_FUNCTION void addUpDc(Team team, const Memory& memory, const JpegTask& task) {
    const JpegHeader& header = *at<JpegHeader>(memory.packed, task.header);
    auto* dc = at<unsigned>(memory.scratch, task.dc);
    auto* sums = at<unsigned>(memory.scratch, task.dcSums);
    const int lumas = header.lumaAcross * header.lumaDown;
    const int perUnit = task.blocks / header.units;
    const int perRun = (header.units + dcRuns - 1) / dcRuns;
    const auto addUp = [&](int index, unsigned sum, bool writes) {
        const int component = index / dcRuns;
        const int begin = index % dcRuns * perRun;
        for (int unit = begin; unit < begin + perRun && unit < header.units; ++unit) {
            sum = unit % header.unitsPerSegment == 0 ? 0 : sum;
            for (int block = component == 0 ? 0 : lumas + component - 1; block < lumas + component; ++block) {
                sum += dc[unit * perUnit + block];
                if (writes)
                    dc[unit * perUnit + block] = sum;
            }
        }
        return sum;
    };
    team.each(header.components * dcRuns, [&](int index) { sums[index] = addUp(index, 0, false); });
    team.each(header.components * dcRuns, [&](int index) {
        const int run = index % dcRuns;
        const int restart = run * perRun / header.unitsPerSegment * header.unitsPerSegment;
        unsigned sum = 0;
        for (int earlier = restart / perRun; earlier < run; ++earlier)
            sum += sums[index - run + earlier];
        addUp(index, sum, true);
    });
}

template <class Team> IMAGE_FUNCTION void decodeBits(Team team, const Memory& memory, int image, Codes& codes) {
    const Task& task = at<Task>(memory.packed, 0)[image];
    if (!task.isJpeg)
        return;
    const JpegTask jpeg = task.jpeg;
    buildCodes(team, *at<JpegHeader>(memory.packed, jpeg.header), codes);
    if (synchronise(team, memory, jpeg, codes) && writeCoefficients(team, memory, jpeg, codes))
        addUpDc(team, memory, jpeg);
    else
        team.each(1, [&](int) { at<int>(memory.zeroed, 0)[image] = 1; });
}

} // namespace lamina::image
