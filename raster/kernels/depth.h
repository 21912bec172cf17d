// What the depth and stencil tests are made of.
#pragma once

#include "image/kernels/channel.h"
#include "raster/kernels/rows.h"

// How a draw's depths come to be stored.
typedef struct depth_scale {
    float low, high;
    uint32_t code_bits; // of normalized depth; 0 for a float
} depth_scale;

ALWAYS_INLINE depth_scale depth_scale_of(const tile *work) {
    shale_channel channel =
        work->current->attachments[DEPTH_ATTACHMENT].format->channels[SHALE_DEPTH_CHANNEL];
    float low = work->view->depth_low, high = work->view->depth_high;
    if (channel.type != SHALE_CHANNEL_UNORM)
        return (depth_scale){low, high};
    return (depth_scale){MIN(MAX(low, 0), 1), MIN(MAX(high, 0), 1), channel.bits};
}

// The part of a primitive's planes that gives its depth, or of one primitive's in each lane.
typedef struct depth_plane {
    vi32 center[2];
    vf32 z, by[2], bias;
} depth_plane;

ALWAYS_INLINE depth_plane load_depth_plane(spread sharing, const row_sources *rows, int v) {
    vf32 center[ROW_WORDS], z[ROW_WORDS];
    load_row(sharing, rows, v, PLANES, B1_ROW, center);
    load_row(sharing, rows, v, PLANES, Z_ROW, z);
    return (depth_plane){{(vi32)center[0], (vi32)center[1]}, z[0], {z[1], z[2]}, z[3]};
}

ALWAYS_INLINE depth_plane depth_plane_of(const planes *plane) {
    return load_depth_plane(SPREAD_BATCH, &(row_sources){.of[PLANES] = (const char *)plane}, 0);
}

// `at` is in subpixels from the centre of the tile's first pixel.
ALWAYS_INLINE vf32 depth_at(const depth_plane *plane, const vi32 at[2]) {
    const vf32 offset[] = {vf32_from_i32(at[0] + plane->center[0]),
                           vf32_from_i32(at[1] + plane->center[1])};
    return plane_at(plane->z, plane->by[0], plane->by[1], offset);
}

ALWAYS_INLINE vf32 biased_and_clamped(depth_scale scale, const depth_plane *plane, vf32 depth) {
    return clamped(depth + plane->bias, scale.low, scale.high);
}

// For a depth from 0 to 1. If its code is sure to be small, adding 2^23 leaves that in the low
// bits.
ALWAYS_INLINE vi32 depth_code(vf32 depth, uint32_t bits) {
#if defined(__FMA__)
    if (bits == 16)
        return (vi32)X86(fmadd_ps)(depth, vf32_splat(UINT16_MAX), vf32_splat(0x1p23f)) & UINT16_MAX;
#endif
    return (vi32)unorm_from_depth(depth, bits);
}

// Compares codes of up to 24 bits with no branch: each comparison takes one range of differences,
// which may wrap around.
ALWAYS_INLINE vi32 code_fails(shale_compare_op op, vi32 incoming_less_stored) {
    enum { FAR = 1 << 25 };
#define RANGE(first, last) \
    { 0x80000000u - (uint32_t)(first), 0x80000000u + (uint32_t)((last) - (first)) }
    static const struct {
        uint32_t shift, limit;
    } ranges[] = {
        [SHALE_COMPARE_DEFAULT] = RANGE(FAR, FAR),   [SHALE_COMPARE_NEVER] = RANGE(FAR, FAR),
        [SHALE_COMPARE_LESS] = RANGE(-FAR, -1),      [SHALE_COMPARE_EQUAL] = RANGE(0, 0),
        [SHALE_COMPARE_LESS_EQUAL] = RANGE(-FAR, 0), [SHALE_COMPARE_GREATER] = RANGE(1, FAR),
        [SHALE_COMPARE_NOT_EQUAL] = RANGE(1, -1),    [SHALE_COMPARE_GREATER_EQUAL] = RANGE(0, FAR),
        [SHALE_COMPARE_ALWAYS] = RANGE(-FAR, FAR),
    };
#undef RANGE
    return (vi32)((vu32)incoming_less_stored + ranges[op].shift) > (int32_t)ranges[op].limit;
}

// Some vectors of stencils, whose lanes show one face. Masks have as many vectors, and are set in
// the lanes that are dead.
typedef struct stencil_test {
    const shale_stencil_face *face;
    int count;
    vu32 *words;            // that hold the stencil,
    uint32_t shift;         // from this bit on
    const vu32 *references; // that the shader exports, or NULL
} stencil_test;

ALWAYS_INLINE vu32 stencil_reference(const stencil_test *test, shale_stencil_face face, int v) {
    return test->references ? test->references[v] : (vu32){0} + face.reference;
}

// Adds the lanes that fail to `dead`.
ALWAYS_INLINE void test_stencil(const stencil_test *test, vi32 *dead) {
    const shale_stencil_face face = *test->face;
    if (face.compare == SHALE_COMPARE_ALWAYS)
        return;
    uint32_t seen = (uint8_t)~face.ignored_bits;
    UNROLLED
    for (int v = 0; v < test->count; v++)
        dead[v] |= code_fails(face.compare, (vi32)(stencil_reference(test, face, v) & seen) -
                                                (vi32)(test->words[v] >> test->shift & seen));
}

// Changes the lanes that are dead `later`, but not `earlier`. NULL stands for all.
ALWAYS_INLINE void apply_stencil(const stencil_test *test, shale_stencil_op op, const vi32 *earlier,
                                 const vi32 *later) {
    // An operation flips bits and adds, and then saturates or wraps.
    static const struct stencil_step {
        int32_t flipped, added, least, most;
    } steps[SHALE_STENCIL_OP_COUNT] = {
        [SHALE_STENCIL_INCREMENT_AND_CLAMP] = {0, 1, 0, UINT8_MAX},
        [SHALE_STENCIL_DECREMENT_AND_CLAMP] = {0, -1, 0, UINT8_MAX},
        [SHALE_STENCIL_INVERT] = {UINT8_MAX, 0, 0, UINT8_MAX},
        [SHALE_STENCIL_INCREMENT_AND_WRAP] = {0, 1, 0, UINT8_MAX + 1},
        [SHALE_STENCIL_DECREMENT_AND_WRAP] = {0, -1, -1, UINT8_MAX},
    };
    if (op == SHALE_STENCIL_KEEP)
        return;
    const shale_stencil_face face = *test->face;
    const struct stencil_step step = steps[op];
    const uint32_t written = (uint32_t)(uint8_t)~face.protected_bits << test->shift;
    for (int v = 0; v < test->count; v++) {
        vu32 word = test->words[v], after;
        if (op == SHALE_STENCIL_ZERO || op == SHALE_STENCIL_REPLACE) {
            after = stencil_reference(test, face, v) & -(uint32_t)(op == SHALE_STENCIL_REPLACE);
        } else {
            vi32 stepped = ((vi32)(word >> test->shift & UINT8_MAX) ^ step.flipped) + step.added;
            after =
                (vu32)vi32_min(vi32_max(stepped, vi32_splat(step.least)), vi32_splat(step.most));
        }
        vi32 changed = later ? later[v] & ~earlier[v] : ~earlier[v];
        test->words[v] = word ^ ((word ^ after << test->shift) & written & (vu32)changed);
    }
}

// The masks are those from before the tests, and from after each.
ALWAYS_INLINE void update_stencil(const stencil_test *test, const vi32 *before,
                                  const vi32 *after_stencil, const vi32 *after_depth) {
    apply_stencil(test, test->face->on_fail, before, after_stencil);
    apply_stencil(test, test->face->on_depth_fail, after_stencil, after_depth);
    apply_stencil(test, test->face->on_pass, after_depth, NULL);
}
