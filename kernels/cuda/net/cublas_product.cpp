#include "kernels/api/error.h"
#include "kernels/cuda/net/libraries.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/core.h>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int algorithmsTried = 6;

void checkBlas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw RunError(fmt::format("A cuBLASLt product failed: {}.", cublasLtGetStatusString(status)));
}

/// Row-major out = x · w, which column-major cuBLASLt computes as outᵀ = wᵀ · xᵀ.
struct Product {
    MatMulStep size;
    Layer layer;
    bool isLayer = false; ///< Then w is stored as columns × depth, and there is a bias and perhaps a residual.
};

class Multiplication {
public:
    Multiplication(cublasLtHandle_t handle, const Product& product, Precision precision)
        : m_handle(handle), m_product(product), m_type(precision == Precision::Fp16 ? CUDA_R_16F : CUDA_R_32F) {
        cublasLtMatmulDesc_t raw = nullptr;
        checkBlas(cublasLtMatmulDescCreate(
            &raw, precision == Precision::Tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
        m_operation.reset(raw, [](cublasLtMatmulDesc_t done) { cublasLtMatmulDescDestroy(done); });
        const auto [batch, rows, depth, columns] = product.size;
        if (product.isLayer) {
            set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
            set(CUBLASLT_MATMUL_DESC_EPILOGUE, product.layer.step.activation.function == FnRelu
                                                   ? CUBLASLT_EPILOGUE_RELU_BIAS
                                                   : CUBLASLT_EPILOGUE_BIAS);
            set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.layer.io.in[2].data);
        }
        m_weights = product.isLayer ? layout(depth, columns, depth) : layout(columns, depth, columns);
        m_input = layout(depth, rows, product.isLayer ? product.layer.inPitch() : depth);
        m_residual = layout(columns, rows, columns);
        m_output = layout(columns, rows, product.isLayer ? product.layer.outPitch() : columns);
        propose();
    }

    [[nodiscard]] const std::vector<cublasLtMatmulHeuristicResult_t>& proposals() const { return m_proposals; }

    void launch(std::size_t rank, const Lane& lane) const {
        const Binding& io = m_product.layer.io;
        const void* residual = io.in[3].data;
        const float alpha = 1;
        const float beta = residual ? 1 : 0;
        checkBlas(cublasLtMatmul(m_handle, m_operation.get(), &alpha, io.in[1].data, m_weights.get(), io.in[0].data,
                                 m_input.get(), &beta, residual ? residual : io.out.data, addend(), io.out.data,
                                 m_output.get(), &m_proposals[rank].algo, lane.workspace,
                                 m_proposals[rank].workspaceSize, lane.stream));
        const Activation& activation = m_product.layer.step.activation;
        if (activation.function != FnIdentity && activation.function != FnRelu)
            launchEpilogue(lane, m_product.layer, {.activation = activation});
    }

private:
    using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

    [[nodiscard]] cublasLtMatrixLayout_t addend() const {
        return (m_product.layer.io.in[3].data ? m_residual : m_output).get();
    }

    template <class T> void set(cublasLtMatmulDescAttributes_t name, T value) {
        checkBlas(cublasLtMatmulDescSetAttribute(m_operation.get(), name, &value, sizeof value));
    }

    [[nodiscard]] Layout layout(int contiguous, int strided, int pitch) const {
        cublasLtMatrixLayout_t raw = nullptr;
        checkBlas(cublasLtMatrixLayoutCreate(&raw, m_type, contiguous, strided, pitch));
        Layout owned(raw, [](cublasLtMatrixLayout_t done) { cublasLtMatrixLayoutDestroy(done); });
        if (const std::int32_t batch = m_product.size.batch; batch > 1) {
            const std::int64_t stride = std::int64_t{contiguous} * strided;
            checkBlas(cublasLtMatrixLayoutSetAttribute(raw, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch));
            checkBlas(cublasLtMatrixLayoutSetAttribute(raw, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                                       sizeof stride));
        }
        return owned;
    }

    void propose() {
        cublasLtMatmulPreferenceOpaque_t preference{};
        checkBlas(cublasLtMatmulPreferenceInit(&preference));
        const std::uint64_t workspace = 32 << 20;
        const std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE; // Partial sums stay in fp32.
        checkBlas(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                       &workspace, sizeof workspace));
        checkBlas(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                                       &reductions, sizeof reductions));
        const std::uint32_t alignment = 32;
        for (const auto operand :
             {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
              CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
            checkBlas(cublasLtMatmulPreferenceSetAttribute(&preference, operand, &alignment, sizeof alignment));
        int count = 0;
        m_proposals.resize(algorithmsTried);
        const cublasStatus_t status =
            cublasLtMatmulAlgoGetHeuristic(m_handle, m_operation.get(), m_weights.get(), m_input.get(), addend(),
                                           m_output.get(), &preference, algorithmsTried, m_proposals.data(), &count);
        m_proposals.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    }

    cublasLtHandle_t m_handle;
    Product m_product;
    cudaDataType_t m_type;
    std::shared_ptr<cublasLtMatmulDescOpaque_t> m_operation;
    Layout m_weights, m_input, m_residual, m_output;
    std::vector<cublasLtMatmulHeuristicResult_t> m_proposals;
};

Candidates candidatesFor(Libraries& libraries, const Product& product, Precision precision) {
    const auto shared = std::make_shared<std::optional<Multiplication>>();
    Candidates candidates;
    for (std::size_t rank = 0; rank < algorithmsTried; ++rank) {
        const auto build = [=, &libraries]() -> std::optional<Kernel> {
            const Multiplication& made = *shared ? **shared : shared->emplace(libraries.cublas(), product, precision);
            if (rank >= made.proposals().size())
                return {};
            return Kernel{[shared, &made, rank](const Lane& lane) { made.launch(rank, lane); },
                          made.proposals()[rank].workspaceSize};
        };
        candidates.push_back({"cublas", fmt::format("algorithm {}", rank + 1), build, Tier::Library});
    }
    return candidates;
}

} // namespace

Candidates cublasCandidates(Libraries& libraries, const Layer& layer, Precision precision) {
    if (layer.step.usesIntegers || layer.step.groups != 1 || !layer.isPointwise())
        return {};
    const MatMulStep size{1, layer.rows(), layer.depth(), layer.step.geometry.outChannels};
    return candidatesFor(libraries, {size, {layer.step, layer.io}, true}, precision);
}

Candidates cublasCandidates(Libraries& libraries, const MatMulStep& step, const Binding& io, Precision precision) {
    return candidatesFor(libraries, {step, {.io = io}}, precision);
}

} // namespace lamina::cuda
