// The order of atomics and stores, in dispatches large enough for workers to run ahead of their
// turns.
#include "support/support.h"

#include <stdio.h>

enum { GROUPS = 150, GROUP_SIZE = 96, IDS = GROUPS * GROUP_SIZE, COUNTERS = 9000 };
enum { MANY_THREADS = 8 };

typedef struct memory {
    uint32_t results[IDS], counters[COUNTERS];
} memory;

static uint32_t hashed(uint32_t id) {
    return id * 2654435761u >> 9;
}

static void append(memory *model) {
    for (uint32_t id = 0; id < IDS; id++)
        if (hashed(id) % 3)
            model->results[model->counters[0]++] = id;
}

static void append_after_the_counter(memory *model) {
    for (uint32_t id = 0; id < IDS; id++)
        if (hashed(id) % 3 == 0)
            model->counters[1 + model->counters[0]++] = id;
}

static void reserve_for_the_group(memory *model) {
    for (uint32_t id = 0; id < IDS; id++)
        model->results[id] = model->counters[0], model->counters[0] += hashed(id) % 5;
}

// Each wave makes all of its atomics before the next starts.
static void take_several_tickets(memory *model) {
    for (uint32_t wave = 0; wave < IDS; wave += 32)
        for (uint32_t turn = 0; turn < 3; turn++)
            for (uint32_t id = wave; id < wave + 32; id++)
                if (turn < hashed(id) % 4)
                    model->results[id] += model->counters[hashed(id) % 7]++;
}

static void take_tickets_across_a_barrier(memory *model) {
    for (uint32_t group = 0; group < IDS; group += GROUP_SIZE)
        for (uint32_t turn = 0; turn < 2; turn++)
            for (uint32_t id = group; id < group + GROUP_SIZE; id++)
                model->results[id] += model->counters[0]++;
}

static void count_shared_around_global(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t before = id % GROUP_SIZE / 32 * 64 + id % 32;
        model->results[id] = before + model->counters[0]++ + before + 32;
    }
}

static void read_the_counter(memory *model) {
    for (uint32_t id = 0; id < IDS; id++)
        model->results[id] =
            ++model->counters[hashed(id / GROUP_SIZE) % 2 * GROUP_SIZE + id % GROUP_SIZE];
}

static void keep_signed_minima(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t *least = &model->counters[id % 5], value = hashed(id) - (1 << 22);
        model->results[id] = *least;
        *least = (int32_t)value < (int32_t)*least ? value : *least;
    }
}

// No two invocations of a workgroup share a place.
static void keep_the_nearest(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t place = id % GROUP_SIZE, nearness = id / 500 + hashed(id) % 3;
        if (nearness > model->counters[place]) {
            model->counters[place] = nearness;
            model->results[place] = id;
        }
    }
}

static void fill_a_ring(memory *model) {
    for (uint32_t id = 0; id < IDS; id++)
        model->results[model->counters[0]++ % 1000] = id;
}

static void pile_up_at_the_end(memory *model) {
    for (uint32_t id = 0; id < IDS; id++, model->counters[0]++)
        model->results[MIN(id, 999)] = id;
}

static void store_where_the_group_says(memory *model) {
    for (uint32_t id = 0; id < IDS; id++, model->counters[0]++)
        model->results[id % GROUP_SIZE] = id;
}

// Each list overflows into the next, and the last past the end.
static void fill_buckets(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t place = hashed(id) % 160 * 90 + model->counters[hashed(id) % 160]++;
        if (place < IDS)
            model->results[place] = id;
    }
}

// A wave's second store goes before the next wave's first.
static void fill_buckets_twice(memory *model) {
    for (uint32_t wave = 0; wave < IDS; wave += 32) {
        uint32_t places[32];
        for (uint32_t id = wave; id < wave + 32; id++)
            places[id % 32] = model->counters[hashed(id) % 40]++ % 7 + hashed(id) % 40 * 7;
        for (uint32_t id = wave; id < wave + 32; id++)
            model->counters[40]++, model->results[2 * places[id % 32]] = id;
        for (uint32_t id = wave; id < wave + 32; id++)
            model->results[2 * places[id % 32] + 1] = id + 1;
        for (uint32_t id = wave; id < wave + 32; id++)
            if (id % 3)
                model->results[hashed(id) % 500] = places[id % 32];
    }
}

// Every other wave skips the second counter.
static void fill_buckets_unevenly(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        model->counters[40] += id / 32 % 2;
        model->results[model->counters[hashed(id) % 40]++] = id;
    }
}

// No two invocations of a workgroup share a place.
static void reread_a_bucket(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        model->results[id % GROUP_SIZE * 4 + model->counters[id % GROUP_SIZE]++ % 4] = id;
        model->results[1000 + id % GROUP_SIZE] += id;
    }
}

// Only the first in each workgroup takes a ticket, and the rest are given the next one.
static void share_tickets(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        model->results[model->counters[0]] = id;
        model->counters[0] += id % GROUP_SIZE == 0;
    }
}

// Each workgroup's last ticket reaches the first of the next.
static void reach_the_next_ticket(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        model->results[model->counters[0]++] = id;
        if (id % GROUP_SIZE == GROUP_SIZE - 1 && id + 1 < IDS)
            model->results[id + 1] = 7;
    }
}

static void read_an_earlier_ticket(memory *model) {
    for (uint32_t id = 0; id < IDS; id++, model->counters[0]++)
        model->results[id] = (id < GROUP_SIZE ? 0 : model->results[id - GROUP_SIZE]) + 1;
}

static void find_bounds(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        model->counters[id % 8] += hashed(id);
        model->counters[8 + id % 8] = MAX(model->counters[8 + id % 8], hashed(id));
    }
}

static void mix_operations(memory *model) {
    for (uint32_t wave = 0; wave < IDS; wave += 32) {
        for (uint32_t id = wave; id < wave + 32; id++)
            model->counters[id % 8] += hashed(id);
        for (uint32_t id = wave; id < wave + 32; id++)
            model->counters[7 + id % 8] ^= hashed(id);
    }
}

static void claim_words(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t *word = &model->counters[hashed(id) % 50];
        model->results[id] = *word;
        *word = *word == id % 4 ? hashed(id) % 4 : *word;
    }
}

// Some are out of range.
static void add_in_64_bits(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        if (hashed(id) % 4550 >= COUNTERS / 2)
            continue;
        uint32_t *words = &model->counters[hashed(id) % 4550 * 2];
        words[0] += id << 20;
        words[1] += id + (words[0] < id << 20);
    }
}

static void fill_a_histogram(memory *model) {
    for (uint32_t id = 0; id < IDS; id++) {
        if (hashed(id) % (COUNTERS + 50) < COUNTERS)
            model->counters[hashed(id) % (COUNTERS + 50)] += id;
        model->counters[3] += id % 3;
    }
}

// Each word of a store goes before the next, so where two lanes overlap, the later word stays.
static void overlap_in_part(memory *model) {
    for (uint32_t id = 0; id < IDS; id += 2) {
        if (id % 32 >= 20)
            continue;
        uint32_t *words = &model->results[id / 32 * 32 + id % 32 / 2 * 3];
        words[0] = id, words[1] = id + 100, words[2] = id + 101;
    }
}

static void store_past_the_end(memory *model) {
    for (uint32_t word = 0; word < COUNTERS; word++)
        model->counters[word] = word < 2 ? 0 : (word - 2) / 4 + (word - 2) % 4;
}

// After the usual ones: enough threads for the parts of a store log, without checks and with them.
static bool next_device(size_t *variant, shale_device_desc *device) {
    static const shale_debug_desc checks = {.check = true,
                                            .check_flags = SHALE_FIND_UNWRITTEN_MEMORY};
    if (device->debug)
        return false;
    const bool had_many = device->threads == MANY_THREADS;
    if (!device_variant((*variant)++, device))
        *device = (shale_device_desc){.threads = MANY_THREADS, .debug = had_many ? &checks : NULL};
    return true;
}

Test(effects, happen_as_if_in_series, .timeout = 120) {
    static const struct {
        const char *body;
        void (*run)(memory *model);
    } cases[] = {
        {"if (h % 3) { InterlockedAdd(counters[0], 1, a); results[a] = id; }", append},
        {"if (h % 3 == 0) { InterlockedAdd(counters[0], 1, a); counters[1 + a] = id; }",
         append_after_the_counter},
        {"InterlockedAdd(tile[0], h % 5, a); GroupMemoryBarrierWithGroupSync();"
         "if (local == 70) InterlockedAdd(counters[0], tile[0], tile[1]);"
         "GroupMemoryBarrierWithGroupSync(); results[id] = tile[1] + a;",
         reserve_for_the_group},
        {"for (uint i = 0; i < h % 4; i++) { InterlockedAdd(counters[h % 7], 1, a); b += a; }"
         "results[id] = b;",
         take_several_tickets},
        {"InterlockedAdd(counters[0], 1, a); GroupMemoryBarrierWithGroupSync();"
         "InterlockedAdd(counters[0], 1, b); GroupMemoryBarrierWithGroupSync(); results[id] = a + "
         "b;",
         take_tickets_across_a_barrier},
        {"InterlockedAdd(tile[0], 1, a); InterlockedAdd(counters[0], 1, b); a += b;"
         "InterlockedAdd(tile[0], 1, b); results[id] = a + b;",
         count_shared_around_global},
        {"a = (id / 96 * 2654435761u >> 9) % 2 * 96 + local;"
         "InterlockedAdd(counters[a], 1); results[id] = counters[a];",
         read_the_counter},
        {"int old; raw_counters.InterlockedMin(id % 5 * 4, int(h - (1 << 22)), old); results[id] = "
         "old;",
         keep_signed_minima},
        {"b = id / 500 + h % 3; InterlockedMax(counters[local], b, a); if (b > a) results[local] = "
         "id;",
         keep_the_nearest},
        {"InterlockedAdd(counters[0], 1, a); results[a % 1000] = id;", fill_a_ring},
        {"InterlockedAdd(counters[0], 1, a); results[min(a, 999)] = id;", pile_up_at_the_end},
        {"InterlockedAdd(counters[0], 1, a); results[tile[0] + local] = a;",
         store_where_the_group_says},
        {"InterlockedAdd(counters[h % 160], 1, a); results[h % 160 * 90 + a] = id;", fill_buckets},
        {"InterlockedAdd(counters[h % 40], 1, a); InterlockedAdd(counters[40], 1);"
         "a = a % 7 + h % 40 * 7; raw_results.Store2(8 * a, uint2(id, id + 1));"
         "if (id % 3) results[h % 500] = a;",
         fill_buckets_twice},
        {"InterlockedAdd(counters[h % 40], 1, a); if (id / 32 % 2) InterlockedAdd(counters[40], 1);"
         "results[a] = id;",
         fill_buckets_unevenly},
        {"InterlockedAdd(counters[local], 1, a); a = local * 4 + a % 4; results[a] = id;"
         "results[1000 + local] += results[a];",
         reread_a_bucket},
        {"InterlockedAdd(counters[0], local == 0, a); results[a] = id;", share_tickets},
        {"InterlockedAdd(counters[0], 1, a); results[a] = id; if (local == 95) results[a + 1] = 7;",
         reach_the_next_ticket},
        {"InterlockedAdd(counters[0], 1, a); results[a] = results[a - 96] + 1;",
         read_an_earlier_ticket},
        {"InterlockedAdd(counters[id % 8], h); InterlockedMax(counters[8 + id % 8], h);",
         find_bounds},
        {"InterlockedAdd(counters[id % 8], h); InterlockedXor(counters[7 + id % 8], h);",
         mix_operations},
        {"InterlockedCompareExchange(counters[h % 50], id % 4, h % 4, a); results[id] = a;",
         claim_words},
        {"raw_counters.InterlockedAdd64(h % 4550 * 8, (uint64_t)id << 32 | id << 20);",
         add_in_64_bits},
        {"InterlockedAdd(counters[h % 9050], id); InterlockedAdd(counters[3], id % 3);",
         fill_a_histogram},
        {"if (id % 32 < 20)"
         "    raw_results.Store2(4 * (id / 32 * 32 + id % 32 / 2 * 3 + id % 2), uint2(id, id + "
         "100));",
         overlap_in_part},
        {"raw_counters.Store4(8 + 16 * id, id + uint4(0, 1, 2, 3));", store_past_the_end},
    };
    static memory want, got;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[1024];
        snprintf(source, sizeof source,
                 "RWStructuredBuffer<uint> results : register(u0), counters : register(u1);\n"
                 "RWByteAddressBuffer raw_results : register(u0), raw_counters : register(u1);\n"
                 "groupshared uint tile[2];\n"
                 "[numthreads(%d, 1, 1)] void main(uint id : SV_DispatchThreadID, uint local : "
                 "SV_GroupIndex) {\n"
                 "    uint h = id * 2654435761u >> 9, a = 0, b = 0; %s }\n",
                 GROUP_SIZE, cases[i].body);
        memset(&want, 0, sizeof want);
        cases[i].run(&want);
        shale_device_desc device = {0};
        for (size_t variant = 0; next_device(&variant, &device);) {
            shale_error error;
            memset(&got, 0, sizeof got);
            const compute_job job = {.shader = {.hlsl = source},
                                     .buffers = {BUFFER_OF(got.results), BUFFER_OF(got.counters)},
                                     .groups = {GROUPS},
                                     .device = device};
            cr_assert_eq(try_compute(&job, &error), SHALE_OK, "%s", error.message);
            cr_assert_arr_eq(&got, &want, sizeof got, "%s\non device %zu", cases[i].body,
                             variant - 1);
        }
    }
}
