#pragma once

// A network's data on their way between machines.

#include "core/cluster/packing.h"
#include "core/net/model/model.h"
#include "core/plan/host_link.h"
#include "kernels/api/device.h"
#include "kernels/api/net/value.h"

namespace lamina::net {

/// What a value takes on a link whatever the format: integers, and what is made of them, cross exactly. Nothing for the
/// rest.
std::optional<std::uint64_t> fixedLinkBytes(const Value& value);

/// From its place in a BatchRing.
Bytes encodeValue(const Value& value, const void* place, LinkFormat format);
/// Throws RunError unless it is that value's.
void decodeValue(const Value& value, Bytes encoded, void* place);

/// Feature maps, of which each square of `coarseness` along the last two axes has become its largest magnitude.
struct CrossingMaps {
    Shape shape;
    int coarseness = 1;
    Bytes numbers;
    std::vector<std::int64_t> integers;

    /// Exact if that takes no more than `mostBytes`, or that is zero.
    static CrossingMaps of(const Tensor& maps, std::uint64_t mostBytes);
    /// Of the first shape. Throws RunError for more than `mostElements`.
    [[nodiscard]] Tensor restored(std::int64_t mostElements) const;
};

/// Throws RunError unless it has a value for each element, or else may have none and has none.
void requireWhole(const Tensor& tensor, bool mayBeOutline = false);

/// Its receiver gives it a way to be serialised.
template <class Archive> void serialize(Archive& archive, Model& model) {
    archive(model.opset, model.inputs, model.outputs, model.initialisers, model.nodes, model.metadata, model.producer,
            model.otherOpsets, model.functions);
}

} // namespace lamina::net
