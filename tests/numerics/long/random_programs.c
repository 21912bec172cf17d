// random_programs FIRST COUNT: checks the random programs of that range of seeds, and prints each
// that shale gets wrong, made small.
#include "reference/program.h"

#include <stdio.h>
#include <stdlib.h>

enum { FAILURES_SHOWN = 5 };

typedef struct campaign {
    arena memory;
    uint64_t next, end;
    unsigned failures;
} campaign;

static void check_seeds(void *context) {
    campaign *run = context;
    operation_list operations = list_operations(&run->memory);
    device_set devices = open_devices(&run->memory);
    for (; run->next < run->end && run->failures < FAILURES_SHOWN; run->next++) {
        arena scratch = {run->memory.on_failure};
        const char *difference = check_random_program(&scratch, &devices, &operations, run->next);
        if (difference) {
            puts(difference);
            fflush(stdout);
            run->failures++;
        }
        arena_free(&scratch);
    }
    close_devices(&devices);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: random_programs FIRST COUNT\n", stderr);
        return 2;
    }
    failure on_failure;
    shale_error error;
    uint64_t first = strtoull(argv[1], NULL, 10);
    campaign run = {{&on_failure}, first, first + strtoull(argv[2], NULL, 10)};
    shale_status status = attempt(&on_failure, &error, check_seeds, &run);
    arena_free(&run.memory);
    if (status != SHALE_OK)
        fprintf(stderr, "random_programs: %s\n", error.message);
    printf("%llu programs, %u wrong\n", (unsigned long long)(run.next - first), run.failures);
    return status != SHALE_OK || run.failures;
}
