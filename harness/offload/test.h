// One test's pipeline, as read from its YAML. Running it replaces the contents of its buffers.
#pragma once

#include "harness/offload/offload.h"
#include "harness/offload/values.h"

typedef struct offload_shader {
    place where;
    shale_stage stage;
    const char *entry;
    ARRAY(shale_specialization) constants;
} offload_shader;

typedef struct offload_buffer {
    const char *name;
    place where;
    const value_format *format;
    uint32_t channels, stride, array_size;
    uint32_t width, height, depth, levels; // the first three are 0 unless it is an image
    size_t size;                           // of one element of the array
    uint8_t *bytes;                        // all of them, end to end
    uint32_t *counters;                    // one for each, or NULL
} offload_buffer;

typedef struct offload_sampler {
    const char *name;
    shale_sampler_desc desc;
} offload_sampler;

typedef enum offload_storage {
    STORAGE_NONE, // a sampler
    STORAGE_BUFFER,
    STORAGE_TEXEL_BUFFER,
    STORAGE_IMAGE,
    STORAGE_STRUCTURE,
} offload_storage;

typedef struct offload_resource_kind {
    const char *name;
    offload_storage storage;
    bool writable, has_sampler;
} offload_resource_kind;

typedef struct offload_resource {
    place where;
    const offload_resource_kind *kind;
    offload_buffer *buffer;
    const offload_sampler *sampler;
    const tree *structure;             // its name
    uint32_t set, binding, heap_index; // `set` may name a heap
    bool has_counter;
    uint32_t counter_binding;
} offload_resource;

typedef enum offload_rule { RULE_EXACT, RULE_ULP, RULE_EPSILON } offload_rule;

typedef struct offload_result {
    const char *name, *rule_name;
    offload_rule rule;
    const offload_buffer *actual, *expected;
    uint32_t ulps;
    double epsilon, zero_tolerance;
    bool denormals_may_flush;
} offload_result;

typedef struct offload_attribute {
    place where;
    const value_format *format;
    uint32_t channels, offset;
} offload_attribute;

typedef struct offload_draw {
    offload_buffer *target; // NULL in a compute test
    const offload_buffer *vertices;
    ARRAY(offload_attribute) attributes;
    uint32_t vertex_count, vertex_stride;
    shale_topology topology;
    uint32_t patch_points;
} offload_draw;

struct offload_test {
    place where;
    ARRAY(offload_shader) shaders;
    ARRAY(offload_buffer) buffers;
    ARRAY(offload_sampler) samplers;
    const tree *structures; // see structures.h
    ARRAY(offload_resource) resources;
    ARRAY(offload_result) results;
    ARRAY(uint8_t) push_constants;
    uint32_t groups[3];
    offload_draw draw;
};

// Blames `where` if there is no such buffer.
offload_buffer *offload_find_buffer(arena *memory, const offload_test *test, place where,
                                    const char *name);

// Prints the buffer's keys, one to a line. The first follows `lead`; the others line up with it.
void offload_print_buffer(arena *memory, text_buffer *text, const offload_buffer *buffer,
                          const char *lead);

static inline size_t offload_element_size(const offload_buffer *buffer) {
    return buffer->stride ? buffer->stride : (size_t)buffer->channels * buffer->format->size;
}

static inline uint8_t *offload_contents(const offload_buffer *buffer, size_t array_index) {
    return buffer->bytes + array_index * buffer->size;
}
