#include "kernels/common/net/runs.h"

#include <numeric>
#include <utility>

namespace lamina::net {

Runs Runs::simplest(int length, std::vector<int> starts) {
    int joined = static_cast<int>(starts.size());
    for (int run = 1; run < std::ssize(starts) && joined > 1; ++run)
        if (starts[run] != starts[run - 1] + length)
            joined = std::gcd(joined, run);
    Runs runs{length * joined, static_cast<int>(starts.size()) / joined, starts[0]};
    runs.pitch = runs.count > 1 ? starts[joined] - starts[0] : runs.length;
    bool regular = runs.pitch >= runs.length;
    for (int run = 0; run < runs.count; ++run) {
        starts[run] = starts[std::size_t(run) * joined];
        regular = regular && starts[run] == runs.offset + std::int64_t{run} * runs.pitch;
    }
    starts.resize(runs.count);
    if (!regular)
        runs.starts = std::move(starts);
    return runs;
}

bool Runs::permuteRows(int row, std::int64_t elements) const {
    if (length % row != 0 || std::int64_t{length} * count != elements)
        return false;
    std::vector<bool> seen(elements / row);
    for (int element = 0; element < elements; element += row) {
        const int place = placeOf(element);
        if (place % row != 0 || seen[place / row])
            return false;
        seen[place / row] = true;
    }
    return true;
}

} // namespace lamina::net
