// What work without shaders does to the record of written memory. Without one, these do nothing.
#pragma once

#include "engine/engine.h"
#include "interp/debug/written.h"

static inline image_region whole_level(uint32_t level) {
    return (image_region){level, {0}, {UINT32_MAX, UINT32_MAX, UINT32_MAX}};
}

// In the area and the layers of a pass. The view may be NULL.
void mark_attachment(const raster_pass_desc *pass, const image_view *view, written_mark mark);

// The rest are the engine's own.
void written_by_transfer(const engine *gpu, const transfer_desc *desc);
void written_by_clears(const raster_pass_desc *pass);
void written_before_draw(const engine *gpu, const raster_draw_desc *draw);
shale_status written_check_vertices(const engine *gpu, const raster_draw_desc *draw,
                                    shale_error *error);
void written_check_indirect(const engine *gpu, descriptor debug, const void *parameters,
                            size_t size);
