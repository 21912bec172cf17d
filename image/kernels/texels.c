// Reading texels from their places, decompressing them where the format needs it.
#include "image/kernels/bc.h"
#include "image/kernels/block.h"

// How a cache is divided for one format.
typedef struct cache_slots {
    uint32_t count, words;        // in each
    uint32_t texel_words, texels; // of the block there
} cache_slots;

// Decodes the blocks that are missing, and then gathers. Where a block takes the slot of one that
// is still needed, the lanes that are ready are served first.
ALWAYS_INLINE void read_blocks(const image_view *view, const texel_places *places, int v,
                               uint32_t wanted, block_cache *cache, cache_slots room,
                               lanes words[TEXEL_WORDS]) {
    // Fibonacci hashing spreads the blocks of a rectangle, whatever the pitch.
    vu32 offsets = VU32(&places->offsets)[v],
         slots = ((offsets >> 3) * 0x9E3779B9u >> (32 - BLOCK_CACHE_BITS)) * room.count /
                 BLOCK_CACHE_SLOTS;
    vu32 tags = slots * 4, texels = (slots * room.words + VU32(&places->in_block)[v]) * 4;
    vu32 held;
    words_gather((const uint8_t *)cache->offsets, in_memory(&tags), 4, &held);
    for (vi32 served = {0};;) {
        vi32 is_new = (held == offsets) & ~served;
        uint32_t missing = wanted & ~mask_bits(served | is_new);
        uint32_t lane = missing ? (uint32_t)__builtin_ctz(missing) : 0, slot = slots[lane];
        if (!missing || mask_bits(is_new & (slots == slot))) {
            for (uint32_t w = 0; w < room.texel_words; w++) {
                vu32 found;
                words_gather((const uint8_t *)&cache->words[w * room.texels], in_memory(&texels), 4,
                             &found);
                VI32(&words[w])[v] = vi32_select(served, VI32(&words[w])[v], (vi32)found);
            }
            served |= is_new;
        }
        if (!missing)
            return;
        cache->offsets[slot] = offsets[lane];
        uint32_t *kept = &cache->words[slot * room.words];
        const uint32_t *decoded =
            block_recall(cache->memo, view->format, view->memory + offsets[lane], kept);
        if (decoded != kept)
            memcpy(kept, decoded, room.words * sizeof *kept);
        held = (vu32)vi32_select(slots == slot, vi32_splat((int32_t)offsets[lane]), (vi32)held);
    }
}

static void read_compressed(const image_view *view, const texel_places *places, uint64_t wanted,
                            block_cache *cache, lanes words[TEXEL_WORDS]) {
    if (!cache->is_ready)
        memset(cache->offsets, 0xFF, sizeof cache->offsets);
    cache->is_ready = true;
    const uint32_t texels = block_texels(view->format), texel_words = format_words(view->format),
                   needed = texels * texel_words;
    if (needed == BLOCK_TEXELS) {
        FOR_ACTIVE_VECTORS (v, wanted)
            read_blocks(view, places, v, vector_bits(wanted, v), cache,
                        (cache_slots){BLOCK_CACHE_SLOTS, BLOCK_TEXELS, 1}, words);
        return;
    }
    const cache_slots room = {COUNT_OF(cache->words) /
                                  MAX(needed, BLOCK_TEXELS * BLOCK_TEXEL_WORDS),
                              needed, texel_words, texels};
    FOR_ACTIVE_VECTORS (v, wanted)
        read_blocks(view, places, v, vector_bits(wanted, v), cache, room, words);
}

ALWAYS_INLINE void read_bc_kind(shale_format kind, const uint8_t *blocks,
                                const texel_places *places, uint64_t wanted,
                                lanes *restrict texels) {
    FOR_ACTIVE_VECTORS (v, wanted)
        VU32(texels)
    [v] =
        bc_texel(kind, blocks, &places->offsets.u32[v * VECTOR_LANES], VU32(&places->in_block)[v]);
}

static void read_bc_texels(const image_view *view, const texel_places *places, uint64_t wanted,
                           lanes *texels) {
#define READ_UP_TO(last, kind)                                                   \
    if (view->format->format <= SHALE_FORMAT_##last) {                           \
        read_bc_kind(SHALE_FORMAT_##kind, view->memory, places, wanted, texels); \
        return;                                                                  \
    }
    READ_UP_TO(BC1_SRGB, BC1)
    READ_UP_TO(BC2_SRGB, BC2)
    READ_UP_TO(BC3_SRGB, BC3)
    READ_UP_TO(BC4, BC4)
    READ_UP_TO(BC4_SNORM, BC4_SNORM)
    READ_UP_TO(BC5, BC5)
    READ_UP_TO(BC5_SNORM, BC5_SNORM)
#undef READ_UP_TO
}

// Whether many lanes are in another block than their neighbours, and so would use little of it.
static bool are_spread(const texel_places *places, uint64_t wanted) {
#define NEXT_LANE(lane) (((lane) + 1) % VECTOR_LANES)
    uint64_t apart = 0;
    FOR_ACTIVE_VECTORS (v, wanted) {
        const vu32 offsets = VU32(&places->offsets)[v];
        apart |= batch_bits(offsets != VECTOR_PERMUTE(offsets, NEXT_LANE), v);
    }
#undef NEXT_LANE
    return 6 * __builtin_popcountll(apart & wanted) >= __builtin_popcountll(wanted);
}

// Decodes only the parts that have the lanes' texels.
static void read_astc_parts(const image_view *view, const texel_places *places, uint64_t wanted,
                            block_memo *memo, lanes *restrict words) {
    const shale_format_info *format = view->format;
    const uint32_t second_word = format_words(format) > 1 ? block_texels(format) : 0;
    FOR_ACTIVE_VECTORS (v, wanted)
        words_to_batch(words, v, 4 * BLOCK_TEXEL_WORDS, (const vu32[TEXEL_WORDS]){0});
    for (; wanted; wanted &= wanted - 1) {
        const int lane = __builtin_ctzll(wanted);
        const uint32_t index = places->in_block.u32[lane],
                       *decoded =
                           astc_recall(memo, format, view->memory + places->offsets.u32[lane],
                                       1u << index / BLOCK_TEXEL_MULTIPLE);
        words[0].u32[lane] = decoded[index];
        words[1].u32[lane] = decoded[second_word + index];
    }
}

static void read_spread(const image_view *view, const texel_places *places, uint64_t wanted,
                        block_cache *cache, lanes words[TEXEL_WORDS]) {
    const shale_format format = view->format->format;
    if (format <= SHALE_FORMAT_BC6H_SIGNED)
        texels_read_bc6h(view, places, wanted, words);
    else if (format <= SHALE_FORMAT_BC7_SRGB)
        texels_read_bc7(view, places, wanted, words);
    else if (!is_astc(view->format))
        texels_read_etc(view, places, wanted, words);
    else if (cache->memo)
        read_astc_parts(view, places, wanted, cache->memo, words);
    else
        read_compressed(view, places, wanted, cache, words);
}

ALWAYS_INLINE void read_sized(const uint8_t *memory, const lanes *offsets, uint64_t wanted,
                              uint32_t bytes, lanes words[TEXEL_WORDS]) {
    FOR_ACTIVE_VECTORS (v, wanted) {
        vu32 loaded[TEXEL_WORDS];
        words_gather(memory, &offsets->u32[v * VECTOR_LANES], bytes, loaded);
        words_to_batch(words, v, bytes, loaded);
    }
}

void texels_read(const image_view *view, const texel_places *places, uint64_t active,
                 const uint32_t replacement[TEXEL_WORDS], block_cache *blocks,
                 lanes words[TEXEL_WORDS]) {
    const shale_format_info *format = view->format;
    uint64_t wanted = active & ~places->outside;
    if (!reads_single_texels(format) && are_spread(places, wanted))
        read_spread(view, places, wanted, blocks, words);
    else if (!reads_single_texels(format))
        read_compressed(view, places, wanted, blocks, words);
    else if (format->compressed)
        read_bc_texels(view, places, wanted, words);
    else
        WITH_CONSTANT_SIZE(size, format->bytes,
                           read_sized(view->memory, &places->offsets, wanted, size, words))
    if (wanted == active)
        return;
    FOR_ACTIVE_VECTORS (v, active & places->outside) {
        vi32 outside = mask_from_bits(vector_bits(places->outside, v));
        for (uint32_t w = 0; w < format_words(format); w++) {
            vi32 *word = &VI32(&words[w])[v];
            *word = vi32_select(outside, vi32_splat((int32_t)replacement[w]), *word);
        }
    }
}
