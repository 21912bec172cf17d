// Golden tests: finding them, running each in a process of its own, and writing what happened.
//
//   find.c     paths to a sorted list of tests
//   expect.c   one scene or script against what it expects
//   golden.c   the goldens among that, and --update
//   checker.c  what those two share
//   program.c  the frames of a Vulkan program, in place of a scene's
//   races.c    whether a race explains a failure
//   record.c   the record beside a golden
//   run.c      several at once, with a time limit; a crash costs only that test
//   report.c   an HTML page and JUnit XML
#pragma once

#include "harness/debug/debug.h"
#include "harness/picture/compare.h"
#include "harness/scene/scene.h"

// From the least to the most serious; the worst decides the exit status.
typedef enum verdict {
    VERDICT_PASSED,
    VERDICT_UPDATED,
    VERDICT_FAILED_AS_EXPECTED,
    VERDICT_UNSUPPORTED,
    VERDICT_FAILED,
    VERDICT_TIMED_OUT,
    VERDICT_ERROR, // bad input
    VERDICT_CRASHED,
    VERDICT_COUNT
} verdict;

typedef struct verdict_name {
    const char *label;  // for one test
    const char *summed; // after a count
} verdict_name;

extern const verdict_name verdict_names[VERDICT_COUNT];

static inline bool verdict_is_good(verdict result) {
    return result <= VERDICT_FAILED_AS_EXPECTED;
}

typedef struct test_outcome {
    verdict result;
    text_buffer message;              // whole lines: why it failed, what was updated, and warnings
    text_buffer pictures;             // for the report: JSON objects, each followed by a comma
    text_buffer findings;             // as findings_write_json takes them
    size_t findings_at, findings_end; // in `message`, their text
    text_buffer accepts;              // for the report: shell commands that accept the new pictures
} test_outcome;

typedef struct test_case {
    const char *name; // the path, with the variant in brackets
    const char *path, *variant;
    const char *expected_failure; // the reason; NULL if it should pass
    const tree *document;         // of a scene that could be read; its variants share it
    size_t number;                // among all that were found
    size_t files_reported;
    bool may_race; // as far as running it has shown
    bool finished;
    double seconds;
    test_outcome outcome;
} test_case;

typedef ARRAY(test_case) test_list;

typedef struct test_settings {
    shale_device_desc device;
    debugger *debugging;     // which `device` points at
    const char *repeated;    // the flags that a trace needs, each after a space
    scene_request scene;     // all but the inputs and the variant
    word_list program_flags; // what `shale run` needs to work likewise
    bool update;
    bool records; // --update keeps one beside each golden, and not only where there is one
    const char *report_folder;
    double time_limit; // in seconds; 0 for none
    uint32_t jobs;
} test_settings;

// Folders are searched for Amber scripts and for scenes with `expect`. A named file is always a
// test, and a path that holds no test is an error.
test_list tests_find(arena *memory, word_list paths);

// Fills in the test's outcome, in this process.
void test_run(arena *memory, const test_settings *settings, test_case *test);

// If the first holds, the second runs the test again, looking only for races, and adds any to its
// message.
bool test_may_have_raced(const test_settings *settings, const test_case *test);
void test_explain_races(arena *memory, const test_settings *settings, test_case *test);

// Calls `observe` whenever a test has finished. The calling process must have only one thread.
void tests_run(arena *memory, const test_settings *settings, test_list tests,
               void (*observe)(void *context), void *context);

// Adds a picture that does not match to the outcome, and writes it to the report's folder.
// `expected` is NULL if the golden is missing.
void report_add_picture(arena *memory, const test_settings *settings, test_case *test,
                        const char *golden, const picture *expected, const picture *actual);
void report_add_buffer(arena *memory, const test_settings *settings, test_case *test,
                       const char *golden, file_contents actual);
void report_write(arena *memory, const char *folder, test_list tests);
void junit_write(arena *memory, const char *path, test_list tests);

// Such as "7 passed, 1 failed".
const char *tests_summary(arena *memory, test_list tests);
