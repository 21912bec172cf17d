// The calls on buffers and on indexed variables.
#pragma once

#include "base/vector.h"
#include "interp/exec/calls.h"

call_function KERNEL_NAME(call_load), KERNEL_NAME(call_store), KERNEL_NAME(call_buffer_size);
call_function KERNEL_NAME(call_local_load), KERNEL_NAME(call_local_store),
    KERNEL_NAME(call_local_clear);
call_function KERNEL_NAME(call_pick);
