// Whole files in and out. Both calls return 0, or an errno value for the caller's own message.
#pragma once

#include "base/arena.h"

typedef struct file_contents {
    char *bytes; // followed by a zero byte
    size_t size;
} file_contents;

// A file of more than `limit` bytes gives EFBIG.
int file_read(arena *memory, const char *path, size_t limit, file_contents *contents);

// Writes beside the file and then renames, so a failure leaves the old contents alone. A link is
// followed, and a device or pipe is written directly.
int file_write(const char *path, const void *bytes, size_t size);
