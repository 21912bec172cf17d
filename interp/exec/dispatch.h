// How a compute shader's invocations are dealt into batches.
#pragma once

#include "interp/program.h"

uint32_t group_size(const shader_facts *facts);

// More than one where workgroups are small, and cannot tell that they share a batch.
uint32_t groups_in_batch(const shader_facts *facts);

uint32_t batches_in_group(const program *shader);
