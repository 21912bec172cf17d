// HLSL's descriptor heaps.
//
// Compilers declare an array for each type that a shader takes from a heap, all at one binding. A
// pipeline gives each its own slot, which gets those of the heap's descriptors that suit it. So no
// back end needs mutable descriptors, and a descriptor of the wrong kind reads as zeros.
#include "base/spirv_header.h"
#include "runtime/commands.h"

#include <spirv/unified1/spirv.h>

static const struct {
    const char *name, *constant;
    uint32_t set;
} heaps[] = {
    {"ResourceDescriptorHeap", "SHALE_RESOURCE_HEAP", SHALE_RESOURCE_HEAP},
    {"SamplerDescriptorHeap", "SHALE_SAMPLER_HEAP", SHALE_SAMPLER_HEAP},
    {"counter.var.ResourceDescriptorHeap", "SHALE_COUNTER_HEAP", SHALE_COUNTER_HEAP},
};

static uint32_t heap_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        if (strcmp(name, heaps[i].name) == 0)
            return heaps[i].set;
    return 0;
}

uint32_t shale_resource_heap(const shale_resource *resource) {
    return resource && resource->is_array && !resource->array_size ? heap_named(resource->name) : 0;
}

// The loader has checked the lengths of instructions, and that strings end. Names come first.
shale_module_desc heaps_separate(arena *memory, const shale_module *module,
                                 uint32_t *next_binding) {
    size_t count;
    const uint32_t *original = spirv_words(module->spirv, &count);
    uint32_t *words = arena_copy(memory, original, count * sizeof *words);
    map arrays = {0};
    for (uint32_t *at = words + SPIRV_HEADER_WORDS; at < words + count;
         at += *at >> SpvWordCountShift) {
        SpvOp opcode = *at & SpvOpCodeMask;
        if (opcode == SpvOpName && heap_named((const char *)&at[2]))
            map_insert(memory, &arrays, &at[1], sizeof *at);
        if (opcode == SpvOpDecorate && at[2] == SpvDecorationBinding &&
            map_find(&arrays, &at[1], sizeof *at))
            at[3] = (*next_binding)++;
    }
    return (shale_module_desc){module->base.label, words, count * sizeof *words};
}

static bool holds_suitable_numbers(const shale_resource *resource, shale_format format,
                                   shale_aspect aspect) {
    const shale_format_info *info = shale_format_describe(format);
    return !info || (resource->texel_type.kind != SHALE_SCALAR_FLOAT) ==
                        (aspect == SHALE_ASPECT_STENCIL || format_is_integer(info));
}

// What is wrong in itself suits, and so is reported when it is recorded.
static bool suits(const pipeline_slot *slot, const shale_binding *binding) {
    const shale_resource *resource = slot->resource;
    if (slot->kinds & BUFFER_KINDS)
        return binding->buffer.buffer;
    if (slot->kinds & TEXEL_BUFFER_KINDS)
        return binding->buffer.buffer && binding->texel_format &&
               holds_suitable_numbers(resource, binding->texel_format, SHALE_ASPECT_DEFAULT);
    if (slot->kinds & STRUCTURE_KINDS)
        return binding->structure;
    if (resource->kind == SHALE_RESOURCE_SAMPLER)
        return !binding->buffer.buffer && !binding->view.image && !binding->structure;
    shale_view view = binding->view;
    if (!view.image || view_complete(&view, NULL) != SHALE_OK)
        return view.image;
    return !view_mismatch(resource, &view) &&
           (resource->shape == SHALE_SHAPE_1D) == (view.image->desc.type == SHALE_IMAGE_1D) &&
           holds_suitable_numbers(resource, view.format, view.aspect);
}

static bool has_own_slot(const shale_pipeline *pipeline, const shale_binding *binding) {
    ptrdiff_t index = pipeline_find_slot(pipeline, binding->set, binding->binding);
    return index >= 0 && !pipeline->slots.items[index].heap;
}

// The heap's own set and binding will do too, unless another stage has something else there.
static bool is_meant_for(const shale_pipeline *pipeline, const pipeline_slot *slot,
                         const shale_binding *binding) {
    return binding->set == slot->heap ||
           (binding->set == slot->resource->set && binding->binding == slot->declared_binding &&
            !has_own_slot(pipeline, binding));
}

void heaps_distribute(shale_commands *commands, const shale_pipeline *pipeline,
                      shale_arguments *arguments) {
    const shale_binding *given = arguments->bindings;
    commands->distributed.count = 0;
    for (uint32_t i = 0; i < arguments->binding_count; i++)
        if (has_own_slot(pipeline, &given[i]))
            PUSH(&commands->memory, commands->distributed, given[i]);
    FOR_EACH (slot, pipeline->slots) {
        bool is_bound = false;
        for (uint32_t i = 0; slot->heap && i < arguments->binding_count; i++) {
            bool is_meant = is_meant_for(pipeline, slot, &given[i]);
            is_bound |= is_meant;
            if (!is_meant || !suits(slot, &given[i]))
                continue;
            PUSH(&commands->memory, commands->distributed, given[i]);
            LAST(commands->distributed).set = slot->resource->set;
            LAST(commands->distributed).binding = slot->resource->binding;
        }
        for (size_t i = 0; !is_bound && i < COUNT_OF(heaps); i++)
            if (slot->heap == heaps[i].set)
                REJECT(commands, "%s uses '%s', but no binding has the set %s", pipeline->base.name,
                       heaps[i].name, heaps[i].constant);
    }
    arguments->bindings = commands->distributed.items;
    arguments->binding_count = (uint32_t)commands->distributed.count;
}
