#include "ui/net/inspect/inspection.h"

#include "core/session/net/inputs.h"
#include "core/session/net/interpreter.h"
#include "kernels/api/error.h"
#include "ui/widgets/text.h"

namespace lamina::ui {
namespace {

QString describeOutput(const std::string& name, const Tensor& output) {
    QStringList values;
    if (output.values.size() <= 4) {
        for (const float value : output.values)
            values << formatNumber(value, 5);
    } else {
        const ValueRange range = statsOf(output).range;
        values << formatNumber(range.low) + " to " + formatNumber(range.high);
    }
    return QString::fromStdString(name + "  " + toString(output.shape) + ":  ") + values.join(", ");
}

bool flattensMaps(const NetModel& model, std::size_t index) {
    if (index >= model.layers.size() || model.layers[index].sources.empty())
        return false;
    const Shape& after = model.layers[index].shape;
    const Shape& before = model.layers[model.layers[index].sources[0]].shape;
    return before.size() == 4 && after == Shape{before[0], before[1], before[2] * before[3]} &&
           model.layers[model.layers[index].sources[0]].op != "Transpose";
}

QImage originalOf(const Inspection& inspection) try {
    const std::filesystem::path& file = inspection.result.file;
    return inputKind(file) == InputKind::Tensor ? inspection.input : toImage(originalPicture(file));
} catch (const InputError&) { // It has gone since it was run.
    return {};
}

} // namespace

Inspection inspect(NetFrame frame, const NetModel& model) {
    Inspection inspection{std::move(frame.result), toImage(frame.seen), frame.layer};
    const Framing& framing = inspection.result.framing;
    const bool softmax = frame.layer < model.layers.size() && model.layers[frame.layer].op == "Softmax";
    if (const auto grids = softmax ? vision::attentionGrids(frame.features, framing) : std::nullopt) {
        inspection.attention = std::make_shared<Attention>(Attention{std::move(frame.features), *grids});
        attendFrom(inspection, std::nullopt);
    } else {
        if (std::optional<vision::TokenMaps> maps =
                vision::tokensAsMaps(frame.features, framing, flattensMaps(model, frame.layer))) {
            inspection.featureNote = "from " + QString::fromStdString(toString(frame.features.shape));
            if (maps->leading > 0)
                inspection.featureNote += maps->leading == 1
                                              ? ", without the class token"
                                              : QString(", without %1 leading tokens").arg(maps->leading);
            frame.features = std::move(maps->planes);
        }
        if (frame.coarseness > 1)
            inspection.featureNote += QString("%1%2 times coarser until you pause")
                                          .arg(inspection.featureNote.isEmpty() ? "" : ", ")
                                          .arg(frame.coarseness);
        inspection.features = std::make_shared<TileSheet>(std::move(frame.features), TileSheet::Content::Features);
    }
    for (std::size_t port = 0; port < frame.outputs.size(); ++port)
        inspection.outputLines << describeOutput(model.outputs[port].name, frame.outputs[port]);
    inspection.outputs = std::make_shared<std::vector<Tensor>>(frame.rows > 1 ? rowOfEach(frame.outputs, 0, frame.rows)
                                                                              : std::move(frame.outputs));
    inspection.original = toImage(frame.original);
    return inspection;
}

void readResults(Inspection& inspection, const NetModel& model, const NetSettings& settings, bool enlarged) {
    inspection.picture = pictureOfResult(inspection.result, *inspection.outputs, model, settings, [&](Task task) {
        if (!enlarged && (task == Task::Classes || task == Task::Embedding))
            return QImage();
        return inspection.original =
                   atDrawingSize(inspection.original.isNull() ? originalOf(inspection) : inspection.original);
    });
}

void attendFrom(Inspection& inspection, std::optional<QPointF> place) {
    const auto& [weights, grids] = *inspection.attention;
    std::optional<std::int64_t> query;
    inspection.featureNote = "mean attention of all queries";
    if (grids.queries && place) {
        const QPoint at = cellAt(*place, QSize(int(grids.queries->width), int(grids.queries->height)));
        query = grids.queries->leading + at.y() * grids.queries->width + at.x();
        inspection.featureNote = QString("attention of the patch at y %1, x %2").arg(at.y()).arg(at.x());
    } else if (grids.queries && grids.queries->leading > 0) {
        query = 0;
        inspection.featureNote = "attention of the class token";
    }
    const auto sheet =
        std::make_shared<TileSheet>(attentionMaps(weights, grids.keys, query), TileSheet::Content::Features);
    sheet->tileName = "head";
    inspection.features = sheet;
}

QImage toImage(const Picture& picture) {
    return QImage(picture.rgb.data(), picture.width, picture.height, qsizetype{3} * picture.width,
                  QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32);
}

QString describeShape(const NetModel& model, const LayerInfo& layer, bool withBatch) {
    if (!layer.supported)
        return "not supported";
    if (layer.varies)
        return "varies";
    if (layer.shape.empty() && !model.problem.empty())
        return "unknown shape";
    const bool skip = !withBatch && layer.shape.size() > 1 && layer.shape[0] == 1;
    return QString::fromStdString(toString(Shape(layer.shape.begin() + skip, layer.shape.end())));
}

QString className(const std::vector<std::string>& labels, std::size_t index) {
    return QString::fromStdString(vision::nameOfClass(labelOf(labels, index), index));
}

} // namespace lamina::ui
