#pragma once

#include "kernels/api/device.h"

#include <map>
#include <span>

namespace lamina {

/// Bytes that a device may use, where that is less than it has.
using MemoryBudgets = std::map<std::string, std::uint64_t>;

/// `512M`, `1.5 GiB`, `800 MB`; a letter alone counts in powers of 1024. Throws InputError.
std::uint64_t parseBytes(std::string_view text);

/// Each rule is like `cuda:0=512M`. Throws InputError.
MemoryBudgets parseBudgets(std::span<const std::string> rules);
std::vector<std::string> formatBudgets(const MemoryBudgets& budgets);

/// The lesser of a device's memory and its budget.
std::uint64_t memoryLimit(const DeviceInfo& device, const MemoryBudgets& budgets);

} // namespace lamina
