// Mutates SPIR-V by the word and the instruction, so that the module still divides into
// instructions and its ids mostly name something.
#include "base/spirv_header.h"
#include "fuzz/fuzzer/mutate.h"

#include <spirv/unified1/spirv.h>

enum { WORD = sizeof(uint32_t), BOUND_AT = SPIRV_BOUND_WORD * WORD, MOST_INSTRUCTIONS = 4 };

static uint32_t word_at(const mutation *module, size_t offset) {
    uint32_t word = 0;
    if (offset + WORD <= module->size)
        memcpy(&word, module->bytes + offset, WORD);
    return word;
}

static void set_word(mutation *change, size_t offset, uint32_t word) {
    if (offset + WORD <= change->size)
        memcpy(change->bytes + offset, &word, WORD);
}

// Is empty past the end.
static span instruction_at(const mutation *module, size_t start) {
    size_t size = MAX(word_at(module, start) >> SpvWordCountShift, 1) * (size_t)WORD;
    return (span){start, MIN(size, module->size - start)};
}

// With an opcode, only among those instructions.
static span pick_instruction(mutation *change, const mutation *module, SpvOp opcode) {
    span chosen = {module->size, 0};
    size_t seen = 0;
    for (span next = instruction_at(module, MIN((size_t)SPIRV_HEADER_WORDS * WORD, module->size));
         next.size; next = instruction_at(module, next.start + next.size))
        if ((!opcode || (word_at(module, next.start) & SpvOpCodeMask) == opcode) &&
            pick(change, ++seen) == 0)
            chosen = next;
    return chosen;
}

static span pick_any(mutation *change) {
    return pick_instruction(change, change, SpvOpNop);
}

static size_t pick_operand(mutation *change, span instruction) {
    return instruction.start + WORD * (1 + pick(change, MAX(instruction.size / WORD, 1) - 1));
}

static uint32_t new_value(mutation *change, uint32_t old) {
    static const uint32_t edges[] = {0,  1,  2,   3,    4,       8,       16,        31,       32,
                                     33, 64, 255, 1024, 1 << 16, 1 << 24, INT32_MAX, 1u << 31, ~0u};
    uint32_t choices[] = {
        PICK_FROM(change, edges),
        old + (uint32_t)pick(change, 9) - 4,
        old ^ 1u << pick(change, 32),
        (uint32_t)pick(change, 64),
        (uint32_t)pick(change, word_at(change, BOUND_AT)),
        word_at(change, pick_operand(change, pick_any(change))),
    };
    return PICK_FROM(change, choices);
}

static void change_operand(mutation *change) {
    size_t offset = pick_operand(change, pick_any(change));
    set_word(change, offset, new_value(change, word_at(change, offset)));
}

// The same operand of another such instruction is likely to be of the right kind.
static void borrow_operand(mutation *change) {
    span to = pick_any(change);
    span from = pick_instruction(change, change, word_at(change, to.start) & SpvOpCodeMask);
    size_t offset = pick_operand(change, to);
    set_word(change, offset, word_at(change, from.start + offset - to.start));
}

static void change_constant(mutation *change) {
    span constant = pick_instruction(change, change, SpvOpConstant);
    size_t last = constant.start + MAX(constant.size, WORD) - WORD;
    set_word(change, last, new_value(change, word_at(change, last)));
}

// Opcodes that are near each other mostly take the same operands.
static void change_opcode(mutation *change) {
    size_t start = pick_any(change).start;
    uint32_t first = word_at(change, start), opcode = first + (uint32_t)pick(change, 17) - 8;
    if (pick(change, 4) == 0)
        opcode = (uint32_t)pick(change, SpvOpPtrDiff + 1);
    set_word(change, start, (first & ~SpvOpCodeMask) | (opcode & SpvOpCodeMask));
}

static void change_length(mutation *change) {
    span old = pick_any(change);
    size_t before = change->size, offset = MIN(pick_operand(change, old), before);
    uint32_t added = new_value(change, word_at(change, offset));
    if (pick(change, 2) && offset + WORD <= old.start + old.size)
        splice(change, (span){offset, WORD}, "", 0);
    else
        splice(change, (span){old.start + old.size, 0}, &added, WORD);
    uint32_t words = (uint32_t)((old.size + change->size - before) / WORD);
    set_word(change, old.start,
             words << SpvWordCountShift | (word_at(change, old.start) & SpvOpCodeMask));
}

static span pick_instructions(mutation *change) {
    span run = pick_any(change);
    for (size_t more = pick(change, pick(change, MOST_INSTRUCTIONS + 1)); more > 0; more--)
        run.size += instruction_at(change, run.start + run.size).size;
    return run;
}

static void remove_instructions(mutation *change) {
    splice(change, pick_instructions(change), "", 0);
}

// A copy right after its original, with a fresh id where most instructions have their result.
static void repeat_instruction(mutation *change) {
    span original = pick_any(change);
    size_t end = original.start + original.size;
    splice(change, (span){end, 0}, change->bytes + original.start, original.size);
    uint32_t fresh = word_at(change, BOUND_AT);
    set_word(change, BOUND_AT, fresh + 1);
    set_word(change, end + WORD * MIN(original.size / WORD - 1, 2), fresh);
}

// An instruction of `other` takes the place of one of its length. It keeps the first two operands,
// which mostly give the type and the result, and as many more as chance decides.
void cross_spirv(mutation *change, const mutation *other) {
    enum { TRIES = 8 };
    span to = pick_any(change), from = {0};
    for (int tries = 0; tries < TRIES && from.size != to.size; tries++)
        from = pick_instruction(change, other, SpvOpNop);
    if (from.size != to.size) {
        splice(change, (span){to.start, 0}, other->bytes + from.start, from.size);
        return;
    }
    set_word(change, to.start, word_at(other, from.start));
    for (size_t offset = (size_t)WORD * (3 + pick(change, to.size / WORD)); offset < to.size;
         offset += WORD)
        set_word(change, to.start + offset, word_at(other, from.start + offset));
}

// Moves an instruction before the few that precede it.
static void rotate_instructions(mutation *change) {
    span run = pick_instructions(change), last = instruction_at(change, run.start + run.size);
    size_t before = change->size;
    splice(change, (span){run.start, 0}, change->bytes + last.start, last.size);
    if (change->size > before)
        splice(change, (span){last.start + last.size, last.size}, "", 0);
}

static void cross_with_itself(mutation *change) {
    cross_spirv(change, change);
}

static void mutate_any_byte(mutation *change) {
    mutate_bytes(change, (span){0, change->size});
}

void mutate_spirv(mutation *change) {
    static void (*const mutations[])(mutation *) = {
        change_operand,  change_operand,      change_operand,     borrow_operand,
        borrow_operand,  change_constant,     change_opcode,      change_opcode,
        change_length,   remove_instructions, repeat_instruction, rotate_instructions,
        change_constant, cross_with_itself,   mutate_any_byte,
    };
    PICK_FROM(change, mutations)(change);
}
