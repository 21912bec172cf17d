// Subgroup operations at every size, among a scattered set of active lanes, against plain loops.
#include "support/support.h"

#include <stdlib.h>

enum { INVOCATIONS = 100 };

// One invocation's view of its subgroup.
typedef struct wave {
    const uint32_t *x;
    uint64_t active;
    uint32_t lane, size, index;
} wave;

static uint64_t below(uint32_t lane) {
    return lane >= 64 ? UINT64_MAX : ((uint64_t)1 << lane) - 1;
}

static uint32_t at(const wave *w, uint32_t lane) {
    return lane < w->size && w->active >> lane & 1 ? w->x[lane] : 0;
}

static uint32_t sum(const wave *w, uint32_t first, uint32_t end) {
    uint32_t total = 0;
    for (uint32_t lane = first; lane < end; lane++)
        total += at(w, lane);
    return total;
}

static uint64_t where_odd(const wave *w) {
    uint64_t bits = 0;
    for (uint32_t lane = 0; lane < w->size; lane++)
        bits |= (uint64_t)(at(w, lane) & 1) << lane;
    return bits;
}

// Of the lanes before this one whose value has the same parity.
static uint32_t sum_of_like_before(const wave *w) {
    uint32_t total = 0;
    for (uint32_t lane = 0; lane < w->lane; lane++)
        total += at(w, lane) % 2 == w->x[w->lane] % 2 ? at(w, lane) : 0;
    return total;
}

static uint32_t first_lane(const wave *w) {
    return (uint32_t)__builtin_ctzll(w->active);
}

// Of the values as signed bytes, in the lanes before this one.
static uint32_t least_byte_before(const wave *w) {
    int least = INT8_MAX;
    for (uint32_t lane = 0; lane < w->lane; lane++)
        if (w->active >> lane & 1)
            least = MIN(least, (int)(w->x[lane] ^ 0x80) - 0x80);
    return (uint32_t)least;
}

// ROW(GLSL, C), where x is below 256 and `odd` is the ballot of the lanes where it is odd.
#define ROWS(ROW)                                                                          \
    ROW("gl_SubgroupSize", w->size)                                                        \
    ROW("gl_SubgroupInvocationID", w->lane)                                                \
    ROW("gl_SubgroupID", w->index)                                                         \
    ROW("gl_NumSubgroups", divide_up(INVOCATIONS, w->size))                                \
    ROW("gl_SubgroupGtMask.x", below(w->size) & ~below(w->lane + 1))                       \
    ROW("gl_SubgroupLeMask.y", below(w->lane + 1) >> 32)                                   \
    ROW("subgroupElect()", w->lane == first_lane(w))                                       \
    ROW("subgroupAll(x % 2 == 1)", where_odd(w) == w->active)                              \
    ROW("subgroupAny(x % 2 == 1)", where_odd(w) != 0)                                      \
    ROW("subgroupAllEqual(dvec2(1, x % 2))", !where_odd(w) || where_odd(w) == w->active)   \
    ROW("odd.x", where_odd(w))                                                             \
    ROW("odd.y", where_odd(w) >> 32)                                                       \
    ROW("subgroupInverseBallot(odd)", w->x[w->lane] & 1)                                   \
    ROW("subgroupBallotBitExtract(odd, 3)", at(w, 3) & 1)                                  \
    ROW("subgroupBallotExclusiveBitCount(odd)",                                            \
        __builtin_popcountll(where_odd(w) & below(w->lane)))                               \
    ROW("subgroupBallotFindMSB(subgroupBallot(true))", 63 - __builtin_clzll(w->active))    \
    ROW("subgroupBroadcastFirst(x)", w->x[first_lane(w)])                                  \
    ROW("subgroupShuffle(x, x % 8)", at(w, w->x[w->lane] % 8))                             \
    ROW("subgroupShuffleXor(x, 5)", at(w, w->lane ^ 5))                                    \
    ROW("subgroupShuffleUp(x, 2)", at(w, w->lane - 2))                                     \
    ROW("subgroupShuffleDown(x, 2)", at(w, w->lane + 2))                                   \
    ROW("subgroupQuadBroadcast(x, 2)", at(w, (w->lane & ~3u) + 2))                         \
    ROW("subgroupQuadSwapVertical(x)", at(w, w->lane ^ 2))                                 \
    ROW("subgroupAdd(float(x))", sum(w, 0, w->size))                                       \
    ROW("subgroupInclusiveAdd(uint64_t(x) << 31) >> 31", sum(w, 0, w->lane + 1))           \
    ROW("subgroupExclusiveAdd(uint64_t(x) << 30) >> 30", sum(w, 0, w->lane))               \
    ROW("subgroupExclusiveAdd(double(x))", sum(w, 0, w->lane))                             \
    ROW("subgroupClusteredAdd(float16_t(x), 4)", sum(w, w->lane & ~3u, (w->lane | 3) + 1)) \
    ROW("int(subgroupExclusiveMin(int8_t(x)))", least_byte_before(w))                      \
    ROW("subgroupPartitionNV(x % 2).x",                                                    \
        w->x[w->lane] % 2 ? where_odd(w) : w->active ^ where_odd(w))                       \
    ROW("subgroupPartitionedExclusiveAddNV(float(x), subgroupPartitionNV(x % 2))",         \
        sum_of_like_before(w))                                                             \
    ROW("ballotARB(x % 2 == 1) >> 32", where_odd(w) >> 32)                                 \
    ROW("readFirstInvocationARB(x)", w->x[first_lane(w)])                                  \
    ROW("readInvocationARB(x, 3)", at(w, 3))                                               \
    ROW("anyInvocationARB(x % 2 == 1)", where_odd(w) != 0)                                 \
    ROW("allInvocationsARB(x % 2 == 1)", where_odd(w) == w->active)                        \
    ROW("allInvocationsEqualARB(x % 2 == 1)", !where_odd(w) || where_odd(w) == w->active)  \
    ROW("subgroupXor(x % 2 == 1)", __builtin_parityll(where_odd(w)))

#define STATEMENT(glsl, c) "results[next++] = uint(" glsl ");\n"
#define NAME(glsl, c) glsl,
#define WANTED(glsl, c) (uint32_t)(c),

static const char *const names[] = {ROWS(NAME)};

static const char SHADER[] = "#version 460\n"
                             "#extension GL_ARB_shader_ballot : enable\n"
                             "#extension GL_ARB_shader_group_vote : enable\n"
                             "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                             "#extension GL_EXT_shader_subgroup_extended_types_int8 : enable\n"
                             "#extension GL_EXT_shader_subgroup_extended_types_int64 : enable\n"
                             "#extension GL_EXT_shader_subgroup_extended_types_float16 : enable\n"
                             "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
                             "#extension GL_KHR_shader_subgroup_ballot : enable\n"
                             "#extension GL_KHR_shader_subgroup_clustered : enable\n"
                             "#extension GL_KHR_shader_subgroup_quad : enable\n"
                             "#extension GL_KHR_shader_subgroup_shuffle : enable\n"
                             "#extension GL_KHR_shader_subgroup_shuffle_relative : enable\n"
                             "#extension GL_KHR_shader_subgroup_vote : enable\n"
                             "#extension GL_NV_shader_subgroup_partitioned : enable\n"
                             "layout(local_size_x = 100) in;\n"
                             "layout(binding = 0) buffer Inputs { uint inputs[]; };\n"
                             "layout(binding = 1) buffer Results { uint results[]; };\n"
                             "void main() { uint id = gl_LocalInvocationIndex, x = inputs[id];\n"
                             "uint next = id * (results.length() / 100);\n"
                             "if (x % 3 == 0) return;\n"
                             "uvec4 odd = subgroupBallot(x % 2 == 1);\n" ROWS(STATEMENT) "}";

static void check_invocation(const uint32_t *inputs, uint32_t id, uint32_t size,
                             const uint32_t *got) {
    uint32_t first = id - id % size;
    wave own = {inputs + first, 0, id % size, size, id / size};
    for (uint32_t lane = 0; lane < size && first + lane < INVOCATIONS; lane++)
        own.active |= (uint64_t)(own.x[lane] % 3 != 0) << lane;
    const wave *w = &own;
    const uint32_t wanted[] = {ROWS(WANTED)};
    for (size_t row = 0; row < COUNT_OF(wanted); row++)
        if (got[row] != wanted[row])
            cr_assert_fail("%s in invocation %u at size %u: got %#x, want %#x", names[row], id,
                           size, got[row], wanted[row]);
}

Test(subgroups, operations_see_the_active_lanes_of_their_own_subgroup) {
    unsigned short seed[3] = {7, 8, 9};
    for (uint32_t size = 4; size <= 64; size *= 2) {
        uint32_t inputs[INVOCATIONS], results[INVOCATIONS][COUNT_OF(names)] = {0};
        for (uint32_t id = 0; id < INVOCATIONS; id++)
            inputs[id] = (uint32_t)nrand48(seed) % 256;
        run_compute(&(compute_job){
            {.glsl = SHADER}, {BUFFER_OF(inputs), BUFFER_OF(results)}, .device.wave_size = size});
        for (uint32_t id = 0; id < INVOCATIONS; id++)
            if (inputs[id] % 3 != 0)
                check_invocation(inputs, id, size, results[id]);
    }
}
