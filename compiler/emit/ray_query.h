// RayQuery and RaytracingAccelerationStructure, as SPV_KHR_ray_query.
#pragma once

#include "compiler/emit/lvalue.h"

// The type of a query or of an acceleration structure, which need the extension.
uint32_t ray_query_type(emitter *out, SpvOp opcode);
const lvalue *ray_query_place(emitter *out, const ast_expr *object);
// In SPIR-V a query is a variable that cannot be loaded or stored.
void ray_query_refuse_copy(emitter *out, const hlsl_type *type);
// Nor can it be in a struct. So a member that is queries is an unused word there, and this gives
// its place in a variable of its own.
lvalue ray_query_member(emitter *out, lvalue member);
