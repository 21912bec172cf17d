// fingerprint [ISA]: prints a hash of each of many results. Every build on every machine must
// print the same text. It needs nothing but libc, so it can be cross-compiled.
#include "cases/fingerprint.h"

#include <stdio.h>

enum { THREADS = 3, RANDOM_PROGRAMS = 12 };

typedef struct job {
    arena memory;
    shale_device *device;
    text_buffer text;
} job;

static void take_fingerprint(void *context) {
    job *work = context;
    fingerprint_scenes(&work->memory, &work->text, work->device);
    fingerprint_functions(&work->memory, &work->text, work->device);
    fingerprint_arithmetic(&work->memory, &work->text, work->device, 1, RANDOM_PROGRAMS);
}

int main(int argc, char **argv) {
    failure on_failure;
    shale_error error;
    job work = {{&on_failure}};
    shale_device_desc desc = {.isa = argc > 1 ? argv[1] : NULL, .threads = THREADS};
    shale_status status = shale_device_create(&desc, &work.device, &error);
    if (status == SHALE_OK) {
        fprintf(stderr, "%s\n", shale_device_query(work.device)->isa);
        status = attempt(&on_failure, &error, take_fingerprint, &work);
        shale_device_destroy(work.device);
    }
    if (status == SHALE_OK)
        fputs(work.text.items, stdout);
    else
        fprintf(stderr, "fingerprint: %s\n", error.message);
    arena_free(&work.memory);
    return status != SHALE_OK;
}
