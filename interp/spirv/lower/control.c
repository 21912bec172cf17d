// From SPIR-V's structured graph of blocks to the IR's nested constructs.
//
// A header opens an IR block that ends where its merge block begins, so any branch out of a
// construct is an exit. Each phi is a variable, set on the edges and read at the top of its block:
// all the phis of a block so read their inputs before any is written.
#include "interp/spirv/lower/control.h"
#include "interp/spirv/lower/numbers.h"

void lower_nest(lowering *state) {
    if (++state->depth > SPIRV_MAX_NESTING)
        spirv_invalid(&state->reader, "control flow and calls nest deeper than the limit of %d",
                      SPIRV_MAX_NESTING);
}

const spirv_block *lower_block_operand(lowering *state, uint32_t at) {
    const spirv_block *block = spirv_expect(&state->reader, at, DEFINED_BLOCK)->block;
    if (block->function != state->frame->function)
        spirv_invalid(&state->reader, "%%%u is in another function", block->definition->id);
    return block;
}

id_state *lower_block_state(lowering *state, const spirv_block *block) {
    id_state *row = &state->ids[block->definition->index];
    if (row->call != state->frame->number)
        *row = (id_state){.call = state->frame->number};
    return row;
}

static bool is_exit(lowering *state, const spirv_block *block) {
    return lower_block_state(state, block)->exit != 0;
}

static void set_phi(lowering *state, const definition *phi, const spirv_block *from) {
    spirv_reader *reader = &state->reader;
    reader->at = phi->instruction;
    uint32_t at = 3;
    while (has_operand(reader, at + 1) && reader->at[at + 1] != from->definition->id)
        at += 2;
    spirv_spend(reader, at / CHEAP_STEPS);
    if (!has_operand(reader, at + 1))
        spirv_invalid(reader, "it has no value for the branch from %%%u", from->definition->id);
    lower_assign(state, state->ids[phi->index].phi, phi->type, at);
}

void lower_take_edge(lowering *state, branch_source from, const spirv_block *target) {
    state->visit = from.visit;
    for (uint32_t i = 0; i < target->phi_count; i++)
        set_phi(state, target->function->phis.items[target->first_phi + i], from.block);
    state->reader.at = from.block->terminator;
    id_state *row = lower_block_state(state, target);
    row->dominator =
        row->dominator ? lower_common_dominator(row->dominator, from.visit) : from.visit;
}

open_target lower_open(lowering *state, const spirv_block *target) {
    if (is_exit(state, target))
        return (open_target){NULL};
    lower_block_state(state, target)->exit = ir_block(state->ir);
    return (open_target){target};
}

const spirv_block *lower_close(lowering *state, open_target target) {
    if (!target.block)
        return NULL;
    ir_end(state->ir);
    id_state *row = lower_block_state(state, target.block);
    row->exit = 0;
    return row->dominator ? target.block : NULL;
}

static void follow(lowering *state, branch_source from, const spirv_block *target,
                   const spirv_block *next) {
    lower_take_edge(state, from, target);
    lower_region(state, target, next);
}

// Returns the block to go on with, if one side only leaves and there is no merge to wait for.
static const spirv_block *conditional_branch(lowering *state, bool has_merge, open_target merge) {
    branch_source from = {state->block, state->visit};
    ir_value condition = lower_read_bool(state, 1);
    const spirv_block *yes = lower_block_operand(state, 2), *no = lower_block_operand(state, 3);
    if (!has_merge && (yes == no || is_exit(state, yes) || is_exit(state, no))) {
        // If both sides are exits, the back edge goes last, where it needs no exit of its own.
        bool yes_leaves =
            is_exit(state, yes) && !(is_exit(state, no) && lower_block_state(state, yes)->lowered);
        if (yes != no) {
            ir_if(state->ir, yes_leaves ? condition : ir_unary(state->ir, OP_not, condition));
            follow(state, from, yes_leaves ? yes : no, NULL);
            ir_end(state->ir);
        }
        lower_take_edge(state, from, yes_leaves ? no : yes);
        return yes_leaves ? no : yes;
    }
    lower_nest(state);
    if (yes == no) {
        follow(state, from, yes, merge.block);
    } else {
        ir_if(state->ir, condition);
        follow(state, from, yes, merge.block);
        ir_else(state->ir);
        follow(state, from, no, merge.block);
        ir_end(state->ir);
    }
    state->depth--;
    return NULL;
}

static const spirv_block *selection(lowering *state, const spirv_block *header) {
    state->reader.at = header->merge;
    open_target merge = lower_open(state, lower_block_operand(state, 1));
    state->reader.at = header->terminator;
    if (current_opcode(state) == SpvOpSwitch)
        lower_switch(state, merge);
    else if (current_opcode(state) == SpvOpBranchConditional)
        conditional_branch(state, true, merge);
    else
        spirv_invalid(&state->reader,
                      "OpSelectionMerge must precede a conditional branch or a switch");
    return lower_close(state, merge);
}

// Returns the block that follows, with its edge taken, or NULL if none does.
static const spirv_block *lower_block(lowering *state, const spirv_block *block) {
    spirv_reader *reader = &state->reader;
    state->block = block;
    state->visit = lower_new_visit(reader->memory, lower_block_state(state, block)->dominator);
    for (spirv_instruction at = block->first; at != block->terminator; at += length_of(at)) {
        reader->at = at;
        if (at != block->merge)
            lower_instruction(state);
    }
    reader->at = block->terminator;
    spirv_spend(reader, 1);
    if (state->debug)
        state->hooks->before(state);
    if (block->merge && opcode_of(block->merge) == SpvOpSelectionMerge)
        return selection(state, block);
    switch (current_opcode(state)) {
    case SpvOpBranch: {
        const spirv_block *target = lower_block_operand(state, 1);
        lower_take_edge(state, (branch_source){block, state->visit}, target);
        return target;
    }
    case SpvOpBranchConditional: return conditional_branch(state, false, (open_target){NULL});
    case SpvOpSwitch: spirv_invalid(reader, "OpSelectionMerge must precede it");
    case SpvOpReturn:
    case SpvOpReturnValue: lower_return(state); break;
    case SpvOpEmitMeshTasksEXT: lower_mesh(state); break;
    case SpvOpUnreachable: ir_exit(state->ir, state->invocation); break;
    default: lower_kill(state);
    }
    return NULL;
}

// block merge { loop { block continue { header, body } block header { continue construct } } }
static const spirv_block *loop(lowering *state, const spirv_block *header) {
    state->reader.at = header->merge;
    const spirv_block *merge_block = lower_block_operand(state, 1);
    const spirv_block *continue_block = lower_block_operand(state, 2);
    ir_unroll unroll =
        operand(&state->reader, 3) & SpvLoopControlDontUnrollMask ? UNROLL_NEVER : UNROLL_IF_SMALL;
    if (merge_block == header || is_exit(state, continue_block) || merge_block == continue_block)
        spirv_invalid(&state->reader,
                      "its merge block or continue target belongs to another construct");
    lower_nest(state);
    open_target merge = lower_open(state, merge_block);
    // A loop that never ends is reported at the line that is in force at its merge instruction.
    for (spirv_instruction at = header->first; at != header->merge; at += length_of(at)) {
        state->reader.at = at;
        lower_source_line(state);
    }
    if (state->loop_depth++ == 0)
        state->crossings_before_loops = state->crossings;
    ir_loop(state->ir, unroll);

    open_target continuing = lower_open(state, continue_block);
    lower_region(state, lower_block(state, header), continue_block);
    if (lower_close(state, continuing) && continue_block != header) {
        open_target repeat = lower_open(state, header);
        lower_region(state, continue_block, header);
        lower_close(state, repeat);
    }
    lower_end_iteration(state);
    ir_end(state->ir);
    state->loop_depth--;
    state->depth--;
    return lower_close(state, merge);
}

void lower_region(lowering *state, const spirv_block *first, const spirv_block *next) {
    for (const spirv_block *block = first; block;) {
        id_state *row = lower_block_state(state, block);
        if (row->exit) {
            if (block != next)
                ir_exit(state->ir, row->exit);
            return;
        }
        if (row->lowered)
            spirv_invalid(&state->reader,
                          "control flow is not structured: %%%u is reached by more "
                          "than one way, but not as a merge block",
                          block->definition->id);
        row->lowered = true;
        bool is_loop = block->merge && opcode_of(block->merge) == SpvOpLoopMerge;
        block = is_loop ? loop(state, block) : lower_block(state, block);
    }
}
