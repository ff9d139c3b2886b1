#pragma once

#include "core/io/net/onnx_writer.h"
#include "core/session/samples.h"
#include "tests/ui/window_driver.h"
#include "ui/net/graph/layer_table.h"
#include "ui/net/inspect/centre_view.h"
#include "ui/net/inspect/charts.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

#include <QAbstractItemModelTester>
#include <QLineEdit>
#include <QListView>
#include <QSortFilterProxyModel>
#include <QTabBar>

namespace lamina::test {

inline QString sample(const char* name) {
    return ui::toQString(samplesFolder() / "fashion" / name);
}

inline const QStringList fashion{sample("lenet.onnx"), sample("images")};

/// The window with a network open, and its item models under the tester.
struct NetWindow : WindowDriver {
    using WindowDriver::WindowDriver;

    [[nodiscard]] bool start(const QStringList& files, const QStringList& placeRules = {}, bool run = false) {
        if (!openAndSettle(files, placeRules, run) || !frame())
            return false;
        auto* layers = static_cast<QSortFilterProxyModel*>(find<ui::LayerTable>().model());
        for (QAbstractItemModel* model : QList<QAbstractItemModel*>{&net().inputs(), layers, layers->sourceModel()})
            new QAbstractItemModelTester(model, model);
        return true;
    }

    [[nodiscard]] ui::NetWorkspace& net() const { return static_cast<ui::NetWorkspace&>(workspace()); }
    [[nodiscard]] const ui::Inspection& shown() const { return net().viewer().inspection(); }
    [[nodiscard]] QListView& strip() const { return *findChild<QListView*>("filmStrip"); }
    [[nodiscard]] QString bestClass() const { return find<ui::BarList>().bars().at(0).name; }

    void clickInput(int row) const {
        const QModelIndex index = strip().model()->index(row, 0);
        strip().scrollTo(index);
        QTest::mouseClick(strip().viewport(), Qt::LeftButton, {}, strip().visualRect(index).center());
    }

    void clickMode(ui::CentreView::Mode mode) const {
        auto* tabs = findChild<QTabBar*>("viewModes");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(mode).center());
    }

    void type(const QString& field, const QString& text) const {
        auto* edit = findChild<QLineEdit*>(field);
        edit->selectAll();
        QTest::keyClicks(edit, text);
        QTest::keyClick(edit, Qt::Key_Return);
    }
};

inline net::Constant constant(Shape shape, std::vector<float> values) {
    return {net::ElementType::Float32, std::make_shared<Tensor>(Tensor{std::move(shape), std::move(values)})};
}

/// Writes the files of a suite into a folder of its own.
class NetFiles {
protected:
    QTemporaryDir m_folder;

    QString write(const QString& name, const QByteArray& content) {
        QFile file(m_folder.filePath(name));
        QDir().mkpath(QFileInfo(file).path());
        return file.open(QIODevice::WriteOnly) && file.write(content) >= 0 ? file.fileName() : QString();
    }

    /// From a 1×3×8×8 `x` to `y`.
    QString writeModel(const QString& name, std::vector<net::ModelNode> nodes,
                       std::map<std::string, net::Constant> weights = {}) {
        io::writeOnnx({13,
                       {{"x", net::ElementType::Float32, {1, 3, 8, 8}}},
                       {{"y", net::ElementType::Float32, {}, false}},
                       std::move(weights),
                       std::move(nodes)},
                      ui::toPath(m_folder.filePath(name)));
        return m_folder.filePath(name);
    }

    /// A folder with a convolution of any size.
    QString writeOpenModel(const QString& name) {
        QDir().mkpath(m_folder.filePath(name));
        io::writeOnnx({13,
                       {{"x", net::ElementType::Float32, {1, 3, -1, -1}}},
                       {{"y", net::ElementType::Float32, {}, false}},
                       {{"w", constant({1, 3, 1, 1}, {1, 1, 1})}},
                       {{"conv", "Conv", {"x", "w"}, {"y"}}}},
                      ui::toPath(m_folder.filePath(name + "/model.onnx")));
        return m_folder.filePath(name);
    }

    /// 8×8: red 200 in the two left columns, green 100 in the rest.
    QString writeFlag() {
        QImage image(8, 8, QImage::Format_RGB32);
        for (int pixel = 0; pixel < 64; ++pixel)
            image.setPixel(pixel % 8, pixel / 8, pixel % 8 < 2 ? qRgb(200, 0, 0) : qRgb(0, 100, 0));
        return image.save(m_folder.filePath("flag.png")) ? m_folder.filePath("flag.png") : QString();
    }

    /// Channel 0 is red, channel 1 is green, and the others are dead.
    QString writeColorPicker() {
        return writeModel("picker.onnx", {{"conv", "Conv", {"x", "w"}, {"c"}}, {"relu", "Relu", {"c"}, {"y"}}},
                          {{"w", constant({4, 3, 1, 1}, {1, 0, 0, 0, 1, 0, -1, -1, 0, 0, 0, 1})}});
    }
};

} // namespace lamina::test
