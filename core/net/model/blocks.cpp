#include "core/net/model/blocks.h"

#include "core/net/model/scopes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace lamina::net {
namespace {

constexpr std::size_t mostUngroupedLayers = 80; ///< A model of no more is given no parts.
constexpr std::size_t mostAtTop = 32;
constexpr std::size_t mostInBlock = 48;
constexpr std::size_t shortestPart = 12; ///< Of layers that lie between a model's own blocks.

/// A block while it is being found, or one layer.
struct Group {
    std::string name; ///< Empty for a part, which is numbered last.
    std::string label;
    std::vector<std::size_t> layers;
    std::vector<Group> members;
};

using Groups = std::vector<Group>;

Group partOf(std::span<Group> members) {
    if (members.size() == 1)
        return std::move(members.front());
    Group part;
    for (Group& member : members) {
        part.layers.insert(part.layers.end(), member.layers.begin(), member.layers.end());
        part.members.push_back(std::move(member));
    }
    std::ranges::sort(part.layers);
    return part;
}

/// The layers of one scope, by the level of their scopes that comes next.
class Siblings {
public:
    struct Sibling {
        std::string_view level; ///< Empty for a layer of the scope itself.
        std::vector<std::size_t> layers;
        std::set<std::size_t> readers;
        int call = 0; ///< From 1, for a module that is called again on what came of its own output.
    };

    void add(std::size_t layer, std::string_view level, std::span<const std::size_t> sources) {
        std::set<std::size_t> read;
        for (const std::size_t source : sources)
            if (const auto maker = m_ofLayer.find(source); maker != m_ofLayer.end())
                read.insert(maker->second);
        const auto known = m_latest.find(level);
        const bool joins = !level.empty() && known != m_latest.end();
        std::size_t sibling = m_all.size();
        if (joins && !leadsTo(known->second, read)) {
            sibling = known->second;
        } else {
            const int call = joins ? (m_all[known->second].call = std::max(m_all[known->second].call, 1)) + 1 : 0;
            m_all.push_back({level, {}, {}, call});
            m_latest[level] = sibling;
        }
        m_all[sibling].layers.push_back(layer);
        m_ofLayer[layer] = sibling;
        for (const std::size_t maker : read)
            if (maker != sibling)
                m_all[maker].readers.insert(sibling);
    }

    /// Each after all that it reads, and otherwise by their first layers.
    std::vector<Sibling> inOrder() && {
        std::vector<std::size_t> waiting(m_all.size());
        for (const Sibling& sibling : m_all)
            for (const std::size_t reader : sibling.readers)
                ++waiting[reader];
        std::set<std::size_t> ready;
        for (std::size_t sibling = 0; sibling < m_all.size(); ++sibling)
            if (waiting[sibling] == 0)
                ready.insert(sibling);
        std::vector<Sibling> ordered;
        while (!ready.empty()) {
            ordered.push_back(std::move(m_all[ready.extract(ready.begin()).value()]));
            for (const std::size_t reader : ordered.back().readers)
                if (--waiting[reader] == 0)
                    ready.insert(reader);
        }
        return ordered;
    }

private:
    [[nodiscard]] bool leadsTo(std::size_t from, const std::set<std::size_t>& targets) const {
        if (std::ranges::all_of(targets,
                                [&](std::size_t to) { return to == from || m_all[to].readers.contains(from); }))
            return false;
        std::set<std::size_t> seen;
        for (std::vector<std::size_t> open{from}; !open.empty();) {
            const Sibling& sibling = m_all[open.back()];
            open.pop_back();
            for (const std::size_t reader : sibling.readers) {
                if (targets.contains(reader))
                    return true;
                if (seen.insert(reader).second)
                    open.push_back(reader);
            }
        }
        return false;
    }

    std::vector<Sibling> m_all;
    std::unordered_map<std::string_view, std::size_t> m_latest;
    std::unordered_map<std::size_t, std::size_t> m_ofLayer;
};

std::string dotted(const std::string& outer, std::string_view inner) {
    return outer.empty() ? std::string(inner) : fmt::format("{}.{}", outer, inner);
}

/// An index alone says too little: `layer1.0`.
std::string labelOf(const Scope& scope, std::size_t depth) {
    const bool isIndex = depth > 0 && std::isdigit(static_cast<unsigned char>(scope[depth].front()));
    return isIndex ? dotted(labelOf(scope, depth - 1), scope[depth]) : scope[depth];
}

class BlockFinder {
public:
    BlockFinder(const Model& model, std::span<const LayerInfo> layers)
        : m_layers(layers), m_scopes(findScopes(model, layers)) {}

    [[nodiscard]] BlockTree tree() const {
        Group whole{.layers = std::vector<std::size_t>(m_layers.size())};
        std::iota(whole.layers.begin(), whole.layers.end(), 0);
        // A wrapper round the real model adds a level and says nothing.
        for (Group& member : membersOf(whole.layers, 0, "")) {
            if (member.label == "model" || member.label == "module")
                std::ranges::move(member.members, std::back_inserter(whole.members));
            else
                whole.members.push_back(std::move(member));
        }
        if (m_layers.size() > mostUngroupedLayers)
            addParts(whole, true);
        BlockTree tree;
        store(std::move(whole), 0, tree);
        for (const Scope& scope : m_scopes)
            tree.scopes.push_back(fmt::to_string(fmt::join(scope, ".")));
        return tree;
    }

private:
    [[nodiscard]] bool multiplies(std::span<const std::size_t> layers) const {
        return std::ranges::any_of(
            layers, [this](std::size_t layer) { return m_layers[layer].macs > 0 || m_layers[layer].op == "MatMul"; });
    }

    /// Of layers whose scopes agree for `depth` levels.
    [[nodiscard]] Groups membersOf(std::span<const std::size_t> layers, std::size_t depth,
                                   const std::string& name) const {
        Siblings siblings;
        for (const std::size_t layer : layers)
            siblings.add(layer, depth < m_scopes[layer].size() ? m_scopes[layer][depth] : std::string_view(),
                         m_layers[layer].sources);
        Groups members;
        for (Siblings::Sibling& sibling : std::move(siblings).inOrder()) {
            // Two layers that multiply nothing are an activation, spelt out.
            if (sibling.layers.size() == 1 || (sibling.layers.size() == 2 && !multiplies(sibling.layers))) {
                for (const std::size_t layer : sibling.layers)
                    members.push_back({.layers = {layer}});
                continue;
            }
            Group& member = members.emplace_back(Group{.layers = std::move(sibling.layers)});
            const std::string call = sibling.call > 0 ? fmt::format("@{}", sibling.call) : "";
            member.name = dotted(name, sibling.level) + call;
            member.label = labelOf(m_scopes[member.layers.front()], depth) + call;
            member.members = membersOf(member.layers, depth + 1, member.name);
        }
        if (members.size() == 1 && !members.front().members.empty())
            return std::move(members.front().members);
        return members;
    }

    /// For each place before a member, how many of the earlier members and the model's inputs are read after it.
    [[nodiscard]] std::vector<std::size_t> crossings(std::span<const Group> members) const {
        std::unordered_map<std::size_t, std::size_t> memberOf;
        std::vector<std::size_t> lastReader(members.size());
        std::map<std::size_t, std::size_t> lastOfInput;
        for (std::size_t member = 0; member < members.size(); ++member)
            for (const std::size_t layer : members[member].layers) {
                memberOf[layer] = member;
                for (const std::size_t input : m_layers[layer].modelInputs)
                    lastOfInput[input] = member;
                for (const std::size_t source : m_layers[layer].sources)
                    if (const auto maker = memberOf.find(source); maker != memberOf.end())
                        lastReader[maker->second] = member;
            }
        std::vector<std::size_t> counts;
        std::multiset<std::size_t> live;
        for (const auto& [input, reader] : lastOfInput)
            live.insert(reader);
        for (std::size_t member = 0; member < members.size(); ++member) {
            counts.push_back(live.size());
            live.erase(member);
            if (lastReader[member] > member)
                live.insert(lastReader[member]);
        }
        return counts;
    }

    /// Where pieces begin, and the last ends: wherever one tensor alone crosses, or as few as leave no piece over half.
    [[nodiscard]] std::vector<std::size_t> narrowPlaces(std::span<const Group> members) const {
        const std::vector<std::size_t> counts = crossings(members);
        for (std::size_t most = 1;; most += 1 + most / 8) {
            std::vector<std::size_t> places{0};
            std::size_t longest = 0;
            for (std::size_t place = 1; place <= members.size(); ++place)
                if (place == members.size() || counts[place] <= most) {
                    longest = std::max(longest, place - places.back());
                    places.push_back(place);
                }
            if (2 * longest <= members.size() + 1)
                return places;
        }
    }

    /// A piece that multiplies nothing, such as an activation, stays with the one before it.
    [[nodiscard]] Groups cutByStructure(std::span<Group> members) const {
        const auto isLight = [this](const Group& member) { return !multiplies(member.layers); };
        const std::vector<std::size_t> places = narrowPlaces(members);
        Groups parts;
        for (std::size_t first = 0, end = 1; end < places.size(); first = end++) {
            const std::size_t reach = places[end] + shortestPart;
            while (end + 1 < places.size() && places[end + 1] <= reach &&
                   std::ranges::all_of(members.subspan(places[end], places[end + 1] - places[end]), isLight))
                ++end;
            parts.push_back(partOf(members.subspan(places[first], places[end] - places[first])));
        }
        return parts;
    }

    /// Makes a part of each long run of layers, or of tiny blocks, that lies between real blocks.
    static Groups wrapRuns(Groups members, std::size_t shortest) {
        const auto isBig = [](const Group& member) { return member.layers.size() > 4; };
        Groups wrapped;
        for (auto first = members.begin(); first != members.end();) {
            const auto end = isBig(*first) ? first + 1 : std::find_if(first, members.end(), isBig);
            if (const std::span run(first, end); run.size() >= shortest && run.size() < members.size())
                wrapped.push_back(partOf(run));
            else
                std::ranges::move(run, std::back_inserter(wrapped));
            first = end;
        }
        return wrapped;
    }

    static Groups cutEvenly(std::span<Group> members) {
        const auto count = std::min<std::size_t>(std::lround(std::sqrt(members.size())), mostAtTop / 2);
        Groups parts;
        for (std::size_t part = 0; part < count; ++part) {
            const std::size_t first = part * members.size() / count;
            parts.push_back(partOf(members.subspan(first, (part + 1) * members.size() / count - first)));
        }
        return parts;
    }

    void addParts(Group& group, bool isWhole) const {
        Groups& members = group.members;
        const std::size_t mostMembers = isWhole ? mostAtTop : mostInBlock;
        if (isWhole || members.size() > mostMembers)
            members = wrapRuns(std::move(members), shortestPart);
        if (members.size() > mostMembers)
            members =
                group.layers.size() <= 4 * members.size() ? cutByStructure(members) : wrapRuns(std::move(members), 2);
        if (members.size() > mostMembers)
            members = cutEvenly(members);
        for (Group& member : members)
            addParts(member, false);
    }

    /// `part3`, and within that `part3.1`; labelled by its ends if those are blocks that the model names.
    static void nameParts(Group& group, bool isPart) {
        int number = 0;
        for (Group& part : group.members) {
            if (part.members.empty() || !part.name.empty())
                continue;
            const auto isTaken = [&](const Group& other) { return &other != &part && other.name == part.name; };
            do
                part.name = dotted(group.name, fmt::format("{}{}", isPart ? "" : "part", ++number));
            while (std::ranges::any_of(group.members, isTaken));
            const std::string& first = part.members.front().label;
            const std::string& last = part.members.back().label;
            part.label =
                first.empty() || last.empty() ? part.name.substr(part.name.rfind("part")) : first + " – " + last;
            nameParts(part, true);
        }
    }

    static void store(Group group, std::size_t parent, BlockTree& tree) {
        nameParts(group, false);
        const std::size_t block = tree.blocks.size();
        tree.blocks.push_back({std::move(group.name), std::move(group.label), parent, {}, std::move(group.layers)});
        for (Group& member : group.members) {
            const bool isBlock = !member.members.empty();
            tree.blocks[block].members.push_back({isBlock, isBlock ? tree.blocks.size() : member.layers.front()});
            if (isBlock)
                store(std::move(member), block, tree);
        }
    }

    std::span<const LayerInfo> m_layers;
    std::vector<Scope> m_scopes;
};

} // namespace

BlockTree findBlocks(const Model& model, std::span<const LayerInfo> layers) {
    return BlockFinder(model, layers).tree();
}

} // namespace lamina::net
