// Builds and updates that threads share.
#include "bvh/layout.h"
#include "world.h"

#include <math.h>

enum { MOST = 20000, SMALL_JOBS = 20 };

typedef enum spread { EVEN, CLUSTERED, ALIKE, SPREAD_COUNT } spread;

// Clusters make a lopsided tree, and nothing parts primitives that are alike. Some cannot be hit.
static void scatter(float (*corners)[9], spread how, uint64_t *seed) {
    for (int i = 0; i < MOST; i++) {
        float scale = how == CLUSTERED ? ldexpf(1, (int)random_below(seed, 40)) : how == EVEN;
        for (int k = 0; k < 9; k++)
            corners[i][k] = k < 3 ? scale * random_between(seed, -9, 9) : corners[i][k - 3] + 1;
        corners[i][0] = i % 97 ? corners[i][0] : NAN;
    }
}

static bvh_job job_for(bvh_source source, uint32_t count, int filler) {
    uint64_t size = bvh_most_bytes(source.kind, count);
    return (bvh_job){
        {memset(malloc(size), filler, size)}, source, malloc(bvh_scratch_bytes(count))};
}

static void free_job(const bvh_job *job) {
    free(job->to.bytes);
    free(job->scratch);
}

static bool are_alike(const bvh_job *a, const bvh_job *b) {
    return memcmp(a->to.bytes, b->to.bytes, bvh_size(a->to.bytes)) == 0;
}

// Counts the times that the tree holds each primitive, where geometry 2 starts at `second`.
static void tally(const bvh_header *header, uint32_t child, uint32_t second, uint8_t *times) {
    const void *bytes = (const char *)header + bvh_child_offset(child);
    const uint32_t *rows = bytes, count = bvh_child_count(child);
    cr_assert_lt(bvh_child_offset(child), header->size);
    if (child >= header->root) {
        for (int i = 0; i < BVH_WIDTH && ((const bvh_node *)bytes)->children[i]; i++)
            tally(header, ((const bvh_node *)bytes)->children[i], second, times);
    } else if (header->kind == BVH_INSTANCES) {
        times[(const bvh_placed_instance *)bytes - bvh_instances(header)]++;
    } else {
        for (uint32_t i = 0; i < count; i++)
            times[rows[LEAF_PRIMITIVE * count + i] + (rows[i] ? second : 0)]++;
    }
}

Test(threads, a_large_structure_has_each_primitive_once_and_the_same_bytes) {
    static float corners[MOST][9];
    static bvh_instance instances[MOST];
    pool *threads = pool_create(3);
    world memory = {0};
    bvh_geometry one = triangles_at((const float[9]){0, 0, 0, 1, 0, 0, 0, 1, 0}, 1);
    uint64_t seed = 1, shape = world_build(&memory, (bvh_source){BVH_TRIANGLES, 1, &one}).address;
    for (int round = 0; round < 3 * SPREAD_COUNT; round++) {
        uint32_t count = MOST - random_below(&seed, 3 * MOST / 4), second = count / 3;
        bvh_geometry geometries[] = {triangles_at(corners[0], second), triangles_at(NULL, 0),
                                     triangles_at(corners[second], count - second)};
        bvh_source source = {round % 3, COUNT_OF(geometries), geometries};
        if (source.kind == BVH_BOXES)
            geometries[0].stride = geometries[2].stride = sizeof *corners;
        if (source.kind == BVH_INSTANCES)
            source = source_of_instances(&memory, instances, count);
        bvh_job alone = job_for(source, count, 0), shared = job_for(source, count, 0xFF);
        for (int step = 0; step < 2; step++) {
            scatter(corners, round / 3, &seed);
            for (uint32_t i = 0; i < count; i++)
                instances[i] = (bvh_instance){
                    {{1, 0, 0, corners[i][0]}, {0, 1, 0, corners[i][1]}, {0, 0, 1, corners[i][2]}},
                    .address = shape};
            bvh_run(&alone, 1, NULL);
            bvh_run(&shared, 1, threads);
            cr_assert(are_alike(&alone, &shared), "round %d, step %d", round, step);
            alone.updated = alone.to.bytes;
            shared.updated = shared.to.bytes;
        }
        uint8_t times[MOST] = {0};
        const bvh_header *header = shared.to.bytes;
        tally(header, header->root, second, times);
        uint32_t once = 0;
        for (uint32_t i = 0; i < count; i++)
            once += times[i] == 1;
        cr_expect_eq(once, count, "round %d", round);
        free_job(&alone);
        free_job(&shared);
    }
    world_free(&memory);
    pool_destroy(threads);
}

Test(threads, jobs_that_run_together_give_what_each_would_alone) {
    static float corners[MOST][9];
    scatter(corners, EVEN, &(uint64_t){2});
    pool *threads = pool_create(3);
    float_mode_set(FLOAT_MODE_FLUSH);
    bvh_geometry geometries[SMALL_JOBS + 1];
    bvh_job jobs[COUNT_OF(geometries)];
    for (uint32_t i = 0; i < COUNT_OF(jobs); i++) {
        geometries[i] = triangles_at(corners[i], i == SMALL_JOBS / 2 ? MOST / 2 : i * i);
        jobs[i] = job_for((bvh_source){BVH_TRIANGLES, 1, &geometries[i]}, geometries[i].count, 0);
    }
    bvh_run(jobs, COUNT_OF(jobs), threads);
    for (uint32_t i = 0; i < COUNT_OF(jobs); i++) {
        bvh_job alone = job_for(jobs[i].source, geometries[i].count, 0xFF);
        bvh_run(&alone, 1, NULL);
        cr_expect(are_alike(&alone, &jobs[i]), "job %u", i);
        free_job(&alone);
        free_job(&jobs[i]);
    }
    pool_destroy(threads);
}
