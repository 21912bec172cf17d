// The sets and bindings of global resources.
#pragma once

#include "compiler/emit/resource.h"

void binding_assign(emitter *out);
void binding_assign_counter(emitter *out, bound_resource *bound);
// Once the rest is emitted, since the heaps that are used take what the counters have left.
void binding_assign_heaps(emitter *out);
void binding_decorate(emitter *out, uint32_t variable, uint32_t set, uint32_t binding);
