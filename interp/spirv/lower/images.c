// Image instructions: their operands are sorted into the arguments of an image_op.
#include "image/operation.h"
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/pointers.h"

enum {
    IMPLICIT_LOD = 1 << 0,
    COMPARES = 1 << 1,
    PROJECTS = 1 << 2,
    SPARSE = 1 << 3, // the result begins with a residency code; every texel is resident
};

typedef struct image_row {
    uint32_t opcode;
    image_op_kind kind;
    unsigned flags;
} image_row;

static const image_row instructions[] = {
    {SpvOpImageSampleImplicitLod, IMAGE_SAMPLE, IMPLICIT_LOD},
    {SpvOpImageSampleExplicitLod, IMAGE_SAMPLE},
    {SpvOpImageSampleDrefImplicitLod, IMAGE_SAMPLE, COMPARES | IMPLICIT_LOD},
    {SpvOpImageSampleDrefExplicitLod, IMAGE_SAMPLE, COMPARES},
    {SpvOpImageSampleProjImplicitLod, IMAGE_SAMPLE, PROJECTS | IMPLICIT_LOD},
    {SpvOpImageSampleProjExplicitLod, IMAGE_SAMPLE, PROJECTS},
    {SpvOpImageSampleProjDrefImplicitLod, IMAGE_SAMPLE, PROJECTS | COMPARES | IMPLICIT_LOD},
    {SpvOpImageSampleProjDrefExplicitLod, IMAGE_SAMPLE, PROJECTS | COMPARES},
    {SpvOpImageGather, IMAGE_GATHER},
    {SpvOpImageDrefGather, IMAGE_GATHER, COMPARES},
    {SpvOpImageFetch, IMAGE_FETCH},
    {SpvOpImageRead, IMAGE_FETCH},
    {SpvOpImageWrite, IMAGE_WRITE},
    {SpvOpImageQueryLod, IMAGE_QUERY_LOD, IMPLICIT_LOD},
    {SpvOpImageQuerySize, IMAGE_QUERY_SIZE},
    {SpvOpImageQuerySizeLod, IMAGE_QUERY_SIZE},
    {SpvOpImageQueryLevels, IMAGE_QUERY_LEVELS},
    {SpvOpImageQuerySamples, IMAGE_QUERY_SAMPLES},
    {SpvOpImageSparseSampleImplicitLod, IMAGE_SAMPLE, SPARSE | IMPLICIT_LOD},
    {SpvOpImageSparseSampleExplicitLod, IMAGE_SAMPLE, SPARSE},
    {SpvOpImageSparseSampleDrefImplicitLod, IMAGE_SAMPLE, SPARSE | COMPARES | IMPLICIT_LOD},
    {SpvOpImageSparseSampleDrefExplicitLod, IMAGE_SAMPLE, SPARSE | COMPARES},
    {SpvOpImageSparseGather, IMAGE_GATHER, SPARSE},
    {SpvOpImageSparseDrefGather, IMAGE_GATHER, SPARSE | COMPARES},
    {SpvOpImageSparseFetch, IMAGE_FETCH, SPARSE},
    {SpvOpImageSparseRead, IMAGE_FETCH, SPARSE},
};

typedef struct image_call {
    image_op op;
    const pointer *image, *sampler;
    const spirv_type *type;
    uint32_t axes; // of its coordinates, without the layer
    bool is_coherent;
    ir_value arguments[IMAGE_ARG_COUNT];
    const ir_value *gather_offsets; // four pairs, or NULL
} image_call;

static const value *handle(lowering *state, uint32_t at, type_kind kind) {
    const value *found = lower_value(state, at);
    if (found->type->kind != kind)
        spirv_invalid(&state->reader, "%%%u must be %s", state->reader.at[at],
                      kind == TYPE_IMAGE     ? "an image"
                      : kind == TYPE_SAMPLER ? "a sampler"
                                             : "a sampled image");
    return found;
}

static image_call begin_call(image_op_kind kind, const pointer *source, const spirv_type *type) {
    static const image_shape shapes[] = {
        [SpvDim1D] = IMAGE_1D,     [SpvDim2D] = IMAGE_2D,     [SpvDim3D] = IMAGE_3D,
        [SpvDimCube] = IMAGE_CUBE, [SpvDimBuffer] = IMAGE_1D, [SpvDimSubpassData] = IMAGE_2D,
    };
    image_shape shape = shapes[type->dimension];
    return (image_call){{(uint8_t)kind, (uint8_t)shape, type->layered},
                        source,
                        .type = type,
                        .axes = shape == IMAGE_1D   ? 1
                                : shape == IMAGE_2D ? 2
                                                    : 3};
}

// The operand may have more than `count` components.
static void read_words(lowering *state, uint32_t at, reading how, uint32_t count, ir_value *words) {
    numbers read = lower_read(state, at, how);
    if (read.count < count || read.type->scalar->bits == 64)
        spirv_invalid(&state->reader, "%%%u must have %u component%s of at most 32 bits",
                      state->reader.at[at], count, count == 1 ? "" : "s");
    for (uint32_t i = 0; i < count; i++)
        words[i] = read.at[i].low;
}

// Returns the divisor if the instruction projects.
static ir_value read_coordinates(lowering *state, image_call *call, uint32_t at, bool projects) {
    bool is_cube_face = call->op.shape == IMAGE_CUBE && !call->sampler;
    bool has_layer = call->type->layered && !is_cube_face && call->op.kind != IMAGE_QUERY_LOD;
    ir_value words[SPIRV_MAX_COMPONENTS] = {0}, *coordinates = call->arguments + IMAGE_ARG_X;
    read_words(state, at, call->sampler ? FLOATS : SIGNED, call->axes + (has_layer || projects),
               words);
    ir_value last = words[call->axes];
    for (uint32_t i = 0; i < call->axes; i++) {
        coordinates[i] = projects ? ir_binary(state->ir, OP_fdiv, words[i], last) : words[i];
        if (call->type->dimension != SpvDimSubpassData)
            continue;
        if (state->entry->stage != SHALE_STAGE_FRAGMENT)
            spirv_invalid(&state->reader, "only a fragment shader has input attachments");
        ir_value pixel = system_input(state, SYSTEM_FIRST_PIXEL, i);
        coordinates[i] = ir_binary(state->ir, OP_iadd, coordinates[i], pixel);
    }
    if (has_layer)
        call->arguments[IMAGE_ARG_LAYER] = last;
    if (call->type->dimension == SpvDimSubpassData)
        call->arguments[IMAGE_ARG_LAYER] = system_input(state, SYSTEM_LAYER, 0);
    return last;
}

static bool is_zero_constant(const lowering *state, uint32_t at) {
    const definition *source = spirv_definition(&state->reader, at);
    return source->kind == DEFINED_CONSTANT && spirv_constant_component(source, 0) == 0;
}

static void read_lod(lowering *state, image_call *call, uint32_t at) {
    read_words(state, at, call->sampler ? FLOATS : SIGNED, 1, &call->arguments[IMAGE_ARG_LOD]);
    if (is_zero_constant(state, at))
        call->arguments[IMAGE_ARG_LOD] = 0;
}

static void read_gather_offsets(lowering *state, image_call *call, uint32_t at) {
    const value *offsets = lower_value(state, at);
    if (call->op.kind != IMAGE_GATHER || offsets->type->words != 2 * TEXEL_CHANNELS)
        spirv_invalid(&state->reader, "only a gather takes offsets, and then four pairs");
    call->gather_offsets = offsets->words;
}

// The optional operands follow their mask, in the order of its bits.
static void read_options(lowering *state, image_call *call, uint32_t at) {
    ir_value *into = call->arguments;
    uint32_t mask = has_operand(&state->reader, at) ? state->reader.at[at++] : 0;
    call->is_coherent =
        mask & (SpvImageOperandsMakeTexelVisibleMask | SpvImageOperandsVolatileTexelMask);
    for (; mask; mask &= mask - 1) {
        switch (__builtin_ctz(mask)) {
        case SpvImageOperandsBiasShift:
            read_words(state, at++, FLOATS, 1, into + IMAGE_ARG_BIAS);
            break;
        case SpvImageOperandsLodShift: read_lod(state, call, at++); break;
        case SpvImageOperandsGradShift:
            read_words(state, at++, FLOATS, call->axes, into + IMAGE_ARG_DDX_X);
            read_words(state, at++, FLOATS, call->axes, into + IMAGE_ARG_DDY_X);
            break;
        case SpvImageOperandsConstOffsetShift:
        case SpvImageOperandsOffsetShift:
            read_words(state, at++, SIGNED, call->axes, into + IMAGE_ARG_OFFSET_X);
            break;
        case SpvImageOperandsConstOffsetsShift:
        case SpvImageOperandsOffsetsShift: read_gather_offsets(state, call, at++); break;
        case SpvImageOperandsSampleShift:
            read_words(state, at++, SIGNED, 1, into + IMAGE_ARG_SAMPLE);
            break;
        case SpvImageOperandsMinLodShift:
            read_words(state, at++, FLOATS, 1, into + IMAGE_ARG_MIN_LOD);
            break;
        case SpvImageOperandsMakeTexelAvailableShift:
        case SpvImageOperandsMakeTexelVisibleShift: at++; break;
        default: break; // hints, without an operand
        }
    }
}

static reading texel_reading(const spirv_type *type) {
    if (type->scalar && type->scalar->kind == TYPE_INT)
        return type->scalar->is_signed ? SIGNED : UNSIGNED;
    return FLOATS;
}

static void read_texel(lowering *state, image_call *call, uint32_t at) {
    numbers texel = lower_read(state, at, texel_reading(lower_value(state, at)->type));
    ir_value *next = call->arguments + IMAGE_ARG_TEXEL_R, *end = next + TEXEL_CHANNELS;
    for (uint32_t i = 0; i < texel.count && next < end; i++) {
        *next++ = texel.at[i].low;
        if (texel.at[i].high)
            *next++ = texel.at[i].high;
    }
}

static void run(lowering *state, image_call *call, ir_value results[TEXEL_CHANNELS]) {
    enum { FIRST_TEXEL = 3 }; // of a gather's results: the one at (i0, j0)
    if (call->op.kind < IMAGE_QUERY_SIZE)
        lower_note_access(state, call->image, call->image->resource);
    if (current_opcode(state) == SpvOpImageRead)
        lower_note_read(state, call->image, call->is_coherent);
    for (uint32_t i = 0; i < (call->gather_offsets ? TEXEL_CHANNELS : 1); i++) {
        if (call->gather_offsets)
            memcpy(call->arguments + IMAGE_ARG_OFFSET_X, call->gather_offsets + 2 * i,
                   2 * sizeof(ir_value));
        ir_value found[TEXEL_CHANNELS] = {0};
        ir_image(state->ir, &call->op, call->image->resource,
                 call->sampler ? &call->sampler->resource : NULL, call->arguments,
                 call->image->unchanging && call->op.kind != IMAGE_WRITE, found);
        if (call->gather_offsets)
            results[i] = found[FIRST_TEXEL];
        else
            memcpy(results, found, sizeof found);
    }
}

// How many components the operation gives.
static uint32_t result_count(const image_call *call) {
    switch (call->op.kind) {
    case IMAGE_SAMPLE: return call->arguments[IMAGE_ARG_REFERENCE] ? 1 : TEXEL_CHANNELS;
    case IMAGE_QUERY_LOD: return 2;
    case IMAGE_QUERY_SIZE: return call->axes - (call->op.shape == IMAGE_CUBE) + call->op.arrayed;
    case IMAGE_QUERY_LEVELS:
    case IMAGE_QUERY_SAMPLES: return 1;
    default: return TEXEL_CHANNELS;
    }
}

// A fetch gives four words, so 64-bit components come two at a time.
static void run_wide(lowering *state, image_call *call, uint32_t count, scalar *components) {
    for (uint32_t first = 0; first < count; first += 2) {
        ir_value words[TEXEL_CHANNELS] = {0};
        call->op.component = (uint8_t)(1 + first);
        run(state, call, words);
        components[first] = (scalar){words[0], words[1]};
        components[first + 1] = (scalar){words[2], words[3]};
    }
}

static void define_result(lowering *state, image_call *call, bool is_sparse) {
    const spirv_type *type = result_type(state);
    ir_value *words = lower_new_words(state, type), results[TEXEL_CHANNELS] = {0};
    uint32_t first_word = 0;
    if (is_sparse) {
        type = spirv_member_type(&state->reader, type, 1, &first_word);
        if (first_word != 1 || result_type(state)->count != 2)
            spirv_invalid(&state->reader, "the result must be a residency code and a texel");
        words[0] = constant(state, 0);
    }
    uint32_t count = component_count(type);
    if (!type->scalar || count > result_count(call))
        spirv_invalid(&state->reader, "the result has the wrong type");
    scalar components[TEXEL_CHANNELS];
    if (type->scalar->bits == 64 && call->op.kind == IMAGE_FETCH) {
        run_wide(state, call, count, components);
    } else {
        run(state, call, results);
        for (uint32_t i = 0; i < count; i++)
            components[i] = narrow(results[i]);
    }
    lower_write(state, components, count, texel_reading(type), type, words + first_word);
    lower_define_words(state, words);
}

static void lower_row(lowering *state, const image_row *row) {
    uint32_t at = row->kind == IMAGE_WRITE ? 1 : 3;
    bool samples = row->kind <= IMAGE_QUERY_LOD, has_coordinates = row->kind < IMAGE_QUERY_SIZE;
    const value *source = handle(state, at++, samples ? TYPE_SAMPLED_IMAGE : TYPE_IMAGE);
    image_call call =
        begin_call(row->kind, source->pointer, samples ? source->type->element : source->type);
    call.sampler = samples ? source->sampler : NULL;
    call.op.of_sampled = row->opcode == SpvOpImageFetch || row->opcode == SpvOpImageSparseFetch;
    call.op.implicit_lod = row->flags & IMPLICIT_LOD;
    if (call.op.implicit_lod)
        lower_use_quads(state);

    ir_value divisor =
        has_coordinates ? read_coordinates(state, &call, at++, row->flags & PROJECTS) : 0;
    ir_value *reference = &call.arguments[IMAGE_ARG_REFERENCE];
    if (row->flags & COMPARES)
        read_words(state, at++, FLOATS, 1, reference);
    else if (row->kind == IMAGE_GATHER)
        call.op.component = spirv_integer_operand(&state->reader, at++) % TEXEL_CHANNELS;
    else if (row->kind == IMAGE_WRITE)
        read_texel(state, &call, at++);
    else if (row->opcode == SpvOpImageQuerySizeLod)
        read_lod(state, &call, at++);
    if (*reference && row->flags & PROJECTS)
        *reference = ir_binary(state->ir, OP_fdiv, *reference, divisor);
    if (has_coordinates)
        read_options(state, &call, at);

    if (row->kind != IMAGE_WRITE) {
        define_result(state, &call, row->flags & SPARSE);
        return;
    }
    if (!call.image->is_writable)
        spirv_invalid(&state->reader, "the image is not a storage image");
    lower_begin_effect(state);
    run(state, &call, (ir_value[TEXEL_CHANNELS]){0});
    lower_end_effect(state);
}

static void texel_pointer(lowering *state) {
    pointer texel = *lower_pointer(state, 3);
    if (texel.space != SPACE_DESCRIPTORS || texel.type->kind != TYPE_IMAGE)
        spirv_invalid(&state->reader, "the pointer must be to an image");
    image_call call = begin_call(IMAGE_FETCH, &texel, texel.type);
    read_coordinates(state, &call, 4, false);
    const ir_value *given = call.arguments;
    ir_value place[] = {given[IMAGE_ARG_X], given[IMAGE_ARG_Y],
                        given[IMAGE_ARG_Z] ? given[IMAGE_ARG_Z] : given[IMAGE_ARG_LAYER],
                        texel.type->multisampled ? lower_read_index(state, 5, SIGNED) : 0};
    texel.texel = arena_copy(state->reader.memory, place, sizeof place);
    texel.space = SPACE_TEXEL;
    texel.type = texel.type->element;
    lower_define_pointer(state, texel);
}

bool lower_image(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpSampledImage: {
        value joined = {result_type(state), .pointer = handle(state, 3, TYPE_IMAGE)->pointer};
        joined.sampler = handle(state, 4, TYPE_SAMPLER)->pointer;
        if (joined.type->kind != TYPE_SAMPLED_IMAGE)
            spirv_invalid(&state->reader, "the result must be a sampled image");
        lower_define(state, joined);
        return true;
    }
    case SpvOpImage: {
        value alone = *handle(state, 3, TYPE_SAMPLED_IMAGE);
        alone.type = alone.type->element;
        lower_define(state, alone);
        return true;
    }
    case SpvOpImageSparseTexelsResident: {
        scalar is_resident = narrow(constant(state, UINT32_MAX));
        lower_define_numbers(state, &is_resident, 1, BOOLS);
        return true;
    }
    case SpvOpImageTexelPointer: texel_pointer(state); return true;
    default: break;
    }
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        if (instructions[i].opcode == current_opcode(state)) {
            lower_row(state, &instructions[i]);
            return true;
        }
    }
    return false;
}
