// A run as a graph of x86 instructions on one vector of lanes, and the steps that make it code.
#pragma once

#include "interp/exec/native/runs.h"
#include "interp/exec/native/x86.h"

typedef enum flow_kind {
    FLOW_NONE,
    FLOW_VECTOR, // what a register of the machine holds when the run starts
    FLOW_SCALAR,
    FLOW_CONSTANT,
    FLOW_INSTRUCTION,
    FLOW_LOAD,        // of one word of a buffer, with its operand as the dynamic offset
    FLOW_SHARED_LOAD, // from its operand's first lane on, with its immediate as the stride
    FLOW_STORE,       // of its operand
    FLOW_SCALAR_STORE,
} flow_kind;

enum { FLOW_OPERANDS = 3 };

// Each instruction is written for this many vectors of lanes, which hide each other's latency.
enum { VECTORS_AT_A_TIME = 2 };

// It has no padding, so it can be hashed as bytes.
typedef struct flow_node {
    union {
        int64_t offset; // of a register
        uint64_t bits;  // of a constant, for each pair of lanes
        struct {
            uint32_t binding, offset;
        } word;
    };
    uint32_t operands[FLOW_OPERANDS]; // 0 for none; earlier nodes
    uint8_t kind, instruction, immediate;
    bool varies; // between the vectors of a batch
} flow_node;

typedef ARRAY(uint32_t) node_list;

typedef struct flow {
    arena *memory;
    ARRAY(flow_node) nodes; // entry 0 is unused
    map numbers;
    bool loads_shared;
    uint32_t shared_binding;
    // The stores, and the nodes that they need. What does not vary comes before the loop over the
    // batch, but is stored after it.
    node_list before, loop, after;
} flow;

// Returns the number of an equal node, after adding one if there is none.
uint32_t flow_add(flow *graph, flow_node node);
// The leaf whose register a store overwrites; 0 if the run does not read it.
uint32_t flow_overwritten(const flow *graph, const flow_node *store);

// `constants` has an entry for each scalar register, which is NULL unless it never changes.
// The graph goes on with the run `then`, unless that is NULL.
void flow_translate(flow *graph, const program *shader, const straight_run *run,
                    const straight_run *then, const constant_register *const *constants);
void flow_order(flow *graph);
// Returns how many spill slots the code needs.
uint32_t flow_emit(const flow *graph, x86_code *code);

static inline bool flow_is_leaf(const flow_node *node) {
    return node->kind < FLOW_INSTRUCTION;
}

static inline bool flow_is_store(const flow_node *node) {
    return node->kind >= FLOW_STORE;
}

// A run treats the accumulator as one more register, which lies before the others.
enum {
    ACCUMULATOR_OFFSET = (int)offsetof(machine, accumulator) - (int)offsetof(machine, registers)
};
