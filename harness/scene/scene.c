// A scene's life: the steps of loading in order, the last checks, and its end.
#include "harness/scene/shadertoy.h"
#include "harness/scene/structures.h"

#include <stdlib.h>

scene *scene_create(arena *memory, shale_device *device) {
    return arena_copy(memory, &(scene){memory, device}, sizeof(scene));
}

const scene_facts *scene_describe(const scene *self) {
    return &self->facts;
}

static bool is_first_time(scene *self, map *seen, const char *text) {
    return !map_insert(self->memory, seen, text, strlen(text))->number++;
}

static void add_warnings(scene *self, const char *lines) {
    if (lines && lines[0] && is_first_time(self, &self->warned, lines))
        text_append(self->memory, &self->facts.warnings, lines, strlen(lines));
}

void scene_note_file(scene *self, const char *path) {
    if (is_first_time(self, &self->noted_files, path))
        PUSH(self->memory, self->facts.files, path);
}

void scene_note_uniform(scene *self, const char *name) {
    if (is_first_time(self, &self->noted_uniforms, name))
        PUSH(self->memory, self->declared_names, name);
}

void scene_warn(scene *self, place where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(self->memory, format, arguments);
    va_end(arguments);
    add_warnings(self, arena_format(self->memory, "%s: warning: %s\n",
                                    place_text(self->memory, where), what));
}

const tree *scene_take(scene *self, const tree *node, const char *key) {
    const tree *value = tree_find(node, key);
    if (value)
        map_insert(self->memory, &self->taken, &value, sizeof value);
    return value;
}

// What these defines leave unused, others may need.
static bool may_be_unused(const scene *self, place where) {
    bool varies = tree_find(self->variant, "defines") || tree_find(self->variant, "flags") ||
                  self->request->defines.count || self->request->flags.count;
    return varies && where.line && !self->request->forgiving;
}

void scene_complain(scene *self, place where, const char *what) {
    if (!self->request->forgiving)
        fail_at(self->memory, where, "%s", what);
    scene_warn(self, where, "%s", what);
}

// The compiler may have found dead the only code that needs it.
static void complain_of_unused(scene *self, place where, const char *what) {
    bool is_pruned = false;
    FOR_EACH (shader, self->all_shaders)
        is_pruned |= (*shader)->is_pruned;
    if (is_pruned)
        scene_warn(self, where, "%s", what);
    else
        scene_complain(self, where, what);
}

static void check_taken(scene *self, const tree *node, const char *what) {
    arena *memory = self->memory;
    node = tree_map(memory, node);
    for (uint32_t i = 0; i < node->count; i++) {
        const tree *key = &node->pairs[i].key, *value = &node->pairs[i].value;
        if (map_find(&self->taken, &value, sizeof value) || may_be_unused(self, key->where))
            continue;
        const char *near = names_nearest(NAMES_IN(self->declared_names), key->text);
        complain_of_unused(self, key->where,
                           arena_format(memory, "no shader here has the %s '%s'%s", what, key->text,
                                        near ? names_hint(memory, NAMES(near), key->text) : ""));
    }
}

static void check_everything_binds(scene *self) {
    FOR_EACH (pass, self->passes) {
        check_taken(self, tree_find(pass->node, "uniforms"), "uniform");
        check_taken(self, tree_find(pass->node, "constants"), "specialization constant");
        check_taken(self, tree_find(pass->node, "bind"), "resource");
        check_taken(self, tree_find(pass->node, "attributes"), "input");
    }
    check_taken(self, self->overrides, "uniform");
    check_taken(self, tree_find(self->facts.document, "uniforms"), "uniform");
    check_taken(self, tree_find(self->facts.document, "constants"), "specialization constant");
    check_taken(self, tree_find(self->variant, "uniforms"), "uniform");

    const resource_table *tables[] = {&self->images, &self->samplers, &self->buffers,
                                      &self->structures};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        FOR_EACH (resource, tables[i]->items) {
            const scene_resource *head = *resource;
            if (!head->used && !may_be_unused(self, head->where))
                complain_of_unused(self, head->where,
                                   arena_format(self->memory, "no pass uses the %s '%s'",
                                                tables[i]->kind, head->name));
            self->facts.has_history |= head->inherited && head->changed;
        }
    }
}

static void run_reading_jobs(void *context) {
    scene *self = context;
    jobs_run(self->memory, &self->reading, shale_device_query(self->device)->threads, self);
}

// Also after a failure, since the viewer must watch the file that holds the error.
static void collect_shader_facts(void *context) {
    scene *self = context;
    FOR_EACH (shader, self->all_shaders) {
        FOR_EACH (file, (*shader)->files)
            scene_note_file(self, *file);
        if ((*shader)->code.words)
            add_warnings(self, (*shader)->warnings);
    }
}

static void aim_camera(scene *self) {
    vector3 centre = {0};
    double radius = 0;
    FOR_EACH (pass, self->passes)
        if (pass->model && radius == 0 && self->facts.uses_camera)
            model_bounds(&pass->model->contents, &centre, &radius);
    if (radius == 0 && self->facts.uses_camera && self->all_models.count)
        model_bounds(&self->all_models.items[0]->contents, &centre, &radius);
    if (!(radius > 0 && isfinite(radius + centre.x + centre.y + centre.z))) {
        centre = (vector3){0};
        radius = 1;
    }
    const tree *chosen = tree_find(self->camera_node, "from_model");
    if (!chosen) {
        self->facts.view = camera_read(self->memory, self->camera_node, centre, radius,
                                       (double)self->facts.size[0] / self->facts.size[1]);
        return;
    }
    if (self->camera_node->count > 1 || self->all_models.count == 0)
        fail_at(self->memory, chosen->where,
                "'from_model' needs a 'mesh' in the scene, and no other key beside it");
    const model *holder = &self->all_models.items[0]->contents;
    self->facts.view = camera_of_model(self->memory, chosen->where, holder, centre);
    self->facts.camera_may_move = holder->is_animated;
}

void scene_load(scene *self, const scene_request *request) {
    arena *memory = self->memory;
    shale_error error;
    self->request = request;
    read_document(self);
    with_cleanup(memory, run_reading_jobs, collect_shader_facts, self);
    shaders_create_modules(self);
    models_build(self);
    structures_fill_model_buffers(self);
    buffers_create(self);
    structures_create(self);

    depth_plan_clears(self);
    FOR_EACH (pass, self->passes)
        plan_pass(self, pass);
    shadertoy_turn_pictures(self);
    check_everything_binds(self);
    if (self->own_depth)
        self->facts.has_history |= self->own_depth->head.inherited && self->own_depth->head.changed;
    self->facts.animated |= self->facts.has_history;
    aim_camera(self);

    images_request_files(self);
    jobs_run(memory, &self->building, shale_device_query(self->device)->threads, self);
    require_ok(memory, (place){self->base},
               shale_commands_create(self->device, &self->commands, &error), &error);
    images_create_blank(self, false);
    frame_check(self);
}

void scene_resize(scene *self, const uint32_t size[2]) {
    memcpy(self->facts.size, size, sizeof self->facts.size);
    frame_forget(self);
    images_create_blank(self, true);
    self->frames_run = 0;
    frame_check(self);
}

void scene_destroy(scene *self) {
    if (!self)
        return;
    shale_commands_destroy(self->commands);
    FOR_EACH (pipeline, self->all_pipelines)
        shale_pipeline_destroy((*pipeline)->live);
    FOR_EACH (shader, self->all_shaders)
        shale_module_destroy((*shader)->module);
    structures_destroy(self);
    FOR_EACH (image, self->all_images)
        shale_image_destroy((*image)->live);
    FOR_EACH (buffer, self->all_buffers)
        shale_buffer_destroy(*buffer);
    free(self->output_texels);
    jobs_free(&self->reading);
    jobs_free(&self->loading);
    jobs_free(&self->building);
}

typedef struct scene_user {
    scene *loaded;
    const scene_request *request;
    void (*use)(scene *loaded, void *context);
    void *context;
} scene_user;

static void load_and_use(void *context) {
    const scene_user *user = context;
    scene_load(user->loaded, user->request);
    user->use(user->loaded, user->context);
}

static void destroy_used(void *context) {
    scene_destroy(((scene_user *)context)->loaded);
}

void with_scene(arena *memory, shale_device *device, const scene_request *request,
                void (*use)(scene *loaded, void *context), void *context) {
    scene_user user = {scene_create(memory, device), request, use, context};
    with_cleanup(memory, load_and_use, destroy_used, &user);
}
