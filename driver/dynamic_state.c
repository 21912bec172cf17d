// The commands that set dynamic state. graphics_state.c lists the field that each stands for.
#include "driver/commands.h"

static graphics_state *changed(VkCommandBuffer commands) {
    commands->now.is_block_stale = true;
    return &commands->now.dynamic;
}

// The commands that set one member to their one argument.
#define SETTER(name, type, member, value)                       \
    void vkCmdSet##name(VkCommandBuffer commands, type given) { \
        changed(commands)->member = value;                      \
    }
SETTER(LineWidth, float, block.raster.line_width, given)
SETTER(CullMode, VkCullModeFlags, block.raster.cull, (shale_cull_mode)given)
SETTER(FrontFace, VkFrontFace, block.raster.front, (shale_front_face)given)
SETTER(DepthTestEnable, VkBool32, block.depth.test, given)
SETTER(DepthWriteEnable, VkBool32, block.depth.write, given)
SETTER(DepthCompareOp, VkCompareOp, block.depth.compare, compare_op_of(given))
SETTER(DepthBoundsTestEnable, VkBool32, block.depth.bounds_test, given)
SETTER(StencilTestEnable, VkBool32, block.stencil.test, given)
SETTER(RasterizerDiscardEnable, VkBool32, block.raster.discard, given)
SETTER(DepthBiasEnable, VkBool32, has_depth_bias, given)
SETTER(PrimitiveRestartEnable, VkBool32, block.input.primitive_restart, given)
SETTER(PatchControlPointsEXT, uint32_t, block.input.patch_points, given)
SETTER(LogicOpEXT, VkLogicOp, block.logic.op, (uint8_t)given)
SETTER(TessellationDomainOriginEXT, VkTessellationDomainOrigin, block.domain_from_bottom,
       given == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT)
SETTER(DepthClampEnableEXT, VkBool32, block.raster.depth_clamp, given)
SETTER(DepthClipEnableEXT, VkBool32, clip, given ? CLIP_ALWAYS : CLIP_NEVER)
SETTER(DepthClipNegativeOneToOneEXT, VkBool32, block.depth_from_minus_one, given)
SETTER(PolygonModeEXT, VkPolygonMode, block.raster.polygon_mode, (shale_polygon_mode)given)
SETTER(RasterizationStreamEXT, uint32_t, block.rasterized_stream, (uint8_t)given)
SETTER(ProvokingVertexModeEXT, VkProvokingVertexModeEXT, block.last_vertex_provokes,
       given == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT)
SETTER(LineRasterizationModeEXT, VkLineRasterizationModeEXT, block.line.mode, (line_mode)given)
SETTER(LineStippleEnableEXT, VkBool32, block.line.is_stippled, given)
SETTER(RasterizationSamplesEXT, VkSampleCountFlagBits, samples, given)
SETTER(AlphaToCoverageEnableEXT, VkBool32, block.multisample.alpha_to_coverage, given)
SETTER(AlphaToOneEnableEXT, VkBool32, block.multisample.alpha_to_one, given)
SETTER(LogicOpEnableEXT, VkBool32, block.logic.enable, given)
SETTER(SampleLocationsEnableEXT, VkBool32, block.locations.enable, given)
SETTER(ConservativeRasterizationModeEXT, VkConservativeRasterizationModeEXT, block.conservative,
       (shale_conservative_mode)given)
SETTER(ExtraPrimitiveOverestimationSizeEXT, float, block.extra_overestimation, given)
#undef SETTER

void vkCmdSetViewport(VkCommandBuffer commands, uint32_t first, uint32_t count,
                      const VkViewport *viewports) {
    state_set_viewports(&commands->now.dynamic, first, count, viewports);
    commands->now.are_regions_stale = true;
}

void vkCmdSetScissor(VkCommandBuffer commands, uint32_t first, uint32_t count,
                     const VkRect2D *scissors) {
    state_set_scissors(&commands->now.dynamic, first, count, scissors);
    commands->now.are_regions_stale = true;
}

void vkCmdSetViewportWithCount(VkCommandBuffer commands, uint32_t count,
                               const VkViewport *viewports) {
    vkCmdSetViewport(commands, 0, count, viewports);
}

void vkCmdSetScissorWithCount(VkCommandBuffer commands, uint32_t count, const VkRect2D *scissors) {
    vkCmdSetScissor(commands, 0, count, scissors);
}

void vkCmdSetPrimitiveTopology(VkCommandBuffer commands, VkPrimitiveTopology topology) {
    state_set_topology(changed(commands), topology);
}

void vkCmdSetDepthBias(VkCommandBuffer commands, float constant, float clamp, float slope) {
    changed(commands)->block.raster.depth_bias = (shale_depth_bias){constant, slope, clamp};
}

void vkCmdSetBlendConstants(VkCommandBuffer commands, const float constants[4]) {
    memcpy(changed(commands)->block.blend.constant, constants, 4 * sizeof *constants);
}

void vkCmdSetDepthBounds(VkCommandBuffer commands, float least, float greatest) {
    shale_depth_state *depth = &changed(commands)->block.depth;
    depth->min_bound = least;
    depth->max_bound = greatest;
}

void vkCmdSetLineStippleEXT(VkCommandBuffer commands, uint32_t factor, uint16_t pattern) {
    line_state *line = &changed(commands)->block.line;
    line->stipple_factor = factor;
    line->stipple_pattern = pattern;
}

void vkCmdSetColorWriteEnableEXT(VkCommandBuffer commands, uint32_t count,
                                 const VkBool32 *enables) {
    state_set_color_writes(changed(commands), count, enables);
}

void vkCmdSetSampleMaskEXT(VkCommandBuffer commands, VkSampleCountFlagBits samples,
                           const VkSampleMask *mask) {
    changed(commands)->block.multisample.disabled_samples = ~*mask;
}

void vkCmdSetSampleLocationsEXT(VkCommandBuffer commands, const VkSampleLocationsInfoEXT *info) {
    state_set_sample_locations(changed(commands), info);
}

void vkCmdSetFragmentShadingRateKHR(VkCommandBuffer commands, const VkExtent2D *size,
                                    const VkFragmentShadingRateCombinerOpKHR combiners[2]) {
    state_set_shading_rate(changed(commands), *size, combiners);
}

void vkCmdSetColorBlendEnableEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                                 const VkBool32 *enables) {
    for (uint32_t i = 0; i < count; i++)
        changed(commands)->blends[first + i] = enables[i];
}

void vkCmdSetColorBlendEquationEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                                   const VkColorBlendEquationEXT *equations) {
    for (uint32_t i = 0; i < count; i++)
        state_set_equation(changed(commands), first + i, equations[i]);
}

void vkCmdSetColorWriteMaskEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                               const VkColorComponentFlags *masks) {
    for (uint32_t i = 0; i < count; i++)
        changed(commands)->disabled_channels[first + i] = ~masks[i] & ALL_CHANNELS;
}

void vkCmdSetVertexInputEXT(VkCommandBuffer commands, uint32_t binding_count,
                            const VkVertexInputBindingDescription2EXT *bindings,
                            uint32_t attribute_count,
                            const VkVertexInputAttributeDescription2EXT *attributes) {
    graphics_state *state = changed(commands);
    memset(state->block.input.attributes, 0, sizeof state->block.input.attributes);
    for (uint32_t i = 0; i < attribute_count; i++)
        for (uint32_t k = 0; k < binding_count; k++)
            if (bindings[k].binding == attributes[i].binding)
                state_set_attribute(state, &attributes[i], &bindings[k]);
}

// Takes a face out of the mask, or returns NULL if none is left.
static shale_stencil_face *next_face(VkCommandBuffer commands, VkStencilFaceFlags *faces) {
    shale_stencil_state *stencil = &changed(commands)->block.stencil;
    shale_stencil_face *face = *faces & VK_STENCIL_FACE_FRONT_BIT ? &stencil->front
                               : *faces                           ? &stencil->back
                                                                  : NULL;
    *faces &= *faces - 1;
    return face;
}

void vkCmdSetStencilCompareMask(VkCommandBuffer commands, VkStencilFaceFlags faces, uint32_t mask) {
    for (shale_stencil_face *face; (face = next_face(commands, &faces));)
        face->ignored_bits = (uint8_t)~mask;
}

void vkCmdSetStencilWriteMask(VkCommandBuffer commands, VkStencilFaceFlags faces, uint32_t mask) {
    for (shale_stencil_face *face; (face = next_face(commands, &faces));)
        face->protected_bits = (uint8_t)~mask;
}

void vkCmdSetStencilReference(VkCommandBuffer commands, VkStencilFaceFlags faces,
                              uint32_t reference) {
    for (shale_stencil_face *face; (face = next_face(commands, &faces));)
        face->reference = (uint8_t)reference;
}

void vkCmdSetStencilOp(VkCommandBuffer commands, VkStencilFaceFlags faces, VkStencilOp on_fail,
                       VkStencilOp on_pass, VkStencilOp on_depth_fail, VkCompareOp compare) {
    for (shale_stencil_face *face; (face = next_face(commands, &faces));)
        stencil_set_operations(face, on_fail, on_pass, on_depth_fail, compare);
}
