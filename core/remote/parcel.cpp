#include "core/remote/parcel.h"

#include "core/remote/compression.h"

#include <fmt/core.h>

#include <list>
#include <set>

namespace lamina::remote {
namespace {

constexpr std::size_t largeArrayBytes = 64 << 10;
/// Enough to keep a link busy while the next is compressed.
constexpr std::size_t mostBytesUnderWay = 4 * mostPieceBytes;

class PieceCutter : std::streambuf {
public:
    using Take = std::function<void(std::span<const std::byte>)>;

    static void cut(const ParcelWriter& write, Take take) {
        PieceCutter cutter(std::move(take));
        std::ostream stream(&cutter);
        cereal::BinaryOutputArchive archive(stream);
        write(archive);
        cutter.endSmallPiece();
    }

private:
    explicit PieceCutter(Take take) : m_take(std::move(take)) {}

    std::streamsize xsputn(const char* first, std::streamsize count) override {
        const auto bytes = std::as_bytes(std::span(first, count));
        if (bytes.size() >= largeArrayBytes || m_small.size() + bytes.size() > mostPieceBytes)
            endSmallPiece();
        if (bytes.size() < largeArrayBytes)
            m_small.insert(m_small.end(), bytes.begin(), bytes.end());
        else
            for (std::size_t at = 0; at < bytes.size(); at += mostPieceBytes)
                m_take(bytes.subspan(at, std::min(mostPieceBytes, bytes.size() - at)));
        return count;
    }

    void endSmallPiece() {
        if (!m_small.empty())
            m_take(std::exchange(m_small, {}));
    }

    Take m_take;
    Bytes m_small;
};

} // namespace

wire::Parcel sendParcel(Connection& connection, const ParcelWriter& write, const std::string& what,
                        RunContext* context) {
    Message query;
    std::vector<std::size_t> sizes;
    PieceCutter::cut(write, [&](std::span<const std::byte> piece) {
        query.ask().mutable_find_missing()->add_pieces(digestOf(piece));
        sizes.push_back(piece.size());
    });
    wire::Parcel parcel = query.request().find_missing();
    const Message lacking = connection.call(std::move(query), context);
    std::set<std::string> missing;
    double totalBytes = 0;
    for (const std::uint64_t index : lacking.reply().numbers()) {
        requireSound(index < sizes.size(), "a number");
        totalBytes += missing.insert(parcel.pieces(int(index))).second ? double(sizes[index]) : 0;
    }
    if (missing.empty())
        return parcel;

    std::list<Connection::Call> calls;
    std::deque<std::size_t> callBytes;
    std::size_t sentBytes = 0;
    std::size_t storedBytes = 0;
    const auto awaitUntil = [&](std::size_t mostBytes) {
        for (; sentBytes - storedBytes > mostBytes; calls.pop_front(), callBytes.pop_front()) {
            if (context)
                context->progress.set(
                    {fmt::format("Sending {} to {}, {:.1f} MB", what, connection.host(), totalBytes / 1e6),
                     double(storedBytes) / totalBytes});
            calls.front().wait(context ? context->control.stopToken() : std::stop_token());
            storedBytes += callBytes.front();
        }
    };
    PieceCutter::cut(write, [&, index = 0](std::span<const std::byte> piece) mutable {
        const std::string& digest = parcel.pieces(index++);
        if (missing.erase(digest) == 0)
            return;
        Message request;
        request.ask().set_store_piece(digest);
        request.parts.push_back(compress(piece));
        awaitUntil(mostBytesUnderWay);
        calls.emplace_back(connection, std::move(request));
        sentBytes += callBytes.emplace_back(piece.size());
    });
    awaitUntil(0);
    return parcel;
}

} // namespace lamina::remote
