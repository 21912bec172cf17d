// What the last column of ops.def and wide_ops.def is written in: a function for each row of
// x86.def, which adds that instruction to a run's graph, and the sequences that several rows share.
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

static inline const flow_node *node_of(term x) {
    return &x.graph->nodes.items[x.node];
}

static inline uint32_t node_number(flow *graph, term x) {
    return x.graph ? x.node : flow_add(graph, (flow_node){.bits = x.node, .kind = FLOW_CONSTANT});
}

// One of the first two operands is no literal.
static inline term apply(x86_instruction instruction, const term *operands, uint8_t immediate) {
    flow *graph = operands[0].graph ? operands[0].graph : operands[1].graph;
    flow_node node = {.kind = FLOW_INSTRUCTION, .instruction = instruction, .immediate = immediate};
    for (int i = 0; i < x86_infos[instruction].operand_count; i++)
        node.operands[i] = node_number(graph, operands[i]);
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

static inline term inverse(term x) {
    return xorps(x, bits(UINT32_MAX));
}

static inline term choice(term mask, term yes, term no) {
    return blendvps(no, yes, mask);
}

static inline term if_nan(term x, term instead) {
    return node_of(x)->kind == FLOW_CONSTANT && (node_of(x)->bits & INT32_MAX) <= 0x7F800000
               ? x
               : choice(cmpps(x, x, UNORDERED), instead, x);
}

static inline term minimum(term a, term b) {
    b = if_nan(b, a);
    return orps(minps(a, b), andps(cmpps(a, b, EQUAL), andps(a, bits(INT32_MIN))));
}

static inline term maximum(term a, term b) {
    b = if_nan(b, a);
    return andnps(andps(cmpps(a, b, EQUAL), andnps(a, bits(INT32_MIN))), maxps(a, b));
}

static inline term saturated(term x) {
    return minps(maxps(x, number(0)), number(1));
}

static inline term smoothed(term x) {
    term t = saturated(x);
    return mulps(mulps(t, t), subps(number(3), addps(t, t)));
}

static inline term to_int(term x) {
    return andnps(cmpps(x, x, UNORDERED),
                  xorps(cvttps2dq(x), cmpps(number(0x1p31f), x, LESS_OR_EQUAL)));
}

static inline term to_uint(term x) {
    x = maxps(x, number(0));
    term high = xorps(cvttps2dq(subps(x, number(0x1p31f))), bits(INT32_MIN));
    return orps(choice(cmpps(x, number(0x1p31f), LESS), cvttps2dq(x), high),
                cmpps(number(0x1p32f), x, LESS_OR_EQUAL));
}

// Only the sum rounds.
static inline term from_uint(term x) {
    term high = mulps(cvtdq2ps(psrlvd(x, bits(16))), number(0x1p16f));
    return addps(high, cvtdq2ps(andps(x, bits(UINT16_MAX))));
}

static inline term canonical(term x) {
    return if_nan(x, bits(CANONICAL_NAN));
}

static inline term to_half(term x) {
    return cvtph2ps(cvtps2ph(x, TO_NEAREST));
}

// The quotient y is within two units of the last place, and the true value is about y + y e / 2,
// where e = 1 - x y^2. With a little less than a half, that rounds correctly for every significand,
// as a test shows. For zero, infinity or a negative number y is the result, and any positive e
// keeps it.
static inline term inverse_root(term x) {
    term y = divps(number(1), sqrtps(x)), root = mulps(x, y);
    term e = fmadd231ps(fnmadd231ps(x, y, root), y, fnmadd231ps(root, y, number(1)));
    return fmadd231ps(mulps(y, number(0x1.fffffep-2f)), minps(e, number(1)), y);
}

static inline term quad_difference(term x, term mask, uint8_t to, uint8_t from) {
    return andps(subps(permilps(x, to), permilps(x, from)),
                 andps(permilps(mask, to), permilps(mask, from)));
}

static inline term count(term x) {
    return node_of(x)->kind == FLOW_CONSTANT ? bits(node_of(x)->bits & 31) : andps(x, bits(31));
}

static inline term unsigned_at_most(term a, term b) {
    return pcmpeqd(pminud(a, b), a);
}

static inline term upper_product(term a, term b) {
    term odd = pmuludq(permilps(a, ODD_WORDS_TWICE), permilps(b, ODD_WORDS_TWICE));
    return permilps(shufps(pmuludq(a, b), odd, ODD_WORDS), MIDDLE_SWAPPED);
}

static inline term repaired(term x) {
    return choice(cmppd(x, x, UNORDERED), long_bits(0x7FF8000000000000u), x);
}

// The rows of wide_ops.def that have an encoding cannot tell one NaN from another, so they skip
// their operands' repair.
static inline term unrepaired(term x) {
    bool is_repair =
        is_made_by(x, X86_blendvps, 0) && is_made_by(operand_of(x, 2), X86_cmppd, UNORDERED);
    return is_repair ? operand_of(x, 0) : x;
}
