// A loaded SPIR-V module. It is immutable, so several threads may lower it at once.
#pragma once

#include "base/common.h"

#include <shale/reflect.h>
#include <shale/status.h>

typedef struct spirv_module spirv_module;
typedef bool capability_test(uint32_t capability);

// Copies, checks and reflects `size` bytes, of either byte order and any alignment. Messages begin
// with `label`, which may be NULL. A malformed module is SHALE_INVALID; one that declares a
// capability that `knows` denies is SHALE_UNSUPPORTED. The types of the operands of instructions in
// functions are checked when an entry point is lowered.
shale_status spirv_load(const void *code, size_t size, const char *label, capability_test *knows,
                        spirv_module **module, shale_error *error);
void spirv_free(spirv_module *module);

const shale_reflection *spirv_reflection(const spirv_module *module);
const char *spirv_label(const spirv_module *module);
// The words of the payload that one of its reflection's entry points uses, before specialization.
uint32_t spirv_payload_words(const spirv_module *module, const shale_entry_point *entry);
// Its control flow and calls nest no deeper than this.
size_t spirv_nesting_bound(const spirv_module *module);

// The module in the host's byte order, for a back end that hands it to a driver.
const uint32_t *spirv_words(const spirv_module *module, size_t *count);
