// Merges the pixel shader's colours with the tile's, and encodes them after every fragment.
#include "image/codec.h"
#include "image/kernels/rgba.h"
#include "raster/kernels/texels.h"

const lanes raster_zeros = {0};

ALWAYS_INLINE void find_colors(const tile *work, const color_plan *plan, uint32_t output,
                               const lanes *colors[TEXEL_CHANNELS]) {
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        int32_t offset = work->shaded->pipeline->shaders->colors[output][c];
        colors[c] = offset == NO_REGISTER ? &raster_zeros
                                          : (const lanes *)(work->shader->registers + offset);
    }
    if (UNLIKELY(plan->fades_alpha) && output == plan->attachment)
        colors[ALPHA_CHANNEL] = &work->faded_alpha;
    if (plan->replaces_alpha)
        colors[ALPHA_CHANNEL] = &work->unit_alpha;
}

void raster_begin_merging(tile *work) {
    const output_plan *plan = work->shaded->plan;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        const color_plan *color = &plan->colors[i];
        const lanes **source = work->sources[i];
        find_colors(work, color, color->attachment, source);
        if (color->method == MERGE_BLEND) {
            find_colors(work, color, SECOND_SOURCE, work->second_sources);
            raster_begin_blending(work, i);
        }
        if (color->replaces_alpha)
            batch_fill(&work->unit_alpha, float_bits(1));
        if (color->swaps_red_and_blue) {
            const lanes *red = source[0];
            source[0] = source[2];
            source[2] = red;
        }
    }
}

// No product here is near enough to the flush threshold to change a byte, and no sum is negative.
ALWAYS_INLINE void blend_bytes(byte_blend factors, const lanes *const source[TEXEL_CHANNELS],
                               lanes *texels) {
    const vf32 one = vf32_splat(1);
    const vf32 *const channels[] = {VF32(source[0]), VF32(source[1]), VF32(source[2]),
                                    VF32(source[3])};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 alpha = vf32_saturate(channels[ALPHA_CHANNEL][v]);
        vf32 by_color = factors.color_by_alpha ? alpha : one,
             by_alpha = factors.alpha_by_alpha ? alpha : one;
        vf32 remaining = factors.fades_destination ? 1 - alpha : one;
        vu32 before = VU32(texels)[v];
        vi32 after[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            vf32 added =
                c == ALPHA_CHANNEL ? alpha * by_alpha : vf32_saturate(channels[c][v]) * by_color;
            vf32 kept = decode_byte(before, c) * remaining;
            vf32 sum = added + kept;
            // Weights that sum to one leave too little above it to matter.
            if (!factors.color_by_alpha || !factors.fades_destination)
                sum = vf32_at_most(sum, one);
            after[c] = vi32_rounded(sum * (float)UINT8_MAX);
        }
        VU32(texels)[v] = pack_bytes(after);
    }
}

ALWAYS_INLINE void blend_usual_bytes(byte_blend factors, const lanes *const source[TEXEL_CHANNELS],
                                     lanes *texels) {
    if (factors.color_by_alpha && factors.fades_destination && factors.alpha_by_alpha)
        blend_bytes((byte_blend){true, true, true}, source, texels);
    else if (factors.color_by_alpha && factors.fades_destination)
        blend_bytes((byte_blend){true, false, true}, source, texels);
    else
        blend_bytes(factors, source, texels);
}

// The bits of a VkLogicOp are its truth table.
static void apply_logic(uint32_t op, const lanes *source, uint32_t count, lanes *texels) {
    const uint32_t both = -(op & 1), source_only = -(op >> 1 & 1), stored_only = -(op >> 2 & 1),
                   neither = -(op >> 3 & 1);
    for (uint32_t w = 0; w < count; w++) {
        vu32 *word = VU32(&texels[w]);
        ACROSS_BATCH (v) {
            vu32 s = VU32(&source[w])[v], d = word[v];
            word[v] = (s & d & both) | (s & ~d & source_only) | (~s & d & stored_only) |
                      (~s & ~d & neither);
        }
    }
}

static bool is_transparent(const lanes *alpha) {
    vf32 greatest = {0};
    ACROSS_BATCH (v)
        greatest = vf32_at_least(VF32(alpha)[v], greatest);
    return !mask_bits(greatest > 0);
}

// From here on, `color` counts the plan's colours.
ALWAYS_INLINE void encode(const tile *work, uint32_t color, lanes *words) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    if (plan->method == MERGE_REPLACE_BYTES)
        rgba_encode_batch(RGBA_BYTES, work->sources[color], words);
    else
        KERNEL_NAME(texel_codec)
            .encode(work->current->attachments[plan->attachment].format, work->sources[color],
                    words);
}

// Changes the texels in place.
static void combine(tile *work, uint32_t color, lanes *texels) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    if (plan->method == MERGE_BLEND_BYTES) {
        blend_usual_bytes(plan->bytes, work->sources[color], texels);
    } else if (plan->method == MERGE_LOGIC) {
        lanes encoded[TEXEL_WORDS];
        encode(work, color, encoded);
        apply_logic(work->shaded->pipeline->state->logic.op, encoded,
                    work->current->attachments[plan->attachment].words, texels);
    } else {
        raster_blend(work, color, texels);
    }
}

static bool are_equal(const lanes *some, const lanes *others, uint32_t count) {
    vu32 differences = {0};
    for (uint32_t w = 0; w < count; w++)
        ACROSS_BATCH (v)
            differences |= VU32(&some[w])[v] ^ VU32(&others[w])[v];
    return !mask_bits(differences != 0);
}

ALWAYS_INLINE void copy_words(lanes *to, const lanes *from, uint32_t count) {
    for (uint32_t w = 0; w < count; w++)
        ACROSS_BATCH (v)
            VU32(&to[w])[v] = VU32(&from[w])[v];
}

// The source is encoded once for all the samples, and blended once for those that hold the same.
static void merge_samples(tile *work, uint32_t color, const batch *fragments, uint64_t samples,
                          const uint64_t *alive) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    lanes merged[TEXEL_WORDS], before[TEXEL_WORDS];
    batch_texels texels;
    texels_find(&texels, work, fragments, plan->attachment, 0);
    lanes *const first = texels.base;
    const uint32_t words = texels.words;
    if (!plan->reads_target)
        encode(work, color, merged);
    for (uint64_t left = samples; left;) {
        bool is_first = left == samples;
        uint32_t sample = take_lowest(&left);
        texels.base = first + sample * TILE_BLOCKS * words;
        const lanes *stored = plan->reads_target ? texels_read(&texels) : NULL;
        if (stored && (is_first || !are_equal(stored, before, words))) {
            copy_words(before, stored, left ? words : 0);
            copy_words(merged, stored, words);
            combine(work, color, merged);
        }
        for (uint32_t w = 0; w < words; w++)
            texels_write(&texels, w, &merged[w],
                         plan->keeps_bits ? plan->written_bits[w] : UINT32_MAX, alive[sample]);
    }
}

// Writes a word of each quad to the samples that its lanes have alive.
ALWAYS_INLINE void write_to_samples(const batch_texels *texels, uint32_t word,
                                    const lanes *values) {
    typedef int32_t quad_mask __attribute__((vector_size(sizeof(lane_group))));
    const lane_group *alive = (const lane_group *)texels->fragments->samples;
    const size_t stride = TILE_BLOCKS * texels->words * BATCH_QUADS;
    char *const base = (char *)&texels->base[word];
    for (int quad = 0; quad < BATCH_QUADS; quad++) {
        const lane_group value = ((const lane_group *)values)[quad], samples = alive[quad];
        lane_group *to = (lane_group *)(base + texels->offsets.u32[quad]);
        // The samples are a multiple of 4 KiB apart, so a load would wait for an earlier store.
        lane_group stored[USUAL_SAMPLES];
        UNROLLED
        for (uint32_t s = 0; s < USUAL_SAMPLES; s++)
            stored[s] = to[s * stride];
        UNROLLED
        for (uint32_t s = 0; s < USUAL_SAMPLES; s++)
            to[s * stride] = stored[s] ^ ((stored[s] ^ value) &
                                          (lane_group)((quad_mask)(samples << (31 - s)) >> 31));
    }
}

void raster_replace_samples(tile *work, const batch *fragments) {
    const output_plan *plan = work->shaded->plan;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        lanes encoded[TEXEL_WORDS];
        batch_texels texels;
        texels_find(&texels, work, fragments, plan->colors[i].attachment, 0);
        encode(work, i, encoded);
        for (uint32_t w = 0; w < texels.words; w++)
            write_to_samples(&texels, w, &encoded[w]);
    }
}

void raster_merge(tile *work, const batch *fragments, uint32_t samples, const uint64_t *alive) {
    const output_plan *plan = work->shaded->plan;
    const uint32_t sample = (uint32_t)__builtin_ctz(samples);
    const bool is_one_block =
        fragments->form == FORM_BLOCK && samples == 1u << sample && alive[sample] == UINT64_MAX;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        const color_plan *color = &plan->colors[i];
        if (color->method == MERGE_BLEND_BYTES && color->bytes.color_by_alpha &&
            is_transparent(work->sources[i][ALPHA_CHANNEL]))
            continue;
        if (!is_one_block || color->keeps_bits)
            merge_samples(work, i, fragments, samples, alive);
        else if (color->reads_target)
            combine(work, i, tile_block(work, color->attachment, sample, fragments->block));
        else
            encode(work, i, tile_block(work, color->attachment, sample, fragments->block));
    }
}
