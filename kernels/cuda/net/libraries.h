#pragma once

#include "kernels/cuda/net/kernel.h"

#include <cublasLt.h>
#include <cudnn.h>

namespace lamina::cuda {

/// Handles of cuDNN and cuBLASLt. Opening either library throws InputError if it is missing.
class Libraries {
public:
    /// Made when first asked for: a model that only our kernels run never pays for a library's start.
    [[nodiscard]] cudnnHandle_t cudnn();
    [[nodiscard]] cublasLtHandle_t cublas();

    /// Names the GPU and the software's versions, on which tuning results depend.
    [[nodiscard]] static std::string signature();

private:
    // Taking these functions' addresses would bind them when the module loads, before their libraries are open.
    std::shared_ptr<cudnnContext> m_cudnn;
    std::shared_ptr<cublasLtContext> m_cublas;
};

/// cuDNN's engines, fused with bias, residual and ReLU and not. With fp32, only those that keep IEEE single.
Candidates cudnnCandidates(Libraries& libraries, const Layer& layer, Precision precision);

/// cuBLASLt's algorithms, for a pointwise layer.
Candidates cublasCandidates(Libraries& libraries, const Layer& layer, Precision precision);
Candidates cublasCandidates(Libraries& libraries, const net::MatMulStep& step, const Binding& io, Precision precision);

} // namespace lamina::cuda
