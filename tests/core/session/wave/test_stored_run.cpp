#include "core/io/file/files.h"
#include "core/io/image/picture_writer.h"
#include "core/io/records/reader.h"
#include "core/io/scenario/file.h"
#include "core/map/value_range.h"
#include "core/session/wave/html_report.h"
#include "core/session/wave/job.h"
#include "core/session/wave/replay.h"
#include "kernels/api/error.h"
#include "tests/support/flooded_plain.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QXmlStreamReader>

#include <cmath>
#include <csignal>
#include <random>
#include <sys/resource.h>

using namespace lamina;
namespace fs = std::filesystem;

namespace {

/// The largest difference; infinite if they are NaN in different places.
float differenceOf(std::span<const float> actual, std::span<const float> expected) {
    float most = actual.size() == expected.size() && !actual.empty() ? 0 : INFINITY;
    for (std::size_t at = 0; at < actual.size() && std::isfinite(most); ++at)
        most = std::isnan(actual[at]) != std::isnan(expected[at])
                   ? INFINITY
                   : std::fmax(most, std::abs(actual[at] - expected[at]));
    return most;
}

} // namespace

class TestStoredRun : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::shared_ptr<const WaveModel> m_model;
    std::shared_ptr<const WaveFields> m_fields;

    [[nodiscard]] fs::path path(const char* name) const { return fs::path(m_folder.path().toStdString()) / name; }
    [[nodiscard]] fs::path copyOfRun(const char* name) const {
        fs::copy(path("moved"), path(name), fs::copy_options::recursive);
        return path(name);
    }

private slots:
    /// The run is then moved, and its inputs are removed.
    void initTestCase() {
        m_model = openScenario(test::writeFloodedPlain(path("inputs")));
        WaveJob job(m_model, {.placement = {{{"ref"}}, {{"ref"}}},
                              .results = takeRunFolder(path("run"), *m_model),
                              .watched = true,
                              .replayFrames = 48});
        RunContext context;
        job.run(context);
        m_fields = job.fields.get();
        fs::rename(path("run"), path("moved"));
        fs::remove_all(path("inputs"));
    }

    void valuesComeBackToHalfAUnit() {
        std::mt19937 random(5);
        std::vector<float> values(300'001); // More than a block.
        for (float& value : values)
            value = random() % 9 == 0
                        ? NAN
                        : std::ldexp(std::normal_distribution<float>()(random), static_cast<int>(random() % 20) - 10);
        std::string record;
        io::packLayer(record, 3, values, -10, io::Rounding::Nearest);
        io::packLayer(record, 1, std::array{-1e-9F, 0.0F, 0.9F, INFINITY}, 0, io::Rounding::Down);
        io::ReplayWriter(path("values.bin"), {}).add(io::ReplayRecord::Kind::Frame, 7, record);
        const std::vector<io::ReplayLayer> layers =
            io::readReplayLayers(path("values.bin"), io::listReplay(path("values.bin")).at(0));
        QCOMPARE(layers.at(0).stride, 3);
        QVERIFY(differenceOf(layers[0].values, values) <= std::ldexp(1.0F, -11));
        QCOMPARE(std::vector(layers.at(1).values.begin(), layers[1].values.end() - 1),
                 (std::vector{-1.0F, 0.0F, 0.0F}));
        QVERIFY(layers[1].values.back() > 1e8);

        // A frame that is still being written is not there yet.
        fs::resize_file(path("values.bin"), fs::file_size(path("values.bin")) - 1);
        QVERIFY(io::listReplay(path("values.bin")).empty());
    }

    void framesAreEvenSmallAndAtEverySnapshot() {
        WaveModel model;
        for (const Grid& grid : {Grid{10'000, 7'900}, Grid{700, 600}, Grid{3'000, 3'000}})
            model.layers.push_back({std::make_shared<wave::Relief>(wave::Relief{grid})});
        model.steps = 28'801;
        model.snapshotSteps = 2'407;
        const ReplayPlan plan(model, 240);
        int frames = 0;
        for (int step = 0; step < model.steps; step = plan.after(step), ++frames)
            QVERIFY(plan.has(step) &&
                    (plan.after(step) == model.steps || std::abs(plan.after(step) - step - 120) <= 1));
        QCOMPARE(frames, 240);
        QVERIFY(plan.has(5 * 2'407) && plan.has(model.steps) && !plan.has(1));
        std::size_t values = 0;
        for (std::size_t layer = 0; layer < 3; ++layer)
            values += WaveView{.window = model.grid(layer).whole(), .stride = plan.stride(layer)}.size();
        QVERIFY(values <= io::mostReplayValues && values > io::mostReplayValues * 3 / 4);
        QCOMPARE(plan.stride(1), 1);
    }

    void aMovedRunOpensWithoutItsInputs() {
        const StoredRun run = openStoredRun(path("moved") / "run.json");
        const WaveModel& model = *run.archive.model;
        QCOMPARE(run.status, "finished");
        QCOMPARE(run.gauges.steps, m_model->steps + 1);
        QCOMPARE(model.scenario.gauges.at(0).name, "<script>, \"buoy\"");
        QCOMPARE(model.observed, m_model->observed);
        QVERIFY(std::isnan(run.gauges.metres.at(1))); // The street is dry at first.
        const std::vector<io::ReplayRecord> frames = run.archive.frames();
        QVERIFY(std::abs(std::ssize(frames) - 49) <= 2);
        const LayerFields last = run.archive.frame(frames.back());
        for (std::size_t layer = 0; layer < 2; ++layer) {
            QCOMPARE(model.grid(layer).east(), m_model->grid(layer).east());
            QVERIFY(differenceOf(last[layer].patch(1).values, m_fields->layers[layer].at(WaveField::Surface)) < 2e-4);
            QVERIFY(differenceOf(model.layers[layer].relief->elevation, m_model->layers[layer].relief->elevation) <
                    0.04);
            QCOMPARE(differenceOf(run.archive.snapshot(layer, model.steps, model.grid(layer).whole()),
                                  m_fields->layers[layer].at(WaveField::Surface)),
                     0);
        }
        QVERIFY(differenceOf(model.setup.layers[1].initial->depth, m_model->setup.layers[1].initial->depth) < 2e-4);
        QVERIFY(run.archive.snapshot(0, 1, {0, 0, 2, 2}).empty());

        for (const MapContent& content : mapContents(model)) {
            QCOMPARE(whyNotMade(model, content).empty(), content.product != wave::Product::MomentumFlux);
            if (content.product && content.threshold == 0 && content.product != wave::Product::Drawdown &&
                whyNotMade(model, content).empty())
                QCOMPARE(
                    differenceOf(run.archive.map(content)[1].patch(1).values, m_fields->layers[1].at(content.field)),
                    0);
        }
    }

    void damageIsNamed() {
        const auto errorOf = [](const fs::path& folder) {
            return test::inputErrorOf([&] { runPage(openStoredRun(folder)); });
        };
        VERIFY_CONTAINS(errorOf(m_folder.path().toStdString()), "not the folder of a run");
        const std::string replay = io::readFile(path("moved") / replayName);
        const io::ReplayRecord ground = io::listReplay(path("moved") / replayName).at(1);
        const fs::path run = copyOfRun("damaged");
        for (std::size_t at = 0; at < ground.bytes; at += 1 + ground.bytes / 60) {
            std::string flipped = replay;
            flipped[ground.offset + at] ^= 0x55;
            io::writeFile(run / replayName, flipped);
            // Whatever the byte, it opens or says why not.
            static_cast<void>(test::inputErrorOf([&] { openStoredRun(run); }));
        }
        io::writeFile(run / replayName, std::string(replay).replace(ground.offset + 40, 4, "junk"));
        VERIFY_CONTAINS(errorOf(run), "replay.bin is damaged");
        io::writeFile(run / replayName, replay.substr(0, ground.offset + 5));
        VERIFY_CONTAINS(errorOf(run), "cut short");
        fs::remove(run / replayName);
        VERIFY_CONTAINS(errorOf(run), "has no replay.bin");
        io::writeFile(run / replayName, replay);
        fs::remove(run / "town/speed.tif");
        VERIFY_CONTAINS(errorOf(run), "speed.tif: it is not there");
        io::writeFile(run / "gauges.csv", "time_s,a,b\n0,0,\n");
        VERIFY_CONTAINS(errorOf(run), "not all of one run");
        io::writeFile(run / "run.json", "{\"format\": 1}");
        VERIFY_CONTAINS(errorOf(run), "run.json is damaged");
    }

    void theReportIsOneFileWithScoresAndMaps() {
        const test::CliResult result = test::runCli({"wave", "report", copyOfRun("reported").c_str()});
        QVERIFY2(result.status == 0, result.err);
        const QString page = io::readFile(path("reported") / "report.html").c_str();
        QVERIFY(!page.contains("<script") && !page.contains("<b>") && page.contains("Plain &#60;b&#62;&#38; bay"));
        // Three maps of the sea and two of arrival on both layers, and two of the land on one.
        QCOMPARE(page.count("href=\"data:image/jpeg;base64,/9j/"), 2 * 5 + 2);
        QCOMPARE(page.count(QRegularExpression("href=|src=|url\\(")), 12);
        VERIFY_CONTAINS(page, "<td>2 m at 15 min</td>");

        const QJsonObject gauge =
            QJsonDocument::fromJson(io::readFile(path("moved") / "run.json").c_str())["gauges"][0].toObject();
        QCOMPARE(gauge["score"]["crest_time_error_s"].toDouble(), gauge["crest_time_s"].toDouble() - 900);
        VERIFY_CONTAINS(page, QString::asprintf("%+.3f m", gauge["crest_m"].toDouble() - 2));
        QCOMPARE(
            test::runCli({"wave", "report", path("moved").c_str(), "--out", path("moved/run.json").c_str()}).status, 2);
    }

    void mapsHaveStylesAndTheUsersOwnAreKept() {
        io::makeFolder(path("styled/town"));
        io::writeFile(path("styled/town/speed.qml"), "<qgis/>");
        copyWaveResults(path("moved"), path("styled"), *m_model);
        QCOMPARE(io::readFile(path("styled/town/speed.qml")), "<qgis/>");
        QXmlStreamReader style(io::readFile(path("styled/town/arrival_s.qml")).c_str());
        std::vector<double> seconds;
        while (!style.atEnd())
            if (style.readNext() == QXmlStreamReader::StartElement && style.name() == u"item")
                seconds.push_back(style.attributes().value("value").toDouble());
        QVERIFY(!style.hasError() && std::ranges::is_sorted(seconds));
        const ValueRange arrivals =
            rangesOf(openStoredRun(path("styled")).archive.map(mapContent(wave::Product::Arrival)), {})[1];
        QVERIFY(seconds.front() <= arrivals.lowest && arrivals.lowest < seconds.at(2));
        QVERIFY(seconds.end()[-5] < arrivals.highest && arrivals.high <= seconds.back());
    }

    void savingReplacesOnlyAnEarlierRun() {
        io::makeFolder(path("saved"));
        io::writeFile(path("saved/gauges.csv"), "name,lon,lat\n");
        VERIFY_CONTAINS(test::inputErrorOf([&] { copyWaveResults(path("moved"), path("saved"), *m_model); }),
                        "did not write");
        fs::rename(path("saved/gauges.csv"), path("saved/mine.csv"));
        copyWaveResults(path("moved"), path("saved"), *m_model);
        io::writeFile(path("saved/report.html"), runPage(openStoredRun(path("saved"))));
        // A run that was opened again has no set-up to tell its files by.
        copyWaveResults(path("moved"), path("saved"), *openStoredRun(path("moved")).archive.model);
        QVERIFY(!fs::exists(path("saved/report.html")));
        QCOMPARE(io::readFile(path("saved/mine.csv")), "name,lon,lat\n");
        QCOMPARE(io::readFile(path("saved/town/speed.tif")), io::readFile(path("moved/town/speed.tif")));
    }

    void aVideoWithoutRoomSaysSo() {
        std::signal(SIGXFSZ, SIG_IGN);
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        std::vector<std::uint32_t> noise(std::size_t{128} * 128);
        for (const rlim_t bytes : {0, 2000, 100'000}) {
            const rlimit tight{bytes, usual.rlim_max};
            std::string error;
            setrlimit(RLIMIT_FSIZE, &tight);
            try {
                io::VideoWriter video(path("noise.mp4"), 128, 128, 25);
                for (int frame = 0; frame < 100; ++frame) {
                    std::ranges::generate(noise, std::mt19937(frame));
                    video.add(noise);
                }
                video.finish();
            } catch (const RunError& failure) {
                error = failure.what();
            }
            setrlimit(RLIMIT_FSIZE, &usual);
            VERIFY_CONTAINS(error.c_str(), "noise.mp4: File too large");
        }
    }

    void observedCrestsAreThePublishedOnes_data() {
        QTest::addColumn<QString>("record");
        QTest::addColumn<double>("minutes");
        QTest::addColumn<double>("metres");
        QTest::newRow("32412, after higher shaking") << "chile2010/dart32412_detided.txt" << 196.0 << 0.235;
        QTest::newRow("21418") << "tohoku2011/dart21418_detided.txt" << 32.6 << 1.873;
        QTest::newRow("21401") << "tohoku2011/dart21401_detided.txt" << 66.6 << 0.664;
        QTest::newRow("21415") << "tohoku2011/dart21415_detided.csv" << 190.6 << 0.273;
    }
    void observedCrestsAreThePublishedOnes() {
        REQUIRE_DATA();
        QFETCH(QString, record);
        QFETCH(double, minutes);
        QFETCH(double, metres);
        const std::vector<wave::Sample> observed =
            io::readSeaLevelRecord(test::dataPath("wave") / record.toStdString()).samples;
        // However wrong the model is.
        for (const double error : {0.8, 1.0, 1.5}) {
            const std::optional<wave::Sample> crest = wave::observedCrest(observed, {60 * minutes * error, 1}, 1e5);
            QVERIFY(crest && std::abs(crest->seconds / 60 - minutes) < 0.1 && std::abs(crest->metres - metres) < 0.002);
        }
    }

    void theFirstCrestIsNeitherARippleNorALaterWave() {
        wave::CrestFinder finder;
        QVERIFY(!finder.crest());
        double seconds = 0;
        for (const double metres : {0.0, 0.1, -0.2, 0.5, 1.0, 0.9, 1.1, 0.3, -1.0, 1.6, -0.4})
            finder.add({seconds++, metres});
        QVERIFY(finder.crest() == (wave::Sample{6, 1.1}));
    }
};

LAMINA_SUITE(TestStoredRun)
#include "test_stored_run.moc"
