#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace lamina::io {

/// Throws RunError, naming the cause, if the file could not be written. An empty name passes.
void requireWritable(const std::filesystem::path& file);

/// A name beside the file that no other writer has, in this program or another. Throws as requireWritable does.
std::filesystem::path partialName(const std::filesystem::path& file);

/// The file that such a name was for. Empty for any other name.
std::filesystem::path wholeName(const std::filesystem::path& partial);

/// Removes the files and folders with such names whose writers were killed, from a folder that is Lamina's alone.
void removeAbandoned(const std::filesystem::path& folder);

/// Such a name for a file that is being written. The file gets its own on `commit`, and without that it is removed.
struct PartialFile {
    explicit PartialFile(const std::filesystem::path& file) : whole(file), path(partialName(file)) {}
    PartialFile(const PartialFile&) = delete;
    ~PartialFile();

    void commit() const;

    const std::filesystem::path whole;
    const std::filesystem::path path;
};

/// A PartialFile that is written piece by piece. Every call throws RunError, naming the file and the cause.
class PendingFile {
public:
    explicit PendingFile(const std::filesystem::path& file);

    void append(std::string_view bytes);
    /// Ends the writing, with `start` in place of as many of the first bytes.
    void close(std::string_view start = {});
    void commit();

private:
    void check() const;

    PartialFile m_file;
    std::ofstream m_stream;
};

} // namespace lamina::io
