// What each row of cases/operations.def should give, in plain scalar C.
#pragma once

#include "cases/operations.h"

// Both arrays hold scalars: those of each operand or result in turn, a column at a time.
void reference_operation(const operation *op, const uint64_t *operands, uint64_t *results);
