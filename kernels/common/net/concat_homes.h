#pragma once

#include "kernels/api/net/graph.h"

#include <map>

namespace lamina::net {

/// Some channels of a concatenation, where a value may be kept so that joining it copies nothing.
struct Home {
    ValueId whole = 0;
    std::int64_t firstChannel = 0;

    friend bool operator==(const Home&, const Home&) = default;
};

/// For concatenations of convolutions' channels, and for their parts. One that repeats a stretch of a later one, as in
/// a dense block, is that stretch. Every home starts at a `multiple` of channels, and so does every cell.
std::map<ValueId, Home> findHomes(const Graph& graph, std::int64_t multiple);

} // namespace lamina::net
