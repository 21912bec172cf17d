// Merges the pixel shader's colours with the tile's, and encodes them after every fragment.
#include "image/codec.h"
#include "image/kernels/rgba.h"
#include "raster/kernels/texels.h"

const lanes raster_zeros = {0};

#define FOUR_ALIVE UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
static const uint64_t ALL_ALIVE[SHALE_MAX_SAMPLES] = {FOUR_ALIVE, FOUR_ALIVE, FOUR_ALIVE,
                                                      FOUR_ALIVE};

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
        if (color->method == MERGE_BLEND || color->method == MERGE_CHANNELS) {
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

static void multiply_bytes(const lanes *const source[TEXEL_CHANNELS], lanes *texels) {
    const vf32 *const channels[] = {VF32(source[0]), VF32(source[1]), VF32(source[2]),
                                    VF32(source[3])};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 after[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            after[c] = vi32_rounded(vf32_saturate(channels[c][v]) *
                                    decode_byte(VU32(texels)[v], c) * (float)UINT8_MAX);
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
    } else if (plan->method == MERGE_MULTIPLY_BYTES) {
        multiply_bytes(work->sources[color], texels);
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

// Gives each sample of the batch's uniform blocks its own texels.
ALWAYS_INLINE void expand_blocks(tile *work, uint32_t attachment, const batch *fragments) {
    if (!work->uniform_blocks[attachment])
        return;
    uint64_t blocks = 0;
    if (fragments->form == FORM_BLOCK) {
        blocks = (uint64_t)1 << fragments->block;
    } else {
        UNROLLED
        for (int quad = 0; quad < BATCH_QUADS; quad++)
            blocks |= (uint64_t)1 << (fragments->entries[quad] >> QUEUED_PIXEL_SHIFT) /
                                         BATCH_LANES % TILE_BLOCKS;
    }
    blocks &= work->uniform_blocks[attachment];
    work->uniform_blocks[attachment] ^= blocks;
    const uint32_t words = work->current->attachments[attachment].words,
                   samples = work->current->samples;
    while (blocks) {
        lanes *first = tile_block(work, attachment, 0, take_lowest(&blocks));
        for (lanes *word = first; word < first + words; word++) {
            vu32 held[BATCH_VECTORS];
            ACROSS_BATCH (v)
                held[v] = VU32(word)[v];
            for (uint32_t sample = 1; sample < samples; sample++)
                ACROSS_BATCH (v)
                    VU32(word + sample * sample_pitch(words))[v] = held[v];
        }
    }
}

// For a block that is about to be merged alike in all its samples. Returns false if they will
// differ.
static bool make_uniform(tile *work, const color_plan *color, uint32_t block) {
    const uint32_t words = work->current->attachments[color->attachment].words;
    const lanes *first = tile_block(work, color->attachment, 0, block);
    uint64_t *uniform = &work->uniform_blocks[color->attachment];
    if (!(*uniform >> block & 1) && (color->reads_target || color->keeps_bits))
        for (uint32_t sample = 1; sample < work->current->samples; sample++)
            if (!are_equal(first, first + sample * sample_pitch(words), words))
                return false;
    *uniform |= (uint64_t)1 << block;
    return true;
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
        texels.base = first + sample * sample_pitch(words);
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

enum { SAMPLES_AT_ONCE = 4 };

// Writes a word of each quad to those of `count` samples, from `first` on, that its lanes have
// alive.
ALWAYS_INLINE void write_to_samples(const batch_texels *texels, uint32_t word, const lanes *values,
                                    uint32_t first, uint32_t count) {
    typedef int32_t quad_mask __attribute__((vector_size(sizeof(lane_group))));
    const lane_group *alive = (const lane_group *)texels->fragments->samples;
    const size_t stride = sample_pitch(texels->words) * BATCH_QUADS;
    char *const base = (char *)((lane_group *)&texels->base[word] + first * stride);
    for (int quad = 0; quad < BATCH_QUADS; quad++) {
        const lane_group value = ((const lane_group *)values)[quad], samples = alive[quad] >> first;
        lane_group *to = (lane_group *)(base + texels->offsets.u32[quad]);
        // The samples are a multiple of 4 KiB apart, so a load would wait for an earlier store.
        lane_group stored[SAMPLES_AT_ONCE];
        UNROLLED
        for (uint32_t s = 0; s < count; s++)
            stored[s] = to[s * stride];
        UNROLLED
        for (uint32_t s = 0; s < count; s++)
            to[s * stride] = stored[s] ^ ((stored[s] ^ value) &
                                          (lane_group)((quad_mask)(samples << (31 - s)) >> 31));
    }
}

void raster_replace_samples(tile *work, const batch *fragments) {
    const output_plan *plan = work->shaded->plan;
    const uint32_t samples = work->current->samples;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        lanes encoded[TEXEL_WORDS];
        batch_texels texels;
        expand_blocks(work, plan->colors[i].attachment, fragments);
        texels_find(&texels, work, fragments, plan->colors[i].attachment, 0);
        encode(work, i, encoded);
        for (uint32_t w = 0; w < texels.words; w++) {
            if (samples == 2)
                write_to_samples(&texels, w, &encoded[w], 0, 2);
            else if (samples == SAMPLES_AT_ONCE)
                write_to_samples(&texels, w, &encoded[w], 0, SAMPLES_AT_ONCE);
            else
                for (uint32_t first = 0; first < samples; first += SAMPLES_AT_ONCE)
                    write_to_samples(&texels, w, &encoded[w], first, SAMPLES_AT_ONCE);
        }
    }
}

ALWAYS_INLINE bool changes_nothing(const tile *work, uint32_t color) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    return plan->method == MERGE_BLEND_BYTES && plan->bytes.color_by_alpha &&
           is_transparent(work->sources[color][ALPHA_CHANNEL]);
}

// All the bits of one sample of a whole block.
ALWAYS_INLINE void merge_in_place(tile *work, uint32_t color, uint32_t sample, uint32_t block) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    lanes *texels = tile_block(work, plan->attachment, sample, block);
    if (plan->reads_target)
        combine(work, color, texels);
    else
        encode(work, color, texels);
}

void raster_merge_block(tile *work, const batch *fragments) {
    const output_plan *plan = work->shaded->plan;
    const uint32_t samples = work->current->samples;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        const color_plan *color = &plan->colors[i];
        if (changes_nothing(work, i))
            continue;
        const bool is_once = samples == 1 || make_uniform(work, color, fragments->block);
        if (!is_once || color->keeps_bits)
            merge_samples(work, i, fragments, is_once ? 1 : (1u << samples) - 1, ALL_ALIVE);
        else
            merge_in_place(work, i, 0, fragments->block);
    }
}

void raster_merge(tile *work, const batch *fragments, uint32_t samples, const uint64_t *alive) {
    const output_plan *plan = work->shaded->plan;
    bool is_whole = fragments->form == FORM_BLOCK && samples == (1u << work->current->samples) - 1;
    for (uint32_t sample = 0; is_whole && sample < work->current->samples; sample++)
        is_whole = alive[sample] == UINT64_MAX;
    if (is_whole) {
        raster_merge_block(work, fragments);
        return;
    }
    const uint32_t first = (uint32_t)__builtin_ctz(samples);
    const bool fills_one_sample =
        fragments->form == FORM_BLOCK && samples == 1u << first && alive[first] == UINT64_MAX;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        if (changes_nothing(work, i))
            continue;
        expand_blocks(work, plan->colors[i].attachment, fragments);
        if (fills_one_sample && !plan->colors[i].keeps_bits)
            merge_in_place(work, i, first, fragments->block);
        else
            merge_samples(work, i, fragments, samples, alive);
    }
}
