#include "core/session/net_batch.h"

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

bool NetBatch::stackable() const {
    return std::ranges::all_of(lastRead().inputs,
                               [](const Tensor& input) { return input.shape.size() > 1 && input.shape[0] == 1; });
}

std::vector<Tensor> NetBatch::stack() const {
    std::vector<Tensor> stacked = lastRead().inputs;
    for (std::size_t port = 0; size() > 1 && port < stacked.size(); ++port) {
        std::vector<float>& values = stacked[port].values;
        const auto append = [&](const NetItem& item) {
            values.insert(values.end(), item.inputs[port].values.begin(), item.inputs[port].values.end());
        };
        stacked[port].shape[0] = static_cast<std::int64_t>(size());
        values.clear();
        values.reserve(elementCount(stacked[port].shape));
        for (const NetItem& item : m_items)
            if (!item.inputs.empty())
                append(item);
        for (std::size_t row = m_rows; row < size(); ++row)
            append(lastRead());
    }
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
