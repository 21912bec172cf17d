// Follows the strides of local ids through index arithmetic.
#include "interp/exec/native/strides.h"

#include "interp/exec/native/x86.h"
#include "interp/exec/workgroups.h"

#include <spirv/unified1/spirv.h>

typedef struct tracer {
    const ir_graph *graph;
    const shader_facts *facts;
    uint32_t vector_lanes, batch_lanes; // a batch of one small subgroup has fewer than a vector
    uint32_t *strides;                  // of operations
} tracer;

static uint32_t input_stride(const tracer *state, const ir_node *node) {
    if (node->head.input == ACTIVE_INPUT || state->facts->derivative_quads ||
        state->batch_lanes < state->vector_lanes)
        return UNKNOWN_STRIDE;
    port input = state->graph->code->inputs.items[node->head.input];
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInLocalInvocationId &&
        state->facts->workgroup_size[0] % state->vector_lanes == 0)
        return input.component == 0;
    if (input.kind == PORT_BUILTIN && input.id == SpvBuiltInLocalInvocationIndex &&
        group_size(state->facts) % state->vector_lanes == 0)
        return 1;
    return UNKNOWN_STRIDE;
}

static uint32_t stride_of(const tracer *state, ir_value value) {
    const ir_node *node = graph_node(state->graph, value);
    if (!is_vector(state->graph, value))
        return 0;
    return node->head.kind == IR_INPUT ? input_stride(state, node) : state->strides[value];
}

static uint32_t sum_of(uint32_t a, uint32_t b) {
    return (uint32_t)MIN((uint64_t)a + b, UNKNOWN_STRIDE);
}

static uint32_t scaled(uint32_t stride, uint32_t factor) {
    return stride == UNKNOWN_STRIDE ? stride
                                    : (uint32_t)MIN((uint64_t)stride * factor, UNKNOWN_STRIDE);
}

// A vector's first id is a multiple of its lanes, so an id can be split into a row and a column.
static uint32_t stride_by_constant(const tracer *state, const ir_node *node, uint32_t k) {
    uint32_t stride = stride_of(state, node->operands[0]), in_vector = state->vector_lanes - 1;
    bool is_id = stride == 1 && graph_node(state->graph, node->operands[0])->head.kind == IR_INPUT;
    switch (node->head.op) {
    case OP_shl: return scaled(stride, 1u << k % 32);
    case OP_imul: return scaled(stride, k);
    case OP_imul_add: return sum_of(scaled(stride, k), stride_of(state, node->operands[2]));
    case OP_ushr: return is_id && 1u << k % 32 > in_vector ? 0 : UNKNOWN_STRIDE;
    case OP_and: return is_id && (k & in_vector) == in_vector ? 1 : UNKNOWN_STRIDE;
    default: return UNKNOWN_STRIDE;
    }
}

static uint32_t operation_stride(const tracer *state, const ir_node *node) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < node->operand_count; i++)
        sum = sum_of(sum, stride_of(state, node->operands[i]));
    if (sum == 0 || node->head.op == OP_iadd)
        return sum;
    if (node->operand_count < 2 || !graph_is_constant(state->graph, node->operands[1]))
        return UNKNOWN_STRIDE;
    return stride_by_constant(state, node, graph_node(state->graph, node->operands[1])->head.bits);
}

static uint32_t load_stride(const tracer *state, const ir_node *node) {
    ir_value offsets = node->operands[ADDRESS_DYNAMIC];
    uint32_t stride = stride_of(state, offsets);
    uint64_t end = (uint64_t)graph_node(state->graph, offsets)->upper_bound + node->head.offset +
                   4 * (1 + node->head.extra_words);
    bool is_known = state->graph->code->bindings.items[node->head.binding].kind == BINDING_SHARED &&
                    is_vector(state->graph, offsets) && node->head.bytes == 4 &&
                    end <= state->facts->shared_bytes && (stride == 0 || stride == 4);
    return is_known ? stride : UNKNOWN_STRIDE;
}

const uint32_t *find_load_strides(const assembler *owner, const program *shader) {
    const shader_facts *facts = &program_describe(shader)->facts;
    if (!facts->shared_bytes)
        return NULL;
    const ir_graph *graph = owner->graph;
    size_t count = graph->nodes.count;
    tracer state = {graph, facts, x86_vector_bytes(owner->set) / sizeof(uint32_t),
                    lanes_in_batch(shader), NEW_ARRAY(graph->memory, uint32_t, count)};
    uint32_t *of_loads = NEW_ARRAY(graph->memory, uint32_t, count);
    for (ir_value value = 0; value < count; value++)
        state.strides[value] = of_loads[value] = UNKNOWN_STRIDE;
    FOR_EACH (each, owner->steps) {
        const ir_node *node = graph_node(graph, step_value(each));
        if (node->head.kind == IR_OP)
            state.strides[each->node] = operation_stride(&state, node);
        if (node->head.kind == IR_LOAD)
            of_loads[each->node] = load_stride(&state, node);
    }
    return of_loads;
}
