// Predictions against sums worked by hand, and the search against brute force.
#include "core/plan/tuner.h"
#include "tests/support/random_costs.h"
#include "tests/support/support.h"

#include <algorithm>
#include <cmath>

using namespace lamina;

namespace {

constexpr double ms = 1e-3;
constexpr std::uint64_t megabyte = 1'000'000;

/// Conv, ReLU (fused), Conv, Add of the last two. Every tensor is 1 MB, and a copy of one takes 0.5 ms.
test::RandomCosts residualUnit() {
    test::RandomCosts costs;
    costs.graph.layers = {{4 * megabyte}, {0, true, true}, {2 * megabyte}, {}};
    costs.graph.edges = {{megabyte, {}, {0}},
                         {megabyte, 0, {1}, false, true},
                         {megabyte, 1, {2, 3}},
                         {megabyte, 2, {3}},
                         {megabyte, 3, {}, true}};
    const Link link{0.1 * ms, 0.4 * ms / megabyte};
    const auto add = [&](std::string id, std::vector<std::string> hardware, double slowness, bool overlaps) {
        costs.profile.devices.push_back(
            {.device = {.id = std::move(id), .hardware = std::move(hardware)},
             .layers = {{10 * ms * slowness}, {0, 0, 2 * ms * slowness}, {8 * ms * slowness}, {1 * ms * slowness}},
             .upload = link,
             .download = link,
             .overlapsFromBytes = overlaps ? std::optional(0) : std::nullopt});
    };
    add("cpu:0", {"core 0"}, 1, false);
    add("cpu:1", {"core 1"}, 1, false);
    add("cpu", {"core 0", "core 1"}, 0.6, false);
    add("cuda:0", {"gpu"}, 0.01, true);
    return costs;
}

PipelineModel modelOf(const test::RandomCosts& costs) {
    return {costs.graph, costs.profile, Precision::Fp32};
}

Placement place(const std::vector<std::string>& rules) {
    return parsePlacement(rules, 4);
}

/// Infinite for a placement that the request does not allow.
double scoreOf(const PipelineModel& model, const TuneRequest& request, const Placement& placement) {
    for (std::size_t layer = 0; layer < request.pinned.size(); ++layer)
        if (!request.pinned[layer].devices.empty() && request.pinned[layer] != placement[layer])
            return INFINITY;
    const Performance performance = model.predict(placement);
    for (const DevicePerformance& device : performance.devices)
        if (request.budgets.contains(device.id) && device.memoryBytes > request.budgets.at(device.id))
            return INFINITY;
    if (!performance.problem.empty())
        return INFINITY;
    return (request.objective == Objective::Latency ? performance.latencySeconds : performance.periodSeconds) *
           std::pow(1 + request.stageGain, performance.stages.size() - 1);
}

double bruteForce(const PipelineModel& model, const TuneRequest& request, const std::vector<Assignment>& choices,
                  Placement& placement) {
    if (placement.size() == model.layerCount())
        return scoreOf(model, request, placement);
    double best = INFINITY;
    for (const Assignment& choice : choices) {
        placement.push_back(choice);
        best = std::min(best, bruteForce(model, request, choices, placement));
        placement.pop_back();
    }
    return best;
}

} // namespace

class TestTuner : public QObject {
    Q_OBJECT
private slots:
    void aLinkCarriesTheCutsAndMovesTheBestOne() {
        test::RandomCosts costs = residualUnit();
        costs.graph.edges[2].bytes = costs.graph.edges[3].bytes = 1024;
        costs.graph.edges[0].isFirstInput = true;
        costs.graph.edges[4].bytes = costs.graph.edges[4].fixedLinkBytes.emplace(1000);
        for (DeviceProfile& device : costs.profile.devices)
            device.upload = device.download = {};
        DeviceProfile& gpu = costs.profile.devices.back();
        gpu.device.id = "cuda:0@box";
        gpu.link = HostLink{1e6, 2e6, 4 * ms};

        const Performance whole = modelOf(costs).predict(place({"cuda:0@box/link:fp16"}));
        QCOMPARE(whole.latencySeconds, (500 + 0.19 + 0.5 + 4) * ms);
        QCOMPARE(whole.periodSeconds, 500 * ms);
        QCOMPARE(whole.bottleneck, "the link to box, carrying the tensors of layers 1-4");
        QCOMPARE(modelOf(costs).predict(place({"cpu:0=1-2", "cuda:0@box/link:int8"})).latencySeconds,
                 (10 + 0.256 + 0.008 + 0.09 + 0.5 + 4) * ms);
        const auto best = [&] { return tune(modelOf(costs), {.devices = {"cpu:0", "cuda:0@box"}}).placement; };
        QCOMPARE(best(), place({"cpu:0=1-2", "cuda:0@box"}));
        costs.profile.imageBytes = 5000;
        QCOMPARE(best(), place({"cuda:0@box"}));
        gpu.link->roundTripSeconds = 30 * ms;
        QCOMPARE(best(), place({"cpu:0"}));
    }

    void aCutCostsItsCopiesAndTheFusionThatItEnds() {
        const PipelineModel model = modelOf(residualUnit());
        QCOMPARE(model.predict(place({"cpu:0"})).latencySeconds, 20 * ms);

        const Performance clean = model.predict(place({"cpu:0=1-2", "cpu:1"}));
        QCOMPARE(clean.latencySeconds, 21 * ms);
        QCOMPARE(clean.periodSeconds, 11 * ms);
        QCOMPARE(clean.bottleneck, "cpu:0, computing layers 1-2");
        QCOMPARE(clean.devices[0].memoryBytes, 7 * megabyte);

        const Performance torn = model.predict(place({"cpu:0=1", "cpu:1"}));
        QCOMPARE(torn.periodSeconds, 12 * ms);
        QCOMPARE(torn.layerSeconds[1], 2 * ms);

        const Performance twoTensors = model.predict(place({"cpu:0=1-3", "cpu:1"}));
        QCOMPARE(twoTensors.stages[1].cutBytes, 2 * megabyte);
        QCOMPARE(twoTensors.stages[1].copySeconds, 1.5 * ms);
    }

    void devicesThatShareCoresTakeTurns() {
        const Performance shared = modelOf(residualUnit()).predict(place({"cpu:0=1-2", "cpu"}));
        QCOMPARE(shared.periodSeconds, (11 + 6.4) * ms);
        QCOMPARE(shared.bottleneck, "cpu:0 and cpu on shared hardware, computing layers 1-4");
    }

    void halvesThatAreOneCoreInDisguiseGainLittle() {
        test::RandomCosts costs = residualUnit();
        for (DeviceProfile& half : std::span(costs.profile.devices).first(2)) {
            half.device.capabilities.usesThreadTeam = true;
            half.contention = 0.9;
        }
        QCOMPARE(modelOf(costs).predict(place({"cpu:0"})).periodSeconds, 20 * ms);
        QCOMPARE(modelOf(costs).predict(place({"cpu:0=1-2", "cpu:1"})).periodSeconds, (1.9 * 10 + 1) * ms);
        VERIFY_CONTAINS(tune(modelOf(costs), {{"cpu:0", "cpu:1"}, Objective::Throughput}).verdict.c_str(),
                        "alone is best");
    }

    void replicasShareTheLoadAndCopiesOverlap() {
        const PipelineModel model = modelOf(residualUnit());
        QCOMPARE(model.predict(place({"cpu:0", "cpu:1"})).periodSeconds, 10 * ms);
        const Performance gpu = model.predict(place({"cuda:0"}));
        QCOMPARE(gpu.periodSeconds, 1.19 / 2 * ms);
        QCOMPARE(gpu.bottleneck, "cuda:0, copying for layers 1-4");
    }

    void whatIsNotKnownIsNotPredicted() {
        QCOMPARE(modelOf(residualUnit()).predict(place({"cuda:0/fp16"})).problem,
                 "cuda:0 has not been profiled in fp16.");
    }

    void theVerdictSaysWhenOneDeviceIsBest() {
        const PipelineModel model = modelOf(residualUnit());
        QCOMPARE(tune(model, {{"cpu:0", "cuda:0"}}).verdict, "cuda:0 alone is best: no cut pays for itself.");
        const Tuned split = tune(model, {{"cpu:0", "cpu:1"}, Objective::Throughput});
        QCOMPARE(split.performance.stages[1].firstLayer, 2);
        QCOMPARE(split.verdict, "The throughput is 1.82 times that of cpu:0 alone.");
        VERIFY_CONTAINS(tune(model, {.devices = {"cpu:0", "cuda:0"}, .pinned = place({"cpu:0=3"})}).verdict.c_str(),
                        "within the pins");
    }

    void aProfileFromABusyMachineIsDoubted() {
        test::RandomCosts costs = residualUnit();
        costs.profile.devices[1].layers[0].p95Seconds = 50 * ms;
        VERIFY_CONTAINS(tune(modelOf(costs), {{"cpu:0", "cpu:1"}}).verdict.c_str(), "times on cpu:1 were uneven");
    }

    void anImpossibleRequestNamesItsCause() {
        test::RandomCosts costs = residualUnit();
        costs.profile.devices[3].layers[2].supported = false;
        const auto refusal = [&](const TuneRequest& request) {
            return test::inputErrorOf([&] { tune(modelOf(costs), request); });
        };
        VERIFY_CONTAINS(refusal({{"cuda:0"}}), "None of the devices can run layer 3");
        VERIFY_CONTAINS(refusal({.devices = {"cpu"}, .pinned = place({"cuda:0=3"})}), "Layer 3 is pinned");
        VERIFY_CONTAINS(refusal({.devices = {"cpu"}, .budgets = {{"cpu", megabyte}}}), "fits the devices' memory");
        VERIFY_CONTAINS(refusal({{"fpga:0"}}), "fpga:0 has not been profiled");
    }

    void theSearchEqualsBruteForce() {
        int split = 0;
        for (unsigned seed = 0; seed < 120; ++seed) {
            const bool replicate = seed % 7 == 0;
            const std::size_t devices = replicate ? 3 : 2 + seed % 4;
            const std::size_t layers = replicate ? 4 : std::array{10, 7, 6, 5}[devices - 2];
            test::RandomCosts costs = test::randomCosts(seed, layers, devices);
            TuneRequest request{.devices = test::deviceIdsOf(costs.profile),
                                .objective = seed % 3 ? Objective::Throughput : Objective::Latency,
                                .pinned = Placement(layers),
                                .replicate = replicate,
                                .stageGain = seed % 5 < 2 ? 0.02 : 0};
            if (seed % 5 == 1 || seed % 5 == 2)
                request.budgets = {{"cuda:0", 14 * megabyte}, {"cpu:1", 10 * megabyte}};
            if (seed % 11 < 3)
                request.pinned[seed % layers] = {{"cpu:0"}};
            if (seed % 13 < 4)
                costs.profile.devices[1].layers[seed / 2 % layers].supported = false;
            std::vector<Assignment> choices;
            for (const std::string& id : request.devices)
                choices.push_back({{id}});
            if (replicate)
                choices.insert(choices.end(),
                               {{{"cpu:0", "cuda:0"}}, {{"cpu:0", "cpu:1"}}, {{"cuda:0", "cpu:1"}}, {request.devices}});

            const PipelineModel model = modelOf(costs);
            const Tuned tuned = tune(model, request);
            Placement scratch;
            const double ratio =
                scoreOf(model, request, tuned.placement) / bruteForce(model, request, choices, scratch);
            QVERIFY2(std::abs(ratio - 1) < 1e-9 && tuned.proven,
                     qPrintable(QString("seed %1: %2").arg(seed).arg(ratio)));
            split += tuned.performance.stages.size() > 1;
        }
        QVERIFY(split > 60);
    }

    void aLargeSearchBeatsEveryPlacementOfThreeStages() {
        const test::RandomCosts costs = test::randomCosts(1, 100, 3);
        const PipelineModel model = modelOf(costs);
        TuneRequest request{test::deviceIdsOf(costs.profile), Objective::Throughput};
        const double found = scoreOf(model, request, tune(model, request).placement);
        std::ranges::sort(request.devices);
        do {
            for (std::size_t first = 1; first < 99; ++first) {
                for (std::size_t second = first + 1; second < 100; ++second) {
                    Placement placement(first, {{request.devices[0]}});
                    placement.resize(second, {{request.devices[1]}});
                    placement.resize(100, {{request.devices[2]}});
                    QVERIFY(found <= scoreOf(model, request, placement) * (1 + 1e-9));
                }
            }
        } while (std::ranges::next_permutation(request.devices).found);
    }

    void budgetsAreReadAsPeopleWriteThem() {
        QCOMPARE(parseBytes("512M"), 512u << 20);
        QCOMPARE(parseBytes(" 1.5 gib"), 3u << 29);
        QCOMPARE(parseBytes("800 MB"), 800 * megabyte);
        QCOMPARE(parseBytes("4096"), 4096);
        for (const char* bad : {"", "-1M", "1,5G", "much"})
            VERIFY_CONTAINS(test::inputErrorOf([&] { parseBytes(bad); }), "not an amount of memory");
        const MemoryBudgets budgets{{"cpu", 1001}, {"cuda:0", 3u << 29}};
        QCOMPARE(parseBudgets(formatBudgets(budgets)), budgets);
    }
};

LAMINA_SUITE(TestTuner)
#include "test_tuner.moc"
