// The whole mechanism of dispatch.
//
// A handler is a function that ends by jumping to the next one, with the accumulator as its vector
// arguments. Where the compiler cannot promise that the call is a jump, the same bodies return to a
// loop instead, and the accumulator is in memory.
#pragma once

#include "base/vector.h"
#include "interp/exec/machine.h"

#if defined(SHALE_SANITIZED) || !defined(__OPTIMIZE__)
#undef SHALE_TAIL_CALLS
#endif

// The vectors of the accumulator that travel as arguments; no ABI has more than eight.
#if !defined(SHALE_TAIL_CALLS)
#define HELD_VECTORS 0
#define EACH_HELD(f)
#elif VECTOR_LANES == 16
#define HELD_VECTORS 4
#define EACH_HELD(f) f(0) f(1) f(2) f(3)
#else
#define HELD_VECTORS 8
#define EACH_HELD(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
#endif

#define UNUSED __attribute__((unused))
#define HELD_PARAMETER(i) , UNUSED vi32 held##i
#define HELD_AS_IT_CAME(i) , held##i
#define HELD_FROM_ARRAY(i) , held[1 + i]
#define HELD_AS_ZERO(i) , vi32_splat(0)

#define HANDLER_PARAMETERS \
    UNUSED const cell *pc, char *registers, UNUSED handler_address next EACH_HELD(HELD_PARAMETER)
typedef void handler(HANDLER_PARAMETERS);
#define HANDLER(name) static void name(HANDLER_PARAMETERS)

#if defined(__clang__)
#define MUST_TAIL __attribute__((musttail))
#else
#define MUST_TAIL
#endif

// `accumulator` is one of the three HELD_ macros above.
#if defined(SHALE_TAIL_CALLS)
#define GO_TO(cells, address, accumulator)                    \
    MUST_TAIL return ((handler *)(address))(cells, registers, \
                                            (cells)->handler EACH_HELD(accumulator))
#else
#define GO_TO(cells, address, accumulator)                               \
    do {                                                                 \
        machine_of(registers)->resume = (code_position){cells, address}; \
        machine_of(registers)->goes_on = true;                           \
        return;                                                          \
    } while (0)
#endif
#define GO_ON(size, accumulator) GO_TO(pc + (size), next, accumulator)

#define SLOT(index) ((size_t)((const uint16_t *)(pc + 1))[index])
#define REGISTER(index) (registers + SLOT_BYTES * SLOT(index))

// Entry 0 of the array only keeps it from being empty.
#define OPEN_ACCUMULATOR \
    UNUSED vi32 held[1 + HELD_VECTORS] = {vi32_splat(0) EACH_HELD(HELD_AS_IT_CAME)}
#define ACCUMULATOR(i) \
    (*((i) < HELD_VECTORS ? &held[1 + (i)] : &VI32(&machine_of(registers)->accumulator)[i]))

// An operand is opened once, by its place, and then read a vector at a time.
#define OPEN__(name, index)
#define OPEN_A(name, index)
#define OPEN_V(name, index) const vi32 *name = (const vi32 *)REGISTER(index)
#define OPEN_S(name, index) const vi32 name = vi32_splat(*(const int32_t *)REGISTER(index))
#define READ__(name, i) vi32_splat(0)
#define READ_A(name, i) ACCUMULATOR(i)
#define READ_V(name, i) name[i]
#define READ_S(name, i) name
