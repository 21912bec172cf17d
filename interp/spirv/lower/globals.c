// Gives each global variable that the entry point uses a place: a binding, a part of workgroup
// memory, or an IR variable.
#include "interp/spirv/lower/stage.h"

static const annotations *notes_of(const lowering *state, const used_global *global) {
    return spirv_annotations(state->reader.module, global->variable->id);
}

static binding_point point_of(const lowering *state, const used_global *global) {
    if (global->variable->type->storage == SpvStorageClassPushConstant)
        return (binding_point){BINDING_PUSH_CONSTANTS};
    const uint32_t *values = notes_of(state, global)->values;
    return (binding_point){BINDING_DESCRIPTOR, values[DECORATION_SET], values[DECORATION_BINDING]};
}

// One resource may be bound twice. That is allowed for unless the shader declares this use of it
// read-only, and neither marks it Aliased nor writes the same binding.
static bool is_unchanging(lowering *state, const used_global *global) {
    binding_point point = point_of(state, global);
    bool may_alias =
        global->writable || has_decoration(notes_of(state, global), DECORATION_ALIASED);
    if (may_alias && state->entry->writes_addresses)
        return false;
    spirv_spend(&state->reader, state->entry->globals.count / CHEAP_STEPS);
    FOR_EACH (other, state->entry->globals) {
        if (!other->writable || !other->written)
            continue;
        binding_point written = point_of(state, other);
        if (may_alias || !memcmp(&point, &written, sizeof point))
            return false;
    }
    return true;
}

static pointer place_resource(lowering *state, const used_global *global,
                              shale_resource_kind kind) {
    const spirv_type *type = global->variable->type;
    return (pointer){
        type->element->kind == TYPE_STRUCT ? SPACE_MEMORY : SPACE_DESCRIPTORS,
        type->element,
        type->storage,
        LAYOUT_EXPLICIT,
        .extent = OUTSIDE,
        .resource = {ir_binding(state->ir, point_of(state, global))},
        .unchanging = is_unchanging(state, global),
        .is_coherent = is_declared_coherent(notes_of(state, global)),
        .is_writable = kind == SHALE_RESOURCE_STORAGE_BUFFER ||
                       kind == SHALE_RESOURCE_STORAGE_IMAGE ||
                       kind == SHALE_RESOURCE_STORAGE_TEXEL_BUFFER,
    };
}

// Blocks all begin at 0, and so overlap. The only initializer allowed is zero, which the memory
// has.
static pointer place_shared(lowering *state, const spirv_type *type, bool as_block) {
    spirv_reader *reader = &state->reader;
    if (!has_workgroups(state->entry->stage))
        spirv_invalid(reader, "only compute, task and mesh shaders have workgroup memory");
    uint32_t *used = &state->facts->shared_bytes;
    uint64_t size = as_block ? spirv_explicit_size(reader, type, (matrix_layout){0})
                             : (uint64_t)type->words * WORD_BYTES;
    uint32_t offset = as_block ? 0 : (uint32_t)round_up(*used, sizeof(uint64_t));
    if (offset + size > SPIRV_MAX_SHARED_BYTES)
        spirv_invalid(reader, "workgroup memory is over the limit of %d bytes",
                      SPIRV_MAX_SHARED_BYTES);
    *used = MAX(*used, (uint32_t)round_up(offset + size, WORD_BYTES));
    return (pointer){SPACE_MEMORY,
                     type,
                     SpvStorageClassWorkgroup,
                     as_block ? LAYOUT_EXPLICIT : LAYOUT_FLAT,
                     .offset = offset,
                     .extent = OUTSIDE,
                     .resource = {ir_binding(state->ir, (binding_point){BINDING_SHARED})},
                     .is_writable = true};
}

// To a task shader it is workgroup memory like the rest, and to its mesh shaders a constant.
static pointer place_payload(lowering *state, const spirv_type *type) {
    shader_facts *facts = state->facts;
    if (state->entry->stage < SHALE_STAGE_TASK || facts->payload_bytes)
        spirv_invalid(&state->reader, "only a task or mesh shader has a payload, and only one");
    if (type->words > MAX_PAYLOAD_BYTES / WORD_BYTES)
        spirv_invalid(&state->reader, "the payload is over the limit of %d words",
                      MAX_PAYLOAD_BYTES / WORD_BYTES);
    facts->payload_bytes = type->words * WORD_BYTES;
    if (state->entry->stage == SHALE_STAGE_TASK) {
        pointer place = place_shared(state, type, false);
        facts->payload_start = place.offset;
        return place;
    }
    return (pointer){SPACE_MEMORY,
                     type,
                     SpvStorageClassTaskPayloadWorkgroupEXT,
                     LAYOUT_FLAT,
                     .extent = OUTSIDE,
                     .resource = {ir_binding(state->ir, (binding_point){BINDING_PAYLOAD})},
                     .unchanging = true};
}

// Variable pointers tell buffers apart by a number. All workgroup memory has one.
static void number_target(lowering *state, pointer *place) {
    FOR_EACH (target, state->variable_targets) {
        if (place->storage == SpvStorageClassWorkgroup && (*target)->storage == place->storage) {
            place->target = (*target)->target;
            return;
        }
    }
    place->target = (uint32_t)state->variable_targets.count + 1;
    PUSH(state->reader.memory, state->variable_targets, lower_keep_pointer(state, *place));
}

static void place_global(lowering *state, const used_global *global) {
    spirv_reader *reader = &state->reader;
    const spirv_type *type = global->variable->type;
    shale_resource_kind kind;
    pointer place;
    if (spirv_resource_kind(reader, global->variable, &kind)) {
        place = place_resource(state, global, kind);
    } else if (type->storage == SpvStorageClassWorkgroup) {
        place = place_shared(state, type->element, is_block(type->element));
    } else if (type->storage == SpvStorageClassTaskPayloadWorkgroupEXT) {
        place = place_payload(state, type->element);
    } else if (type->storage == SpvStorageClassPrivate) {
        place = lower_declare(state, type);
        lower_initialize(state, &place);
    } else {
        spirv_invalid(reader, "no declared capability allows the storage class %s",
                      spirv_describe(reader, SPIRV_STORAGE_CLASSES, type->storage));
    }
    if (type->storage == SpvStorageClassStorageBuffer || type->storage == SpvStorageClassWorkgroup)
        number_target(state, &place);
    lower_define_pointer(state, place);
}

static void place_globals(lowering *state, bool payloads) {
    FOR_EACH (global, state->entry->globals) {
        state->reader.at = global->variable->instruction;
        uint32_t storage = global->variable->type->storage;
        if (storage != SpvStorageClassInput && storage != SpvStorageClassOutput &&
            payloads == (storage == SpvStorageClassTaskPayloadWorkgroupEXT))
            place_global(state, global);
    }
}

// The payload comes last, beyond any blocks.
void lower_globals(lowering *state) {
    place_globals(state, false);
    place_globals(state, true);
}
