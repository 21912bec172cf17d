// The one way from lowering and from a running shader into debug/, which builds on both.
#pragma once

#include "interp/ir/builder.h"

struct call;
struct lowering;
struct machine;
struct probe;
struct program_desc;

// When a probe must run, in a shader whose batches take turns (exec/turns.h).
typedef struct probe_timing {
    enum {
        ANY_TIME,
        WITH_ITS_ACCESS, // in the turn, if the access before it is
        WITH_THE_MERGE,  // in the order in which fragments reach their targets
        WITHOUT_PAUSES,  // in a batch that nothing overtakes
    } when;
    uint32_t binding; // of the access
} probe_timing;

// The most that a thread may have under way in a program with probes. A workgroup has no more.
enum { MOST_PROBED_LANES = 1024 };

typedef struct debug_hooks {
    // Once the globals and the stage's variables have their places. It sets `state->debug` only if
    // there is something to check, trace or print, and the next three are called only then.
    void (*begin)(struct lowering *state, const struct program_desc *desc);
    // Around each instruction in a block; a terminator has only the first. The second takes what
    // the first returned.
    ir_value (*before)(struct lowering *state);
    void (*after)(struct lowering *state, ir_value first_made);
    // After the entry point's function, outside every construct.
    void (*end)(struct lowering *state);

    // Runs a probe for the lanes of `mask`, which are some. Its result starts as zeros.
    void (*run_probe)(const struct call *site, struct machine *vm, uint64_t mask);
    // For a program with probes: when a machine is bound, before its prologue.
    void (*bind)(struct machine *vm);
    probe_timing (*timing_of)(const struct probe *site);
    size_t batch_bytes; // that probes keep in each machine
} debug_hooks;

// Only creation.c names this, and hands it to the others.
extern const debug_hooks probe_hooks;
