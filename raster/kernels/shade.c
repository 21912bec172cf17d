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
    enum { QUAD_SHIFT = QUEUED_PIXEL_SHIFT + 2, TILE_QUADS = TILE_BLOCKS * BATCH_QUADS };
    const uint32_t *entries = fragments->entries;
    uint8_t taken[TILE_QUADS];
    UNROLLED
    for (int quad = 0; quad < BATCH_QUADS; quad++)
        taken[(entries[quad] >> QUAD_SHIFT) % TILE_QUADS] = 0;
    UNROLLED
    for (uint32_t quad = 0; quad < BATCH_QUADS; quad++) {
        uint8_t *earlier = &taken[(entries[quad] >> QUAD_SHIFT) % TILE_QUADS],
                pixels = alive >> quad * QUAD_LANES & QUEUED_COVERAGE;
        if (quad && *earlier & pixels)
            return alive & first_lanes(quad * QUAD_LANES);
        *earlier |= pixels;
    }
    return alive;
}

// Takes the first lanes from `alive` that can go together, and returns those that pass.
ALWAYS_INLINE uint64_t take_passing(tile *work, const batch *fragments, uint32_t sample,
                                    uint64_t *alive) {
    const output_plan *plan = work->shaded->plan;
    uint64_t now = plan->has_order && fragments->sharing == SPREAD_QUAD
                       ? before_overlap(fragments, *alive)
                       : *alive;
    *alive &= ~now;
    if (plan->tests_late)
        now = raster_test(work, fragments, sample, work->shader->ports[OUT_FRAG_DEPTH], now);
    if (UNLIKELY(plan->counts_late))
        work->counted.late_samples += (uint64_t)__builtin_popcountll(now);
    if (UNLIKELY(plan->is_traced))
        raster_trace_merge(work, fragments, sample, now);
    return now;
}

// `shaded` is one sample or ALL_SAMPLES.
ALWAYS_INLINE void feed_shader(tile *work, const batch *fragments, uint32_t shaded,
                               uint64_t alive) {
    stage_machine *shader = work->shader;
    set_active(shader,
               work->shaded->plan->needs_quads ? quads_with(alive) * QUEUED_COVERAGE : alive);
    if (shader->ports[IN_HELPER])
        batch_from_bits(shader->ports[IN_HELPER], ~alive);
    if (UNLIKELY(shader->ports[IN_UNCOVERED]))
        batch_from_bits(shader->ports[IN_UNCOVERED], ~alive);
    raster_fill_inputs(work, fragments, shaded);
}

ALWAYS_INLINE void run_shader(tile *work, const batch *fragments, uint32_t shaded, uint64_t alive) {
    feed_shader(work, fragments, shaded, alive);
    stage_machine_run(work->self, work->shader);
}

void raster_feed_shader(tile *work, const batch *fragments) {
    feed_shader(work, fragments, ALL_SAMPLES, fragments->alive);
}

// `any_alive` has the lanes in which any of `samples` is.
static void finish_samples(tile *work, const batch *fragments, uint32_t samples,
                           uint64_t any_alive) {
    const output_plan *plan = work->shaded->plan;
    const stage_machine *shader = work->shader;
    if (UNLIKELY(plan->fades_alpha))
        raster_fade_alpha(work, fragments);
    if (UNLIKELY(work->traced) && shader->ports[OUT_DISCARDED])
        raster_trace_fate(work, fragments,
                          any_alive & batch_mask_bits(shader->ports[OUT_DISCARDED]),
                          SHALE_FATE_DISCARDED, NULL);
    uint64_t alive[SHALE_MAX_SAMPLES], passed[SHALE_MAX_SAMPLES];
    uint32_t unfinished = 0;
    for (uint64_t left = samples; left;) {
        uint32_t sample = take_lowest(&left);
        alive[sample] =
            samples == 1u << sample ? any_alive : lanes_with(fragments->samples, 1u << sample);
        if (plan->drops_samples)
            alive[sample] &= surviving_lanes(work, sample);
        unfinished |= (uint32_t)(alive[sample] != 0) << sample;
    }
    while (unfinished) {
        uint32_t merged = 0;
        for (uint64_t left = unfinished; left;) {
            uint32_t sample = take_lowest(&left);
            passed[sample] = take_passing(work, fragments, sample, &alive[sample]);
            merged |= (uint32_t)(passed[sample] != 0) << sample;
            unfinished ^= (uint32_t)(alive[sample] == 0) << sample;
        }
        if (merged)
            raster_merge(work, fragments, merged, passed);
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

static bool fills_block(const batch *fragments, uint32_t samples) {
    if (fragments->form != FORM_BLOCK || fragments->alive != UINT64_MAX)
        return false;
    if (!fragments->samples)
        return true;
    vu32 missing = {0};
    ACROSS_BATCH (v)
        missing |= ~VU32(fragments->samples)[v];
    return !mask_bits((missing & samples) != 0);
}

static void shade_together(tile *work, const batch *fragments) {
    const output_plan *plan = work->shaded->plan;
    if (plan->finish != FINISH_EACH_SAMPLE && fills_block(fragments, plan->enabled_samples)) {
        run_shader(work, fragments, ALL_SAMPLES, UINT64_MAX);
        raster_merge_block(work, fragments);
    } else if (plan->finish == FINISH_BY_MERGING && plan->enabled_samples == 1 &&
               !(plan->has_order && fragments->sharing == SPREAD_QUAD)) {
        run_shader(work, fragments, ALL_SAMPLES, fragments->alive);
        raster_merge(work, fragments, 1, &fragments->alive);
    } else if (plan->finish == FINISH_BY_REPLACING && fragments->form == FORM_QUADS) {
        run_shader(work, fragments, ALL_SAMPLES, fragments->alive);
        raster_replace_samples(work, fragments);
    } else if (!plan->per_sample) {
        shade_samples(work, fragments, ALL_SAMPLES);
    } else {
        for (uint32_t sample = 0; sample < work->current->samples; sample++)
            shade_samples(work, fragments, sample);
    }
}

// Fragments of one pixel must each see what the last one stored. So must helpers, if they are read.
__attribute__((noinline)) static void shade_apart(tile *work, const batch *fragments) {
    uint64_t left = fragments->alive;
    if (work->shaded->plan->needs_quads)
        left = quads_with(left) * QUEUED_COVERAGE;
    for (uint64_t now; left; left &= ~now) {
        now = before_overlap(fragments, left);
        lanes samples;
        batch part = batch_within(fragments, quads_with(now) * QUEUED_COVERAGE, &samples);
        shade_together(work, &part);
    }
}

void raster_shade(tile *work, const batch *fragments) {
    if (UNLIKELY(work->shaded->plan->shades_apart) && fragments->sharing == SPREAD_QUAD)
        shade_apart(work, fragments);
    else
        shade_together(work, fragments);
}
