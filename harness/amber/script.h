// A script, as it is read and then run. The objects on the device are made as they are needed.
#pragma once

#include "harness/amber/layout.h"

#include <shale/shale.h>

// What every declaration begins with.
typedef struct amber_name {
    const char *text;
    place where;
} amber_name;

typedef enum amber_language { GLSL, HLSL, SPIRV_ASSEMBLY, SPIRV_BINARY } amber_language;

typedef struct amber_shader {
    amber_name name;
    shale_stage stage;
    amber_language language;
    int spirv_minor; // negative for the script's default
    file_contents text;
    const char *path; // NULL if the text is in the script
    shale_module *module;
} amber_shader;

// A buffer or an image. Its bytes serve as a device's buffer too, but an image is a copy of them.
typedef struct amber_buffer {
    amber_name name;
    amber_layout layout;
    uint8_t *bytes; // if it has depth and stencil, all the depths come first
    size_t size;
    shale_image_desc shape; // the width is 0 until it is known
    bool is_attachment;

    shale_buffer *buffer;
    shale_image *image;
    bool image_is_stale, bytes_are_stale;
} amber_buffer;

typedef struct amber_sampler {
    amber_name name;
    shale_sampler_desc desc;
} amber_sampler;

typedef enum amber_role { ROLE_NONE, ROLE_BUFFER, ROLE_TEXEL_BUFFER, ROLE_IMAGE } amber_role;

typedef struct amber_descriptor {
    uint32_t set, binding, element;
    amber_role role;
    bool is_writable;
    amber_buffer *buffer;
    const amber_sampler *sampler;
    size_t offset, range; // a range of 0 runs to the end
    uint32_t level;
} amber_descriptor;

typedef struct amber_stage {
    amber_shader *shader;
    const char *entry;
    ARRAY(shale_specialization) constants;
    uint32_t wave_size;
} amber_stage;

typedef struct amber_attachment {
    amber_buffer *buffer;
    uint32_t level;
} amber_attachment;

// A pipeline is built for each topology that it draws, and for those of rectangles and grids.
enum { VARIANT_RECTANGLE = SHALE_TOPOLOGY_COUNT, VARIANT_GRID, VARIANT_COUNT };

typedef struct amber_pipeline {
    amber_name name;
    bool is_compute;
    amber_stage stages[SHALE_STAGE_COUNT];
    ARRAY(amber_descriptor) descriptors;
    amber_buffer *push_constants;

    shale_graphics_state state; // attribute i reads vertex_data[i]
    amber_buffer *vertex_data[SHALE_MAX_VERTEX_ATTRIBUTES], *index_data;
    uint32_t size[2];
    shale_viewport viewport;
    amber_attachment colors[SHALE_MAX_COLOR_TARGETS], depth, resolves[SHALE_MAX_COLOR_TARGETS];
    uint32_t resolve_count;

    shale_color clear_color;
    float clear_depth;
    uint8_t clear_stencil;
    shale_pipeline *variants[VARIANT_COUNT];
} amber_pipeline;

typedef struct amber_tolerance {
    double amount;
    bool is_percent;
} amber_tolerance;

typedef enum amber_verb {
    DISPATCH,
    DRAW_RECTANGLE,
    DRAW_GRID,
    DRAW_ARRAY,
    SET_CLEAR_COLOR,
    SET_CLEAR_DEPTH,
    SET_CLEAR_STENCIL,
    CLEAR,
    COPY,
    REPEAT,
    EXPECT_VALUES,
    EXPECT_PIXELS,
    EXPECT_SAME_BYTES,
    EXPECT_RMSE,
    EXPECT_HISTOGRAM,
} amber_verb;

typedef struct expected_value {
    uint64_t bits; // as its slot would hold it
    double value;  // as written
} expected_value;

// Those fields are set that the verb has.
typedef struct amber_command {
    amber_verb verb;
    place where;
    amber_pipeline *pipeline;
    amber_buffer *buffer, *other;
    uint32_t groups[3], cells[2];
    float corner[2], extent[2]; // of a rectangle or grid
    float numbers[4];           // a colour from 0 to 255, a depth or a stencil value

    shale_topology topology;
    bool is_indexed, has_count;
    uint32_t first, count, first_instance, instances;
    size_t body_length; // the commands after a REPEAT that run `count` times

    uint32_t at[2], size[2]; // of the pixels; or at[0] is the values' offset
    uint32_t channels;
    ARRAY(expected_value) values;
    amber_tolerance tolerances[4];
} amber_command;

typedef struct amber_script {
    arena *memory;
    amber_lexer lexer;
    shale_device *device;
    map shaders, buffers, samplers, pipelines, structs, virtual_files; // by name
    ARRAY(amber_shader *) shader_list;
    ARRAY(amber_buffer *) buffer_list;
    ARRAY(amber_pipeline *) pipeline_list;
    ARRAY(amber_command) commands;
    int spirv_minor;
    bool is_depth_unrestricted;

    shale_commands *list;
    ARRAY(shale_binding) bindings; // of the last command
    ARRAY(float) coordinates;      // of the last rectangle or grid
    shale_buffer *corners;         // those on the device
    shale_error error;
    text_buffer failures;
    size_t failure_count;
} amber_script;

// Reading. Each of the first group reads the rest of the statement that it is named after.

void amber_parse(amber_script *script);
void amber_parse_buffer(amber_script *script);
void amber_parse_image(amber_script *script);
void amber_parse_struct(amber_script *script);
void amber_parse_sampler(amber_script *script);
void amber_parse_pipeline(amber_script *script);
void amber_parse_derived_pipeline(amber_script *script);

// Returns false, having read nothing, unless the statement is a command.
bool amber_parse_command(amber_script *script);

// These read a name. The first makes a zeroed declaration of `size` bytes.
void *amber_declare(amber_script *script, map *table, size_t size);
void *amber_find(amber_script *script, const map *table, const char *kind);

shale_format amber_parse_format(amber_script *script);
shale_compare_op amber_parse_comparison(amber_script *script);

// Takes "./", "folder/../" and backslashes out of a virtual file's name.
void amber_make_path_plain(char *path);

// Buffers

// Keeps the bytes that still fit, and zeroes new ones.
void amber_resize(amber_script *script, amber_buffer *buffer, uint64_t size);

size_t amber_texel_count(const amber_buffer *buffer);

// Resizes the buffer to suit its shape.
void amber_fit_shape(amber_script *script, amber_buffer *buffer);

// The buffer called "framebuffer", which is made if the script has not declared one.
amber_buffer *amber_default_framebuffer(amber_script *script);

// These bring one form of the buffer up to date and return it. `where` is the command that asks.
const uint8_t *amber_use_bytes(amber_script *script, place where, amber_buffer *buffer);
shale_buffer *amber_use_buffer(amber_script *script, place where, amber_buffer *buffer);
shale_image *amber_use_image(amber_script *script, place where, amber_buffer *buffer);

void amber_copy(amber_script *script, const amber_command *command);

// Running

// For a call that was given &script->error.
static inline void amber_require(amber_script *script, place where, shale_status status) {
    require_ok(script->memory, where, status, &script->error);
}

void amber_build_shader(amber_script *script, amber_shader *shader);

// Carries out a dispatch, draw or clear.
void amber_submit(amber_script *script, const amber_command *command);

// Returns NULL if the expectation holds, or else how it does not.
const char *amber_expect(amber_script *script, const amber_command *command);
