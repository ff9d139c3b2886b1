#include "kernels/cuda/image/uploader.h"

#include "kernels/api/device.h"
#include "kernels/common/image/pack.h"

namespace lamina::cuda {

ImageUploader::ImageUploader() {
    // Ahead of the network, whose kernels would otherwise leave it no gap until they are all done.
    int least = 0;
    int greatest = 0;
    cudaStream_t stream = nullptr;
    check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "creating a stream");
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest), "creating a stream");
    m_stream.reset(stream);
    std::size_t freeBytes = 0;
    std::size_t totalBytes = 0;
    check(cudaMemGetInfo(&freeBytes, &totalBytes), "asking for the free memory");
    m_mostBytes = std::min<std::size_t>(freeBytes / 16, 1 << 30);
}

bool ImageUploader::makeRoom(const image::Pack& pack) try {
    // With some to spare, since each new block makes the whole device wait.
    const auto grow = [](auto& array, std::size_t& bytes, std::size_t needed, auto allocator) {
        if (needed <= bytes)
            return;
        bytes = 0;
        array.reset();
        array = allocator(needed + needed / 2);
        bytes = needed + needed / 2;
    };
    grow(m_device, m_deviceBytes, pack.deviceBytes(), allocate<std::byte>);
    grow(m_host, m_hostBytes, pack.packedBytes(), allocatePinned<std::byte>);
    return true;
} catch (const OutOfDeviceMemory&) {
    return false;
}

std::vector<std::size_t> ImageUploader::upload(std::span<const InputRow> rows, float* input, std::size_t bytes) {
    constexpr const char* action = "preparing images";
    const auto copy = [&](void* to, const void* from, std::size_t count) {
        check(cudaMemcpyAsync(to, from, count, cudaMemcpyDefault, m_stream.get()), action);
    };
    const std::size_t rowBytes = bytes / rows.size();
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (rows[row].values)
            copy(input + row * rowBytes / sizeof(float), rows[row].values, rowBytes);
    std::vector<std::size_t> left;
    for (std::size_t first = 0; first < rows.size();) {
        const image::Pack pack(rows, first, m_mostBytes);
        first = pack.end();
        const bool made = !pack.rows().empty() && makeRoom(pack);
        if (made) {
            const image::Memory memory = pack.memoryAt(m_device.get(), input);
            check(cudaMemsetAsync(memory.zeroed, 0, pack.zeroedBytes(), m_stream.get()), action);
            pack.write(m_host.get());
            copy(m_device.get(), m_host.get(), pack.packedBytes());
            prepareImages(m_stream.get(), pack, memory);
            copy(m_host.get(), memory.zeroed, pack.rows().size() * sizeof(int));
        }
        check(cudaStreamSynchronize(m_stream.get()), action);
        for (std::size_t index = 0; index < pack.rows().size(); ++index)
            if (!made || image::at<int>(m_host.get(), 0)[index] != 0)
                left.push_back(pack.rows()[index]);
    }
    return left;
}

} // namespace lamina::cuda
