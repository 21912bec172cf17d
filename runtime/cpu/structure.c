// Acceleration structures on the CPU device. Each lies in a buffer that has an address.
#include "runtime/structure.h"
#include "interp/debug/history/history.h"
#include "interp/structures.h"
#include "runtime/cpu/cpu.h"

#include <stdlib.h>

static shale_status allocate(shale_structure *structure, uint64_t bytes, shale_error *error) {
    shale_buffer_desc desc = {.label = structure->base.label, .size = structure->bytes = bytes};
    shale_status status =
        shale_buffer_create(structure->base.device, &desc, &structure->storage, error);
    return status == SHALE_OK ? shale_buffer_address(structure->storage, &structure->address, error)
                              : status;
}

static bvh_place place_of(const shale_structure *structure) {
    return (bvh_place){cpu_bytes(&(shale_buffer_range){structure->storage}), structure->address};
}

shale_status cpu_create_structure(shale_structure *structure, shale_error *error) {
    return allocate(structure, bvh_most_bytes(structure->kind, structure->primitive_count), error);
}

shale_status cpu_compact_structure(shale_structure *structure, shale_error *error) {
    shale_buffer *roomy = structure->storage;
    const void *built = place_of(structure).bytes;
    shale_status status = allocate(structure, bvh_size(built), error);
    if (status == SHALE_OK) {
        bvh_copy(place_of(structure), built);
        history_add_structure(debug_history(structure->base.device->debug), SHALE_WORK_COPY,
                              place_of(structure).bytes, built);
    }
    shale_buffer_destroy(roomy);
    return status;
}

descriptor cpu_structure_descriptor(const shale_structure *structure) {
    return (descriptor){place_of(structure).bytes, BVH_DESCRIPTOR_BYTES};
}

static bvh_instance instance_at(const void *context, uint32_t index) {
    const shale_structure *structure = context;
    bvh_instance found = structure->instances[index];
    if (structure->transforms.buffer)
        memcpy(found.transform, cpu_bytes(&structure->transforms) + index * sizeof found.transform,
               sizeof found.transform);
    return found;
}

void cpu_build_structure(engine *gpu, arena *memory, const descriptor_array *allocations,
                         const shale_structure *structure, bool updates) {
    uint32_t geometry_count = structure->kind == BVH_INSTANCES ? 0 : structure->count;
    bvh_geometry *geometries = NEW_ARRAY(memory, bvh_geometry, geometry_count);
    for (uint32_t i = 0; i < geometry_count; i++) {
        const shale_geometry *given = &structure->geometries[i];
        geometries[i] = geometry_description(given);
        geometries[i].data = cpu_bytes(given->boxes.buffer ? &given->boxes : &given->vertices);
        geometries[i].indices = cpu_bytes(&given->indices);
        geometries[i].transform = cpu_bytes(&given->transform);
    }
    bvh_source source = {structure->kind, structure->count, geometries,
                         instance_at,     structure,        space_of_allocations(allocations)};
    bvh_job job = {place_of(structure), source};
    if (updates)
        job.updated = job.to.bytes;
    else if (!(job.scratch = malloc(bvh_scratch_bytes(structure->primitive_count))))
        fail_no_memory(memory->on_failure);
    engine_build_structures(gpu, &job, 1);
    free(job.scratch);
}
