// Swapchains. Their images are ordinary ones, and presenting copies one into the window's picture.
//
// vkQueuePresentKHR returns when the frame has been sent. Wayland requires that, it keeps our
// threads off the program's connection, and it means that acquiring never has to wait.
#include "driver/present/swapchain.h"

#include "driver/following.h"
#include "driver/present/frames.h"
#include "driver/present/surface.h"
#include "driver/resources.h"
#include "driver/sync.h"
#include "image/transfer.h"

#include <stdlib.h>

typedef struct swapchain_image {
    VkImage image;
    VkDeviceMemory memory;
    bool is_acquired;
} swapchain_image;

struct VkSwapchainKHR_T {
    object base;
    VkDevice device;
    VkSurfaceKHR surface;
    canvas *canvas; // NULL if nothing is shown
    VkExtent2D extent;
    shale_format stored_format; // the images' format without sRGB, since a window takes their codes
    bool is_opaque;
    uint64_t presented_id;      // under the device's lock
    uint32_t image_count, next; // images are acquired in turn
    swapchain_image images[];
};

static VkResult make_image(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                           const VkAllocationCallbacks *allocator, swapchain_image *made) {
    const VkImageCreateInfo description =
        TYPED(VkImageCreateInfo, .imageType = VK_IMAGE_TYPE_2D, .format = info->imageFormat,
              .extent = {info->imageExtent.width, info->imageExtent.height, 1}, .mipLevels = 1,
              .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT, .usage = info->imageUsage);
    VkResult result = vkCreateImage(device, &description, allocator, &made->image);
    if (result != VK_SUCCESS)
        return result;
    made->image->base.name = device->follower ? strdup("swapchain") : NULL;
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, made->image, &needs);
    result = vkAllocateMemory(device, &TYPED(VkMemoryAllocateInfo, needs.size), allocator,
                              &made->memory);
    return result == VK_SUCCESS ? vkBindImageMemory(device, made->image, made->memory, 0) : result;
}

static VkResult open_canvas(VkSwapchainKHR swapchain, const VkSwapchainCreateInfoKHR *info,
                            const VkAllocationCallbacks *allocator) {
    const window_system *system = info->surface->system;
    if (!system->open)
        return VK_SUCCESS;
    swapchain->canvas = host_allocate(allocator_or(allocator, &swapchain->device->allocator),
                                      system->canvas_size, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    return swapchain->canvas ? system->open(swapchain->canvas, info->surface, info)
                             : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult vkCreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                              const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain) {
    VkSwapchainKHR made = object_create(
        device, allocator, sizeof *made + info->minImageCount * sizeof(swapchain_image));
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    bool is_red_first = info->imageFormat == VK_FORMAT_R8G8B8A8_SRGB ||
                        info->imageFormat == VK_FORMAT_R8G8B8A8_UNORM;
    following_note_swapchain(device);
    made->device = device;
    made->surface = info->surface;
    made->extent = info->imageExtent;
    made->stored_format = is_red_first ? SHALE_FORMAT_RGBA8 : SHALE_FORMAT_BGRA8;
    made->is_opaque = info->compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    made->image_count = info->minImageCount;
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < made->image_count && result == VK_SUCCESS; i++)
        result = make_image(device, info, allocator, &made->images[i]);
    if (result == VK_SUCCESS)
        result = open_canvas(made, info, allocator);
    if (result == VK_SUCCESS)
        *swapchain = made;
    else
        vkDestroySwapchainKHR(device, made, allocator);
    return result;
}

void vkDestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain,
                           const VkAllocationCallbacks *allocator) {
    if (!swapchain)
        return;
    if (swapchain->canvas)
        swapchain->surface->system->close(swapchain->canvas);
    host_free(allocator_or(allocator, &device->allocator), swapchain->canvas);
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        vkDestroyImage(device, swapchain->images[i].image, allocator);
        vkFreeMemory(device, swapchain->images[i].memory, allocator);
    }
    object_destroy(device, allocator, swapchain);
}

VkResult vkGetSwapchainImagesKHR(VkDevice device, VkSwapchainKHR swapchain, uint32_t *count,
                                 VkImage *images) {
    *count = images ? MIN(*count, swapchain->image_count) : swapchain->image_count;
    for (uint32_t i = 0; images && i < *count; i++)
        images[i] = swapchain->images[i].image;
    return *count < swapchain->image_count ? VK_INCOMPLETE : VK_SUCCESS;
}

VkDeviceMemory swapchain_memory(VkSwapchainKHR swapchain, uint32_t index) {
    return swapchain->images[index].memory;
}

// A window of another size still shows the frame, in its top left corner.
static VkResult compare_with_window(VkSwapchainKHR swapchain) {
    const window_system *system = swapchain->surface->system;
    VkExtent2D window = swapchain->extent;
    VkResult result = system->measure ? system->measure(swapchain->surface, &window) : VK_SUCCESS;
    bool fits =
        window.width == swapchain->extent.width && window.height == swapchain->extent.height;
    return result == VK_SUCCESS && !fits ? VK_SUBOPTIMAL_KHR : result;
}

VkResult vkAcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR *info,
                                uint32_t *index) {
    VkSwapchainKHR swapchain = info->swapchain;
    VkResult result = compare_with_window(swapchain);
    if (result < VK_SUCCESS)
        return result;
    for (uint32_t tried = 0; tried < swapchain->image_count; tried++) {
        uint32_t candidate = swapchain->next;
        swapchain->next = (candidate + 1) % swapchain->image_count;
        if (swapchain->images[candidate].is_acquired)
            continue;
        swapchain->images[candidate].is_acquired = true;
        *index = candidate;
        signal_now(device, info->semaphore, info->fence);
        return result;
    }
    return info->timeout ? VK_TIMEOUT : VK_NOT_READY;
}

VkResult vkAcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                               VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    return vkAcquireNextImage2KHR(
        device, &TYPED(VkAcquireNextImageInfoKHR, swapchain, timeout, semaphore, fence, 1), index);
}

static void copy_frame(VkSwapchainKHR swapchain, uint32_t index, const image *to,
                       bool shows_alpha) {
    image from = swapchain->images[index].image->planes[0];
    from.format = shale_format_describe(swapchain->stored_format);
    const image_region whole = {.size = {swapchain->extent.width, swapchain->extent.height, 1}};
    const image_workers this_thread = {swapchain->device->instance->options.set};
    if (from.format == to->format)
        image_copy(to, &whole, &from, &whole, SHALE_ASPECT_DEFAULT);
    else
        image_blit(this_thread, to, &whole, &from, &whole, SHALE_FILTER_NEAREST, 0,
                   SHALE_ASPECT_DEFAULT);
    if (swapchain->is_opaque && shows_alpha)
        image_clear(this_thread, to, &whole, (uint32_t[]){0, 0, 0, float_bits(1)},
                    VK_COLOR_COMPONENT_A_BIT);
}

static VkResult show(VkSwapchainKHR swapchain, uint32_t index, const VkPresentRegionKHR *changed) {
    if (!swapchain->canvas)
        return VK_SUCCESS;
    const window_system *system = swapchain->surface->system;
    const image *picture;
    bool shows_alpha;
    VkResult result = system->begin_frame(swapchain->canvas, &picture, &shows_alpha);
    if (result != VK_SUCCESS)
        return result;
    copy_frame(swapchain, index, picture, shows_alpha);
    bool is_partial = changed && changed->rectangleCount && changed->pRectangles;
    result = system->end_frame(swapchain->canvas, is_partial ? changed : NULL);
    return result == VK_SUCCESS ? compare_with_window(swapchain) : result;
}

static void hand_over(VkSwapchainKHR swapchain, uint32_t index) {
    const image_desc desc = {SHALE_FORMAT_RGBA8, swapchain->extent.width, swapchain->extent.height};
    image picture = {0};
    if (image_lay_out(&picture, &desc, NULL) == SHALE_OK &&
        (picture.memory = malloc(picture.bytes)))
        copy_frame(swapchain, index, &picture, true);
    frame_hand_over(swapchain->device->instance, &picture);
    free(picture.memory);
}

// The frame has been sent, or never will be, so nothing need wait for it any longer.
static void end_presentation(const VkPresentInfoKHR *info, uint32_t which) {
    const VkSwapchainPresentFenceInfoEXT *fences = FIND(VkSwapchainPresentFenceInfoEXT, info);
    const VkPresentIdKHR *ids = FIND(VkPresentIdKHR, info);
    VkSwapchainKHR swapchain = info->pSwapchains[which];
    swapchain->images[info->pImageIndices[which]].is_acquired = false;
    if (fences)
        signal_now(swapchain->device, NULL, fences->pFences[which]);
    if (ids && ids->pPresentIds) {
        pthread_mutex_lock(&swapchain->device->lock);
        swapchain->presented_id = MAX(swapchain->presented_id, ids->pPresentIds[which]);
        device_announce(swapchain->device);
    }
}

VkResult vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    VkResult drawn = queue_wait_for_frame(queue, info->waitSemaphoreCount, info->pWaitSemaphores);
    if (drawn == VK_ERROR_OUT_OF_HOST_MEMORY)
        return drawn;
    if (drawn == VK_SUCCESS && frame_is_wanted(queue->device->instance) &&
        !following_end_frame(queue->device,
                             info->pSwapchains[0]->images[info->pImageIndices[0]].image))
        hand_over(info->pSwapchains[0], info->pImageIndices[0]);
    const VkPresentRegionsKHR *regions = FIND(VkPresentRegionsKHR, info);
    VkResult worst = VK_SUCCESS;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        VkSwapchainKHR swapchain = info->pSwapchains[i];
        const VkPresentRegionKHR *changed =
            regions && regions->pRegions ? &regions->pRegions[i] : NULL;
        VkResult result =
            drawn == VK_SUCCESS ? show(swapchain, info->pImageIndices[i], changed) : drawn;
        end_presentation(info, i);
        if (info->pResults)
            info->pResults[i] = result;
        if (worst == VK_SUCCESS || result < MIN(worst, VK_SUCCESS))
            worst = result;
    }
    if (drawn == VK_SUCCESS)
        frame_end(queue->device->instance);
    return worst;
}

typedef struct awaited_frame {
    VkSwapchainKHR swapchain;
    uint64_t id;
} awaited_frame;

static bool is_presented(const void *context) {
    const awaited_frame *frame = context;
    return frame->swapchain->presented_id >= frame->id;
}

VkResult vkWaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                             uint64_t timeout) {
    return device_wait(device, is_presented, &(awaited_frame){swapchain, id}, timeout);
}

VkResult vkReleaseSwapchainImagesEXT(VkDevice device, const VkReleaseSwapchainImagesInfoEXT *info) {
    for (uint32_t i = 0; i < info->imageIndexCount; i++)
        info->swapchain->images[info->pImageIndices[i]].is_acquired = false;
    return VK_SUCCESS;
}
