// Sets up the tests, and compares trials with the reference.
#include "fixture.h"

#include "reference/operations.h"

#include <inttypes.h>

typedef struct test_call {
    fixture state;
    void (*test)(fixture *f);
} test_call;

static void run_test(void *context) {
    test_call *call = context;
    call->state.devices = open_devices(&call->state.memory);
    call->state.operations = list_operations(&call->state.memory);
    call->test(&call->state);
}

void with_fixture(void (*test)(fixture *f)) {
    failure on_failure;
    shale_error error;
    test_call call = {{{&on_failure}}, test};
    shale_status status = attempt(&on_failure, &error, run_test, &call);
    cr_expect_eq(status, SHALE_OK, "%s", error.message);
    close_devices(&call.state.devices);
    arena_free(&call.state.memory);
}

typedef struct trial_check {
    arena memory;
    const device_set *devices;
    const trial *test;
    trial_writer *write;
    int first, count;
} trial_check;

static const char *describe_operands(trial_check *check, size_t result) {
    static const char *const origins[] = {"varying", "literal", "uniform"};
    const trial *test = check->test;
    size_t index = result / test->op->result_scalars, use = index / test->invocations;
    uint64_t operands[MAX_SCALARS], *next = operands;
    trial_operands(test, use, index % test->invocations, operands);
    text_buffer text = {0};
    for (int i = 0; i < test->op->operand_count; i++) {
        text_format(&check->memory, &text, "%s%s", i ? ", " : "",
                    origins[test->uses.items[use].origins[i]]);
        for (int k = 0; k < scalar_count(test->op->operands[i]); k++)
            text_format(&check->memory, &text, " %" PRIX64, *next++);
    }
    return text.items;
}

static void check_trial(void *context) {
    trial_check *check = context;
    const trial *test = check->test;
    size_t count = trial_result_count(test), scalars = test->op->result_scalars;
    uint64_t *want = NEW_ARRAY(&check->memory, uint64_t, count);
    for (size_t i = 0; i < count / scalars; i++) {
        uint64_t operands[MAX_SCALARS];
        trial_operands(test, i / test->invocations, i % test->invocations, operands);
        reference_operation(test->op, operands, want + i * scalars);
    }
    spirv_words code = check->write(&check->memory, test);
    for (int device = check->first; device < check->first + check->count; device++) {
        const uint64_t *got =
            trial_run(&check->memory, test, check->devices->devices[device], code);
        for (size_t i = 0; i < count; i++) {
            if (got[i] != want[i])
                fail(check->memory.on_failure, SHALE_INVALID,
                     "%s, of %s: scalar %zu is %" PRIX64 ", not %" PRIX64,
                     check->devices->names[device], describe_operands(check, i), i % scalars,
                     got[i], want[i]);
        }
    }
}

void expect_trial(fixture *f, const trial *test, trial_writer *write, int first, int count) {
    failure on_failure;
    shale_error error;
    trial_check check = {{&on_failure}, &f->devices, test, write, first, count};
    if (attempt(&on_failure, &error, check_trial, &check) != SHALE_OK)
        cr_expect_fail("%s: %s", test->op->name, error.message);
    arena_free(&check.memory);
}
