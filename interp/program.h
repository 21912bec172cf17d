// A shader made ready to run, and the machines that run it 64 lanes at a time.
//
// A program is immutable and may be shared. A machine is one thread's registers for it: bind it
// once for a draw, then for each batch fill the input registers, run it, and read the outputs.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "base/pool.h"
#include "interp/arguments.h"

#include <shale/debug.h>
#include <shale/reflect.h>
#include <shale/status.h>

typedef struct program program;
typedef struct machine machine;

// As `max_loops`: only a loop that can be seen never to end is an error.
#define NO_LOOP_LIMIT UINT64_MAX

typedef struct program_desc {
    const struct spirv_module *module; // need not outlive the program
    uint32_t entry;                    // an index into the module's entry points
    const shale_specialization *specializations;
    size_t specialization_count;
    uint32_t wave_size;
    isa isa;
    uint64_t max_loops;       // iterations that one invocation may take
    const _Atomic bool *stop; // may be NULL; once it is set, runs fail with SHALE_CANCELLED
    bool unoptimised;         // for tests of the optimiser
    bool interpreted;         // even when it is hot: it gets no native runs
    // For tests: each batch starts with rubbish in its registers and variables, and it is hot at
    // once.
    bool poisons;
    // May be NULL, and then printf does nothing. Any probes need a debug_command at BINDING_DEBUG.
    const shale_debug_desc *debug;
    uint64_t excuses; // SHALE_EXCUSE_ bits, as well as those in `debug`
    partial_bindings partial;
    uint64_t unfed_locations; // for checks: a bit for each input that the stage before lacks
    // Both may be NULL. An input that the caller will keep the same across each batch, such as
    // InstanceIndex, becomes a scalar, and so does all that is computed from it. An output that is
    // not wanted is dropped with the work that leads to it, unless feedback captures it.
    bool (*input_is_scalar)(void *context, port input);
    bool (*output_is_wanted)(void *context, port output);
    void *context;
} program_desc;

typedef struct port_register {
    port port;
    uint32_t offset; // in bytes from machine_registers(), of a `lanes`, or of one word if `scalar`
    bool scalar;     // only inputs, and only those that input_is_scalar chose
} port_register;

typedef struct program_info {
    shader_facts facts;
    // Only the inputs that are read. A run leaves them as they were. Outputs may share a register,
    // with each other or with an input, so they are only to be read.
    const port_register *inputs, *outputs;
    uint32_t input_count, output_count;
    uint32_t active_offset; // of the input mask of lanes to run, helper lanes included; not empty
    const binding_point *bindings;
    uint32_t binding_count;
    uint32_t cost; // roughly, in simple operations for a batch
} program_info;

shale_status program_create(const program_desc *desc, program **created, shale_error *error);
void program_destroy(program *shader);
const program_info *program_describe(const program *shader);

// Returns NULL if memory runs out. All calls on a machine need FLOAT_MODE_FLUSH, as in a pool task.
machine *machine_create(const program *shader);
void machine_destroy(machine *vm);

// What the machines of one thread share, to run faster. A zeroed one is empty, and they fill it.
typedef struct thread_memory {
    struct block_memo *memo;
    struct tally *pending_sums;
    struct power_tables *powers;
} thread_memory;

void machine_join_thread(machine *vm, thread_memory *thread);
void thread_memory_free(thread_memory *thread);
char *machine_registers(machine *vm);

// `bindings` has an entry for each of program_info's, and must last until the next bind. This
// also does the work that depends only on constants and uniforms, so bind again if those change.
void machine_bind(machine *vm, const descriptor_array *bindings);

// Fails, naming the line, if an invocation passes the loop limit.
shale_status machine_run(machine *vm, shale_error *error);

// Runs compute shaders' workgroups, and keeps the machines of the latest for their next dispatch.
typedef struct dispatcher dispatcher;

typedef struct dispatch_desc {
    const program *shader;
    uint64_t serial; // names the shader: not 0, and never given to another
    const shader_arguments *arguments;
    uint32_t groups[3], first_group[3];
} dispatch_desc;

// Returns NULL if memory runs out. The pool must outlive it.
dispatcher *dispatcher_create(pool *threads);
void dispatcher_destroy(dispatcher *compute);
shale_status dispatcher_run(dispatcher *compute, const dispatch_desc *desc, shale_error *error);
