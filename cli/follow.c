#include "cli/follow.h"

#include "diagnostics/spelling.h"
#include "diagnostics/stage.h"

#include <stdlib.h>

#define AT(field) offsetof(invocation, tracing.field)
const option trace_options[] = {
    {"--why", NULL, OPTION_SWITCH, AT(why),
     "Follow a NaN, infinity or unwritten value back to its line"},
    {"--target", "IMAGE", OPTION_TEXT, AT(target),
     "The image that the pixel is in, or IMAGE:MIP:LAYER"},
    {"--frame", "N", OPTION_U32, AT(frame), "The frame, counted from 0", 0, INT32_MAX},
    {"--pass", "NAME", OPTION_TEXT, AT(choice.pass), "Choose from this pass"},
    {"--draw", "N", OPTION_U32, AT(choice.first_command),
     "Choose from this draw or dispatch of the frame, counted from 0", 0, INT32_MAX},
    {"--draws", "A:B", OPTION_PAIR, AT(draws), "Or from these", 0, INT32_MAX},
    {"--primitive", "N", OPTION_U32, AT(choice.primitive),
     "Choose this primitive; alone, trace it in the middle stages", 0, INT32_MAX},
    {"--stage", "NAME", OPTION_TEXT, AT(stage),
     "Choose from this stage: hull, domain, geometry..."},
    {"--instance", "N", OPTION_U32, AT(choice.primitive), "Choose this instance of the vertex", 0,
     INT32_MAX},
    {"--task", "N", OPTION_U32, AT(choice.primitive),
     "Choose the mesh invocation that this task workgroup launched", 0, INT32_MAX},
    {"--fragment", "N", OPTION_U32, AT(choice.fragment), "Choose by the number in the list", 1,
     INT32_MAX},
    {"--all", NULL, OPTION_SWITCH, AT(choice.all), "Show the lines of all, not only of the last"},
    {"--results", NULL, OPTION_SWITCH, AT(results),
     "Also show the result of every SPIR-V instruction"},
    {"--hex", NULL, OPTION_SWITCH, AT(choice.hexadecimal), "Also show the bits of each value"},
    {"--json", NULL, OPTION_SWITCH, AT(choice.json), "Write JSON"},
    {0},
};

const option record_options[] = {
    {"--record", "FILE", OPTION_TEXT, offsetof(invocation, record),
     "Write a hash of what each pass leaves, for shale diff"},
    {0},
};

// A program's names may have colons of their own, so only numbers at the end are taken off.
static void read_target(arena *memory, const char *word, inquiry *asked) {
    char *name = arena_format(memory, "%s", word);
    for (int i = 0; i < 2; i++) {
        char *colon = strrchr(name, ':');
        if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
            break;
        asked->layer = asked->level;
        asked->level = (uint32_t)MIN(strtoul(colon + 1, NULL, 10), UINT32_MAX);
        *colon = '\0';
    }
    asked->target = name;
    asked->has_own_target = true;
}

static uint32_t read_stage(arena *memory, const char *word) {
    const char *keys[SHALE_STAGE_END];
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++)
        keys[stage] = stage_key(stage);
    int stage = names_find(NAMES_OF(keys), word);
    if (stage < 0)
        fail_at(memory, (place){0}, "there is no stage '%s'%s", word,
                names_hint(memory, NAMES_OF(keys), word));
    return (uint32_t)stage;
}

inquiry *inquiry_of(invocation *call, const char *before, const char *after) {
    arena *memory = call->memory;
    const trace_flags_given *flags = &call->tracing;
    const shale_debug_desc *debug = &call->debugging->desc;
    inquiry *asked = NEW(memory, inquiry);
    *asked = (inquiry){debug->focus,
                       {debug->focus_id[0], debug->focus_id[1], debug->focus_id[2]},
                       flags->frame,
                       .choice = flags->choice,
                       flags->results,
                       flags->why,
                       call->record != NULL,
                       before,
                       after};
    trace_choice *choice = &asked->choice;
    if (!asked->focus && choice->primitive != TRACE_ANY) {
        asked->focus = SHALE_FOCUS_PRIMITIVE;
        asked->focus_id[0] = choice->primitive;
    }
    choice->first_command = flags->draws.given ? flags->draws.first : choice->first_command;
    choice->last_command = flags->draws.given ? flags->draws.second : choice->first_command;
    choice->stage = flags->stage ? read_stage(memory, flags->stage) : TRACE_ANY;
    if (flags->target)
        read_target(memory, flags->target, asked);
    if (flags->why && (debug->check || choice->json))
        fail_at(memory, (place){0}, "--why goes with neither --check nor --json");
    return asked;
}

const char *trace_command_of(const invocation *call) {
    return arena_format(call->memory, "shale trace %s", work_of(call));
}

void write_record(invocation *call) {
    arena *memory = call->memory;
    if (!call->record || !call->opened)
        return;
    text_buffer text = {0};
    text_format(memory, &text, "%s", record_head(memory, trace_command_of(call), ""));
    record_append(memory, &(record_writer){0}, shale_history_query(call->opened), memory, &text);
    output_write(memory, call->record, text.items, text.count);
    call->record = NULL;
}
