// Loads are not masked, and may take a whole vector for one word. So a load from memory that the
// shader also writes may read what another thread is changing, and then throws that away.
// ThreadSanitizer is told to overlook those loads. It still sees all others, and every store.
#pragma once

#include "interp/exec/calls.h"

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SANITIZES_THREADS
#endif
#endif

#if defined(__SANITIZE_THREAD__) || defined(SANITIZES_THREADS)
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);

static inline void overlook_reads(bool applies, bool begins) {
    if (applies)
        (begins ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd)(__FILE__, __LINE__);
}
#else
static inline void overlook_reads(bool applies, bool begins) {
    (void)applies, (void)begins;
}
#endif

static inline bool may_read_changing_memory(const call *site) {
    return site->head.ordered && (site->head.kind == IR_LOAD || site->image.op.kind != IMAGE_WRITE);
}

static inline void begin_over_reads(const call *site) {
    overlook_reads(may_read_changing_memory(site), true);
}

static inline void end_over_reads(const call *site) {
    overlook_reads(may_read_changing_memory(site), false);
}
