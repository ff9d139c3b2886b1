#include "core/io/file/pending_file.h"

#include "core/io/file/write_error.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;

/// The process that partialName gave it to; zero for any other name.
int writerOf(const fs::path& file) {
    std::istringstream tag(file.stem().extension().string());
    int writer = 0;
    return file.extension() == ".partial" && tag.get() == '.' && tag >> writer && tag.get() == '-' ? writer : 0;
}

} // namespace

void requireWritable(const fs::path& file) {
    if (file.empty())
        return;
    const auto refuse = [&](const char* cause) {
        throw RunError(fmt::format("Cannot write {}: {}.", file.string(), cause));
    };
    std::error_code ignored;
    const fs::file_status status = fs::status(file, ignored);
    // Renaming would replace a device, or a file that has been made read-only, without a word.
    if (fs::exists(status) && !fs::is_regular_file(status))
        refuse(fs::is_directory(status) ? "it is a folder" : "it is not an ordinary file");
    if ((fs::exists(status) && access(file.c_str(), W_OK) != 0) ||
        access((file.parent_path() / ".").c_str(), W_OK) != 0)
        refuse(std::strerror(errno));
}

fs::path partialName(const fs::path& file) {
    static std::atomic<int> serial = 0;
    requireWritable(file);
    fs::path partial = fmt::format("{}.{}-{}.partial", file.string(), getpid(), serial++);
    std::error_code ignored;
    fs::remove(partial, ignored); // It could be a link.
    return partial;
}

fs::path wholeName(const fs::path& partial) {
    return writerOf(partial) > 0 ? fs::path(partial).replace_extension().replace_extension() : fs::path();
}

void removeAbandoned(const fs::path& folder) {
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder, ignored))
        if (const int writer = writerOf(file); writer > 0 && kill(writer, 0) != 0 && errno == ESRCH)
            fs::remove_all(file, ignored);
}

PartialFile::~PartialFile() {
    std::error_code ignored;
    fs::remove(path, ignored);
}

void PartialFile::commit() const {
    std::error_code error;
    fs::rename(path, whole, error);
    if (error)
        throw cannotWrite(whole, error.value());
}

PendingFile::PendingFile(const fs::path& file) : m_file(file), m_stream(m_file.path, std::ios::binary) {
    check();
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
    m_file.commit();
}

void PendingFile::check() const {
    if (!m_stream)
        throw cannotWrite(m_file.whole, errno);
}

} // namespace lamina::io
