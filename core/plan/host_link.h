#pragma once

// Devices on other machines, as placements name them, and the links to those machines.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace lamina {

/// `gpubox` of `cuda:0@gpubox`. Empty for a device of this machine.
std::string hostOf(std::string_view device);
/// `cuda:0` of the same: what its own machine calls it.
std::string nameOnHost(std::string_view device);
std::string deviceAt(std::string_view device, std::string_view host);

/// Throws InputError unless it is a plain `HOST` or `USER@HOST`, which no program takes for an option or a command.
void requireHostName(std::string_view host);

/// How a stage's floating-point tensors cross the link to its host. The model's outputs always cross exactly.
enum class LinkFormat : std::uint8_t { Exact, Fp16, Int8 };
inline constexpr int linkFormatCount = 3;
/// So many numbers share a range in Int8.
inline constexpr std::size_t linkBlockElements = 256;

std::string_view toString(LinkFormat format);
/// Throws InputError.
LinkFormat parseLinkFormat(std::string_view name);
std::uint64_t linkBytes(std::uint64_t elements, LinkFormat format);

struct HostLink {
    double upBytesPerSecond = 0; ///< To the host.
    double downBytesPerSecond = 0;
    double roundTripSeconds = 0;

    /// "20 Mbit/s, 30 ms", or "10/50 Mbit/s, 30 ms" where up and down differ.
    [[nodiscard]] std::string text() const;
    /// How many batches a stage must have under way, for none to wait on the round trip.
    [[nodiscard]] std::size_t batchesUnderWay(std::uint64_t upBytes, std::uint64_t downBytes) const;
    bool operator==(const HostLink&) const = default;
};

/// The reverse of `text`. Throws InputError.
HostLink parseHostLink(std::string_view text);

/// By host. An empty name stands for all others.
using HostLinks = std::map<std::string, HostLink>;

/// Each rule is a link, perhaps after `HOST=`. Throws InputError.
HostLinks parseHostLinks(std::span<const std::string> rules);
std::vector<std::string> formatHostLinks(const HostLinks& links);

/// What the loads and the timeline call the two directions of a link.
std::string uplinkName(std::string_view host);
std::string downlinkName(std::string_view host);

} // namespace lamina
