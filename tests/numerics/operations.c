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

static uint64_t of_any_size(random_source *source, unsigned most_bits) {
    uint64_t bits = random_bits(source) >> (64 - most_bits);
    return random_chance(source, 30) ? bits : bits >> random_below(source, most_bits);
}

// An estimate would fail first next to a multiple of the divisor. Short dividends go another way,
// if the whole batch has them.
NUMERICS_TEST(long_integers, division_next_to_multiples) {
    enum { ROWS_OF_A_SIZE = 1024 };
    static const unsigned sizes[] = {20, 47, 48, 49, 53, 63, 64, 64};
    static const char *const names[] = {"OP(UDiv) U:UU at 64", "OP(UMod) U:UU at 64",
                                        "OP(SDiv) S:SS at 64", "OP(SRem) S:SS at 64"};
    random_source source = {0};
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        ARRAY(uint64_t) table = {0};
        for (size_t row = 0; row < ROWS_OF_A_SIZE * COUNT_OF(sizes); row++) {
            unsigned size = sizes[row / ROWS_OF_A_SIZE];
            uint64_t b = of_any_size(&source, size), a = of_any_size(&source, size);
            a = b && a >= b ? a / b * b - random_below(&source, 2) : a;
            bool is_signed = names[n][strlen("OP(")] == 'S';
            PUSH(&f->memory, table, is_signed && row & 1 ? -a : a);
            PUSH(&f->memory, table, is_signed && row & 2 ? -b : b);
        }
        expect_on_table(f, operation_named(f, names[n]), table.items, table.count / 2);
    }
}

// Going through a double would turn a value just past a tie into the tie.
NUMERICS_TEST(long_integers, round_once_to_floats) {
    ARRAY(uint64_t) table = {0};
    for (int top = 24; top < 64; top++)
        for (uint64_t halves = 1; halves <= 3; halves += 2)
            for (int low = 0; low < top - 23; low++) {
                uint64_t tie = (1ull << top) + (halves << (top - 24)), near = (1ull << low) / 2;
                const uint64_t values[] = {tie + near, tie - near, near - tie, -near - tie};
                for (size_t i = 0; i < COUNT_OF(values); i++)
                    PUSH(&f->memory, table, values[i]);
            }
    expect_on_table(f, operation_named(f, "OP(ConvertUToF) F:V at 32/64"), table.items,
                    table.count);
    expect_on_table(f, operation_named(f, "OP(ConvertSToF) F:T at 32/64"), table.items,
                    table.count);
}

// From any double to where the results are denormal, or overflow.
NUMERICS_TEST(doubles, ldexp_rounds_once) {
    random_source source = {0};
    ARRAY(uint64_t) table = {0};
    for (int row = 0; row < 8192; row++) {
        int field = row % 2047,
            wanted = row % 3 ? 3 - (int)random_below(&source, 60) : 2045 + row % 60;
        uint64_t fraction = of_any_size(&source, 52) << random_below(&source, 52) & low_bits(52);
        PUSH(&f->memory, table,
             (uint64_t)(row & 1) << 63 | (uint64_t)field << 52 | fraction | row / 2 % 2);
        PUSH(&f->memory, table, (uint32_t)(wanted - field));
    }
    expect_on_table(f, operation_named(f, "GLSL(Ldexp) F:FT at 64/32"), table.items,
                    table.count / 2);
}
