// Writes a first scene for a shader, from what the shader declares.
#include "harness/scene/shadertoy.h"

#include <unistd.h>

enum { STARTER_ELEMENTS = 1024, STARTER_BYTES = 1 << 24, MOST_FUNCTIONS = 500 };
enum { IMAGES, SAMPLERS, BUFFERS, STRUCTURES, HEAP, SAMPLER_HEAP, UNIFORMS, PASSES, SECTION_COUNT };

typedef struct starter {
    scene *owner;
    arena *memory;
    word_list inputs;
    const char *path; // of the new scene
    const char *file, *model;
    scene_shader *trial, *found[SHALE_STAGE_END];
    const char *specs[SHALE_STAGE_END];
    map written;     // for each section and name: what it was written for
    map member_uses; // for each name of a uniform: its value, or "" if its members' types differ
    text_buffer sections[SECTION_COUNT];
    text_buffer *bindings, compute_bindings, draw_bindings;
    bool draws_image; // a compute shader's first storage image has become `output`
    const char *golden_extension;
} starter;

// Finding entry points

// Each name before a parenthesis, outside all braces and parentheses.
static word_list function_names(arena *memory, const char *text) {
    word_list names = {0};
    int depth = 0;
    for (source_token token = token_at(text); token.length && names.count < MOST_FUNCTIONS;) {
        source_token next = token_after(token);
        if (token.is_word && depth == 0 && next.start[0] == '(') {
            const char *name = arena_text(memory, token.start, token.length);
            if (names_find(NAMES_IN(names), name) < 0)
                PUSH(memory, names, name);
        }
        depth += (strchr("{(", token.start[0]) != NULL) - (strchr("})", token.start[0]) != NULL);
        token = next;
    }
    return names;
}

static void load_trial(void *context) {
    starter *self = context;
    shader_compile(self->memory, self->memory, self->owner, self->trial);
    shader_load(self->memory, self->memory, self->owner, self->trial);
}

// A function is an entry point of the stage that it compiles for.
static shale_status try_entry(starter *self, shale_stage stage, const char *entry,
                              shale_error *error) {
    arena *memory = self->memory;
    const char *suffix = entry ? arena_format(memory, ":%s", entry) : "";
    // With `groups`, a `mesh` is a shader whatever its file is called.
    tree_pair keys[] = {
        {{.text = stage_key(stage)}, {.text = arena_format(memory, "%s%s", self->file, suffix)}},
        {{.text = "groups"}, {.text = "1"}}};
    scene_pass pass = {&(tree){.kind = TREE_MAP, .count = COUNT_OF(keys), .pairs = keys}};
    self->trial = shader_request(self->owner, &pass, stage);
    shale_status status = attempt_in(memory, error, load_trial, self);
    if (status == SHALE_OK && (stage == SHALE_STAGE_COMPUTE || stage == SHALE_STAGE_TASK ||
                               self->trial->reflection->output_count)) {
        self->found[stage] = self->trial;
        const char *spelt =
            arena_format(memory, "%s%s", path_seen_from(memory, self->path, self->file),
                         entry && strcmp(entry, "main") != 0 ? suffix : "");
        self->specs[stage] = tree_word(memory, spelt);
    }
    return status;
}

static void find_entries(starter *self, const char *spec) {
    static const shale_stage stages[] = {SHALE_STAGE_FRAGMENT, SHALE_STAGE_VERTEX,
                                         SHALE_STAGE_COMPUTE, SHALE_STAGE_MESH, SHALE_STAGE_TASK};
    arena *memory = self->memory;
    const char *entry = NULL;
    self->file = shader_file(memory, spec, &entry);
    bool is_hlsl = shader_language_of(self->file) == LANGUAGE_HLSL;
    word_list names = {&entry, 1};
    if (is_hlsl && !entry)
        names = function_names(memory, input_read_text(memory, (place){0}, self->file).bytes);
    // A file of defines often includes its entry point.
    bool guesses = is_hlsl && !entry && names_find(NAMES_IN(names), "main") < 0;
    if (guesses)
        PUSH(memory, names, "main");

    shale_error error,
        last_error = {"no function in it is a vertex, pixel or compute shader, or a mesh shader"};
    shale_status last_status = SHALE_INVALID;
    bool found_any = false;
    FOR_EACH (name, names) {
        bool placed = false, is_guess = guesses && name == &LAST(names);
        if (is_guess && found_any)
            break;
        for (size_t i = 0; i < COUNT_OF(stages) && !placed; i++) {
            if (self->found[stages[i]] || (!is_hlsl && !glsl_may_be(self->file, stages[i])))
                continue;
            shale_status status = try_entry(self, stages[i], *name, &error);
            placed = self->found[stages[i]];
            if (status != SHALE_OK && (i == 0 || !is_hlsl) && !(is_guess && names.count > 1)) {
                last_status = status;
                last_error = error;
            }
        }
        found_any |= placed;
    }
    if (!found_any)
        require_ok(memory, (place){self->file}, last_status, &last_error);
}

// Values

// Matrices start as the identity and numbers as 1, which is less often degenerate than 0.
static void write_numbers(arena *memory, text_buffer *text, shale_numeric_type type) {
    text_format(memory, text, "%s", type.vectors > 1 ? "[" : "");
    for (uint32_t row = 0; row < type.vectors; row++) {
        text_format(memory, text, "%s%s", row ? ", " : "", type.components > 1 ? "[" : "");
        for (uint32_t i = 0; i < type.components; i++)
            text_format(memory, text, "%s%d", i ? ", " : "", type.vectors == 1 || i == row);
        text_format(memory, text, "%s", type.components > 1 ? "]" : "");
    }
    text_format(memory, text, "%s", type.vectors > 1 ? "]" : "");
}

static bool has_names(const shale_member *holder) {
    for (uint32_t i = 0; i < holder->member_count; i++)
        if (!holder->members[i].name[0])
            return false;
    return true;
}

static void write_value(arena *memory, text_buffer *text, const shale_member *member) {
    if (member_is_numeric(member)) {
        write_numbers(memory, text, member->type);
        return;
    }
    bool is_list = member->is_array || !has_names(member);
    text_format(memory, text, is_list ? "[" : "{");
    for (uint32_t i = 0; i < member->member_count; i++) {
        const shale_member *part = &member->members[i];
        text_format(memory, text, "%s", i ? ", " : "");
        if (!is_list)
            text_format(memory, text, "%s: ", tree_word(memory, part->name));
        if (!is_list && built_in_suits(part))
            text_format(memory, text, "%s", part->name);
        else
            write_value(memory, text, part);
    }
    text_format(memory, text, is_list ? "]" : "}");
}

static const char *value_text(arena *memory, const shale_member *member) {
    text_buffer text = {0};
    write_value(memory, &text, member);
    return text.items;
}

// Writes the line "name: value" unless it is there. Returns the name, which is another if the first
// has a different value already.
static const char *add_line(starter *self, int section, const char *name, const char *value) {
    arena *memory = self->memory;
    for (;; name = arena_format(memory, "%s_", name)) {
        const char *key = arena_format(memory, "%d%s", section, name);
        map_entry *entry = map_insert(memory, &self->written, key, strlen(key));
        if (!entry->pointer) {
            entry->pointer = (void *)value;
            text_format(memory, &self->sections[section], "  %s: %s\n", tree_word(memory, name),
                        value);
        }
        if (strcmp(entry->pointer, value) == 0)
            return name;
    }
}

// Uniforms

static bool is_block(const shale_resource *resource) {
    return resource->kind == SHALE_RESOURCE_UNIFORM_BUFFER ||
           resource->kind == SHALE_RESOURCE_PUSH_CONSTANTS;
}

static bool needs_value(const starter *self, const scene_shader *shader,
                        const shale_member *member) {
    return member->used && !uniform_is_built_in(member, self->model) &&
           !tree_find(shader->defaults, member->name);
}

// A uniform goes to every member of its name, used or not, so it must suit them all.
static void note_members(starter *self, const shale_entry_point *entry) {
    for (uint32_t i = 0; i < entry->resource_count; i++) {
        const shale_member *block = &entry->resources[i].block;
        for (uint32_t j = 0; is_block(&entry->resources[i]) && j < block->member_count; j++) {
            const char *name = block->members[j].name;
            const char *value = value_text(self->memory, &block->members[j]);
            map_entry *use = map_insert(self->memory, &self->member_uses, name, strlen(name));
            use->pointer = !use->pointer || strcmp(use->pointer, value) == 0 ? (void *)value : "";
        }
    }
}

static bool has_ambiguous_member(const starter *self, const scene_shader *shader,
                                 const shale_member *block) {
    for (uint32_t i = 0; i < block->member_count; i++) {
        const char *name = block->members[i].name;
        const char *value = map_find(&self->member_uses, name, strlen(name))->pointer;
        if (needs_value(self, shader, &block->members[i]) && !value[0])
            return true;
    }
    return false;
}

// Returns false if the block needs a buffer instead.
static bool write_uniforms(starter *self, const scene_shader *shader,
                           const shale_resource *resource) {
    arena *memory = self->memory;
    const shale_member *block = &resource->block;
    if (resource->is_array || !has_names(block))
        return false;
    if (has_ambiguous_member(self, shader, block)) {
        const char *name = resource->name;
        bool is_free = name[0] && !map_find(&self->member_uses, name, strlen(name));
        const char *key = arena_format(memory, "%d%s", UNIFORMS, name);
        if (!is_free || map_find(&self->written, key, strlen(key)) || strcmp(name, "$Globals") == 0)
            return false;
        add_line(self, UNIFORMS, name, value_text(memory, block));
        return true;
    }
    for (uint32_t i = 0; i < block->member_count; i++) {
        const shale_member *member = &block->members[i];
        if (needs_value(self, shader, member))
            add_line(
                self, UNIFORMS, member->name,
                arena_format(memory, "%s%s", value_text(memory, member),
                             member->is_array ? "   # the first item; the rest are zeros" : ""));
    }
    return true;
}

// Resources. Each function returns the scene's name for one.

static const char *format_name(shale_numeric_type type) {
    return shale_format_describe(format_of_type((shale_numeric_type){type.kind, 32, 4}))->name;
}

static const char *write_image(starter *self, const shale_resource *resource, const char *name) {
    bool is_plain =
        resource->shape == SHALE_SHAPE_2D && !resource->layered && !resource->multisampled;
    bool is_float = resource->texel_type.kind == SHALE_SCALAR_FLOAT;
    // Only a compute shader that is alone draws the picture.
    if (resource->written && is_plain && is_float && !self->draws_image &&
        !self->found[SHALE_STAGE_FRAGMENT] && !self->found[SHALE_STAGE_VERTEX]) {
        self->draws_image = true;
        return "output";
    }
    if (self->model && self->bindings == &self->draw_bindings && is_plain && is_float &&
        is_material_map(name))
        return name;
    const char *shape = resource->shape == SHALE_SHAPE_1D     ? "type: 1d, size: [256]"
                        : resource->shape == SHALE_SHAPE_3D   ? "type: 3d, size: [32, 32, 32]"
                        : resource->shape == SHALE_SHAPE_CUBE ? "type: cube, size: [64, 64]"
                                                              : "size: [256, 256]";
    // An atomic needs a single channel.
    const char *format =
        is_float ? "rgba8"
        : resource->texel_type.bits == 64 || resource->kind == SHALE_RESOURCE_STORAGE_IMAGE
            ? shale_format_describe(format_of_type(resource->texel_type))->name
            : format_name(resource->texel_type);
    return add_line(self, IMAGES, strcmp(name, "output") == 0 ? "output_" : name,
                    arena_format(self->memory,
                                 "{%s, format: %s%s}   # blank; or the name of a file", shape,
                                 format, resource->multisampled ? ", samples: 4" : ""));
}

static const char *write_buffer(starter *self, const shale_entry_point *entry,
                                const shale_resource *resource, const char *name) {
    arena *memory = self->memory;
    const shale_member *block = &resource->block;
    const shale_member *last =
        block->member_count ? &block->members[block->member_count - 1] : NULL;
    size_t stride = !last ? sizeof(float[4]) : last->array_size ? 0 : last->array_stride;
    size_t elements = stride ? MAX(MIN(STARTER_BYTES / stride, STARTER_ELEMENTS), 1) : 0;
    text_buffer text = {0};
    text_format(memory, &text, "{bytes: %zu", MAX(block->size + elements * stride, sizeof(float)));
    if (resource->shape == SHALE_SHAPE_TEXEL_BUFFER)
        text_format(memory, &text, ", format: %s", format_name(resource->texel_type));
    for (uint32_t i = 0; i < entry->resource_count; i++)
        if (strcmp(entry->resources[i].counter_of, name) == 0)
            text_format(
                memory, &text, ", counter: %s",
                tree_word(memory, add_line(self, BUFFERS, arena_format(memory, "%s_counter", name),
                                           "{bytes: 4}")));
    text_format(memory, &text, "}");
    return add_line(self, BUFFERS, name, text.items);
}

static const char *write_structure(starter *self, const char *name) {
    arena *memory = self->memory;
    if (self->model)
        return add_line(self, STRUCTURES, name,
                        tree_word(memory, path_seen_from(memory, self->path, self->model)));
    const char *corners =
        add_line(self, BUFFERS, "corners", "{float: [-1, -1, 0, 1, -1, 0, 0, 1, 0]}");
    return add_line(self, STRUCTURES, name,
                    arena_format(memory, "{vertices: %s}   # or a model's file", corners));
}

// A counter is given with its buffer, which the shader need not touch.
static bool is_counter_of_used_buffer(const shale_entry_point *entry,
                                      const shale_resource *resource) {
    for (uint32_t i = 0; i < entry->resource_count && resource->counter_of[0]; i++)
        if (strcmp(entry->resources[i].name, resource->counter_of) == 0)
            return true;
    return false;
}

static void add_to_heap(starter *self, const shale_resource *resource, const char *name) {
    const char *word = tree_word(self->memory, name);
    if (resource->kind == SHALE_RESOURCE_SAMPLER) {
        add_line(self, SAMPLER_HEAP, "0", word);
        return;
    }
    bool is_buffer =
        resource->shape == SHALE_SHAPE_NONE || resource->shape == SHALE_SHAPE_TEXEL_BUFFER;
    text_format(self->memory, &self->sections[HEAP], "  - {%s: %s}\n",
                resource->kind == SHALE_RESOURCE_ACCELERATION_STRUCTURE ? "structure"
                : is_buffer                                             ? "buffer"
                                                                        : "image",
                word);
}

static void write_resource(starter *self, const scene_shader *shader,
                           const shale_resource *resource) {
    arena *memory = self->memory;
    if (resource->kind == SHALE_RESOURCE_INPUT_ATTACHMENT)
        unsupported_at(memory, (place){shader->path}, "scenes have no input attachments");
    if (is_counter_of_used_buffer(shader->reflection, resource) ||
        (is_block(resource) && write_uniforms(self, shader, resource)))
        return;
    if (resource->kind == SHALE_RESOURCE_PUSH_CONSTANTS)
        unsupported_at(memory, (place){shader->path},
                       "a scene cannot give push constants that have no names of their own");
    const char *name = bound_name(memory, shader, resource), *given;
    if (resource->kind == SHALE_RESOURCE_SAMPLER)
        given = add_line(self, SAMPLERS, name, "{filter: linear, address: repeat}");
    else if (resource->kind == SHALE_RESOURCE_ACCELERATION_STRUCTURE)
        given = write_structure(self, name);
    else if (resource->shape == SHALE_SHAPE_NONE || resource->shape == SHALE_SHAPE_TEXEL_BUFFER)
        given = write_buffer(self, shader->reflection, resource, name);
    else
        given = write_image(self, resource, name);
    if (shale_resource_heap(resource)) {
        add_to_heap(self, resource, given);
        return;
    }
    const char *key = arena_format(memory, "%p%s", (void *)self->bindings, name);
    if ((resource->is_array || strcmp(given, name) != 0 || strcmp(name, "output") == 0) &&
        !map_insert(memory, &self->written, key, strlen(key))->number++)
        text_format(memory, self->bindings, "      %s: %s%s\n", tree_word(memory, name),
                    tree_word(memory, given),
                    resource->is_array ? "   # for all the array; or a list" : "");
}

// Passes

static void write_attributes(starter *self, text_buffer *text) {
    arena *memory = self->memory;
    const shale_entry_point *vertex = self->found[SHALE_STAGE_VERTEX]->reflection;
    const char *heading = "    attributes:\n";
    for (const shale_stage_variable *input = vertex->inputs;
         input && input < vertex->inputs + vertex->input_count; input++) {
        if (input->is_built_in)
            continue;
        const char *key =
            input->semantic[0] ? input->semantic : arena_format(memory, "%u", input->location);
        const char *buffer =
            add_line(self, BUFFERS, arena_format(memory, "vertex_%s", key),
                     arena_format(memory, "{bytes: %u}   # zeros; or a list such as float: [0, 1]",
                                  3 * input->location_count * input->type.components *
                                      input->type.bits / 8));
        text_format(memory, text, "%s      %s: %s\n", heading, tree_word(memory, key),
                    tree_word(memory, buffer));
        heading = "";
    }
}

// `output` holds what the pixel shader writes first.
static void write_output(starter *self) {
    const shale_entry_point *pixel = self->found[SHALE_STAGE_FRAGMENT]->reflection;
    for (uint32_t i = 0; i < pixel->output_count; i++) {
        const shale_stage_variable *output = &pixel->outputs[i];
        if (output->is_built_in || output->location != 0 || output->type.kind == SHALE_SCALAR_FLOAT)
            continue;
        add_line(self, IMAGES, "output",
                 arena_format(self->memory, "{format: %s}", format_name(output->type)));
        self->golden_extension = "exr";
    }
}

static void write_bindings(starter *self, text_buffer *text, const text_buffer *bindings) {
    if (bindings->count)
        text_format(self->memory, text, "    bind:\n%s", bindings->items);
}

static void write_draw(starter *self, text_buffer *text) {
    arena *memory = self->memory;
    const char *vertex = self->specs[SHALE_STAGE_VERTEX],
               *pixel = self->specs[SHALE_STAGE_FRAGMENT];
    text_format(memory, text, "  - %s: %s\n", vertex ? "vertex" : "pixel", vertex ? vertex : pixel);
    if (vertex && pixel)
        text_format(memory, text, "    pixel: %s\n", pixel);
    if (self->model) {
        text_format(memory, text, "    mesh: %s\n    depth: {clear: 1}\n",
                    tree_word(memory, path_seen_from(memory, self->path, self->model)));
    } else if (vertex) {
        text_format(memory, text, "    vertices: 3   # or, in place of these, mesh: model.obj\n");
        write_attributes(self, text);
    }
    if (vertex || self->model)
        text_format(memory, text, "    clear: [0, 0, 0, 1]\n");
    if (pixel)
        write_output(self);
    write_bindings(self, text, &self->draw_bindings);
}

static void write_mesh_draw(starter *self, text_buffer *text) {
    static const shale_stage stages[] = {SHALE_STAGE_TASK, SHALE_STAGE_MESH, SHALE_STAGE_FRAGMENT};
    const char *lead = "  - ";
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        if (!self->specs[stages[i]])
            continue;
        text_format(self->memory, text, "%s%s: %s\n", lead, stage_key(stages[i]),
                    self->specs[stages[i]]);
        lead = "    ";
    }
    text_format(self->memory, text, "    groups: [1, 1, 1]\n    clear: [0, 0, 0, 1]\n");
    if (self->found[SHALE_STAGE_FRAGMENT])
        write_output(self);
    write_bindings(self, text, &self->draw_bindings);
}

static void write_passes(starter *self, text_buffer *text) {
    if (self->found[SHALE_STAGE_COMPUTE]) {
        text_format(self->memory, text, "  - compute: %s\n    %s\n",
                    self->specs[SHALE_STAGE_COMPUTE],
                    self->draws_image ? "over: output" : "groups: [1, 1, 1]");
        write_bindings(self, text, &self->compute_bindings);
    }
    if (self->found[SHALE_STAGE_MESH])
        write_mesh_draw(self, text);
    else if (self->found[SHALE_STAGE_VERTEX] || self->found[SHALE_STAGE_FRAGMENT])
        write_draw(self, text);
}

// A picture that is there already may be a texture, which --update would overwrite.
static const char *unused_golden_name(arena *memory, const char *scene_path,
                                      const char *extension) {
    const char *stem = path_stem(memory, scene_path);
    const char *golden = arena_format(memory, "%s.%s", stem, extension);
    for (uint32_t i = 1; access(path_beside(memory, scene_path, golden), F_OK) == 0; i++)
        golden = arena_format(memory, "%s-golden-%u.%s", stem, i, extension);
    return golden;
}

static void write_compiler_options(const starter *self, text_buffer *text) {
    arena *memory = self->memory;
    const scene_request *request = self->owner->request;
    if (request->defines.count)
        text_format(memory, text, "defines:\n");
    FOR_EACH (word, request->defines) {
        tree_pair define = read_define(memory, *word);
        text_format(memory, text, "  %s: %s\n", tree_word(memory, define.key.text),
                    tree_word(memory, define.value.text));
    }
    if (request->include.count)
        text_format(memory, text, "include:\n");
    FOR_EACH (folder, request->include)
        text_format(memory, text, "  - %s\n",
                    tree_word(memory, path_seen_from(memory, self->path, *folder)));
    FOR_EACH (word, request->flags)
        text_format(memory, text, "%s%s%s", word == request->flags.items ? "flags: [" : ", ",
                    tree_word(memory, *word), word == &LAST(request->flags) ? "]\n" : "");
}

static void link_trial(void *context) {
    starter *self = context;
    link_stages(self->owner, NULL, self->found[SHALE_STAGE_VERTEX],
                self->found[SHALE_STAGE_FRAGMENT]);
}

// A file may hold several pairs of shaders, or have further stages between the two.
static void drop_unsuited_vertex_shader(starter *self) {
    if (self->found[SHALE_STAGE_VERTEX] && self->found[SHALE_STAGE_FRAGMENT] &&
        attempt_in(self->memory, NULL, link_trial, self) != SHALE_OK) {
        self->found[SHALE_STAGE_VERTEX] = NULL;
        self->specs[SHALE_STAGE_VERTEX] = NULL;
    }
}

static void inspect_inputs(void *context) {
    starter *self = context;
    FOR_EACH (input, self->inputs)
        if (path_is_model(*input))
            self->model = *input;
        else
            find_entries(self, *input);
    if (!self->file)
        fail_at(self->memory, (place){0},
                "a scene starts from a shader; to see a model, run shale view");

    drop_unsuited_vertex_shader(self);
    // A draw has one kind of geometry.
    if (self->found[SHALE_STAGE_VERTEX] || self->model)
        self->found[SHALE_STAGE_TASK] = self->found[SHALE_STAGE_MESH] = NULL;
    if (self->found[SHALE_STAGE_TASK] && !self->found[SHALE_STAGE_MESH])
        fail_at(self->memory, (place){self->found[SHALE_STAGE_TASK]->path},
                "an amplification shader needs a mesh shader: name that file too");
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (self->found[stage])
            note_members(self, self->found[stage]->reflection);
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        const scene_shader *shader = self->found[stage];
        self->bindings =
            stage == SHALE_STAGE_COMPUTE ? &self->compute_bindings : &self->draw_bindings;
        for (uint32_t i = 0; shader && i < shader->reflection->resource_count; i++)
            write_resource(self, shader, &shader->reflection->resources[i]);
    }
    write_passes(self, &self->sections[PASSES]);
}

static void destroy_modules(void *context) {
    scene_destroy(((starter *)context)->owner);
}

const char *scene_starter_text(arena *memory, shale_device *device, const scene_request *request,
                               word_list inputs, const char *path) {
    static const char *const titles[SECTION_COUNT] = {"images",     "samplers", "buffers",
                                                      "structures", "heap",     "sampler_heap",
                                                      "uniforms",   "passes"};
    starter self = {scene_create(memory, device), memory, inputs, path, .golden_extension = "png"};
    self.owner->request = request;
    shader_read_shared_arguments(self.owner);
    bool is_export = inputs.count == 1 && path_is_export(inputs.items[0]);
    if (!is_export)
        with_cleanup(memory, inspect_inputs, destroy_modules, &self);

    text_buffer text = {0};
    text_format(memory, &text, "size: [%d, %d]\n", SCENE_WIDTH, SCENE_HEIGHT);
    write_compiler_options(&self, &text);
    for (int section = 0; section < SECTION_COUNT; section++)
        if (self.sections[section].count)
            text_format(memory, &text, "\n%s:\n%s", titles[section], self.sections[section].items);
    if (is_export)
        text_format(memory, &text, "\n%s", export_scene_text(memory, request, path));
    text_format(memory, &text, "\nexpect: %s   # shale test --update writes it\n",
                tree_word(memory, unused_golden_name(memory, path, self.golden_extension)));
    return text.items;
}
