// Memory that is shared with the host, other devices and other processes.
#pragma once

#include "driver/object.h"

enum { NO_FILE = -1 };

// Any buffer or image may be in any memory, so nothing else matters. Type 0 gives zeros.
VkExternalMemoryProperties external_memory_properties(VkExternalMemoryHandleTypeFlagBits type);

// Gives the memory its bytes if it is imported or exportable, and otherwise leaves it alone.
VkResult external_memory_open(VkDeviceMemory memory, const VkMemoryAllocateInfo *info);

// A program keeps the file that it offered to an import that failed.
void external_memory_close(VkDeviceMemory memory, const VkMemoryAllocateInfo *failed);

// Gives a second descriptor of the file, for a program to own.
VkResult export_file(int file, int *exported);
