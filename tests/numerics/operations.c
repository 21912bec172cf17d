// Every row of cases/operations.def, from SPIR-V and from HLSL, against the reference.
#include "fixture.h"

enum { RANDOM_ROWS = 1024, HALF_COUNT = 1 << 16 };

static bool can_write(trial_writer *write, const operation *op) {
    return write == trial_as_hlsl ? op->hlsl != NULL : op->instruction != NO_SPIRV;
}

static void expect_at_run_time(fixture *f, trial_writer *write) {
    FOR_EACH (op, f->operations) {
        if (!can_write(write, op))
            continue;
        arena scratch = {f->memory.on_failure};
        trial test = trial_at_run_time(&scratch, op, RANDOM_ROWS);
        expect_trial(f, &test, write, 0, f->devices.count);
        arena_free(&scratch);
    }
}

// The optimiser is the same for all instruction sets, so they take turns.
static void expect_with_fixed_operands(fixture *f, trial_writer *write) {
    FOR_EACH (op, f->operations) {
        if (!can_write(write, op))
            continue;
        trial test = trial_with_fixed_operands(&f->memory, op);
        int turn = (int)(op - f->operations.items) + (write == trial_as_hlsl);
        expect_trial(f, &test, write, turn % f->devices.optimised_count, 1);
    }
}

NUMERICS_TEST(operations, spirv_at_run_time) {
    expect_at_run_time(f, trial_as_spirv);
}

NUMERICS_TEST(operations, hlsl_at_run_time) {
    expect_at_run_time(f, trial_as_hlsl);
}

NUMERICS_TEST(operations, spirv_with_literals_and_uniforms) {
    expect_with_fixed_operands(f, trial_as_spirv);
}

NUMERICS_TEST(operations, hlsl_with_literals_and_uniforms) {
    expect_with_fixed_operands(f, trial_as_hlsl);
}

static bool has_row(const fixture *f, uint32_t instruction) {
    FOR_EACH (op, f->operations) {
        if (op->instruction == instruction)
            return true;
    }
    return false;
}

NUMERICS_TEST(operations, every_instruction_has_a_row) {
    // SPIR-V's conversion, arithmetic, relational, logical and bit instructions, and GLSL.std.450.
    // The gaps are unused numbers, what only OpenCL has, and interpolation.
    static const uint32_t ranges[][2] = {
        {OP(ConvertFToU), OP(QuantizeToF16)},
        {OP(Bitcast), OP(Bitcast)},
        {OP(SNegate), OP(SMulExtended)},
        {OP(Any), OP(IsInf)},
        {OP(LogicalEqual), OP(FUnordGreaterThanEqual)},
        {OP(ShiftRightLogical), OP(BitCount)},
        {GLSL(Round), GLSL(FMix)},
        {GLSL(Step), GLSL(FindUMsb)},
        {GLSL(NMin), GLSL(Count) - 1},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        for (uint32_t instruction = ranges[i][0]; instruction <= ranges[i][1]; instruction++)
            cr_expect(has_row(f, instruction), "%s %u has no row in operations.def",
                      instruction < FIRST_EXTENDED ? "opcode" : "GLSL.std.450",
                      instruction % FIRST_EXTENDED);
    }
}

static void expect_on_table(fixture *f, const operation *op, const uint64_t *table, size_t rows) {
    arena scratch = {f->memory.on_failure};
    trial test = trial_of_table(&scratch, op, table, (uint32_t)rows);
    expect_trial(f, &test, op->instruction ? trial_as_spirv : trial_as_hlsl, 0,
                 f->devices.optimised_count);
    arena_free(&scratch);
}

static const operation *operation_named(const fixture *f, const char *start) {
    FOR_EACH (op, f->operations) {
        if (strncmp(op->name, start, strlen(start)) == 0)
            return op;
    }
    fail(f->memory.on_failure, SHALE_INVALID, "no operation is called %s", start);
}

NUMERICS_TEST(halves, every_operand_of_every_unary_operation) {
    uint64_t *halves = NEW_ARRAY(&f->memory, uint64_t, HALF_COUNT);
    for (uint32_t i = 0; i < HALF_COUNT; i++)
        halves[i] = i;
    FOR_EACH (op, f->operations) {
        if (op->operand_count == 1 && same_type(op->operands[0], scalar_type(KIND_FLOAT, 16)))
            expect_on_table(f, op, halves, HALF_COUNT);
    }
}

NUMERICS_TEST(halves, f16tof32_ignores_the_high_bits) {
    uint64_t *words = NEW_ARRAY(&f->memory, uint64_t, HALF_COUNT);
    random_source source = {0};
    for (uint32_t i = 0; i < HALF_COUNT; i++)
        words[i] = random_below(&source, HALF_COUNT) << 16 | i;
    expect_on_table(f, operation_named(f, "f16tof32"), words, HALF_COUNT);
    expect_on_table(f, operation_named(f, "GLSL(UnpackHalf2x16)"), words, HALF_COUNT);
}

// Each half and each midpoint between halves, with its two neighbours of that width, up to where
// halves have overflowed. Signs alternate.
static void expect_at_half_boundaries(fixture *f, const char *name, int width) {
    ARRAY(uint64_t) table = {0};
    for (double step = 0x1p-25, value = step; value <= 0x1p16; value += step) {
        uint64_t bits = width == 32 ? float_bits((float)value) : double_bits(value);
        uint64_t sign = (uint64_t)(table.count / 6 % 2) << (width - 1);
        for (int offset = -1; offset <= 1; offset++)
            PUSH(&f->memory, table, sign | (bits + offset));
        if (value == step * 0x1p12)
            step *= 2;
    }
    expect_on_table(f, operation_named(f, name), table.items, table.count);
}

NUMERICS_TEST(halves, every_rounding_boundary) {
    expect_at_half_boundaries(f, "f32tof16", 32);
    expect_at_half_boundaries(f, "OP(QuantizeToF16)", 32);
    expect_at_half_boundaries(f, "OP(FConvert) F:G at 16/32", 32);
    expect_at_half_boundaries(f, "OP(FConvert) F:G at 16/64", 64);
}
