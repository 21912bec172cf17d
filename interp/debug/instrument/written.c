// Marks what a shader writes to buffers, images and targets, and tags what it reads from where
// nothing wrote. Each probe is behind a branch on the survey, which is the same for a whole
// command.
#include "interp/debug/instrument/instrumenter.h"

static bool follows_memory(const lowering *state) {
    return state->debug->flags & SHALE_FIND_UNWRITTEN_MEMORY;
}

static ir_value survey_word(lowering *state, uint32_t index) {
    return ir_load(state->ir,
                   (ir_address){{state->debug->program->debug_binding}, index * WORD_BYTES},
                   WORD_BYTES, true);
}

// The descriptors of a partially bound array may name what is gone.
static bool may_survey(const lowering *state, uint32_t binding) {
    binding_point point = state->ir->bindings.items[binding];
    return point.kind == BINDING_DESCRIPTOR && binding < SURVEYED_BINDINGS &&
           !partial_holds(state->debug->desc->partial, point);
}

// One binding that is declared as two kinds of resource is taken to be neither.
static ir_value survey_of(lowering *state, surveyed_binding use) {
    probed_program *probed = state->debug->program;
    FOR_EACH (known, probed->surveyed)
        if (known->binding == use.binding)
            return known->route == use.route ? survey_word(state, 1 + use.binding)
                                             : constant(state, MAY_BE_UNWRITTEN);
    if (!may_survey(state, use.binding))
        return constant(state, MAY_BE_UNWRITTEN);
    PUSH(state->debug->lasting, probed->surveyed, use);
    return survey_word(state, 1 + use.binding);
}

// Opens the branch, and returns a variable for the tags that are found in it.
static ir_variable if_not_all_written(lowering *state, uint32_t binding, probe_route route,
                                      uint32_t tag_count) {
    ir_value survey = survey_of(state, (surveyed_binding){binding, route});
    ir_variable tags = ir_declare(state->ir, tag_count);
    ir_if(state->ir, with_constant(state, OP_ine, survey, ALL_WRITTEN));
    return tags;
}

static void tag_result(lowering *state, ir_variable tags, bool is_by_component) {
    ir_value *words = made_result_to_change(state);
    const spirv_type *type = result_type(state);
    for (uint32_t i = 0; i < type->words; i++)
        words[i] = shadow_with_undefined(state, words[i],
                                         ir_get(state->ir, tags, is_by_component ? i : 0, 0));
}

// `at` is x, y, the element, the slice and the level. Returns the tag.
static ir_value add_memory_probe(lowering *state, ir_value access, probe_route route,
                                 uint32_t binding, const ir_value at[MEMORY_LEVEL + 1]) {
    ir_head head = made_instruction(state, access)->head;
    bool is_atomic = head.kind == IR_BUFFER_ATOMIC || head.kind == IR_IMAGE_ATOMIC;
    access_kind kind = head.kind != IR_IMAGE                                  ? kind_of_access(head)
                       : made_image_use(state, access).op.kind == IMAGE_WRITE ? WRITES
                                                                              : READS;
    draft next = draft_start(state, PROBE_MEMORY, "%s is %s at %s, which nothing wrote",
                             quoted_operand(state, subject_of(state, head.kind)),
                             kind == WRITES_ATOMICALLY ? "atomically changed" : "read",
                             route == ROUTE_BUFFER ? "byte " SHOWN
                             : at[MEMORY_Y]        ? "texel " SHOWN "," SHOWN
                                                   : "texel " SHOWN);
    probe *made = next.made;
    made->check = SHALE_CHECK_UNWRITTEN;
    made->route = route;
    made->binding = binding;
    made->bytes = route == ROUTE_BUFFER ? head.bytes : 0;
    made->access = kind;
    made->element_at = MEMORY_ELEMENT;
    made->overwrites = kind == WRITES || (is_atomic && head.atomic_kind == ATOMIC_EXCHANGE);
    for (uint32_t i = 0; i <= MEMORY_LEVEL; i++) {
        if (i == MEMORY_X || (i == MEMORY_Y && at[i]))
            draft_show_word(state, &next, SHALE_SCALAR_UINT, at[i]);
        else
            draft_add(state, &next, at[i]);
    }
    return draft_finish(state, &next, 0);
}

// Buffers

static bool is_uniform(lowering *state, ir_value access) {
    const pointer *source = lower_pointer(state, subject_of(state, IR_LOAD));
    return made_instruction(state, access)->head.kind == IR_LOAD &&
           source->storage == SpvStorageClassUniform && !source->is_writable;
}

// Tags on uniforms would cost too much, so only a buffer with nothing in it is found, at once.
static void check_uniforms(lowering *state, uint32_t binding) {
    instrumenter *debug = state->debug;
    if (debug->uniforms_checked_in != state->block)
        debug->checked_uniforms = 0;
    debug->uniforms_checked_in = state->block;
    uint64_t bit = binding < 64 ? (uint64_t)1 << binding : 0;
    if (debug->checked_uniforms & bit)
        return;
    debug->checked_uniforms |= bit;
    ir_value survey = survey_of(state, (surveyed_binding){binding, ROUTE_BUFFER, true});
    draft next = draft_start(state, PROBE_FAULT, "%s is read, but nothing wrote any of its buffer",
                             quoted_operand(state, subject_of(state, IR_LOAD)));
    draft_subject(state, &next, ROUTE_BUFFER, (ir_resource){binding});
    draft_finish_fault(state, &next, SHALE_CHECK_UNWRITTEN,
                       with_constant(state, OP_ieq, survey, NONE_WRITTEN));
}

static bool is_buffer_access(const lowering *state, ir_value made) {
    ir_kind kind = made_instruction(state, made)->head.kind;
    return (kind == IR_LOAD || kind == IR_STORE || kind == IR_BUFFER_ATOMIC) &&
           (kind_of_binding(state, made) == BINDING_DESCRIPTOR ||
            kind_of_binding(state, made) == BINDING_ALLOCATIONS) &&
           made_instruction(state, made)->head.offset < OUTSIDE;
}

static ir_value probe_word(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    ir_value dynamic = made_operand(state, access, ADDRESS_DYNAMIC),
             byte = constant(state, head.offset);
    if (dynamic)
        byte = ir_binary(state->ir, OP_iadd, byte, with_constant(state, OP_umin, dynamic, OUTSIDE));
    return add_memory_probe(
        state, access, ROUTE_BUFFER, head.binding,
        (ir_value[MEMORY_LEVEL + 1]){byte, 0, made_operand(state, access, ADDRESS_ELEMENT)});
}

// Takes the accesses from `first` on that have its binding, behind one branch. Returns the last.
static ir_value check_run_of_words(lowering *state, ir_value first, ir_value end) {
    uint32_t binding = made_instruction(state, first)->head.binding;
    const value *result = current_opcode(state) == SpvOpLoad ? made_result(state) : NULL;
    uint32_t word_count = result ? result->type->words : 0, word = 0;
    ir_variable tags = if_not_all_written(state, binding, ROUTE_BUFFER, MAX(word_count, 1));
    ir_value last = first;
    for (ir_value at = first; at < end; at++) {
        if (!is_buffer_access(state, at))
            continue;
        if (made_instruction(state, at)->head.binding != binding)
            break;
        ir_value tag = probe_word(state, last = at);
        if (word < word_count)
            ir_set(state->ir, tags, word++, 0, tag);
    }
    ir_end(state->ir);
    if (result && !lower_pointer(state, 3)->chosen)
        tag_result(state, tags, true);
    return last;
}

void instrument_written_words(lowering *state, made_range made) {
    for (ir_value at = made.first; follows_memory(state) && at < made.end; at++) {
        if (!is_buffer_access(state, at))
            continue;
        if (current_opcode(state) == SpvOpLoad && is_uniform(state, at)) {
            check_uniforms(state, made_instruction(state, at)->head.binding);
            return;
        }
        at = check_run_of_words(state, at, made.end);
    }
}

// Images

void instrument_written_texel(lowering *state, texel_access access) {
    if (!follows_memory(state))
        return;
    const ir_value *given = access.given;
    probe_route route = access.is_buffer ? ROUTE_TEXEL_BUFFER : ROUTE_IMAGE;
    ir_variable tags = if_not_all_written(state, access.picture.binding, route, 1);
    ir_value moved[3];
    for (int axis = 0; axis < 3; axis++)
        moved[axis] = given[IMAGE_ARG_OFFSET_X + axis]
                          ? ir_binary(state->ir, OP_iadd, given[IMAGE_ARG_X + axis],
                                      given[IMAGE_ARG_OFFSET_X + axis])
                          : given[IMAGE_ARG_X + axis];
    const ir_value at[] = {moved[0], moved[1], access.picture.element,
                           moved[2] ? moved[2] : given[IMAGE_ARG_LAYER], given[IMAGE_ARG_LOD]};
    ir_set(state->ir, tags, 0, 0,
           add_memory_probe(state, access.made, route, access.picture.binding, at));
    ir_end(state->ir);
    if (made_result(state))
        tag_result(state, tags, false);
}

static ir_value add_sample_probe(lowering *state, ir_value sampling, uint32_t result) {
    image_use use = made_image_use(state, sampling);
    draft next = draft_start(state, PROBE_SAMPLE,
                             "%s is sampled at " SHOWN ", " SHOWN ", where nothing wrote it",
                             quoted_operand(state, 3));
    probe *made = next.made;
    made->check = SHALE_CHECK_UNWRITTEN;
    made->binding = use.binding;
    made->sampler_binding = use.has_sampler ? use.sampler_binding : use.binding;
    made->sampling = use.op;
    made->sampling.component = 0;
    made->offset = result;
    made->route = ROUTE_IMAGE;
    made->element_at = SAMPLE_ELEMENT;
    for (uint32_t axis = 0; axis < 2; axis++)
        draft_show_word(state, &next, SHALE_SCALAR_FLOAT,
                        made_operand(state, sampling, IMAGE_ARGUMENTS + IMAGE_ARG_X + axis));
    draft_add(state, &next, made_operand(state, sampling, IMAGE_ELEMENT));
    draft_add(
        state, &next,
        made_operand(state, sampling, use.has_sampler ? IMAGE_SAMPLER_ELEMENT : IMAGE_ELEMENT));
    for (uint32_t i = 0; i < IMAGE_ARG_TEXEL_R; i++)
        draft_add(state, &next,
                  i == IMAGE_ARG_REFERENCE ? 0
                                           : made_operand(state, sampling, IMAGE_ARGUMENTS + i));
    return draft_finish_pure(state, &next, 0);
}

// Each result of a gather is a texel of its own. One with four offsets is four gathers, and is not
// followed.
void instrument_written_sample(lowering *state, ir_value sampling) {
    if (!follows_memory(state) || !made_result(state))
        return;
    image_use use = made_image_use(state, sampling);
    bool gathers = use.op.kind == IMAGE_GATHER;
    if (gathers && (result_type(state)->words != TEXEL_CHANNELS ||
                    made_result(state)->words[0] > sampling + TEXEL_CHANNELS))
        return;
    uint32_t count = gathers ? TEXEL_CHANNELS : 1;
    ir_variable tags = if_not_all_written(state, use.binding, ROUTE_IMAGE, count);
    for (uint32_t i = 0; i < count; i++)
        ir_set(state->ir, tags, i, 0, add_sample_probe(state, sampling, i));
    ir_end(state->ir);
    tag_result(state, tags, gathers);
}

void instrument_written_target(lowering *state, port first, const spirv_type *type,
                               const ir_value *words) {
    if (!follows_memory(state) || first.index || first.id >= SHALE_MAX_COLOR_TARGETS)
        return;
    draft next = draft_start(state, PROBE_TARGET,
                             "blending reads a pixel of target %u that nothing wrote", first.id);
    next.made->check = SHALE_CHECK_UNWRITTEN;
    next.made->route = ROUTE_TARGET;
    next.made->binding = first.id;
    bool has_alpha = type->words == TEXEL_CHANNELS && type->scalar->bits == 32;
    draft_add(state, &next, system_input(state, SYSTEM_LAYER, 0));
    draft_add(state, &next, has_alpha ? words[ALPHA_CHANNEL] : constant(state, float_bits(1)));
    ir_value bit = with_constant(state, OP_and, survey_word(state, 0), 1u << first.id);
    draft_finish(state, &next, with_constant(state, OP_ine, bit, 0));
}
