// Writes the steps as text, and disassembles bytecode by looking its handlers up in their tables.
#include "interp/exec/dump.h"

#include "interp/exec/calls.h"

static void dump_register(ir_printer *out, uint32_t offset, bool is_vector) {
    if (offset == 0)
        dump_text(out, "_");
    else if (is_vector)
        dump_text(out, "v%zu", offset / sizeof(lanes));
    else
        dump_text(out, "s%u", offset / SLOT_BYTES);
}

// A skip on scalars, by whether it is signed and whether it is reversed.
static const char *const SKIP_NAMES[2][2] = {{"skip_if_ule", "skip_if_ugt"},
                                             {"skip_if_sle", "skip_if_sgt"}};
static const char SKIP_BY_MASK[] = "skip_if_none";

// Steps

static void dump_jump(ir_printer *out, const ir_graph *graph, const step *self) {
    const jump *branch = self->jump;
    bool by_mask = is_vector(graph, branch->operands[0]);
    dump_text(out, "  %s",
              self->kind == STEP_REPEAT ? "repeat"
              : by_mask                 ? SKIP_BY_MASK
                                        : SKIP_NAMES[branch->is_signed][branch->is_reversed]);
    dump_operands(out, graph, branch->operands, branch->operand_count);
    dump_text(out, " -> block%u", self->block);
}

static void dump_node_step(ir_printer *out, const assembler *owner, ir_value value) {
    const ir_graph *graph = owner->graph;
    ir_head head = graph_node(graph, value)->head;
    for (ir_value made = value; head.kind && made <= value + ir_result_count(head); made++) {
        if (made > value && !graph_node(graph, made)->live)
            continue;
        dump_text(out, "  ");
        dump_node(out, graph, made);
        if (register_owner(graph, made) != made)
            dump_text(out, " -> %%%u", register_owner(graph, made));
        if (owner->offsets && owner->offsets[made]) {
            dump_text(out, " in ");
            dump_register(out, owner->offsets[made], is_vector(graph, made));
        }
        dump_end_line(out, dump_node_comment(graph, made));
    }
}

void dump_steps(ir_printer *out, const assembler *owner) {
    FOR_EACH (each, owner->steps) {
        switch (each->kind) {
        case STEP_NODE: dump_node_step(out, owner, each->node); continue;
        case STEP_LABEL: dump_text(out, "block%u:", each->block); break;
        case STEP_SKIP:
        case STEP_REPEAT: dump_jump(out, owner->graph, each); break;
        case STEP_RETURN: dump_text(out, "  return"); break;
        }
        dump_end_line(out, NULL);
    }
}

// Bytecode. The functions that write an instruction return its size in cells, or 0 if the handler
// is not one of theirs.

typedef struct disassembler {
    ir_printer *out;
    const program *shader;
    isa set;
    code_position at;
} disassembler;

static uint32_t slot_at(const disassembler *state, uint32_t index) {
    return state->at.cells[1 + index / 4].slots[index % 4];
}

static void dump_slot(const disassembler *state, const char *before, uint32_t index,
                      operand_place place) {
    dump_text(state->out, "%s%s", before, place == PLACE_A ? "acc" : "");
    if (place != PLACE_A)
        dump_register(state->out, slot_at(state, index) * SLOT_BYTES, place == PLACE_V);
}

// `form` is NULL for one on scalars.
static uint32_t dump_operation_in_form(const disassembler *state, ir_op op, const op_form *form) {
    uint32_t count = op_infos[op].operand_count;
    if (form)
        dump_text(state->out, "acc");
    if (!form || state->at.handler == form->handlers[true])
        dump_slot(state, form ? ", " : "", count, form ? PLACE_V : PLACE_S);
    dump_text(state->out, " = %s", op_infos[op].name);
    for (uint32_t i = 0; i < count; i++)
        dump_slot(state, i ? ", " : " ", i, form ? form->places[i] : PLACE_S);
    return op_cells(count);
}

static uint32_t dump_operation(const disassembler *state) {
    handler_address handler = state->at.handler;
    for (ir_op op = 0; op < WORD_OP_COUNT; op++) {
        const op_kernels *kernels = op_kernels_for(state->set, op);
        if (handler == kernels->scalar)
            return dump_operation_in_form(state, op, NULL);
        for (uint32_t i = 0; i < kernels->form_count; i++)
            if (handler == kernels->forms[i].handlers[0] ||
                handler == kernels->forms[i].handlers[1])
                return dump_operation_in_form(state, op, &kernels->forms[i]);
    }
    return 0;
}

static uint32_t dump_target(const disassembler *state, uint32_t size) {
    const cell *target = state->at.cells[JUMP_TARGET].pointer;
    dump_text(state->out, " -> %td", target - state->shader->prologue.cells);
    return size;
}

static uint32_t dump_branch(const disassembler *state) {
    const control_kernels *kernels = state->shader->kernels;
    if (state->at.handler == kernels->repeat) {
        dump_slot(state, "repeat ", 0, PLACE_V);
        return dump_target(state, REPEAT_CELLS);
    }
    for (int first = 0; first < 2; first++) {
        if (state->at.handler == kernels->skip_by_mask[first]) {
            dump_text(state->out, SKIP_BY_MASK);
            dump_slot(state, " ", 0, first ? PLACE_A : PLACE_V);
            return dump_target(state, SKIP_CELLS);
        }
        for (int second = 0; second < 2; second++) {
            if (state->at.handler != kernels->skip_by_scalars[first][second])
                continue;
            dump_text(state->out, "%s", SKIP_NAMES[first][second]);
            dump_slot(state, " ", 0, PLACE_S);
            dump_slot(state, ", ", 1, PLACE_S);
            return dump_target(state, SKIP_CELLS);
        }
    }
    return 0;
}

static uint32_t dump_scalar_load(const disassembler *state) {
    for (uint32_t extra = 0; extra < MAX_LOAD_WORDS; extra++) {
        if (state->at.handler != state->shader->kernels->scalar_load[extra])
            continue;
        for (uint32_t i = 0; i <= extra; i++)
            dump_slot(state, i ? ", " : "", LOAD_RESULT_SLOT + i, PLACE_S);
        dump_text(state->out, " = ");
        dump_head(state->out,
                  (ir_head){IR_LOAD, .bytes = 4, .binding = slot_at(state, LOAD_BINDING_SLOT),
                            .offset = (uint32_t)state->at.cells[LOAD_OFFSET].number});
        if (slot_at(state, 0))
            dump_slot(state, " ", 0, PLACE_S);
        return SCALAR_LOAD_CELLS;
    }
    return 0;
}

static uint32_t dump_call(ir_printer *out, const call *site) {
    uint32_t results = COUNT_OF(site->results), operands = site->operand_count;
    while (results > 0 && !site->results[results - 1])
        results--;
    while (operands > 0 && !site->operands[operands - 1].offset)
        operands--;
    for (uint32_t i = 0; i < results; i++) {
        dump_register(out, site->results[i], site->lane_count > 1);
        dump_text(out, i + 1 < results ? ", " : " = ");
    }
    dump_text(out, "call ");
    dump_head(out, site->head);
    for (uint32_t i = 0; i < operands; i++) {
        dump_text(out, i ? ", " : " ");
        dump_register(out, site->operands[i].offset, site->operands[i].step);
    }
    return CALL_CELLS;
}

static uint32_t dump_move(ir_printer *out, cell operands, bool is_vector) {
    dump_register(out, operands.move.to, is_vector);
    dump_text(out, " = move ");
    dump_register(out, operands.move.from, is_vector);
    return MOVE_CELLS;
}

static uint32_t dump_control(const disassembler *state) {
    const control_kernels *kernels = state->shader->kernels;
    handler_address handler = state->at.handler;
    if (handler == kernels->call)
        return dump_call(state->out, state->at.cells[1].pointer);
    if (handler == kernels->move[0] || handler == kernels->move[1])
        return dump_move(state->out, state->at.cells[1], handler == kernels->move[1]);
    if (handler == kernels->set_mode) {
        float_mode mode = state->at.cells[1].number;
        dump_text(state->out, "mode %s",
                  mode == FLOAT_MODE_FLUSH      ? "flush"
                  : mode == FLOAT_MODE_PRESERVE ? "preserve"
                                                : "toward_zero");
        return MODE_CELLS;
    }
    if (handler != kernels->barrier && handler != kernels->finish)
        return 0;
    dump_text(state->out, handler == kernels->barrier ? "barrier" : "return");
    return handler == kernels->barrier ? BARRIER_CELLS : FINISH_CELLS;
}

static void dump_ports(ir_printer *out, const char *what, const port_register *ports,
                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        dump_register(out, ports[i].offset, !ports[i].scalar);
        dump_text(out, ": %s ", what);
        dump_port(out, ports[i].port);
        dump_end_line(out, NULL);
    }
}

static void dump_fixed_registers(ir_printer *out, const program *shader) {
    const program_info *info = &shader->info;
    for (uint32_t i = 0; i < shader->constant_count; i++) {
        dump_register(out, shader->constants[i].offset, false);
        dump_text(out, ": ");
        dump_constant(out, shader->constants[i].bits);
        dump_end_line(out, NULL);
    }
    dump_register(out, info->active_offset, true);
    dump_text(out, ": input active");
    dump_end_line(out, NULL);
    port_register lane = {{PORT_SYSTEM, .id = SYSTEM_LANE}, shader->lane_offset};
    dump_ports(out, "input", &lane, lane.offset != 0);
    dump_ports(out, "input", info->inputs, info->input_count);
    dump_ports(out, "output", info->outputs, info->output_count);
}

void dump_bytecode(ir_printer *out, const program *shader, isa set) {
    static uint32_t (*const families[])(const disassembler *) = {dump_control, dump_branch,
                                                                 dump_scalar_load, dump_operation};
    dump_fixed_registers(out, shader);
    disassembler state = {out, shader, set, shader->prologue};
    while (state.at.handler) {
        const cell *cells = state.at.cells;
        if (cells == shader->prologue.cells || cells == shader->entry.cells) {
            dump_text(out, cells == shader->entry.cells ? "entry:" : "prologue:");
            dump_end_line(out, NULL);
        }
        dump_text(out, "%5td  ", cells - shader->prologue.cells);
        uint32_t size = 0;
        for (size_t i = 0; i < COUNT_OF(families) && !size; i++)
            size = families[i](&state);
        if (!size)
            fail(out->code->memory->on_failure, SHALE_INTERNAL_ERROR,
                 "%s: a fault in shale: its bytecode has an unknown handler", out->code->label);
        dump_end_line(out, NULL);
        state.at = (code_position){cells + size, cells->handler};
    }
}
