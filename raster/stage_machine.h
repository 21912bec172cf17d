// One worker's machine for one stage of linked shaders. A worker keeps those that it used last.
#pragma once

#include "interp/exec/pixel_order.h"
#include "raster/pipeline.h"
#include "raster/worker.h"

typedef struct stage_machine {
    uint64_t shaders_serial;    // they may since have been destroyed
    struct stage_machine *next; // of the same stage, for batches that wait for their turn
    const stage *linked;
    machine *core;
    struct workgroups *runner; // all that a task or mesh stage has, in place of the rest
    char *registers;
    lanes *active;
    uint64_t active_lanes;          // what that holds, for the stages whose batches are mostly full
    lanes *ports[FIXED_PORT_COUNT]; // NULL where the program has none
    uint64_t draw_serial;           // that it is bound for
    descriptor records[BINDING_PATCH_RECORD + 1]; // by binding_kind
    descriptor_array bindings[];
} stage_machine;

// Gives the machine of a stage that has no records, bound for the draw.
stage_machine *stage_machine_for_draw(worker *self, const struct draw *submitted, unsigned which);

// One more machine of the same stage, likewise bound.
stage_machine *stage_machine_after(worker *self, stage_machine *shader,
                                   const struct draw *submitted);

// For a geometry or tessellation stage, whose records must be filled by now.
stage_machine *stage_machine_for_records(worker *self, shale_stage which,
                                         const stage_records *records);

// For the task or mesh stage of the worker's draw. It is not yet bound.
struct workgroups *stage_machine_for_groups(worker *self, shale_stage which);

void stage_machine_run(worker *self, stage_machine *shader);
void stage_machine_run_part(worker *self, stage_machine *shader, uint32_t part);
void stage_machine_destroy(stage_machine *shader); // and those after it

static inline lanes *stage_machine_register(const stage_machine *shader, int32_t offset) {
    return offset == NO_REGISTER ? NULL : (lanes *)(shader->registers + offset);
}

// How many invocations may share a batch.
static inline uint32_t stage_batch_lanes(const stage *linked) {
    const shader_facts *facts = &linked->info->facts;
    return facts->order_dependent || facts->writes_memory ? MIN(facts->wave_size, BATCH_LANES)
                                                          : BATCH_LANES;
}
