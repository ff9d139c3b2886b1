#pragma once

#include "kernels/api/owned.h"
#include "kernels/api/wave_processor.h"

#include <cstdlib>

namespace lamina::scheme {

/// Wave arithmetic flushes denormal numbers to zero on every device: the quiet water ahead of a wave is full of
/// them, and they are slow. This sets the calling thread's mode while it lives.
class FlushDenormals {
public:
    FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    ~FlushDenormals();

private:
    std::uint64_t m_savedMode;
};

using HostArray = Owned<float*, std::free>;

/// Zeroed, and aligned to 64 bytes.
HostArray allocateHostArray(std::size_t count);

/// Runs a kernel for each x of row `y`.
using RowKernel = void (*)(float* memory, const WaveArguments& arguments, int width, int y);

/// One cell at a time.
RowKernel plainRow(WaveKernel kernel);

/// A stage's memory on the host.
class HostProcessor : public WaveProcessor {
public:
    void allocate(std::size_t floats) override { m_memory = allocateHostArray(floats); }
    void upload(Block block, const void* values) override;
    void download(Block block, float* values) override;

protected:
    [[nodiscard]] float* memory() const { return m_memory.get(); }

private:
    HostArray m_memory;
};

} // namespace lamina::scheme
