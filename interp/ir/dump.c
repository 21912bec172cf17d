// Writes the builder's code and the graph as text. Constants appear where they are used.
#include "interp/ir/dump.h"

#include "math/math.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COMMENT_COLUMN = 56, DEEPEST_INDENT = 16 };

void dump_text(ir_printer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(out->code->memory, &out->text, format, arguments);
    va_end(arguments);
}

void dump_end_line(ir_printer *out, const char *comment) {
    int length = (int)(out->text.count - out->line_start);
    if (comment && *comment)
        dump_text(out, "%*s; %s", MAX(COMMENT_COLUMN - length, 1), "", comment);
    dump_text(out, "\n");
    out->line_start = out->text.count;
}

static void indent(ir_printer *out, uint32_t depth) {
    dump_text(out, "%*s", 2 * (int)MIN(depth, DEEPEST_INDENT), "");
}

// Words have no type, so this guesses: a small integer, an everyday float, or else bits.
void dump_constant(ir_printer *out, uint32_t bits) {
    enum { SMALL = 1 << 20, MOST_DIGITS = 9 };
    float number = float_from_bits(bits);
    if (bits + SMALL < 2 * SMALL) {
        dump_text(out, "%d", (int32_t)bits);
    } else if (fabsf(number) > 0x1p-24f && fabsf(number) < 0x1p24f) {
        char text[32];
        for (int digits = 6; digits <= MOST_DIGITS; digits++) {
            snprintf(text, sizeof text, "%.*g", digits, (double)number);
            if (strtof(text, NULL) == number)
                break;
        }
        dump_text(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
    } else {
        dump_text(out, "0x%08X", bits);
    }
}

void dump_port(ir_printer *out, port which) {
    static const char *const kinds[] = {
        [PORT_LOCATION] = "location", [PORT_BUILTIN] = "builtin", [PORT_SYSTEM] = "system"};
    const char *name = which.kind == PORT_BUILTIN ? out->name_built_in(which.id) : NULL;
    if (name)
        dump_text(out, "%s.%u", name, which.component);
    else
        dump_text(out, "%s%u.%u", kinds[which.kind], which.id, which.component);
}

static void dump_binding(ir_printer *out, uint32_t binding) {
    static const char *const kinds[] = {
        [BINDING_PUSH_CONSTANTS] = "push_constants",
        [BINDING_ALLOCATIONS] = "allocations",
        [BINDING_SHARED] = "shared",
        [BINDING_DEBUG] = "debug",
        [BINDING_VIEW] = "view",
        [BINDING_INPUT_RECORDS] = "input_records",
        [BINDING_OUTPUT_RECORDS] = "output_records",
        [BINDING_PATCH_RECORD] = "patch_record",
        [BINDING_PAYLOAD] = "payload",
    };
    binding_point point = out->code->bindings.items[binding];
    if (point.kind == BINDING_DESCRIPTOR)
        dump_text(out, " binding%u.%u", point.set, point.binding);
    else
        dump_text(out, " %s", kinds[point.kind]);
}

static void dump_access(ir_printer *out, ir_head head) {
    if (head.bytes != 4)
        dump_text(out, "%u", 8 * head.bytes);
    dump_binding(out, head.binding);
    if (head.offset)
        dump_text(out, "+%u", head.offset);
}

static void dump_atomic(ir_printer *out, ir_head head) {
    static const char *const kinds[] = {[ATOMIC_EXCHANGE] = "exchange",
                                        [ATOMIC_COMPARE_EXCHANGE] = "compare_exchange",
                                        [ATOMIC_LOAD] = "load"};
    dump_access(out, head);
    dump_text(out, " %s",
              head.atomic_kind == ATOMIC_COMBINE ? op_infos[head.op].name
                                                 : kinds[head.atomic_kind]);
}

static void dump_image_use(ir_printer *out, const image_use *use) {
    static const char *const kinds[] = {
        [IMAGE_SAMPLE] = "sample",        [IMAGE_GATHER] = "gather",
        [IMAGE_QUERY_LOD] = "lod",        [IMAGE_FETCH] = "fetch",
        [IMAGE_WRITE] = "write",          [IMAGE_CONTAINS] = "contains",
        [IMAGE_QUERY_SIZE] = "size",      [IMAGE_QUERY_LEVELS] = "levels",
        [IMAGE_QUERY_SAMPLES] = "samples"};
    dump_text(out, "_%s", kinds[use->op.kind]);
    dump_binding(out, use->binding);
    if (use->has_sampler)
        dump_binding(out, use->sampler_binding);
}

static void dump_name(ir_printer *out, ir_head head) {
    const char *name = head.kind == IR_OP || head.kind == IR_WIDE ? op_infos[head.op].name
                       : head.kind == IR_MATH ? math_function_name(head.function)
                                              : ir_kind_infos[head.kind].name;
    for (; *name; name++)
        dump_text(out, "%c", tolower((uint8_t)*name));
}

void dump_head(ir_printer *out, ir_head head) {
    static const char *const reductions[] = {
        [REDUCE] = "all", [SCAN_INCLUSIVE] = "inclusive", [SCAN_EXCLUSIVE] = "exclusive"};
    const ir_code *code = out->code;
    dump_name(out, head);
    switch (head.kind) {
    case IR_INPUT:
        dump_text(out, head.input == ACTIVE_INPUT ? " active" : " ");
        if (head.input != ACTIVE_INPUT)
            dump_port(out, code->inputs.items[head.input]);
        break;
    case IR_OUTPUT:
        dump_text(out, " ");
        dump_port(out, code->outputs.items[head.output]);
        break;
    case IR_RESULT: dump_text(out, " %u of", head.result); break;
    case IR_LOAD:
    case IR_STORE: dump_access(out, head); break;
    case IR_BUFFER_SIZE: dump_binding(out, head.binding); break;
    case IR_BUFFER_ATOMIC:
    case IR_IMAGE_ATOMIC: dump_atomic(out, head); break;
    case IR_IMAGE: dump_image_use(out, &code->image_uses.items[head.image_use]); break;
    case IR_BALLOT:
    case IR_SHUFFLE: dump_text(out, " of %u", head.width); break;
    case IR_REDUCE:
        dump_text(out, " %s %s of %u", op_infos[head.op].name, reductions[head.reduction],
                  head.width);
        break;
    case IR_PROBE: dump_text(out, " #%u", head.probe); break;
    case IR_DECLARE:
        dump_text(out, " var%u[%u]", head.variable, code->variables.items[head.variable].words);
        break;
    case IR_GET:
    case IR_SET: dump_text(out, " var%u[%u]", head.variable, head.word); break;
    case IR_EXIT: dump_text(out, " %%%u", head.target); break;
    case IR_SHADOW:
    case IR_MARK: dump_text(out, " #%u", head.shadow_kind); break;
    case IR_LOCAL_LOAD:
    case IR_LOCAL_STORE:
    case IR_LOCAL_CLEAR:
        dump_text(out, " words[%u:%u]", head.word, head.word + head.word_count);
        break;
    default: break;
    }
}

// Absent operands at the end of a list are left out.
static size_t shown_count(const ir_value *operands, size_t count) {
    while (count > 0 && !operands[count - 1])
        count--;
    return count;
}

static void dump_operand(ir_printer *out, size_t index, ir_value value, ir_head definition) {
    dump_text(out, index ? ", " : " ");
    if (!value)
        dump_text(out, "_");
    else if (definition.kind == IR_CONSTANT)
        dump_constant(out, definition.bits);
    else
        dump_text(out, "%%%u", value);
}

static void dump_definition(ir_printer *out, ir_value value, ir_head head) {
    if (ir_kind_infos[head.kind].gives_value || head.kind == IR_BLOCK)
        dump_text(out, "%%%u = ", value);
    dump_head(out, head);
}

static const char *line_comment(const ir_code *code, uint32_t location) {
    uint32_t line = code->locations.items[location].line;
    return line ? arena_format(code->memory, "line %u", line) : "";
}

static void dump_instruction(ir_printer *out, ir_value at) {
    const ir_code *code = out->code;
    const ir_instruction *instruction = &code->instructions.items[at];
    dump_definition(out, at, instruction->head);
    if (instruction->operand_count) {
        const ir_value *operands = code->operands.items + instruction->first_operand;
        for (size_t i = 0, count = shown_count(operands, instruction->operand_count); i < count;
             i++)
            dump_operand(out, i, operands[i], code->instructions.items[operands[i]].head);
    }
    if (instruction->live_out)
        dump_text(out, " -> var%u[0]", instruction->live_out);
}

void dump_code(ir_printer *out) {
    const ir_code *code = out->code;
    uint32_t depth = 1, line = 0;
    for (ir_value at = 1; at < code->instructions.count; at++) {
        const ir_instruction *instruction = &code->instructions.items[at];
        ir_kind kind = instruction->head.kind;
        if (kind == IR_CONSTANT)
            continue;
        depth -= kind == IR_END || kind == IR_ELSE;
        indent(out, depth);
        depth += ir_opens_construct(kind) || kind == IR_ELSE;
        dump_instruction(out, at);
        uint32_t previous = line;
        line = code->locations.items[instruction->location].line;
        dump_end_line(out, line == previous ? NULL : line_comment(code, instruction->location));
    }
}

void dump_operands(ir_printer *out, const ir_graph *graph, const ir_value *operands, size_t count) {
    count = shown_count(operands, count);
    for (size_t i = 0; i < count; i++)
        dump_operand(out, i, operands[i], graph_node(graph, operands[i])->head);
}

void dump_node(ir_printer *out, const ir_graph *graph, ir_value value) {
    const ir_node *node = graph_node(graph, value);
    dump_definition(out, value, node->head);
    dump_operands(out, graph, node->operands, node->operand_count);
}

const char *dump_node_comment(const ir_graph *graph, ir_value value) {
    static const char *const uniformities[] = {[UNIFORM_CONSTANT] = "constant",
                                               [UNIFORM_IN_DRAW] = "uniform in the draw",
                                               [UNIFORM_IN_BATCH] = "uniform in the batch"};
    const ir_node *node = graph_node(graph, value);
    const char *line = line_comment(graph->code, node->location);
    if (node->uniformity == NON_UNIFORM)
        return line;
    return arena_format(graph->memory, "%s%s%s", line, *line ? ", " : "",
                        uniformities[node->uniformity]);
}

// `depth` counts the regions that are shown: those that still have a jump.
static void dump_block_start(ir_printer *out, const ir_graph *graph, uint32_t block,
                             uint32_t *depth) {
    const ir_region *region = graph_region_of(graph, block);
    if (block <= ENTRY_BLOCK) {
        dump_text(out, block == PROLOGUE_BLOCK ? "prologue:" : "entry:");
        dump_end_line(out, NULL);
    } else if (region->first_block == block && region->kept) {
        indent(out, (*depth)++);
        dump_text(out, region->test ? "skip unless" : "loop");
        dump_operands(out, graph, &region->test, 1);
        dump_end_line(out, NULL);
    }
}

static void dump_block_end(ir_printer *out, const ir_graph *graph, uint32_t block,
                           uint32_t *depth) {
    const ir_region *region = graph_region_of(graph, block);
    if (region->loop && graph->regions.items[region->loop].repeat_block == block) {
        indent(out, *depth);
        dump_text(out, "repeat");
        dump_end_line(out, NULL);
    }
    if (region->depth > 0 && region->last_block == block && region->kept) {
        indent(out, --*depth);
        dump_text(out, "end");
        dump_end_line(out, NULL);
    }
}

void dump_graph(ir_printer *out, const ir_graph *graph) {
    typedef ARRAY(ir_value) value_list;
    value_list *blocks = NEW_ARRAY(graph->memory, value_list, graph->blocks.count);
    FOR_EACH (value, graph->order)
        if (!graph_is_constant(graph, *value))
            PUSH(graph->memory, blocks[graph_node(graph, *value)->block], *value);
    for (uint32_t block = 0, depth = 1; block < graph->blocks.count; block++) {
        dump_block_start(out, graph, block, &depth);
        FOR_EACH (value, blocks[block]) {
            indent(out, depth);
            dump_node(out, graph, *value);
            dump_end_line(out, dump_node_comment(graph, *value));
        }
        dump_block_end(out, graph, block, &depth);
    }
}
