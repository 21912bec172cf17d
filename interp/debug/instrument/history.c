// The probes of a history: stores and reads, and the instructions that can meet a NaN.
#include "interp/debug/history/probes.h"
#include "interp/debug/instrument/instrumenter.h"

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

static void track_word(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    binding_kind kind = state->ir->bindings.items[head.binding].kind;
    bool reads =
        head.kind == IR_LOAD || (head.kind == IR_BUFFER_ATOMIC && head.atomic_kind == ATOMIC_LOAD);
    if (kind > BINDING_SHARED || kind == BINDING_PUSH_CONSTANTS ||
        (reads && !state->debug->program->traces))
        return;
    draft next = draft_start(state, PROBE_WORD, "%s", "");
    next.made->route = kind == BINDING_SHARED ? ROUTE_SHARED : ROUTE_BUFFER;
    next.made->binding = head.binding;
    next.made->offset = head.offset;
    next.made->bytes = head.bytes;
    next.made->access = reads ? READS : WRITES;
    draft_add(state, &next, made_operand(state, access, ADDRESS_ELEMENT));
    draft_add(state, &next, made_operand(state, access, ADDRESS_DYNAMIC));
    bool is_constant = current_opcode(state) == SpvOpLoad &&
                       lower_pointer(state, 3)->storage == SpvStorageClassUniform;
    finish_access(state, &next, (tracked_access){.word = shape_of_words(state, head), is_constant});
}

static void track_texel(lowering *state, image_op op, ir_resource picture, ir_resource sampler,
                        const ir_value *given) {
    draft next = draft_start(state, PROBE_TEXEL, "%s", "");
    next.made->binding = picture.binding;
    next.made->access = op.kind == IMAGE_WRITE ? WRITES : READS;
    draft_add(state, &next, picture.element);
    draft_add(state, &next, sampler.element);
    for (uint32_t i = 0; i < IMAGE_ARG_TEXEL_R; i++)
        draft_add(state, &next, given[i]);
    finish_access(state, &next, (tracked_access){op, sampler.binding});
}

static void track_image(lowering *state, ir_value access) {
    image_use use = made_image_use(state, access);
    if (use.op.kind == IMAGE_QUERY_LOD || use.op.kind > IMAGE_WRITE ||
        (use.op.kind != IMAGE_WRITE && !state->debug->program->traces))
        return;
    ir_resource picture = {use.binding, made_operand(state, access, IMAGE_ELEMENT)},
                sampler = {use.sampler_binding, made_operand(state, access, IMAGE_SAMPLER_ELEMENT)};
    ir_value given[IMAGE_ARG_COUNT];
    for (uint32_t i = 0; i < IMAGE_ARG_COUNT; i++)
        given[i] = made_operand(state, access, IMAGE_ARGUMENTS + i);
    if (use.op.implicit_lod) {
        ir_value lods[MAX_RESULTS], point[IMAGE_ARG_COUNT] = {given[0], given[1], given[2]};
        ir_image(state->ir, &(image_op){IMAGE_QUERY_LOD, use.op.shape, .implicit_lod = true},
                 picture, &sampler, point, true, lods);
        given[IMAGE_ARG_LOD] = lods[1];
    }
    track_texel(state, use.op, picture, sampler, given);
}

static void track_image_atomic(lowering *state, ir_value atomic) {
    ir_head head = made_instruction(state, atomic)->head;
    ir_value given[IMAGE_ARG_COUNT] = {[IMAGE_ARG_SAMPLE] =
                                           made_operand(state, atomic, ATOMIC_POSITION + 3)};
    for (uint32_t axis = 0; axis < 3; axis++)
        given[axis] = made_operand(state, atomic, ATOMIC_POSITION + axis);
    if (head.atomic_kind != ATOMIC_LOAD)
        track_texel(state, (image_op){IMAGE_WRITE},
                    (ir_resource){head.binding, made_operand(state, atomic, ATOMIC_ELEMENT)},
                    (ir_resource){0}, given);
}

void history_track_accesses(lowering *state, made_range made) {
    for (ir_value at = made.first; at < made.end; at++) {
        switch (made_instruction(state, at)->head.kind) {
        case IR_LOAD:
        case IR_STORE:
        case IR_BUFFER_ATOMIC: track_word(state, at); break;
        case IR_IMAGE: track_image(state, at); break;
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
    const pointer_name *name = operand_name(state, 1);
    const pointer *target = lower_value(state, 1)->pointer;
    bool is_output = is_between_stages(state, 1, SpvStorageClassOutput);
    bool is_local = target && target->space == SPACE_VARIABLE && !is_output;
    self->floats =
        (tracked_floats){is_local ? SHALE_NONFINITE_MOVED : SHALE_NONFINITE_WRITTEN, name->root->id,
                         id_unless_constant(state, value_at), .location = location_of(state, name),
                         .is_sent = is_output && state->entry->stage != SHALE_STAGE_FRAGMENT};
    if (!name->is_hidden || !is_local)
        text_format(state->reader.memory, &self->text, "%s gets ", name_in_quotes(state, name));
}

static void describe_load(lowering *state, float_draft *self, bool is_image) {
    const pointer_name *name = operand_name(state, 3);
    const pointer *source = lower_value(state, 3)->pointer;
    if (!is_image && is_between_stages(state, 3, SpvStorageClassInput)) {
        self->floats.role = SHALE_NONFINITE_INPUT;
        self->floats.location = location_of(state, name);
    } else if (is_image || !source ||
               (source->space == SPACE_MEMORY && source->layout != LAYOUT_RECORD)) {
        self->floats.role = SHALE_NONFINITE_READ;
    } else {
        self->floats.used = name->root->id;
        return;
    }
    text_format(state->reader.memory, &self->text, "%s gives ", name_in_quotes(state, name));
}

void history_track_floats(lowering *state, made_range made) {
    uint32_t opcode = current_opcode(state);
    uint32_t stored_at = opcode == SpvOpStore ? 2 : opcode == SpvOpImageWrite ? 3 : 0;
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
    } else if (opcode == SpvOpLoad ||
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
