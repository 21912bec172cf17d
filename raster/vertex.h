// The record of a vertex that has left the last stage before the rasterizer.
//
// It is rows of four words, which is what vectors transpose most cheaply. The first row is its
// place on the screen, and a row for each four inputs of the pixel shader follows.
#pragma once

#include "interp/interface.h"

enum { ROW_WORDS = 4, ROW_BYTES = 4 * ROW_WORDS };
enum { SUBPIXEL_BITS = 8, SUBPIXELS = 1 << SUBPIXEL_BITS, PIXEL_CENTER = SUBPIXELS / 2 };
enum { NO_REGISTER = -1 };

// The `x` of a vertex that is not finite, has a clip distance that is NaN or is outside the planes,
// and so has no place yet.
enum { NEEDS_CLIPPING = INT32_MIN };

typedef struct screen_vertex {
    int32_t x, y; // in subpixels
    float z;
    float q; // 1 / w
} screen_vertex;

// What only some primitives need. They take it from their first vertex, which the clipper
// gives the viewport of the provoking one.
typedef struct vertex_traits {
    union {
        float point_size;
        int32_t stipple_phase; // in subpixels, at the start of a line
    };
    float depth_bias; // of the triangle that a point or line was made from
    uint32_t layer, viewport;
} vertex_traits;

// Words that are interpolated alike.
typedef struct varying_row {
    interpolation mode;
    sample_point point;
    bool is_provoked; // flat, and from the provoking vertex rather than the corner that `point`
                      // names
    uint32_t count;
    int32_t registers[ROW_WORDS]; // of the pixel shader
    uint8_t ones_at[ROW_WORDS];   // for a barycentric weight, the bit of the corner where it is 1
} varying_row;

// A word is at `offset` bytes in the registers or record of the stage that writes it. If nothing
// does, the offset is NO_REGISTER and the word is `constant`.
typedef struct word_source {
    int32_t offset;
    uint32_t constant;
} word_source;

// The sources of a record, padded to whole rows.
typedef struct word_map {
    word_source *words;
    uint32_t count;
} word_map;

// A word that a mesh shader gives for each primitive, which travels in the provoking vertex.
typedef struct primitive_word {
    uint32_t plane, place;
} primitive_word;

// Places are in bytes from the start of the record.
typedef struct vertex_layout {
    varying_row *varyings;
    uint32_t varying_count;
    bool has_linear;       // whether any varying is NO_PERSPECTIVE
    bool has_weights;      // whether any is barycentric, so that primitives cannot share vertices
    uint32_t shading_rate; // the primitive's, in a flat row; 0 if it has none
    uint32_t clip_distances, clip_count;
    uint32_t traits;
    uint32_t position; // in clip space
    uint32_t cull_distances, cull_count;
    uint32_t captured;     // the words of the feedback_layout
    uint32_t binned_bytes; // tiles need only these first ones
    uint32_t bytes;
    word_map sources, one_instance_sources; // in the last stage, and in STAGE_ONE_INSTANCE
    primitive_word *primitive_words;
    uint32_t primitive_word_count;
} vertex_layout;

static inline uint32_t varying_place(uint32_t row) {
    return (row + 1) * ROW_BYTES;
}

static inline const screen_vertex *vertex_on_screen(const char *vertex) {
    return (const screen_vertex *)vertex;
}

static inline vertex_traits *vertex_traits_of(const vertex_layout *layout, const char *vertex) {
    return (vertex_traits *)(vertex + layout->traits);
}

// Copies whole rows.
static inline void copy_record(char *to, const char *from, size_t bytes) {
    for (size_t place = 0; place < bytes; place += ROW_BYTES)
        memcpy(to + place, from + place, ROW_BYTES);
}

static inline uint32_t word_map_read(const word_map *sources, uint32_t word, const char *record) {
    word_source source = sources->words[word];
    return source.offset == NO_REGISTER ? source.constant
                                        : *(const uint32_t *)(record + source.offset);
}

static inline void word_map_copy(const word_map *sources, uint32_t count, const char *from,
                                 char *to) {
    for (uint32_t word = 0; word < count; word++)
        ((uint32_t *)to)[word] = word_map_read(sources, word, from);
}
