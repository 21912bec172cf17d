#include "base/turn.h"

#include <sched.h>
#include <time.h>

enum { LOOKS_BETWEEN_YIELDS = 2000, LOOKS_BEFORE_SLEEPING = 1 << 25, SLEEP_NANOSECONDS = 100000 };

bool turn_wait(const turnstile *order, uint64_t number, const atomic_bool *unless) {
    for (uint64_t looks = 1; atomic_load(&order->number) < number; looks++) {
        if (unless && atomic_load_explicit(unless, memory_order_relaxed))
            return false;
        if (looks > LOOKS_BEFORE_SLEEPING)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
        else if (looks % LOOKS_BETWEEN_YIELDS == 0)
            sched_yield();
    }
    return true;
}
