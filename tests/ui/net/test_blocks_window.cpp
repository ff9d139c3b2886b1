#include "core/io/net/onnx_writer.h"
#include "tests/support/model_sketch.h"
#include "tests/ui/window_driver.h"
#include "ui/net/graph/layer_table.h"
#include "ui/net/graph/view.h"
#include "ui/net/workspace.h"
#include "ui/widgets/text.h"

#include <QAbstractItemModelTester>
#include <QHeaderView>
#include <QLineEdit>

using namespace lamina;
using namespace lamina::ui;

namespace {

/// Eight stages of three units, each of four layers; then a head, with a layer after each stage and one at the end.
/// So stage 0 is layers 1-12, and stage 1 is 14-25. A convolution has 4,096 MACs and 72 parameters.
test::ModelSketch stagedModel() {
    test::ModelSketch sketch(1);
    const auto named = [&](std::string output, const std::string& scope) {
        sketch.model->nodes.back().name = scope + '/' + sketch.model->nodes.back().op;
        return output;
    };
    std::string x = sketch.input({1, 8, 8, 8});
    std::vector<std::string> taps;
    for (int stage = 0; stage < 8; ++stage) {
        for (int unit = 0; unit < 3; ++unit) {
            const std::string scope = "/stages." + std::to_string(stage) + "/units." + std::to_string(unit);
            const std::string conv = named(sketch.conv(x, {8, 8, 1, 1}), scope);
            const std::string bent = named(sketch.node("Tanh", {conv}), scope);
            x = named(sketch.node("Relu", {named(sketch.node("Add", {x, bent}), scope)}), scope);
        }
        taps.push_back(named(sketch.node("Sigmoid", {x}), "/head"));
    }
    sketch.output(named(sketch.node("Sum", taps), "/head"));
    return sketch;
}

struct BlocksWindow : test::WindowDriver {
    BlocksWindow() : WindowDriver(test::kindsWithoutSamples()) {}

    [[nodiscard]] bool start(const QString& file) {
        if (!openAndSettle({file}) || !frame())
            return false;
        emit workspace().panelRequested("layers");
        new QAbstractItemModelTester(table().model(), table().model());
        return settle();
    }

    [[nodiscard]] GraphView& graph() const { return find<GraphView>(); }
    [[nodiscard]] LayerTable& table() const { return find<LayerTable>(); }
    [[nodiscard]] QString cell(int row, int column) const {
        return table().model()->index(row, column).data().toString();
    }
    [[nodiscard]] QRect cellRect(int row, int column) const {
        return table().visualRect(table().model()->index(row, column));
    }
    [[nodiscard]] QString selected() const {
        return QString::fromStdString(formatLayerRanges(workspace().selection()));
    }

    /// Whether the graph, the lanes and the table each show two layers as one thing. They must agree.
    [[nodiscard]] bool showsAsOne(std::size_t a, std::size_t b) const {
        const bool one = graph().nodeRect(a) == graph().nodeRect(b);
        if (one != (board().chipRect(a) == board().chipRect(b)) ||
            table().model()->rowCount() != std::ssize(workspace().outline().rows()))
            qFatal("The views are folded differently.");
        return one;
    }

    void dragFrom(QWidget& view, QPoint from, const QString& lane, bool cancel = false) const {
        const QPoint to = view.mapFromGlobal(board().viewport()->mapToGlobal(board().laneRect(lane).center()));
        QTest::mousePress(&view, Qt::LeftButton, {}, from);
        for (const QPoint step : {from + QPoint(15, 0), from + QPoint(30, 0), to})
            QTest::mouseMove(&view, step);
        QVERIFY(workspace().previewing());
        if (cancel)
            QTest::keyClick(&view, Qt::Key_Escape);
        QTest::mouseRelease(&view, Qt::LeftButton, {}, to);
        QVERIFY(!workspace().previewing());
    }
};

} // namespace

class TestBlocksWindow : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    QString m_staged;

    QString write(const QString& name, const test::ModelSketch& sketch) {
        io::writeOnnx(*sketch.model, toPath(m_folder.filePath(name)));
        return m_folder.filePath(name);
    }

private slots:
    void initTestCase() {
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(m_folder.filePath("config")));
        test::prepareWindowTests();
        m_staged = write("staged.onnx", stagedModel());
    }
    void init() { QSettings().clear(); }

    void aBigModelOpensFoldedWithItsCosts() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        QCOMPARE(window.table().model()->rowCount(), 9);
        QVERIFY(window.showsAsOne(0, 11) && window.showsAsOne(12, 104) && !window.showsAsOne(11, 12));
        QCOMPARE(window.cell(1, LayerTable::Name), "stages.1");
        QCOMPARE(window.cell(1, LayerTable::Number), "14–25");
        QCOMPARE(window.cell(1, LayerTable::Macs), formatCount(3 * 4096));
        QCOMPARE(window.cell(1, LayerTable::Parameters), formatCount(3 * 72));

        std::vector<LayerCost> costs(105, {"cpu", 1e-3});
        costs[14] = {"ref", 0.1};
        window.workspace().setCosts(costs);
        QCOMPARE(window.cell(1, LayerTable::Time), "111 ms");
        QCOMPARE(window.cell(1, LayerTable::Device), "cpu, 1 on ref");
        VERIFY_CONTAINS(describeRow(window.workspace(), 1), "Time: 111 ms, 54% of the model");

        toggleBlock(window.workspace(), 1);
        window.table().sortByColumn(LayerTable::Time, Qt::DescendingOrder);
        QCOMPARE(window.table().model()->rowCount(), 11); // Without the open block.
        QCOMPARE(window.cell(0, LayerTable::Name), "stages.1.units.0");
    }

    void aSmallModelOpensUnfolded() {
        test::ModelSketch sketch = stagedModel();
        sketch.model->nodes.resize(25);
        sketch.model->outputs.front().name = sketch.model->nodes.back().outputs.front();
        BlocksWindow window;
        QVERIFY(window.start(write("small.onnx", sketch)));
        QVERIFY(window.workspace().outline().hasBlocks() && !window.workspace().outline().hidesLayers());
    }

    void everyViewFoldsAllThree() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        QTest::mouseDClick(window.board().viewport(), Qt::LeftButton, {}, window.board().chipRect(0).center());
        QVERIFY(!window.showsAsOne(0, 4) && window.showsAsOne(0, 3));
        const double top = window.graph().nodeRect(0).top();
        QTest::mouseDClick(&window.graph(), Qt::LeftButton, {}, window.graph().nodeRect(0).center().toPoint());
        QVERIFY(!window.showsAsOne(0, 3));
        QVERIFY(window.graph().nodeRect(0).top() > top && window.graph().nodeRect(0).top() < top + 40);
        const QRect name = window.cellRect(0, LayerTable::Name);
        QTest::mouseClick(window.table().viewport(), Qt::LeftButton, {}, {name.left() + 6, name.center().y()});
        QVERIFY(window.showsAsOne(0, 11));

        window.clickLayer(13);
        QTest::keyClick(&window, Qt::Key_Right, Qt::AltModifier);
        QVERIFY(!window.showsAsOne(13, 24));
        window.clickLayer(13);
        QCOMPARE(window.selected(), "14-17");
        QTest::keyClick(&window, Qt::Key_Left, Qt::AltModifier);
        QVERIFY(window.showsAsOne(13, 24));
        QCOMPARE(window.selected(), "14-25");
        QTest::keyClick(&window.board(), Qt::Key_Right, Qt::ShiftModifier);
        QCOMPARE(window.selected(), "14-25,27-38");
        QCOMPARE(window.workspace().undoStack().count(), 0);
    }

    void blocksAreDraggedFromEveryViewAndUndone() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        window.dragLayer(12, "ref");
        const QString head = "ref=13,26,39,52,65,78,91,104-105";
        QCOMPARE(window.rules(), head);
        QCOMPARE(window.workspace().undoStack().undoText(), "Move head to ref");
        window.dragFrom(*window.table().viewport(),
                        window.cellRect(window.table().rowAt(5), LayerTable::Output).center(), "cpu", true);
        QCOMPARE(window.rules(), head);
        window.clickLayer(0);
        window.dragFrom(window.graph(), window.graph().nodeRect(13).center().toPoint(), "cpu");
        QCOMPARE(window.rules(), head + " cpu=14-25");
        window.dragFrom(*window.table().viewport(), window.cellRect(2, LayerTable::Output).center(), "cpu");
        QCOMPARE(window.rules(), head + " cpu=14-25,27-38");
        window.workspace().undoStack().setIndex(1);
        QCOMPARE(window.rules(), head);
    }

    void aBlockInTwoLanesHasAChipInEach() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        auto* rules = window.findChild<QLineEdit*>("placementRules");
        rules->setText("ref=stages.0.units.1,stages.1, cpu");
        QTest::keyClick(rules, Qt::Key_Return);
        QCOMPARE(window.rules(), "cpu=1-4,9-13,26-105 ref=5-8,14-25");
        QVERIFY(window.board().laneRect("ref").contains(window.board().chipRect(4)));
        QVERIFY(window.board().laneRect("cpu").contains(window.board().chipRect(0)));
        window.clickLayer(13);
        window.dragLayer(4, "auto");
        QCOMPARE(window.rules(), "cpu=1-4,9-13,26-105 ref=14-25");

        // A cut moves by whole chips.
        LaneBoard& board = window.board();
        const QPoint to = board.chipRect(26).center() + QPoint(5, 0);
        QTest::mousePress(board.viewport(), Qt::LeftButton, {}, board.gripRect(25).center());
        QTest::mouseMove(board.viewport(), to);
        QTest::mouseRelease(board.viewport(), Qt::LeftButton, {}, to);
        VERIFY_CONTAINS(window.rules(), "ref=14-38");
    }

    void layersThatOnlyOnnxRuntimeRunsStayInItsLane() {
        REQUIRE_DEVICE("ort");
        test::ModelSketch sketch = stagedModel();
        sketch.model->nodes[1].op = "Hardmax";
        BlocksWindow window;
        QVERIFY(window.start(write("foreign.onnx", sketch)));
        QVERIFY(window.board().laneRect("ort").contains(window.board().chipRect(1)));
        QVERIFY(window.board().laneRect("auto").contains(window.board().chipRect(0)));
        QCOMPARE(window.cell(0, LayerTable::Device), "auto, 1 on ort");

        window.clickLayer(13);
        window.dragLayer(1, "cpu");
        VERIFY_CONTAINS(window.messages().text(), "cpu cannot run layer 2. Only ONNX Runtime runs Hardmax.");
        QCOMPARE(window.workspace().undoStack().count(), 0);
        window.dragFrom(window.graph(), window.graph().nodeRect(0).center().toPoint(), "cpu");
        QCOMPARE(window.rules(), "cpu=1,3-12");
        VERIFY_CONTAINS(window.messages().text(), "only the rest moved");
    }

    void searchOpensOnlyTheBlocksOfItsMatch() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        QTest::keyClick(&window, Qt::Key_F, Qt::ControlModifier);
        QTest::keyClicks(window.focusWidget(), "stages.6.units.1");
        QCOMPARE(window.selected(), "83");
        QVERIFY(!window.showsAsOne(82, 83) && window.showsAsOne(78, 81) && window.showsAsOne(0, 11));
        QVERIFY(QRectF(window.graph().rect()).contains(window.graph().nodeRect(82)));
        QCOMPARE(window.cell(window.table().currentIndex().row(), LayerTable::Number), "83");
        window.findChild<QLineEdit*>("graphSearch")->clear();
        QVERIFY(!window.showsAsOne(82, 83));
    }

    void nodesAndFramesNeverOverlap() {
        BlocksWindow window;
        QVERIFY(window.start(m_staged));
        const std::vector<LayerInfo>& layers = static_cast<NetWorkspace&>(window.workspace()).model()->layers;
        std::mt19937 random(1);
        for (int round = 0; round < 20; ++round) {
            std::vector<bool> open;
            while (open.size() < window.workspace().outline().openBlocks().size())
                open.push_back(random() % 3 > 0);
            const Outline outline = window.workspace().outline().with(open);
            const GraphLayout layout = layOutGraph(layers, 1, outline, {{100, 30}, {150, 50}, 16});
            for (std::size_t a = 0; a < outline.rows().size(); ++a)
                for (std::size_t b = a + 1; b < layout.nodes.size(); ++b)
                    QVERIFY(b < outline.rows()[a].end ? layout.nodes[a].contains(layout.nodes[b])
                                                      : !layout.nodes[a].intersects(layout.nodes[b]));
            std::set<std::pair<std::size_t, std::size_t>> edges;
            for (const auto& [from, to, route] : layout.edges) {
                QVERIFY(std::abs(route.front().y() - layout.nodes[from].bottom()) < 1e-6);
                QVERIFY(std::abs(route.back().y() - layout.nodes[to].top()) < 1e-6);
                QVERIFY(std::ranges::is_sorted(route, {}, &QPointF::y));
                edges.emplace(from, to);
            }
            for (std::size_t layer = 0; layer < layers.size(); ++layer)
                for (const std::size_t source : layers[layer].sources)
                    QVERIFY(outline.rowOf(source) == outline.rowOf(layer) ||
                            edges.contains({outline.rowOf(source), outline.rowOf(layer)}));
        }
    }

    void thousandsOfNamelessLayersOpenAsAFewParts() {
        test::ModelSketch sketch(1);
        std::string x = sketch.input({1, 2, 4, 4});
        for (int unit = 0; unit < 1000; ++unit)
            x = sketch.node("Relu", {sketch.node("Add", {x, sketch.conv(x, {2, 2, 1, 1})})});
        sketch.output(x);
        BlocksWindow window;
        QVERIFY(window.start(write("big.onnx", sketch)));
        QCOMPARE(window.table().model()->rowCount(), 16);
        QVERIFY(window.board().viewport()->rect().contains(window.board().laneRect("cpu")));
        window.workspace().pick(1501);
        QVERIFY(!window.showsAsOne(1500, 1501) && window.table().model()->rowCount() < 50);
    }
};

LAMINA_WINDOW_SUITE(TestBlocksWindow)
#include "test_blocks_window.moc"
