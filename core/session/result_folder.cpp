// The list is text: a line that names the format; `note KEY VALUE` for each note; and `file FINGERPRINT NAME` for each
// file, with a dash for a fingerprint that is not known. It names a file before that is begun, so that whatever a
// killed run leaves is known for Lamina's.

#include "core/session/result_folder.h"

#include "core/io/file/files.h"
#include "core/io/file/packed_file.h"
#include "core/io/file/pending_file.h"
#include "core/io/file/write_error.h"
#include "core/run/stopwatch.h"
#include "core/session/checksum.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <thread>

namespace lamina {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature = "Lamina results ";
constexpr std::string_view format = "1";
/// A holder that writes one small file, or has just been killed, is gone by then.
constexpr double lockPatienceSeconds = 2;

bool isLink(const fs::path& file) {
    std::error_code ignored;
    return fs::is_symlink(file, ignored);
}

bool isFile(const fs::path& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored);
}

/// Nothing is lost with a link or an empty file.
bool hasContent(const fs::path& file) {
    std::error_code ignored;
    return !isLink(file) && isFile(file) && !fs::is_empty(file, ignored);
}

/// Of the size and both ends: results may be gigabytes, and a copy keeps no times. Of a report, only its first words,
/// since the rest has timings, and the same run should leave the same list.
std::string fingerprint(const fs::path& file) {
    const bool report = file.extension() == ".json" && !file.filename().native().starts_with("coco");
    std::ifstream stream(file, std::ios::binary | std::ios::ate);
    const std::streamoff size = std::max<std::streamoff>(stream.tellg(), 0);
    const std::streamoff end = std::min<std::streamoff>(size, report ? 16 : 1 << 18);
    std::string bytes(2 * end, 0);
    stream.seekg(0).read(bytes.data(), end);
    if (report)
        return checksum(bytes);
    stream.seekg(size - end).read(bytes.data() + end, end);
    return fmt::format("{}:{}", size, checksum(bytes));
}

} // namespace

ResultFolder::ResultFolder(fs::path folder, ResultKind kind, std::vector<fs::path> inputs, Changed changed)
    : m_folder(std::move(folder)), m_kind(std::move(kind)), m_inputs(std::move(inputs)), m_changed(changed),
      m_lock(listFile().concat(".lock")) {
    std::error_code ignored;
    for (fs::path above = m_folder;
         above.has_relative_path() && fs::symlink_status(above, ignored).type() == fs::file_type::not_found;
         above = above.parent_path())
        m_madeFolders.push_back(above);
    for (const Stopwatch waiting;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        io::makeFolder(m_folder);
        if (m_lock.tryToTake())
            break;
        if (waiting.seconds() > lockPatienceSeconds)
            throw InputError(fmt::format("{} is in use by another run. Wait for it to end, or choose another folder.",
                                         m_folder.string()));
    }
    m_listed = readList();
    if (!m_listed && m_kind.recognise)
        for (const fs::path& name : m_kind.recognise(m_folder))
            adopt(name);
}

ResultFolder::~ResultFolder() {
    try {
        // A file that takes one of those names later is somebody else's.
        if (m_writing && std::erase_if(m_fingerprints, [&](const auto& entry) { return !holds(entry.first); }) > 0)
            writeList();
    } catch (const std::exception&) { // The list on the disk has every file all the same.
    }
    m_lock.release();
    for (const fs::path& folder : m_madeFolders)
        rmdir(folder.c_str());
}

fs::path ResultFolder::listFile() const {
    return m_folder / (".lamina-" + m_kind.name);
}

/// Only a name in the folder, or in a real folder just below it.
bool ResultFolder::believes(const fs::path& name) const {
    const auto isPlain = [](const fs::path& part) {
        return !part.empty() && !part.native().starts_with('.') && part.native().find('\0') == std::string::npos;
    };
    return name.is_relative() && !name.empty() && std::distance(name.begin(), name.end()) <= 2 &&
           std::ranges::all_of(name, isPlain) && !(name.has_parent_path() && isLink(m_folder / name.parent_path())) &&
           m_kind.couldBe(m_folder, name);
}

bool ResultFolder::readList() {
    std::istringstream lines(hasContent(listFile()) ? io::readFile(listFile()) : "");
    std::string line;
    if (!std::getline(lines, line) || !line.starts_with(signature))
        return false;
    if (line.substr(signature.size()) != format)
        throw InputError(fmt::format("{} holds results that a later version of Lamina made. Choose another folder.",
                                     m_folder.string()));
    while (std::getline(lines, line)) {
        std::istringstream words(line);
        std::string tag;
        std::string first;
        std::string rest;
        std::getline((words >> tag >> first).ignore(), rest);
        if (tag == "note")
            m_notes[first] = rest;
        else if (tag == "file" && believes(rest))
            m_fingerprints[rest] = first == "-" ? "" : first;
    }
    return true;
}

void ResultFolder::writeList() {
    m_listed = !m_fingerprints.empty();
    if (std::error_code ignored; !m_listed) {
        fs::remove(listFile(), ignored);
        return;
    }
    std::string text = fmt::format("{}{}\n", signature, format);
    for (const auto& [key, value] : m_notes)
        text += fmt::format("note {} {}\n", key, value);
    for (const auto& [name, print] : m_fingerprints)
        text += fmt::format("file {} {}\n", print.empty() ? "-" : print, name.string());
    io::writeFile(listFile(), text);
}

FileNames ResultFolder::files() const {
    FileNames names;
    for (const auto& [name, print] : m_fingerprints)
        if (holds(name))
            names.push_back(name);
    return names;
}

bool ResultFolder::holds(const fs::path& name) const {
    return m_fingerprints.contains(name) && isFile(m_folder / name);
}

bool ResultFolder::holdsUnchanged(const fs::path& name) const {
    return holds(name) && (m_fingerprints.at(name).empty() || m_fingerprints.at(name) == fingerprint(m_folder / name));
}

void ResultFolder::adopt(const fs::path& name) {
    if (isFile(m_folder / name) && believes(name))
        m_fingerprints.try_emplace(name);
}

bool ResultFolder::contradicts(const Notes& notes, const std::string& key) const {
    return m_notes.contains(key) && m_notes.at(key) != notes.at(key);
}

bool ResultFolder::isInput(const fs::path& name) const {
    std::error_code ignored;
    const fs::path file = m_folder / name;
    return isFile(file) &&
           std::ranges::any_of(m_inputs, [&](const fs::path& input) { return fs::equivalent(file, input, ignored); });
}

void ResultFolder::requireRemovable(const fs::path& name) const {
    const fs::path file = m_folder / name;
    if (hasContent(file) && !holds(name))
        throw InputError(fmt::format(
            "The results would replace {}, which Lamina did not write. Move that file, or choose another folder.",
            file.string()));
    if (hasContent(file) && m_changed == Changed::Refuse && !holdsUnchanged(name))
        throw InputError(fmt::format(
            "{} has been changed since Lamina wrote it, and would be lost. Move that file, or choose another folder.",
            file.string()));
    if (std::error_code ignored; fs::exists(file, ignored))
        io::requireWritable(file);
}

void ResultFolder::requireFree(const FileNames& names) const {
    io::requireWritable(listFile());
    for (const fs::path& name : names) {
        if (const fs::path inner = m_folder / name.parent_path(); name.has_parent_path() && isLink(inner))
            throw InputError(fmt::format(
                "{} is a link, and would lead results out of their folder. Remove it, or choose another folder.",
                inner.string()));
        else if (isFile(inner))
            throw InputError(fmt::format(
                "The results need a folder where {} is. Move that file, or choose another folder.", inner.string()));
        if (isInput(name))
            throw InputError(fmt::format("The results would replace {}, which is an input. Choose another folder.",
                                         (m_folder / name).string()));
        requireRemovable(name);
    }
}

void ResultFolder::requireReplaceable(const FileNames& names) const {
    requireFree(names);
    const std::set<fs::path> checked(names.begin(), names.end());
    for (const fs::path& name : files())
        if (!checked.contains(name) && !isInput(name))
            requireRemovable(name);
}

void ResultFolder::erase(const fs::path& name) {
    const fs::path file = m_folder / name;
    if (std::error_code error; (isLink(file) || (isFile(file) && !isInput(name))) && !fs::remove(file, error) && error)
        throw RunError(fmt::format("Cannot remove {}: {}.", file.string(), error.message()));
    m_fingerprints.erase(name);
}

void ResultFolder::start(const FileNames& names, Notes notes, const FileNames& kept) {
    requireReplaceable(names);
    if (!m_listed && !m_fingerprints.empty())
        writeList(); // They may be known only by the first of them to go.
    FileNames earlier = files();
    earlier.insert(earlier.end(), names.begin(), names.end()); // Some are written in place, and would follow a link.
    // Reports go first, so that a folder that has one is whole.
    std::ranges::partition(earlier, [](const fs::path& name) { return name.extension() == ".json"; });
    const std::set<fs::path> spared(kept.begin(), kept.end());
    for (const fs::path& name : earlier)
        if (!spared.contains(name) || isLink(m_folder / name))
            erase(name);
    std::set<fs::path> folders;
    for (const fs::path& name : earlier)
        folders.insert(name.parent_path());
    for (const fs::path& name : names)
        folders.erase(name.parent_path());
    for (const fs::path& folder : folders)
        if (!folder.empty())
            rmdir((m_folder / folder).c_str());
    m_fingerprints.clear();
    m_notes = std::move(notes);
    for (const fs::path& name : names)
        m_fingerprints.try_emplace(name);
    add(names);
}

void ResultFolder::add(const FileNames& names) {
    requireFree(names);
    for (const fs::path& name : names) {
        io::makeFolder((m_folder / name).parent_path());
        m_fingerprints[name].clear();
    }
    m_writing = true;
    writeList();
}

void ResultFolder::remove(const fs::path& name) {
    if (!holds(name))
        return;
    requireRemovable(name);
    erase(name);
    writeList();
}

void ResultFolder::finish() try {
    std::erase_if(m_fingerprints, [&](const auto& entry) { return !holds(entry.first); });
    for (auto& [name, print] : m_fingerprints)
        if (print.empty())
            print = fingerprint(m_folder / name);
    writeList();
} catch (const RunError&) { // The results are whole, and the list on the disk has them all.
}

void ResultFolder::removeAbandoned(const FileNames& subfolders) const {
    std::set<fs::path> folders(subfolders.begin(), subfolders.end());
    folders.emplace();
    for (const auto& [name, print] : m_fingerprints)
        folders.insert(name.parent_path());
    std::error_code ignored;
    for (const fs::path& folder : folders)
        for (const fs::path& file : fs::directory_iterator(m_folder / folder, ignored))
            if (const fs::path whole = io::wholeName(file).filename();
                believes(folder / whole) || folder / whole == listFile().filename())
                unlink(file.c_str());
}

void ResultFolder::synchronise() const {
    std::set<fs::path> folders{m_folder};
    for (const fs::path& name : files()) {
        io::synchroniseFile(m_folder / name);
        folders.insert((m_folder / name).parent_path());
    }
    for (const fs::path& folder : folders)
        io::synchroniseFile(folder);
}

} // namespace lamina
