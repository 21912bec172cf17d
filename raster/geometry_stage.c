// The geometry stage. A lane is one invocation for one primitive, and the strips that the lanes
// emit are taken in order of lane.
#include "raster/feedback.h"
#include "raster/history.h"
#include "raster/stage_machine.h"
#include "raster/stages.h"

typedef struct emitter {
    worker *self;
    const stage *linked;
    uint32_t record_bytes;
    int32_t cut; // the place of SYSTEM_CUT in a record
    const primitive_list *input;
} emitter;

static int32_t find_cut(record_layout record) {
    for (uint32_t i = 0; i < record.count; i++)
        if (record.words[i].kind == PORT_SYSTEM && record.words[i].id == SYSTEM_CUT)
            return (int32_t)(4 * i);
    return NO_REGISTER;
}

static void take_strips(const emitter *from, const char *records, uint32_t count,
                        primitive_list *made) {
    const word_map *outputs = &from->self->draw->pipeline->layout.sources;
    uint32_t skipped = stages_skipped_words(from->self->draw->pipeline, SHALE_STAGE_GEOMETRY);
    const word_map copied = {outputs->words + skipped, outputs->count - skipped};
    uint32_t vertex = made->vertex_count;
    char *to = list_add_vertices(from->self, made, count) + 4 * skipped;
    for (uint32_t i = 0, length = 0; i < count; i++, records += from->record_bytes) {
        bool is_cut = from->cut != NO_REGISTER && *(const uint32_t *)(records + from->cut);
        length = is_cut ? 1 : length + 1;
        word_map_copy(&copied, copied.count, records, to + (size_t)i * made->vertex_bytes);
        if (length < made->corners)
            continue;
        uint32_t *corners = list_add_primitives(from->self, made, 1);
        for (uint32_t c = 0; c < made->corners; c++)
            corners[c] = vertex + i + 1 - made->corners + c;
        corners[made->corners] = 0;
        if (made->corners == SHAPE_TRIANGLE)
            strip_triangle(from->self->draw->desc.state, corners[0], length % 2 == 0, corners);
    }
}

// Invocations are numbered through the whole of the input.
static shale_invocation invocation_at(const emitter *from, uint64_t number) {
    uint32_t each = MAX(from->linked->info->facts.modes.invocations, 1);
    return (shale_invocation){
        SHALE_STAGE_GEOMETRY,
        {(uint32_t)(number % each)},
        list_primitive(from->input, (uint32_t)(number / each))[from->input->corners]};
}

// `output` is that of the batch, which has `count` invocations from `first` on.
static void take_stream(const emitter *from, uint32_t stream, const lanes *emitted,
                        const char *output, uint64_t first, uint32_t count, primitive_list *made) {
    primitive_modes modes = from->linked->info->facts.modes;
    size_t stream_bytes = (size_t)modes.output_vertices * from->record_bytes;
    uint32_t before = made->primitive_count;
    bool is_followed = draw_is_followed(from->self->draw);
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t vertex = made->vertex_count;
        take_strips(from, output + (lane * (modes.last_stream + 1) + stream) * stream_bytes,
                    MIN(emitted->u32[lane], modes.output_vertices), made);
        if (is_followed)
            raster_note_author(from->self, made, vertex, made->vertex_count,
                               invocation_at(from, first + lane));
    }
    count_statistic(from->self->draw->desc.counters, STATISTIC_GEOMETRY_PRIMITIVES,
                    made->primitive_count - before);
}

static void run_batch(const emitter *from, uint64_t first, uint32_t count) {
    worker *self = from->self;
    const primitive_list *input = from->input;
    primitive_modes modes = from->linked->info->facts.modes;
    uint32_t invocations = MAX(modes.invocations, 1),
             lane_bytes = (modes.last_stream + 1) * modes.output_vertices * from->record_bytes;
    uint32_t first_primitive = (uint32_t)(first / invocations);
    uint32_t primitives = (uint32_t)((first + count - 1) / invocations) - first_primitive + 1;
    uint32_t input_bytes = stages_gather_inputs(self, SHALE_STAGE_GEOMETRY, input, first_primitive,
                                                primitives, &self->geometry.input);
    char *output = scratch_reserve(self, &self->geometry.output, (size_t)count * lane_bytes);
    memset(output, 0, (size_t)count * lane_bytes);

    stage_machine *shader = stage_machine_for_records(self, SHALE_STAGE_GEOMETRY, &self->geometry);
    memset(shader->active, 0, sizeof(lanes));
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t index = (uint32_t)((first + lane) / invocations);
        shader->active->u32[lane] = UINT32_MAX;
        set_lane(shader->ports[IN_INVOCATION_ID], lane, (uint32_t)((first + lane) % invocations));
        set_lane(shader->ports[IN_PRIMITIVE_ID], lane,
                 list_primitive(input, index)[input->corners]);
        set_lane(shader->ports[IN_INPUT_OFFSET], lane, (index - first_primitive) * input_bytes);
        set_lane(shader->ports[IN_OUTPUT_OFFSET], lane, lane * lane_bytes);
    }
    stage_machine_run(self, shader);
    for (uint32_t stream = 0; stream <= modes.last_stream; stream++) {
        const lanes *emitted = shader->ports[OUT_EMITTED + stream];
        if (stream == self->draw->desc.state->rasterized_stream) {
            take_stream(from, stream, emitted, output, first, count, &self->emitted);
        } else if (self->draw->desc.feedback || self->draw->desc.counters) {
            stages_reset_list(self, SHALE_STAGE_GEOMETRY, &self->side_stream,
                              self->emitted.corners);
            take_stream(from, stream, emitted, output, first, count, &self->side_stream);
            feedback_take(self, stream, &self->side_stream);
        }
    }
}

void stages_run_geometry(worker *self, const primitive_list *input) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    const stage *linked = &pipeline->shaders->stages[SHALE_STAGE_GEOMETRY];
    const shader_facts *facts = &linked->info->facts;
    emitter from = {self, linked, 4 * facts->output_record.count, find_cut(facts->output_record),
                    input};
    uint64_t total = (uint64_t)input->primitive_count * MAX(facts->modes.invocations, 1);
    uint32_t width = stage_batch_lanes(linked);
    count_statistic(pipeline->counters, STATISTIC_GEOMETRY_INVOCATIONS, total);
    for (uint64_t first = 0; first < total;) {
        stages_reset_list(self, SHALE_STAGE_GEOMETRY, &self->emitted, pipeline->assembled);
        for (; first < total && self->emitted.vertex_count < PIECE_PRIMITIVES; first += width)
            run_batch(&from, first, (uint32_t)MIN(width, total - first));
        stages_pass_on(self, SHALE_STAGE_GEOMETRY, &self->emitted);
    }
}
