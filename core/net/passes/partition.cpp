#include "core/net/passes/partition.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace lamina::net {

Graph subgraph(const Graph& graph, std::vector<Node> nodes, const std::vector<ValueId>& outputs) {
    Graph result{.values = graph.values};
    const std::set<ValueId> wanted(outputs.begin(), outputs.end());
    std::set<ValueId> read;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (read.erase(node->output) + wanted.count(node->output) == 0)
            continue;
        if (wanted.contains(node->output))
            result.outputs.insert(result.outputs.begin(), node->output);
        for (const ValueId input : node->inputs)
            if (!graph.values[input].constant)
                read.insert(input);
        result.nodes.push_back(std::move(*node));
    }
    std::ranges::reverse(result.nodes);
    result.inputs.assign(read.begin(), read.end());
    return result;
}

std::vector<StagePlan> partition(const Graph& graph, const Placement& placement) {
    const std::vector<Node> live = subgraph(graph, graph.nodes, graph.outputs).nodes;
    std::vector<StagePlan> stages;
    std::vector<ValueId> neededLater = graph.outputs;
    for (auto end = live.end(); end != live.begin();) {
        const Assignment& assignment = placement.at(end[-1].layer);
        auto begin = end;
        while (begin != live.begin() && placement.at(begin[-1].layer) == assignment)
            --begin;
        stages.push_back({subgraph(graph, {begin, end}, neededLater), assignment,
                          begin == live.begin() ? 0 : begin->layer,
                          std::max((end == live.end() ? placement.size() : end->layer), end[-1].layer + 1) - 1});
        neededLater.insert(neededLater.end(), stages.back().graph.inputs.begin(), stages.back().graph.inputs.end());
        end = begin;
    }
    std::ranges::reverse(stages);
    return stages;
}

} // namespace lamina::net
