// Reads and writes the texels of a batch in one of the tile's attachments.
#pragma once

#include "raster/kernels/rows.h"

typedef struct batch_texels {
    lanes offsets; // of each entry's first word, in bytes from `base`
    lanes copy[TEXEL_WORDS];
    const batch *fragments;
    lanes *base;
    uint32_t words;
} batch_texels;

ALWAYS_INLINE void texels_find(batch_texels *found, const tile *work, const batch *fragments,
                               uint32_t attachment, uint32_t sample) {
    batch_form form = fragments->form;
    uint32_t words = work->current->attachments[attachment].words;
    found->fragments = fragments;
    found->words = words;
    found->base = tile_block(work, attachment, sample, form == FORM_BLOCK ? fragments->block : 0);
    int entries = form == FORM_BLOCK ? 0 : form == FORM_QUADS ? BATCH_QUADS : BATCH_LANES;
    for (int v = 0; v < entries / VECTOR_LANES; v++) {
        vu32 pixel = ((const vu32 *)fragments->entries)[v] >> QUEUED_PIXEL_SHIFT & QUEUED_PIXEL;
        VU32(&found->offsets)[v] = ((pixel & -BATCH_LANES) * words + pixel % BATCH_LANES) * 4;
    }
}

// Not for single pixels, which are only ever overwritten.
ALWAYS_INLINE const lanes *texels_read(batch_texels *found) {
    if (found->fragments->form == FORM_BLOCK)
        return found->base;
    const uint32_t *offsets = in_memory(&found->offsets);
    for (uint32_t w = 0; w < found->words; w++) {
        const char *base = (const char *)&found->base[w];
        ACROSS_BATCH (v) {
            row_sources quads[VECTOR_QUADS];
            UNROLLED
            for (int i = 0; i < VECTOR_QUADS; i++)
                quads[i].of[0] = base + offsets[v * VECTOR_QUADS + i];
            VU32(&found->copy[w])[v] = gather_rows(quads, 1, 0, 0);
        }
    }
    return found->copy;
}

// Changes only the `bits` of one word, in the lanes of `alive`. Later lanes go on top.
ALWAYS_INLINE void texels_write(const batch_texels *found, uint32_t word, const lanes *values,
                                uint32_t bits, uint64_t alive) {
    char *base = (char *)&found->base[word];
    const uint32_t *offsets = in_memory(&found->offsets);
    if (found->fragments->form == FORM_PIXELS) {
        for (uint32_t lane = 0, count = (uint32_t)__builtin_popcountll(alive); lane < count; lane++)
            *(uint32_t *)(base + offsets[lane]) = values->u32[lane];
    } else if (found->fragments->form == FORM_BLOCK && alive == UINT64_MAX && bits == UINT32_MAX) {
        ACROSS_BATCH (v)
            VU32(base)[v] = VU32(values)[v];
    } else if (found->fragments->form == FORM_BLOCK && alive == UINT64_MAX) {
        ACROSS_BATCH (v)
            VU32(base)[v] ^= (VU32(base)[v] ^ VU32(values)[v]) & bits;
    } else if (found->fragments->form == FORM_BLOCK) {
        ACROSS_BATCH (v)
            VU32(base)[v] ^= (VU32(base)[v] ^ VU32(values)[v]) & (vu32)vector_mask(alive, v) & bits;
    } else {
        lanes changed;
        ACROSS_BATCH (v)
            VU32(&changed)[v] = (vu32)vector_mask(alive, v) & bits;
        const lane_group *masks = (const lane_group *)in_memory(&changed);
        UNROLLED
        for (int quad = 0; quad < BATCH_QUADS; quad++) {
            lane_group *texels = (lane_group *)(base + offsets[quad]);
            *texels ^= (*texels ^ ((const lane_group *)values)[quad]) & masks[quad];
        }
    }
}
