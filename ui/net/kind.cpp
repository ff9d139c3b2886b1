#include "core/session/samples.h"
#include "ui/net/commands.h"
#include "ui/net/gallery_card.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

#include <QPainter>

namespace lamina::ui {
namespace {

/// Rows of a sample image followed by its first feature maps.
QImage drawSample(const std::filesystem::path& modelFile, const std::filesystem::path& images, QSize size) {
    constexpr int rows = 3;
    const auto model = openModel(modelFile);
    const std::vector<InputFile> inputs = listInputs({&images, 1});
    const auto firstRelu = std::ranges::find(model->layers, "Relu", &LayerInfo::op);
    QImage picture(size, QImage::Format_RGB32);
    picture.fill(Qt::black);
    QPainter painter(&picture);
    const int columns = size.width() / (size.height() / rows);
    const int pitch = size.width() / columns;
    for (int row = 0; row < rows; ++row) {
        NetJob job(model, {.inputs = {inputs[row * inputs.size() / rows].file},
                           .placement = Placement(model->layers.size(), {{"ref"}}),
                           .preprocessing = model->preprocessing,
                           .watched = true});
        job.watch(static_cast<std::size_t>(firstRelu - model->layers.begin()));
        RunContext context;
        job.run(context);
        NetFrame frame;
        if (!job.frames.take(frame))
            continue;
        const Inspection seen = inspect(std::move(frame), *model);

        for (int column = 0; column < std::min(columns, seen.features->tiles + 1); ++column)
            painter.drawImage(
                QRect(column * pitch + 2, (size.height() - rows * pitch) / 2 + row * pitch + 2, pitch - 3, pitch - 3),
                column == 0 ? seen.input : seen.features->image(column - 1));
    }
    return picture;
}

Claim claimOf(const QString& file) {
    switch (roleOf(file)) {
    case NetFileRole::Model:
    case NetFileRole::Profile:
    case NetFileRole::Plan: return Claim::Yes;
    case NetFileRole::Input: return Claim::Maybe; // A TIFF or a folder may be a tsunami's.
    default: return Claim::No;
    }
}

} // namespace

WorkspaceKind netWorkspaceKind() {
    const std::filesystem::path model = samplesFolder() / "fashion" / "lenet.onnx";
    const std::filesystem::path images = samplesFolder() / "fashion" / "images";
    return {"net",
            {"Models and plans (*.onnx *.toml)", inputsNameFilter()},
            claimOf,
            [] { return std::make_unique<NetWorkspace>(); },
            {{"Fashion-MNIST network",
              "A small CNN names clothing as you watch its maps.",
              {toQString(model), toQString(images)},
              [=](QSize size) { return drawSample(model, images, size); }}},
            [](std::function<void(const QStringList&)> open) { return new GalleryCard(std::move(open)); }};
}

} // namespace lamina::ui
