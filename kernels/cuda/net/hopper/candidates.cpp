// Chooses tiles and ring depths for a layer, and describes its tensors to the bulk copy engine.
#include "kernels/cuda/net/hopper/product.h"
#include "kernels/cuda/net/hopper/tensor_maps.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace hopper;
using net::Storage;

void describeTensors(Product& p, const Layer& layer, const Tile& tile) {
    const Binding& io = layer.io;
    const int channels = p.geometry.outChannels;
    const int depth = layer.depth();
    const int boxBytes = tile.boxBytes(bytesOf(io.in[0].storage));
    p.input = p.pointwise ? boxMap(io.in[0], depth, p.lineBytes, {{layer.rows(), layer.inPitch(), tile.rows()}})
                          : windowMap(layer, p.lineBytes, tile.rows());
    // Integer filters arrive shuffled within each sixteen, so that a lane's sums are of four neighbouring channels.
    // The last sixteen may run on past the filters; those sums are dropped.
    p.filters =
        boxMap(io.in[1], depth, p.lineBytes,
               layer.step.usesIntegers ? std::vector<Axis>{{2, depth, 2},
                                                           {4, 4 * depth, 4},
                                                           {2, 2 * depth, 2},
                                                           {divideUp(channels, 16), 16 * depth, tile.columns / 16}}
                                       : std::vector<Axis>{{channels, depth, tile.columns}});
    if (layer.step.hasResidual)
        p.residual = boxMap(io.in[3], channels, boxBytes, {{layer.rows(), channels, 16}});
    p.output = io.out.storage == Storage::Float32
                   ? p.input // Only prefetched.
                   : boxMap(io.out, channels, boxBytes, {{layer.rows(), layer.outPitch(), 16}});
}

/// The limits are the copy engine's.
bool suits(const Layer& layer) {
    const net::Geometry& g = layer.step.geometry;
    const int bytes = bytesOf(layer.io.in[0].storage);
    if (!layer.gpu.runsHopperCode || bytes == 4 || layer.step.groups != 1 || g.inChannels * bytes % 16 != 0 ||
        g.outChannels * bytesOf(layer.io.out.storage) % 16 != 0)
        return false;
    if (layer.step.usesIntegers &&
        ((layer.step.hasResidual && (layer.io.in[3].storage != Storage::UInt8 || g.outChannels % 16 != 0)) ||
         epilogueOf(layer).fusedActivation.gate != net::FnIdentity))
        return false;
    if (g.outChannels * bytes % 16 != 0 && std::size_t(layer.depth()) * 16 > overrunBytes)
        return false;
    const auto inReach = [&](int axis) {
        return g.window.stride[axis] <= 8 && g.window.padBefore[axis] < 128 && std::abs(lastCorner(g, axis)) < 128 &&
               (g.window.size[axis] - 1) * g.window.dilation[axis] < 256;
    };
    return layer.isPointwise() || (isPlanar(g) && inReach(1) && inReach(2));
}

ByteEpilogue byteEpilogueOf(const FusedEpilogue& e) {
    const float steps = e.outputScale != 0 ? 1 / e.outputScale : 1;
    const FusedActivation ramp{e.fusedActivation.slope, e.fusedActivation.low * steps, e.fusedActivation.high * steps};
    const bool shapes = e.outputScale == 0 || ramp.slope != 1 || ramp.low + e.outputZeroPoint > 0 ||
                        ramp.high + e.outputZeroPoint < 255;
    const float shift = shapes ? 0 : e.outputZeroPoint;
    const bool roundsSum = e.sumScale != 0;
    return {.termScale = roundsSum ? 1 / e.sumScale : steps,
            .termShift = roundsSum ? 0 : shift,
            .roundsSum = roundsSum,
            .sumLow = -e.sumZeroPoint,
            .sumScale = e.sumScale * steps,
            .sumShift = shift,
            .residualScale = e.residualScale * steps,
            .shapes = shapes,
            .ramp = ramp};
}

/// Nothing if `blocks` of this kind do not fit on a multiprocessor. The tensor maps are left empty.
std::optional<Product> plan(const Layer& layer, const std::optional<InputTransform>& transform, const Tile& tile,
                            int blocks, int splits) {
    const net::Geometry& g = layer.step.geometry;
    const int bytes = bytesOf(layer.io.in[0].storage);
    const int cellBytes = g.inChannels * bytes;
    Product p{.epilogue = epilogueOf(layer),
              .transform = transform.value_or(InputTransform{}),
              .transforms = transform.has_value(),
              .geometry = g,
              .pointwise = layer.isPointwise(),
              .splits = splits};
    p.bytes = byteEpilogueOf(p.epilogue);
    p.lineBytes = cellBytes <= 32 ? 32 : cellBytes <= 64 || (cellBytes <= 192 && cellBytes % 128 == 64) ? 64 : 128;
    p.lineBytes = transform ? 128 : p.lineBytes;
    p.linesPerTap = Divisor(divideUp(cellBytes, p.lineBytes));
    p.windowWidth = Divisor(g.window.size[2]);
    p.windowHeight = Divisor(g.window.size[1]);
    p.outWidth = Divisor(g.outExtent[2]);
    p.outHeight = Divisor(g.outExtent[1]);
    p.steps = p.linesPerTap.value * layer.taps();
    p.columnTiles = divideUp(g.outChannels, tile.columns);
    const int rowTiles = divideUp(layer.rows(), tile.rows());
    const int room = blocks * layer.gpu.multiprocessors;
    if (splits > 1 && (splits > p.steps || rowTiles * p.columnTiles > room / splits))
        return {};
    const int turns = divideUp(rowTiles, std::max(1, room / p.columnTiles));
    if (tile.byTurns && turns == 1)
        return {};
    p.rowShares = std::min(rowTiles, std::max(1, room / p.columnTiles));

    const int inputBytes = tile.rows() * p.lineBytes;
    const int filterBytes = tile.columns * p.lineBytes;
    const int stagingBytes = tile.warps() * tile.slabs * 16 * tile.columns * bytes;
    const int partialBytes = divideUp(tile.warps(), splits) * (splits - 1) * 16 * tile.columns * 4;
    const int termBytes = 2 * tile.columns * 4;
    const int ownSteps = divideUp(p.steps, splits);
    const int scaleBytes = transform && !transform->standardises ? ownSteps * 2 * p.lineBytes : 0;
    const int barrierBytes = 3 * mostStages * 8;
    constexpr int reservedBytes = 1024;
    const int spare = layer.gpu.sharedBytesPerMultiprocessor / blocks / 128 * 128 - reservedBytes - stagingBytes -
                      partialBytes - termBytes - scaleBytes - barrierBytes;
    const int passing = spare / (inputBytes + filterBytes);
    const auto staying = int((spare - std::int64_t{ownSteps} * filterBytes) / inputBytes);
    p.filtersStay = turns > 1 && staying >= std::clamp(passing, 2, 4);
    const auto needed = int(std::min<std::int64_t>(12, std::int64_t{ownSteps} * turns));
    p.tapsFirst = layer.taps() > 1 && cellBytes >= 1024;
    p.skipsPadding = g.window.dilation[1] > 1 && splits == 1 && !p.filtersStay;
    p.stages = std::min(needed, p.filtersStay ? staying : passing);
    if (p.stages < std::min(needed, 2))
        return {};

    SharedLayout& s = p.shared;
    s.filters = p.stages * inputBytes;
    s.staging = s.filters + (p.filtersStay ? ownSteps : p.stages) * filterBytes;
    s.partials = s.staging + stagingBytes;
    s.terms = s.partials + partialBytes;
    s.scales = s.terms + termBytes;
    s.barriers = s.scales + scaleBytes;
    s.bytes = s.barriers + barrierBytes;
    return p;
}

/// Not if much of it lies outside the layer.
bool mayWin(const Layer& layer, const Tile& tile) {
    const int channels = layer.step.geometry.outChannels;
    return tile.columns < std::max(64, 2 * channels) && tile.rows() < std::max(128, 2 * layer.rows()) &&
           (tile.columns != 32 || tile.rows() == 64 || channels <= 32) &&
           (tile.columns % 3 != 0 || divideUp(channels, tile.columns) * tile.columns <= channels * 1.2);
}

/// A large layer is slow to time, and a small tile reads too much of it too often.
bool isTooSmall(const Layer& layer, const Tile& tile) {
    const int channels = layer.step.geometry.outChannels;
    const double products = double(layer.rows()) * channels * layer.depth();
    return products > 1e10 && channels >= 128 &&
           tile.rows() * tile.columns < (layer.depth() > 512 && layer.rows() > 16384 ? 16384 : 8192);
}

} // namespace

Candidates hopperCandidates(const Layer& layer, const std::optional<InputTransform>& transform) {
    if (!suits(layer))
        return {};
    const bool standardises = transform && transform->standardises;
    const auto folded = std::make_shared<std::shared_ptr<void>>();
    const int channels = layer.step.geometry.outChannels;
    Candidates candidates;
    for (std::size_t index = 0; index < tiles.size(); ++index) {
        const Tile& tile = tiles[index];
        if (!mayWin(layer, tile) || (layer.step.usesIntegers && !tile.takesBytes()) ||
            (transform && !tile.takesTransforms()))
            continue;
        for (int splits = 1; splits <= (tile.splits() && !standardises ? 8 : 1); splits *= 2) {
            std::pair<int, int> previous;
            for (int blocks = tile.mostBlocks; blocks > 0; --blocks) {
                const std::optional<Product> product = plan(layer, transform, tile, blocks, splits);
                if (!product || previous == std::pair(product->stages, product->rowShares))
                    continue;
                previous = {product->stages, product->rowShares};
                const auto build = [=, planned = *product] {
                    Product described = planned;
                    Layer bound = layer;
                    if (standardises) {
                        *folded = *folded ? *folded : standardisedFilters(layer, planned.transform);
                        bound.io.in[1].data = folded->get();
                        described.epilogue.bias.data =
                            static_cast<std::uint16_t*>(folded->get()) + std::ptrdiff_t{channels} * layer.depth();
                    }
                    describeTensors(described, bound, tiles[index]);
                    return withActivation(layer, [folded, launch = launcher(described, index, layer.gpu)](
                                                     const Lane& lane) { launch(lane); });
                };
                candidates.push_back(
                    {"hopper",
                     fmt::format("{}×{}{}, {} to an SM{}", tile.rows(), tile.columns, tile.byTurns ? " by turns" : "",
                                 blocks, splits > 1 ? fmt::format(", depth in {}", splits) : ""),
                     build, isTooSmall(layer, tile) ? Tier::Plain : Tier::Specialised});
            }
        }
    }
    return candidates;
}

} // namespace lamina::cuda
