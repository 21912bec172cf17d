// A race makes a picture depend on the threads, so a test that fails now and then would otherwise
// leave its owner nothing to go by.
#include "harness/test/test.h"

static const char *all_but_races(arena *memory) {
    text_buffer names = {0};
    for (shale_check check = 0; check < SHALE_CHECK_COUNT; check++)
        if (check != SHALE_CHECK_RACE)
            text_format(memory, &names, "%s%s", names.count ? "," : "", shale_check_name(check));
    return names.items;
}

bool test_may_have_raced(const test_settings *settings, const test_case *test) {
    return test->outcome.result == VERDICT_FAILED && test->may_race &&
           !settings->debugging->desc.check &&
           (!settings->device.backend || strcmp(settings->device.backend, "cpu") == 0);
}

void test_explain_races(arena *memory, const test_settings *settings, test_case *test) {
    debug_flags flags = {.check = ""};
    PUSH(memory, flags.allowed, all_but_races(memory));
    test_settings checking = *settings;
    checking.debugging = debugger_create(memory, &flags, NULL);
    checking.debugging->desc.print = NULL;
    checking.debugging->rules = settings->debugging->rules;
    checking.device.debug = &checking.debugging->desc;
    checking.scene.names_each_pass = true;
    checking.update = false;
    checking.report_folder = NULL;
    checking.program_flags.capacity = checking.program_flags.count; // so that it is copied to grow
    PUSH(memory, checking.program_flags, arena_format(memory, "--allow=%s", *flags.allowed.items));

    test_case again = *test;
    again.outcome = (test_outcome){0};
    again.expected_failure = NULL;
    test_run(memory, &checking, &again);
    const test_outcome *found = &again.outcome;
    if (found->findings.count)
        text_format(memory, &test->outcome.message,
                    "a shader has a race, so the result can change from run to run:\n%.*s",
                    (int)(found->findings_end - found->findings_at),
                    found->message.items + found->findings_at);
}
