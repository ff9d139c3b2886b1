#include "core/net/model/scopes.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace lamina::net {
namespace {

using Words = std::vector<std::string>;

/// For each layer, its scope and then a level for the layer itself; empty if its names tell nothing.
using Paths = std::vector<Scope>;

constexpr std::size_t deepestScope = 32;

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

Words wordsOf(std::string_view text, char separator) {
    Words words;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find(separator, start), text.size());
        if (end > start)
            words.emplace_back(text.substr(start, end - start));
    }
    return words;
}

/// `res2a` and `block1` count something. `conv2d`, `relu6` and `expand3x3` do not.
bool isNumbered(std::string word) {
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::size_t digit = word.find_last_of("0123456789");
    if (digit == std::string::npos || digit + 2 < word.size())
        return false;
    const bool window = digit >= 2 && word[digit - 1] == 'x' && isDigit(word[digit - 2]);
    const std::string_view stem = std::string_view(word).substr(0, digit);
    constexpr std::array kinds{"conv", "norm", "pool", "pooling", "padding", "sampling", "cropping"};
    const bool rank =
        word.back() == 'd' && std::ranges::any_of(kinds, [&](const char* kind) { return stem.ends_with(kind); });
    return !window && !rank && word != "relu6";
}

/// Caffe, Keras and MXNet nest by underscores: a level of `conv2_block1_1_conv` ends at each word that counts.
Words levelsOfFlatName(std::string_view name) {
    Words levels;
    bool ended = true;
    for (const std::string& word : wordsOf(name, '_')) {
        if (ended)
            levels.push_back(word);
        else
            levels.back() += '_' + word;
        ended = isNumbered(word);
    }
    return levels;
}

/// A list's index joins its name, as in `layers.0`. After another number it is a level, as in `layer1` and `0`.
Scope joinIndices(const Words& words) {
    Scope levels;
    for (const std::string& word : words) {
        if (levels.empty() && isDigit(word.front())) // It would be taken for a layer's number.
            levels.push_back("block." + word);
        else if (isDigit(word.front()) && !isDigit(levels.back().back()))
            levels.back() += '.' + word;
        else if (levels.size() < deepestScope)
            levels.push_back(word);
    }
    for (std::string& level : levels)
        for (char& letter : level)
            if (static_cast<unsigned char>(letter) <= ' ' ||
                std::string_view(",;=-@").find(letter) != std::string::npos)
                letter = '_';
    return levels;
}

Scope withLeaf(const Words& words) {
    Scope path = joinIndices(words);
    path.emplace_back();
    return path;
}

/// PyTorch names a container again in each of its members: `/blocks/blocks.3/blocks.3.0/conv/Conv`.
Scope torchPath(std::string_view name) {
    Words modules = wordsOf(name, '/');
    if (!modules.empty())
        modules.pop_back();
    Words words;
    for (std::size_t level = 0; level < modules.size(); ++level) {
        const bool repeats = level > 0 && modules[level].starts_with(modules[level - 1] + '.');
        std::ranges::move(wordsOf(modules[level].substr(repeats ? modules[level - 1].size() : 0), '.'),
                          std::back_inserter(words));
    }
    return withLeaf(words);
}

/// TensorFlow's `model/block1a_se_reduce/Conv2D`, and Caffe's `fire2/squeeze1x1` or `res2a_branch2a`.
Scope plainPath(std::string_view name) {
    Words words;
    for (const std::string& module : wordsOf(name.substr(0, name.find(';')), '/')) // TFLite lists what it has fused.
        std::ranges::move(levelsOfFlatName(module), std::back_inserter(words));
    if (words.size() < 2)
        return {};
    words.pop_back();
    return withLeaf(words);
}

/// Where the exporter has written down the module.
Scope statedPath(const ModelNode& node) {
    const std::string output = node.outputs.empty() ? "" : node.outputs.front();
    for (const std::string_view name : {std::string_view(node.scope), {node.name}, {output}})
        if (name.find('/') != std::string::npos)
            return name.starts_with('/') ? torchPath(name) : plainPath(name);
    return {};
}

bool namesParameter(std::string_view word) {
    constexpr std::array starts{"weight", "bias", "gamma", "beta", "kernel", "running_", "w_", "b_"};
    return std::ranges::any_of(starts, [&](const char* start) { return word.starts_with(start); });
}

/// `blocks.3.attn.qkv.weight`, or Caffe2's `gpu_0/res2_0_branch2a_w_0`.
Scope weightPath(std::string name) {
    if (Words words = wordsOf(name, '.'); words.size() > 1) {
        if (!namesParameter(words.back()))
            return {};
        words.pop_back();
        return joinIndices(words); // The module that owns them is the layer itself.
    }
    for (const std::string_view suffix : {"_w_0", "_w", "_weights", "_weight"})
        if (name.ends_with(suffix))
            return plainPath(name.erase(name.size() - suffix.size()));
    return {};
}

Paths pathsOfWeights(const Model& model, std::span<const LayerInfo> layers) {
    std::map<std::string_view, int> uses; // Exporters merge equal weights, which then have another layer's name.
    for (const LayerInfo& layer : layers) {
        for (const std::string& name : model.nodes[layer.node].inputs)
            ++uses[name];
        for (const std::string& name : model.nodes[layer.node].outputs)
            uses[name] = 2;
    }
    Paths paths(layers.size());
    for (std::size_t layer = 0; layer < layers.size(); ++layer)
        for (const std::string& name : model.nodes[layers[layer].node].inputs)
            if (paths[layer].empty() && uses[name] == 1)
                paths[layer] = weightPath(name);
    return paths;
}

/// Only of the layers that multiply, since Caffe calls those that follow `res2a_branch2a` `bn2a_branch2a` and so on.
Paths pathsOfFlatNames(std::span<const LayerInfo> layers) {
    Paths paths(layers.size());
    for (std::size_t layer = 0; layer < layers.size(); ++layer)
        if (layers[layer].macs > 0 && layers[layer].name.find('.') == std::string::npos)
            paths[layer] = plainPath(layers[layer].name);
    return paths;
}

std::size_t sharedLevels(const Scope& a, const Scope& b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

/// The levels that all the paths have.
Scope commonScope(const Paths& paths) {
    std::optional<Scope> common;
    for (const Scope& path : paths) {
        if (path.empty())
            continue;
        if (!common)
            common = path;
        common->resize(std::min(sharedLevels(*common, path), path.size() - 1));
    }
    return common.value_or(Scope());
}

/// Names that only count operators, as Paddle's `conv2d_10.w_0` does, put each layer in a scope of its own.
bool groupsLayers(const Paths& paths, std::span<const LayerInfo> layers) {
    const std::size_t depth = commonScope(paths).size();
    std::set<std::string_view> groups;
    std::size_t grouped = 0;
    for (const Scope& path : paths)
        if (path.size() > depth + 1) {
            groups.insert(path[depth]);
            ++grouped;
        }
    const auto heavy = std::ranges::count_if(layers, [](const LayerInfo& layer) { return layer.macs > 0; });
    return groups.size() > 1 && 3 * groups.size() <= 2 * grouped && 3 * grouped >= static_cast<std::size_t>(heavy);
}

bool standsAlone(const LayerInfo& layer) {
    return layer.macs > 0 || layer.op.ends_with("Pool") || layer.op == "Softmax";
}

/// A layer with no path, such as an activation or one that an optimiser has added, takes the scope that its nearest
/// named neighbours share. One that only finishes a numbered block, as a residual sum does, stays in it.
void fillFromNeighbours(Paths& paths, std::span<const LayerInfo> layers) {
    const Scope common = commonScope(paths);
    std::vector<const Scope*> next(layers.size());
    for (std::size_t layer = layers.size(); layer-- > 0;)
        for (const std::size_t source : layers[layer].sources)
            if (const Scope* named = paths[layer].empty() ? next[layer] : &paths[layer])
                next[source] = named;
    std::vector<bool> isLoneLayer(layers.size()); // So far: its module is probably only that layer.
    const Scope* previous = &common;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        if (!paths[layer].empty()) {
            isLoneLayer[layer] =
                sharedLevels(*std::exchange(previous, &paths[layer]), paths[layer]) + 1 < paths[layer].size();
            continue;
        }
        Scope path = common;
        if (!layers[layer].sources.empty()) {
            const std::size_t source = std::ranges::max(layers[layer].sources);
            path = paths[source];
            path.pop_back();
            const std::size_t least = std::max(common.size(), next[layer] ? sharedLevels(path, *next[layer]) : 0);
            if (path.size() > least && isLoneLayer[source])
                path.pop_back();
            while (path.size() > least && (standsAlone(layers[layer]) || !isNumbered(path.back())))
                path.pop_back();
        }
        path.emplace_back();
        paths[layer] = std::move(path);
    }
}

Paths choosePaths(const Model& model, std::span<const LayerInfo> layers) {
    Paths stated;
    for (const LayerInfo& layer : layers)
        stated.push_back(statedPath(model.nodes[layer.node]));
    if (4 * static_cast<std::size_t>(std::ranges::count(stated, Scope())) <= 3 * layers.size())
        return stated;
    if (Paths paths = pathsOfWeights(model, layers); groupsLayers(paths, layers))
        return paths;
    if (Paths paths = pathsOfFlatNames(layers); groupsLayers(paths, layers))
        return paths;
    return Paths(layers.size());
}

} // namespace

std::vector<Scope> findScopes(const Model& model, std::span<const LayerInfo> layers) {
    Paths paths = choosePaths(model, layers);
    fillFromNeighbours(paths, layers);
    for (Scope& path : paths)
        if (path.back().empty())
            path.pop_back();
    return paths;
}

} // namespace lamina::net
