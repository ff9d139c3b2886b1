#pragma once

#include "core/net/model/model.h"

namespace lamina::net {

/// The newest version of ONNX's operators that the rules were checked against.
inline constexpr int newestOpset = 29;

/// Throws Unsupported for an opset, an attribute or a value of one that the node's rule does not know.
void requireKnownForm(const ModelNode& node, const Model& model);

} // namespace lamina::net
