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

void openCudnn() {
    openLibrary(fmt::format("libcudnn.so.{}", CUDNN_MAJOR));
}

} // namespace

cudnnHandle_t Libraries::cudnn() {
    if (!m_cudnn) {
        openCudnn();
        cudnnHandle_t handle = nullptr;
        if (const cudnnStatus_t status = cudnnCreate(&handle); status != CUDNN_STATUS_SUCCESS)
            throw RunError(fmt::format("cuDNN did not start: {}.", cudnnGetErrorString(status)));
        m_cudnn.reset(handle, [](cudnnHandle_t done) { cudnnDestroy(done); });
    }
    return m_cudnn.get();
}

cublasLtHandle_t Libraries::cublas() {
    if (!m_cublas) {
        openLibrary(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR));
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
    openCudnn();                  // Only a small front, unlike cuBLASLt.
    constexpr int ownKernels = 3; // Raise this when they change, so that they are timed again.
    return fmt::format("net {} {} cudnn {} cuda {}", ownKernels, gpu.name, cudnnGetVersion(), CUDART_VERSION);
}

} // namespace lamina::cuda
