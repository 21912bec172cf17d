// Which lanes sampling can take derivatives over.
#pragma once

#include "base/common.h"

ALWAYS_INLINE bool quads_are_whole(uint64_t active) {
    return active == (active & UINT64_C(0x1111111111111111)) * 0xF;
}
