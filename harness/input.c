#include "harness/input.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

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

shale_status attempt_in(arena *memory, shale_error *error, void (*work)(void *), void *context) {
    failure *outer = memory->on_failure, inner;
    memory->on_failure = &inner;
    shale_status status = attempt(&inner, error, work, context);
    memory->on_failure = outer;
    return status;
}

void with_cleanup(arena *memory, void (*work)(void *), void (*cleanup)(void *), void *context) {
    shale_error error;
    shale_status status = attempt_in(memory, &error, work, context);
    cleanup(context);
    if (status != SHALE_OK)
        fail(memory->on_failure, status, "%s", error.message);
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

file_contents input_read_text(arena *memory, place named_at, const char *path) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    file_contents file = input_read(memory, named_at, path);
    if (strlen(file.bytes) < file.size)
        fail_at(memory, (place){path}, "this is UTF-16 or not text; save it as UTF-8");
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (strncmp(file.bytes, BYTE_ORDER_MARK, mark_size) == 0)
        return (file_contents){file.bytes + mark_size, file.size - mark_size};
    return file;
}

void output_write(arena *memory, const char *path, const void *bytes, size_t size) {
    int problem = file_write(path, bytes, size);
    if (problem)
        fail_at(memory, (place){0}, "cannot write %s: %s", path, strerror(problem));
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

const char *shell_quote(arena *memory, const char *word) {
    bool plain = word[0];
    text_buffer quoted = {0};
    text_append(memory, &quoted, "'", 1);
    for (const char *at = word; *at; at++) {
        plain &= isalnum((uint8_t)*at) || strchr("_-+=.,:/", *at);
        text_format(memory, &quoted, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    text_append(memory, &quoted, "'", 1);
    return plain ? word : quoted.items;
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_with_suffix(arena *memory, const char *path, const char *inserted) {
    const char *extension = strrchr(path_file_name(path), '.');
    if (!extension)
        extension = "";
    int stem_length = (int)(strlen(path) - strlen(extension));
    return arena_format(memory, "%.*s%s%s", stem_length, path, inserted, extension);
}

const char *path_beside(arena *memory, const char *file, const char *name) {
    int folder_length = name[0] == '/' ? 0 : (int)(path_file_name(file) - file);
    char *path = arena_format(memory, "%.*s%s", folder_length, file, name);
    // Files written on Windows part their folders with backslashes.
    for (char *backslash = path + folder_length; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    return path;
}

// The absolute path of the folder that holds `path`, with a slash at its end.
static const char *real_folder(arena *memory, const char *path) {
    char resolved[PATH_MAX];
    const char *folder = path_beside(memory, path, ".");
    if (!realpath(folder, resolved))
        fail_at(memory, (place){0}, "cannot find the folder of %s: %s", path, strerror(errno));
    return arena_format(memory, "%s%s", resolved, resolved[1] ? "/" : "");
}

const char *path_seen_from(arena *memory, const char *file, const char *path) {
    if (path[0] == '/' || !strchr(file, '/'))
        return path;
    const char *from = real_folder(memory, file), *to = real_folder(memory, path);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    text_buffer name = {0};
    for (const char *at = from + shared; (at = strchr(at, '/')); at++)
        text_format(memory, &name, "../");
    text_format(memory, &name, "%s%s", to + shared, path_file_name(path));
    return name.items;
}
