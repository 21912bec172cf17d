// What the probes of a history know about their instructions.
#pragma once

#include "image/operation.h"
#include "interp/debug/probe.h"

#include <shale/history.h>

// The operands of PROBE_WORD, and of PROBE_TEXEL, which goes on with each image_arg.
enum {
    TRACKED_ELEMENT,
    TRACKED_DYNAMIC,
    TRACKED_SAMPLER = TRACKED_DYNAMIC,
    TRACKED_OLD,                  // two words: what an atomic found
    TRACKED_ACTIVE = TRACKED_OLD, // where it samples: the lanes that run, with the helpers
    TRACKED_ARGUMENTS = TRACKED_OLD + 2,
};

typedef struct tracked_access {
    image_op op;
    uint32_t sampler_binding;
    value_shape word;     // of no bits if its value would say nothing
    shale_read_use block; // if it reads one, where single words that the host wrote are no news
    uint32_t wanted;      // a bit for each result of a gather that the shader takes
} tracked_access;

enum { MOST_TRACKED_OPERANDS = 4 };

// PROBE_NONFINITE shows its operands, and then its result. Each may have several shapes.
typedef struct tracked_floats {
    shale_nonfinite_role role; // unless it drops them
    uint32_t defined;          // the id of the result, or of the variable that is stored to
    uint32_t used;             // the id that the result is a copy of, if it has no operands
    struct {
        uint32_t id;  // 0 for a constant
        uint32_t end; // of its shapes
    } operands[MOST_TRACKED_OPERANDS];
    uint32_t operand_count;
    uint32_t location; // as in shale_nonfinite
    bool is_sent;      // to the next stage, so it runs outside the focus too
} tracked_floats;
