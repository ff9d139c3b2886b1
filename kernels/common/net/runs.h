#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace lamina::net {

/// Where a list of elements lies in a buffer: in runs of one length, which start at even steps or where a table says.
struct Runs {
    int length = 1;
    int count = 0;
    int offset = 0;
    int pitch = 0;
    std::vector<int> starts; ///< Empty if `offset` and `pitch` tell them.

    /// The same elements in the longest runs that they allow, and without a table if they need none.
    static Runs simplest(int length, std::vector<int> starts);

    [[nodiscard]] bool isRegular() const { return starts.empty(); }
    [[nodiscard]] int startOf(int run) const { return isRegular() ? offset + run * pitch : starts[run]; }
    [[nodiscard]] int placeOf(int element) const { return startOf(element / length) + element % length; }
    /// True if they are all the rows of that length in a buffer of `elements`, each once.
    [[nodiscard]] bool permuteRows(int row, std::int64_t elements) const;
};

} // namespace lamina::net
