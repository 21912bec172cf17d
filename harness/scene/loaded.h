// The parts of a loaded scene, shared by the files of this folder. scene.c runs them in order:
//
//   implied.c, read.c, read_pass.c   the document, checked and turned into these structs
//   shader.c, hlsl.c, glsl.c         compile, while models are read (on all cores)
//   structures.c                     acceleration structures
//   plan.c                           each pass's draws, through link.c, bind.c, uniforms.c,
//                                    vertices.c, depth.c and history.c
//   resources.c                      decode images, while pipelines are built (on all cores)
//   frame.c                          record and submit
#pragma once

#include "base/map.h"
#include "diagnostics/stage.h"
#include "harness/jobs.h"
#include "harness/model/model.h"
#include "harness/numbers.h"
#include "harness/path.h"
#include "harness/scene/scene.h"
#include "harness/scene/spirv.h"

// Resources

// The start of every image, sampler and buffer.
typedef struct scene_resource {
    const char *name;
    place where;
    bool used, written;
    // What the passes of one frame do to it, in order:
    bool replaced;  // one has set all of it
    bool inherited; // one depends on what it held when the frame began
    bool changed;   // one that runs in every frame writes to it
} scene_resource;

typedef struct resource_table {
    const char *kind; // "image", and so on
    word_list names;
    ARRAY(scene_resource *) items;
    map by_name;
} resource_table;

typedef struct scene_sampler {
    scene_resource head;
    shale_sampler_desc desc;
} scene_sampler;

typedef struct scene_image {
    scene_resource head;
    shale_image_desc desc;
    double scale;                // of the scene's size; 0 if the size is fixed
    ARRAY(model_texture) files;  // one for each layer or slice
    const float *fill;           // the colour of an image that stands in for a material's map
    bool srgb, flip, flip_given; // for files
    const char *part;            // of an EXR file; may be NULL
    scene_sampler *sampler;      // for shaders that combine the two
    struct scene_image *before;  // a copy, for passes that read the image while they draw to it
    struct scene_image *turned;  // another, with the bottom row first, for Shadertoy
    const struct scene_image *copy_of;
    shale_resource_shape shape; // NONE while only its file can tell
    bool read_as_stored;        // by something other than Shadertoy
    bool starts_far;            // as depths of 1, not 0
    const scene_keyboard *keys; // of a keyboard, in frame 0
    shale_image *live;
} scene_image;

typedef struct scene_buffer {
    scene_resource head;
    size_t size;
    void *contents;
    const char *file;
    shale_format format;       // of its elements, as a texel buffer
    shale_numeric_type listed; // of its values; zeros unless the scene lists some
    const tree *counter;
    reference_list references; // that are yet to be written in `contents`
    shale_buffer *live;
} scene_buffer;

typedef struct heap_entry {
    uint32_t index;
    const tree *given; // as in `bind`
    scene_resource *resource;
    bool is_buffer, is_structure;
} heap_entry;

typedef ARRAY(heap_entry) scene_heap;

// Some levels and layers of an image. The view's own `image` is set when it is recorded.
typedef struct image_use {
    scene_image *image;
    shale_view view;
} image_use;

static inline shale_format image_use_format(const image_use *use) {
    return use->view.format ? use->view.format : use->image->desc.format;
}

typedef struct scene_model {
    model_request request;
    model contents;
    uint32_t wanted_streams; // a bit for each that a pass reads
    bool keeps_parts_apart;  // a pass could tell if they were joined in one draw
} scene_model;

// Shaders

typedef struct binding_address {
    uint32_t set, binding;
} binding_address;

typedef enum shader_language {
    LANGUAGE_HLSL,
    LANGUAGE_GLSL,
    LANGUAGE_SPIRV,
    LANGUAGE_SPIRV_ASSEMBLY,
} shader_language;

enum { CHANNEL_COUNT = 4 }; // of Shadertoy

// What HLSL says and SPIR-V cannot. Each is 0 if it says nothing.
typedef struct pipeline_wishes {
    uint32_t least_wave_size, most_wave_size, preferred_wave_size, patch_points;
} pipeline_wishes;

typedef struct scene_shader {
    place where;
    shale_stage stage;
    const char *path, *entry;
    shader_language language;
    const char *source;  // of a built-in shader
    word_list arguments; // for the compiler: the pass's own, which shader_arguments() completes
    // For Shadertoy:
    const char *tab; // of an export
    bool draws_to_screen;
    shale_resource_shape channels[CHANNEL_COUNT]; // SHALE_SHAPE_NONE if nothing is bound

    spirv_code code;
    pipeline_wishes asks;
    bool is_pruned;       // as in shale_compilation
    const tree *defaults; // the initializers of GLSL's uniforms, by name
    bool is_shadertoy, draws_cube, discards;
    ARRAY(binding_address) addresses; // as the compiler gave them; see link_prepare
    word_list files;
    const char *warnings;
    struct scene_shader
        *same_as; // an earlier one that compiled to the same code, and is used instead
    shale_module *module;
    const shale_entry_point *reflection;
} scene_shader;

// A scene that is only implied has no file to blame.
static inline place place_or_shader(place where, const scene_shader *shader) {
    return where.path ? where : (place){shader->path};
}

// Passes

typedef enum pass_kind { PASS_DRAW, PASS_COMPUTE, PASS_MIPS, PASS_COPY, PASS_ZERO } pass_kind;

typedef struct scene_pipeline {
    place where;
    const char *label;
    const shale_pipeline_desc *desc;
    shale_pipeline *live;
} scene_pipeline;

// A member of a block that is written again for each frame or when a knob turns.
typedef struct uniform_slot {
    char *bytes;
    const shale_member *member;
    size_t source;          // the index of the built-in or the knob
    bool by_columns;        // GLSL indexes a matrix by column first
    const tree *expression; // instead of `source`
} uniform_slot;

static inline bool member_is_numeric(const shale_member *member) {
    return !member->is_array && member->type.kind != SHALE_SCALAR_NONE;
}

static inline bool member_has_shape(const shale_member *member, uint32_t rows, uint32_t columns) {
    return member_is_numeric(member) && member->type.vectors == rows &&
           member->type.components == columns;
}

static inline char *member_scalar(char *bytes, const shale_member *member, uint32_t vector,
                                  uint32_t component) {
    return bytes + (size_t)vector * member->vector_stride +
           (size_t)component * member->component_stride;
}

typedef ARRAY(uniform_slot) slot_list;

// A binding's view gets its image when it is recorded.
typedef struct scene_binding {
    shale_binding binding;
    scene_image *image; // may be NULL
    const shale_resource *resource;
} scene_binding;

// One draw or dispatch, or all the draws of one of a model's materials.
typedef struct scene_call {
    scene_pipeline *pipeline;
    const model_material *material;
    ARRAY(const scene_binding *) bindings;
    char *push_constants;
    uint32_t push_constant_size;
    ARRAY(const shale_member *) pushed;
    ARRAY(shale_buffer_range) vertex_buffers;
    shale_buffer_range index_buffer;
    shale_index_type index_type;
    uint32_t count;
} scene_call;

typedef struct scene_pass {
    const tree *node;
    const char *label;
    pass_kind kind;
    uint32_t repeat;
    bool once;
    scene_shader *shaders[SHALE_STAGE_END];
    ARRAY(scene_call) calls;
    slot_list built_ins;
    bool stores; // a shader writes to a buffer or a storage image
    bool traces_rays;

    uint32_t groups[3];
    scene_image *threads_over; // instead of `groups`: a thread for each of its texels
    scene_buffer *indirect;
    uint32_t indirect_offset, indirect_count, indirect_stride;

    scene_model *model;
    uint32_t *call_of_draw; // for each of the model's draws
    uint32_t instances;
    shale_graphics_state state;
    uint32_t color_count;
    image_use colors[SHALE_MAX_COLOR_TARGETS], resolves[SHALE_MAX_COLOR_TARGETS], depth;
    shale_pass_desc clears;
    bool depth_clear_is_implied; // so a pass that repeats does it once
    shale_viewport viewport;     // from the top left; a width of 0 is the whole target
    shale_scissor scissor;
    ARRAY(scene_image *) copied_before; // the copies that are made for it to read

    image_use from, to; // of a copy; `to` alone for mips
    scene_buffer *zeroed;
} scene_pass;

// The passes that a scene's command list holds.
typedef struct kept_frame {
    size_t first_pass, end;
    bool is_first; // frame 0, which has the passes that run once
    bool is_begun, is_whole;
    bool has_built_ins; // so its passes need updating for each frame
} kept_frame;

struct scene {
    arena *memory;
    shale_device *device;
    const scene_request *request;
    scene_facts facts;
    const char *base;                          // paths are relative to this file
    const tree *variant;                       // may be NULL
    const tree *overrides;                     // the uniforms of the command line
    const tree *camera_node;                   // may be NULL
    word_list first_arguments, last_arguments; // for the compiler, around those of a pass

    resource_table images, samplers, buffers, structures;
    scene_heap heap, sampler_heap;
    ARRAY(scene_image *) all_images; // with those that have no name
    ARRAY(scene_image *) keyboards;
    scene_image *output, *own_depth;
    void *output_texels; // from calloc
    ARRAY(scene_pass) passes;

    // Each of these is made once, however many passes name it.
    map shaders, linked_shaders, models, pipelines, material_images, wrapped;
    map constant_lists, shared_blocks, encoded_values, bindings, idle_uniforms;
    map warned, noted_files, noted_uniforms;
    map taken; // the nodes of `uniforms`, `bind` and `constants` that a shader has claimed
    slot_list knob_slots;
    map knob_numbers;
    word_list declared_names; // of every shader's uniforms

    job_list reading, loading, building;
    ARRAY(scene_model *) all_models;
    ARRAY(scene_shader *) all_shaders;
    ARRAY(scene_pipeline *) all_pipelines;
    ARRAY(shale_buffer *) all_buffers;
    ARRAY(shale_binding) recorded_bindings; // room for those of any call
    shale_commands *commands;
    kept_frame kept;
    uint32_t frames_run; // the number of the last frame that ran, plus 1
};

// implied.c. Paths in the text are as seen from the file `path`.
const char *implied_text(arena *memory, const scene_request *request, const char *path);

// read.c. The top is all that needs no device: the document, size, variant and overrides.
void read_top(scene *self);
tree_pair read_assignment(arena *memory, const char *flag, const char *word); // NAME=VALUE
tree_pair read_define(arena *memory, const char *word);                       // NAME[=VALUE]
void read_document(scene *self);
void resource_enter(scene *self, resource_table *table, scene_resource *resource);
void *resource_find(const resource_table *table, const char *name);
void *resource_require(scene *self, const resource_table *table, const tree *name); // marks it used
scene_image *image_add(scene *self, const char *name, place where);
image_use read_image_use(scene *self, const tree *node, name_list keys);
const char *read_path(scene *self, const tree *node);
void read_shader_arguments(scene *self, const tree *node, word_list *arguments);
shale_compare_op read_compare(scene *self, const tree *node, const char *key,
                              shale_compare_op usual);
shale_format read_format(scene *self, const tree *node);

// read_pass.c
void read_pass(scene *self, const tree *node, scene_pass *pass);
scene_model *request_model(scene *self, const tree *node); // the value of a `mesh`
shale_target_blend blend_mode_named(const char *name);

// scene.c
void scene_warn(scene *self, place where, const char *format, ...) PRINTF_LIKE(3, 4);
void scene_complain(scene *self, place where, const char *what); // fails, unless it is forgiving
void scene_note_file(scene *self, const char *path);
void scene_note_uniform(scene *self, const char *name);

// The value of `key` in the map, or NULL. A value that nothing takes is an error.
const tree *scene_take(scene *self, const tree *node, const char *key);

// shader.c. A stage that the pass does not name gets the built-in shader.
const tree *shader_spec(const tree *node, shale_stage stage); // as a pass names it, or NULL
scene_shader *shader_request(scene *self, const scene_pass *pass, shale_stage stage);
shader_language shader_language_of(const char *path);
void shader_read_shared_arguments(scene *self);
word_list shader_arguments(const scene *self, arena *memory, const scene_shader *shader);
void shader_compile(arena *memory, arena *scratch, void *owner, void *subject); // a job
void shader_load(arena *memory, arena *scratch, void *owner, void *subject);    // the next one
void shaders_create_modules(scene *self);
void shader_create_module(arena *memory, shale_device *device, scene_shader *shader);

// hlsl.c
file_contents hlsl_compile(arena *memory, arena *scratch, scene_shader *shader,
                           word_list arguments);
char *hlsl_preprocess(arena *memory, arena *scratch, scene_shader *shader, text_buffer source,
                      word_list defines);

// glsl.c
bool path_is_glsl(const char *path);
bool glsl_may_be(const char *path, shale_stage stage); // by its extension
file_contents glsl_compile(arena *memory, arena *scratch, scene_shader *shader,
                           word_list arguments);

// Fails with as much of a compiler's messages as an error holds, from the line `first` on.
_Noreturn void fail_with_diagnostics(arena *memory, shale_status status, const char *first);

// glsl_defaults.c. The first marks a source so that the second can read the module made from it.
text_buffer glsl_keep_defaults(arena *memory, const char *source);
const tree *glsl_read_defaults(arena *memory, const scene_shader *shader, spirv_code code);

// link.c
void link_prepare(arena *memory, scene_shader *shader);
binding_address link_original_address(const scene_shader *shader, const shale_resource *resource);
// The stages of `pass` that follow `later` are linked already. It may be NULL.
scene_shader *link_stages(scene *self, const scene_pass *pass, const scene_shader *earlier,
                          scene_shader *later);

// Whether `semantic` is `name` with an index of at least that of `name`; then gives the difference.
bool semantic_offset(const char *semantic, const char *name, uint32_t *offset);

// plan.c
void plan_pass(scene *self, scene_pass *pass);

// vertices.c. Models are built once the shaders of all their passes are known.
void models_build(scene *self);
void plan_vertex_input(scene *self, const scene_pass *pass, scene_call *call,
                       shale_input_state *state);

// history.c. What a pass's shaders read and write is noted before the pass itself.
void note_read(scene_resource *resource);
void note_write(const scene_pass *pass, scene_resource *resource, bool whole);
void note_pass(const scene_pass *pass);

// bind.c
#define BOUND_IMAGE_KEYS "image", "mip", "layer", "format", "sampler"
bool is_material_map(const char *name);
const char *bound_name(arena *memory, const scene_shader *shader, const shale_resource *resource);
void bind_resources(scene *self, scene_pass *pass, scene_call *call, const scene_shader *shader);

// bindless.c
void heaps_read(scene *self);
void reference_write(scene *self, const tree *value, char *bytes); // once the buffers exist

// uniforms.c
bool uniform_is_built_in(const shale_member *member, bool has_model);
void uniforms_fill(scene *self, scene_pass *pass, const scene_call *call,
                   const scene_shader *shader, const shale_resource *block, char *bytes);
shale_buffer *uniforms_buffer(scene *self, scene_pass *pass, const scene_call *call,
                              const scene_shader *shader, const shale_resource *block);

// built_ins.c
name_list built_in_names(void); // those that a member gets by its name
bool built_in_suits(const shale_member *member);
bool is_expression(const tree *value);
void slot_write(arena *memory, const uniform_slot *slot, const double *values); // by rows
// Returns false if no built-in has that name.
bool slot_take_built_in(scene *self, scene_pass *pass, uniform_slot slot, const char *name,
                        place where);
// Returns how many of a vector's components the slot's expression fills.
uint32_t slot_take_expression(scene *self, scene_pass *pass, uniform_slot slot, bool may_be_short);
void built_ins_update(const scene *self, const scene_pass *pass, const scene_moment *moment,
                      const uint32_t size[2], uint32_t iteration);

// resources.c
shale_buffer *buffer_wrap(scene *self, const char *label, void *bytes, size_t size);
shale_format format_of_type(shale_numeric_type type);
void buffers_create(scene *self);
shale_resource_shape image_find_shape(scene *self, scene_image *image);
void images_request_files(scene *self);
void images_create_blank(scene *self, bool only_scaled);
void image_use_size(const image_use *use, uint32_t size[3]);

// depth.c. Sees to it that no depth test meets an image that nothing has set.
void depth_plan_clears(scene *self);

// number_types.c. Integers and floats must agree between a shader and a format.
bool format_holds_integers(shale_format format);
void check_number_types(const scene *self, const scene_pass *pass);

// inputs.c. Fails or warns if the shader makes use of the input. With the shader's `pass`, a value
// that ends where nothing reads it is no use.
void complain_unfed(scene *self, const scene_shader *shader, const shale_stage_variable *input,
                    const scene_pass *pass, place where, bool is_made_up);
bool input_is_read(arena *memory, const scene_shader *shader, const shale_stage_variable *input,
                   const scene_pass *pass);
bool uniform_is_read(arena *memory, const scene_shader *shader, const shale_resource *block,
                     const shale_member *member, const scene_pass *pass);

// frame.c
image_use pass_sizing_image(const scene *self, const scene_pass *pass); // gives its `resolution`
void frame_check(scene *self);
void frame_forget(scene *self); // empties the command list
