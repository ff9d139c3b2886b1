#pragma once

#include "core/io/file/pending_file.h"
#include "core/io/image/picture_writer.h"
#include "core/session/net/interpreter.h"
#include "core/session/result_folder.h"

#include <deque>
#include <future>
#include <list>
#include <set>

namespace lamina {

/// Draws and writes a run's annotated pictures, videos and maps, on threads of its own.
class PictureWriter {
public:
    /// The arguments must outlive it.
    PictureWriter(const NetModel& model, const NetSettings& settings, ResultFolder& folder);
    /// Removes what was not committed.
    ~PictureWriter();

    /// One image's. The picture may be empty. Waits while too many are being drawn.
    void add(const NetResult& result, std::span<const Tensor> outputs, Picture picture);
    void close();
    [[nodiscard]] const FileNames& names() const { return m_names; }
    void commit();

private:
    struct Work;
    struct Pending {
        std::future<std::vector<std::uint32_t>> frame;
        io::VideoWriter* video = nullptr; ///< That gets the frame.
        std::size_t number = 0;
    };

    void startFile(const NetResult& result);
    [[nodiscard]] std::filesystem::path claim(const char* folder, const std::string& ending);
    void finishFirst();

    const NetSettings& m_settings;
    ResultFolder& m_folder;
    Interpreter m_interpreter;
    FileNames m_names;
    std::set<std::string> m_stems;
    std::string m_stem; ///< For the files of the input that is being read.
    std::filesystem::path m_input;
    std::size_t m_part = 0;
    std::list<io::PendingFile> m_files;
    std::list<io::VideoWriter> m_videos;
    bool m_filming = false; ///< The last video is this input's.
    std::pair<int, int> m_videoSize;
    std::deque<Pending> m_pending;
};

} // namespace lamina
