#include "core/session/net/saving/pictures.h"

#include "core/io/file/files.h"
#include "core/io/image/map_writer.h"
#include "core/session/result_kinds.h"
#include "core/vision/drawing.h"
#include "core/vision/maps.h"
#include "kernels/host/host.h"

#include <fmt/core.h>
#include <unistd.h>

namespace lamina {

/// All that is made of one image.
struct PictureWriter::Work {
    NetResult result;
    vision::OutputFormat format;
    ResultSettings settings;
    std::vector<std::string> captions;
    Picture picture;
    std::vector<Tensor> outputs;
    io::PendingFile* annotated = nullptr;
    io::PendingFile* map = nullptr;
    std::pair<int, int> frameSize; ///< For a video.

    /// Returns the video's frame.
    [[nodiscard]] std::vector<Argb> perform() const {
        if (map) {
            map->append(encodeMap());
            map->close();
        }
        if (annotated) {
            annotated->append(io::pictureAsJpeg(draw(picture.width, picture.height), picture.width, picture.height));
            annotated->close();
        }
        return frameSize.first > 0 ? draw(frameSize.first, frameSize.second) : std::vector<Argb>();
    }

    /// Its size differs from the picture's only in a video, whose sides are even and stay as they began.
    [[nodiscard]] std::vector<Argb> draw(int width, int height) const {
        std::vector<std::size_t> columns;
        for (std::size_t x = 0; std::cmp_less(x, width); ++x)
            columns.push_back(3 * (x * picture.width / width));
        std::vector<Argb> pixels(std::size_t{1} * width * height);
        Argb* next = pixels.data();
        for (std::size_t y = 0; std::cmp_less(y, height); ++y) {
            const std::uint8_t* const row = &picture.rgb[y * picture.height / height * picture.width * 3];
            for (const std::size_t at : columns)
                *next++ = 0xff000000 | row[at] << 16 | row[at + 1] << 8 | row[at + 2];
        }
        vision::drawScene({width, height, pixels},
                          {format, outputs, result.framing, settings, result.findings, captions});
        return pixels;
    }

    [[nodiscard]] std::string encodeMap() const {
        const Framing& framing = result.framing;
        const int width = framing.imageWidth;
        const int height = framing.imageHeight;
        const auto* planes = format.as<vision::MapFormat>();
        if (format.task == Task::Depth)
            return io::encodeFloatMap(depthMap(*planes, outputs[0], framing), width, height);
        if (planes)
            return io::encodeIndexMap(
                classMap(*planes, outputs[0], framing, settings), width, height, [&](std::size_t index) {
                    const std::vector<vision::ClassShare>& shares = result.findings.shares;
                    const auto found = std::ranges::find(shares, index, &vision::ClassShare::index);
                    return classColor(found == shares.end() ? vision::ClassShare{index} : *found);
                });
        std::vector<std::int32_t> numbers(std::size_t{1} * width * height);
        const std::vector<vision::Box>& boxes = result.findings.boxes;
        for (std::size_t number = boxes.size(); number > 0; --number) {
            const vision::Box& box = boxes[number - 1];
            const vision::MaskPatch mask = instanceMask(format, outputs, framing, box.row, box.rect);
            for (std::size_t y = 0; std::cmp_less(y, mask.height); ++y)
                for (std::size_t x = 0; std::cmp_less(x, mask.width); ++x)
                    if (mask.inside[y * mask.width + x] != 0)
                        numbers[(mask.top + y) * width + mask.left + x] = static_cast<std::int32_t>(number);
        }
        return io::encodeIndexMap(numbers, width, height,
                                  [](std::size_t number) { return number == 0 ? 0 : vision::classColor(number); });
    }
};

PictureWriter::PictureWriter(const NetModel& model, const NetSettings& settings, ResultFolder& folder)
    : m_settings(settings), m_folder(folder), m_interpreter(model, settings) {}

PictureWriter::~PictureWriter() {
    m_pending.clear();
    m_videos.clear();
    m_files.clear();
    for (const char* folder : {annotatedFolderName, mapsFolderName})
        if (std::ranges::any_of(m_names, [&](const auto& name) { return name.parent_path() == folder; }))
            rmdir((m_folder.path() / folder).c_str()); // If it is empty.
}

void PictureWriter::startFile(const NetResult& result) {
    if (std::exchange(m_filming, false))
        close();
    // A frame's name ends in its number, and that of a file in a subfolder starts with the subfolder's.
    const std::string plain = result.name.substr(0, result.name.ends_with(']') ? result.name.rfind(" [") : SIZE_MAX);
    std::string stem = std::filesystem::path(plain).replace_extension();
    std::ranges::replace_if(stem, [](unsigned char letter) { return letter == '/' || letter < ' '; }, '_');
    if (stem.empty() || stem.starts_with('.'))
        stem.insert(0, "_");
    constexpr std::size_t mostBytes = 200; // A name has room for 255, with its ending and that of a partial file.
    while (stem.size() > mostBytes || (stem[0] & 0xc0) == 0x80)
        stem.replace(0, 2, "_");
    m_stem = stem;
    for (int copy = 2; !m_stems.insert(io::lowerCase(m_stem)).second; ++copy)
        m_stem = fmt::format("{}-{}", stem, copy);
    m_input = result.file;
}

std::filesystem::path PictureWriter::claim(const char* folder, const std::string& ending) {
    const std::filesystem::path name = std::filesystem::path(folder) / (m_stem + ending);
    m_folder.requireFree({name});
    io::makeFolder(m_folder.path() / folder);
    return m_folder.path() / m_names.emplace_back(name);
}

void PictureWriter::add(const NetResult& result, std::span<const Tensor> outputs, Picture picture) {
    const Task task = result.findings.task;
    const bool hasMap = task == Task::Masks || task == Task::Depth;
    const bool draws =
        m_settings.saved.annotated && !picture.rgb.empty() && task != Task::Raw && task != Task::Embedding;
    const bool maps = m_settings.saved.maps && hasMap && result.framing.imageWidth > 0;
    if (!draws && !maps)
        return;
    if (result.file != m_input || result.part <= m_part)
        startFile(result);
    m_part = result.part;

    Work work{result, m_interpreter.formatOf(outputs, result.framing), m_settings.results,
              m_interpreter.captionsOf(result), std::move(picture)};
    if (hasMap)
        work.outputs.assign(outputs.begin(), outputs.end());
    const std::string number = result.name.ends_with(']') ? fmt::format(".{:06}", result.part) : "";
    if (!number.empty())
        m_stems.insert(io::lowerCase(m_stem + number));
    if (maps)
        work.map = &m_files.emplace_back(claim(mapsFolderName, number + (task == Task::Depth ? ".tif" : ".png")));
    if (draws && result.framesPerSecond == 0) {
        work.annotated = &m_files.emplace_back(claim(annotatedFolderName, number + ".jpg"));
    } else if (draws) {
        if (!std::exchange(m_filming, true)) {
            m_videoSize = {work.picture.width + work.picture.width % 2, work.picture.height + work.picture.height % 2};
            m_videos.emplace_back(claim(annotatedFolderName, ".mp4"), m_videoSize.first, m_videoSize.second,
                                  result.framesPerSecond, io::VideoWriter::Pace::Live);
        }
        work.frameSize = m_videoSize;
    }
    while (m_pending.size() >= std::clamp<std::size_t>(hostCores().size(), 2, 8))
        finishFirst();
    io::VideoWriter* const video = work.frameSize.first > 0 ? &m_videos.back() : nullptr;
    m_pending.push_back(
        {std::async(std::launch::async, [work = std::move(work)] { return work.perform(); }), video, result.part});
}

void PictureWriter::finishFirst() {
    Pending first = std::move(m_pending.front());
    m_pending.pop_front();
    if (const std::vector<Argb> frame = first.frame.get(); first.video)
        first.video->add(frame, first.number);
}

void PictureWriter::close() {
    while (!m_pending.empty())
        finishFirst();
    if (!m_videos.empty())
        m_videos.back().close();
}

void PictureWriter::commit() {
    for (io::PendingFile& file : m_files)
        file.commit();
    for (io::VideoWriter& video : m_videos)
        video.finish();
}

} // namespace lamina
