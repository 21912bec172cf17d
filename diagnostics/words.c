// How places, invocations and values are written, for people and in JSON.
#include "diagnostics/debugger.h"
#include "diagnostics/stage.h"
#include "diagnostics/text.h"

#include <sys/stat.h>

const char *debug_place_text(arena *memory, shale_place where) {
    return where.line || !where.id
               ? place_text(memory, (place){where.file, where.line, where.column})
               : arena_format(memory, "%s:%%%u", where.file, where.id);
}

short_text invocation_name(const shale_invocation *who) {
    short_text name;
    const uint32_t *id = who->id;
    char *to = name.text;
    size_t room = sizeof name.text;
    switch (who->stage) {
    case SHALE_STAGE_FRAGMENT:
        snprintf(to, room, who->sample ? "pixel %u,%u, sample %u" : "pixel %u,%u", id[0], id[1],
                 who->sample);
        break;
    case SHALE_STAGE_VERTEX:
        snprintf(to, room, who->primitive ? "vertex %u of instance %u" : "vertex %u", id[0],
                 who->primitive);
        break;
    case SHALE_STAGE_COMPUTE: snprintf(to, room, "invocation %u,%u,%u", id[0], id[1], id[2]); break;
    case SHALE_STAGE_TASK:
        snprintf(to, room, "task invocation %u,%u,%u", id[0], id[1], id[2]);
        break;
    case SHALE_STAGE_MESH:
        snprintf(to, room,
                 who->primitive ? "mesh invocation %u,%u,%u of task %u"
                                : "mesh invocation %u,%u,%u",
                 id[0], id[1], id[2], who->primitive);
        break;
    case SHALE_STAGE_TESS_CONTROL:
        snprintf(to, room, "control point %u of patch %u", id[0], who->primitive);
        break;
    case SHALE_STAGE_TESS_EVALUATION:
        snprintf(to, room, "a vertex of patch %u", who->primitive);
        break;
    default: snprintf(to, room, "geometry instance %u of primitive %u", id[0], who->primitive);
    }
    return name;
}

const char *command_text(arena *memory, const shale_invocation *who) {
    text_buffer text = {0};
    if (who->pipeline[0])
        text_format(memory, &text, "'%s', ", who->pipeline);
    text_format(memory, &text, "%s %u", who->stage == SHALE_STAGE_COMPUTE ? "dispatch" : "draw",
                who->command);
    if (who->stage == SHALE_STAGE_FRAGMENT)
        text_format(memory, &text, ", primitive %u", who->primitive);
    return text.items;
}

const char *trace_flags(arena *memory, const shale_invocation *who) {
    text_buffer flags = {0};
    const uint32_t *id = who->id;
    if (who->stage == SHALE_STAGE_FRAGMENT)
        text_format(memory, &flags, " --pixel %u,%u --primitive %u", id[0], id[1], who->primitive);
    else if (who->stage == SHALE_STAGE_VERTEX)
        text_format(memory, &flags, " --vertex %u --instance %u", id[0], who->primitive);
    else if (who->stage == SHALE_STAGE_COMPUTE)
        text_format(memory, &flags, " --invocation %u,%u,%u", id[0], id[1], id[2]);
    else if (who->stage == SHALE_STAGE_TASK || who->stage == SHALE_STAGE_MESH)
        text_format(memory, &flags, " --invocation %u,%u,%u --task %u --stage %s", id[0], id[1],
                    id[2], who->primitive, stage_key(who->stage));
    else
        text_format(memory, &flags, " --primitive %u --stage %s --all", who->primitive,
                    stage_key(who->stage));
    text_format(memory, &flags, " --draw %u", who->command);
    if (who->frame)
        text_format(memory, &flags, " --frame %u", who->frame);
    return flags.items;
}

typedef struct source_file {
    arena *memory;
    const char *path;
    word_list lines;
} source_file;

static word_list split_lines(arena *memory, char *text) {
    word_list lines = {0};
    for (char *line; (line = strsep(&text, "\n"));)
        PUSH(memory, lines, line);
    return lines;
}

static void read_lines(void *context) {
    source_file *source = context;
    enum { LARGEST_SOURCE = 16 << 20 };
    file_contents file;
    if (file_read(source->memory, source->path, LARGEST_SOURCE, &file) != 0)
        return;
    source->lines =
        split_lines(source->memory, input_as_text(source->memory, source->path, file).bytes);
}

// Empty if the file cannot be read.
static word_list lines_of(arena *memory, const char *path) {
    source_file source = {memory, path};
    // The name comes from the module, and reading a device or a pipe might never end.
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode))
        attempt_in(memory, NULL, read_lines, &source);
    return source.lines;
}

void source_add_text(debugger *self, const char *file, const char *text) {
    // glslang puts lines of its own before the file's.
    static const char made_up[] = "// OpModuleProcessed", start[] = "\n#line 1\n";
    if (source_line(self, (shale_place){file, 1}) || !*text)
        return;
    if (strncmp(text, made_up, strlen(made_up)) == 0 && strstr(text, start))
        text = strstr(text, start) + strlen(start);
    *(word_list *)map_find(&self->sources, file, strlen(file))->pointer =
        split_lines(self->memory, arena_format(self->memory, "%s", text));
}

const char *source_line(debugger *self, shale_place where) {
    if (!where.line)
        return NULL;
    map_entry *entry = map_insert(self->memory, &self->sources, where.file, strlen(where.file));
    if (!entry->pointer) {
        word_list lines = lines_of(self->memory, where.file);
        entry->pointer = arena_copy(self->memory, &lines, sizeof lines);
    }
    const word_list *lines = entry->pointer;
    return where.line <= lines->count ? lines->items[where.line - 1] : NULL;
}

void place_as_json(arena *memory, text_buffer *json, shale_place where) {
    text_format(memory, json, "\"file\": %s, \"line\": %u, \"column\": %u, \"id\": %u",
                json_quote(memory, where.file), where.line, where.column, where.id);
}

void invocation_as_json(arena *memory, text_buffer *json, const shale_invocation *who) {
    text_format(memory, json,
                "\"stage\": \"%s\", \"id\": [%u, %u, %u], \"%s\": %u, \"sample\": %u, \"pass\": "
                "%s, \"frame\": %u, \"draw\": %u",
                stage_key(who->stage), who->id[0], who->id[1], who->id[2],
                who->stage == SHALE_STAGE_VERTEX ? "instance" : "primitive", who->primitive,
                who->sample, json_quote(memory, who->pipeline), who->frame, who->command);
}

// JSON has no NaN or infinity, so those are strings, as bits are.
static void components_as_json(arena *memory, text_buffer *json, const shale_value *value,
                               bool as_bits) {
    for (uint32_t i = 0; i < value->count; i++) {
        shale_scalar_kind kind = as_bits ? SHALE_SCALAR_UINT : value->kind;
        shale_value_text shown = shale_value_format(
            &(shale_value){kind, value->bits, 1, {value->components[i]}}, as_bits);
        const char *quote =
            as_bits || (kind == SHALE_SCALAR_FLOAT && strpbrk(shown.text, "Ni")) ? "\"" : "";
        text_format(memory, json, "%s%s%s%s", i ? ", " : "", quote, shown.text, quote);
    }
}

void value_as_json(arena *memory, text_buffer *json, const shale_value *value) {
    static const char *const kinds[] = {"none", "bool", "int", "uint", "float"};
    text_format(memory, json, "\"type\": \"%s%.0u\", \"value\": [", kinds[value->kind],
                value->kind == SHALE_SCALAR_BOOL ? 0 : value->bits);
    components_as_json(memory, json, value, false);
    text_format(memory, json, "], \"bits\": [");
    components_as_json(memory, json, value, true);
    text_format(memory, json, "]");
}
