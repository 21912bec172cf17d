// Structures in memory of their own, and rays traced through them one at a time.
#pragma once

#include "base/float_mode.h"
#include "bvh/trace.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MOST_STRUCTURES = 16 };

// Structure i has the address i << 32.
typedef struct world {
    void *bytes[MOST_STRUCTURES];
    uint64_t sizes[MOST_STRUCTURES];
    uint32_t count;
    lookahead *ahead; // may be NULL
} world;

typedef struct ray {
    float origin[3], t_min, direction[3], t_max;
    uint32_t flags, mask;
} ray;

// As hit_words.
typedef struct hit {
    float t;
    uint32_t instance, geometry, primitive;
    float u, v;
    uint32_t is_front, is_opaque;
} hit;

static inline const void *find_in_world(const void *context, uint64_t address, uint64_t *size) {
    const world *all = context;
    *size = all->sizes[address >> 32];
    return all->bytes[address >> 32];
}

static inline bvh_place world_allocate(world *all, uint64_t size) {
    uint32_t index = ++all->count;
    all->sizes[index] = size;
    return (bvh_place){all->bytes[index] = malloc(size), (uint64_t)index << 32};
}

static inline void world_free(world *all) {
    for (uint32_t i = 0; i <= all->count; i++)
        free(all->bytes[i]);
}

static inline bvh_instance instance_in_array(const void *context, uint32_t index) {
    return ((const bvh_instance *)context)[index];
}

static inline bvh_source source_of_instances(const world *all, const bvh_instance *instances,
                                             uint32_t count) {
    return (bvh_source){BVH_INSTANCES,     count,     NULL,
                        instance_in_array, instances, {find_in_world, all}};
}

static inline bvh_geometry triangles_at(const float *corners, uint32_t count) {
    return (bvh_geometry){corners, 3 * sizeof(float), count, .vertex_count = 3 * (uint64_t)count,
                          .format = shale_format_describe(SHALE_FORMAT_RGB32F)};
}

static inline bvh_place world_build(world *all, bvh_source source) {
    float_mode_set(FLOAT_MODE_FLUSH);
    uint64_t count = source.kind == BVH_INSTANCES ? source.count : 0;
    for (uint32_t i = 0; source.kind != BVH_INSTANCES && i < source.count; i++)
        count += source.geometries[i].count;
    bvh_place place = world_allocate(all, bvh_most_bytes(source.kind, count));
    void *scratch = malloc(bvh_scratch_bytes(count));
    bvh_run(&(bvh_job){place, source, scratch}, 1, NULL);
    free(scratch);
    cr_assert_leq(bvh_size(place.bytes), bvh_most_bytes(source.kind, count));
    return place;
}

static inline void update_in_place(bvh_place place, bvh_source source) {
    bvh_run(&(bvh_job){place, source, .updated = place.bytes}, 1, NULL);
}

// One instance of one geometry of triangles, with the identity unless `transform` is given.
static inline bvh_place world_of(world *all, bvh_geometry geometry, const float *transform) {
    bvh_instance only = {{{1}, {0, 1}, {0, 0, 1}},
                         .mask = 0xFF,
                         .address =
                             world_build(all, (bvh_source){BVH_TRIANGLES, 1, &geometry}).address};
    if (transform)
        memcpy(only.transform, transform, sizeof only.transform);
    return world_build(all, source_of_instances(all, &only, 1));
}

// Gives the first intersection after `*last`, which starts with a negative t, and leaves it there.
// Without `wants_hit` it gives only the outcome.
static inline trace_outcome world_trace(const world *all, isa set, uint64_t address, ray shot,
                                        hit *last, bool wants_hit) {
    static trace_function *const kernels[ISA_COUNT] = PER_ISA(bvh_trace);
    enum { LANE = 37 };
    uint32_t words[RAY_WORDS] = {(uint32_t)address, (uint32_t)(address >> 32), shot.flags,
                                 shot.mask};
    memcpy(words + RAY_ORIGIN, &shot, offsetof(ray, flags));
    memcpy(words + RAY_AFTER, last, HIT_KEY_WORDS * sizeof *words);
    lanes in[RAY_WORDS], out[TRACE_WORDS], *results[TRACE_WORDS] = {0};
    const lanes *rays[RAY_WORDS];
    for (int i = 0; i < RAY_WORDS; i++)
        in[i].u32[LANE] = words[i], rays[i] = &in[i];
    for (int i = 0; i < (wants_hit ? TRACE_WORDS : TRACE_HIT); i++)
        results[i] = &out[i];
    kernels[set]((bvh_space){find_in_world, all}, 1ull << LANE, rays, results,
                 wants_hit ? all->ahead : NULL);
    for (int i = 0; wants_hit && i < HIT_WORDS; i++)
        memcpy((uint32_t *)last + i, &out[TRACE_HIT + i].u32[LANE], sizeof(uint32_t));
    return out[TRACE_OUTCOME].u32[LANE];
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33) % limit;
}

static inline float random_between(uint64_t *seed, float low, float high) {
    return low + (high - low) * (float)random_below(seed, 1 << 24) * 0x1p-24f;
}
