// GLSL.std.450: the instructions that work on each component, and the way to all the others.
// docs/numerics.md has the formulas.
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/pointers.h"
#include "math/math.h"

#include <float.h>
#include <math.h>

static scalar math(lowering *state, const arguments *in) {
    if (in->x.high && in->row->op == MATH_INVERSESQRT)
        return divide(state, lower_float(state, in->x, 1), lower_unary(state, OP_sqrt, in->x));
    if (in->x.high)
        spirv_invalid(&state->reader, "it cannot take 64-bit operands");
    return narrow(ir_math(state->ir, in->row->op, in->x.low, in->y.low));
}

static scalar radians(lowering *state, const arguments *in) {
    return multiply(state, in->x, lower_float(state, in->x, M_PI / 180));
}

static scalar degrees(lowering *state, const arguments *in) {
    return multiply(state, in->x, lower_float(state, in->x, 180 / M_PI));
}

static scalar fraction(lowering *state, const arguments *in) {
    if (in->bits == 32 && !state->preserves_floats && !state->truncates)
        return lower_unary(state, OP_fract, in->x);
    scalar part = subtract(state, in->x, lower_unary(state, OP_floor, in->x));
    double gap = in->bits == 16 ? 0x1p-11 : in->bits == 32 ? 0x1p-24 : 0x1p-53;
    scalar below_one = lower_float(state, part, 1 - gap);
    return lower_select(state, is_less(state, below_one, part), below_one, part);
}

static scalar float_sign(lowering *state, const arguments *in) {
    scalar zero = lower_float(state, in->x, 0), one = lower_float(state, in->x, 1);
    scalar minus_one = lower_float(state, in->x, -1);
    scalar otherwise = lower_select(state, is_less(state, in->x, zero), minus_one, zero);
    return lower_select(state, is_less(state, zero, in->x), one, otherwise);
}

static scalar integer_sign(lowering *state, const arguments *in) {
    return with_integer(state, OP_smin, with_integer(state, OP_smax, in->x, UINT64_MAX), 1);
}

static scalar integer_abs(lowering *state, const arguments *in) {
    scalar negated = lower_binary(state, OP_isub, lower_integer(state, in->x, 0), in->x);
    return lower_binary(state, OP_smax, in->x, negated);
}

// The row's operation is the maximum.
static scalar clamp(lowering *state, const arguments *in) {
    ir_op maximum = in->row->op;
    ir_op minimum = maximum == OP_fmax ? OP_fmin : maximum == OP_smax ? OP_smin : OP_umin;
    return lower_binary(state, minimum, lower_binary(state, maximum, in->x, in->y), in->z);
}

static scalar mix(lowering *state, const arguments *in) {
    scalar first = multiply(state, in->x, subtract(state, lower_float(state, in->z, 1), in->z));
    return add(state, first, multiply(state, in->y, in->z));
}

static scalar step(lowering *state, const arguments *in) {
    scalar zero = lower_float(state, in->x, 0), one = lower_float(state, in->x, 1);
    return lower_select(state, is_less(state, in->y, in->x), zero, one);
}

static scalar smooth_step(lowering *state, const arguments *in) {
    scalar offset = subtract(state, in->z, in->x);
    scalar t = divide(state, offset, subtract(state, in->y, in->x));
    if (!t.high)
        return lower_unary(state, OP_smooth, t);
    t = lower_binary(state, OP_fmax, t, lower_float(state, t, 0));
    t = lower_binary(state, OP_fmin, t, lower_float(state, t, 1));
    scalar twice = multiply(state, lower_float(state, t, 2), t);
    scalar slope = subtract(state, lower_float(state, t, 3), twice);
    return multiply(state, multiply(state, t, t), slope);
}

static scalar multiply_add(lowering *state, const arguments *in) {
    if (in->x.high)
        return lower_wide(state, OP_dfma, (ir_pair[]){in->x, in->y, in->z});
    return add(state, multiply(state, in->x, in->y), in->z);
}

static scalar highest_signed_bit(lowering *state, const arguments *in) {
    scalar sign = with_integer(state, OP_sshr, in->x, 31);
    return lower_unary(state, OP_find_umsb, lower_binary(state, OP_xor, in->x, sign));
}

// clang-format off
static const elementwise instructions[] = {
    [GLSLstd450Round]     = {1, FLOATS, FLOATS, OP_round},
    [GLSLstd450RoundEven] = {1, FLOATS, FLOATS, OP_round},
    [GLSLstd450Trunc]     = {1, FLOATS, FLOATS, OP_trunc},
    [GLSLstd450Floor]     = {1, FLOATS, FLOATS, OP_floor},
    [GLSLstd450Ceil]      = {1, FLOATS, FLOATS, OP_ceil},
    [GLSLstd450FAbs]      = {1, FLOATS, FLOATS, OP_fabs},
    [GLSLstd450Sqrt]      = {1, FLOATS, FLOATS, OP_sqrt},
    [GLSLstd450Fract]     = {1, FLOATS, FLOATS, .formula = fraction},
    [GLSLstd450FSign]     = {1, FLOATS, FLOATS, .formula = float_sign},
    [GLSLstd450Radians]   = {1, FLOATS, FLOATS, .formula = radians},
    [GLSLstd450Degrees]   = {1, FLOATS, FLOATS, .formula = degrees},
    [GLSLstd450SAbs]      = {1, SIGNED, SIGNED, .formula = integer_abs},
    [GLSLstd450SSign]     = {1, SIGNED, SIGNED, .formula = integer_sign},

    [GLSLstd450Sin]   = {1, FLOATS, FLOATS, MATH_SIN,   .formula = math},
    [GLSLstd450Cos]   = {1, FLOATS, FLOATS, MATH_COS,   .formula = math},
    [GLSLstd450Tan]   = {1, FLOATS, FLOATS, MATH_TAN,   .formula = math},
    [GLSLstd450Asin]  = {1, FLOATS, FLOATS, MATH_ASIN,  .formula = math},
    [GLSLstd450Acos]  = {1, FLOATS, FLOATS, MATH_ACOS,  .formula = math},
    [GLSLstd450Atan]  = {1, FLOATS, FLOATS, MATH_ATAN,  .formula = math},
    [GLSLstd450Sinh]  = {1, FLOATS, FLOATS, MATH_SINH,  .formula = math},
    [GLSLstd450Cosh]  = {1, FLOATS, FLOATS, MATH_COSH,  .formula = math},
    [GLSLstd450Tanh]  = {1, FLOATS, FLOATS, MATH_TANH,  .formula = math},
    [GLSLstd450Asinh] = {1, FLOATS, FLOATS, MATH_ASINH, .formula = math},
    [GLSLstd450Acosh] = {1, FLOATS, FLOATS, MATH_ACOSH, .formula = math},
    [GLSLstd450Atanh] = {1, FLOATS, FLOATS, MATH_ATANH, .formula = math},
    [GLSLstd450Atan2] = {2, FLOATS, FLOATS, MATH_ATAN2, .formula = math},
    [GLSLstd450Pow]   = {2, FLOATS, FLOATS, MATH_POW,   .formula = math},
    [GLSLstd450Exp]   = {1, FLOATS, FLOATS, MATH_EXP,   .formula = math},
    [GLSLstd450Log]   = {1, FLOATS, FLOATS, MATH_LOG,   .formula = math},
    [GLSLstd450Exp2]  = {1, FLOATS, FLOATS, MATH_EXP2,  .formula = math},
    [GLSLstd450Log2]  = {1, FLOATS, FLOATS, MATH_LOG2,  .formula = math},
    [GLSLstd450InverseSqrt] = {1, FLOATS, FLOATS, MATH_INVERSESQRT, .formula = math},

    [GLSLstd450FMin]   = {2, FLOATS,   FLOATS,   OP_fmin},
    [GLSLstd450NMin]   = {2, FLOATS,   FLOATS,   OP_fmin},
    [GLSLstd450UMin]   = {2, UNSIGNED, UNSIGNED, OP_umin},
    [GLSLstd450SMin]   = {2, SIGNED,   SIGNED,   OP_smin},
    [GLSLstd450FMax]   = {2, FLOATS,   FLOATS,   OP_fmax},
    [GLSLstd450NMax]   = {2, FLOATS,   FLOATS,   OP_fmax},
    [GLSLstd450UMax]   = {2, UNSIGNED, UNSIGNED, OP_umax},
    [GLSLstd450SMax]   = {2, SIGNED,   SIGNED,   OP_smax},
    [GLSLstd450FClamp] = {3, FLOATS,   FLOATS,   OP_fmax, .formula = clamp},
    [GLSLstd450NClamp] = {3, FLOATS,   FLOATS,   OP_fmax, .formula = clamp},
    [GLSLstd450UClamp] = {3, UNSIGNED, UNSIGNED, OP_umax, .formula = clamp},
    [GLSLstd450SClamp] = {3, SIGNED,   SIGNED,   OP_smax, .formula = clamp},

    [GLSLstd450FMix]       = {3, FLOATS, FLOATS, .formula = mix},
    [GLSLstd450Step]       = {2, FLOATS, FLOATS, .formula = step},
    [GLSLstd450SmoothStep] = {3, FLOATS, FLOATS, .formula = smooth_step},
    [GLSLstd450Fma]        = {3, FLOATS, FLOATS, .formula = multiply_add},

    [GLSLstd450FindILsb] = {1, UNSIGNED, UNSIGNED, OP_find_lsb},
    [GLSLstd450FindUMsb] = {1, UNSIGNED, UNSIGNED, OP_find_umsb},
    [GLSLstd450FindSMsb] = {1, SIGNED,   SIGNED,   .formula = highest_signed_bit},
};
// clang-format on

// In steps that all go one way, so that a step overflows or flushes only if the result does.
static scalar scaled_float(lowering *state, scalar x, scalar exponent) {
    enum { STEPS = 3, LONGEST_STEP = 126, BIAS = 127, FIELD_SHIFT = 23 };
    for (int i = 0; i < STEPS; i++) {
        scalar part = with_integer(
            state, OP_smax, with_integer(state, OP_smin, exponent, LONGEST_STEP), -LONGEST_STEP);
        exponent = lower_binary(state, OP_isub, exponent, part);
        x = multiply(state, x,
                     with_integer(state, OP_shl,
                                  with_integer(state, OP_iadd, narrow(part.low), BIAS),
                                  FIELD_SHIFT));
    }
    return x;
}

// Scaling a widened float is exact, so only the way back rounds.
static void scale_by_power_of_two(lowering *state) {
    numbers x = lower_read_as(state, FIRST_GLSL_ARGUMENT, FLOATS, result_type(state));
    numbers exponents = lower_read_vector(state, FIRST_GLSL_ARGUMENT + 1, SIGNED, x.count);
    for (uint32_t i = 0; i < x.count; i++) {
        if (!x.at[i].high && !state->preserves_floats) {
            x.at[i] = scaled_float(state, x.at[i], exponents.at[i]);
            continue;
        }
        scalar operands[] = {lower_float_as(state, x.at[i], 64),
                             lower_extend(state, exponents.at[i], SIGNED)};
        x.at[i] =
            lower_float_as(state, lower_wide(state, OP_dldexp, operands), x.type->scalar->bits);
    }
    lower_define_numbers(state, x.at, x.count, FLOATS);
}

static scalar split_whole(lowering *state, scalar x, scalar *whole) {
    *whole = lower_unary(state, OP_trunc, x);
    scalar zero = lower_float(state, x, 0);
    scalar part = lower_unary(state, OP_fabs, subtract(state, x, *whole));
    part = lower_select(state, lower_binary(state, OP_feq, x, *whole), zero, part);
    scalar is_negative = with_integer(state, OP_slt, x, 0);
    return lower_select(state, is_negative, lower_unary(state, OP_fneg, part), part);
}

// A denormal counts as zero.
static scalar split_float(lowering *state, scalar x, scalar *exponent) {
    enum { FIELD_SHIFT = 23, FIELD = 0xFF, BIAS = 126 };
    scalar field = with_integer(state, OP_and, with_integer(state, OP_ushr, x, FIELD_SHIFT), FIELD);
    scalar is_normal =
        with_integer(state, OP_ult, with_integer(state, OP_isub, field, 1), FIELD - 1);
    *exponent = lower_binary(state, OP_and, with_integer(state, OP_isub, field, BIAS), is_normal);
    scalar fraction =
        lower_binary(state, OP_isub, x, with_integer(state, OP_shl, *exponent, FIELD_SHIFT));
    return multiply(state, fraction, lower_float(state, x, 1));
}

static scalar split_exponent(lowering *state, scalar x, scalar *exponent) {
    if (!x.high && !state->preserves_floats)
        return split_float(state, x, exponent);
    enum { FIELD_SHIFT = 20, BIAS = 1022, DENORMAL_SHIFT = 64 };
    scalar wide = lower_float_as(state, x, 64), size = lower_unary(state, OP_fabs, wide);
    scalar is_denormal = is_less(state, size, lower_float(state, wide, DBL_MIN));
    scalar enlarged = multiply(state, size, lower_float(state, wide, 0x1p64));
    ir_value field = with_constant(
        state, OP_ushr, lower_select(state, is_denormal, enlarged, size).high, FIELD_SHIFT);
    ir_value shift = with_constant(state, OP_and, is_denormal.low, DENORMAL_SHIFT);
    ir_value power =
        ir_binary(state->ir, OP_isub, with_constant(state, OP_isub, field, BIAS), shift);

    scalar is_finite = is_less(state, size, lower_float(state, wide, INFINITY));
    scalar is_nonzero = is_less(state, lower_float(state, wide, 0), size);
    *exponent = lower_binary(state, OP_and, narrow(power),
                             lower_binary(state, OP_and, is_finite, is_nonzero));
    scalar opposite = lower_binary(state, OP_isub, narrow(constant(state, 0)), *exponent);
    scalar operands[] = {wide, lower_extend(state, opposite, SIGNED)};
    return lower_float_as(state, ir_wide(state->ir, OP_dldexp, operands), x.high ? 64 : 32);
}

// Modf and Frexp, whose second result is of kind `how`, and goes in a struct or through a pointer.
static void split(lowering *state, reading how, bool gives_struct) {
    numbers x = lower_read(state, FIRST_GLSL_ARGUMENT, FLOATS), second = x;
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = (how == FLOATS ? split_whole : split_exponent)(state, x.at[i], &second.at[i]);
    if (gives_struct) {
        lower_define_two(state, x.at, FLOATS, second.at, how, x.count);
        return;
    }
    const pointer *target = lower_pointer(state, FIRST_GLSL_ARGUMENT + 1);
    ir_value *words = lower_new_words(state, target->type);
    lower_write(state, second.at, x.count, how, target->type, words);
    lower_store(state, target, words);
    lower_define_numbers(state, x.at, x.count, FLOATS);
}

void lower_glsl(lowering *state, uint32_t instruction) {
    switch (instruction) {
    case GLSLstd450Ldexp: scale_by_power_of_two(state); return;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: split(state, FLOATS, instruction == GLSLstd450ModfStruct); return;
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: split(state, SIGNED, instruction == GLSLstd450FrexpStruct); return;
    default: break;
    }
    if (!lower_elementwise(state, instructions, COUNT_OF(instructions), instruction,
                           FIRST_GLSL_ARGUMENT) &&
        !lower_glsl_geometric(state, instruction) && !lower_glsl_packing(state, instruction) &&
        !lower_glsl_interpolation(state, instruction))
        spirv_invalid(&state->reader, "GLSL.std.450 has no instruction %u", instruction);
}
