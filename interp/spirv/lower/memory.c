// Variables, loads and stores, and the other instructions on pointers.
#include "interp/spirv/lower/copies.h"
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/stage.h"

// Moves each scalar of a value between `words` and memory.
typedef void scalar_mover(lowering *state, const pointer *place, ir_value *words);

pointer lower_variable_pointer(const spirv_type *pointer_type, ir_variable variable) {
    const spirv_type *type = pointer_type->element;
    return (pointer){SPACE_VARIABLE,        type,
                     pointer_type->storage, .extent = type->words,
                     .variable = variable,  .is_writable = true};
}

pointer lower_declare(lowering *state, const spirv_type *pointer_type) {
    uint32_t words = spirv_value_words(&state->reader, pointer_type->element);
    return lower_variable_pointer(pointer_type, ir_declare(state->ir, MAX(words, 1)));
}

static uint32_t access_bytes(const pointer *place) {
    return place->layout == LAYOUT_EXPLICIT ? MIN(place->type->bits / 8, WORD_BYTES) : WORD_BYTES;
}

static void load_scalar(lowering *state, const pointer *source, ir_value *words) {
    for (uint32_t i = 0; i < source->type->words; i++) {
        ir_value word = 0;
        for (uint32_t which = 0; which < lower_address_count(state, source); which++) {
            ir_address address = lower_address(state, source, which);
            address.offset += i * word_stride(source);
            lower_note_access(state, source, address.buffer);
            ir_value loaded = ir_load(state->ir, address, access_bytes(source), source->unchanging);
            word = word ? ir_binary(state->ir, OP_or, word, loaded) : loaded;
        }
        words[i] = word ? word : constant(state, 0);
    }
    if (source->layout == LAYOUT_RECORD)
        words[0] = lower_from_port(state, source->type, words[0]);
    else if (source->layout == LAYOUT_EXPLICIT && source->type->kind == TYPE_BOOL)
        words[0] = with_constant(state, OP_ine, words[0], 0);
}

static void store_scalar(lowering *state, const pointer *target, ir_value *words) {
    for (uint32_t i = 0; i < target->type->words; i++) {
        ir_value word = words[i];
        if (target->layout == LAYOUT_RECORD)
            word = lower_to_port(state, target->type, word);
        else if (target->layout == LAYOUT_EXPLICIT && target->type->kind == TYPE_BOOL)
            word = with_constant(state, OP_and, word, 1);
        for (uint32_t which = 0; which < lower_address_count(state, target); which++) {
            ir_address address = lower_address(state, target, which);
            address.offset += i * word_stride(target);
            lower_note_access(state, target, address.buffer);
            ir_store(state->ir, address, access_bytes(target), word);
        }
    }
}

static void move_scalars(lowering *state, const pointer *place, ir_value *words,
                         scalar_mover *move) {
    const spirv_type *type = place->type;
    spirv_spend(&state->reader, 1);
    if (type->scalar == type) {
        move(state, place, words);
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        pointer member = lower_member_pointer(state, place, i);
        move_scalars(state, &member, words, move);
        words += member.type->words;
    }
}

static void check_holds_data(const lowering *state, const pointer *place) {
    if (place->space == SPACE_DESCRIPTORS && place->type->kind == TYPE_ARRAY)
        spirv_unsupported(&state->reader, "copying a whole array of descriptors");
    if (place->space != SPACE_VARIABLE && (place->space != SPACE_MEMORY || place->type->is_opaque))
        spirv_invalid(&state->reader, "what the pointer points at cannot be copied");
}

// The descriptor's bytes are the structure's address.
static const ir_value *load_structure(lowering *state, const pointer *source) {
    ir_value *words = lower_new_words(state, source->type);
    for (uint32_t i = 0; i < source->type->words; i++)
        words[i] =
            ir_load(state->ir, (ir_address){source->resource, i * WORD_BYTES}, WORD_BYTES, true);
    return words;
}

const ir_value *lower_load(lowering *state, const pointer *source) {
    if (source->space == SPACE_DESCRIPTORS && source->type->kind == TYPE_ACCELERATION_STRUCTURE)
        return load_structure(state, source);
    check_holds_data(state, source);
    lower_survey_access(state, source, ACCESS_READ);
    ir_value *words = lower_new_words(state, source->type);
    if (source->space == SPACE_MEMORY)
        move_scalars(state, source, words, load_scalar);
    for (uint32_t i = 0; source->space == SPACE_VARIABLE && i < source->type->words; i++)
        words[i] = ir_get(state->ir, source->variable, source->offset + i, source->dynamic);
    return words;
}

void lower_store(lowering *state, const pointer *target, const ir_value *words) {
    check_holds_data(state, target);
    if (!target->is_writable)
        spirv_invalid(&state->reader, "it stores to something that is read-only");
    lower_survey_access(state, target, ACCESS_WRITE);
    if (target->stage_variable)
        lower_note_written(state, target);
    if (target->space == SPACE_VARIABLE) {
        spirv_spend(&state->reader, target->type->words);
        for (uint32_t i = 0; i < target->type->words; i++)
            ir_set(state->ir, target->variable, target->offset + i, target->dynamic, words[i]);
        return;
    }
    bool is_global = target->storage != SpvStorageClassWorkgroup && target->layout != LAYOUT_RECORD;
    if (is_global)
        lower_begin_effect(state);
    move_scalars(state, target, (ir_value *)words, store_scalar);
    if (is_global)
        lower_end_effect(state);
}

void lower_initialize(lowering *state, const pointer *variable) {
    if (has_operand(&state->reader, 4))
        lower_store(state, variable, lower_words(state, 4, variable->type));
}

static void load_data(lowering *state, const pointer *source) {
    enum { COHERENT = SpvMemoryAccessVolatileMask | SpvMemoryAccessMakePointerVisibleMask };
    const spirv_reader *reader = &state->reader;
    lower_note_read(state, source, has_operand(reader, 4) && (operand(reader, 4) & COHERENT));
    value loaded = lower_load_value(state, source, result_type(state));
    if (loaded.load)
        lower_define(state, loaded);
    else
        lower_define_words(state, loaded.words);
}

static void load(lowering *state) {
    const pointer *source = lower_pointer(state, 3);
    lower_expect_type(state, source->type, result_type(state));
    if (source->space == SPACE_DESCRIPTORS && source->type->kind >= TYPE_IMAGE)
        lower_define(state, (value){source->type, .pointer = source, .sampler = source});
    else
        load_data(state, source);
}

static void copy_memory(lowering *state) {
    const pointer *target = lower_pointer(state, 1), *source = lower_pointer(state, 2);
    lower_expect_type(state, source->type, target->type);
    value loaded = lower_load_value(state, source, lower_value(state, 2)->type->element);
    if (loaded.load)
        lower_store_value(state, target, &loaded);
    else
        lower_store(state, target, loaded.words);
}

static void store(lowering *state) {
    const pointer *target = lower_pointer(state, 1);
    const value *stored = lower_passed_value(state, 2, target->type);
    if (stored->load)
        lower_store_value(state, target, stored);
    else
        lower_store(state, target, lower_words(state, 2, target->type));
}

static void array_length(lowering *state) {
    const pointer *block = lower_pointer(state, 3);
    pointer array = lower_member_pointer(state, block, operand(&state->reader, 4));
    if (block->space != SPACE_MEMORY || is_addressed(block) || array.type->kind != TYPE_ARRAY)
        spirv_invalid(&state->reader, "the member must be an array in a buffer");
    ir_value bytes = constant(state, 0);
    for (uint32_t which = 0; which < lower_address_count(state, &array); which++) {
        ir_address start = lower_address(state, &array, which);
        ir_value size = ir_buffer_size(state->ir, start.buffer);
        ir_value skipped = constant(state, start.offset);
        if (start.dynamic)
            skipped = ir_binary(state->ir, OP_iadd, skipped, start.dynamic);
        skipped = ir_binary(state->ir, OP_umin, skipped, size);
        bytes = ir_binary(state->ir, OP_or, bytes, ir_binary(state->ir, OP_isub, size, skipped));
    }
    uint32_t stride = spirv_explicit_stride(&state->reader, array.type, array.matrix);
    scalar length = narrow(with_constant(state, OP_udiv, bytes, stride));
    lower_define_numbers(state, &length, 1, UNSIGNED);
}

static void compare_pointers(lowering *state) {
    const pointer *first = lower_pointer(state, 3);
    const ir_value *a = lower_pointer_to_words(state, first);
    const ir_value *b = lower_pointer_to_words(state, lower_pointer(state, 4));
    if (current_opcode(state) != SpvOpPtrDiff) {
        scalar answer =
            lower_binary(state, current_opcode(state) == SpvOpPtrEqual ? OP_ieq : OP_ine,
                         (scalar){a[0], a[1]}, (scalar){b[0], b[1]});
        lower_define_numbers(state, &answer, 1, BOOLS);
        return;
    }
    uint32_t stride = first->layout == LAYOUT_EXPLICIT
                          ? lower_value(state, 3)->type->notes->values[DECORATION_ARRAY_STRIDE]
                          : first->type->words * WORD_BYTES;
    // Unlike OpPtrAccessChain, this needs no ArrayStride on the pointer's type.
    if (!stride)
        stride = first->stride ? first->stride
                               : spirv_explicit_size(&state->reader, first->type, first->matrix);
    scalar steps =
        narrow(with_constant(state, OP_sdiv, ir_binary(state->ir, OP_isub, a[1], b[1]), stride));
    lower_define_numbers(state, &steps, 1, SIGNED);
}

// Lanes of a batch run in step and memory is coherent, so only a wait for other batches is needed.
static void barrier(lowering *state) {
    bool is_subgroup = spirv_integer_operand(&state->reader, 1) == SpvScopeSubgroup;
    if (!has_workgroups(state->entry->stage) || is_subgroup)
        return;
    state->facts->has_barriers = true;
    ir_barrier(state->ir);
}

// Operand `at` is a barrier's semantics.
static void fence(lowering *state, uint32_t at) {
    enum { RESOURCES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask };
    lower_survey_effect(state);
    if (spirv_definition(&state->reader, at)->kind == DEFINED_CONSTANT &&
        (spirv_integer_operand(&state->reader, at) & RESOURCES))
        lower_note_fence(state);
}

bool lower_memory(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpVariable: {
        pointer variable = lower_declare_local(state, result_type(state));
        lower_initialize(state, &variable);
        lower_define_pointer(state, variable);
        return true;
    }
    case SpvOpStore: store(state); return true;
    case SpvOpLoad: load(state); return true;
    case SpvOpCopyMemory: copy_memory(state); return true;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain: lower_access_chain(state); return true;
    case SpvOpArrayLength: array_length(state); return true;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: compare_pointers(state); return true;
    case SpvOpControlBarrier:
        barrier(state);
        fence(state, 3);
        return true;
    case SpvOpMemoryBarrier: fence(state, 2); return true;
    default: return false;
    }
}
