// Finds uses of payload words that the task shader gave no value.
//
// A checked task shader's payload is twice its size. The second half marks the words that hold a
// value, and reaches the mesh shaders with the first.
#include "interp/debug/instrument/instrumenter.h"

void instrument_payload_begin(lowering *state) {
    shader_facts *facts = state->facts;
    uint32_t bytes = facts->payload_bytes;
    if (bytes > MAX_PAYLOAD_BYTES / 2)
        return;
    state->debug->payload_marks = bytes;
    if (state->entry->stage == SHALE_STAGE_TASK) {
        facts->shared_bytes += bytes;
        facts->payload_bytes += bytes;
    }
}

static ir_address mark_of(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    return (ir_address){{head.binding},
                        head.offset + state->debug->payload_marks,
                        made_operand(state, access, ADDRESS_DYNAMIC)};
}

static void mark_written(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    if (head.offset - state->facts->payload_start >= state->debug->payload_marks)
        return;
    ir_value tag = head.kind == IR_STORE ? shadow_of(state, SHADOW_UNDEFINED,
                                                     made_operand(state, access, STORE_VALUE))
                                         : constant(state, 0);
    ir_store(state->ir, mark_of(state, access), WORD_BYTES, with_constant(state, OP_ieq, tag, 0));
}

// The size tells whether the task shader's payload has marks, or is not there at all.
static void check_read(lowering *state, ir_value access, uint32_t tag, ir_value *words) {
    ir_address mark = mark_of(state, access);
    ir_value size =
        ir_buffer_size(state->ir, (ir_resource){made_instruction(state, access)->head.binding});
    ir_value is_marked =
        ir_binary(state->ir, OP_or, with_constant(state, OP_ieq, size, 0),
                  with_constant(state, OP_ieq, size, 2 * state->debug->payload_marks));
    ir_value is_unwritten =
        ir_binary(state->ir, OP_and, is_marked,
                  with_constant(state, OP_ieq, ir_load(state->ir, mark, WORD_BYTES, true), 0));
    for (uint32_t i = 0; i < made_result(state)->type->words; i++)
        if (words[i] == access)
            words[i] = shadow_with_undefined(state, access,
                                             with_constant(state, OP_and, is_unwritten, tag));
}

void instrument_payload(lowering *state, made_range made) {
    ir_value *words = NULL;
    uint32_t tag = 0;
    for (ir_value at = made.first; state->debug->payload_marks && at < made.end; at++) {
        ir_head head = made_instruction(state, at)->head;
        if (head.kind == IR_STORE || head.kind == IR_BUFFER_ATOMIC) {
            if (state->entry->stage == SHALE_STAGE_TASK &&
                kind_of_binding(state, at) == BINDING_SHARED)
                mark_written(state, at);
        } else if (head.kind == IR_LOAD && kind_of_binding(state, at) == BINDING_PAYLOAD &&
                   head.offset < OUTSIDE && made_result(state) &&
                   instrument_checks(state, SHALE_CHECK_UNWRITTEN)) {
            if (!words) {
                words = made_result_to_change(state);
                tag =
                    tag_of(unwritten_probe(state, " is used, but the task shader gave it no value",
                                           quoted_operand(state, 3)),
                           0);
            }
            check_read(state, at, tag, words);
        }
    }
}
