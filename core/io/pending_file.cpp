#include "core/io/pending_file.h"

#include "kernels/api/error.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

namespace lamina::io {
namespace {

/// Two writers of one file, in one program or two, must not share a temporary name.
std::filesystem::path partialName(const std::filesystem::path& file) {
    static std::atomic<int> serial = 0;
    return fmt::format("{}.{}-{}.partial", file.string(), getpid(), serial++);
}

} // namespace

PendingFile::PendingFile(const std::filesystem::path& file)
    : m_file(file), m_partial(partialName(file)), m_stream(m_partial, std::ios::binary) {
    check();
}

PendingFile::~PendingFile() {
    std::error_code ignored;
    std::filesystem::remove(m_partial, ignored);
}

void PendingFile::append(std::string_view bytes) {
    m_stream << bytes;
    check();
}

void PendingFile::close(std::string_view start) {
    if (!m_stream.is_open())
        return;
    m_stream.seekp(0) << start;
    m_stream.close();
    check();
}

void PendingFile::commit() {
    close();
    std::error_code error;
    std::filesystem::rename(m_partial, m_file, error);
    if (error)
        throw RunError(fmt::format("Cannot write {}: {}.", m_file.string(), error.message()));
}

void PendingFile::check() const {
    if (!m_stream)
        throw RunError(fmt::format("Cannot write {}: {}.", m_file.string(), std::strerror(errno)));
}

} // namespace lamina::io
