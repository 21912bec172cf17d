// Conversions between numeric types, bit casts, and GLSL.std.450's packing.
#include "interp/spirv/lower/numbers.h"

static scalar wide_unary(lowering *state, ir_op op, scalar x) {
    return lower_wide(state, op, &x);
}

static scalar float_to_integer(lowering *state, const arguments *in) {
    bool is_signed = in->row->result == SIGNED;
    if (in->result_bits == 64)
        return wide_unary(state, is_signed ? OP_d2i64 : OP_d2u64, lower_float_as(state, in->x, 64));
    scalar whole = in->x.high ? narrow(wide_unary(state, is_signed ? OP_d2i : OP_d2u, in->x).low)
                              : lower_unary(state, is_signed ? OP_f2i : OP_f2u, in->x);
    if (in->result_bits == 32)
        return whole;
    uint64_t largest = low_bits(in->result_bits - is_signed);
    if (!is_signed)
        return with_integer(state, OP_umin, whole, largest);
    return with_integer(state, OP_smin, with_integer(state, OP_smax, whole, ~largest), largest);
}

// Going to a half through a float rounds once: an integer that a float cannot hold overflows.
static scalar integer_to_float(lowering *state, const arguments *in) {
    bool is_signed = in->row->operands == SIGNED;
    if (in->result_bits == 64 || state->truncates) {
        scalar wide = wide_unary(state, is_signed ? OP_i64_to_d : OP_u64_to_d,
                                 lower_extend(state, in->x, in->row->operands));
        return lower_float_as(state, wide, in->result_bits);
    }
    if (in->x.high)
        return narrow(wide_unary(state, is_signed ? OP_i64_to_f : OP_u64_to_f, in->x).low);
    return lower_unary(state, is_signed ? OP_i2f : OP_u2f, in->x);
}

// Reading and writing do all the work.
static scalar resize_integer(lowering *state, const arguments *in) {
    (void)state;
    return in->x;
}

// The decoration overrides the execution mode.
static void read_rounding(lowering *state) {
    const annotations *notes = spirv_annotations(state->reader.module, state->reader.at[2]);
    uint32_t mode = notes->values[DECORATION_ROUNDING];
    if (mode != SpvFPRoundingModeRTE && mode != SpvFPRoundingModeRTZ)
        spirv_invalid(&state->reader, "Vulkan rounds only to nearest or toward zero");
    if (has_decoration(notes, DECORATION_ROUNDING))
        state->truncates = mode == SpvFPRoundingModeRTZ;
}

static scalar resize_float(lowering *state, const arguments *in) {
    read_rounding(state);
    return in->x.high && in->result_bits == 16 ? lower_double_to_half(state, in->x)
                                               : lower_float_as(state, in->x, in->result_bits);
}

static scalar quantize(lowering *state, const arguments *in) {
    scalar rounded = lower_unary(state, OP_h2f, narrow(ir_unary(state->ir, OP_f2h, in->x.low)));
    return lower_flush(state, rounded, SMALLEST_HALF);
}

static const elementwise conversions[] = {
    [SpvOpConvertFToU] = {1, FLOATS, UNSIGNED, .flags = ANY_WIDTHS, float_to_integer},
    [SpvOpConvertFToS] = {1, FLOATS, SIGNED, .flags = ANY_WIDTHS, float_to_integer},
    [SpvOpConvertSToF] = {1, SIGNED, FLOATS, .flags = ANY_WIDTHS, integer_to_float},
    [SpvOpConvertUToF] = {1, UNSIGNED, FLOATS, .flags = ANY_WIDTHS, integer_to_float},
    [SpvOpUConvert] = {1, UNSIGNED, UNSIGNED, .flags = ANY_WIDTHS, resize_integer},
    [SpvOpSConvert] = {1, SIGNED, SIGNED, .flags = ANY_WIDTHS, resize_integer},
    [SpvOpFConvert] = {1, FLOATS, FLOATS, .flags = ANY_WIDTHS, resize_float},
    [SpvOpQuantizeToF16] = {1, FLOATS, FLOATS, .formula = quantize},
};

// Joins fields of `bits` bits, the first lowest. Each must have zeros above it.
static ir_value join_fields(lowering *state, const ir_value *fields, uint32_t count,
                            uint32_t bits) {
    ir_value joined = fields[0];
    for (uint32_t i = 1; i < count; i++)
        joined =
            ir_binary(state->ir, OP_or, joined, with_constant(state, OP_shl, fields[i], i * bits));
    return joined;
}

static ir_value field_of(lowering *state, ir_value word, uint32_t index, uint32_t bits) {
    ir_value shifted = with_constant(state, OP_ushr, word, index * bits);
    return with_constant(state, OP_and, shifted, (uint32_t)low_bits(bits));
}

// How many bits of each word are in use.
static uint32_t word_bits(const lowering *state, const spirv_type *type) {
    if (!is_scalar_or_vector(type) || type->scalar->kind == TYPE_BOOL)
        spirv_invalid(&state->reader, "it takes and gives scalars or vectors of numbers");
    return MIN(type->scalar->bits, 32);
}

static void bit_cast(lowering *state, uint32_t at) {
    const value *source = lower_value(state, at);
    const spirv_type *type = result_type(state);
    uint32_t from = word_bits(state, source->type), to = word_bits(state, type);
    if (from * source->type->words != to * type->words)
        spirv_invalid(&state->reader, "the operand and the result differ in size");
    ir_value *words = lower_new_words(state, type);
    for (uint32_t i = 0; i < type->words; i++)
        words[i] = to >= from
                       ? join_fields(state, source->words + i * (to / from), to / from, from)
                       : field_of(state, source->words[i / (from / to)], i % (from / to), to);
    lower_define_words(state, words);
}

bool lower_conversion(lowering *state) {
    if (current_opcode(state) != SpvOpBitcast)
        return lower_elementwise(state, conversions, COUNT_OF(conversions), current_opcode(state),
                                 3);
    bit_cast(state, 3);
    return true;
}

// `how` is SIGNED for SNORM, UNSIGNED for UNORM, and FLOATS for halves.
static ir_value encode(lowering *state, scalar x, uint32_t bits, reading how) {
    if (how == FLOATS)
        return lower_unary(state, OP_f2h_rtz, x).low;
    scalar clamped = lower_binary(state, OP_fmax, x, lower_float(state, x, how == SIGNED ? -1 : 0));
    clamped = lower_binary(state, OP_fmin, clamped, lower_float(state, x, 1));
    scalar scale = lower_float(state, x, (double)low_bits(bits - (how == SIGNED)));
    scalar code =
        lower_unary(state, OP_f2i, lower_unary(state, OP_round, multiply(state, clamped, scale)));
    scalar is_number = lower_binary(state, OP_feq, x, x);
    return with_integer(state, OP_and, lower_binary(state, OP_and, code, is_number), low_bits(bits))
        .low;
}

static scalar decode(lowering *state, ir_value word, uint32_t index, uint32_t bits, reading how) {
    scalar code = narrow(field_of(state, word, index, bits));
    if (how == FLOATS)
        return lower_flush_by_mode(state, lower_unary(state, OP_h2f, code), bits);
    if (how == SIGNED)
        code =
            with_integer(state, OP_sshr, with_integer(state, OP_shl, code, 32 - bits), 32 - bits);
    scalar scale = lower_float(state, code, (double)low_bits(bits - (how == SIGNED)));
    scalar x = divide(state, lower_unary(state, OP_i2f, code), scale);
    return how == SIGNED ? lower_binary(state, OP_fmax, x, lower_float(state, x, -1)) : x;
}

static void pack(lowering *state, uint32_t bits, reading how) {
    numbers vector = lower_read_vector(state, FIRST_GLSL_ARGUMENT, FLOATS, 32 / bits);
    ir_value fields[SPIRV_MAX_COMPONENTS] = {0};
    for (uint32_t i = 0; i < vector.count; i++)
        fields[i] = encode(state, vector.at[i], bits, how);
    scalar packed = narrow(join_fields(state, fields, vector.count, bits));
    lower_define_numbers(state, &packed, 1, UNSIGNED);
}

static void unpack(lowering *state, uint32_t bits, reading how) {
    ir_value packed = lower_read_vector(state, FIRST_GLSL_ARGUMENT, UNSIGNED, 1).at[0].low;
    scalar components[SPIRV_MAX_COMPONENTS];
    for (uint32_t i = 0; i < 32 / bits; i++)
        components[i] = decode(state, packed, i, bits, how);
    lower_define_numbers(state, components, 32 / bits, FLOATS);
}

bool lower_glsl_packing(lowering *state, uint32_t instruction) {
    switch (instruction) {
    case GLSLstd450PackSnorm4x8: pack(state, 8, SIGNED); return true;
    case GLSLstd450PackUnorm4x8: pack(state, 8, UNSIGNED); return true;
    case GLSLstd450PackSnorm2x16: pack(state, 16, SIGNED); return true;
    case GLSLstd450PackUnorm2x16: pack(state, 16, UNSIGNED); return true;
    case GLSLstd450PackHalf2x16: pack(state, 16, FLOATS); return true;
    case GLSLstd450UnpackSnorm4x8: unpack(state, 8, SIGNED); return true;
    case GLSLstd450UnpackUnorm4x8: unpack(state, 8, UNSIGNED); return true;
    case GLSLstd450UnpackSnorm2x16: unpack(state, 16, SIGNED); return true;
    case GLSLstd450UnpackUnorm2x16: unpack(state, 16, UNSIGNED); return true;
    case GLSLstd450UnpackHalf2x16: unpack(state, 16, FLOATS); return true;
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: bit_cast(state, FIRST_GLSL_ARGUMENT); return true;
    default: return false;
    }
}
