// Reading instructions without trusting them. Every accessor checks what it is asked for, and
// fails with the instruction and the reason, so the code above needs few checks of its own.
#pragma once

#include "interp/spirv/definitions.h"

typedef struct spirv_reader {
    const spirv_module *module;
    arena *memory;
    spirv_instruction at; // NULL where no instruction is to blame
    size_t work;
    spirv_instruction blamed; // in place of `at`, while that is not part of the module
} spirv_reader;

_Noreturn void spirv_invalid(const spirv_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

// The message is the name of the feature, to which this adds "is not supported".
_Noreturn void spirv_unsupported(const spirv_reader *reader, const char *format, ...)
    PRINTF_LIKE(2, 3);

// The enumerant's name or, if it has none, its number.
const char *spirv_describe(const spirv_reader *reader, spirv_enumeration enumeration,
                           uint32_t value);

// Counts work against SPIRV_MAX_WORK, which bounds both time and memory. So many steps of a plain
// search, which keeps no memory, count as one.
enum { CHEAP_STEPS = 32 };
void spirv_spend(spirv_reader *reader, size_t amount);

// Operands are numbered by their word in the current instruction, from 1.
static inline uint32_t operand(const spirv_reader *reader, uint32_t at) {
    if (at >= length_of(reader->at))
        spirv_invalid(reader, "it has too few operands");
    return reader->at[at];
}

static inline bool has_operand(const spirv_reader *reader, uint32_t at) {
    return at < length_of(reader->at);
}

// Moves *at past the string.
const char *spirv_string(const spirv_reader *reader, uint32_t *at);

// NULL if the id is not defined, or not yet.
const definition *spirv_find(const spirv_module *module, uint32_t id);
const definition *spirv_definition(const spirv_reader *reader, uint32_t at);
const definition *spirv_expect(const spirv_reader *reader, uint32_t at, definition_kind kind);
const spirv_type *spirv_type_operand(const spirv_reader *reader, uint32_t at);

// The value of an integer or bool constant, extended with zeros.
uint64_t spirv_integer_operand(const spirv_reader *reader, uint32_t at);
uint64_t spirv_constant_component(const definition *constant, uint32_t component);

// NULL if the entry point lacks the execution mode. Its arguments begin at operand 3.
spirv_instruction spirv_find_mode(const spirv_entry *entry, uint32_t mode);

// These two never return NULL.
const annotations *spirv_annotations(const spirv_module *module, uint32_t id);
const annotations *spirv_member_annotations(const spirv_module *module, uint32_t id,
                                            uint32_t member);

// The type of a composite's member, whose place in the flattened value is added to *first_word.
const spirv_type *spirv_member_type(const spirv_reader *reader, const spirv_type *composite,
                                    uint64_t index, uint32_t *first_word);

// Follows the literal indices from operand `at` to the end of the instruction.
const spirv_type *spirv_follow_indices(const spirv_reader *reader, const spirv_type *composite,
                                       uint32_t at, uint32_t *first_word);

// The number of words of a type that has values, within the limit.
uint32_t spirv_value_words(const spirv_reader *reader, const spirv_type *type);

static inline uint32_t component_count(const spirv_type *type) {
    return type->kind == TYPE_VECTOR ? type->count : 1;
}

static inline bool is_scalar_or_vector(const spirv_type *type) {
    return type->scalar && type->kind != TYPE_MATRIX;
}

// A device address. It is a pointer, and yet data like any 64-bit number.
static inline bool is_address(const spirv_type *type) {
    return type->kind == TYPE_POINTER && type->storage == SpvStorageClassPhysicalStorageBuffer;
}

static inline const spirv_type *without_arrays(const spirv_type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}
