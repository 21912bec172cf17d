// The loop limit's prices. They apply to the code as it was written, and the optimiser can only
// waive them, so it cannot push a shader over the limit. docs/limits.md states them: none may rise.
#include "interp/ir/charges.h"

#include "interp/ir/optimise.h"

enum { SIMPLE_CHARGE = 1, SLOW_CHARGE = 8, CALL_CHARGE = 40, IMAGE_CHARGE = 100 };

static bool is_indexed_access(const ir_code *code, const ir_instruction *instruction) {
    return (instruction->head.kind == IR_GET || instruction->head.kind == IR_SET) &&
           code->operands.items[instruction->first_operand];
}

// A variable that is never indexed is only a name for values, and costs nothing.
static uint32_t charge_of(const ir_code *code, const ir_instruction *instruction,
                          const bool *is_indexed) {
    ir_head head = instruction->head;
    switch (head.kind) {
    case IR_OP: return op_infos[head.op].properties & OP_SLOW ? SLOW_CHARGE : SIMPLE_CHARGE;
    case IR_DECLARE: return is_indexed[head.variable] * code->variables.items[head.variable].words;
    case IR_GET:
    case IR_SET:
        return is_indexed_access(code, instruction) ? SLOW_CHARGE : is_indexed[head.variable];
    case IR_BUFFER_SIZE: return SIMPLE_CHARGE;
    case IR_LOAD:
        if (head.ordered)
            return SLOW_CHARGE;
        return code->operands.items[instruction->first_operand + ADDRESS_DYNAMIC] ? SLOW_CHARGE
                                                                                  : SIMPLE_CHARGE;
    case IR_MATH:
    case IR_WIDE:
    case IR_STORE:
    case IR_BUFFER_ATOMIC:
    case IR_IMAGE_ATOMIC:
    case IR_BALLOT:
    case IR_SHUFFLE:
    case IR_REDUCE:
    case IR_BARRIER:
    case IR_PROBE: return CALL_CHARGE;
    case IR_TRACE:
    case IR_IMAGE: return IMAGE_CHARGE;
    default: return 0;
    }
}

const uint32_t *charges_of_instructions(const ir_code *code) {
    bool *is_indexed = NEW_ARRAY(code->memory, bool, code->variables.count);
    FOR_EACH (instruction, code->instructions)
        if (is_indexed_access(code, instruction))
            is_indexed[instruction->head.variable] = true;
    uint32_t *charges = NEW_ARRAY(code->memory, uint32_t, code->instructions.count);
    for (size_t i = 0; i < code->instructions.count; i++)
        charges[i] = charge_of(code, &code->instructions.items[i], is_indexed);
    return charges;
}

// The regions in a loop that has a barrier, at any depth.
static const bool *find_regions_in_step(const ir_graph *graph) {
    const ir_region *regions = graph->regions.items;
    bool *in_step = NEW_ARRAY(graph->memory, bool, graph->regions.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->head.kind != IR_BARRIER)
            continue;
        for (uint32_t loop = graph_region_of(graph, node->block)->loop; loop;
             loop = regions[regions[loop].parent].loop)
            in_step[loop] |= regions[loop].repeat_block != 0;
    }
    for (size_t i = 1; i < graph->regions.count; i++)
        in_step[i] |= in_step[regions[i].parent];
    return in_step;
}

// For each region, what is left in it after optimising, but no more than was written. Work sinks
// into skip regions, which run no more often than their parents, so they may use what those saved.
static uint64_t *waive_savings(const ir_graph *graph) {
    const ir_region *regions = graph->regions.items;
    uint64_t *charges = NEW_ARRAY(graph->memory, uint64_t, graph->regions.count);
    uint64_t *saved = NEW_ARRAY(graph->memory, uint64_t, graph->regions.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        charges[graph->blocks.items[node->block]] += graph_node_cost(node);
    }
    for (size_t block = ENTRY_BLOCK + 1; block < graph->blocks.count; block++) {
        uint32_t own = graph->blocks.items[block], before = graph->blocks.items[block - 1];
        if (regions[own].first_block == block) {
            uint64_t most = regions[own].charge + (regions[own].test ? saved[before] : 0);
            charges[own] = MIN(charges[own], most);
            saved[own] = most - charges[own];
        } else if (regions[before].test) {
            saved[own] = MIN(saved[own], saved[before]);
        }
    }
    return charges;
}

// A skip region that was dropped is free: its parent's lanes may not be the ones that took it.
const uint64_t *charges_of_regions(const ir_graph *graph, uint32_t batches_in_group) {
    const bool *in_step = find_regions_in_step(graph);
    uint64_t *charges = waive_savings(graph);
    for (size_t i = 1; i < graph->regions.count; i++)
        charges[i] *= in_step[i] ? batches_in_group : 1;
    for (size_t i = graph->regions.count - 1; i > 0; i--)
        if (!graph->regions.items[i].test)
            charges[graph->regions.items[i].parent] += charges[i];
    return charges;
}
