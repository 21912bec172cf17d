// The walk over the builder's code, which starts again if a variable has to move to memory.
#include "interp/ir/convert.h"

#include "interp/ir/charges.h"

enum { MAX_EFFORT = 1 << 27 };

void convert_spend(converter *state, uint64_t effort) {
    state->effort += effort;
    if (state->effort > MAX_EFFORT)
        ir_refuse(state->code, state->graph->location, MAX_EFFORT, "steps to optimise");
    if (state->graph->nodes.count > IR_MAX_INSTRUCTIONS)
        ir_refuse(state->code, state->graph->location, IR_MAX_INSTRUCTIONS, "operations");
}

static ir_value input_node(converter *state, ir_head head) {
    const optimise_options *options = state->options;
    port input = state->code->inputs.items[head.input];
    uint32_t upper_bound = options->input_upper_bound(options->context, input);
    if (upper_bound == 0 && options->optimising)
        return graph_constant(state->graph, 0);
    ir_uniformity uniformity =
        options->input_is_scalar(options->context, input) ? UNIFORM_IN_BATCH : NON_UNIFORM;
    ir_value value = graph_intern(state->graph, uniformity, head, NULL, 0);
    graph_node(state->graph, value)->upper_bound = upper_bound;
    return value;
}

ir_value convert_operand(converter *state, const ir_instruction *instruction, uint32_t index) {
    ir_value operand = state->code->operands.items[instruction->first_operand + index];
    // These two may have been defined in code that was never converted.
    ir_head head = state->code->instructions.items[operand].head;
    if (head.kind == IR_CONSTANT)
        return graph_constant(state->graph, head.bits);
    return head.kind == IR_INPUT ? input_node(state, head) : state->mapped[operand];
}

static bool is_unwanted_output(const converter *state, ir_head head) {
    const optimise_options *options = state->options;
    return head.kind == IR_OUTPUT &&
           !options->output_is_wanted(options->context, state->code->outputs.items[head.output]);
}

static bool is_partially_bound(const converter *state, uint32_t binding) {
    return partial_holds(state->options->partial, state->code->bindings.items[binding]);
}

// Such a read must stay in its branch or loop, and be skipped with it, as an effect is.
static bool may_read_what_is_gone(const converter *state, ir_head head) {
    if ((head.kind != IR_LOAD && head.kind != IR_IMAGE) || !graph_current_region(state->graph))
        return false;
    if (head.kind == IR_LOAD)
        return is_partially_bound(state, head.binding);
    const image_use *use = &state->code->image_uses.items[head.image_use];
    return is_partially_bound(state, use->binding) ||
           (use->has_sampler && is_partially_bound(state, use->sampler_binding));
}

static void convert_operation(converter *state, uint32_t at) {
    const ir_instruction *instruction = &state->code->instructions.items[at];
    if (is_unwanted_output(state, instruction->head))
        return;
    ir_value usual[IMAGE_OPERAND_COUNT], *operands = usual;
    if (instruction->operand_count > COUNT_OF(usual))
        operands = NEW_ARRAY(state->graph->memory, ir_value, instruction->operand_count);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = convert_operand(state, instruction, i);
    ir_head head = instruction->head;
    head.ordered |= may_read_what_is_gone(state, head);
    simplify_instruction(state->graph, head, operands, instruction->operand_count,
                         &state->mapped[ir_first_result(at, head)]);
}

static bool convert_instruction(converter *state, uint32_t at) {
    const ir_instruction *instruction = &state->code->instructions.items[at];
    ir_graph *graph = state->graph;
    graph->location = instruction->location;
    graph->regions.items[graph_current_region(graph)].charge += state->charges[at];
    switch (instruction->head.kind) {
    case IR_BLOCK: return joins_convert_block(state, at);
    case IR_IF: return joins_convert_if(state, at);
    case IR_LOOP: loops_convert(state, at); return false;
    case IR_EXIT: joins_add_exit_edge(state, instruction->head.target); return false;
    case IR_CONSTANT:
    case IR_INPUT:
    case IR_RESULT: break;
    case IR_ACTIVE:
        state->mapped[at] = graph->regions.items[graph_current_region(graph)].mask;
        break;
    case IR_DECLARE: variables_declare(state, instruction->head.variable); break;
    case IR_GET: state->mapped[at] = variables_get(state, instruction); break;
    case IR_SET: variables_set(state, instruction); break;
    default: convert_operation(state, at);
    }
    if (instruction->live_out)
        state->words[state->code->variables.items[instruction->live_out].first_word] =
            state->mapped[at];
    return true;
}

bool convert_range(converter *state, uint32_t first, uint32_t end) {
    for (uint32_t at = first; at < end; at++) {
        convert_spend(state, 1);
        if (!convert_instruction(state, at))
            return false;
        ir_head head = state->code->instructions.items[at].head;
        if (head.kind == IR_BLOCK || head.kind == IR_IF)
            at = head.end;
    }
    return true;
}

void graph_convert(ir_graph *graph, const ir_code *code, const optimise_options *options) {
    arena *memory = code->memory;
    converter state = {
        graph,
        code,
        options,
        .charges = charges_of_instructions(code),
        .mapped = NEW_ARRAY(memory, ir_value, code->instructions.count),
        .words = NEW_ARRAY(memory, ir_value, code->variable_words),
        .word_stamps = NEW_ARRAY(memory, uint32_t, code->variable_words),
        .local_starts = NEW_ARRAY(memory, uint32_t, code->variables.count),
        .constructs = NEW_ARRAY(memory, construct *, code->instructions.count),
    };
    do {
        graph_init(graph, memory, code, options->optimising);
        ir_value zero = graph_constant(graph, 0);
        for (uint32_t word = 0; word < code->variable_words; word++)
            state.words[word] = zero;
        state.start_again = false;
        state.exit_edges.count = 0;
        convert_range(&state, 1, code->instructions.count);
        graph_close_down_to(graph, 0);
    } while (state.start_again);
    graph->regions.items[0].last_block = graph->blocks.count - 1;
    graph->local_words = state.local_words;
    graph->location = 0;
    FOR_EACH (region, graph->regions)
        region->kept = true;
    graph_mark_live(graph);
    if (options->optimising)
        loops_forget_unread_values(graph);
}
