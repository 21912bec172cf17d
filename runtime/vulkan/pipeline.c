// Pipelines on a Vulkan driver. Enums that are cast here have Vulkan's values.
#include "runtime/vulkan/adapter.h"

#define PIPELINE_INFO(name) VK_STRUCTURE_TYPE_PIPELINE_##name##_CREATE_INFO

// ---- Shaders

// Of two values for one id, the last counts.
static const VkSpecializationInfo *specialize(arena *memory, const shale_shader *shader) {
    const shale_reflection *reflection = shale_module_reflect(shader->module);
    VkSpecializationMapEntry *entries =
        NEW_ARRAY(memory, VkSpecializationMapEntry, shader->constant_count);
    VkSpecializationInfo info = {0, entries, shader->constant_count * sizeof(uint64_t)};
    uint64_t *values = NEW_ARRAY(memory, uint64_t, shader->constant_count);
    for (uint32_t i = 0; i < shader->constant_count; i++) {
        const shale_specialization *given = &shader->constants[i];
        const shale_numeric_type *type = NULL;
        for (uint32_t k = 0; k < reflection->constant_count; k++)
            type = reflection->constants[k].id == given->id ? &reflection->constants[k].type : type;
        for (uint32_t k = i + 1; k < shader->constant_count; k++)
            type = shader->constants[k].id == given->id ? NULL : type;
        if (!type)
            continue;
        bool is_bool = type->kind == SHALE_SCALAR_BOOL;
        values[i] = is_bool ? given->bits != 0 : given->bits;
        entries[info.mapEntryCount++] = (VkSpecializationMapEntry){
            given->id, i * sizeof *values, is_bool ? sizeof(VkBool32) : type->bits / 8};
    }
    info.pData = values;
    return arena_copy(memory, &info, sizeof info);
}

// Returns NULL if the driver's own size will do.
static const void *ask_for_wave_size(call_context *context, arena *memory, shale_stage stage,
                                     uint32_t size) {
    const VkPhysicalDeviceVulkan13Properties *range = &context->gpu->properties13;
    bool can_ask = range->requiredSubgroupSizeStages >> stage & 1 &&
                   size >= range->minSubgroupSize && size <= range->maxSubgroupSize;
    if (size && !can_ask && size != context->gpu->properties11.subgroupSize)
        LACKS(context, "subgroups of %u lanes in this stage", size);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo asked = {
        PIPELINE_INFO(SHADER_STAGE_REQUIRED_SUBGROUP_SIZE), NULL, size};
    return can_ask ? arena_copy(memory, &asked, sizeof asked) : NULL;
}

static VkPipelineShaderStageCreateInfo make_stage(call_context *context, vulkan_pipeline *state,
                                                  shale_stage stage, const shale_shader *shader,
                                                  bool is_depth_unrestricted) {
    // Here a pipeline asks for unrestricted depth, but in Vulkan the whole device has it, so the
    // other pipelines must clamp for themselves.
    bool clamps_depth = stage == SHALE_STAGE_FRAGMENT && !is_depth_unrestricted &&
                        shale_device_supports(context->device, "VK_EXT_depth_range_unrestricted");
    VkShaderModuleCreateInfo code = vulkan_prepare_module(context, shader->module, clamps_depth);
    vulkan_find_sampler_uses(context, shader->module, state);
    arena *memory = call_memory(context, &state->owned);
    code.pCode = arena_copy(memory, code.pCode, code.codeSize);
    state->codes[stage] = code;
    return (VkPipelineShaderStageCreateInfo){
        PIPELINE_INFO(SHADER_STAGE),
        ask_for_wave_size(context, memory, stage,
                          shader->wave_size ? shader->wave_size : context->gpu->wave_size),
        .stage = 1u << stage, .pName = shader->entry,
        .pSpecializationInfo = shader->constant_count ? specialize(memory, shader) : NULL};
}

static bool is_list(shale_topology topology) {
    return topology == SHALE_TOPOLOGY_POINT_LIST || topology == SHALE_TOPOLOGY_LINE_LIST ||
           topology == SHALE_TOPOLOGY_TRIANGLE_LIST ||
           topology == SHALE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY ||
           topology == SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY;
}

// The device has the extensions that the state needs.
static void check_coverage(call_context *context, const shale_graphics_state *state) {
    VkPhysicalDeviceConservativeRasterizationPropertiesEXT conservative = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONSERVATIVE_RASTERIZATION_PROPERTIES_EXT};
    VkPhysicalDeviceFragmentShadingRatePropertiesKHR rates = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_PROPERTIES_KHR};
    const struct {
        bool is_used;
        void *properties;
        const VkBool32 *is_offered;
        const char *name;
    } needs[] = {
        {state->conservative == SHALE_CONSERVATIVE_UNDER, &conservative,
         &conservative.primitiveUnderestimation, "primitiveUnderestimation"},
        {state->shading_rate.with_primitive > SHALE_RATE_REPLACE, &rates,
         &rates.fragmentShadingRateNonTrivialCombinerOps,
         "fragmentShadingRateNonTrivialCombinerOps"},
        {state->shading_rate.with_primitive == SHALE_RATE_MULTIPLY, &rates,
         &rates.fragmentShadingRateStrictMultiplyCombiner,
         "fragmentShadingRateStrictMultiplyCombiner"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (!needs[i].is_used)
            continue;
        VkPhysicalDeviceProperties2 chain = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                             needs[i].properties};
        context->vk->GetPhysicalDeviceProperties2(context->gpu->adapter, &chain);
        if (!*needs[i].is_offered)
            LACKS(context, "%s", needs[i].name);
    }
}

static bool is_coarse(shale_shading_rate rate) {
    return rate.width > 1 || rate.height > 1 || rate.with_primitive;
}

static void check_state(call_context *context, const shale_graphics_state *state) {
    const shale_input_state *input = &state->input;
    const struct {
        bool is_used;
        const char *feature;
    } needs[] = {
        {input->primitive_restart && is_list(input->topology), "primitiveTopologyListRestart"},
        {input->primitive_restart && input->topology == SHALE_TOPOLOGY_PATCH_LIST,
         "primitiveTopologyPatchListRestart"},
        {state->raster.polygon_mode != SHALE_POLYGON_FILL, "fillModeNonSolid"},
        {state->raster.line_width != 0 && state->raster.line_width != 1, "wideLines"},
        {state->raster.depth_clamp, "depthClamp"},
        {state->raster.depth_bias.clamp != 0, "depthBiasClamp"},
        {state->multisample.sample_shading, "sampleRateShading"},
        {state->multisample.alpha_to_one, "alphaToOne"},
        {state->conservative, "VK_EXT_conservative_rasterization"},
        {is_coarse(state->shading_rate), "pipelineFragmentShadingRate"},
        {state->shading_rate.with_primitive, "primitiveFragmentShadingRate"},
        {state->depth.bounds_test, "depthBounds"},
        {state->depth.unrestricted, "VK_EXT_depth_range_unrestricted"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        call_need_feature(context, needs[i].is_used, needs[i].feature);
    check_coverage(context, state);
    const VkPhysicalDeviceLimits *limits = &context->gpu->properties.limits;
    for (uint32_t i = 0; i < input->attribute_count; i++) {
        const shale_vertex_attribute *attribute = &input->attributes[i];
        if (!(vulkan_format(context, attribute->format).bufferFeatures &
              VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
            LACKS(context, "vertex attributes of %s",
                  shale_format_describe(attribute->format)->name);
        if (attribute->location >= limits->maxVertexInputAttributes ||
            attribute->stride > limits->maxVertexInputBindingStride)
            LACKS(context, "a vertex attribute at location %u with stride %u", attribute->location,
                  attribute->stride);
    }
}

void vulkan_create_pipeline(call_context *context, const void *argument) {
    shale_pipeline *pipeline = (shale_pipeline *)argument;
    vulkan_pipeline *state = call_new_state(context, &pipeline->base, sizeof *state);
    if (!pipeline->stages[SHALE_STAGE_COMPUTE].entry)
        check_state(context, &pipeline->graphics);
    call_need_feature(context, pipeline->stages[SHALE_STAGE_TASK].entry, "taskShader");
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        if (pipeline->stages[stage].entry)
            state->stages[state->stage_count++] =
                make_stage(context, state, stage, &pipeline->stages[stage].shader,
                           pipeline->graphics.depth.unrestricted);
}

// ---- Fixed-function state

// What a pass fixes in a pipeline.
typedef struct target_formats {
    VkFormat colors[SHALE_MAX_COLOR_TARGETS], depth, stencil;
    uint32_t samples, view_mask;
} target_formats;

// Attribute i has binding i to itself, since each has its own stride.
static VkPipelineVertexInputStateCreateInfo vertex_state(arena *memory,
                                                         const shale_input_state *input) {
    uint32_t count = input->attribute_count;
    VkVertexInputBindingDescription *bindings =
        NEW_ARRAY(memory, VkVertexInputBindingDescription, count);
    VkVertexInputAttributeDescription *attributes =
        NEW_ARRAY(memory, VkVertexInputAttributeDescription, count);
    for (uint32_t i = 0; i < count; i++) {
        const shale_vertex_attribute *attribute = &input->attributes[i];
        uint32_t stride =
            attribute->stride ? attribute->stride : shale_format_describe(attribute->format)->bytes;
        bindings[i] = (VkVertexInputBindingDescription){i, stride, attribute->per_instance};
        attributes[i] = (VkVertexInputAttributeDescription){attribute->location, i,
                                                            format_to_vulkan(attribute->format)};
    }
    return (VkPipelineVertexInputStateCreateInfo){
        PIPELINE_INFO(VERTEX_INPUT_STATE), NULL, 0, count, bindings, count, attributes};
}

static VkPipelineInputAssemblyStateCreateInfo assembly_state(const shale_input_state *input) {
#define TOPOLOGY(name) [SHALE_TOPOLOGY_##name] = VK_PRIMITIVE_TOPOLOGY_##name
    static const VkPrimitiveTopology topologies[SHALE_TOPOLOGY_COUNT] = {
        TOPOLOGY(TRIANGLE_LIST),
        TOPOLOGY(TRIANGLE_STRIP),
        TOPOLOGY(TRIANGLE_FAN),
        TOPOLOGY(POINT_LIST),
        TOPOLOGY(LINE_LIST),
        TOPOLOGY(LINE_STRIP),
        TOPOLOGY(LINE_LIST_WITH_ADJACENCY),
        TOPOLOGY(LINE_STRIP_WITH_ADJACENCY),
        TOPOLOGY(TRIANGLE_LIST_WITH_ADJACENCY),
        TOPOLOGY(TRIANGLE_STRIP_WITH_ADJACENCY),
        TOPOLOGY(PATCH_LIST)};
#undef TOPOLOGY
    return (VkPipelineInputAssemblyStateCreateInfo){PIPELINE_INFO(INPUT_ASSEMBLY_STATE), NULL, 0,
                                                    topologies[input->topology],
                                                    input->primitive_restart};
}

static VkPipelineRasterizationStateCreateInfo raster_state(const shale_raster_state *raster) {
    const shale_depth_bias *bias = &raster->depth_bias;
    return (VkPipelineRasterizationStateCreateInfo){
        PIPELINE_INFO(RASTERIZATION_STATE),
        .depthClampEnable = raster->depth_clamp,
        .rasterizerDiscardEnable = raster->discard,
        .polygonMode = (VkPolygonMode)raster->polygon_mode,
        .cullMode = raster->cull,
        .frontFace = (VkFrontFace)raster->front,
        .depthBiasEnable = bias->constant != 0 || bias->slope != 0,
        .depthBiasConstantFactor = bias->constant,
        .depthBiasClamp = bias->clamp,
        .depthBiasSlopeFactor = bias->slope,
        .lineWidth = raster->line_width != 0 ? raster->line_width : 1,
    };
}

// Asks for the CPU device's rule for thin lines, where Vulkan allows it. May give NULL.
static const void *line_state_of(call_context *context, const shale_graphics_state *state,
                                 uint32_t samples) {
    static const VkPipelineRasterizationLineStateCreateInfoEXT bresenham = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT,
        .lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT};
    shale_multisample_state multisample = state->multisample;
    bool forbids =
        multisample.sample_shading || multisample.alpha_to_coverage || multisample.alpha_to_one;
    bool is_thin = samples == 1 && state->raster.line_width <= 1;
    return is_thin && !forbids && shale_device_supports(context->device, "bresenhamLines")
               ? &bresenham
               : NULL;
}

static VkStencilOpState stencil_face(const shale_stencil_face *face) {
    return (VkStencilOpState){(VkStencilOp)face->on_fail,
                              (VkStencilOp)face->on_pass,
                              (VkStencilOp)face->on_depth_fail,
                              vulkan_compare_op(face->compare, SHALE_COMPARE_ALWAYS),
                              (uint8_t)~face->ignored_bits,
                              (uint8_t)~face->protected_bits,
                              face->reference};
}

static VkPipelineDepthStencilStateCreateInfo depth_state(const shale_graphics_state *state) {
    return (VkPipelineDepthStencilStateCreateInfo){
        PIPELINE_INFO(DEPTH_STENCIL_STATE),
        .depthTestEnable = state->depth.test,
        .depthWriteEnable = state->depth.write,
        .depthCompareOp = vulkan_compare_op(state->depth.compare, SHALE_COMPARE_LESS),
        .depthBoundsTestEnable = state->depth.bounds_test,
        .stencilTestEnable = state->stencil.test,
        .front = stencil_face(&state->stencil.front),
        .back = stencil_face(&state->stencil.back),
        .minDepthBounds = state->depth.min_bound,
        .maxDepthBounds = state->depth.max_bound,
    };
}

static bool has_output(const shale_entry_point *fragment, uint32_t location) {
    for (uint32_t i = 0; fragment && i < fragment->output_count; i++) {
        const shale_stage_variable *output = &fragment->outputs[i];
        if (!output->is_built_in && location - output->location < output->location_count)
            return true;
    }
    return false;
}

// A target that the shader has no output for keeps its contents.
static VkPipelineColorBlendStateCreateInfo blend_state(call_context *context,
                                                       const shale_pipeline *pipeline,
                                                       const target_formats *targets,
                                                       uint32_t count) {
    const shale_blend_state *blend = &pipeline->graphics.blend;
    VkPipelineColorBlendAttachmentState *each =
        NEW_ARRAY(&context->scratch.memory, VkPipelineColorBlendAttachmentState, count);
    for (uint32_t i = 0; i < count; i++) {
        const shale_target_blend *target = &blend->targets[i];
        const shale_format_info *format = shale_format_describe((shale_format)targets->colors[i]);
        if (!format || !has_output(pipeline->stages[SHALE_STAGE_FRAGMENT].entry, i))
            continue;
        each[i] =
            (VkPipelineColorBlendAttachmentState){target->enable && !format_is_integer(format),
                                                  (VkBlendFactor)target->color.source,
                                                  (VkBlendFactor)target->color.destination,
                                                  (VkBlendOp)target->color.op,
                                                  (VkBlendFactor)target->alpha.source,
                                                  (VkBlendFactor)target->alpha.destination,
                                                  (VkBlendOp)target->alpha.op,
                                                  ALL_CHANNELS & ~target->disabled_channels};
        if (each[i].blendEnable && !(vulkan_format(context, format->format).optimalTilingFeatures &
                                     VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT))
            LACKS(context, "blending into %s", format->name);
    }
    VkPipelineColorBlendStateCreateInfo info = {PIPELINE_INFO(COLOR_BLEND_STATE),
                                                .attachmentCount = count, .pAttachments = each};
    memcpy(info.blendConstants, blend->constant, sizeof info.blendConstants);
    return info;
}

static void create_graphics(call_context *context, const shale_pipeline *pipeline,
                            const VkPipelineShaderStageCreateInfo *stages,
                            const target_formats *targets, VkPipelineLayout layout,
                            VkPipeline *made) {
    static const VkDynamicState per_draw[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const vulkan_pipeline *shaders = pipeline->base.state;
    const shale_graphics_state *state = &pipeline->graphics;
    call_need_feature(context, targets->view_mask && pipeline->stages[SHALE_STAGE_GEOMETRY].entry,
                      "multiviewGeometryShader");
    call_need_feature(context,
                      targets->view_mask && pipeline->stages[SHALE_STAGE_TESS_CONTROL].entry,
                      "multiviewTessellationShader");
    call_need_feature(context, targets->view_mask && pipeline->stages[SHALE_STAGE_MESH].entry,
                      "multiviewMeshShader");
    uint32_t color_count = SHALE_MAX_COLOR_TARGETS;
    while (color_count && !targets->colors[color_count - 1])
        color_count--;
    const VkSampleMask sample_mask = ~state->multisample.disabled_samples;
    const shale_shading_rate *given = &state->shading_rate;
    const VkPipelineFragmentShadingRateStateCreateInfoKHR rate = {
        VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
        NULL,
        {MAX(given->width, 1), MAX(given->height, 1)},
        {(VkFragmentShadingRateCombinerOpKHR)given->with_primitive}};
    const VkPipelineRenderingCreateInfo rendering = {
        PIPELINE_INFO(RENDERING), is_coarse(*given) ? &rate : NULL,
        targets->view_mask,       color_count,
        targets->colors,          targets->depth,
        targets->stencil};
    const VkPipelineVertexInputStateCreateInfo vertex =
        vertex_state(&context->scratch.memory, &state->input);
    const VkPipelineInputAssemblyStateCreateInfo assembly = assembly_state(&state->input);
    const VkPipelineTessellationStateCreateInfo patches = {
        PIPELINE_INFO(TESSELLATION_STATE),
        .patchControlPoints = state->input.patch_points ? state->input.patch_points : 3};
    const VkPipelineViewportStateCreateInfo viewports = {PIPELINE_INFO(VIEWPORT_STATE),
                                                         .viewportCount = vulkan_viewports(context),
                                                         .scissorCount = vulkan_viewports(context)};
    VkPipelineRasterizationStateCreateInfo raster = raster_state(&state->raster);
    const VkPipelineRasterizationConservativeStateCreateInfoEXT conservative = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT,
        line_state_of(context, state, targets->samples),
        .conservativeRasterizationMode = (VkConservativeRasterizationModeEXT)state->conservative};
    raster.pNext = state->conservative ? &conservative : conservative.pNext;
    const VkPipelineMultisampleStateCreateInfo multisample = {
        PIPELINE_INFO(MULTISAMPLE_STATE),
        .rasterizationSamples = targets->samples,
        .sampleShadingEnable = state->multisample.sample_shading,
        .minSampleShading = 1,
        .pSampleMask = &sample_mask,
        .alphaToCoverageEnable = state->multisample.alpha_to_coverage,
        .alphaToOneEnable = state->multisample.alpha_to_one};
    const VkPipelineDepthStencilStateCreateInfo depth = depth_state(state);
    const VkPipelineColorBlendStateCreateInfo blend =
        blend_state(context, pipeline, targets, color_count);
    const VkPipelineDynamicStateCreateInfo dynamic = {PIPELINE_INFO(DYNAMIC_STATE), NULL, 0,
                                                      COUNT_OF(per_draw), per_draw};
    const VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        &rendering,
        0,
        shaders->stage_count,
        stages,
        &vertex,
        &assembly,
        pipeline->stages[SHALE_STAGE_TESS_CONTROL].entry ? &patches : NULL,
        &viewports,
        &raster,
        &multisample,
        &depth,
        &blend,
        &dynamic,
        layout};
    CALL(context, CreateGraphicsPipelines, context->gpu->device, VK_NULL_HANDLE, 1, &info, NULL,
         made);
}

// ---- Variants

static target_formats formats_of(const shale_pass_desc *pass) {
    target_formats targets = {.samples = pass->samples, .view_mask = pass_view_mask(pass)};
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++)
        targets.colors[i] = pass->colors[i].view.image
                                ? format_to_vulkan(pass->colors[i].view.format)
                                : VK_FORMAT_UNDEFINED;
    const shale_view *depth = &pass->depth.view;
    if (depth->image && shale_format_describe(depth->format)->has_depth)
        targets.depth = format_to_vulkan(depth->format);
    if (depth->image && shale_format_describe(depth->format)->has_stencil)
        targets.stencil = format_to_vulkan(depth->format);
    return targets;
}

static const VkPipelineShaderStageCreateInfo *
fit_stages(call_context *context, const shale_pipeline *pipeline, const bound_slot *slots) {
    const vulkan_pipeline *state = pipeline->base.state;
    VkPipelineShaderStageCreateInfo *stages = arena_copy(&context->scratch.memory, state->stages,
                                                         sizeof state->stages),
                                    *next = stages;
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        VkShaderModuleCreateInfo code = state->codes[stage];
        if (!code.pCode)
            continue;
        vulkan_fit_storage_formats(context, pipeline, slots, stage, &code);
        next++->module = CREATE(context, &context->scratch, ShaderModule, &code);
    }
    return stages;
}

const pipeline_variant *vulkan_variant(call_context *context, const shale_pipeline *pipeline,
                                       const bound_slot *slots, const shale_pass_desc *pass) {
    vulkan_pipeline *state = pipeline->base.state;
    const target_formats targets = pass ? formats_of(pass) : (target_formats){0};
    text_buffer key = {0};
    text_append(&context->scratch.memory, &key, (const char *)&targets, sizeof targets);
    for (size_t i = 0; i < pipeline->slots.count; i++)
        text_format(&context->scratch.memory, &key, "%u %u,",
                    descriptor_count(&pipeline->slots.items[i], &slots[i]),
                    vulkan_storage_format(&pipeline->slots.items[i], &slots[i]));
    arena *memory = call_memory(context, &state->owned);
    map_entry *known = map_insert(memory, &state->variants, key.items, key.count);
    if (known->pointer)
        return known->pointer;

    pipeline_variant *variant = NEW(memory, pipeline_variant);
    vulkan_lay_out(context, pipeline, slots, variant);
    const VkPipelineShaderStageCreateInfo *stages = fit_stages(context, pipeline, slots);
    VkPipeline *held = (VkPipeline *)call_hold(context, &state->owned,
                                               (destroy_call *)context->vk->DestroyPipeline);
    const VkComputePipelineCreateInfo compute = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                                 .stage = stages[0], .layout = variant->layout};
    if (pass)
        create_graphics(context, pipeline, stages, &targets, variant->layout, held);
    else
        CALL(context, CreateComputePipelines, context->gpu->device, VK_NULL_HANDLE, 1, &compute,
             NULL, held);
    variant->handle = *held;
    return known->pointer = variant;
}
