// What commands share while they run: the device, the scene and the findings.
#include "cli/command.h"

#include <stdio.h>

shale_device *open_device(invocation *call) {
    shale_error error;
    if (call->opened)
        return call->opened;
    shale_status status = shale_device_create(&call->device, &call->opened, &error);
    if (status == SHALE_OK && (call->history.hashes || call->debugging->desc.trace))
        status = shale_history_start(call->opened, &call->history, &error);
    require_ok(call->memory, (place){0}, status, &error);
    return call->opened;
}

typedef struct scene_command {
    invocation *call;
    void (*use)(scene *loaded, invocation *call);
} scene_command;

static void warn_and_use(scene *loaded, void *context) {
    const scene_command *running = context;
    const text_buffer *warnings = &scene_describe(loaded)->warnings;
    if (warnings->count && !running->call->has_warned)
        fputs(warnings->items, stderr);
    running->call->has_warned = true;
    running->use(loaded, running->call);
}

void use_scene(invocation *call, void (*use)(scene *loaded, invocation *call)) {
    with_scene(call->memory, open_device(call), &call->scene, warn_and_use,
               &(scene_command){call, use});
}

const char *work_of(const invocation *call) {
    arena *memory = call->memory;
    text_buffer input = {0};
    FOR_EACH (word, call->operands)
        text_format(memory, &input, "%s%s", input.count ? " " : "", shell_quote(memory, *word));
    text_append(memory, &input, call->repeated.items, call->repeated.count);
    return input.items;
}

bool print_findings(invocation *call) {
    arena *memory = call->memory;
    findings_report found = findings_of_device(call->debugging, call->opened, work_of(call));
    if (call->debug.json)
        findings_write_json(memory, call->debug.json, found.json);
    if (found.text.count) {
        fflush(stdout);
        fputs(found.text.items, stderr);
    }
    return found.has_error;
}

exit_status exit_status_of(shale_status status) {
    switch (status) {
    case SHALE_OK: return EXIT_OK;
    case SHALE_UNSUPPORTED: return EXIT_UNSUPPORTED;
    default: return EXIT_BAD_INPUT;
    }
}
