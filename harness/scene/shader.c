// From a pass's FILE:ENTRY to a module. Passes that ask for the same thing share one compilation.
#include "harness/khronos.h"
#include "harness/scene/shadertoy.h"

#include <ctype.h>

enum { NEWEST_SPIRV = 6 }; // 1.6

static const char cover_source[] = {
#include "embedded/cover.hlsl.inc"
};
static const char model_source[] = {
#include "embedded/model.hlsl.inc"
};

static void keep_code(arena *memory, scene_shader *shader, file_contents module) {
    if (module.size % sizeof(uint32_t) != 0)
        fail_at(memory, (place){shader->path}, "this is not SPIR-V: its size is no multiple of 4");
    shader->code =
        (spirv_code){arena_copy(memory, module.bytes, module.size), module.size / sizeof(uint32_t)};
}

void shader_create_module(arena *memory, shale_device *device, scene_shader *shader) {
    shale_error error;
    shale_module_desc desc = {shader->path, shader->code.words,
                              shader->code.count * sizeof(uint32_t)};
    require_ok(memory, shader->where, shale_module_create(device, &desc, &shader->module, &error),
               &error);
    shader->reflection = shale_module_entry_point(shader->module, shader->stage, shader->entry);
    if (!shader->reflection)
        fail_at(memory, shader->where, "%s has no %s shader called '%s'", shader->path,
                stage_key(shader->stage), shader->entry ? shader->entry : "main");
}

shader_language shader_language_of(const char *path) {
    if (path_has_extension(path, ".spv"))
        return LANGUAGE_SPIRV;
    if (path_has_extension(path, ".spvasm"))
        return LANGUAGE_SPIRV_ASSEMBLY;
    return path_is_glsl(path) || path_is_export(path) ? LANGUAGE_GLSL : LANGUAGE_HLSL;
}

static file_contents assemble(arena *scratch, const scene_shader *shader) {
    file_contents text = input_read_text(scratch, shader->where, shader->path);
    return khronos_assemble(scratch, (place){shader->path}, text, NEWEST_SPIRV);
}

// All that tells one shader from another, but for the compiler's arguments.
static const char *identity_of(arena *memory, const scene_shader *shader) {
    const shale_resource_shape *shapes = shader->channels;
    return arena_format(memory, "%d %d %d%d%d%d\n%s\n%s\n%s", shader->stage,
                        shader->draws_to_screen, shapes[0], shapes[1], shapes[2], shapes[3],
                        shader->path, shader->entry ? shader->entry : "",
                        shader->tab ? shader->tab : "");
}

void shader_compile(arena *memory, arena *scratch, void *owner, void *subject) {
    scene_shader *shader = subject;
    word_list arguments = shader_arguments(owner, scratch, shader);
    switch (shader->language) {
    case LANGUAGE_HLSL:
        keep_code(memory, shader, hlsl_compile(memory, scratch, shader, arguments));
        break;
    case LANGUAGE_GLSL:
        keep_code(memory, shader, glsl_compile(memory, scratch, shader, arguments));
        break;
    case LANGUAGE_SPIRV_ASSEMBLY: keep_code(memory, shader, assemble(scratch, shader)); break;
    case LANGUAGE_SPIRV:
        keep_code(memory, shader, input_read(scratch, shader->where, shader->path));
        break;
    }
}

void shader_load(arena *memory, arena *scratch, void *owner, void *subject) {
    (void)scratch;
    link_prepare(memory, subject);
    shader_create_module(memory, ((const scene *)owner)->device, subject);
}

static bool compiled_alike(const scene_shader *a, const scene_shader *b) {
    return memcmp(&a->asks, &b->asks, sizeof a->asks) == 0 && a->code.count == b->code.count &&
           memcmp(a->code.words, b->code.words, a->code.count * sizeof(uint32_t)) == 0;
}

// Most defines change only one stage of a pass. Shaders that came out the same share a module, and
// so may share pipelines.
void shaders_create_modules(scene *self) {
    arena *memory = self->memory;
    map by_content = {0};
    FOR_EACH (item, self->all_shaders) {
        scene_shader *shader = *item;
        uint32_t hash = hash_bytes(shader->code.words, shader->code.count * sizeof(uint32_t));
        const char *key = arena_format(memory, "%x %s", hash, identity_of(memory, shader));
        map_entry *first = map_insert(memory, &by_content, key, strlen(key));
        if (first->pointer && compiled_alike(first->pointer, shader)) {
            shader->same_as = first->pointer;
        } else {
            first->pointer = shader;
            PUSH(memory, self->loading, {shader_load, shader});
        }
        self->facts.needs_glslang |= shader->language == LANGUAGE_GLSL;
    }
    jobs_run(memory, &self->loading, shale_device_query(self->device)->threads, self);
}

const char *shader_file(arena *memory, const char *spec, const char **entry) {
    const char *colon = strrchr(spec, ':'), *end = colon ? colon + 1 : "";
    while (isalnum((uint8_t)*end) || *end == '_')
        end++;
    if (!colon || *end || !colon[1])
        return spec;
    if (entry)
        *entry = colon + 1;
    return arena_text(memory, spec, colon - spec);
}

static void name_file(scene *self, scene_shader *shader, const tree *spec) {
    shader->where = spec->where;
    shader->path = shader_file(self->memory, read_path(self, spec), &shader->entry);
    const char *path = shader->path;
    shader->language = shader_language_of(path);
    if (path_is_export(path)) {
        shader->tab = shader->entry ? shader->entry : "image";
        shader->entry = NULL;
    }
    if (path_is_model(path) || path_has_extension(path, ".png") ||
        path_has_extension(path, ".amber"))
        fail_at(self->memory, spec->where, "%s is not a shader", path);
}

static void name_built_in(scene_shader *shader, const scene_pass *pass) {
    shader->where = pass->node->where;
    shader->path = pass->model ? "<model shader>" : "<covering triangle>";
    shader->source = pass->model ? model_source : cover_source;
    if (pass->model)
        shader->entry = shader->stage == SHALE_STAGE_VERTEX ? "vs_main" : "ps_main";
    else if (shadertoy_may_draw_cube(pass))
        shader->entry = "each_layer";
}

// `mesh` is also the key of a model, so only a shader's file, or a key that needs one, makes it
// that.
static bool names_mesh_shader(const tree *node) {
    const tree *spec = tree_find(node, "mesh");
    if (!spec || spec->kind != TREE_TEXT || path_is_model(spec->text))
        return false;
    return tree_find(node, "groups") || shader_spec(node, SHALE_STAGE_TASK) ||
           path_has_extension(spec->text, ".hlsl") || strcasestr(spec->text, ".hlsl:") ||
           shader_language_of(spec->text) != LANGUAGE_HLSL;
}

const tree *shader_spec(const tree *node, shale_stage stage) {
    if (stage == SHALE_STAGE_MESH && !names_mesh_shader(node))
        return NULL;
    const tree *spec = tree_find(node, stage_key(stage));
    return !spec && stage == SHALE_STAGE_TASK ? tree_find(node, "task") : spec;
}

// Other languages pass a matrix between stages as DXC's SPIR-V does, and only an indirect draw can
// have a base.
static void add_direct3d_flags(arena *memory, const scene_pass *pass, scene_shader *shader) {
    bool is_all_hlsl = true;
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        const tree *spec = stage == SHALE_STAGE_COMPUTE ? NULL : shader_spec(pass->node, stage);
        is_all_hlsl &= !spec || shader_language_of(shader_file(memory, tree_text(memory, spec),
                                                               NULL)) == LANGUAGE_HLSL;
    }
    if (is_all_hlsl)
        PUSH(memory, shader->arguments, "-fshale-dx-varyings");
    if (pass->indirect && shader->stage == SHALE_STAGE_VERTEX) {
        PUSH(memory, shader->arguments, "-fvk-support-nonzero-base-vertex");
        PUSH(memory, shader->arguments, "-fvk-support-nonzero-base-instance");
    }
}

void shader_read_shared_arguments(scene *self) {
    arena *memory = self->memory;
    read_shader_arguments(self, self->facts.document, &self->first_arguments);
    read_shader_arguments(self, self->variant, &self->last_arguments);
    FOR_EACH (define, self->request->defines)
        PUSH(memory, self->last_arguments,
             arena_format(memory, "-D%s%s", *define, strchr(*define, '=') ? "" : "=1"));
    FOR_EACH (folder, self->request->include)
        PUSH(memory, self->last_arguments, arena_format(memory, "-I%s", *folder));
    FOR_EACH (word, self->request->flags)
        PUSH(memory, self->last_arguments, *word);
}

// How often the macro that `word` defines is still to be defined; NULL if it defines none.
static uint64_t *definitions_left(arena *memory, map *counts, const char *word) {
    bool defines = strncmp(word, "-D", 2) == 0 && word[2];
    return defines ? &map_insert(memory, counts, word, strcspn(word, "="))->number : NULL;
}

// The scene's, the pass's, the variant's and then the command line's; a later define replaces one
// of the same name.
word_list shader_arguments(const scene *self, arena *memory, const scene_shader *shader) {
    const word_list sources[] = {self->first_arguments, shader->arguments, self->last_arguments};
    word_list all = {0}, kept = {0};
    map counts = {0};
    for (size_t i = 0; i < COUNT_OF(sources) && !shader->source; i++)
        FOR_EACH (word, sources[i])
            PUSH(memory, all, *word);
    FOR_EACH (word, all) {
        uint64_t *left = definitions_left(memory, &counts, *word);
        if (left)
            ++*left;
    }
    FOR_EACH (word, all) {
        uint64_t *left = definitions_left(memory, &counts, *word);
        if (!left || --*left == 0)
            PUSH(memory, kept, *word);
    }
    return kept;
}

scene_shader *shader_request(scene *self, const scene_pass *pass, shale_stage stage) {
    arena *memory = self->memory;
    scene_shader wanted = {.stage = stage};
    const tree *spec = shader_spec(pass->node, stage);
    if (spec) {
        name_file(self, &wanted, spec);
        if (wanted.language == LANGUAGE_HLSL)
            add_direct3d_flags(memory, pass, &wanted);
        if (wanted.language == LANGUAGE_GLSL && stage == SHALE_STAGE_FRAGMENT)
            shadertoy_describe_pass(self, pass, &wanted);
        read_shader_arguments(self, pass->node, &wanted.arguments);
    } else {
        name_built_in(&wanted, pass);
    }

    text_buffer key = {0};
    text_format(memory, &key, "%s", identity_of(memory, &wanted));
    FOR_EACH (word, wanted.arguments)
        text_format(memory, &key, "\n%s", *word);
    map_entry *entry = map_insert(memory, &self->shaders, key.items, key.count);
    if (!entry->pointer) {
        entry->pointer = arena_copy(memory, &wanted, sizeof wanted);
        PUSH(memory, self->all_shaders, entry->pointer);
        PUSH(memory, self->reading, {shader_compile, entry->pointer});
        if (spec)
            scene_note_file(self, wanted.path);
    }
    return entry->pointer;
}
