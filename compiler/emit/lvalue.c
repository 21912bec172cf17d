// A write to some components of a vector touches only those, so that threads may share the vector.
#include "compiler/emit/lvalue.h"

#include "compiler/emit/address.h"
#include "compiler/emit/intrinsic.h"
#include "compiler/emit/mesh.h"
#include "compiler/emit/origin.h"
#include "compiler/emit/ray_query.h"
#include "compiler/emit/value.h"

lvalue lvalue_variable(const hlsl_type *type, uint32_t id, SpvStorageClass storage) {
    return (lvalue){LVALUE_VARIABLE, type, id, storage, type, .object = type};
}

lvalue lvalue_in_resource(emitter *out, resource_ref resource, const hlsl_type *type,
                          spv_span path) {
    bool is_image = type_has_trait(type, RESOURCE_IMAGE);
    const hlsl_type *element = type->element ? type->element : emit_scalar_type(out, SCALAR_UINT);
    lvalue place = {is_image ? LVALUE_TEXEL : LVALUE_BUFFER,
                    element,
                    .resource = resource,
                    .path = arena_copy(out->memory, path.items, path.count * sizeof(uint32_t)),
                    .depth = path.count,
                    .object = element};
    if (resource.origins) {
        bound_resource *first = &out->resources.items[resource.origins->items[0]];
        resource_declare(out, first);
        place.layout = first->layout;
    }
    return place;
}

static lvalue step_into(emitter *out, lvalue place, uint32_t index, const hlsl_type *type,
                        const buffer_layout *layout) {
    uint32_t *path = NEW_ARRAY(out->memory, uint32_t, place.depth + 1);
    for (size_t i = 0; i < place.depth; i++)
        path[i] = place.path[i];
    path[place.depth++] = index;
    place.path = path;
    place.type = place.object = type;
    place.layout = layout;
    return place;
}

static lvalue step_into_part(emitter *out, const lvalue *whole, uint32_t part) {
    const buffer_layout *layout = whole->layout;
    layout = layout->members ? layout->members[part] : layout->element;
    return step_into(out, *whole, emit_uint(out, part), layout->type, layout);
}

lvalue lvalue_field(emitter *out, lvalue whole, const ast_variable *field) {
    if (whole.kind == LVALUE_BOUND) {
        for (uint32_t i = 0; i < field->index; i++)
            whole.root += resources_in(out->job, whole.type->record->fields.items[i]->type);
        whole.type = field->type;
        return whole;
    }
    whole.bit_field = field->bit_width ? field : NULL;
    lvalue member = step_into(out, whole, emit_uint(out, field->member), field->type,
                              whole.layout ? whole.layout->members[field->member] : NULL);
    return type_is_queries(field->type) ? ray_query_member(out, member) : member;
}

static lvalue index_resources(emitter *out, lvalue whole, uint32_t index) {
    const hlsl_type *element = whole.type->element;
    if (whole.kind == LVALUE_BOUND && !resources_are_split(out->job, whole.type)) {
        whole.resource.index = resource_scale_index(out, whole.resource.index, index, element);
    } else if (whole.kind == LVALUE_BOUND && emit_is_constant(out, index)) {
        whole.root += emit_constant_word(out, index) * resources_in(out->job, element);
    } else if (whole.type->length) {
        return lvalue_index(out, lvalue_holding(out, lvalue_load(out, &whole)), index);
    } else { // an unbounded array's handle points at its first element
        const hlsl_type *single = type_innermost(element),
                        *word = emit_scalar_type(out, SCALAR_UINT);
        rvalue handle = lvalue_load(out, &whole);
        if (element != single)
            diagnose_unsupported(out->job, out->at, "passing an unbounded array of arrays");
        uint32_t base = OP(out, SpvOpCompositeExtract, word, handle.id, 1).id;
        handle.id = OP(out, SpvOpCompositeInsert, single,
                       resource_scale_index(out, base, index, single), handle.id, 1)
                        .id;
        return lvalue_holding(out, (rvalue){handle.id, single});
    }
    whole.type = element;
    return whole;
}

// The id of one of up to four ids, chosen by `index`.
static uint32_t choose_id(emitter *out, const uint32_t *ids, size_t count, uint32_t index) {
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    if (emit_is_constant(out, index) || count == 1)
        return ids[count == 1 ? 0 : emit_constant_word(out, index)];
    uint32_t chosen = ids[0];
    for (uint32_t i = 1; i < count; i++) {
        if (ids[i] == ids[0])
            continue;
        rvalue matches =
            OP(out, SpvOpIEqual, emit_retyped(out, word, SCALAR_BOOL), index, emit_uint(out, i));
        chosen = emit_raw(out, SpvOpSelect, out->module.results.items[chosen].type,
                          WORDS(matches.id, ids[i], chosen));
    }
    return chosen;
}

lvalue lvalue_index(emitter *out, lvalue whole, uint32_t index) {
    const hlsl_type *type = whole.type;
    const buffer_layout *layout = whole.layout;
    if (whole.kind == LVALUE_BOUND || type_is_unsized(type))
        return index_resources(out, whole, index);
    if (type->kind == TYPE_ARRAY || (type_has_rows(type) && !(layout && layout->by_columns)))
        return step_into(out, whole, index, rvalue_part_type(out, type, 0),
                         layout ? layout->element : NULL);
    if (type->kind == TYPE_MATRIX) {
        whole.type = type_vector(out->job, type->scalar, type->columns);
        whole.pick_count = type->columns;
        for (uint32_t column = 0; column < type->columns; column++)
            whole.picks[column] = (struct component_pick){index, emit_uint(out, column)};
        return whole;
    }
    uint32_t rows[MAX_COMPONENTS], columns[MAX_COMPONENTS];
    for (size_t i = 0; i < whole.pick_count; i++) {
        rows[i] = whole.picks[i].row;
        columns[i] = whole.picks[i].column;
    }
    if (whole.pick_count) {
        whole.picks[0].row = choose_id(out, rows, whole.pick_count, index);
        whole.picks[0].column = choose_id(out, columns, whole.pick_count, index);
    } else {
        whole.picks[0] = (struct component_pick){emit_uint(out, 0), index};
    }
    whole.pick_count = 1;
    whole.type = emit_scalar_type(out, type->scalar);
    return whole;
}

lvalue lvalue_swizzle(emitter *out, lvalue whole, const uint8_t *components,
                      const hlsl_type *type) {
    lvalue part = whole;
    part.type = type;
    part.pick_count = type->leaf_count;
    for (size_t i = 0; i < part.pick_count; i++)
        part.picks[i] =
            whole.pick_count
                ? whole.picks[components[i]]
                : (struct component_pick){emit_uint(out, components[i] / MAX_COMPONENTS),
                                          emit_uint(out, components[i] % MAX_COMPONENTS)};
    return part;
}

lvalue lvalue_holding(emitter *out, rvalue contents) {
    lvalue place = emit_local(out, contents.type, NULL);
    lvalue_store(out, &place, contents);
    return place;
}

// The place of one picked component, with no picks left.
static lvalue picked(emitter *out, const lvalue *place, size_t which) {
    const hlsl_type *object = place->object, *scalar = emit_scalar_type(out, object->scalar);
    struct component_pick pick = place->picks[which];
    const buffer_layout *layout =
        place->layout ? layout_of(out, scalar, PACK_STORAGE, false) : NULL;
    bool by_columns = place->layout && place->layout->by_columns;
    lvalue part = *place;
    part.pick_count = 0;
    part.type = scalar;
    if (type_has_rows(object))
        part = step_into(out, part, by_columns ? pick.column : pick.row, scalar, layout);
    if (object->leaf_count > 1)
        part = step_into(out, part, by_columns || object->columns == 1 ? pick.row : pick.column,
                         scalar, layout);
    return part;
}

uint32_t lvalue_pointer(emitter *out, const lvalue *place, bound_resource *bound) {
    if (place->mesh_output)
        diagnose_fatal(out->job, out->at, "a mesh shader's outputs can be written, but not read");
    if (place->pick_count) {
        lvalue component = picked(out, place, 0);
        return lvalue_pointer(out, &component, bound);
    }
    if (!bound && !place->depth)
        return place->root;
    uint32_t pointee = place->layout ? place->layout->id : emit_type(out, place->object);
    spv_span path = {place->path, place->depth};
    if (bound)
        return resource_pointer(out, bound, place->resource.index, pointee, path);
    uint32_t root = lvalue_has_address(place) ? address_root(out, place) : place->root;
    return emit_access_chain(out, place->storage, pointee, root, 0, path);
}

// The operands of a load or store. Through an address, it must state an alignment.
static spv_span access_operands(const lvalue *place, spv_span with_alignment) {
    with_alignment.count -= lvalue_has_address(place) ? 0 : 2;
    return with_alignment;
}

#define ACCESS(place, ...) \
    access_operands(       \
        place, WORDS(__VA_ARGS__, SpvMemoryAccessAlignedMask, type_bits((place)->object) / 8))

static rvalue transposed(emitter *out, const hlsl_type *type, const rvalue *lines, uint32_t count,
                         uint32_t which) {
    rvalue parts[MAX_COMPONENTS];
    for (uint32_t i = 0; i < count; i++)
        parts[i] = rvalue_part(out, lines[i], which);
    return rvalue_construct(out, type_vector(out->job, type->scalar, count), parts);
}

static bool is_stored_whole(const lvalue *place) {
    return !place->layout || (type_is_numeric(place->object) && !place->layout->is_split);
}

static uint32_t stored_part_count(const lvalue *place) {
    return place->layout->by_columns ? place->object->columns : rvalue_part_count(place->object);
}

static rvalue load_object(emitter *out, const lvalue *place, bound_resource *bound) {
    const hlsl_type *type = place->object;
    if (is_stored_whole(place)) {
        bool is_word = place->layout && type->scalar == SCALAR_BOOL;
        rvalue loaded =
            emit_op(out, SpvOpLoad, is_word ? emit_retyped(out, type, SCALAR_UINT) : type,
                    ACCESS(place, lvalue_pointer(out, place, bound)));
        return is_word ? rvalue_convert(out, loaded, type) : loaded;
    }
    uint32_t count = stored_part_count(place);
    rvalue *parts = NEW_ARRAY(out->memory, rvalue, count), rows[MAX_COMPONENTS];
    for (uint32_t i = 0; i < count; i++) {
        lvalue part = step_into_part(out, place, i);
        parts[i] = load_object(out, &part, bound);
    }
    for (uint32_t row = 0; place->layout->by_columns && row < type->rows; row++)
        rows[row] = transposed(out, type, parts, count, row);
    return rvalue_construct(out, type, place->layout->by_columns ? rows : parts);
}

static void store_object(emitter *out, const lvalue *place, bound_resource *bound,
                         rvalue contents) {
    const hlsl_type *type = place->object;
    if (is_stored_whole(place)) {
        if (place->layout && type->scalar == SCALAR_BOOL)
            contents = rvalue_convert(out, contents, emit_retyped(out, type, SCALAR_UINT));
        emit_effect(out, SpvOpStore, ACCESS(place, lvalue_pointer(out, place, bound), contents.id));
        return;
    }
    rvalue rows[MAX_COMPONENTS];
    for (uint32_t row = 0; place->layout->by_columns && row < type->rows; row++)
        rows[row] = rvalue_part(out, contents, row);
    for (uint32_t i = 0; i < stored_part_count(place); i++) {
        lvalue part = step_into_part(out, place, i);
        store_object(out, &part, bound,
                     place->layout->by_columns ? transposed(out, type, rows, type->rows, i)
                                               : rvalue_part(out, contents, i));
    }
}

// One shuffle reads several components of a vector that no other thread can see.
static bool read_by_shuffle(emitter *out, const lvalue *place, rvalue *result) {
    uint8_t components[MAX_COMPONENTS];
    if (place->storage != SpvStorageClassFunction || place->object->kind != TYPE_VECTOR)
        return false;
    for (size_t i = 0; i < place->pick_count; i++) {
        if (!emit_is_constant(out, place->picks[i].column))
            return false;
        components[i] = (uint8_t)emit_constant_word(out, place->picks[i].column);
    }
    lvalue whole = *place;
    whole.pick_count = 0;
    *result = rvalue_swizzle(out, load_object(out, &whole, NULL), components, place->type);
    return true;
}

// A texel's components are reached through a copy of it.
static lvalue texel_copy(emitter *out, const lvalue *place, bound_resource *bound, lvalue *whole) {
    *whole = lvalue_holding(out, texel_read(out, bound, place));
    lvalue part = *place;
    part.kind = LVALUE_VARIABLE;
    part.root = whole->root;
    part.storage = whole->storage;
    part.depth = 0;
    return part;
}

static rvalue load_from(emitter *out, const lvalue *place, bound_resource *bound) {
    if (place->kind == LVALUE_TEXEL && !place->pick_count)
        return texel_read(out, bound, place);
    if (place->kind == LVALUE_TEXEL) {
        lvalue whole, part = texel_copy(out, place, bound, &whole);
        return load_from(out, &part, NULL);
    }
    if (!place->pick_count)
        return rvalue_read_bits(out, load_object(out, place, bound), place->bit_field);
    rvalue parts[MAX_COMPONENTS];
    if (place->pick_count > 1 && !place->bit_field && read_by_shuffle(out, place, parts))
        return parts[0];
    for (size_t i = 0; i < place->pick_count; i++) {
        lvalue component = picked(out, place, i);
        parts[i] = load_from(out, &component, bound);
    }
    return rvalue_construct(out, place->type, parts);
}

static void store_to(emitter *out, const lvalue *place, bound_resource *bound, rvalue contents) {
    if (place->kind == LVALUE_TEXEL) {
        if (place->pick_count) {
            lvalue whole, part = texel_copy(out, place, bound, &whole);
            store_to(out, &part, NULL, contents);
            contents = lvalue_load(out, &whole);
        }
        texel_write(out, bound, place, contents);
    } else if (place->pick_count) {
        for (uint32_t i = 0; i < place->pick_count; i++) {
            lvalue component = picked(out, place, i);
            store_to(out, &component, bound, rvalue_part(out, contents, i));
        }
    } else if (place->mesh_output) {
        mesh_store(out, place, contents);
    } else {
        if (place->bit_field)
            contents =
                rvalue_write_bits(out, load_object(out, place, bound), contents, place->bit_field);
        store_object(out, place, bound, contents);
    }
}

rvalue lvalue_load(emitter *out, const lvalue *place) {
    ray_query_refuse_copy(out, place->type);
    if (place->kind == LVALUE_BOUND)
        return resource_handles(out, place->type, place->root, place->resource.index);
    if (place->kind == LVALUE_VARIABLE)
        return (rvalue){load_from(out, place, NULL).id, place->type};
    origin_cases each = origin_cases_of(place->resource, place->type);
    while (origin_next(out, &each))
        each.result.id = load_from(out, place, each.bound).id;
    return each.result;
}

void lvalue_store(emitter *out, const lvalue *place, rvalue contents) {
    ray_query_refuse_copy(out, place->type);
    if (place->kind == LVALUE_VARIABLE) {
        store_to(out, place, NULL, contents);
    } else if (place->kind != LVALUE_BOUND) {
        for (origin_cases each = origin_cases_of(place->resource, NULL); origin_next(out, &each);) {
            if (!type_has_trait(each.bound->type, RESOURCE_WRITABLE))
                diagnose_error(out->job, out->at, "this changes an object in the read-only '%s'",
                               each.bound->name);
            store_to(out, place, each.bound, contents);
        }
    }
}
