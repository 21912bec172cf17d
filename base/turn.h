// Work that threads must do in a fixed order, one at a time.
#pragma once

#include "base/common.h"

#include <stdatomic.h>

// A zeroed one is at number 0.
typedef struct turnstile {
    _Alignas(CACHE_LINE) atomic_uint_fast64_t number;
} turnstile;

// Waits until the turn has reached `number`. Gives up, and returns false, once `unless` is set;
// that may be NULL.
bool turn_wait(const turnstile *order, uint64_t number, const atomic_bool *unless);

static inline void turn_pass(turnstile *order, uint64_t next) {
    atomic_store_explicit(&order->number, next, memory_order_release);
}
