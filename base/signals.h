// Putting off the signals that come from outside a thread.
#pragma once

#include "base/common.h"

#include <signal.h>

// Returns the mask for signals_release(). Faults and profilers' ticks still arrive.
static inline sigset_t signals_hold(void) {
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t held, before;
    sigfillset(&held);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(&held, own[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static inline void signals_release(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}
