// A pipeline: what linked shaders and a state block come to in one pass. It is cheap to derive, and
// the rasterizer keeps it for as long as draws that name the same ones are queued.
#pragma once

#include "raster/output_plan.h"
#include "raster/shaders.h"

typedef struct attribute_fetch {
    const vertex_attribute *attribute;
    const shale_format_info *format;
    uint32_t location;
    uint32_t plain_words; // those that need no decoding: all or none
} attribute_fetch;

struct raster_pipeline {
    const linked_shaders *shaders;
    const draw_state *state;
    const query_counters *counters;
    shape_kind assembled; // by the last stage before the rasterizer
    shape_kind drawn;     // once the polygon mode has had its say
    uint32_t provoking;   // the corner of an assembled primitive
    line_state line;      // zeroed unless lines are drawn
    vertex_layout layout;
    draw_order order;
    output_plan plan;
    const struct draw *viewed; // the last of its draws that needed viewports of its own, or NULL

    bool may_use_one_instance;
    uint32_t unfed_locations; // a bit for each that is read and has no attribute
    uint32_t fetch_count;
    attribute_fetch fetches[SHALE_MAX_VERTEX_ATTRIBUTES];
};

void pipeline_derive(raster_pipeline *pipeline, const raster_draw_desc *desc,
                     const struct rasterizer *raster);

// The corner that a row is copied from, if it is not interpolated.
static inline uint32_t pipeline_flat_corner(const raster_pipeline *pipeline,
                                            const varying_row *row) {
    return row->is_provoked ? pipeline->provoking : row->point - AT_CORNER;
}

// The sources of the records that a stage writes, which may be STAGE_ONE_INSTANCE.
static inline const word_map *pipeline_outputs(const raster_pipeline *pipeline, unsigned which) {
    if (stage_after(pipeline->shaders, which % STAGE_ONE_INSTANCE) != SHALE_STAGE_FRAGMENT)
        return &pipeline->shaders->stages[which].outputs;
    return which == STAGE_ONE_INSTANCE ? &pipeline->layout.one_instance_sources
                                       : &pipeline->layout.sources;
}
