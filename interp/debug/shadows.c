// Copies a shader's code, adding the work that carries shadows along with values.
//
// Most shadows are constant zeros, which the optimiser folds away. The origin of a NaN is costly,
// being a probe for each operation, but is needed only if there is a NaN. So where values enter a
// variable, their origins pass through a branch on that, and the optimiser sinks the probes there.
//
// A loop that only reads workgroup memory is copied twice. One copy is for when all of that memory
// is defined, and so has no shadows of it.
#include "interp/debug/shadows.h"

#include "interp/debug/probe.h"

// So many probes may wait for a branch. Their operands take up registers meanwhile.
enum { MOST_WAITING = 48 };

typedef struct shaded {
    ir_value value;
    ir_value shadows[SHADOW_KINDS]; // 0 for a constant zero
    ir_value is_nan;                // set if the origin is of probes that wait
    uint32_t waiting;
} shaded;

typedef struct shaded_variable {
    ir_variable value, shadows[SHADOW_KINDS];
    ir_value live_out; // the value that it stands for after a loop, if it is such a variable
    uint32_t last_sets[SHADOW_KINDS]; // positions in the new code
} shaded_variable;

typedef struct copier {
    const ir_code *from;
    ir_builder *to;
    shaded *values;
    shaded_variable *variables;
    ir_value zero;
    ir_variable is_all_defined;
    enum { ONLY_COPY, DEFINED_COPY, DOUBTFUL_COPY } version; // of the loop that is being copied
} copier;

static const shaded *operand_of(const copier *state, uint32_t at, uint32_t index) {
    uint32_t first = state->from->instructions.items[at].first_operand;
    return &state->values[state->from->operands.items[first + index]];
}

static ir_value or_zero(const copier *state, ir_value shadow) {
    return shadow ? shadow : state->zero;
}

static ir_value joined(copier *state, ir_op op, ir_value a, ir_value b) {
    return a && b ? ir_binary(state->to, op, a, b) : a | b;
}

// Replaces the origins that wait with ones that are computed only if one of the words is NaN.
static void settle_origins(copier *state, shaded *words, uint32_t count) {
    ir_builder *to = state->to;
    ir_value any_is_nan = 0;
    for (uint32_t i = 0; i < count; i++)
        any_is_nan = joined(state, OP_or, any_is_nan, words[i].is_nan);
    if (!any_is_nan)
        return;
    ir_variable origins = ir_declare(to, count);
    ir_if(to, any_is_nan);
    // The `and` changes nothing, but is a use inside the branch.
    for (uint32_t i = 0; i < count; i++)
        if (words[i].is_nan)
            ir_set(to, origins, i, 0,
                   ir_binary(to, OP_and, words[i].shadows[SHADOW_ORIGIN], ir_active(to)));
    ir_end(to);
    for (uint32_t i = 0; i < count; i++) {
        if (words[i].is_nan)
            words[i].shadows[SHADOW_ORIGIN] = ir_get(to, origins, i, 0);
        words[i].is_nan = words[i].waiting = 0;
    }
}

// `i++` gives a shadow its own value. Left out, that keeps a counter's shadow a constant.
static void set_shadow(copier *state, shaded_variable *target, shadow_kind kind, uint32_t word,
                       ir_value index, ir_value shadow) {
    ir_builder *to = state->to;
    const ir_instruction *source = &to->instructions.items[shadow];
    if (source->head.kind == IR_GET && source->head.variable == target->shadows[kind] &&
        source->head.word == word && to->operands.items[source->first_operand] == index &&
        source->loop == to->open_loop && shadow > target->last_sets[kind])
        return;
    ir_set(to, target->shadows[kind], word, index, shadow);
    target->last_sets[kind] = (uint32_t)to->instructions.count - 1;
}

static void set_shaded(copier *state, ir_variable variable, uint32_t word, ir_value index,
                       const shaded *settled) {
    shaded_variable *target = &state->variables[variable];
    ir_set(state->to, target->value, word, index, settled->value);
    for (int kind = 0; kind < SHADOW_KINDS; kind++)
        set_shadow(state, target, kind, word, index, or_zero(state, settled->shadows[kind]));
}

// The words of a vector share one branch. Returns the last instruction that it has taken.
static uint32_t copy_sets(copier *state, uint32_t first) {
    enum { MOST_TOGETHER = 16 };
    const ir_instruction *instructions = state->from->instructions.items;
    shaded words[MOST_TOGETHER];
    uint32_t count = 0;
    for (; count < MOST_TOGETHER && first + count < state->from->instructions.count &&
           instructions[first + count].head.kind == IR_SET;
         count++)
        words[count] = *operand_of(state, first + count, 1);
    settle_origins(state, words, count);
    for (uint32_t i = 0; i < count; i++) {
        ir_head head = instructions[first + i].head;
        set_shaded(state, head.variable, head.word, operand_of(state, first + i, 0)->value,
                   &words[i]);
    }
    return first + count - 1;
}

static shaded copy_get(copier *state, uint32_t at, ir_head head) {
    const shaded_variable *source = &state->variables[head.variable];
    if (state->version == DEFINED_COPY && head.variable == state->is_all_defined)
        return (shaded){ir_constant(state->to, UINT32_MAX)};
    if (source->live_out)
        return state->values[source->live_out];
    ir_value index = operand_of(state, at, 0)->value;
    shaded read = {ir_get(state->to, source->value, head.word, index)};
    for (int kind = 0; kind < SHADOW_KINDS; kind++)
        read.shadows[kind] = ir_get(state->to, source->shadows[kind], head.word, index);
    return read;
}

static void copy_declaration(copier *state, ir_variable variable) {
    uint32_t words = state->from->variables.items[variable].words;
    state->variables[variable].value = ir_declare(state->to, words);
    for (int kind = 0; kind < SHADOW_KINDS; kind++)
        state->variables[variable].shadows[kind] = ir_declare(state->to, words);
}

static shaded copy_mark(copier *state, uint32_t at, shadow_kind kind) {
    shaded marked = *operand_of(state, at, 0);
    marked.shadows[kind] = operand_of(state, at, 1)->value;
    if (kind == SHADOW_ORIGIN) {
        marked.waiting = operand_of(state, at, 1)->waiting;
        marked.is_nan = marked.waiting ? operand_of(state, at, 2)->value : 0;
    }
    if (marked.waiting > MOST_WAITING)
        settle_origins(state, &marked, 1);
    return marked;
}

static void shade_select(copier *state, uint32_t at, shaded *result) {
    const shaded *condition = operand_of(state, at, 0);
    const shaded *yes = operand_of(state, at, 1), *no = operand_of(state, at, 2);
    for (int kind = 0; kind < SHADOW_KINDS; kind++)
        result->shadows[kind] =
            yes->shadows[kind] || no->shadows[kind]
                ? ir_select(state->to, condition->value, or_zero(state, yes->shadows[kind]),
                            or_zero(state, no->shadows[kind]))
                : 0;
    ir_value *undefined = &result->shadows[SHADOW_UNDEFINED];
    *undefined = joined(state, OP_umax, *undefined, condition->shadows[SHADOW_UNDEFINED]);
    // An origin that was settled earlier must still get through.
    ir_value is_nan = joined(state, OP_or, yes->is_nan, no->is_nan);
    for (int i = 0; is_nan && i < 2; i++) {
        const shaded *side = i ? no : yes;
        if (!side->is_nan && side->shadows[SHADOW_ORIGIN])
            is_nan =
                ir_binary(state->to, OP_or, is_nan,
                          ir_binary(state->to, OP_ine, side->shadows[SHADOW_ORIGIN], state->zero));
    }
    result->is_nan = is_nan;
}

// A defined operand that is all zeros decides `and` by itself, and one that is all ones `or`.
static void excuse_decided(copier *state, uint32_t at, ir_op op, shaded *result) {
    ir_value *undefined = &result->shadows[SHADOW_UNDEFINED];
    for (uint32_t i = 0; *undefined && i < 2; i++) {
        const shaded *side = operand_of(state, at, i);
        if (!operand_of(state, at, 1 - i)->shadows[SHADOW_UNDEFINED])
            continue;
        ir_value leaves_open =
            op == OP_and ? side->value : ir_unary(state->to, OP_not, side->value);
        leaves_open = joined(state, OP_or, leaves_open, side->shadows[SHADOW_UNDEFINED]);
        *undefined = ir_select(state->to, ir_binary(state->to, OP_ieq, leaves_open, state->zero),
                               state->zero, *undefined);
    }
}

static void shade_shuffle(copier *state, uint32_t at, uint32_t width, shaded *result) {
    shaded own = *operand_of(state, at, 1);
    const shaded *source = operand_of(state, at, 2);
    settle_origins(state, &own, 1);
    for (int kind = 0; kind < SHADOW_KINDS; kind++)
        result->shadows[kind] = own.shadows[kind]
                                    ? ir_shuffle(state->to, operand_of(state, at, 0)->value, width,
                                                 own.shadows[kind], source->value)
                                    : 0;
    ir_value *undefined = &result->shadows[SHADOW_UNDEFINED];
    *undefined = joined(state, OP_umax, *undefined, source->shadows[SHADOW_UNDEFINED]);
    result->waiting = 0;
}

static shaded copy_operation(copier *state, uint32_t at) {
    const ir_instruction *instruction = &state->from->instructions.items[at];
    ir_head head = instruction->head;
    ir_value *operands = NEW_ARRAY(state->to->memory, ir_value, instruction->operand_count);
    bool is_select = head.kind == IR_OP && head.op == OP_select;
    bool joins_shadows = !is_select && head.kind != IR_PROBE && head.kind != IR_SHUFFLE;
    shaded result = {.waiting = head.kind == IR_PROBE};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const shaded *source = operand_of(state, at, i);
        operands[i] = source->value;
        if (joins_shadows)
            result.shadows[SHADOW_UNDEFINED] =
                joined(state, OP_umax, result.shadows[SHADOW_UNDEFINED],
                       source->shadows[SHADOW_UNDEFINED]);
        else
            result.waiting += source->waiting;
    }
    result.value = ir_emit(state->to, head, operands, instruction->operand_count);
    if (is_select)
        shade_select(state, at, &result);
    else if (head.kind == IR_SHUFFLE)
        shade_shuffle(state, at, head.width, &result);
    else if (head.kind == IR_OP && (head.op == OP_and || head.op == OP_or))
        excuse_decided(state, at, head.op, &result);
    return result;
}

// Returns the last instruction that it has taken.
static uint32_t copy_instruction(copier *state, uint32_t at) {
    ir_head head = state->from->instructions.items[at].head;
    shaded *result = &state->values[at];
    switch (head.kind) {
    case IR_BLOCK: result->value = ir_block(state->to); break;
    case IR_LOOP: ir_loop(state->to, head.unroll); break;
    case IR_IF: ir_if(state->to, operand_of(state, at, 0)->value); break;
    case IR_ELSE: ir_else(state->to); break;
    case IR_END: ir_end(state->to); break;
    case IR_EXIT: ir_exit(state->to, state->values[head.target].value); break;
    case IR_DECLARE: copy_declaration(state, head.variable); break;
    case IR_SET: return copy_sets(state, at);
    case IR_GET: *result = copy_get(state, at, head); break;
    case IR_MARK: *result = copy_mark(state, at, head.shadow_kind); break;
    case IR_SHADOW:
        result->value = or_zero(state, operand_of(state, at, 0)->shadows[head.shadow_kind]);
        result->waiting = head.shadow_kind == SHADOW_ORIGIN ? operand_of(state, at, 0)->waiting : 0;
        break;
    case IR_RESULT:
        *result = *operand_of(state, at, 0);
        result->value += 1 + head.result;
        break;
    default: *result = copy_operation(state, at);
    }
    return at;
}

// Loops that are copied twice

static bool is_worth_versions(const copier *state, uint32_t loop) {
    enum { LONGEST = 4096 };
    const ir_instruction *instructions = state->from->instructions.items;
    const uint32_t end = instructions[loop].head.end;
    bool reads_tags = false;
    for (uint32_t at = loop; end - loop <= LONGEST && at < end; at++) {
        const ir_head head = instructions[at].head;
        if (head.kind == IR_SET && head.variable == state->is_all_defined)
            return false; // it has a barrier
        reads_tags |= head.kind == IR_PROBE && state->from->probes.items[head.probe]->only_tags;
    }
    return reads_tags;
}

// The same in all lanes, so that they stay together.
static ir_value is_defined_for_all(copier *state) {
    ir_builder *to = state->to;
    ir_value flag = ir_get(to, state->variables[state->is_all_defined].value, 0, 0);
    ir_pair doubters = ir_ballot(
        to, ir_binary(to, OP_and, ir_active(to), ir_unary(to, OP_not, flag)), BATCH_LANES);
    return ir_binary(to, OP_ieq, ir_binary(to, OP_or, doubters.low, doubters.high), state->zero);
}

static void copy_range(copier *state, uint32_t first, uint32_t end);

static void copy_versions(copier *state, uint32_t loop) {
    const uint32_t end = state->from->instructions.items[loop].head.end + 1;
    ir_if(state->to, is_defined_for_all(state));
    state->version = DEFINED_COPY;
    copy_range(state, loop, end);
    ir_else(state->to);
    state->version = DOUBTFUL_COPY;
    copy_range(state, loop, end);
    ir_end(state->to);
    state->version = ONLY_COPY;
}

// A value that is read after its loop uses its variable only if it has two versions.
static void keep_live_out(copier *state, uint32_t at, ir_variable variable) {
    if (state->version == ONLY_COPY) {
        state->variables[variable].live_out = at;
        return;
    }
    settle_origins(state, &state->values[at], 1);
    set_shaded(state, variable, 0, 0, &state->values[at]);
}

static void copy_range(copier *state, uint32_t first, uint32_t end) {
    const ir_code *code = state->from;
    for (uint32_t at = first; at < end; at++) {
        const ir_instruction *instruction = &code->instructions.items[at];
        source_location place = code->locations.items[instruction->location];
        ir_locate(state->to, place.file, place.line, place.column);
        if (instruction->head.kind == IR_LOOP && state->version == ONLY_COPY &&
            is_worth_versions(state, at)) {
            copy_versions(state, at);
            at = instruction->head.end;
            continue;
        }
        at = copy_instruction(state, at);
        if (instruction->live_out)
            keep_live_out(state, at, instruction->live_out);
    }
}

ir_code *shadows_propagate(const ir_code *code) {
    arena *memory = code->memory;
    copier state = {code, ir_builder_create(memory),
                    NEW_ARRAY(memory, shaded, code->instructions.count),
                    NEW_ARRAY(memory, shaded_variable, code->variables.count)};
    state.to->label = code->label;
    state.to->inputs = code->inputs;
    state.to->outputs = code->outputs;
    state.to->bindings = code->bindings;
    state.to->image_uses = code->image_uses;
    state.to->probes = code->probes;
    state.zero = ir_constant(state.to, 0);
    if (code->probes.count)
        state.is_all_defined = code->probes.items[0]->owner->is_all_defined;
    FOR_EACH (instruction, code->instructions)
        if (instruction->live_out)
            copy_declaration(&state, instruction->live_out);
    copy_range(&state, 1, code->instructions.count);
    return state.to;
}
