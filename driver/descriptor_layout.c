// The layouts of descriptor sets and of pipelines.
#include "driver/descriptors.h"

#include <stdlib.h>

static bool has_immutable_samplers(const VkDescriptorSetLayoutBinding *binding) {
    return (binding->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
            binding->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
           binding->descriptorCount && binding->pImmutableSamplers;
}

static VkDescriptorBindingFlags flags_of(const VkDescriptorSetLayoutCreateInfo *info,
                                         uint32_t index) {
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        FIND(VkDescriptorSetLayoutBindingFlagsCreateInfo, info);
    return flags && flags->bindingCount ? flags->pBindingFlags[index] : 0;
}

static bool is_variable(const VkDescriptorSetLayoutCreateInfo *info, uint32_t index) {
    return flags_of(info, index) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
}

static int compare_numbers(const void *first, const void *second) {
    uint32_t a = ((const layout_binding *)first)->number,
             b = ((const layout_binding *)second)->number;
    return (a > b) - (a < b);
}

static void fill_layout(set_layout *layout, const VkDescriptorSetLayoutCreateInfo *info) {
    layout->binding_count = info->bindingCount;
    layout->is_pushed = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    layout->is_in_buffer =
        info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT &&
        !layout->is_pushed;
    for (uint32_t i = 0, samplers = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        layout->bindings[i] = (layout_binding){
            given->binding,
            given->descriptorType,
            given->descriptorCount,
            is_variable(info, i),
            layout->is_in_buffer || flags_of(info, i) & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT,
            has_immutable_samplers(given),
            samplers};
        for (uint32_t k = 0; has_immutable_samplers(given) && k < given->descriptorCount; k++)
            layout_samplers(layout)[samplers++] = &given->pImmutableSamplers[k]->sampler;
    }
    qsort(layout->bindings, layout->binding_count, sizeof *layout->bindings, compare_numbers);
}

VkResult vkCreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     const VkAllocationCallbacks *allocator,
                                     VkDescriptorSetLayout *layout) {
    size_t size =
        round_up(sizeof(set_layout) + info->bindingCount * sizeof(layout_binding), sizeof(void *));
    for (uint32_t i = 0; i < info->bindingCount; i++)
        if (has_immutable_samplers(&info->pBindings[i]))
            size += info->pBindings[i].descriptorCount * sizeof(void *);
    VkDescriptorSetLayout made = *layout = object_create(device, allocator, sizeof *made + size);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->layout = (set_layout *)(made + 1);
    made->layout->size = size;
    fill_layout(made->layout, info);
    return VK_SUCCESS;
}

void vkDestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout,
                                  const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, layout);
}

void vkGetDescriptorSetLayoutSupport(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     VkDescriptorSetLayoutSupport *support) {
    uint64_t fixed = 0, variable = 0, limit = engine_limits.descriptors;
    const VkDescriptorSetLayoutBinding *varying = NULL;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        bool is_block = binding->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
        varying = is_variable(info, i) ? binding : varying;
        *(is_variable(info, i) ? &variable : &fixed) += is_block ? 1 : binding->descriptorCount;
    }
    support->supported = fixed + variable <= limit;
    VkDescriptorSetVariableDescriptorCountLayoutSupport *most =
        FIND(VkDescriptorSetVariableDescriptorCountLayoutSupport, support);
    if (most && varying && support->supported)
        most->maxVariableDescriptorCount =
            varying->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
                ? MAX_INLINE_BLOCK
                : (uint32_t)(limit - fixed);
    else if (most)
        most->maxVariableDescriptorCount = 0;
}

// Returns their number. `points` may be NULL.
static uint32_t list_partial(const VkPipelineLayoutCreateInfo *info, binding_point *points) {
    uint32_t count = 0;
    for (uint32_t set = 0; set < info->setLayoutCount; set++) {
        const set_layout *layout = info->pSetLayouts[set] ? info->pSetLayouts[set]->layout : NULL;
        for (uint32_t i = 0; layout && i < layout->binding_count; i++) {
            if (points && layout->bindings[i].is_partial)
                points[count] =
                    (binding_point){BINDING_DESCRIPTOR, set, layout->bindings[i].number};
            count += layout->bindings[i].is_partial;
        }
    }
    return count;
}

// The layout of that set if commands will need it, or else NULL.
static const set_layout *needed_layout(const VkPipelineLayoutCreateInfo *info, uint32_t set) {
    const set_layout *layout = info->pSetLayouts[set] ? info->pSetLayouts[set]->layout : NULL;
    return layout && (layout->is_pushed || layout->is_in_buffer) ? layout : NULL;
}

VkResult vkCreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineLayout *layout) {
    size_t size = sizeof **layout + list_partial(info, NULL) * sizeof(binding_point);
    for (uint32_t i = 0; i < info->setLayoutCount; i++)
        size += needed_layout(info, i) ? needed_layout(info, i)->size : 0;
    VkPipelineLayout made = *layout = object_create(device, allocator, size);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    char *next = (char *)(made + 1);
    for (uint32_t i = 0; i < info->setLayoutCount; i++) {
        const set_layout *needed = needed_layout(info, i);
        made->sets[i] = needed ? memcpy(next, needed, needed->size) : NULL;
        next += needed ? needed->size : 0;
    }
    binding_point *points = (binding_point *)next;
    made->partial = (partial_bindings){points, list_partial(info, points)};
    return VK_SUCCESS;
}

void vkDestroyPipelineLayout(VkDevice device, VkPipelineLayout layout,
                             const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, layout);
}
