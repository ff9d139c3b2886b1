#include "kernels/common/net/program_builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lamina::net {
namespace {

int grainOf(const GatherStep& step, const std::vector<int>& table) {
    const int last = step.rank > 0 ? step.tableStart[step.rank - 1] : 0;
    int grain = step.rank > 0 ? std::gcd(std::gcd(8, step.outPitch), step.extent[step.rank - 1]) : 1;
    for (int i = 0; i < std::ssize(table) && grain >= 4; ++i) {
        if (i > last && table[i] == (table[i - 1] < 0 ? -1 : table[i - 1] + 1))
            continue;
        grain = std::gcd(std::gcd(grain, std::max(i - last, 0)), std::max(table[i], 0));
    }
    return grain >= 4 ? grain : 1;
}

} // namespace

ProgramBuilder::ProgramBuilder(const Graph& graph, const LayoutOptions& options)
    : m_graph(graph), m_options(options), m_readers(graph.values.size()) {
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            m_readers[input].push_back(&node);
    if (options.pitches)
        m_homes = findHomes(graph, 32 / bytesOf(options.storage));
}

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
    ValueId output = node().output;
    while (!isOutput(output) && m_readers[output].size() == 1 &&
           std::holds_alternative<Reshape>(m_readers[output][0]->op))
        output = m_readers[output][0]->output;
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

View ProgramBuilder::lazyView(ValueId value) {
    if (const Value& stored = m_graph.values[value]; !m_views.contains(value))
        m_views[value] = {
            {holdsIntegers(value) ? constantBuffer(stored) : constantBuffer(stored.constant, Storage::Float32),
             stored.shape, rowMajor(stored.shape.size())}};
    return m_views[value].front();
}

bool ProgramBuilder::mayHaveRuns(const View& view, std::int64_t length) const {
    constexpr int shortestRun = 8;
    constexpr int mostRuns = 1 << 22;
    const bool real = storageOf(view) == Storage::Float32 || storageOf(view) == Storage::Float16;
    return real && !m_program.buffers[view.buffer].constant && length >= shortestRun &&
           view.count() / length <= mostRuns;
}

View ProgramBuilder::withRuns(View view, Runs runs) const {
    const bool fills = runs.count == 1 && runs.length == m_program.buffers[view.buffer].count;
    view.runs = fills ? nullptr : std::make_shared<const Runs>(std::move(runs));
    return view;
}

std::optional<View> ProgramBuilder::selected(const View& x, const std::vector<std::vector<int>>& indices,
                                             const Order& order) const {
    View part{x.buffer, {}, order};
    for (const std::vector<int>& along : indices) {
        if (std::ranges::min(along) < 0)
            return {};
        part.shape.push_back(std::ssize(along));
    }
    // The fastest axes make up a block for as long as their elements follow each other.
    const Shape strides = x.strides();
    std::int64_t block = 1;
    std::int64_t first = 0;
    Order outer = order;
    for (; !outer.empty(); outer.pop_back()) {
        const std::vector<int>& along = indices[outer.back()];
        const auto jumps = [&](int a, int b) { return (b - a) * strides[outer.back()] != block; };
        if (std::ranges::adjacent_find(along, jumps) != along.end())
            break;
        first += along[0] * strides[outer.back()];
        block *= std::ssize(along);
    }
    if (!mayHaveRuns(part, block))
        return {};
    std::vector<int> blocks{int(first)};
    for (const std::size_t axis : outer)
        for (const int start : std::exchange(blocks, {}))
            for (const int index : indices[axis])
                blocks.push_back(start + index * int(strides[axis]));
    if (!x.runs)
        return withRuns(part, Runs::simplest(int(block), std::move(blocks)));
    int length = int(block);
    for (const int start : blocks)
        if (const int room = x.runs->length - start % x.runs->length; room < block)
            length = std::gcd(length, room + x.runs->length < block ? std::gcd(room, x.runs->length) : room);
    if (!mayHaveRuns(part, length))
        return {};
    std::vector<int> starts;
    for (const int start : blocks)
        for (int element = start; element < start + block; element += length)
            starts.push_back(x.placeOf(element));
    return withRuns(part, Runs::simplest(length, std::move(starts)));
}

std::optional<View> ProgramBuilder::inOrder(const View& x, const Order& order) const {
    if (x.liesIn(order))
        return View{x.buffer, x.shape, order, x.runs};
    std::vector<std::vector<int>> all;
    for (const std::int64_t extent : x.shape) {
        std::vector<int>& along = all.emplace_back(extent);
        std::iota(along.begin(), along.end(), 0);
    }
    return selected(x, all, order);
}

View ProgramBuilder::lazilyArranged(ValueId value, const Order& order) {
    std::optional<View> lazy = inOrder(lazyView(value), order);
    return lazy ? std::move(*lazy) : arranged(value, order);
}

View ProgramBuilder::copyRuns(const View& x, const View& output) {
    const int length = x.runs->length;
    std::vector<int> table(x.runs->count + length);
    for (int run = 0; run < x.runs->count; ++run)
        table[run] = x.runs->startOf(run);
    std::iota(table.end() - length, table.end(), 0);
    const GatherStep step{2, {x.runs->count, length}, {0, x.runs->count}, 0, 1, output.runs ? output.runs->pitch : 0};
    return emit(step, {x.buffer}, output, x.count(), std::move(table));
}

View ProgramBuilder::view(ValueId value) {
    View x = lazyView(value);
    if (!x.runs)
        return x;
    const std::pair key(x.buffer, x.runs);
    if (!m_gathered.contains(key))
        m_gathered[key] = copyRuns(x, allocate(x.shape, x.order, storageOf(x))).buffer;
    return {m_gathered[key], x.shape, x.order};
}

bool ProgramBuilder::isStrided(const View& x) const {
    const bool reached = x.offset() == 0 || (m_options.pitches && x.offset() * bytesOf(storageOf(x)) % 32 == 0);
    return reached && x.stridesInBuffer();
}

View ProgramBuilder::strided(ValueId value) {
    View x = lazyView(value);
    return isStrided(x) ? x : view(value);
}

std::optional<View> ProgramBuilder::homeOf(ValueId value) {
    const auto home = m_homes.find(value);
    if (home == m_homes.end())
        return {};
    const auto [whole, firstChannel] = home->second;
    const Order order = channelsLast(shape(value).size());
    if (!m_wholes.contains(whole))
        m_wholes[whole] = allocate(shape(whole), order, m_options.storage).buffer;
    View part{m_wholes[whole], shape(value), order};
    if (part.shape != shape(whole)) {
        const int channels = int(part.shape[1]);
        part.runs = std::make_shared<const Runs>(
            Runs{channels, part.count() / channels, int(firstChannel), int(shape(whole)[1])});
    }
    return part;
}

void ProgramBuilder::copyInto(const View& whole, std::size_t axis, std::int64_t start, ValueId value) {
    const Shape strides = whole.stridesInBuffer().value();
    const int offset = whole.offset() + int(start * strides[axis]);
    const View lazy = lazyView(value);
    const std::optional<Shape> own = lazy.stridesInBuffer();
    const auto agrees = [&](std::size_t each) { return (*own)[each] == strides[each]; };
    if (lazy.buffer == whole.buffer && lazy.offset() == offset && own &&
        std::ranges::all_of(lazy.significant(lazy.order), agrees))
        return;
    if (!m_copiedTo.emplace(whole.buffer, offset, value).second)
        return;
    const bool listsCells = m_homes.contains(node().output) && axis == 1 && !own && lazy.liesIn(whole.order) &&
                            lazy.runs->length == lazy.shape[1] && offset * bytesOf(storageOf(whole)) % 32 == 0;
    if (listsCells) {
        const int pitch = whole.runs ? whole.runs->pitch : int(whole.shape[1]);
        const Runs cells{lazy.runs->length, lazy.runs->count, offset, pitch};
        copyRuns(lazy, {whole.buffer, lazy.shape, whole.order, std::make_shared<const Runs>(cells)});
        return;
    }
    const View part = strided(value);
    MapStep step = mapOnto(whole, part.shape, {part});
    step.outOffset = offset;
    emitCopy(step, part, {whole.buffer});
    m_program.steps.back().writesPart = true;
}

View ProgramBuilder::emit(StepKind kind, std::vector<BufferId> inputs, const View& output, int items,
                          std::vector<int> table) {
    if (auto* gather = std::get_if<GatherStep>(&kind))
        gather->grain = grainOf(*gather, table);
    m_program.steps.push_back({kind, std::move(inputs), output.buffer, items, std::move(table), m_node,
                               output.runs != nullptr, output.offset()});
    return output;
}

View ProgramBuilder::emitCopy(const MapStep& step, const View& from, const View& output) {
    const bool integers = storageOf(from) == Storage::Int64;
    const bool real = !integers && storageOf(output) != Storage::Int64;
    emit(real ? StepKind(step) : IntegerMapStep{step, integers, false, {64, true}}, {from.buffer}, output,
         from.count());
    m_program.steps.back().inOffsets[0] = from.offset();
    return output;
}

View ProgramBuilder::arranged(ValueId value, const Order& order, std::optional<Storage> storage) {
    const View lazy = lazyView(value);
    const Storage wanted = storage.value_or(storageOf(lazy));
    if (lazy.runs && lazy.liesIn(order) && wanted == storageOf(lazy))
        return {view(value).buffer, lazy.shape, order};
    for (const View& known : m_views[value])
        if (!known.runs && known.liesIn(order) && (wanted == storageOf(known) || (!storage && !holdsIntegers(value))))
            return {known.buffer, known.shape, order};
    const View copy = allocate(lazy.shape, order, wanted);
    m_views[value].push_back(copy);
    if (!isStrided(lazy) && (wanted == Storage::Float32 || wanted == Storage::Float16))
        if (const std::optional<View> moved = inOrder(lazy, order); moved && moved->runs)
            return copyRuns(*moved, copy);
    const View original = strided(value);
    return emitCopy(mapOnto(copy, copy.shape, {original}), original, copy);
}

View ProgramBuilder::numbers(ValueId value, const Order& order) {
    const Storage own = storageOf(lazyView(value));
    return arranged(value, order,
                    own == Storage::Int64   ? Storage::Float32
                    : own == Storage::UInt8 ? m_options.storage
                                            : own);
}

View ProgramBuilder::numbers(ValueId value) {
    return numbers(value, lazyView(value).order);
}

View ProgramBuilder::rowMajorElements(ValueId value) {
    const Order order = rowMajor(shape(value).size());
    return holdsIntegers(value) ? arranged(value, order, Storage::Int64) : numbers(value, order);
}

ProgramBuilder::Lines ProgramBuilder::runsAlong(std::size_t first, std::size_t last, bool keepsIntegers) {
    const ValueId input = node().inputs[0];
    View x = lazyView(input);
    const auto along = [&](std::size_t axis) { return axis >= first && axis < last; };
    const Order axes = x.significant(x.order);
    const auto begin = std::ranges::find_if(axes, along);
    const bool apart = std::any_of(std::find_if_not(begin, axes.end(), along), axes.end(), along);
    const Order order = apart ? rowMajor(x.shape.size()) : x.order;
    x = keepsIntegers && holdsIntegers(input) ? arranged(input, order, Storage::Int64) : numbers(input, order);
    const Shape strides = x.strides();
    std::int64_t inner = first < last ? strides[first] : 1;
    for (const std::size_t axis : x.significant(x.order))
        inner = along(axis) ? strides[axis] : inner;
    return {x, static_cast<int>(elementCount(x.shape, first, last)), static_cast<int>(inner)};
}

} // namespace lamina::net
