// How a pixel shader's effects can keep their order, with more than one subgroup at a time.
#pragma once

#include "interp/program.h"

// The length of a row of records in a buffer: `pixels`, times a uniform if it has one.
typedef struct row_length {
    uint32_t pixels;
    bool has_uniform;
    binding_point point;
    uint32_t offset;
} row_length;

// All this holds if no two bindings have the same memory.
typedef struct pixel_order {
    // Subgroups that follow each other may share a batch, since lanes ascend in an instruction and
    // no two instructions meet.
    bool shares_batches;
    // Only invocations of one pixel meet, provided that a row, if it has pixels, is long enough.
    bool stays_in_pixel;
    row_length row;
    bool pauses_for_merge; // a batch may have an AT_MERGE part
} pixel_order;

const pixel_order *program_pixel_order(const program *shader);

// Roughly, of all that one machine's batch touches.
size_t program_batch_bytes(const program *shader);

// How many a thread may have under way at once. Each machine of those must follow another.
uint32_t program_most_batches(const program *shader);
void machine_follow(machine *vm, const machine *earlier);

// machine_run in parts. The second can tell the order of invocations, and the last, which only
// checks have, the order of fragments on their targets.
typedef enum batch_part { BEFORE_TURN, IN_TURN, AFTER_TURN, AT_MERGE } batch_part;
shale_status machine_run_part(machine *vm, batch_part part, shale_error *error);
