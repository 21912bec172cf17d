// Writing and copying descriptors, directly and through templates.
#include "driver/descriptors.h"
#include "driver/structures.h"

struct VkDescriptorUpdateTemplate_T {
    object base;
    VkPipelineBindPoint bind_point;
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

// A place in a set. An update that runs past the end of one binding goes on in the next.
typedef struct cursor {
    VkDescriptorSet set;
    uint32_t index, element; // in an inline block, elements are bytes
} cursor;

static cursor cursor_at(VkDescriptorSet set, uint32_t number, uint32_t element) {
    uint32_t index = MIN(number, set->binding_count - 1);
    while (set->bindings[index].number > number)
        index--;
    return (cursor){set, index, element};
}

static bool is_in_block(cursor place) {
    return place.set->traits[place.index].type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
}

// Gives the descriptor or byte at the cursor, and moves past it.
ALWAYS_INLINE void *cursor_take(cursor *place) {
    for (;; place->index++) {
        descriptor_array array = place->set->bindings[place->index].array;
        bool is_block = is_in_block(*place);
        uint32_t length = is_block ? array.items->size : array.count;
        if (place->element < length)
            return is_block ? (void *)((char *)array.items->bytes + place->element++)
                            : (void *)&array.items[place->element++];
        place->element -= length;
    }
}

typedef enum source_kind {
    FROM_IMAGE,
    FROM_BUFFER,
    FROM_BUFFER_VIEW,
    FROM_STRUCTURE,
    FROM_BYTES
} source_kind;

static source_kind source_of(VkDescriptorType type) {
    if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return FROM_BYTES;
    if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
        return FROM_STRUCTURE;
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
        type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
        return FROM_BUFFER_VIEW;
    bool is_buffer = type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
                     type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    return is_buffer ? FROM_BUFFER : FROM_IMAGE;
}

// An assignment would go through a temporary, whose wide loads must wait for its narrow stores.
ALWAYS_INLINE void put(descriptor *to, descriptor made) {
    to->bytes = made.bytes;
    to->size = made.size;
    to->view = made.view;
    to->sampler = made.sampler;
}

// A template's data need not be aligned.
ALWAYS_INLINE void write_entry(VkDescriptorSet set, const VkDescriptorUpdateTemplateEntry *entry,
                               source_kind kind, const char *data) {
    cursor place = cursor_at(set, entry->dstBinding, entry->dstArrayElement);
    for (size_t i = 0; i < entry->descriptorCount; i++) {
        const char *source = data + entry->offset + i * (kind == FROM_BYTES ? 1 : entry->stride);
        descriptor *to = cursor_take(&place);
        VkDescriptorImageInfo picture;
        VkDescriptorBufferInfo range;
        VkBufferView texels;
        VkAccelerationStructureKHR structure;
        switch (kind) {
        case FROM_IMAGE:
            memcpy(&picture, source, sizeof picture);
            put(to, image_descriptor(entry->descriptorType, &picture,
                                     set->traits[place.index].has_samplers ? to->sampler : NULL));
            break;
        case FROM_BUFFER:
            memcpy(&range, source, sizeof range);
            put(to, buffer_range(range.buffer, range.offset, range.range));
            break;
        case FROM_BUFFER_VIEW:
            memcpy(&texels, source, sizeof texels);
            put(to, texels ? descriptor_of_view(&texels->view) : (descriptor){0});
            break;
        case FROM_STRUCTURE:
            memcpy(&structure, source, sizeof structure);
            put(to, descriptor_of_structure(structure));
            break;
        case FROM_BYTES: *(char *)to = *source; break;
        }
    }
}

// A write of immutable samplers need give nothing.
ALWAYS_INLINE void write_array(VkDescriptorSet set, const VkWriteDescriptorSet *write,
                               source_kind kind, const void *data, size_t stride) {
    const VkDescriptorUpdateTemplateEntry entry = {write->dstBinding,
                                                   write->dstArrayElement,
                                                   write->descriptorCount,
                                                   write->descriptorType,
                                                   0,
                                                   stride};
    if (data)
        write_entry(set, &entry, kind, data);
}

void set_write(VkDescriptorSet set, const VkWriteDescriptorSet *write) {
#define FROM(kind, array) \
    case kind: write_array(set, write, kind, array, sizeof *(array)); break
    switch (source_of(write->descriptorType)) {
        FROM(FROM_IMAGE, write->pImageInfo);
        FROM(FROM_BUFFER, write->pBufferInfo);
        FROM(FROM_BUFFER_VIEW, write->pTexelBufferView);
        FROM(FROM_STRUCTURE,
             FIND(VkWriteDescriptorSetAccelerationStructureKHR, write)->pAccelerationStructures);
        FROM(FROM_BYTES, (const char *)FIND(VkWriteDescriptorSetInlineUniformBlock, write)->pData);
    }
#undef FROM
}

static void copy_descriptors(const VkCopyDescriptorSet *copy) {
    cursor from = cursor_at(copy->srcSet, copy->srcBinding, copy->srcArrayElement);
    cursor to = cursor_at(copy->dstSet, copy->dstBinding, copy->dstArrayElement);
    for (uint32_t i = 0; i < copy->descriptorCount; i++) {
        const descriptor *source = cursor_take(&from);
        descriptor *target = cursor_take(&to);
        if (is_in_block(to))
            *(char *)target = *(const char *)source;
        else
            copy_descriptor(target, source, to.set->traits[to.index]);
    }
}

void vkUpdateDescriptorSets(VkDevice device, uint32_t write_count,
                            const VkWriteDescriptorSet *writes, uint32_t copy_count,
                            const VkCopyDescriptorSet *copies) {
    for (uint32_t i = 0; i < write_count; i++)
        set_write(writes[i].dstSet, &writes[i]);
    for (uint32_t i = 0; i < copy_count; i++)
        copy_descriptors(&copies[i]);
}

VkResult vkCreateDescriptorUpdateTemplate(VkDevice device,
                                          const VkDescriptorUpdateTemplateCreateInfo *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkDescriptorUpdateTemplate *update) {
    size_t size = info->descriptorUpdateEntryCount * sizeof *info->pDescriptorUpdateEntries;
    VkDescriptorUpdateTemplate made = *update =
        object_create(device, allocator, sizeof *made + size);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->bind_point = info->pipelineBindPoint;
    made->entry_count = info->descriptorUpdateEntryCount;
    if (size)
        memcpy(made->entries, info->pDescriptorUpdateEntries, size);
    return VK_SUCCESS;
}

void vkDestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate update,
                                       const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, update);
}

void vkUpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                       VkDescriptorUpdateTemplate update, const void *data) {
    for (uint32_t i = 0; i < update->entry_count; i++)
        if (update->entries[i].descriptorCount)
            write_entry(set, &update->entries[i], source_of(update->entries[i].descriptorType),
                        data);
}

VkPipelineBindPoint template_bind_point(VkDescriptorUpdateTemplate update) {
    return update->bind_point;
}
