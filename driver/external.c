// An opaque descriptor of memory is an anonymous file, which every importer maps. A host pointer is
// used as it is.
#include "driver/external.h"

#include "driver/resources.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HANDLE(name) VK_EXTERNAL_MEMORY_HANDLE_TYPE_##name

VkExternalMemoryProperties external_memory_properties(VkExternalMemoryHandleTypeFlagBits type) {
    VkExternalMemoryProperties properties = {.compatibleHandleTypes = type};
    if (type == HANDLE(OPAQUE_FD_BIT) || type == HANDLE(HOST_ALLOCATION_BIT_EXT))
        properties.externalMemoryFeatures = VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
    if (type == HANDLE(OPAQUE_FD_BIT)) {
        properties.externalMemoryFeatures |= VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
        properties.exportFromImportedHandleTypes = type;
    }
    return properties;
}

void vkGetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice physical,
                                                 const VkPhysicalDeviceExternalBufferInfo *info,
                                                 VkExternalBufferProperties *properties) {
    properties->externalMemoryProperties = external_memory_properties(info->handleType);
}

static const VkImportMemoryFdInfoKHR *imported_file(const VkMemoryAllocateInfo *info) {
    const VkImportMemoryFdInfoKHR *imported = FIND(VkImportMemoryFdInfoKHR, info);
    return imported && imported->handleType ? imported : NULL;
}

// The pages of a shorter file would fault.
static bool map_file(VkDeviceMemory memory) {
    struct stat status;
    if (fstat(memory->file, &status) != 0 || status.st_size < memory->size)
        return false;
    void *bytes = mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->file, 0);
    memory->bytes = bytes == MAP_FAILED ? NULL : bytes;
    return memory->bytes;
}

VkResult external_memory_open(VkDeviceMemory memory, const VkMemoryAllocateInfo *info) {
    const VkImportMemoryHostPointerInfoEXT *host = FIND(VkImportMemoryHostPointerInfoEXT, info);
    const VkExportMemoryAllocateInfo *exported = FIND(VkExportMemoryAllocateInfo, info);
    const VkImportMemoryFdInfoKHR *imported = imported_file(info);
    memory->file = imported ? imported->fd : NO_FILE;
    if (imported)
        return map_file(memory) ? VK_SUCCESS : VK_ERROR_INVALID_EXTERNAL_HANDLE;
    if (host && host->handleType) {
        memory->bytes = host->pHostPointer;
    } else if (exported && exported->handleTypes & HANDLE(OPAQUE_FD_BIT)) {
        if ((memory->file = memfd_create("shale", MFD_CLOEXEC)) == NO_FILE)
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        if (ftruncate(memory->file, memory->size) != 0 || !map_file(memory))
            return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    return VK_SUCCESS;
}

void external_memory_close(VkDeviceMemory memory, const VkMemoryAllocateInfo *failed) {
    if (memory->file == NO_FILE)
        return;
    if (memory->bytes)
        munmap(memory->bytes, memory->size);
    if (!failed || !imported_file(failed))
        close(memory->file);
}

VkResult export_file(int file, int *exported) {
    *exported = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return *exported == NO_FILE ? VK_ERROR_TOO_MANY_OBJECTS : VK_SUCCESS;
}

VkResult vkGetMemoryFdKHR(VkDevice device, const VkMemoryGetFdInfoKHR *info, int *file) {
    return export_file(info->memory->file, file);
}

// This is only for descriptors that are not opaque.
VkResult vkGetMemoryFdPropertiesKHR(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
                                    int file, VkMemoryFdPropertiesKHR *properties) {
    return VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkResult vkGetMemoryHostPointerPropertiesEXT(VkDevice device,
                                             VkExternalMemoryHandleTypeFlagBits type,
                                             const void *pointer,
                                             VkMemoryHostPointerPropertiesEXT *properties) {
    properties->memoryTypeBits = type == HANDLE(HOST_ALLOCATION_BIT_EXT);
    return properties->memoryTypeBits ? VK_SUCCESS : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}
