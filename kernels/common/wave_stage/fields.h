#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// A field of a stage. Its memory, time levels, halos, saved state and views all follow from this.
struct FieldInfo {
    /// Whether steps read it from other cells, and change it. A periodic layer repeats both kinds across its join, and
    /// strips exchange those that steps change.
    enum Use { Local, Read, Stepped };

    long WaveArguments::* place = nullptr;
    long WaveArguments::* next = nullptr; ///< Its other time level, if it has one.
    bool nextIfLinear = false;            ///< A nonlinear layer changes it in place.
    Use use = Local;
    /// How many of it a stage keeps, one after another. Null for one.
    int (*count)(const WaveStageSpec&) = nullptr;
    /// Whether it changes, and so is saved. Null if it always does.
    bool (*changes)(const WaveArguments&) = nullptr;

    std::optional<WaveField> readAs;
    ShownCells shown = ShownOnceWet;
    bool countsSteps = false; ///< Views give it in seconds.
};

/// In the order of a saved state.
std::span<const FieldInfo> allFields();

const FieldInfo& infoOf(WaveField field);

/// The places of the fields that a stage saves, and of those that a strip exchanges.
std::vector<long> savedFields(const WaveArguments& arguments);
std::vector<long> steppedFields(const WaveArguments& arguments);

/// Queues the kernel that refreshes the repeated columns of a periodic layer.
void wrapFields(WaveExecutor& executor, WaveArguments arguments);

/// The absorbing cells round a stage, side by side.
std::vector<Window> absorbingBands(const WaveArguments& arguments);

/// Queues those that give absorbing cells the fields of the layer's edge.
void extendFields(WaveExecutor& executor, WaveArguments arguments);

/// With the two time levels exchanged.
WaveArguments inNextLevel(WaveArguments arguments);

/// Whether more is recorded than the step itself records: the highest surface and the first arrival.
bool tracksMore(const WaveStageSpec& spec);

} // namespace lamina::scheme
