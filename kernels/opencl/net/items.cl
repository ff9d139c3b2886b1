// Runs ITEM, one of the portable functions, on a STEP: a work-item for each item, or a group if TEAM is above 1.

KERNEL(GROUP) runItems(struct STEP step, OPERANDS) {
    Operands io = BIND_OPERANDS;
#if TEAM > 1
    local float shared[TEAM];
    io.lane = get_local_id(0);
    io.lanes = TEAM;
    io.shared = shared;
    ITEM(step, io, get_group_id(0));
#else
    if (get_global_id(0) < items)
        ITEM(step, io, get_global_id(0));
#endif
}
