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
    return !stackable() ? 1 : fixed ? declared[0] : asked;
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

void NetBatch::stackInto(std::span<float* const> places) const {
    for (std::size_t port = 0; port < places.size(); ++port) {
        float* place = places[port];
        for (const NetItem& item : m_items)
            if (!item.inputs.empty())
                place = std::ranges::copy(item.inputs[port].values, place).out;
        for (std::size_t row = m_rows; row < size(); ++row)
            place = std::ranges::copy(lastRead().inputs[port].values, place).out;
    }
}

std::vector<Tensor> NetBatch::stack() const {
    std::vector<Tensor> stacked = outline();
    std::vector<float*> places;
    for (Tensor& tensor : stacked) {
        requireMemory(double(elementCount(tensor.shape, 0, 1)) * double(elementCount(tensor.shape, 1)) * sizeof(float),
                      "A batch of " + toString(tensor.shape));
        tensor.values.resize(elementCount(tensor.shape));
        places.push_back(tensor.values.data());
    }
    stackInto(places);
    return stacked;
}

bool NetBatch::splits(const Tensor& result) const {
    return size() == 1 || (!result.shape.empty() && std::cmp_equal(result.shape[0], size()));
}

Tensor NetBatch::share(const Tensor& result, std::size_t row) const {
    return size() == 1 ? result : rowOf(result, row);
}

Tensor rowOf(const Tensor& tensor, std::size_t row) {
    const std::int64_t length = elementCount(tensor.shape, 1);
    const auto first = tensor.values.begin() + static_cast<std::int64_t>(row) * length;
    Tensor part{tensor.shape, {first, first + length}};
    part.shape[0] = 1;
    return part;
}

} // namespace lamina
