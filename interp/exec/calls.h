// Instructions that are ordinary functions, from registers to registers.
#pragma once

#include "interp/exec/machine.h"
#include "math/math.h"

typedef struct call_operand {
    uint32_t offset; // 0 if it is absent, which reads as zero
    uint32_t step;   // 1 for a vector, 0 for a scalar
} call_operand;

enum local_operand { LOCAL_INDEX, LOCAL_MASK, LOCAL_VALUE };

typedef struct call call;
typedef void call_function(const call *site, machine *vm);

struct call {
    call_function *run;
    call_function *run_unlogged; // of a store that may be logged
    ir_head head;
    image_use image;
    uint32_t image_arguments; // a bit for each that is present
    math_kernel *math;
    const struct probe *probe;
    // A pick's choices, if they are constant and its index is a vector. It is at least a vector
    // long.
    const uint32_t *table;
    uint32_t lane_count;                  // 1 if the results are scalars
    uint32_t results[TRACE_RESULT_COUNT]; // offsets; 0 if unused. None is also an operand.
    uint32_t operand_count;
    call_operand operands[]; // as kinds.def lists them
};

static inline lanes *call_vector(const call *site, machine *vm, uint32_t operand) {
    return (lanes *)(vm->registers + site->operands[operand].offset);
}

static inline uint32_t call_word(const call *site, const machine *vm, uint32_t operand,
                                 uint32_t lane) {
    call_operand from = site->operands[operand];
    return ((const uint32_t *)(vm->registers + from.offset))[lane * from.step];
}

// The 64 bits of this operand and the next.
static inline uint64_t call_pair(const call *site, const machine *vm, uint32_t operand,
                                 uint32_t lane) {
    return call_word(site, vm, operand, lane) | (uint64_t)call_word(site, vm, operand + 1, lane)
                                                    << 32;
}

static inline uint32_t *call_result(const call *site, machine *vm, uint32_t index) {
    return (uint32_t *)(vm->registers + site->results[index]);
}

static inline void call_return_pair(const call *site, machine *vm, uint32_t lane, uint64_t value) {
    for (uint32_t half = 0; half < 2; half++)
        if (site->results[half])
            call_result(site, vm, half)[lane] = (uint32_t)(value >> 32 * half);
}

static inline const descriptor *descriptor_at(const machine *vm, uint32_t binding,
                                              uint32_t element) {
    static const descriptor nothing = {0};
    descriptor_array array = vm->bindings[binding];
    return element < array.count ? &array.items[element] : &nothing;
}

// Where a word of a lane's load, store or atomic goes; NULL if that is out of range.
static inline char *call_address(const call *site, const machine *vm, uint32_t lane,
                                 uint32_t word) {
    const descriptor *buffer =
        descriptor_at(vm, site->head.binding, call_word(site, vm, ADDRESS_ELEMENT, lane));
    uint64_t offset =
        (uint64_t)site->head.offset + 4 * word + call_word(site, vm, ADDRESS_DYNAMIC, lane);
    return offset + site->head.bytes <= buffer->size ? (char *)buffer->bytes + offset : NULL;
}

// The function for each ir_kind that is a call, and then for the special cases of IR_MATH.
enum { CALL_SINE_AND_COSINE = IR_KIND_COUNT, CALL_POWER_BY_TABLES, CALL_KIND_COUNT };
typedef call_function *const call_table[CALL_KIND_COUNT];
DECLARE_PER_ISA(call_table, calls_by_kind);
