// The rules of the builder's code and of the graph.
#include "interp/ir/verify.h"

#include "interp/ir/optimise.h"
#include "math/math.h"

void verify_that(const ir_verifier *check, bool holds, ir_value value, const char *rule) {
    if (!holds)
        fail(check->code->memory->on_failure, SHALE_INTERNAL_ERROR,
             "%s: a fault in shale: after the pass '%s', %%%u breaks the rule that %s",
             check->code->label, check->pass, value, rule);
}

// What both forms share

static bool has_its_operands(ir_head head, uint32_t count) {
    switch (head.kind) {
    case IR_OP: return count == op_infos[head.op].operand_count;
    case IR_WIDE: return count == 2u * op_infos[head.op].operand_count;
    case IR_STORE: return count == STORE_VALUE + 1u + head.extra_words;
    case IR_PROBE:
    case IR_PICK: return count > 0;
    default: return count == (uint32_t)ir_kind_infos[head.kind].operand_count;
    }
}

static bool fields_are_in_range(const ir_code *code, ir_head head) {
    switch (head.kind) {
    case IR_OP: return !op_is_wide(head.op);
    case IR_WIDE: return op_is_wide(head.op) && head.op < OP_COUNT;
    case IR_MATH: return head.function < MATH_FUNCTION_COUNT;
    case IR_INPUT: return head.input < code->inputs.count || head.input == ACTIVE_INPUT;
    case IR_OUTPUT: return head.output < code->outputs.count;
    case IR_LOAD:
    case IR_STORE:
    case IR_TRACE:
    case IR_BUFFER_SIZE:
    case IR_BUFFER_ATOMIC:
    case IR_IMAGE_ATOMIC: return head.binding < code->bindings.count;
    case IR_IMAGE: return head.image_use < code->image_uses.count;
    case IR_PROBE: return head.probe < code->probes.count;
    case IR_DECLARE:
    case IR_GET:
    case IR_SET: return head.variable && head.variable < code->variables.count;
    default: return true;
    }
}

static void verify_head(const ir_verifier *check, ir_form form, ir_value value, ir_head head,
                        uint32_t operand_count) {
    verify_that(check, head.kind < IR_KIND_COUNT && (ir_kind_infos[head.kind].forms & form), value,
                "its kind belongs to this form of the IR");
    verify_that(check, fields_are_in_range(check->code, head), value, "its fields are in range");
    verify_that(check, has_its_operands(head, operand_count), value,
                "it has as many operands as its kind takes");
}

static void verify_operand(const ir_verifier *check, ir_value user, ir_head head, ir_value operand,
                           ir_head definition) {
    if (head.kind == IR_RESULT)
        verify_that(check,
                    user == ir_first_result(operand, definition) + head.result && user > operand &&
                        user <= operand + ir_result_count(definition),
                    user, "results follow their instruction");
    else if (operand)
        verify_that(check,
                    ir_kind_infos[definition.kind].gives_value &&
                        ir_first_result(operand, definition) == operand,
                    user, "its operands are values");
    else
        verify_that(check, head.kind != IR_OP && head.kind != IR_OUTPUT && head.kind != IR_IF, user,
                    "it lacks no operand");
}

// The builder's code

typedef ARRAY(ir_label) label_stack;

static void verify_nesting(const ir_verifier *check, label_stack *open, ir_value at) {
    const ir_instruction *instructions = check->code->instructions.items;
    ir_head head = instructions[at].head;
    ir_head innermost = instructions[open->count ? LAST(*open) : 0].head;
    if (ir_opens_construct(head.kind)) {
        PUSH(check->code->memory, *open, at);
    } else if (head.kind == IR_ELSE) {
        verify_that(check, innermost.kind == IR_IF && innermost.then_end == at, at,
                    "an if has one else at most");
    } else if (head.kind == IR_END) {
        verify_that(check, open->count && innermost.end == at, at, "constructs nest");
        open->count--;
    } else if (head.kind == IR_EXIT) {
        ir_head target = instructions[head.target < at ? head.target : 0].head;
        verify_that(check, target.kind == IR_BLOCK && target.end > at, at,
                    "an exit goes to a block around it");
    } else if (head.kind == IR_OUTPUT) {
        verify_that(check, open->count == 0, at, "outputs are outside every construct");
    }
}

static void verify_use_in_code(const ir_verifier *check, ir_value user, ir_value operand) {
    const ir_instruction *instructions = check->code->instructions.items;
    verify_that(check, operand < user, user, "its operands come before it");
    const ir_instruction *definition = &instructions[operand];
    verify_operand(check, user, instructions[user].head, operand, definition->head);
    bool is_everywhere = definition->head.kind == IR_CONSTANT || definition->head.kind == IR_INPUT;
    verify_that(
        check, is_everywhere || !definition->loop || instructions[definition->loop].head.end > user,
        user, "values leave a loop only in variables");
}

void verify_code(const ir_verifier *check) {
    const ir_code *code = check->code;
    label_stack open = {0};
    for (ir_value at = 1; at < code->instructions.count; at++) {
        const ir_instruction *instruction = &code->instructions.items[at];
        verify_head(check, CODE_FORM, at, instruction->head, instruction->operand_count);
        verify_nesting(check, &open, at);
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            verify_use_in_code(check, at, code->operands.items[instruction->first_operand + i]);
    }
    if (open.count)
        verify_that(check, false, LAST(open), "every construct ends");
}

// The graph

// Whether the value is live, and is computed by the end of the block.
static bool is_ready(const ir_graph *graph, ir_value value, uint32_t block) {
    return value < graph->nodes.count && graph_node(graph, value)->live &&
           graph_node(graph, value)->block <= block;
}

static void verify_region(const ir_verifier *check, const ir_graph *graph, uint32_t index) {
    const ir_region *region = &graph->regions.items[index];
    const ir_region *parent =
        &graph->regions.items[region->parent < index ? region->parent : index];
    verify_that(check,
                parent->first_block < region->first_block &&
                    region->first_block <= region->last_block &&
                    region->last_block < parent->last_block &&
                    graph->blocks.items[region->first_block] == index,
                region->mask, "regions nest");
    if (region->kept && region->test)
        verify_that(check, is_ready(graph, region->test, region->first_block - 1), region->test,
                    "a skip branch's test is computed before it");
    if (region->repeat_block)
        verify_that(check,
                    region->repeat_block <= region->last_block &&
                        is_ready(graph, region->mask, region->repeat_block),
                    region->mask, "a loop's mask is computed before it repeats");
}

// The block at whose end, at the latest, the operand is read.
static uint32_t reading_block(const ir_graph *graph, const ir_node *node, uint32_t index) {
    if (node->head.kind != IR_LOOP_PHI)
        return node->block;
    return index == 0 ? node->block - 1 : graph->regions.items[node->head.loop].repeat_block;
}

static void verify_use_in_graph(const ir_verifier *check, const ir_graph *graph, const bool *listed,
                                ir_value user, uint32_t index) {
    const ir_node *node = graph_node(graph, user);
    ir_value operand = node->operands[index];
    verify_that(check, !operand || is_ready(graph, operand, reading_block(graph, node, index)),
                user, "its operands are computed before it");
    bool is_back_edge = node->head.kind == IR_LOOP_PHI && index == 1;
    verify_that(check, !operand || listed[operand] || is_back_edge, user,
                "the order has its operands before it");
    const ir_node *definition = graph_node(graph, operand);
    verify_operand(check, user, node->head, operand, definition->head);
    bool takes_widened_scalars =
        node->head.kind == IR_MATH || node->head.kind == IR_OUTPUT || node->head.kind == IR_IMAGE;
    verify_that(check, definition->uniformity <= node->uniformity || takes_widened_scalars, user,
                "it is no more uniform than its operands");
}

static void verify_placement(const ir_verifier *check, const ir_graph *graph, ir_value value) {
    const ir_node *node = graph_node(graph, value);
    verify_that(check, node->block < graph->blocks.count, value, "it is in a block");
    verify_that(check,
                node->block != PROLOGUE_BLOCK ||
                    (!node->head.ordered && node->uniformity != UNIFORM_IN_BATCH),
                value, "the prologue does nothing that is for each batch");
    if (node->head.kind == IR_LOOP_PHI)
        verify_that(check,
                    node->head.loop &&
                        graph_region_of(graph, node->block)->loop == node->head.loop &&
                        graph->regions.items[node->head.loop].first_block == node->block,
                    value, "a loop phi is at the start of its loop");
    if (node->head.kind == IR_LOCAL_LOAD || node->head.kind == IR_LOCAL_STORE ||
        node->head.kind == IR_LOCAL_CLEAR)
        verify_that(check, (uint64_t)node->head.word + node->head.word_count <= graph->local_words,
                    value, "it stays inside the variables' memory");
}

void verify_graph(const ir_verifier *check, const ir_graph *graph) {
    for (uint32_t region = 1; region < graph->regions.count; region++)
        verify_region(check, graph, region);
    bool *listed = NEW_ARRAY(graph->memory, bool, graph->nodes.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        verify_that(check, node->live && !listed[*value], *value,
                    "the order has each live node once");
        verify_head(check, GRAPH_FORM, *value, node->head, node->operand_count);
        verify_placement(check, graph, *value);
        for (uint32_t i = 0; i < node->operand_count; i++)
            verify_use_in_graph(check, graph, listed, *value, i);
        listed[*value] = true;
    }
    for (ir_value value = 1; value < graph->nodes.count; value++)
        verify_that(check, listed[value] || !graph_has_effect(graph, value), value,
                    "no effect is lost");
}
