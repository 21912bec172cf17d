// The probes of a history: stores and reads, and the instructions that can meet a NaN.
#include "interp/debug/history/probes.h"
#include "interp/debug/instrument/instrumenter.h"
#include "interp/spirv/lower/rays.h"

// Stores and reads

// Anyone may turn out to be a writer, but only the reads of those in focus matter.
static void finish_access(lowering *state, draft *next, tracked_access access) {
    bool reads = next->made->access == READS;
    next->made->tracked = arena_copy(state->debug->lasting, &access, sizeof access);
    draft_finish(state, next, reads ? state->debug->is_in_focus : 0);
}

static value_shape shape_of_words(lowering *state, ir_head head) {
    const spirv_type *component = made_result(state) ? made_result(state)->type->scalar : NULL;
    bool is_plain = component && component->bits == 8u * head.bytes;
    return (value_shape){!is_plain                       ? SHALE_SCALAR_UINT
                         : component->kind == TYPE_FLOAT ? SHALE_SCALAR_FLOAT
                         : component->is_signed          ? SHALE_SCALAR_INT
                                                         : SHALE_SCALAR_UINT,
                         (uint8_t)(8 * head.bytes), 1};
}

// An atomic that gives no result is a plain store, and one that changes nothing a plain load.
static access_kind tracked_kind(lowering *state, ir_head head) {
    access_kind kind = kind_of_access(head);
    return kind == READS_ATOMICALLY                           ? READS
           : kind == WRITES_ATOMICALLY && !made_result(state) ? WRITES
                                                              : kind;
}

// Gives the probe all its operands but those of an image. `second` is the next after the element.
static draft start_access(lowering *state, probe_kind kind, ir_value access, ir_value second) {
    ir_head head = made_instruction(state, access)->head;
    draft next = draft_start(state, kind, "%s", "");
    next.made->binding = head.binding;
    next.made->bytes = head.bytes;
    next.made->access = tracked_kind(state, head);
    const value *found = next.made->access == WRITES_ATOMICALLY ? made_result(state) : NULL;
    next.made->overwrites = found && head.atomic_kind == ATOMIC_EXCHANGE;
    draft_add(state, &next, made_operand(state, access, ADDRESS_ELEMENT));
    draft_add(state, &next, second);
    for (uint32_t i = 0; i < TRACKED_ARGUMENTS - TRACKED_OLD; i++)
        draft_add(state, &next, found && i < found->type->words ? found->words[i] : 0);
    return next;
}

static bool is_tracked(lowering *state, ir_head head) {
    return tracked_kind(state, head) != READS || state->debug->program->traces;
}

static shale_read_use block_of(lowering *state, binding_kind kind) {
    if (kind == BINDING_PUSH_CONSTANTS)
        return SHALE_READ_AS_PUSH_CONSTANTS;
    const pointer *source = current_opcode(state) == SpvOpLoad ? lower_pointer(state, 3) : NULL;
    return source && source->storage == SpvStorageClassUniform && !source->is_writable
               ? SHALE_READ_AS_UNIFORMS
               : SHALE_READ_BY_SHADER;
}

static void track_word(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    binding_kind kind = kind_of_binding(state, access);
    if (kind > BINDING_SHARED || !is_tracked(state, head))
        return;
    draft next =
        start_access(state, PROBE_WORD, access, made_operand(state, access, ADDRESS_DYNAMIC));
    next.made->route = kind == BINDING_SHARED ? ROUTE_SHARED : ROUTE_BUFFER;
    next.made->offset = head.offset;
    finish_access(state, &next,
                  (tracked_access){.word = shape_of_words(state, head), block_of(state, kind)});
}

// Its first word stands for the whole structure.
static void track_structure(lowering *state) {
    const ir_value *address = lower_value(state, STRUCTURE_AT)->words;
    draft next = draft_start(state, PROBE_WORD, "%s", "");
    next.made->binding = ir_binding(state->ir, (binding_point){BINDING_ALLOCATIONS});
    next.made->bytes = sizeof(uint32_t);
    next.made->access = READS;
    next.made->route = ROUTE_BUFFER;
    draft_add(state, &next, address[1]);
    draft_add(state, &next, address[0]);
    finish_access(state, &next, (tracked_access){0});
}

static void track_image_atomic(lowering *state, ir_value atomic) {
    ir_head head = made_instruction(state, atomic)->head;
    if (!is_tracked(state, head))
        return;
    draft next = start_access(state, PROBE_TEXEL, atomic, 0);
    for (uint32_t i = 0; i < IMAGE_ARG_TEXEL_R; i++)
        draft_add(state, &next,
                  i <= IMAGE_ARG_Z        ? made_operand(state, atomic, ATOMIC_POSITION + i)
                  : i == IMAGE_ARG_SAMPLE ? made_operand(state, atomic, ATOMIC_POSITION + 3)
                                          : 0);
    finish_access(state, &next,
                  (tracked_access){{IMAGE_WRITE}, .word = shape_of_words(state, head)});
}

// A bit for each component of the current result that anything may take. A literal that equals its
// id passes for a use.
static uint32_t taken_components(const lowering *state) {
    const spirv_module *module = state->reader.module;
    spirv_instruction current = state->reader.at, end = module->words + module->word_count;
    uint32_t taken = 0;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS; at < end; at += length_of(at)) {
        uint32_t opcode = opcode_of(at);
        if (opcode == SpvOpLine || (at <= current && opcode != SpvOpPhi))
            continue;
        bool extracts = opcode == SpvOpCompositeExtract && length_of(at) == 5;
        for (uint32_t i = 1; i < length_of(at); i++)
            if (at[i] == current[2])
                taken |= extracts ? 1u << at[4] % TEXEL_CHANNELS : ALL_CHANNELS;
    }
    return taken;
}

// One with four offsets is lowered to four, and takes the last result of each. HLSL's is compiled
// so.
static uint32_t wanted_of_gather(const lowering *state, made_range made) {
    ir_value first = made_first(state, made, IR_IMAGE);
    if (made_first(state, (made_range){first + 1, made.end}, IR_IMAGE))
        return 1u << (TEXEL_CHANNELS - 1);
    return result_type(state)->kind == TYPE_STRUCT ? ALL_CHANNELS : taken_components(state);
}

static void track_image(lowering *state, made_range made, ir_value access) {
    image_use use = made_image_use(state, access);
    if (use.op.kind == IMAGE_QUERY_LOD || use.op.kind > IMAGE_WRITE ||
        (use.op.kind != IMAGE_WRITE && !state->debug->program->traces))
        return;
    draft next = draft_start(state, PROBE_TEXEL, "%s", "");
    next.made->binding = use.binding;
    next.made->access = use.op.kind == IMAGE_WRITE ? WRITES : READS;
    draft_add(state, &next, made_operand(state, access, IMAGE_ELEMENT));
    draft_add(state, &next,
              made_operand(state, access, use.has_sampler ? IMAGE_SAMPLER_ELEMENT : IMAGE_ELEMENT));
    draft_add(state, &next, ir_active(state->ir));
    draft_add(state, &next, 0);
    for (uint32_t i = 0; i < IMAGE_ARG_TEXEL_R; i++)
        draft_add(state, &next,
                  i == IMAGE_ARG_REFERENCE ? 0 : made_operand(state, access, IMAGE_ARGUMENTS + i));
    finish_access(state, &next,
                  (tracked_access){
                      use.op, use.has_sampler ? use.sampler_binding : use.binding,
                      .wanted = use.op.kind == IMAGE_GATHER ? wanted_of_gather(state, made) : 0});
}

void history_track_accesses(lowering *state, made_range made) {
    if (current_opcode(state) == SpvOpRayQueryInitializeKHR && state->debug->program->traces)
        track_structure(state);
    if (current_opcode(state) == SpvOpLoad &&
        result_type(state)->kind == TYPE_ACCELERATION_STRUCTURE)
        return;
    for (ir_value at = made.first; at < made.end; at++) {
        switch (made_instruction(state, at)->head.kind) {
        case IR_LOAD:
        case IR_STORE:
        case IR_BUFFER_ATOMIC: track_word(state, at); break;
        case IR_IMAGE: track_image(state, made, at); break;
        case IR_IMAGE_ATOMIC: track_image_atomic(state, at); break;
        default: break;
        }
    }
}

// NaNs and infinities

typedef struct float_draft {
    draft next;
    tracked_floats floats;
    text_buffer text;
    bool has_floats;
} float_draft;

// As much of it as there is room for, which is enough for any matrix of floats.
static void show_value(lowering *state, float_draft *self, const value *shown) {
    enum { MOST_WORDS = MAX_WITNESS_WORDS / 3 };
    leaf_list leaves = name_leaves(state, shown->type);
    uint32_t end = MIN(self->next.made->shown_words + MOST_WORDS, MAX_WITNESS_WORDS);
    FOR_EACH (part, leaves) {
        if (self->next.made->shown_words + part->type->words > end)
            break;
        draft_show(state, &self->next, part->type, shown->words + part->first_word);
        text_format(state->reader.memory, &self->text, "%s" SHOWN, part == leaves.items ? "" : " ");
        self->has_floats |= part->type->scalar->kind == TYPE_FLOAT;
    }
}

static uint32_t id_unless_constant(const lowering *state, uint32_t at) {
    const definition *source = spirv_definition(&state->reader, at);
    return source->kind == DEFINED_CONSTANT || source->kind == DEFINED_LATE_CONSTANT ? 0
                                                                                     : source->id;
}

static void show_operation(lowering *state, float_draft *self) {
    arena *memory = state->reader.memory;
    const char *name = name_of_operation(state);
    uint32_t first = first_operand(state);
    bool is_infix = !name[1];
    text_format(memory, &self->text, is_infix ? "%.0s" : "%s(", name);
    for (uint32_t i = 0; i < MOST_TRACKED_OPERANDS && has_operand(&state->reader, first + i); i++) {
        const value *source = lower_value(state, first + i);
        if (!source->words)
            break;
        if (i)
            text_format(memory, &self->text, is_infix ? " %s " : ", %.0s", name);
        show_value(state, self, source);
        self->floats.operands[i].id = id_unless_constant(state, first + i);
        self->floats.operands[i].end = (uint32_t)self->next.made->shapes.count;
        self->floats.operand_count++;
    }
    text_format(memory, &self->text, "%s gives ", is_infix ? "" : ")");
}

// All their operands are values.
static bool is_operation(const lowering *state) {
    uint32_t opcode = current_opcode(state);
    return (opcode >= SpvOpConvertFToU && opcode <= SpvOpQuantizeToF16) ||
           (opcode >= SpvOpBitcast && opcode <= SpvOpDot) ||
           (opcode >= SpvOpSelect && opcode <= SpvOpFUnordGreaterThanEqual) ||
           (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse) || opcode == SpvOpExtInst ||
           opcode == SPIRV_OP_FMA;
}

static const pointer_name *operand_name(lowering *state, uint32_t at) {
    return name_of_pointer(state, spirv_definition(&state->reader, at));
}

static uint32_t location_of(const lowering *state, const pointer_name *name) {
    if (name->location)
        return name->location;
    const annotations *notes = spirv_annotations(state->reader.module, name->root->id);
    return has_decoration(notes, DECORATION_LOCATION) ? notes->values[DECORATION_LOCATION] + 1 : 0;
}

// Whether the pointer at that operand leads to such a variable, or to a task's payload.
static bool is_between_stages(lowering *state, uint32_t at, SpvStorageClass storage) {
    const value *given = lower_value(state, at);
    return given->pointer &&
           (given->pointer->storage == storage ||
            (given->type->storage == SpvStorageClassTaskPayloadWorkgroupEXT &&
             (storage == SpvStorageClassInput) == (state->entry->stage == SHALE_STAGE_MESH)));
}

static void describe_store(lowering *state, float_draft *self, uint32_t value_at) {
    uint32_t at = subject_of(state, IR_STORE);
    const pointer_name *name = operand_name(state, at);
    const pointer *target = lower_value(state, at)->pointer;
    bool is_output = is_between_stages(state, at, SpvStorageClassOutput);
    bool is_local = target && target->space == SPACE_VARIABLE && !is_output;
    self->floats =
        (tracked_floats){is_local ? SHALE_NONFINITE_MOVED : SHALE_NONFINITE_WRITTEN, name->root->id,
                         id_unless_constant(state, value_at), .location = location_of(state, name),
                         .is_sent = is_output && state->entry->stage != SHALE_STAGE_FRAGMENT};
    if (!name->is_hidden || !is_local)
        text_format(state->reader.memory, &self->text, "%s gets ", name_in_quotes(state, name));
}

static void describe_load(lowering *state, float_draft *self, bool is_memory) {
    const pointer_name *name = operand_name(state, 3);
    const pointer *source = lower_value(state, 3)->pointer;
    if (!is_memory && is_between_stages(state, 3, SpvStorageClassInput)) {
        self->floats.role = SHALE_NONFINITE_INPUT;
        self->floats.location = location_of(state, name);
    } else if (is_memory || !source ||
               (source->space == SPACE_MEMORY && source->layout != LAYOUT_RECORD)) {
        self->floats.role = SHALE_NONFINITE_READ;
    } else {
        self->floats.used = name->root->id;
        return;
    }
    text_format(state->reader.memory, &self->text, "%s gives ", name_in_quotes(state, name));
}

static bool is_atomic(const lowering *state, made_range made) {
    return current_opcode(state) != SpvOpFunctionCall &&
           (made_first(state, made, IR_BUFFER_ATOMIC) || made_first(state, made, IR_IMAGE_ATOMIC));
}

// Of the operand that is stored, or if `stored_at` is 0, of the result.
static void track_value(lowering *state, made_range made, uint32_t stored_at) {
    uint32_t opcode = current_opcode(state);
    const value *result = stored_at ? lower_value(state, stored_at) : made_result(state);
    if (!result || !result->words || result->type->is_opaque || opcode == SpvOpVariable)
        return;
    bool is_output = opcode == SpvOpStore && is_between_stages(state, 1, SpvStorageClassOutput);
    if (!is_output && !state->debug->program->traces)
        return;
    float_draft self = {draft_start(state, PROBE_NONFINITE, "%s", ""), {SHALE_NONFINITE_MOVED}};
    self.floats.defined = self.next.made->place.id;
    if (stored_at) {
        describe_store(state, &self, stored_at);
    } else if (opcode == SpvOpLoad || is_atomic(state, made) ||
               (opcode != SpvOpFunctionCall && made_first(state, made, IR_IMAGE))) {
        describe_load(state, &self, opcode != SpvOpLoad);
    } else if (is_operation(state)) {
        bool unpacks =
            opcode == SpvOpBitcast || current_instruction(state) == GLSL + GLSLstd450UnpackHalf2x16;
        self.floats.role = unpacks ? SHALE_NONFINITE_UNPACKED : SHALE_NONFINITE_COMPUTED;
        show_operation(state, &self);
    } else {
        // An id that has no note of its own stands for the latest.
        self.floats.used =
            opcode == SpvOpCompositeExtract ? id_unless_constant(state, 3) : UINT32_MAX;
    }
    show_value(state, &self, result);
    if (!self.has_floats)
        return;
    probe *added = self.next.made;
    added->text = arena_format(state->debug->lasting, "%s", self.text.items);
    added->tracked = arena_copy(state->debug->lasting, &self.floats, sizeof self.floats);
    draft_finish(state, &self.next, self.floats.is_sent ? 0 : state->debug->is_in_focus);
}

// The operand that the instruction stores, if that may be a float; otherwise 0.
static uint32_t stored_operand(const lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpStore: return 2;
    case SpvOpImageWrite: return 3;
    case SpvOpAtomicStore: return 4;
    case SpvOpAtomicExchange:
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: return 6;
    default: return 0;
    }
}

void history_track_floats(lowering *state, made_range made) {
    if (stored_operand(state))
        track_value(state, made, stored_operand(state));
    track_value(state, made, 0);
}
