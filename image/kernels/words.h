// A vector of texels between memory and words (see codec.h). Each function is meant for a constant
// `bytes`, and touches only the bytes of its texels.
#pragma once

#include "base/vector.h"
#include "image/format.h"

// Runs the statement with `name` a constant that equals `bytes`, if that is a common size.
#define WITH_CONSTANT_SIZE(name, bytes, ...)        \
    switch (bytes) {                                \
        CONSTANT_SIZE_CASE(name, 1, __VA_ARGS__)    \
        CONSTANT_SIZE_CASE(name, 2, __VA_ARGS__)    \
        CONSTANT_SIZE_CASE(name, 4, __VA_ARGS__)    \
        CONSTANT_SIZE_CASE(name, 8, __VA_ARGS__)    \
        CONSTANT_SIZE_CASE(name, 12, __VA_ARGS__)   \
        CONSTANT_SIZE_CASE(name, 16, __VA_ARGS__)   \
    default: {                                      \
        const uint32_t name = (bytes) == 3 ? 3 : 6; \
        __VA_ARGS__;                                \
    }                                               \
    }
#define CONSTANT_SIZE_CASE(name, size, ...) \
    case size: {                            \
        const uint32_t name = size;         \
        __VA_ARGS__;                        \
    } break;

// The bits of a batch's lanes that belong to one of its vectors.
ALWAYS_INLINE uint32_t vector_bits(uint64_t bits, int vector) {
    return (uint32_t)(bits >> (vector * VECTOR_LANES)) & ((1u << VECTOR_LANES) - 1);
}

// The reverse: a mask over one vector, as bits of the batch.
ALWAYS_INLINE uint64_t batch_bits(vi32 mask, int vector) {
    return (uint64_t)mask_bits(mask) << (vector * VECTOR_LANES);
}

ALWAYS_INLINE uint64_t vector_lanes(int vector) {
    return (uint64_t)vector_bits(UINT64_MAX, 0) << (vector * VECTOR_LANES);
}

// Bit i is set if lane i is negative. x86 reads a mask by its signs.
ALWAYS_INLINE uint32_t sign_bits(vi32 x) {
#if defined(__x86_64__)
    return mask_bits(x);
#else
    return mask_bits(x < 0);
#endif
}

// Visits the index of each vector that has a lane in `active`.
#define FOR_ACTIVE_VECTORS(vector, active)                 \
    for (int vector = 0; vector < BATCH_VECTORS; vector++) \
        if (!vector_bits(active, vector))                  \
            continue;                                      \
        else

ALWAYS_INLINE void batch_fill(lanes *batch, uint32_t word) {
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        VI32(batch)[v] = vi32_splat((int32_t)word);
}

ALWAYS_INLINE void words_to_batch(lanes words[TEXEL_WORDS], int vector, uint32_t bytes,
                                  const vu32 *from) {
    UNROLLED
    for (uint32_t w = 0; 4 * w < bytes; w++)
        VU32(&words[w])[vector] = from[w];
}

ALWAYS_INLINE void words_from_batch(const lanes words[TEXEL_WORDS], int vector, uint32_t bytes,
                                    vu32 *to) {
    UNROLLED
    for (uint32_t w = 0; 4 * w < bytes; w++)
        to[w] = VU32(&words[w])[vector];
}

// Shuffles of two vectors that stay inside each group of four lanes, and so are the cheapest.
#define GROUP_PICK(lane, from_second, element) \
    ((lane) / 4 * 4 + (from_second)*VECTOR_LANES + (element))
#define GROUP_EVEN(i) GROUP_PICK(i, (i) % 4 / 2, (i) % 2 * 2)
#define GROUP_ODD(i) (GROUP_EVEN(i) + 1)
#define GROUP_SHUFFLE(a, b, source) \
    (vu32) __builtin_shufflevector((vf32)(a), (vf32)(b), EACH_LANE(source))

// In each group of four lanes, element j of out[i] is element i of in[j].
ALWAYS_INLINE void transpose_groups(const vu32 in[4], vu32 out[4]) {
    vu32 even01 = GROUP_SHUFFLE(in[0], in[1], GROUP_EVEN),
         odd01 = GROUP_SHUFFLE(in[0], in[1], GROUP_ODD);
    vu32 even23 = GROUP_SHUFFLE(in[2], in[3], GROUP_EVEN),
         odd23 = GROUP_SHUFFLE(in[2], in[3], GROUP_ODD);
    out[0] = GROUP_SHUFFLE(even01, even23, GROUP_EVEN);
    out[1] = GROUP_SHUFFLE(odd01, odd23, GROUP_EVEN);
    out[2] = GROUP_SHUFFLE(even01, even23, GROUP_ODD);
    out[3] = GROUP_SHUFFLE(odd01, odd23, GROUP_ODD);
}

typedef uint32_t lane_group __attribute__((vector_size(16)));

ALWAYS_INLINE uint64_t load_bytes(const uint8_t *from, uint32_t bytes) {
    uint64_t value = 0;
    memcpy(&value, from, bytes);
    return value;
}

ALWAYS_INLINE uint32_t load_word(const uint8_t *from, uint32_t bytes) {
    uint32_t value = 0;
    memcpy(&value, from, bytes);
    return value;
}

// Up to 8 bytes for each half of a group.
ALWAYS_INLINE lane_group load_two_halves(const uint8_t *low, uint32_t low_bytes,
                                         const uint8_t *high, uint32_t high_bytes) {
    typedef uint64_t halves __attribute__((vector_size(16)));
#if defined(__x86_64__)
    // Compilers would choose an insert, which costs twice as much on some processors.
    if (high_bytes == 8)
        return (lane_group)_mm_loadh_pi((__m128)(halves){load_bytes(low, low_bytes)},
                                        (const __m64 *)high);
#endif
    return (lane_group)(halves){load_bytes(low, low_bytes), load_bytes(high, high_bytes)};
}

ALWAYS_INLINE lane_group load_whole_group(const uint8_t *from) {
    lane_group whole;
    memcpy(&whole, from, sizeof whole);
    return whole;
}

// Fills a group with four texels of up to 4 bytes, two of up to 8, or one larger.
ALWAYS_INLINE lane_group load_group(const uint8_t *base, const uint32_t *offsets, uint32_t bytes) {
#define WORD_OF_LANE(i) load_word(base + offsets[i], bytes)
    if (bytes <= 4)
        return (lane_group){FOUR_LANES(WORD_OF_LANE, 0)};
#undef WORD_OF_LANE
    const uint8_t *first = base + offsets[0];
    if (bytes <= 8)
        return load_two_halves(first, bytes, base + offsets[1], bytes);
    if (bytes < 16)
        return load_two_halves(first, 8, first + 8, bytes - 8);
    return load_whole_group(first);
}

// The vector whose group g is group(g), where `group` is a macro.
#if VECTOR_LANES == 4
#define JOIN_GROUPS(group) group(0)
#else
#define TWO_GROUPS(group, g) _mm256_set_m128i((__m128i)group(g + 1), (__m128i)group(g))
#if VECTOR_LANES == 8
#define JOIN_GROUPS(group) (vu32) TWO_GROUPS(group, 0)
#else
#define JOIN_GROUPS(group) \
    (vu32) _mm512_inserti64x4(_mm512_castsi256_si512(TWO_GROUPS(group, 0)), TWO_GROUPS(group, 2), 1)
#endif
#endif

// Group g of the result starts with the texel at offsets[4 * g].
ALWAYS_INLINE vu32 load_groups(const uint8_t *base, const uint32_t *offsets, uint32_t bytes) {
#define GROUP(g) load_group(base, offsets + 4 * (g), bytes)
    return JOIN_GROUPS(GROUP);
#undef GROUP
}

// A load that fills a vector needs no shuffle, and a blend can go to any port.
ALWAYS_INLINE vu32 gather_whole_words(const uint8_t *base, const uint32_t offsets[VECTOR_LANES]) {
#if VECTOR_LANES == 8
#define WORD(lane) _mm256_set1_epi32((int32_t)load_word(base + offsets[lane], 4))
#define PAIR(lane) _mm256_blend_epi32(WORD(lane), WORD((lane) + 1), 0xAA)
#define GROUP(lane) _mm256_blend_epi32(PAIR(lane), PAIR((lane) + 2), 0xCC)
    return (vu32)_mm256_blend_epi32(GROUP(0), GROUP(4), 0xF0);
#undef GROUP
#undef PAIR
#undef WORD
#else
    return load_groups(base, offsets, 4);
#endif
}

// Lanes are quicker to load from memory than to extract, but compilers prefer to extract them.
ALWAYS_INLINE const uint32_t *in_memory(const void *vectors) {
    __asm__("" : "+r"(vectors) : : "memory");
    return vectors;
}

// Ordinary loads and shuffles, which beat the gather instructions on many processors and keep up
// with them on the rest once a lane needs more than one word.
ALWAYS_INLINE void words_gather(const uint8_t *base, const uint32_t offsets[VECTOR_LANES],
                                uint32_t bytes, vu32 *words) {
    if (bytes <= 4) {
        words[0] =
            bytes == 4 ? gather_whole_words(base, offsets) : load_groups(base, offsets, bytes);
    } else if (bytes <= 8) {
        vu32 first = load_groups(base, offsets, bytes),
             second = load_groups(base, offsets + 2, bytes);
        words[0] = GROUP_SHUFFLE(first, second, GROUP_EVEN);
        words[1] = GROUP_SHUFFLE(first, second, GROUP_ODD);
    } else {
        vu32 texels[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            texels[i] = load_groups(base, offsets + i, bytes);
        transpose_groups(texels, words);
    }
}

#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) (2 * (i) + 1)
#define LOW_ZIP(i) ((i) / 2 + (i) % 2 * VECTOR_LANES)
#define HIGH_ZIP(i) (LOW_ZIP(i) + VECTOR_LANES / 2)

// One round of turning `count` vectors of interleaved words into a vector for each word, or back.
// Two words take one round, and four take two.
ALWAYS_INLINE void words_unzip(vu32 *vectors, uint32_t count) {
    vu32 out[TEXEL_WORDS];
    UNROLLED
    for (uint32_t i = 0; i < count / 2; i++) {
        vu32 a = vectors[2 * i], b = vectors[2 * i + 1];
        out[i] = __builtin_shufflevector(a, b, EACH_LANE(EVEN_LANE));
        out[i + count / 2] = __builtin_shufflevector(a, b, EACH_LANE(ODD_LANE));
    }
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = out[i];
}

ALWAYS_INLINE void words_zip(vu32 *vectors, uint32_t count) {
    vu32 out[TEXEL_WORDS];
    UNROLLED
    for (uint32_t i = 0; i < count / 2; i++) {
        vu32 a = vectors[i], b = vectors[i + count / 2];
        out[2 * i] = __builtin_shufflevector(a, b, EACH_LANE(LOW_ZIP));
        out[2 * i + 1] = __builtin_shufflevector(a, b, EACH_LANE(HIGH_ZIP));
    }
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        vectors[i] = out[i];
}

ALWAYS_INLINE bool fills_whole_vectors(uint32_t bytes) {
    return bytes == 4 || bytes == 8 || bytes == 16;
}

// VECTOR_LANES texels that lie end to end.
ALWAYS_INLINE void words_load(const uint8_t *texels, uint32_t bytes, vu32 *words) {
    if (fills_whole_vectors(bytes)) {
        UNROLLED
        for (uint32_t w = 0; w < bytes / 4; w++)
            memcpy(&words[w], texels + w * sizeof(vu32), sizeof(vu32));
        UNROLLED
        for (uint32_t left = bytes / 4; left > 1; left /= 2)
            words_unzip(words, bytes / 4);
        return;
    }
#define OFFSET_OF_LANE(i) ((i)*bytes)
    words_gather(texels, (const uint32_t[]){EACH_LANE(OFFSET_OF_LANE)}, bytes, words);
#undef OFFSET_OF_LANE
}

// The size of the smallest texel of 4, 8 or 16 bytes that has room for `bytes`.
ALWAYS_INLINE uint32_t padded_size(uint32_t bytes) {
    return bytes <= 4 ? 4 : bytes <= 8 ? 8 : 16;
}

// Lays the texels end to end in `texels`, each taking padded_size(bytes).
ALWAYS_INLINE void words_interleave(const vu32 *words, uint32_t bytes, vu32 texels[TEXEL_WORDS]) {
    uint32_t count = padded_size(bytes) / 4;
    UNROLLED
    for (uint32_t w = 0; w < count; w++)
        texels[w] = 4 * w < bytes ? words[w] : (vu32){0};
    UNROLLED
    for (uint32_t left = count; left > 1; left /= 2)
        words_zip(texels, count);
}

ALWAYS_INLINE void words_store(uint8_t *texels, uint32_t bytes, const vu32 *words) {
    vu32 padded[TEXEL_WORDS];
    words_interleave(words, bytes, padded);
    if (fills_whole_vectors(bytes)) {
        UNROLLED
        for (uint32_t w = 0; w < bytes / 4; w++)
            memcpy(texels + w * sizeof(vu32), &padded[w], sizeof(vu32));
        return;
    }
    for (uint32_t lane = 0; lane < VECTOR_LANES; lane++)
        memcpy(texels + lane * bytes, (uint8_t *)padded + lane * padded_size(bytes), bytes);
}
