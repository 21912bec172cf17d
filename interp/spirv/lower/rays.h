// Ray queries. An acceleration structure is its device address, and a query is a variable of
// ordinary words, so either goes wherever other values do.
#pragma once

#include "bvh/trace.h"
#include "interp/spirv/lower/pointers.h"

typedef enum query_phase { QUERY_UNSTARTED, QUERY_SEARCHING, QUERY_ENDED } query_phase;

// It starts with a trace's ray_words, whose RAY_T_MAX falls as hits are generated. Each of its two
// intersections is hit_words and then a kind, which is 0 for none.
enum { INTERSECTION_KIND = HIT_WORDS, INTERSECTION_WORDS };
enum query_word {
    QUERY_PHASE = RAY_WORDS,
    QUERY_CANDIDATE,                                        // its kind is a trace_outcome
    QUERY_COMMITTED = QUERY_CANDIDATE + INTERSECTION_WORDS, // its kind is SPIR-V's
    QUERY_WORDS = QUERY_COMMITTED + INTERSECTION_WORDS
};
_Static_assert((int)QUERY_WORDS == SPIRV_RAY_QUERY_WORDS, "types.c gives a query its size");

// Operands of OpRayQueryInitializeKHR.
enum { STRUCTURE_AT = 2, FLAGS_AT, MASK_AT, ORIGIN_AT, T_MIN_AT, DIRECTION_AT, T_MAX_AT };

bool lower_ray_query(lowering *state); // as the families of lowering.h

// The rest take the current instruction's query. This gives NULL if it has none.
const pointer *lower_query(lowering *state);
ir_value lower_query_word(lowering *state, uint32_t word);
ir_value lower_query_has(lowering *state, uint32_t word, uint32_t wanted);
// Whether a hit may be generated at the t that is operand 2.
ir_value lower_query_admits(lowering *state);
// The first word of the intersection that the instruction asks about, or 0 if it asks about none.
uint32_t lower_query_intersection(lowering *state);
