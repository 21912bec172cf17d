// The task and mesh stages.
//
// Task workgroups run while their draw is being queued, and each leaves a mesh_launch. Jobs are
// then cut from those, so that the threads share the mesh workgroups however unevenly they were
// launched.
#pragma once

#include "raster/pass.h"

// From one launch to the next.
size_t mesh_launch_bytes(const linked_shaders *shaders);

// They must have passed raster_check_groups.
static inline uint32_t mesh_group_count(const uint32_t groups[3]) {
    return groups[0] * groups[1] * groups[2];
}

// Runs `count` task workgroups of the worker's draw, from number `first` on.
void mesh_run_tasks(worker *self, uint32_t first, uint32_t count, char *launches);

void mesh_run_job(worker *self, const job *work);
