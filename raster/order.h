// How a draw keeps the order of its invocations' effects.
#pragma once

#include "raster/raster.h"

typedef enum draw_order {
    ORDER_FREE,     // it cannot show, or it is a race
    ORDER_IN_PIXEL, // only fragments of one pixel meet, and a tile has those in order
    ORDER_IN_TURNS, // chunks.h
    ORDER_SERIAL,   // one thread takes each primitive through all the stages
} draw_order;

// Such a draw runs alone, and its order is not ORDER_FREE.
bool keeps_order(const rasterizer *raster, const linked_shaders *shaders);

draw_order order_of_draw(const rasterizer *raster, const raster_draw_desc *desc);
