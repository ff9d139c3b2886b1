#include "core/io/image/formats/decoders.h"
#include "kernels/host/owned.h"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace lamina::io {
namespace {

void closeGif(GifFileType* gif) {
    DGifCloseFile(gif, nullptr);
}

/// Goes from one frame's header to the next.
class GifRecords {
public:
    explicit GifRecords(std::string_view content) : m_rest(content) {
        const auto read = [](GifFileType* gif, GifByteType* bytes, int count) {
            GifRecords& self = *static_cast<GifRecords*>(gif->UserData);
            const std::size_t taken = self.m_rest.copy(reinterpret_cast<char*>(bytes), count);
            self.m_rest.remove_prefix(taken);
            return static_cast<int>(taken);
        };
        int error = 0;
        gif.reset(DGifOpen(this, read, &error));
        if (!gif)
            refuse(fault());
    }
    GifRecords(const GifRecords&) = delete;

    /// False after the last. Refuses a frame whose header is damaged.
    bool next() {
        control = {.TransparentColor = NO_TRANSPARENT_COLOR};
        while (!m_rest.empty()) {
            GifRecordType type = UNDEFINED_RECORD_TYPE;
            DGifGetRecordType(gif.get(), &type); // Pillow and browsers pass over stray bytes too.
            if (type == TERMINATE_RECORD_TYPE)
                return false;
            if (type == EXTENSION_RECORD_TYPE)
                readExtension();
            if (type == IMAGE_DESC_RECORD_TYPE) {
                check(DGifGetImageHeader(gif.get()));
                return true;
            }
        }
        return false;
    }

    void skipPixels() {
        for (GifByteType* block = nullptr; check(DGifGetCodeNext(gif.get(), &block)), block;)
            continue;
    }

    void check(int status) const {
        if (status != GIF_OK)
            refuse(fault());
    }

    Owned<GifFileType*, closeGif> gif;
    GraphicsControlBlock control{};

private:
    [[nodiscard]] const char* fault() const {
        return m_rest.empty() ? "is cut short" : "is damaged, and any later frames with it";
    }

    void readExtension() {
        int code = 0;
        GifByteType* block = nullptr;
        check(DGifGetExtension(gif.get(), &code, &block));
        if (block && code == GRAPHICS_EXT_FUNC_CODE)
            DGifExtensionToGCB(block[0], block + 1, &control);
        while (block)
            check(DGifGetExtensionNext(gif.get(), &block));
    }

    std::string_view m_rest;
};

std::size_t countFrames(std::string_view content) {
    std::size_t frames = 0;
    try {
        for (GifRecords records(content); records.next(); ++frames)
            records.skipPixels();
    } catch (const Refusal&) {
        ++frames; // It is reported in its turn.
    }
    return frames;
}

/// Paints the frames as Pillow does: what stays transparent has the colour of the palette's transparent entry.
class Gif final : public Decoder {
public:
    explicit Gif(std::string content)
        : m_content(std::move(content)), m_records(m_content), m_frames(countFrames(m_content)) {}

    [[nodiscard]] std::size_t statedFrames() const override { return m_frames; }

    bool advance() override try {
        if (m_fault || !m_records.next())
            return false;
        paint();
        return true;
    } catch (const Refusal&) {
        m_fault = std::current_exception();
        return true;
    }

    Image decode() override {
        if (m_fault)
            std::rethrow_exception(m_fault);
        return {m_width, m_height, 3, m_canvas};
    }

private:
    using Bytes = std::vector<std::uint8_t>;

    /// Without a palette, an index is a grey.
    [[nodiscard]] GifColorType colour(int index) const {
        const GifFileType& gif = *m_records.gif;
        const ColorMapObject* palette = gif.Image.ColorMap ? gif.Image.ColorMap : gif.SColorMap;
        const auto grey = static_cast<GifByteType>(palette ? 0 : index);
        return palette && index < palette->ColorCount ? palette->Colors[index] : GifColorType{grey, grey, grey};
    }

    void fill(Bytes& canvas, const GifImageDesc& area, GifColorType with) const {
        for (int y = area.Top; y < std::min(area.Top + area.Height, m_height); ++y)
            for (int x = area.Left; x < std::min(area.Left + area.Width, m_width); ++x)
                std::memcpy(&canvas[3 * (std::size_t{1} * y * m_width + x)], &with, 3);
    }

    void paint() {
        const GifFileType& gif = *m_records.gif;
        const GifImageDesc& area = gif.Image;
        const int transparent = m_records.control.TransparentColor;
        const bool first = m_canvas.empty();
        if (first) {
            m_width = std::max(gif.SWidth, area.Left + area.Width);
            m_height = std::max(gif.SHeight, area.Top + area.Height);
            requireRoom(m_width, m_height, 9);
            m_canvas.resize(std::size_t{3} * m_width * m_height);
            fill(m_canvas, {0, 0, m_width, m_height}, colour(std::max(transparent, 0)));
        } else if (!m_disposed.empty()) {
            m_canvas = std::exchange(m_disposed, {});
        }
        const int disposal = m_records.control.DisposalMode;
        if (disposal == DISPOSE_BACKGROUND || (disposal == DISPOSE_PREVIOUS && (!first || transparent >= 0)))
            m_disposed = m_canvas;
        if (disposal == DISPOSE_BACKGROUND)
            fill(m_disposed, area, colour(transparent >= 0 ? transparent : gif.SBackGroundColor));
        if (area.Width == 0 || area.Height == 0)
            return m_records.skipPixels();

        std::array<GifColorType, 256> palette{};
        for (int index = 0; index < 256; ++index)
            palette[index] = colour(index);
        Bytes line(area.Width);
        const std::vector<std::array<int, 2>> passes = // Each has a first row and a step.
            area.Interlace ? std::vector<std::array<int, 2>>{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
                           : std::vector<std::array<int, 2>>(1, {0, 1});
        for (const auto& [first, step] : passes)
            for (int y = area.Top + first; y < area.Top + area.Height; y += step) {
                m_records.check(DGifGetLine(m_records.gif.get(), line.data(), area.Width));
                for (int x = area.Left; y < m_height && x < std::min(area.Left + area.Width, m_width); ++x)
                    if (const int index = line[x - area.Left]; index != transparent)
                        std::memcpy(&m_canvas[3 * (std::size_t{1} * y * m_width + x)], &palette[index], 3);
            }
    }

    std::string m_content;
    GifRecords m_records;
    std::size_t m_frames;
    int m_width = 0;
    int m_height = 0;
    Bytes m_canvas;
    Bytes m_disposed; ///< What the next frame is painted on, if not on this one.
    std::exception_ptr m_fault;
};

} // namespace

std::unique_ptr<Decoder> openGif(std::string content) {
    return std::make_unique<Gif>(std::move(content));
}

} // namespace lamina::io
