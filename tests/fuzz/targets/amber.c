// Amber scripts, read and run.
#include "fuzz/targets/targets.h"

#include "harness/amber/amber.h"
#include "harness/limits.h"

#include <stdlib.h>

// The sandbox cannot cut short a loop that only copies and compares.
static bool rightly_repeats_long(const char *text) {
    enum { MOST_TURNS = 8 };
    while ((text = strstr(text, "REPEAT"))) {
        text += strlen("REPEAT");
        double turns = strtod(text, NULL);
        if (turns > MOST_TURNS && turns <= REPEAT_LIMIT)
            return true;
    }
    return false;
}

void fuzz_amber(fuzz_case *test) {
    if (!rightly_repeats_long(test->input.contents.bytes))
        amber_run(test->memory, test->device, test->input.path);
}
