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

// Adds the primitives of `count` records, which will be the vertices from `vertex` on.
static uint32_t *take_strips(const emitter *from, const char *records, uint32_t count,
                             uint32_t vertex, uint32_t corners, uint32_t *next) {
    for (uint32_t i = 0, length = 0; i < count; i++, records += from->record_bytes) {
        bool is_cut = from->cut != NO_REGISTER && *(const uint32_t *)(records + from->cut);
        length = is_cut ? 1 : length + 1;
        if (length < corners)
            continue;
        uint32_t first = vertex + i + 1 - corners;
        if (corners == SHAPE_TRIANGLE)
            strip_triangle(from->self->draw->desc.state, first, length % 2 == 0, next);
        else
            for (uint32_t c = 0; c < corners; c++)
                next[c] = first + c;
        next[corners] = 0;
        next += corners + 1;
    }
    return next;
}

// Makes one row of each vertex. Words that are side by side in the record too move together, so
// up to a row before or after the records is read.
static void copy_rows(const word_source sources[ROW_WORDS], const char *const *records,
                      uint32_t count, char *to, size_t stride) {
    typedef uint32_t row __attribute__((vector_size(ROW_BYTES), aligned(4)));
    row kept[ROW_WORDS] = {0}, constants = {0};
    int32_t starts[ROW_WORDS] = {0}, runs = 0;
    for (int i = 0; i < ROW_WORDS; i++) {
        if (sources[i].offset == NO_REGISTER) {
            constants[i] = sources[i].constant;
            continue;
        }
        if (!runs || starts[runs - 1] != sources[i].offset - 4 * i)
            starts[runs++] = sources[i].offset - 4 * i;
        kept[runs - 1][i] = UINT32_MAX;
    }
    for (uint32_t v = 0; v < count; v++, to += stride) {
        row words = constants;
        UNROLLED
        for (int run = 0; run < ROW_WORDS; run++)
            if (run < runs)
                words |= *(const row *)(records[v] + starts[run]) & kept[run];
        *(row *)to = words;
    }
}

static void add_vertices(worker *self, const char *const *records, uint32_t count,
                         primitive_list *made) {
    const word_map *outputs = &self->draw->pipeline->layout.sources;
    char *to = list_add_vertices(self, made, count);
    for (uint32_t word = stages_skipped_words(self->draw->pipeline, SHALE_STAGE_GEOMETRY);
         word < outputs->count; word += ROW_WORDS)
        copy_rows(outputs->words + word, records, count, to + 4 * word, made->vertex_bytes);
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
    worker *self = from->self;
    const primitive_modes modes = from->linked->info->facts.modes;
    const size_t stream_bytes = (size_t)modes.output_vertices * from->record_bytes;
    uint32_t total = 0, before = made->primitive_count;
    for (uint32_t lane = 0; lane < count; lane++)
        total += MIN(emitted->u32[lane], modes.output_vertices);
    const char **records = scratch_reserve(self, &self->emitted_records, total * sizeof *records);
    uint32_t *start = list_add_primitives(self, made, total), *next = start;
    bool is_followed = draw_is_followed(self->draw);
    for (uint32_t lane = 0, taken = 0; lane < count; lane++) {
        const char *own = output + (lane * (modes.last_stream + 1) + stream) * stream_bytes;
        uint32_t length = MIN(emitted->u32[lane], modes.output_vertices),
                 vertex = made->vertex_count + taken;
        next = take_strips(from, own, length, vertex, made->corners, next);
        if (is_followed)
            raster_note_author(self, made, vertex, vertex + length,
                               invocation_at(from, first + lane));
        for (uint32_t i = 0; i < length; i++)
            records[taken++] = own + (size_t)i * from->record_bytes;
    }
    made->primitive_count = before + (uint32_t)(next - start) / (made->corners + 1);
    count_statistic(self->draw->desc.counters, STATISTIC_GEOMETRY_PRIMITIVES,
                    made->primitive_count - before);
    add_vertices(self, records, total, made);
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
    // copy_rows needs a row to spare at each end.
    size_t room = (size_t)count * lane_bytes + 2 * ROW_BYTES;
    char *output = (char *)scratch_reserve(self, &self->geometry.output, room) + ROW_BYTES;
    memset(output, 0, (size_t)count * lane_bytes);

    stage_machine *shader = stage_machine_for_records(self, SHALE_STAGE_GEOMETRY, &self->geometry);
    memset(shader->active, 0, sizeof(lanes));
    uint32_t index = first_primitive, invocation = (uint32_t)(first % invocations);
    for (uint32_t lane = 0; lane < count; lane++) {
        shader->active->u32[lane] = UINT32_MAX;
        set_lane(shader->ports[IN_INVOCATION_ID], lane, invocation);
        set_lane(shader->ports[IN_PRIMITIVE_ID], lane,
                 list_primitive(input, index)[input->corners]);
        set_lane(shader->ports[IN_INPUT_OFFSET], lane, (index - first_primitive) * input_bytes);
        set_lane(shader->ports[IN_OUTPUT_OFFSET], lane, ROW_BYTES + lane * lane_bytes);
        if (++invocation == invocations) {
            invocation = 0;
            index++;
        }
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
