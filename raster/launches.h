// Queues a draw that has a mesh shader: runs its task workgroups, and cuts jobs from the mesh
// workgroups that they launch (mesh_stages.h).
#pragma once

#include "raster/pass.h"

shale_status launches_queue_draw(rasterizer *raster, const draw *submitted, shale_error *error);
