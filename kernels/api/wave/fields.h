// The fields that can be read from a stage, in the subset that C++, CUDA and OpenCL C share.
#ifndef LAMINA_WAVE_FIELDS_H
#define LAMINA_WAVE_FIELDS_H

/// What trackProducts can record at every step, if it is asked to. Checkpoints hold them in this order. The columns:
/// its name in WaveField; its place in WaveArguments; the cells where it has a value; whether it counts steps, and is
/// read in seconds; and whether only a nonlinear layer keeps it.
// clang-format off
#define WAVE_RECORDS(X)                                                                                                \
    X(MinHeight,       minHeight,       ShownSea,     false, false) /* m. Where the sea leaves a cell, its ground. */  \
    X(MaxDepth,        maxDepth,        ShownOnceWet, false, true)  /* m of water. */                                  \
    X(MaxSpeed,        maxSpeed,        ShownOnceWet, false, false) /* m/s. */                                         \
    X(MaxMomentumFlux, maxMomentumFlux, ShownOnceWet, false, false) /* m3/s2: depth times speed squared. */            \
    X(FloodDuration,   floodSteps,      ShownFlooded, true,  true)  /* s under water, for ground that started dry. */
// clang-format on

#ifndef __OPENCL_VERSION__
namespace lamina {

#define WAVE_RECORD_NAME(name, place, shown, countsSteps, nonlinearOnly) name,

/// Heights are above still water. Those before the records are always kept.
enum class WaveField {
    Surface,   ///< m.
    FluxEast,  ///< m²/s, through a cell's east face.
    FluxNorth, ///< m²/s, through its north face.
    MaxHeight, ///< m. On a linear layer, at least zero.
    Arrival,   ///< s.
    Depth,     ///< m of still water over the ground as it is now; negative on the land of a nonlinear layer.
    WAVE_RECORDS(WAVE_RECORD_NAME)
};

} // namespace lamina
#endif

#endif
