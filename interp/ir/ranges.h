// What is known of values as unsigned integers: enough to drop most bounds checks.
#pragma once

#include "interp/ir/graph.h"

// The most that a new node can be, in a lane that needs it.
uint32_t range_ceiling(const ir_graph *graph, ir_head head, const ir_value *operands);

// `index < limit ? index * stride : a constant`, which is how an array is indexed.
typedef struct checked_index {
    ir_value index;
    uint32_t limit, stride, otherwise;
} checked_index;

// `operands` are those of a select.
bool range_match_index(const ir_graph *graph, const ir_value *operands, checked_index *found);

// Whether the value is a sum that cannot wrap.
bool range_is_exact_sum(const ir_graph *graph, ir_value value);
