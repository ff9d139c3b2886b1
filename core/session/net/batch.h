#pragma once

#include "core/net/runtime/pipeline.h"
#include "core/session/net/items.h"

namespace lamina {

/// Consecutive items that go through the network together. Those that could not be read keep their places among the
/// items, so that results stay in order, but take no row.
class NetBatch {
public:
    /// False if the item's tensors cannot be stacked with those here.
    [[nodiscard]] bool accepts(const NetItem& item) const;
    void add(NetItem item);
    /// Frees the pictures of the items so far, if that is done before each is added.
    void dropPictures();
    /// Makes every item that was read one that could not be, for this reason.
    void fail(std::string_view reason);

    [[nodiscard]] const std::vector<NetItem>& items() const { return m_items; }
    /// How many of the items could be read.
    [[nodiscard]] std::size_t rows() const { return m_rows; }
    /// The last of those. There must be one.
    [[nodiscard]] const NetItem& lastRead() const { return m_items[m_lastRead]; }
    /// False for tensors that are not one item of a batch: those go through as they are, alone.
    [[nodiscard]] bool stackable() const;

    /// The rows that it should have. Images fill a batch that the model fixes, unless another is `asked` for.
    [[nodiscard]] std::size_t fullSize(const NetModel& model, int asked) const;
    /// Fills the batch up to `size` rows with copies of the last, whose results are dropped.
    void padTo(std::size_t size) { m_size = std::max(size, m_rows); }
    [[nodiscard]] std::size_t size() const { return std::max(m_size, m_rows); }
    /// The stacked tensors' shapes, without their values.
    [[nodiscard]] std::vector<Tensor> outline() const;
    /// Writes their values, given a place for each.
    void stackInto(std::span<net::Pipeline::Place> places) const;
    /// Without the values of an input that has images for a device.
    [[nodiscard]] std::vector<Tensor> stack() const;

    /// True if a result of this shape has one row for each of the batch's.
    [[nodiscard]] bool splits(const Shape& result) const;

private:
    [[nodiscard]] std::vector<const NetItem*> paddedRows() const;

    std::vector<NetItem> m_items;
    std::size_t m_rows = 0;
    std::size_t m_size = 0;
    std::size_t m_lastRead = 0;
};

/// One index of the first axis, which stays, with an extent of 1.
Tensor rowOf(const Tensor& tensor, std::size_t row);

} // namespace lamina
