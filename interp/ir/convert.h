// Conversion runs the builder's code on symbols, once, and records the graph of what it computes.
//
// Variables become the values that they hold, constant branches are decided, and small loops are
// run to their end. convert.c walks the instructions, variables.c keeps the variables, joins.c
// brings lanes together again after branches, and loops.c does loops.
#pragma once

#include "interp/ir/optimise.h"
#include "interp/ir/simplify.h"

// Some lanes that have gone to the end of a block or an if, and wait there.
typedef struct exit_edge {
    ir_label target;
    uint32_t region;    // the lanes are those of this region...
    ir_value condition; // ...for which this holds; 0 for all
    ir_value *values;   // of the target's assigned words
} exit_edge;

typedef struct path_step {
    uint32_t region;
    ir_value lanes;
} path_step;

// The way down from the region `outer` to the one that was last asked about, with the lanes that
// get to each region on it. Exit edges from one chain of regions so share their work. It is good
// only while the current block stays the same.
typedef struct region_path {
    uint32_t outer;
    ARRAY(path_step) steps;
} region_path;

// What is known of a block, loop or if. It outlasts a roll-back, which is how guesses improve.
typedef struct construct {
    ARRAY(uint32_t) assigned; // the words that it sets, of variables declared outside it
    bool indexes_variables;
    bool stays_rolled;
    bool diverges; // lanes may leave the loop in different iterations
    bool *varying; // for each assigned word: whether it may come to differ between lanes
} construct;

typedef struct converter {
    ir_graph *graph;
    const ir_code *code;
    const optimise_options *options;
    const uint32_t *charges; // for each instruction
    ir_value *mapped;        // for each instruction, its latest node
    ir_value *words;         // for each word of a variable, what it holds in the lanes running here
    uint32_t *word_stamps;   // finds repeats while a list of assigned words is made
    uint32_t *local_starts;  // for each variable in memory, 1 + its first word there; else 0
    uint32_t local_words;
    construct **constructs; // for each instruction that opens one, once it has been asked for
    ARRAY(exit_edge) exit_edges;
    uint32_t decided_branches;
    uint64_t effort, picked_choices;
    bool start_again; // a variable had to move to memory
} converter;

// convert.c. The functions that convert code return whether any lane can reach its end.
bool convert_range(converter *state, uint32_t first, uint32_t end);
ir_value convert_operand(converter *state, const ir_instruction *instruction, uint32_t index);
// Counts work against a limit. Copying a word is 1; finding or making a node takes several times
// that.
enum { NODE_EFFORT = 4 };
void convert_spend(converter *state, uint64_t effort);

// variables.c
construct *variables_scan(converter *state, ir_label label);
ir_value *variables_save(converter *state, ir_label label); // its assigned words
void variables_restore(converter *state, ir_label label, const ir_value *values);
void variables_declare(converter *state, ir_variable variable);
ir_value variables_get(converter *state, const ir_instruction *get);
void variables_set(converter *state, const ir_instruction *set);

// joins.c
bool joins_convert_block(converter *state, ir_label block);
bool joins_convert_if(converter *state, ir_label branch);
void joins_add_exit_edge(converter *state, ir_label target);
// Which lanes of the region `outer` are in `inner`.
ir_value joins_lanes_in(converter *state, uint32_t inner, uint32_t outer);
// Which lanes of `way->outer` are in the exit edge.
ir_value joins_lanes_on_edge(converter *state, region_path *way, const exit_edge *edge);
// Moves the exit edges for `target`, from index `first` on, to the end. Returns how many.
size_t joins_collect(converter *state, size_t first, ir_label target);
// Which lanes of `outer` are in any of the exit edges; and the values of them all as one.
ir_value joins_lanes_of(converter *state, const exit_edge *group, size_t count, uint32_t outer);
ir_value *joins_merge(converter *state, const exit_edge *group, size_t count);

// loops.c
void loops_convert(converter *state, ir_label loop);
// Once the graph is whole: a loop phi need not keep its value for the lanes that leave, if nothing
// after the loop has turned out to read it.
void loops_forget_unread_values(ir_graph *graph);
