#include "kernels/cuda/net/libraries.h"

#include "kernels/api/error.h"

#include <dlfcn.h>
#include <fmt/core.h>

namespace lamina::cuda {
namespace {

void openLibrary(const std::string& name) {
    if (!dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL))
        throw InputError(
            fmt::format("Networks on CUDA need cuDNN {} and cuBLAS {}. {}", CUDNN_MAJOR, CUBLAS_VER_MAJOR, dlerror()));
}

} // namespace

Libraries::Libraries(cudaStream_t stream) : m_stream(stream) {
    openLibrary(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR));
    openLibrary(fmt::format("libcudnn.so.{}", CUDNN_MAJOR));
}

cudnnHandle_t Libraries::cudnn() {
    if (!m_cudnn) {
        cudnnHandle_t handle = nullptr;
        if (const cudnnStatus_t status = cudnnCreate(&handle); status != CUDNN_STATUS_SUCCESS)
            throw RunError(fmt::format("cuDNN did not start: {}.", cudnnGetErrorString(status)));
        m_cudnn.reset(handle, [](cudnnHandle_t done) { cudnnDestroy(done); });
        cudnnSetStream(handle, m_stream);
    }
    return m_cudnn.get();
}

cublasLtHandle_t Libraries::cublas() {
    if (!m_cublas) {
        cublasLtHandle_t handle = nullptr;
        if (const cublasStatus_t status = cublasLtCreate(&handle); status != CUBLAS_STATUS_SUCCESS)
            throw RunError(fmt::format("cuBLASLt did not start: {}.", cublasLtGetStatusString(status)));
        m_cublas.reset(handle, [](cublasLtHandle_t done) { cublasLtDestroy(done); });
    }
    return m_cublas.get();
}

std::string Libraries::signature() {
    int device = 0;
    cudaDeviceProp gpu{};
    check(cudaGetDevice(&device), "finding the device");
    check(cudaGetDeviceProperties(&gpu, device), "reading the device's properties");
    return fmt::format("net {} cudnn {} cublas {}", gpu.name, cudnnGetVersion(), cublasLtGetVersion());
}

} // namespace lamina::cuda
