// The insides of programs and machines.
#pragma once

#include "base/turn.h"
#include "interp/exec/bytecode.h"
#include "interp/exec/pixel_order.h"
#include "interp/hooks.h"
#include "interp/ir/code.h"
#include "interp/program.h"

#include <stdatomic.h>

typedef struct constant_register {
    uint32_t offset, bits;
} constant_register;

typedef struct native_code native_code;

struct program {
    arena memory;
    program_info info;
    const control_kernels *kernels;
    const debug_hooks *hooks;
    code_position prologue, entry;
    native_code *native; // NULL if it will always be interpreted
    uint32_t register_bytes, local_words;
    const constant_register *constants;
    uint32_t constant_count;
    uint32_t lane_offset;    // of SYSTEM_LANE; 0 if it is not read
    bool one_wave_at_a_time; // in a workgroup
    bool is_compute, is_fragment, has_atomics, has_loops, poisons;
    // From the entry to the end of a workgroup's turn; 0 unless its batches pause (turns.h).
    uint32_t turn_cells;
    // If its last stores may be logged (store_log.h): the shorter turn, and the words of a lane.
    uint32_t logging_turn_cells, logged_words;
    pixel_order order;
    uint64_t max_loops;
    const _Atomic bool *stop;
};

typedef struct loop_site {
    source_location location;
    uint32_t depth;
    bool never_ends;
} loop_site;

// Counts each lane's loop iterations, and what it has run. While the mask stays the same, only
// `streak` grows in place of `iterations`.
typedef struct iteration_counter {
    _Alignas(CACHE_LINE) uint64_t costs[BATCH_LANES]; // not in the order of lanes
    uint64_t mask;
    uint64_t streak;
    uint64_t most; // of `iterations`
    uint64_t iterations[BATCH_LANES];
    uint64_t highest_cost; // as of the last look,
    int64_t looked_at;     // when the machine's `free_cost` was this
    const loop_site *suspect;
    uint64_t borrowed; // allowances of other batches,
    uint64_t jobs;     // and the queue's count when it took the last
} iteration_counter;

// The signs that a workgroup is working through a queue.
typedef struct job_queue {
    uint64_t jobs;          // atomics whose results it read
    uint64_t other_batches; // in the dispatch
} job_queue;

// An addition to a counter that waits for its turn. Only the sum of the batch is made then.
typedef struct counter_claim {
    bool stands;       // in place of the atomic that the batch paused at
    uint32_t *counter; // NULL if no lane reaches it
    uint32_t amount;   // after the turn, what the counter held
    lanes *results;    // which lack that until the batch goes on; may be NULL
} counter_claim;

typedef struct buffer_range {
    char *bytes;
    uint64_t size;
} buffer_range;

struct machine {
    const program *shader;
    const descriptor_array *bindings;
    buffer_range *buffers; // the first descriptor of each binding
    lanes *locals;
    struct probed_batch *probed; // only if the program has probes
    code_position resume;        // where to go on; its `cells` are NULL once the batch has ended
    int64_t free_iterations;     // that the batch may take before machine_count_iteration is called
    uint64_t uncounted_iterations; // that it may take after those, before the counter starts
    int64_t free_cost;             // that the batch may run up before each lane pays for itself
    bool goes_on;                  // to `resume` at once, where handlers return to a loop
    bool endless;                  // a limit on loops is passed
    job_queue *queue;              // only in a dispatch with loops, whose atomics show its order
    uint64_t rubbish;              // the last that poisoned it
    // For a compute shader that waits, by an atomic or by polling, until earlier workgroups end.
    const turnstile *ended_groups;
    uint64_t earlier_groups;      // those of the earlier tasks
    const struct call *paused_at; // the atomic that it has yet to make, in its turn
    uint32_t turn_cells;          // its program's, or the shorter one
    const cell *entry;            // of the copy of the code that it runs
    struct store_log *log;        // NULL if its stores are made at once
    uint32_t first_lane;          // among those that its thread has under way
    counter_claim claim;
    bool is_at_barrier;
    bool is_on_only_thread;
    thread_memory *thread;        // may be NULL
    struct tally *pending_sums;   // of its worker, in a dispatch
    struct lookahead *rays_ahead; // for each lane; NULL until a query may go past a candidate
    iteration_counter counter;
    lanes charged_lanes; // the mask of the skip region that is being entered, once lanes pay
    lanes accumulator;   // the part that the processor's registers do not hold
    // Offset 0 is a scalar zero, which stands for any absent operand.
    _Alignas(CACHE_LINE) char registers[];
};

// From the first register.
static inline uint32_t locals_offset(const program *shader) {
    return (uint32_t)round_up(shader->register_bytes, CACHE_LINE);
}

static inline machine *machine_of(char *registers) {
    return (machine *)(registers - offsetof(machine, registers));
}

// machine_run in two parts, for barriers: continuing stops at the next one, or at the end.
void machine_start(machine *vm);
shale_status machine_continue(machine *vm, shale_error *error);

static inline bool machine_must_stop(const machine *vm) {
    return vm->shader->stop && *vm->shader->stop;
}

// NULL if there is no memory for one.
struct block_memo *machine_memo(machine *vm);

// loop_limit.c
void machine_reset_loop_limit(machine *vm);
shale_status machine_report_endless_loop(const machine *vm, shale_error *error);
// Returns false if the batch must end: it is cancelled, or it has passed a limit on loops,
// which marks the machine.
bool machine_count_iteration(machine *vm, uint64_t mask, const loop_site *loop);
