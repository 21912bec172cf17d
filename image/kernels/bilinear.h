// Loading and blending one vector of footprints: what the general and the tuned filters share.
#pragma once

#include "image/kernels/sampling.h"

typedef uint16_t vu16 __attribute__((vector_size(4 * VECTOR_LANES)));

// ---- Loading

// One vector's footprints, of a constant form and size of texel.
typedef struct footprint_source {
    const uint8_t *rows[2];
    const uint32_t *offsets[CORNERS];
    footprint_form form;
    uint32_t bytes;
} footprint_source;

ALWAYS_INLINE footprint_source source_of(const footprints *found, int vector, footprint_form form,
                                         uint32_t bytes) {
    footprint_source source = {
        {found->rows[0], found->rows[form == FORM_SQUARE]}, .form = form, .bytes = bytes};
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++) {
        int placed = form == FORM_APART ? corner : form == FORM_TWO_PAIRS ? corner / 2 * 2 : 0;
        source.offsets[corner] = &found->corners[placed].offsets.u32[vector * VECTOR_LANES];
    }
    return source;
}

// What the corner's offsets count from.
ALWAYS_INLINE const uint8_t *corner_base(const footprint_source *source, int corner) {
    return source->rows[corner / 2] + (source->form == FORM_APART ? 0 : corner % 2 * source->bytes);
}

// Of a lane's four texels of 4, 8 or 16 bytes, laid end to end, the 16 bytes numbered `part`.
ALWAYS_INLINE lane_group load_part(const footprint_source *source, int lane, int part) {
#define ADDRESS(corner) (corner_base(source, corner) + source->offsets[corner][lane])
#define WORD(corner) load_word(ADDRESS(corner), 4)
    bool apart = source->form == FORM_APART;
    int first = part * 16 / (int)source->bytes;
    if (source->bytes == 4 && apart)
        return (lane_group){FOUR_LANES(WORD, 0)};
    if (source->bytes == 4 || (source->bytes == 8 && apart))
        return load_two_halves(ADDRESS(first), 8, ADDRESS(first + 8 / source->bytes), 8);
    return load_whole_group(ADDRESS(first));
#undef WORD
#undef ADDRESS
}

// Group g of parts[p][i] is part p of lane 4g + i.
ALWAYS_INLINE void load_parts(const footprint_source *source, vu32 parts[][4]) {
#define GROUP(g) load_part(source, 4 * (g) + i, (int)part)
    UNROLLED
    for (int i = 0; i < 4; i++) {
        UNROLLED
        for (uint32_t part = 0; part < source->bytes / 4; part++)
            parts[part][i] = JOIN_GROUPS(GROUP);
    }
#undef GROUP
}

ALWAYS_INLINE void load_corners(const footprint_source *source, vu32 words[CORNERS][TEXEL_WORDS]) {
    const uint32_t bytes = source->bytes, count = bytes / 4;
    if (bytes == 4 && source->form != FORM_APART) {
        UNROLLED
        for (int left = 0; left < CORNERS; left += 2) {
            vu32 pair[TEXEL_WORDS];
            words_gather(corner_base(source, left), source->offsets[left], 8, pair);
            words[left][0] = pair[0];
            words[left + 1][0] = pair[1];
        }
        return;
    }
    if (fills_whole_vectors(bytes)) {
        vu32 parts[TEXEL_WORDS][4], in_order[CORNERS * TEXEL_WORDS];
        load_parts(source, parts);
        UNROLLED
        for (uint32_t part = 0; part < count; part++)
            transpose_groups(parts[part], &in_order[4 * part]);
        UNROLLED
        for (uint32_t i = 0; i < CORNERS * count; i++)
            words[i / count][i % count] = in_order[i];
        return;
    }
    bool pair_is_a_word = bytes <= 2 && source->form != FORM_APART;
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner += 1 + pair_is_a_word) {
        words_gather(corner_base(source, corner), source->offsets[corner], bytes << pair_is_a_word,
                     words[corner]);
        if (pair_is_a_word) {
            words[corner + 1][0] = words[corner][0] >> 8 * bytes;
            words[corner][0] &= largest_code(8 * bytes);
        }
    }
}

enum { TEXELS_PER_VECTOR = VECTOR_LANES / 4 };

// The texels of four floats or halves that start at `row` + offsets[i * stride], a group for each.
ALWAYS_INLINE vf32 gather_texels(const uint8_t *row, const uint32_t *offsets, int stride,
                                 uint32_t bytes) {
    if (bytes == 16) {
#define TEXEL(g) load_whole_group(row + offsets[(g)*stride])
        return (vf32)JOIN_GROUPS(TEXEL);
#undef TEXEL
    }
#if VECTOR_LANES == 8
    lane_group pair = load_two_halves(row + offsets[0], 8, row + offsets[stride], 8);
    return vf32_load_halves(&pair);
#else
    uint64_t __attribute__((vector_size(8 * TEXELS_PER_VECTOR))) halves = {0};
    UNROLLED
    for (int i = 0; i < TEXELS_PER_VECTOR; i++)
        halves[i] = load_bytes(row + offsets[i * stride], 8);
    return vf32_load_halves(&halves);
#endif
}

// ---- Arithmetic

ALWAYS_INLINE void compare(const sampling *job, shale_compare_op test, shale_channel channel,
                           int vector, int count, const vf32 *texels, vi32 *passes) {
    vf32 reference = VF32(job->reference)[vector];
    if (channel.type == SHALE_CHANNEL_UNORM)
        reference = vf32_saturate(reference);
#define COMPARISON(name, outcome)       \
    case SHALE_COMPARE_##name:          \
        UNROLLED                        \
        for (int i = 0; i < count; i++) \
            passes[i] = outcome;        \
        break
    switch (test) {
        COMPARISON(LESS, reference < texels[i]);
        COMPARISON(EQUAL, reference == texels[i]);
        COMPARISON(LESS_EQUAL, reference <= texels[i]);
        COMPARISON(GREATER, reference > texels[i]);
        COMPARISON(NOT_EQUAL, reference != texels[i]);
        COMPARISON(GREATER_EQUAL, reference >= texels[i]);
        COMPARISON(ALWAYS, vi32_splat(-1));
    default: COMPARISON(NEVER, vi32_splat(0));
    }
#undef COMPARISON
}

ALWAYS_INLINE vf32 bilinear(footprint_form form, const vf32 texels[CORNERS], vf32 right,
                            vf32 down) {
    vf32 top = blend(texels[0], texels[1], right);
    return form == FORM_ROW ? top : blend(top, blend(texels[2], texels[3], right), down);
}

// Hides a constant's value. gcc would otherwise build it again from a scalar at each use in a loop.
ALWAYS_INLINE vu32 kept_constant(uint32_t word) {
    vu32 constant = (vu32){0} + word;
#if defined(__x86_64__)
    __asm__("" : "+v"(constant));
#endif
    return constant;
}

// The sum of the products of each lane's two signed halves.
ALWAYS_INLINE vi32 dot_halves(vu32 a, vu32 b) {
#if defined(__x86_64__)
    return (vi32)X86(madd_epi16)((x86_int)a, (x86_int)b);
#else
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

// The low half of each lane of `low`, and the high half of `high`.
ALWAYS_INLINE vu32 join_halves(vu32 low, vu32 high) {
#if defined(__AVX512F__)
    return (vu32)_mm512_mask_blend_epi16(0xAAAAAAAA, (x86_int)low, (x86_int)high);
#elif defined(__AVX2__)
    return (vu32)_mm256_blend_epi16((x86_int)low, (x86_int)high, 0xAA);
#else
    return (low & 0xFFFF) | (high & 0xFFFF0000);
#endif
}

// Sums each byte of a texel exactly. A lane holds a left and a right texel's byte as two halves.
// The rows blend in those 16 bits, less 2^15 because the multiply that blends the columns is
// signed.
ALWAYS_INLINE void bilinear_unorm8(const vu32 texels[CORNERS], const lanes positions[2], int vector,
                                   lanes *const bytes[4]) {
    vu32 right = VU32(&positions[0])[vector] % WEIGHT_ONE,
         down = VU32(&positions[1])[vector] % WEIGHT_ONE;
    vu32 column_weights = (WEIGHT_ONE - right) | right << 16;
    vu16 bottom_weight = (vu16)(down | down << 16), top_weight = WEIGHT_ONE - bottom_weight;
    vu16 top[2] = {(vu16)join_halves(texels[0], texels[1] << 16),
                   (vu16)join_halves(texels[0] >> 16, texels[1])};
    vu16 bottom[2] = {(vu16)join_halves(texels[2], texels[3] << 16),
                      (vu16)join_halves(texels[2] >> 16, texels[3])};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        if (!bytes[i])
            continue;
        vu16 upper = i % 2 ? top[i / 2] >> 8 : top[i / 2] & 0xFF;
        vu16 lower = i % 2 ? bottom[i / 2] >> 8 : bottom[i / 2] & 0xFF;
        vu16 columns = (upper * top_weight + lower * bottom_weight) ^ 0x8000;
        VI32(bytes[i])[vector] = dot_halves((vu32)columns, column_weights);
    }
}

ALWAYS_INLINE void route_bytes(const shale_format_info *format,
                               lanes *const channels[TEXEL_CHANNELS], lanes *bytes[4]) {
    memset(bytes, 0, 4 * sizeof *bytes);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (channels[c])
            bytes[format->channels[c].offset / 8] = channels[c];
}
