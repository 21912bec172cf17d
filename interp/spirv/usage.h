// What an entry point's code touches, found by following pointers from the global variables.
#pragma once

#include "interp/spirv/reader.h"

typedef struct global_usage {
    bool used, written;
    shale_member *block; // set by the caller; the members that are reached become `used`
} global_usage;

// `usage` has a row for each definition. `describe_block` makes a buffer's tree of members when it
// is first met, and returns NULL for other variables. The result is whether any instruction reads
// the values of other invocations.
typedef shale_member *block_describer(spirv_reader *reader, const definition *variable);
bool spirv_find_usage(spirv_reader *reader, const definition *function, global_usage *usage,
                      block_describer *describe_block);
