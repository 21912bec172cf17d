// Gives each fuzz target its files. A seed must run to the end, or else it would lead a fuzzer only
// to the first error. A finding once crashed or hung, and may now be refused.
#include "fuzz/targets/targets.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <unistd.h>

// Returns the number of files.
static size_t replay(const char *folder, const fuzz_target *target, bool may_be_refused) {
    arena memory = {0};
    glob_t found = {0};
    glob(arena_format(&memory, "%s/%s/*", folder, target->name), 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        const char *path = found.gl_pathv[i];
        file_contents input;
        cr_assert_eq(file_read(&memory, path, INPUT_SIZE_LIMIT, &input), 0, "%s", path);
        shale_error error = {""};
        shale_status status = fuzz_run(target, input.bytes, input.size, &error);
        bool is_refused = status == SHALE_INVALID || status == SHALE_UNSUPPORTED;
        cr_expect(status == SHALE_OK || (may_be_refused && is_refused), "%s: %s", path,
                  error.message);
    }
    globfree(&found);
    arena_free(&memory);
    return count;
}

static void enter_folder(void) {
    cr_assert_eq(chdir(FUZZ_FOLDER), 0);
}

TestSuite(fuzz, .init = enter_folder);

Test(fuzz, seeds_run_and_findings_stay_mended) {
    for (const fuzz_target *next = fuzz_targets; next < fuzz_targets + FUZZ_TARGET_COUNT; next++) {
        cr_expect_gt(replay("seeds", next, false), 0, "%s has no seeds", next->name);
        replay("findings", next, true);
    }
}
