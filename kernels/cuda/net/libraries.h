#pragma once

#include "kernels/cuda/net/kernel.h"

#include <cublasLt.h>
#include <cudnn.h>

namespace lamina::cuda {

/// Handles of cuDNN and cuBLASLt for one stream. The first one made opens the libraries, or throws InputError.
class Libraries {
public:
    explicit Libraries(cudaStream_t stream);

    /// Made when first asked for: a model without convolutions never pays for cuDNN's start.
    [[nodiscard]] cudnnHandle_t cudnn();
    [[nodiscard]] cublasLtHandle_t cublas();

    /// Names the GPU and the libraries' versions, on which tuning results depend.
    [[nodiscard]] static std::string signature();

private:
    cudaStream_t m_stream;
    // Taking these functions' addresses would bind them when the module loads, before their libraries are open.
    std::shared_ptr<cudnnContext> m_cudnn;
    std::shared_ptr<cublasLtContext> m_cublas;
};

/// cuDNN's engines, fused with bias, residual and ReLU and not. With fp32, only those that keep IEEE single.
Candidates cudnnCandidates(Libraries& libraries, const net::ConvStep& step, const Binding& io, Precision precision);

/// cuBLASLt's algorithms, for a DenseStep, a MatMulStep or a 1×1 ConvStep.
Candidates cublasCandidates(Libraries& libraries, const net::StepKind& kind, const Binding& io, Precision precision);

} // namespace lamina::cuda
