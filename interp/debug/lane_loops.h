// The loops over a batch that checks on memory spend their time in, for each instruction set.
//
// The arrays need no alignment. A "row" is a vector of lanes whose places are neighbouring words.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"

// A "who" is an invocation's name in one number, whose top bits are seldom needed.
typedef struct who_layout {
    uint32_t y, z, primitive; // where each part begins; x is at the bottom
} who_layout;

// The places of some lanes, from that of the first.
typedef struct place_steps {
    uint32_t steps[BATCH_LANES];
    uint64_t mask;
    int32_t least, greatest;
} place_steps;

// One word of each lane's access, in a memory of `size` bytes.
typedef struct word_places {
    const uint32_t *places;
    uint32_t offset, size;
} word_places;

// For each lane, the bits that were set, and clear, in any place that it has written.
typedef struct written_places {
    uint32_t ones[BATCH_LANES], zeros[BATCH_LANES];
} written_places;

// A stamp of phase_ledger.c is an event's number, then this bit, then a lane.
enum { STAMP_BY_SEVERAL = BATCH_LANES, STAMP_EVENT_SHIFT = 7 };

// An access while it leaves its stamps.
typedef struct stamping {
    word_places words;
    const uint32_t *values;          // that it writes; NULL if it reads
    uint32_t *writes, *reads, *held; // for each word: two stamps, and what was written
    uint32_t oldest;                 // the least stamp that is not forgotten
    uint32_t oldest_own;             // from this one on, they are its batch's
    uint32_t present;                // the stamp of lane 0
    bool is_stamped;
} stamping;

// Whether a stamp is forgotten or the lane's own: for scalars, or vectors.
#define STAMP_IS_HARMLESS(access, stamp, lane) \
    (((stamp) < (access).oldest) |             \
     (((stamp) >= (access).oldest_own) & ((stamp) % (1 << STAMP_EVENT_SHIFT) == (lane))))

typedef struct lane_loops {
    // If `step` is 0, every lane gets the one word.
    void (*copy)(uint32_t *to, const uint32_t *from, uint32_t step);
    uint64_t (*nonzero)(const uint32_t *words);
    // Lanes that are `distance` or more from the lane before, but for the first of every four.
    uint64_t (*leaps)(const uint32_t *places, uint32_t distance);

    // The ids are x, y, z and the primitive.
    void (*make_whos)(uint64_t *whos, const uint32_t *ids[4], const who_layout *layout);
    bool (*has_who_steps)(const uint64_t *whos, uint64_t least, const uint64_t *steps);
    void (*find_steps)(place_steps *found, const uint32_t *places, uint64_t mask);
    bool (*has_steps)(const place_steps *known, const uint32_t *places);

    void (*add_places)(written_places *known, word_places words, uint64_t mask, bool are_first);
    uint64_t (*may_have_places)(const written_places *known, word_places words);

    // These two go through rows in order. They return the lanes from the first other vector on.
    // The first also stops at a stamp that is not harmless. The second zeroes tags, and takes those
    // that were not zero from the count `tagged`.
    uint64_t (*stamp_rows)(stamping *access, uint64_t mask);
    uint64_t (*clear_rows)(word_places words, uint64_t mask, uint32_t *tags, uint32_t *tagged);
} lane_loops;

DECLARE_PER_ISA(const lane_loops, debug_lane_loops);
