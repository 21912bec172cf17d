// Reading texels from their places, decompressing them where the format needs it.
#include "image/kernels/bc.h"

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
            block_recall(cache->memo, view->format, view->memory + offsets[lane], room.words, kept);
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

static void read_bc_texels(const image_view *view, const texel_places *places, uint64_t wanted,
                           lanes *texels) {
    const shale_format format = view->format->format;
    const bool has_alpha_half = format >= SHALE_FORMAT_BC2;
    const uint8_t *blocks = view->memory;
    const uint8_t *colours = has_alpha_half ? blocks + HALF_BLOCK : blocks;
    FOR_ACTIVE_VECTORS (v, wanted) {
        const uint32_t *offsets = &places->offsets.u32[v * VECTOR_LANES];
        VU32(texels)[v] = bc_colour(colours, offsets, VU32(&places->in_block)[v], has_alpha_half);
    }
    FOR_ACTIVE_VECTORS (v, has_alpha_half ? wanted : 0) {
        const vu32 offsets = VU32(&places->offsets)[v], index = VU32(&places->in_block)[v];
        vu32 alpha = format >= SHALE_FORMAT_BC3 ? bc3_alpha(blocks, offsets, index)
                                                : bc2_alpha(blocks, offsets, index);
        VU32(texels)[v] = (VU32(texels)[v] & 0xFFFFFF) | alpha << 8 * ALPHA_CHANNEL;
    }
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
    if (!reads_single_texels(format))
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
