#include "kernels/common/net/program_builder.h"

#include <algorithm>
#include <utility>

namespace lamina::net {

bool ProgramBuilder::isOutput(ValueId value) const {
    return std::ranges::count(m_graph.outputs, value) > 0;
}

bool ProgramBuilder::readsUnsigned() const {
    return std::ranges::any_of(node().inputs,
                               [this](ValueId input) { return m_graph.values[input].type == ElementType::UInt64; });
}

View ProgramBuilder::allocate(const Shape& shape, Order order, Storage storage) {
    m_program.buffers.push_back({elementCount(shape), storage});
    return {m_program.buffers.size() - 1, shape, std::move(order)};
}

View ProgramBuilder::allocateOutput(Order order) {
    const ValueId output = node().output;
    const bool single = isOutput(output) || m_graph.values[output].single || holdsIntegers(output);
    return allocate(outputShape(), std::move(order), single ? Storage::Float32 : m_options.storage);
}

View ProgramBuilder::allocateTyped(Order order) {
    return holdsIntegers(node().output) ? allocate(outputShape(), std::move(order), Storage::Int64)
                                        : allocateOutput(std::move(order));
}

BufferId ProgramBuilder::constantBuffer(std::shared_ptr<const std::vector<float>> values, Storage storage) {
    m_program.buffers.push_back({std::ssize(*values), storage, std::move(values)});
    return m_program.buffers.size() - 1;
}

BufferId ProgramBuilder::constantBuffer(const Value& integers) {
    m_program.buffers.push_back({elementCount(integers.shape), Storage::Int64, integers.constant, integers.integers});
    return m_program.buffers.size() - 1;
}

View ProgramBuilder::view(ValueId value) {
    if (const Value& stored = m_graph.values[value]; !m_views.contains(value))
        m_views[value] = {
            {holdsIntegers(value) ? constantBuffer(stored) : constantBuffer(stored.constant, Storage::Float32),
             stored.shape, rowMajor(stored.shape.size())}};
    return m_views[value].front();
}

View ProgramBuilder::emit(StepKind kind, std::vector<BufferId> inputs, const View& output, int items,
                          std::vector<int> table) {
    m_program.steps.push_back({kind, std::move(inputs), output.buffer, items, std::move(table), m_node});
    return output;
}

View ProgramBuilder::emitCopy(const MapStep& step, const View& from, const View& output) {
    const bool integers = storageOf(from) == Storage::Int64;
    if (!integers && storageOf(output) != Storage::Int64)
        return emit(step, {from.buffer}, output, from.count());
    return emit(IntegerMapStep{step, integers, false, {64, true}}, {from.buffer}, output, from.count());
}

View ProgramBuilder::arranged(ValueId value, const Order& order, std::optional<Storage> storage) {
    const View original = view(value);
    const Storage wanted = storage.value_or(storageOf(original));
    for (const View& known : m_views[value])
        if (known.liesIn(order) && (wanted == storageOf(known) || (!storage && !holdsIntegers(value))))
            return {known.buffer, known.shape, order};
    const View copy = allocate(original.shape, order, wanted);
    m_views[value].push_back(copy);
    return emitCopy(mapOnto(copy, copy.shape, {original}), original, copy);
}

View ProgramBuilder::numbers(ValueId value) {
    View original = view(value);
    if (storageOf(original) == Storage::Int64)
        return arranged(value, original.order, Storage::Float32);
    return storageOf(original) == Storage::UInt8 ? arranged(value, original.order, m_options.storage) : original;
}

View ProgramBuilder::rowMajorElements(ValueId value) {
    return arranged(value, rowMajor(shape(value).size()), storageOf(elements(value)));
}

ProgramBuilder::Runs ProgramBuilder::runsAlong(std::size_t first, std::size_t last, bool keepsIntegers) {
    const ValueId input = node().inputs[0];
    View x = keepsIntegers ? elements(input) : numbers(input);
    const auto along = [&](std::size_t axis) { return axis >= first && axis < last; };
    const Order axes = x.significant(x.order);
    const auto begin = std::ranges::find_if(axes, along);
    if (std::any_of(std::find_if_not(begin, axes.end(), along), axes.end(), along))
        x = arranged(input, rowMajor(x.shape.size()), storageOf(x));
    const Shape strides = x.strides();
    std::int64_t inner = first < last ? strides[first] : 1;
    for (const std::size_t axis : x.significant(x.order))
        inner = along(axis) ? strides[axis] : inner;
    return {x, static_cast<int>(elementCount(x.shape, first, last)), static_cast<int>(inner)};
}

} // namespace lamina::net
