// The two tessellation stages. A batch of the control stage holds whole patches; the points of
// their domains then share batches of the evaluation stage.
#include "raster/history.h"
#include "raster/kernels.h"
#include "raster/stages.h"
#include "raster/tessellator.h"

// The patches of one batch of the control stage.
typedef struct patch_group {
    const primitive_list *patches;
    uint32_t first, count;
    uint32_t point_bytes, patch_bytes; // of the evaluation stage's records
} patch_group;

static uint32_t patch_id(const patch_group *group, uint32_t patch) {
    return list_primitive(group->patches, group->first + patch)[group->patches->corners];
}

static const shader_facts *facts_of(const worker *self, shale_stage which) {
    return &self->draw->pipeline->shaders->stages[which].info->facts;
}

static void *zeroed(worker *self, scratch *memory, size_t bytes) {
    return memset(scratch_reserve(self, memory, bytes), 0, bytes);
}

static void run_control(worker *self, const patch_group *group) {
    const shader_facts *facts = facts_of(self, SHALE_STAGE_TESS_CONTROL);
    uint32_t points = self->draw->pipeline->shaders->tessellation.output_vertices;
    uint32_t input_bytes = stages_gather_inputs(self, SHALE_STAGE_TESS_CONTROL, group->patches,
                                                group->first, group->count, &self->control.input);
    uint32_t output_bytes = points * 4 * facts->output_record.count;
    uint32_t patch_bytes = 4 * facts->patch_record.count;
    zeroed(self, &self->control.output, group->count * output_bytes);
    zeroed(self, &self->control.patch, group->count * patch_bytes);

    stage_machine *shader =
        stage_machine_for_records(self, SHALE_STAGE_TESS_CONTROL, &self->control);
    memset(shader->active, 0, sizeof(lanes));
    for (uint32_t lane = 0; lane < group->count * points; lane++) {
        uint32_t patch = lane / points;
        shader->active->u32[lane] = UINT32_MAX;
        set_lane(shader->ports[IN_INVOCATION_ID], lane, lane % points);
        set_lane(shader->ports[IN_PRIMITIVE_ID], lane, patch_id(group, patch));
        set_lane(shader->ports[IN_PATCH_VERTICES], lane, group->patches->corners);
        set_lane(shader->ports[IN_INPUT_OFFSET], lane, patch * input_bytes);
        set_lane(shader->ports[IN_OUTPUT_OFFSET], lane, patch * output_bytes);
        set_lane(shader->ports[IN_PATCH_OFFSET], lane, patch * patch_bytes);
    }
    stage_machine_run(self, shader);
}

static const char *written_patch(const worker *self, uint32_t patch) {
    uint32_t words = facts_of(self, SHALE_STAGE_TESS_CONTROL)->patch_record.count;
    return (const char *)self->control.patch.bytes + 4 * words * patch;
}

// Copies what the control stage wrote to where the evaluation stage expects it.
static void relay_records(worker *self, const patch_group *group) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    const stage *control = &pipeline->shaders->stages[SHALE_STAGE_TESS_CONTROL];
    uint32_t points = group->count * pipeline->shaders->tessellation.output_vertices;
    uint32_t written_bytes = 4 * control->info->facts.output_record.count;
    char *inputs = scratch_reserve(self, &self->evaluation.input, points * group->point_bytes);
    char *patches =
        scratch_reserve(self, &self->evaluation.patch, group->count * group->patch_bytes);
    for (uint32_t i = 0; i < points; i++)
        word_map_copy(&control->outputs, group->point_bytes / 4,
                      (const char *)self->control.output.bytes + i * written_bytes,
                      inputs + i * group->point_bytes);
    for (uint32_t i = 0; i < group->count; i++)
        word_map_copy(&pipeline->shaders->patch, group->patch_bytes / 4, written_patch(self, i),
                      patches + i * group->patch_bytes);
}

// A trace knows each by the bits of its point in the domain.
static void note_authors(worker *self, const patch_group *group, const primitive_list *domain) {
    for (uint32_t i = 0; i < domain->vertex_count; i++) {
        const domain_point *point = (const domain_point *)list_vertex(domain, i);
        raster_note_author(self, &self->evaluated, i, i + 1,
                           (shale_invocation){SHALE_STAGE_TESS_EVALUATION,
                                              {float_bits(point->at[0]), float_bits(point->at[1])},
                                              patch_id(group, point->patch)});
    }
}

static void run_evaluation(worker *self, const patch_group *group, const primitive_list *domain) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    uint32_t points = pipeline->shaders->tessellation.output_vertices;
    uint32_t skipped = stages_skipped_words(pipeline, SHALE_STAGE_TESS_EVALUATION);
    primitive_list *made = &self->evaluated;
    stages_reset_list(self, SHALE_STAGE_TESS_EVALUATION, made, domain->corners);
    list_add_vertices(self, made, domain->vertex_count);
    count_statistic(pipeline->counters, STATISTIC_EVALUATION_INVOCATIONS, domain->vertex_count);

    stage_machine *shader =
        stage_machine_for_records(self, SHALE_STAGE_TESS_EVALUATION, &self->evaluation);
    uint32_t width = stage_batch_lanes(shader->linked);
    for (uint32_t first = 0; first < domain->vertex_count; first += width) {
        uint32_t count = MIN(width, domain->vertex_count - first);
        memset(shader->active, 0, sizeof(lanes));
        for (uint32_t lane = 0; lane < count; lane++) {
            const domain_point *point = (const domain_point *)list_vertex(domain, first + lane);
            shader->active->u32[lane] = UINT32_MAX;
            for (int axis = 0; axis < 3; axis++)
                set_lane(shader->ports[IN_TESS_COORD + axis], lane, float_bits(point->at[axis]));
            set_lane(shader->ports[IN_PRIMITIVE_ID], lane, patch_id(group, point->patch));
            set_lane(shader->ports[IN_PATCH_VERTICES], lane, points);
            set_lane(shader->ports[IN_INPUT_OFFSET], lane,
                     point->patch * points * group->point_bytes);
            set_lane(shader->ports[IN_PATCH_OFFSET], lane, point->patch * group->patch_bytes);
        }
        stage_machine_run(self, shader);
        self->raster->kernels->write_records(
            shader->registers, pipeline_outputs(pipeline, SHALE_STAGE_TESS_EVALUATION), skipped,
            count, list_vertex(made, first));
    }

    list_add_primitives(self, made, domain->primitive_count);
    for (uint32_t i = 0; i < domain->primitive_count; i++) {
        const uint32_t *from = list_primitive(domain, i);
        memcpy(list_primitive(made, i), from, domain->corners * sizeof *from);
        list_primitive(made, i)[made->corners] = patch_id(group, from[domain->corners]);
    }
    if (draw_is_followed(self->draw))
        note_authors(self, group, domain);
    stages_pass_on(self, SHALE_STAGE_TESS_EVALUATION, made);
}

static void tessellate_group(worker *self, const patch_group *group) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    primitive_list *domain = &self->domain;
    for (uint32_t patch = 0; patch < group->count;) {
        list_reset(domain, sizeof(domain_point),
                   tessellated_shape(&pipeline->shaders->tessellation));
        for (; patch < group->count && domain->primitive_count < PIECE_PRIMITIVES; patch++) {
            float levels[TESSELLATION_LEVELS];
            word_map_copy(&pipeline->shaders->levels, TESSELLATION_LEVELS,
                          written_patch(self, patch), (char *)levels);
            tessellate_patch(self, &pipeline->shaders->tessellation, levels, patch, domain);
        }
        if (domain->primitive_count)
            run_evaluation(self, group, domain);
    }
}

void stages_tessellate(worker *self, const primitive_list *patches) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    const shader_facts *evaluation = facts_of(self, SHALE_STAGE_TESS_EVALUATION);
    uint32_t width = stage_batch_lanes(&pipeline->shaders->stages[SHALE_STAGE_TESS_CONTROL]);
    uint32_t most = MAX(width / pipeline->shaders->tessellation.output_vertices, 1);
    for (uint32_t first = 0; first < patches->primitive_count; first += most) {
        patch_group group = {patches, first, MIN(most, patches->primitive_count - first),
                             4 * evaluation->input_record.count,
                             4 * evaluation->patch_record.count};
        run_control(self, &group);
        relay_records(self, &group);
        tessellate_group(self, &group);
    }
}
