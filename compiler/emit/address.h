// Places at buffer device addresses.
#pragma once

#include "compiler/emit/lvalue.h"

// What a vk::BufferPointer points at, laid out as in a structured buffer.
lvalue address_pointee(emitter *out, rvalue address, const hlsl_type *type);
// One element of an array of that scalar.
lvalue address_element(emitter *out, rvalue address, const hlsl_type *scalar, uint32_t index);

static inline bool lvalue_has_address(const lvalue *place) {
    return place->storage == SpvStorageClassPhysicalStorageBuffer;
}

// The pointer that such a place's path starts from.
uint32_t address_root(emitter *out, const lvalue *place);
