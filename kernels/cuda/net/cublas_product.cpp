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
    bool isLayer = false; ///< Then w is stored as columns × depth, and there is a bias and perhaps a residual.
    Activation activation{};
};

std::optional<Product> productOf(const StepKind& kind, const Binding& io) {
    if (const auto* matMul = std::get_if<MatMulStep>(&kind))
        return Product{*matMul};
    if (const auto* dense = std::get_if<DenseStep>(&kind))
        return Product{{1, dense->rows, dense->depth, dense->units}, true, dense->activation};
    const auto* conv = std::get_if<ConvStep>(&kind);
    if (!conv || conv->groups != 1)
        return {};
    const Geometry& g = conv->geometry;
    for (int axis = 0; axis < 3; ++axis)
        if (g.window.size[axis] != 1 || g.window.stride[axis] != 1 || g.inExtent[axis] != g.outExtent[axis])
            return {};
    return Product{{1, io.items / g.outChannels, g.inChannels, g.outChannels}, true, conv->activation};
}

class Multiplication {
public:
    Multiplication(cublasLtHandle_t handle, const Product& product, const Binding& io, Precision precision)
        : m_handle(handle), m_product(product), m_io(io),
          m_type(precision == Precision::Fp16 ? CUDA_R_16F : CUDA_R_32F) {
        cublasLtMatmulDesc_t raw = nullptr;
        checkBlas(cublasLtMatmulDescCreate(
            &raw, precision == Precision::Tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
        m_operation.reset(raw, [](cublasLtMatmulDesc_t done) { cublasLtMatmulDescDestroy(done); });
        const auto [batch, rows, depth, columns] = product.size;
        if (product.isLayer) {
            set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
            set(CUBLASLT_MATMUL_DESC_EPILOGUE,
                product.activation.function == FnRelu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
            set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, io.in[2].data);
        }
        m_weights = product.isLayer ? layout(depth, columns) : layout(columns, depth);
        m_input = layout(depth, rows);
        m_output = layout(columns, rows);
        propose();
    }

    [[nodiscard]] const std::vector<cublasLtMatmulHeuristicResult_t>& proposals() const { return m_proposals; }

    void launch(std::size_t rank, cudaStream_t stream, void* workspace) const {
        const void* residual = m_io.in[3].data;
        const float alpha = 1;
        const float beta = residual ? 1 : 0;
        checkBlas(cublasLtMatmul(m_handle, m_operation.get(), &alpha, m_io.in[1].data, m_weights.get(), m_io.in[0].data,
                                 m_input.get(), &beta, residual ? residual : m_io.out.data, m_output.get(),
                                 m_io.out.data, m_output.get(), &m_proposals[rank].algo, workspace,
                                 m_proposals[rank].workspaceSize, stream));
        if (const Function function = m_product.activation.function; function != FnIdentity && function != FnRelu)
            launchEpilogue(stream, m_io.out, m_io.items, m_product.size.columns, nullptr, nullptr,
                           m_product.activation);
    }

private:
    using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

    template <class T> void set(cublasLtMatmulDescAttributes_t name, T value) {
        checkBlas(cublasLtMatmulDescSetAttribute(m_operation.get(), name, &value, sizeof value));
    }

    [[nodiscard]] Layout layout(int contiguous, int strided) const {
        cublasLtMatrixLayout_t raw = nullptr;
        checkBlas(cublasLtMatrixLayoutCreate(&raw, m_type, contiguous, strided, contiguous));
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
        int count = 0;
        m_proposals.resize(algorithmsTried);
        const cublasStatus_t status =
            cublasLtMatmulAlgoGetHeuristic(m_handle, m_operation.get(), m_weights.get(), m_input.get(), m_output.get(),
                                           m_output.get(), &preference, algorithmsTried, m_proposals.data(), &count);
        m_proposals.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    }

    cublasLtHandle_t m_handle;
    Product m_product;
    Binding m_io;
    cudaDataType_t m_type;
    std::shared_ptr<cublasLtMatmulDescOpaque_t> m_operation;
    Layout m_weights, m_input, m_output;
    std::vector<cublasLtMatmulHeuristicResult_t> m_proposals;
};

} // namespace

Candidates cublasCandidates(Libraries& libraries, const StepKind& kind, const Binding& io, Precision precision) {
    const std::optional<Product> product = productOf(kind, io);
    if (!product)
        return {};
    const auto multiplication = std::make_shared<const Multiplication>(libraries.cublas(), *product, io, precision);
    Candidates candidates;
    for (std::size_t rank = 0; rank < multiplication->proposals().size(); ++rank) {
        const Kernel kernel{
            [=](cudaStream_t stream, void* workspace) { multiplication->launch(rank, stream, workspace); },
            multiplication->proposals()[rank].workspaceSize};
        candidates.push_back({fmt::format("cublas {}", rank), [kernel] { return kernel; }});
    }
    return candidates;
}

} // namespace lamina::cuda
