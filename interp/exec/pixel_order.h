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

// A batch runs in parts: before its first turn, in that, before its second, and so on. Only the
// turns can tell the order of invocations, and no access in one meets any in another. After the
// last turn come the rest of the shader, and then what checks must do in the order of the merge.
enum { MOST_TURNS = 4 };

static inline uint32_t part_before_turn(uint32_t turn) {
    return 2 * turn;
}

static inline uint32_t part_in_turn(uint32_t turn) {
    return 2 * turn + 1;
}

// All this holds if no two bindings have the same memory.
typedef struct pixel_order {
    // Subgroups that follow each other may share a batch, since lanes ascend in an instruction and
    // no two instructions meet.
    bool shares_batches;
    // Only invocations of one pixel meet, provided that a row, if it has pixels, is long enough.
    bool stays_in_pixel;
    row_length row;
    uint32_t turn_count;                    // at least 1
    uint32_t part_ends[2 * MOST_TURNS + 2]; // in cells from the entry
    bool pauses_for_merge;                  // if not, the last part is empty
} pixel_order;

const pixel_order *program_pixel_order(const program *shader);

// Roughly, of all that one machine's batch touches.
size_t program_batch_bytes(const program *shader);

// How many a thread may have under way at once. Each machine of those must follow another.
uint32_t program_most_batches(const program *shader);
void machine_follow(machine *vm, const machine *earlier);

// machine_run, up to the end of a part. The first starts the batch.
shale_status machine_run_part(machine *vm, uint32_t part, shale_error *error);
