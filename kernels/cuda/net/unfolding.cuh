// A convolution read as a matrix product, with no copy: rows are output cells, columns are output channels, and depth
// runs over the window's taps and then the input channels of one group.
#pragma once

#include "kernels/cuda/net/launch.cuh"

namespace lamina::cuda {

/// A place in the input: depth, height and width in x, y and z, and the offset in elements in w.
/// That of a row plus that of a depth is the place of the element which they share.
using Reach = int4;

struct Unfolding {
    net::Geometry geometry;
    Divisor outExtent[3];
    const Reach* reaches; ///< One for each piece of depth.
    const void* input;
    const void* filters;
    int rows;
    int depth;
    int groupInputs;
    int groupOutputs;

    __device__ Reach reachOfRow(int row, int group) const {
        const net::Geometry& g = geometry;
        int rest = min(row, rows - 1);
        int corner[3];
#pragma unroll
        for (int axis = 2; axis >= 0; --axis)
            corner[axis] = outExtent[axis].takeRemainder(rest) * g.window.stride[axis] - g.window.padBefore[axis];
        const int cell = ((rest * g.inExtent[0] + corner[0]) * g.inExtent[1] + corner[1]) * g.inExtent[2] + corner[2];
        return {corner[0], corner[1], corner[2], cell * g.inChannels + group * groupInputs};
    }

    /// If `Whole`, P::width elements from depth `first` on are one piece; otherwise each element is.
    template <class P, bool Whole> __device__ Reach reachOfPiece(int first) const {
        return Whole ? __ldg(reaches + min(first, depth - 1) / unsigned(P::width)) : Reach{};
    }

    /// Those elements, with zeros in the padding and past the end. `piece` is from reachOfPiece, read well before.
    template <class P, bool Whole> __device__ P inputAt(const Reach& row, const Reach& piece, int first) const {
        return gather<P, Whole>(input, first, [&](int k) {
            const Reach tap = Whole ? piece : __ldg(reaches + min(k, depth - 1));
            const int* extent = geometry.inExtent;
            const bool inside = (unsigned(row.x + tap.x) < extent[0]) & (unsigned(row.y + tap.y) < extent[1]) &
                                (unsigned(row.z + tap.z) < extent[2]);
            return inside ? row.w + tap.w : -1;
        });
    }

    template <class P, bool Whole> __device__ P filterAt(int channel, int first) const {
        return gather<P, Whole>(filters, first,
                                [&](int k) { return min(channel, geometry.outChannels - 1) * depth + k; });
    }

private:
    template <class P, bool Whole, class Offset>
    __device__ P gather(const void* data, int first, Offset offsetOf) const {
        const auto* elements = static_cast<const typename P::Element*>(data);
        if constexpr (Whole) {
            const int offset = offsetOf(first);
            return loadOrZeros(reinterpret_cast<const P*>(elements + offset), (first < depth) & (offset >= 0));
        } else {
            P pack;
#pragma unroll
            for (int i = 0; i < P::width; ++i) {
                const int offset = first + i < depth ? offsetOf(first + i) : -1;
                const auto element = elements[max(offset, 0)];
                pack.values[i] = offset >= 0 ? element : typename P::Element{};
            }
            return pack;
        }
    }
};

/// An Unfolding and the table that it points to. `piece` divides a group's input channels.
struct OwnedUnfolding {
    OwnedUnfolding(const Layer& layer, int piece) {
        const net::Geometry g = layer.pitchedGeometry();
        const net::Window& w = g.window;
        const int inputs = layer.depth() / layer.taps();
        std::vector<Reach> reaches;
        for (int k = 0; k < layer.depth(); k += piece) {
            const int tap = k / inputs;
            const int z = tap / w.size[2] / w.size[1] * w.dilation[0];
            const int y = tap / w.size[2] % w.size[1] * w.dilation[1];
            const int x = tap % w.size[2] * w.dilation[2];
            reaches.push_back({z, y, x, ((z * g.inExtent[1] + y) * g.inExtent[2] + x) * g.inChannels + k % inputs});
        }
        table = keepOnDevice(reaches);
        view = {g,
                {Divisor(g.outExtent[0]), Divisor(g.outExtent[1]), Divisor(g.outExtent[2])},
                table.get(),
                layer.io.in[0].data,
                layer.io.in[1].data,
                layer.rows(),
                layer.depth(),
                inputs,
                g.outChannels / layer.step.groups};
    }

    std::shared_ptr<const Reach> table;
    Unfolding view;
};

} // namespace lamina::cuda
