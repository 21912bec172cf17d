// Running a Vulkan program on shale, for `run`, and for `trace` of a program's test.
#pragma once

#include "cli/command.h"

typedef struct run_settings {
    shale_device_desc device;
    bool has_gl;
    number_pair frames;
    const char *output;
} run_settings;

// The program is the operands.
exit_status run_on_driver(invocation *call, const run_settings *settings, inquiry *asked);
