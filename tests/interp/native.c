// Native runs: when they are made, in what memory, and what only they compute.
#include "base/array.h"
#include "base/half.h"
#include "base/isa.h"
#include "math/math.h"
#include "support/operands.h"
#include "support/support.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// 1 to 4 holds every significand, with an even and with an odd exponent.
Test(native, inverse_square_root_rounds_correctly_for_every_significand) {
    static const char source[] =
        "RWStructuredBuffer<float> roots; RWStructuredBuffer<uint> first;"
        "[numthreads(256, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    roots[id] = rsqrt(asfloat(first[0] + id));"
        "}";
    enum { PART = 1 << 20 };
    static float roots[PART];
    for (uint32_t first = float_bits(1); first < float_bits(4); first += PART) {
        run_compute(&(compute_job){{source},
                                   {BUFFER_OF(roots), BUFFER_OF(first)},
                                   .groups = {PART / 256},
                                   .device = {.threads = 1, .poison = true}});
        uint32_t wrong = 0;
        for (uint32_t i = 0; i < PART; i++)
            wrong += roots[i] != (float)(1 / sqrt(float_from_bits(first + i)));
        cr_assert_eq(wrong, 0, "from %#x", first);
    }
}

// Floats flush their denormals and doubles keep theirs, wherever the other kind lies in the flow.
Test(native, floats_and_doubles_keep_their_own_modes) {
    static const char source[] =
        "struct Pair { double wide; float narrow; uint turns; }; RWStructuredBuffer<Pair> pairs;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    Pair p = pairs[id];"
        "    [loop] for (uint i = 0; i < p.turns; i++) p.wide *= 0.5L;"
        "    [loop] for (uint k = 0; k < p.turns; k++) {"
        "        [branch] if (k & 1) p.narrow *= 0.25; else p.wide += p.wide * 0.5L;"
        "    }"
        "    pairs[id] = p;"
        "}";
    struct {
        double wide;
        float narrow;
        uint32_t turns;
    } pairs[64];
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        for (uint32_t i = 0; i < COUNT_OF(pairs); i++)
            pairs[i] = (__typeof__(*pairs)){0x1p-1021, 0x1p-122f, i % 9};
        run_compute(&(compute_job){{source}, {BUFFER_OF(pairs)}, .device = device});
        for (uint32_t i = 0; i < COUNT_OF(pairs); i++) {
            int turns = (int)i % 9, odd_turns = turns / 2;
            cr_expect_eq(pairs[i].wide, ldexp(pow(1.5, turns - odd_turns), -1021 - turns), "%u", i);
            cr_expect_eq(pairs[i].narrow, odd_turns > 2 ? 0 : ldexpf(1, -122 - 2 * odd_turns), "%u",
                         i);
        }
    }
}

// The shader reads the first half of the rows, and writes all of the second.
static void expect_as_unoptimised(shader_text shader, void *rows, size_t size) {
    run_compute(&(compute_job){shader, {{rows, size}}, .device = {.no_optimize = true}});
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint64_t got[512] = {0};
        run_compute(
            &(compute_job){shader, {{memcpy(got, rows, size / 2), size}}, .device = device});
        cr_expect_arr_eq(got, rows, size, "variant %zu", variant);
    }
}

// a and b stay joined through the loop, c starts from memory, and the loop looks at d's words.
Test(native, doubles_keep_their_bits_in_either_form) {
    static const char source[] =
        "RWStructuredBuffer<double4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    double4 x = rows[id]; double a = 0, b = x.x * x.y, c = x.z, d = -x.w; uint low, high, "
        "seen = 0;"
        "    [loop] for (uint i = 0; i < 3; i++) {"
        "        a = fma(a, 0.5, b); b = min(b / c, d); c = c - a; d = d * b;"
        "        asuint(d, low, high); seen += low ^ high;"
        "    }"
        "    rows[64 + id] = double4(a + b, float(b), c, seen);"
        "}";
    uint64_t rows[128][4] = {0}, seed = 1;
    for (uint32_t i = 0; i < 64 * 4; i++)
        rows[i / 4][i % 4] = i % 5 ? double_bits((double)(random_bits(&seed) % 999) / 7)
                                   : random_float_bits(&seed, 64);
    expect_as_unoptimised((shader_text){source}, rows, sizeof rows);
}

// The optimiser changes how a loop carries a half only where nothing reads its bits.
Test(native, halves_round_in_every_iteration) {
    static const char source[] =
        "RWStructuredBuffer<uint4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    half3 a = asfloat16(uint16_t3(rows[id].xyz)); half sum = 0; uint seen = 0;"
        "    [loop] for (uint i = 0; i < rows[0].w; i++) {"
        "        seen += asuint16(a.z); sum += a.x; a = a * a.yzx + 0.3h;"
        "    }"
        "    rows[64 + id] = uint4(asuint16(sum + 0), asuint16(a.y * a.x), asuint16(a.z), seen);"
        "}";
    uint32_t rows[128][4] = {0};
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 64 * 4; i++)
        rows[i / 4][i % 4] = i % 4 == 3 ? 3 : random_float_bits(&seed, 16);
    expect_as_unoptimised((shader_text){source, .flags = "-enable-16bit-types"}, rows, sizeof rows);
}

// No lane takes the outer branch, so the inner one's mask is never computed.
Test(native, a_skipped_branch_leaves_its_variables_alone) {
    static const char source[] =
        "RWStructuredBuffer<float4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    float x = rows[id].x; bool never = x < 0;"
        "    if (never) { x = sin(x + 1); if (never) x = sin(x + 1); } else x = cos(x);"
        "    rows[64 + id] = x;"
        "}";
    float rows[128][4] = {0};
    for (int i = 0; i < 64; i++)
        rows[i][0] = (float)i;
    expect_as_unoptimised((shader_text){source}, rows, sizeof rows);
}

// Those products have a shorter way to round, which the last must not take.
Test(native, every_half_is_scaled_by_powers_of_two) {
    static const char source[] =
        "RWStructuredBuffer<uint4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    half x = asfloat16(uint16_t(id));"
        "    rows[id] = asuint(float4(x * half4(0.5, -0.125, 0.00006103515625, 0.75)));"
        "}";
    static const double factors[] = {0.5, -0.125, 0x1p-14, 0.75};
    static uint32_t expected[1 << 16][4], rows[1 << 16][4];
    for (uint32_t i = 0; i < 4 << 16; i++) {
        uint32_t half = half_from_double(half_to_double(i / 4) * factors[i % 4]);
        expected[i / 4][i % 4] = float_canonical(float_bits((float)half_to_double(half)));
    }
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        run_compute(&(compute_job){{source, .flags = "-enable-16bit-types"},
                                   {BUFFER_OF(rows)},
                                   .groups = {COUNT_OF(rows) / 64},
                                   .device = device});
        cr_expect_arr_eq(rows, expected, sizeof rows, "variant %zu", variant);
    }
}

static uint64_t of_any_size(uint64_t *seed) {
    uint64_t bits = random_bits(seed);
    return bits >> random_bits(seed) % 64;
}

// Either may come first, and the last pair is parted by a branch.
Test(native, sines_and_cosines_are_the_same_in_pairs) {
    static const char source[] =
        "RWStructuredBuffer<float4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    float4 x = rows[id]; float s, c; sincos(x.x, s, c);"
        "    float first = cos(x.y), second = sin(x.y), outer = sin(x.z), inner = cos(x.z);"
        "    [branch] if (x.w > 50) outer += exp(inner);"
        "    rows[64 + id] = float4(s - 2 * c, first, second, outer);"
        "}";
    float rows[128][4] = {0};
    uint64_t seed = 3;
    for (uint32_t i = 0; i < 64 * 4; i++)
        rows[i / 4][i % 4] = (float)(random_bits(&seed) % 9999) / 99;
    expect_as_unoptimised((shader_text){source}, rows, sizeof rows);
    cr_expect_eq(rows[64][1], (float)cos(rows[0][1]));
}

// Some indices are out of range, where a load gives 0 and a store does nothing.
Test(native, short_local_arrays_take_an_index_for_each_lane) {
    static const char source[] =
        "RWStructuredBuffer<uint4> rows;"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
        "    uint4 at = rows[id] % 9; uint words[WORDS]; words[1] = 100;"
        "    words[at.x] = 200 + id;"
        "    if (at.w < 5) words[at.y] += 1000;"
        "    rows[64 + id] = uint4(words[at.z], words[at.y], words[1], words[WORDS - 1]);"
        "}";
    uint64_t seed = 2;
    for (uint32_t count = 5; count <= 9; count++) {
        char text[sizeof source + 32];
        snprintf(text, sizeof text, "#define WORDS %u\n%s", count, source);
        uint32_t rows[128][4];
        for (uint32_t i = 0; i < 64 * 4; i++)
            rows[i / 4][i % 4] = random_bits(&seed) % 9;
        expect_as_unoptimised((shader_text){text}, rows, sizeof rows);
        for (uint32_t id = 0; id < 64; id++) {
            uint32_t words[9] = {[1] = 100}, *at = rows[id];
            words[at[0]] = at[0] < count ? 200 + id : 0;
            words[at[1]] += at[1] < count && at[3] < 5 ? 1000 : 0;
            cr_expect_arr_eq(rows[64 + id],
                             ((uint32_t[]){words[at[2]], words[at[1]], words[1], words[count - 1]}),
                             sizeof *rows, "%u words, lane %u", count, id);
        }
    }
}

#define SHARED_INDICES \
    x, y, i, y * 24 + x + 1, 2 * x, i / 16, i % 16 + 3, i / 4, i % 4, (x * y), (y ^ 1) + x, i + 200
#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)

// With a subgroup size, two atomics give each subgroup a batch of its own.
static void expect_shared_loads(uint32_t width, uint32_t wave_size) {
    char text[1024];
    snprintf(text, sizeof text,
             "static const uint width = %u, wave_size = %u;"
             "RWStructuredBuffer<uint4> found; groupshared uint words[256];"
             "[numthreads(width, 4, 1)] void main(uint2 id : SV_GroupThreadID, uint i : "
             "SV_GroupIndex) {"
             "    uint x = id.x, y = id.y, at[] = {%s};"
             "    if (wave_size) { InterlockedAdd(words[0], 1); InterlockedOr(words[0], 1); }"
             "    GroupMemoryBarrierWithGroupSync();"
             "    for (uint k = i; k < 256; k += 4 * width) words[k] = 7 * k + 1;"
             "    GroupMemoryBarrierWithGroupSync();"
             "    uint4 a = uint4(words[at[0]], words[at[1]], words[at[2]], words[at[3]]);"
             "    uint4 b = uint4(words[at[4]], words[at[5]], words[at[6]], words[at[7]]);"
             "    uint4 c = uint4(words[at[8]], words[at[9]], words[at[10]], words[at[11]]);"
             "    found[i] = a | b << 11 | c << 21;"
             "}",
             width, wave_size, EXPANDED_TEXT(SHARED_INDICES));
    uint32_t expected[128][4] = {0};
    for (uint32_t i = 0; i < 4 * width; i++) {
        uint32_t x = i % width, y = i / width, at[] = {SHARED_INDICES}, shifts[] = {0, 11, 21};
        for (uint32_t n = 0; n < COUNT_OF(at); n++)
            expected[i][n % 4] |= (at[n] < 256 ? 7 * at[n] + 1 : 0) << shifts[n / 4];
    }
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint32_t found[128][4] = {0};
        device.wave_size = wave_size;
        run_compute(&(compute_job){{text}, {BUFFER_OF(found)}, .device = device});
        cr_expect_arr_eq(found, expected, sizeof found, "width %u, subgroups of %u, variant %zu",
                         width, wave_size, variant);
    }
}

// Widths that are multiples of a vector have known strides, and the last index passes the end.
Test(native, shared_memory_is_loaded_at_every_stride) {
    static const uint32_t widths[] = {3, 8, 12, 16, 24, 32};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        expect_shared_loads(widths[i], 0);
}

Test(native, shared_memory_is_loaded_by_batches_shorter_than_a_vector) {
    for (uint32_t wave_size = 4; wave_size <= 16; wave_size *= 2)
        expect_shared_loads(16, wave_size);
}

// Dividends next to a multiple of the divisor, and the largest, are where a reciprocal would fail
// first.
Test(native, division_by_literals_is_exact) {
    enum { DIVISORS = 48, DIVIDENDS = 64 };
    static struct {
        uint64_t dividend, longs[4];
        uint32_t words[4];
    } rows[DIVISORS][DIVIDENDS];
    uint64_t divisors[DIVISORS] = {2,         3,          7,         10,
                                   641,       1u << 31,   INT32_MAX, UINT32_MAX,
                                   INT64_MAX, 1ull << 63, UINT64_MAX},
             seed = 1;
    rig *texts = rig_open(NULL);
    text_buffer source = {0};
    text_format(
        &texts->memory, &source,
        "struct Row { uint64_t a, longs[4]; uint words[4]; }; RWStructuredBuffer<Row> rows;\n"
        "#define DIVIDE(at, b) { uint64_t a = rows[at].a; Row row = {a, a / b, a %% b, int64_t(a) "
        "/ int64_t(b), "
        "int64_t(a) %% int64_t(b), uint(a) / uint(b), uint(a) %% uint(b), int(a) / int(b), int(a) "
        "%% int(b)}; rows[at] = row; }\n"
        "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {\n");
    for (uint32_t i = 0; i < DIVISORS; i++) {
        divisors[i] = divisors[i] ? divisors[i] : of_any_size(&seed) | 2;
        text_format(&texts->memory, &source, "DIVIDE(id + %u, %" PRIu64 "ull)\n", i * DIVIDENDS,
                    divisors[i]);
        for (uint32_t k = 0; k < DIVIDENDS; k++) {
            uint64_t top = k % 2 ? UINT64_MAX : UINT32_MAX, by = MAX(divisors[i] & top, 1);
            rows[i][k].dividend =
                (k < 16 ? top >> k / 8 : of_any_size(&seed) & top) / by * by + k / 2 % 4 - 2;
        }
    }
    text_format(&texts->memory, &source, "}");
    run_compute(&(compute_job){
        {source.items}, {BUFFER_OF(rows)}, .device = {.threads = 1, .poison = true}});
    rig_close(texts);
    for (uint32_t at = 0; at < DIVISORS * DIVIDENDS; at++) {
        const __typeof__(**rows) *row = &rows[at / DIVIDENDS][at % DIVIDENDS];
        uint64_t a = row->dividend, b = divisors[at / DIVIDENDS];
        __int128_t long_a = (int64_t)a, word_a = (int32_t)a;
        const uint64_t longs[] = {a / b, a % b, long_a / (int64_t)b, long_a % (int64_t)b};
        cr_assert_arr_eq(row->longs, longs, sizeof longs, "%" PRIu64 " by %" PRIu64, a, b);
        if (!(uint32_t)b)
            continue;
        const uint32_t words[] = {(uint32_t)a / (uint32_t)b, (uint32_t)a % (uint32_t)b,
                                  word_a / (int32_t)b, word_a % (int32_t)b};
        cr_assert_arr_eq(row->words, words, sizeof words, "%u by %u", (uint32_t)a, (uint32_t)b);
    }
}

#if defined(__x86_64__)
typedef struct mappings {
    int executable, writable_too; // of those that no file backs
} mappings;

static mappings count_mappings(void) {
    mappings found = {0};
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert(maps);
    for (char line[4096], rights[5], path[2]; fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%*s %4s %*s %*s %*s %1s", rights, path) == 1 && rights[2] == 'x') {
            found.executable++;
            found.writable_too += rights[1] == 'w';
        }
    }
    fclose(maps);
    return found;
}

// Runs so many batches of a shader and checks their results. Returns what was mapped for it.
static mappings run_batches(uint32_t batches, shale_device_desc device) {
    mappings before = count_mappings();
    rig *bench = rig_open(&device);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){"RWStructuredBuffer<uint> words;"
                             "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
                             "    words[id] = (id * id ^ id >> 3) * 77 + id;"
                             "}"});
    uint32_t count = 64 * batches, wrong = 0;
    shale_binding words = {.buffer = {rig_buffer(bench, NULL, count * sizeof(uint32_t))}};
    shale_dispatch(bench->commands, &(shale_dispatch_desc){pipeline, {&words, 1}, {batches, 1, 1}});
    rig_submit(bench);
    const uint32_t *got = rig_read_buffer(bench, words.buffer.buffer);
    for (uint32_t id = 0; id < count; id++)
        wrong += got[id] != (id * id ^ id >> 3) * 77 + id;
    cr_expect_eq(wrong, 0);
    mappings during = count_mappings();
    rig_close(bench);
    cr_expect_eq(count_mappings().executable, before.executable);
    return (mappings){during.executable - before.executable,
                      during.writable_too - before.writable_too};
}

enum { FEW_BATCHES = 100, MANY_BATCHES = 20000 };

Test(native, only_a_hot_shader_gets_code_and_that_is_never_writable) {
    mappings hot = run_batches(MANY_BATCHES, (shale_device_desc){.threads = 3});
    cr_expect_eq(hot.executable, isa_best() != ISA_PORTABLE);
    cr_expect_eq(hot.writable_too, 0);
    cr_expect_eq(run_batches(FEW_BATCHES, (shale_device_desc){0}).executable, 0);
    cr_expect_eq(run_batches(MANY_BATCHES, (shale_device_desc){.no_native = true}).executable, 0);
}

// The counter's turn ends at a place in the bytecode, so that must move with the batch.
Test(native, a_batch_moves_to_generated_code_in_a_long_loop) {
    enum { GROUPS = 4, COUNT = 64 * GROUPS, ITERATIONS = 20000, WAVE = 32 };
    mappings before = count_mappings();
    rig *bench = rig_open(&(shale_device_desc){.threads = 2});
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){"RWStructuredBuffer<uint> words, counter;"
                             "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) {"
                             "    uint x = id, first, second;"
                             "    for (uint i = 0; i < 20000 + id; i++) x = (x ^ x >> 3) * 77 + i;"
                             "    InterlockedAdd(counter[0], 1, first);"
                             "    InterlockedAdd(counter[0], 1, second);"
                             "    words[id] = x + first * second;"
                             "}"});
    shale_binding buffers[] = {
        {.buffer = {rig_buffer(bench, NULL, COUNT * sizeof(uint32_t))}},
        {.binding = 1, .buffer = {rig_buffer(bench, NULL, sizeof(uint32_t))}}};
    shale_dispatch(bench->commands, &(shale_dispatch_desc){pipeline, {buffers, 2}, {GROUPS, 1, 1}});
    rig_submit(bench);
    const uint32_t *got = rig_read_buffer(bench, buffers[0].buffer.buffer);
    for (uint32_t id = 0; id < COUNT; id++) {
        uint32_t x = id, first = id / WAVE * 2 * WAVE + id % WAVE;
        for (uint32_t i = 0; i < ITERATIONS + id; i++)
            x = (x ^ x >> 3) * 77 + i;
        cr_assert_eq(got[id], x + first * (first + WAVE), "%u", id);
    }
    cr_expect_eq(count_mappings().executable - before.executable, isa_best() != ISA_PORTABLE);
    rig_close(bench);
}

// Each test has a process of its own.
Test(native, a_shader_is_interpreted_where_executable_memory_is_denied) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    cr_assert_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    cr_assert_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    cr_expect_eq(run_batches(MANY_BATCHES, (shale_device_desc){0}).executable, 0);
}
#endif
