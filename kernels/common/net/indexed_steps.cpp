#include "kernels/common/net/indexed_steps.h"

#include <algorithm>
#include <utility>

namespace lamina::net {
namespace {

IndexStep indexing(const Shape& x, const View& indices) {
    const Shape strides = broadcastStrides(indices.shape, indices.strides(), 3);
    return {int(x[1]), int(indices.shape[1]), int(x[2]), {int(strides[0]), int(strides[1]), int(strides[2])}};
}

} // namespace

View planStep(ProgramBuilder& builder, const Take& /*op*/) {
    const View x = builder.rowMajorElements(builder.node().inputs[0]);
    const View indices = builder.view(builder.node().inputs[1]);
    const View output = builder.allocateTyped(rowMajor(3));
    return builder.emit(indexing(x.shape, indices), {x.buffer, indices.buffer}, output, output.count());
}

View planStep(ProgramBuilder& builder, const Scatter& op) {
    const std::vector<ValueId>& inputs = builder.node().inputs;
    const View x = builder.elements(inputs[0]);
    const View indices = builder.view(inputs[1]);
    const View updates = builder.rowMajorElements(inputs[2]);
    const bool sums = op.combine != TakeFirst && !builder.holdsIntegers(inputs[0]);
    const View output =
        sums ? builder.allocate(x.shape, rowMajor(3), Storage::Float32) : builder.allocateTyped(rowMajor(3));
    builder.emitCopy(mapOnto(output, output.shape, {x}), x, output);
    const ScatterStep step{indexing(x.shape, indices), op.combine, builder.readsUnsigned()};
    return builder.emit(step, {updates.buffer, indices.buffer}, output,
                        updates.count() / (op.combine == TakeFirst ? 1 : step.index.count));
}

View planStep(ProgramBuilder& builder, const Rank& op) {
    const auto [x, length, inner] = builder.runsAlong(1, 2, true);
    return builder.emit(RankStep{length, inner, op.count, op.parts, op.largest, builder.readsUnsigned()}, {x.buffer},
                        builder.allocateTyped(x.order), x.count());
}

View planStep(ProgramBuilder& builder, const Scan& op) {
    const auto [x, length, inner] = builder.runsAlong(op.axis, op.axis + 1, true);
    return builder.emit(ScanStep{length, inner, op.combine, op.exclusive, op.reverse}, {x.buffer},
                        builder.allocateTyped(x.order), x.count() / length);
}

View reduceIntegers(ProgramBuilder& builder, const Reduce& op) {
    const auto [x, length, inner] = builder.runsAlong(op.first, op.last, true);
    const Combine how = op.fold == FoldSum       ? CombineAdd
                        : op.fold == FoldProduct ? CombineMul
                        : op.fold == FoldMax     ? CombineMax
                                                 : CombineMin;
    const View output = builder.allocateTyped(x.order);
    return builder.emit(ScanStep{length, inner, how, false, false, true, builder.readsUnsigned()}, {x.buffer}, output,
                        output.count());
}

View gatherIntegers(ProgramBuilder& builder, const Gather& op) {
    const View x = builder.view(builder.node().inputs[0]);
    const Shape strides = x.strides();
    const std::int64_t outside = x.count();
    std::vector<std::int64_t> places{0};
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        for (const std::int64_t start : std::exchange(places, {}))
            for (const int index : op.indices[axis])
                places.push_back(index < 0 || start == outside ? outside : start + index * strides[axis]);
    const View output = builder.allocateTyped(rowMajor(strides.size()));
    const Value indices = Value{output.shape, {}, ElementType::Int64}.holding(std::move(places));
    return builder.emit(IndexStep{x.count(), output.count(), 1, {0, 1, 0}}, {x.buffer, builder.constantBuffer(indices)},
                        output, output.count());
}

View planStep(ProgramBuilder& builder, const Sample& op) {
    const View x = builder.numbers(builder.node().inputs[0]);
    const View grid = builder.rowMajorElements(builder.node().inputs[1]);
    const View output = builder.allocateOutput(rowMajor(x.shape.size()));
    const Shape strides = x.strides();
    SampleStep step{.axes = int(x.shape.size() - 2),
                    .channels = int(x.shape[1]),
                    .cells = int(elementCount(output.shape, 2)),
                    .channelStride = int(strides[1]),
                    .imageStride = int(strides[0]),
                    .sampling = op.sampling};
    for (int axis = 0; axis < step.axes; ++axis) {
        step.extent[3 - step.axes + axis] = int(x.shape[2 + axis]);
        step.stride[3 - step.axes + axis] = int(strides[2 + axis]);
    }
    const int groups = (step.channels + SampledChannels - 1) / SampledChannels;
    return builder.emit(step, {x.buffer, grid.buffer}, output, int(x.shape[0]) * groups * step.cells);
}

} // namespace lamina::net
