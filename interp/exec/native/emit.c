// Gives a run's values the processor's registers, and writes its instructions. When no register is
// free, the value that is needed last gives up its own.
#include "interp/exec/native/flow.h"

enum { NEVER = UINT32_MAX, NO_REGISTER = UINT8_MAX, MOST_REGISTERS = 32 };

// A node's result for one of the vectors.
typedef struct value {
    x86_place home; // in memory, if it is there
    uint32_t next_use;
    uint8_t reg;
    bool varies;
} value;

// A node, for one of the vectors.
typedef struct instance {
    const flow_node *node;
    uint32_t vector;
    value *result, *operands[FLOW_OPERANDS];
    uint32_t next_uses[FLOW_OPERANDS];
} instance;

typedef struct emitter {
    const flow *graph;
    x86_code *code;
    value *values;
    ARRAY(instance) instances;
    uint32_t now;
    value *holders[MOST_REGISTERS];
    uint32_t pinned; // a bit for each register that the instruction at hand reads
    ARRAY(int32_t) free_slots;
    uint32_t slot_count;
    bool is_in_loop;
} emitter;

static value *value_of(const emitter *state, uint32_t node, uint32_t vector) {
    return &state->values[node * VECTORS_AT_A_TIME +
                          (state->graph->nodes.items[node].varies ? vector : 0)];
}

static x86_place place_in_batch(const emitter *state, const flow_node *node, uint32_t vector) {
    return (x86_place){X86_LANES, (int32_t)node->offset +
                                      (int32_t)(vector * x86_vector_bytes(state->code->set))};
}

static x86_place first_home(const emitter *state, const flow_node *node, uint32_t vector) {
    switch (node->kind) {
    case FLOW_VECTOR: return place_in_batch(state, node, vector);
    case FLOW_SCALAR: return (x86_place){X86_SCALAR, (int32_t)node->offset};
    case FLOW_CONSTANT: return x86_constant(state->code, node->bits);
    default: return (x86_place){X86_NOWHERE};
    }
}

static void list_values(emitter *state) {
    for (uint32_t i = 0; i < state->graph->nodes.count * VECTORS_AT_A_TIME; i++) {
        const flow_node *node = &state->graph->nodes.items[i / VECTORS_AT_A_TIME];
        state->values[i] = (value){first_home(state, node, i % VECTORS_AT_A_TIME), NEVER,
                                   NO_REGISTER, node->varies};
    }
}

// Returns how many there are now.
static size_t add_instances(emitter *state, node_list part) {
    const flow *graph = state->graph;
    RESERVE(graph->memory, state->instances, part.count * VECTORS_AT_A_TIME);
    FOR_EACH (number, part) {
        const flow_node *node = &graph->nodes.items[*number];
        for (uint32_t vector = 0; vector < (node->varies ? VECTORS_AT_A_TIME : 1); vector++) {
            instance made = {node, vector, value_of(state, *number, vector)};
            for (size_t i = 0; i < FLOW_OPERANDS && node->operands[i]; i++)
                made.operands[i] = value_of(state, node->operands[i], vector);
            PUSH(graph->memory, state->instances, made);
        }
    }
    return state->instances.count;
}

static void find_next_uses(emitter *state) {
    for (size_t at = state->instances.count; at-- > 0;) {
        instance *each = &state->instances.items[at];
        for (size_t i = 0; i < FLOW_OPERANDS && each->operands[i]; i++)
            each->next_uses[i] = each->operands[i]->next_use;
        for (size_t i = 0; i < FLOW_OPERANDS && each->operands[i]; i++)
            each->operands[i]->next_use = at;
    }
}

static void release_register(emitter *state, value *held) {
    if (held->reg != NO_REGISTER)
        state->holders[held->reg] = NULL;
    held->reg = NO_REGISTER;
}

static void spill(emitter *state, value *held) {
    if (held->home.kind == X86_NOWHERE) {
        held->home = (x86_place){X86_STACK, state->free_slots.count
                                                ? state->free_slots.items[--state->free_slots.count]
                                                : (int32_t)state->slot_count++};
        x86_store(state->code, held->home, held->reg);
    }
    release_register(state, held);
}

// How little is lost by taking this register. A value that is also in memory needs no store.
static uint64_t spareness(const emitter *state, uint32_t reg) {
    enum { WITHOUT_STORE = 4 };
    const value *held = state->holders[reg];
    if (state->pinned >> reg & 1)
        return 0;
    if (!held)
        return UINT64_MAX;
    uint64_t idle = held->next_use - state->now + 1;
    return held->home.kind == X86_NOWHERE ? idle : idle * WITHOUT_STORE;
}

static uint8_t sparest_register(const emitter *state) {
    uint8_t best = 0;
    uint64_t most = 0;
    for (uint32_t reg = 0; reg < x86_register_count(state->code->set) && most < UINT64_MAX; reg++) {
        uint64_t found = spareness(state, reg);
        best = found > most ? reg : best;
        most = MAX(most, found);
    }
    return best;
}

static uint8_t take_register(emitter *state, value *taker, uint8_t reg) {
    if (state->holders[reg])
        spill(state, state->holders[reg]);
    state->holders[reg] = taker;
    return taker->reg = reg;
}

static x86_place place_of(const value *wanted) {
    return wanted->reg == NO_REGISTER ? wanted->home : (x86_place){X86_REGISTER, wanted->reg};
}

static uint8_t in_register(emitter *state, value *wanted) {
    if (wanted->reg == NO_REGISTER)
        x86_load(state->code, take_register(state, wanted, sparest_register(state)), wanted->home);
    state->pinned |= 1u << wanted->reg;
    return wanted->reg;
}

static void pin_operands(emitter *state, const instance *now) {
    state->pinned = 0;
    for (size_t i = 0; i < FLOW_OPERANDS && now->operands[i]; i++)
        if (now->operands[i]->reg != NO_REGISTER)
            state->pinned |= 1u << now->operands[i]->reg;
}

static void pass_operands(emitter *state, const instance *now) {
    for (size_t i = 0; i < FLOW_OPERANDS && now->operands[i]; i++) {
        now->operands[i]->next_use = now->next_uses[i];
        if (now->next_uses[i] == NEVER)
            release_register(state, now->operands[i]);
    }
}

// The loop reads what does not vary again in its next iteration.
static void free_dead_slots(emitter *state, const instance *now) {
    for (size_t i = 0; i < FLOW_OPERANDS && now->operands[i]; i++) {
        if (now->next_uses[i] == NEVER && now->operands[i]->home.kind == X86_STACK &&
            now->operands[i]->varies == state->is_in_loop) {
            PUSH(state->graph->memory, state->free_slots, now->operands[i]->home.at);
            now->operands[i]->home.kind = X86_NOWHERE;
        }
    }
}

// If what the register held is still needed, it is rescued first.
static void emit_store(emitter *state, const instance *now) {
    value *stored = now->operands[0];
    value *old = value_of(state, flow_overwritten(state->graph, now->node), now->vector);
    uint8_t reg = in_register(state, stored);
    if (old->next_use != NEVER && old->home.kind != X86_STACK) {
        in_register(state, old);
        old->home.kind = X86_NOWHERE;
    }
    x86_place target = now->node->varies ? place_in_batch(state, now->node, now->vector)
                                         : (x86_place){X86_SCALAR, (int32_t)now->node->offset};
    x86_store(state->code, target, reg);
    if (stored->home.kind == X86_NOWHERE)
        stored->home = target;
    pass_operands(state, now);
}

// Whether an instruction should read this from memory, where it is, and not load it first.
static bool stays_in_memory(const value *operand) {
    return operand->reg == NO_REGISTER && operand->home.kind != X86_SCALAR;
}

// A register that holds c, for an instruction that puts its result there.
static uint8_t overwritten_register(emitter *state, const instance *now) {
    value *c = now->operands[2];
    if (c->reg != NO_REGISTER && now->next_uses[2] == NEVER)
        return c->reg;
    uint8_t reg = sparest_register(state);
    if (state->holders[reg])
        spill(state, state->holders[reg]);
    x86_load(state->code, reg, place_of(c));
    return reg;
}

static void emit_instruction(emitter *state, const instance *now) {
    x86_instruction instruction = now->node->instruction;
    x86_info info = x86_infos[instruction];
    bool swaps = info.operand_count == 1 ||
                 ((info.properties & X86_COMMUTES) && stays_in_memory(now->operands[0]) &&
                  !(stays_in_memory(now->operands[1]) && !now->operands[0]->varies));
    value *a = now->operands[swaps], *b = now->operands[!swaps], *c = now->operands[2];
    bool overwrites = x86_overwrites(state->code->set, instruction);
    x86_operands with = {.a = a ? in_register(state, a) : 0, .immediate = now->node->immediate};
    if (c && !overwrites)
        with.c = in_register(state, c);
    if (!stays_in_memory(b) || (info.properties & (X86_REVERSED | X86_SHIFTS)))
        in_register(state, b);
    with.b = place_of(b);
    if (overwrites)
        with.result = overwritten_register(state, now);
    pass_operands(state, now);
    state->pinned = 0;
    with.result =
        take_register(state, now->result, overwrites ? with.result : sparest_register(state));
    x86_compute(state->code, instruction, with);
}

static void emit_load(emitter *state, const instance *now) {
    uint8_t dynamic = in_register(state, now->operands[0]);
    pass_operands(state, now);
    state->pinned = 0;
    const flow_node *node = now->node;
    uint8_t result = take_register(state, now->result, sparest_register(state));
    if (node->kind == FLOW_LOAD)
        x86_load_word(state->code, result, node->word.binding, dynamic, node->word.offset);
    else
        x86_load_row(state->code, result, dynamic, (int32_t)node->offset, node->immediate);
}

static void emit_until(emitter *state, size_t end) {
    for (; state->now < end; state->now++) {
        const instance *now = &state->instances.items[state->now];
        pin_operands(state, now);
        if (flow_is_store(now->node))
            emit_store(state, now);
        else if (now->node->kind == FLOW_INSTRUCTION)
            emit_instruction(state, now);
        else
            emit_load(state, now);
        free_dead_slots(state, now);
    }
}

// Puts all that is still needed and does not vary on the stack, as whole vectors. That includes
// scalars: a function's may lie in a vector register, which the loop overwrites.
static void spill_invariants(emitter *state) {
    for (uint32_t node = 1; node < state->graph->nodes.count; node++) {
        value *each = value_of(state, node, 0);
        state->pinned = 0;
        if (each->home.kind == X86_SCALAR && each->next_use != NEVER) {
            in_register(state, each);
            each->home.kind = X86_NOWHERE;
        }
        if (each->reg != NO_REGISTER)
            spill(state, each);
    }
}

uint32_t flow_emit(const flow *graph, x86_code *code) {
    emitter state = {graph, code,
                     NEW_ARRAY(graph->memory, value, graph->nodes.count * VECTORS_AT_A_TIME)};
    list_values(&state);
    size_t loop_start = add_instances(&state, graph->before),
           loop_end = add_instances(&state, graph->loop);
    add_instances(&state, graph->after);
    find_next_uses(&state);

    emit_until(&state, loop_start);
    if (graph->loop.count) {
        spill_invariants(&state);
        if (graph->loads_shared)
            x86_choose_buffer(code, graph->shared_binding);
        size_t loop = x86_begin_loop(code);
        state.is_in_loop = true;
        emit_until(&state, loop_end);
        state.is_in_loop = false;
        x86_end_loop(code, loop, VECTORS_AT_A_TIME * x86_vector_bytes(code->set));
    }
    emit_until(&state, state.instances.count);
    return state.slot_count;
}
