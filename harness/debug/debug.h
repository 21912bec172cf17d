// What a device of the C API has found, as text and as JSON.
#pragma once

#include "diagnostics/inquiry.h"
#include "harness/input.h"

#include <shale/shale.h>

findings_report findings_of_device(debugger *self, const shale_device *device, const char *input);
// `objects` is one or more reports' JSON. The path "-" is standard output.
void findings_write_json(arena *memory, const char *path, text_buffer objects);
