// Matches the bindings of a draw or dispatch with what its shaders declare.
#include "runtime/backend.h"
#include "runtime/structure.h"

static const char *describe(shale_commands *commands, const shale_resource *resource) {
    const char *name = resource->name[0] ? resource->name : resource->block_name;
    return arena_format(&commands->memory, "set %u, binding %u%s%s%s", resource->set,
                        resource->binding, name[0] ? " ('" : "", name, name[0] ? "')" : "");
}

// Describing a slot costs too much to do for each one that is right.
#define REJECT_SLOT(commands, slot, format, ...) \
    REJECT(commands, "%s " format, describe(commands, (slot)->resource), __VA_ARGS__)

static void take_buffer(shale_commands *commands, const pipeline_slot *slot,
                        shale_binding *binding) {
    if (!binding->buffer.buffer)
        REJECT_SLOT(commands, slot, "needs %s", "a buffer");
    record_range(commands, &binding->buffer, "the buffer");
    if (binding->buffer.offset % sizeof(uint32_t))
        REJECT_SLOT(commands, slot, "is at offset %zu, which is no multiple of 4",
                    binding->buffer.offset);
    if (!(slot->kinds & TEXEL_BUFFER_KINDS))
        return;
    if (!binding->texel_format)
        REJECT_SLOT(commands, slot, "needs %s", "a texel_format");
    image_view checked;
    record_require(commands, image_view_of_buffer(&checked, binding->texel_format, NULL, 0,
                                                  &commands->message));
}

const char *view_mismatch(const shale_resource *resource, const shale_view *view) {
    const shale_image_desc *desc = &view->image->desc;
    bool is_3d = resource->shape == SHALE_SHAPE_3D;
    if (is_3d != (desc->type == SHALE_IMAGE_3D))
        return is_3d ? "a 3D image" : "an image that is not 3D";
    if (resource->shape == SHALE_SHAPE_1D && desc->size[1] > 1)
        return "a 1D image";
    if (resource->shape == SHALE_SHAPE_CUBE &&
        (desc->size[0] != desc->size[1] || view->layer_count % CUBE_FACES))
        return "a square image with six layers for each cube";
    if (resource->multisampled != (desc->samples > 1))
        return resource->multisampled ? "a multisampled image" : "an image with one sample";
    if (resource->kind == SHALE_RESOURCE_STORAGE_IMAGE && view->image->layout.format->compressed)
        return "an image that is not compressed";
    return NULL;
}

static void take_view(shale_commands *commands, const pipeline_slot *slot, shale_binding *binding) {
    if (!binding->view.image)
        REJECT_SLOT(commands, slot, "needs %s", "an image");
    record_view(commands, &binding->view, "the image");
    // Declarations that share a slot may differ, and then no one view suits them all.
    const char *needed = slot->is_shared ? NULL : view_mismatch(slot->resource, &binding->view);
    if (needed)
        REJECT_SLOT(commands, slot, "needs %s, but has %s", needed, binding->view.image->base.name);
}

static void take_sampler(shale_commands *commands, const pipeline_slot *slot,
                         shale_binding *binding) {
    record_require(commands, CHECK_RESERVED(&binding->sampler, &commands->message));
    image_sampler checked;
    if (image_sampler_init(&checked, &binding->sampler, &commands->message) != SHALE_OK)
        REJECT_SLOT(commands, slot, "has a bad sampler: %s", commands->message.message);
    binding->sampler.label = NULL;
}

static void take_structure(shale_commands *commands, const pipeline_slot *slot,
                           shale_structure *structure) {
    if (!structure || structure->kind != BVH_INSTANCES)
        REJECT_SLOT(commands, slot, "needs %s", "a structure of instances");
    record_object(commands, &structure->base, "the structure");
}

// Fields that the slot does not read are zeroed, as nothing keeps their objects alive.
static void take_binding(shale_commands *commands, const pipeline_slot *slot,
                         shale_binding *binding) {
    record_require(commands, CHECK_RESERVED(binding, &commands->message));
    if (slot->kinds & (BUFFER_KINDS | TEXEL_BUFFER_KINDS))
        take_buffer(commands, slot, binding);
    else
        binding->buffer = (shale_buffer_range){0};
    if (slot->kinds & IMAGE_KINDS)
        take_view(commands, slot, binding);
    else
        binding->view = (shale_view){0};
    if (slot->kinds & SAMPLER_KINDS)
        take_sampler(commands, slot, binding);
    else
        binding->sampler = (shale_sampler_desc){0};
    if (slot->kinds & STRUCTURE_KINDS)
        take_structure(commands, slot, binding->structure);
    else
        binding->structure = NULL;
}

// Gives each slot room for its highest element.
static bound_slot *make_slots(shale_commands *commands, const shale_pipeline *pipeline,
                              const shale_arguments *arguments) {
    uint32_t limit = commands->base.device->info.limits.descriptors;
    bound_slot *bound = NEW_ARRAY(&commands->memory, bound_slot, pipeline->slots.count);
    for (uint32_t i = 0; i < arguments->binding_count; i++) {
        const shale_binding *binding = &arguments->bindings[i];
        ptrdiff_t index = pipeline_find_slot(pipeline, binding->set, binding->binding);
        if (index >= 0)
            bound[index].count = MAX(bound[index].count, MIN(binding->element, limit) + 1);
    }
    uint64_t total = 0;
    for (size_t i = 0; i < pipeline->slots.count; i++) {
        if (pipeline->slots.items[i].heap)
            bound[i].count = MAX(bound[i].count, 1);
        if (!bound[i].count)
            REJECT_SLOT(commands, &pipeline->slots.items[i], "is used by %s, and is not bound",
                        pipeline->base.name);
        total += bound[i].count;
        if (total > limit)
            REJECT(commands, "the descriptors are over the limit, %u", limit);
        bound[i].elements = NEW_ARRAY(&commands->memory, const recorded_binding *, bound[i].count);
    }
    return bound;
}

// What the last command had in the same place, if its checks were the same. Otherwise it is empty.
static bound_slot last_bound(const shale_commands *commands, const pipeline_slot *slot) {
    const shale_pipeline *last = commands->last_pipeline;
    const shale_resource *resource = slot->resource;
    ptrdiff_t index = last ? pipeline_find_slot(last, resource->set, resource->binding) : -1;
    const pipeline_slot *other = index < 0 ? NULL : &last->slots.items[index];
    bool is_alike = other && other->kinds == slot->kinds && other->is_shared == slot->is_shared &&
                    other->resource->shape == resource->shape &&
                    other->resource->multisampled == resource->multisampled;
    return is_alike ? commands->last_slots[index] : (bound_slot){0};
}

static const recorded_binding *record_binding(shale_commands *commands, const pipeline_slot *slot,
                                              bound_slot last, const shale_binding *given) {
    const recorded_binding *known =
        given->element < last.count ? last.elements[given->element] : NULL;
    // Padding that differs only costs a copy.
    if (known && memcmp((const char *)&known->given, (const char *)given, sizeof *given) == 0)
        return known;
    recorded_binding *made = NEW(&commands->memory, recorded_binding);
    made->complete = *given;
    memcpy(&made->given, given, sizeof *given);
    take_binding(commands, slot, &made->complete);
    const backend *implementation = commands->base.device->backend;
    if (implementation->write_descriptor)
        made->built = implementation->write_descriptor(commands, &made->complete, slot->kinds);
    return made;
}

static const descriptor *line_up_descriptors(shale_commands *commands, bound_slot slot,
                                             bound_slot last) {
    if (slot.count == last.count &&
        memcmp(slot.elements, last.elements, slot.count * sizeof *slot.elements) == 0)
        return last.descriptors;
    descriptor *descriptors = NEW_ARRAY(&commands->compact, descriptor, slot.count);
    for (uint32_t i = 0; i < slot.count; i++)
        if (slot.elements[i])
            descriptors[i] = slot.elements[i]->built;
    return descriptors;
}

static void group_into_sets(shale_commands *commands, const shale_pipeline *pipeline,
                            list_command *work) {
    const pipeline_slot *slots = pipeline->slots.items;
    for (size_t i = 0; i < pipeline->slots.count; i++)
        work->set_count += i == 0 || slots[i].resource->set != slots[i - 1].resource->set;
    descriptor_set *next = NEW_ARRAY(&commands->compact, descriptor_set, work->set_count);
    descriptor_binding *bindings =
        NEW_ARRAY(&commands->compact, descriptor_binding, pipeline->slots.count);
    work->sets = next;
    for (size_t i = 0; i < pipeline->slots.count; i++) {
        const shale_resource *resource = slots[i].resource;
        bindings[i] = (descriptor_binding){resource->binding,
                                           {work->slots[i].descriptors, work->slots[i].count}};
        if (i == 0 || next[-1].number != resource->set)
            *next++ = (descriptor_set){resource->set, 0, &bindings[i]};
        next[-1].binding_count++;
    }
}

void record_with_arguments(shale_commands *commands, list_command work,
                           const shale_pipeline *pipeline, shale_arguments *arguments) {
    if ((arguments->binding_count && !arguments->bindings) ||
        (arguments->push_constant_size && !arguments->push_constants))
        REJECT(commands, "the arguments have a count or size, but no pointer to go with it");
    uint32_t push_limit = commands->base.device->info.limits.push_constant_bytes;
    if (arguments->push_constant_size > push_limit)
        REJECT(commands, "%u bytes of push constants are over the limit, %u",
               arguments->push_constant_size, push_limit);
    arguments->push_constants =
        arena_copy(&commands->memory, arguments->push_constants, arguments->push_constant_size);

    if (pipeline->uses_heaps)
        heaps_distribute(commands, pipeline, arguments);
    bound_slot *bound = make_slots(commands, pipeline, arguments);
    for (uint32_t i = 0; i < arguments->binding_count; i++) {
        const shale_binding *given = &arguments->bindings[i];
        ptrdiff_t index = pipeline_find_slot(pipeline, given->set, given->binding);
        if (index < 0)
            continue;
        const pipeline_slot *slot = &pipeline->slots.items[index];
        if (bound[index].elements[given->element])
            REJECT_SLOT(commands, slot, "has element %u bound twice", given->element);
        bound[index].elements[given->element] =
            record_binding(commands, slot, last_bound(commands, slot), given);
    }
    for (size_t i = 0; i < pipeline->slots.count; i++)
        bound[i].descriptors = line_up_descriptors(commands, bound[i],
                                                   last_bound(commands, &pipeline->slots.items[i]));
    arguments->bindings = NULL;
    arguments->binding_count = 0;
    commands->last_pipeline = pipeline;
    work.slots = commands->last_slots = bound;
    if (commands->base.device->backend->write_descriptor)
        group_into_sets(commands, pipeline, &work);
    PUSH(&commands->memory, commands->list, work);
}
