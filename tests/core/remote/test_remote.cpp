// What crosses a link, and how one is written. Those in tests/peers/hosts use real ones.
#include "core/plan/placement.h"
#include "tests/support/remote_decoders.h"
#include "tests/support/support.h"

#include <cmath>
#include <random>

using namespace lamina;

namespace {

std::vector<float> crossed(const std::vector<float>& numbers, LinkFormat format, bool mayBeBytes = false) {
    std::vector<float> result(numbers.size());
    remote::decodeNumbers(remote::encodeNumbers(numbers, format, mayBeBytes), result);
    return result;
}

} // namespace

class TestRemote : public QObject {
    Q_OBJECT
private slots:
    void halvesRoundAsTheCompilersDo() {
        std::vector<float> numbers{INFINITY, -INFINITY, 65519, 0x1p-25F, 0x1.8p-24F};
        for (std::uint32_t bits = 0; bits < 0x477ff000; bits += bits % 3 == 0 ? 0x1000 : 0xfff)
            numbers.insert(numbers.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
        const auto rounded = [](float number) { return std::bit_cast<std::uint32_t>(float(_Float16(number))); };
        QVERIFY(std::ranges::equal(crossed(numbers, LinkFormat::Fp16), numbers, {}, std::bit_cast<std::uint32_t, float>,
                                   rounded));
        QVERIFY(std::isnan(crossed({NAN}, LinkFormat::Fp16)[0]));
        QCOMPARE(crossed({65520, 0.1F}, LinkFormat::Fp16), std::vector<float>({65520, 0.1F}));
    }

    void bytesKeepZerosAndEachBlocksOwnRange() {
        std::mt19937 random(1);
        std::vector<float> numbers(3 * linkBlockElements + 5);
        for (std::size_t i = 0; i < numbers.size(); ++i)
            numbers[i] =
                i % 2 == 0 ? 0 : std::uniform_real_distribution<float>(0, i < linkBlockElements ? 1000 : 1)(random);
        const std::vector<float> found = crossed(numbers, LinkFormat::Int8);
        for (std::size_t i = 0; i < numbers.size(); ++i)
            QVERIFY(std::abs(found[i] - numbers[i]) <= (i % 2 == 0 ? 0 : i < linkBlockElements ? 1000 : 1) / 509.0);
        QCOMPARE(remote::encodeNumbers(numbers, LinkFormat::Int8).size(),
                 linkBytes(numbers.size(), LinkFormat::Int8) + 1);
        for (const std::vector<float>& whole : {std::vector<float>{0, 255}, {-128, 127}, {-1, 255}, {0.5, 1}})
            QCOMPARE(crossed(whole, LinkFormat::Exact, true), whole);
        QCOMPARE(remote::encodeNumbers(std::vector<float>(100, 7), LinkFormat::Exact, true).size(), 101);
    }

    void aPreviewKeepsEachSquaresLargest() {
        Tensor maps{{2, 3, 3}, {1, -9, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
        QCOMPARE(net::CrossingMaps::of(maps, 0).restored(18), maps);
        const net::CrossingMaps preview = net::CrossingMaps::of(maps, 16);
        QCOMPARE(preview.coarseness, 2);
        maps.values = {-9, -9, 5, -9, -9, 5, 7, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1};
        QCOMPARE(preview.restored(18), maps);
    }

    void aLinkIsReadAsPeopleWriteIt() {
        for (const char* text :
             {"20 Mbit/s, 30 ms", "20mbps 30ms", " 2,5 MB/s; 0.03 s", "20000 kbit/s,30 ms", ".02 Gb/s, 30 MS"})
            QCOMPARE(QString::fromStdString(parseHostLink(text).text()), "20 Mbit/s, 30 ms");
        QCOMPARE(parseHostLink("8/80 Mbit/s, 0 ms"), HostLink(1e6, 1e7, 0));
        for (const char* text : {"20", "20 Mbit/s", "30 ms", "-1 Mbit/s, 3 ms", "0 Mbit/s, 3 ms", "1,000 Mbit/s, 1 ms"})
            VERIFY_CONTAINS(test::inputErrorOf([&] { parseHostLink(text); }), text);
    }

    void rulesKeepTheirHostsAndLinkFormats() {
        const Placement placement =
            parsePlacement(std::vector<std::string>{"cpu=1", "CUDA:0@Me@Box/LINK:int8/fp16=2-"}, 3);
        QCOMPARE(placement[2], Assignment({"cuda:0@Me@Box"}, Precision::Fp16, LinkFormat::Int8));
        QCOMPARE(parsePlacement(formatPlacement(placement), 3), placement);
        VERIFY_CONTAINS(test::inputErrorOf([] { parseDevice("cpu/link:int8"); }), "another machine");
        VERIFY_CONTAINS(test::inputErrorOf([] { parseDevice("cpu@"); }), "not a host's name");
    }

    /// tests/fuzz goes on with the same, under sanitizers.
    void aFlagIsZeroOrOne() {
        QVERIFY(Unpacker(Bytes{std::byte{1}}).next<bool>());
        QVERIFY_THROWS_EXCEPTION(RunError, Unpacker(Bytes{std::byte{63}}).next<bool>());
    }

    void aSpoiltMessageIsTakenOrRefused() {
        const Bytes sound = test::soundRemoteMessage();
        const std::size_t parts = test::remoteDecoders().size();
        QCOMPARE(test::decodeRemoteMessage(sound), parts);
        std::mt19937 random(1);
        int refused = 0;
        for (int trial = 0; trial < 20'000; ++trial) {
            Bytes spoilt = sound;
            for (int change = 0; change <= trial % 3; ++change)
                spoilt[random() % spoilt.size()] = std::byte(trial % 2 == 0 ? random() : 255);
            refused += test::decodeRemoteMessage(spoilt) < parts ? 1 : 0;
        }
        QVERIFY(refused > 2000);
    }
};

LAMINA_SUITE(TestRemote)
#include "test_remote.moc"
