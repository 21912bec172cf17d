// The types of buffers' elements: where each scalar lies, and what it holds.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "harness/amber/lexer.h"

#include <shale/format.h>

typedef enum slot_kind { SLOT_UNSIGNED, SLOT_SIGNED, SLOT_FLOAT } slot_kind;

typedef struct amber_slot {
    slot_kind kind;
    uint32_t size;
    size_t offset;
} amber_slot;

typedef struct amber_layout {
    ARRAY(amber_slot) slots; // of one element, in the order in which values are written
    size_t size, alignment;
    size_t stride;       // between elements
    shale_format format; // as a texel or vertex attribute, if it can be one
} amber_layout;

// A struct has a layout under each rule.
typedef enum layout_rule { STD430, STD140, LAYOUT_RULE_COUNT } layout_rule;

// `structs` maps a name to an array of layouts. An unknown type fails at the lexer's word.
amber_layout layout_of_type(const amber_lexer *lexer, const map *structs, const char *type,
                            layout_rule rule);

// Of a format with depth and stencil, an element is only the depth.
amber_layout layout_of_format(arena *memory, shale_format format);

// A negative `offset` puts the member at the next aligned place.
void layout_add_member(const amber_lexer *lexer, amber_layout *holder, const amber_layout *member,
                       int64_t offset);
void layout_finish_struct(amber_layout *holder, layout_rule rule);

// Scalar number `index` of a run of elements.
amber_slot layout_slot(const amber_layout *layout, size_t index);

// Fails, at the lexer's word, for a fraction in an integer's slot.
uint64_t slot_encode(const amber_lexer *lexer, amber_slot slot, amber_number number);
double slot_value(amber_slot slot, uint64_t bits);
