// Checks on indices, buffers, images and barriers.
//
// Those on memory look at the IR that the instruction was lowered to, which has the addresses.
#include "interp/debug/instrument/instrumenter.h"

// Indices

static void check_bound(lowering *state, const char *name, uint32_t count, uint32_t at) {
    ir_value index = lower_read_index(state, at, SIGNED);
    draft next =
        draft_start(state, PROBE_FAULT, "index " SHOWN " is outside %s, which has %u element%s",
                    name, count, count == 1 ? "" : "s");
    draft_show_word(state, &next, SHALE_SCALAR_INT, index);
    draft_finish_fault(state, &next, SHALE_CHECK_INDEX,
                       ir_unary(state->ir, OP_not, with_constant(state, OP_ult, index, count)));
}

void instrument_index(lowering *state, const pointer_name *name, const spirv_type *composite,
                      const pointer *base, uint32_t at) {
    bool is_constant = spirv_definition(&state->reader, at)->kind == DEFINED_CONSTANT;
    if (is_constant && spirv_integer_operand(&state->reader, at) < composite->count)
        return;
    const char *quoted = name_in_quotes(state, name);
    if (!is_constant)
        instrument_decision(state, at,
                            arena_format(state->reader.memory, "is an index into %s", quoted));
    if (composite->count) {
        check_bound(state, quoted, composite->count, at);
    } else if (base && base->space == SPACE_DESCRIPTORS) {
        draft next = draft_start(state, PROBE_ELEMENT,
                                 "nothing is bound to element " SHOWN " of %s", quoted);
        next.made->binding = base->resource.binding;
        draft_show_word(state, &next, SHALE_SCALAR_INT, lower_read_index(state, at, SIGNED));
        draft_finish_fault(state, &next, SHALE_CHECK_INDEX, 0);
    }
}

// Buffers and workgroup memory

const char *quoted_operand(lowering *state, uint32_t at) {
    return name_in_quotes(state, name_of_pointer(state, spirv_definition(&state->reader, at)));
}

uint32_t subject_of(const lowering *state, ir_kind kind) {
    if (current_opcode(state) == SpvOpCopyMemory)
        return kind == IR_LOAD ? 2 : 1;
    if (current_opcode(state) == SpvOpExtInst)
        return FIRST_GLSL_ARGUMENT + 1;
    return spirv_result_of(current_opcode(state)).has_type ? 3 : 1;
}

binding_kind kind_of_binding(const lowering *state, ir_value access) {
    return state->ir->bindings.items[made_instruction(state, access)->head.binding].kind;
}

static void check_buffer_range(lowering *state, ir_value access) {
    ir_head head = made_instruction(state, access)->head;
    uint32_t at = subject_of(state, head.kind);
    // A variable pointer is tried on every buffer, and is outside all but one.
    uint64_t excused =
        kind_of_binding(state, access) == BINDING_DESCRIPTOR ? state->debug->flags : 0;
    if (lower_pointer(state, at)->chosen || head.offset >= OUTSIDE ||
        excused & SHALE_EXCUSE_BUFFERS)
        return;
    ir_value size = ir_buffer_size(
        state->ir, (ir_resource){head.binding, made_operand(state, access, ADDRESS_ELEMENT)});
    ir_value dynamic = made_operand(state, access, ADDRESS_DYNAMIC),
             end = constant(state, head.offset + head.bytes);
    if (dynamic)
        end = ir_binary(state->ir, OP_iadd, end, with_constant(state, OP_umin, dynamic, OUTSIDE));
    const pointer_name *name = name_of_pointer(state, spirv_definition(&state->reader, at));
    draft next = draft_start(state, PROBE_FAULT,
                             "'%s' is %s past the end of its buffer, which has " SHOWN " bytes",
                             name->text, head.kind == IR_LOAD ? "read" : "written");
    for (uint32_t i = 0; i < name->index_count; i++)
        draft_show_word(state, &next, SHALE_SCALAR_INT, name->indices[i]);
    draft_show_word(state, &next, SHALE_SCALAR_UINT, size);
    ir_value is_outside = ir_binary(state->ir, OP_ult, size, end);
    if (excused & SHALE_EXCUSE_NULL)
        is_outside =
            ir_binary(state->ir, OP_and, is_outside, with_constant(state, OP_ine, size, 0));
    draft_subject(state, &next, ROUTE_BUFFER,
                  (ir_resource){head.binding, made_operand(state, access, ADDRESS_ELEMENT)});
    draft_finish_fault(state, &next, SHALE_CHECK_BUFFER_RANGE, is_outside);
}

access_kind kind_of_access(ir_head head) {
    if (head.kind == IR_BUFFER_ATOMIC || head.kind == IR_IMAGE_ATOMIC)
        return head.atomic_kind == ATOMIC_LOAD ? READS_ATOMICALLY : WRITES_ATOMICALLY;
    return head.kind == IR_LOAD ? READS : WRITES;
}

static uint32_t unwritten_shared_tag(lowering *state, uint32_t at) {
    const pointer_name *name = name_of_pointer(state, spirv_definition(&state->reader, at));
    bool is_zeroed = name->root->kind == DEFINED_GLOBAL && length_of(name->root->instruction) > 4;
    if (is_zeroed || !instrument_checks(state, SHALE_CHECK_UNWRITTEN))
        return 0;
    return tag_of(unwritten_probe(state, " is read, but nothing in the workgroup has written it",
                                  name_in_quotes(state, name)),
                  0);
}

static bool checks_races(lowering *state) {
    return instrument_checks(state, SHALE_CHECK_RACE) && !state->is_interlocked;
}

// For an access to a buffer or an image.
static void note_site(lowering *state, probe *site) {
    probed_program *probed = state->debug->program;
    site->access_number = (uint32_t)probed->access_sites.count;
    PUSH(state->debug->lasting, probed->access_sites, site);
    site->is_in_loop = state->ir->open_loop != 0;
    if (site->access == READS)
        probed->last_read = site->access_number;
    FOR_EACH (known, probed->accessed) {
        if (known->binding == site->binding) {
            known->kinds |= 1u << site->access;
            return;
        }
    }
    PUSH(state->debug->lasting, probed->accessed,
         ((accessed_binding){site->binding, 1u << site->access}));
}

// The first from `at` on to a buffer or workgroup memory; or else `end`.
static ir_value next_access(const lowering *state, ir_value at, ir_value end) {
    for (; at < end; at++) {
        ir_kind kind = made_instruction(state, at)->head.kind;
        if ((kind == IR_LOAD || kind == IR_STORE || kind == IR_BUFFER_ATOMIC) &&
            kind_of_binding(state, at) <= BINDING_SHARED)
            break;
    }
    return at;
}

static bool takes_next_word(const lowering *state, ir_value earlier, ir_value access) {
    ir_head last = made_instruction(state, earlier)->head,
            head = made_instruction(state, access)->head;
    return last.kind == head.kind && head.kind != IR_BUFFER_ATOMIC &&
           last.binding == head.binding && last.bytes == WORD_BYTES && head.bytes == WORD_BYTES &&
           head.offset == last.offset + WORD_BYTES &&
           made_operand(state, earlier, ADDRESS_ELEMENT) ==
               made_operand(state, access, ADDRESS_ELEMENT) &&
           made_operand(state, earlier, ADDRESS_DYNAMIC) ==
               made_operand(state, access, ADDRESS_DYNAMIC);
}

static void add_later_words(lowering *state, draft *next, ir_value last, ir_value end) {
    probe *made = next->made;
    for (ir_value at;
         (at = next_access(state, last + 1, end)) < end && takes_next_word(state, last, at) &&
         (made->access == READS || made->later_words + 1 < MOST_STORED_WORDS);
         last = at) {
        made->later_words++;
        if (made->access == WRITES)
            draft_add(state, next, made_operand(state, at, STORE_VALUE));
    }
}

// It also stands for accesses before `end` to the words that follow. Returns the tag of what is
// read from workgroup memory. The probe is then the program's last.
static ir_value add_access_probe(lowering *state, ir_value access, ir_value end) {
    bool is_shared = kind_of_binding(state, access) == BINDING_SHARED;
    ir_head head = made_instruction(state, access)->head;
    uint32_t at = subject_of(state, head.kind);
    bool overwrites = head.kind == IR_STORE ||
                      (head.kind == IR_BUFFER_ATOMIC && head.atomic_kind == ATOMIC_EXCHANGE);
    uint32_t unwritten = is_shared && !overwrites ? unwritten_shared_tag(state, at) : 0;
    draft next = draft_start(state, PROBE_ACCESS, "%s", quoted_operand(state, at));
    probe *made = next.made;
    made->check = SHALE_CHECK_RACE;
    made->route = is_shared ? ROUTE_SHARED : ROUTE_BUFFER;
    made->binding = head.binding;
    made->offset = head.offset;
    made->bytes = MIN(head.bytes, WORD_BYTES);
    made->access = kind_of_access(head);
    if (!is_shared)
        note_site(state, made);
    made->overwrites = overwrites;
    made->unwritten = unwritten;
    draft_add(state, &next, made_operand(state, access, ADDRESS_ELEMENT));
    draft_add(state, &next, made_operand(state, access, ADDRESS_DYNAMIC));
    if (head.kind == IR_STORE) {
        ir_value stored = made_operand(state, access, STORE_VALUE);
        draft_add(state, &next, stored);
        for (int kind = 0; is_shared && kind < SHADOW_KINDS; kind++)
            draft_add(state, &next, shadow_of(state, kind, stored));
    }
    add_later_words(state, &next, access, end);
    return is_shared && made->access == READS ? draft_finish_shared_read(state, &next)
                                              : draft_finish(state, &next, 0);
}

static void check_shared_access(lowering *state, ir_value access, ir_value *result) {
    bool is_atomic = made_instruction(state, access)->head.kind == IR_BUFFER_ATOMIC;
    ir_value tag = add_access_probe(state, access, access + 1);
    for (uint32_t i = 0; result && i < result_type(state)->words; i++)
        if (result[i] == access || (is_atomic && i == 0))
            result[i] = shadow_with_undefined(state, result[i], tag);
}

// The words of a vector share a probe, and have their own only where it finds one of them
// undefined. Returns false if the instruction is anything but such a read of workgroup memory.
static bool check_shared_vector(lowering *state, made_range made) {
    const value *read = current_opcode(state) == SpvOpLoad ? made_result(state) : NULL;
    ir_value first = made_first(state, made, IR_LOAD);
    if (!read || read->type->kind != TYPE_VECTOR || read->type->scalar->bits < 32 || !first ||
        kind_of_binding(state, first) != BINDING_SHARED)
        return false;
    uint32_t count = read->type->words;
    for (uint32_t i = 0; i < count; i++) {
        ir_head head = made_instruction(state, read->words[i])->head;
        if (head.kind != IR_LOAD ||
            head.offset != made_instruction(state, first)->head.offset + i * WORD_BYTES)
            return false;
    }
    ir_value *words = made_result_to_change(state), any = add_access_probe(state, first, first + 1);
    LAST(state->debug->program->probes)->later_words = count - 1;
    ir_variable tags = ir_declare(state->ir, count);
    ir_if(state->ir, with_constant(state, OP_ine, any, 0));
    for (uint32_t i = 0; i < count; i++) {
        ir_set(state->ir, tags, i, 0, add_access_probe(state, words[i], words[i] + 1));
        LAST(state->debug->program->probes)->only_tags = true;
    }
    ir_end(state->ir);
    for (uint32_t i = 0; i < count; i++)
        words[i] = shadow_with_undefined(state, words[i], ir_get(state->ir, tags, i, 0));
    return true;
}

static void check_accesses(lowering *state, made_range made) {
    ir_value furthest[IR_KIND_COUNT] = {0}, *result = NULL;
    uint32_t covered = 0; // accesses that the last probe stands for as well
    for (ir_value at = made.first; (at = next_access(state, at, made.end)) < made.end; at++) {
        ir_head head = made_instruction(state, at)->head;
        if (!result && made_result(state))
            result = made_result_to_change(state);
        if (kind_of_binding(state, at) == BINDING_SHARED) {
            check_shared_access(state, at, result);
            continue;
        }
        if (covered) {
            covered--;
        } else if (head.ordered && checks_races(state)) {
            add_access_probe(state, at, made.end);
            covered = LAST(state->debug->program->probes)->later_words;
        }
        ir_value *latest = &furthest[head.kind];
        if (!*latest || made_instruction(state, *latest)->head.offset < head.offset)
            *latest = at;
    }
    for (int kind = 0; kind < IR_KIND_COUNT; kind++)
        if (furthest[kind])
            check_buffer_range(state, furthest[kind]);
}

// Images

static void check_texel_range(lowering *state, texel_access access, image_op op) {
    static const struct {
        image_arg argument;
        const char *before;
    } parts[] = {
        {IMAGE_ARG_X, ""},
        {IMAGE_ARG_Y, ","},
        {IMAGE_ARG_Z, ","},
        {IMAGE_ARG_LAYER, " of layer "},
        {IMAGE_ARG_LOD, " at level "},
        {IMAGE_ARG_SAMPLE, ", sample "},
    };
    const char *verb = op.kind == IMAGE_WRITE ? "written" : "read";
    uint64_t flags = state->debug->flags;
    if (flags & (SHALE_EXCUSE_HLSL_TEXELS |
                 (access.is_buffer ? SHALE_EXCUSE_BUFFERS : SHALE_EXCUSE_IMAGES)))
        return;
    const ir_value *given = access.given, no_arguments[IMAGE_ARG_COUNT] = {0};
    ir_value inside[MAX_RESULTS], levels[MAX_RESULTS];
    op.kind = IMAGE_CONTAINS;
    ir_image(state->ir, &op, access.picture, NULL, given, true, inside);
    if (flags & SHALE_EXCUSE_NULL) {
        ir_image(state->ir, &(image_op){IMAGE_QUERY_LEVELS, op.shape}, access.picture, NULL,
                 no_arguments, true, levels);
        inside[0] =
            ir_binary(state->ir, OP_or, inside[0], with_constant(state, OP_ieq, levels[0], 0));
    }
    draft next = draft_start(state, PROBE_FAULT, "%s", "");
    text_buffer where = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!given[parts[i].argument])
            continue;
        text_format(state->reader.memory, &where, "%s" SHOWN, parts[i].before);
        draft_show_word(state, &next, SHALE_SCALAR_INT, given[parts[i].argument]);
    }
    next.made->text =
        arena_format(state->debug->lasting, "texel %s is %s, but is outside %s", where.items, verb,
                     quoted_operand(state, subject_of(state, IR_IMAGE)));
    draft_subject(state, &next, ROUTE_IMAGE, access.picture);
    draft_finish_fault(state, &next, SHALE_CHECK_TEXEL_RANGE,
                       ir_unary(state->ir, OP_not, inside[0]));
}

// One word for all that is written, since writes of one value do not race.
static ir_value digest_of_texel(lowering *state, const ir_value *given) {
    enum { MIXER = 0x01000193 };
    ir_value digest = constant(state, 0);
    for (uint32_t i = IMAGE_ARG_TEXEL_R; i <= IMAGE_ARG_TEXEL_A && given[i]; i++)
        digest =
            ir_binary(state->ir, OP_xor, with_constant(state, OP_imul, digest, MIXER), given[i]);
    return digest;
}

static void check_texel_race(lowering *state, ir_resource picture, access_kind kind,
                             const ir_value *given) {
    if (!checks_races(state))
        return;
    draft next =
        draft_start(state, PROBE_ACCESS, "%s", quoted_operand(state, subject_of(state, IR_IMAGE)));
    next.made->check = SHALE_CHECK_RACE;
    next.made->route = ROUTE_IMAGE;
    next.made->binding = picture.binding;
    next.made->bytes = 1;
    next.made->access = kind;
    note_site(state, next.made);
    const ir_value operands[] = {
        [ACCESS_ELEMENT] = picture.element,
        [ACCESS_DYNAMIC] = given[IMAGE_ARG_X],
        [ACCESS_VALUE] = digest_of_texel(state, given),
        [ACCESS_Y] = given[IMAGE_ARG_Y],
        [ACCESS_SLICE] = given[given[IMAGE_ARG_Z] ? IMAGE_ARG_Z : IMAGE_ARG_LAYER],
        [ACCESS_SAMPLE] = given[IMAGE_ARG_SAMPLE],
    };
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        draft_add(state, &next, operands[i]);
    draft_finish(state, &next, 0);
}

static void check_image(lowering *state, ir_value access) {
    image_use use = made_image_use(state, access);
    if (use.op.kind == IMAGE_SAMPLE || use.op.kind == IMAGE_GATHER)
        instrument_written_sample(state, access);
    if (use.op.kind != IMAGE_FETCH && use.op.kind != IMAGE_WRITE)
        return;
    ir_resource picture = {use.binding, made_operand(state, access, IMAGE_ELEMENT)};
    ir_value given[IMAGE_ARG_COUNT];
    for (uint32_t i = 0; i < IMAGE_ARG_COUNT; i++)
        given[i] = made_operand(state, access, IMAGE_ARGUMENTS + i);
    if (made_instruction(state, access)->head.ordered && current_opcode(state) != SpvOpImageFetch)
        check_texel_race(state, picture, use.op.kind == IMAGE_WRITE ? WRITES : READS, given);
    memset(&given[IMAGE_ARG_TEXEL_R], 0, TEXEL_CHANNELS * sizeof *given);
    const spirv_type *type = lower_value(state, subject_of(state, IR_IMAGE))->type;
    texel_access texel = {access, picture, type->dimension == SpvDimBuffer, given};
    check_texel_range(state, texel, use.op);
    instrument_written_texel(state, texel);
}

// An atomic's third coordinate is a slice, whether of depth or of layers.
static void check_image_atomic(lowering *state, ir_value atomic) {
    const pointer *target = lower_pointer(state, subject_of(state, IR_IMAGE_ATOMIC));
    const definition *root =
        name_of_pointer(state, spirv_definition(&state->reader, subject_of(state, IR_IMAGE_ATOMIC)))
            ->root;
    const spirv_type *type =
        root->type->kind == TYPE_POINTER ? without_arrays(root->type->element) : root->type;
    bool is_deep = type->dimension == SpvDim3D;
    ir_value given[IMAGE_ARG_COUNT] = {target->texel[0],
                                       target->texel[1], [IMAGE_ARG_SAMPLE] = target->texel[3]};
    given[is_deep ? IMAGE_ARG_Z : IMAGE_ARG_LAYER] = target->texel[2];
    check_texel_race(state, target->resource, kind_of_access(made_instruction(state, atomic)->head),
                     given);
    texel_access texel = {atomic, target->resource, type->dimension == SpvDimBuffer, given};
    check_texel_range(state, texel, (image_op){IMAGE_WRITE, is_deep ? IMAGE_3D : IMAGE_2D});
    instrument_written_texel(state, texel);
}

// NaNs that are read

static void follow_read_nans(lowering *state, probe_route route, ir_resource source) {
    const char *name = quoted_operand(state, 3);
    ir_value *words = made_result_to_change(state);
    leaf_list leaves = name_leaves(state, made_result(state)->type);
    FOR_EACH (part, leaves) {
        const spirv_type *component = part->type->scalar;
        for (uint32_t c = 0; component->kind == TYPE_FLOAT && c < component_count(part->type);
             c++) {
            ir_value *word = &words[part->first_word + c * component->words];
            ir_value is_nan = shadow_is_followed(state, component, word);
            draft next = draft_start(state, PROBE_NAN_READ, "a NaN is read from %s", name);
            if (state->debug->flags & SHALE_FIND_HIDDEN)
                next.made->text_if_infinite =
                    arena_format(state->debug->lasting, "an infinity is read from %s", name);
            next.made->route = route;
            next.made->binding = source.binding;
            draft_add(state, &next, source.element);
            *word =
                shadow_with_origin(state, *word, draft_finish_pure(state, &next, is_nan), is_nan);
        }
    }
}

static void check_load(lowering *state) {
    place_unwritten(state, 3);
    const pointer *source = lower_pointer(state, 3);
    if (!made_result(state))
        return;
    if (source->storage == SpvStorageClassInput || source->layout == LAYOUT_RECORD)
        follow_read_nans(state, ROUTE_VARYING, (ir_resource){0});
    else if (source->space == SPACE_MEMORY)
        follow_read_nans(state,
                         source->storage == SpvStorageClassWorkgroup ? ROUTE_SHARED : ROUTE_BUFFER,
                         source->resource);
}

// Operand `at` is a barrier's semantics.
static bool covers_buffers(lowering *state, uint32_t at) {
    enum { BUFFERS = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask };
    return spirv_definition(&state->reader, at)->kind != DEFINED_CONSTANT ||
           spirv_integer_operand(&state->reader, at) & BUFFERS;
}

void instrument_barrier(lowering *state, probe_kind kind) {
    if (!has_workgroups(state->entry->stage))
        return;
    probed_program *probed = state->debug->program;
    if (spirv_integer_operand(&state->reader, 1) == SpvScopeSubgroup) {
        probed->has_subgroup_barrier = true;
        return;
    }
    // This keeps a batch to one workgroup.
    state->facts->uses_subgroups = true;
    draft next = draft_start(
        state, kind, "only " SHOWN " of the workgroup's %u invocations reach this barrier together",
        probed->group_size);
    next.made->check = SHALE_CHECK_BARRIER;
    next.made->orders_buffers = covers_buffers(state, 3);
    probed->has_barrier = true;
    probed->has_buffer_barrier |= next.made->orders_buffers;
    draft_show_word(state, &next, SHALE_SCALAR_UINT, 0);
    ir_value is_all_defined = draft_finish(state, &next, 0);
    if (kind == PROBE_LEAVE)
        ir_set(state->ir, probed->is_all_defined, 0, 0, is_all_defined);
}

// An atomic with these semantics is a fence as well.
static bool orders_memory(lowering *state) {
    uint32_t at = subject_of(state, IR_BUFFER_ATOMIC) + 2;
    enum {
        ORDERING = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
                   SpvMemorySemanticsAcquireReleaseMask
    };
    return spirv_definition(&state->reader, at)->kind == DEFINED_CONSTANT &&
           spirv_integer_operand(&state->reader, at) & ORDERING;
}

void instrument_memory(lowering *state, made_range made) {
    probed_program *probed = state->debug->program;
    switch (current_opcode(state)) {
    case SpvOpVariable: instrument_variable(state); return;
    case SpvOpCopyObject: instrument_copied_pointer(state); return;
    case SpvOpUndef: place_unwritten(state, 2); return;
    case SpvOpMemoryBarrier:
        probed->fences_buffers |= covers_buffers(state, 2);
        probed->has_fence |= spirv_integer_operand(&state->reader, 1) != SpvScopeWorkgroup;
        return;
    case SpvOpControlBarrier:
        probed->has_fence |= spirv_integer_operand(&state->reader, 2) == SpvScopeDevice;
        instrument_barrier(state, PROBE_LEAVE);
        return;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        check_bound(state, "the vector", component_count(lower_value(state, 3)->type),
                    current_opcode(state) == SpvOpVectorExtractDynamic ? 4 : 5);
        return;
    case SpvOpStore:
        if (lower_pointer(state, 1)->storage == SpvStorageClassOutput)
            place_unwritten(state, 1);
        if (opcode_of(spirv_definition(&state->reader, 2)->instruction) == SpvOpUndef)
            place_unwritten(state, 2);
        break;
    default: break;
    }
    if (!check_shared_vector(state, made))
        check_accesses(state, made);
    instrument_written_words(state, made);
    instrument_payload(state, made);
    if (current_opcode(state) == SpvOpLoad)
        check_load(state);
    ir_value image_atomic = made_first(state, made, IR_IMAGE_ATOMIC);
    if (made_first(state, made, IR_BUFFER_ATOMIC) || image_atomic) {
        probed->has_atomic = true;
        probed->has_fence |= orders_memory(state);
    }
    if (image_atomic)
        check_image_atomic(state, image_atomic);
    ir_value access = made_first(state, made, IR_IMAGE);
    if (access)
        check_image(state, access);
    if (access && made_result(state))
        follow_read_nans(state, ROUTE_IMAGE, lower_value(state, 3)->pointer->resource);
}
