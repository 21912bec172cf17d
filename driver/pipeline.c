// Shader modules, and the creation of pipelines and their libraries.
#include "driver/pipeline.h"

#include "base/float_mode.h"
#include "driver/checks.h"
#include "driver/descriptors.h"

#include <stdlib.h>

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    spirv_module *spirv;
    shale_error error;
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    shale_status status =
        spirv_load(info->pCode, info->codeSize, label_of_code(device, info, &(module_label){0}),
                   driver_allows_capability, &spirv, &error);
    float_mode_swap(callers);
    *module = status == SHALE_NO_MEMORY
                  ? NULL
                  : object_create(device, allocator, sizeof **module + (spirv ? 0 : sizeof error));
    if (!*module) {
        spirv_free(spirv);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    (*module)->spirv = spirv;
    if (!spirv)
        (*module)->fault = memcpy(*module + 1, &error, sizeof error);
    return VK_SUCCESS;
}

void vkDestroyShaderModule(VkDevice device, VkShaderModule module,
                           const VkAllocationCallbacks *allocator) {
    if (module)
        spirv_free(module->spirv);
    object_destroy(device, allocator, module);
}

// What is to be linked. It owns its constants, its partial bindings and the modules in `loaded`.
typedef struct shader_parts {
    engine_link_desc link;
    spirv_module *loaded[SHALE_STAGE_END];
} shader_parts;

static void free_parts(shader_parts *parts) {
    for (int i = 0; i < SHALE_STAGE_END; i++) {
        free((void *)parts->link.stages[i].constants);
        spirv_free(parts->loaded[i]);
    }
    free((void *)parts->link.partial.items);
}

// What creating either kind of pipeline has.
typedef struct pipeline_request {
    VkDevice device;
    VkPipelineCache cache;
    VkPipelineCreateFlags flags;
    uint32_t stage_count;
    const VkPipelineShaderStageCreateInfo *stages;
    const VkPipelineCreationFeedbackCreateInfo *feedback;
    const VkPipelineRobustnessCreateInfoEXT *robustness;
    VkShaderStageFlags wanted_stages; // the others are ignored
    VkPipelineLayout layout;          // may be NULL
    VkPipelineLibraryCreateInfoKHR libraries;
    shader_parts parts;
} pipeline_request;

static shale_status read_constants(engine_stage *stage, const VkSpecializationInfo *info,
                                   shale_error *error) {
    if (!info || !info->mapEntryCount)
        return SHALE_OK;
    shale_specialization *constants = calloc(info->mapEntryCount, sizeof *constants);
    if (!constants)
        return report_no_memory(error);
    for (uint32_t i = 0; i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        constants[i].id = entry->constantID;
        if (entry->size)
            memcpy(&constants[i].bits, (const char *)info->pData + entry->offset,
                   MIN(entry->size, sizeof constants[i].bits));
    }
    stage->constants = constants;
    stage->constant_count = info->mapEntryCount;
    return SHALE_OK;
}

// Vulkan's stage bits are in the order of ours.
static shale_status read_stage(pipeline_request *request,
                               const VkPipelineShaderStageCreateInfo *info, shale_error *error) {
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        FIND(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo, info);
    const VkPipelineRobustnessCreateInfoEXT *robustness =
        FIND(VkPipelineRobustnessCreateInfoEXT, info);
    shale_stage kind = (shale_stage)__builtin_ctz(info->stage);
    if (info->module && !info->module->spirv)
        return report_again(error, SHALE_UNSUPPORTED, info->module->fault);
    if (!info->module) {
        const VkShaderModuleCreateInfo *code = FIND(VkShaderModuleCreateInfo, info);
        shale_status status = spirv_load(
            code->pCode, code->codeSize, label_of_code(request->device, code, &(module_label){0}),
            driver_allows_capability, &request->parts.loaded[kind], error);
        if (status != SHALE_OK)
            return status;
    }
    spirv_module *spirv = info->module ? info->module->spirv : request->parts.loaded[kind];
    const shale_reflection *reflection = spirv_reflection(spirv);
    for (uint32_t i = 0; i < reflection->entry_point_count; i++) {
        if (reflection->entry_points[i].stage != kind ||
            strcmp(reflection->entry_points[i].name, info->pName) != 0)
            continue;
        engine_stage *stage = &request->parts.link.stages[kind];
        *stage = (engine_stage){spirv, i,
                                required ? required->requiredSubgroupSize
                                         : request->device->instance->options.wave_size};
        stage->excuses =
            checks_excuses(request->device, robustness ? robustness : request->robustness);
        return read_constants(stage, info->pSpecializationInfo, error);
    }
    return report(error, SHALE_INVALID, "its module has no entry point '%s' for that stage",
                  info->pName);
}

static bool add_partial(partial_bindings *to, partial_bindings added) {
    if (!added.count)
        return true;
    binding_point *items = realloc((void *)to->items, (to->count + added.count) * sizeof *items);
    if (!items)
        return false;
    to->items = items;
    for (uint32_t i = 0, known = to->count; i < added.count; i++) {
        uint32_t k = 0;
        while (k < known && memcmp(&items[k], &added.items[i], sizeof *items) != 0)
            k++;
        if (k == known)
            items[to->count++] = added.items[i];
    }
    return true;
}

// Its modules are only borrowed.
static bool add_library(engine_link_desc *to, const engine_link_desc *library) {
    for (int i = 0; i < SHALE_STAGE_END; i++) {
        const engine_stage *stage = &library->stages[i];
        if (!stage->module)
            continue;
        size_t size = stage->constant_count * sizeof *stage->constants;
        void *constants = size ? malloc(size) : NULL;
        if (size && !constants)
            return false;
        to->stages[i] = *stage;
        to->stages[i].constants = size ? memcpy(constants, stage->constants, size) : NULL;
    }
    return add_partial(&to->partial, library->partial);
}

static shale_status gather_parts(pipeline_request *request, shale_error *error) {
    engine_link_desc *link = &request->parts.link;
    if (request->layout && !add_partial(&link->partial, request->layout->partial))
        return report_no_memory(error);
    for (uint32_t i = 0; i < request->libraries.libraryCount; i++)
        if (!add_library(link, &request->libraries.pLibraries[i]->library->link))
            return report_no_memory(error);
    shale_status status = SHALE_OK;
    for (uint32_t i = 0; i < request->stage_count && status == SHALE_OK; i++)
        if (request->stages[i].stage & request->wanted_stages)
            status = read_stage(request, &request->stages[i], error);
    return status;
}

// A library may outlive what it was made from, so it loads the modules again for itself.
static shale_status keep_parts(shader_parts *parts, shader_parts **kept, shale_error *error) {
    for (int i = 0; i < SHALE_STAGE_END; i++) {
        engine_stage *stage = &parts->link.stages[i];
        if (!stage->module || parts->loaded[i])
            continue;
        size_t count;
        const uint32_t *words = spirv_words(stage->module, &count);
        shale_status status = spirv_load(words, count * sizeof *words, spirv_label(stage->module),
                                         driver_allows_capability, &parts->loaded[i], error);
        if (status != SHALE_OK)
            return status;
        stage->module = parts->loaded[i];
    }
    if (!(*kept = malloc(sizeof **kept)))
        return report_no_memory(error);
    **kept = *parts;
    *parts = (shader_parts){0};
    return SHALE_OK;
}

static void give_feedback(const VkPipelineCreationFeedbackCreateInfo *feedback, bool was_cached,
                          uint64_t duration) {
    if (!feedback)
        return;
    *feedback->pPipelineCreationFeedback = (VkPipelineCreationFeedback){
        VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT |
            (was_cached ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT : 0),
        duration};
    // The stages are linked as one, so none has a figure of its own.
    for (uint32_t i = 0; i < feedback->pipelineStageCreationFeedbackCount; i++)
        feedback->pPipelineStageCreationFeedbacks[i] = (VkPipelineCreationFeedback){0};
}

static VkResult link_shaders(pipeline_request *request, VkPipeline pipeline) {
    const engine_shaders **shaders = &pipeline->shaders;
    bool is_library = request->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    VkDevice device = request->device;
    uint64_t start = nanoseconds_now();
    shale_error error;
    shale_status status = gather_parts(request, &error);
    if (status == SHALE_OK)
        status = is_library ? keep_parts(&request->parts, &pipeline->library, &error)
                            : engine_find(device->gpu, &request->parts.link, shaders, &error);
    bool was_linked = *shaders;
    if (status == SHALE_OK && !was_linked && !is_library &&
        !(request->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT))
        status = engine_link(device->gpu, &request->parts.link, shaders, &error);
    free_parts(&request->parts);

    if (status == SHALE_NO_MEMORY)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (status != SHALE_OK) {
        report_fault(device->instance, "a pipeline cannot be created", &error);
        return VK_ERROR_UNKNOWN;
    }
    if (*shaders)
        cache_keep(device, request->cache, *shaders);
    else if (!is_library)
        return VK_PIPELINE_COMPILE_REQUIRED;
    give_feedback(request->feedback, was_linked && request->cache, nanoseconds_now() - start);
    return VK_SUCCESS;
}

static VkResult finish_pipeline(pipeline_request *request, const VkAllocationCallbacks *allocator,
                                VkPipeline *pipeline) {
    VkResult result = *pipeline ? link_shaders(request, *pipeline) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result != VK_SUCCESS) {
        vkDestroyPipeline(request->device, *pipeline, allocator);
        *pipeline = NULL;
    }
    return result;
}

// Those that `info` itself describes.
static pipeline_parts parts_of(const pipeline_request *request,
                               const VkGraphicsPipelineCreateInfo *info) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *given =
        FIND(VkGraphicsPipelineLibraryCreateInfoEXT, info);
    if (given)
        return given->flags;
    return info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR || request->libraries.libraryCount
               ? 0
               : ALL_PARTS;
}

static attachment_kinds attachments_of(const VkGraphicsPipelineCreateInfo *info,
                                       pipeline_parts parts) {
    if (!(parts & (PART_FRAGMENT | PART_OUTPUT)))
        return (attachment_kinds){0};
    if (info->renderPass)
        return subpass_attachments(info->renderPass, info->subpass);
    if (!(parts & PART_OUTPUT)) // the formats are still to come
        return (attachment_kinds){true, true, true};
    const VkPipelineRenderingCreateInfo *formats = FIND(VkPipelineRenderingCreateInfo, info);
    return formats
               ? (attachment_kinds){formats->colorAttachmentCount, formats->depthAttachmentFormat,
                                    formats->stencilAttachmentFormat}
               : (attachment_kinds){0};
}

static void read_state(const pipeline_request *request, VkPipeline pipeline,
                       const VkGraphicsPipelineCreateInfo *info, pipeline_parts parts) {
    const dynamic_fields regions =
        fields_of(VK_DYNAMIC_STATE_VIEWPORT) | fields_of(VK_DYNAMIC_STATE_SCISSOR);
    for (uint32_t i = 0; parts && info->pDynamicState && i < info->pDynamicState->dynamicStateCount;
         i++)
        pipeline->dynamic |= fields_of(info->pDynamicState->pDynamicStates[i]);
    pipeline->dynamic &= fields_in(parts);
    for (uint32_t i = 0; i < request->libraries.libraryCount; i++) {
        pipeline->dynamic |= request->libraries.pLibraries[i]->dynamic;
        state_add_parts(&pipeline->defaults, &request->libraries.pLibraries[i]->defaults);
    }
    pipeline->has_dynamic_regions = pipeline->dynamic & regions;
    pipeline->has_dynamic_block = pipeline->dynamic & ~regions;
    state_from_pipeline(&pipeline->defaults, request->device, info, parts,
                        attachments_of(info, parts), pipeline->dynamic);
    state_block(&pipeline->defaults, &pipeline->block);
}

typedef VkResult pipeline_maker(pipeline_request *request, const void *info,
                                const VkAllocationCallbacks *allocator, VkPipeline *pipeline);

static VkResult make_graphics(pipeline_request *request, const void *given,
                              const VkAllocationCallbacks *allocator, VkPipeline *pipeline) {
    const VkGraphicsPipelineCreateInfo *info = given;
    request->flags = info->flags;
    const VkPipelineLibraryCreateInfoKHR *libraries = FIND(VkPipelineLibraryCreateInfoKHR, info);
    if (libraries)
        request->libraries = *libraries;
    pipeline_parts parts = parts_of(request, info);
    request->wanted_stages =
        (parts & PART_GEOMETRY ? ~(VkShaderStageFlags)VK_SHADER_STAGE_FRAGMENT_BIT : 0) |
        (parts & PART_FRAGMENT ? VK_SHADER_STAGE_FRAGMENT_BIT : 0);
    if (request->wanted_stages) {
        request->stage_count = info->stageCount;
        request->stages = info->pStages;
        request->layout = info->layout;
    }
    if ((*pipeline = object_create(request->device, allocator, sizeof **pipeline))) {
        read_state(request, *pipeline, info, parts);
        request->parts.link.instance_locations = instance_locations(&(*pipeline)->block.input);
    }
    return finish_pipeline(request, allocator, pipeline);
}

static VkResult make_compute(pipeline_request *request, const void *given,
                             const VkAllocationCallbacks *allocator, VkPipeline *pipeline) {
    const VkComputePipelineCreateInfo *info = given;
    request->flags = info->flags;
    request->stage_count = 1;
    request->stages = &info->stage;
    request->wanted_stages = VK_SHADER_STAGE_COMPUTE_BIT;
    request->layout = info->layout;
    *pipeline = object_create(request->device, allocator, offsetof(struct VkPipeline_T, dynamic));
    return finish_pipeline(request, allocator, pipeline);
}

// One that fails is left NULL, and the rest are still made unless it asks otherwise.
static VkResult make_pipelines(VkDevice device, VkPipelineCache cache, pipeline_maker *make,
                               uint32_t count, const void *infos, size_t stride,
                               const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    VkResult worst = VK_SUCCESS;
    memset(pipelines, 0, count * sizeof *pipelines);
    for (uint32_t i = 0; i < count; i++) {
        const VkBaseInStructure *info = (const void *)((const char *)infos + i * stride);
        pipeline_request request = {device, cache,
                                    .feedback = FIND(VkPipelineCreationFeedbackCreateInfo, info),
                                    .robustness = FIND(VkPipelineRobustnessCreateInfoEXT, info)};
        VkResult result = make(&request, info, allocator, &pipelines[i]);
        worst = result == VK_SUCCESS || worst < VK_SUCCESS ? worst : result;
        if (result != VK_SUCCESS && request.flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT)
            break;
    }
    float_mode_swap(callers);
    return worst;
}

VkResult vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos,
                                   const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    return make_pipelines(device, cache, make_graphics, count, infos, sizeof *infos, allocator,
                          pipelines);
}

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    return make_pipelines(device, cache, make_compute, count, infos, sizeof *infos, allocator,
                          pipelines);
}

void vkDestroyPipeline(VkDevice device, VkPipeline pipeline,
                       const VkAllocationCallbacks *allocator) {
    if (!pipeline)
        return;
    engine_release(device->gpu, pipeline->shaders);
    if (pipeline->library)
        free_parts(pipeline->library);
    free(pipeline->library);
    object_destroy(device, allocator, pipeline);
}
