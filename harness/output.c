#include "harness/output.h"

#include "harness/input.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

void output_write(arena *memory, const char *path, const void *bytes, size_t size) {
    int problem = file_write(path, bytes, size);
    if (problem)
        fail_at(memory, (place){0}, "cannot write %s: %s", path, strerror(problem));
}

bool output_is_printed(const char *path) {
    return strcmp(path, "-") == 0;
}

void output_write_or_print(arena *memory, const char *path, const void *bytes, size_t size) {
    if (!output_is_printed(path))
        output_write(memory, path, bytes, size);
    else if (fwrite(bytes, 1, size, stdout) != size)
        fail_at(memory, (place){0}, "cannot write to standard output: %s", strerror(errno));
}

void output_make_folder(arena *memory, const char *path) {
    for (size_t length = 1; length <= strlen(path); length++) {
        if (path[length] && path[length] != '/')
            continue;
        const char *folder = arena_text(memory, path, length);
        if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
            fail_at(memory, (place){0}, "cannot make the folder %s: %s", folder, strerror(errno));
    }
}
