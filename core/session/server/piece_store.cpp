#include "core/session/server/piece_store.h"

#include "core/io/file/files.h"
#include "core/io/file/pending_file.h"
#include "core/remote/compression.h"
#include "core/remote/parcel.h"
#include "kernels/host/free_memory.h"
#include "kernels/host/host.h"

#include <fstream>

namespace lamina::server {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t mostKeptBytes = 20'000'000'000;

fs::path storeFolder() {
    return cacheFolder() / "received";
}

fs::path pieceFile(const std::string& digest) {
    requireSound(remote::isDigest(digest), "a digest");
    return storeFolder() / digest;
}

/// False unless it is there, and whole.
bool appendPiece(const std::string& digest, Bytes& bytes) {
    std::ifstream file(pieceFile(digest), std::ios::binary | std::ios::ate);
    const std::streamoff size = file.tellg();
    if (size <= 0 || size > std::streamoff{remote::mostPieceBytes})
        return false;
    bytes.resize(bytes.size() + size);
    const std::span<std::byte> piece = std::span(bytes).last(size);
    return file.seekg(0).read(reinterpret_cast<char*>(piece.data()), size) && remote::digestOf(piece) == digest;
}

void dropOldest() {
    io::removeAbandoned(storeFolder());
    std::multimap<fs::file_time_type, fs::path, std::greater<>> byUse;
    std::error_code gone; // Another server may be doing the same.
    for (const fs::directory_entry& entry : fs::directory_iterator(storeFolder(), gone))
        byUse.emplace(entry.last_write_time(gone), entry.path());
    // What is in use stays, however much that is.
    const fs::file_time_type recent = fs::file_time_type::clock::now() - std::chrono::hours(1);
    for (std::uintmax_t kept = 0; const auto& [used, file] : byUse)
        if (const std::uintmax_t size = file_size(file, gone); !gone && (kept += size) > mostKeptBytes && used < recent)
            fs::remove(file, gone);
}

} // namespace

Message findMissing(const wire::Parcel& parcel) {
    Message reply;
    wire::Reply& missing = reply.answer();
    Bytes piece;
    for (int index = 0; index < parcel.pieces_size(); ++index) {
        piece.clear();
        if (std::error_code readOnly; appendPiece(parcel.pieces(index), piece))
            last_write_time(pieceFile(parcel.pieces(index)), fs::file_time_type::clock::now(), readOnly);
        else
            missing.add_numbers(index);
    }
    if (missing.numbers_size() > 0) {
        makePrivateFolder(storeFolder());
        dropOldest();
    }
    return reply;
}

void storePiece(const std::string& digest, const Bytes& compressed) {
    const Bytes piece = remote::expand(compressed, remote::mostPieceBytes);
    requireSound(remote::digestOf(piece) == digest, "data");
    io::writeFile(pieceFile(digest), {reinterpret_cast<const char*>(piece.data()), piece.size()});
}

Unpacker openParcel(const wire::Parcel& parcel) {
    std::size_t size = 0;
    for (std::error_code gone; const std::string& digest : parcel.pieces())
        size += std::min<std::uintmax_t>(file_size(pieceFile(digest), gone), remote::mostPieceBytes);
    requireMemoryToRun(2 * static_cast<double>(size), "What it was sent");
    Bytes bytes;
    bytes.reserve(size);
    for (const std::string& digest : parcel.pieces())
        if (!appendPiece(digest, bytes))
            throw RunError("A part of what it was sent has gone from its cache. Try again.");
    return Unpacker(std::move(bytes));
}

} // namespace lamina::server
