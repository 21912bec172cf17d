// Gives values their places: the accumulator where the next operation is their only reader, and
// otherwise a register, which is used again as soon as it is free so that few cache lines are hot.
#include "interp/exec/positions.h"

enum { FOR_EVER = UINT32_MAX, MAX_WORDS_IN_USE = 1 << 18 };

typedef struct register_pool {
    ARRAY(uint32_t) free;
    uint32_t count;
} register_pool;

typedef struct allocator {
    assembler *owner;
    ir_graph *graph;
    positions where;
    ir_value *first_dying, *next_dying; // for each step, a list of the values that it reads last
    register_pool pools[2];             // of scalars and of vectors
} allocator;

static step *step_at(const allocator *state, uint32_t position) {
    return &state->owner->steps.items[position];
}

// Labels and jumps have an IR_NONE.
static ir_node *node_at(const allocator *state, uint32_t position) {
    return graph_node(state->graph, step_value(step_at(state, position)));
}

static operand_list reads_at(const allocator *state, uint32_t position) {
    return step_reads(state->graph, step_at(state, position));
}

// Skips have taken over some scalar comparisons.
static void drop_unread_operations(allocator *state) {
    bool *read = NEW_ARRAY(state->graph->memory, bool, state->graph->nodes.count);
    for (size_t at = state->owner->steps.count; at-- > 0;) {
        ir_node *node = node_at(state, at);
        if (node->head.kind == IR_OP && !node->head.phi && !read[step_at(state, at)->node])
            *node = (ir_node){0};
        operand_list reads = reads_at(state, at);
        for (size_t i = 0; i < reads.count; i++)
            read[reads.items[i]] = true;
    }
}

// Lets a loop compute a value's successor straight into its register, and drops the copy.
static void coalesce(allocator *state) {
    ir_graph *graph = state->graph;
    size_t count = state->owner->steps.count;
    uint32_t *last_read = NEW_ARRAY(graph->memory, uint32_t, graph->nodes.count);
    uint32_t *read_in_loop = NEW_ARRAY(graph->memory, uint32_t, graph->nodes.count);
    for (uint32_t at = 0; at < count; at++) {
        operand_list reads = reads_at(state, at);
        for (size_t i = 0; i < reads.count; i++) {
            ir_value value = register_owner(graph, reads.items[i]);
            ir_head head = graph_node(graph, value)->head;
            if (head.kind == IR_LOOP_PHI && at == state->where.loops[head.loop].end)
                continue; // the repeat wants the next iteration's mask
            last_read[value] = at;
            if (head.kind == IR_LOOP_PHI && at <= state->where.loops[head.loop].end)
                read_in_loop[value] = at;
        }
    }
    for (uint32_t at = 0; at < count; at++) {
        ir_node *copy = node_at(state, at);
        if (copy->head.kind != IR_OP || copy->head.op != OP_copy || !copy->head.phi)
            continue;
        ir_value phi = copy->head.phi, source = register_owner(graph, copy->operands[0]);
        ir_node *next = graph_node(graph, source);
        uint32_t loop = graph_node(graph, phi)->head.loop;
        uint32_t made_at = state->where.defined_at[source];
        // If the loop could still be left, and the old value is read after it, that must survive.
        bool old_is_dead =
            read_in_loop[phi] <= made_at &&
            (last_read[phi] == read_in_loop[phi] || state->where.loops[loop].last_exit < made_at);
        if (next->head.kind == IR_OP && next->uniformity == copy->uniformity &&
            state->where.loop_at[made_at] == loop && old_is_dead)
            next->head.phi = source = phi;
        if (source == phi)
            *copy = (ir_node){0};
    }
}

static void choose_forms(assembler *owner) {
    const ir_graph *graph = owner->graph;
    ir_value held = 0;
    FOR_EACH (each, owner->steps) {
        ir_value made = step_value(each);
        ir_node *node = graph_node(graph, made);
        if (node->head.kind == IR_OP && node->uniformity == NON_UNIFORM)
            each->form = assembler_find_form(owner, node->head.op, node->operands, held);
        if (each->kind == STEP_SKIP)
            each->jump->from_accumulator = each->jump->operands[0] == held;
        operand_list reads = step_reads(graph, each);
        for (size_t i = 0; i < reads.count; i++)
            owner->stored[reads.items[i]] |= !step_reads_accumulator(each, i);
        if (register_owner(graph, made) != made || node->head.kind == IR_LOOP_PHI)
            owner->stored[made] = true;
        held = accumulator_after(graph, each, held);
    }
    // A native run would have to store the mask a second time to leave it in the accumulator.
    FOR_EACH (each, owner->steps)
        if (each->kind == STEP_SKIP && owner->stored[each->jump->operands[0]])
            each->jump->from_accumulator = false;
}

static void note_read(allocator *state, ir_value value, uint32_t at, bool for_ever) {
    value = register_owner(state->graph, value);
    uint32_t defined = state->where.defined_at[value], until = at;
    for (uint32_t loop = state->where.loop_at[at]; loop && state->where.loops[loop].start > defined;
         loop = state->where.loops[loop].outer)
        until = state->where.loops[loop].end;
    if (for_ever || (defined < state->where.prologue_end && at > state->where.prologue_end))
        until = FOR_EVER;
    state->owner->needed_until[value] = MAX(state->owner->needed_until[value], until);
}

static void find_lifetimes(allocator *state) {
    for (uint32_t at = 0; at < state->owner->steps.count; at++) {
        const ir_node *node = node_at(state, at);
        operand_list reads = reads_at(state, at);
        for (size_t i = 0; i < reads.count; i++)
            note_read(state, reads.items[i], at, node->head.kind == IR_OUTPUT);
        if (node->head.kind == IR_OP && node->head.phi)
            note_read(state, node->head.phi, at, false);
    }
}

// A maths function always writes a whole vector, even of one value.
static bool takes_vector(const ir_graph *graph, ir_value value) {
    return is_vector(graph, value) || graph_node(graph, value)->head.kind == IR_MATH;
}

// Until all are counted, `offsets` holds each register's number in its pool.
static void take_register(allocator *state, ir_value value) {
    register_pool *from = &state->pools[takes_vector(state->graph, value)];
    state->owner->offsets[value] =
        from->free.count > 0 ? from->free.items[--from->free.count] : from->count++;
}

static void take_result_registers(allocator *state, uint32_t at) {
    ir_value first = step_at(state, at)->node;
    ir_value last = first + ir_result_count(node_at(state, at)->head);
    for (ir_value made = first; made <= last; made++) {
        if (!state->owner->stored[made] || register_owner(state->graph, made) != made)
            continue;
        take_register(state, made);
        uint32_t until = MAX(state->owner->needed_until[made], at + 1);
        if (until != FOR_EVER) {
            state->next_dying[made] = state->first_dying[until];
            state->first_dying[until] = made;
        }
    }
}

static void free_dead_registers(allocator *state, uint32_t at) {
    for (ir_value dead = state->first_dying[at]; dead; dead = state->next_dying[dead])
        PUSH(state->graph->memory, state->pools[takes_vector(state->graph, dead)].free,
             state->owner->offsets[dead]);
}

static void assign_registers(allocator *state) {
    for (uint32_t at = 0; at < state->owner->steps.count; at++) {
        // An operation may write over its own operands. A call may not.
        bool may_overwrite = node_at(state, at)->head.kind == IR_OP;
        if (may_overwrite)
            free_dead_registers(state, at);
        if (step_at(state, at)->kind == STEP_NODE)
            take_result_registers(state, at);
        if (!may_overwrite)
            free_dead_registers(state, at);
    }
}

static uint32_t around_staging(uint64_t offset) {
    return (uint32_t)(offset < STAGING_AT ? offset : offset + STAGING_BYTES);
}

static void lay_out_registers(allocator *state) {
    const ir_graph *graph = state->graph;
    assembler *owner = state->owner;
    uint64_t vectors_at = round_up((uint64_t)state->pools[0].count * SLOT_BYTES, sizeof(lanes));
    if (state->pools[1].count > MAX_WORDS_IN_USE)
        ir_refuse(graph->code, 0, MAX_WORDS_IN_USE, "32-bit words in use at one time");
    owner->register_bytes = around_staging(vectors_at + state->pools[1].count * sizeof(lanes));
    for (ir_value value = 1; value < graph->nodes.count; value++)
        if (owner->stored[value])
            owner->offsets[value] = around_staging(
                takes_vector(graph, value) ? vectors_at + owner->offsets[value] * sizeof(lanes)
                                           : (uint64_t)owner->offsets[value] * SLOT_BYTES);
    for (ir_value value = 1; value < graph->nodes.count; value++)
        owner->offsets[value] = owner->offsets[register_owner(graph, value)];
}

void assembler_allocate(assembler *owner) {
    ir_graph *graph = owner->graph;
    arena *memory = graph->memory;
    size_t node_count = graph->nodes.count;
    owner->stored = NEW_ARRAY(memory, bool, node_count);
    owner->offsets = NEW_ARRAY(memory, uint32_t, node_count);
    owner->needed_until = NEW_ARRAY(memory, uint32_t, node_count);
    allocator state = {owner, graph, .first_dying = NEW_ARRAY(memory, ir_value, owner->steps.count),
                       .next_dying = NEW_ARRAY(memory, ir_value, node_count),
                       .pools = {{.count = 1}}};
    drop_unread_operations(&state);
    state.where = find_positions(owner);
    if (graph->optimising)
        coalesce(&state);
    choose_forms(owner);
    find_lifetimes(&state);
    // The caller fills the mask whether or not it is read.
    owner->stored[graph->regions.items[0].mask] = true;
    for (ir_value value = 1; value < node_count; value++) {
        ir_kind kind = graph_node(graph, value)->head.kind;
        if (owner->stored[value] && (kind == IR_CONSTANT || kind == IR_INPUT))
            take_register(&state, value);
    }
    assign_registers(&state);
    lay_out_registers(&state);
}
