// Acceleration structures: checking what they are made of, and recording their builds.
#include "runtime/structure.h"
#include "runtime/backend.h"

#include <inttypes.h>

enum { BOX_BYTES = 6 * sizeof(float), TRANSFORM_BYTES = 12 * sizeof(float), ID_LIMIT = 1 << 24 };

typedef struct creation {
    shale_structure *structure;
    const shale_structure_desc *desc;
    map is_used;
    const char *part; // that is being checked, for messages
    uint32_t index;
    failure on_failure;
    shale_error message;
} creation;

#define REFUSE(making, format, ...)                                                              \
    fail(&(making)->on_failure, SHALE_INVALID, "%s %u " format, (making)->part, (making)->index, \
         __VA_ARGS__)

static void require(creation *making, shale_status status) {
    if (status != SHALE_OK)
        fail_again(&making->on_failure, status, &making->message);
}

static void keep(creation *making, object *used) {
    shale_structure *structure = making->structure;
    if (used->device != structure->base.device)
        fail(&making->on_failure, SHALE_INVALID, "%s belongs to another device", used->name);
    if (map_insert(&structure->memory, &making->is_used, &used, sizeof used)->number++)
        return;
    PUSH(&structure->memory, structure->used, used);
    object_retain(used);
}

// One without a buffer is absent.
static void take_range(creation *making, shale_buffer_range *range, uint64_t needed) {
    if (!range->buffer) {
        *range = (shale_buffer_range){0};
        return;
    }
    keep(making, &range->buffer->base);
    require(making, range_complete(range, &making->message));
    if (range->size < needed)
        fail(&making->on_failure, SHALE_INVALID, "it needs %" PRIu64 " bytes of %s, but has %zu",
             needed, range->buffer->base.name, range->size);
}

bvh_geometry geometry_description(const shale_geometry *geometry) {
    bvh_geometry made = {.stride = geometry->stride, geometry->count, !geometry->non_opaque};
    if (geometry->vertices.buffer) {
        made.format = shale_format_describe(geometry->format);
        made.vertex_count = bvh_vertices_in(&made, geometry->vertices.size);
        made.index_bytes = geometry_index_bytes(geometry);
    }
    return made;
}

// These two return how many primitives there are.
static uint64_t take_triangles(creation *making, shale_geometry *geometry) {
    geometry->format = geometry->format ? geometry->format : SHALE_FORMAT_RGB32F;
    const shale_format_info *format = shale_format_describe(geometry->format);
    if (!format || !bvh_reads_format(format))
        REFUSE(making, "cannot have vertices of %s", format ? format->name : "an unknown format");
    if ((unsigned)geometry->index_type > SHALE_INDEX_UINT8)
        REFUSE(making, "has an unknown index_type, %d", geometry->index_type);
    geometry->stride = geometry->stride ? geometry->stride : format->bytes;
    return (geometry->indices.buffer ? geometry->indices.size / geometry_index_bytes(geometry)
                                     : geometry_description(geometry).vertex_count) /
           3;
}

static uint64_t take_boxes(creation *making, shale_geometry *geometry) {
    if (geometry->indices.buffer || geometry->transform.buffer)
        REFUSE(making, "has boxes, which take no %s", "indices or transform");
    geometry->stride = geometry->stride ? geometry->stride : BOX_BYTES;
    size_t size = geometry->boxes.size;
    return size < BOX_BYTES ? 0 : (size - BOX_BYTES) / geometry->stride + 1;
}

static void take_geometry(creation *making, shale_geometry *geometry) {
    require(making, CHECK_RESERVED(geometry, &making->message));
    bool has_boxes = geometry->boxes.buffer;
    if (has_boxes == (geometry->vertices.buffer != NULL))
        REFUSE(making, "needs %s", "vertices or boxes, but not both");
    if (has_boxes != (making->structure->kind == BVH_BOXES))
        REFUSE(making, "has %s, unlike the first", has_boxes ? "boxes" : "triangles");
    take_range(making, &geometry->vertices, 0);
    take_range(making, &geometry->indices, 0);
    take_range(making, &geometry->transform, TRANSFORM_BYTES);
    take_range(making, &geometry->boxes, 0);
    uint64_t present = (has_boxes ? take_boxes : take_triangles)(making, geometry);
    if (geometry->count > present)
        REFUSE(making, "has a count of %u, but its buffers hold %" PRIu64, geometry->count,
               present);
    geometry->count = geometry->count ? geometry->count : (uint32_t)present;
    making->structure->primitive_count += geometry->count;
}

static bvh_instance take_instance(creation *making, const shale_instance *given) {
    enum { ALL_FLAGS = 2 * SHALE_INSTANCE_NON_OPAQUE - 1 };
    require(making, CHECK_RESERVED(given, &making->message));
    if (!given->structure || given->structure->kind == BVH_INSTANCES)
        REFUSE(making, "needs %s", "a structure of triangles or boxes");
    if (given->id >= ID_LIMIT || given->record_offset >= ID_LIMIT)
        REFUSE(making, "has an id or record_offset that is over the limit, %d", ID_LIMIT - 1);
    if (given->flags > ALL_FLAGS ||
        (given->flags & SHALE_INSTANCE_OPAQUE && given->flags & SHALE_INSTANCE_NON_OPAQUE))
        REFUSE(making, "has flags that are unknown or contradict each other, %u", given->flags);
    keep(making, &given->structure->base);
    bvh_instance made = {{{1}, {0, 1}, {0, 0, 1}}, given->id,    (uint8_t)~given->hidden_from,
                         given->record_offset,     given->flags, given->structure->address};
    static const uint8_t zeros[TRANSFORM_BYTES];
    if (memcmp((const uint8_t *)given->transform, zeros, sizeof zeros) != 0)
        memcpy(made.transform, given->transform, sizeof made.transform);
    return made;
}

static void take_geometries(creation *making) {
    shale_structure *structure = making->structure;
    const shale_structure_desc *desc = making->desc;
    structure->kind = desc->geometries->boxes.buffer ? BVH_BOXES : BVH_TRIANGLES;
    structure->count = desc->geometry_count;
    structure->geometries = arena_copy(&structure->memory, desc->geometries,
                                       structure->count * sizeof *desc->geometries);
    for (making->part = "geometry"; making->index < structure->count; making->index++)
        take_geometry(making, &structure->geometries[making->index]);
}

static void take_instances(creation *making) {
    shale_structure *structure = making->structure;
    const shale_structure_desc *desc = making->desc;
    structure->kind = BVH_INSTANCES;
    structure->primitive_count = structure->count = desc->instance_count;
    structure->instances = NEW_ARRAY(&structure->memory, bvh_instance, structure->count);
    for (making->part = "instance"; making->index < structure->count; making->index++)
        structure->instances[making->index] =
            take_instance(making, &desc->instances[making->index]);
    structure->transforms = desc->transforms;
    take_range(making, &structure->transforms, (uint64_t)structure->count * TRANSFORM_BYTES);
}

static void describe(void *context) {
    creation *making = context;
    shale_structure *structure = making->structure;
    const shale_structure_desc *desc = making->desc;
    require(making, CHECK_RESERVED(desc, &making->message));
    if ((desc->geometry_count && !desc->geometries) || (desc->instance_count && !desc->instances))
        fail(&making->on_failure, SHALE_INVALID, "it has a count, but no pointer to go with it");
    if (desc->geometry_count && (desc->instance_count || desc->transforms.buffer))
        fail(&making->on_failure, SHALE_INVALID, "give it geometries or instances, not both");
    (desc->geometry_count ? take_geometries : take_instances)(making);
    structure->is_updatable = desc->updatable;
    structure->is_compact = desc->compact;
    uint64_t limit = structure->base.device->info.limits.buffer_bytes;
    if (bvh_most_bytes(structure->kind, structure->primitive_count) > limit)
        fail(&making->on_failure, SHALE_INVALID,
             "its %" PRIu64 " primitives or instances are over the limit, %" PRIu64 " bytes",
             structure->primitive_count, limit);
}

static shale_status build_now(shale_structure *structure, shale_error *error) {
    shale_commands *commands;
    shale_status status = shale_commands_create(structure->base.device, &commands, error);
    shale_build_structure(commands, structure);
    if (status == SHALE_OK)
        status = shale_commands_submit(commands, error);
    shale_commands_destroy(commands);
    structure->is_built = true;
    return status;
}

static void finish_structure(object *self) {
    shale_structure *structure = (shale_structure *)self;
    backend_destroy(self);
    shale_buffer_destroy(structure->storage);
    FOR_EACH (used, structure->used)
        object_release(*used);
    arena_free(&structure->memory);
}

shale_status shale_structure_create(shale_device *device, const shale_structure_desc *desc,
                                    shale_structure **structure, shale_error *error) {
    if (!device || !desc || !structure)
        return REFUSE_NULL(structure, error);
    shale_structure *made = *structure =
        object_create(device, OBJECT_STRUCTURE, sizeof *made, desc->label, finish_structure);
    if (!made)
        return report_no_memory(error);
    creation making = {made, desc};
    made->memory.on_failure = &making.on_failure;
    shale_status status = attempt(&making.on_failure, error, describe, &making);
    made->memory.on_failure = NULL;
    if (status == SHALE_OK)
        status = device->backend->create_structure(made, error);
    if (status == SHALE_OK)
        status = build_now(made, error);
    if (status == SHALE_OK && made->is_compact)
        status = device->backend->compact_structure(made, error);
    *structure = object_created(&made->base, status, error);
    return status;
}

void shale_structure_destroy(shale_structure *structure) {
    object_release((object *)structure);
}

uint64_t shale_structure_bytes(const shale_structure *structure) {
    return structure ? structure->bytes : 0;
}

uint64_t shale_structure_address(const shale_structure *structure) {
    return structure ? structure->address : 0;
}

// The list uses the buffers too, for back ends that must copy those that wrap memory.
static void append(shale_commands *commands, command_kind kind, const shale_structure *structure) {
    record_object(commands, (object *)structure, "the structure");
    if (kind == COMMAND_UPDATE_STRUCTURE && !structure->is_updatable)
        REJECT(commands, "%s was not created as updatable", structure->base.name);
    if (kind == COMMAND_BUILD_STRUCTURE && structure->is_compact && structure->is_built)
        REJECT(commands, "%s is compact, so it cannot be built again", structure->base.name);
    FOR_EACH (used, structure->used)
        record_object(commands, *used, "");
    PUSH(&commands->memory, commands->list, {kind, .structure = structure});
}

static void record_build(shale_commands *commands, const void *structure) {
    append(commands, COMMAND_BUILD_STRUCTURE, structure);
}

static void record_update(shale_commands *commands, const void *structure) {
    append(commands, COMMAND_UPDATE_STRUCTURE, structure);
}

void shale_build_structure(shale_commands *commands, shale_structure *structure) {
    record_command(commands, __func__, record_build, structure, false);
}

void shale_update_structure(shale_commands *commands, shale_structure *structure) {
    record_command(commands, __func__, record_update, structure, false);
}
