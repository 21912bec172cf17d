#include "raster/resolve.h"

#include "raster/pass.h"

static bool is_area_of(const pass *current, const image_region *region) {
    for (int axis = 0; axis < 2; axis++)
        if ((int32_t)region->origin[axis] != current->area.low[axis] ||
            (int32_t)(region->origin[axis] + region->size[axis]) != current->area.high[axis] + 1)
            return false;
    return region->size[2] == current->layers && !current->view_mask;
}

static image_layers layers_of(const image *picture, const image_region *region) {
    const image_level *level = &picture->levels[region->level];
    return (image_layers){image_slice(picture, region->level, region->origin[2], 0),
                          level->row_pitch, level->slice_pitch};
}

bool raster_take_resolve(rasterizer *raster, const image *to, const image_region *to_region,
                         const image *from, const image_region *from_region) {
    pass *current = &raster->current;
    const raster_buffer target = {to->memory, to->bytes};
    if (to->format != from->format || format_is_integer(to->format) ||
        !is_area_of(current, to_region) || !is_area_of(current, from_region) ||
        pass_uses(raster, target))
        return false;
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        pass_attachment *attachment = &current->attachments[i];
        // Only a clear that is still to be done makes sure that every block will be stored.
        if (attachment->clears_all && attachment->format == from->format &&
            attachment->drawn.memory == layers_of(from, from_region).memory &&
            !attachment->resolved.memory) {
            attachment->resolved = layers_of(to, to_region);
            attachment->resolved_image = target;
            return true;
        }
    }
    return false;
}
