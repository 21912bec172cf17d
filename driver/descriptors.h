// Descriptor sets and their layouts.
//
// A set holds the engine's descriptors, which point at views and samplers, so a draw only names the
// set. It copies what it needs of its layout, and nothing is counted or kept alive. All types
// of descriptor have one form, so a mutable one is whatever was last written to it.
#pragma once

#include "driver/resources.h"

typedef struct layout_binding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count; // of descriptors, or of an inline block's bytes
    bool is_variable, is_partial;
    bool has_samplers;      // immutable ones,
    uint32_t first_sampler; // among those that follow the layout's bindings
} layout_binding;

// Holds no pointer into itself, so `size` bytes are a copy.
typedef struct set_layout {
    size_t size;
    uint32_t binding_count;
    bool is_pushed, is_in_buffer; // the second is for VK_EXT_descriptor_buffer
    layout_binding bindings[];    // in order of number
} set_layout;

static inline const image_sampler **layout_samplers(const set_layout *layout) {
    size_t start =
        offsetof(set_layout, bindings) + layout->binding_count * sizeof *layout->bindings;
    return (const image_sampler **)((char *)layout + round_up(start, sizeof(void *)));
}

// Each layout follows its object.
struct VkDescriptorSetLayout_T {
    object base;
    set_layout *layout;
};

// Shaders find their descriptors by number, so little of a layout matters.
struct VkPipelineLayout_T {
    object base;
    const set_layout *sets[MAX_DESCRIPTOR_SETS]; // only those that are pushed or in buffers
    partial_bindings partial;
};

typedef struct binding_traits {
    VkDescriptorType type;
    bool has_samplers;
} binding_traits;

struct VkDescriptorSet_T {
    object base;
    VkDescriptorSet next, *link; // in its pool
    uint32_t binding_count, dynamic_count;
    descriptor_binding *bindings;
    binding_traits *traits; // for each of those
};

static inline bool is_dynamic_buffer(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

// `variable_count` is for the binding that has one. The set is made in that many zeroed bytes.
size_t set_bytes(const set_layout *layout, uint32_t variable_count);
void set_init(VkDescriptorSet set, const set_layout *layout, uint32_t variable_count);

// It names the memory too, so that a search for hazards need not follow a view that may be gone.
static inline descriptor descriptor_of_view(const image_view *view) {
    return (descriptor){view->memory, (uint32_t)view->bytes, view};
}

// `immutable` may be NULL.
static inline descriptor image_descriptor(VkDescriptorType type, const VkDescriptorImageInfo *info,
                                          const image_sampler *immutable) {
    descriptor made = {0};
    if (type != VK_DESCRIPTOR_TYPE_SAMPLER && info->imageView)
        made = descriptor_of_view(&info->imageView->view);
    if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
        made.sampler = immutable ? immutable : info->sampler ? &info->sampler->sampler : NULL;
    return made;
}

// An immutable sampler stays.
static inline void copy_descriptor(descriptor *to, const descriptor *from, binding_traits traits) {
    const image_sampler *sampler = traits.has_samplers ? to->sampler : from->sampler;
    *to = *from;
    to->sampler = sampler;
}

// The write's own set is ignored.
void set_write(VkDescriptorSet set, const VkWriteDescriptorSet *write);

VkPipelineBindPoint template_bind_point(VkDescriptorUpdateTemplate update);
