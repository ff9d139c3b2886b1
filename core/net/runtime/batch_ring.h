#pragma once

#include "core/net/passes/partition.h"
#include "core/net/runtime/pending_image.h"
#include "kernels/api/net/stage.h"

#include <map>

namespace lamina::net {

/// The host memory through which tensors cross between stages: a block for each batch that can be under way, in which
/// tensors share bytes unless some stage needs both. It is pinned for the devices that gain by that.
class BatchRing {
public:
    /// An `imageInput` crosses as images. Its memory is only for the odd row of values, and so is not pinned.
    BatchRing(const Graph& graph, const std::vector<StagePlan>& plans, std::size_t depth,
              std::span<NetStage* const> stages, std::optional<ValueId> imageInput);

    [[nodiscard]] std::optional<ValueId> imageInput() const { return m_imageInput; }
    /// That input's rows.
    [[nodiscard]] PendingImages& images(std::size_t batch) const { return *m_images[batch % m_images.size()].rows; }

    [[nodiscard]] bool holds(ValueId value) const { return m_offsets.contains(value) || value == m_imageInput; }

    /// Batches are numbered from 0 without end. The graph's inputs stay in a block until they are replaced.
    [[nodiscard]] void* at(std::size_t batch, ValueId value) const;
    [[nodiscard]] std::vector<void*> at(std::size_t batch, const std::vector<ValueId>& values) const;

private:
    struct Images {
        std::unique_ptr<PendingImages> rows = std::make_unique<PendingImages>();
        std::shared_ptr<void> values;
    };

    std::optional<ValueId> m_imageInput;
    std::vector<Images> m_images; ///< By block.
    std::map<ValueId, std::size_t> m_offsets;
    std::map<ValueId, std::vector<std::unique_ptr<Tensor>>> m_varying; ///< By block.
    std::vector<std::shared_ptr<void>> m_blocks;
    std::vector<std::shared_ptr<void>> m_pins;
};

} // namespace lamina::net
