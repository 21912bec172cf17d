// Task and mesh shaders. A mesh workgroup's outputs are planes in memory (see record_layout). What
// either stage asks for is an output of each invocation, of which the runner takes the first.
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/stage.h"

bool lower_is_per_primitive(const interface_part *part) {
    const annotations *notes = &part->notes;
    if (!has_decoration(notes, DECORATION_BUILT_IN))
        return has_decoration(notes, DECORATION_PER_PRIMITIVE);
    uint32_t id = notes->values[DECORATION_BUILT_IN];
    return id != SpvBuiltInPosition && id != SpvBuiltInPointSize && id != SpvBuiltInClipDistance &&
           id != SpvBuiltInCullDistance;
}

// Puts the record's planes after the others. Each is whole vectors, of any width.
static void add_planes(lowering *state, record_layout *record, uint32_t capacity) {
    enum { MOST_BYTES = 1 << 24 };
    uint32_t *total = &state->facts->mesh_bytes;
    record->start = *total;
    record->plane_bytes = (uint32_t)round_up(MAX(capacity, 1) * WORD_BYTES, CACHE_LINE);
    if ((uint64_t)record->count * record->plane_bytes > MOST_BYTES - *total)
        spirv_invalid(&state->reader, "a mesh's outputs are over the limit of %d MiB",
                      MOST_BYTES >> 20);
    *total += record->count * record->plane_bytes;
}

void lower_begin_mesh(lowering *state) {
    shader_facts *facts = state->facts;
    const primitive_modes *modes = &facts->modes;
    state->counts = ir_declare(state->ir, COUNT_WORDS);
    if (state->entry->stage != SHALE_STAGE_MESH)
        return;
    state->reader.at = state->entry->instruction;
    if (modes->output != SpvExecutionModeOutputPoints &&
        modes->output != SpvExecutionModeOutputLinesEXT &&
        modes->output != SpvExecutionModeOutputTrianglesEXT)
        spirv_invalid(&state->reader,
                      "a mesh shader must say whether it makes points, lines or triangles");
    if (MAX(modes->output_vertices, modes->output_primitives) > MAX_MESH_OUTPUTS)
        spirv_invalid(&state->reader,
                      "a mesh of %u vertices and %u primitives is over the limit of %d of each",
                      modes->output_vertices, modes->output_primitives, MAX_MESH_OUTPUTS);
    add_planes(state, &facts->output_record, modes->output_vertices);
    add_planes(state, &facts->primitive_record, modes->output_primitives);
}

static const record_layout *record_of(const lowering *state, const stage_variable *variable) {
    return variable->per_primitive ? &state->facts->primitive_record : &state->facts->output_record;
}

pointer lower_place_in_planes(lowering *state, stage_variable *variable) {
    const record_layout *record = record_of(state, variable);
    const primitive_modes *modes = &state->facts->modes;
    const spirv_type *type = variable->declared->type->element;
    uint32_t capacity = variable->per_primitive ? modes->output_primitives : modes->output_vertices;
    variable->first_plane = record->start + variable->record_word * record->plane_bytes;
    return (pointer){SPACE_MEMORY,
                     type,
                     SpvStorageClassOutput,
                     LAYOUT_RECORD,
                     .offset = variable->first_plane,
                     .dynamic = system_input(state, SYSTEM_OUTPUT_OFFSET, 0),
                     .extent = OUTSIDE,
                     .resource = {ir_binding(state->ir, (binding_point){BINDING_OUTPUT_RECORDS})},
                     .is_writable = true,
                     .vertex_stride = WORD_BYTES,
                     .vertex_count = type->count > capacity ? constant(state, capacity) : 0,
                     .stage_variable = variable,
                     .plane_bytes = record->plane_bytes};
}

// A built-in that nothing writes is left out, since its presence alone has effects.
static void hide_unwritten(lowering *state, const stage_variable *variable) {
    port *words = (port *)record_of(state, variable)->words + variable->record_word;
    for (uint32_t i = 0; i < variable->words.count; i++)
        if (words[i].kind == PORT_BUILTIN && !variable->words.items[i].written)
            words[i] = (port){PORT_SYSTEM, .id = SYSTEM_UNUSED};
}

void lower_end_mesh(lowering *state, stage_variable *const *variables, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (variables[i]->per_vertex)
            hide_unwritten(state, variables[i]);
    for (uint32_t word = 0; word < COUNT_WORDS; word++)
        ir_output(state->ir, (port){PORT_SYSTEM, (uint8_t)word, .id = SYSTEM_COUNTS},
                  ir_get(state->ir, state->counts, word, 0));
}

bool lower_mesh(lowering *state) {
    bool launches = current_opcode(state) == SpvOpEmitMeshTasksEXT;
    if (!launches && current_opcode(state) != SpvOpSetMeshOutputsEXT)
        return false;
    if (state->entry->stage != (launches ? SHALE_STAGE_TASK : SHALE_STAGE_MESH))
        spirv_invalid(&state->reader, "only a %s shader may use it", launches ? "task" : "mesh");
    for (uint32_t word = 0; word < (launches ? 3 : 2); word++)
        ir_set(state->ir, state->counts, word, 0, lower_read_index(state, 1 + word, UNSIGNED));
    ir_set(state->ir, state->counts, COUNTS_GIVEN, 0, constant(state, UINT32_MAX));
    if (launches)
        ir_exit(state->ir, state->invocation);
    return true;
}
