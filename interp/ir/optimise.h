// Turns the builder's code into an optimised graph. Needs FLOAT_MODE_FLUSH, for folding.
#pragma once

#include "interp/ir/graph.h"

typedef struct optimise_options {
    bool optimising, may_unroll;
    // The first two are as in program_desc.
    bool (*input_is_scalar)(void *context, port input);
    bool (*output_is_wanted)(void *context, port output);
    uint32_t (*input_upper_bound)(void *context, port input);
    void *context;
    partial_bindings partial;
} optimise_options;

// The passes, which creation.c runs in this order. After each, `order` lists the live nodes, and
// the regions that are `kept` are the only jumps.
void graph_convert(ir_graph *graph, const ir_code *code, const optimise_options *options);
void graph_unpack_halves(ir_graph *graph);
void graph_canonicalise_nans(ir_graph *graph);
void graph_relax_extremes(ir_graph *graph);
void graph_place(ir_graph *graph);
void graph_join_doubles(ir_graph *graph);

// Makes `order` again, for a pass that has changed which nodes are used.
void graph_mark_live(ir_graph *graph);
bool graph_has_effect(const ir_graph *graph, ir_value value);

// A round of an analysis gets one step along a chain of values that a loop hands from one to the
// next. After so many, it assumes the worst of them all, so that its time stays linear.
enum { MOST_EXACT_ROUNDS = 16 };

// Roughly, in scalar operations: one on a whole batch is 2.
uint32_t graph_node_cost(const ir_node *node);
