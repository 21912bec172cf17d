// Source files, the map from positions to lines and columns, and interned names.
#include "base/file.h"
#include "compiler/unit.h"

#include <errno.h>

identifier *unit_intern(unit *job, const char *text, size_t length) {
    map_entry *entry = map_insert(job->memory, &job->identifiers, text, length);
    if (!entry->pointer) {
        identifier *name = NEW(job->memory, identifier);
        *name = (identifier){entry->key, (uint32_t)length};
        entry->pointer = name;
    }
    return entry->pointer;
}

identifier *unit_name(unit *job, const char *text) {
    return unit_intern(job, text, strlen(text));
}

bool words_hold(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *found = list; length && (found = strstr(found + 1, word));)
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

source_file *source_add(unit *job, const char *path, const char *text, size_t size, location from) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) {
        text += strlen(byte_order_mark);
        size -= strlen(byte_order_mark);
    }
    if (size >= LIMIT_SOURCE_BYTES - job->source_bytes)
        diagnose_limit(job, from, "bytes of source", LIMIT_SOURCE_BYTES);
    source_file *file = NEW(job->memory, source_file);
    *file = (source_file){path, text, (uint32_t)size, job->source_bytes + 1, from};
    job->source_bytes += (uint32_t)size + 1;
    PUSH(job->memory, job->sources, file);
    return file;
}

static _Noreturn void refuse_size(unit *job, const char *path, location from) {
    diagnose_limit(job, from, arena_format(job->memory, "bytes in '%s'", path), LIMIT_FILE_BYTES);
}

static file_contents *remember(unit *job, const char *path, file_contents contents, location from) {
    map_entry *entry = map_insert(job->memory, &job->texts, path, strlen(path));
    PUSH(job->memory, job->paths, entry->key);
    if (memchr(contents.bytes, 0, contents.size))
        diagnose_fatal(job, from,
                       "'%s' holds zero bytes, so it is UTF-16 or not text: save it as UTF-8",
                       path);
    return entry->pointer = arena_copy(job->memory, &contents, sizeof contents);
}

// Returns 0 or an errno value.
static int read_source(unit *job, const char *path, file_contents *contents) {
    if (!job->desc->read_source)
        return file_read(job->memory, path, LIMIT_FILE_BYTES, contents);
    const char *text;
    if (!job->desc->read_source(job->desc->user, path, &text, &contents->size))
        return ENOENT;
    if (contents->size > LIMIT_FILE_BYTES)
        return EFBIG;
    contents->bytes = arena_text(job->memory, text, contents->size);
    return 0;
}

source_file *source_open(unit *job, const char *path, location from) {
    const map_entry *known = map_find(&job->texts, path, strlen(path));
    const file_contents *contents = known ? known->pointer : NULL;
    if (!contents) {
        file_contents fresh;
        int problem = read_source(job, path, &fresh);
        bool is_included = from.position != 0;
        if (is_included && (problem == ENOENT || problem == ENOTDIR || problem == EISDIR))
            return NULL;
        if (problem == EFBIG)
            refuse_size(job, path, from);
        if (problem)
            diagnose_fatal(job, from, "cannot read '%s': %s", path, strerror(problem));
        contents = remember(job, path, fresh, from);
    }
    return source_add(job, path, contents->bytes, contents->size, from);
}

source_file *source_open_main(unit *job, const char *path) {
    const shale_compile_desc *desc = job->desc;
    if (desc->source) {
        size_t size = desc->source_size ? desc->source_size : strlen(desc->source);
        if (size > LIMIT_FILE_BYTES)
            refuse_size(job, path, (location){0});
        remember(job, path, (file_contents){arena_text(job->memory, desc->source, size), size},
                 (location){0});
    }
    return source_open(job, path, (location){0});
}

source_file *source_containing(const unit *job, uint32_t position) {
    size_t low = 0, high = job->sources.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(job->sources.items[middle]->base <= position ? &low : &high) = middle;
    }
    return job->sources.items[low];
}

static void find_lines(unit *job, source_file *file) {
    PUSH(job->memory, file->line_starts, file->base);
    for (uint32_t i = 0; i < file->size; i++)
        if (file->text[i] == '\n' || (file->text[i] == '\r' && file->text[i + 1] != '\n'))
            PUSH(job->memory, file->line_starts, file->base + i + 1);
}

static uint32_t line_index(const source_file *file, uint32_t position) {
    size_t low = 0, high = file->line_starts.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(file->line_starts.items[middle] <= position ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static const line_mark *mark_before(const source_file *file, uint32_t position) {
    size_t low = 0, high = file->marks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (file->marks.items[middle].position <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &file->marks.items[low - 1] : NULL;
}

source_point source_resolve(unit *job, uint32_t position) {
    source_file *file = source_containing(job, position);
    if (file->line_starts.count == 0)
        find_lines(job, file);
    uint32_t index = line_index(file, position), start = file->line_starts.items[index];
    source_point point = {file, file->path, file->text + (start - file->base), index + 1,
                          position - start + 1};
    const line_mark *mark = mark_before(file, position);
    if (mark) {
        point.path = mark->path;
        point.line = mark->line + index - line_index(file, mark->position);
    }
    return point;
}

uint32_t source_written_at(const unit *job, location at) {
    while (at.expansion)
        at = job->expansions.items[at.expansion - 1].at;
    return at.position;
}
