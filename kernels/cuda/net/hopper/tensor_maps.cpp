#include "kernels/cuda/net/hopper/tensor_maps.h"

#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina::cuda::hopper {
namespace {

using net::Storage;

/// Through the runtime, so that the module loads where there is no driver.
template <class Function> Function* driverFunction(const char* name) {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr), name);
    return reinterpret_cast<Function*>(function);
}

void checkMap(CUresult status) {
    if (status != CUDA_SUCCESS)
        throw RunError(fmt::format("The driver refused a tensor map (error {}).", int(status)));
}

CUtensorMapDataType typeOf(const DeviceBuffer& buffer) {
    return buffer.storage == Storage::Float16 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8;
}

CUtensorMapSwizzle swizzleOf(int lineBytes) {
    return lineBytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
           : lineBytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                             : CU_TENSOR_MAP_SWIZZLE_32B;
}

} // namespace

CUtensorMap boxMap(const DeviceBuffer& buffer, int length, int lineBytes, const std::vector<Axis>& outer) {
    static auto* const encode = driverFunction<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
    const int bytes = bytesOf(buffer.storage);
    std::vector<cuuint64_t> extents{cuuint64_t(length)};
    std::vector<cuuint64_t> strides;
    std::vector<cuuint32_t> box{cuuint32_t(lineBytes / bytes)};
    for (const Axis& axis : outer) {
        extents.push_back(axis.extent);
        strides.push_back(cuuint64_t(axis.stride) * bytes);
        box.push_back(axis.box);
    }
    const std::vector<cuuint32_t> everyElement(extents.size(), 1);
    CUtensorMap map{};
    checkMap(encode(&map, typeOf(buffer), extents.size(), buffer.data, extents.data(), strides.data(), box.data(),
                    everyElement.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzleOf(lineBytes),
                    CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

int lastCorner(const net::Geometry& g, int axis) {
    return (g.outExtent[axis] - 1) * g.window.stride[axis] - g.window.padBefore[axis] - (g.inExtent[axis] - 1);
}

CUtensorMap windowMap(const Layer& layer, int lineBytes, int rows) {
    static auto* const encode = driverFunction<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
    const net::Geometry& g = layer.step.geometry;
    const DeviceBuffer& input = layer.io.in[0];
    const cuuint64_t cell = cuuint64_t(layer.inPitch()) * bytesOf(input.storage);
    const cuuint64_t extents[] = {cuuint64_t(g.inChannels), cuuint64_t(g.inExtent[2]), cuuint64_t(g.inExtent[1]),
                                  cuuint64_t(g.batch)};
    const cuuint64_t strides[] = {cell, cell * g.inExtent[2], cell * g.inExtent[2] * g.inExtent[1]};
    const int first[] = {-g.window.padBefore[2], -g.window.padBefore[1]};
    const int last[] = {lastCorner(g, 2), lastCorner(g, 1)};
    const cuuint32_t steps[] = {1, cuuint32_t(g.window.stride[2]), cuuint32_t(g.window.stride[1]), 1};
    CUtensorMap map{};
    checkMap(encode(&map, typeOf(input), 4, input.data, extents, strides, first, last,
                    lineBytes / bytesOf(input.storage), rows, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                    swizzleOf(lineBytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

} // namespace lamina::cuda::hopper
