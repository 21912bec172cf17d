// A trial: one operation, tried on many operands by one compute shader.
//
// The operands are a table with a row of scalars for each case. The shader holds several uses of
// the operation, and every invocation runs them all. An operand of a use comes from the
// invocation's own row, or is fixed: taken from the use's row, as a literal or by a uniform load.
#pragma once

#include "cases/compute.h"
#include "cases/operations.h"

enum { TRIAL_GROUP_SIZE = 64 };

typedef enum operand_origin { FROM_INVOCATION, FROM_LITERAL, FROM_UNIFORM } operand_origin;

typedef struct operation_use {
    operand_origin origins[MAX_OPERANDS];
    uint32_t row;
} operation_use;

typedef struct trial {
    const operation *op;
    ARRAY(uint64_t) table;
    ARRAY(operation_use) uses;
    uint32_t invocations; // a multiple of TRIAL_GROUP_SIZE
} trial;

// One use, with every pair of special values and then `random_rows` more rows.
trial trial_at_run_time(arena *memory, const operation *op, uint32_t random_rows);

// Many uses for the optimiser to fold, simplify and hoist.
trial trial_with_fixed_operands(arena *memory, const operation *op);

// One use, on the caller's table.
trial trial_of_table(arena *memory, const operation *op, const uint64_t *table, uint32_t rows);

void trial_operands(const trial *test, size_t use, uint32_t invocation, uint64_t *operands);

spirv_words trial_as_spirv(arena *memory, const trial *test);
spirv_words trial_as_hlsl(arena *memory, const trial *test);

// The results: by use, then invocation, then scalar.
uint64_t *trial_run(arena *memory, const trial *test, shale_device *device, spirv_words code);
size_t trial_result_count(const trial *test);
