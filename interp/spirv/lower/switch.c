// OpSwitch. Cases that fall through into one another form a chain, and each chain is one `if`:
//
//     if (any case of the chain) { block { block { exits; first } second } third }
//
// Chains run in the order of their operands, the default last, which needs no test.
#include "interp/spirv/lower/control.h"
#include "interp/spirv/lower/numbers.h"

typedef struct arm {
    const spirv_block *block;
    ir_value taken;
    struct arm *falls_to;
    bool is_fallen_into;
} arm;

typedef struct switch_plan {
    branch_source from;
    const spirv_block *merge;
    arm *arms;
    uint32_t count;
    map by_block;
} switch_plan;

static arm *find_arm(const switch_plan *plan, uint32_t id) {
    const map_entry *entry = map_find(&plan->by_block, &id, sizeof id);
    return entry ? entry->pointer : NULL;
}

static void add_case(lowering *state, switch_plan *plan, const spirv_block *block, ir_value taken) {
    uint32_t id = block->definition->id;
    arm *known = find_arm(plan, id);
    if (known) {
        known->taken = ir_binary(state->ir, OP_or, known->taken, taken);
        return;
    }
    plan->arms[plan->count] = (arm){block, taken};
    map_insert(state->reader.memory, &plan->by_block, &id, sizeof id)->pointer =
        &plan->arms[plan->count++];
}

static void read_cases(lowering *state, switch_plan *plan) {
    spirv_reader *reader = &state->reader;
    numbers selector = lower_read_vector(state, 1, UNSIGNED, 1);
    uint32_t literal_words = selector.type->words;
    spirv_spend(reader, length_of(reader->at));
    plan->arms = NEW_ARRAY(reader->memory, arm, length_of(reader->at) / 2);
    ir_value any_case = constant(state, 0);
    for (uint32_t at = 3; has_operand(reader, at); at += literal_words + 1) {
        const spirv_block *block = lower_block_operand(state, at + literal_words);
        uint64_t literal =
            reader->at[at] | (literal_words == 2 ? (uint64_t)reader->at[at + 1] << 32 : 0);
        ir_value taken =
            with_integer(state, OP_ieq, selector.at[0], literal & low_bits(selector.type->bits))
                .low;
        add_case(state, plan, block, taken);
        any_case = ir_binary(state->ir, OP_or, any_case, taken);
    }
    add_case(state, plan, lower_block_operand(state, 2), ir_unary(state->ir, OP_not, any_case));
}

// Follows the case's top level, stepping over nested constructs, to see if it ends in another case.
static arm *find_fall_through(lowering *state, const switch_plan *plan, const arm *start) {
    spirv_reader *reader = &state->reader;
    uint32_t search = ++state->search_count;
    ARRAY(const spirv_block *) pending = {0};
    PUSH(reader->memory, pending, start->block);
    while (pending.count) {
        const spirv_block *block = pending.items[--pending.count];
        id_state *row = lower_block_state(state, block);
        if (row->exit || row->search == search)
            continue;
        if (block != start->block && find_arm(plan, block->definition->id))
            return find_arm(plan, block->definition->id);
        row->search = search;
        spirv_spend(reader, 1);
        reader->at = block->terminator;
        uint32_t opcode = current_opcode(state);
        if (opcode == SpvOpBranch)
            PUSH(reader->memory, pending, lower_block_operand(state, 1));
        for (uint32_t at = 2; opcode == SpvOpBranchConditional && at <= 3; at++)
            PUSH(reader->memory, pending, lower_block_operand(state, at));
        if (block->merge) {
            reader->at = block->merge;
            PUSH(reader->memory, pending, lower_block_operand(state, 1));
        }
    }
    return NULL;
}

static void link_chains(lowering *state, switch_plan *plan) {
    for (uint32_t i = 0; i < plan->count; i++) {
        arm *next = plan->arms[i].falls_to = find_fall_through(state, plan, &plan->arms[i]);
        state->reader.at = plan->from.block->terminator;
        if (next && next->is_fallen_into)
            spirv_invalid(&state->reader, "two cases fall through to %%%u",
                          next->block->definition->id);
        if (next)
            next->is_fallen_into = true;
    }
}

// Opens a block for each later case of the chain, the last outermost, and sends its lanes there.
static void open_later_cases(lowering *state, const switch_plan *plan, const arm *later) {
    if (!later)
        return;
    lower_nest(state);
    open_later_cases(state, plan, later->falls_to);
    lower_open(state, later->block);
    ir_if(state->ir, later->taken);
    lower_take_edge(state, plan->from, later->block);
    lower_region(state, later->block, NULL);
    ir_end(state->ir);
}

static void lower_chain(lowering *state, const switch_plan *plan, const arm *first, bool is_last) {
    if (!is_last) {
        ir_value taken = first->taken;
        for (const arm *later = first->falls_to; later; later = later->falls_to)
            taken = ir_binary(state->ir, OP_or, taken, later->taken);
        ir_if(state->ir, taken);
    }
    open_later_cases(state, plan, first->falls_to);
    lower_take_edge(state, plan->from, first->block);
    for (const arm *current = first; current; current = current->falls_to) {
        const arm *next = current->falls_to;
        lower_region(state, current->block, next ? next->block : is_last ? plan->merge : NULL);
        if (next) {
            lower_close(state, (open_target){next->block});
            state->depth--;
        }
    }
    if (!is_last)
        ir_end(state->ir);
}

void lower_switch(lowering *state, open_target merge) {
    switch_plan plan = {{state->block, state->visit}, merge.block};
    read_cases(state, &plan);
    link_chains(state, &plan);
    uint32_t last = 0, chained = 0;
    for (uint32_t i = 0; i < plan.count; i++) {
        if (plan.arms[i].is_fallen_into)
            continue;
        last = i;
        for (const arm *current = &plan.arms[i]; current; current = current->falls_to)
            chained++;
    }
    if (chained != plan.count)
        spirv_invalid(&state->reader, "its cases fall through in a circle");
    lower_nest(state);
    for (uint32_t i = 0; i <= last; i++)
        if (!plan.arms[i].is_fallen_into)
            lower_chain(state, &plan, &plan.arms[i], i == last);
    state->depth--;
}
