// Writes the scheduled steps as bytecode, and tells the program where its ports are.
#include "interp/exec/assembler.h"
#include "interp/exec/calls.h"

typedef struct instruction {
    handler_address handler;
    uint32_t size; // in cells; 0 for a step that needs no code
    cell cells[REPEAT_CELLS];
} instruction;

typedef struct encoder {
    const assembler *owner;
    const ir_graph *graph;
    program *shader;
    arena *lasting;
} encoder;

static void set_slot(instruction *made, uint32_t index, uint32_t value) {
    made->cells[1 + index / 4].slots[index % 4] = (uint16_t)value;
}

// The operands' registers, and then the result's.
static void set_registers(const encoder *state, instruction *made, const ir_value *operands,
                          uint32_t count, ir_value result) {
    for (uint32_t i = 0; i <= count; i++)
        set_slot(made, i, state->owner->offsets[i < count ? operands[i] : result] / SLOT_BYTES);
}

static const uint32_t *table_of(const encoder *state, const ir_node *pick) {
    for (uint32_t i = 1; i < pick->operand_count; i++)
        if (!graph_is_constant(state->graph, pick->operands[i]))
            return NULL;
    uint32_t *table =
        NEW_ARRAY(state->lasting, uint32_t, MAX(pick->operand_count - 1, BATCH_LANES));
    for (uint32_t i = 1; i < pick->operand_count; i++)
        table[i - 1] = graph_node(state->graph, pick->operands[i])->head.id;
    return table;
}

static const call *make_call(const encoder *state, ir_value value) {
    static call_table *const tables[ISA_COUNT] = PER_ISA(calls_by_kind);
    const ir_node *node = graph_node(state->graph, value);
    const uint32_t *offsets = state->owner->offsets;
    call *site = arena_allocate(state->lasting, 1,
                                sizeof(call) + node->operand_count * sizeof(call_operand));
    *site = (call){(*tables[state->owner->set])[node->head.kind], node->head,
                   .lane_count = node->level == LEVEL_LANE ? BATCH_LANES : 1,
                   .operand_count = node->operand_count};
    ir_value first = value + (ir_result_count(node->head.kind) > 0);
    for (ir_value result = first; result <= value + further_results(node->head); result++)
        site->results[result - first] = offsets[result];
    for (uint32_t i = 0; i < node->operand_count; i++)
        site->operands[i] =
            (call_operand){offsets[node->operands[i]], is_vector(state->graph, node->operands[i])};
    if (node->head.kind == IR_IMAGE)
        site->image = state->graph->code->image_uses.items[node->head.id];
    for (uint32_t i = 0; node->head.kind == IR_IMAGE && i < IMAGE_ARG_COUNT; i++)
        site->image_arguments |= (uint32_t)(site->operands[IMAGE_ARGUMENTS + i].offset != 0) << i;
    if (node->head.kind == IR_PICK && is_vector(state->graph, node->operands[0]))
        site->table = table_of(state, node);
    if (node->head.kind == IR_PROBE)
        site->probe = state->graph->code->probes.items[node->head.id];
    if (node->head.kind == IR_MATH)
        site->math = math_kernels_for(state->owner->set)->functions[node->head.op];
    return site;
}

static const loop_site *make_loop_site(const encoder *state, const ir_region *loop) {
    loop_site site = {state->graph->code->locations.items[loop->location], loop->depth,
                      loop->never_ends};
    // What follows such a loop is gone, so the shader may seem to have no effect.
    state->shader->info.facts.is_watched |= loop->never_ends;
    if (site.location.file)
        site.location.file = arena_format(state->lasting, "%s", site.location.file);
    return arena_copy(state->lasting, &site, sizeof site);
}

static instruction encode_jump(const encoder *state, step from, const ir_node *node) {
    const control_kernels *kernels = state->shader->kernels;
    instruction made = {kernels->repeat, REPEAT_CELLS};
    if (node->head.kind == IR_REPEAT) {
        state->shader->has_loops = true;
        made.cells[REPEAT_SITE].pointer =
            make_loop_site(state, &state->graph->regions.items[node->head.offset]);
    } else {
        made = (instruction){kernels->skip_by_scalars[node->head.op == OP_slt][node->head.variant],
                             SKIP_CELLS};
        if (node->level == LEVEL_LANE)
            made.handler = kernels->skip_by_mask[from.from_accumulator];
    }
    set_registers(state, &made, node->operands, node->operand_count, 0);
    return made;
}

static instruction encode_scalar_load(const encoder *state, ir_value value) {
    const ir_node *node = graph_node(state->graph, value);
    instruction made = {state->shader->kernels->scalar_load[node->head.variant],
                        SCALAR_LOAD_CELLS,
                        {[LOAD_OFFSET] = {.number = node->head.offset}}};
    set_registers(state, &made, &node->operands[ADDRESS_DYNAMIC], 1, 0);
    set_slot(&made, LOAD_BINDING_SLOT, node->head.id);
    for (uint32_t i = 0; i <= node->head.variant; i++)
        set_slot(&made, LOAD_RESULT_SLOT + i, state->owner->offsets[value + i] / SLOT_BYTES);
    return made;
}

static instruction encode_step(const encoder *state, step from) {
    const control_kernels *kernels = state->shader->kernels;
    const ir_node *node = graph_node(state->graph, from.node);
    instruction made = {0};
    switch (node->head.kind) {
    case IR_NONE:
    case IR_LABEL:
    case IR_CARRIED:
    case IR_OUTPUT: return made;
    case IR_RETURN: return (instruction){kernels->finish, 1};
    case IR_BARRIER: return (instruction){kernels->barrier, BARRIER_CELLS};
    case IR_SKIP:
    case IR_REPEAT: return encode_jump(state, from, node);
    case IR_OP:
        made.handler = from.form ? from.form->handlers[state->owner->stored[from.node]]
                                 : op_kernels_for(state->owner->set, node->head.op)->scalar;
        made.size = op_cells(node->operand_count);
        set_registers(state, &made, node->operands, node->operand_count, from.node);
        return made;
    default:
        if (is_scalar_load(node))
            return encode_scalar_load(state, from.node);
        return (instruction){
            kernels->call, CALL_CELLS, {[1] = {.pointer = make_call(state, from.node)}}};
    }
}

static void encode_code(const encoder *state) {
    const ir_graph *graph = state->graph;
    const step *steps = state->owner->steps.items;
    size_t count = state->owner->steps.count, total = 0;
    instruction *made = NEW_ARRAY(graph->memory, instruction, count);
    for (size_t i = 0; i < count; i++) {
        made[i] = encode_step(state, steps[i]);
        total += made[i].size;
    }

    // Backwards, since each instruction and label needs the handler that follows it.
    cell *end = NEW_ARRAY(state->lasting, cell, total) + total;
    code_position *labels = NEW_ARRAY(graph->memory, code_position, graph->blocks.count);
    cell **starts = NEW_ARRAY(graph->memory, cell *, count);
    handler_address following = NULL;
    for (size_t i = count; i-- > 0;) {
        made[i].cells[0].handler = following;
        starts[i] = end -= made[i].size;
        memcpy(end, made[i].cells, made[i].size * sizeof(cell));
        following = made[i].size ? made[i].handler : following;
        ir_head head = graph_node(graph, steps[i].node)->head;
        if (head.kind == IR_LABEL)
            labels[head.id] = (code_position){end, following};
    }
    for (size_t i = 0; i < count; i++) {
        ir_head head = graph_node(graph, steps[i].node)->head;
        if (head.kind == IR_SKIP || head.kind == IR_REPEAT) {
            starts[i][JUMP_TARGET].pointer = labels[head.id].cells;
            starts[i][JUMP_HANDLER].handler = labels[head.id].handler;
        }
    }
    state->shader->prologue = labels[PROLOGUE_BLOCK];
    state->shader->entry = labels[ENTRY_BLOCK];
}

static void encode_registers(const encoder *state) {
    const ir_graph *graph = state->graph;
    const uint32_t *offsets = state->owner->offsets;
    program *shader = state->shader;
    ARRAY(constant_register) constants = {0};
    ARRAY(port_register) inputs = {0}, outputs = {0};
    // Even when empty, these are not NULL, so that callers may add their counts to them.
    RESERVE(state->lasting, inputs, 1);
    RESERVE(state->lasting, outputs, 1);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->block != PROLOGUE_BLOCK)
            shader->info.cost += graph_node_cost(node);
        if (node->head.kind == IR_CONSTANT)
            PUSH(state->lasting, constants, (constant_register){offsets[*value], node->head.id});
        if (node->head.kind == IR_OUTPUT)
            PUSH(state->lasting, outputs,
                 (port_register){graph->code->outputs.items[node->head.id],
                                 offsets[node->operands[0]]});
        if (node->head.kind != IR_INPUT || node->head.id == ACTIVE_INPUT)
            continue;
        port source = graph->code->inputs.items[node->head.id];
        if (source.kind == PORT_SYSTEM && source.id == SYSTEM_LANE)
            shader->lane_offset = offsets[*value];
        else
            PUSH(state->lasting, inputs,
                 (port_register){source, offsets[*value], !is_vector(graph, *value)});
    }
    shader->constants = constants.items;
    shader->constant_count = constants.count;
    shader->info.inputs = inputs.items;
    shader->info.input_count = inputs.count;
    shader->info.outputs = outputs.items;
    shader->info.output_count = outputs.count;
    shader->info.active_offset = offsets[graph->regions.items[0].mask];
    shader->info.cost /= 2;
    shader->register_bytes = state->owner->register_bytes;
    shader->local_words = graph->local_words;
}

void assembler_encode(assembler *owner, program *shader) {
    encoder state = {owner, owner->graph, shader, &shader->memory};
    shader->kernels = control_kernels_for(owner->set);
    encode_code(&state);
    encode_registers(&state);
}
