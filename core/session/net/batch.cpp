#include "core/session/net/batch.h"

#include "kernels/host/free_memory.h"

#include <algorithm>

namespace lamina {

bool NetBatch::accepts(const NetItem& item) const {
    if (m_rows == 0 || item.inputs.empty())
        return true;
    return stackable() && std::ranges::equal(item.inputs, lastRead().inputs, {}, &Tensor::shape, &Tensor::shape);
}

void NetBatch::add(NetItem item) {
    if (!item.inputs.empty()) {
        m_lastRead = m_items.size();
        ++m_rows;
    }
    m_items.push_back(std::move(item));
}

void NetBatch::dropPictures() {
    if (m_rows > 0)
        m_items[m_lastRead].picture = {};
}

void NetBatch::fail(std::string_view reason) {
    for (NetItem& item : m_items)
        if (!std::exchange(item.inputs, {}).empty())
            item.result.error = item.result.file.string() + ": " + std::string(reason);
    m_rows = m_size = 0;
}

bool NetBatch::stackable() const {
    return std::ranges::all_of(lastRead().inputs,
                               [](const Tensor& input) { return input.shape.size() > 1 && input.shape[0] == 1; });
}

std::size_t NetBatch::fullSize(const NetModel& model, int asked) const {
    const Shape& declared = model.inputs[lastRead().mainPort].shape;
    const bool fixed = asked == 1 && lastRead().fromImage && declared[0] > 1;
    // What varies cannot be told apart by item.
    const bool varies = std::ranges::any_of(model.layers, &LayerInfo::varies);
    return !stackable() ? 1 : fixed ? declared[0] : varies ? 1 : asked;
}

std::vector<Tensor> NetBatch::outline() const {
    std::vector<Tensor> tensors;
    for (const Tensor& input : lastRead().inputs) {
        tensors.push_back({input.shape});
        if (size() > 1)
            tensors.back().shape[0] = static_cast<std::int64_t>(size());
    }
    return tensors;
}

std::vector<const NetItem*> NetBatch::paddedRows() const {
    std::vector<const NetItem*> rows;
    for (const NetItem& item : m_items)
        if (!item.inputs.empty())
            rows.push_back(&item);
    rows.resize(size(), &lastRead());
    return rows;
}

void NetBatch::stackInto(std::span<net::Pipeline::Place> places) const {
    for (const NetItem* row : paddedRows()) {
        for (std::size_t port = 0; port < places.size(); ++port) {
            if (row->image && port == row->mainPort)
                places[port].append(row->image);
            else
                places[port].append(row->inputs[port]);
        }
    }
}

std::vector<Tensor> NetBatch::stack() const {
    std::vector<Tensor> stacked = outline();
    for (std::size_t port = 0; port < stacked.size(); ++port) {
        if (std::ranges::any_of(m_items, [&](const NetItem& item) { return item.image && item.mainPort == port; }))
            continue;
        Tensor& tensor = stacked[port];
        requireMemory(double(elementCount(tensor.shape, 0, 1)) * double(elementCount(tensor.shape, 1)) * sizeof(float),
                      "A batch of " + toString(tensor.shape));
        tensor.values.reserve(elementCount(tensor.shape));
        for (const NetItem* item : paddedRows()) {
            const Tensor* row = &item->inputs[port];
            tensor.values.insert(tensor.values.end(), row->values.begin(), row->values.end());
            tensor.integers.insert(tensor.integers.end(), row->integers.begin(), row->integers.end());
        }
        if (tensor.integers.size() != tensor.values.size()) // Some rows came as floats.
            tensor.integers.clear();
    }
    return stacked;
}

bool NetBatch::splits(const Shape& result) const {
    return size() == 1 || (!result.empty() && std::cmp_equal(result[0], size()));
}

Tensor rowOf(const Tensor& tensor, std::size_t row) {
    Shape shape = tensor.shape;
    shape[0] = 1;
    return partOf(tensor, static_cast<std::int64_t>(row) * elementCount(shape), shape);
}

} // namespace lamina
