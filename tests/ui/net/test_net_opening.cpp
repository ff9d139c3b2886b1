// How a network is set up in the window: its preprocessing, class names, plan and the gallery.
#include "core/io/file/files.h"
#include "core/session/net/plan.h"
#include "kernels/host/host.h"
#include "tests/ui/net/net_window.h"
#include "ui/net/inspect/mosaic_view.h"
#include "ui/net/inspect/picture_view.h"

#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QSpinBox>

using namespace lamina;
using namespace lamina::test;
using namespace lamina::ui;

class TestNetOpening : public QObject, NetFiles {
    Q_OBJECT

private slots:
    void initTestCase() {
        qputenv("XDG_CACHE_HOME", QFile::encodeName(m_folder.filePath("cache")));
        qputenv("XDG_CONFIG_HOME", QFile::encodeName(m_folder.filePath("config")));
        test::prepareWindowTests();
    }
    void init() { QSettings().clear(); }

    void preprocessingEditsApplyAtOnceAndUndo() {
        NetWindow window;
        QVERIFY(window.start({writeColorPicker(), writeFlag()}, {"ref"}, true));
        const auto firstValue = [&] { return window.settle() ? window.shown().features->tensor.values.front() : NAN; };
        QCOMPARE(firstValue(), 200);
        window.type("scale", "1/4");
        window.type("mean of red", "0,5");
        QCOMPARE(firstValue(), 49.5);
        window.type("std of red", "0");
        VERIFY_CONTAINS(window.messages().text(), "other than zero");
        QTest::keyClick(window.findChild<QComboBox*>("order"), Qt::Key_Down);
        QCOMPARE(firstValue(), 0);
        window.click("undo");
        window.click("undo");
        QCOMPARE(firstValue(), 50);
        QCOMPARE(window.findChild<QLineEdit*>("mean of red")->text(), "0");
    }

    void modelFolderShowsTheShapesOfItsInputs() {
        const QString folder = writeOpenModel("folder");
        write("folder/preprocessor_config.json", R"({"image_processor_type": "DetrImageProcessor", "size": 10})");
        QImage wide(40, 20, QImage::Format_RGB32);
        wide.fill(Qt::white);
        QVERIFY(wide.save(folder + ".png"));
        NetWindow window;
        window.drop(folder);
        QVERIFY(window.settle() && window.frame());
        const auto shape = [&] { return window.settle() ? window.net().model()->layers.at(0).shape : Shape(); };
        QCOMPARE(shape(), (Shape{1, 1, 10, 10}));
        QVERIFY(window.openAndSettle({folder + ".png"}));
        QCOMPARE(shape(), (Shape{1, 1, 10, 20}));
        QVERIFY(!window.findChild<QWidget*>("preprocessingQuestion")->isVisible());
        window.type("size", "6x4");
        QCOMPARE(shape(), (Shape{1, 1, 4, 6}));
        VERIFY_CONTAINS(window.net().layers().at(0).detail, "4×6");
        QCOMPARE(window.shown().input.size(), QSize(6, 4));
        window.type("size", "big");
        VERIFY_CONTAINS(window.messages().text(), "640x480");
        window.click("undo");
        QCOMPARE(shape(), (Shape{1, 1, 10, 20}));
    }

    void asksOnceForPreprocessingThatNothingStates() {
        const QStringList files{writeOpenModel("silent"), writeFlag()};
        for (const bool asked : {true, false}) {
            NetWindow window;
            QVERIFY(window.start(files, {"ref"}, true));
            const auto* question = window.findChild<QWidget*>("preprocessingQuestion");
            QCOMPARE(question->isVisible(), asked);
            if (asked)
                QTest::mouseClick(window.findChild<QPushButton*>("usePreset"), Qt::LeftButton);
            QVERIFY(window.settle() && !question->isVisible());
            QCOMPARE(window.net().setup().preprocessing.mean[0], 0.485f);
        }
    }

    void labelsFileNamesTheClasses() {
        NetWindow window;
        QVERIFY(window.start(fashion, {}, true));
        QVERIFY(window.openAndSettle({write("names.txt", "a\nb\nc\nd\ne\nf\ng\nh\n<b>Tasche</b>\nj\n")}));
        QCOMPARE(window.bestClass(), "<b>Tasche</b>");
        QVERIFY(window.openAndSettle({write("short.txt", "a\nb\nc\n")}));
        VERIFY_CONTAINS(window.messages().text(), "short.txt");
        window.click("undo");
        QCOMPARE(window.bestClass().toLower(), "bag");
    }

    void planKeepsEverySettingAndGuardsEdits() {
        const QString plan = m_folder.filePath("my plan.toml");
        NetSettings saved;
        {
            NetWindow window;
            QVERIFY(window.start(fashion + QStringList{write("letters.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n")}));
            window.dragLayer(4, "ref");
            window.type("mean of green", "0.125");
            QTest::keyClick(window.findChild<QComboBox*>("layout"), Qt::Key_Down);
            QVERIFY(window.net().settings().choosesBatch());
            QTest::keyClick(window.findChild<QSpinBox*>("batch"), Qt::Key_Up);
            QVERIFY(!window.net().settings().choosesBatch());
            QTest::keyClick(window.findChild<QSpinBox*>("batch"), Qt::Key_Up);
            saved = window.net().settings();
            window.net().plan().save(plan);
            QVERIFY(window.settle());
            QCOMPARE(window.workspace().title(), "my plan.toml");
        }
        io::writeFile(toPath(plan), "# For the lab\n" + io::readFile(toPath(plan)));
        QCOMPARE(test::runCli({"net", "run", plan, fashion[1]}).status, 0);

        NetWindow window;
        QTest::mouseClick(window.findChild<QAbstractButton*>("recent"), Qt::LeftButton);
        QVERIFY(window.settle());
        const NetSettings opened = window.net().settings();
        QCOMPARE(window.rules(), "ref=5");
        QCOMPARE(opened.batch, 2);
        QCOMPARE(opened.preprocessing.channelAxis, ChannelAxis::First);
        QVERIFY(opened.preprocessing == saved.preprocessing && opened.labels == saved.labels &&
                opened.inputs == saved.inputs);

        window.dragLayer(5, "ref");
        QCOMPARE(window.windowTitle(), "*my plan.toml – Lamina");
        const auto answer = [](QMessageBox::StandardButton button) {
            QTimer::singleShot(
                0, [=] { qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(button)->click(); });
        };
        answer(QMessageBox::Cancel);
        QVERIFY(window.openAndSettle({fashion[0]}));
        QCOMPARE(window.rules(), "ref=5-6");
        answer(QMessageBox::Save);
        QVERIFY(window.close());
        QCOMPARE(formatPlacement(openPlan(toPath(plan)).settings.placement), std::vector<std::string>{"ref=5-6"});
        QVERIFY(io::readFile(toPath(plan)).starts_with("# For the lab\n"));
    }

    void galleryAsksBeforeItConverts() {
        const QString folder = QFileInfo(write("checkpoint/config.json", "{}")).path();
        const NetWindow window;
        const test::Answerer answerer("Cancel");
        window.type("galleryName", folder);
        QTRY_COMPARE(answerer.questions.size(), 1);
        VERIFY_CONTAINS(answerer.questions.front(), "Convert it");
    }

    void galleryOpensACachedModelAndExplainsABadName() {
        const std::filesystem::path cached = cacheFolder() / "models" / "timm" / "resnet18.a1_in1k.onnx";
        std::filesystem::create_directories(cached.parent_path());
        std::filesystem::copy_file(toPath(fashion[0]), cached);
        NetWindow window;
        window.type("galleryName", "not a name");
        QTRY_VERIFY(window.findChild<QLabel*>("galleryStatus")->text().contains("owner/model"));
        auto* button = window.findChild<QPushButton*>("timm/resnet18.a1_in1k");
        QCOMPARE(button->text(), "Open");
        QTest::mouseClick(button, Qt::LeftButton);
        QTRY_VERIFY(window.frame());
        QCOMPARE(window.net().model()->file, cached);
    }
};

LAMINA_WINDOW_SUITE(TestNetOpening)
#include "test_net_opening.moc"
