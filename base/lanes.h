// A batch is 64 lanes on every instruction set, so the SIMD width cannot show in a result.
#pragma once

#include "base/common.h"

enum { BATCH_LANES = 64 };

// One 32-bit word for each lane. A mask holds 0 or all ones. In a pixel shader, lanes 4q to 4q + 3
// are a quad: top left, top right, bottom left, bottom right.
typedef union lanes {
    _Alignas(CACHE_LINE) float f32[BATCH_LANES];
    int32_t i32[BATCH_LANES];
    uint32_t u32[BATCH_LANES];
} lanes;

enum { CANONICAL_NAN = 0x7FC00000 };
