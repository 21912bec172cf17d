// Offsets and strides in buffers.
#pragma once

#include "compiler/emit/emitter.h"

// How a type lies in a buffer.
typedef struct buffer_layout {
    const hlsl_type *type;
    uint32_t id, size, alignment, stride;
    uint32_t reach;  // the size that validators give it, which may be more
    bool is_split;   // a matrix or vector that is stored as an array
    bool by_columns; // and of columns
    bool is_row_major, has_16_bits;
    const struct buffer_layout *element, **members;
    uint32_t *offsets; // of the members
} buffer_layout;

typedef enum packing_rule { PACK_UNIFORM, PACK_STORAGE } packing_rule;
const buffer_layout *layout_of(emitter *out, const hlsl_type *type, packing_rule rule,
                               bool is_row_major);
const buffer_layout *layout_of_block(emitter *out, const hlsl_type *type, packing_rule rule);
uint32_t layout_stride(const buffer_layout *element); // in a structured buffer
// These make a type: a runtime array of the element, and a struct whose one member is such an array
// or else the element itself.
uint32_t layout_unbounded(emitter *out, const buffer_layout *element);
uint32_t layout_wrap(emitter *out, uint32_t member, const buffer_layout *element, const char *name);
void layout_decorate_member(emitter *out, uint32_t owner, uint32_t member, uint32_t offset,
                            const buffer_layout *layout);
