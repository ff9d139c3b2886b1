#include "kernels/common/wave_stage/fields.h"

#include "kernels/common/wave_stage/damping.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

using A = WaveArguments;

int ifNonlinear(const WaveStageSpec& spec) {
    return spec.equations == Equations::Nonlinear;
}

int ifFrictionVaries(const WaveStageSpec& spec) {
    return ifNonlinear(spec) && spec.manning.size() > 1;
}

int ifSponged(const WaveStageSpec& spec) {
    return !spec.seam && std::ranges::count(spec.boundaries, Boundary::Sponge) > 0;
}

/// Every strip of a layer has the same fields.
int ifAbsorbing(const WaveStageSpec& spec) {
    WaveStageSpec layer = spec;
    layer.region = layer.grid.whole();
    return std::ranges::any_of(std::array{Side::West, Side::East, Side::South, Side::North},
                               [&](Side side) { return absorbingCells(layer, side) > 0; });
}

int ifLifted(const WaveStageSpec& spec) {
    return spec.loadMaps[static_cast<int>(Load::Air)] && ifAbsorbing(spec);
}

int ifDamped(const WaveStageSpec& spec) {
    return Damping::applies(spec);
}

int ifDispersive(const WaveStageSpec& spec) {
    return spec.terms.dispersion;
}

template <Equations Only> int ifDispersiveAnd(const WaveStageSpec& spec) {
    return spec.terms.dispersion && spec.equations == Only;
}

int ifUsual(const WaveStageSpec& spec) {
    return spec.numerics == Numerics::Usual;
}

int eachThreshold(const WaveStageSpec& spec) {
    return static_cast<int>(spec.tracking.arrivalThresholds.size());
}

template <WaveField Record, bool NonlinearOnly> int ifAsked(const WaveStageSpec& spec) {
    return std::ranges::count(spec.tracking.products, Record) > 0 && (!NonlinearOnly || ifNonlinear(spec));
}

bool never(const A& /*arguments*/) {
    return false;
}

bool movesGround(const A& arguments) {
    return arguments.nonlinear != 0;
}

#define WAVE_RECORD_ROW(name, member, cells, steps, nonlinearOnly)                                                     \
    {.place = &A::member,                                                                                              \
     .count = ifAsked<WaveField::name, nonlinearOnly>,                                                                 \
     .readAs = WaveField::name,                                                                                        \
     .shown = cells,                                                                                                   \
     .countsSteps = steps},

constexpr FieldInfo fieldTable[]{
    {.place = &A::surface,
     .next = &A::nextSurface,
     .use = FieldInfo::Stepped,
     .readAs = WaveField::Surface,
     .shown = ShownWet},
    {.place = &A::east,
     .next = &A::nextEast,
     .use = FieldInfo::Stepped,
     .readAs = WaveField::FluxEast,
     .shown = ShownGround},
    {.place = &A::north,
     .next = &A::nextNorth,
     .use = FieldInfo::Stepped,
     .readAs = WaveField::FluxNorth,
     .shown = ShownGround},
    {.place = &A::velocityEast, .next = &A::nextVelocityEast, .use = FieldInfo::Stepped, .count = ifNonlinear},
    {.place = &A::velocityNorth, .next = &A::nextVelocityNorth, .use = FieldInfo::Stepped, .count = ifNonlinear},
    {.place = &A::split, .next = &A::nextSplit, .nextIfLinear = true, .use = FieldInfo::Stepped, .count = ifAbsorbing},
    {.place = &A::pressure, .next = &A::nextPressure, .use = FieldInfo::Stepped, .count = ifDispersive},
    {.place = &A::vertical, .next = &A::nextVertical, .use = FieldInfo::Stepped, .count = ifDispersive},
    {.place = &A::breaking,
     .next = &A::nextBreaking,
     .use = FieldInfo::Stepped,
     .count = ifDispersiveAnd<Equations::Nonlinear>},
    {.place = &A::pressureWeight, .use = FieldInfo::Read, .count = ifDispersive, .changes = never},
    {.place = &A::verticalWeight,
     .use = FieldInfo::Read,
     .count = ifDispersiveAnd<Equations::Linear>,
     .changes = never},
    {.place = &A::depth,
     .use = FieldInfo::Read,
     .changes = movesGround,
     .readAs = WaveField::Depth,
     .shown = ShownGround},
    {.place = &A::drag, .use = FieldInfo::Read, .count = ifFrictionVaries, .changes = never},
    {.place = &A::damping, .use = FieldInfo::Read, .count = ifDamped, .changes = never},
    {.place = &A::arrivalFloor, .count = ifUsual, .changes = never},
    {.place = &A::rest},
    {.place = &A::lifted, .use = FieldInfo::Read, .count = ifLifted},
    {.place = &A::fed, .use = FieldInfo::Read, .count = ifLifted},
    {.place = &A::absorbed, .count = ifSponged},
    {.place = &A::maxHeight, .readAs = WaveField::MaxHeight},
    WAVE_RECORDS(WAVE_RECORD_ROW) //
    {.place = &A::arrival,
     .count = eachThreshold,
     .readAs = WaveField::Arrival,
     .shown = ShownArrived,
     .countsSteps = true}};

static_assert(std::ssize(fieldTable) - std::ranges::count(fieldTable, FieldInfo::Local, &FieldInfo::use) <=
              WAVE_WRAPPED_FIELDS);

} // namespace

std::span<const FieldInfo> allFields() {
    return fieldTable;
}

const FieldInfo& infoOf(WaveField field) {
    return *std::ranges::find(fieldTable, field, &FieldInfo::readAs);
}

std::vector<long> savedFields(const WaveArguments& a) {
    std::vector<long> places;
    for (const FieldInfo& field : fieldTable)
        if (a.*field.place != 0 && (!field.changes || field.changes(a)))
            for (int index = 0; index < (field.place == &A::arrival ? a.thresholdCount : 1); ++index)
                places.push_back(a.*field.place + index * a.fieldSize);
    return places;
}

std::vector<long> steppedFields(const WaveArguments& a) {
    std::vector<long> places;
    for (const FieldInfo& field : fieldTable)
        if (field.use == FieldInfo::Stepped && a.*field.place != 0)
            places.push_back(a.*field.place);
    return places;
}

void wrapFields(WaveExecutor& executor, WaveArguments a) {
    for (int index = 0; const FieldInfo& field : fieldTable)
        if (field.use != FieldInfo::Local && a.*field.place != 0)
            a.wrapped[index++] = a.*field.place;
    executor.launch(WaveKernel::wrapColumns, a, 2 * a.wrap, a.ny + 1);
}

std::vector<Window> absorbingBands(const WaveArguments& a) {
    const Window own = a.window;
    const int east = own.i + own.nx;
    const int north = own.j + own.ny;
    std::vector<Window> bands{{0, 0, a.nx, own.j},
                              {0, north, a.nx, a.ny - north},
                              {0, own.j, own.i - a.wrap, own.ny},
                              {east, own.j, a.nx - a.wrap - east, own.ny}};
    std::erase_if(bands, [](Window band) { return band.nx <= 0 || band.ny <= 0; });
    return bands;
}

void extendFields(WaveExecutor& executor, WaveArguments a) {
    if (a.split == 0)
        return;
    for (int index = 0; const long field : {a.surface, a.east, a.north, a.depth, a.drag, a.rest})
        a.wrapped[index++] = field;
    for (const Window band : absorbingBands(a)) {
        a.window = band;
        executor.launch(WaveKernel::extendEdges, a, band.nx, band.ny);
    }
}

WaveArguments inNextLevel(WaveArguments a) {
    for (const FieldInfo& field : fieldTable)
        if (field.next)
            std::swap(a.*field.place, a.*field.next);
    return a;
}

bool tracksMore(const WaveStageSpec& spec) {
    return eachThreshold(spec) > 1 || std::ranges::any_of(spec.tracking.products, [&](WaveField record) {
               return record > WaveField::Depth && infoOf(record).count(spec) > 0;
           });
}

} // namespace lamina::scheme
