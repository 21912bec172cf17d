#include "fixture.h"

#include <sys/mman.h>
#include <unistd.h>

arena *memory;

void run_with_memory(void (*body)(void *)) {
    failure on_failure;
    shale_error error;
    arena own = {&on_failure};
    memory = &own;
    shale_status status = attempt(&on_failure, &error, body, NULL);
    arena_free(&own);
    memory = NULL;
    cr_assert_eq(status, SHALE_OK, "%s", error.message);
}

void expect_failure(void (*work)(void *), const void *context, const char *wanted) {
    shale_error error = {"it succeeded"};
    attempt_in(memory, &error, work, (void *)context);
    cr_expect(strstr(error.message, wanted), "wanted \"%s\", got \"%s\"", wanted, error.message);
}

const char *file_holding(const void *bytes, size_t size) {
    int file = memfd_create("input", 0);
    cr_assert_eq(write(file, bytes, size), (ssize_t)size);
    return arena_format(memory, "/proc/self/fd/%d", file);
}
