// Offsets and strides in buffers, under each of DXC's layouts, and the SPIR-V types that state
// them.
#include "compiler/emit/layout.h"

#include "compiler/emit/value.h"

#include <stdlib.h>

enum { MAX_BUFFER_BYTES = INT32_MAX };

// Its bytes are a key, so it has no padding.
typedef struct layout_request {
    const hlsl_type *type;
    packing_rule rule;
    bool is_row_major, is_block;
    bool is_tight; // the next member starts in the padding of a matrix's last row
    bool unused;
} layout_request;

static const buffer_layout *find_layout(emitter *out, layout_request request);

static bool is_scalar_packed(const emitter *out, packing_rule rule) {
    return out->options->layout == LAYOUT_SCALAR ||
           (out->options->layout == LAYOUT_DX && rule == PACK_STORAGE);
}

static bool is_register_packed(const emitter *out, packing_rule rule) {
    return out->options->layout == LAYOUT_DX && rule == PACK_UNIFORM;
}

static uint32_t aggregate_alignment(const emitter *out, packing_rule rule, uint32_t alignment) {
    return rule == PACK_UNIFORM && !is_scalar_packed(out, rule) ? MAX(alignment, REGISTER_BYTES)
                                                                : alignment;
}

static const buffer_layout *part_layout(emitter *out, layout_request whole, const hlsl_type *type) {
    whole.type = type;
    whole.is_block = false;
    return find_layout(out, whole);
}

static uint32_t checked_size(emitter *out, uint64_t size) {
    if (size > MAX_BUFFER_BYTES)
        diagnose_limit(out->job, out->at, "bytes in a buffer's type", MAX_BUFFER_BYTES);
    return (uint32_t)size;
}

static void measure_sequence(emitter *out, packing_rule rule, buffer_layout *layout,
                             const buffer_layout *element, uint32_t count) {
    layout->element = element;
    layout->has_16_bits = element->has_16_bits;
    layout->alignment = aggregate_alignment(out, rule, element->alignment);
    layout->stride = (uint32_t)round_up(MAX(element->size, 1), layout->alignment);
    uint64_t last = (uint64_t)layout->stride * (count - 1);
    layout->size =
        checked_size(out, last + (is_register_packed(out, rule) ? element->size : layout->stride));
    layout->reach = checked_size(out, last + element->reach);
}

static void lay_out_array(emitter *out, packing_rule rule, buffer_layout *layout,
                          const buffer_layout *element, uint32_t count) {
    measure_sequence(out, rule, layout, element, count);
    layout->id = spv_define(&out->module, &out->module.sections[SECTION_GLOBALS], SpvOpTypeArray, 0,
                            WORDS(element->id, emit_uint(out, count)));
    spv_decorate(&out->module, WORDS(layout->id, SpvDecorationArrayStride, layout->stride));
}

static void lay_out_vector(emitter *out, layout_request request, buffer_layout *layout) {
    const hlsl_type *type = request.type;
    uint32_t count = type->leaf_count, bytes = type_bits(type) / 8;
    bool is_scattered = type->kind == TYPE_MATRIX && count > 1 &&
                        request.is_row_major == (type->rows > 1) &&
                        is_register_packed(out, request.rule);
    if (is_scattered) {
        layout->is_split = true;
        lay_out_array(out, request.rule, layout,
                      part_layout(out, request, emit_scalar_type(out, type->scalar)), count);
        return;
    }
    bool aligns_as_scalar =
        is_scalar_packed(out, request.rule) || is_register_packed(out, request.rule);
    layout->id =
        emit_type(out, type->scalar == SCALAR_BOOL ? emit_retyped(out, type, SCALAR_UINT) : type);
    layout->size = layout->reach = count * bytes;
    layout->alignment = aligns_as_scalar ? bytes : (count == 3 ? 4 : count) * bytes;
    layout->has_16_bits = bytes == 2;
}

static void lay_out_matrix(emitter *out, layout_request request, buffer_layout *layout) {
    const hlsl_type *type = request.type;
    bool by_rows = request.is_row_major;
    uint32_t count = by_rows ? type->rows : type->columns;
    const buffer_layout *vector = part_layout(
        out, request, type_vector(out->job, type->scalar, by_rows ? type->columns : type->rows));
    layout->is_row_major = by_rows;
    layout->is_split = type_family(type) != FAMILY_FLOAT || (by_rows && request.is_tight);
    if (layout->is_split) {
        layout->by_columns = !by_rows;
        lay_out_array(out, request.rule, layout, vector, count);
        return;
    }
    measure_sequence(out, request.rule, layout, vector, count);
    layout->id = emit_type(out, type);
    layout->element = part_layout(out, request, rvalue_part_type(out, type, 0));
    layout->reach = by_rows ? count * layout->stride : layout->reach;
}

void layout_decorate_member(emitter *out, uint32_t owner, uint32_t member, uint32_t offset,
                            const buffer_layout *layout) {
    spv_words *decorations = &out->module.sections[SECTION_DECORATIONS];
    spv_write(&out->module, decorations, SpvOpMemberDecorate,
              WORDS(owner, member, SpvDecorationOffset, offset));
    while (layout->type->kind == TYPE_ARRAY)
        layout = layout->element;
    if (!type_has_rows(layout->type) || layout->is_split)
        return;
    spv_write(&out->module, decorations, SpvOpMemberDecorate,
              WORDS(owner, member, SpvDecorationMatrixStride, layout->stride));
    spv_write(
        &out->module, decorations, SpvOpMemberDecorate,
        WORDS(owner, member, layout->is_row_major ? SpvDecorationColMajor : SpvDecorationRowMajor));
}

// Unless the layout is strict, a vector aligns as its scalar where it then crosses no 16 bytes.
static uint64_t next_offset(const emitter *out, packing_rule rule, uint64_t end,
                            const buffer_layout *layout) {
    const hlsl_type *type = layout->type;
    if (!type_is_numeric(type) || type_has_rows(type) || layout->is_split ||
        is_scalar_packed(out, rule) || out->options->layout == LAYOUT_GL)
        return round_up(end, layout->alignment);
    uint64_t offset =
        round_up(end, type_bits(type) <= 32 ? type_bits(type) / 8 : layout->alignment);
    return offset % REGISTER_BYTES + layout->size > REGISTER_BYTES
               ? round_up(offset, REGISTER_BYTES)
               : offset;
}

typedef struct placed_member {
    const ast_variable *field;
    layout_request request;
    const buffer_layout *layout;
    uint32_t offset;
} placed_member;

static int by_offset(const void *first, const void *second) {
    const placed_member *one = first, *other = second;
    int64_t difference = (int64_t)one->offset - other->offset;
    difference = difference ? difference : (int64_t)one->field->index - other->field->index;
    return (difference > 0) - (difference < 0);
}

// Drivers may take any offset that aligns the scalars, but Direct3D's registers are stricter.
static void check_given_offset(emitter *out, const placed_member *member) {
    const ast_variable *field = member->field;
    const hlsl_type *type = field->type;
    uint32_t within = field->offset % REGISTER_BYTES, alignment = type_packed_size(type).alignment;
    if (field->offset % alignment)
        diagnose_error(out->job, field->at, "this member, at byte %u, must be aligned to %u",
                       field->offset, alignment);
    else if (within && !attribute_find(field->attributes, ATTRIBUTE_OFFSET) &&
             (!type_is_numeric(type) || type_has_rows(type) ||
              within + member->layout->size > REGISTER_BYTES))
        diagnose_error(out->job, field->at, "a '%s' cannot start at this component of a register",
                       type_name(out->job, type));
}

// Members without a place of their own follow the highest register or packoffset.
static void place_members(emitter *out, packing_rule rule, placed_member *members, size_t count) {
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].field->has_offset &&
            !attribute_find(members[i].field->attributes, ATTRIBUTE_OFFSET))
            end = MAX(end, (uint64_t)members[i].field->offset + members[i].layout->size);
    for (placed_member *member = members; member != members + count; member++) {
        if (member->field->has_offset)
            check_given_offset(out, member);
        member->offset = member->field->has_offset
                             ? member->field->offset
                             : checked_size(out, next_offset(out, rule, end, member->layout));
        end = MAX(end, checked_size(out, (uint64_t)member->offset + member->layout->size));
    }
    qsort(members, count, sizeof *members, by_offset);
    for (placed_member *member = members; member + 1 < members + count; member++) {
        if (member->offset + member->layout->size > member[1].offset)
            diagnose_error(out->job, member[1].field->at,
                           "this member, at byte %u, overlaps another", member[1].offset);
        member->request.is_tight = member->offset + member->layout->reach > member[1].offset;
        if (member->request.is_tight)
            member->layout = find_layout(out, member->request);
    }
}

static void lay_out_struct(emitter *out, layout_request request, buffer_layout *layout) {
    if (request.type->holds_queries)
        diagnose_fatal(out->job, out->at, "a RayQuery must be local or static");
    const ast_record *record = request.type->record;
    size_t count = record->member_count;
    placed_member *members = NEW_ARRAY(out->memory, placed_member, count);
    FOR_EACH (field, record->fields) {
        layout_request own = {(*field)->type, request.rule,
                              (*field)->modifiers & MODIFIER_ROW_MAJOR,
                              .is_tight = request.is_tight && (*field)->member + 1 == count};
        if (!(*field)->bit_offset) // the first bit-field of a word places it
            members[(*field)->member] = (placed_member){*field, own, find_layout(out, own)};
    }
    place_members(out, request.rule, members, count);
    uint32_t *ids = NEW_ARRAY(out->memory, uint32_t, count);
    layout->members = NEW_ARRAY(out->memory, const buffer_layout *, count);
    layout->offsets = NEW_ARRAY(out->memory, uint32_t, count);
    layout->alignment =
        is_register_packed(out, request.rule) ? 1 : aggregate_alignment(out, request.rule, 1);
    for (const placed_member *member = members; member != members + count; member++) {
        layout->members[member->field->member] = member->layout;
        layout->offsets[member->field->member] = member->offset;
        ids[member->field->member] = member->layout->id;
        layout->alignment = aggregate_alignment(out, request.rule,
                                                MAX(layout->alignment, member->layout->alignment));
        layout->size = member->offset + member->layout->size;
        layout->reach = member->offset + member->layout->reach;
        layout->has_16_bits |= member->layout->has_16_bits;
    }
    if (!is_register_packed(out, request.rule))
        layout->size = (uint32_t)round_up(layout->size, layout->alignment);
    layout->id = emit_struct_type(out, request.type, (spv_span){ids, count},
                                  request.is_block ? "type." : "");
    for (const placed_member *member = members; member != members + count; member++)
        layout_decorate_member(out, layout->id, member->field->member, member->offset,
                               member->layout);
}

static const buffer_layout *find_layout(emitter *out, layout_request request) {
    const hlsl_type *type = request.type;
    request.is_row_major &= type_innermost(type)->kind == TYPE_MATRIX;
    const map_entry *known = map_find(&out->layouts, &request, sizeof request);
    if (known)
        return known->pointer;
    buffer_layout *layout = NEW(out->memory, buffer_layout);
    layout->type = type;
    if (type->kind == TYPE_STRUCT)
        lay_out_struct(out, request, layout);
    else if (type->kind == TYPE_ARRAY)
        lay_out_array(out, request.rule, layout, part_layout(out, request, type->element),
                      type->length);
    else if (type_has_rows(type))
        lay_out_matrix(out, request, layout);
    else
        lay_out_vector(out, request, layout);
    return map_insert(out->memory, &out->layouts, &request, sizeof request)->pointer = layout;
}

const buffer_layout *layout_of(emitter *out, const hlsl_type *type, packing_rule rule,
                               bool is_row_major) {
    return find_layout(out, (layout_request){type, rule, is_row_major});
}

uint32_t layout_stride(const buffer_layout *element) {
    return (uint32_t)round_up(MAX(element->size, 1), element->alignment);
}

uint32_t layout_unbounded(emitter *out, const buffer_layout *element) {
    uint32_t id = spv_define(&out->module, &out->module.sections[SECTION_GLOBALS],
                             SpvOpTypeRuntimeArray, 0, WORDS(element->id));
    spv_decorate(&out->module, WORDS(id, SpvDecorationArrayStride, layout_stride(element)));
    return id;
}

uint32_t layout_wrap(emitter *out, uint32_t member, const buffer_layout *element,
                     const char *name) {
    uint32_t id = spv_define(&out->module, &out->module.sections[SECTION_GLOBALS], SpvOpTypeStruct,
                             0, WORDS(member));
    spv_name(&out->module, id, arena_format(out->memory, "type.%s", name));
    layout_decorate_member(out, id, 0, 0, element);
    return id;
}

// A block's type carries decorations for its use, so each buffer has its own.
const buffer_layout *layout_of_block(emitter *out, const hlsl_type *type, packing_rule rule) {
    buffer_layout *layout = NEW(out->memory, buffer_layout);
    layout->type = type;
    lay_out_struct(out, (layout_request){type, rule, .is_block = true}, layout);
    return layout;
}
