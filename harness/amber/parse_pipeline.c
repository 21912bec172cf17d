// Reads pipelines: their shaders, what is bound to them, and the size of their attachments.
#include "harness/amber/parse_state.h"

enum { DEFAULT_FRAMEBUFFER_SIDE = 250, SMALLEST_WAVE = 4, LARGEST_WAVE = 64 };

static amber_buffer *parse_buffer_name(amber_script *script) {
    return amber_find(script, &script->buffers, "buffer");
}

static uint32_t parse_keyed_count(amber_lexer *lexer, const char *key, uint32_t most) {
    lexer_expect(lexer, key);
    return lexer_count(lexer, 0, most);
}

static uint32_t parse_level(amber_lexer *lexer) {
    return lexer_accept(lexer, "BASE_MIP_LEVEL") ? lexer_count(lexer, 0, IMAGE_LEVEL_LIMIT - 1) : 0;
}

// ATTACH shader [ENTRY_POINT name] [SPECIALIZE id AS type value]...
static void parse_attach(amber_script *script, amber_pipeline *pipeline) {
    amber_lexer *lexer = &script->lexer;
    amber_stage stage = {amber_find(script, &script->shaders, "shader"), "main"};
    if (pipeline->is_compute != (stage.shader->stage == SHALE_STAGE_COMPUTE))
        SYNTAX_ERROR(lexer, "a %s pipeline cannot have a shader of this stage",
                     pipeline->is_compute ? "compute" : "graphics");
    if (lexer_accept(lexer, "ENTRY_POINT"))
        stage.entry = lexer_word(lexer, "a name");
    while (lexer_accept(lexer, "SPECIALIZE")) {
        uint32_t id = lexer_count(lexer, 0, UINT32_MAX);
        lexer_expect(lexer, "AS");
        amber_layout type =
            layout_of_type(lexer, &script->structs, lexer_word(lexer, "a type"), STD430);
        if (type.slots.count != 1)
            SYNTAX_ERROR(lexer, "a specialization constant must be a scalar");
        PUSH(script->memory, stage.constants,
             {id, slot_encode(lexer, type.slots.items[0], lexer_number(lexer, NULL))});
    }
    pipeline->stages[stage.shader->stage] = stage;
}

// SUBGROUP shader, then FULLY_POPULATED, VARYING_SIZE or REQUIRED_SIZE lines, then END
static void parse_subgroup(amber_script *script, amber_pipeline *pipeline) {
    amber_lexer *lexer = &script->lexer;
    const amber_shader *shader = amber_find(script, &script->shaders, "shader");
    amber_stage *stage = &pipeline->stages[shader->stage];
    if (stage->shader != shader)
        SYNTAX_ERROR(lexer, "'%s' is not attached to this pipeline", shader->name.text);
    FOR_EACH_LINE_OF_BLOCK (lexer) {
        if (lexer_choice(lexer, NAMES("REQUIRED_SIZE", "FULLY_POPULATED", "VARYING_SIZE")) > 0)
            lexer_on_or_off(lexer);
        else if (lexer_has_number(lexer))
            stage->wave_size = lexer_count(lexer, 1, UINT32_MAX);
        else
            stage->wave_size =
                lexer_choice(lexer, NAMES("MIN", "MAX")) ? LARGEST_WAVE : SMALLEST_WAVE;
    }
}

typedef ARRAY(amber_descriptor) descriptor_list;

// DESCRIPTOR_SET n BINDING n. What the pipeline had there is dropped.
static void parse_address(amber_script *script, amber_pipeline *pipeline, descriptor_list added) {
    uint32_t set = parse_keyed_count(&script->lexer, "DESCRIPTOR_SET", UINT32_MAX);
    uint32_t binding = parse_keyed_count(&script->lexer, "BINDING", UINT32_MAX);
    size_t kept = 0;
    FOR_EACH (old, pipeline->descriptors)
        if (old->set != set || old->binding != binding)
            pipeline->descriptors.items[kept++] = *old;
    pipeline->descriptors.count = kept;
    FOR_EACH (descriptor, added) {
        descriptor->set = set;
        descriptor->binding = binding;
        descriptor->element = (uint32_t)(descriptor - added.items);
    }
}

// [BASE_MIP_LEVEL m] [OFFSET bytes...] [DESCRIPTOR_OFFSET bytes...] [DESCRIPTOR_RANGE bytes...]
static void parse_ranges(amber_lexer *lexer, descriptor_list added) {
    uint32_t level = parse_level(lexer);
    FOR_EACH (descriptor, added)
        descriptor->level = level;
    while (lexer_has_word(lexer)) {
        bool is_range =
            lexer_choice(lexer, NAMES("DESCRIPTOR_RANGE", "DESCRIPTOR_OFFSET", "OFFSET")) == 0;
        FOR_EACH (descriptor, added) {
            if (!is_range)
                descriptor->offset += lexer_count(lexer, 0, INT32_MAX);
            else if (!lexer_accept(lexer, "-1"))
                descriptor->range = lexer_count(lexer, 1, INT32_MAX);
        }
    }
}

// kind [SAMPLER s] address ranges
static void parse_descriptor_kind(amber_script *script, amber_pipeline *pipeline,
                                  descriptor_list added) {
    static const struct {
        const char *name;
        amber_role role;
        bool is_writable, has_sampler;
    } kinds[] = {
        {"uniform", ROLE_BUFFER},
        {"uniform_dynamic", ROLE_BUFFER},
        {"uniform_texel_buffer", ROLE_TEXEL_BUFFER},
        {"storage", ROLE_BUFFER, .is_writable = true},
        {"storage_dynamic", ROLE_BUFFER, .is_writable = true},
        {"storage_texel_buffer", ROLE_TEXEL_BUFFER, .is_writable = true},
        {"storage_image", ROLE_IMAGE, .is_writable = true},
        {"sampled_image", ROLE_IMAGE},
        {"combined_image_sampler", ROLE_IMAGE, .has_sampler = true},
    };
    int kind = lexer_choice(&script->lexer, NAMES_OF(kinds));
    const amber_sampler *sampler = NULL;
    if (kinds[kind].has_sampler) {
        lexer_expect(&script->lexer, "SAMPLER");
        sampler = amber_find(script, &script->samplers, "sampler");
    }
    FOR_EACH (descriptor, added) {
        descriptor->role = kinds[kind].role;
        descriptor->is_writable = kinds[kind].is_writable;
        descriptor->sampler = sampler;
    }
    parse_address(script, pipeline, added);
    parse_ranges(&script->lexer, added);
}

// color LOCATION n [BASE_MIP_LEVEL m] | depth_stencil | resolve | push_constant
static bool parse_attachment(amber_lexer *lexer, amber_pipeline *pipeline, amber_buffer *buffer) {
    if (lexer_accept(lexer, "color")) {
        uint32_t location = parse_keyed_count(lexer, "LOCATION", SHALE_MAX_COLOR_TARGETS - 1);
        pipeline->colors[location] = (amber_attachment){buffer, parse_level(lexer)};
    } else if (lexer_accept(lexer, "depth_stencil")) {
        pipeline->depth.buffer = buffer;
    } else if (lexer_accept(lexer, "resolve")) {
        if (pipeline->resolve_count == COUNT_OF(pipeline->resolves))
            SYNTAX_ERROR(lexer, "there are more resolve buffers than there can be colors");
        pipeline->resolves[pipeline->resolve_count++].buffer = buffer;
    } else if (lexer_accept(lexer, "push_constant")) {
        pipeline->push_constants = buffer;
    } else {
        return false;
    }
    return true;
}

// BIND BUFFER b | BUFFER_ARRAY b... AS ..., or BIND SAMPLER s | SAMPLER_ARRAY s... address
static void parse_bind(amber_script *script, amber_pipeline *pipeline) {
    enum { ONE_BUFFER, BUFFERS, ONE_SAMPLER, SAMPLERS };
    amber_lexer *lexer = &script->lexer;
    int form = lexer_choice(lexer, NAMES("BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"));
    descriptor_list added = {0};
    if (form >= ONE_SAMPLER) {
        do
            PUSH(script->memory, added,
                 {.sampler = amber_find(script, &script->samplers, "sampler")});
        while (form == SAMPLERS && !lexer_next_is(lexer, "DESCRIPTOR_SET"));
        parse_address(script, pipeline, added);
    } else {
        do
            PUSH(script->memory, added, {.buffer = parse_buffer_name(script)});
        while (form == BUFFERS && !lexer_next_is(lexer, "AS"));
        lexer_expect(lexer, "AS");
        if (form == ONE_BUFFER && parse_attachment(lexer, pipeline, added.items->buffer))
            return;
        parse_descriptor_kind(script, pipeline, added);
    }
    FOR_EACH (descriptor, added)
        PUSH(script->memory, pipeline->descriptors, *descriptor);
}

// VERTEX_DATA b LOCATION n [RATE vertex | instance] [FORMAT f] [OFFSET bytes] [STRIDE bytes]
static void parse_vertex_data(amber_script *script, amber_pipeline *pipeline) {
    enum { RATE, FORMAT, OFFSET, STRIDE };
    amber_lexer *lexer = &script->lexer;
    amber_buffer *buffer = parse_buffer_name(script);
    shale_vertex_attribute attribute = {
        .location = parse_keyed_count(lexer, "LOCATION", SHALE_MAX_VERTEX_ATTRIBUTES - 1),
        .format = buffer->layout.format,
        .stride = (uint32_t)buffer->layout.stride,
    };
    while (lexer_has_word(lexer)) {
        switch (lexer_choice(lexer, NAMES("RATE", "FORMAT", "OFFSET", "STRIDE"))) {
        case RATE: attribute.per_instance = lexer_choice(lexer, NAMES("vertex", "instance")); break;
        case FORMAT: attribute.format = amber_parse_format(script); break;
        case OFFSET: attribute.offset = lexer_count(lexer, 0, INT32_MAX); break;
        default: attribute.stride = lexer_count(lexer, 1, INT32_MAX);
        }
    }
    if (!attribute.format)
        unsupported_at(script->memory, lexer->where,
                       "the type of '%s' is not supported as vertex data", buffer->name.text);
    shale_input_state *input = &pipeline->state.input;
    while (attribute.buffer < input->attribute_count &&
           input->attributes[attribute.buffer].location != attribute.location)
        attribute.buffer++;
    input->attribute_count = MAX(input->attribute_count, attribute.buffer + 1);
    input->attributes[attribute.buffer] = attribute;
    pipeline->vertex_data[attribute.buffer] = buffer;
}

// INDEX_DATA b
static void parse_index_data(amber_script *script, amber_pipeline *pipeline) {
    pipeline->index_data = parse_buffer_name(script);
    const amber_layout *layout = &pipeline->index_data->layout;
    if (layout->slots.count != 1 || layout->slots.items->kind == SLOT_FLOAT || layout->stride > 4)
        SYNTAX_ERROR(&script->lexer, "indices must be uint8, uint16 or uint32");
}

// FRAMEBUFFER_SIZE w h
static void parse_framebuffer_size(amber_script *script, amber_pipeline *pipeline) {
    for (int axis = 0; axis < 2; axis++)
        pipeline->size[axis] = lexer_count(&script->lexer, 1, PICTURE_SIDE_LIMIT);
}

// An attachment forgets the size that it was declared with, and grows to suit each pipeline.
static void size_attachment(amber_script *script, const amber_pipeline *pipeline,
                            amber_attachment attachment) {
    amber_buffer *buffer = attachment.buffer;
    if (!buffer)
        return;
    if (MAX(pipeline->size[0], pipeline->size[1]) << attachment.level > PICTURE_SIDE_LIMIT)
        fail_at(script->memory, pipeline->name.where,
                "level 0 of '%s' would be over the limit, %d texels a side", buffer->name.text,
                PICTURE_SIDE_LIMIT);
    for (int axis = 0; axis < 2; axis++)
        buffer->shape.size[axis] = MAX(buffer->is_attachment ? buffer->shape.size[axis] : 0,
                                       pipeline->size[axis] << attachment.level);
    buffer->is_attachment = true;
    amber_fit_shape(script, buffer);
}

static void finish_graphics(amber_script *script, amber_pipeline *pipeline) {
    uint32_t color_count = 0;
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++)
        color_count += pipeline->colors[i].buffer != NULL;
    if (!color_count)
        pipeline->colors[0].buffer = amber_default_framebuffer(script);
    if (pipeline->resolve_count > color_count)
        SYNTAX_ERROR(&script->lexer, "there are more resolve buffers than color attachments");
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        size_attachment(script, pipeline, pipeline->colors[i]);
        size_attachment(script, pipeline, pipeline->resolves[i]);
    }
    size_attachment(script, pipeline, pipeline->depth);
}

static void parse_body(amber_script *script, amber_pipeline *pipeline) {
    static const struct {
        const char *keyword;
        void (*parse)(amber_script *script, amber_pipeline *pipeline);
    } statements[] = {
        {"ATTACH", parse_attach},
        {"BIND", parse_bind},
        {"BLEND", amber_parse_blend},
        {"DEPTH", amber_parse_depth},
        {"FRAMEBUFFER_SIZE", parse_framebuffer_size},
        {"INDEX_DATA", parse_index_data},
        {"PATCH_CONTROL_POINTS", amber_parse_patch_points},
        {"POLYGON_MODE", amber_parse_polygon_mode},
        {"STENCIL", amber_parse_stencil},
        {"SUBGROUP", parse_subgroup},
        {"VERTEX_DATA", parse_vertex_data},
        {"VIEWPORT", amber_parse_viewport},
    };
    amber_lexer *lexer = &script->lexer;
    PUSH(script->memory, script->pipeline_list, pipeline);
    FOR_EACH_LINE_OF_BLOCK (lexer)
        statements[lexer_choice(lexer, NAMES_OF(statements))].parse(script, pipeline);
    if (!pipeline->stages[pipeline->is_compute ? SHALE_STAGE_COMPUTE : SHALE_STAGE_VERTEX].shader)
        fail_at(script->memory, pipeline->name.where, "this pipeline needs a %s shader",
                pipeline->is_compute ? "compute" : "vertex");
    if (!pipeline->is_compute)
        finish_graphics(script, pipeline);
}

// PIPELINE compute | graphics name, then its statements, then END
void amber_parse_pipeline(amber_script *script) {
    bool is_compute = lexer_choice(&script->lexer, NAMES("graphics", "compute"));
    amber_pipeline *pipeline = amber_declare(script, &script->pipelines, sizeof *pipeline);
    pipeline->is_compute = is_compute;
    pipeline->size[0] = pipeline->size[1] = DEFAULT_FRAMEBUFFER_SIDE;
    pipeline->state = amber_default_state();
    pipeline->clear_depth = 1;
    parse_body(script, pipeline);
}

// DERIVE_PIPELINE name FROM parent, and so on likewise
void amber_parse_derived_pipeline(amber_script *script) {
    amber_pipeline *pipeline = amber_declare(script, &script->pipelines, sizeof *pipeline);
    lexer_expect(&script->lexer, "FROM");
    const amber_pipeline *parent = amber_find(script, &script->pipelines, "pipeline");
    if (parent == pipeline)
        SYNTAX_ERROR(&script->lexer, "a pipeline cannot derive from itself");
    amber_name name = pipeline->name;
    *pipeline = *parent;
    pipeline->name = name;
    memset(&pipeline->descriptors, 0, sizeof pipeline->descriptors);
    FOR_EACH (descriptor, parent->descriptors)
        PUSH(script->memory, pipeline->descriptors, *descriptor);
    parse_body(script, pipeline);
}
