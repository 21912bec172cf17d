// Writes x86 machine code: vector instructions for AVX2 or AVX-512, and the frame of a handler.
#pragma once

#include "base/array.h"
#include "base/isa.h"
#include "base/map.h"

typedef enum x86_instruction {
#define X86_INSTRUCTION(name, ...) X86_##name,
#include "interp/exec/native/x86.def"
#undef X86_INSTRUCTION
    X86_INSTRUCTION_COUNT
} x86_instruction;

// Operands are called a, b and c. The one that may be in memory is b, or a if it is alone.
enum {
    X86_COMMUTES = 1 << 0,               // in a and b
    X86_IMMEDIATE = 1 << 1,              // a byte follows
    X86_COMPARES = 1 << 2,               // AVX-512 puts the result in a mask register
    X86_OVERWRITES = 1 << 3,             // the result takes c's register
    X86_BLENDS = 1 << 4,                 // AVX-512 has ternary logic instead, which overwrites c
    X86_REVERSED = 1 << 5,               // the result has the field that may name memory
    X86_WIDE = 1 << 6,                   // sets W in AVX-512
    X86_ALWAYS_WIDE = X86_WIDE | 1 << 7, // and in AVX2
    X86_ONE_WORD = 1 << 8,               // it names only the first word of its register
    X86_NARROWS = 1 << 9,                // AVX2 lacks it, and packs and permutes instead
    X86_ON_DOUBLES = X86_WIDE | 1 << 10,
    X86_INTEGER = 1 << 11, // its result takes a cycle longer to reach an instruction on floats
    // A shift by its immediate has this number where others name their result.
    X86_SHIFT_UNIT = 1 << 12,
    X86_SHIFTS_RIGHT = 2 * X86_SHIFT_UNIT,
    X86_SHIFTS_SIGN = 4 * X86_SHIFT_UNIT,
    X86_SHIFTS_LEFT = 6 * X86_SHIFT_UNIT,
    X86_SHIFTS = 7 * X86_SHIFT_UNIT,
};

typedef struct x86_info {
    uint8_t operand_count, prefix, latency;
    uint16_t properties;
    uint32_t opcode;
} x86_info;

extern const x86_info x86_infos[X86_INSTRUCTION_COUNT];

typedef enum x86_place_kind {
    X86_NOWHERE,
    X86_REGISTER,
    X86_LANES,    // at an offset in the machine's registers, from the lanes that the loop is at
    X86_SCALAR,   // one word at an offset there, which only a load or a store can name
    X86_STACK,    // the spill slot with this number
    X86_ROW,      // at an offset in the chosen buffer, from a row of lanes' words
    X86_CONSTANT, // the constant with this number
} x86_place_kind;

typedef struct x86_place {
    x86_place_kind kind;
    int32_t at;
} x86_place;

// The constants lie before the code, last first, each filling a vector.
typedef struct x86_code {
    arena *memory;
    isa set;
    ARRAY(uint8_t) bytes;
    ARRAY(uint64_t) constants;
    map constant_numbers;
} x86_code;

static inline uint32_t x86_vector_bytes(isa set) {
    return set == ISA_AVX512 ? 64 : 32;
}

static inline uint32_t x86_register_count(isa set) {
    return set == ISA_AVX512 ? 32 : 16;
}

static inline bool x86_overwrites(isa set, x86_instruction instruction) {
    return x86_infos[instruction].properties &
           (X86_OVERWRITES | (set == ISA_AVX512 ? X86_BLENDS : 0));
}

x86_place x86_constant(x86_code *code, uint64_t bits);

typedef struct x86_operands {
    uint8_t result, a, c, immediate; // a is 0 if b is alone
    x86_place b;
} x86_operands;

void x86_compute(x86_code *code, x86_instruction instruction, x86_operands with);
void x86_load(x86_code *code, uint8_t to, x86_place from);
void x86_store(x86_code *code, x86_place to, uint8_t from);

// Fills a register with a word of the binding's first buffer, or with 0 if that is out of range.
void x86_load_word(x86_code *code, uint8_t to, uint32_t binding, uint8_t dynamic, uint32_t offset);

// In the loop, fills a register from the chosen buffer, at `offset` past the first lane of
// `dynamic`: with that word, or if there is a stride with it and the next ones.
void x86_choose_buffer(x86_code *code, uint32_t binding);
void x86_load_row(x86_code *code, uint8_t to, uint8_t dynamic, int32_t offset, bool has_stride);

// Each of these pairs passes on a position in the code. The frame holds the spill slots, and the
// loop takes `stride` bytes of each of the machine's registers at a time.
size_t x86_open_frame(x86_code *code);
void x86_close_frame(x86_code *code, size_t frame, uint32_t spill_slots);
size_t x86_begin_loop(x86_code *code);
void x86_end_loop(x86_code *code, size_t loop, uint32_t stride);

// Between the first `count` vector registers and that many at an offset in the machine's registers.
void x86_move_accumulator(x86_code *code, int32_t offset, uint32_t count, bool saves);

// Ends a handler. Its last instruction was `last` cells on, and the next is `size` cells on.
void x86_go_on(x86_code *code, int64_t last, int64_t size);

// Takes an iteration and its cost from the machine's free ones, and jumps to `paid`. If there are
// too few, it leaves them and jumps to `unpaid`.
void x86_pay_for_iteration(x86_code *code, uint32_t cost, size_t paid, size_t unpaid);
