// Stages link by location and by built-in. Reading what nothing wrote is never an error: it gives
// the default in docs/numerics.md.
#include "raster/link.h"

#include "raster/assembly.h"
#include "raster/stages.h"
#include "raster/tessellator.h"

#include <spirv/unified1/spirv.h>

static const port NO_PORT = {.kind = PORT_LOCATION, .id = UINT32_MAX};

typedef ARRAY(port) port_list;

static port builtin(SpvBuiltIn id, uint32_t word) {
    return (port){.kind = PORT_BUILTIN, .id = id, .component = (uint8_t)word};
}

static bool is_builtin(port which, SpvBuiltIn id) {
    return which.kind == PORT_BUILTIN && which.id == id;
}

static int32_t find_register(const port_register *registers, uint32_t count, port wanted) {
    for (uint32_t i = 0; i < count; i++)
        if (same_word(registers[i].port, wanted))
            return (int32_t)registers[i].offset;
    return NO_REGISTER;
}

static int32_t find_in_record(record_layout record, port wanted) {
    for (uint32_t i = 0; i < record.count; i++)
        if (same_word(record.words[i], wanted))
            return (int32_t)(record.start + i * (record.plane_bytes ? record.plane_bytes : 4));
    return NO_REGISTER;
}

// The control, geometry and mesh stages write records, and the others registers.
static int32_t find_output(const program_info *writer, port wanted) {
    int32_t offset = find_in_record(writer->facts.primitive_record, wanted);
    if (offset == NO_REGISTER)
        offset = find_in_record(writer->facts.output_record, wanted);
    return offset != NO_REGISTER ? offset
                                 : find_register(writer->outputs, writer->output_count, wanted);
}

static bool is_read_by_rasterizer(port which) {
    return is_builtin(which, SpvBuiltInLayer) || is_builtin(which, SpvBuiltInViewportIndex) ||
           is_builtin(which, SpvBuiltInClipDistance) || is_builtin(which, SpvBuiltInCullDistance);
}

bool link_wants_output(const linked_shaders *shaders, shale_stage writer, port output) {
    shale_stage next = stage_after(shaders, writer);
    const program_info *reader = shaders->stages[next].info;
    if (output.kind == PORT_SYSTEM)
        return true;
    if (next != SHALE_STAGE_FRAGMENT)
        return find_in_record(reader->facts.input_record, output) != NO_REGISTER;
    if (output.kind == PORT_BUILTIN)
        return true;
    return reader && find_register(reader->inputs, reader->input_count, output) != NO_REGISTER;
}

static word_map make_map(arena *memory, uint32_t words) {
    word_map map = {.count = (uint32_t)round_up(words, ROW_WORDS)};
    map.words = NEW_ARRAY(memory, word_source, map.count);
    for (uint32_t i = 0; i < map.count; i++)
        map.words[i].offset = NO_REGISTER;
    return map;
}

static word_map map_outputs(arena *memory, const program_info *writer, record_layout wanted) {
    word_map map = make_map(memory, wanted.count);
    for (uint32_t i = 0; i < wanted.count; i++) {
        map.words[i].offset = find_output(writer, wanted.words[i]);
        if (is_builtin(wanted.words[i], SpvBuiltInPointSize))
            map.words[i].constant = float_bits(1);
    }
    return map;
}

static word_map map_patch(arena *memory, record_layout written, record_layout wanted) {
    word_map map = make_map(memory, wanted.count);
    for (uint32_t i = 0; i < wanted.count; i++)
        map.words[i].offset = find_in_record(written, wanted.words[i]);
    return map;
}

static void find_fixed_ports(stage *linked) {
    static const struct {
        fixed_port first;
        bool is_output;
        uint32_t kind, id, words;
    } rows[] = {
#define FIXED_PORT(name, is_output, kind, id, words) {name, is_output, kind, id, words},
#include "raster/fixed_ports.def"
#undef FIXED_PORT
    };
    const program_info *info = linked->info;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        for (uint32_t word = 0; word < rows[row].words; word++) {
            port wanted = {.kind = rows[row].kind, .id = rows[row].id, .component = word};
            int32_t *offset = &linked->ports[rows[row].first + word];
            if (!info)
                *offset = NO_REGISTER;
            else if (rows[row].is_output)
                *offset = find_register(info->outputs, info->output_count, wanted);
            else
                *offset = find_register(info->inputs, info->input_count, wanted);
        }
    }
}

static void link_attributes(linked_shaders *shaders, stage *linked) {
    const program_info *info = linked->info;
    uint32_t count = 0;
    for (uint32_t i = 0; i < info->input_count; i++) {
        port input = info->inputs[i].port;
        if (input.kind == PORT_LOCATION && input.id < SHALE_MAX_VERTEX_ATTRIBUTES)
            shaders->read_locations |= 1u << input.id;
    }
    while ((uint64_t)shaders->read_locations >> count)
        count++;
    linked->attributes = NEW_ARRAY(&shaders->memory, attribute_registers, count);
    for (uint32_t location = 0; location < count; location++)
        for (uint32_t c = 0; c < ROW_WORDS; c++)
            linked->attributes[location].words[c] =
                find_register(info->inputs, info->input_count,
                              (port){.kind = PORT_LOCATION, .id = location, .component = c});
}

// The vertex record

static uint32_t pad_to_row(arena *memory, port_list *words) {
    while (words->count % ROW_WORDS)
        PUSH(memory, *words, NO_PORT);
    return (uint32_t)(4 * words->count);
}

static bool is_barycentric(port input) {
    return is_builtin(input, SpvBuiltInBaryCoordKHR) ||
           is_builtin(input, SpvBuiltInBaryCoordNoPerspKHR);
}

static bool is_varying(const linked_shaders *shaders, port input) {
    return input.kind == PORT_LOCATION || is_read_by_rasterizer(input) || is_barycentric(input) ||
           (is_builtin(input, SpvBuiltInPrimitiveId) && shaders->writes_primitive_id);
}

static varying_row row_for(shape_kind shape, port input) {
    // A corner that the primitive lacks is its last one.
    if (input.interpolation == FLAT && input.sample_point >= AT_CORNER)
        return (varying_row){FLAT, MIN(input.sample_point, AT_CORNER + shape - 1)};
    bool flat = input.interpolation == FLAT || shape == SHAPE_POINT ||
                (input.kind == PORT_BUILTIN && input.id != SpvBuiltInClipDistance &&
                 input.id != SpvBuiltInCullDistance && !is_barycentric(input));
    return flat ? (varying_row){FLAT, AT_CORNER, .is_provoked = true}
                : (varying_row){input.interpolation, input.sample_point};
}

static void lay_out_varyings(linked_shaders *shaders, vertex_form form, port_list *words) {
    arena *memory = &shaders->memory;
    const program_info *reader = shaders->stages[SHALE_STAGE_FRAGMENT].info;
    vertex_layout *layout = &shaders->layouts[form];
    if (!reader)
        return;
    record_layout per_primitive =
        shaders->stages[last_before_rasterizer(shaders)].info->facts.primitive_record;
    layout->varyings = NEW_ARRAY(memory, varying_row, reader->input_count + 1);
    for (uint32_t i = 0; i < reader->input_count; i++) {
        port input = reader->inputs[i].port;
        if (!is_varying(shaders, input))
            continue;
        // HLSL has no way to say so in the pixel shader.
        if (find_in_record(per_primitive, input) != NO_REGISTER)
            input = (port){input.kind, input.component, .interpolation = FLAT, .id = input.id};
        varying_row wanted = row_for(shape_of_form(form), input), *row = layout->varyings;
        const varying_row *end = row + layout->varying_count;
        while (row < end && (row->count == ROW_WORDS || row->mode != wanted.mode ||
                             row->point != wanted.point || row->is_provoked != wanted.is_provoked))
            row++;
        if (row == end) {
            layout->varyings[layout->varying_count++] = wanted;
            layout->has_linear |= wanted.mode == NO_PERSPECTIVE;
            PUSH(memory, *words, NO_PORT);
            pad_to_row(memory, words);
        }
        words->items[varying_place((uint32_t)(row - layout->varyings)) / 4 + row->count] = input;
        if (is_barycentric(input) && input.component < SHAPE_TRIANGLE) {
            row->ones_at[row->count] = 1 << input.component;
            layout->has_weights = true;
        }
        row->registers[row->count++] = (int32_t)reader->inputs[i].offset;
    }
}

// It travels as a varying that fills no register.
static void lay_out_rate(arena *memory, vertex_layout *layout, const program_info *writer,
                         port_list *words) {
    const port rate = builtin(SpvBuiltInPrimitiveShadingRateKHR, 0);
    if (!layout->varyings || find_output(writer, rate) == NO_REGISTER)
        return;
    layout->shading_rate = varying_place(layout->varying_count);
    layout->varyings[layout->varying_count++] = (varying_row){FLAT, AT_CORNER, .is_provoked = true};
    PUSH(memory, *words, rate);
}

// Adds the words of an array of distances that are written, and returns how many there are.
static uint32_t lay_out_distances(arena *memory, const program_info *writer, SpvBuiltIn id,
                                  port_list *words) {
    uint32_t count = 0, end = 0;
    for (uint32_t i = 0; i < writer->output_count; i++)
        if (is_builtin(writer->outputs[i].port, id))
            end = MAX(end, writer->outputs[i].port.component + 1u);
    for (uint32_t i = 0; i < writer->facts.output_record.count; i++)
        if (is_builtin(writer->facts.output_record.words[i], id))
            end = MAX(end, writer->facts.output_record.words[i].component + 1u);
    for (uint32_t word = 0; word < end; word++) {
        if (find_output(writer, builtin(id, word)) != NO_REGISTER) {
            PUSH(memory, *words, builtin(id, word));
            count++;
        }
    }
    return count;
}

// Takes the words that are a mesh's primitives' out of the sources of its vertices.
static void split_primitive_words(arena *memory, vertex_layout *layout, uint32_t first_plane) {
    layout->primitive_words = NEW_ARRAY(memory, primitive_word, layout->sources.count);
    for (uint32_t i = 0; i < layout->sources.count; i++) {
        word_source *source = &layout->sources.words[i];
        if (source->offset < (int32_t)first_plane)
            continue;
        layout->primitive_words[layout->primitive_word_count++] =
            (primitive_word){(uint32_t)source->offset, 4 * i};
        source->offset = NO_REGISTER;
    }
}

static void lay_out_vertex(linked_shaders *shaders, vertex_form form, const program_info *writer) {
    arena *memory = &shaders->memory;
    vertex_layout *layout = &shaders->layouts[form];
    port_list words = {0};
    PUSH(memory, words, NO_PORT);
    pad_to_row(memory, &words);
    lay_out_varyings(shaders, form, &words);
    lay_out_rate(memory, layout, writer, &words);
    layout->clip_distances = pad_to_row(memory, &words);
    layout->clip_count = lay_out_distances(memory, writer, SpvBuiltInClipDistance, &words);

    bool has_traits = form != FORM_TRIANGLES || shaders->chooses_layer || shaders->chooses_viewport;
    layout->traits = pad_to_row(memory, &words);
    if (has_traits) {
        const port traits[] = {builtin(SpvBuiltInPointSize, 0), NO_PORT,
                               builtin(SpvBuiltInLayer, 0), builtin(SpvBuiltInViewportIndex, 0)};
        for (size_t i = 0; i < COUNT_OF(traits); i++)
            PUSH(memory, words, traits[i]);
    }

    layout->position = layout->binned_bytes = pad_to_row(memory, &words);
    for (uint32_t word = 0; word < ROW_WORDS; word++)
        PUSH(memory, words, builtin(SpvBuiltInPosition, word));
    layout->cull_distances = pad_to_row(memory, &words);
    layout->cull_count = lay_out_distances(memory, writer, SpvBuiltInCullDistance, &words);
    layout->captured = (uint32_t)(4 * words.count);
    for (uint32_t i = 0; i < writer->facts.feedback.count; i++)
        PUSH(memory, words, writer->facts.feedback.words[i].output);
    layout->bytes = pad_to_row(memory, &words);
    record_layout record = {words.items, (uint32_t)words.count};
    layout->sources = map_outputs(memory, writer, record);
    if (has_stage(shaders, SHALE_STAGE_MESH))
        split_primitive_words(memory, layout, writer->facts.primitive_record.start);
    if (has_stage(shaders, STAGE_ONE_INSTANCE) && !shaders->emitted)
        layout->one_instance_sources =
            map_outputs(memory, shaders->stages[STAGE_ONE_INSTANCE].info, record);
}

static void lay_out_vertices(linked_shaders *shaders) {
    const program_info *writer = shaders->stages[last_before_rasterizer(shaders)].info;
    shaders->chooses_layer = find_output(writer, builtin(SpvBuiltInLayer, 0)) != NO_REGISTER;
    shaders->chooses_viewport =
        find_output(writer, builtin(SpvBuiltInViewportIndex, 0)) != NO_REGISTER;
    shaders->writes_primitive_id = has_stage(shaders, SHALE_STAGE_GEOMETRY) ||
                                   find_in_record(writer->facts.primitive_record,
                                                  builtin(SpvBuiltInPrimitiveId, 0)) != NO_REGISTER;
    for (vertex_form form = 0; form < VERTEX_FORMS; form++)
        if (!shaders->emitted || shaders->emitted == shape_of_form(form))
            lay_out_vertex(shaders, form, writer);
}

// Shapes

static void link_tessellation(linked_shaders *shaders) {
    arena *memory = &shaders->memory;
    const shader_facts *control = &shaders->stages[SHALE_STAGE_TESS_CONTROL].info->facts;
    const shader_facts *evaluation = &shaders->stages[SHALE_STAGE_TESS_EVALUATION].info->facts;
    primitive_modes a = control->modes, b = evaluation->modes;
    primitive_modes *modes = &shaders->tessellation;
    *modes = (primitive_modes){
        .input = b.input ? b.input : a.input,
        .spacing = b.spacing ? b.spacing : a.spacing,
        .vertex_order = b.vertex_order ? b.vertex_order : a.vertex_order,
        .output_vertices = a.output_vertices ? a.output_vertices : b.output_vertices,
        .point_mode = a.point_mode || b.point_mode,
    };
    if (modes->input != SpvExecutionModeTriangles && modes->input != SpvExecutionModeQuads &&
        modes->input != SpvExecutionModeIsolines)
        fail(memory->on_failure, SHALE_INVALID,
             "neither tessellation shader says whether to make triangles, quads or isolines");
    if (modes->output_vertices < 1 || modes->output_vertices > SHALE_MAX_PATCH_POINTS)
        fail(memory->on_failure, SHALE_INVALID,
             "the tessellation shaders ask for %u control points, but 1 to %d are possible",
             modes->output_vertices, SHALE_MAX_PATCH_POINTS);

    port levels[TESSELLATION_LEVELS];
    for (uint32_t i = 0; i < TESSELLATION_LEVELS; i++)
        levels[i] = i < OUTER_LEVELS ? builtin(SpvBuiltInTessLevelOuter, i)
                                     : builtin(SpvBuiltInTessLevelInner, i - OUTER_LEVELS);
    shaders->levels =
        map_patch(memory, control->patch_record, (record_layout){levels, TESSELLATION_LEVELS});
    shaders->patch = map_patch(memory, control->patch_record, evaluation->patch_record);
}

static uint32_t geometry_input_corners(uint32_t mode) {
    switch (mode) {
    case SpvExecutionModeInputPoints: return 1;
    case SpvExecutionModeInputLines: return 2;
    case SpvExecutionModeTriangles: return 3;
    case SpvExecutionModeInputLinesAdjacency: return 4;
    case SpvExecutionModeInputTrianglesAdjacency: return 6;
    default: return 0;
    }
}

shale_status raster_check_topology(const linked_shaders *shaders, const input_state *input,
                                   shale_error *error) {
    if (!has_stage(shaders, SHALE_STAGE_GEOMETRY))
        return SHALE_OK;
    uint32_t taken =
        geometry_input_corners(shaders->stages[SHALE_STAGE_GEOMETRY].info->facts.modes.input);
    uint32_t given = has_stage(shaders, SHALE_STAGE_TESS_CONTROL)
                         ? tessellated_shape(&shaders->tessellation)
                         : assembly_corners(shaders, input);
    if (taken == given)
        return SHALE_OK;
    return report(error, SHALE_INVALID,
                  "the geometry shader takes primitives of %u vertices, but is given ones of %u",
                  taken, given);
}

static shape_kind link_geometry(linked_shaders *shaders) {
    primitive_modes modes = shaders->stages[SHALE_STAGE_GEOMETRY].info->facts.modes;
    if (modes.output_vertices > MAX_GEOMETRY_VERTICES ||
        modes.invocations > MAX_GEOMETRY_INVOCATIONS)
        fail(shaders->memory.on_failure, SHALE_INVALID,
             "the geometry shader has %u invocations of %u vertices, but the limits are %d and %d",
             modes.invocations, modes.output_vertices, MAX_GEOMETRY_INVOCATIONS,
             MAX_GEOMETRY_VERTICES);
    if (modes.output == SpvExecutionModeOutputPoints)
        return SHAPE_POINT;
    return modes.output == SpvExecutionModeOutputLineStrip ? SHAPE_LINE : SHAPE_TRIANGLE;
}

static shape_kind link_mesh(linked_shaders *shaders) {
    const shader_facts *facts = &shaders->stages[SHALE_STAGE_MESH].info->facts;
    shape_kind shape = facts->modes.output == SpvExecutionModeOutputPoints     ? SHAPE_POINT
                       : facts->modes.output == SpvExecutionModeOutputLinesEXT ? SHAPE_LINE
                                                                               : SHAPE_TRIANGLE;
    SpvBuiltIn indices = SpvBuiltInPrimitivePointIndicesEXT + shape - SHAPE_POINT;
    for (uint32_t c = 0; c < SHAPE_TRIANGLE; c++)
        shaders->index_planes[c] = find_in_record(facts->primitive_record, builtin(indices, c));
    shaders->cull_plane =
        find_in_record(facts->primitive_record, builtin(SpvBuiltInCullPrimitiveEXT, 0));
    return shape;
}

static void find_emitted_shape(linked_shaders *shaders) {
    if (has_stage(shaders, SHALE_STAGE_MESH))
        shaders->emitted = link_mesh(shaders);
    if (has_stage(shaders, SHALE_STAGE_TESS_CONTROL)) {
        link_tessellation(shaders);
        shaders->emitted = tessellated_shape(&shaders->tessellation);
    }
    if (has_stage(shaders, SHALE_STAGE_GEOMETRY))
        shaders->emitted = link_geometry(shaders);
}

static void find_colors(linked_shaders *shaders) {
    const program_info *info = shaders->stages[SHALE_STAGE_FRAGMENT].info;
    for (uint32_t target = 0; target <= SECOND_SOURCE; target++) {
        for (uint32_t c = 0; c < TEXEL_CHANNELS; c++) {
            port word = {.kind = PORT_LOCATION,
                         .id = target % SECOND_SOURCE,
                         .index = target == SECOND_SOURCE,
                         .component = c};
            shaders->colors[target][c] = info ? find_output(info, word) : NO_REGISTER;
        }
    }
}

static void find_effects(linked_shaders *shaders) {
    unsigned writers = 0;
    for (int i = 0; i < RASTER_STAGES; i++) {
        const program_info *info = shaders->stages[i].info;
        writers += info && info->facts.writes_memory;
        shaders->order_dependent |= info && info->facts.globally_order_dependent;
    }
    shaders->writes_memory = writers > 0;
    // Each stage's facts vouch only for its own use of a resource.
    shaders->order_dependent |= writers > 1;
    const program_info *vertex = shaders->stages[SHALE_STAGE_VERTEX].info;
    shaders->sees_vertices =
        vertex && (vertex->facts.writes_memory || vertex->facts.uses_subgroups);
}

void link_interfaces(linked_shaders *shaders) {
    find_emitted_shape(shaders);
    find_colors(shaders);
    find_effects(shaders);
    lay_out_vertices(shaders);
    for (unsigned i = 0; i < LINKED_STAGES; i++) {
        stage *linked = &shaders->stages[i];
        shale_stage kind = i % STAGE_ONE_INSTANCE, next = stage_after(shaders, kind);
        find_fixed_ports(linked);
        if (linked->code && kind == SHALE_STAGE_VERTEX)
            link_attributes(shaders, linked);
        if (linked->code && next < SHALE_STAGE_FRAGMENT)
            linked->outputs = map_outputs(&shaders->memory, linked->info,
                                          shaders->stages[next].info->facts.input_record);
    }
    if (shaders->writes_primitive_id)
        shaders->stages[SHALE_STAGE_FRAGMENT].ports[IN_PRIMITIVE_ID] = NO_REGISTER;
}
