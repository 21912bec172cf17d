// Random IR, with exits from any depth and values that outlive their loops, must compute in every
// lane what a plain walk over the builder's code computes for that lane alone.
#include "base/float_mode.h"
#include "interp/creation.h"
#include "interp/exec/machine.h"
#include "interp/ir/evaluate.h"
#include "math/math.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { INPUTS = 4, SCALAR_INPUTS = 2, VARIABLES = 5, MAX_DEPTH = 5, BUFFER_WORDS = 32 };
static const uint32_t variable_words[VARIABLES] = {1, 1, 1, 4, 24};

typedef struct trial {
    uint64_t random;
    bool has_ballast;
    uint32_t inputs[INPUTS][BATCH_LANES], uniforms[BUFFER_WORDS];
    uint32_t expected[BATCH_LANES][32], expected_trace[BATCH_LANES];
    // While the code is generated:
    ir_builder *builder;
    ir_variable variables[VARIABLES];
    ir_value values[4096]; // those that dominate the present position
    uint32_t value_count;
    ir_label blocks[4 * MAX_DEPTH];
    uint32_t block_count;
} trial;

static uint32_t random_below(trial *t, uint32_t bound) {
    t->random = t->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(t->random >> 33) % bound;
}

static uint32_t random_word(trial *t) {
    static const uint32_t special[] = {0x3F800000, 0x40000000, 0x3F000000, 0xBFC00000, 0x80000000,
                                       0xFFFFFFFF, 0x7F800000, 0x7FA00001, 0x00400000, 0x40490FDB};
    return random_below(t, 2) ? random_below(t, 6) : special[random_below(t, COUNT_OF(special))];
}

static ir_value constant(trial *t, uint32_t bits) {
    return ir_constant(t->builder, bits);
}

static ir_value expression(trial *t, int depth);

static ir_value random_index(trial *t, uint32_t variable) {
    if (variable_words[variable] == 1 || random_below(t, 2))
        return 0;
    ir_value index = ir_binary(t->builder, OP_and, expression(t, 1), constant(t, 15));
    if (random_below(t, 2))
        return index;
    ir_value inside = ir_binary(t->builder, OP_ult, index, constant(t, 1 + random_below(t, 8)));
    ir_value scaled = ir_binary(t->builder, OP_imul, index, constant(t, 1 + random_below(t, 4)));
    return random_below(t, 2) ? scaled
                              : ir_select(t->builder, inside, scaled, constant(t, INT32_MAX));
}

// One word, or the sum of several that are neighbours, at an offset that may be out of range.
static ir_value uniform(trial *t) {
    ir_address address = {.offset = 4 * random_below(t, BUFFER_WORDS)};
    if (random_below(t, 2))
        return ir_load(t->builder, address, 4, true);
    address.dynamic = ir_binary(t->builder, OP_shl, expression(t, 0), constant(t, 2));
    ir_value words[5], sum = constant(t, 0);
    uint32_t count = 1 + random_below(t, COUNT_OF(words));
    for (uint32_t i = 0; i < count; i++, address.offset += 4)
        words[i] = ir_load(t->builder, address, 4, true);
    for (uint32_t i = 0; i < count; i++)
        sum = ir_binary(t->builder, OP_isub, words[i], sum);
    return sum;
}

static ir_value leaf(trial *t) {
    uint32_t choice = random_below(t, 10), variable = random_below(t, VARIABLES);
    if (choice < 2)
        return constant(t, random_word(t));
    if (choice < 4)
        return ir_input(t->builder, (port){.id = random_below(t, INPUTS)});
    if (choice < 5)
        return uniform(t);
    if (choice < 8 && t->value_count > 0)
        return t->values[t->value_count - 1 - random_below(t, MIN(t->value_count, 6))];
    ir_value index = random_index(t, variable);
    return ir_get(t->builder, t->variables[variable], random_below(t, variable_words[variable]),
                  index);
}

static ir_value binary(trial *t, ir_op op, int depth) {
    ir_value a = expression(t, depth);
    return ir_binary(t->builder, op, a, expression(t, depth));
}

static ir_value condition(trial *t) {
    static const ir_op tests[] = {OP_flt, OP_fle, OP_ult, OP_slt, OP_ine, OP_ieq};
    ir_value test = binary(t, tests[random_below(t, COUNT_OF(tests))], random_below(t, 2));
    return random_below(t, 4) ? test : ir_unary(t->builder, OP_not, test);
}

// Shifts and masks, as unpack the fields of a word.
static ir_value field(trial *t, ir_value word) {
    static const ir_op ops[] = {OP_and, OP_shl, OP_ushr, OP_sshr};
    static const uint32_t masks[] = {0xF, 0xFF, 0xFF00, 0xFFFF, 0x0F0F0F0F, 0xC0C0C0C0};
    for (uint32_t left = 2 + random_below(t, 4); left; left--) {
        ir_op op = ops[random_below(t, COUNT_OF(ops))];
        uint32_t k =
            op == OP_and ? masks[random_below(t, COUNT_OF(masks))] : 8 * (1 + random_below(t, 3));
        word = ir_binary(t->builder, op, word, constant(t, k));
    }
    return word;
}

static ir_value expression(trial *t, int depth) {
    static const ir_op unary[] = {OP_fneg, OP_fabs, OP_i2f, OP_u2f, OP_saturate, OP_not, OP_f2i};
    static const ir_op others[] = {OP_fadd, OP_fadd, OP_fsub, OP_fmul, OP_fmul, OP_fdiv, OP_fmin,
                                   OP_fmax, OP_iadd, OP_iadd, OP_isub, OP_imul, OP_and,  OP_xor,
                                   OP_or,   OP_ushr, OP_shl,  OP_urem, OP_udiv, OP_umin, OP_umax};
    uint32_t choice = random_below(t, 20);
    if (depth == 0 || choice < 3)
        return leaf(t);
    if (choice < 6) {
        ir_op op = unary[random_below(t, COUNT_OF(unary))];
        return ir_unary(t->builder, op, expression(t, depth - 1));
    }
    if (choice < 7)
        return ir_math(t->builder, MATH_SIN, expression(t, depth - 1), 0);
    if (choice < 9) {
        ir_value test = condition(t), yes = expression(t, depth - 1);
        return ir_select(t->builder, test, yes, expression(t, depth - 1));
    }
    if (choice < 11)
        return field(t, expression(t, depth - 1));
    return binary(t, others[random_below(t, COUNT_OF(others))], depth - 1);
}

static void remember(trial *t, ir_value value) {
    if (t->value_count < COUNT_OF(t->values))
        t->values[t->value_count++] = value;
}

static void statements(trial *t, int depth);

static void exit_somewhere(trial *t) {
    ir_exit(t->builder, t->blocks[t->block_count - 1 - random_below(t, MIN(t->block_count, 4))]);
}

static void branch(trial *t, int depth) {
    ir_if(t->builder, condition(t));
    for (uint32_t side = 0, sides = 1 + random_below(t, 2); side < sides; side++) {
        if (side > 0)
            ir_else(t->builder);
        if (random_below(t, 5))
            statements(t, depth + 1);
        if (random_below(t, 3) == 0)
            exit_somewhere(t);
    }
    ir_end(t->builder);
}

static void block(trial *t, int depth) {
    t->blocks[t->block_count++] = ir_block(t->builder);
    statements(t, depth + 1);
    t->block_count--;
    ir_end(t->builder);
}

// A variable's old value stays in use after its new one is made, or two variables change places.
static void step_variables(trial *t) {
    ir_builder *builder = t->builder;
    ir_variable first = t->variables[random_below(t, 3)], second = t->variables[random_below(t, 3)];
    ir_value old = ir_get(builder, first, 0, 0), other = ir_get(builder, second, 0, 0);
    ir_value next = first == second ? ir_binary(builder, OP_iadd, old, leaf(t)) : other;
    ir_set(builder, second, 0, 0, old);
    ir_set(builder, first, 0, 0, next);
    remember(t, next);
    remember(t, old);
}

static void loop(trial *t, int depth) {
    ir_builder *builder = t->builder;
    ir_variable counter = ir_declare(builder, 1);
    ir_value bound = random_below(t, 3) ? ir_binary(builder, OP_and, leaf(t), constant(t, 3))
                                        : constant(t, random_below(t, 4));
    ir_label after = t->blocks[t->block_count++] = ir_block(builder);
    ir_loop(builder, random_below(t, 4) ? UNROLL_IF_SMALL : UNROLL_NEVER);
    ir_value iteration = ir_get(builder, counter, 0, 0);
    remember(t, iteration);
    remember(t, expression(t, 2));
    step_variables(t);
    ir_if(builder, ir_binary(builder, OP_ule, bound, iteration));
    ir_exit(builder, after);
    ir_end(builder);
    if (random_below(t, 3))
        block(t, depth);
    ir_set(builder, counter, 0, 0, ir_binary(builder, OP_iadd, iteration, constant(t, 1)));
    if (!random_below(t, 8)) // it never repeats
        ir_exit(builder, after);
    ir_end(builder);
    t->block_count--;
    ir_end(builder);
    for (int i = 0; i < 2; i++)
        ir_set(builder, t->variables[3], random_below(t, 4), 0, leaf(t));
}

// Folds a value into the lane's own word of a buffer, so that the order of effects shows.
static void leave_trace(trial *t) {
    ir_builder *builder = t->builder;
    ir_value lane = ir_input(builder, (port){PORT_SYSTEM, .id = SYSTEM_LANE});
    ir_address own = {{1}, .dynamic = ir_binary(builder, OP_imul, lane, constant(t, 4))};
    ir_value old = ir_binary(builder, OP_imul, ir_load(builder, own, 4, false), constant(t, 31));
    ir_store(builder, own, 4, ir_binary(builder, OP_iadd, old, expression(t, 1)));
}

static void assignment(trial *t) {
    uint32_t variable = random_below(t, VARIABLES);
    ir_value index = random_index(t, variable), value = expression(t, random_below(t, 4));
    ir_set(t->builder, t->variables[variable], random_below(t, variable_words[variable]), index,
           value);
    remember(t, value);
}

static void statements(trial *t, int depth) {
    static void (*const nested[])(trial *, int) = {branch, branch, loop, block};
    uint32_t visible = t->value_count;
    for (uint32_t count = 1 + random_below(t, 4); count > 0; count--) {
        uint32_t choice = random_below(t, 9);
        if (choice < COUNT_OF(nested) && depth < MAX_DEPTH)
            nested[choice](t, depth);
        else if (choice == 8 && random_below(t, 2))
            leave_trace(t);
        else
            assignment(t);
    }
    t->value_count = visible;
}

static uint32_t *variable_word(const ir_code *code, uint32_t *words, ir_head head, uint32_t index) {
    variable_info variable = code->variables.items[head.variable];
    uint64_t word = (uint64_t)head.word + index;
    return word < variable.words ? &words[variable.first_word + word] : NULL;
}

// Returns the position of the next instruction.
static uint32_t walk_control(const ir_code *code, uint32_t at, uint32_t test) {
    ir_head head = code->instructions.items[at].head;
    if (head.kind == IR_IF)
        return test ? at + 1 : head.then_end + 1;
    if (head.kind == IR_EXIT)
        return code->instructions.items[head.target].head.end + 1;
    for (uint32_t opener = at - 1; head.kind == IR_ELSE || head.kind == IR_END; opener--) {
        ir_head open = code->instructions.items[opener].head;
        if (head.kind == IR_ELSE && open.kind == IR_IF && open.then_end == at)
            return open.end + 1;
        if (ir_opens_construct(open.kind) && open.end == at)
            return open.kind == IR_LOOP ? opener + 1 : at + 1;
    }
    return at + 1;
}

static uint32_t uniform_at(const trial *t, uint64_t offset) {
    return offset < sizeof t->uniforms ? t->uniforms[offset / 4] : 0;
}

static void walk_lane(trial *t, const ir_code *code, uint32_t lane) {
    uint32_t *values = NEW_ARRAY(code->memory, uint32_t, code->instructions.count);
    uint32_t *words = NEW_ARRAY(code->memory, uint32_t, code->variable_words);
    for (uint32_t at = 1; at < code->instructions.count;) {
        const ir_instruction *now = &code->instructions.items[at];
        ir_head head = now->head;
        uint32_t in[4] = {0}, *word;
        for (uint32_t i = 0; i < now->operand_count; i++)
            in[i] = values[code->operands.items[now->first_operand + i]];
        switch (head.kind) {
        case IR_CONSTANT: values[at] = head.bits; break;
        case IR_INPUT: {
            port input = code->inputs.items[head.input];
            values[at] = input.kind == PORT_SYSTEM ? lane : t->inputs[input.id][lane];
            break;
        }
        case IR_OUTPUT: t->expected[lane][head.output] = in[0]; break;
        case IR_OP: values[at] = evaluate(head.op, in[0], in[1], in[2]); break;
        case IR_MATH: values[at] = math_evaluate(head.function, in[1], 0); break;
        case IR_LOAD:
            values[at] = head.binding ? t->expected_trace[lane]
                                      : uniform_at(t, (uint64_t)head.offset + in[ADDRESS_DYNAMIC]);
            break;
        case IR_STORE: t->expected_trace[lane] = in[STORE_VALUE]; break;
        case IR_DECLARE: *variable_word(code, words, head, 0) = 0; break;
        case IR_GET:
            values[at] = (word = variable_word(code, words, head, in[0])) ? *word : 0;
            break;
        case IR_SET:
            if ((word = variable_word(code, words, head, in[0])))
                *word = in[1];
            break;
        default: break;
        }
        if (now->live_out)
            words[code->variables.items[now->live_out].first_word] = values[at];
        at = walk_control(code, at, in[0]);
    }
}

// Values that fill the near registers from the start of the code to its end.
enum { BALLAST_WORDS = NEAR_BYTES / sizeof(lanes) };

static const ir_value *load_ballast(trial *t, arena *memory) {
    ir_value *ballast = NEW_ARRAY(memory, ir_value, BALLAST_WORDS);
    ir_value lane = ir_input(t->builder, (port){PORT_SYSTEM, .id = SYSTEM_LANE});
    ir_address address = {.dynamic = ir_binary(t->builder, OP_and, lane, constant(t, 12))};
    for (uint32_t i = 0; i < BALLAST_WORDS; i++) {
        address.offset = 4 * (i % BUFFER_WORDS);
        ballast[i] = ir_load(t->builder, address, 4, false);
    }
    return ballast;
}

static void output_ballast(trial *t, const ir_value *ballast) {
    ir_value sum = constant(t, 0);
    for (uint32_t i = 0; i < BALLAST_WORDS; i++)
        sum = ir_binary(t->builder, OP_isub, ballast[i], sum);
    ir_output(t->builder, (port){.id = t->builder->outputs.count}, sum);
}

static void generate(const program_desc *desc, arena *memory, ir_builder *builder,
                     shader_facts *facts) {
    (void)facts;
    trial *t = desc->context;
    t->builder = builder;
    for (uint32_t binding = 0; binding < 2; binding++)
        ir_binding(builder, (binding_point){.binding = binding});
    for (uint32_t i = 0; i < VARIABLES; i++)
        t->variables[i] = ir_declare(builder, variable_words[i]);
    const ir_value *ballast = t->has_ballast ? load_ballast(t, memory) : NULL;
    t->blocks[t->block_count++] = ir_block(builder);
    for (int i = 0; i < 3; i++)
        statements(t, 0);
    ir_end(builder);
    for (uint32_t i = 0; i < VARIABLES; i++)
        for (uint32_t word = 0; word < variable_words[i]; word++)
            ir_output(builder, (port){.id = builder->outputs.count},
                      ir_get(builder, t->variables[i], word, 0));
    if (ballast)
        output_ballast(t, ballast);
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        walk_lane(t, builder, lane);
}

static bool is_scalar(void *context, port input) {
    (void)context;
    return input.id < SCALAR_INPUTS;
}

static void run_and_compare(trial *t, const program *shader, uint32_t seed) {
    const program_info *info = program_describe(shader);
    machine *vm = machine_create(shader);
    char *registers = machine_registers(vm);
    uint32_t trace[BATCH_LANES];
    descriptor buffers[] = {{t->uniforms, sizeof t->uniforms}, {trace, sizeof trace}};
    descriptor_array bindings[] = {{&buffers[0], 1}, {&buffers[1], 1}};
    machine_bind(vm, bindings);
    for (uint32_t i = 0; i < info->input_count; i++)
        memcpy(registers + info->inputs[i].offset, t->inputs[info->inputs[i].port.id],
               info->inputs[i].scalar ? sizeof(uint32_t) : sizeof(lanes));
    // The later runs, with fewer lanes, skip more and find stale values in the registers.
    for (uint32_t spacing = 1; spacing < 2 * BATCH_LANES; spacing *= 8) {
        memset(trace, 0, sizeof trace);
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            ((lanes *)(registers + info->active_offset))->i32[lane] = -((lane + 1) % spacing == 0);
        cr_assert_eq(machine_run(vm, NULL), SHALE_OK, "seed %u", seed);
        uint32_t wrong = 0;
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
            bool active = (lane + 1) % spacing == 0;
            wrong += trace[lane] != (active ? t->expected_trace[lane] : 0);
            for (uint32_t i = 0; active && i < info->output_count; i++)
                wrong += ((lanes *)(registers + info->outputs[i].offset))->u32[lane] !=
                         t->expected[lane][info->outputs[i].port.id];
        }
        cr_assert_eq(wrong, 0, "seed %u, every %u lanes: %u words are wrong", seed, spacing, wrong);
    }
    machine_destroy(vm);
}

static void expect_text(void *user, const char *text) {
    (void)user;
    cr_assert(strstr(text, "output ") && !strstr(text, "(null)"), "%s", text);
}

// SHALE_RANDOM_PROGRAMS asks for a longer run.
Test(random_code, batches_agree_with_single_lanes) {
    const char *asked = getenv("SHALE_RANDOM_PROGRAMS");
    uint32_t count = asked ? strtoul(asked, NULL, 10) : 600;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (uint32_t run = 0; run < 2 * count; run++) {
        uint32_t seed = run / 2;
        trial t = {.random = seed, .has_ballast = seed % 25 == 0};
        for (uint32_t i = 0; i < INPUTS; i++)
            for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
                t.inputs[i][lane] = lane && i < SCALAR_INPUTS ? t.inputs[i][0] : random_word(&t);
        for (uint32_t i = 0; i < BUFFER_WORDS; i++)
            t.uniforms[i] = random_word(&t);
        program_desc desc = {
            .isa = seed % (isa_best() + 1),
            .max_loops = 1 << 20,
            .poisons = run % 2, // and so has native runs at once
            .unoptimised = seed % 7 == 6,
            .debug = &(shale_debug_desc){.verify = true, .dump = seed % 10 ? NULL : expect_text},
            .input_is_scalar = is_scalar,
            .context = &t};
        program *shader;
        shale_error error;
        cr_assert_eq(program_create_with(generate, &desc, &shader, &error), SHALE_OK, "seed %u: %s",
                     seed, error.message);
        cr_assert_eq(shader->register_bytes > NEAR_BYTES, t.has_ballast, "seed %u", seed);
        run_and_compare(&t, shader, seed);
        program_destroy(shader);
    }
}
