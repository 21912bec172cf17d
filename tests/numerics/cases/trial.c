// Chooses the operands of trials, writes them as HLSL, and runs them.
#include "cases/trial.h"

#include "cases/hlsl_text.h"

static value_type type_of_scalar(const operation *op, int index) {
    const value_type *type = op->operands;
    while (index >= scalar_count(*type))
        index -= scalar_count(*type++);
    return *type;
}

static uint32_t row_count(const trial *test) {
    return (uint32_t)(test->table.count / test->op->operand_scalars);
}

// Scalars 0 and 1 are the special values that are named; others are any.
static void add_special_row(arena *memory, trial *test, random_source *source, size_t first,
                            size_t second) {
    for (int i = 0; i < test->op->operand_scalars; i++) {
        size_t index = i == 0 ? first : i == 1 ? second : random_bits(source);
        PUSH(memory, test->table, special_value(type_of_scalar(test->op, i), index));
    }
}

// Some rows are wholly ordinary, or a long formula would hardly ever be finite.
static void add_random_row(arena *memory, trial *test, random_source *source) {
    bool is_ordinary = random_chance(source, 30);
    for (int i = 0; i < test->op->operand_scalars; i++) {
        value_type type = type_of_scalar(test->op, i);
        PUSH(memory, test->table, (is_ordinary ? ordinary_value : random_value)(source, type));
    }
}

// Two floats whose product is within a unit of 2^-126, where Arm and x86 flush differently.
static void add_flush_edge_row(arena *memory, trial *test, random_source *source) {
    const uint64_t unit = 1 << 23, significand = unit + 1 + random_below(source, unit - 1);
    const uint64_t exponent = 1 + random_below(source, 126);
    PUSH(memory, test->table, (exponent - 1) * unit + significand);
    PUSH(memory, test->table,
         (126 - exponent) * unit + 2 * unit * unit / significand + random_below(source, 2));
}

static void use_every_row(arena *memory, trial *test) {
    test->invocations = (uint32_t)round_up(row_count(test), TRIAL_GROUP_SIZE);
    while (row_count(test) < test->invocations)
        PUSH(memory, test->table, 0);
    PUSH(memory, test->uses, (operation_use){0});
}

trial trial_at_run_time(arena *memory, const operation *op, uint32_t random_rows) {
    trial test = {op};
    random_source source = {op->row};
    size_t seconds = op->operand_scalars > 1 ? special_value_count(type_of_scalar(op, 1)) : 1;
    if (op->operand_scalars > MAX_OPERANDS)
        seconds = 2;
    for (size_t first = 0; first < special_value_count(op->operands[0]); first++) {
        for (size_t second = 0; second < seconds; second++)
            add_special_row(memory, &test, &source, first, second);
    }
    for (uint32_t i = 0; i < random_rows; i++) {
        add_random_row(memory, &test, &source);
        if (op->instruction == OP(FMul) && op->results[0].width == 32)
            add_flush_edge_row(memory, &test, &source);
    }
    use_every_row(memory, &test);
    return test;
}

trial trial_of_table(arena *memory, const operation *op, const uint64_t *table, uint32_t rows) {
    trial test = {op};
    for (size_t i = 0; i < (size_t)rows * op->operand_scalars; i++)
        PUSH(memory, test.table, table[i]);
    use_every_row(memory, &test);
    return test;
}

trial trial_with_fixed_operands(arena *memory, const operation *op) {
    enum { SCALARS_OF_RANDOM_USES = 48 };
    trial test = {op, .invocations = TRIAL_GROUP_SIZE};
    random_source source = {op->row};
    uint32_t specials = (uint32_t)special_value_count(scalar_type(KIND_FLOAT, 32));
    for (uint32_t row = 0; row < specials; row++)
        add_special_row(memory, &test, &source, row, row);
    while (row_count(&test) < test.invocations)
        add_random_row(memory, &test, &source);

    // Each special value as the only literal, where the optimiser's identities lie in wait.
    for (int i = 0; i < op->operand_count && op->operand_scalars == op->operand_count; i++) {
        for (uint32_t row = 0; row < MIN(specials, special_value_count(op->operands[i])); row++) {
            operation_use use = {.row = row};
            use.origins[i] = FROM_LITERAL;
            PUSH(memory, test.uses, use);
        }
    }
    for (int i = 0; i < SCALARS_OF_RANDOM_USES / op->operand_scalars; i++) {
        operation_use use = {.row = row_count(&test)};
        add_random_row(memory, &test, &source);
        for (int k = 0; k < op->operand_count; k++)
            use.origins[k] = i % 2 ? random_below(&source, FROM_UNIFORM + 1) : FROM_LITERAL;
        PUSH(memory, test.uses, use);
    }
    return test;
}

void trial_operands(const trial *test, size_t use, uint32_t invocation, uint64_t *operands) {
    const operation *op = test->op;
    const operation_use *chosen = &test->uses.items[use];
    for (int i = 0, index = 0; i < op->operand_count; i++) {
        size_t row = chosen->origins[i] == FROM_INVOCATION ? invocation : chosen->row;
        for (int k = 0; k < scalar_count(op->operands[i]); k++, index++)
            operands[index] = test->table.items[row * op->operand_scalars + index];
    }
}

static const char *scalar_text(arena *memory, const trial *test, const operation_use *use,
                               int operand, int index) {
    value_type type = test->op->operands[operand];
    unsigned fixed = use->row * test->op->operand_scalars + index;
    if (use->origins[operand] == FROM_LITERAL)
        return hlsl_literal(memory, type, test->table.items[fixed]);
    const char *element = use->origins[operand] == FROM_UNIFORM
                              ? arena_format(memory, "table[%u]", fixed)
                              : arena_format(memory, "own%d", index);
    return hlsl_from_words(memory, type, arena_format(memory, "%s.x", element),
                           arena_format(memory, "%s.y", element));
}

static void write_use(arena *memory, text_buffer *text, const trial *test, size_t number) {
    const operation *op = test->op;
    const char *operands[MAX_OPERANDS];
    for (int i = 0, index = 0; i < op->operand_count; i++) {
        text_buffer operand = {0};
        text_format(memory, &operand, "%s(", hlsl_type(memory, op->operands[i]));
        for (int left = scalar_count(op->operands[i]); left--; index++)
            text_format(memory, &operand, left ? "%s, " : "%s)",
                        scalar_text(memory, test, &test->uses.items[number], i, index));
        operands[i] = operand.items;
    }
    value_type type = op->results[0];
    text_format(memory, text, "    result = %s;\n", hlsl_operation(memory, op, operands));
    for (int n = 0; n < op->result_scalars; n++) {
        text_format(memory, text, "    results[first + %zu] = bits_of(result",
                    number * test->invocations * op->result_scalars + n);
        if (type.columns > 1)
            text_format(memory, text, "[%d]", n / type.rows);
        text_format(memory, text, type.rows > 1 ? "[%d]);\n" : ");\n", n % type.rows);
    }
}

spirv_words trial_as_hlsl(arena *memory, const trial *test) {
    const operation *op = test->op;
    text_buffer text = {0};
    text_format(memory, &text,
                "%s[[vk::binding(0)]] StructuredBuffer<uint2> table;\n"
                "[[vk::binding(1)]] RWStructuredBuffer<uint2> results;\n"
                "[numthreads(%d, 1, 1)] void main(uint id : SV_DispatchThreadID) {\n"
                "    uint first = id * %d;\n    %s result;\n",
                hlsl_prelude, TRIAL_GROUP_SIZE, op->result_scalars,
                hlsl_type(memory, op->results[0]));
    for (int i = 0; i < op->operand_scalars; i++)
        text_format(memory, &text, "    uint2 own%d = table[id * %d + %d];\n", i,
                    op->operand_scalars, i);
    for (size_t use = 0; use < test->uses.count; use++)
        write_use(memory, &text, test, use);
    text_format(memory, &text, "}\n");
    return compile_hlsl(memory, text.items, "cs_6_2", "main");
}

size_t trial_result_count(const trial *test) {
    return test->uses.count * test->invocations * test->op->result_scalars;
}

uint64_t *trial_run(arena *memory, const trial *test, shale_device *device, spirv_words code) {
    uint64_t *results = NEW_ARRAY(memory, uint64_t, trial_result_count(test));
    host_buffer buffers[MAX_HOST_BUFFERS] = {
        {test->table.items, test->table.count * sizeof(uint64_t)},
        {results, trial_result_count(test) * sizeof(uint64_t)},
    };
    run_compute(memory, device, code, test->invocations / TRIAL_GROUP_SIZE, buffers);
    return results;
}
