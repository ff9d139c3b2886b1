#pragma once

#include "core/net/model/layer_info.h"
#include "core/net/model/model.h"

#include <span>

namespace lamina::net {

/// The modules that hold a layer, outermost first: `encoder`, `layers.0`, `self_attn`.
using Scope = std::vector<std::string>;

/// For each layer, from the names that its exporter wrote. All are empty if those say nothing. No level holds a space,
/// or a character that `--place` reads as punctuation, and the first starts with no digit.
std::vector<Scope> findScopes(const Model& model, std::span<const LayerInfo> layers);

} // namespace lamina::net
