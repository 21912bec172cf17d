// Takes a batch through the pixel shader, the late tests and the merge.
#include "raster/kernels/rows.h"

void raster_begin_block(const tile *work, uint32_t slot, uint32_t block, batch *made) {
    made->form = FORM_BLOCK;
    made->sharing = SPREAD_BATCH;
    made->alive = UINT64_MAX;
    made->samples = made->rates = NULL;
    made->block = block;
    made->slot = slot;
    made->rows = &work->slot_rows[slot];
    ACROSS_BATCH (v) {
        VI32(&made->at[0])[v] = lane_places(v, 0) * SUBPIXELS + block_corner(block, 0) * SUBPIXELS;
        VI32(&made->at[1])[v] = lane_places(v, 1) * SUBPIXELS + block_corner(block, 1) * SUBPIXELS;
    }
}

// The lanes in which the shader's outputs leave a sample covered.
static uint64_t surviving_lanes(const tile *work, uint32_t sample) {
    const stage_machine *shader = work->shader;
    const raster_pipeline *pipeline = work->shaded->pipeline;
    uint64_t alive = UINT64_MAX;
    if (shader->ports[OUT_DISCARDED])
        alive &= ~batch_signs(VI32(shader->ports[OUT_DISCARDED]));
    if (shader->ports[OUT_SAMPLE_MASK])
        alive &= lanes_with(shader->ports[OUT_SAMPLE_MASK], 1u << sample);
    if (pipeline->state->multisample.alpha_to_coverage) {
        const lanes *alpha =
            pipeline->plan.fades_alpha
                ? &work->faded_alpha
                : stage_machine_register(shader, pipeline->shaders->colors[0][ALPHA_CHANNEL]);
        uint64_t opaque = 0;
        for (int v = 0; alpha && v < BATCH_VECTORS; v++) {
            vi32 kept = vi32_rounded(vf32_saturate(VF32(alpha)[v]) * (float)work->current->samples);
            opaque |= in_batch(mask_bits(kept > (int32_t)sample), v);
        }
        alive &= opaque;
    }
    return alive;
}

// The first lanes of `alive`, up to a quad that shares a pixel with an earlier one.
static uint64_t before_overlap(const batch *fragments, uint64_t alive) {
    for (uint32_t later = 1; later < BATCH_QUADS; later++) {
        uint32_t place = fragments->entries[later] & QUEUED_PIXEL << QUEUED_PIXEL_SHIFT, same = 0;
        UNROLLED
        for (int v = 0; v < BATCH_QUADS / VECTOR_LANES; v++) {
            vu32 places = ((const vu32 *)fragments->entries)[v] & QUEUED_PIXEL
                                                                      << QUEUED_PIXEL_SHIFT;
            same |= mask_bits(places == place) << v * VECTOR_LANES;
        }
        for (uint64_t left = same & ((1u << later) - 1); left;)
            if (alive >> take_lowest(&left) * QUAD_LANES & alive >> later * QUAD_LANES &
                QUEUED_COVERAGE)
                return alive & first_lanes(later * QUAD_LANES);
    }
    return alive;
}

ALWAYS_INLINE void finish_sample(tile *work, const batch *fragments, uint32_t sample,
                                 uint64_t alive) {
    const output_plan *plan = work->shaded->plan;
    bool may_overlap = plan->has_order && fragments->sharing == SPREAD_QUAD;
    while (alive) {
        uint64_t now = may_overlap ? before_overlap(fragments, alive) : alive;
        alive &= ~now;
        if (plan->tests_late)
            now = raster_test(work, fragments, sample, work->shader->ports[OUT_FRAG_DEPTH], now);
        if (UNLIKELY(plan->counts_late))
            work->counted.late_samples += (uint64_t)__builtin_popcountll(now);
        if (UNLIKELY(plan->is_traced))
            raster_trace_merge(work, fragments, sample, now);
        if (now)
            raster_merge(work, fragments, sample, now);
    }
}

// `shaded` is one sample or ALL_SAMPLES.
ALWAYS_INLINE void run_shader(tile *work, const batch *fragments, uint32_t shaded, uint64_t alive) {
    stage_machine *shader = work->shader;
    set_active(shader,
               work->shaded->plan->needs_quads ? quads_with(alive) * QUEUED_COVERAGE : alive);
    if (shader->ports[IN_HELPER])
        batch_from_bits(shader->ports[IN_HELPER], ~alive);
    if (UNLIKELY(shader->ports[IN_UNCOVERED]))
        batch_from_bits(shader->ports[IN_UNCOVERED], ~alive);
    raster_fill_inputs(work, fragments, shaded);
    stage_machine_run(work->self, shader);
}

// `alive` has the lanes in which any of `samples` is.
ALWAYS_INLINE void finish_samples(tile *work, const batch *fragments, uint32_t samples,
                                  uint64_t alive) {
    const output_plan *plan = work->shaded->plan;
    const stage_machine *shader = work->shader;
    if (UNLIKELY(plan->fades_alpha))
        raster_fade_alpha(work, fragments);
    if (UNLIKELY(work->traced) && shader->ports[OUT_DISCARDED])
        raster_trace_fate(work, fragments, alive & batch_mask_bits(shader->ports[OUT_DISCARDED]),
                          SHALE_FATE_DISCARDED, NULL);
    for (uint64_t left = samples; left;) {
        uint32_t sample = take_lowest(&left);
        if (samples != 1u << sample)
            alive = lanes_with(fragments->samples, 1u << sample);
        finish_sample(work, fragments, sample,
                      plan->drops_samples ? alive & surviving_lanes(work, sample) : alive);
    }
}

void raster_run_shader(tile *work, const batch *fragments) {
    run_shader(work, fragments, ALL_SAMPLES, fragments->alive);
}

void raster_finish_shading(tile *work, const batch *fragments) {
    finish_samples(work, fragments, work->shaded->plan->enabled_samples, fragments->alive);
}

static void shade_samples(tile *work, const batch *fragments, uint32_t shaded) {
    uint32_t samples = shaded == ALL_SAMPLES ? work->shaded->plan->enabled_samples : 1u << shaded;
    uint64_t alive =
        fragments->samples ? lanes_with(fragments->samples, samples) : fragments->alive;
    if (!alive)
        return;
    run_shader(work, fragments, shaded, alive);
    finish_samples(work, fragments, samples, alive);
}

void raster_shade(tile *work, const batch *fragments) {
    if (!work->shaded->plan->per_sample)
        shade_samples(work, fragments, ALL_SAMPLES);
    else
        for (uint32_t sample = 0; sample < work->current->samples; sample++)
            shade_samples(work, fragments, sample);
}
