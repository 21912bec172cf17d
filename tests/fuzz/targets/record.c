// Records of passes: the input is compared with each of the other files, both ways, and with
// itself.
#include "fuzz/targets/targets.h"

#include "harness/debug/records.h"

#include <stdlib.h>

static const char *compare(fuzz_case *test, const fuzz_file *earlier, const fuzz_file *later) {
    records_are_one(earlier->contents, later->contents);
    return records_compare(&(debugger){test->memory},
                           &(record_comparison){{earlier->path, later->path},
                                                {earlier->contents, later->contents},
                                                .pixel = (const uint32_t[]){2, 1},
                                                (const uint32_t[]){3, 3}});
}

void fuzz_record(fuzz_case *test) {
    FOR_EACH (other, test->others) {
        compare(test, &test->input, other);
        compare(test, other, &test->input);
    }
    if (compare(test, &test->input, &test->input))
        abort();
}
