#include "raster/hazards.h"

#include "raster/pass.h"

// A longer array is taken to hold anything, which is cheaper than looking.
enum { LONGEST_SEARCHED_ARRAY = 64 };

// It follows no pointer, since a descriptor that no shader reaches may be rubbish.
static raster_buffer memory_of(const descriptor *item) {
    return (raster_buffer){item->bytes, item->size};
}

static void ranges_add(memory_ranges *ranges, raster_buffer added) {
    if (added.size && ranges->count < TRACKED_RANGES)
        ranges->items[ranges->count] = added;
    ranges->count += added.size && ranges->count <= TRACKED_RANGES;
}

bool ranges_overlap(const memory_ranges *ranges, raster_buffer other) {
    if (ranges->count > TRACKED_RANGES)
        return other.size > 0;
    uintptr_t start = (uintptr_t)other.bytes;
    for (uint32_t i = 0; other.size && i < ranges->count; i++) {
        uintptr_t own = (uintptr_t)ranges->items[i].bytes;
        if (own < start + other.size && start < own + ranges->items[i].size)
            return true;
    }
    return false;
}

void ranges_add_stores(memory_ranges *ranges, const raster_draw_desc *desc) {
    for (int i = 0; desc->feedback && i < FEEDBACK_BUFFERS; i++)
        if (desc->feedback[i].bytes)
            ranges_add(ranges, (raster_buffer){desc->feedback[i].bytes, desc->feedback[i].size});
    FOR_EACH (use, desc->shaders->resources) {
        if (use->is_written && use->point.kind == BINDING_ALLOCATIONS)
            ranges->count = TRACKED_RANGES + 1;
        descriptor_array array =
            use->is_written ? arguments_find(&desc->arguments, use->point) : (descriptor_array){0};
        for (uint32_t i = 0; i < array.count && ranges->count <= TRACKED_RANGES; i++)
            ranges_add(ranges, memory_of(&array.items[i]));
    }
}

static bool draw_uses(const raster_draw_desc *desc, const memory_ranges *ranges, bool only_reads) {
    if (!ranges->count)
        return false;
    FOR_EACH (use, desc->shaders->resources) {
        if (use->point.kind == BINDING_ALLOCATIONS)
            return true;
        if (only_reads && use->is_written)
            continue;
        descriptor_array array = arguments_find(&desc->arguments, use->point);
        for (uint32_t i = 0; i < array.count; i++)
            if (i == LONGEST_SEARCHED_ARRAY || ranges_overlap(ranges, memory_of(&array.items[i])))
                return true;
    }
    for (uint64_t left = desc->shaders->read_locations; left;) {
        const vertex_attribute *attribute = &desc->state->input.attributes[take_lowest(&left)];
        if (attribute->format && ranges_overlap(ranges, desc->vertex_buffers[attribute->buffer]))
            return true;
    }
    return desc->indexed && ranges_overlap(ranges, desc->indices);
}

static bool uses_attachments(const pass *current, const raster_draw_desc *desc) {
    memory_ranges attachments;
    attachments.count = 0;
    for (uint64_t left = current->bound_attachments; left;)
        ranges_add(&attachments, current->attachments[take_lowest(&left)].image);
    return draw_uses(desc, &attachments, false);
}

static bool queue_uses(const rasterizer *raster, const memory_ranges *ranges) {
    for (uint32_t i = 0; i < raster->draw_count; i++)
        if (draw_uses(&raster->draws[i].desc, ranges, false))
            return true;
    return false;
}

static bool stores_under_queue(const rasterizer *raster, const raster_draw_desc *desc) {
    memory_ranges stores;
    stores.count = 0;
    ranges_add_stores(&stores, desc);
    return queue_uses(raster, &stores);
}

bool pass_uses(const rasterizer *raster, raster_buffer bytes) {
    const memory_ranges wanted = {{bytes}, 1};
    for (uint64_t left = raster->current.bound_attachments; left;) {
        const pass_attachment *attachment = &raster->current.attachments[take_lowest(&left)];
        if (ranges_overlap(&wanted, attachment->image) ||
            ranges_overlap(&wanted, attachment->resolved_image))
            return true;
    }
    return ranges_overlap(&raster->stores, bytes) || queue_uses(raster, &wanted);
}

bool must_wait_for_queue(const rasterizer *raster, const raster_draw_desc *desc) {
    const linked_shaders *shaders = desc->shaders;
    bool may_use_attachments = shaders->writes_memory || shaders->reads_input_attachments ||
                               desc->state->samples_attachments;
    return draw_uses(desc, &raster->stores, false) ||
           ((shaders->writes_memory || desc->feedback) && stores_under_queue(raster, desc)) ||
           (may_use_attachments && uses_attachments(&raster->current, desc));
}

bool draw_meets_itself(const pass *current, const raster_draw_desc *desc) {
    memory_ranges stores;
    stores.count = 0;
    ranges_add_stores(&stores, desc);
    if (draw_uses(desc, &stores, true) || uses_attachments(current, desc) ||
        stores.count > TRACKED_RANGES)
        return true;
    while (stores.count > 0) {
        raster_buffer last = stores.items[--stores.count];
        if (ranges_overlap(&stores, last))
            return true;
    }
    return false;
}
