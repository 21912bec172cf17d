// A fuzzer has one input, but a scene has shaders and a shader has includes. So an input is a
// bundle: the file under test, then for each other file a line "@@ NAME" and its bytes.
#pragma once

#include "base/file.h"

#define BUNDLE_SEPARATOR "\n@@ "

static inline size_t bundle_first_size(const void *bytes, size_t size) {
    const char *end = memmem(bytes, size, BUNDLE_SEPARATOR, strlen(BUNDLE_SEPARATOR));
    return end ? (size_t)(end - (const char *)bytes) : size;
}

// Folders are left out of the names.
static inline const char *bundle_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
