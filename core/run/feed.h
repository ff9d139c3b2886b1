#pragma once

#include <mutex>
#include <utility>
#include <vector>

namespace lamina {

/// Carries items that must not be dropped from workers to a viewer, in order. Any thread.
template <class Item> class Feed {
public:
    void push(Item item) {
        const std::scoped_lock lock(m_mutex);
        m_items.push_back(std::move(item));
    }

    /// Everything pushed since the last call.
    [[nodiscard]] std::vector<Item> drain() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_items, {});
    }

private:
    std::mutex m_mutex;
    std::vector<Item> m_items;
};

} // namespace lamina
