#include "ui/net/inspect/result_picture.h"

#include "core/session/net/interpreter.h"
#include "core/vision/boxes.h"
#include "core/vision/drawing.h"
#include "core/vision/maps.h"
#include "kernels/api/error.h"
#include "ui/net/inspect/charts.h"
#include "ui/net/inspect/tensor_stats.h"
#include "ui/widgets/text.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

/// Null unless it is grey or colour, in the input's proportions. Values that are not 0..1 or 0..255 are stretched.
QImage outputAsImage(const Tensor& output, const Framing& framing, bool bgr) {
    Shape shape = output.shape;
    if (shape.size() == 3)
        shape.insert(shape.begin(), 1);
    if (shape.size() != 4 || shape[0] != 1 || output.values.empty())
        return {};
    const bool fromImage = framing.inputWidth > 0;
    const double aspect = fromImage ? static_cast<double>(framing.inputWidth) / framing.inputHeight : 1;
    const auto mismatch = [&](std::size_t rowAxis) {
        const double own = static_cast<double>(shape[rowAxis + 1]) / static_cast<double>(shape[rowAxis]);
        return std::min(shape[rowAxis], shape[rowAxis + 1]) < 4 ? INFINITY : std::abs(std::log(own / aspect));
    };
    const bool last = mismatch(1) < mismatch(2);
    const std::size_t rowAxis = last ? 1 : 2;
    const std::size_t channels = shape[last ? 3 : 1];
    if (mismatch(rowAxis) > (fromImage ? 0.2 : 1.4) || (channels != 1 && channels != 3))
        return {};

    ValueRange range = statsOf(output).range;
    if (range.low > -0.2 && range.high < 1.2)
        range = {0, 1};
    else if (range.low > -50 && range.high > 50 && range.high < 305)
        range = {0, 255};
    QImage image(static_cast<int>(shape[rowAxis + 1]), static_cast<int>(shape[rowAxis]), QImage::Format_RGB32);
    auto* pixels = reinterpret_cast<QRgb*>(image.bits());
    const std::size_t count = output.values.size() / channels;
    for (std::size_t pixel = 0; pixel < count; ++pixel) {
        const auto level = [&](std::size_t colour) {
            const std::size_t channel = colour % channels;
            const float value = output.values[last ? pixel * channels + channel : channel * count + pixel];
            const float fraction = (value - range.low) / (range.high - range.low);
            return fraction > 0 ? qRound(std::min(fraction, 1.0f) * 255) : 0;
        };
        pixels[pixel] = qRgb(level(bgr ? 2 : 0), level(1), level(bgr ? 0 : 2));
    }
    return image;
}

QString describeBoxAt(std::span<const vision::Box> boxes, QPoint at) {
    const vision::Box* smallest = nullptr;
    for (const vision::Box& box : boxes) {
        const auto& [x, y, width, height] = box.rect;
        if (QRectF(x, y, width, height).contains(at) &&
            (!smallest || width * height < smallest->rect.width * smallest->rect.height))
            smallest = &box;
    }
    return smallest ? QString::fromStdString(vision::nameOfClass(smallest->label, smallest->index)) + ", " +
                          formatPercent(smallest->score)
                    : QString();
}

/// What is at a place, in words.
std::function<QString(QPointF)> describerOf(const vision::Scene& scene, const std::vector<std::string>& labels,
                                            QSize canvas) {
    const QSize whole(scene.framing.imageWidth, scene.framing.imageHeight);
    const auto* map = scene.format.as<vision::MapFormat>();
    if (!map)
        return
            [whole, boxes = scene.findings.boxes](QPointF place) { return describeBoxAt(boxes, cellAt(place, whole)); };
    const QSize size = whole.boundedTo(canvas);
    const Framing framing = vision::resized(scene.framing, size.width(), size.height());
    const auto indexAt = [size](QPointF place) {
        const QPoint at = cellAt(place, size);
        return static_cast<std::size_t>(at.y()) * size.width() + at.x();
    };
    if (scene.format.task == Task::Depth)
        return
            [=, unit = map->scale == vision::DepthScale::Metres ? " m" : "",
             depths = std::make_shared<std::vector<float>>(depthMap(*map, scene.outputs[0], framing))](QPointF place) {
                const float depth = (*depths)[indexAt(place)];
                return std::isfinite(depth) ? formatNumber(depth, 4) + unit : QString();
            };
    return [=, shares = scene.findings.shares,
            classes = std::make_shared<std::vector<std::int32_t>>(
                classMap(*map, scene.outputs[0], framing, scene.settings))](QPointF place) {
        const std::int32_t index = (*classes)[indexAt(place)];
        if (index == vision::unseen)
            return QString();
        const auto share = std::ranges::find(shares, static_cast<std::size_t>(index), &vision::ClassShare::index);
        return QString::fromStdString(
            vision::nameOfClass(share == shares.end() ? labelOf(labels, index) : share->label, index));
    };
}

} // namespace

ResultPicture pictureOfResult(NetResult& result, std::span<const Tensor> outputs, const NetModel& model,
                              const NetSettings& settings, const std::function<QImage(Task)>& original) {
    Interpreter interpreter(model, settings);
    ResultPicture picture{.tasks = interpreter.tasksThatFit(outputs, result.framing)};
    try {
        result = interpreter.read(result, outputs).front();
    } catch (const InputError& error) {
        result.top.clear();
        result.findings = {};
        picture.problem = error.what();
        return picture;
    }
    const vision::OutputFormat& format = interpreter.formatOf(outputs, result.framing);
    picture.applied = withDefaults(settings.results, format);
    if (format.task == Task::Raw) {
        for (std::size_t port = 0; port < outputs.size() && picture.image.isNull(); ++port)
            picture.image = outputAsImage(outputs[port], result.framing, settings.preprocessing.bgr);
        picture.readout = pixelReadout(picture.image);
        return picture;
    }
    if (picture.image = original(format.task); picture.image.isNull() || result.framing.imageWidth == 0)
        return picture;
    const QSize size = picture.image.size();
    const vision::Scene scene{format,           outputs,         result.framing,
                              settings.results, result.findings, interpreter.captionsOf(result)};
    drawScene({size.width(),
               size.height(),
               {reinterpret_cast<Argb*>(picture.image.bits()), std::size_t{1} * size.width() * size.height()}},
              scene);
    picture.readout = [whole = QSize(result.framing.imageWidth, result.framing.imageHeight),
                       describe = describerOf(scene, settings.labels, size)](QPointF place) {
        const QPoint at = cellAt(place, whole);
        const QString found = describe(place);
        return QString("y %1, x %2").arg(at.y()).arg(at.x()) + (found.isEmpty() ? "" : ":  " + found);
    };
    return picture;
}

QImage atDrawingSize(const QImage& picture) {
    const QSize size = picture.size().scaled(1200, 1200, Qt::KeepAspectRatio).expandedTo({1, 1});
    // Much enlarged, the pixels stay square.
    return picture.isNull()
               ? picture
               : picture.scaled(size, Qt::IgnoreAspectRatio,
                                size.width() < 8 * picture.width() ? Qt::SmoothTransformation : Qt::FastTransformation);
}

std::function<QString(QPointF)> pixelReadout(const QImage& image) {
    return [image](QPointF place) {
        const QPoint at = cellAt(place, image.size());
        const QColor color = image.pixelColor(at);
        return QString("y %1, x %2:  R %3  G %4  B %5")
            .arg(at.y())
            .arg(at.x())
            .arg(color.red())
            .arg(color.green())
            .arg(color.blue());
    };
}

QPoint cellAt(QPointF place, QSize size) {
    return {static_cast<int>(place.x() * size.width()), static_cast<int>(place.y() * size.height())};
}

} // namespace lamina::ui
