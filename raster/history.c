#include "raster/history.h"

static history *history_of(const draw *submitted) {
    return debug_history(command_of_draw(submitted)->session);
}

void raster_note_author(worker *self, primitive_list *made, uint32_t first, uint32_t end,
                        shale_invocation author) {
    if (!self->draw->desc.feedback)
        return;
    shale_invocation *authors = scratch_reserve(self, &made->authors, end * sizeof author);
    while (first < end)
        authors[first++] = author;
}

size_t raster_trace_count(const draw *submitted) {
    size_t count;
    debug_traces(command_of_draw(submitted)->session, &count);
    return count;
}

static void note_attributes(const draw *submitted, uint32_t trace, const shale_invocation *vertex) {
    const raster_pipeline *pipeline = submitted->pipeline;
    for (uint32_t i = 0; i < pipeline->fetch_count; i++) {
        const attribute_fetch *plan = &pipeline->fetches[i];
        const vertex_attribute *attribute = plan->attribute;
        raster_buffer buffer = submitted->desc.vertex_buffers[attribute->buffer];
        uint32_t first = submitted->desc.first_instance;
        uint32_t element = !attribute->per_instance ? vertex->id[0]
                           : attribute->divisor
                               ? first + (vertex->primitive - first) / attribute->divisor
                               : first;
        uint64_t offset = attribute->offset + (uint64_t)element * attribute->stride;
        if (offset + plan->format->bytes <= buffer.size)
            history_add_fetch(
                history_of(submitted),
                (shale_read){trace, .use = SHALE_READ_AS_ATTRIBUTE, .slot = plan->location},
                (const char *)buffer.bytes + offset, plan->format);
    }
}

static void note_indices(const draw *submitted, uint32_t trace, uint32_t vertex) {
    static const shale_format formats[] = {SHALE_FORMAT_R32U, SHALE_FORMAT_R16U, SHALE_FORMAT_R8U};
    const raster_draw_desc *desc = &submitted->desc;
    if (!desc->indexed || !history_is_computed(history_of(submitted), desc->indices.bytes))
        return;
    const void *index;
    for (uint32_t position = 0; (index = assembly_find_index(desc, vertex, &position)); position++)
        history_add_fetch(
            history_of(submitted),
            (shale_read){trace, .use = SHALE_READ_AS_INDEX, .slot = desc->first + position}, index,
            shale_format_describe(formats[desc->index_type]));
}

// So that a NaN is followed back to a vertex of its own primitive.
static void note_primitives(const job *work, const primitive_list *plan) {
    const debug_command *command = command_of_draw(work->draw);
    for (uint32_t i = 0; history_wants_primitives(command) && i < work->instances; i++) {
        for (uint32_t at = 0; at < plan->primitive_count; at++) {
            const uint32_t *corners = list_primitive(plan, at);
            history_add_primitive(&(history_primitive){command, corners[plan->corners],
                                                       work->first_instance + i, plan->corners,
                                                       corners, plan->vertices.bytes});
        }
    }
}

void raster_note_vertices(worker *self, const job *work, const primitive_list *plan,
                          size_t first_trace) {
    size_t count;
    const shale_trace *traces = debug_traces(command_of_draw(work->draw)->session, &count);
    for (size_t i = first_trace; i < count; i++) {
        note_indices(work->draw, (uint32_t)i, traces[i].invocation.id[0]);
        note_attributes(work->draw, (uint32_t)i, &traces[i].invocation);
    }
    note_primitives(work, plan);
    const uint32_t *indices = plan->vertices.bytes, each = plan->vertex_count;
    for (uint32_t i = 0; i < self->shaded.vertex_count; i++)
        raster_note_author(self, &self->shaded, i, i + 1,
                           (shale_invocation){SHALE_STAGE_VERTEX,
                                              {indices[i % each]},
                                              work->first_instance + i / each});
}

void raster_note_inputs(const job *work, const primitive_list *plan, size_t first_trace) {
    const debug_command *command = command_of_draw(work->draw);
    size_t count;
    const shale_trace *traces = debug_traces(command->session, &count);
    for (size_t i = first_trace; i < count; i++) {
        const shale_invocation *who = &traces[i].invocation;
        history_primitive shape = {command, who->primitive,
                                   work->instances == 1 ? work->first_instance
                                                        : SHALE_ANY_PRIMITIVE};
        uint32_t at = who->primitive - work->start.id;
        if (plan && at < plan->primitive_count) {
            shape.corner_count = plan->corners;
            shape.corners = list_primitive(plan, at);
            shape.indices = plan->vertices.bytes;
        }
        if (who->stage != SHALE_STAGE_FRAGMENT)
            history_add_inputs((uint32_t)i, &shape);
    }
}

// A fragment cannot tell which of a shader's primitives it is of. A vertex shader that reads
// nothing, as that of a pass over the whole target, leads nowhere.
static bool has_corners(const raster_draw_desc *desc) {
    if (desc->shaders->emitted)
        return false;
    const program_info *info = desc->shaders->stages[SHALE_STAGE_VERTEX].info;
    bool reads = desc->shaders->read_locations || desc->indexed;
    for (uint32_t i = 0; i < info->binding_count; i++)
        reads |= info->bindings[i].kind == BINDING_DESCRIPTOR ||
                 info->bindings[i].kind == BINDING_ALLOCATIONS;
    return reads;
}

// Stores and a pixel shader's subgroups could tell that from one draw.
bool raster_parts_instances(const raster_draw_desc *desc) {
    const program_info *pixel = desc->shaders->stages[SHALE_STAGE_FRAGMENT].info;
    return desc->instances > 1 && history_may_trace_fragments(desc->arguments.debug.bytes) &&
           has_corners(desc) && !desc->shaders->writes_memory && pixel &&
           !pixel->facts.uses_subgroups;
}

void raster_note_corners(const draw *submitted, uint32_t trace, uint32_t primitive_id) {
    const raster_draw_desc *desc = &submitted->desc;
    uint32_t instance = desc->first_instance + desc->skipped_instances;
    uint32_t vertices[SHAPE_TRIANGLE],
        count = has_corners(desc) ? assembly_vertices_of(desc, primitive_id, vertices) : 0;
    if (desc->instances != 1 || !count) {
        history_add_inputs(trace, &(history_primitive){command_of_draw(submitted), primitive_id,
                                                       SHALE_ANY_PRIMITIVE, count,
                                                       (const uint32_t[]){0, 1, 2}, vertices});
        return;
    }
    for (uint32_t c = 0; c < count; c++)
        history_add_corner(
            history_of(submitted),
            (shale_read){trace, .cell.writer = {SHALE_STAGE_VERTEX, {vertices[c]}, instance},
                         .use = SHALE_READ_AS_CORNER, .slot = c});
}
