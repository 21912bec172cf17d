// ASTC's integer sequences, which hold a block's weights and endpoints.
#pragma once

#include "image/block_bits.h"

// Decoding works on this many values or texels at once, as every processor's vectors can.
enum { SHORT_LANES = 8 };
typedef uint16_t shorts __attribute__((vector_size(2 * SHORT_LANES)));

enum { MAX_WEIGHTS = 64, MAX_ENDPOINT_VALUES = 18, FULL_WEIGHT = 64 };

// It has room past the values, since an infill reads, and gives no weight to, a row below the grid.
typedef union sequence {
    uint16_t at[2 * MAX_WEIGHTS];
    shorts vectors[2 * MAX_WEIGHTS / SHORT_LANES];
} sequence;

// The ranges that values may have are numbered from the narrowest: 2 values, 3, 4, 5, 6, 8 and so
// on.
int astc_sequence_bits(int range, int count);

// Weights run down from the top of the block. Each comes out from 0 to FULL_WEIGHT.
void astc_read_weights(bit_reader block, int range, int count, sequence *weights);

// These have the widest range that fits in `bits`, and come out from 0 to 255. Returns false if
// that range is too narrow to be legal.
bool astc_read_endpoint_values(bit_reader from, int bits, int count, sequence *values);
