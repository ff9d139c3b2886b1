#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace lamina::io {

/// A file written piece by piece under another name. It gets its own on `commit`, and without that it is removed.
/// Every call throws RunError, naming the file and the cause.
class PendingFile {
public:
    explicit PendingFile(const std::filesystem::path& file);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    ~PendingFile();

    void append(std::string_view bytes);
    /// Ends the writing, with `start` in place of as many of the first bytes.
    void close(std::string_view start = {});
    void commit();

private:
    void check() const;

    std::filesystem::path m_file;
    std::filesystem::path m_partial;
    std::ofstream m_stream;
};

} // namespace lamina::io
