#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lamina {

/// What a placement's cost depends on in a network, whatever the device. Layers are in running order.
struct LayerGraph {
    struct Layer {
        std::uint64_t weightBytes = 0; ///< In fp32, as are all sizes here.
        bool runs = true;              ///< False if no output needs it, or it is a constant.
        bool absorbed = false;         ///< In the uncut model, another layer's kernel does its work.
        std::string onlyDevice;        ///< If one alone runs it. `auto` then chooses that.
    };
    struct Edge {
        std::uint64_t bytes = 0;
        std::optional<std::size_t> maker; ///< Absent for an input of the model.
        std::vector<std::size_t> readers; ///< Ascending, and all after the maker.
        bool isOutput = false;
        bool fusedAway = false;
        std::optional<std::uint64_t> fixedLinkBytes; ///< If it crosses a link exactly, whatever the LinkFormat.
        bool isFirstInput = false;
    };

    std::vector<Layer> layers;
    std::vector<Edge> edges;
};

} // namespace lamina
