// Random draws whose pixel shaders can tell the order of invocations. Each is compared with the
// same draw in series, which is how one runs if its vertex shader stores too.
#include "canvas.h"
#include "dice.h"

enum { WIDTH = 150, HEIGHT = 70, PIXELS = WIDTH * HEIGHT, VERTICES = 180, WORDS = 4 * PIXELS };

typedef struct outcome {
    uint32_t counters[4], words[WORDS];
    uint32_t colors[PIXELS], depths[4 * PIXELS]; // the bits of floats
} outcome;

// Each has `id`, which differs between fragments, and leaves `a` for the colour.
static const char *const bodies[] = {
    // Subgroups share batches.
    ("InterlockedAdd(counters[0], 1, b); InterlockedExchange(heads[at], b, a);"
     "if (b < 9000) { words[2 * b] = a; words[2 * b + 1] = id; }"),
    "InterlockedAdd(words[0], 1, a); words[1 + a % 64] = id;",
    "if (id % 3) discard; InterlockedAdd(counters[0], WaveGetLaneIndex() + WaveActiveSum(id), a);",
    "InterlockedExchange(words[id % 50], id, a); a += ddx(p.x * p.y);",
    // They cannot. The first has as many turns as there may be, and the second must have one.
    ("InterlockedAdd(counters[0], 1, a); InterlockedExchange(counters[1], a + id, b);"
     "InterlockedExchange(heads[at / 2], b, a); if (a % 3) InterlockedXor(counters[2], a, b);"
     "words[b % 99] = id; words[a % 99] = b;"),
    "a = words[id % 9 + 4 * at.x]; InterlockedAdd(counters[0], 1, b); words[b % 500] = a + id;",
    "InterlockedAdd(counters[0], 1, b); words[b] = id; words[b + 1] = 7;",
    "for (uint i = 0; i < id % 3; i++) { InterlockedAdd(counters[0], 1, b); a += b; }",
    "InterlockedAdd(counters[0], 1); a = counters[0];",
    // Only fragments of one pixel meet.
    "InterlockedExchange(heads[at], id, a);",
    "InterlockedAdd(heads[at], 1, b); a = heads[at]; heads[at] = 3 * a + id;",
    "b = 2 * (at.y * width + at.x); InterlockedMax(words[b], id, a); words[b + 1] += a;",
    // Or so it seems, but the rows are too short, or the records too small.
    "InterlockedExchange(words[at.y * narrow + at.x], id, a);",
    "b = at.y * width + at.x; InterlockedMax(words[b], id, a); words[b + 1] = a;",
    // Or a minimum, or an offset that wraps, takes several pixels to one record.
    "InterlockedExchange(words[99 - min(99 - (at.y * width + at.x), 50)], id, a);",
    "InterlockedExchange(words[min(at.y * width + at.x - 999, 1 << 30) << 2], id, a);",
    "InterlockedExchange(words[((at.y << 30) + at.x) * 4], id, a);",
};

static void scatter(dice *luck, float (*vertices)[4]) {
    for (int i = 0; i < VERTICES; i += 3) {
        float middle[2], size = one_in(luck, 12) ? 2 : 0.2f;
        for (int axis = 0; axis < 2; axis++)
            middle[axis] = roll_between(luck, -1, 1);
        for (int corner = i; corner < i + 3; corner++) {
            for (int axis = 0; axis < 2; axis++)
                vertices[corner][axis] = middle[axis] + roll_between(luck, -size, size);
            vertices[corner][2] = roll_between(luck, 0, 1);
            vertices[corner][3] = 1;
        }
    }
}

static draw_job choose_state(dice *luck, bool by_sample) {
    static const shale_topology others[] = {SHALE_TOPOLOGY_LINE_LIST, SHALE_TOPOLOGY_POINT_LIST};
    draw_job job = {.size = {WIDTH, HEIGHT},
                    .format = SHALE_FORMAT_R32F,
                    .depth_format = SHALE_FORMAT_D32F,
                    .draw.instances = 2};
    job.state.input.topology =
        one_in(luck, 5) ? others[roll(luck, 2)] : SHALE_TOPOLOGY_TRIANGLE_LIST;
    job.state.depth = (shale_depth_state){true, !one_in(luck, 3), SHALE_COMPARE_LESS_EQUAL};
    job.state.blend.targets[0] = (shale_target_blend){
        one_in(luck, 2), .color = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE, SHALE_BLEND_SUBTRACT}};
    if (job.state.input.topology == SHALE_TOPOLOGY_TRIANGLE_LIST && one_in(luck, 5))
        job.state.conservative = SHALE_CONSERVATIVE_OVER;
    if (one_in(luck, 4))
        job.draw.scissors[0] = (shale_scissor){true, 5, 3, WIDTH - 16, HEIGHT - 8};
    job.samples = one_in(luck, 4) || by_sample ? 4 : 1;
    job.state.multisample.sample_shading = by_sample;
    job.device.wave_size = one_in(luck, 2) ? 32 : 4u << roll(luck, 5);
    return job;
}

static void draw(draw_job job, bool in_series, outcome *got) {
    static const uint32_t widths[] = {WIDTH, WIDTH - 20};
    static const shale_image_desc heads = {.format = SHALE_FORMAT_R32U, .size = {WIDTH, HEIGHT}};
    uint32_t unread = 0;
    memset(got, 0, sizeof *got);
    job.vertex = (shader_text){
        "RWStructuredBuffer<uint> unread : register(u4);"
        "float4 main(float4 p : POSITION) : SV_Position { if (STORES) unread[0] = 1; return p; }",
        .flags = in_series ? "-DSTORES=1" : "-DSTORES=0", .skip_validation = true};
    const job_buffer buffers[] = {BUFFER_OF(got->counters),
                                  BUFFER_OF(got->words),
                                  {.image = &heads},
                                  BUFFER_OF(widths),
                                  BUFFER_OF(unread)};
    memcpy(job.buffers, buffers, sizeof buffers);
    job.pixels = (job_buffer)BUFFER_OF(got->colors);
    job.depths = (job_buffer){got->depths, job.samples * sizeof got->colors};
    run_draw(&job);
}

Test(ordered_effects, are_those_of_a_draw_in_series, .timeout = 120) {
    enum { DRAWS_OF_EACH = 5, CHECKED_DRAWS_OF_EACH = 2 }; // the first shades by sample
    static outcome want, got;
    for (uint32_t seed = 0; seed < DRAWS_OF_EACH * COUNT_OF(bodies); seed++) {
        dice luck = {seed};
        float vertices[VERTICES][4];
        scatter(&luck, vertices);
        draw_job job = choose_state(&luck, seed < COUNT_OF(bodies));
        char source[1024];
        const char *body = bodies[seed % COUNT_OF(bodies)];
        snprintf(
            source, sizeof source,
            "RWStructuredBuffer<uint> counters : register(u0), words : register(u1);\n"
            "RWTexture2D<uint> heads : register(u2);\n"
            "cbuffer Rows : register(b3) { uint width, narrow; };\n"
            "%s float main(float4 p : SV_Position, uint shape : SV_PrimitiveID) : SV_Target {\n"
            "    uint2 at = p.xy; uint id = shape * 7 + at.x + 3 * at.y, a = 0, b = 0;\n"
            "    %s return a + p.z; }",
            one_in(&luck, 2) ? "[earlydepthstencil]" : "", body);
        job.fragment = (shader_text){source, .skip_validation = true};
        job.vertices = (job_buffer)BUFFER_OF(vertices);
        job.device.threads = 1;
        draw(job, true, &want);
        cr_assert(memcmp(want.colors, want.colors + 1, sizeof want.colors - sizeof *want.colors),
                  "seed %u draws nothing", seed);
        for (; job.device.threads <= 3; job.device.threads += 2, job.device.poison = true) {
            draw(job, false, &got);
            cr_assert_arr_eq(&got, &want, sizeof got, "seed %u on %u threads: %s", seed,
                             job.device.threads, body);
        }
        if (seed >= CHECKED_DRAWS_OF_EACH * COUNT_OF(bodies))
            continue;
        job.device.debug = &(shale_debug_desc){.check = true};
        draw(job, false, &got);
        cr_assert_arr_eq(&got, &want, sizeof got, "seed %u with checks: %s", seed, body);
    }
}
