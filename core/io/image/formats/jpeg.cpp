#include "core/io/image/formats/jpeg.h"

#include "core/io/image/formats/decoders.h"
#include "core/io/image/formats/orientation.h"
#include "core/io/image/formats/samples.h"
#include "kernels/api/error.h"
#include "kernels/host/owned.h"

#include <fmt/core.h>

#include <jpeglib.h> // It needs <cstdio> before it, and its messages after it.

#include <jerror.h>

#include <cstring>

namespace lamina::io {
namespace {

using namespace std::string_view_literals;

struct Errors : jpeg_error_mgr {
    Errors() : jpeg_error_mgr() {
        jpeg_std_error(this);
        error_exit = [](j_common_ptr codec) {
            auto& errors = static_cast<Errors&>(*codec->err);
            errors.format_message(codec, errors.message);
            std::longjmp(errors.exit, 1);
        };
        // After these warnings, libjpeg would make up the pixels that it lacks. The others are harmless.
        emit_message = [](j_common_ptr codec, int /*level*/) {
            for (const int code :
                 {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_ARITH_BAD_CODE, JWRN_MUST_RESYNC})
                if (codec->err->msg_code == code)
                    codec->err->error_exit(codec);
        };
    }

    std::jmp_buf exit{};
    char message[JMSG_LENGTH_MAX]{};
};

std::string_view segmentStarting(const jpeg_decompress_struct& codec, std::string_view mark) {
    for (jpeg_saved_marker_ptr marker = codec.marker_list; marker; marker = marker->next)
        if (const std::string_view data(reinterpret_cast<char*>(marker->data), marker->data_length);
            data.starts_with(mark))
            return data;
    return {};
}

void readHeader(jpeg_decompress_struct& codec, std::string_view content) {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(content.data()), content.size());
    jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&codec, TRUE);
}

int orientationOfJpeg(const jpeg_decompress_struct& codec) {
    return orientationOf(segmentStarting(codec, "Exif\0\0"sv), segmentStarting(codec, "http://ns.adobe.com/xap/1.0/"));
}

/// False if libjpeg would refuse it, or put one of its own in its place.
bool copyTable(JHUFF_TBL* const (&tables)[NUM_HUFF_TBLS], int number, int mostSymbol, HuffmanTable& copy) {
    const JHUFF_TBL* table = number >= 0 && number < NUM_HUFF_TBLS ? tables[number] : nullptr;
    int symbols = 0;
    for (int length = 1, code = 0; length <= 16; ++length, code *= 2) {
        if (!table || (code += table->bits[length]) >= 1 << length || (symbols += table->bits[length]) > 256)
            return false;
        copy.counts[length] = table->bits[length];
    }
    std::copy_n(table->huffval, symbols, copy.symbols);
    return std::ranges::max(copy.symbols) <= mostSymbol;
}

std::optional<JpegHeader> usualHeader(const jpeg_decompress_struct& codec) {
    constexpr double mostPixels = 1 << 26;
    constexpr unsigned leastWidth = 5; // Below that, libjpeg repeats the chroma and does not blend it.
    const bool grey = codec.jpeg_color_space == JCS_GRAYSCALE;
    if (codec.progressive_mode || codec.arith_code || codec.data_precision != 8 ||
        (!grey && codec.jpeg_color_space != JCS_YCbCr) || codec.comps_in_scan != codec.num_components ||
        codec.Ss != 0 || codec.Se != 63 || codec.Ah != 0 || codec.Al != 0 || codec.image_width < leastWidth ||
        1.0 * codec.image_width * codec.image_height > mostPixels)
        return std::nullopt;
    const int orientation = orientationOfJpeg(codec);
    JpegHeader header{.width = static_cast<int>(codec.image_width),
                      .height = static_cast<int>(codec.image_height),
                      .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1,
                      .components = codec.num_components,
                      .lumaAcross = grey ? 1 : codec.comp_info[0].h_samp_factor,
                      .lumaDown = grey ? 1 : codec.comp_info[0].v_samp_factor};
    for (int index = 0; index < codec.num_components; ++index) {
        const jpeg_component_info& part = codec.comp_info[index];
        const bool known = part.quant_tbl_no >= 0 && part.quant_tbl_no < NUM_QUANT_TBLS;
        const JQUANT_TBL* steps = known ? codec.quant_tbl_ptrs[part.quant_tbl_no] : nullptr;
        if (!steps || codec.cur_comp_info[index] != &part ||
            std::max(part.h_samp_factor, part.v_samp_factor) > (index == 0 ? 2 : 1) ||
            !copyTable(codec.dc_huff_tbl_ptrs, part.dc_tbl_no, 15, header.tables[index][0]) ||
            !copyTable(codec.ac_huff_tbl_ptrs, part.ac_tbl_no, 255, header.tables[index][1]))
            return std::nullopt;
        std::ranges::copy(steps->quantval, header.steps[index]);
    }
    header.unitsAcross = (header.width - 1) / (8 * header.lumaAcross) + 1;
    header.units = header.unitsAcross * ((header.height - 1) / (8 * header.lumaDown) + 1);
    header.unitsPerSegment = codec.restart_interval > 0 ? static_cast<int>(codec.restart_interval) : header.units;
    return header;
}

/// False unless the markers come in their order, up to the end of the image.
bool unstuff(std::span<const std::uint8_t> rest, JpegScan& scan) {
    scan.bits.reserve(rest.size());
    while (const auto* mark = static_cast<const std::uint8_t*>(std::memchr(rest.data(), 0xFF, rest.size()))) {
        const std::size_t run = mark - rest.data();
        if (run + 1 == rest.size())
            break;
        scan.bits.insert(scan.bits.end(), rest.data(), mark + (mark[1] == 0 ? 1 : 0));
        rest = rest.subspan(run + 2);
        if (mark[1] == 0)
            continue;
        const std::size_t restart = JPEG_RST0 + scan.segmentEnds.size() % 8;
        scan.segmentEnds.push_back(static_cast<std::uint32_t>(scan.bits.size()));
        if (mark[1] != restart)
            return mark[1] == JPEG_EOI;
    }
    return false;
}

} // namespace

std::optional<JpegScan> scanJpeg(std::string_view content) {
    Errors errors;
    jpeg_decompress_struct codec{.err = &errors};
    const Owned<j_decompress_ptr, jpeg_destroy_decompress> owner(&codec);
    const std::optional<JpegHeader> header =
        completes(errors.exit, [&] { readHeader(codec, content); }) ? usualHeader(codec) : std::nullopt;
    if (!header)
        return std::nullopt;
    JpegScan scan{*header};
    // Each block takes two bits at least, so a small file cannot claim much memory.
    const int blocks = header->units * (header->lumaAcross * header->lumaDown + header->components - 1);
    if (!unstuff({codec.src->next_input_byte, codec.src->bytes_in_buffer}, scan) ||
        4 * std::ssize(scan.bits) < blocks ||
        std::ssize(scan.segmentEnds) != (header->units - 1) / header->unitsPerSegment + 1)
        return std::nullopt;
    return scan;
}

Image decodeJpeg(std::string_view content) {
    Errors errors;
    jpeg_decompress_struct codec{.err = &errors};
    const Owned<j_decompress_ptr, jpeg_destroy_decompress> owner(&codec);
    const auto call = [&](auto calls) {
        if (!completes(errors.exit, calls))
            refuse(errors.msg_code == JWRN_JPEG_EOF ? "is cut short"
                                                    : fmt::format("cannot be decoded: {}", errors.message));
    };
    call([&] { readHeader(codec, content); });
    const int samples = codec.num_components;
    if (samples != 1 && samples != 3 && samples != 4)
        refuse(fmt::format("has {} components, and so is not grey, RGB or CMYK", samples));
    // A progressive JPEG keeps its coefficients too.
    requireRoom(codec.image_width, codec.image_height, samples * (codec.progressive_mode ? 3 : 1));
    const std::size_t row = std::size_t{codec.image_width} * samples;
    std::vector<std::uint8_t> pixels(row * codec.image_height);
    std::vector<JSAMPROW> rows(codec.image_height);
    for (std::size_t y = 0; y < rows.size(); ++y)
        rows[y] = &pixels[y * row];
    call([&] {
        jpeg_start_decompress(&codec);
        while (codec.output_scanline < codec.output_height)
            jpeg_read_scanlines(&codec, &rows[codec.output_scanline], codec.output_height - codec.output_scanline);
    });
    if (samples == 4) {
        invert(pixels); // As Photoshop stores it, and all others after it.
        cmykToRgb(pixels);
    }
    return upright({static_cast<int>(codec.image_width), static_cast<int>(codec.image_height), std::min(samples, 3),
                    std::move(pixels)},
                   orientationOfJpeg(codec));
}

std::vector<std::uint8_t> encodeJpeg(std::span<const std::uint32_t> pixels, int width, int height, int quality) {
    Errors errors;
    jpeg_compress_struct codec{.err = &errors};
    const Owned<j_compress_ptr, jpeg_destroy_compress> owner(&codec);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    if (!completes(errors.exit, [&] {
            jpeg_create_compress(&codec);
            jpeg_mem_dest(&codec, &bytes, &size);
            codec.image_width = width;
            codec.image_height = height;
            codec.input_components = 4;
            codec.in_color_space = JCS_EXT_BGRX;
            jpeg_set_defaults(&codec);
            jpeg_set_quality(&codec, quality, TRUE);
            jpeg_start_compress(&codec, TRUE);
            for (std::size_t y = 0; y < codec.image_height; ++y) {
                auto* row = reinterpret_cast<JSAMPROW>(const_cast<std::uint32_t*>(&pixels[y * width]));
                jpeg_write_scanlines(&codec, &row, 1);
            }
            jpeg_finish_compress(&codec);
        }))
        throw RunError(fmt::format("Cannot make a JPEG: {}.", errors.message));
    const Owned<unsigned char*, std::free> written(bytes);
    return {bytes, bytes + size};
}

} // namespace lamina::io
