// Which texels are written: an image of bytes, of the same shape but with one sample.
#include "interp/debug/written.h"

#include <stdatomic.h>
#include <stdlib.h>

struct texel_record {
    image marks;
    uint32_t first_slice[IMAGE_MAX_LEVELS];
    atomic_uint written_rows[]; // for each slice: so many of its first rows are known to be whole
};

static uint32_t slice_count(const image *marks, uint32_t level) {
    return marks->levels[level].depth * marks->layers;
}

bool texels_begin_record(image *picture) {
    const image_level *size = picture->levels;
    image marks;
    image_desc desc = {SHALE_FORMAT_R8, size->width,     size->height,
                       size->depth,     picture->layers, picture->level_count};
    // Only a compressed image can have marks that are too large, and it then goes without.
    if (picture->format->format == SHALE_FORMAT_S8 ||
        image_lay_out(&marks, &desc, NULL) != SHALE_OK)
        return true;
    size_t slices = (size_t)slice_count(&marks, 0) * marks.level_count;
    texel_record *record =
        calloc(1, sizeof *record + slices * sizeof *record->written_rows + marks.bytes);
    if (!record)
        return false;
    record->marks = marks;
    record->marks.memory = (uint8_t *)(record->written_rows + slices);
    for (uint32_t level = 1; level < marks.level_count; level++)
        record->first_slice[level] =
            record->first_slice[level - 1] + slice_count(&marks, level - 1);
    picture->written = record;
    return true;
}

void texels_end_record(image *picture) {
    free(picture->written);
    picture->written = NULL;
}

static image_region cut_to_level(const texel_record *record, image_region region) {
    const image_level *level = &record->marks.levels[region.level];
    const uint32_t extents[] = {level->width, level->height,
                                slice_count(&record->marks, region.level)};
    for (int axis = 0; axis < 3; axis++) {
        region.origin[axis] = MIN(region.origin[axis], extents[axis]);
        region.size[axis] = MIN(region.size[axis], extents[axis] - region.origin[axis]);
    }
    return region;
}

static uint8_t *row_of(const texel_record *record, uint32_t level, uint32_t y, uint32_t slice) {
    return image_slice(&record->marks, level, slice, 0) +
           (size_t)y * record->marks.levels[level].row_pitch;
}

static uint8_t *row_in(const texel_record *record, image_region region, uint32_t y, uint32_t z) {
    return row_of(record, region.level, region.origin[1] + y, region.origin[2] + z) +
           region.origin[0];
}

static atomic_uint *written_rows(texel_record *record, uint32_t level, uint32_t slice) {
    return &record->written_rows[record->first_slice[level] + slice];
}

void texels_mark(texel_record *record, image_region region, written_mark mark) {
    if (!record)
        return;
    region = cut_to_level(record, region);
    const image_level *level = &record->marks.levels[region.level];
    for (uint32_t z = 0; z < region.size[2]; z++) {
        atomic_uint *rows = written_rows(record, region.level, region.origin[2] + z);
        if (mark && *rows == level->height)
            continue;
        for (uint32_t y = 0; y < region.size[1]; y++)
            memset(row_in(record, region, y, z), mark, region.size[0]);
        if (!mark)
            *rows = 0;
        else if (region.size[0] == level->width && region.origin[1] <= *rows)
            *rows = MAX(*rows, region.origin[1] + region.size[1]);
    }
}

bool texels_are_unwritten(texel_record *record, image_region region) {
    if (!record)
        return false;
    region = cut_to_level(record, region);
    for (uint32_t z = 0; z < region.size[2]; z++)
        for (uint32_t y = 0; y < region.size[1]; y++)
            if (memchr(row_in(record, region, y, z), MARK_WRITTEN, region.size[0]))
                return false;
    return region.size[0] && region.size[1] && region.size[2];
}

// Between regions of different sizes, only a source with nothing written passes that on.
void texels_copy_marks(texel_record *to, image_region to_region, texel_record *from,
                       image_region from_region) {
    if (!to || !from) {
        texels_mark(to, to_region, MARK_WRITTEN);
        return;
    }
    to_region = cut_to_level(to, to_region);
    from_region = cut_to_level(from, from_region);
    if (memcmp(to_region.size, from_region.size, sizeof to_region.size) != 0) {
        texels_mark(to, to_region,
                    texels_are_unwritten(from, from_region) ? MARK_UNWRITTEN : MARK_WRITTEN);
        return;
    }
    for (uint32_t z = 0; z < to_region.size[2]; z++) {
        for (uint32_t y = 0; y < to_region.size[1]; y++)
            memmove(row_in(to, to_region, y, z), row_in(from, from_region, y, z),
                    to_region.size[0]);
        *written_rows(to, to_region.level, to_region.origin[2] + z) = 0;
    }
}

static bool slice_is_written(texel_record *record, uint32_t level, uint32_t slice) {
    const image_level *size = &record->marks.levels[level];
    atomic_uint *rows = written_rows(record, level, slice);
    for (uint32_t y = *rows; y < size->height; y++) {
        const uint8_t *row = row_of(record, level, y, slice);
        for (uint32_t x = 0; x < size->width; x++)
            if (!mark_is_set(&row[x]))
                return false;
        atomic_store_explicit(rows, y + 1, memory_order_relaxed);
    }
    return true;
}

static uint32_t slices_of_view(const image_view *view, uint32_t level) {
    return view->layers * (uint32_t)view->levels.extent[2][level];
}

static bool is_followed(const image_view *view) {
    return view && view->written && !(view->format->has_stencil && view->integer);
}

bool view_is_written(const image_view *view) {
    for (uint32_t level = 0; is_followed(view) && level < view->level_count; level++)
        for (uint32_t slice = 0; slice < slices_of_view(view, level); slice++)
            if (!slice_is_written(view->written, view->first_level + level,
                                  view->first_layer + slice))
                return false;
    return true;
}

uint8_t *mark_of_texel(const image_view *view, uint32_t level, uint32_t x, uint32_t y,
                       uint32_t slice) {
    if (!is_followed(view) || level >= view->level_count ||
        x >= (uint32_t)view->levels.extent[0][level] ||
        y >= (uint32_t)view->levels.extent[1][level] || slice >= slices_of_view(view, level))
        return NULL;
    return row_of(view->written, view->first_level + level, y, view->first_layer + slice) + x;
}

void view_of_marks(const image_view *view, image_view *marks) {
    const image *all = &view->written->marks;
    image_view_desc desc = {.first_level = view->first_level,
                            .level_count = view->level_count,
                            .first_layer = view->first_layer,
                            .layer_count = view->layers,
                            .slices_as_layers = (uint32_t)view->levels.extent[2][0] !=
                                                all->levels[view->first_level].depth};
    image_view_init(marks, all, &desc, NULL);
}
