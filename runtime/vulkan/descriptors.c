// A pipeline's slots as Vulkan's layouts, and a command's bindings as descriptor sets.
#include "runtime/vulkan/adapter.h"

// In the order of shale_resource_kind. `limit` is the offset of the most that a stage may have,
// or 0 for structures, whose limit is elsewhere.
#define DESCRIPTOR(type, limit) \
    { VK_DESCRIPTOR_TYPE_##type, offsetof(VkPhysicalDeviceLimits, maxPerStageDescriptor##limit) }
typedef struct descriptor_kind {
    VkDescriptorType type;
    size_t limit;
} descriptor_kind;

static const descriptor_kind descriptor_kinds[] = {
    [SHALE_RESOURCE_UNIFORM_BUFFER] = DESCRIPTOR(UNIFORM_BUFFER, UniformBuffers),
    [SHALE_RESOURCE_STORAGE_BUFFER] = DESCRIPTOR(STORAGE_BUFFER, StorageBuffers),
    [SHALE_RESOURCE_SAMPLED_IMAGE] = DESCRIPTOR(SAMPLED_IMAGE, SampledImages),
    [SHALE_RESOURCE_STORAGE_IMAGE] = DESCRIPTOR(STORAGE_IMAGE, StorageImages),
    [SHALE_RESOURCE_SAMPLER] = DESCRIPTOR(SAMPLER, Samplers),
    [SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER] = DESCRIPTOR(COMBINED_IMAGE_SAMPLER, Samplers),
    [SHALE_RESOURCE_UNIFORM_TEXEL_BUFFER] = DESCRIPTOR(UNIFORM_TEXEL_BUFFER, SampledImages),
    [SHALE_RESOURCE_STORAGE_TEXEL_BUFFER] = DESCRIPTOR(STORAGE_TEXEL_BUFFER, StorageImages),
    [SHALE_RESOURCE_ACCELERATION_STRUCTURE] = {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR},
};

// An image and a sampler that share a slot are both served by a combined descriptor.
static descriptor_kind kind_of(call_context *context, const pipeline_slot *slot) {
    const uint32_t combinable = SAMPLER_KINDS | 1u << SHALE_RESOURCE_SAMPLED_IMAGE;
    const shale_resource *resource = slot->resource;
    bool has_several = slot->kinds & (slot->kinds - 1);
    if (resource->kind == SHALE_RESOURCE_INPUT_ATTACHMENT)
        LACKS(context, "%s", "input attachments, when shale drives it");
    if (has_several && slot->kinds & ~combinable)
        LACKS(context, "a descriptor for all that is declared at set %u, binding %u", resource->set,
              resource->binding);
    return descriptor_kinds[has_several ? SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER : resource->kind];
}

static uint32_t most_structures(const call_context *context) {
    VkPhysicalDeviceAccelerationStructurePropertiesKHR limits = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_PROPERTIES_KHR};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
    context->vk->GetPhysicalDeviceProperties2(context->gpu->adapter, &all);
    return limits.maxPerStageDescriptorAccelerationStructures;
}

static void check_counts(call_context *context, const shale_pipeline *pipeline,
                         const bound_slot *slots) {
    for (size_t i = 0; i < pipeline->slots.count; i++) {
        const pipeline_slot *slot = &pipeline->slots.items[i];
        size_t limit = kind_of(context, slot).limit;
        uint32_t most =
            limit ? *(const uint32_t *)((const char *)&context->gpu->properties.limits + limit)
                  : most_structures(context);
        uint64_t alike = 0;
        for (size_t k = 0; k <= i; k++) {
            const pipeline_slot *other = &pipeline->slots.items[k];
            if (other->stages & slot->stages && kind_of(context, other).limit == limit)
                alike += descriptor_count(other, &slots[k]);
        }
        if (alike > most)
            LACKS(context, "room for more than %u descriptors like '%s'", most,
                  slot->resource->name);
    }
}

static VkPushConstantRange pushed_range(call_context *context, const shale_pipeline *pipeline) {
    VkPushConstantRange range = {0};
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        const shale_entry_point *entry = pipeline->stages[stage].entry;
        for (uint32_t i = 0; entry && i < entry->resource_count; i++) {
            if (entry->resources[i].kind != SHALE_RESOURCE_PUSH_CONSTANTS)
                continue;
            range.stageFlags |= 1u << stage;
            range.size =
                MAX(range.size, (uint32_t)round_up(MAX(entry->resources[i].block.size, 1), 4));
        }
    }
    if (range.size > context->device->info.limits.push_constant_bytes)
        LACKS(context, "room for %u bytes of push constants", range.size);
    return range;
}

// Vulkan's bit for a stage is 1 << its shale_stage.
void vulkan_lay_out(call_context *context, const shale_pipeline *pipeline, const bound_slot *slots,
                    pipeline_variant *variant) {
    holdings *owner = pipeline->base.state;
    size_t slot_count = pipeline->slots.count;
    uint32_t last_set = slot_count ? LAST(pipeline->slots).resource->set : 0;
    if (last_set >= context->gpu->properties.limits.maxBoundDescriptorSets)
        LACKS(context, "descriptor set %u", last_set);
    check_counts(context, pipeline, slots);
    variant->set_count = slot_count ? last_set + 1 : 0;
    variant->sets =
        NEW_ARRAY(call_memory(context, owner), VkDescriptorSetLayout, variant->set_count);
    VkDescriptorSetLayoutBinding *bindings =
        NEW_ARRAY(&context->scratch.memory, VkDescriptorSetLayoutBinding, slot_count);
    for (uint32_t set = 0, i = 0; set < variant->set_count; set++) {
        VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .pBindings = bindings};
        for (; i < slot_count && pipeline->slots.items[i].resource->set == set; i++) {
            const pipeline_slot *slot = &pipeline->slots.items[i];
            bindings[info.bindingCount++] =
                (VkDescriptorSetLayoutBinding){slot->resource->binding, kind_of(context, slot).type,
                                               descriptor_count(slot, &slots[i]), slot->stages};
        }
        variant->sets[set] = CREATE(context, owner, DescriptorSetLayout, &info);
    }
    variant->pushed = pushed_range(context, pipeline);
    const VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = variant->set_count,
        .pSetLayouts = variant->sets, .pushConstantRangeCount = variant->pushed.size > 0,
        .pPushConstantRanges = &variant->pushed};
    variant->layout = CREATE(context, owner, PipelineLayout, &info);
}

// ---- Descriptors

// Where the elements of an array have both uses, only the descriptor can tell them apart.
static bool compares(call_context *context, const shale_pipeline *pipeline,
                     const shale_resource *resource, const shale_sampler_desc *desc) {
    const vulkan_pipeline *state = pipeline->base.state;
    const uint32_t key[] = {resource->set, resource->binding};
    const map_entry *found = map_find(&state->sampler_uses, key, sizeof key);
    uint64_t uses = found ? found->number : 0;
    if (uses == SAMPLER_FILTERS || uses == SAMPLER_COMPARES)
        return uses == SAMPLER_COMPARES;
    if (uses && !resource->is_array && !desc->compare)
        LACKS(context, "a sampler that both compares and does not, as '%s' would", resource->name);
    return desc->compare != SHALE_COMPARE_DEFAULT;
}

// Vulkan wants a sampler's border to suit its use, which only the images hint at.
static VkSampler make_sampler(call_context *context, const shale_sampler_desc *desc,
                              bool is_comparing, bool for_integers) {
    static const VkFilter filters[] = {VK_FILTER_LINEAR, VK_FILTER_NEAREST};
    const float first_level_only = 0.25f; // above 0, so that minifying is still told apart
    const VkPhysicalDeviceLimits *limits = &context->gpu->properties.limits;
    VkSamplerCreateInfo info = {
        VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = filters[desc->mag_filter],
        .minFilter = filters[desc->min_filter],
        .mipmapMode = desc->mip == SHALE_MIP_LINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR
                                                    : VK_SAMPLER_MIPMAP_MODE_NEAREST,
        .addressModeU = (VkSamplerAddressMode)desc->address[0],
        .addressModeV = (VkSamplerAddressMode)desc->address[1],
        .addressModeW = (VkSamplerAddressMode)desc->address[2],
        .mipLodBias =
            MAX(MIN(desc->lod_bias, limits->maxSamplerLodBias), -limits->maxSamplerLodBias),
        .anisotropyEnable = desc->max_anisotropy > 1,
        .maxAnisotropy = MIN((float)desc->max_anisotropy, limits->maxSamplerAnisotropy),
        .compareEnable = is_comparing,
        .compareOp = vulkan_compare_op(desc->compare, SHALE_COMPARE_LESS_EQUAL),
        .minLod = desc->min_lod,
        .maxLod = MAX(desc->has_max_lod ? desc->max_lod : VK_LOD_CLAMP_NONE, desc->min_lod),
        .borderColor = (VkBorderColor)(2 * desc->border + for_integers),
        .unnormalizedCoordinates = desc->unnormalized,
    };
    if (desc->mip == SHALE_MIP_NONE || desc->unnormalized) {
        info.mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
        info.maxLod = MIN(info.maxLod, desc->unnormalized ? 0 : first_level_only);
        info.minLod = desc->unnormalized ? 0 : MIN(info.minLod, info.maxLod);
    }
    call_need_feature(context, info.anisotropyEnable, "samplerAnisotropy");
    return CREATE(context, &context->scratch, Sampler, &info);
}

static VkImageView make_view(call_context *context, const pipeline_slot *slot, shale_view view) {
    static const VkImageViewType types[][2] = {
        [SHALE_SHAPE_NONE] = {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
        [SHALE_SHAPE_1D] = {VK_IMAGE_VIEW_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D_ARRAY},
        [SHALE_SHAPE_2D] = {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
        [SHALE_SHAPE_3D] = {VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D},
        [SHALE_SHAPE_CUBE] = {VK_IMAGE_VIEW_TYPE_CUBE, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY},
    };
    const shale_resource *resource = slot->resource;
    shale_image_type type = view.image->desc.type;
    if ((resource->shape == SHALE_SHAPE_1D) != (type == SHALE_IMAGE_1D) ||
        (resource->shape == SHALE_SHAPE_3D) != (type == SHALE_IMAGE_3D))
        LACKS(context, "a view of %s in the shape of '%s'", view.image->base.name, resource->name);
    if (!resource->layered)
        view.layer_count = resource->shape == SHALE_SHAPE_CUBE ? CUBE_FACES : 1;
    return vulkan_view(context, &view, types[resource->shape][resource->layered],
                       resource->kind == SHALE_RESOURCE_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT
                                                                      : VK_IMAGE_USAGE_SAMPLED_BIT);
}

static void check_alignment(call_context *context, const shale_buffer_range *range,
                            VkDeviceSize alignment) {
    if (range->offset % alignment)
        LACKS(context, "descriptors at offset %zu of %s: it needs a multiple of %u", range->offset,
              range->buffer->base.name, (uint32_t)alignment);
}

// A view's format must suit every usage of its buffer, so it gets another on the same memory.
static VkBuffer alias_for_texels(call_context *context, const shale_buffer_range *range,
                                 bool is_storage) {
    const VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = MAX(range->buffer->size, 1),
        .usage = is_storage ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                            : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT};
    VkBuffer alias = CREATE(context, &context->scratch, Buffer, &info);
    CALL(context, BindBufferMemory, context->gpu->device, alias, mapping_of(range).memory, 0);
    return alias;
}

static VkBufferView make_texel_view(call_context *context, const shale_binding *binding,
                                    bool is_storage) {
    const VkPhysicalDeviceLimits *limits = &context->gpu->properties.limits;
    const shale_format_info *format = shale_format_describe(binding->texel_format);
    VkFormatFeatureFlags needed = is_storage ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                             : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
    if (!(vulkan_format(context, format->format).bufferFeatures & needed))
        LACKS(context, "%s texel buffers of %s", is_storage ? "storage" : "uniform", format->name);
    check_alignment(context, &binding->buffer, limits->minTexelBufferOffsetAlignment);
    size_t texels = MIN(binding->buffer.size / format->bytes, limits->maxTexelBufferElements);
    const VkBufferViewCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
        .buffer = alias_for_texels(context, &binding->buffer, is_storage),
        .format = format_to_vulkan(format->format), .offset = binding->buffer.offset,
        .range = texels * format->bytes};
    return texels ? CREATE(context, &context->scratch, BufferView, &info) : VK_NULL_HANDLE;
}

static VkDescriptorBufferInfo describe_buffer(call_context *context,
                                              const shale_buffer_range *range, bool is_storage) {
    const VkPhysicalDeviceLimits *limits = &context->gpu->properties.limits;
    if (!range->size)
        return (VkDescriptorBufferInfo){.range = VK_WHOLE_SIZE};
    check_alignment(context, range,
                    is_storage ? limits->minStorageBufferOffsetAlignment
                               : limits->minUniformBufferOffsetAlignment);
    size_t most = is_storage ? limits->maxStorageBufferRange : limits->maxUniformBufferRange;
    return (VkDescriptorBufferInfo){mapping_of(range).handle, range->offset,
                                    MIN(range->size, most)};
}

// An element that was left out, or is empty, becomes a null descriptor.
static void write_descriptor(call_context *context, const shale_pipeline *pipeline,
                             VkDescriptorSet set, const pipeline_slot *slot, uint32_t element,
                             const shale_binding *binding) {
    static const shale_binding absent;
    // A heap may hold images, such as sRGB ones, that the shader only samples.
    bool is_unstorable = binding && slot->heap &&
                         slot->resource->kind == SHALE_RESOURCE_STORAGE_IMAGE &&
                         !(vulkan_format(context, binding->view.format).optimalTilingFeatures &
                           VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT);
    binding = binding && !is_unstorable ? binding : &absent;
    VkDescriptorImageInfo picture = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo buffer = {0};
    VkBufferView texels = VK_NULL_HANDLE;
    VkDescriptorType type = kind_of(context, slot).type;
    if (slot->kinds & BUFFER_KINDS)
        buffer =
            describe_buffer(context, &binding->buffer, type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
    if (slot->kinds & TEXEL_BUFFER_KINDS && binding->buffer.buffer)
        texels = make_texel_view(context, binding, type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER);
    if (binding->view.image)
        picture.imageView = make_view(context, slot, binding->view);
    if (slot->kinds & SAMPLER_KINDS)
        picture.sampler = make_sampler(
            context, &binding->sampler,
            compares(context, pipeline, slot->resource, &binding->sampler),
            binding->view.image && format_is_integer(shale_format_describe(binding->view.format)));
    call_need_feature(context,
                      type != VK_DESCRIPTOR_TYPE_SAMPLER && !buffer.buffer && !texels &&
                          !picture.imageView && !binding->structure,
                      "nullDescriptor");
    VkAccelerationStructureKHR structure = vulkan_structure_handle(binding->structure);
    const VkWriteDescriptorSetAccelerationStructureKHR structures = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL, 1, &structure};
    const VkWriteDescriptorSet change = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                         slot->kinds & STRUCTURE_KINDS ? &structures : NULL,
                                         set,
                                         slot->resource->binding,
                                         element,
                                         1,
                                         type,
                                         &picture,
                                         &buffer,
                                         &texels};
    context->vk->UpdateDescriptorSets(context->gpu->device, 1, &change, 0, NULL);
}

static VkDescriptorSet *make_sets(call_context *context, const shale_pipeline *pipeline,
                                  const pipeline_variant *variant, const bound_slot *slots) {
    const pipeline_slot *declared = pipeline->slots.items;
    uint32_t slot_count = (uint32_t)pipeline->slots.count;
    VkDescriptorPoolSize *sizes =
        NEW_ARRAY(&context->scratch.memory, VkDescriptorPoolSize, slot_count);
    for (uint32_t i = 0; i < slot_count; i++)
        sizes[i] = (VkDescriptorPoolSize){kind_of(context, &declared[i]).type,
                                          descriptor_count(&declared[i], &slots[i])};
    const VkDescriptorPoolCreateInfo room = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = variant->set_count,
                                             .poolSizeCount = slot_count, .pPoolSizes = sizes};
    const VkDescriptorSetAllocateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
        CREATE(context, &context->scratch, DescriptorPool, &room), variant->set_count,
        variant->sets};
    VkDescriptorSet *sets =
        NEW_ARRAY(&context->scratch.memory, VkDescriptorSet, variant->set_count);
    CALL(context, AllocateDescriptorSets, context->gpu->device, &info, sets);
    for (uint32_t i = 0; i < slot_count; i++)
        for (uint32_t element = 0; element < sizes[i].descriptorCount; element++)
            write_descriptor(context, pipeline, sets[declared[i].resource->set], &declared[i],
                             element,
                             element < slots[i].count && slots[i].elements[element]
                                 ? &slots[i].elements[element]->complete
                                 : NULL);
    return sets;
}

void vulkan_bind(call_context *context, const shale_pipeline *pipeline,
                 const pipeline_variant *variant, const shale_arguments *arguments,
                 const bound_slot *slots) {
    VkCommandBuffer commands = call_commands(context);
    VkPipelineBindPoint point = pipeline->stages[SHALE_STAGE_COMPUTE].entry
                                    ? VK_PIPELINE_BIND_POINT_COMPUTE
                                    : VK_PIPELINE_BIND_POINT_GRAPHICS;
    context->vk->CmdBindPipeline(commands, point, variant->handle);
    if (variant->set_count)
        context->vk->CmdBindDescriptorSets(commands, point, variant->layout, 0, variant->set_count,
                                           make_sets(context, pipeline, variant, slots), 0, NULL);
    uint32_t size = variant->pushed.size;
    if (!size)
        return;
    void *padded = arena_allocate(&context->scratch.memory, size, 1);
    if (arguments->push_constant_size)
        memcpy(padded, arguments->push_constants, MIN(size, arguments->push_constant_size));
    context->vk->CmdPushConstants(commands, variant->layout, variant->pushed.stageFlags, 0, size,
                                  padded);
}
