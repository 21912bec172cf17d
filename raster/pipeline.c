#include "raster/pipeline.h"

#include "raster/pass.h"

static void plan_fetches(raster_pipeline *pipeline) {
    const linked_shaders *shaders = pipeline->shaders;
    uint32_t per_vertex = 0;
    pipeline->fetch_count = pipeline->unfed_locations = 0;
    for (uint64_t left = shaders->read_locations; left;) {
        uint32_t location = take_lowest(&left);
        const vertex_attribute *attribute = &pipeline->state->input.attributes[location];
        const shale_format_info *format = shale_format_describe(attribute->format);
        per_vertex |= (uint32_t)(!format || !attribute->per_instance) << location;
        if (format)
            pipeline->fetches[pipeline->fetch_count++] =
                (attribute_fetch){attribute, format, location,
                                  format->channels[0].bits >= 32 ? format->bytes / 4 : 0};
        else
            pipeline->unfed_locations |= 1u << location;
    }
    pipeline->may_use_one_instance =
        has_stage(shaders, STAGE_ONE_INSTANCE) && !(shaders->scalar_locations & per_vertex);
}

void pipeline_derive(raster_pipeline *pipeline, const raster_draw_desc *desc,
                     const rasterizer *raster) {
    const linked_shaders *shaders = pipeline->shaders = desc->shaders;
    const draw_state *state = pipeline->state = desc->state;
    pipeline->counters = desc->counters;
    pipeline->viewed = NULL;
    pipeline->drawn = pipeline->assembled =
        shaders->emitted ? shaders->emitted : assembly_corners(shaders, &state->input);
    pipeline->provoking = state->last_vertex_provokes ? pipeline->assembled - 1 : 0;
    vertex_form form = pipeline->assembled - SHAPE_POINT;
    if (form == FORM_TRIANGLES && state->raster.polygon_mode != SHALE_POLYGON_FILL) {
        form = FORM_UNFILLED_TRIANGLES;
        pipeline->drawn =
            state->raster.polygon_mode == SHALE_POLYGON_LINE ? SHAPE_LINE : SHAPE_POINT;
    }
    pipeline->line = pipeline->drawn == SHAPE_LINE ? state->line : (line_state){0};
    pipeline->layout = shaders->layouts[form];
    pipeline->order = order_of_draw(raster, desc);
    plan_fetches(pipeline);
    output_plan_make(&pipeline->plan, pipeline, &raster->current);
}
