// One line of progress on standard error, shown only on a terminal and only once a run is slow.
#pragma once

#include "base/common.h"

typedef struct progress {
    bool enabled, visible;
    double started, next_update;
} progress;

progress progress_start(void);
void progress_show(progress *self, const char *unit, size_t done, size_t total);

// Call before printing anything else.
void progress_clear(progress *self);
