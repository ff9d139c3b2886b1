#include "ui/net/inspect/inspection.h"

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

} // namespace

Inspection inspect(NetFrame frame, const NetModel& model, bool bgr, bool threeAreClasses) {
    Inspection inspection{std::move(frame.result), toImage(frame.seen), frame.layer,
                          std::make_shared<TileSheet>(std::move(frame.features), TileSheet::Content::Features)};
    for (std::size_t port = 0; port < frame.outputs.size(); ++port) {
        inspection.outputs << describeOutput(model.outputs[port].name, frame.outputs[port]);
        if (!inspection.picture)
            inspection.picture = pictureOfOutput(frame.outputs[port], inspection.input.size(), bgr, threeAreClasses);
    }
    return inspection;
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
    return index < labels.size() && !labels[index].empty() ? QString::fromStdString(labels[index])
                                                           : QString("class %1").arg(index);
}

} // namespace lamina::ui
