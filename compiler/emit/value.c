// floatRxC is a matrix of R columns, so that a SPIR-V column is an HLSL row. Other matrices are
// arrays of rows. A resource is a handle, and so is an unbounded array of them.
#include "compiler/emit/value.h"

#include "compiler/emit/code.h"
#include "compiler/emit/ray_query.h"
#include "compiler/tree/scalar.h"

const hlsl_type *emit_scalar_type(emitter *out, scalar_kind kind) {
    return type_scalar(out->job, kind);
}

const hlsl_type *emit_retyped(emitter *out, const hlsl_type *type, scalar_kind kind) {
    return type_with_scalar(out->job, type, kind);
}

static bool is_handle(const hlsl_type *type) {
    return type->kind == TYPE_RESOURCE || type_is_unsized(type);
}

static uint32_t scalar_type(emitter *out, const hlsl_type *type) {
    unsigned bits = type_bits(type);
    bool is_float = type_family(type) == FAMILY_FLOAT;
    if (type->scalar == SCALAR_BOOL)
        return spv_type(&out->module, SpvOpTypeBool, NO_WORDS);
    if (bits == 16)
        spv_capability(&out->module, is_float ? SpvCapabilityFloat16 : SpvCapabilityInt16);
    if (bits == 64)
        spv_capability(&out->module, is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    return is_float ? spv_type(&out->module, SpvOpTypeFloat, WORDS(bits))
                    : spv_type(&out->module, SpvOpTypeInt,
                               WORDS(bits, type_family(type) == FAMILY_SIGNED));
}

uint32_t emit_struct_type(emitter *out, const hlsl_type *type, spv_span members,
                          const char *prefix) {
    spv_module *module = &out->module;
    uint32_t id =
        spv_define(module, &module->sections[SECTION_GLOBALS], SpvOpTypeStruct, 0, members);
    spv_name(module, id, arena_format(out->memory, "%s%s", prefix, type->record->name));
    FOR_EACH (field, type->record->fields)
        if ((*field)->name && !(*field)->bit_offset)
            spv_write_text(module, &module->sections[SECTION_NAMES], SpvOpMemberName,
                           WORDS(id, (*field)->member), (*field)->name->text, NO_WORDS);
    return id;
}

static uint32_t create_type(emitter *out, const hlsl_type *type) {
    if (is_handle(type))
        return emit_type(out, type_vector(out->job, SCALAR_UINT, 2));
    if (type->kind == TYPE_RAY_QUERY)
        return ray_query_type(out, SpvOpTypeRayQueryKHR);
    if (type->kind == TYPE_STRUCT) {
        spv_words members = {0};
        FOR_EACH (field, type->record->fields)
            if (!(*field)->bit_offset)
                PUSH(out->memory, members,
                     emit_type(out, type_is_queries((*field)->type)
                                        ? emit_scalar_type(out, SCALAR_UINT)
                                        : (*field)->type));
        return emit_struct_type(out, type, SPAN_OF(members), "");
    }
    if (type->kind != TYPE_ARRAY && !type_is_numeric(type))
        return spv_type(&out->module, SpvOpTypeVoid, NO_WORDS);
    uint32_t count = rvalue_part_count(type);
    if (count == 0)
        return scalar_type(out, type);
    uint32_t part = emit_type(out, rvalue_part_type(out, type, 0));
    if (type->kind == TYPE_ARRAY || (type_has_rows(type) && type_family(type) != FAMILY_FLOAT))
        return spv_type(&out->module, SpvOpTypeArray, WORDS(part, emit_uint(out, count)));
    return spv_type(&out->module, type_has_rows(type) ? SpvOpTypeMatrix : SpvOpTypeVector,
                    WORDS(part, count));
}

uint32_t emit_type(emitter *out, const hlsl_type *type) {
    while (out->type_ids.count <= type->number)
        PUSH(out->memory, out->type_ids, 0);
    if (!out->type_ids.items[type->number]) {
        uint32_t id = create_type(out, type);
        out->type_ids.items[type->number] = id;
    }
    return out->type_ids.items[type->number];
}

static rvalue scalar_constant(emitter *out, const hlsl_type *type, scalar_value value) {
    uint32_t type_id = emit_type(out, type);
    uint64_t bits = value.bits;
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (type->scalar == SCALAR_BOOL)
        return (rvalue){spv_constant(&out->module, bits ? SpvOpConstantTrue : SpvOpConstantFalse,
                                     type_id, NO_WORDS),
                        type};
    return (rvalue){spv_constant(&out->module, SpvOpConstant, type_id,
                                 (spv_span){words, type_bits(type) == 64 ? 2 : 1}),
                    type};
}

uint32_t emit_uint(emitter *out, uint32_t number) {
    uint32_t other = 0, *id = number < MAX_COMPONENTS ? &out->small_numbers[number] : &other;
    if (!*id)
        *id = scalar_constant(out, emit_scalar_type(out, SCALAR_UINT), (scalar_value){number}).id;
    return *id;
}

static rvalue spread_constant(emitter *out, const hlsl_type *type, scalar_value value) {
    return rvalue_convert(out, scalar_constant(out, emit_scalar_type(out, type->scalar), value),
                          type);
}

rvalue emit_number(emitter *out, const hlsl_type *type, double number) {
    return spread_constant(out, type, scalar_of_number(number, type->scalar));
}

rvalue emit_bits(emitter *out, const hlsl_type *type, uint64_t bits) {
    return spread_constant(out, type, scalar_narrow((scalar_value){bits}, type->scalar));
}

rvalue emit_zero(emitter *out, const hlsl_type *type) {
    if (type_is_numeric(type))
        return emit_number(out, type, 0);
    if (type->kind == TYPE_VOID)
        return (rvalue){0, type};
    return (rvalue){spv_constant(&out->module, SpvOpConstantNull, emit_type(out, type), NO_WORDS),
                    type};
}

rvalue emit_constant(emitter *out, const ast_expr *constant) {
    const hlsl_type *type = constant->type;
    if (!constant->scalars)
        return emit_zero(out, type);
    if (type->kind == TYPE_SCALAR)
        return scalar_constant(out, type, constant->scalars[0]);
    rvalue *leaves = NEW_ARRAY(out->memory, rvalue, type->leaf_count);
    for (uint32_t i = 0; i < type->leaf_count; i++)
        leaves[i] = scalar_constant(out, emit_scalar_type(out, type_leaf(type, i, NULL)->scalar),
                                    constant->scalars[i]);
    return rvalue_assemble(out, type, &(const rvalue *){leaves}, 1);
}

uint32_t rvalue_part_count(const hlsl_type *type) {
    if (type->kind == TYPE_STRUCT)
        return type->record->member_count;
    if (!type_is_numeric(type))
        return type->length;
    return type_has_rows(type) ? type->rows : type->leaf_count > 1 ? type->leaf_count : 0;
}

static const ast_variable *field_of_member(const hlsl_type *type, uint32_t member) {
    ast_variable *const *field = &type->record->fields.items[member];
    while ((*field)->member != member)
        field++;
    return *field;
}

const hlsl_type *rvalue_part_type(emitter *out, const hlsl_type *type, uint32_t index) {
    if (type->kind == TYPE_STRUCT)
        return field_of_member(type, index)->type;
    if (type->kind == TYPE_ARRAY)
        return type->element;
    return type_vector(out->job, type->scalar, type_has_rows(type) ? type->columns : 1);
}

rvalue rvalue_part(emitter *out, rvalue whole, uint32_t index) {
    if (type_is_numeric(whole.type) && whole.type->leaf_count == 1)
        return (rvalue){whole.id, emit_scalar_type(out, whole.type->scalar)};
    return OP(out, SpvOpCompositeExtract, rvalue_part_type(out, whole.type, index), whole.id,
              index);
}

rvalue rvalue_construct(emitter *out, const hlsl_type *type, const rvalue *parts) {
    uint32_t count = rvalue_part_count(type), few[MAX_COMPONENTS];
    if (count == 0)
        return type->kind == TYPE_STRUCT ? emit_zero(out, type) : (rvalue){parts[0].id, type};
    if (count > LIMIT_LISTED_ELEMENTS)
        diagnose_limit(out->job, out->at, "elements in one array's value", LIMIT_LISTED_ELEMENTS);
    uint32_t *ids = count <= COUNT_OF(few) ? few : NEW_ARRAY(out->memory, uint32_t, count);
    bool is_constant = true;
    for (uint32_t i = 0; i < count; i++)
        is_constant &= emit_is_constant(out, ids[i] = parts[i].id);
    uint32_t type_id = emit_type(out, type);
    spv_span words = {ids, count};
    return (rvalue){is_constant ? spv_constant(&out->module, SpvOpConstantComposite, type_id, words)
                                : emit_raw(out, SpvOpCompositeConstruct, type_id, words),
                    type};
}

void rvalue_flatten(emitter *out, rvalue whole, rvalue_list *leaves) {
    if (whole.type->kind == TYPE_STRUCT) {
        FOR_EACH (field, whole.type->record->fields)
            if ((*field)->type->leaf_count)
                rvalue_flatten(
                    out, rvalue_read_bits(out, rvalue_part(out, whole, (*field)->member), *field),
                    leaves);
        return;
    }
    uint32_t count = rvalue_part_count(whole.type);
    if (count == 0)
        PUSH(out->memory, *leaves, whole);
    for (uint32_t i = 0; i < count; i++)
        rvalue_flatten(out, rvalue_part(out, whole, i), leaves);
}

rvalue rvalue_assemble(emitter *out, const hlsl_type *type, const rvalue **next, size_t step) {
    uint32_t count = rvalue_part_count(type);
    if (type->leaf_count == 0 || (is_handle(type) && (*next)->type->kind != TYPE_RESOURCE))
        return emit_zero(out, type);
    if (count == 0) {
        *next += step;
        return rvalue_convert(out, (*next)[-(ptrdiff_t)step], type);
    }
    rvalue few[MAX_COMPONENTS];
    rvalue *parts = count <= COUNT_OF(few) ? few : NEW_ARRAY(out->memory, rvalue, count);
    if (type->kind == TYPE_STRUCT) {
        FOR_EACH (field, type->record->fields) {
            rvalue part = rvalue_assemble(out, (*field)->type, next, step);
            rvalue *word = &parts[(*field)->member];
            if ((*field)->bit_width)
                part = rvalue_write_bits(
                    out, (*field)->bit_offset ? *word : emit_zero(out, part.type), part, *field);
            *word = part;
        }
    } else {
        for (uint32_t i = 0; i < count; i++)
            parts[i] = i && !step
                           ? parts[0]
                           : rvalue_assemble(out, rvalue_part_type(out, type, i), next, step);
    }
    return rvalue_construct(out, type, parts);
}

static rvalue convert_integer(emitter *out, rvalue from, const hlsl_type *to) {
    bool is_signed = type_family(from.type) == FAMILY_SIGNED;
    if (type_bits(from.type) != type_bits(to))
        from = OP(out, is_signed ? SpvOpSConvert : SpvOpUConvert,
                  emit_retyped(out, to, scalar_integer(type_bits(to), is_signed)), from.id);
    return rvalue_bitcast(out, from, to->scalar);
}

// Between scalars or vectors of one size.
static rvalue convert_components(emitter *out, rvalue from, const hlsl_type *to) {
    scalar_family source = type_family(from.type), target = type_family(to);
    if (source == target && type_bits(from.type) == type_bits(to))
        return (rvalue){from.id, to};
    if (target == FAMILY_BOOL)
        return OP(out, source == FAMILY_FLOAT ? SpvOpFUnordNotEqual : SpvOpINotEqual, to, from.id,
                  emit_zero(out, from.type).id);
    if (source == FAMILY_BOOL)
        return OP(out, SpvOpSelect, to, from.id, emit_number(out, to, 1).id, emit_zero(out, to).id);
    if (source != FAMILY_FLOAT && target != FAMILY_FLOAT)
        return (rvalue){convert_integer(out, from, to).id, to};
    SpvOp opcode = source == target          ? SpvOpFConvert
                   : source == FAMILY_SIGNED ? SpvOpConvertSToF
                   : target == FAMILY_FLOAT  ? SpvOpConvertUToF
                   : target == FAMILY_SIGNED ? SpvOpConvertFToS
                                             : SpvOpConvertFToU;
    return OP(out, opcode, to, from.id);
}

static rvalue convert_number(emitter *out, rvalue from, const hlsl_type *to) {
    static const uint8_t first_components[] = {0, 1, 2, 3};
    const hlsl_type *source = from.type;
    if (source->leaf_count == 1 && to->leaf_count > 1) {
        rvalue scalar = convert_components(out, from, emit_scalar_type(out, to->scalar));
        return rvalue_assemble(out, to, &(const rvalue *){&scalar}, 0);
    }
    if (!type_has_rows(source) && !type_has_rows(to)) {
        if (to->leaf_count < source->leaf_count)
            from = rvalue_swizzle(
                out, (rvalue){from.id, type_vector(out->job, source->scalar, source->leaf_count)},
                first_components, type_vector(out->job, source->scalar, to->leaf_count));
        return convert_components(out, from, to);
    }
    rvalue parts[MAX_COMPONENTS * MAX_COMPONENTS];
    if (type_has_rows(source) && type_has_rows(to)) {
        for (uint32_t row = 0; row < to->rows; row++)
            parts[row] =
                convert_number(out, rvalue_part(out, from, row), rvalue_part_type(out, to, row));
        return rvalue_construct(out, to, parts);
    }
    rvalue_list leaves = {0};
    rvalue_flatten(out, from, &leaves);
    for (uint32_t i = 0; i < to->leaf_count; i++)
        parts[i] = leaves.items[type_source_leaf(source, to, i)];
    return rvalue_assemble(out, to, &(const rvalue *){parts}, 1);
}

rvalue rvalue_convert(emitter *out, rvalue from, const hlsl_type *to) {
    if (from.type == to || is_handle(to))
        return (rvalue){from.id, to};
    if (type_is_numeric(from.type) && type_is_numeric(to))
        return convert_number(out, from, to);
    rvalue_list leaves = {0};
    rvalue_flatten(out, from, &leaves);
    while (leaves.count < to->leaf_count)
        PUSH(out->memory, leaves, emit_zero(out, emit_scalar_type(out, SCALAR_UINT)));
    return rvalue_assemble(out, to, &(const rvalue *){leaves.items}, 1);
}

rvalue rvalue_bitcast(emitter *out, rvalue from, scalar_kind to) {
    const hlsl_type *type = emit_retyped(out, from.type, to);
    return emit_type(out, type) == emit_type(out, from.type) ? (rvalue){from.id, type}
                                                             : OP(out, SpvOpBitcast, type, from.id);
}

// For numbers. The condition is a scalar, or has their shape.
rvalue rvalue_select(emitter *out, rvalue condition, rvalue yes, rvalue no) {
    condition = rvalue_convert(out, condition, emit_retyped(out, yes.type, SCALAR_BOOL));
    if (!type_has_rows(yes.type))
        return OP(out, SpvOpSelect, yes.type, condition.id, yes.id, no.id);
    rvalue rows[MAX_COMPONENTS];
    for (uint32_t i = 0; i < yes.type->rows; i++)
        rows[i] = OP(out, SpvOpSelect, rvalue_part_type(out, yes.type, i),
                     rvalue_part(out, condition, i).id, rvalue_part(out, yes, i).id,
                     rvalue_part(out, no, i).id);
    return rvalue_construct(out, yes.type, rows);
}

rvalue rvalue_swizzle(emitter *out, rvalue from, const uint8_t *components, const hlsl_type *type) {
    uint32_t words[2 + MAX_COMPONENTS] = {from.id, from.id};
    for (uint32_t i = 0; i < type->leaf_count; i++)
        words[2 + i] = components[i] / MAX_COMPONENTS + components[i] % MAX_COMPONENTS;
    if (!type_has_rows(from.type) && from.type->leaf_count > 1 && type->leaf_count > 1)
        return emit_op(out, SpvOpVectorShuffle, type, (spv_span){words, 2 + type->leaf_count});
    rvalue parts[MAX_COMPONENTS];
    for (uint32_t i = 0; i < type->leaf_count; i++)
        parts[i] = type_has_rows(from.type)
                       ? OP(out, SpvOpCompositeExtract, emit_scalar_type(out, type->scalar),
                            from.id, components[i] / MAX_COMPONENTS, components[i] % MAX_COMPONENTS)
                       : rvalue_part(out, from, words[2 + i]);
    return rvalue_construct(out, type, parts);
}

// Shifts serve every width, which Vulkan's bit field instructions do not.
rvalue rvalue_read_bits(emitter *out, rvalue word, const ast_variable *field) {
    if (!field || !field->bit_width)
        return word;
    unsigned spare = type_bits(word.type) - field->bit_width;
    rvalue raised = OP(out, SpvOpShiftLeftLogical, word.type, word.id,
                       emit_bits(out, word.type, spare - field->bit_offset).id);
    return OP(out,
              type_family(word.type) == FAMILY_SIGNED ? SpvOpShiftRightArithmetic
                                                      : SpvOpShiftRightLogical,
              field->type, raised.id, emit_bits(out, word.type, spare).id);
}

rvalue rvalue_write_bits(emitter *out, rvalue word, rvalue bits, const ast_variable *field) {
    const hlsl_type *type = word.type;
    uint64_t mask = UINT64_MAX >> (64 - field->bit_width) << field->bit_offset;
    rvalue placed =
        OP(out, SpvOpShiftLeftLogical, type, bits.id, emit_bits(out, type, field->bit_offset).id);
    placed = OP(out, SpvOpBitwiseAnd, type, placed.id, emit_bits(out, type, mask).id);
    rvalue kept = OP(out, SpvOpBitwiseAnd, type, word.id, emit_bits(out, type, ~mask).id);
    return OP(out, SpvOpBitwiseOr, type, kept.id, placed.id);
}
