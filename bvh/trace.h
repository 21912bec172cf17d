// Tracing a batch of rays.
//
// A ray's intersections have one order, which docs/numerics.md states, and a trace finds the first
// after a given one. So a query needs no state but the last that it was shown, and nothing that it
// is shown depends on the tree.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "bvh/bvh.h"

// Below the first depth a build halves its ranges, so that no tree is deeper than the second.
enum { BVH_CHOSEN_DEPTH = 24, BVH_MOST_DEPTH = BVH_CHOSEN_DEPTH + 32 };

// SPIR-V's ray flags, as far as they choose among intersections.
enum {
    RAY_OPAQUE = 0x1,
    RAY_NOT_OPAQUE = 0x2,
    RAY_CULLS_BACK = 0x10,
    RAY_CULLS_FRONT = 0x20,
    RAY_CULLS_OPAQUE = 0x40,
    RAY_CULLS_NON_OPAQUE = 0x80,
    RAY_SKIPS_TRIANGLES = 0x100,
    RAY_SKIPS_BOXES = 0x200,
};

// An intersection. The words of its key give its place in the order.
enum hit_word {
    HIT_T,
    HIT_INSTANCE,
    HIT_GEOMETRY,
    HIT_PRIMITIVE,
    HIT_KEY_WORDS,
    HIT_U = HIT_KEY_WORDS,
    HIT_V,
    HIT_IS_FRONT, // this and the next are masks
    HIT_IS_OPAQUE,
    HIT_WORDS
};

enum ray_word {
    RAY_STRUCTURE, // an address
    RAY_FLAGS = RAY_STRUCTURE + 2,
    RAY_MASK,
    RAY_ORIGIN,
    RAY_T_MIN = RAY_ORIGIN + 3,
    RAY_DIRECTION,
    RAY_T_MAX = RAY_DIRECTION + 3,
    RAY_AFTER, // a key; one with a negative t comes before all
    RAY_WORDS = RAY_AFTER + HIT_KEY_WORDS
};

// The last two are candidates, on which a shader decides.
typedef enum trace_outcome {
    TRACE_MISS,
    TRACE_OPAQUE_TRIANGLE,
    TRACE_NON_OPAQUE_TRIANGLE,
    TRACE_BOX
} trace_outcome;

enum trace_word {
    TRACE_OUTCOME,
    TRACE_AFTER, // a candidate's key, for the next trace; otherwise zeros
    TRACE_HIT = TRACE_AFTER + HIT_KEY_WORDS,
    TRACE_WORDS = TRACE_HIT + HIT_WORDS
};

typedef struct intersection {
    uint32_t outcome, hit[HIT_WORDS];
} intersection;

enum { MOST_AHEAD = 64 };

// A walk from the root for each of a ray's many candidates would be slow. So a trace that goes on
// from one finds several, and its lane keeps them for the traces that should follow.
typedef struct lookahead {
    uint32_t ray[RAY_WORDS]; // that the next of those would have
    uint32_t room;           // that the last walk had; 0 if nothing is kept
    uint32_t next, count;
    bool has_all; // that are left along the ray
    intersection found[MOST_AHEAD];
} lookahead;

// Only lanes whose bit is set in `active` are traced and written. A result that is not wanted is
// NULL. Where all of TRACE_HIT's are, as for a shadow, any opaque triangle may end the search.
// `ahead` has an item for each lane, which starts as zeros, or is NULL; it changes no result. No
// structure may change between a ray's first candidate and its last.
typedef void trace_function(bvh_space space, uint64_t active, const lanes *const rays[RAY_WORDS],
                            lanes *const results[TRACE_WORDS], lookahead *ahead);

// From a kernel, use KERNEL_NAME(bvh_trace).
DECLARE_PER_ISA(trace_function, bvh_trace);
