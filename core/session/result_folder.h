#pragma once

#include "core/io/file/file_lock.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace lamina {

/// Paths within a folder of results.
using FileNames = std::vector<std::filesystem::path>;

/// What one command writes. Each kind has its own list and lock, so several can share a folder.
struct ResultKind {
    std::string name;
    /// Whether it could be one of them. A list may come from anywhere, and is believed only this far.
    std::function<bool(const std::filesystem::path& folder, const std::filesystem::path& name)> couldBe;
    /// Those that are known by their content, for a folder that has no list: the first release kept none.
    std::function<FileNames(const std::filesystem::path& folder)> recognise;
};

/// The one owner of a folder of results. It locks the folder, lists what is written there, and removes or replaces only
/// that. Calls throw InputError for a file that is in the way, and RunError if they cannot write. One thread at a time.
class ResultFolder {
public:
    /// What to do about a result that somebody has changed since it was written.
    enum class Changed { Refuse, Replace };

    /// Makes the folder. Throws InputError if another writer has it.
    ResultFolder(std::filesystem::path folder, ResultKind kind, std::vector<std::filesystem::path> inputs,
                 Changed changed = Changed::Refuse);
    ResultFolder(const ResultFolder&) = delete;
    ResultFolder& operator=(const ResultFolder&) = delete;
    /// Removes a folder that it made, if nothing was written there.
    ~ResultFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return m_folder; }
    [[nodiscard]] FileNames files() const;
    [[nodiscard]] bool holds(const std::filesystem::path& name) const;
    /// Likewise, and nobody has changed it.
    [[nodiscard]] bool holdsUnchanged(const std::filesystem::path& name) const;
    /// Counts a file among the results that is known by its content.
    void adopt(const std::filesystem::path& name);

    /// Words that say what the results are of. They are saved with the list.
    using Notes = std::map<std::string, std::string>;
    [[nodiscard]] const Notes& notes() const { return m_notes; }
    void dropNote(const std::string& key) { m_notes.erase(key); }
    /// Whether the list has that note, with another value.
    [[nodiscard]] bool contradicts(const Notes& notes, const std::string& key) const;

    /// Throws what `add` would for these names, and changes nothing.
    void requireFree(const FileNames& names) const;
    /// Throws what `start` would, and changes nothing.
    void requireReplaceable(const FileNames& names) const;

    /// Before a new set of results is written: removes all the earlier ones but those to be `kept`, and lists the new.
    void start(const FileNames& names, Notes notes = {}, const FileNames& kept = {});
    /// Before files are written beside the others, or over some of them.
    void add(const FileNames& names);
    /// If it is one of the results.
    void remove(const std::filesystem::path& name);
    /// Notes how the new files are, so that a later change is noticed. They must be whole.
    void finish();

    /// Removes what killed writers left half-written, also in subfolders that hold no result yet.
    void removeAbandoned(const FileNames& subfolders = {}) const;
    /// Waits until the results are on the disk.
    void synchronise() const;

private:
    [[nodiscard]] std::filesystem::path listFile() const;
    [[nodiscard]] bool believes(const std::filesystem::path& name) const;
    [[nodiscard]] bool isInput(const std::filesystem::path& name) const;
    void requireRemovable(const std::filesystem::path& name) const;
    void erase(const std::filesystem::path& name);
    [[nodiscard]] bool readList();
    void writeList();

    std::filesystem::path m_folder;
    ResultKind m_kind;
    std::vector<std::filesystem::path> m_inputs;
    Changed m_changed;
    io::FileLock m_lock;
    std::vector<std::filesystem::path> m_madeFolders;            ///< The innermost first.
    std::map<std::filesystem::path, std::string> m_fingerprints; ///< By name. Empty until the file is whole.
    Notes m_notes;
    bool m_listed = false; ///< The folder has a list.
    bool m_writing = false;
};

} // namespace lamina
