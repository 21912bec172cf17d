// Binary semaphores that devices and processes share. An opaque descriptor of one is an eventfd,
// which counts the signals that have not been waited for.
#include "driver/sync.h"

#include <sys/eventfd.h>
#include <unistd.h>

static const VkExternalSemaphoreHandleTypeFlags OPAQUE =
    VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

void vkGetPhysicalDeviceExternalSemaphoreProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalSemaphoreInfo *info,
    VkExternalSemaphoreProperties *properties) {
    const VkSemaphoreTypeCreateInfo *type = FIND(VkSemaphoreTypeCreateInfo, info);
    VkExternalSemaphoreProperties answer = TYPED(VkExternalSemaphoreProperties, 0);
    if (info->handleType == OPAQUE && (!type || type->semaphoreType == VK_SEMAPHORE_TYPE_BINARY))
        answer = TYPED(VkExternalSemaphoreProperties, OPAQUE, OPAQUE,
                       VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT |
                           VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT);
    fill_struct(properties, &answer, sizeof answer);
}

bool shared_semaphore_open(VkSemaphore semaphore, const VkSemaphoreCreateInfo *info) {
    const VkExportSemaphoreCreateInfo *exported = FIND(VkExportSemaphoreCreateInfo, info);
    bool is_shared = exported && exported->handleTypes & OPAQUE && !semaphore->is_timeline;
    semaphore->temporary_file = NO_FILE;
    semaphore->file = is_shared ? eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE) : NO_FILE;
    return !is_shared || semaphore->file != NO_FILE;
}

void shared_semaphore_close(int file) {
    if (file != NO_FILE)
        close(file);
}

void shared_semaphore_signal(int file) {
    eventfd_write(file, 1);
}

bool shared_semaphore_wait(int file) {
    eventfd_t taken;
    return eventfd_read(file, &taken) == 0;
}

VkResult vkGetSemaphoreFdKHR(VkDevice device, const VkSemaphoreGetFdInfoKHR *info, int *file) {
    return export_file(semaphore_file(info->semaphore), file);
}

VkResult vkImportSemaphoreFdKHR(VkDevice device, const VkImportSemaphoreFdInfoKHR *info) {
    VkSemaphore semaphore = info->semaphore;
    if (info->handleType != OPAQUE || info->fd < 0 || semaphore->is_timeline)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    shared_semaphore_close(semaphore->temporary_file);
    semaphore->temporary_file = NO_FILE;
    int *file = info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT ? &semaphore->temporary_file
                                                                : &semaphore->file;
    shared_semaphore_close(*file);
    *file = info->fd;
    return VK_SUCCESS;
}
