// All the fixed-function state, which is dynamic inside the driver.
//
// A pipeline has one of these as its defaults, and a command buffer has one that vkCmdSet* changes.
// A draw takes from the second the fields that its pipeline calls dynamic.
#pragma once

#include "driver/resources.h"

typedef struct draw_regions {
    shale_viewport viewports[SHALE_MAX_VIEWPORTS];
    shale_scissor scissors[SHALE_MAX_VIEWPORTS];
} draw_regions;

typedef enum depth_clip { CLIP_UNLESS_CLAMPED, CLIP_ALWAYS, CLIP_NEVER } depth_clip;

typedef struct graphics_state {
    draw_state block; // but for what follows, which state_block merges in
    uint32_t strides[SHALE_MAX_VERTEX_BUFFERS];
    bool has_depth_bias;
    depth_clip clip;
    bool blends[SHALE_MAX_COLOR_TARGETS];
    uint8_t disabled_channels[SHALE_MAX_COLOR_TARGETS];
    uint8_t unwritten_colors;    // a bit for each attachment
    bool has_depth, has_stencil; // in the pass
    uint32_t samples;
    VkSampleCountFlags shaded_counts; // the numbers of samples at which each is shaded
    draw_regions regions;
} graphics_state;

// The attachments that a pipeline will draw to.
typedef struct attachment_kinds {
    bool has_colors, has_depth, has_stencil;
} attachment_kinds;

// The parts of a pipeline that libraries can hold, with Vulkan's bits.
typedef uint32_t pipeline_parts;
enum { PART_INPUT = 1, PART_GEOMETRY = 2, PART_FRAGMENT = 4, PART_OUTPUT = 8, ALL_PARTS = 15 };

// A set of the fields that can be dynamic.
typedef uint64_t dynamic_fields;

dynamic_fields fields_of(VkDynamicState state);
dynamic_fields fields_in(pipeline_parts parts);

// Adds the given parts of `info` to a state that has none of them. `dynamic` is for all its parts.
void state_from_pipeline(graphics_state *state, VkDevice device,
                         const VkGraphicsPipelineCreateInfo *info, pipeline_parts parts,
                         attachment_kinds attachments, dynamic_fields dynamic);
void state_add_parts(graphics_state *to, const graphics_state *from);
void state_copy_fields(graphics_state *to, const graphics_state *from, dynamic_fields fields);
void state_block(const graphics_state *state, draw_state *block);

// What pipelines and commands both set.
void state_set_topology(graphics_state *state, VkPrimitiveTopology topology);
void state_set_viewports(graphics_state *state, uint32_t first, uint32_t count,
                         const VkViewport *viewports);
void state_set_scissors(graphics_state *state, uint32_t first, uint32_t count,
                        const VkRect2D *scissors);
void state_set_attribute(graphics_state *state,
                         const VkVertexInputAttributeDescription2EXT *attribute,
                         const VkVertexInputBindingDescription2EXT *binding);
void state_set_color_writes(graphics_state *state, uint32_t count, const VkBool32 *enables);
void state_set_equation(graphics_state *state, uint32_t target, VkColorBlendEquationEXT equation);
void state_set_sample_locations(graphics_state *state, const VkSampleLocationsInfoEXT *info);
void state_set_shading_rate(graphics_state *state, VkExtent2D size,
                            const VkFragmentShadingRateCombinerOpKHR combiners[2]);
void stencil_set_operations(shale_stencil_face *face, VkStencilOp on_fail, VkStencilOp on_pass,
                            VkStencilOp on_depth_fail, VkCompareOp compare);
