#include "cli/viewer/watch.h"

#include <sys/stat.h>

static const uint64_t MISSING = 0, STALE = 1;

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t stamp_of(const char *path, uint64_t *changed_at) {
    struct stat about;
    if (stat(path, &about) != 0)
        return MISSING;
    *changed_at = nanoseconds(about.st_ctim);
    return *changed_at + 3 * (uint64_t)about.st_size + ((uint64_t)about.st_ino << 32);
}

void watch_clear(watch *self) {
    arena_free(&self->memory);
    *self = (watch){self->memory};
}

void watch_add(watch *self, const char *path, struct timespec since) {
    uint64_t changed_at = 0, stamp = stamp_of(path, &changed_at);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    // A time in the future comes from another machine's clock, and says nothing.
    if (changed_at >= nanoseconds(since) && changed_at <= nanoseconds(now))
        stamp = STALE;
    FOR_EACH (file, self->files) {
        if (strcmp(file->path, path) == 0) {
            file->stamp = stamp;
            return;
        }
    }
    PUSH(&self->memory, self->files, {arena_format(&self->memory, "%s", path), stamp});
}

bool watch_sees_change(watch *self) {
    bool changed = false;
    FOR_EACH (file, self->files) {
        uint64_t changed_at, stamp = stamp_of(file->path, &changed_at);
        changed |= stamp != file->stamp;
        file->stamp = stamp;
    }
    return changed;
}
