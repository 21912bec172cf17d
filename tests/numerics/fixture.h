// What every test here starts with. A fail() of the arena ends the test with its message.
#pragma once

#include "cases/trial.h"

#include <criterion/criterion.h>

typedef struct fixture {
    arena memory;
    device_set devices;
    operation_list operations;
} fixture;

void with_fixture(void (*test)(fixture *f));

#define NUMERICS_TEST(suite, name)          \
    static void suite##_##name(fixture *f); \
    Test(suite, name) {                     \
        with_fixture(suite##_##name);       \
    }                                       \
    static void suite##_##name(fixture *f)

typedef spirv_words trial_writer(arena *memory, const trial *test);

// Expects the reference's bits from `count` devices, starting at `first`.
void expect_trial(fixture *f, const trial *test, trial_writer *write, int first, int count);
