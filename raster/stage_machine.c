#include "raster/stage_machine.h"

#include "interp/exec/workgroups.h"
#include "raster/pass.h"

#include <stdlib.h>

static stage_machine *create_machine(worker *self, const stage *linked, bool for_groups) {
    const program_info *info = linked->info;
    stage_machine *shader =
        calloc(1, sizeof *shader + info->binding_count * sizeof *shader->bindings);
    if (shader && for_groups &&
        (shader->runner = workgroups_create(linked->code, &self->for_machines)))
        return shader;
    if (!shader || for_groups || !(shader->core = machine_create(linked->code))) {
        free(shader);
        fail(&self->on_failure, SHALE_NO_MEMORY, "out of memory for a shader's registers");
    }
    machine_join_thread(shader->core, &self->for_machines);
    shader->linked = linked;
    shader->registers = machine_registers(shader->core);
    shader->active = stage_machine_register(shader, (int32_t)info->active_offset);
    for (int i = 0; i < FIXED_PORT_COUNT; i++)
        shader->ports[i] = stage_machine_register(shader, linked->ports[i]);
    // Inputs that nothing feeds stay like this.
    for (uint32_t i = 0; i < info->input_count; i++)
        memset(shader->registers + info->inputs[i].offset, 0,
               info->inputs[i].scalar ? sizeof(uint32_t) : sizeof(lanes));
    return shader;
}

// Each stage has its own entries, so a machine lasts while later stages run.
static stage_machine *find_machine(worker *self, const linked_shaders *shaders, unsigned which) {
    stage_machine **entry = &self->machines[which][shaders->serial % CACHED_MACHINES];
    if (*entry && (*entry)->shaders_serial == shaders->serial)
        return *entry;
    stage_machine_destroy(*entry);
    *entry = NULL;
    *entry = create_machine(self, &shaders->stages[which], has_workgroups(which));
    (*entry)->shaders_serial = shaders->serial;
    return *entry;
}

static void bind(stage_machine *shader, const shader_arguments *arguments) {
    const program_info *info = shader->linked->info;
    for (uint32_t i = 0; i < info->binding_count; i++) {
        binding_point point = info->bindings[i];
        shader->bindings[i] = point.kind >= BINDING_INPUT_RECORDS
                                  ? (descriptor_array){&shader->records[point.kind], 1}
                                  : arguments_find(arguments, point);
    }
    machine_bind(shader->core, shader->bindings);
}

static stage_machine *bound_for(stage_machine *shader, const draw *submitted) {
    if (shader->draw_serial != submitted->serial) {
        bind(shader, &submitted->desc.arguments);
        shader->draw_serial = submitted->serial;
    }
    return shader;
}

stage_machine *stage_machine_for_draw(worker *self, const draw *submitted, unsigned which) {
    return bound_for(find_machine(self, submitted->desc.shaders, which), submitted);
}

stage_machine *stage_machine_after(worker *self, stage_machine *shader, const draw *submitted) {
    if (!shader->next) {
        shader->next = create_machine(self, shader->linked, false);
        machine_follow(shader->next->core, shader->core);
    }
    return bound_for(shader->next, submitted);
}

static descriptor whole_scratch(scratch memory) {
    return (descriptor){memory.bytes, (uint32_t)MIN(memory.capacity, INT32_MAX)};
}

stage_machine *stage_machine_for_records(worker *self, shale_stage which,
                                         const stage_records *records) {
    stage_machine *shader = find_machine(self, self->draw->desc.shaders, which);
    shader->records[BINDING_INPUT_RECORDS] = whole_scratch(records->input);
    shader->records[BINDING_OUTPUT_RECORDS] = whole_scratch(records->output);
    shader->records[BINDING_PATCH_RECORD] = whole_scratch(records->patch);
    bind(shader, &self->draw->desc.arguments);
    return shader;
}

workgroups *stage_machine_for_groups(worker *self, shale_stage which) {
    return find_machine(self, self->draw->desc.shaders, which)->runner;
}

void stage_machine_run(worker *self, stage_machine *shader) {
    shale_error error;
    shale_status status = machine_run(shader->core, &error);
    if (status != SHALE_OK)
        fail_again(&self->on_failure, status, &error);
}

void stage_machine_run_part(worker *self, stage_machine *shader, uint32_t part) {
    shale_error error;
    shale_status status = machine_run_part(shader->core, part, &error);
    if (status != SHALE_OK)
        fail_again(&self->on_failure, status, &error);
}

void stage_machine_destroy(stage_machine *shader) {
    for (stage_machine *next; shader; shader = next) {
        next = shader->next;
        machine_destroy(shader->core);
        workgroups_destroy(shader->runner);
        free(shader);
    }
}
