// Accesses whose index or descriptor differs by lane, and scans with idle lanes, against plain C.
#include "support/operands.h"
#include "support/support.h"

enum { LANES = 64, BATCHES = 12, IDS = LANES * BATCHES };

// Each batch has its own mix. Its indices are scattered or shared, and few or all lanes are active.
static void choose_indices(uint32_t rows[IDS][4], uint32_t limit) {
    uint64_t seed = 5;
    for (uint32_t id = 0; id < IDS; id++) {
        static const uint32_t percents[] = {100, 70, 10, 0};
        uint32_t batch = id / LANES;
        bool is_active = random_bits(&seed) % 100 < percents[batch % 4];
        bool shares = batch >= 8 || (batch >= 4 && is_active);
        for (uint32_t i = 0; i < 3; i++)
            rows[id][i] =
                shares ? (batch * 3 + i * (batch % 2)) % limit : random_bits(&seed) % limit;
        rows[id][3] = is_active;
    }
}

// Some indices are out of range, where a load gives 0 and a store does nothing.
Test(lanes, long_local_arrays_take_an_index_for_each) {
    enum { WORDS = 27, LIMIT = WORDS + 3 };
    static const char source[] =
        "RWStructuredBuffer<uint4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    uint4 at = rows[id]; uint written[27], fixed[27];"
        "    [unroll] for (uint i = 0; i < 27; i++) { written[i] = i + 1; fixed[i] = i % 3 ? id * "
        "i : i; }"
        "    if (at.w) { written[at.x] = 100 + id; written[at.y] = 7; }"
        "    uint sum = 0; [loop] for (uint k = 0; k < 27; k++) sum = sum * 3 + written[k];"
        "    rows[id] = uint4(written[at.x], written[at.z], fixed[at.z], sum);"
        "}";
    static uint32_t rows[IDS][4], expected[IDS][4];
    choose_indices(rows, LIMIT);
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t written[LIMIT] = {0}, sum = 0, *at = rows[id];
        for (uint32_t i = 0; i < WORDS; i++) {
            written[i] = !at[3] ? i + 1 : i == at[1] ? 7 : i == at[0] ? 100 + id : i + 1;
            sum = sum * 3 + written[i];
        }
        uint32_t fixed = at[2] >= WORDS ? 0 : at[2] % 3 ? id * at[2] : at[2];
        memcpy(expected[id], (uint32_t[]){written[at[0]], written[at[2]], fixed, sum},
               sizeof *rows);
    }
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        choose_indices(rows, LIMIT);
        run_compute(
            &(compute_job){{source}, {BUFFER_OF(rows)}, .groups = {BATCHES}, .device = device});
        cr_expect_arr_eq(rows, expected, sizeof rows, "variant %zu", variant);
    }
}

// The descriptors are windows on one buffer, and overlap. The last two elements are unbound.
enum { MEMORY_WORDS = 192, BOUND = 4, ELEMENTS = 6, PLACES = 80 };
static const struct {
    uint32_t first, words;
} windows[ELEMENTS] = {{0, 192}, {0, 64}, {64, 70}, {64, 128}};

typedef struct model {
    uint32_t memory[MEMORY_WORDS], rows[IDS][4];
} model;

static uint32_t *word_in(model *state, uint32_t element, uint32_t word) {
    return word < windows[element].words ? &state->memory[windows[element].first + word] : NULL;
}

static void start_model(model *state, uint32_t alignment) {
    choose_indices(state->rows, PLACES);
    for (uint32_t id = 0; id < IDS; id++) {
        // In the first batches all is in range.
        state->rows[id][0] %= id < 2 * LANES ? BOUND : ELEMENTS;
        state->rows[id][1] %= id < 2 * LANES ? 60 : PLACES;
        state->rows[id][1] &= -alignment;
    }
    for (uint32_t i = 0; i < MEMORY_WORDS; i++)
        state->memory[i] = i * 2654435761u;
}

// `statement` runs in the active lanes, with `own` as their buffer, and may set `got`.
static void expect_access(const char *statement, uint32_t alignment, const model *expected) {
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        static model start;
        start_model(&start, alignment);
        device.threads = 1; // since plain stores race
        rig *bench = rig_open(&device);
        const char *source =
            arena_format(&bench->memory,
                         "[[vk::binding(0)]] RWStructuredBuffer<uint4> rows;"
                         "[[vk::binding(1)]] RWByteAddressBuffer buffers[5];\n"
                         "#define own buffers[NonUniformResourceIndex(at.x)]\n"
                         "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
                         "    uint4 at = rows[id], got = 0; if (at.w) { %s; } rows[id] = got; }",
                         statement);
        shale_buffer *memory = rig_buffer(bench, start.memory, sizeof start.memory),
                     *rows = rig_buffer(bench, start.rows, sizeof start.rows);
        shale_binding bindings[1 + BOUND] = {{0, 0, .buffer = {rows}}};
        for (uint32_t i = 0; i < BOUND; i++)
            bindings[1 + i] =
                (shale_binding){0, 1, i, {memory, 4 * windows[i].first, 4 * windows[i].words}};
        shale_pipeline *pipeline = rig_compute_pipeline(bench, (shader_text){source});
        shale_dispatch(
            bench->commands,
            &(shale_dispatch_desc){pipeline, {bindings, COUNT_OF(bindings)}, {BATCHES, 1, 1}});
        rig_submit(bench);
        cr_expect_arr_eq(rig_read_buffer(bench, memory), expected->memory, sizeof start.memory,
                         "%s: memory, variant %zu", statement, variant);
        cr_expect_arr_eq(rig_read_buffer(bench, rows), expected->rows, sizeof start.rows,
                         "%s: results, variant %zu", statement, variant);
        rig_close(bench);
    }
}

Test(lanes, load_from_their_own_buffers) {
    static const char *const loads[] = {
        "got.x = own.Load(4 * at.y)", "got.xy = own.Load2(4 * at.y)",
        "got.xyz = own.Load3(4 * at.y)", "got = own.Load4(4 * at.y)"};
    for (uint32_t count = 1; count <= 4; count++) {
        static model state;
        start_model(&state, 1);
        for (uint32_t id = 0; id < IDS; id++) {
            uint32_t got[4] = {0}, *at = state.rows[id], *word;
            for (uint32_t i = 0; at[3] && i < count; i++)
                got[i] = (word = word_in(&state, at[0], at[1] + i)) ? *word : 0;
            memcpy(at, got, sizeof got);
        }
        expect_access(loads[count - 1], 1, &state);
    }
}

// A batch stores one word after another, and each in the order of its lanes.
Test(lanes, store_to_their_own_buffers) {
    static const char *const stores[] = {"own.Store(4 * at.y, id)",
                                         "own.Store2(4 * at.y, id + uint2(0, 1000))",
                                         "own.Store3(4 * at.y, id + uint3(0, 1000, 2000))",
                                         "own.Store4(4 * at.y, id + uint4(0, 1000, 2000, 3000))"};
    for (uint32_t trial = 0; trial < 8; trial++) {
        const uint32_t count = 1 + trial % 4, alignment = trial < 4 ? 1 : 4;
        static model state;
        start_model(&state, alignment);
        for (uint32_t first = 0; first < IDS; first += LANES)
            for (uint32_t i = 0; i < count; i++)
                for (uint32_t id = first; id < first + LANES; id++) {
                    uint32_t *at = state.rows[id], *word = word_in(&state, at[0], at[1] + i);
                    if (at[3] && word)
                        *word = id + 1000 * i;
                }
        memset(state.rows, 0, sizeof state.rows);
        expect_access(stores[count - 1], alignment, &state);
    }
}

Test(lanes, make_atomics_in_order_across_buffers) {
    static model state;
    start_model(&state, 1);
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t *at = state.rows[id], *word = at[3] ? word_in(&state, at[0], at[1]) : NULL;
        memcpy(at, (uint32_t[4]){word ? *word : 0}, sizeof *state.rows);
        if (word)
            *word = id;
    }
    expect_access("own.InterlockedExchange(4 * at.y, id, got.x)", 1, &state);
}

// The first and third descriptors are one image, and the last is unbound.
Test(lanes, make_atomics_in_order_across_images) {
    static const char source[] =
        "[[vk::binding(0)]] RWStructuredBuffer<uint4> rows;"
        "[[vk::binding(1)]] RWTexture2D<uint> images[4];"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    uint4 at = rows[id]; uint old = 0;"
        "    if (at.w) InterlockedExchange(images[NonUniformResourceIndex(at.x)][at.yz], id + 1, "
        "old);"
        "    rows[id].x = old;"
        "}";
    static uint32_t rows[IDS][4];
    uint32_t texels[2][3][3] = {0};
    choose_indices(rows, 4);
    rig *bench = rig_open(NULL);
    shale_binding bindings[4] = {{0, 0, .buffer = {rig_buffer(bench, rows, sizeof rows)}}};
    const shale_image_desc desc = {.format = SHALE_FORMAT_R32U, .size = {3, 3}};
    for (uint32_t i = 0; i < 3; i++)
        bindings[1 + i] = (shale_binding){
            0, 1, i, .view = {i < 2 ? rig_image(bench, &desc, texels) : bindings[1].view.image}};
    shale_pipeline *pipeline = rig_compute_pipeline(bench, (shader_text){source});
    shale_dispatch(bench->commands, &(shale_dispatch_desc){
                                        pipeline, {bindings, COUNT_OF(bindings)}, {BATCHES, 1, 1}});
    rig_submit(bench);
    for (uint32_t id = 0; id < IDS; id++) {
        uint32_t *at = rows[id];
        uint32_t *texel =
            at[3] && MAX(at[0], MAX(at[1], at[2])) < 3 ? &texels[at[0] % 2][at[2]][at[1]] : NULL;
        at[0] = texel ? *texel : 0;
        if (texel)
            *texel = id + 1;
    }
    cr_expect_arr_eq(rig_read_buffer(bench, bindings[0].buffer.buffer), rows, sizeof rows);
    rig_close(bench);
}

// A sum of one term keeps its bits, even if it is denormal, and a sum of negative zeros its sign.
Test(lanes, a_scan_of_floats_passes_over_idle_ones) {
    static const char source[] =
        "RWStructuredBuffer<uint4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    if (rows[id].w) rows[id].y = asuint(WavePrefixSum(asfloat(rows[id].x)));"
        "}";
    static uint32_t start[IDS][4], expected[IDS][4], rows[IDS][4];
    choose_indices(start, 1000);
    for (uint32_t wave = 0; wave < IDS; wave += 32) {
        float total = 0;
        for (uint32_t id = wave, terms = 0; id < wave + 32; id++) {
            float term = wave % 3 == 0             ? -0.0f
                         : wave % 3 == 1 && !terms ? 0x1p-140f
                                                   : (float)(id + 1) / 7;
            start[id][0] = float_bits(term);
            memcpy(expected[id], start[id], sizeof *start);
            if (start[id][3]) {
                expected[id][1] = float_bits(total);
                total = terms++ ? total + term : term;
            }
        }
    }
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        memcpy(rows, start, sizeof rows);
        run_compute(
            &(compute_job){{source}, {BUFFER_OF(rows)}, .groups = {BATCHES}, .device = device});
        cr_expect_arr_eq(rows, expected, sizeof rows, "variant %zu", variant);
    }
}
