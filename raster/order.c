#include "raster/order.h"

#include "interp/exec/pixel_order.h"
#include "raster/pass.h"

// Beyond this many records, the offsets of two could wrap to the same.
enum { MOST_PIXEL_RECORDS = 1 << 24 };

// Whether the pixel shader can be run apart from the other stages and from the attachments.
static bool pixels_stand_alone(const rasterizer *raster, const raster_draw_desc *desc) {
    const linked_shaders *shaders = desc->shaders;
    for (unsigned i = 0; i < RASTER_STAGES; i++) {
        const program_info *info = shaders->stages[i].info;
        if (info && info->facts.traces_pixel)
            return false;
        if ((info && info->facts.writes_memory) != (i == SHALE_STAGE_FRAGMENT))
            return false;
    }
    const rate_state *coarse = &desc->state->coarse;
    return !coarse->rate && !coarse->with_primitive && !coarse->with_attachment &&
           !desc->feedback && !draw_meets_itself(&raster->current, desc);
}

static bool is_long_enough(const row_length *row, const shader_arguments *arguments,
                           rectangle area) {
    uint32_t uniform = !row->has_uniform;
    descriptor_array found =
        row->has_uniform ? arguments_find(arguments, row->point) : (descriptor_array){0};
    if (found.count && (uint64_t)row->offset + sizeof uniform <= found.items->size)
        memcpy(&uniform, (const char *)found.items->bytes + row->offset, sizeof uniform);
    uint64_t pixels = (uint64_t)row->pixels * uniform;
    // Quads may reach a pixel beyond the area.
    return pixels > (uint32_t)(area.high[0] | 1) &&
           pixels <= MOST_PIXEL_RECORDS / (uint32_t)((area.high[1] | 1) + 1);
}

static bool stays_in_pixel(const pass *current, const raster_draw_desc *desc) {
    const pixel_order *order =
        program_pixel_order(desc->shaders->stages[SHALE_STAGE_FRAGMENT].code);
    return order->stays_in_pixel && !desc->shaders->chooses_layer &&
           (!order->row.pixels || is_long_enough(&order->row, &desc->arguments, current->area));
}

// A chunk keeps neither a viewport nor a hull for each primitive, and shades a batch only once.
static bool fits_chunks(const pass *current, const raster_draw_desc *desc) {
    const stage *shader = &desc->shaders->stages[SHALE_STAGE_FRAGMENT];
    bool per_sample = shader->info->facts.per_sample || desc->state->multisample.sample_shading;
    return !(per_sample && current->samples > 1) && !desc->shaders->chooses_viewport &&
           !stage_uses(shader, IN_FULLY_COVERED);
}

// With only one thread, racing stores are then repeatable; but checks must see the same batches on
// any number.
bool keeps_order(const rasterizer *raster, const linked_shaders *shaders) {
    return shaders->order_dependent ||
           (shaders->writes_memory && pool_size(raster->threads) == 1 && !raster->is_checked);
}

draw_order order_of_draw(const rasterizer *raster, const raster_draw_desc *desc) {
    const pass *current = &raster->current;
    if (!keeps_order(raster, desc->shaders))
        return ORDER_FREE;
    if (rectangle_is_empty(current->area) || !pixels_stand_alone(raster, desc))
        return ORDER_SERIAL;
    return stays_in_pixel(current, desc) ? ORDER_IN_PIXEL
           : fits_chunks(current, desc)  ? ORDER_IN_TURNS
                                         : ORDER_SERIAL;
}
