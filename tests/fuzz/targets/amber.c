// Amber scripts, read and run.
#include "fuzz/targets/targets.h"

#include "harness/amber/amber.h"

void fuzz_amber(fuzz_case *test) {
    amber_run(test->memory, test->device, test->input.path);
}
