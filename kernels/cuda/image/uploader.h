#pragma once

#include "kernels/api/net/image.h"
#include "kernels/cuda/runtime.h"

#include <span>

namespace lamina::image {
class Pack;
struct Memory;
} // namespace lamina::image

namespace lamina::cuda {

/// Makes rows of an input from images, on a stream of its own. Its memory grows with what it is given.
class ImageUploader {
public:
    ImageUploader();

    /// As NetStage::uploadRows, for an input of `bytes`.
    [[nodiscard]] std::vector<std::size_t> upload(std::span<const InputRow> rows, float* input, std::size_t bytes);

private:
    /// False if the device lacks the memory.
    [[nodiscard]] bool makeRoom(const image::Pack& pack);

    Stream m_stream;
    std::size_t m_mostBytes = 0;
    PinnedArray<std::byte> m_host;
    std::size_t m_hostBytes = 0;
    DeviceArray<std::byte> m_device;
    std::size_t m_deviceBytes = 0;
};

/// Enqueues the kernels for a pack that is on the device.
void prepareImages(cudaStream_t stream, const image::Pack& pack, const image::Memory& memory);

} // namespace lamina::cuda
