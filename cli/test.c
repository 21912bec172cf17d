// shale test: scenes with expectations, and Amber scripts.
#include "harness/test/test.h"
#include "cli/command.h"
#include "cli/progress.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum { DEFAULT_TIME_LIMIT = 300, MOST_JOBS = 1024, EXIT_CRASHED = 128 + SIGABRT };

typedef struct test_options {
    test_settings run;
    word_list filters, expected_failures;
    number_pair shard;
    const char *junit;
    bool list, quiet;
} test_options;

typedef struct printer {
    test_list tests;
    bool quiet;
    size_t printed, finished;
    progress shown;
} printer;

// A pattern may match any part of the name, and may hold * and ?.
static const char *matching_pattern(arena *memory, word_list patterns, const char *name) {
    FOR_EACH (pattern, patterns)
        if (strstr(name, *pattern) ||
            (strpbrk(*pattern, "*?[\\") &&
             fnmatch(arena_format(memory, "*%s*", *pattern), name, 0) == 0))
            return *pattern;
    return NULL;
}

static void check_patterns(arena *memory, const char *flag, word_list patterns, test_list tests) {
    FOR_EACH (pattern, patterns) {
        bool matches = false;
        FOR_EACH (test, tests)
            matches |= matching_pattern(memory, (word_list){pattern, 1}, test->name) != NULL;
        if (!matches)
            fail_at(memory, (place){0}, "%s %s matches none of the %zu tests", flag, *pattern,
                    tests.count);
    }
}

static test_list choose_tests(const invocation *call) {
    arena *memory = call->memory;
    const test_options *options = call->settings;
    number_pair shard = options->shard;
    if (shard.first > shard.second)
        fail_at(memory, (place){0}, "--shard takes I/N, with I from 1 to N");
    test_list found = tests_find(memory, call->operands), chosen = {0};
    check_patterns(memory, "--filter", options->filters, found);
    check_patterns(memory, "--expect-failure", options->expected_failures, found);
    size_t kept = 0;
    FOR_EACH (test, found) {
        const char *pattern = matching_pattern(memory, options->expected_failures, test->name);
        if (pattern)
            test->expected_failure = arena_format(memory, "--expect-failure %s", pattern);
        bool wanted =
            !options->filters.count || matching_pattern(memory, options->filters, test->name);
        if (wanted && kept++ % shard.second == shard.first - 1)
            PUSH(memory, chosen, *test);
    }
    return chosen;
}

static void print_test(const test_case *test) {
    printf("%-7s %s\n", verdict_names[test->outcome.result].label, test->name);
    const char *line = test->outcome.message.items;
    for (int length; line && *line; line += length + (line[length] != '\0')) {
        length = (int)strcspn(line, "\n");
        printf("        %.*s\n", length, line);
    }
}

// In the order of the list, whichever finishes first.
static void print_finished(void *context) {
    printer *self = context;
    progress_clear(&self->shown);
    for (; self->printed < self->tests.count && self->tests.items[self->printed].finished;
         self->printed++) {
        const test_case *test = &self->tests.items[self->printed];
        if (!self->quiet || test->outcome.result != VERDICT_PASSED)
            print_test(test);
    }
    fflush(stdout);
    progress_show(&self->shown, "test", ++self->finished, self->tests.count);
}

// The device is opened only to check the flags and to count the cores. Its threads must be gone
// before the tests' processes are forked.
static uint32_t count_cores(const invocation *call) {
    shale_device_desc desc = call->device;
    desc.backend = NULL;
    shale_device *device;
    shale_error error;
    require_ok(call->memory, (place){0}, shale_device_create(&desc, &device, &error), &error);
    uint32_t cores = shale_device_query(device)->threads;
    shale_device_destroy(device);
    return cores;
}

static word_list flags_for_programs(const invocation *call, const shale_device_desc *device) {
    arena *memory = call->memory;
    const debug_flags *debug = &call->debug;
    const struct {
        const char *name, *text;
        uint64_t number;
    } given[] = {{"--threads", NULL, device->threads},
                 {"--wave-size", NULL, device->wave_size},
                 {"--max-loops", NULL, device->max_loops},
                 {"--isa", device->isa},
                 {"--check", debug->check},
                 {"--pixel", debug->pixel},
                 {"--vertex", debug->vertex},
                 {"--invocation", debug->invocation}};
    word_list flags = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i].text)
            PUSH(memory, flags, arena_format(memory, "%s=%s", given[i].name, given[i].text));
        if (given[i].number)
            PUSH(memory, flags,
                 arena_format(memory, "%s=%" PRIu64, given[i].name, given[i].number));
    }
    FOR_EACH (rule, debug->warned)
        PUSH(memory, flags, arena_format(memory, "--warn=%s", *rule));
    FOR_EACH (rule, debug->allowed)
        PUSH(memory, flags, arena_format(memory, "--allow=%s", *rule));
    if (debug->dump)
        PUSH(memory, flags, "--dump");
    return flags;
}

static void complete_settings(const invocation *call, test_settings *run, size_t test_count) {
    uint32_t cores = count_cores(call);
    run->jobs = (uint32_t)MAX(MIN(run->jobs ? run->jobs : cores, test_count), 1);
    run->device = call->device;
    run->device.threads = (uint32_t)divide_up(cores, run->jobs);
    run->debugging = call->debugging;
    run->repeated = call->repeated.count ? call->repeated.items : "";
    run->scene = call->scene;
    run->program_flags = flags_for_programs(call, &run->device);
}

static exit_status exit_status_of_tests(test_list tests) {
    verdict worst = VERDICT_PASSED;
    FOR_EACH (test, tests)
        worst = MAX(worst, test->outcome.result);
    switch (worst) {
    case VERDICT_UNSUPPORTED: return EXIT_UNSUPPORTED;
    case VERDICT_ERROR: return EXIT_BAD_INPUT;
    case VERDICT_CRASHED: return (exit_status)EXIT_CRASHED;
    default: return verdict_is_good(worst) ? EXIT_OK : EXIT_MISMATCH;
    }
}

static exit_status run_tests(invocation *call) {
    arena *memory = call->memory;
    test_options *options = call->settings;
    if (options->run.records && !options->run.update)
        fail_at(memory, (place){0},
                "--record goes with --update; a record that is kept is always used");
    test_list tests = choose_tests(call);
    if (options->list) {
        FOR_EACH (test, tests)
            printf("%s\n", test->name);
        return EXIT_OK;
    }
    complete_settings(call, &options->run, tests.count);
    printer printing = {tests, options->quiet, .shown = progress_start()};
    tests_run(memory, &options->run, tests, print_finished, &printing);
    progress_clear(&printing.shown);
    printf("%s\n", tests_summary(memory, tests));
    text_buffer findings = {0};
    FOR_EACH (test, tests)
        text_append(memory, &findings, test->outcome.findings.items, test->outcome.findings.count);
    if (call->debug.json)
        findings_write_json(memory, call->debug.json, findings);
    if (options->junit)
        junit_write(memory, options->junit, tests);
    if (options->run.report_folder) {
        report_write(memory, options->run.report_folder, tests);
        printf("The report is %s/index.html\n", options->run.report_folder);
    }
    return exit_status_of_tests(tests);
}

#define AT(field) offsetof(test_options, field)
const command test_command = {
    .name = "test",
    .operands = "PATH...",
    .summary = "Hold scenes and programs against their goldens, and run Amber scripts",
    .details =
        "Folders are searched for scenes that have `expect`, and for .amber scripts. A shader or\n"
        "model that is named is held against the .png of the same name.\n",
    .example = "shale test shaders --report report",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const option[]){
            {"--update", NULL, OPTION_SWITCH, AT(run.update),
             "Write the goldens that are missing or differ"},
            {"--record", NULL, OPTION_SWITCH, AT(run.records),
             "With --update, keep a record of the passes beside each golden"},
            {"--report", "DIR", OPTION_TEXT, AT(run.report_folder),
             "Write an HTML page that shows the failures"},
            {"--junit", "FILE", OPTION_TEXT, AT(junit), "Write the results as JUnit XML"},
            {"--filter", "TEXT", OPTION_WORDS, AT(filters),
             "Only tests whose name holds TEXT, which may use * and ?"},
            {"--expect-failure", "TEXT", OPTION_WORDS, AT(expected_failures),
             "Tests whose name holds TEXT must fail"},
            {"--shard", "I/N", OPTION_PAIR, AT(shard), "Only every Nth test, from number I", 1,
             INT32_MAX},
            {"--timeout", "SECONDS", OPTION_NUMBER, AT(run.time_limit),
             "For each test; default 300, and 0 for none"},
            {"--jobs", "N", OPTION_U32, AT(run.jobs),
             "Tests to run at once; default: as many as threads", 1, MOST_JOBS},
            {"--list", NULL, OPTION_SWITCH, AT(list), "Name the tests and run none"},
            {"--quiet", NULL, OPTION_SWITCH, AT(quiet), "Leave out the tests that pass"},
            {0},
        },
    .defaults = &(const test_options){.run.time_limit = DEFAULT_TIME_LIMIT, .shard = {1, 1}},
    .settings_size = sizeof(test_options),
    .shares = COMPILER_OPTIONS | RUNNING_OPTIONS,
    .run = run_tests,
};
