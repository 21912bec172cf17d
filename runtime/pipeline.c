// Modules and pipelines: finding entry points, checking the set of stages, and listing the
// descriptors that they use between them.
#include "runtime/backend.h"

#include "base/float_mode.h"
#include "interp/spirv/module.h"
#include "interp/spirv/reader.h"

#include <stdlib.h>

static const char *const stage_names[SHALE_STAGE_END] = {"vertex",
                                                         "tessellation control",
                                                         "tessellation evaluation",
                                                         "geometry",
                                                         "fragment",
                                                         "compute",
                                                         "task",
                                                         "mesh"};

static void finish_module(object *self) {
    spirv_free(((shale_module *)self)->spirv);
}

shale_status shale_module_create(shale_device *device, const shale_module_desc *desc,
                                 shale_module **module, shale_error *error) {
    if (!device || !desc || !module || (desc->size && !desc->code))
        return REFUSE_NULL(module, error);
    *module = object_create(device, OBJECT_MODULE, sizeof **module, desc->label, finish_module);
    if (!*module)
        return report_no_memory(error);
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    shale_status status = CHECK_RESERVED(desc, error);
    if (status == SHALE_OK)
        status = spirv_load(desc->code, desc->size, desc->label, api_allows_capability,
                            &(*module)->spirv, error);
    float_mode_swap(callers);
    // The loader's messages already begin with the label.
    *module = object_created(&(*module)->base, status, NULL);
    return status;
}

void shale_module_destroy(shale_module *module) {
    object_release((object *)module);
}

const shale_reflection *shale_module_reflect(const shale_module *module) {
    return module ? spirv_reflection(module->spirv) : NULL;
}

const shale_entry_point *shale_module_entry_point(const shale_module *module, shale_stage stage,
                                                  const char *name) {
    const shale_reflection *reflection = shale_module_reflect(module);
    const shale_entry_point *last_of_stage = NULL;
    uint32_t count_of_stage = 0;
    for (uint32_t i = 0; reflection && i < reflection->entry_point_count; i++) {
        const shale_entry_point *entry = &reflection->entry_points[i];
        if (entry->stage != stage)
            continue;
        if (strcmp(entry->name, name ? name : "main") == 0)
            return entry;
        last_of_stage = entry;
        count_of_stage++;
    }
    return !name && count_of_stage == 1 ? last_of_stage : NULL;
}

typedef struct pipeline_builder {
    shale_pipeline *pipeline;
    const shale_pipeline_desc *desc;
    failure on_failure;
    shale_error message;
} pipeline_builder;

#define REFUSE(builder, ...) fail(&(builder)->on_failure, SHALE_INVALID, __VA_ARGS__)

static void require(pipeline_builder *builder, shale_status status) {
    if (status != SHALE_OK)
        fail_again(&builder->on_failure, status, &builder->message);
}

static const shale_shader *shader_of(const pipeline_builder *builder, shale_stage stage) {
    const shale_pipeline_desc *desc = builder->desc;
    return stage == SHALE_STAGE_TASK   ? &desc->task
           : stage == SHALE_STAGE_MESH ? &desc->mesh
                                       : &desc->shaders[stage];
}

// Returns whether the pipeline has the stage. `allowed` has a bit for each that may go with it.
static bool has_only_with(pipeline_builder *builder, shale_stage stage, uint32_t allowed) {
    if (!shader_of(builder, stage)->module)
        return false;
    for (shale_stage other = 0; other < SHALE_STAGE_END; other++)
        if (other != stage && !(allowed >> other & 1) && shader_of(builder, other)->module)
            REFUSE(builder, "it has a %s shader, so it cannot have a %s shader", stage_names[stage],
                   stage_names[other]);
    return true;
}

static void check_stages(pipeline_builder *builder) {
    const shale_shader *shaders = builder->desc->shaders;
    shale_graphics_state *state = &builder->pipeline->graphics;
    *state = builder->desc->state;
    if (has_only_with(builder, SHALE_STAGE_COMPUTE, 0))
        return;
    if (has_only_with(builder, SHALE_STAGE_MESH, 1 << SHALE_STAGE_TASK | 1 << SHALE_STAGE_FRAGMENT))
        state->input = (shale_input_state){0};
    else if (builder->desc->task.module)
        REFUSE(builder, "it has a task shader, so it needs a mesh shader");
    else if (!shaders[SHALE_STAGE_VERTEX].module)
        REFUSE(builder, "it needs a vertex shader or a compute shader, or a mesh shader");
    bool tessellates = shaders[SHALE_STAGE_TESS_CONTROL].module;
    if (tessellates != (shaders[SHALE_STAGE_TESS_EVALUATION].module != NULL))
        REFUSE(builder, "tessellation needs both a control shader and an evaluation shader");
    if (tessellates != (state->input.topology == SHALE_TOPOLOGY_PATCH_LIST))
        REFUSE(builder, tessellates ? "tessellation needs the patch list topology"
                                    : "the patch list topology needs tessellation shaders");
    require(builder, graphics_state_check(state, &builder->message));
}

static _Noreturn void refuse_entry_point(pipeline_builder *builder, shale_stage stage) {
    const shale_shader *shader = shader_of(builder, stage);
    const shale_reflection *reflection = shale_module_reflect(shader->module);
    text_buffer offered = {0};
    for (uint32_t i = 0; i < reflection->entry_point_count; i++)
        text_format(&builder->pipeline->memory, &offered, "%s'%s' (%s)", i ? ", " : "",
                    reflection->entry_points[i].name,
                    stage_names[reflection->entry_points[i].stage]);
    REFUSE(builder, "%s has no %s entry point '%s'; it has %s", shader->module->base.name,
           stage_names[stage], shader->entry ? shader->entry : "main",
           offered.count ? offered.items : "none");
}

static void add_stage(pipeline_builder *builder, shale_stage stage) {
    shale_pipeline *pipeline = builder->pipeline;
    shale_shader shader = *shader_of(builder, stage);
    if (shader.module->base.device != pipeline->base.device)
        REFUSE(builder, "%s belongs to another device", shader.module->base.name);
    const shale_entry_point *entry = shale_module_entry_point(shader.module, stage, shader.entry);
    if (!entry)
        refuse_entry_point(builder, stage);
    require(builder, CHECK_RESERVED(&shader, &builder->message));
    if (shader.wave_size)
        require(builder, check_wave_size(shader.wave_size, &builder->message));
    if (shader.constant_count && !shader.constants)
        REFUSE(builder, "the %s shader has a constant_count but no constants", stage_names[stage]);
    shader.entry = entry->name;
    shader.constants = arena_copy(&pipeline->memory, shader.constants,
                                  shader.constant_count * sizeof *shader.constants);
    object_retain(&shader.module->base);
    pipeline->stages[stage] = (pipeline_stage){shader, entry};

    for (uint32_t i = 0; i < entry->resource_count; i++) {
        const shale_resource *resource = &entry->resources[i];
        if (resource->kind != SHALE_RESOURCE_PUSH_CONSTANTS)
            PUSH(&pipeline->memory, pipeline->slots,
                 {resource, 1u << resource->kind, 1u << stage,
                  .heap = shale_resource_heap(resource), .declared_binding = resource->binding});
    }
}

// Gives the stage a module of the pipeline's own. Its slots keep their order.
static void separate_stage(pipeline_builder *builder, shale_stage stage, uint32_t *next_binding) {
    shale_pipeline *pipeline = builder->pipeline;
    pipeline_stage *own = &pipeline->stages[stage];
    shale_module *given = own->shader.module, *made;
    shale_module_desc desc = heaps_separate(&pipeline->memory, given, next_binding);
    require(builder, shale_module_create(pipeline->base.device, &desc, &made, &builder->message));
    const shale_entry_point *entry = shale_module_entry_point(made, stage, own->shader.entry);
    FOR_EACH (slot, pipeline->slots)
        if (slot->stages == 1u << stage)
            slot->resource = &entry->resources[slot->resource - own->entry->resources];
    own->entry = entry;
    own->shader.entry = entry->name;
    own->shader.module = made;
    shale_module_destroy(given);
}

static int compare_addresses(const void *first_slot, const void *second_slot) {
    const shale_resource *first = ((const pipeline_slot *)first_slot)->resource;
    const shale_resource *second = ((const pipeline_slot *)second_slot)->resource;
    if (first->set != second->set)
        return first->set < second->set ? -1 : 1;
    return (first->binding > second->binding) - (first->binding < second->binding);
}

static void separate_heaps(pipeline_builder *builder) {
    shale_pipeline *pipeline = builder->pipeline;
    uint32_t next_binding = 0, crowded_stages = 0;
    FOR_EACH (slot, pipeline->slots) {
        next_binding = MAX(next_binding, slot->resource->binding + 1);
        if (!slot->heap)
            continue;
        pipeline->uses_heaps = true;
        FOR_EACH (other, pipeline->slots)
            if (other != slot && compare_addresses(slot, other) == 0)
                crowded_stages |= slot->stages;
    }
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (crowded_stages >> stage & 1)
            separate_stage(builder, stage, &next_binding);
}

static void merge_slots(shale_pipeline *pipeline) {
    pipeline_slot *slots = pipeline->slots.items;
    if (!slots)
        return;
    qsort(slots, pipeline->slots.count, sizeof *slots, compare_addresses);
    pipeline_slot *last = slots;
    FOR_EACH (slot, pipeline->slots) {
        if (compare_addresses(last, slot) != 0)
            *++last = *slot;
        last->is_shared |=
            last->kinds != slot->kinds || last->resource->shape != slot->resource->shape;
        last->kinds |= slot->kinds;
        last->stages |= slot->stages;
    }
    pipeline->slots.count = (size_t)(last + 1 - slots);
}

ptrdiff_t pipeline_find_slot(const shale_pipeline *pipeline, uint32_t set, uint32_t binding) {
    if (!pipeline->slots.count)
        return -1;
    pipeline_slot key = {&(shale_resource){.set = set, .binding = binding}};
    const pipeline_slot *found =
        bsearch(&key, pipeline->slots.items, pipeline->slots.count, sizeof key, compare_addresses);
    return found ? found - pipeline->slots.items : -1;
}

static uint32_t payload_words(const pipeline_stage *stage) {
    return stage->entry ? spirv_payload_words(stage->shader.module->spirv, stage->entry) : 0;
}

// Specialization may change either size.
static void check_payload(pipeline_builder *builder) {
    const pipeline_stage *task = &builder->pipeline->stages[SHALE_STAGE_TASK],
                         *mesh = &builder->pipeline->stages[SHALE_STAGE_MESH];
    uint32_t given = payload_words(task), read = payload_words(mesh);
    if (read && !task->entry)
        REFUSE(builder, "its mesh shader reads a payload, so it needs a task shader");
    if (read > given && !task->shader.constant_count && !mesh->shader.constant_count)
        REFUSE(builder, "its mesh shader's payload has %u words, but its task shader's has %u",
               read, given);
}

static bool has_mode(const pipeline_stage *stage, SpvExecutionMode mode) {
    if (!stage->entry)
        return false;
    const spirv_module *module = stage->shader.module->spirv;
    return spirv_find_mode(&module->entries.items[stage->entry - module->reflection.entry_points],
                           mode);
}

// The last stage that makes primitives decides.
static bool makes_triangles(const shale_pipeline *pipeline) {
    const pipeline_stage *stages = pipeline->stages;
    if (stages[SHALE_STAGE_MESH].entry)
        return has_mode(&stages[SHALE_STAGE_MESH], SpvExecutionModeOutputTrianglesEXT);
    if (stages[SHALE_STAGE_GEOMETRY].entry)
        return has_mode(&stages[SHALE_STAGE_GEOMETRY], SpvExecutionModeOutputTriangleStrip);
    for (int stage = SHALE_STAGE_TESS_CONTROL; stage <= SHALE_STAGE_TESS_EVALUATION; stage++)
        if (has_mode(&stages[stage], SpvExecutionModePointMode) ||
            has_mode(&stages[stage], SpvExecutionModeIsolines))
            return false;
    return pipeline->graphics.input.topology < SHALE_TOPOLOGY_POINT_LIST ||
           pipeline->graphics.input.topology > SHALE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY;
}

static void check_conservative(pipeline_builder *builder) {
    const shale_pipeline *pipeline = builder->pipeline;
    if (!pipeline->graphics.conservative || pipeline->stages[SHALE_STAGE_COMPUTE].entry)
        return;
    if (pipeline->graphics.raster.polygon_mode != SHALE_POLYGON_FILL || !makes_triangles(pipeline))
        fail(&builder->on_failure, SHALE_UNSUPPORTED,
             "conservative rasterization of points and lines is not supported");
}

static void build_pipeline(void *context) {
    pipeline_builder *builder = context;
    shale_pipeline *pipeline = builder->pipeline;
    require(builder, CHECK_RESERVED(builder->desc, &builder->message));
    check_stages(builder);
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (shader_of(builder, stage)->module)
            add_stage(builder, stage);
    check_payload(builder);
    check_conservative(builder);
    separate_heaps(builder);
    merge_slots(pipeline);
    require(builder, pipeline->base.device->backend->create_pipeline(pipeline, &builder->message));
}

static void finish_pipeline(object *self) {
    shale_pipeline *pipeline = (shale_pipeline *)self;
    backend_destroy(self);
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        shale_module_destroy(pipeline->stages[stage].shader.module);
    arena_free(&pipeline->memory);
}

shale_status shale_pipeline_create(shale_device *device, const shale_pipeline_desc *desc,
                                   shale_pipeline **pipeline, shale_error *error) {
    if (!device || !desc || !pipeline)
        return REFUSE_NULL(pipeline, error);
    *pipeline =
        object_create(device, OBJECT_PIPELINE, sizeof **pipeline, desc->label, finish_pipeline);
    if (!*pipeline)
        return report_no_memory(error);
    pipeline_builder builder = {*pipeline, desc};
    (*pipeline)->memory.on_failure = &builder.on_failure;
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    shale_status status = attempt(&builder.on_failure, error, build_pipeline, &builder);
    float_mode_swap(callers);
    (*pipeline)->memory.on_failure = NULL;
    *pipeline = object_created(&(*pipeline)->base, status, error);
    return status;
}

void shale_pipeline_destroy(shale_pipeline *pipeline) {
    object_release((object *)pipeline);
}
