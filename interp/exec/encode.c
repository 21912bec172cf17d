// Writes the scheduled steps as bytecode, and tells the program where its ports are.
#include "interp/exec/assembler.h"
#include "interp/exec/calls.h"
#include "interp/exec/store_log.h"
#include "interp/exec/turns.h"
#include "interp/exec/workgroups.h"
#include "interp/ir/charges.h"

typedef struct encoder {
    const assembler *owner;
    const ir_graph *graph;
    program *shader;
    arena *lasting;
    const uint64_t *region_costs;
    uint32_t *labels; // for each block that begins a run, the index of its first instruction
    ARRAY(encoded) code;
    uint32_t cell_count;
    uint32_t position; // of the step at hand
    turn_plan turn;
} encoder;

static void append(encoder *state, encoded made) {
    made.start = state->cell_count;
    state->cell_count += made.size;
    PUSH(state->graph->memory, state->code, made);
}

// The step's own instruction.
static void add(encoder *state, encoded made) {
    made.step = state->position;
    append(state, made);
}

static void set_slot(encoded *made, uint32_t index, uint32_t value) {
    made->cells[1 + index / 4].slots[index % 4] = (uint16_t)value;
}

// The value's own register or, if that is far, the staging register with that number.
static uint32_t near_offset(const encoder *state, ir_value value, uint32_t staging) {
    uint32_t offset = state->owner->offsets[value];
    return offset < NEAR_BYTES ? offset : STAGING_AT + staging * sizeof(lanes);
}

static void add_move(encoder *state, ir_value value, uint32_t from, uint32_t to) {
    if (from != to)
        append(state, (encoded){state->shader->kernels->move[is_vector(state->graph, value)],
                                MOVE_CELLS, .cells[1].move = {from, to}});
}

static void set_operands(encoder *state, encoded *made, const ir_value *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t near = near_offset(state, operands[i], i);
        add_move(state, operands[i], state->owner->offsets[operands[i]], near);
        set_slot(made, i, near / SLOT_BYTES);
    }
}

// The results are the `count` nodes from `first` on. They may take their operands' staging
// registers.
static void add_with_results(encoder *state, encoded made, uint32_t first_slot, ir_value first,
                             uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        set_slot(&made, first_slot + i, near_offset(state, first + i, i) / SLOT_BYTES);
    add(state, made);
    for (uint32_t i = 0; i < count; i++)
        add_move(state, first + i, near_offset(state, first + i, i),
                 state->owner->offsets[first + i]);
}

static const uint32_t *table_of(const encoder *state, const ir_node *pick) {
    for (uint32_t i = 1; i < pick->operand_count; i++)
        if (!graph_is_constant(state->graph, pick->operands[i]))
            return NULL;
    uint32_t *table =
        NEW_ARRAY(state->lasting, uint32_t, MAX(pick->operand_count - 1, BATCH_LANES));
    for (uint32_t i = 1; i < pick->operand_count; i++)
        table[i - 1] = graph_node(state->graph, pick->operands[i])->head.bits;
    return table;
}

static uint32_t call_kind(const ir_node *node, isa set) {
    if (node->head.kind != IR_MATH)
        return node->head.kind;
    if (node->head.extra_words)
        return CALL_SINE_AND_COSINE;
    // Only a vector has a mask.
    bool has_tables = node->head.function == MATH_POW && node->operands[0] &&
                      math_kernels_for(set)->pow_by_tables;
    return has_tables ? CALL_POWER_BY_TABLES : IR_MATH;
}

static call *make_call(const encoder *state, ir_value value) {
    static call_table *const tables[ISA_COUNT] = PER_ISA(calls_by_kind);
    const ir_node *node = graph_node(state->graph, value);
    const uint32_t *offsets = state->owner->offsets;
    call *site = arena_allocate(state->lasting, 1,
                                sizeof(call) + node->operand_count * sizeof(call_operand));
    *site =
        (call){(*tables[state->owner->set])[call_kind(node, state->owner->set)], .head = node->head,
               .lane_count = node->uniformity == NON_UNIFORM ? BATCH_LANES : 1,
               .operand_count = node->operand_count};
    ir_value first = ir_first_result(value, node->head);
    for (ir_value result = first; result <= value + ir_result_count(node->head); result++)
        site->results[result - first] = offsets[result];
    for (uint32_t i = 0; i < node->operand_count; i++)
        site->operands[i] =
            (call_operand){offsets[node->operands[i]], is_vector(state->graph, node->operands[i])};
    if (node->head.kind == IR_IMAGE)
        site->image = state->graph->code->image_uses.items[node->head.image_use];
    for (uint32_t i = 0; node->head.kind == IR_IMAGE && i < IMAGE_ARG_COUNT; i++)
        site->image_arguments |= (uint32_t)(site->operands[IMAGE_ARGUMENTS + i].offset != 0) << i;
    if (node->head.kind == IR_PICK && is_vector(state->graph, node->operands[0]))
        site->table = table_of(state, node);
    if (node->head.kind == IR_PROBE)
        site->probe = state->graph->code->probes.items[node->head.probe];
    if (node->head.kind == IR_MATH)
        site->math = math_kernels_for(state->owner->set)->functions[node->head.function];
    if (turn_logs(&state->turn, state->graph, &state->owner->steps.items[state->position])) {
        site->run_unlogged = site->run;
        site->run = store_log_add;
    }
    return site;
}

static void encode_call(encoder *state, ir_value value) {
    add(state, (encoded){state->shader->kernels->call, CALL_CELLS,
                         .cells[1].pointer = make_call(state, value)});
}

static const loop_site *make_loop_site(const encoder *state, uint32_t region) {
    const ir_region *loop = &state->graph->regions.items[region];
    loop_site site = {state->graph->code->locations.items[loop->location], loop->depth,
                      loop->never_ends};
    // What follows such a loop is gone, so the shader may seem to have no effect.
    state->shader->info.facts.must_run |= loop->never_ends;
    if (site.location.file)
        site.location.file = arena_format(state->lasting, "%s", site.location.file);
    return arena_copy(state->lasting, &site, sizeof site);
}

static void encode_jump(encoder *state, step from) {
    const control_kernels *kernels = state->shader->kernels;
    const jump *branch = from.jump;
    encoded made = {kernels->repeat, REPEAT_CELLS};
    if (from.kind == STEP_REPEAT) {
        state->shader->has_loops = true;
        made.cells[REPEAT_SITE].pointer = make_loop_site(state, branch->region);
    } else {
        made =
            (encoded){kernels->skip_by_scalars[branch->is_signed][branch->is_reversed], SKIP_CELLS};
        if (is_vector(state->graph, branch->operands[0]))
            made.handler = kernels->skip_by_mask[branch->from_accumulator];
    }
    set_operands(state, &made, branch->operands, branch->operand_count);
    made.cells[JUMP_COST].number = state->region_costs[branch->region];
    made.target = from.block;
    add(state, made);
}

static void encode_operation(encoder *state, step from, const ir_node *node) {
    encoded made = {from.form ? from.form->handlers[state->owner->stored[from.node]]
                              : op_kernels_for(state->owner->set, node->head.op)->scalar,
                    op_cells(node->operand_count)};
    set_operands(state, &made, node->operands, node->operand_count);
    add_with_results(state, made, node->operand_count, from.node, 1);
}

static void encode_scalar_load(encoder *state, ir_value value, const ir_node *node) {
    encoded made = {state->shader->kernels->scalar_load[node->head.extra_words], SCALAR_LOAD_CELLS};
    made.cells[LOAD_OFFSET].number = node->head.offset;
    set_operands(state, &made, &node->operands[ADDRESS_DYNAMIC], 1);
    set_slot(&made, LOAD_BINDING_SLOT, node->head.binding);
    add_with_results(state, made, LOAD_RESULT_SLOT, value, 1 + ir_result_count(node->head));
}

static void encode_node(encoder *state, step from) {
    const control_kernels *kernels = state->shader->kernels;
    const ir_node *node = graph_node(state->graph, from.node);
    switch (node->head.kind) {
    case IR_NONE:
    case IR_LOOP_PHI:
    case IR_OUTPUT: break;
    case IR_BARRIER: add(state, (encoded){kernels->barrier, BARRIER_CELLS}); break;
    case IR_OP: encode_operation(state, from, node); break;
    default:
        if (is_scalar_load(node))
            encode_scalar_load(state, from.node, node);
        else
            encode_call(state, from.node);
        state->shader->has_atomics |= is_global_atomic(state->graph, &from);
    }
}

static void encode_step(encoder *state, step from) {
    switch (from.kind) {
    case STEP_NODE: encode_node(state, from); break;
    case STEP_LABEL: state->labels[from.block] = state->code.count; break;
    case STEP_SKIP:
    case STEP_REPEAT: encode_jump(state, from); break;
    case STEP_RETURN: add(state, (encoded){state->shader->kernels->finish, FINISH_CELLS}); break;
    }
}

static code_position position_of(const encoder *state, const cell *cells, uint32_t block) {
    encoded *first = &state->code.items[state->labels[block]];
    first->is_target = true;
    return (code_position){cells + first->start, first->handler};
}

// Puts the instructions end to end, and gives each its successor's handler and its jump's target.
static void link_code(const encoder *state) {
    cell *cells = NEW_ARRAY(state->lasting, cell, state->cell_count);
    FOR_EACH (each, state->code) {
        each->cells[0].handler = each == &LAST(state->code) ? NULL : each[1].handler;
        if (each->target) {
            code_position target = position_of(state, cells, each->target);
            each->cells[JUMP_TARGET].pointer = target.cells;
            each->cells[JUMP_HANDLER].handler = target.handler;
        }
        memcpy(cells + each->start, each->cells, each->size * sizeof(cell));
    }
    state->shader->prologue = position_of(state, cells, PROLOGUE_BLOCK);
    state->shader->entry = position_of(state, cells, ENTRY_BLOCK);
}

static void encode_registers(const encoder *state) {
    const ir_graph *graph = state->graph;
    const uint32_t *offsets = state->owner->offsets;
    program *shader = state->shader;
    ARRAY(constant_register) constants = {0};
    ARRAY(port_register) inputs = {0}, outputs = {0};
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->block != PROLOGUE_BLOCK)
            shader->info.cost += graph_node_cost(node);
        if (node->head.kind == IR_CONSTANT)
            PUSH(graph->memory, constants, (constant_register){offsets[*value], node->head.bits});
        if (node->head.kind == IR_OUTPUT)
            PUSH(graph->memory, outputs,
                 (port_register){graph->code->outputs.items[node->head.output],
                                 offsets[node->operands[0]]});
        if (node->head.kind != IR_INPUT || node->head.input == ACTIVE_INPUT)
            continue;
        port source = graph->code->inputs.items[node->head.input];
        if (source.kind == PORT_SYSTEM && source.id == SYSTEM_LANE)
            shader->lane_offset = offsets[*value];
        else
            PUSH(graph->memory, inputs,
                 (port_register){source, offsets[*value], !is_vector(graph, *value)});
    }
    shader->constants = ARRAY_COPY(state->lasting, constants);
    shader->constant_count = constants.count;
    shader->info.inputs = ARRAY_COPY(state->lasting, inputs);
    shader->info.input_count = inputs.count;
    shader->info.outputs = ARRAY_COPY(state->lasting, outputs);
    shader->info.output_count = outputs.count;
    shader->info.active_offset = offsets[graph->regions.items[0].mask];
    shader->info.cost /= 2;
    shader->register_bytes = state->owner->register_bytes;
    shader->local_words = graph->local_words;
}

void assembler_encode(assembler *owner, program *shader) {
    const ir_graph *graph = owner->graph;
    encoder state = {owner,
                     graph,
                     shader,
                     &shader->memory,
                     charges_of_regions(graph, batches_in_group(shader)),
                     NEW_ARRAY(graph->memory, uint32_t, graph->blocks.count)};
    shader->kernels = control_kernels_for(owner->set);
    RESERVE(graph->memory, state.code, owner->steps.count);
    step_cells *cells = NEW_ARRAY(graph->memory, step_cells, owner->steps.count);
    const float_mode *modes = assembler_choose_modes(owner);
    const turn_plan plan = state.turn = plan_turn(owner, shader, modes);
    const encoded pause = {shader->kernels->barrier, BARRIER_CELLS};
    for (uint32_t at = 0; at < owner->steps.count; state.position = ++at) {
        if (at > 0 && modes[at] != modes[at - 1])
            append(&state,
                   (encoded){shader->kernels->set_mode, MODE_CELLS, .cells[1].number = modes[at]});
        if (plan.count && plan.pauses_before[at])
            append(&state, pause);
        cells[at].start = state.cell_count;
        encode_step(&state, owner->steps.items[at]);
        if (plan.count && plan.pauses_after[at])
            append(&state, pause);
        cells[at].end = state.cell_count;
    }
    link_code(&state);
    place_turns(owner, &plan, cells, shader);
    encode_registers(&state);
    if (owner->may_go_native)
        shader->native = assembler_find_runs(owner, shader, state.code.items, state.code.count);
}
