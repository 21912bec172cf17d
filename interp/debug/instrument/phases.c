// A phase is what can run from one barrier to the next. In one that does not write workgroup
// memory, a read of it cannot race, and needs its probe only while that memory has undefined words.
#include "interp/debug/instrument/instrumenter.h"

// A bit for each phase, by its barrier. Phases that share a bit count as one.
typedef uint64_t phase_set;

ir_value draft_finish_shared_read(lowering *state, draft *next) {
    instrumenter *debug = state->debug;
    ir_builder *ir = state->ir;
    shared_read read = {next->made, ir_constant(ir, UINT32_MAX)};
    PUSH(state->reader.memory, debug->shared_reads, read);
    ir_variable tag = ir_declare(ir, 1);
    ir_if(ir, ir_binary(ir, OP_or, read.may_race,
                        ir_unary(ir, OP_not, ir_get(ir, debug->program->is_all_defined, 0, 0))));
    ir_set(ir, tag, 0, 0, draft_finish(state, next, 0));
    ir_end(ir);
    return ir_get(ir, tag, 0, 0);
}

typedef struct flow {
    phase_set *reaching; // for each instruction
    uint32_t *jumps;     // where an IR_ELSE, or the end of a loop, goes
    phase_set writing;
    bool is_changed; // at an instruction that this pass has left behind
} flow;

static void follow_flow(const ir_code *code, flow *found) {
    phase_set phases = 1;
    for (uint32_t at = 1, barriers = 0; at < code->instructions.count; at++) {
        const ir_head head = code->instructions.items[at].head;
        const probe *site = head.kind == IR_PROBE ? code->probes.items[head.probe] : NULL;
        phases = found->reaching[at] |= phases;
        if (head.kind == IR_IF) {
            found->reaching[head.then_end + 1] |= phases;
            found->jumps[head.then_end] = head.then_end == head.end ? 0 : head.end;
        } else if (head.kind == IR_LOOP) {
            found->jumps[head.end] = at;
        } else if (head.kind == IR_EXIT || found->jumps[at]) {
            uint32_t target = head.kind == IR_EXIT ? code->instructions.items[head.target].head.end
                                                   : found->jumps[at];
            found->is_changed |= target < at && phases & ~found->reaching[target];
            found->reaching[target] |= phases;
            phases = 0;
        } else if (site && site->kind == PROBE_LEAVE) {
            phases = (phase_set)1 << ++barriers % 64;
        } else if (site && site->kind == PROBE_ACCESS && site->route == ROUTE_SHARED &&
                   site->access != READS) {
            found->writing |= phases;
        }
    }
}

void instrument_phases(lowering *state) {
    if (!state->debug->shared_reads.count)
        return;
    const size_t count = state->ir->instructions.count + 1;
    flow found = {NEW_ARRAY(state->reader.memory, phase_set, count),
                  NEW_ARRAY(state->reader.memory, uint32_t, count)};
    do {
        found.is_changed = false;
        spirv_spend(&state->reader, count / CHEAP_STEPS);
        follow_flow(state->ir, &found);
    } while (found.is_changed);
    FOR_EACH (read, state->debug->shared_reads) {
        if (found.reaching[read->may_race] & found.writing)
            continue;
        read->site->only_tags = true;
        ir_change_constant(state->ir, read->may_race, 0);
    }
}
