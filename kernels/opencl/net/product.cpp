#include "kernels/opencl/net/product.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace lamina::opencl {
namespace {

using namespace net;

ProductStep productOver(const Geometry& geometry, int groups, int depth, int columns) {
    const int* size = geometry.window.size;
    const int taps = size[0] * size[1] * size[2];
    return {.geometry = geometry,
            .groups = groups,
            .rows = geometry.batch * geometry.outExtent[0] * geometry.outExtent[1] * geometry.outExtent[2],
            .columns = columns,
            .taps = taps,
            .depth = depth,
            .length = divideUp(taps * depth, SliceLength) * SliceLength,
            .panels = divideUp(columns, PanelColumns),
            .splits = 1};
}

ProductStep matrixProduct(int groups, int rows, int depth, int columns) {
    const Window point{.size = {1, 1, 1}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}};
    ProductStep step = productOver({rows, depth, columns, {1, 1, 1}, {1, 1, 1}, true, point}, groups, depth, columns);
    step.inGroupStride = rows * depth;
    step.outGroupStride = rows * columns;
    return step;
}

std::optional<Product> convolution(const ConvStep& conv) {
    const int depth = conv.geometry.inChannels / conv.groups;
    const int columns = conv.geometry.outChannels / conv.groups;
    const bool depthwise = depth == 1 && columns == 1;
    if (!depthwise && conv.groups > 1 && depth * columns < 16)
        return {};
    ProductStep step = depthwise ? productOver(conv.geometry, 1, 1, conv.groups)
                                 : productOver(conv.geometry, conv.groups, depth, columns);
    step.inGroupStride = depth;
    step.outGroupStride = columns;
    step.hasBias = true;
    step.hasResidual = conv.hasResidual;
    step.activation = conv.activation;
    return Product{step, {columns * depth * step.taps, depth * step.taps, 1, step.taps}, depthwise};
}

/// One way to run a product.
struct Schedule {
    Tile tile;
    int splits;

    [[nodiscard]] std::string name() const {
        return fmt::format("{}x{} {}x{} /{}", tile.rows, tile.columns, tile.itemRows, tile.itemColumns, splits);
    }
    [[nodiscard]] std::string pinName() const { return "tiled: " + name(); }
};

int workGroups(const ProductStep& step, const Tile& tile) {
    return divideUp(step.rows, tile.rows) * divideUp(step.columns, tile.columns) * step.groups;
}

/// A rough count of the busiest compute unit's work, in multiply-adds. It only has to rank schedules.
double estimate(const KernelFamily& family, const Product& product, const Schedule& schedule) {
    const auto& [tile, splits] = schedule;
    const double loadCost = family.gpu ? 16 : 2;
    constexpr double termsPerStore = 32;
    const double perTerm = tile.rows * tile.columns + loadCost * (tile.rows + tile.columns);
    const int rounds = divideUp(workGroups(product.step, tile) * splits, family.computeUnits);
    // A GPU's unit idles through its latencies unless it has a few hundred work-items.
    const double idling = family.gpu ? 1 + 128. / (double(rounds) * tile.workItems()) : 1;
    const double joining = splits > 1 ? 3e5 + termsPerStore * splits * product.outputs() / family.computeUnits : 0;
    return rounds * idling * perTerm * (double(product.step.length) / splits + termsPerStore) + joining;
}

/// The most promising first. A long sum is split only where its tiles are too few to fill a GPU.
std::vector<Schedule> schedulesFor(const KernelFamily& family, const Product& product) {
    constexpr int shortestSplit = 4 * SliceLength;
    constexpr std::size_t mostSchedules = 12;
    std::vector<Schedule> schedules;
    for (const Tile& tile : family.tiles) {
        schedules.push_back({tile, 1});
        for (const int splits : {2, 3, 4, 6, 8, 12, 16, 32})
            if (family.gpu && product.step.length >= splits * shortestSplit &&
                sizeof(float) * splits * product.outputs() <= product.scratchRoom &&
                workGroups(product.step, tile) <= 8 * family.computeUnits / splits)
                schedules.push_back({tile, splits});
    }
    std::ranges::stable_sort(schedules, {}, [&](const Schedule& one) { return estimate(family, product, one); });
    schedules.resize(std::min(schedules.size(), mostSchedules));
    return schedules;
}

Launches launchesOf(const Launcher& launcher, const Product& product, const Schedule& schedule, Operands io,
                    const Region& scratch) {
    if (schedule.splits == 1)
        return {launcher.product(schedule.tile, product.step, io)};
    ProductStep whole = product.step;
    whole.splits = schedule.splits;
    ProductStep part = whole;
    part.hasBias = part.hasResidual = false;
    part.activation = {};
    const Launch parts = launcher.product(schedule.tile, part, {io.in, scratch, io.table});
    io.in[0] = scratch;
    return {parts, launcher.stream("joinSplits", whole, io, product.outputs(), whole.columns)};
}

/// A kernel that needs many registers may allow smaller groups than its device does.
bool fits(const Launcher& launcher, const Launches& launches) {
    const Launch& tiled = launches.front();
    return tiled.groupSize.get()[0] <=
           tiled.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(launcher.runtime().device());
}

double secondsOf(const Launcher& launcher, const Launches& launches) {
    double best = std::numeric_limits<double>::max();
    for (int trial = 0; trial < 3; ++trial) {
        const std::vector<double> seconds = launcher.time(launches);
        best = std::min(best, std::reduce(seconds.begin(), seconds.end()));
    }
    return best;
}

/// The step is a struct of 32-bit numbers without padding, so those numbers name the problem.
std::string problemOf(const ProductStep& step) {
    return fmt::format("{}", fmt::join(std::bit_cast<std::array<std::int32_t, sizeof step / 4>>(step), " "));
}

} // namespace

std::optional<Product> asProduct(const StepKind& kind) {
    if (const auto* conv = std::get_if<ConvStep>(&kind))
        return convolution(*conv);
    if (const auto* dense = std::get_if<DenseStep>(&kind)) {
        ProductStep step = matrixProduct(1, dense->rows, dense->depth, dense->units);
        step.hasBias = true;
        step.hasResidual = dense->hasResidual;
        step.activation = dense->activation;
        return Product{step, {.column = dense->depth, .channel = 1}};
    }
    if (const auto* m = std::get_if<MatMulStep>(&kind))
        return Product{matrixProduct(m->batch, m->rows, m->depth, m->columns),
                       {.group = m->depth * m->columns, .column = 1, .channel = m->columns}};
    return {};
}

std::vector<int> termTable(const Geometry& geometry, int depth, int length) {
    const Window& window = geometry.window;
    std::vector<int> table;
    for (int tap = 0; tap < window.size[0] * window.size[1] * window.size[2]; ++tap) {
        const int z = tap / window.size[2] / window.size[1] * window.dilation[0];
        const int y = tap / window.size[2] % window.size[1] * window.dilation[1];
        const int x = tap % window.size[2] * window.dilation[2];
        const int offset = ((z * geometry.inExtent[1] + y) * geometry.inExtent[2] + x) * geometry.inChannels;
        for (int channel = 0; channel < depth; ++channel)
            table.insert(table.end(), {offset + channel, z, y, x});
    }
    constexpr int outsideAnyInput = std::numeric_limits<int>::min() / 2;
    table.resize(4 * std::size_t(length), outsideAnyInput);
    table.resize(table.size() + depth, 0);
    return table;
}

Launch packing(const Launcher& launcher, const Product& product, const Region& matrix, const Region& panels) {
    const ProductStep& step = product.step;
    return launcher.stream("pack", PackStep{step, product.right}, {{matrix}, panels},
                           step.groups * step.panels * step.length, 1);
}

std::size_t scratchBytes(const KernelFamily& family, const Product& product) {
    int splits = 1;
    for (const Schedule& schedule : schedulesFor(family, product))
        splits = std::max(splits, schedule.splits);
    return splits > 1 && !product.depthwise ? sizeof(float) * splits * product.outputs() : 0;
}

KernelChoice kernelsFor(const KernelFamily& family, const Product& product) {
    if (product.depthwise)
        return {{"plain", "depthwise"}, "depthwise"};
    KernelChoice choice{{"plain", "tiled"}, "tiled"};
    for (const Schedule& schedule : schedulesFor(family, product))
        choice.variants.push_back(schedule.pinName());
    return choice;
}

Multiplication multiply(const Launcher& launcher, const Product& product, Operands io, const Region& scratch,
                        Timings& timings, const std::string& pin) {
    const ProductStep& step = product.step;
    io.table = launcher.memory().upload(termTable(step.geometry, step.depth, step.length));
    if (product.depthwise)
        return {{launcher.stream("depthwise", step, io, product.outputs(), step.columns)}};

    const std::vector<Schedule> schedules = schedulesFor(launcher.family(), product);
    if (const auto pinned = std::ranges::find(schedules, pin, &Schedule::pinName); pinned != schedules.end()) {
        Launches launches = launchesOf(launcher, product, *pinned, io, scratch);
        if (!fits(launcher, launches))
            throw InputError(fmt::format("{} cannot run the kernel \"{}\": its work-groups are too small.",
                                         launcher.runtime().id(), pin));
        return {std::move(launches), pinned->name()};
    }
    const std::string problem = fmt::format("{} {}", problemOf(step), scratchBytes(launcher.family(), product));
    if (const auto known = std::ranges::find(schedules, timings.recall(problem), &Schedule::name);
        known != schedules.end())
        return {launchesOf(launcher, product, *known, io, scratch), known->name()};

    constexpr double leastWorthMeasuring = 1e7;
    const bool measure = timings.measures() && double(product.outputs()) * step.length >= leastWorthMeasuring;
    Launches best;
    std::string winner;
    double fastest = std::numeric_limits<double>::max();
    for (const Schedule& schedule : schedules) {
        Launches launches = launchesOf(launcher, product, schedule, io, scratch);
        if (!fits(launcher, launches))
            continue;
        if (!measure)
            return {std::move(launches), schedule.name()};
        timings.start();
        if (const double seconds = secondsOf(launcher, launches); seconds < fastest)
            std::tie(best, winner, fastest) = std::tuple(launches, schedule.name(), seconds);
    }
    if (best.empty())
        throw InputError(launcher.runtime().id() + " cannot run this layer: its work-groups are too small.");
    timings.remember(problem, winner);
    return {std::move(best), winner};
}

} // namespace lamina::opencl
