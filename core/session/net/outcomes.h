#pragma once

#include "core/session/net/batch.h"
#include "core/session/net/interpreter.h"

namespace lamina {

/// What became of one item.
struct ItemOutcome {
    std::vector<NetResult> results; ///< Several for a tensor that is a batch itself.
    std::vector<Tensor> outputs;    ///< Empty if it failed, or if neither a file nor a view needs them.
    std::size_t row = 0;            ///< In its batch.

    [[nodiscard]] bool failed() const { return !results.front().error.empty(); }
};

/// Waits for the oldest batch in the pipeline, which is this one unless it has no rows, and reads each item's outputs.
/// Large ones are shared among threads. Throws InputError if they cannot be divided among the items.
std::vector<ItemOutcome> collectOutcomes(const NetBatch& batch, net::Pipeline* pipeline, Interpreter& interpreter,
                                         const NetModel& model, const NetSettings& settings);

} // namespace lamina
