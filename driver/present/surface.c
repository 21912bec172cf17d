// What is the same for every surface: its life, what it says of itself, and shared memory. A
// headless surface is no more than that.
#include "driver/present/surface.h"

#include "driver/device.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

void *surface_create(VkInstance instance, const VkAllocationCallbacks *allocator,
                     const window_system *system, size_t size) {
    VkSurfaceKHR made = host_allocate(allocator_or(allocator, &instance->allocator), size,
                                      VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (made)
        *made = (struct VkSurfaceKHR_T){system, instance};
    return made;
}

void vkDestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface,
                         const VkAllocationCallbacks *allocator) {
    for (int i = 0; surface && i < MAX_SURFACE_LIBRARIES && surface->libraries[i]; i++)
        dlclose(surface->libraries[i]);
    host_free(allocator_or(allocator, &instance->allocator), surface);
}

// The library is never unloaded, since the program's connection may keep pointers into it.
bool surface_load(VkSurfaceKHR surface, const char *library, const library_symbol *symbols,
                  void *table) {
    void **handle = surface->libraries;
    while (*handle)
        handle++;
    void *found = *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    for (; found && symbols->name; symbols++) {
        found = dlsym(*handle, symbols->name);
        memcpy((char *)table + symbols->offset, &found, sizeof found);
    }
    return found;
}

bool surface_need(VkSurfaceKHR surface, const char *library, const library_symbol *symbols,
                  void *table) {
    if (surface_load(surface, library, symbols, table))
        return true;
    shale_error error;
    report(&error, SHALE_UNSUPPORTED, "%s", dlerror());
    report_fault(surface->instance, "a surface", &error);
    return false;
}

int shared_picture_create(image *picture, const image_desc *desc) {
    if (image_lay_out(picture, desc, NULL) != SHALE_OK)
        return -1;
    int file = memfd_create("shale frame", MFD_CLOEXEC);
    if (file < 0)
        return -1;
    void *memory = ftruncate(file, picture->levels[0].slice_pitch) == 0
                       ? mmap(NULL, picture->levels[0].slice_pitch, PROT_READ | PROT_WRITE,
                              MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) {
        close(file);
        return -1;
    }
    picture->memory = memory;
    return file;
}

void shared_picture_destroy(image *picture) {
    if (picture->memory)
        munmap(picture->memory, picture->levels[0].slice_pitch);
    picture->memory = NULL;
}

VkResult vkCreateHeadlessSurfaceEXT(VkInstance instance, const VkHeadlessSurfaceCreateInfoEXT *info,
                                    const VkAllocationCallbacks *allocator, VkSurfaceKHR *surface) {
    static const window_system headless = {VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR |
                                           VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR};
    return created(*surface = surface_create(instance, allocator, &headless, sizeof **surface));
}

// Queries

VkResult vkGetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice physical, uint32_t family,
                                              VkSurfaceKHR surface, VkBool32 *is_supported) {
    *is_supported = !surface->system->is_supported || surface->system->is_supported(surface);
    return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice physical, VkSurfaceKHR surface,
                                                   VkSurfaceCapabilitiesKHR *capabilities) {
    *capabilities = (VkSurfaceCapabilitiesKHR){
        .minImageCount = 2,
        .currentExtent = {UINT32_MAX, UINT32_MAX},
        .minImageExtent = {1, 1},
        .maxImageExtent = {IMAGE_MAX_EXTENT, IMAGE_MAX_EXTENT},
        .maxImageArrayLayers = 1,
        .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .supportedCompositeAlpha = surface->system->composite_alphas,
        .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                               VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                               VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                               VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
    };
    if (!surface->system->measure)
        return VK_SUCCESS;
    VkResult result = surface->system->measure(surface, &capabilities->currentExtent);
    capabilities->minImageExtent = capabilities->maxImageExtent = capabilities->currentExtent;
    return result;
}

// A swapchain keeps its mode, and its frames are never scaled.
VkResult vkGetPhysicalDeviceSurfaceCapabilities2KHR(VkPhysicalDevice physical,
                                                    const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                                    VkSurfaceCapabilities2KHR *capabilities) {
    VkSurfaceCapabilitiesKHR *core = &capabilities->surfaceCapabilities;
    VkResult result = vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, info->surface, core);
    const VkSurfacePresentModeEXT *mode = FIND(VkSurfacePresentModeEXT, info);
    VkSurfacePresentModeCompatibilityEXT *others =
        FIND(VkSurfacePresentModeCompatibilityEXT, capabilities);
    if (mode && others)
        enumerate(&mode->presentMode, 1, sizeof mode->presentMode, &others->presentModeCount,
                  others->pPresentModes);
    fill_struct(FIND(VkSurfacePresentScalingCapabilitiesEXT, capabilities),
                &TYPED(VkSurfacePresentScalingCapabilitiesEXT,
                       .minScaledImageExtent = core->minImageExtent,
                       .maxScaledImageExtent = core->maxImageExtent),
                sizeof(VkSurfacePresentScalingCapabilitiesEXT));
    return result;
}

// The same for every window, so that what a program draws does not depend on the screen.
static const VkSurfaceFormatKHR formats[] = {
    {VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_B8G8R8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_R8G8B8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_R8G8B8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
};

VkResult vkGetPhysicalDeviceSurfaceFormatsKHR(VkPhysicalDevice physical, VkSurfaceKHR surface,
                                              uint32_t *count, VkSurfaceFormatKHR *to) {
    return enumerate(formats, COUNT_OF(formats), sizeof *formats, count, to);
}

VkResult vkGetPhysicalDeviceSurfaceFormats2KHR(VkPhysicalDevice physical,
                                               const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                               uint32_t *count, VkSurfaceFormat2KHR *to) {
    VkSurfaceFormatKHR listed[COUNT_OF(formats)];
    VkResult result =
        vkGetPhysicalDeviceSurfaceFormatsKHR(physical, info->surface, count, to ? listed : NULL);
    for (uint32_t i = 0; to && i < *count; i++)
        to[i].surfaceFormat = listed[i];
    return result;
}

VkResult vkGetPhysicalDeviceSurfacePresentModesKHR(VkPhysicalDevice physical, VkSurfaceKHR surface,
                                                   uint32_t *count, VkPresentModeKHR *to) {
    static const VkPresentModeKHR modes[] = {VK_PRESENT_MODE_IMMEDIATE_KHR,
                                             VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR,
                                             VK_PRESENT_MODE_FIFO_RELAXED_KHR};
    return enumerate(modes, COUNT_OF(modes), sizeof *modes, count, to);
}

VkResult vkGetPhysicalDevicePresentRectanglesKHR(VkPhysicalDevice physical, VkSurfaceKHR surface,
                                                 uint32_t *count, VkRect2D *to) {
    VkSurfaceCapabilitiesKHR capabilities;
    bool exists =
        vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &capabilities) == VK_SUCCESS;
    const VkRect2D whole = {.extent = capabilities.maxImageExtent};
    return enumerate(&whole, exists, sizeof whole, count, to);
}

VkResult vkGetDeviceGroupPresentCapabilitiesKHR(VkDevice device,
                                                VkDeviceGroupPresentCapabilitiesKHR *capabilities) {
    fill_struct(capabilities,
                &TYPED(VkDeviceGroupPresentCapabilitiesKHR, {1},
                       VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR),
                sizeof *capabilities);
    return VK_SUCCESS;
}

VkResult vkGetDeviceGroupSurfacePresentModesKHR(VkDevice device, VkSurfaceKHR surface,
                                                VkDeviceGroupPresentModeFlagsKHR *modes) {
    *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
    return VK_SUCCESS;
}
