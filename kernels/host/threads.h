#pragma once

#include <cstddef>
#include <string>

namespace lamina {

/// How many threads compute on the processor: one for each of hostProcessors, or fewer if limitThreads says so, or else
/// OMP_NUM_THREADS.
std::size_t hostThreads();

/// For work that starts from now on. Zero lifts the limit. Throws InputError if it is negative.
void limitThreads(int threads);

/// For the key of a timing on the processor. Empty without a limit.
std::string threadLimitText();

} // namespace lamina
