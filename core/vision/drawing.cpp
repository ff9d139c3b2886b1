#include "core/vision/drawing.h"

#include "core/io/image/lettering.h"
#include "core/vision/boxes.h"
#include "core/vision/maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace lamina::vision {
namespace {

constexpr Argb inkColor = 0xff14171c;
constexpr Argb paperColor = 0xffffffff;

/// The limbs between COCO's 17 keypoints of a person.
constexpr std::pair<int, int> limbs[]{{15, 13}, {13, 11}, {16, 14}, {14, 12}, {11, 12}, {5, 11}, {6, 12}, {5, 6},
                                      {5, 7},   {6, 8},   {7, 9},   {8, 10},  {0, 1},   {0, 2},  {1, 3},  {2, 4}};

class Painter {
public:
    explicit Painter(const Canvas& canvas)
        : letters(std::max(11, std::max(canvas.width, canvas.height) / 52)), margin(letters / 4 + 1),
          stroke(std::max(2.0f, float(letters) / 7)), m_canvas(canvas) {}

    /// `amount` is of 256.
    void mix(int x, int y, Argb color, unsigned amount) const {
        if (x < 0 || y < 0 || x >= m_canvas.width || y >= m_canvas.height)
            return;
        Argb& pixel = m_canvas.pixels[std::size_t{1} * y * m_canvas.width + x];
        pixel = mixColors(pixel, color, amount);
    }

    void fill(int left, int top, int width, int height, Argb color, unsigned amount = 256) const {
        for (int y = top; y < top + height; ++y)
            for (int x = left; x < left + width; ++x)
                mix(x, y, color, amount);
    }

    /// With round ends and smooth edges.
    void line(Keypoint from, Keypoint to, Argb color, float thickness) const {
        const float dx = to.x - from.x;
        const float dy = to.y - from.y;
        if (!std::isfinite(dx * dx + dy * dy))
            return;
        const float reach = thickness / 2 + 0.5f;
        const auto within = [&](float a, float b, int pixels) {
            return std::pair(int(std::clamp(std::min(a, b) - reach, 0.0f, float(pixels))),
                             int(std::clamp(std::max(a, b) + reach + 1, 0.0f, float(pixels))));
        };
        const auto [top, bottom] = within(from.y, to.y, m_canvas.height);
        for (int y = top; y < bottom; ++y) {
            const float down = float(y) + 0.5f - from.y;
            const auto xAt = [&](float rise, float flat) {
                return from.x + dx * (dy == 0 ? flat : std::clamp(rise / dy, 0.0f, 1.0f));
            };
            const auto [left, right] = within(xAt(down - reach, 0), xAt(down + reach, 1), m_canvas.width);
            for (int x = left; x < right; ++x) {
                const float across = float(x) + 0.5f - from.x;
                const float along = std::clamp((across * dx + down * dy) / (dx * dx + dy * dy + 1e-6f), 0.0f, 1.0f);
                const float cover = reach - std::hypot(across - along * dx, down - along * dy);
                if (cover > 0)
                    mix(x, y, color, static_cast<unsigned>(256 * std::min(cover, 1.0f)));
            }
        }
    }

    [[nodiscard]] io::Lettering set(std::string_view text) const { return io::letter(text, letters, m_canvas.width); }

    void write(const io::Lettering& text, int left, int top, Argb color) const {
        for (int y = 0; y < text.height; ++y)
            for (int x = 0; x < text.width; ++x)
                if (const unsigned cover = text.coverage[std::size_t{1} * y * text.width + x]; cover > 0)
                    mix(left + x, top + y, color, cover + cover / 128);
    }

    const int letters; ///< Their size in pixels.
    const int margin;
    const float stroke;

private:
    const Canvas& m_canvas;
};

struct LegendLine {
    std::string text;
    std::optional<Argb> color;
};

void drawLegend(const Painter& painter, std::span<const LegendLine> lines) {
    std::vector<io::Lettering> texts;
    for (const LegendLine& line : lines)
        texts.push_back(painter.set(line.text));
    if (texts.empty())
        return;
    const int pitch = texts[0].height;
    const int gap = painter.margin;
    const int indent = lines[0].color ? pitch : 0;
    const int width = std::ranges::max_element(texts, {}, &io::Lettering::width)->width;
    painter.fill(gap, gap, indent + width + 3 * gap, pitch * int(texts.size()) + 2 * gap, inkColor, 200);
    for (int row = 0; std::cmp_less(row, texts.size()); ++row) {
        const int top = 2 * gap + row * pitch;
        if (const std::optional<Argb> color = lines[row].color) {
            painter.fill(2 * gap, top + gap / 2, pitch - gap, pitch - gap, paperColor);
            painter.fill(2 * gap + 1, top + gap / 2 + 1, pitch - gap - 2, pitch - gap - 2, *color);
        }
        painter.write(texts[row], 2 * gap + indent, top, paperColor);
    }
}

void drawClasses(const Canvas& canvas, const Scene& scene, const MapFormat& format, const Framing& framing) {
    constexpr std::size_t mostLines = 8;
    std::vector<Argb> colors;
    std::vector<LegendLine> legend;
    const auto colorOf = [&](std::size_t index) -> Argb& {
        while (colors.size() <= index)
            colors.push_back(classColor(colors.size()));
        return colors[index];
    };
    for (const ClassShare& share : scene.findings.shares) {
        colorOf(share.index) = classColor(share);
        if (legend.size() < mostLines)
            legend.push_back({fmt::format("{}  {:.1f}%", nameOfClass(share.label, share.index), 100 * share.fraction),
                              classColor(share)});
    }
    const std::vector<std::int32_t> classes = classMap(format, scene.outputs[0], framing, scene.settings);
    for (std::size_t pixel = 0; pixel < classes.size(); ++pixel)
        if (classes[pixel] != unseen)
            canvas.pixels[pixel] = mixColors(canvas.pixels[pixel], colorOf(classes[pixel]), 140);
    drawLegend(Painter(canvas), legend);
}

void drawDepth(const Canvas& canvas, const Scene& scene, const MapFormat& format, const Framing& framing) {
    const DepthRange& range = scene.findings.depth;
    const std::array<Argb, 256>& ramp = colorRamp("inferno");
    const auto colorAt = [&](float fraction) { // What is near is bright, on either scale.
        const int level = fraction > 0 ? static_cast<int>(std::min(fraction, 1.0f) * 255) : 0;
        return ramp[range.scale == DepthScale::Metres ? 255 - level : level];
    };
    const std::vector<float> depths = depthMap(format, scene.outputs[0], framing);
    for (std::size_t pixel = 0; pixel < depths.size(); ++pixel)
        if (std::isfinite(depths[pixel]))
            canvas.pixels[pixel] =
                mixColors(canvas.pixels[pixel], colorAt((depths[pixel] - range.low) / (range.high - range.low)), 216);

    const Painter painter(canvas);
    const io::Lettering title = painter.set(fmt::format("Depth ({})", describe(range.scale)));
    const io::Lettering high = painter.set(fmt::format("{:.4g}", range.high));
    const int gap = painter.margin;
    const int width = std::max(title.width, 12 * painter.letters);
    const int bar = 2 * gap + title.height + gap / 2;
    painter.fill(gap, gap, width + 2 * gap, 2 * title.height + 5 * gap, inkColor, 200);
    painter.write(title, 2 * gap, 2 * gap, paperColor);
    for (int x = 0; x < width; ++x)
        painter.fill(2 * gap + x, bar, 1, 2 * gap, colorAt(float(x) / float(width - 1)));
    painter.write(painter.set(fmt::format("{:.4g}", range.low)), 2 * gap, bar + 2 * gap + gap / 2, paperColor);
    painter.write(high, 2 * gap + width - high.width, bar + 2 * gap + gap / 2, paperColor);
}

Box atSize(Box box, float across, float down) {
    box.rect = {box.rect.x * across, box.rect.y * down, box.rect.width * across, box.rect.height * down};
    for (std::vector<Keypoint>* points : {&box.corners, &box.keypoints})
        for (Keypoint& point : *points)
            point = {point.x * across, point.y * down, point.score};
    return box;
}

void drawOutline(const Painter& painter, const Canvas& canvas, const Box& box) {
    const Argb color = classColor(box.index);
    // An edge at the picture's own, or beyond it, stays in sight.
    const auto inside = [&](float place, int pixels) {
        return std::max(std::min(place, float(pixels) - painter.stroke / 2), painter.stroke / 2);
    };
    const float left = inside(box.rect.x, canvas.width);
    const float top = inside(box.rect.y, canvas.height);
    const float right = inside(box.rect.x + box.rect.width, canvas.width);
    const float bottom = inside(box.rect.y + box.rect.height, canvas.height);
    const std::vector<Keypoint> corners =
        box.corners.empty() ? std::vector<Keypoint>{{left, top}, {right, top}, {right, bottom}, {left, bottom}}
                            : box.corners;
    for (std::size_t corner = 0; corner < corners.size(); ++corner)
        painter.line(corners[corner], corners[(corner + 1) % corners.size()], color, painter.stroke);
    const std::vector<Keypoint>& points = box.keypoints;
    const auto shows = [](const Keypoint& point) { return point.score >= 0.5f; };
    if (points.size() == 17)
        for (const auto& [from, to] : limbs)
            if (shows(points[from]) && shows(points[to]))
                painter.line(points[from], points[to], color, painter.stroke);
    for (const Keypoint& point : points | std::views::filter(shows))
        painter.line(point, point, paperColor, 2.5f * painter.stroke);
}

Argb letterColorOn(Argb color) {
    const Argb luma = (3 * (color >> 16 & 255) + 6 * (color >> 8 & 255) + (color & 255)) / 10;
    return luma < 130 ? paperColor : inkColor;
}

/// Above its box, or else inside it, and clear of the tags of better boxes. Among many, one with no room is left out.
void drawTag(const Painter& painter, const Canvas& canvas, const Box& box, std::vector<Rect>& taken) {
    const io::Lettering text =
        painter.set(fmt::format("{} {:.0f}%", nameOfClass(box.label, box.index), 100 * box.score));
    const auto width = static_cast<float>(text.width + 2 * painter.margin);
    const auto height = static_cast<float>(text.height);
    const float left = std::max(std::min(box.rect.x - painter.stroke / 2, float(canvas.width) - width), 0.0f);
    for (const float line : {-1.0f, 0.0f, 1.0f, 2.0f}) {
        const float top = std::min(std::max(box.rect.y, 0.0f) + line * height, float(canvas.height) - height);
        const auto covers = [&](const Rect& other) {
            return std::abs(other.y - top) < height - 1 && other.x < left + width && left < other.x + other.width;
        };
        if (top < 0 || std::ranges::any_of(taken, covers))
            continue;
        taken.push_back({left, top, width, height});
        painter.fill(int(left), int(top), int(width), text.height, classColor(box.index));
        return painter.write(text, int(left) + painter.margin, int(top), letterColorOn(classColor(box.index)));
    }
}

/// Nothing can be found in what a crop has cut off.
void shadeUnseen(const Painter& painter, const Framing& at) {
    const auto edge = [](double place, int pixels) { return int(std::clamp(std::round(place), 0.0, double(pixels))); };
    const int left = edge(-at.offsetX / at.scaleX, at.imageWidth);
    const int top = edge(-at.offsetY / at.scaleY, at.imageHeight);
    const int right = edge((at.inputWidth - at.offsetX) / at.scaleX, at.imageWidth);
    const int bottom = edge((at.inputHeight - at.offsetY) / at.scaleY, at.imageHeight);
    painter.fill(0, 0, at.imageWidth, top, inkColor, 150);
    painter.fill(0, top, left, bottom - top, inkColor, 150);
    painter.fill(right, top, at.imageWidth - right, bottom - top, inkColor, 150);
    painter.fill(0, bottom, at.imageWidth, at.imageHeight - bottom, inkColor, 150);
}

void drawBoxes(const Canvas& canvas, const Scene& scene, const Framing& framing) {
    const Painter painter(canvas);
    std::vector<Box> boxes;
    for (const Box& box : scene.findings.boxes)
        boxes.push_back(atSize(box, float(canvas.width) / float(scene.framing.imageWidth),
                               float(canvas.height) / float(scene.framing.imageHeight)));
    shadeUnseen(painter, framing);
    if (scene.format.task == Task::Masks) {
        std::vector<bool> covered(canvas.pixels.size());
        for (const Box& box : boxes) {
            const MaskPatch mask = instanceMask(scene.format, scene.outputs, framing, box.row, box.rect);
            const Argb color = classColor(box.index);
            for (std::size_t y = 0; std::cmp_less(y, mask.height); ++y)
                for (std::size_t x = 0, pixel = (mask.top + y) * canvas.width + mask.left; std::cmp_less(x, mask.width);
                     ++x, ++pixel)
                    if (mask.inside[y * mask.width + x] != 0 && !covered[pixel]) {
                        covered[pixel] = true;
                        canvas.pixels[pixel] = mixColors(canvas.pixels[pixel], color, 128);
                    }
        }
    }
    for (const Box& box : boxes | std::views::reverse)
        drawOutline(painter, canvas, box);
    std::vector<Rect> taken;
    for (const Box& box : boxes)
        drawTag(painter, canvas, box, taken);
}

} // namespace

Argb classColor(std::size_t index) {
    // The golden angle keeps neighbouring classes apart.
    const double hue = static_cast<double>((index * 137 + 160) % 360) / 60;
    const double saturation = 0.52 + 0.08 * static_cast<double>(index % 3);
    const double brightness = std::array{250, 185, 218}[index / 8 % 3]; // Every eighth hue is much alike.
    const auto level = [&](double shift) {
        const double angle = std::fmod(shift + hue, 6);
        return static_cast<Argb>(brightness * (1 - saturation * std::clamp(std::min(angle, 4 - angle), 0.0, 1.0)));
    };
    return 0xff000000 | level(5) << 16 | level(3) << 8 | level(1);
}

Argb classColor(const ClassShare& share) {
    return share.index == 0 && (share.label.empty() || namesBackground(share.label)) ? 0xff30343c
                                                                                     : classColor(share.index);
}

void drawScene(const Canvas& canvas, const Scene& scene) {
    if (scene.framing.imageWidth == 0 || canvas.pixels.empty())
        return;
    const Framing framing = resized(scene.framing, canvas.width, canvas.height);
    if (const auto* map = scene.format.as<MapFormat>())
        (scene.format.task == Task::Depth ? drawDepth : drawClasses)(canvas, scene, *map, framing);
    if (scene.findings.hasBoxes)
        drawBoxes(canvas, scene, framing);
    std::vector<LegendLine> lines;
    for (const std::string& caption : scene.captions)
        lines.push_back({caption});
    drawLegend(Painter(canvas), lines);
}

} // namespace lamina::vision
