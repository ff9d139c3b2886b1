#pragma once

#include "core/net/model/layer_info.h"
#include "core/net/model/model.h"
#include "core/plan/blocks.h"

namespace lamina::net {

/// The model's own modules. Where those leave too many layers side by side, they are grouped into parts by the graph's
/// structure. No path leaves a block and enters it again, so the graph has no cycle however it is folded.
BlockTree findBlocks(const Model& model, std::span<const LayerInfo> layers);

} // namespace lamina::net
