// Decodes the rectangle of compressed or sRGB texels under one batch, for that batch alone. This
// serves where windows would not be used again before they are lost.
#include "image/kernels/decoded.h"

typedef struct span {
    int32_t low, high;
} span;

// Of the high halves of the words, once they are shifted left.
ALWAYS_INLINE span span_of_halves(const vi32 words[BATCH_VECTORS], int shift) {
    vi32 low = (vi32)((vu32)words[0] << shift), high = low;
    UNROLLED
    for (int v = 1; v < BATCH_VECTORS; v++) {
        low = vi32_min(low, (vi32)((vu32)words[v] << shift));
        high = vi32_max(high, (vi32)((vu32)words[v] << shift));
    }
#define FOLD(partner)                                  \
    low = vi32_min(low, VECTOR_PERMUTE(low, partner)), \
    high = vi32_max(high, VECTOR_PERMUTE(high, partner))
#define ONE_AWAY(lane) ((lane) ^ 1)
#define TWO_AWAY(lane) ((lane) ^ 2)
    FOLD(ONE_AWAY);
    FOLD(TWO_AWAY);
#undef TWO_AWAY
#undef ONE_AWAY
#undef FOLD
    span whole = {low[0], high[0]};
    UNROLLED
    for (int lane = 4; lane < VECTOR_LANES; lane += 4)
        whole = (span){MIN(whole.low, low[lane]), MAX(whole.high, high[lane])};
    return (span){whole.low >> 16, whole.high >> 16};
}

// The texels that a patch has. Across, they are those of whole blocks.
typedef struct patch_area {
    uint32_t left, top, columns, rows;
    uint32_t pitch; // in words
} patch_area;

// Returns false if the texels are too many, or quicker to decode one by one.
ALWAYS_INLINE bool find_area(const shale_format_info *format, span x, span y, uint32_t lane_count,
                             patch_area *area) {
    *area = (patch_area){x.low, y.low, x.high + 1 - x.low, y.high + 1 - y.low};
    bool pays = area->columns * area->rows <= 3 * lane_count + 8;
    if (format->compressed) {
        const uint32_t width = format->block_size[0], height = format->block_size[1];
        const uint32_t across = BLOCK_OF(x.high, width) + 1 - BLOCK_OF(x.low, width),
                       down = BLOCK_OF(y.high, height) + 1 - BLOCK_OF(y.low, height);
        area->left = BLOCK_OF(x.low, width) * width;
        area->columns = across * width;
        pays = across * down <= 4 + (reads_single_texels(format) ? lane_count / 2 : lane_count);
    }
    area->pitch = (area->columns + COPIED_TOGETHER) * decoded_size(format);
    return pays && area->rows * area->pitch <= PATCH_WORDS;
}

ALWAYS_INLINE void fill_from_blocks(const filling *fill, patch_area area, uint32_t width,
                                    uint32_t height, uint32_t texels, texel_size size) {
    for (run y = {0}; (y.start += y.length) < area.rows;) {
        y.block = BLOCK_OF(area.top + y.start, height);
        y.first = area.top + y.start - y.block * height;
        y.length = MIN(height - y.first, area.rows - y.start);
        for (run x = {0, width, BLOCK_OF(area.left, width)}; x.start < area.columns;
             x.block++, x.start += width)
            copy_from_block(fill, x, y, width, texels, size, area.pitch);
    }
}

ALWAYS_INLINE void fill_patch(filling fill, patch_area area) {
    const shale_format_info *format = fill.format;
    const texel_size size = decoded_size(format);
    if (!format->compressed)
        copy_from_image(&fill, (run){0, area.columns, 0, area.left},
                        (run){0, area.rows, 0, area.top}, area.pitch);
    else if (format->block_size[0] == BLOCK_EXTENT && size == ONE_WORD)
        fill_from_blocks(&fill, area, BLOCK_EXTENT, BLOCK_EXTENT, BLOCK_TEXELS, ONE_WORD);
    else
        fill_from_blocks(&fill, area, format->block_size[0], format->block_size[1],
                         block_texels(format), size);
}

ALWAYS_INLINE bool keeps_to_slice(const plane *place, int32_t slice) {
    uint64_t elsewhere = 0;
    FOR_ACTIVE_VECTORS (v, place->slices ? place->active : 0)
        elsewhere |= batch_bits(VI32(place->slices)[v] != slice, v);
    return slice >= 0 && !(elsewhere & place->active);
}

const image_view *footprints_in_patch(const sampling *job, const plane *place, const lanes *texels,
                                      bool with_alpha, texel_patch *patch, footprints *found) {
    const image_view *view = job->view;
    const int first = __builtin_ctzll(place->active), level = place->level;
    const int32_t slice = place->slices ? place->slices->i32[first] : 0;
    if (place->levels || !keeps_to_slice(place, slice))
        return NULL;
    vi32 own[BATCH_VECTORS]; // idle lanes take the first's
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        own[v] = VI32(texels)[v];
        if (UNLIKELY(place->active != UINT64_MAX))
            own[v] = vi32_select(mask_from_bits(vector_bits(place->active, v)), own[v],
                                 vi32_splat(texels->i32[first]));
    }
    span x = span_of_halves(own, 16), y = span_of_halves(own, 0);
    patch_area area;
    if (--x.low < 0 || --y.low < 0 || x.high >= view->levels.extent[0][level] ||
        y.high >= view->levels.extent[1][level] ||
        !find_area(view->format, x, y, (uint32_t)__builtin_popcountll(place->active), &area))
        return NULL;
    fill_patch(start_filling(job, (uint32_t)level, (uint32_t)slice, with_alpha, patch->words),
               area);
    const uint32_t bytes = decoded_size(view->format) * sizeof *patch->words,
                   pitch = area.pitch * sizeof *patch->words,
                   origin = (area.left + 1) | (area.top + 1) << 16;
    vi32 *offsets = VI32(&found->corners[0].offsets);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        offsets[v] = dot_halves((vu32)own[v] - origin, (vu32){0} + (bytes | pitch << 16));
    footprints_start(found, place->active, FORM_SQUARE, (const uint8_t *)patch->words, pitch,
                     bytes);
    return view_when_decoded(view, &patch->decoded);
}
