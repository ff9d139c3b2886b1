#include "core/io/image/lettering.h"

#include "kernels/api/error.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace lamina::io {
namespace {

/// The system's fonts, the most suitable first, each opened when a letter first needs it.
class Fonts {
public:
    Fonts() {
        FcPattern* const wanted = FcNameParse(reinterpret_cast<const FcChar8*>("sans-serif:scalable=true"));
        FcConfigSubstitute(nullptr, wanted, FcMatchPattern);
        FcDefaultSubstitute(wanted);
        FcResult result{};
        m_sorted.reset(FcFontSort(nullptr, wanted, FcTrue, nullptr, &result));
        FcPatternDestroy(wanted);
        FT_Library library = nullptr;
        if (!m_sorted || m_sorted->nfont == 0 || FT_Init_FreeType(&library) != 0)
            throw RunError("Labels need a font, and this computer has none. Install fonts-dejavu-core.");
        m_library.reset(library);
    }

    /// Valid until the next call. Null if it cannot be drawn.
    FT_GlyphSlot render(FcChar32 letter, int size) {
        const std::span fonts(m_sorted->fonts, m_sorted->nfont);
        const auto found = std::ranges::find_if(fonts, [&](const FcPattern* font) {
            FcCharSet* letters = nullptr;
            return FcPatternGetCharSet(font, FC_CHARSET, 0, &letters) == FcResultMatch &&
                   FcCharSetHasChar(letters, letter);
        });
        FT_Face face = open(found == fonts.end() ? fonts.front() : *found);
        const bool drawn = face && FT_Set_Pixel_Sizes(face, 0, size) == 0 &&
                           FT_Load_Char(face, letter, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_NO_HINTING) == 0;
        return drawn && face->glyph->bitmap.pixel_mode == FT_PIXEL_MODE_GRAY ? face->glyph : nullptr;
    }

private:
    FT_Face open(const FcPattern* font) {
        const auto [entry, isNew] = m_faces.try_emplace(font);
        FcChar8* file = nullptr;
        int index = 0;
        if (isNew && FcPatternGetString(font, FC_FILE, 0, &file) == FcResultMatch) {
            FcPatternGetInteger(font, FC_INDEX, 0, &index);
            FT_New_Face(m_library.get(), reinterpret_cast<const char*>(file), index, &entry->second);
        }
        return entry->second;
    }

    std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)> m_sorted{nullptr, FcFontSetDestroy};
    std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> m_library{nullptr, FT_Done_FreeType};
    std::map<const FcPattern*, FT_Face> m_faces; ///< The library owns them.
};

struct Glyph {
    Lettering pixels;
    int left = 0;
    int rise = 0;
    FT_Pos advance = 0; ///< In 64ths of a pixel.
};

Glyph glyphOf(Fonts& fonts, FcChar32 letter, int size) {
    const FT_GlyphSlotRec* const slot = fonts.render(letter, size);
    if (!slot)
        return {.advance = 32L * size};
    const FT_Bitmap& bitmap = slot->bitmap;
    Glyph glyph{{int(bitmap.width), int(bitmap.rows)}, slot->bitmap_left, slot->bitmap_top, slot->advance.x};
    for (std::ptrdiff_t y = 0; y < glyph.pixels.height; ++y)
        std::copy_n(bitmap.buffer + y * bitmap.pitch, bitmap.width, std::back_inserter(glyph.pixels.coverage));
    return glyph;
}

} // namespace

Lettering letter(std::string_view text, int size, int mostWidth) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    static Fonts fonts;
    static std::map<std::pair<int, FcChar32>, Glyph> known;
    if (known.size() > 2000)
        known.clear();

    std::vector<std::pair<int, const Glyph*>> placed;
    FT_Pos pen = 0;
    while (!text.empty() && pen / 64 < mostWidth) {
        FcChar32 code = 0;
        const int bytes = FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &code,
                                       static_cast<int>(std::min<std::size_t>(text.size(), 4)));
        text.remove_prefix(std::max(bytes, 1));
        const std::pair key(size, bytes > 0 ? std::max<FcChar32>(code, ' ') : 0xfffd);
        if (!known.contains(key))
            known[key] = glyphOf(fonts, key.second, size);
        placed.emplace_back((pen + 32) / 64, &known[key]);
        pen += known[key].advance;
    }
    Lettering line{std::min(static_cast<int>(pen / 64) + 1, mostWidth), size * 4 / 3 + 1};
    line.coverage.resize(std::size_t{1} * line.width * line.height);
    for (const auto& [start, glyph] : placed)
        for (int y = 0; y < glyph->pixels.height; ++y)
            for (int x = 0; x < glyph->pixels.width; ++x) {
                const int column = start + glyph->left + x;
                const int row = size + 1 - glyph->rise + y;
                if (column < 0 || column >= line.width || row < 0 || row >= line.height)
                    continue;
                std::uint8_t& cover = line.coverage[std::size_t{1} * row * line.width + column];
                cover = std::max(cover, glyph->pixels.coverage[std::size_t{1} * y * glyph->pixels.width + x]);
            }
    return line;
}

} // namespace lamina::io
