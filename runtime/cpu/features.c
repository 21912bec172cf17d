// What the CPU device offers beyond the least that Vulkan demands, by Vulkan's names.
#include "runtime/cpu/cpu.h"

const char *const cpu_features[] = {
    // The pipeline
    "alphaToOne", "depthBiasClamp", "depthBounds", "depthClamp", "depthClampZeroOne",
    "drawIndirectFirstInstance", "dualSrcBlend", "fillModeNonSolid", "fragmentShaderBarycentric",
    "fragmentShaderPixelInterlock", "fragmentShaderSampleInterlock", "fullDrawIndexUint32",
    "geometryShader", "independentBlend", "indexTypeUint8", "largePoints", "multiDrawIndirect",
    "multiViewport", "primitiveTopologyListRestart", "sampleRateShading", "tessellationShader",
    "wideLines",

    // Resources
    "fragmentStoresAndAtomics", "imageCubeArray", "robustBufferAccess", "runtimeDescriptorArray",
    "samplerAnisotropy", "samplerMirrorClampToEdge", "scalarBlockLayout",
    "shaderImageGatherExtended", "shaderResourceMinLod",
    "shaderSampledImageArrayNonUniformIndexing", "shaderStorageBufferArrayNonUniformIndexing",
    "shaderStorageImageArrayNonUniformIndexing", "shaderStorageImageExtendedFormats",
    "shaderStorageImageMultisample", "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat", "shaderUniformBufferArrayNonUniformIndexing",
    "textureCompressionBC", "vertexPipelineStoresAndAtomics",

    // Types
    "shaderBufferInt64Atomics", "shaderDenormPreserveFloat16", "shaderDenormPreserveFloat64",
    "shaderFloat16", "shaderFloat64", "shaderImageInt64Atomics", "shaderInt16", "shaderInt64",
    "shaderInt8", "shaderIntegerDotProduct", "shaderSharedInt64Atomics", "storageBuffer16BitAccess",
    "storageBuffer8BitAccess", "storageInputOutput16", "storagePushConstant16",
    "storagePushConstant8", "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess", "variablePointers", "variablePointersStorageBuffer",

    // Invocations
    "computeFullSubgroups", "shaderClipDistance", "shaderCullDistance",
    "shaderDemoteToHelperInvocation", "shaderDrawParameters", "shaderMaximalReconvergence",
    "shaderOutputLayer", "shaderOutputViewportIndex", "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow", "shaderTerminateInvocation",
    "shaderTessellationAndGeometryPointSize", "shaderZeroInitializeWorkgroupMemory",
    "subgroupSizeControl", "vulkanMemoryModel", "vulkanMemoryModelDeviceScope",
    "workgroupMemoryExplicitLayout",

    // Extensions
    "VK_EXT_depth_clamp_zero_one", "VK_EXT_depth_range_unrestricted", "VK_EXT_descriptor_indexing",
    "VK_EXT_fragment_shader_interlock", "VK_EXT_index_type_uint8", "VK_EXT_post_depth_coverage",
    "VK_EXT_primitive_topology_list_restart", "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_demote_to_helper_invocation", "VK_EXT_shader_image_atomic_int64",
    "VK_EXT_shader_stencil_export", "VK_EXT_subgroup_size_control", "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage", "VK_KHR_fragment_shader_barycentric", "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_draw_parameters", "VK_KHR_shader_float16_int8", "VK_KHR_shader_float_controls",
    "VK_KHR_shader_integer_dot_product", "VK_KHR_shader_maximal_reconvergence",
    "VK_KHR_shader_non_semantic_info", "VK_KHR_shader_subgroup_uniform_control_flow",
    "VK_KHR_shader_terminate_invocation", "VK_KHR_spirv_1_4", "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_variable_pointers", "VK_KHR_vulkan_memory_model",
    "VK_KHR_workgroup_memory_explicit_layout", "VK_KHR_zero_initialize_workgroup_memory", NULL};
