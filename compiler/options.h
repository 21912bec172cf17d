// DXC's command line, read into one struct.
#pragma once

#include "base/array.h"

typedef enum shader_stage {
    STAGE_PIXEL, // in the order of __SHADER_STAGE_*
    STAGE_VERTEX,
    STAGE_GEOMETRY,
    STAGE_HULL,
    STAGE_DOMAIN,
    STAGE_COMPUTE,
    STAGE_MESH, // but these two are 13 and 14
    STAGE_AMPLIFICATION,
    STAGE_COUNT,
} shader_stage;

enum { STAGES_WITH_GROUPS = 1 << STAGE_COMPUTE | 1 << STAGE_MESH | 1 << STAGE_AMPLIFICATION };

typedef enum layout_flavor { LAYOUT_DEFAULT, LAYOUT_DX, LAYOUT_GL, LAYOUT_SCALAR } layout_flavor;
typedef enum denorm_mode { DENORM_ANY, DENORM_PRESERVE, DENORM_FLUSH } denorm_mode;

enum { HLSL_2021 = 2021, HLSL_202X = 2029, ALL_SPACES = -1 };
enum { DXC_MAJOR = 1, DXC_MINOR = 8, DXC_RELEASE = 2505 }; // the version that shale stands in for
enum { SPIRV_1_0 = 0x10000, SPIRV_1_3 = 0x10300, SPIRV_1_4 = 0x10400 };
enum { SPIRV_1_5 = 0x10500, SPIRV_1_6 = 0x10600 };

// -fvk-t-shift and its like.
typedef struct binding_shift {
    char letter;
    int64_t space;
    uint32_t amount;
} binding_shift;

// -fvk-bind-register.
typedef struct register_mapping {
    char letter;
    uint32_t number, space, binding, set;
} register_mapping;

typedef enum descriptor_heap {
    HEAP_NONE,
    HEAP_RESOURCES,
    HEAP_SAMPLERS,
    HEAP_COUNTERS, // of the buffers in the first
    HEAP_COUNT
} descriptor_heap;

// -fvk-bind-globals, -fvk-bind-resource-heap and their like.
typedef struct given_binding {
    bool is_given;
    uint32_t binding, set;
} given_binding;

typedef ARRAY(const char *) string_list;

typedef struct compile_options {
    const char *input, *entry, *entry_name, *output, *dependency_file, *profile;
    const char *header_file, *header_variable, *listing_file, *diagnostics_file;
    shader_stage stage;
    unsigned model_major, model_minor, language;
    uint32_t spirv_version;
    text_buffer definitions; // -D and -U, as directives
    string_list include_folders, extensions, warning_flags;

    layout_flavor layout;
    denorm_mode denorm;
    ARRAY(binding_shift) shifts;
    ARRAY(register_mapping) mappings;
    uint32_t default_set;
    given_binding globals, heaps[HEAP_COUNT];
    bool shifts_automatic_bindings;

    bool version_only, preprocess_only, dependencies_only, writes_dependencies;
    bool debug_lines, reflect, native_16bit, row_major, ieee_strict, finite_math, all_precise;
    bool warnings_are_errors, no_warnings;
    bool invert_y, dx_position_w, subtract_base_vertex, subtract_base_instance;
    bool dx_stages, dx_varyings, varying_offsets;
    bool alphabetical_locations, preserve_bindings, unknown_image_format;
    bool row_major_raw_buffers, maximal_reconvergence, flatten_resource_arrays;
} compile_options;

// Fails on a flag that is unknown, malformed or not honoured.
void options_read(arena *memory, const char *const *arguments, size_t count,
                  compile_options *options);

bool options_name_extension(const compile_options *options, const char *extension);
const char *options_stage_name(shader_stage stage);
const char *options_stage_article(shader_stage stage);
// A set has a bit for each shader_stage.
const char *options_stage_names(arena *memory, unsigned set);
const char *options_stage_refusal(arena *memory, const compile_options *options, unsigned allowed,
                                  const char *what);
