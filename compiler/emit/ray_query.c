// Each method of a query is one instruction, which its row in tree/intrinsic.c names.
#include "compiler/emit/ray_query.h"

#include "compiler/emit/expression.h"
#include "compiler/emit/intrinsic.h"
#include "compiler/emit/origin.h"
#include "compiler/emit/value.h"

uint32_t ray_query_type(emitter *out, SpvOp opcode) {
    emit_extension(out, "SPV_KHR_ray_query", 0);
    spv_capability(&out->module, SpvCapabilityRayQueryKHR);
    return spv_type(&out->module, opcode, NO_WORDS);
}

const lvalue *ray_query_place(emitter *out, const ast_expr *object) {
    lvalue place = emit_place(out, object);
    return arena_copy(out->memory, &place, sizeof place);
}

void ray_query_refuse_copy(emitter *out, const hlsl_type *type) {
    if (type->holds_queries)
        diagnose_unsupported(out->job, out->at, "assigning, copying or returning a RayQuery");
}

// Parts a path into the members that it chooses and its indices of arrays. Returns `type` with only
// the arrays on that path, around what it leads to.
static const hlsl_type *part_path(emitter *out, const hlsl_type *type, spv_span path,
                                  spv_words *members, spv_words *indices) {
    if (!path.count)
        return type;
    spv_span rest = {path.items + 1, path.count - 1};
    if (type->kind == TYPE_ARRAY) {
        PUSH(out->memory, *indices, path.items[0]);
        return type_array(out->job, part_path(out, type->element, rest, members, indices),
                          type->length, type->patch, out->at);
    }
    PUSH(out->memory, *members, path.items[0]);
    ast_variable *const *field = type->record->fields.items;
    while ((*field)->member != emit_constant_word(out, path.items[0]))
        field++;
    return part_path(out, (*field)->type, rest, members, indices);
}

lvalue ray_query_member(emitter *out, lvalue member) {
    if (member.storage != SpvStorageClassPrivate)
        diagnose_fatal(out->job, out->at, "a RayQuery must be local or static");
    spv_words key = {0}, indices = {0};
    PUSH(out->memory, key, member.root);
    member.root_type =
        part_path(out, member.root_type, (spv_span){member.path, member.depth}, &key, &indices);
    map_entry *kept =
        map_insert(out->memory, &out->member_queries, key.items, key.count * sizeof *key.items);
    if (!kept->number)
        kept->number = emit_global(out, member.storage, emit_type(out, member.root_type), NULL, 0);
    member.root = (uint32_t)kept->number;
    member.path = indices.items;
    member.depth = indices.count;
    return member;
}

static uint32_t query_pointer(const intrinsic_call *call) {
    return lvalue_pointer(call->out, call->query, NULL);
}

// RayDesc's members are in the order of the instruction's operands.
rvalue intrinsic_trace_ray(intrinsic_call *call) {
    emitter *out = call->out;
    uint32_t query = query_pointer(call), mask = intrinsic_argument(call, "mask")->id, ray[4];
    rvalue flags = emit_with_number(out, TOKEN_OR, *intrinsic_argument(call, "flags"),
                                    (uint64_t)call->query->type->element->value);
    for (uint32_t i = 0; i < COUNT_OF(ray); i++)
        ray[i] = rvalue_part(out, *intrinsic_argument(call, "ray"), i).id;
    for (origin_cases each = origin_cases_of(call->sampler_ref, NULL); origin_next(out, &each);) {
        uint32_t scene = resource_load(out, each.bound, call->sampler_ref.index);
        emit_effect(out, call->codes[0],
                    WORDS(query, scene, flags.id, mask, ray[0], ray[1], ray[2], ray[3]));
    }
    return (rvalue){0};
}

rvalue intrinsic_ray_step(intrinsic_call *call) {
    uint32_t query = query_pointer(call);
    if (call->type->kind != TYPE_VOID)
        return OP(call->out, call->codes[0], call->type, query);
    emit_effect(call->out, call->codes[0],
                call->count ? WORDS(query, call->arguments[0].id) : WORDS(query));
    return (rvalue){0};
}

// SPIR-V asks whether a box is opaque, and HLSL whether it is not.
rvalue intrinsic_ray_property(intrinsic_call *call) {
    rvalue property = OP(call->out, call->codes[0], call->type, query_pointer(call));
    return call->codes[0] == SpvOpRayQueryGetIntersectionCandidateAABBOpaqueKHR
               ? emit_negation(call->out, TOKEN_NOT, property)
               : property;
}

// A transform comes as four columns, which are the rows of a float4x3.
rvalue intrinsic_ray_hit(intrinsic_call *call) {
    emitter *out = call->out;
    const hlsl_type *type = call->type->kind == TYPE_MATRIX
                                ? type_numeric(out->job, TYPE_MATRIX, SCALAR_FLOAT, 4, 3)
                                : call->type;
    uint32_t query = query_pointer(call);
    rvalue property = OP(out, call->codes[0], type, query, emit_uint(out, call->codes[1]));
    return type == call->type ? property : OP(out, SpvOpTranspose, call->type, property.id);
}
