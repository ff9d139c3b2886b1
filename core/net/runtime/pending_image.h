#pragma once

#include "core/cluster/cluster.h"
#include "kernels/api/error.h"
#include "kernels/api/net/image.h"
#include "kernels/api/tensor.h"

#include <functional>

namespace lamina::net {

/// An image that is to become one row of an input: on the device if that can, and else on the host. One thread at a
/// time.
class PendingImage {
public:
    /// Makes the row on the host. Throws InputError if the image is damaged.
    using Make = std::function<Tensor(const RawImage&)>;

    PendingImage(RawImage raw, Make make, Bytes sent = {})
        : m_raw(std::move(raw)), m_make(std::move(make)), m_sent(std::move(sent)) {}

    [[nodiscard]] const RawImage& raw() const { return m_raw; }
    /// What another machine is sent in its place. Empty if that must be its values.
    [[nodiscard]] const Bytes& sent() const { return m_sent; }
    /// Why the host could not make it, once it has tried.
    [[nodiscard]] const std::string& error() const { return m_error; }

    /// Made when first asked for. All zero for a damaged image.
    const Tensor& onHost() {
        try {
            if (m_row.values.empty())
                m_row = m_make(m_raw);
        } catch (const InputError& error) {
            const InputLayout& layout = m_raw.recipe->layout;
            m_row.values.resize(std::size_t{1} * layout.width * layout.height * layout.channels);
            m_error = error.what();
        }
        return m_row;
    }

private:
    RawImage m_raw;
    Make m_make;
    Bytes m_sent;
    Tensor m_row;
    std::string m_error;
};

/// By row. Null for one whose values are given.
using PendingImages = std::vector<std::shared_ptr<PendingImage>>;

} // namespace lamina::net
