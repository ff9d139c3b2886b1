// What flows between the kernels, and how.
//
//   controller ─ a job for each kernel ───────────────────────────────────────────────┐
//   readMaps ──── operands ─┐                                                          │ done
//   readFilters ─ filters ──┴ multiply ─ sums ─ requantise ─ pool ─ normalise ─ writeMaps
//
// Build parameters: VEC_SIZE, LANE_NUM, WINOGRAD, FILTER_CACHE (weights a lane), LINE_CACHE (bytes), CHANNEL_DEPTH;
// LINK_IN and LINK_OUT, the names of I/O channels; EMULATOR or BUFFERS.

#if WINOGRAD
typedef short Operand; // Transformed inputs need 12 bits, and transformed weights 11.
#define PHASES TileInputs
#else
typedef char Operand;
#define PHASES 1
#endif

typedef struct Job Job;
typedef struct __attribute__((aligned(VEC_SIZE))) {
    char at[VEC_SIZE];
} Vector;
typedef struct {
    Vector lane[LANE_NUM];
} Word;
typedef struct {
    Operand at[VEC_SIZE];
} Operands;
typedef struct {
    Operands lane[LANE_NUM];
} Filters;
typedef struct {
    int at[LANE_NUM];
} Lanes;
typedef struct {
    char at[LANE_NUM];
} Bytes;

#define FILTER_WORDS (FILTER_CACHE / VEC_SIZE)
#define LINE_VECTORS (LINE_CACHE / VEC_SIZE)

/// Counts one digit of an odometer, so that a nest of loops is one pipelined loop. True when it carries.
#define CARRIES(counter, limit) ((counter = counter + 1 == (limit) ? 0 : counter + 1) == 0)

// Hardware for every turn of a loop. A processor is better off with the loop, and compiles it far sooner.
#if defined(BUFFERS) || defined(EMULATOR)
#define UNROLLED(index, count) for (int index = 0; index < (count); ++index)
#else
#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)
#endif

#ifdef BUFFERS

// The kernels run one after another on one job, and a channel is a buffer that holds all of that job's items.
#define TASK kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define PLUMBING global int* restrict scratch
#define REWRITTEN
#define OPEN(Type, name, place) global Type* name = (global Type*)(scratch + scratch[place])
#define ON_CHIP(Type, name, count, place) OPEN(Type, name, place)
#define SEND(name, item) *name++ = item
#define RECEIVE(name, item) item = *name++
#define FENCE()
#define HEARTBEAT()

#else

#pragma OPENCL EXTENSION cl_intel_channels : enable

channel Job mapJobs __attribute__((depth(2)));
channel Job filterJobs __attribute__((depth(2)));
channel Job arrayJobs __attribute__((depth(2)));
channel Job requantiseJobs __attribute__((depth(2)));
channel Job poolJobs __attribute__((depth(2)));
channel Job normaliseJobs __attribute__((depth(2)));
channel Job writeJobs __attribute__((depth(2)));
channel int done __attribute__((depth(1)));
channel Operands operands __attribute__((depth(CHANNEL_DEPTH)));
channel Filters filters __attribute__((depth(CHANNEL_DEPTH / 8)));
channel Lanes sums __attribute__((depth(CHANNEL_DEPTH / 2)));
channel Lanes rounded __attribute__((depth(CHANNEL_DEPTH / 2)));
channel Lanes pooled __attribute__((depth(CHANNEL_DEPTH / 2)));
channel Lanes finished __attribute__((depth(CHANNEL_DEPTH / 2)));

#define TASK kernel __attribute__((max_global_work_dim(0))) void
#define PLUMBING volatile global int* restrict status
#define REWRITTEN volatile // No cache on a load: the writer changes maps while the readers run.
#define OPEN(Type, name, place)
#define ON_CHIP(Type, name, count, place) Type name[count]
#define FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE)

#ifdef EMULATOR

// The emulator's blocking calls spin, and cannot be ended. These sleep, and return if the host gives up.
int usleep(uint microseconds);

#define UNTIL(succeeds)                                                                                                \
    for (uint nap = 20; !(succeeds); nap = min(nap + nap / 4, 2000u)) {                                                \
        if (status[StatusAbort])                                                                                       \
            return;                                                                                                    \
        if (NAPS)                                                                                                      \
            usleep(nap);                                                                                               \
    }
#define SEND(name, item) UNTIL(write_channel_nb_intel(name, item))
#define RECEIVE(name, item)                                                                                            \
    {                                                                                                                  \
        bool received;                                                                                                 \
        UNTIL((item = read_channel_nb_intel(name, &received), received))                                               \
    }
#define HEARTBEAT() ++status[StatusHeartbeat]

#else

#define SEND(name, item) write_channel_intel(name, item)
#define RECEIVE(name, item) item = read_channel_intel(name)
#define HEARTBEAT()

#endif
#endif

static inline bool usesWinograd(const Job* job) {
    return WINOGRAD && job->row.winograd;
}

/// The places of the window; with Winograd, the tiles.
static inline long placeCount(const Job* job) {
    return (long)job->images * job->row.y.outputs * job->row.x.outputs;
}

/// Filters that fit on the chip are read once for a block, and others once for each place.
static inline bool keepsFilters(const Job* job) {
    return cyclesPerPlace(&job->row, &job->block) <= FILTER_WORDS;
}

static inline long pooledPixels(const Job* job) {
    return (long)job->images * job->row.poolY.outputs * job->row.poolX.outputs;
}
