// The core commands of what the device does not offer: sparse resources, external fences,
// replaying addresses or descriptors, other devices in a group, and tools. Each says that there is
// none.
#include "driver/object.h"

void vkGetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice physical, VkFormat format,
                                                    VkImageType type, VkSampleCountFlagBits samples,
                                                    VkImageUsageFlags usage, VkImageTiling tiling,
                                                    uint32_t *count,
                                                    VkSparseImageFormatProperties *properties) {
    *count = 0;
}

void vkGetPhysicalDeviceSparseImageFormatProperties2(
    VkPhysicalDevice physical, const VkPhysicalDeviceSparseImageFormatInfo2 *info, uint32_t *count,
    VkSparseImageFormatProperties2 *properties) {
    *count = 0;
}

void vkGetImageSparseMemoryRequirements(VkDevice device, VkImage picture, uint32_t *count,
                                        VkSparseImageMemoryRequirements *requirements) {
    *count = 0;
}

void vkGetImageSparseMemoryRequirements2(VkDevice device,
                                         const VkImageSparseMemoryRequirementsInfo2 *info,
                                         uint32_t *count,
                                         VkSparseImageMemoryRequirements2 *requirements) {
    *count = 0;
}

void vkGetDeviceImageSparseMemoryRequirements(VkDevice device,
                                              const VkDeviceImageMemoryRequirements *info,
                                              uint32_t *count,
                                              VkSparseImageMemoryRequirements2 *requirements) {
    *count = 0;
}

VkResult vkQueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                           VkFence fence) {
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

void vkGetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice physical,
                                                const VkPhysicalDeviceExternalFenceInfo *info,
                                                VkExternalFenceProperties *properties) {
    fill_struct(properties, &TYPED(VkExternalFenceProperties, 0), sizeof *properties);
}

uint64_t vkGetBufferOpaqueCaptureAddress(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    return 0;
}

uint64_t vkGetDeviceMemoryOpaqueCaptureAddress(VkDevice device,
                                               const VkDeviceMemoryOpaqueCaptureAddressInfo *info) {
    return 0;
}

void vkGetDeviceGroupPeerMemoryFeatures(VkDevice device, uint32_t heap, uint32_t local,
                                        uint32_t remote, VkPeerMemoryFeatureFlags *features) {
    *features = 0;
}

void vkCmdSetDeviceMask(VkCommandBuffer commands, uint32_t mask) {
}

VkResult vkGetPhysicalDeviceToolProperties(VkPhysicalDevice physical, uint32_t *count,
                                           VkPhysicalDeviceToolProperties *tools) {
    *count = 0;
    return VK_SUCCESS;
}

// The commands of VK_EXT_extended_dynamic_state3 whose features are not offered, which no program
// may call.
#define NOT_OFFERED(name, ...)                                   \
    void vkCmdSet##name(VkCommandBuffer commands, __VA_ARGS__) { \
    }
NOT_OFFERED(ColorBlendAdvancedEXT, uint32_t first, uint32_t count,
            const VkColorBlendAdvancedEXT *blends)
NOT_OFFERED(ViewportWScalingEnableNV, VkBool32 enable)
NOT_OFFERED(ViewportSwizzleNV, uint32_t first, uint32_t count, const VkViewportSwizzleNV *swizzles)
NOT_OFFERED(CoverageToColorEnableNV, VkBool32 enable)
NOT_OFFERED(CoverageToColorLocationNV, uint32_t location)
NOT_OFFERED(CoverageModulationModeNV, VkCoverageModulationModeNV mode)
NOT_OFFERED(CoverageModulationTableEnableNV, VkBool32 enable)
NOT_OFFERED(CoverageModulationTableNV, uint32_t count, const float *table)
NOT_OFFERED(ShadingRateImageEnableNV, VkBool32 enable)
NOT_OFFERED(RepresentativeFragmentTestEnableNV, VkBool32 enable)
NOT_OFFERED(CoverageReductionModeNV, VkCoverageReductionModeNV mode)
#undef NOT_OFFERED

#define NO_CAPTURE(kind)                                                                    \
    VkResult vkGet##kind##OpaqueCaptureDescriptorDataEXT(                                   \
        VkDevice device, const Vk##kind##CaptureDescriptorDataInfoEXT *info, void *bytes) { \
        return VK_ERROR_FEATURE_NOT_PRESENT;                                                \
    }

NO_CAPTURE(AccelerationStructure)
NO_CAPTURE(Buffer)
NO_CAPTURE(Image)
NO_CAPTURE(ImageView)
NO_CAPTURE(Sampler)
