// Turns a pass into draws or a dispatch, now that its shaders can say what they need.
#include "harness/scene/shadertoy.h"

static void specialize(scene *self, const scene_pass *pass, shale_shader *stage) {
    arena *memory = self->memory;
    const shale_reflection *module = shale_module_reflect(stage->module);
    const tree *sources[] = {tree_find(self->facts.document, "constants"),
                             tree_find(pass->node, "constants")};
    ARRAY(shale_specialization) values = {0};
    for (uint32_t i = 0; i < module->constant_count; i++) {
        const shale_specialization_constant *constant = &module->constants[i];
        const char *keys[] = {arena_format(memory, "%u", constant->id), constant->name};
        const tree *value = NULL;
        for (size_t choice = 0; choice < COUNT_OF(sources) * COUNT_OF(keys); choice++) {
            const tree *given = scene_take(self, sources[choice / 2], keys[choice % 2]);
            value = given ? given : value;
        }
        if (!value)
            continue;
        RESERVE(memory, values, 1);
        values.items[values.count].id = constant->id; // field by field, so the padding stays zero
        values.items[values.count++].bits = number_bits(memory, value, constant->type);
    }
    if (values.count == 0)
        return;
    // Equal lists get one address, since that is part of a pipeline's key.
    stage->constants =
        map_insert(memory, &self->constant_lists, values.items, values.count * sizeof *values.items)
            ->key;
    stage->constant_count = (uint32_t)values.count;
}

static void build_pipeline(arena *memory, arena *scratch, void *shared, void *subject) {
    (void)scratch;
    scene_pipeline *pipeline = subject;
    shale_error error;
    shale_device *device = ((const scene *)shared)->device;
    shale_pipeline_desc desc = *pipeline->desc;
    desc.label = pipeline->label;
    require_ok(memory, pipeline->where,
               shale_pipeline_create(device, &desc, &pipeline->live, &error), &error);
}

// Optimising shaders is the costly part of loading, so equal descriptors share a pipeline.
static scene_pipeline *request_pipeline(scene *self, const scene_pass *pass,
                                        const shale_pipeline_desc *desc) {
    map_entry *entry = map_insert(self->memory, &self->pipelines, desc, sizeof *desc);
    if (!entry->pointer) {
        scene_pipeline *pipeline = entry->pointer = NEW(self->memory, scene_pipeline);
        place where = pass->node->where.path ? pass->node->where : (place){self->base};
        *pipeline = (scene_pipeline){where, pass->label, entry->key};
        PUSH(self->memory, self->all_pipelines, pipeline);
        PUSH(self->memory, self->building, {build_pipeline, pipeline});
    }
    return entry->pointer;
}

// What the pass leaves open, the material decides. A vertex shader of the scene's own may turn the
// model inside out, so then nothing is culled unasked.
static void apply_material(const scene_pass *pass, const model_draw *draw,
                           shale_graphics_state *state) {
    const model_material *material = draw->material;
    if (material->blended != 0 && !tree_find(pass->node, "blend")) {
        state->blend.targets[0] = blend_mode_named("alpha");
        state->depth.write &= material->alpha_cutoff > 0;
    }
    if (material->double_sided == 0 && !tree_find(pass->node, "cull") &&
        !tree_find(pass->node, "vertex"))
        state->raster.cull = SHALE_CULL_BACK;
    if (draw->topology != SHALE_TOPOLOGY_TRIANGLE_LIST)
        state->input.topology = draw->topology;
}

// The preferred size, or else the device's, as far as the shader allows. 0 leaves it to the device.
static uint32_t choose_wave_size(const scene *self, const scene_shader *shader) {
    enum { LARGEST_WAVE = 64 };
    const pipeline_wishes *asks = &shader->asks;
    if (!asks->least_wave_size)
        return 0;
    if (asks->least_wave_size > LARGEST_WAVE)
        unsupported_at(self->memory, place_or_shader(shader->where, shader),
                       "[WaveSize(%u)]: a wave has at most %d lanes", asks->least_wave_size,
                       LARGEST_WAVE);
    uint32_t wanted = asks->preferred_wave_size ? asks->preferred_wave_size
                                                : shale_device_query(self->device)->wave_size;
    return MIN(MIN(MAX(wanted, asks->least_wave_size), asks->most_wave_size), LARGEST_WAVE);
}

static void size_patches(const scene *self, scene_pass *pass) {
    const scene_shader *hull = pass->shaders[SHALE_STAGE_TESS_CONTROL];
    uint32_t wanted = hull ? hull->asks.patch_points : 0, *points = &pass->state.input.patch_points;
    if (*points && *points < wanted)
        fail_at(self->memory, tree_find(pass->node, "patch_points")->where,
                "the hull shader takes patches of %u control points", wanted);
    *points = *points ? *points : wanted;
}

// `call` has its vertex input. `draw` is NULL unless the pass has a model.
static void plan_call(scene *self, scene_pass *pass, scene_call call, const model_draw *draw) {
    // For the constant of that id in shaders/model.hlsl.
    static const shale_specialization NOT_PLAIN = {.id = 0, .bits = false};
    call.material = draw ? draw->material : NULL;
    shale_pipeline_desc desc;
    memset(&desc, 0, sizeof desc); // with its padding, as it is a key
    memcpy(&desc.state, &pass->state, sizeof desc.state);
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        const scene_shader *shader = pass->shaders[stage];
        if (!shader)
            continue;
        shale_shader *slot = stage_in_pipeline(&desc, stage);
        slot->module = shader->module;
        slot->entry = shader->reflection->name;
        slot->wave_size = choose_wave_size(self, shader);
        if (shader->source && draw && stage == SHALE_STAGE_FRAGMENT) {
            slot->constants = &NOT_PLAIN;
            slot->constant_count = !pass->model->contents.is_plain;
        } else {
            specialize(self, pass, slot);
        }
        bind_resources(self, pass, &call, shader);
    }
    if (draw)
        apply_material(pass, draw, &desc.state);
    if (self->request->names_each_pass)
        desc.label = pass->label;
    call.pipeline = request_pipeline(self, pass, &desc);
    PUSH(self->memory, pass->calls, call);
}

static void plan_materials(scene *self, scene_pass *pass, const scene_call *fed) {
    const model *shown = &pass->model->contents;
    pass->call_of_draw = NEW_ARRAY(self->memory, uint32_t, shown->draws.count);
    map planned = {0};
    for (size_t i = 0; i < shown->draws.count; i++) {
        const model_draw *draw = &shown->draws.items[i];
        const uintptr_t key[] = {(uintptr_t)draw->material, draw->topology};
        map_entry *entry = map_insert(self->memory, &planned, key, sizeof key);
        if (!entry->number) {
            plan_call(self, pass, *fed, draw);
            entry->number = pass->calls.count;
        }
        pass->call_of_draw[i] = (uint32_t)entry->number - 1;
    }
}

static void plan_mesh_draw(scene *self, scene_pass *pass) {
    scene_shader **pixel = &pass->shaders[SHALE_STAGE_FRAGMENT];
    if (*pixel)
        *pixel = link_stages(self, pass, pass->shaders[SHALE_STAGE_MESH], *pixel);
    shadertoy_plan_pass(self, pass);
    plan_call(self, pass, (scene_call){0}, NULL);
}

static void plan_draws(scene *self, scene_pass *pass) {
    scene_shader **later = NULL;
    for (int stage = SHALE_STAGE_FRAGMENT; stage >= SHALE_STAGE_VERTEX; stage--) {
        if (pass->shaders[stage] && later)
            *later = link_stages(self, pass, pass->shaders[stage], *later);
        later = pass->shaders[stage] ? &pass->shaders[stage] : later;
    }
    if (!later)
        return;
    size_patches(self, pass);
    shadertoy_plan_pass(self, pass);
    scene_call call = {0};
    plan_vertex_input(self, pass, &call, &pass->state.input);
    if (pass->model)
        plan_materials(self, pass, &call);
    else
        plan_call(self, pass, call, NULL);
}

void plan_pass(scene *self, scene_pass *pass) {
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (pass->shaders[stage] && pass->shaders[stage]->same_as)
            pass->shaders[stage] = pass->shaders[stage]->same_as;
    if (pass->shaders[SHALE_STAGE_MESH])
        plan_mesh_draw(self, pass);
    else if (pass->kind == PASS_DRAW)
        plan_draws(self, pass);
    else if (pass->kind == PASS_COMPUTE)
        plan_call(self, pass, (scene_call){0}, NULL);
    note_pass(pass);
}
