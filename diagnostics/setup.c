// From the flags for debugging to a device's description, and the printing of printf's lines.
#include "diagnostics/debugger.h"
#include "diagnostics/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

uint32_t checks_in_list(arena *memory, place where, const char *list, size_t length) {
    const char *known[SHALE_CHECK_COUNT + 1] = {[SHALE_CHECK_COUNT] = "all"};
    for (shale_check check = 0; check < SHALE_CHECK_COUNT; check++)
        known[check] = shale_check_name(check);
    uint32_t checks = 0;
    char *rest = NULL, *names = arena_text(memory, list, length);
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((uint8_t)*letter);
        int found = names_find(NAMES_OF(known), name);
        if (found < 0)
            fail_at(memory, where, "there is no check '%s'%s", name,
                    names_hint(memory, NAMES_OF(known), name));
        checks |= found == SHALE_CHECK_COUNT ? (1u << SHALE_CHECK_COUNT) - 1 : 1u << found;
    }
    if (!checks)
        fail_at(memory, where, "name a check, such as nan, or all");
    return checks;
}

// Returns how many there are, or 0 if the text is anything but up to `most` numbers and commas.
static uint32_t read_numbers(const char *text, uint32_t *numbers, uint32_t most) {
    for (uint32_t count = 0; count < most && isdigit((uint8_t)*text); text++) {
        errno = 0;
        unsigned long long number = strtoull(text, (char **)&text, 10);
        numbers[count++] = (uint32_t)number;
        if (errno || number > UINT32_MAX || (*text && *text != ','))
            return 0;
        if (!*text)
            return count;
        text += text[1] == ' ';
    }
    return 0;
}

static void add_rules(debugger *self, word_list words, severity given) {
    FOR_EACH (word, words) {
        size_t length = strcspn(*word, "@");
        severity_rule rule = {checks_in_list(self->memory, (place){0}, *word, length),
                              .given = given};
        const char *file = *word + length + 1, *colon = strrchr(*word + length, ':');
        if ((*word)[length] &&
            (!colon || colon == file || !read_numbers(colon + 1, &rule.where.line, 1)))
            fail_at(self->memory, (place){0},
                    "one line is named as in nan@shader.hlsl:12, not as '%s'", *word);
        if (colon)
            rule.where.path = arena_text(self->memory, file, (size_t)(colon - file));
        else if (given == SEVERITY_SILENT)
            self->desc.ignored_checks |= rule.checks;
        PUSH(self->memory, self->rules, rule);
    }
}

static void read_focus(debugger *self, const debug_flags *flags) {
    const struct {
        const char *given, *usage;
        uint32_t least, most;
    } kinds[] = {
        [SHALE_FOCUS_PIXEL] = {flags->pixel, "--pixel takes X,Y", 2, 2},
        [SHALE_FOCUS_VERTEX] = {flags->vertex, "--vertex takes N", 1, 1},
        [SHALE_FOCUS_INVOCATION] = {flags->invocation, "--invocation takes X,Y,Z", 1, 3},
    };
    for (shale_focus_kind kind = SHALE_FOCUS_PIXEL; kind < COUNT_OF(kinds); kind++) {
        if (!kinds[kind].given)
            continue;
        if (self->desc.focus)
            fail_at(self->memory, (place){0},
                    "give only one of --pixel, --vertex and --invocation");
        if (read_numbers(kinds[kind].given, self->desc.focus_id, kinds[kind].most) <
            kinds[kind].least)
            fail_at(self->memory, (place){0}, "%s, in whole numbers from 0, not '%s'",
                    kinds[kind].usage, kinds[kind].given);
        self->desc.focus = kind;
    }
}

static void print_line(void *stream, const shale_invocation *printer, const char *text) {
    if (printer)
        fprintf(stream, "%s: %s\n", invocation_name(printer).text, text);
    else
        fprintf(
            stream,
            "(printf stops after %d lines; --pixel, --vertex or --invocation chooses who prints)\n",
            SHALE_MAX_PRINTS);
}

static void print_dump(void *stream, const char *text) {
    fprintf(stream, "%s\n", text);
}

static uint64_t flags_of_mode(arena *memory, const char *mode) {
    if (!mode || !*mode)
        return SHALE_EXCUSE_HLSL_TEXELS;
    if (strcmp(mode, STRICT_CHECKS) != 0)
        fail_at(memory, (place){0}, "write --check or --check=" STRICT_CHECKS ", not --check=%s",
                mode);
    return SHALE_FIND_HIDDEN | SHALE_FIND_UNWRITTEN_MEMORY;
}

debugger *debugger_create(arena *memory, const debug_flags *flags, FILE *prints) {
    debugger *self = NEW(memory, debugger);
    *self = (debugger){memory,
                       {.check = flags->check || flags->json,
                        .print = print_line,
                        .user = prints,
                        .dump = flags->dump ? print_dump : NULL,
                        .verify = flags->dump,
                        .check_flags = flags_of_mode(memory, flags->check)}};
    add_rules(self, flags->warned, SEVERITY_WARNING);
    add_rules(self, flags->allowed, SEVERITY_SILENT);
    read_focus(self, flags);
    return self;
}
