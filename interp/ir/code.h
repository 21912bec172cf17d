// The builder's code, which is the first form of the IR, and the description of an instruction that
// it shares with the second, the graph of graph.h. The third, exec/assembler.h's steps, puts the
// graph's nodes in order among jumps.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "image/operation.h"
#include "interp/ir/builder.h"

typedef enum ir_kind {
    IR_NONE,
#define KIND(name, ...) IR_##name,
#include "interp/ir/kinds.def"
#undef KIND
    IR_KIND_COUNT
} ir_kind;

typedef enum ir_form { CODE_FORM = 1, GRAPH_FORM = 2, BOTH_FORMS = CODE_FORM | GRAPH_FORM } ir_form;

typedef struct ir_kind_info {
    const char *name;
    ir_form forms;
    bool gives_value;
    int operand_count; // negative if it varies
} ir_kind_info;

extern const ir_kind_info ir_kind_infos[IR_KIND_COUNT];

static inline bool ir_opens_construct(ir_kind kind) {
    return kind == IR_BLOCK || kind == IR_LOOP || kind == IR_IF;
}

enum address_operand { ADDRESS_ELEMENT, ADDRESS_DYNAMIC, ADDRESS_MASK, STORE_VALUE };

enum atomic_operand {
    ATOMIC_ELEMENT,
    ATOMIC_POSITION, // a buffer's dynamic offset, or a texel's four coordinates
    ATOMIC_MASK = ATOMIC_POSITION + 4,
    ATOMIC_VALUE,
    ATOMIC_COMPARAND = ATOMIC_VALUE + 2,
    ATOMIC_OPERAND_COUNT = ATOMIC_COMPARAND + 2
};

enum image_operand {
    IMAGE_ELEMENT,
    IMAGE_SAMPLER_ELEMENT,
    IMAGE_MASK,
    IMAGE_ARGUMENTS,
    IMAGE_OPERAND_COUNT = IMAGE_ARGUMENTS + IMAGE_ARG_COUNT
};

enum { MAX_RESULTS = 4, JOINED_RESULT = 1 << 3 }; // of all but traces and joined gathers
enum { TRACE_OPERAND_COUNT = 17, TRACE_RESULT_COUNT = 13 };
enum { MOST_JOINED_GATHERS = TRACE_RESULT_COUNT / MAX_RESULTS };

// kinds.def says which fields each kind has; the others are zero. It has no padding, so it can be
// hashed and compared as bytes.
typedef struct ir_head {
    uint8_t kind;
    union {
        uint8_t op;       // an ir_op
        uint8_t function; // a math_function
    };
    union {
        uint8_t bytes;  // of an access to memory
        uint8_t width;  // of a group of lanes
        uint8_t joined; // a bit for each 64-bit operand, and JOINED_RESULT: see doubles.c
    };
    union {
        uint8_t extra_words; // that a load, a function or a gather gives as results
        uint8_t atomic_kind, reduction, unroll, shadow_kind;
    };
    uint32_t ordered; // it has an effect, or reads what an effect can change or what may be gone
    union {
        uint32_t bits;
        uint32_t input, output, binding, image_use, probe; // indices into the code's tables
        ir_variable variable;
        uint32_t end; // where the construct's IR_END is
        ir_label target;
        uint32_t loop;       // a region
        uint32_t word_count; // that an index can reach
        ir_value phi;        // whose register takes the result; 0 for its own
    };
    union {
        uint32_t offset; // in bytes
        uint32_t result; // which of its instruction's
        uint32_t word;
        uint32_t then_end; // where the IR_ELSE is, or else the IR_END
    };
} ir_head;

// How many IR_RESULTs follow.
static inline uint32_t ir_result_count(ir_head head) {
    switch (head.kind) {
    case IR_MATH:
    case IR_LOAD: return head.extra_words;
    case IR_IMAGE: return MAX_RESULTS + head.extra_words;
    case IR_TRACE: return TRACE_RESULT_COUNT;
    case IR_WIDE:
    case IR_BUFFER_ATOMIC:
    case IR_IMAGE_ATOMIC:
    case IR_BALLOT:
    case IR_REDUCE: return 2;
    default: return 0;
    }
}

// A load or a function is its own first result, and an instruction with no IR_RESULT is its own
// value.
static inline ir_value ir_first_result(ir_value instruction, ir_head head) {
    return instruction +
           (head.kind != IR_LOAD && head.kind != IR_MATH && ir_result_count(head) > 0);
}

typedef struct ir_instruction {
    ir_head head;
    uint32_t first_operand, operand_count; // in `operands`; an absent one is 0
    uint32_t location;
    uint32_t loop; // the innermost loop around it
    // Lanes leave a loop in different iterations, so a value that is used after its loop is also
    // stored in this variable.
    ir_variable live_out;
} ir_instruction;

typedef struct variable_info {
    uint32_t declared_at;
    uint32_t first_word, words; // among the words of all variables
} variable_info;

typedef struct image_use {
    image_op op;
    bool has_sampler;
    uint32_t binding, sampler_binding;
} image_use;

// An ir_value or ir_label is an index into `instructions`; entry 0 of those and of `variables` is
// unused.
struct ir_builder {
    arena *memory;
    ARRAY(ir_instruction) instructions;
    ARRAY(ir_value) operands;
    ARRAY(variable_info) variables;
    uint32_t variable_words;
    const char *label; // names the shader in a message that has no line
    ARRAY(source_location) locations;
    ARRAY(port) inputs, outputs;
    ARRAY(binding_point) bindings;
    ARRAY(image_use) image_uses;
    ARRAY(const struct probe *) probes;
    arena *lasting; // the program's, which holds the probes
    map numbered;   // finds an entry of `inputs`, `bindings` or `image_uses`
    ARRAY(ir_label) open;
    ir_label open_loop;
};
typedef struct ir_builder ir_code;

// Fails because the shader has more than `limit` of `what`. `location` is 0 if no line is to blame.
_Noreturn void ir_refuse(const ir_code *code, uint32_t location, int limit, const char *what);

// Adds an instruction of any kind that has operands, and its results. It may change `operands`.
ir_value ir_emit(ir_builder *builder, ir_head head, ir_value *operands, uint32_t count);
