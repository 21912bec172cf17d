// The texels that a sample or a gather reads, as the code that filters them finds them.
#pragma once

#include "image/operation.h"

enum { MOST_TAPS = 16 * 2 * 4 }; // along the anisotropy, levels, and corners

typedef struct texel_tap {
    uint32_t offset; // in the view's memory, of the texel or of its compressed block
    bool has_weight; // without any, it still passes on a NaN
} texel_tap;

// The caller sets the first three, and zeroes the count. A texel may be there several times.
typedef struct tap_list {
    uint32_t lane;
    uint32_t wanted; // a bit for each result of a gather
    uint32_t plane;  // of a Y'CbCr view, which is then the view that the offsets are in
    uint32_t count;
    texel_tap taps[MOST_TAPS];
} tap_list;

// As image_run, but it reads no texel. `active` has the rest of the lane's quad, for derivatives.
typedef void tap_lister(const image_op *op, const image_view *view, const image_sampler *sampler,
                        const lanes *const args[IMAGE_ARG_COUNT], uint64_t active, tap_list *list);
DECLARE_PER_ISA(tap_lister, image_list_taps);
