// The arguments that every kernel takes after its step.

typedef struct {
    global const float* in[4];
    global float* out;
    global const int* table;
    int lane;
    int lanes;
    local float* shared; ///< A value for each lane.
    int wide;            ///< A bit for each input, and then the output, that holds 64-bit integers.
} Operands;

#define holdsIntegers(io, operand) ((io.wide >> (operand) & 1) != 0)
#define integersIn(io, input) ((global const long*)io.in[input])
#define integersOut(io) ((global long*)io.out)

/// `offsets` holds the element at which each operand starts, a multiple of 64, and then `wide`.
#define OPERANDS                                                                                                       \
    global const float *restrict in0, global const float *restrict in1, global const float *restrict in2,              \
        global const float *restrict in3, global float *restrict out, global const int *restrict table,                \
        ulong8 offsets, int items

#define BIND_OPERANDS                                                                                                  \
    {{in0 + offsets.s0, in1 + offsets.s1, in2 + offsets.s2, in3 + offsets.s3},                                         \
     out + offsets.s4,                                                                                                 \
     table + offsets.s5,                                                                                               \
     0,                                                                                                                \
     1,                                                                                                                \
     0,                                                                                                                \
     offsets.s6}

#define KERNEL(workItems) kernel __attribute__((reqd_work_group_size(workItems, 1, 1))) void
