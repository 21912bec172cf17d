// Hazards: when a draw must wait for those that are queued before it.
//
// Queued draws run together, stage by stage and tile by tile, with their colours in the tiles. That
// shows only where one draw stores to memory that another uses, or reads an attachment's memory.
// A device address is taken to reach any memory.
#pragma once

#include "raster/raster.h"

enum { TRACKED_RANGES = 16 };

typedef struct memory_ranges {
    raster_buffer items[TRACKED_RANGES];
    uint32_t count; // above TRACKED_RANGES, they stand for all memory
} memory_ranges;

bool ranges_overlap(const memory_ranges *ranges, raster_buffer other);

// Adds what the draw's shaders, and its transform feedback, may store to.
void ranges_add_stores(memory_ranges *ranges, const raster_draw_desc *desc);

bool must_wait_for_queue(const rasterizer *raster, const raster_draw_desc *desc);

// Whether a queued draw, an attachment or a resolve of the pass may use these bytes.
bool pass_uses(const rasterizer *raster, raster_buffer bytes);

// Whether the draw may reach memory that it writes in another way than it writes it: through
// another binding or stage, or as an attachment.
struct pass;
bool draw_meets_itself(const struct pass *current, const raster_draw_desc *desc);
