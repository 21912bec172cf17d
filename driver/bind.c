// Commands that bind pipelines, descriptors, push constants and buffers.
#include "driver/commands.h"

void vkCmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
    recording *now = &commands->now;
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS && now->bound[point].pipeline != pipeline)
        now->is_block_stale = now->are_regions_stale = true;
    now->bound[point].pipeline = pipeline;
}

shader_arguments snapshot_arguments(VkCommandBuffer commands, VkPipelineBindPoint point) {
    bind_point *bound = &commands->now.bound[point];
    shader_arguments *arguments = &bound->arguments;
    if (!arguments->sets) {
        arguments->sets =
            command_keep(commands, bound->sets, bound->set_count * sizeof *bound->sets);
        arguments->set_count = bound->set_count;
    }
    if (!arguments->push_constants.bytes)
        arguments->push_constants =
            (descriptor){command_keep(commands, bound->push_constants, bound->push_constant_size),
                         bound->push_constant_size};
    arguments->allocations = (descriptor_array){commands->device->allocations, MAX_ALLOCATIONS};
    return *arguments;
}

void bind_set(bind_point *bound, uint32_t number, uint32_t count,
              const descriptor_binding *bindings) {
    for (; bound->set_count <= number; bound->set_count++)
        bound->sets[bound->set_count] = (descriptor_set){bound->set_count};
    bound->sets[number] = (descriptor_set){number, count, bindings};
    bound->arguments.sets = NULL;
}

// Dynamic buffers cannot be updated once bound, so they are copied here with their offsets added.
static const descriptor_binding *add_offsets(VkCommandBuffer commands, VkDescriptorSet set,
                                             const uint32_t *offsets) {
    descriptor_binding *bindings =
        command_keep(commands, set->bindings, set->binding_count * sizeof *bindings);
    descriptor *moved = command_allocate(commands, set->dynamic_count * sizeof *moved);
    for (uint32_t i = 0; bindings && moved && i < set->binding_count; i++) {
        descriptor_array plain = bindings[i].array;
        if (!is_dynamic_buffer(set->traits[i].type))
            continue;
        bindings[i].array.items = moved;
        for (uint32_t k = 0; k < plain.count; k++, moved++, offsets++)
            if (plain.items[k].bytes)
                *moved = (descriptor){(char *)plain.items[k].bytes + *offsets, plain.items[k].size};
    }
    return bindings;
}

void vkCmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point,
                             VkPipelineLayout layout, uint32_t first, uint32_t count,
                             const VkDescriptorSet *sets, uint32_t offset_count,
                             const uint32_t *offsets) {
    for (uint32_t i = 0, used = 0; i < count; i++) {
        VkDescriptorSet set = sets[i];
        if (!set)
            continue;
        bind_set(&commands->now.bound[point], first + i, set->binding_count,
                 set->dynamic_count ? add_offsets(commands, set, offsets + used) : set->bindings);
        used += set->dynamic_count;
    }
}

// Earlier draws keep the set that they had, so each push makes another, with the last one's
// contents.
static VkDescriptorSet begin_push(VkCommandBuffer commands, VkPipelineBindPoint point,
                                  const set_layout *layout, uint32_t number) {
    bind_point *bound = &commands->now.bound[point];
    VkDescriptorSet last = bound->pushed_set,
                    set = command_allocate(commands, set_bytes(layout, 0));
    if (!set)
        return NULL;
    set_init(set, layout, 0);
    for (uint32_t i = 0; last && i < MIN(set->binding_count, last->binding_count); i++) {
        descriptor_array to = set->bindings[i].array, from = last->bindings[i].array;
        for (uint32_t k = 0; k < MIN(to.count, from.count); k++)
            copy_descriptor((descriptor *)&to.items[k], &from.items[k], set->traits[i]);
    }
    bind_set(bound, number, set->binding_count, set->bindings);
    return bound->pushed_set = set;
}

void vkCmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point,
                               VkPipelineLayout layout, uint32_t number, uint32_t count,
                               const VkWriteDescriptorSet *writes) {
    VkDescriptorSet set = begin_push(commands, point, layout->sets[number], number);
    for (uint32_t i = 0; set && i < count; i++)
        set_write(set, &writes[i]);
}

void vkCmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer commands,
                                           VkDescriptorUpdateTemplate update,
                                           VkPipelineLayout layout, uint32_t number,
                                           const void *data) {
    VkDescriptorSet set =
        begin_push(commands, template_bind_point(update), layout->sets[number], number);
    if (set)
        vkUpdateDescriptorSetWithTemplate(commands->device, set, update, data);
}

void vkCmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout,
                        VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                        const void *values) {
    static const VkShaderStageFlags stages_of[] = {
        [VK_PIPELINE_BIND_POINT_GRAPHICS] = ~(VkShaderStageFlags)VK_SHADER_STAGE_COMPUTE_BIT,
        [VK_PIPELINE_BIND_POINT_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT};
    for (size_t point = 0; point < COUNT_OF(stages_of); point++) {
        bind_point *bound = &commands->now.bound[point];
        if (!(stages & stages_of[point]))
            continue;
        memcpy(bound->push_constants + offset, values, size);
        bound->push_constant_size = MAX(bound->push_constant_size, offset + size);
        bound->arguments.push_constants.bytes = NULL;
    }
}

static raster_buffer bytes_of(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    descriptor range = buffer_range(buffer, offset, size);
    return (raster_buffer){range.bytes, range.size};
}

void vkCmdBindVertexBuffers2(VkCommandBuffer commands, uint32_t first, uint32_t count,
                             const VkBuffer *buffers, const VkDeviceSize *offsets,
                             const VkDeviceSize *sizes, const VkDeviceSize *strides) {
    recording *now = &commands->now;
    for (uint32_t i = 0; i < count; i++) {
        now->vertex_buffers[first + i] =
            bytes_of(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
        if (strides && now->dynamic.strides[first + i] != strides[i]) {
            now->dynamic.strides[first + i] = (uint32_t)strides[i];
            now->is_block_stale = true;
        }
    }
    now->vertex_buffer_count = MAX(now->vertex_buffer_count, first + count);
    now->kept_vertex_buffers = NULL;
}

void vkCmdBindVertexBuffers(VkCommandBuffer commands, uint32_t first, uint32_t count,
                            const VkBuffer *buffers, const VkDeviceSize *offsets) {
    vkCmdBindVertexBuffers2(commands, first, count, buffers, offsets, NULL, NULL);
}

void vkCmdBindIndexBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                          VkIndexType type) {
    commands->now.indices = bytes_of(buffer, offset, VK_WHOLE_SIZE);
    commands->now.index_type = type == VK_INDEX_TYPE_UINT16   ? SHALE_INDEX_UINT16
                               : type == VK_INDEX_TYPE_UINT32 ? SHALE_INDEX_UINT32
                                                              : SHALE_INDEX_UINT8;
}
