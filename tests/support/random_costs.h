#pragma once

#include "core/plan/pipeline_model.h"

namespace lamina::test {

struct RandomCosts {
    LayerGraph graph;
    Profile profile;
};

/// A branching graph with fused layers, on the first `devices` of: `cpu:0`, `cuda:0`, `cpu:1`, `opencl:0` (the same
/// GPU) and `cpu`. Their speeds are close enough for cuts to pay.
RandomCosts randomCosts(unsigned seed, std::size_t layers, std::size_t devices);

std::vector<std::string> deviceIdsOf(const Profile& profile);

} // namespace lamina::test
