// A device's findings, and the file that they go to.
#include "harness/debug/debug.h"
#include "harness/output.h"

findings_report findings_of_device(debugger *self, const shale_device *device, const char *input) {
    size_t count;
    const shale_finding *findings = shale_debug_findings(device, &count);
    return findings_describe(
        self, findings, count,
        (trace_words){input ? arena_format(self->memory, "shale trace %s", input) : NULL, ""});
}

void findings_write_json(arena *memory, const char *path, text_buffer objects) {
    const char *json = findings_json(memory, objects);
    output_write_or_print(memory, path, json, strlen(json));
}
