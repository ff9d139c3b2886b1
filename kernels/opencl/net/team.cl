// What items.h needs to share a run among the TEAM work-items of a group.

static inline float foldPair(enum Fold fold, float a, float b);

static inline float acrossTeam(Operands io, enum Fold fold, float value) {
#if TEAM > 1
    io.shared[io.lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int away = TEAM / 2; away > 0; away /= 2) {
        if (io.lane < away)
            io.shared[io.lane] = foldPair(fold, io.shared[io.lane], io.shared[io.lane + away]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = io.shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return value;
}
