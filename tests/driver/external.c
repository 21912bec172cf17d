// Memory and semaphores that are shared with the host, or with a device of another instance.
#include "expect.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAGE = 4096, A_MILLISECOND = 1000000 };

#define OPAQUE_MEMORY VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define OPAQUE_SEMAPHORE VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT

static VkBuffer buffer_in(client *app, VkDeviceMemory memory,
                          VkExternalMemoryHandleTypeFlags type) {
    const VkExternalMemoryBufferCreateInfo external = {OF(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), NULL,
                                                       type};
    VkBuffer buffer = MAKE(app, Buffer, BUFFER, &external, 0, PAGE,
                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VK(vkBindBufferMemory(app->device, buffer, memory, 0));
    return buffer;
}

static VkDeviceMemory exported_memory(client *app, int *file) {
    VkDeviceMemory memory = client_memory(
        app, PAGE,
        &(VkExportMemoryAllocateInfo){OF(EXPORT_MEMORY_ALLOCATE_INFO), NULL, OPAQUE_MEMORY});
    VK(EXTENDED(app, vkGetMemoryFdKHR)(
        app->device,
        &(VkMemoryGetFdInfoKHR){OF(MEMORY_GET_FD_INFO_KHR), NULL, memory, OPAQUE_MEMORY}, file));
    return memory;
}

Test(external, a_device_writes_to_the_hosts_memory) {
    client *app = client_open((client_desc){0});
    const VkExternalMemoryHandleTypeFlagBits type =
        VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    uint32_t *words = aligned_alloc(PAGE, PAGE);
    words[0] = 7;
    VkDeviceMemory memory =
        client_memory(app, PAGE,
                      &(VkImportMemoryHostPointerInfoEXT){OF(IMPORT_MEMORY_HOST_POINTER_INFO_EXT),
                                                          NULL, type, words});
    vkCmdFillBuffer(app->commands, buffer_in(app, memory, type), 4, 4, 42);
    client_run(app);
    client_close(app);
    expect_words(words, 7, 42);
    free(words);
}

Test(external, a_failed_import_leaves_the_file_with_the_program) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkImportMemoryFdInfoKHR import = {OF(IMPORT_MEMORY_FD_INFO_KHR), NULL, OPAQUE_MEMORY};
    exported_memory(app, &import.fd);
    VkDeviceMemory memory;
    cr_expect_eq(
        vkAllocateMemory(app->device,
                         &(VkMemoryAllocateInfo){OF(MEMORY_ALLOCATE_INFO), &import, PAGE + 1}, NULL,
                         &memory),
        VK_ERROR_INVALID_EXTERNAL_HANDLE);
    cr_expect_eq(close(import.fd), 0);
    client_close(app);
}

// The reader is submitted before the writer can run, and its import of the semaphore is temporary.
Test(external, one_device_waits_for_what_another_writes, .timeout = 60) {
    client *writer = client_open((client_desc){0}),
           *reader = client_open((client_desc){.is_unvalidated = true});
    VkImportMemoryFdInfoKHR memory = {OF(IMPORT_MEMORY_FD_INFO_KHR), NULL, OPAQUE_MEMORY};
    VkBuffer written = buffer_in(writer, exported_memory(writer, &memory.fd), OPAQUE_MEMORY),
             shared = buffer_in(reader, client_memory(reader, PAGE, &memory), OPAQUE_MEMORY);
    VkSemaphore done = MAKE(
        writer, Semaphore, SEMAPHORE,
        &(VkExportSemaphoreCreateInfo){OF(EXPORT_SEMAPHORE_CREATE_INFO), NULL, OPAQUE_SEMAPHORE});
    VkImportSemaphoreFdInfoKHR import = {OF(IMPORT_SEMAPHORE_FD_INFO_KHR), NULL,
                                         MAKE(reader, Semaphore, SEMAPHORE, NULL),
                                         VK_SEMAPHORE_IMPORT_TEMPORARY_BIT, OPAQUE_SEMAPHORE};
    VK(EXTENDED(writer, vkGetSemaphoreFdKHR)(
        writer->device,
        &(VkSemaphoreGetFdInfoKHR){OF(SEMAPHORE_GET_FD_INFO_KHR), NULL, done, OPAQUE_SEMAPHORE},
        &import.fd));
    VK(EXTENDED(reader, vkImportSemaphoreFdKHR)(reader->device, &import));

    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkEvent gate = MAKE(writer, Event, EVENT, NULL);
    vkCmdWaitEvents(writer->commands, 1, &gate, VK_PIPELINE_STAGE_HOST_BIT, stage, 0, NULL, 0, NULL,
                    0, NULL);
    vkCmdFillBuffer(writer->commands, written, 0, PAGE, 42);
    VK(client_submit(writer, (VkSubmitInfo){.signalSemaphoreCount = 1, &done}, NULL));
    mapped read = client_buffer(reader, NULL, 4);
    VkFence fence = MAKE(reader, Fence, FENCE, NULL);
    vkCmdCopyBuffer(reader->commands, shared, read.handle, 1, &(VkBufferCopy){PAGE - 4, 0, 4});
    VK(client_submit(reader, (VkSubmitInfo){.waitSemaphoreCount = 1, &import.semaphore, &stage},
                     fence));
    cr_expect_eq(vkWaitForFences(reader->device, 1, &fence, true, A_MILLISECOND), VK_TIMEOUT);
    VK(vkSetEvent(writer->device, gate));
    VK(vkWaitForFences(reader->device, 1, &fence, true, UINT64_MAX));
    expect_words(read.words, 42);
    cr_expect_eq(fcntl(import.fd, F_GETFD), -1, "the wait did not end the temporary import");
    client_close(writer);
    client_close(reader);
    cr_expect_eq(fcntl(memory.fd, F_GETFD), -1, "the memory's file is still open");
}
