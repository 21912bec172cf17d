// From Vulkan's descriptions of state to the engine's block. Most enumerations are the same in
// both.
#include "driver/graphics_state.h"

#include "raster/shading_rate.h"

#define SPAN(part, state, first, last)                                             \
    {                                                                              \
        PART_##part, VK_DYNAMIC_STATE_##state, offsetof(graphics_state, first),    \
            offsetof(graphics_state, last) + sizeof(((graphics_state *)0)->last) - \
                offsetof(graphics_state, first)                                    \
    }
#define MEMBER(part, state, member) SPAN(part, state, member, member)
#define BOTH_FACES(part, state, first, last)                                \
    SPAN(part, state, block.stencil.front.first, block.stencil.front.last), \
        SPAN(part, state, block.stencil.back.first, block.stencil.back.last)

static const struct {
    pipeline_parts part;
    VkDynamicState state;
    size_t offset, size;
} FIELDS[] = {
    MEMBER(INPUT, PRIMITIVE_TOPOLOGY, block.input.topology),
    MEMBER(INPUT, VERTEX_INPUT_BINDING_STRIDE, strides),
    MEMBER(INPUT, PRIMITIVE_RESTART_ENABLE, block.input.primitive_restart),
    MEMBER(INPUT, VERTEX_INPUT_EXT, block.input.attributes),
    MEMBER(INPUT, VERTEX_INPUT_EXT, strides),

    MEMBER(GEOMETRY, VIEWPORT, regions.viewports),
    MEMBER(GEOMETRY, SCISSOR, regions.scissors),
    MEMBER(GEOMETRY, LINE_WIDTH, block.raster.line_width),
    MEMBER(GEOMETRY, DEPTH_BIAS, block.raster.depth_bias),
    MEMBER(GEOMETRY, CULL_MODE, block.raster.cull),
    MEMBER(GEOMETRY, FRONT_FACE, block.raster.front),
    MEMBER(GEOMETRY, RASTERIZER_DISCARD_ENABLE, block.raster.discard),
    MEMBER(GEOMETRY, DEPTH_BIAS_ENABLE, has_depth_bias),
    MEMBER(GEOMETRY, PATCH_CONTROL_POINTS_EXT, block.input.patch_points),
    SPAN(GEOMETRY, LINE_STIPPLE_EXT, block.line.stipple_factor, block.line.stipple_pattern),
    MEMBER(GEOMETRY, TESSELLATION_DOMAIN_ORIGIN_EXT, block.domain_from_bottom),
    MEMBER(GEOMETRY, DEPTH_CLAMP_ENABLE_EXT, block.raster.depth_clamp),
    MEMBER(GEOMETRY, DEPTH_CLIP_ENABLE_EXT, clip),
    MEMBER(GEOMETRY, DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, block.depth_from_minus_one),
    MEMBER(GEOMETRY, POLYGON_MODE_EXT, block.raster.polygon_mode),
    MEMBER(GEOMETRY, RASTERIZATION_STREAM_EXT, block.rasterized_stream),
    MEMBER(GEOMETRY, PROVOKING_VERTEX_MODE_EXT, block.last_vertex_provokes),
    MEMBER(GEOMETRY, LINE_RASTERIZATION_MODE_EXT, block.line.mode),
    MEMBER(GEOMETRY, LINE_STIPPLE_ENABLE_EXT, block.line.is_stippled),
    MEMBER(GEOMETRY, CONSERVATIVE_RASTERIZATION_MODE_EXT, block.conservative),
    MEMBER(GEOMETRY, EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT, block.extra_overestimation),
    MEMBER(GEOMETRY, FRAGMENT_SHADING_RATE_KHR, block.coarse),

    SPAN(FRAGMENT, DEPTH_BOUNDS, block.depth.min_bound, block.depth.max_bound),
    BOTH_FACES(FRAGMENT, STENCIL_COMPARE_MASK, ignored_bits, ignored_bits),
    BOTH_FACES(FRAGMENT, STENCIL_WRITE_MASK, protected_bits, protected_bits),
    BOTH_FACES(FRAGMENT, STENCIL_REFERENCE, reference, reference),
    BOTH_FACES(FRAGMENT, STENCIL_OP, compare, on_pass),
    MEMBER(FRAGMENT, DEPTH_TEST_ENABLE, block.depth.test),
    MEMBER(FRAGMENT, DEPTH_WRITE_ENABLE, block.depth.write),
    MEMBER(FRAGMENT, DEPTH_COMPARE_OP, block.depth.compare),
    MEMBER(FRAGMENT, DEPTH_BOUNDS_TEST_ENABLE, block.depth.bounds_test),
    MEMBER(FRAGMENT, STENCIL_TEST_ENABLE, block.stencil.test),
    MEMBER(FRAGMENT, FRAGMENT_SHADING_RATE_KHR, block.coarse),

    MEMBER(OUTPUT, BLEND_CONSTANTS, block.blend.constant),
    MEMBER(OUTPUT, LOGIC_OP_EXT, block.logic.op),
    MEMBER(OUTPUT, COLOR_WRITE_ENABLE_EXT, unwritten_colors),
    MEMBER(OUTPUT, RASTERIZATION_SAMPLES_EXT, samples),
    MEMBER(OUTPUT, SAMPLE_MASK_EXT, block.multisample.disabled_samples),
    MEMBER(OUTPUT, SAMPLE_LOCATIONS_EXT, block.locations.places),
    MEMBER(OUTPUT, SAMPLE_LOCATIONS_ENABLE_EXT, block.locations.enable),
    MEMBER(OUTPUT, ALPHA_TO_COVERAGE_ENABLE_EXT, block.multisample.alpha_to_coverage),
    MEMBER(OUTPUT, ALPHA_TO_ONE_ENABLE_EXT, block.multisample.alpha_to_one),
    MEMBER(OUTPUT, LOGIC_OP_ENABLE_EXT, block.logic.enable),
    MEMBER(OUTPUT, COLOR_BLEND_ENABLE_EXT, blends),
    MEMBER(OUTPUT, COLOR_BLEND_EQUATION_EXT, block.blend.targets),
    MEMBER(OUTPUT, COLOR_WRITE_MASK_EXT, disabled_channels),
};

_Static_assert(COUNT_OF(FIELDS) <= 8 * sizeof(dynamic_fields), "each field needs a bit");

dynamic_fields fields_of(VkDynamicState state) {
    // Viewports past the count may not be used, so it need not be kept.
    if (state == VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT ||
        state == VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT)
        state = state == VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT ? VK_DYNAMIC_STATE_VIEWPORT
                                                              : VK_DYNAMIC_STATE_SCISSOR;
    dynamic_fields fields = 0;
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        fields |= (dynamic_fields)(FIELDS[i].state == state) << i;
    return fields;
}

dynamic_fields fields_in(pipeline_parts parts) {
    dynamic_fields fields = 0;
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        fields |= (dynamic_fields)((FIELDS[i].part & parts) != 0) << i;
    return fields;
}

// A state is zeros outside the parts that it has.
void state_add_parts(graphics_state *to, const graphics_state *from) {
    for (size_t i = 0; i < sizeof *to; i++)
        ((uint8_t *)to)[i] |= ((const uint8_t *)from)[i];
}

void state_copy_fields(graphics_state *to, const graphics_state *from, dynamic_fields fields) {
    while (fields) {
        uint32_t i = take_lowest(&fields);
        memcpy((char *)to + FIELDS[i].offset, (const char *)from + FIELDS[i].offset,
               FIELDS[i].size);
    }
}

void state_block(const graphics_state *state, draw_state *block) {
    memcpy(block, &state->block, sizeof *block);
    for (int i = 0; i < SHALE_MAX_VERTEX_ATTRIBUTES; i++)
        block->input.attributes[i].stride = state->strides[block->input.attributes[i].buffer];
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        block->blend.targets[i].enable = state->blends[i];
        block->blend.targets[i].disabled_channels =
            state->unwritten_colors >> i & 1 ? ALL_CHANNELS : state->disabled_channels[i];
    }
    block->skips_depth_clip =
        state->clip == CLIP_UNLESS_CLAMPED ? block->raster.depth_clamp : state->clip == CLIP_NEVER;
    block->multisample.sample_shading = state->shaded_counts & state->samples;
    if (state->shaded_counts)
        block->coarse = (rate_state){0};
    // Vulkan allows Bresenham's too, but programs count on a line's ends being where they say.
    if (block->line.mode == LINE_DEFAULT)
        block->line.mode = LINE_PARALLELOGRAM;
    if (!state->has_depth_bias)
        block->raster.depth_bias = (shale_depth_bias){0};
    block->depth.test &= state->has_depth;
    block->depth.bounds_test &= state->has_depth;
    block->stencil.test &= state->has_stencil;
}

void state_set_topology(graphics_state *state, VkPrimitiveTopology topology) {
#define SAME(name) [VK_PRIMITIVE_TOPOLOGY_##name] = SHALE_TOPOLOGY_##name
    static const shale_topology topologies[] = {
        SAME(POINT_LIST),
        SAME(LINE_LIST),
        SAME(LINE_STRIP),
        SAME(TRIANGLE_LIST),
        SAME(TRIANGLE_STRIP),
        SAME(TRIANGLE_FAN),
        SAME(LINE_LIST_WITH_ADJACENCY),
        SAME(LINE_STRIP_WITH_ADJACENCY),
        SAME(TRIANGLE_LIST_WITH_ADJACENCY),
        SAME(TRIANGLE_STRIP_WITH_ADJACENCY),
        SAME(PATCH_LIST),
    };
#undef SAME
    // A pipeline whose topology is dynamic may give anything.
    state->block.input.topology =
        (size_t)topology < COUNT_OF(topologies) ? topologies[topology] : 0;
}

void state_set_viewports(graphics_state *state, uint32_t first, uint32_t count,
                         const VkViewport *viewports) {
    _Static_assert(sizeof(shale_viewport) == sizeof(VkViewport), "they have the same members");
    memcpy(&state->regions.viewports[first], viewports, count * sizeof *viewports);
}

void state_set_scissors(graphics_state *state, uint32_t first, uint32_t count,
                        const VkRect2D *scissors) {
    for (uint32_t i = 0; i < count; i++)
        state->regions.scissors[first + i] =
            (shale_scissor){true, scissors[i].offset.x, scissors[i].offset.y,
                            scissors[i].extent.width, scissors[i].extent.height};
}

// Vulkan takes an attribute's sRGB channels as they are, with no curve.
static shale_format attribute_format(VkFormat number) {
    const int srgb_to_unorm = VK_FORMAT_R8_UNORM - VK_FORMAT_R8_SRGB; // the same in each family
    const shale_format_info *format = shale_format_describe(format_from_vulkan(number));
    bool is_srgb = format && format->channels[0].type == SHALE_CHANNEL_SRGB;
    return format_from_vulkan(is_srgb ? number + srgb_to_unorm : number);
}

void state_set_attribute(graphics_state *state,
                         const VkVertexInputAttributeDescription2EXT *attribute,
                         const VkVertexInputBindingDescription2EXT *binding) {
    state->strides[binding->binding] = binding->stride;
    state->block.input.attributes[attribute->location] = (vertex_attribute){
        .format = attribute_format(attribute->format),
        .offset = attribute->offset,
        .divisor = binding->divisor,
        .buffer = (uint8_t)binding->binding,
        .per_instance = binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE,
    };
}

void state_set_color_writes(graphics_state *state, uint32_t count, const VkBool32 *enables) {
    state->unwritten_colors = 0;
    for (uint32_t i = 0; i < count; i++)
        state->unwritten_colors |= !enables[i] << i;
}

static shale_blend_equation blend_equation(VkBlendFactor source, VkBlendFactor destination,
                                           VkBlendOp op) {
    return (shale_blend_equation){(shale_blend_factor)source, (shale_blend_factor)destination,
                                  (shale_blend_op)op};
}

void state_set_equation(graphics_state *state, uint32_t target, VkColorBlendEquationEXT equation) {
    shale_target_blend *blend = &state->block.blend.targets[target];
    blend->color = blend_equation(equation.srcColorBlendFactor, equation.dstColorBlendFactor,
                                  equation.colorBlendOp);
    blend->alpha = blend_equation(equation.srcAlphaBlendFactor, equation.dstAlphaBlendFactor,
                                  equation.alphaBlendOp);
}

// NaN gives 0.
static uint8_t step_on_grid(float place) {
    float steps = place * SAMPLE_GRID_STEPS + 0.5f;
    return steps > 0 ? (uint8_t)MIN(steps, SAMPLE_GRID_STEPS - 1) : 0;
}

void state_set_sample_locations(graphics_state *state, const VkSampleLocationsInfoEXT *info) {
    uint8_t(*places)[2] = state->block.locations.places;
    for (uint32_t i = 0; i < MIN(info->sampleLocationsCount, SHALE_MAX_SAMPLES); i++) {
        places[i][0] = step_on_grid(info->pSampleLocations[i].x);
        places[i][1] = step_on_grid(info->pSampleLocations[i].y);
    }
}

void state_set_shading_rate(graphics_state *state, VkExtent2D size,
                            const VkFragmentShadingRateCombinerOpKHR combiners[2]) {
    state->block.coarse =
        (rate_state){rate_of_size(size.width, size.height), (shale_rate_combiner)combiners[0],
                     (shale_rate_combiner)combiners[1]};
}

void stencil_set_operations(shale_stencil_face *face, VkStencilOp on_fail, VkStencilOp on_pass,
                            VkStencilOp on_depth_fail, VkCompareOp compare) {
    face->compare = compare_op_of(compare);
    face->on_fail = (shale_stencil_op)on_fail;
    face->on_depth_fail = (shale_stencil_op)on_depth_fail;
    face->on_pass = (shale_stencil_op)on_pass;
}

// A pipeline's defaults

static VkVertexInputBindingDescription2EXT
find_binding(const VkPipelineVertexInputStateCreateInfo *info, uint32_t number) {
    const VkPipelineVertexInputDivisorStateCreateInfoEXT *divisors =
        FIND(VkPipelineVertexInputDivisorStateCreateInfoEXT, info);
    const VkVertexInputBindingDescription *binding = info->pVertexBindingDescriptions;
    while (binding->binding != number)
        binding++;
    uint32_t divisor = 1;
    for (uint32_t i = 0; divisors && i < divisors->vertexBindingDivisorCount; i++)
        if (divisors->pVertexBindingDivisors[i].binding == number)
            divisor = divisors->pVertexBindingDivisors[i].divisor;
    return TYPED(VkVertexInputBindingDescription2EXT, number, binding->stride, binding->inputRate,
                 divisor);
}

static void read_vertex_input(graphics_state *state,
                              const VkPipelineVertexInputStateCreateInfo *info) {
    for (uint32_t i = 0; i < info->vertexAttributeDescriptionCount; i++) {
        const VkVertexInputAttributeDescription *given = &info->pVertexAttributeDescriptions[i];
        VkVertexInputBindingDescription2EXT binding = find_binding(info, given->binding);
        state_set_attribute(state,
                            &TYPED(VkVertexInputAttributeDescription2EXT, given->location,
                                   given->binding, given->format, given->offset),
                            &binding);
    }
}

static void read_tessellation(draw_state *block,
                              const VkPipelineTessellationStateCreateInfo *info) {
    const VkPipelineTessellationDomainOriginStateCreateInfo *domain =
        FIND(VkPipelineTessellationDomainOriginStateCreateInfo, info);
    block->input.patch_points = info->patchControlPoints;
    block->domain_from_bottom =
        domain && domain->domainOrigin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
}

static void read_rasterization(graphics_state *state,
                               const VkPipelineRasterizationStateCreateInfo *info) {
    const VkPipelineRasterizationDepthClipStateCreateInfoEXT *clip =
        FIND(VkPipelineRasterizationDepthClipStateCreateInfoEXT, info);
    const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT *provoking =
        FIND(VkPipelineRasterizationProvokingVertexStateCreateInfoEXT, info);
    const VkPipelineRasterizationLineStateCreateInfoEXT *line =
        FIND(VkPipelineRasterizationLineStateCreateInfoEXT, info);
    const VkPipelineRasterizationStateStreamCreateInfoEXT *stream =
        FIND(VkPipelineRasterizationStateStreamCreateInfoEXT, info);
    const VkPipelineRasterizationConservativeStateCreateInfoEXT *conservative =
        FIND(VkPipelineRasterizationConservativeStateCreateInfoEXT, info);
    draw_state *block = &state->block;
    block->raster = (shale_raster_state){
        (shale_cull_mode)info->cullMode,
        (shale_front_face)info->frontFace,
        (shale_polygon_mode)info->polygonMode,
        info->lineWidth,
        info->rasterizerDiscardEnable,
        info->depthClampEnable,
        {info->depthBiasConstantFactor, info->depthBiasSlopeFactor, info->depthBiasClamp},
    };
    state->has_depth_bias = info->depthBiasEnable;
    if (clip)
        state->clip = clip->depthClipEnable ? CLIP_ALWAYS : CLIP_NEVER;
    block->last_vertex_provokes =
        provoking && provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
    block->rasterized_stream = stream ? (uint8_t)stream->rasterizationStream : 0;
    if (conservative) {
        block->conservative = (shale_conservative_mode)conservative->conservativeRasterizationMode;
        block->extra_overestimation = conservative->extraPrimitiveOverestimationSize;
    }
    if (line)
        block->line = (line_state){(line_mode)line->lineRasterizationMode, line->stippledLineEnable,
                                   line->lineStippleFactor, line->lineStipplePattern};
}

static void read_viewports(graphics_state *state, const VkPipelineViewportStateCreateInfo *info,
                           dynamic_fields dynamic) {
    const VkPipelineViewportDepthClipControlCreateInfoEXT *control =
        FIND(VkPipelineViewportDepthClipControlCreateInfoEXT, info);
    state->block.depth_from_minus_one = control && control->negativeOneToOne;
    if (!(dynamic & fields_of(VK_DYNAMIC_STATE_VIEWPORT)))
        state_set_viewports(state, 0, info->viewportCount, info->pViewports);
    if (!(dynamic & fields_of(VK_DYNAMIC_STATE_SCISSOR)))
        state_set_scissors(state, 0, info->scissorCount, info->pScissors);
}

// Any share above one sample's is met by shading them all. Even a lesser one ends coarse shading.
static void read_sample_shading(graphics_state *state,
                                const VkPipelineMultisampleStateCreateInfo *info) {
    for (uint32_t count = 1; info->sampleShadingEnable && count <= VK_SAMPLE_COUNT_64_BIT;
         count *= 2)
        if (count == 1 || info->minSampleShading * (float)count > 1)
            state->shaded_counts |= count;
}

static void read_sample_locations(graphics_state *state,
                                  const VkPipelineMultisampleStateCreateInfo *info,
                                  dynamic_fields dynamic) {
    const VkPipelineSampleLocationsStateCreateInfoEXT *given =
        FIND(VkPipelineSampleLocationsStateCreateInfoEXT, info);
    if (!given)
        return;
    state->block.locations.enable = given->sampleLocationsEnable;
    bool may_be_used = given->sampleLocationsEnable ||
                       dynamic & fields_of(VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_ENABLE_EXT);
    if (may_be_used && !(dynamic & fields_of(VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT)))
        state_set_sample_locations(state, &given->sampleLocationsInfo);
}

static void read_multisample(graphics_state *state,
                             const VkPipelineMultisampleStateCreateInfo *info,
                             dynamic_fields dynamic) {
    bool has_mask = !(dynamic & fields_of(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT)) && info->pSampleMask;
    state->samples = info->rasterizationSamples;
    state->block.multisample = (shale_multisample_state){
        .disabled_samples = has_mask ? ~*info->pSampleMask : 0,
        .alpha_to_coverage = info->alphaToCoverageEnable,
        .alpha_to_one = info->alphaToOneEnable,
    };
    read_sample_shading(state, info);
    read_sample_locations(state, info, dynamic);
}

static shale_stencil_face stencil_face(const VkStencilOpState *given) {
    shale_stencil_face face = {.reference = (uint8_t)given->reference,
                               .ignored_bits = (uint8_t)~given->compareMask,
                               .protected_bits = (uint8_t)~given->writeMask};
    stencil_set_operations(&face, given->failOp, given->passOp, given->depthFailOp,
                           given->compareOp);
    return face;
}

static void read_depth_stencil(draw_state *block,
                               const VkPipelineDepthStencilStateCreateInfo *info) {
    block->depth = (shale_depth_state){
        info->depthTestEnable,       info->depthWriteEnable, compare_op_of(info->depthCompareOp),
        info->depthBoundsTestEnable, info->minDepthBounds,   info->maxDepthBounds};
    block->stencil = (shale_stencil_state){info->stencilTestEnable, stencil_face(&info->front),
                                           stencil_face(&info->back)};
}

static void read_blending(graphics_state *state, const VkPipelineColorBlendStateCreateInfo *info,
                          dynamic_fields dynamic) {
    const VkPipelineColorWriteCreateInfoEXT *writes = FIND(VkPipelineColorWriteCreateInfoEXT, info);
    const dynamic_fields of_targets = fields_of(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) |
                                      fields_of(VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) |
                                      fields_of(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT);
    for (uint32_t i = 0; of_targets & ~dynamic && i < info->attachmentCount; i++) {
        const VkPipelineColorBlendAttachmentState *given = &info->pAttachments[i];
        state->blends[i] = given->blendEnable;
        state->disabled_channels[i] = ~given->colorWriteMask & ALL_CHANNELS;
        state_set_equation(
            state, i,
            (VkColorBlendEquationEXT){given->srcColorBlendFactor, given->dstColorBlendFactor,
                                      given->colorBlendOp, given->srcAlphaBlendFactor,
                                      given->dstAlphaBlendFactor, given->alphaBlendOp});
    }
    memcpy(state->block.blend.constant, info->blendConstants, sizeof info->blendConstants);
    state->block.logic = (logic_state){info->logicOpEnable, (uint8_t)info->logicOp};
    if (writes && !(dynamic & fields_of(VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT)))
        state_set_color_writes(state, writes->attachmentCount, writes->pColorWriteEnables);
}

static bool names_stage(const VkGraphicsPipelineCreateInfo *info, VkShaderStageFlagBits stage) {
    for (uint32_t i = 0; i < info->stageCount; i++)
        if (info->pStages[i].stage == stage)
            return true;
    return false;
}

static void read_input_part(graphics_state *state, const VkGraphicsPipelineCreateInfo *info,
                            dynamic_fields dynamic) {
    if ((dynamic & fields_of(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)) == 0 && info->pVertexInputState)
        read_vertex_input(state, info->pVertexInputState);
    if (info->pInputAssemblyState) {
        state_set_topology(state, info->pInputAssemblyState->topology);
        state->block.input.primitive_restart = info->pInputAssemblyState->primitiveRestartEnable;
    }
}

static bool always_discards(const graphics_state *state, dynamic_fields dynamic) {
    return state->block.raster.discard &&
           !(dynamic & fields_of(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE));
}

static void read_geometry_part(graphics_state *state, const VkGraphicsPipelineCreateInfo *info,
                               dynamic_fields dynamic) {
    if (names_stage(info, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) && info->pTessellationState)
        read_tessellation(&state->block, info->pTessellationState);
    if (info->pRasterizationState)
        read_rasterization(state, info->pRasterizationState);
    if (!always_discards(state, dynamic) && info->pViewportState)
        read_viewports(state, info->pViewportState, dynamic);
}

static void read_output_part(graphics_state *state, const VkGraphicsPipelineCreateInfo *info,
                             attachment_kinds attachments, dynamic_fields dynamic) {
    state->has_depth = attachments.has_depth;
    state->has_stencil = attachments.has_stencil;
    if (info->pMultisampleState)
        read_multisample(state, info->pMultisampleState, dynamic);
    if (attachments.has_colors && info->pColorBlendState)
        read_blending(state, info->pColorBlendState, dynamic);
}

// A pointer to state that cannot matter may be anything, so it is not followed.
void state_from_pipeline(graphics_state *state, VkDevice device,
                         const VkGraphicsPipelineCreateInfo *info, pipeline_parts parts,
                         attachment_kinds attachments, dynamic_fields dynamic) {
    draw_state *block = &state->block;
    block->hides_view_index |=
        (info->flags & VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0;
    block->samples_attachments |=
        (info->flags & (VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT |
                        VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT)) != 0;
    block->tessellates_as_gpus = true;
    block->snorm_factors_reach_two = true;
    block->lone_layer_takes_all = true; // as OpenGL has it, which Zink leaves to the driver
    if (parts & PART_INPUT &&
        !(parts & PART_GEOMETRY && names_stage(info, VK_SHADER_STAGE_MESH_BIT_EXT)))
        read_input_part(state, info, dynamic);
    if (parts & PART_GEOMETRY)
        read_geometry_part(state, info, dynamic);
    if (always_discards(state, dynamic))
        return;
    const VkPipelineFragmentShadingRateStateCreateInfoKHR *rate =
        FIND(VkPipelineFragmentShadingRateStateCreateInfoKHR, info);
    if (parts & (PART_GEOMETRY | PART_FRAGMENT) && rate)
        state_set_shading_rate(state, rate->fragmentSize, rate->combinerOps);
    if (parts & PART_FRAGMENT && info->pMultisampleState)
        read_sample_shading(state, info->pMultisampleState);
    if (parts & PART_FRAGMENT && (attachments.has_depth || attachments.has_stencil) &&
        info->pDepthStencilState)
        read_depth_stencil(block, info->pDepthStencilState);
    if (parts & PART_OUTPUT)
        read_output_part(state, info, attachments, dynamic);
    block->depth.unrestricted = device->extensions[EXTENSION_EXT_depth_range_unrestricted];
}
