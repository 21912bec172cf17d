#include "harness/input.h"

#include <errno.h>
#include <strings.h>

const char *place_text(arena *memory, place where) {
    if (!where.path)
        return "shale";
    if (!where.line)
        return where.path;
    if (!where.column)
        return arena_format(memory, "%s:%u", where.path, where.line);
    return arena_format(memory, "%s:%u:%u", where.path, where.line, where.column);
}

static _Noreturn void fail_with(arena *memory, place where, shale_status status, const char *what) {
    fail(memory->on_failure, status, "%s: error: %s", place_text(memory, where), what);
}

void fail_at(arena *memory, place where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(memory, format, arguments);
    va_end(arguments);
    fail_with(memory, where, SHALE_INVALID, what);
}

void unsupported_at(arena *memory, place where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vformat(memory, format, arguments);
    va_end(arguments);
    fail_with(memory, where, SHALE_UNSUPPORTED, what);
}

void require_ok(arena *memory, place where, shale_status status, const shale_error *error) {
    if (status == SHALE_OK)
        return;
    if (strstr(error->message, ": error: "))
        fail(memory->on_failure, status, "%s", error->message);
    fail_with(memory, where, status, error->message);
}

void with_cleanup(arena *memory, void (*work)(void *), void (*cleanup)(void *), void *context) {
    failure *outer = memory->on_failure, inner;
    shale_error error;
    memory->on_failure = &inner;
    shale_status status = attempt(&inner, &error, work, context);
    memory->on_failure = outer;
    cleanup(context);
    if (status != SHALE_OK)
        fail(outer, status, "%s", error.message);
}

file_contents input_read(arena *memory, place named_at, const char *path) {
    file_contents contents;
    int problem = file_read(memory, path, INPUT_SIZE_LIMIT, &contents);
    if (problem == EFBIG)
        fail_at(memory, named_at, "%s is over the limit for a file, %d MiB", path,
                INPUT_SIZE_LIMIT >> 20);
    if (problem)
        fail_at(memory, named_at, "cannot read %s: %s", path, strerror(problem));
    return contents;
}

void output_write(arena *memory, const char *path, const void *bytes, size_t size) {
    int problem = file_write(path, bytes, size);
    if (problem)
        fail_at(memory, (place){0}, "cannot write %s: %s", path, strerror(problem));
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

const char *path_beside(arena *memory, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    bool absolute = name[0] == '/';
    int folder_length = slash && !absolute ? (int)(slash + 1 - file) : 0;
    char *path = arena_format(memory, "%.*s%s", folder_length, file, name);
    // Files written on Windows part their folders with backslashes.
    for (char *backslash = path + folder_length; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    return path;
}
