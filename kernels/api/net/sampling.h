// The geometry of sampling a map at given places, in the subset that C++, CUDA and OpenCL C share.
#ifndef LAMINA_NET_SAMPLING_H
#define LAMINA_NET_SAMPLING_H

#ifndef __OPENCL_VERSION__
#include "kernels/api/net/math.h"
namespace lamina::net {
#endif

enum SampleFilter { SampleNearest, SampleLinear, SampleCubic };

/// What lies beyond a map's edge.
enum SampleBorder { BorderZeros, BorderEdge, BorderReflection };

struct Sampling {
    enum SampleFilter filter;
    enum SampleBorder border;
    int alignCorners; ///< Places of -1 and 1 are the centres of the outer cells, and not their outer edges.
};

/// The position, in cells, that stands for one beyond the edge. With zeros, it stays outside.
NET_FUNCTION float withinBorder(struct Sampling sampling, float position, int extent) {
    if (sampling.border == BorderZeros)
        return position;
    const float last = (float)(extent - 1);
    const float margin = sampling.alignCorners ? 0.f : 0.5f;
    const float span = last + 2 * margin;
    if (sampling.border == BorderReflection && span > 0) {
        const float phase = fmod(fabs(position + margin), 2 * span);
        position = fmin(phase, 2 * span - phase) - margin;
    }
    return fmin(fmax(position, 0.f), last);
}

/// In cells, for a place from -1 to 1. A cubic filter meets the border with each of its taps instead.
NET_FUNCTION float samplePosition(struct Sampling sampling, float place, int extent) {
    const float position =
        sampling.alignCorners ? (place + 1) / 2 * (float)(extent - 1) : ((place + 1) * (float)extent - 1) / 2;
    return sampling.filter == SampleCubic ? position : withinBorder(sampling, position, extent);
}

/// For a tap at that distance in cells. The cubic is Keys's, with a = -0.75.
NET_FUNCTION float sampleWeight(enum SampleFilter filter, float distance) {
    if (filter != SampleCubic)
        return filter == SampleNearest ? 1 : 1 - distance;
    return distance <= 1 ? (1.25f * distance - 2.25f) * distance * distance + 1
                         : -0.75f * (((distance - 5) * distance + 8) * distance - 4);
}

#ifndef __OPENCL_VERSION__
} // namespace lamina::net
#endif
#endif
