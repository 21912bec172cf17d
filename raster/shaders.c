// Makes the programs of linked shaders, from the last stage to the first so that each can drop the
// outputs that nothing reads.
#include "interp/spirv/module.h"
#include "raster/link.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

typedef struct creation {
    linked_shaders *shaders;
    const link_desc *desc;
    shale_stage current;
} creation;

static bool output_is_wanted(void *context, port output) {
    const creation *making = context;
    return link_wants_output(making->shaders, making->current, output);
}

static bool belongs_to_instance(void *context, port input) {
    if (input.kind != PORT_LOCATION)
        return input.kind == PORT_BUILTIN && input.id == SpvBuiltInInstanceIndex;
    return input.id < SHALE_MAX_VERTEX_ATTRIBUTES &&
           ((const creation *)context)->desc->instance_locations >> input.id & 1;
}

static const shale_entry_point *entry_point(const program_desc *desc) {
    return &spirv_reflection(desc->module)->entry_points[desc->entry];
}

// A bit for each output of the last stage before the rasterizer.
static uint64_t fed_locations(const link_desc *desc) {
    shale_stage last =
        desc->stages[SHALE_STAGE_MESH].module ? SHALE_STAGE_MESH : SHALE_STAGE_GEOMETRY;
    while (!desc->stages[last].module)
        last--;
    const shale_entry_point *entry = entry_point(&desc->stages[last]);
    uint64_t fed = 0;
    for (uint32_t i = 0; i < entry->output_count; i++) {
        const shale_stage_variable *output = &entry->outputs[i];
        uint64_t end =
            output->is_built_in ? 0 : (uint64_t)output->location + output->location_count;
        for (uint64_t at = output->location; at < MIN(end, 8 * sizeof fed); at++)
            fed |= (uint64_t)1 << at;
    }
    return fed;
}

static void create_program(creation *making, unsigned which) {
    making->current = which % STAGE_ONE_INSTANCE;
    program_desc desc = making->desc->stages[making->current];
    desc.context = making;
    desc.output_is_wanted = which == SHALE_STAGE_FRAGMENT ? NULL : output_is_wanted;
    desc.input_is_scalar = which == STAGE_ONE_INSTANCE ? belongs_to_instance : NULL;
    desc.unfed_locations = which == SHALE_STAGE_FRAGMENT ? ~fed_locations(making->desc) : 0;
    stage *linked = &making->shaders->stages[which];
    shale_error error;
    shale_status status = program_create(&desc, &linked->code, &error);
    if (status != SHALE_OK)
        fail_again(making->shaders->memory.on_failure, status, &error);
    linked->info = program_describe(linked->code);
}

static void list_resources(linked_shaders *shaders, const shale_entry_point *entry,
                           const shader_facts *facts) {
    if (facts->uses_addresses)
        PUSH(&shaders->memory, shaders->resources,
             {{BINDING_ALLOCATIONS}, facts->writes_addresses});
    for (uint32_t i = 0; i < entry->resource_count; i++) {
        const shale_resource *resource = &entry->resources[i];
        shaders->reads_input_attachments |= resource->kind == SHALE_RESOURCE_INPUT_ATTACHMENT;
        if (resource->kind != SHALE_RESOURCE_PUSH_CONSTANTS &&
            resource->kind != SHALE_RESOURCE_SAMPLER)
            PUSH(&shaders->memory, shaders->resources,
                 {{BINDING_DESCRIPTOR, resource->set, resource->binding}, resource->written});
    }
}

static bool depends_on_instance(creation *making) {
    const program_info *info = making->shaders->stages[SHALE_STAGE_VERTEX].info;
    for (uint32_t i = 0; info && i < info->input_count; i++)
        if (belongs_to_instance(making, info->inputs[i].port))
            return true;
    return false;
}

static void create(void *context) {
    creation *making = context;
    linked_shaders *shaders = making->shaders;
    static const shale_stage backward[] = {SHALE_STAGE_FRAGMENT,
                                           SHALE_STAGE_MESH,
                                           SHALE_STAGE_TASK,
                                           SHALE_STAGE_GEOMETRY,
                                           SHALE_STAGE_TESS_EVALUATION,
                                           SHALE_STAGE_TESS_CONTROL,
                                           SHALE_STAGE_VERTEX};
    for (size_t i = 0; i < COUNT_OF(backward); i++) {
        shale_stage which = backward[i];
        if (making->desc->stages[which].module) {
            create_program(making, which);
            list_resources(shaders, entry_point(&making->desc->stages[which]),
                           &shaders->stages[which].info->facts);
        }
    }
    if (depends_on_instance(making))
        create_program(making, STAGE_ONE_INSTANCE);
    link_interfaces(shaders);
    shaders->scalar_locations = making->desc->instance_locations & shaders->read_locations;
}

shale_status raster_link(const link_desc *desc, linked_shaders **linked, shale_error *error) {
    linked_shaders *shaders = calloc(1, sizeof *shaders);
    if (!shaders)
        return report_no_memory(error);
    failure on_failure;
    shaders->memory = (arena){&on_failure, .is_compact = true};
    shaders->serial = desc->serial;
    shale_status status = attempt(&on_failure, error, create, &(creation){shaders, desc});
    shaders->memory.on_failure = NULL;
    if (status == SHALE_OK)
        *linked = shaders;
    else
        raster_unlink(shaders);
    return status;
}

void raster_unlink(linked_shaders *shaders) {
    if (!shaders)
        return;
    for (int i = 0; i < LINKED_STAGES; i++)
        program_destroy(shaders->stages[i].code);
    arena_free(&shaders->memory);
    free(shaders);
}

uint64_t raster_read_locations(const linked_shaders *shaders) {
    return shaders->read_locations;
}

bool raster_has_mesh_shader(const linked_shaders *shaders) {
    return has_stage(shaders, SHALE_STAGE_MESH);
}

bool raster_is_debugged(const linked_shaders *shaders) {
    for (int i = 0; i < RASTER_STAGES; i++) {
        const program_info *info = shaders->stages[i].info;
        if (info && (info->facts.has_probes || info->facts.traces_pixel))
            return true;
    }
    return false;
}
