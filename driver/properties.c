// The physical device's properties and limits, its queue family and its memory.
#include "driver/device_limits.h"
#include "driver/instance.h"
#include "raster/shading_rate.h"

#include <shale/shale.h>

// Fixed, since nothing that is stored under them depends on the version or the machine.
#define IDENTITY "shale, software"

enum { INTERFACE_WORDS = 128, SHARED_MEMORY_BYTES = 64 << 10, WORKGROUP_INVOCATIONS = 1024 };
enum { ALL_STAGES = (1 << SHALE_STAGE_END) - 1 };

static void limit_resources(VkPhysicalDeviceLimits *limits) {
    const uint32_t descriptors = engine_limits.descriptors;
    limits->maxImageDimension1D = limits->maxImageDimension2D = limits->maxImageDimensionCube =
        engine_limits.image_size;
    limits->maxImageDimension3D = engine_limits.image_size_3d;
    limits->maxImageArrayLayers = engine_limits.image_layers;
    limits->maxTexelBufferElements = 1 << 27;
    limits->maxUniformBufferRange = 1 << 27;
    limits->maxStorageBufferRange = MAX_ALLOCATION_BYTES;
    limits->maxPushConstantsSize = MAX_PUSH_CONSTANTS;
    limits->maxMemoryAllocationCount = MAX_ALLOCATIONS - 1;
    limits->maxSamplerAllocationCount = descriptors;
    limits->bufferImageGranularity = 1;
    limits->maxBoundDescriptorSets = MAX_DESCRIPTOR_SETS;
    limits->maxPerStageDescriptorSamplers = limits->maxPerStageDescriptorUniformBuffers =
        limits->maxPerStageDescriptorStorageBuffers = limits->maxPerStageDescriptorSampledImages =
            limits->maxPerStageDescriptorStorageImages =
                limits->maxPerStageDescriptorInputAttachments = limits->maxPerStageResources =
                    descriptors;
    limits->maxDescriptorSetSamplers = limits->maxDescriptorSetUniformBuffers =
        limits->maxDescriptorSetStorageBuffers = limits->maxDescriptorSetSampledImages =
            limits->maxDescriptorSetStorageImages = limits->maxDescriptorSetInputAttachments =
                descriptors;
    limits->maxDescriptorSetUniformBuffersDynamic = limits->maxDescriptorSetStorageBuffersDynamic =
        MAX_DYNAMIC_BUFFERS;
    limits->maxFragmentCombinedOutputResources = descriptors;
    limits->minMemoryMapAlignment = MEMORY_ALIGNMENT;
    limits->minTexelBufferOffsetAlignment = limits->minUniformBufferOffsetAlignment =
        limits->minStorageBufferOffsetAlignment = BUFFER_ALIGNMENT;
    limits->optimalBufferCopyOffsetAlignment = limits->optimalBufferCopyRowPitchAlignment =
        BUFFER_ALIGNMENT;
    limits->nonCoherentAtomSize = MEMORY_ALIGNMENT;
}

static VkPhysicalDeviceLimits device_limits(void) {
    const uint32_t groups = engine_limits.workgroups, side = engine_limits.image_size;
    VkPhysicalDeviceLimits limits = {
        .maxVertexInputAttributes = SHALE_MAX_VERTEX_ATTRIBUTES,
        .maxVertexInputBindings = SHALE_MAX_VERTEX_BUFFERS,
        .maxVertexInputAttributeOffset = 4095,
        .maxVertexInputBindingStride = 4096,
        .maxVertexOutputComponents = INTERFACE_WORDS,
        .maxTessellationGenerationLevel = SHALE_MAX_TESSELLATION_LEVEL,
        .maxTessellationPatchSize = SHALE_MAX_PATCH_POINTS,
        .maxTessellationControlPerVertexInputComponents = INTERFACE_WORDS,
        .maxTessellationControlPerVertexOutputComponents = INTERFACE_WORDS,
        .maxTessellationControlPerPatchOutputComponents = INTERFACE_WORDS,
        .maxTessellationControlTotalOutputComponents = INTERFACE_WORDS * SHALE_MAX_PATCH_POINTS,
        .maxTessellationEvaluationInputComponents = INTERFACE_WORDS,
        .maxTessellationEvaluationOutputComponents = INTERFACE_WORDS,
        .maxGeometryShaderInvocations = MAX_GEOMETRY_INVOCATIONS,
        .maxGeometryInputComponents = INTERFACE_WORDS,
        .maxGeometryOutputComponents = INTERFACE_WORDS,
        .maxGeometryOutputVertices = MAX_GEOMETRY_VERTICES,
        .maxGeometryTotalOutputComponents = 4 * MAX_GEOMETRY_VERTICES,
        .maxFragmentInputComponents = INTERFACE_WORDS,
        .maxFragmentOutputAttachments = SHALE_MAX_COLOR_TARGETS,
        .maxFragmentDualSrcAttachments = 1,
        .maxComputeSharedMemorySize = SHARED_MEMORY_BYTES,
        .maxComputeWorkGroupCount = {groups, groups, groups},
        .maxComputeWorkGroupInvocations = WORKGROUP_INVOCATIONS,
        .maxComputeWorkGroupSize = {WORKGROUP_INVOCATIONS, WORKGROUP_INVOCATIONS,
                                    WORKGROUP_INVOCATIONS},
        .subPixelPrecisionBits = 8,
        .subTexelPrecisionBits = 8,
        .mipmapPrecisionBits = LOD_FRACTION_BITS,
        .maxDrawIndexedIndexValue = UINT32_MAX,
        .maxDrawIndirectCount = UINT32_MAX,
        .maxSamplerLodBias = 16,
        .maxSamplerAnisotropy = SHALE_MAX_ANISOTROPY,
        .maxViewports = SHALE_MAX_VIEWPORTS,
        .maxViewportDimensions = {SHALE_MAX_VIEWPORT_SIZE, SHALE_MAX_VIEWPORT_SIZE},
        .viewportBoundsRange = {-2 * SHALE_MAX_VIEWPORT_SIZE, 2 * SHALE_MAX_VIEWPORT_SIZE - 1},
        .viewportSubPixelBits = 8,
        .minTexelOffset = -32,
        .maxTexelOffset = 31,
        .minTexelGatherOffset = -32,
        .maxTexelGatherOffset = 31,
        .minInterpolationOffset = -0.5f,
        .maxInterpolationOffset = 0.5f,
        .subPixelInterpolationOffsetBits = 4,
        .maxFramebufferWidth = side,
        .maxFramebufferHeight = side,
        .maxFramebufferLayers = engine_limits.image_layers,
        .maxColorAttachments = SHALE_MAX_COLOR_TARGETS,
        .maxSampleMaskWords = 1,
        .timestampComputeAndGraphics = true,
        .timestampPeriod = 1,
        .maxClipDistances = 8,
        .maxCullDistances = 8,
        .maxCombinedClipAndCullDistances = 8,
        .discreteQueuePriorities = 2,
        .pointSizeRange = {1, 1024},
        .lineWidthRange = {1, 1024},
        .pointSizeGranularity = 1.0f / 128,
        .lineWidthGranularity = 1.0f / 128,
        .standardSampleLocations = true,
    };
    limits.framebufferColorSampleCounts = limits.framebufferDepthSampleCounts =
        limits.framebufferStencilSampleCounts = limits.framebufferNoAttachmentsSampleCounts =
            limits.sampledImageColorSampleCounts = limits.sampledImageIntegerSampleCounts =
                limits.sampledImageDepthSampleCounts = limits.sampledImageStencilSampleCounts =
                    limits.storageImageSampleCounts = ALL_SAMPLE_COUNTS;
    limit_resources(&limits);
    return limits;
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                   VkPhysicalDeviceProperties *properties) {
    *properties = (VkPhysicalDeviceProperties){
        .apiVersion = API_VERSION,
        .driverVersion =
            VK_MAKE_API_VERSION(0, SHALE_VERSION_MAJOR, SHALE_VERSION_MINOR, SHALE_VERSION_PATCH),
        .deviceType = physical->instance->options.device_type,
        .deviceName = "shale",
        .pipelineCacheUUID = IDENTITY,
        .limits = device_limits(),
    };
}

static VkPhysicalDeviceVulkan11Properties properties_11(const driver_options *options) {
    return TYPED(VkPhysicalDeviceVulkan11Properties, .deviceUUID = IDENTITY, .driverUUID = IDENTITY,
                 .subgroupSize = options->wave_size, .subgroupSupportedStages = ALL_STAGES,
                 .subgroupSupportedOperations = 2 * VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV - 1,
                 .subgroupQuadOperationsInAllStages = true,
                 .pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES,
                 .maxMultiviewViewCount = MAX_VIEWS, .maxMultiviewInstanceIndex = INT32_MAX,
                 .maxPerSetDescriptors = engine_limits.descriptors,
                 .maxMemoryAllocationSize = MAX_ALLOCATION_BYTES, );
}

#define EACH_WIDTH(name) .name##Float16 = true, .name##Float32 = true, .name##Float64 = true
#define EACH_KIND(name)                                                      \
    .name##Samplers = descriptors, .name##UniformBuffers = descriptors,      \
    .name##StorageBuffers = descriptors, .name##SampledImages = descriptors, \
    .name##StorageImages = descriptors, .name##InputAttachments = descriptors

static VkPhysicalDeviceVulkan12Properties properties_12(const driver_options *options) {
    const uint32_t descriptors = engine_limits.descriptors;
    const VkResolveModeFlags choices =
        VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
    // clang-format off
    return TYPED(VkPhysicalDeviceVulkan12Properties,
        .driverName = "shale", .driverInfo = SHALE_VERSION_TEXT, .conformanceVersion = options->conformance,
        .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
        .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
        EACH_WIDTH(shaderSignedZeroInfNanPreserve), EACH_WIDTH(shaderDenormFlushToZero),
        EACH_WIDTH(shaderRoundingModeRTE), EACH_WIDTH(shaderRoundingModeRTZ),
        EACH_WIDTH(shaderDenormPreserve),
        .maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX,
        .robustBufferAccessUpdateAfterBind = true, .quadDivergentImplicitLod = true,
        EACH_KIND(maxPerStageDescriptorUpdateAfterBind), EACH_KIND(maxDescriptorSetUpdateAfterBind),
        .maxPerStageUpdateAfterBindResources = descriptors,
        .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = MAX_DYNAMIC_BUFFERS,
        .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = MAX_DYNAMIC_BUFFERS,
        .supportedDepthResolveModes = choices | VK_RESOLVE_MODE_AVERAGE_BIT,
        .supportedStencilResolveModes = choices, .independentResolveNone = true, .independentResolve = true,
        .filterMinmaxSingleComponentFormats = true, .filterMinmaxImageComponentMapping = true,
        .maxTimelineSemaphoreValueDifference = UINT64_MAX,
        .framebufferIntegerColorSampleCounts = ALL_SAMPLE_COUNTS);
    // clang-format on
}

static VkPhysicalDeviceVulkan13Properties properties_13(void) {
    return TYPED(VkPhysicalDeviceVulkan13Properties, .minSubgroupSize = ENGINE_LEAST_WAVE,
                 .maxSubgroupSize = BATCH_LANES,
                 .maxComputeWorkgroupSubgroups = WORKGROUP_INVOCATIONS / ENGINE_LEAST_WAVE,
                 .requiredSubgroupSizeStages = ALL_STAGES,
                 .maxInlineUniformBlockSize = MAX_INLINE_BLOCK,
                 .maxPerStageDescriptorInlineUniformBlocks = MAX_INLINE_BLOCKS,
                 .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
                 .maxDescriptorSetInlineUniformBlocks = MAX_INLINE_BLOCKS,
                 .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = MAX_INLINE_BLOCKS,
                 .maxInlineUniformTotalSize = MAX_INLINE_BLOCK * MAX_INLINE_BLOCKS,
                 .storageTexelBufferOffsetAlignmentBytes = BUFFER_ALIGNMENT,
                 .storageTexelBufferOffsetSingleTexelAlignment = true,
                 .uniformTexelBufferOffsetAlignmentBytes = BUFFER_ALIGNMENT,
                 .uniformTexelBufferOffsetSingleTexelAlignment = true,
                 .maxBufferSize = MAX_ALLOCATION_BYTES, );
}

#define ANSWER(properties, type, ...) \
    fill_struct(FIND(type, properties), &TYPED(type, __VA_ARGS__), sizeof(type))

enum { MOVABLE_SAMPLE_COUNTS = ALL_SAMPLE_COUNTS & ~VK_SAMPLE_COUNT_1_BIT };
enum { LARGEST_FRAGMENT = 1 << LARGEST_RATE_BITS };

static void describe_coverage(VkPhysicalDeviceProperties2 *properties) {
    ANSWER(properties, VkPhysicalDeviceSampleLocationsPropertiesEXT, MOVABLE_SAMPLE_COUNTS,
           .maxSampleLocationGridSize = {1, 1},
           .sampleLocationCoordinateRange = {0, 1 - 1.0f / SAMPLE_GRID_STEPS},
           .sampleLocationSubPixelBits = SAMPLE_GRID_BITS, .variableSampleLocations = true);
    ANSWER(properties, VkPhysicalDeviceConservativeRasterizationPropertiesEXT,
           .maxExtraPrimitiveOverestimationSize = MOST_OVERESTIMATION,
           .extraPrimitiveOverestimationSizeGranularity = 1.0f / 256,
           .primitiveUnderestimation = true, .degenerateTrianglesRasterized = true,
           .fullyCoveredFragmentShaderInputVariable = true,
           .conservativeRasterizationPostDepthCoverage = true);
    ANSWER(properties, VkPhysicalDeviceFragmentShadingRatePropertiesKHR,
           .minFragmentShadingRateAttachmentTexelSize = {8, 8},
           .maxFragmentShadingRateAttachmentTexelSize = {16, 16},
           .maxFragmentShadingRateAttachmentTexelSizeAspectRatio = 1,
           .primitiveFragmentShadingRateWithMultipleViewports = true,
           .layeredShadingRateAttachments = true, .fragmentShadingRateNonTrivialCombinerOps = true,
           .maxFragmentSize = {LARGEST_FRAGMENT, LARGEST_FRAGMENT}, .maxFragmentSizeAspectRatio = 2,
           .maxFragmentShadingRateCoverageSamples = MOST_COARSE_SAMPLES,
           .maxFragmentShadingRateRasterizationSamples = MOST_COARSE_SAMPLES / 2,
           .fragmentShadingRateWithShaderDepthStencilWrites = true,
           .fragmentShadingRateWithSampleMask = true,
           .fragmentShadingRateWithShaderSampleMask = true,
           .fragmentShadingRateWithConservativeRasterization = true,
           .fragmentShadingRateWithFragmentShaderInterlock = true,
           .fragmentShadingRateWithCustomSampleLocations = true,
           .fragmentShadingRateStrictMultiplyCombiner = true);
}

void vkGetPhysicalDeviceMultisamplePropertiesEXT(VkPhysicalDevice physical,
                                                 VkSampleCountFlagBits samples,
                                                 VkMultisamplePropertiesEXT *properties) {
    uint32_t side = (samples & MOVABLE_SAMPLE_COUNTS) != 0;
    properties->maxSampleLocationGridSize = (VkExtent2D){side, side};
}

// From the widest, and then from the highest.
VkResult vkGetPhysicalDeviceFragmentShadingRatesKHR(VkPhysicalDevice physical, uint32_t *count,
                                                    VkPhysicalDeviceFragmentShadingRateKHR *rates) {
    uint32_t room = rates ? *count : 0, total = 0;
    for (int32_t rate = (int32_t)rate_of_size(LARGEST_FRAGMENT, LARGEST_FRAGMENT); rate >= 0;
         rate--) {
        VkExtent2D size = {1u << RATE_BITS(rate, 0), 1u << RATE_BITS(rate, 1)};
        if (size.height > LARGEST_FRAGMENT || rate_for_samples((uint32_t)rate, 1) != (uint32_t)rate)
            continue;
        if (total < room) {
            rates[total].fragmentSize = size;
            rates[total].sampleCounts =
                rate ? 2 * MOST_COARSE_SAMPLES / (size.width * size.height) - 1 : ~0u;
        }
        total++;
    }
    *count = rates ? MIN(room, total) : total;
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static void describe_descriptor_buffers(VkPhysicalDeviceProperties2 *properties) {
    const size_t size = sizeof(descriptor);
    ANSWER(properties, VkPhysicalDeviceDescriptorBufferPropertiesEXT,
           .combinedImageSamplerDescriptorSingleArray = true, .bufferlessPushDescriptors = true,
           .descriptorBufferOffsetAlignment = BUFFER_ALIGNMENT,
           .maxDescriptorBufferBindings = MAX_DESCRIPTOR_SETS,
           .maxResourceDescriptorBufferBindings = MAX_DESCRIPTOR_SETS,
           .maxSamplerDescriptorBufferBindings = MAX_DESCRIPTOR_SETS,
           .maxEmbeddedImmutableSamplerBindings = MAX_DESCRIPTOR_SETS,
           .maxEmbeddedImmutableSamplers = engine_limits.descriptors, .samplerDescriptorSize = size,
           .combinedImageSamplerDescriptorSize = size, .sampledImageDescriptorSize = size,
           .storageImageDescriptorSize = size, .uniformTexelBufferDescriptorSize = size,
           .robustUniformTexelBufferDescriptorSize = size, .storageTexelBufferDescriptorSize = size,
           .robustStorageTexelBufferDescriptorSize = size, .uniformBufferDescriptorSize = size,
           .robustUniformBufferDescriptorSize = size, .storageBufferDescriptorSize = size,
           .robustStorageBufferDescriptorSize = size, .inputAttachmentDescriptorSize = size,
           .accelerationStructureDescriptorSize = size,
           .maxSamplerDescriptorBufferRange = MAX_ALLOCATION_BYTES,
           .maxResourceDescriptorBufferRange = MAX_ALLOCATION_BYTES,
           .samplerDescriptorBufferAddressSpaceSize = HEAP_BYTES,
           .resourceDescriptorBufferAddressSpaceSize = HEAP_BYTES,
           .descriptorBufferAddressSpaceSize = HEAP_BYTES);
}

// clang-format off
#define WORKGROUP_LIMITS(stage)                                                                     \
    .max##stage##WorkGroupTotalCount = MAX_MESH_GROUPS,                                             \
    .max##stage##WorkGroupCount = {MAX_MESH_GROUPS, MAX_MESH_GROUPS, MAX_MESH_GROUPS},              \
    .max##stage##WorkGroupInvocations = WORKGROUP_INVOCATIONS,                                      \
    .max##stage##WorkGroupSize = {WORKGROUP_INVOCATIONS, WORKGROUP_INVOCATIONS, WORKGROUP_INVOCATIONS}, \
    .max##stage##SharedMemorySize = SHARED_MEMORY_BYTES,                                            \
    .max##stage##PayloadAndSharedMemorySize = SHARED_MEMORY_BYTES + PAYLOAD_BYTES,                  \
    .maxPreferred##stage##WorkGroupInvocations = BATCH_LANES
// clang-format on

static void describe_meshes(VkPhysicalDeviceProperties2 *properties) {
    // Each byte of a payload may take a word.
    enum { PAYLOAD_BYTES = MAX_PAYLOAD_BYTES / 4, OUTPUT_BYTES = 1 << 18 };
    // Programs make a mask of all the views as (1 << n) - 1, which 32 would overflow.
    enum { MESH_VIEWS = MAX_VIEWS / 2 };
    ANSWER(properties, VkPhysicalDeviceMeshShaderPropertiesEXT, WORKGROUP_LIMITS(Task),
           WORKGROUP_LIMITS(Mesh), .maxTaskPayloadSize = PAYLOAD_BYTES,
           .maxMeshOutputMemorySize = OUTPUT_BYTES,
           .maxMeshPayloadAndOutputMemorySize = OUTPUT_BYTES + PAYLOAD_BYTES,
           .maxMeshOutputComponents = INTERFACE_WORDS, .maxMeshOutputVertices = MAX_MESH_OUTPUTS,
           .maxMeshOutputPrimitives = MAX_MESH_OUTPUTS,
           .maxMeshOutputLayers = engine_limits.image_layers,
           .maxMeshMultiviewViewCount = MESH_VIEWS, .meshOutputPerVertexGranularity = 16,
           .meshOutputPerPrimitiveGranularity = 16, .prefersLocalInvocationVertexOutput = true,
           .prefersLocalInvocationPrimitiveOutput = true, .prefersCompactVertexOutput = true);
}

static void describe_extensions(VkPhysicalDeviceProperties2 *properties) {
    describe_descriptor_buffers(properties);
    describe_meshes(properties);
    ANSWER(properties, VkPhysicalDevicePushDescriptorPropertiesKHR, MAX_PUSH_DESCRIPTORS);
    // Less would do, but programs expect a page.
    ANSWER(properties, VkPhysicalDeviceExternalMemoryHostPropertiesEXT,
           .minImportedHostPointerAlignment = 4096);
    // The counts are the least that Vulkan allows. The size of an allocation is the real limit.
    ANSWER(properties, VkPhysicalDeviceAccelerationStructurePropertiesKHR,
           .maxGeometryCount = (1 << 24) - 1, .maxInstanceCount = (1 << 24) - 1,
           .maxPrimitiveCount = (1 << 29) - 1,
           .maxPerStageDescriptorAccelerationStructures = engine_limits.descriptors,
           .maxPerStageDescriptorUpdateAfterBindAccelerationStructures = engine_limits.descriptors,
           .maxDescriptorSetAccelerationStructures = engine_limits.descriptors,
           .maxDescriptorSetUpdateAfterBindAccelerationStructures = engine_limits.descriptors,
           .minAccelerationStructureScratchOffsetAlignment = sizeof(uint64_t));
    ANSWER(properties, VkPhysicalDeviceMultiDrawPropertiesEXT, UINT32_MAX);
    ANSWER(properties, VkPhysicalDeviceExtendedDynamicState3PropertiesEXT,
           .dynamicPrimitiveTopologyUnrestricted = true);
    // Shaders are lowered only once all the stages are known, so linking is not the quick step.
    ANSWER(properties, VkPhysicalDeviceGraphicsPipelineLibraryPropertiesEXT,
           .graphicsPipelineLibraryIndependentInterpolationDecoration = true);
    ANSWER(properties, VkPhysicalDeviceVertexAttributeDivisorPropertiesEXT, UINT32_MAX);
    ANSWER(properties, VkPhysicalDeviceCustomBorderColorPropertiesEXT, engine_limits.descriptors);
    ANSWER(properties, VkPhysicalDeviceLineRasterizationPropertiesEXT,
           .lineSubPixelPrecisionBits = 8);
    ANSWER(properties, VkPhysicalDeviceProvokingVertexPropertiesEXT,
           .provokingVertexModePerPipeline = true,
           .transformFeedbackPreservesTriangleFanProvokingVertex = true);
    ANSWER(properties, VkPhysicalDeviceRobustness2PropertiesEXT,
           .robustStorageBufferAccessSizeAlignment = 1,
           .robustUniformBufferAccessSizeAlignment = 1);
    const VkPipelineRobustnessBufferBehaviorEXT buffers =
        VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
    ANSWER(properties, VkPhysicalDevicePipelineRobustnessPropertiesEXT, buffers, buffers, buffers,
           VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2_EXT);
    ANSWER(properties, VkPhysicalDeviceFragmentShaderBarycentricPropertiesKHR, false);
    ANSWER(properties, VkPhysicalDeviceTransformFeedbackPropertiesEXT,
           .maxTransformFeedbackStreams = VERTEX_STREAMS,
           .maxTransformFeedbackBuffers = FEEDBACK_BUFFERS,
           .maxTransformFeedbackBufferSize = MAX_ALLOCATION_BYTES,
           .maxTransformFeedbackStreamDataSize = 4 * INTERFACE_WORDS,
           .maxTransformFeedbackBufferDataSize = 4 * INTERFACE_WORDS,
           .maxTransformFeedbackBufferDataStride = 2048, .transformFeedbackQueries = true,
           .transformFeedbackStreamsLinesTriangles = true,
           .transformFeedbackRasterizationStreamSelect = true, .transformFeedbackDraw = true);
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                    VkPhysicalDeviceProperties2 *properties) {
    VkPhysicalDeviceVulkan11Properties v11 = properties_11(&physical->instance->options);
    VkPhysicalDeviceVulkan12Properties v12 = properties_12(&physical->instance->options);
    VkPhysicalDeviceVulkan13Properties v13 = properties_13();
    v11.pNext = &v12;
    v12.pNext = &v13;
    vkGetPhysicalDeviceProperties(physical, &properties->properties);
    fill_struct(FIND(VkPhysicalDeviceVulkan11Properties, properties), &v11, sizeof v11);
    fill_struct(FIND(VkPhysicalDeviceVulkan12Properties, properties), &v12, sizeof v12);
    fill_struct(FIND(VkPhysicalDeviceVulkan13Properties, properties), &v13, sizeof v13);
    for (const promoted_property *row = promoted_properties; row->size; row++) {
        char *older = find_in_chain(properties->pNext, row->type);
        if (older)
            memcpy(older + row->offset, (char *)find_in_chain(&v11, row->home) + row->home_offset,
                   row->size);
    }
    describe_extensions(properties);
    describe_coverage(properties);
}

static const VkQueueFamilyProperties ONLY_FAMILY = {
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, .queueCount = 1,
    .timestampValidBits = 64, .minImageTransferGranularity = {1, 1, 1}};

void vkGetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
                                               VkQueueFamilyProperties2 *families) {
    enumerate(&ONLY_FAMILY, 1, sizeof ONLY_FAMILY, count,
              families ? &families->queueFamilyProperties : NULL);
}

void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                              VkQueueFamilyProperties *families) {
    enumerate(&ONLY_FAMILY, 1, sizeof ONLY_FAMILY, count, families);
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                         VkPhysicalDeviceMemoryProperties *properties) {
    *properties = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 1,
        .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                         VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                         VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
        .memoryHeapCount = 1,
        .memoryHeaps = {{HEAP_BYTES, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
    };
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical,
                                          VkPhysicalDeviceMemoryProperties2 *properties) {
    vkGetPhysicalDeviceMemoryProperties(physical, &properties->memoryProperties);
    ANSWER(properties, VkPhysicalDeviceMemoryBudgetPropertiesEXT, .heapBudget = {HEAP_BYTES},
           .heapUsage = {physical->heap_used});
}
