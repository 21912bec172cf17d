// The flags that say what to trace and record, for `trace`, `run` and `render`.
#pragma once

#include "cli/command.h"

extern const option trace_options[], record_options[];

// Checks the flags. `before` and `after` are the inquiry's.
inquiry *inquiry_of(invocation *call, const char *before, const char *after);

// "shale trace INPUT FLAGS", which runs the same work as the command.
const char *trace_command_of(const invocation *call);

// Of the open device, if --record asks for one.
void write_record(invocation *call);
