// Runs another program, found on PATH, without a shell.
#pragma once

#include "harness/input.h"

typedef struct process_request {
    const char *const *arguments; // the program's name first, NULL last
    const char *package;          // the Debian package to name if the program is missing
    const void *input;            // its standard input
    size_t input_size;
} process_request;

typedef struct process_result {
    bool succeeded;
    file_contents output, errors; // its standard output and standard error
} process_result;

// The program may name /dev/stdin and /dev/stdout where it insists on files; both can seek.
// Fails, blaming `needed_at`, only if the program cannot be started or has to be stopped.
process_result process_run(arena *memory, place needed_at, const process_request *request);

// `word` as a POSIX shell needs it, for commands that are shown to the user.
const char *shell_quote(arena *memory, const char *word);
