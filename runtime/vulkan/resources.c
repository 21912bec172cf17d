// Buffers, images and views on a Vulkan driver.
#include "runtime/vulkan/adapter.h"

// Takes a type with the `preferred` properties too, if there is one.
static VkDeviceMemory allocate(call_context *context, holdings *owner, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred) {
    const VkPhysicalDeviceMemoryProperties *types = &context->gpu->memory_types;
    const VkMemoryPropertyFlags choices[] = {required | preferred, required};
    // Vulkan 1.3 requires addresses, and only buffers are in memory that the host sees.
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    for (size_t choice = 0; choice < COUNT_OF(choices); choice++) {
        for (uint32_t i = 0; i < types->memoryTypeCount; i++) {
            const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                               required ? &flags : NULL, needs.size, i};
            if (needs.memoryTypeBits >> i & 1 &&
                !(choices[choice] & ~types->memoryTypes[i].propertyFlags))
                return CREATE_WITH(context, owner, AllocateMemory, FreeMemory, &info);
        }
    }
    LACKS(context, "%s", "a suitable type of memory");
}

mapped_buffer vulkan_new_buffer(call_context *context, holdings *owner, size_t size) {
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = MAX(size, 1),
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    if (shale_device_supports(context->device, "accelerationStructure"))
        info.usage |= VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                      VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR;
    VkDevice device = context->gpu->device;
    mapped_buffer made = {CREATE(context, owner, Buffer, &info)};
    VkMemoryRequirements needs;
    context->vk->GetBufferMemoryRequirements(device, made.handle, &needs);
    made.memory =
        allocate(context, owner, needs,
                 VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                 VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    CALL(context, BindBufferMemory, device, made.handle, made.memory, 0);
    CALL(context, MapMemory, device, made.memory, 0, VK_WHOLE_SIZE, 0, (void **)&made.bytes);
    memset(made.bytes, 0, size);
    return made;
}

void vulkan_create_buffer(call_context *context, const void *argument) {
    shale_buffer *buffer = (shale_buffer *)argument;
    vulkan_buffer *state = call_new_state(context, &buffer->base, sizeof *state);
    state->mapped = vulkan_new_buffer(context, &state->owned, buffer->size);
}

VkFormatProperties vulkan_format(const call_context *context, shale_format format) {
    VkFormatProperties properties;
    context->vk->GetPhysicalDeviceFormatProperties(context->gpu->adapter, format_to_vulkan(format),
                                                   &properties);
    return properties;
}

VkImageAspectFlags vulkan_aspects(shale_format format, shale_aspect aspect) {
    const shale_format_info *info = shale_format_describe(format);
    VkImageAspectFlags aspects =
        (info->has_depth && aspect != SHALE_ASPECT_STENCIL ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
        (info->has_stencil && aspect != SHALE_ASPECT_DEPTH ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
    return aspects ? aspects : VK_IMAGE_ASPECT_COLOR_BIT;
}

static const struct {
    VkImageUsageFlags usage;
    VkFormatFeatureFlags feature;
    const char *name;
} roles[] = {
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, "sampled images"},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, "storage images"},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, "color targets"},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
     "depth targets"},
};

static bool can_create(const call_context *context, const VkImageCreateInfo *info) {
    VkImageFormatProperties most;
    return context->vk->GetPhysicalDeviceImageFormatProperties(
               context->gpu->adapter, info->format, info->imageType, info->tiling, info->usage,
               info->flags, &most) == VK_SUCCESS &&
           most.sampleCounts & info->samples && most.maxMipLevels >= info->mipLevels &&
           most.maxArrayLayers >= info->arrayLayers;
}

// Any image may be used in any role, so it gets every usage that the driver allows.
static VkImageCreateInfo describe_image(call_context *context, const shale_image *picture) {
    static const VkImageType types[] = {VK_IMAGE_TYPE_2D, VK_IMAGE_TYPE_1D, VK_IMAGE_TYPE_3D};
    const shale_image_desc *desc = &picture->desc;
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = types[desc->type],
                              .format = format_to_vulkan(desc->format),
                              .extent = {desc->size[0], desc->size[1], desc->size[2]},
                              .mipLevels = desc->levels,
                              .arrayLayers = desc->layers,
                              .samples = desc->samples,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    if (vulkan_aspects(desc->format, SHALE_ASPECT_DEFAULT) == VK_IMAGE_ASPECT_COLOR_BIT)
        info.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT;
    if (desc->type == SHALE_IMAGE_3D)
        info.flags |= VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
    if (desc->type == SHALE_IMAGE_2D && desc->size[0] == desc->size[1] &&
        desc->layers >= CUBE_FACES && desc->samples == 1)
        info.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    VkFormatFeatureFlags features = vulkan_format(context, desc->format).optimalTilingFeatures;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        VkImageCreateInfo wider = info;
        wider.usage |= roles[i].usage;
        if (features & roles[i].feature && can_create(context, &wider))
            info = wider;
    }
    if (!features || !can_create(context, &info))
        LACKS(context, "%s images of this shape with %u samples", picture->layout.format->name,
              desc->samples);
    return info;
}

static void zero_image(call_context *context, shale_image *picture) {
    for (uint32_t level = 0; level < picture->desc.levels; level++) {
        shale_region all = view_region(
            &(shale_view){picture, .level = level, .layer_count = picture->desc.layers});
        if (picture->layout.format->compressed)
            vulkan_write_image(
                context, &all,
                arena_allocate(&context->scratch.memory, shale_region_bytes(&all), 1));
        else
            vulkan_transfer(context, COMMAND_CLEAR, &(transfer){.to = all});
    }
}

void vulkan_create_image(call_context *context, const void *argument) {
    shale_image *picture = (shale_image *)argument;
    vulkan_image *state = call_new_state(context, &picture->base, sizeof *state);
    const VkImageCreateInfo info = describe_image(context, picture);
    state->usage = info.usage;
    state->handle = CREATE(context, &state->owned, Image, &info);
    VkMemoryRequirements needs;
    context->vk->GetImageMemoryRequirements(context->gpu->device, state->handle, &needs);
    VkDeviceMemory memory =
        allocate(context, &state->owned, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CALL(context, BindImageMemory, context->gpu->device, state->handle, memory, 0);

    const VkImageMemoryBarrier to_general = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = state->handle,
        .subresourceRange = {vulkan_aspects(picture->desc.format, SHALE_ASPECT_DEFAULT), 0,
                             info.mipLevels, 0, info.arrayLayers}};
    context->vk->CmdPipelineBarrier(call_commands(context), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                    VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                                    &to_general);
    zero_image(context, picture);
}

// `usage` is one bit. The view lasts until the call ends.
VkImageView vulkan_view(call_context *context, const shale_view *view, VkImageViewType type,
                        VkImageUsageFlags usage) {
    const vulkan_image *state = view->image->base.state;
    const shale_format_info *format = shale_format_describe(view->format);
    VkFormatFeatureFlags features = vulkan_format(context, view->format).optimalTilingFeatures;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (usage == roles[i].usage && !(state->usage & usage && features & roles[i].feature))
            LACKS(context, "%s of %s, which %s is used as", roles[i].name, format->name,
                  view->image->base.name);
    VkImageAspectFlags aspects = vulkan_aspects(view->format, SHALE_ASPECT_DEFAULT);
    if (view->format != view->image->desc.format &&
        (aspects | vulkan_aspects(view->image->desc.format, SHALE_ASPECT_DEFAULT)) !=
            VK_IMAGE_ASPECT_COLOR_BIT)
        LACKS(context, "views of %s as %s", view->image->layout.format->name, format->name);

    const VkImageViewUsageCreateInfo only = {VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
                                             .usage = usage};
    VkImageViewCreateInfo info = {
        VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        &only,
        .image = state->handle,
        .viewType = type,
        .format = format_to_vulkan(view->format),
        .subresourceRange = {aspects, view->level, 1, view->layer, view->layer_count}};
    if (usage == VK_IMAGE_USAGE_SAMPLED_BIT) {
        shale_aspect by_default = format->has_depth ? SHALE_ASPECT_DEPTH : SHALE_ASPECT_DEFAULT;
        info.subresourceRange.aspectMask =
            vulkan_aspects(view->format, view->aspect ? view->aspect : by_default);
        info.subresourceRange.levelCount = view->level_count;
        _Static_assert(sizeof info.components == sizeof view->swizzle, "the swizzles are Vulkan's");
        memcpy(&info.components, view->swizzle, sizeof info.components);
    }
    return CREATE(context, &context->scratch, ImageView, &info);
}
