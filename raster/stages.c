// Runs a job's vertex shader, and routes primitive lists from each stage to the next.
#include "raster/stages.h"

#include "raster/clip.h"
#include "raster/feedback.h"
#include "raster/history.h"
#include "raster/kernels.h"
#include "raster/mesh_stages.h"

// With this many vertices in each instance, batches that keep to one are full enough.
enum { LARGE_INSTANCE = 3 * BATCH_LANES };

static bool is_last(const raster_pipeline *pipeline, shale_stage which) {
    return stage_after(pipeline->shaders, which) == SHALE_STAGE_FRAGMENT;
}

uint32_t stages_skipped_words(const raster_pipeline *pipeline, shale_stage which) {
    return is_last(pipeline, which) ? sizeof(screen_vertex) / 4 : 0;
}

void stages_reset_list(const worker *self, shale_stage which, primitive_list *made,
                       uint32_t corners) {
    list_reset(made, 4 * pipeline_outputs(self->draw->pipeline, which)->count, corners);
}

void stages_pass_on(worker *self, shale_stage which, primitive_list *made) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    if (!made->primitive_count)
        return;
    switch (stage_after(pipeline->shaders, which)) {
    case SHALE_STAGE_TESS_CONTROL: stages_tessellate(self, made); break;
    case SHALE_STAGE_GEOMETRY: stages_run_geometry(self, made); break;
    default:
        feedback_take(self, which == SHALE_STAGE_GEOMETRY ? pipeline->state->rasterized_stream : 0,
                      made);
        clip_and_bin(self, made);
    }
}

uint32_t stages_gather_inputs(worker *self, shale_stage reader, const primitive_list *input,
                              uint32_t first, uint32_t count, scratch *records) {
    size_t bytes = 4 * self->draw->pipeline->shaders->stages[reader].info->facts.input_record.count;
    // Vertices are whole rows, and each copy goes over what the last one had too many.
    char *to = scratch_reserve(self, records, count * input->corners * bytes + ROW_BYTES);
    const primitive_list list = *input;
    for (uint32_t i = first; i < first + count; i++)
        for (uint32_t c = 0; c < list.corners; c++, to += bytes)
            copy_record(to, list_vertex(&list, list_primitive(&list, i)[c]), bytes);
    return (uint32_t)(input->corners * bytes);
}

static void shade_instances(worker *self, const job *work, const primitive_list *plan,
                            char *records) {
    const raster_kernels *kernels = self->raster->kernels;
    const uint32_t *indices = plan->vertices.bytes;
    size_t each = plan->vertex_count, total = each * work->instances;
    if (work->instances == 1 || each >= LARGE_INSTANCE ||
        work->draw->pipeline->shaders->sees_vertices) {
        for (uint32_t i = 0; i < work->instances; i++)
            kernels->shade_vertices(self, indices, NULL, work->first_instance + i, (uint32_t)each,
                                    records + i * each * self->shaded.vertex_bytes);
        return;
    }
    size_t room = total + BATCH_LANES;
    uint32_t *repeated = scratch_reserve(self, &self->lane_indices, 2 * room * sizeof *repeated);
    uint32_t *instances = repeated + room;
    for (size_t i = 0, lane = 0; i < work->instances; i++) {
        for (size_t v = 0; v < each; v++, lane++) {
            repeated[lane] = indices[v];
            instances[lane] = work->first_instance + (uint32_t)i;
        }
    }
    kernels->shade_vertices(self, repeated, instances, 0, (uint32_t)total, records);
}

static void repeat_primitives(worker *self, const primitive_list *plan, uint32_t instances,
                              primitive_list *made) {
    size_t words = (size_t)plan->primitive_count * (plan->corners + 1);
    uint32_t *to = list_add_primitives(self, made, (size_t)plan->primitive_count * instances);
    const uint32_t *from = plan->primitives.bytes;
    memcpy(to, from, words * sizeof *to);
    for (uint32_t i = 1; i < instances; i++) {
        to += words;
        uint32_t base = i * plan->vertex_count, corners = plan->corners;
        if (corners == SHAPE_TRIANGLE) {
            for (size_t at = 0; at < words; at += sizeof(primitive) / sizeof *to)
                *(triangle_words *)&to[at] =
                    *(const triangle_words *)&from[at] + (triangle_words){base, base, base, 0};
        } else {
            for (size_t at = 0; at < words; at++)
                to[at] = from[at] + (at % (corners + 1) < corners ? base : 0);
        }
    }
}

static void run_instances(worker *self, const job *work, const primitive_list *plan) {
    primitive_list *made = &self->shaded;
    stages_reset_list(self, SHALE_STAGE_VERTEX, made, plan->corners);
    bool is_followed = draw_is_followed(work->draw);
    size_t traces_before = is_followed ? raster_trace_count(work->draw) : 0;
    shade_instances(self, work, plan,
                    list_add_vertices(self, made, (size_t)plan->vertex_count * work->instances));
    if (is_followed)
        raster_note_vertices(self, work, plan, traces_before);
    repeat_primitives(self, plan, work->instances, made);
    stages_pass_on(self, SHALE_STAGE_VERTEX, made);
    if (is_followed)
        raster_note_inputs(work, plan, traces_before);
}

// Only then can tiles sort them by depth. A later stage's subgroups would show it, and so would the
// order of stores and loads between stages.
static bool bins_instances_apart(const raster_pipeline *pipeline, const primitive_list *plan) {
    return pipeline->plan.may_be_sorted && plan->vertex_count >= LARGE_INSTANCE &&
           is_last(pipeline, SHALE_STAGE_VERTEX) && !pipeline->shaders->writes_memory;
}

void stages_run_job(worker *self, const job *work) {
    self->draw = work->draw;
    if (work->launch) {
        bool is_followed = draw_is_followed(work->draw);
        size_t traces_before = is_followed ? raster_trace_count(work->draw) : 0;
        mesh_run_job(self, work);
        if (is_followed)
            raster_note_inputs(work, NULL, traces_before);
        return;
    }
    const primitive_list *plan = assembly_list(self, work);
    job part = *work;
    if (bins_instances_apart(work->draw->pipeline, plan))
        part.instances = 1;
    for (uint32_t done = 0; done < work->instances; done += part.instances) {
        part.first_instance = work->first_instance + done;
        run_instances(self, &part, plan);
    }
}
