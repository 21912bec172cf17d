// Runs the workgroups of a compute, task or mesh shader, on one thread.
#pragma once

#include "interp/program.h"

uint32_t group_size(const shader_facts *facts);

// More than one where workgroups are small, and cannot tell that they share a batch.
uint32_t groups_in_batch(const shader_facts *facts);

uint32_t lanes_in_batch(const program *shader);
uint32_t batches_in_group(const program *shader);

// What the workgroups of a dispatch, a draw or a task workgroup's launch have in common.
typedef struct workgroup_grid {
    uint32_t groups[3], first_group[3];
    uint32_t draw_index, task;
    descriptor payload;
} workgroup_grid;

typedef struct workgroups {
    const program *shader; // may be destroyed first
    uint32_t group_size, groups_in_batch, lanes_in_batch, batch_count;
    uint32_t group_of_lane[BATCH_LANES]; // among those that share a batch
    workgroup_grid grid;
    uint64_t next_group; // after those of the last run,
    uint32_t next_id[3]; // and its place in the grid
    descriptor shared;
    descriptor outputs; // a mesh shader's planes, for each workgroup of a batch
    uint32_t count_registers[COUNT_WORDS];
    descriptor_array *bindings;
    machine *machines[]; // one for each batch of a workgroup
} workgroups;

// Returns NULL if memory runs out.
workgroups *workgroups_create(const program *shader, thread_memory *thread);
void workgroups_destroy(workgroups *runner);

// The arguments and the payload must stay as they are until the next bind.
void workgroups_bind(workgroups *runner, const shader_arguments *arguments,
                     const workgroup_grid *grid);

// Runs at most `groups_in_batch` of the grid's workgroups, from number `first` on, until they end
// or pause at an atomic (turns.h).
shale_status workgroups_run(workgroups *runner, uint64_t first, uint32_t count, shale_error *error);

// Runs a workgroup that paused to the end of its turn or, once it has had that, to its own end.
shale_status workgroups_continue(const workgroups *runner, bool is_turn, shale_error *error);

// What a task or mesh workgroup of the last run asked for, by its first invocation that did. Zeros
// if none did.
void workgroups_counts(const workgroups *runner, uint32_t group, uint32_t counts[COUNTS_GIVEN]);
