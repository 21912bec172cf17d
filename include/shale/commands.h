// Command lists: work that is recorded once and submitted any number of times.
//
// A list has no state that is bound: each draw or dispatch names all that it uses. It refers to
// buffers and images, so a submission sees what they hold at that time. Recording checks each
// command but returns nothing. After a mistake the list ignores further commands, and
// shale_commands_check and shale_commands_submit report the mistake.
#ifndef SHALE_COMMANDS_H
#define SHALE_COMMANDS_H

#include <shale/pipeline.h>
#include <shale/resource.h>
#include <shale/sampler.h>
#include <shale/structure.h>

typedef struct shale_commands shale_commands;

// Makes an empty list, for the device's objects.
SHALE_API shale_status shale_commands_create(shale_device *device, shale_commands **commands,
                                             shale_error *error);

// No other thread may be recording or submitting the list.
SHALE_API void shale_commands_destroy(shale_commands *commands);

// Empties the list, and forgets its mistake.
SHALE_API void shale_commands_reset(shale_commands *commands);

// Reports the first mistake in what has been recorded.
SHALE_API shale_status shale_commands_check(const shale_commands *commands, shale_error *error);

// Runs the commands in order, and returns when they have ended. If one fails, as a shader that
// loops for ever does, the rest do not run.
SHALE_API shale_status shale_commands_submit(shale_commands *commands, shale_error *error);

// May be called from any thread, even during a submission, which then ends soon with
// SHALE_CANCELLED and its work partly done. So does every later one, until the list is reset.
SHALE_API void shale_commands_cancel(shale_commands *commands);

// Shaders' resources

// As a binding's `set`, these name HLSL's descriptor heaps, wherever each shader has them. Its
// `element` is then the index, and a shader that takes it for what it cannot be reads zeros.
#define SHALE_RESOURCE_HEAP 0xFFFFFFFFu
#define SHALE_SAMPLER_HEAP 0xFFFFFFFEu
#define SHALE_COUNTER_HEAP 0xFFFFFFFDu // a buffer's counter has the buffer's index

// The heap that the resource is a shader's view of, or else 0.
SHALE_API uint32_t shale_resource_heap(const shale_resource *resource);

// One descriptor. The shader's declaration decides which of the fields are read.
typedef struct shale_binding {
    uint32_t set, binding;
    uint32_t element;           // in an array of descriptors
    shale_buffer_range buffer;  // for a uniform, storage or texel buffer
    shale_format texel_format;  // for a texel buffer
    shale_view view;            // for a sampled or storage image, or a combined one
    shale_sampler_desc sampler; // for a sampler, or a combined image and sampler
    shale_structure *structure; // for an acceleration structure: one of instances
    uint64_t reserved[1];
} shale_binding;

// Every set and binding that the shaders use must be here; others are ignored. Elements of an
// array may be left out: they read as zeros. So do bytes past the end of a buffer or of the push
// constants, and writes there are dropped.
typedef struct shale_arguments {
    const shale_binding *bindings;
    uint32_t binding_count;
    const void *push_constants; // shared by all stages
    uint32_t push_constant_size;
} shale_arguments;

// Compute

typedef struct shale_dispatch_desc {
    shale_pipeline *pipeline;
    shale_arguments arguments;
    uint32_t groups[3]; // with a zero along any axis, nothing runs
    // Instead of `groups`: where three uint32_t will be when the command runs.
    shale_buffer_range indirect;
    uint64_t reserved[4];
} shale_dispatch_desc;

// Runs a compute shader. This, like every command but a draw, must be outside a pass.
SHALE_API void shale_dispatch(shale_commands *commands, const shale_dispatch_desc *desc);

// Passes and draws

// The member that is read depends on the format: `f32` for all but integer formats.
typedef union shale_color {
    float f32[4];
    int32_t i32[4];
    uint32_t u32[4];
} shale_color;

typedef struct shale_color_target {
    shale_view view; // without an image, the shader's output at this location goes nowhere
    bool clear;      // otherwise the target keeps what it holds
    shale_color clear_color;
    shale_view resolve; // optional: receives the average of the samples when the pass ends
    uint64_t reserved[2];
} shale_color_target;

typedef struct shale_depth_target {
    shale_view view; // optional; holds depth, stencil or both
    bool clear_depth, clear_stencil;
    float depth;
    uint8_t stencil;
    uint64_t reserved[12];
} shale_depth_target;

typedef struct shale_pass_desc {
    const char *label;
    shale_color_target colors[SHALE_MAX_COLOR_TARGETS];
    shale_depth_target depth;
    // The area that is drawn to and cleared, from the top left. These default to the most that
    // every target has; without targets, `size` must be given.
    uint32_t size[2], layers;
    uint32_t samples; // default: that of the targets, or 1
    // Instead of `layers`: each draw runs for each of so many layers, up to 32, with that layer's
    // number as its ViewIndex, which is SV_ViewID.
    uint64_t views;
    uint64_t reserved[3];
} shale_pass_desc;

// Names the targets of the draws that follow, and clears those that ask. Passes do not nest.
SHALE_API void shale_begin_pass(shale_commands *commands, const shale_pass_desc *desc);

// Ends the pass, and resolves the targets that ask.
SHALE_API void shale_end_pass(shale_commands *commands);

// What an indirect draw reads, without and with indices. These are Vulkan's layouts.
typedef struct shale_indirect_draw {
    uint32_t count, instances, first, first_instance;
} shale_indirect_draw;

typedef struct shale_indirect_indexed_draw {
    uint32_t count, instances, first;
    int32_t base_vertex;
    uint32_t first_instance;
} shale_indirect_indexed_draw;

typedef struct shale_draw_desc {
    shale_pipeline *pipeline;
    shale_arguments arguments;
    shale_buffer_range vertex_buffers[SHALE_MAX_VERTEX_BUFFERS];
    shale_buffer_range index_buffer; // optional
    shale_index_type index_type;

    uint32_t count, first; // of vertices, or of indices if there is an index buffer
    int32_t base_vertex;   // is added to each index
    uint32_t instances;    // default 1
    uint32_t first_instance;

    // Instead of those five: where the draws will be when the command runs.
    shale_buffer_range indirect;
    uint32_t indirect_count;  // default 1
    uint32_t indirect_stride; // default: no gaps

    // A primitive uses the pair that its ViewportIndex names, which is 0 unless a shader sets it.
    shale_viewport viewports[SHALE_MAX_VIEWPORTS];
    shale_scissor scissors[SHALE_MAX_VIEWPORTS];

    // With a mesh shader, in place of the buffers and numbers of vertices: the workgroups of the
    // pipeline's first stage. An indirect draw then reads three uint32_t, as a dispatch does.
    uint32_t groups[3];
    uint64_t reserved[6];
} shale_draw_desc;

// Draws into the targets of the pass that has begun.
SHALE_API void shale_draw(shale_commands *commands, const shale_draw_desc *desc);

// Acceleration structures

// Builds it again, from what its buffers hold when the command runs. One of instances must be built
// or updated after any of its instances' structures is.
SHALE_API void shale_build_structure(shale_commands *commands, shale_structure *structure);

// Likewise, but keeps its tree. That is quicker, and rays hit the same things, though they are
// slower if those have moved far. On a Vulkan device, no primitive may gain or lose a NaN.
SHALE_API void shale_update_structure(shale_commands *commands, shale_structure *structure);

// Transfers. A source and a destination must not overlap.

// Sets every 32-bit word of the range, whose offset and size must be multiples of 4.
SHALE_API void shale_fill_buffer(shale_commands *commands, const shale_buffer_range *range,
                                 uint32_t word);

// Copies all of `from` to the start of `to`.
SHALE_API void shale_copy_buffer(shale_commands *commands, const shale_buffer_range *from,
                                 const shale_buffer_range *to);

// Fills the region, which has one sample, from texels that lie as shale_region_bytes describes.
SHALE_API void shale_copy_buffer_to_image(shale_commands *commands, const shale_buffer_range *from,
                                          const shale_region *to);

// The reverse of shale_copy_buffer_to_image.
SHALE_API void shale_copy_image_to_buffer(shale_commands *commands, const shale_region *from,
                                          const shale_buffer_range *to);

// Copies all of `from`, unconverted, to the start of `to`. The texels or blocks of the two formats
// must be of one size, and the images must have the same number of samples.
SHALE_API void shale_copy_image(shale_commands *commands, const shale_region *from,
                                const shale_region *to);

typedef struct shale_blit_desc {
    shale_region from, to;
    shale_filter filter; // integers and depth always take the nearest texel
    bool flip[3];        // mirrors along x, y or z
    uint64_t reserved[2];
} shale_blit_desc;

// Stretches one region over another with as many layers, converting between their formats.
// Integers convert only to integers. Depth converts to the red of a color, but not back.
SHALE_API void shale_blit_image(shale_commands *commands, const shale_blit_desc *desc);

// Sets every sample in the region. Depth is taken from f32[0], and stencil from u32[1].
SHALE_API void shale_clear_image(shale_commands *commands, const shale_region *region,
                                 const shale_color *value);

// Writes the average of the samples of each texel of `from` to the start of `to`, which has the
// same format and one sample.
SHALE_API void shale_resolve_image(shale_commands *commands, const shale_region *from,
                                   const shale_region *to);

// Fills every level after the first from the one before it, with a box filter that weighs by area.
SHALE_API void shale_generate_mips(shale_commands *commands, shale_image *image);

#endif
