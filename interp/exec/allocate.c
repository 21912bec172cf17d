// Gives values their places: the accumulator where the next operation is their only reader, and
// otherwise a register, which is used again as soon as it is free so that few cache lines are hot.
#include "interp/exec/assembler.h"

enum { FOR_EVER = UINT32_MAX, MAX_WORDS_IN_USE = 1 << 18 };

typedef struct loop_span {
    uint32_t start, end; // the positions of its label and of its repeat
    uint32_t outer;
} loop_span;

typedef struct register_pool {
    ARRAY(uint32_t) free;
    uint32_t count;
} register_pool;

typedef struct allocator {
    assembler *owner;
    ir_graph *graph;
    loop_span *loops;                   // by region
    uint32_t *loop_at;                  // for each step, its innermost loop that repeats
    uint32_t *defined_at;               // for each node
    ir_value *first_dying, *next_dying; // for each step, a list of the values that it reads last
    uint32_t prologue_end;
    register_pool pools[2]; // of scalars and of vectors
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

static void find_positions(allocator *state) {
    const ir_graph *graph = state->graph;
    uint32_t loop = 0;
    for (uint32_t at = 0; at < state->owner->steps.count; at++) {
        const step *now = step_at(state, at);
        if (now->kind == STEP_NODE)
            for (uint32_t i = 0; i <= ir_result_count(node_at(state, at)->head); i++)
                state->defined_at[now->node + i] = at;
        const ir_region *region =
            now->kind == STEP_LABEL ? graph_region_of(graph, now->block) : NULL;
        if (region && region->repeat_block && region->first_block == now->block) {
            state->loops[region->loop] = (loop_span){at, .outer = loop};
            loop = region->loop;
        }
        state->loop_at[at] = loop;
        if (now->kind == STEP_REPEAT) {
            state->loops[loop].end = at;
            loop = state->loops[loop].outer;
        }
        if (now->kind == STEP_RETURN && !state->prologue_end)
            state->prologue_end = at;
    }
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
            ir_value value = reads.items[i];
            ir_head head = graph_node(graph, value)->head;
            last_read[value] = at;
            if (head.kind == IR_LOOP_PHI && at <= state->loops[head.loop].end)
                read_in_loop[value] = at;
        }
    }
    for (uint32_t at = 0, last_skip = 0; at < count; at++) {
        ir_node *copy = node_at(state, at);
        last_skip = step_at(state, at)->kind == STEP_SKIP ? at : last_skip;
        if (copy->head.kind != IR_OP || copy->head.op != OP_copy || !copy->head.phi)
            continue;
        ir_value phi = copy->head.phi;
        ir_node *next = graph_node(graph, copy->operands[0]);
        uint32_t loop = graph_node(graph, phi)->head.loop;
        uint32_t made_at = state->defined_at[copy->operands[0]];
        // If the loop could still be left, and the old value is read after it, that must survive.
        bool old_is_dead = read_in_loop[phi] <= made_at &&
                           (last_read[phi] == read_in_loop[phi] || last_skip < made_at);
        if (next->head.kind == IR_OP && !next->head.phi && next->uniformity == copy->uniformity &&
            state->loop_at[made_at] == loop && old_is_dead) {
            next->head.phi = phi;
            *copy = (ir_node){0};
        }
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
}

static void note_read(allocator *state, ir_value value, uint32_t at, bool for_ever) {
    value = register_owner(state->graph, value);
    uint32_t defined = state->defined_at[value], until = at;
    for (uint32_t loop = state->loop_at[at]; loop && state->loops[loop].start > defined;
         loop = state->loops[loop].outer)
        until = state->loops[loop].end;
    if (for_ever || (defined < state->prologue_end && at > state->prologue_end))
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
    allocator state = {owner,
                       graph,
                       .loops = NEW_ARRAY(memory, loop_span, graph->regions.count),
                       .loop_at = NEW_ARRAY(memory, uint32_t, owner->steps.count),
                       .defined_at = NEW_ARRAY(memory, uint32_t, node_count),
                       .first_dying = NEW_ARRAY(memory, ir_value, owner->steps.count),
                       .next_dying = NEW_ARRAY(memory, ir_value, node_count),
                       .pools = {{.count = 1}}};
    drop_unread_operations(&state);
    find_positions(&state);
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
