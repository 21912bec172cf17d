// What each access to a buffer or an image can reach, and so whether two invocations can meet
// there. Different bindings are taken to be different memory.
#pragma once

#include "interp/exec/assembler.h"

// A multiple of a value, or of the product of two.
typedef struct address_term {
    ir_value value, factor;
    uint32_t scale;
} address_term;

// Some accesses stay within a record of their own: one for each result of a counter, or each pixel.
typedef enum record_owner { OWNED_BY_NONE, OWNED_BY_TICKET, OWNED_BY_PIXEL } record_owner;

typedef struct footprint {
    const step *at;
    // Of the outermost loop around it. Otherwise `at`, but the last is past its probes.
    const step *first, *last;
    uint32_t binding;
    bool writes, is_atomic;
    uint64_t low, high; // the offsets that it can reach, without `high`
    ir_value dynamic;   // its offset, but for a constant
    uint32_t step;      // of which that is a multiple
    uint32_t bytes;

    record_owner owner;
    const ir_node *counter;
    address_term row;  // the bytes from one row of pixels to the next; none in an image
    address_term base; // where the records start; the same for the whole draw or dispatch
    uint32_t scale;    // bytes for each ticket or pixel
    uint32_t room;     // bytes that the owner has
    int64_t start;     // of the access, in its record
} footprint;

typedef struct footprints {
    const footprint *items;
    size_t count;
} footprints;

// In the order of the steps. It leaves out workgroup memory, and what nothing could write.
footprints find_footprints(const assembler *owner, const debug_hooks *hooks);

// ANY_TIME if the step is no probe.
probe_timing timing_of_step(const ir_graph *graph, const step *at, const debug_hooks *hooks);

// Whether two invocations could tell which of them made its access first. The accesses may be one.
bool footprints_meet(const footprint *a, const footprint *b);

// Whether a batch makes it as if one lane after another. A loop does not, nor do stores of several
// words that may overlap in part.
static inline bool footprint_keeps_lane_order(const footprint *access) {
    return access->first == access->at &&
           (access->is_atomic || !access->dynamic || access->bytes <= MAX(access->step, 4));
}

// Of two that meet: whether only invocations of one pixel can, if rows are as long as the picture.
bool footprints_meet_within_pixel(const footprint *a, const footprint *b);
