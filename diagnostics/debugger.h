// Checks and printf, as a user asks for them and reads them, in scenes and in Vulkan programs.
//
//   setup.c     flags to a shale_debug_desc
//   words.c     how places, invocations and values are written; source lines
//   findings.c  which findings count, as diagnostics and as JSON
#pragma once

#include "base/map.h"
#include "diagnostics/handover.h"
#include "diagnostics/place.h"

#include <shale/debug.h>
#include <stdio.h>

// As they were typed.
typedef struct debug_flags {
    const char *check; // "" or "strict"; NULL without --check
    bool dump;
    word_list warned, allowed; // each NAME[,NAME...][@FILE:LINE]
    const char *json;
    const char *pixel, *vertex, *invocation;
} debug_flags;

typedef enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_SILENT } severity;

typedef struct severity_rule {
    uint32_t checks; // a bit for each
    place where;     // without a path, everywhere
    severity given;
} severity_rule;

typedef struct debugger {
    arena *memory;
    shale_debug_desc desc; // its `user` is the FILE that printf writes to
    ARRAY(severity_rule) rules;
    map sources; // by path
} debugger;

static inline bool debugger_is_strict(const debugger *self) {
    return self->desc.check_flags & SHALE_FIND_HIDDEN;
}

// Its `check_flags` are those for a scene.
debugger *debugger_create(arena *memory, const debug_flags *flags, FILE *prints);

// The checks in a list such as "nan, domain"; "all" is every one.
uint32_t checks_in_list(arena *memory, place where, const char *list, size_t length);

// words.c
const char *debug_place_text(arena *memory, shale_place where);
typedef struct short_text {
    char text[64];
} short_text;
short_text invocation_name(const shale_invocation *who);              // "pixel 3,4"
const char *command_text(arena *memory, const shale_invocation *who); // "'sky', draw 1"
// Those that make `shale trace` or `shale run` trace it, each after a space.
const char *trace_flags(arena *memory, const shale_invocation *who);
// Without its line break; NULL if the file cannot be read or lacks the line.
const char *source_line(debugger *self, shale_place where);
// Stands in for the file, if that cannot be read.
void source_add_text(debugger *self, const char *file, const char *text);
// These append the members of a JSON object, without braces.
void place_as_json(arena *memory, text_buffer *json, shale_place where);
void invocation_as_json(arena *memory, text_buffer *json, const shale_invocation *who);
void value_as_json(arena *memory, text_buffer *json, const shale_value *value);

typedef struct findings_report {
    text_buffer text; // whole lines
    text_buffer json; // objects, each followed by a comma and a line break
    bool has_error;
} findings_report;

// What goes around the flags that choose an invocation, in the command that traces it.
typedef struct trace_words {
    const char *before, *after; // quoted for a shell; `before` is NULL if the work cannot be traced
} trace_words;

findings_report findings_describe(debugger *self, const shale_finding *findings, size_t count,
                                  trace_words tracing);
// A whole document. `objects` is one or more reports' JSON.
const char *findings_json(arena *memory, text_buffer objects);
