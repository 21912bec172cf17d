// Failing with a status and a message, either by returning or by leaving deep recursion at once.
//
// Readers and compilers keep all their memory in arenas, so they can give up from any depth with
// fail() and leak nothing. A failure never crosses threads.
#pragma once

#include "base/common.h"

#include <setjmp.h>
#include <shale/status.h>

typedef struct failure {
    shale_status status;
    shale_error *error; // may be NULL
    jmp_buf escape;
} failure;

// Writes the message, if `error` is not NULL, and returns `status`.
shale_status report(shale_error *error, shale_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
shale_status report_no_memory(shale_error *error);

// Runs work(context). Returns SHALE_OK, or the status that it passed to fail(on_failure, ...).
shale_status attempt(failure *on_failure, shale_error *error, void (*work)(void *context),
                     void *context);

_Noreturn void fail(failure *on_failure, shale_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void fail_no_memory(failure *on_failure);
