// The depth bounds, stencil and depth tests of any batch. plain.c has the common cases.
#include "raster/history.h"
#include "raster/kernels/depth.h"
#include "raster/kernels/texels.h"

// A batch's stored texels, and how it has fared so far.
typedef struct tested {
    batch_texels texels;
    const lanes *stored;
    const shale_format_info *format;
    uint64_t alive, depth_passes;
    uint64_t stencil_changes; // found only for a draw that is traced
} tested;

static void test_bounds(tested *state, const shale_depth_state *depth) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 stored =
            channel_decode(state->format->channels[SHALE_DEPTH_CHANNEL], VU32(state->stored)[v]);
        state->alive &=
            ~in_batch(mask_bits(~((stored >= depth->min_bound) & (stored <= depth->max_bound))), v);
    }
}

// `compare` and `is_coded` are constants if possible.
ALWAYS_INLINE uint64_t find_passes(depth_scale scale, shale_compare_op compare, bool is_coded,
                                   const lanes *depth, const lanes *texels, lanes *codes) {
    vi32 passes[BATCH_VECTORS];
    ACROSS_BATCH (v) {
        vf32 incoming = VF32(depth)[v];
        incoming = clamped((vf32)((vi32)incoming & ~vf32_is_nan(incoming)), scale.low, scale.high);
        vi32 code = is_coded ? depth_code(incoming, scale.code_bits) : (vi32)incoming;
        passes[v] = is_coded ? ~code_fails(compare, code - (vi32)(VU32(texels)[v] &
                                                                  largest_code(scale.code_bits)))
                             : compared(compare, incoming, VF32(texels)[v]);
        VI32(codes)[v] = code;
    }
    return batch_signs(passes);
}

static void test_depth(tested *state, const tile *work, const lanes *depth, lanes *codes) {
    const depth_scale scale = depth_scale_of(work);
    const shale_compare_op compare = work->draw->pipeline->state->depth.compare;
    const lanes *texels = state->stored;
    state->depth_passes = scale.code_bits ? find_passes(scale, compare, true, depth, texels, codes)
                          : compare == SHALE_COMPARE_LESS
                              ? find_passes(scale, SHALE_COMPARE_LESS, false, depth, texels, codes)
                              : find_passes(scale, compare, false, depth, texels, codes);
}

static void test_stencils(tested *state, const shale_stencil_state *stencil, const batch *fragments,
                          const lanes *references, bool is_traced) {
    shale_channel channel = state->format->channels[SHALE_STENCIL_CHANNEL];
    uint32_t word = channel.offset / 32, shift = channel.offset % 32;
    uint64_t passed = 0, faces_front = 0;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 row[ROW_WORDS];
        load_row(fragments->sharing, fragments->rows, v, PLANES, Q_ROW, row);
        faces_front |= in_batch(mask_bits((vi32)row[3]), v);
    }
    lanes updated = state->stored[word];
    for (int is_front = 0; is_front < 2; is_front++) {
        const stencil_test test = {is_front ? &stencil->front : &stencil->back, BATCH_VECTORS,
                                   VU32(&updated), shift, VU32(references)};
        uint64_t own = state->alive & (is_front ? faces_front : ~faces_front);
        if (!own)
            continue;
        lanes before, after_stencil, after_depth;
        batch_from_bits(&before, ~own);
        after_stencil = before;
        test_stencil(&test, VI32(&after_stencil));
        uint64_t passes = ~batch_signs(VI32(&after_stencil));
        batch_from_bits(&after_depth, ~(passes & state->depth_passes));
        update_stencil(&test, VI32(&before), VI32(&after_stencil), VI32(&after_depth));
        passed |= passes;
    }
    for (uint32_t lane = 0; UNLIKELY(is_traced) && lane < BATCH_LANES; lane++)
        state->stencil_changes |=
            state->alive & (uint64_t)(updated.u32[lane] != state->stored[word].u32[lane]) << lane;
    texels_write(&state->texels, word, &updated, (uint32_t)UINT8_MAX << shift, state->alive);
    state->alive &= passed;
}

uint64_t raster_test(tile *work, const batch *fragments, uint32_t sample, const lanes *depth,
                     uint64_t alive) {
    const output_plan *plan = work->draw->plan;
    const draw_state *wanted = work->draw->pipeline->state;
    tested state;
    texels_find(&state.texels, work, fragments, DEPTH_ATTACHMENT, sample);
    state.stored = texels_read(&state.texels);
    state.format = work->current->attachments[DEPTH_ATTACHMENT].format;
    state.alive = alive;
    state.depth_passes = UINT64_MAX;
    state.stencil_changes = 0;
    lanes codes;
    if (plan->tests_bounds)
        test_bounds(&state, &wanted->depth);
    if (plan->tests_depth) {
        if (!depth)
            raster_depth_at(work, fragments, sample, &codes);
        test_depth(&state, work, depth ? depth : &codes, &codes);
    }
    uint64_t in_bounds = state.alive;
    if (plan->tests_stencil)
        test_stencils(&state, &wanted->stencil, fragments,
                      plan->exports_stencil ? work->shader->ports[OUT_STENCIL_REFERENCE] : NULL,
                      plan->is_traced);
    if (UNLIKELY(work->traced))
        raster_trace_tests(
            work, fragments, sample, depth,
            (uint64_t[]){alive, in_bounds, state.alive, state.alive & state.depth_passes});
    state.alive &= state.depth_passes;
    if (UNLIKELY(state.stencil_changes))
        raster_trace_writes(work, work->draw, fragments, 1u << HISTORY_STENCIL, sample,
                            state.stencil_changes);
    if (UNLIKELY(plan->is_traced) && plan->writes_depth)
        raster_trace_writes(work, work->draw, fragments, 1u << DEPTH_ATTACHMENT, sample,
                            state.alive);
    if (plan->writes_depth)
        texels_write(&state.texels, 0, &codes,
                     largest_code(state.format->channels[SHALE_DEPTH_CHANNEL].bits), state.alive);
    return state.alive;
}
