// Decides how serious each finding is, and writes it as a compiler would, and as JSON.
#include "diagnostics/debugger.h"
#include "diagnostics/text.h"

#include <inttypes.h>
#include <stdlib.h>

// The path may leave out folders at its start.
static bool names_line(place named, shale_place where) {
    size_t length = strlen(named.path), whole = strlen(where.file);
    return named.line == where.line && length <= whole &&
           strcmp(where.file + whole - length, named.path) == 0 &&
           (length == whole || where.file[whole - length - 1] == '/');
}

// As in "// shale: allow(nan, domain)".
static bool comment_names(debugger *self, const shale_finding *finding, const char *verb) {
    const char *line = source_line(self, finding->place),
               *comment = line ? strstr(line, "shale:") : NULL;
    const char *list = comment ? strstr(comment, verb) : NULL;
    if (!list)
        return false;
    list += strlen(verb);
    place where = {finding->place.file, finding->place.line, (uint32_t)(list - line) + 1};
    return checks_in_list(self->memory, where, list, strcspn(list, ")")) >> finding->check & 1;
}

static severity severity_of(debugger *self, const shale_finding *finding) {
    severity lightest = comment_names(self, finding, "allow(")  ? SEVERITY_SILENT
                        : comment_names(self, finding, "warn(") ? SEVERITY_WARNING
                                                                : SEVERITY_ERROR;
    FOR_EACH (rule, self->rules)
        if (rule->checks >> finding->check & 1 &&
            (!rule->where.path || names_line(rule->where, finding->place)))
            lightest = MAX(lightest, rule->given);
    return lightest;
}

static void show_source(debugger *self, text_buffer *text, shale_place where) {
    enum { LONGEST_SHOWN = 200 };
    const char *line = source_line(self, where);
    if (!line || strlen(line) > LONGEST_SHOWN)
        return;
    text_format(self->memory, text, "%5u | %s\n", where.line, line);
    if (!where.column || where.column > strlen(line))
        return;
    text_format(self->memory, text, "      | ");
    // Tabs stay tabs, and the later bytes of a UTF-8 character take no room.
    for (const char *at = line; at < line + where.column - 1; at++)
        text_append(self->memory, text, *at == '\t' ? "\t" : " ", (*at & 0xC0) != 0x80);
    text_format(self->memory, text, "^\n");
}

static void write_text(debugger *self, text_buffer *text, const shale_finding *finding,
                       const char *level, const char *command) {
    arena *memory = self->memory;
    const shale_invocation *who = &finding->invocation;
    text_format(memory, text, "%s: %s: %s [%s]\n", debug_place_text(memory, finding->place), level,
                finding->message, shale_check_name(finding->check));
    show_source(self, text, finding->place);
    for (size_t i = 0; i < finding->note_count; i++)
        text_format(memory, text, "%s: note: %s\n",
                    debug_place_text(memory, finding->notes[i].place), finding->notes[i].text);
    if (finding->count == 1)
        text_format(memory, text, "  once, at");
    else
        text_format(memory, text, "  %" PRIu64 " times, first at", finding->count);
    text_format(memory, text, " %s (%s", invocation_name(who).text, command_text(memory, who));
    text_format(memory, text, who->frame ? ", frame %u)\n" : ")\n", who->frame);
    if (command)
        text_format(memory, text, "  to see why: %s\n", command);
}

static void write_json(arena *memory, text_buffer *json, const shale_finding *finding,
                       const char *level, const char *command) {
    text_format(memory, json, "  {\"check\": \"%s\", \"severity\": \"%s\", \"message\": %s,\n   ",
                shale_check_name(finding->check), level, json_quote(memory, finding->message));
    place_as_json(memory, json, finding->place);
    text_format(memory, json, ", \"count\": %" PRIu64 ",\n   \"invocation\": {", finding->count);
    invocation_as_json(memory, json, &finding->invocation);
    text_format(memory, json, "},\n   \"operands\": [");
    for (uint32_t i = 0; i < finding->operand_count; i++) {
        text_format(memory, json, "%s{", i ? ", " : "");
        value_as_json(memory, json, &finding->operands[i]);
        text_format(memory, json, "}");
    }
    text_format(memory, json, "],\n   \"notes\": [");
    for (uint32_t i = 0; i < finding->note_count; i++) {
        text_format(memory, json, "%s{\"message\": %s, ", i ? ", " : "",
                    json_quote(memory, finding->notes[i].text));
        place_as_json(memory, json, finding->notes[i].place);
        text_format(memory, json, "}");
    }
    text_format(memory, json, "],\n   \"trace\": %s},\n",
                command ? json_quote(memory, command) : "null");
}

static uint64_t rank_of(const shale_finding *finding) {
    bool is_hidden =
        finding->check == SHALE_CHECK_HIDDEN_NAN || finding->check == SHALE_CHECK_HIDDEN_INF;
    return is_hidden ? UINT64_MAX - finding->count : 0;
}

// Hidden values come last, and the most frequent of them first. The rest keep their order.
static int by_rank(const void *first, const void *second) {
    const shale_finding *a = *(const shale_finding *const *)first,
                        *b = *(const shale_finding *const *)second;
    return rank_of(a) != rank_of(b) ? (rank_of(a) < rank_of(b) ? -1 : 1) : (a > b) - (a < b);
}

findings_report findings_describe(debugger *self, const shale_finding *findings, size_t count,
                                  trace_words tracing) {
    findings_report described = {0};
    const shale_finding **ranked = NEW_ARRAY(self->memory, const shale_finding *, count + 1);
    for (size_t i = 0; i < count; i++)
        ranked[i] = &findings[i];
    qsort((void *)ranked, count, sizeof *ranked, by_rank);
    for (size_t i = 0; i < count; i++) {
        severity given = severity_of(self, ranked[i]);
        if (given == SEVERITY_SILENT)
            continue;
        const char *level = given == SEVERITY_ERROR ? "error" : "warning";
        bool is_in_shader = ranked[i]->place.line || ranked[i]->place.id;
        const char *command =
            tracing.before && is_in_shader
                ? arena_format(self->memory, "%s%s%s", tracing.before,
                               trace_flags(self->memory, &ranked[i]->invocation), tracing.after)
                : NULL;
        described.has_error |= given == SEVERITY_ERROR;
        write_text(self, &described.text, ranked[i], level, command);
        write_json(self->memory, &described.json, ranked[i], level, command);
    }
    return described;
}

const char *findings_json(arena *memory, text_buffer objects) {
    return objects.count ? arena_format(memory, "{\"findings\": [\n%.*s\n]}\n",
                                        (int)(objects.count - strlen(",\n")), objects.items)
                         : "{\"findings\": []}\n";
}
