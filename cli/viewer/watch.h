// Notices when files change, by asking for their status: that sees saves by rename as well.
#pragma once

#include "harness/input.h"

#include <time.h>

typedef struct watched_file {
    const char *path;
    uint64_t stamp;
} watched_file;

typedef struct watch {
    arena memory;
    ARRAY(watched_file) files;
} watch;

void watch_clear(watch *self);

// The file was read at some time after `since`. If it changed since then, that is a change too.
void watch_add(watch *self, const char *path, struct timespec since);

bool watch_sees_change(watch *self);
