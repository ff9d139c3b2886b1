/// Walks the table from `firstRow` up to `endRow`, and gives every kernel a job for each block of lanes. A row starts
/// when the one before it is in memory. The buffer build asks for one block and some of its images at a time.
TASK controller(PLUMBING, global const struct Row* restrict table, int firstRow, int endRow, int firstMap, int endMap,
                int firstImage, int endImage) {
    OPEN(Job, mapJobs, PlaceJob);
    OPEN(Job, filterJobs, PlaceJob);
    OPEN(Job, arrayJobs, PlaceJob);
    OPEN(Job, requantiseJobs, PlaceJob);
    OPEN(Job, poolJobs, PlaceJob);
    OPEN(Job, normaliseJobs, PlaceJob);
    OPEN(Job, writeJobs, PlaceJob);
    OPEN(int, done, PlaceDone);
    for (int index = firstRow; index < endRow; ++index) {
        Job job;
        job.row = table[index];
        job.firstImage = firstImage;
        job.images = min(endImage, job.row.images) - firstImage;
        job.filters = job.row.filters;
        job.biases = job.row.constants + limitCount(&job.row);
        const int end = min(endMap, job.row.maps);
        for (int map = 0; map < end; map += mapsPerBlock(&job.row, LANE_NUM)) {
            job.block = blockAt(&job.row, map, VEC_SIZE, LANE_NUM);
            job.endsRow = map + job.block.maps >= end;
            job.endsLaunch = job.endsRow && index + 1 == endRow;
            if (map >= firstMap) {
                SEND(mapJobs, job);
                SEND(filterJobs, job);
                SEND(arrayJobs, job);
                SEND(requantiseJobs, job);
                SEND(poolJobs, job);
                SEND(normaliseJobs, job);
                SEND(writeJobs, job);
            }
            job.filters += storedWords(&job.row, &job.block);
            job.biases += 2 * LANE_NUM;
        }
        FENCE();
        int token;
        RECEIVE(done, token);
        (void)token;
        FENCE();
    }
}

/// Tells the host what an image was compiled with.
TASK describe(global int* restrict traits) {
    traits[TraitVersion] = TableVersion;
    traits[TraitVec] = VEC_SIZE;
    traits[TraitLanes] = LANE_NUM;
    traits[TraitWinograd] = WINOGRAD;
    traits[TraitFilterCache] = FILTER_CACHE;
    traits[TraitLineCache] = LINE_CACHE;
}
