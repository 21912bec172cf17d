// Access chains, and variable pointers.
//
// An index that is out of range moves the offset OUTSIDE, where the IR reads zeros and drops
// writes. In a buffer, only the bound bytes are the range, as with Vulkan's robust access.
#include "interp/spirv/lower/pointers.h"
#include "interp/spirv/lower/copies.h"
#include "interp/spirv/lower/numbers.h"

// As words, a pointer is `target | descriptor index << TARGET_BITS`, and then its offset, which is
// among descriptors if it points at an array of those.
enum { TARGET_BITS = 12, MAX_TARGETS = (1 << TARGET_BITS) - 1 };

const pointer *lower_pointer(lowering *state, uint32_t at) {
    const value *found = lower_value(state, at);
    if (found->type->kind != TYPE_POINTER)
        spirv_invalid(&state->reader, "%%%u is not a pointer", state->reader.at[at]);
    return found->pointer;
}

const pointer *lower_keep_pointer(lowering *state, pointer made) {
    spirv_spend(&state->reader, sizeof made / sizeof(value));
    return arena_copy(state->reader.memory, &made, sizeof made);
}

void lower_define_pointer(lowering *state, pointer made) {
    const spirv_type *type = result_type(state);
    if (type->kind != TYPE_POINTER)
        spirv_invalid(&state->reader, "the result must be a pointer");
    lower_expect_type(state, made.type, type->element);
    lower_define(
        state, (value){type, .pointer = lower_keep_pointer(state, made),
                       .words = is_address(type) ? lower_pointer_to_address(state, &made) : NULL});
}

static uint32_t within_reach(uint64_t offset) {
    return (uint32_t)MIN(offset, OUTSIDE);
}

static uint32_t flat_size(const pointer *into, uint64_t words) {
    return within_reach(words * word_stride(into));
}

// For descriptors, that is how many an element holds.
static uint32_t element_stride(lowering *state, const pointer *composite) {
    const spirv_type *type = composite->type;
    if (composite->space == SPACE_DESCRIPTORS) {
        uint64_t count = 1;
        for (type = type->element; type->kind == TYPE_ARRAY; type = type->element)
            count = within_reach(count * type->count);
        return (uint32_t)count;
    }
    if (composite->vertex_stride)
        return composite->vertex_stride;
    if (composite->layout == LAYOUT_EXPLICIT)
        return within_reach(spirv_explicit_stride(&state->reader, type, composite->matrix));
    return flat_size(composite, type->element->words);
}

// Both terms are at most about OUTSIDE, so a sum that wraps is below the first.
static void add_dynamic(lowering *state, pointer *target, ir_value term) {
    ir_value before = target->dynamic;
    target->dynamic =
        before ? ir_binary(state->ir, OP_umax, ir_binary(state->ir, OP_iadd, before, term), before)
               : term;
}

static ir_value with_element(lowering *state, ir_value target, ir_value element) {
    element = with_constant(state, OP_umin, element, UINT32_MAX >> TARGET_BITS);
    return ir_binary(state->ir, OP_or, target, with_constant(state, OP_shl, element, TARGET_BITS));
}

// Once no array is left, the offset among descriptors has chosen one.
static pointer settled(lowering *state, pointer result) {
    if (result.space != SPACE_DESCRIPTORS || result.type->kind == TYPE_ARRAY)
        return result;
    if (result.offset)
        add_dynamic(state, &result, constant(state, result.offset));
    result.resource.element = result.dynamic;
    result.offset = result.dynamic = result.reach = 0;
    if (result.type->kind == TYPE_STRUCT)
        result.space = SPACE_MEMORY;
    if (result.chosen) {
        result.chosen = with_element(state, result.chosen, result.resource.element);
        result.resource.element = 0;
        result.dynamic = constant(state, 0);
    }
    return result;
}

static pointer into_element(lowering *state, const pointer *composite) {
    type_kind kind = composite->type->kind;
    if (kind != TYPE_VECTOR && kind != TYPE_MATRIX && kind != TYPE_ARRAY)
        spirv_invalid(&state->reader, "it indexes something that is not a composite");
    pointer element = *composite;
    element.type = composite->type->element;
    element.stride = element_stride(state, composite);
    element.vertex_stride = element.vertex_count = 0;
    return element;
}

// How many elements may be indexed, or 0 if only the end of the binding limits that.
static uint32_t element_limit(const pointer *composite) {
    bool in_buffer = composite->space == SPACE_MEMORY && composite->layout == LAYOUT_EXPLICIT &&
                     composite->storage != SpvStorageClassWorkgroup && !composite->is_bounded;
    return in_buffer ? 0 : composite->type->count;
}

static pointer dynamic_element(lowering *state, const pointer *composite, ir_value index) {
    pointer element = into_element(state, composite);
    uint32_t stride = MAX(element.stride, 1), limit = element_limit(composite);
    uint64_t size = (uint64_t)limit * stride;
    ir_value term;
    if (limit == 0 || composite->offset + size >= composite->extent) {
        // The first element past the end is outside already, which makes the check cheaper.
        uint32_t past_end = (uint32_t)divide_up(composite->extent, stride);
        bool needs_no_check =
            stride == 1 && !composite->dynamic && composite->space == SPACE_VARIABLE;
        term = needs_no_check
                   ? index
                   : with_constant(state, OP_imul, with_constant(state, OP_umin, index, past_end),
                                   stride);
    } else {
        ir_value count = constant(state, limit);
        if (composite->vertex_count)
            count = ir_binary(state->ir, OP_umin, count, composite->vertex_count);
        ir_value inside = ir_binary(state->ir, OP_ult, index, count);
        ir_value scaled = with_constant(state, OP_imul, index, stride);
        term = ir_select(state->ir, inside, scaled, constant(state, OUTSIDE));
    }
    add_dynamic(state, &element, term);
    element.reach = limit ? within_reach(element.reach + size - stride) : OUTSIDE;
    return settled(state, element);
}

pointer lower_member_pointer(lowering *state, const pointer *composite, uint64_t index) {
    const spirv_reader *reader = &state->reader;
    if (composite->vertex_count)
        return dynamic_element(state, composite, constant(state, within_reach(index)));
    if (composite->type->kind != TYPE_STRUCT) {
        pointer element = into_element(state, composite);
        uint32_t limit = element_limit(composite);
        uint64_t offset = (uint64_t)within_reach(index) * element.stride;
        element.offset = limit && index >= limit ? OUTSIDE : within_reach(element.offset + offset);
        return settled(state, element);
    }
    pointer member = *composite;
    uint32_t first_word = 0;
    member.type = spirv_member_type(reader, composite->type, index, &first_word);
    const spirv_member *declared = &composite->type->members[index];
    uint64_t offset = member.layout == LAYOUT_EXPLICIT ? spirv_explicit_offset(reader, declared)
                                                       : flat_size(composite, first_word);
    member.offset = within_reach(member.offset + offset);
    member.is_coherent |= is_declared_coherent(declared->notes);
    member.matrix = matrix_layout_of(declared);
    return member;
}

static ir_value whole_offset(lowering *state, const pointer *source) {
    pointer sum = *source;
    if (sum.offset || !sum.dynamic)
        add_dynamic(state, &sum, constant(state, sum.offset));
    return sum.dynamic;
}

// OpPtrAccessChain's first index, which may be negative, steps over the pointer's neighbours.
static void step_aside(lowering *state, pointer *base) {
    if (base->space != SPACE_MEMORY)
        spirv_invalid(&state->reader, "the base must point into a buffer or workgroup memory");
    uint32_t stride = lower_value(state, 3)->type->notes->values[DECORATION_ARRAY_STRIDE];
    if (base->layout != LAYOUT_EXPLICIT)
        stride = flat_size(base, base->type->words);
    ir_value steps = lower_read_vector(state, 4, SIGNED, 1).at[0].low;
    ir_value distance = with_constant(state, OP_imul, steps, stride);
    ir_value offset = ir_binary(state->ir, OP_iadd, whole_offset(state, base), distance);
    base->dynamic = with_constant(state, OP_umin, offset, OUTSIDE);
    base->offset = 0;
}

pointer lower_follow_indices(lowering *state, pointer place, uint32_t at, uint32_t end) {
    const spirv_reader *reader = &state->reader;
    for (; at < end; at++) {
        bool is_known = place.type->kind == TYPE_STRUCT ||
                        spirv_definition(reader, at)->kind == DEFINED_CONSTANT;
        place = is_known ? lower_member_pointer(state, &place, spirv_integer_operand(reader, at))
                         : dynamic_element(state, &place, lower_read_index(state, at, SIGNED));
    }
    return place;
}

void lower_access_chain(lowering *state) {
    pointer result = *lower_pointer(state, 3);
    if (is_addressed(&result)) {
        lower_define_pointer(state, lower_address_chain(state, &result));
        return;
    }
    uint32_t at = 4;
    if (current_opcode(state) == SpvOpPtrAccessChain) {
        step_aside(state, &result);
        at++;
    }
    result = lower_follow_indices(state, result, at, length_of(state->reader.at));
    lower_survey_access(state, &result, ACCESS_ADDRESS);
    lower_define_pointer(state, result);
}

const ir_value *lower_pointer_to_words(lowering *state, const pointer *source) {
    if (!source->target && !source->chosen)
        spirv_invalid(&state->reader, "a variable pointer must point into a storage buffer or "
                                      "workgroup memory");
    if (source->target > MAX_TARGETS)
        spirv_invalid(&state->reader, "variable pointers are limited to %d buffers", MAX_TARGETS);
    ir_value *words = NEW_ARRAY(state->reader.memory, ir_value, 2);
    words[0] = source->chosen ? source->chosen : constant(state, source->target);
    if (source->resource.element)
        words[0] = with_element(state, words[0], source->resource.element);
    words[1] = whole_offset(state, source);
    return words;
}

const pointer *lower_pointer_from_words(lowering *state, const spirv_type *type,
                                        const ir_value *words) {
    if (is_address(type))
        return lower_pointer_from_address(state, type, words);
    pointer made = {SPACE_MEMORY,        type->element,       type->storage,
                    LAYOUT_EXPLICIT,     .dynamic = words[1], .extent = OUTSIDE,
                    .is_writable = true, .chosen = words[0]};
    if (type->storage != SpvStorageClassStorageBuffer && type->storage != SpvStorageClassWorkgroup)
        spirv_invalid(&state->reader, "a variable pointer cannot be in the storage class %s",
                      spirv_describe(&state->reader, SPIRV_STORAGE_CLASSES, type->storage));
    if (type->storage == SpvStorageClassStorageBuffer && type->element->kind == TYPE_ARRAY &&
        is_block(type->element))
        made.space = SPACE_DESCRIPTORS;
    FOR_EACH (target, state->variable_targets)
        if ((*target)->storage == type->storage)
            made.layout = (*target)->layout;
    spirv_spend(&state->reader, state->variable_targets.count);
    return lower_keep_pointer(state, made);
}

uint32_t lower_address_count(const lowering *state, const pointer *source) {
    return source->chosen ? (uint32_t)state->variable_targets.count : 1;
}

ir_address lower_address(lowering *state, const pointer *source, uint32_t which) {
    ir_address address = {source->resource, source->offset, source->dynamic};
    if (!source->chosen)
        return address;
    spirv_spend(&state->reader, 1);
    const pointer *target = state->variable_targets.items[which];
    ir_value chosen = with_constant(state, OP_and, source->chosen, MAX_TARGETS);
    ir_value is_chosen = with_constant(state, OP_ieq, chosen, target->target);
    address.buffer.binding = target->resource.binding;
    if (target->space == SPACE_DESCRIPTORS)
        address.buffer.element = with_constant(state, OP_ushr, source->chosen, TARGET_BITS);
    address.dynamic = ir_select(state->ir, is_chosen, source->dynamic, constant(state, OUTSIDE));
    return address;
}
