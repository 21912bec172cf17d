// Runs a program as a child, and takes the frames and findings that the driver hands over.
#pragma once

#include "cli/command.h"

// The program is the operands, which end with NULL, and its environment is ready. Returns the exit
// status of `shale run`, or dies by the signal that the program died by. `asked` may be NULL; it
// may have the program run several times.
int supervise(invocation *call, number_pair frames, const char *output, inquiry *asked);

_Noreturn void fail_to_start(arena *memory, const char *program, int problem);

// A NULL value takes the variable away.
void set_variable(arena *memory, const char *name, const char *value);
