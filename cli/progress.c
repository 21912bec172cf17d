#include "cli/progress.h"

#include "harness/clock.h"

#include <stdio.h>
#include <unistd.h>

static const double FIRST_DELAY = 0.5, INTERVAL = 0.1;
static const char ERASE_LINE[] = "\r\033[K";

progress progress_start(void) {
    double now = clock_seconds();
    return (progress){isatty(STDERR_FILENO), false, now, now + FIRST_DELAY};
}

void progress_show(progress *self, const char *unit, size_t done, size_t total) {
    double now = clock_seconds();
    if (!self->enabled || now < self->next_update)
        return;
    // The cursor goes back, so that an error overwrites the line.
    fprintf(stderr, "%s%s %zu of %zu, %.0f s\r", ERASE_LINE, unit, done, total,
            now - self->started);
    self->visible = true;
    self->next_update = now + INTERVAL;
}

void progress_clear(progress *self) {
    if (self->visible) {
        fputs(ERASE_LINE, stderr);
        self->next_update = 0;
    }
    self->visible = false;
}
