// What encodings are written in: literals, and a function for each row of x86.def, which adds that
// instruction to a run's graph.
#pragma once

#include "interp/exec/native/flow.h"

typedef struct term {
    flow *graph;   // NULL for a literal
    uint64_t node; // or the literal's bits
} term;

static inline term long_bits(uint64_t bits) {
    return (term){NULL, bits};
}

static inline term bits(uint32_t word) {
    return long_bits((uint64_t)word << 32 | word);
}

static inline term number(float value) {
    return bits(float_bits(value));
}

static inline term long_number(double value) {
    return long_bits(double_bits(value));
}

static inline const flow_node *node_of(term x) {
    return &x.graph->nodes.items[x.node];
}

static inline uint32_t node_number(flow *graph, term x) {
    return x.graph ? x.node : flow_add(graph, (flow_node){.bits = x.node, .kind = FLOW_CONSTANT});
}

// Immediates: of comparisons, of roundings, and of permutations within four lanes.
enum { EQUAL, LESS, LESS_OR_EQUAL, UNORDERED, UNEQUAL };
enum { TO_NEAREST, DOWN, UP, TO_ZERO };
#define LANES(source) ((source(0)) | (source(1)) << 2 | (source(2)) << 4 | (source(3)) << 6)
enum { EVEN_WORDS = 0x88, ODD_WORDS = 0xDD, ODD_WORDS_TWICE = 0xF5, MIDDLE_SWAPPED = 0xD8 };

static inline bool is_made_by(term x, x86_instruction instruction, uint8_t immediate) {
    const flow_node *node = node_of(x);
    return node->kind == FLOW_INSTRUCTION && node->instruction == instruction &&
           node->immediate == immediate;
}

static inline term operand_of(term x, int index) {
    return (term){x.graph, node_of(x)->operands[index]};
}

// No instruction on doubles can tell one NaN from another, so it skips its operands' repair.
static inline term unrepaired(term x) {
    bool is_repair = x.graph && is_made_by(x, X86_blendvps, 0) &&
                     is_made_by(operand_of(x, 2), X86_cmppd, UNORDERED) &&
                     operand_of(operand_of(x, 2), 0).node == operand_of(x, 0).node;
    return is_repair ? operand_of(x, 0) : x;
}

// Logic has an instruction for floats and one for integers. It takes the kind that made an operand.
static inline x86_instruction suited_logic(const flow *graph, const flow_node *node) {
    enum { TWINS = X86_pand - X86_andps };
    if (node->instruction < X86_andps || node->instruction > X86_pxor)
        return node->instruction;
    for (int i = 0; i < 2; i++) {
        const flow_node *maker = &graph->nodes.items[node->operands[i]];
        if (maker->kind == FLOW_INSTRUCTION)
            return (x86_infos[maker->instruction].properties & X86_INTEGER ? X86_pand : X86_andps) +
                   (node->instruction - X86_andps) % TWINS;
    }
    return node->instruction;
}

// One of the first two operands is no literal.
static inline term apply(x86_instruction instruction, const term *operands, uint8_t immediate) {
    flow *graph = operands[0].graph ? operands[0].graph : operands[1].graph;
    flow_node node = {.kind = FLOW_INSTRUCTION, .instruction = instruction, .immediate = immediate};
    bool is_on_doubles = (x86_infos[instruction].properties & X86_ON_DOUBLES) == X86_ON_DOUBLES;
    for (int i = 0; i < x86_infos[instruction].operand_count; i++)
        node.operands[i] =
            node_number(graph, is_on_doubles ? unrepaired(operands[i]) : operands[i]);
    node.instruction = suited_logic(graph, &node);
    return (term){graph, flow_add(graph, node)};
}

// clang-format off
#define UNARY(name)     name(term a)                     { return apply(X86_##name, (term[3]){a}, 0); }
#define UNARY_BY(name)  name(term a, uint8_t by)         { return apply(X86_##name, (term[3]){a}, by); }
#define BINARY(name)    name(term a, term b)             { return apply(X86_##name, (term[3]){a, b}, 0); }
#define BINARY_BY(name) name(term a, term b, uint8_t by) { return apply(X86_##name, (term[3]){a, b}, by); }
#define TERNARY(name)   name(term a, term b, term c)     { return apply(X86_##name, (term[3]){a, b, c}, 0); }
// clang-format on
#define X86_INSTRUCTION(name, shape, ...) static inline term shape(name)
#include "interp/exec/native/x86.def"
#undef X86_INSTRUCTION
