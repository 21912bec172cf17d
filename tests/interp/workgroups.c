// Workgroups, shared memory, atomics, buffers and the loop limit, on every kind of device.
#include "support/support.h"

#include <stdio.h>

enum { WORDS = 4096, MAX_SOURCE = 2048 };

#define PRELUDE                                                           \
    "RWStructuredBuffer<uint> results : register(u0);\n"                  \
    "RWStructuredBuffer<uint> counters : register(u1);\n"                 \
    "RWByteAddressBuffer table : register(u2);\n"                         \
    "groupshared uint tile[1024];\n"                                      \
    "[numthreads(%u, %u, 1)]\n"                                           \
    "void main(uint3 group : SV_GroupID, uint local : SV_GroupIndex) {\n" \
    "    uint size = %u, id = (group.y * 3 + group.x) * size + local;\n"  \
    "    %s\n"                                                            \
    "}\n"

enum { TABLE_WORDS = 100 };

static uint32_t table_word(uint32_t index) {
    return index < TABLE_WORDS ? 1000 + index : 0;
}

// Runs 3 x 2 workgroups, and returns the status of the first device that fails.
static shale_status run_everywhere(uint32_t width, uint32_t height, const char *body,
                                   uint64_t max_loops,
                                   uint32_t (*expected)(uint32_t id, uint32_t size),
                                   shale_error *error) {
    char source[MAX_SOURCE];
    uint32_t size = width * height, table[TABLE_WORDS];
    snprintf(source, sizeof source, PRELUDE, width, height, size, body);
    for (uint32_t i = 0; i < TABLE_WORDS; i++)
        table[i] = table_word(i);
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint32_t results[WORDS] = {0}, counters[2] = {0};
        device.max_loops = max_loops;
        shale_status status = try_compute(
            &(compute_job){.shader = {.hlsl = source, .flags = "-Zi"},
                           .buffers = {BUFFER_OF(results), BUFFER_OF(counters), BUFFER_OF(table)},
                           .groups = {3, 2},
                           .device = device},
            error);
        if (status != SHALE_OK)
            return status;
        for (uint32_t id = 0; id < WORDS; id++)
            cr_assert_eq(results[id], id < 6 * size ? expected(id, size) : 0,
                         "%s\nin %ux%u on device %zu: word %u is %u", body, width, height, variant,
                         id, results[id]);
    }
    return SHALE_OK;
}

static uint32_t own_id(uint32_t id, uint32_t size) {
    return (void)size, id;
}

static uint32_t mirrored_id(uint32_t id, uint32_t size) {
    return id / size * size + size - 1 - id % size;
}

static uint32_t group_size(uint32_t id, uint32_t size) {
    return (void)id, size;
}

// Each wave of 32 takes its first tickets, and then its second ones, before the next wave starts.
static uint32_t second_ticket(uint32_t id, uint32_t size) {
    uint32_t in_wave = id % size % 32, wave_start = id - in_wave;
    return 2 * wave_start + MIN(size - wave_start % size, 32) + in_wave;
}

// Of the ids in its wave of 32, plus those in its quad.
static uint32_t sums_of_ids(uint32_t id, uint32_t size) {
    uint32_t sum = 0, first = id - id % size;
    for (uint32_t other = 0; other < size; other++)
        sum += (first + other) * ((other / 32 == id % size / 32) + (other / 4 == id % size / 4));
    return sum;
}

static uint32_t gathered(uint32_t id, uint32_t size) {
    (void)size;
    return table_word(id / 2) + table_word(id % 8) + table_word(id * 7 % 128) + table_word(3 * id) +
           table_word(3 * id + 1) + table_word(3 * id + 2);
}

Test(workgroups, every_shape_gives_the_serial_result, .timeout = 120) {
    static const uint32_t shapes[][2] = {{1, 1}, {5, 2}, {8, 4}, {8, 8}, {20, 10}};
    static const struct {
        const char *body;
        uint32_t (*expected)(uint32_t id, uint32_t size);
    } cases[] = {
        {"results[id] += id;", own_id},
        {"tile[local] += id; GroupMemoryBarrierWithGroupSync();"
         "results[id] = tile[size - 1 - local];",
         mirrored_id},
        {"InterlockedAdd(tile[0], 1); GroupMemoryBarrierWithGroupSync(); results[id] = tile[0];",
         group_size},
        {"InterlockedAdd(counters[0], 1, results[id]);", own_id},
        {"InterlockedExchange(counters[0], id + 1, results[id]);", own_id},
        {"for (uint i = 0; i < 2 + counters[1]; i++) InterlockedAdd(counters[0], 1, results[id]);",
         second_ticket},
        {"results[id] = WaveActiveSum(id);"
         "for (uint quad = 0; quad < 8; quad++) if (WaveGetLaneIndex() / 4 == quad) results[id] += "
         "WaveActiveSum(id);",
         sums_of_ids},
        {"uint3 row = table.Load3(12 * id);"
         "results[id] = table.Load(id / 2 * 4) + table.Load(id % 8 * 4) +"
         "              table.Load(id * 7 % 128 * 4) + row.x + row.y + row.z;",
         gathered},
    };
    shale_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
            cr_assert_eq(run_everywhere(shapes[shape][0], shapes[shape][1], cases[i].body, 0,
                                        cases[i].expected, &error),
                         SHALE_OK, "%s", error.message);
}

// The batch takes 160 iterations, but no invocation more than 80.
Test(loop_limit, counts_the_iterations_of_each_invocation) {
    const char *body = "uint iterations = 0;"
                       "if (local % 2) while (iterations < 80) iterations++; else while "
                       "(iterations < 160) iterations += 2;"
                       "results[id] = id + iterations % 80;";
    shale_error error;
    cr_expect_eq(run_everywhere(8, 8, body, 80, own_id, &error), SHALE_OK, "%s", error.message);
    cr_assert_eq(run_everywhere(8, 8, body, 79, own_id, &error), SHALE_INVALID);
    cr_expect(strstr(error.message, "after 79 iterations"), "%s", error.message);
}

Test(loop_limit, blames_the_loop_that_does_not_end) {
    static const struct {
        const char *body, *line;
    } cases[] = {
        {"while (counters[0] == 0)\n for (uint i = 0; i < 30; i++) results[id]++;", ":8:"},
        {"for (uint i = 0; i < 30; i++)\n while (i == 20) results[id]++;", ":9:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_error error;
        cr_assert_eq(run_everywhere(8, 8, cases[i].body, 10000, own_id, &error), SHALE_INVALID);
        cr_expect(strstr(error.message, cases[i].line), "%s", error.message);
    }
}

Test(loop_limit, a_pixel_shader_that_can_never_end_is_an_error_at_once, .timeout = 60) {
    static const char *const loops[] = {"while (true)", "for (int i = 0; i < 8;)",
                                        "while (p.x > 1)", "for (uint i = p.x; i >= 0; i--)"};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        char source[MAX_SOURCE];
        snprintf(source, sizeof source,
                 "float4 main(float4 p : SV_Position) : SV_Target { float4 x = 0;\n %s x += p; "
                 "return x; }",
                 loops[i]);
        float pixels[2 * 2][4];
        shale_error error;
        draw_job job = {.fragment = {.hlsl = source, .flags = "-Zi"},
                        .size = {2, 2},
                        .pixels = BUFFER_OF(pixels)};
        cr_assert_eq(try_draw(&job, &error), SHALE_INVALID, "%s", loops[i]);
        cr_expect(strstr(error.message, ":2:") && strstr(error.message, "never ends"), "%s",
                  error.message);
    }
}

static uint32_t group_number_in_first_lane(uint32_t id, uint32_t size) {
    return id % size == 0 ? id / size + 1 : 0;
}

// Each waits for the one before it. The small limit would show any time spent on waiting.
Test(workgroups, a_chained_scan_ends_at_any_size_and_thread_count, .timeout = 120) {
    enum { LINKS = 600 };
    static const struct {
        const char *qualifier, *fence, *link, *leader;
        uint32_t size, links_in_group;
    } cases[] = {
        {"globallycoherent", "", "group", "local == 0", 1, 1},
        {"", "DeviceMemoryBarrier();", "group", "local == 0", 32, 1},
        {"globallycoherent", "", "group", "local == 199", 200, 1},
        {"globallycoherent", "", "4 * group + local / 32", "local % 32 == 0", 128, 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[MAX_SOURCE];
        snprintf(source, sizeof source,
                 "%s RWStructuredBuffer<uint> sums; [numthreads(%u, 1, 1)]\n"
                 "void main(uint group : SV_GroupID, uint local : SV_GroupIndex) {\n"
                 "    uint link = %s, before = 0;\n"
                 "    if (!(%s)) return;\n"
                 "    while (link > 0 && before == 0) { before = sums[link - 1]; %s }\n"
                 "    sums[link] = before + 1;\n"
                 "}\n",
                 cases[i].qualifier, cases[i].size, cases[i].link, cases[i].leader, cases[i].fence);
        for (uint32_t threads = 1; threads < 8; threads += 3) {
            uint32_t sums[LINKS] = {0}, wrong = 0;
            run_compute(&(compute_job){{source},
                                       {BUFFER_OF(sums)},
                                       .groups = {LINKS / cases[i].links_in_group},
                                       .device = {.threads = threads, .max_loops = 100}});
            for (uint32_t link = 0; link < LINKS; link++)
                wrong += sums[link] != link + 1;
            cr_expect_eq(wrong, 0, "%s\non %u threads", source, threads);
        }
    }
}

// The first workgroup takes all six jobs, and so runs several times as long as the limit.
Test(loop_limit, a_queue_of_jobs_may_use_the_allowances_of_idle_workgroups) {
#define JOB(count) "uint sum = 0; while (sum < " count " + counters[1]) sum++;"
#define TAKE "uint job; InterlockedAdd(counters[0], 1, job);"
    static const struct {
        const char *body;
        shale_status status;
    } cases[] = {
        {"while (local == 0) {" TAKE
         "if (job >= 6) break;" JOB("60") "results[job * size] = job + sum - 59; }",
         SHALE_OK},
        {"while (true) { if (local == 0) {" TAKE
         "tile[0] = job; } GroupMemoryBarrierWithGroupSync();"
         "uint job = tile[0]; GroupMemoryBarrierWithGroupSync(); if (job >= 6) break;" JOB(
             "60") "if (local == 0) results[job * size] = job + sum - 59; }",
         SHALE_OK},
        // It stores nothing until the queue is empty.
        {"uint total = 0, taken = 0; while (local == 0) {" TAKE "if (job >= 6) break;" JOB(
             "60") "total += sum; taken++; }"
                   "for (uint k = 0; k < taken; k++) results[k * size] = k + total - 359;",
         SHALE_OK},
        // One job that is too long, and a queue with no end.
        {"while (local == 0) {" TAKE "if (job >= 6) break; results[0] = 1;" JOB("250") "}",
         SHALE_INVALID},
        {"while (local == 0) {" TAKE "if (job == ~0) break; results[0] = job; }", SHALE_INVALID},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_error error = {0};
        cr_expect_eq(run_everywhere(20, 5, cases[i].body, 100, group_number_in_first_lane, &error),
                     cases[i].status, "%s: %s", cases[i].body, error.message);
    }
}
