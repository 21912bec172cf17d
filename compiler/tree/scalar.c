// Scalar constants: conversions that give the bits that docs/numerics.md gives at run time.
#include "compiler/tree/type.h"

#include <math.h>

enum { HALF_FRACTION_BITS = 10, HALF_MIN_EXPONENT = -14, HALF_MAX = 65504 };
enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00 };

const scalar_info hlsl_scalars[SCALAR_KIND_COUNT] = {
    [SCALAR_BOOL] = {"bool", FAMILY_BOOL, 32},
    [SCALAR_LITERAL_INT] = {"literal int", FAMILY_SIGNED, 64},
    [SCALAR_MIN12INT] = {"min12int", FAMILY_SIGNED, 32},
    [SCALAR_MIN16INT] = {"min16int", FAMILY_SIGNED, 32},
    [SCALAR_MIN16UINT] = {"min16uint", FAMILY_UNSIGNED, 32},
    [SCALAR_INT16] = {"int16_t", FAMILY_SIGNED, 16},
    [SCALAR_UINT16] = {"uint16_t", FAMILY_UNSIGNED, 16},
    [SCALAR_INT] = {"int", FAMILY_SIGNED, 32},
    [SCALAR_UINT] = {"uint", FAMILY_UNSIGNED, 32},
    [SCALAR_INT64] = {"int64_t", FAMILY_SIGNED, 64},
    [SCALAR_UINT64] = {"uint64_t", FAMILY_UNSIGNED, 64},
    [SCALAR_LITERAL_FLOAT] = {"literal float", FAMILY_FLOAT, 64},
    [SCALAR_MIN10FLOAT] = {"min10float", FAMILY_FLOAT, 32},
    [SCALAR_MIN16FLOAT] = {"min16float", FAMILY_FLOAT, 32},
    [SCALAR_FLOAT16] = {"half", FAMILY_FLOAT, 16},
    [SCALAR_HALF] = {"half", FAMILY_FLOAT, 32},
    [SCALAR_FLOAT] = {"float", FAMILY_FLOAT, 32},
    [SCALAR_DOUBLE] = {"double", FAMILY_FLOAT, 64},
};

scalar_kind scalar_integer(unsigned bits, bool is_signed) {
    return (bits == 16 ? SCALAR_INT16 : bits == 32 ? SCALAR_INT : SCALAR_INT64) + !is_signed;
}

// The exponent of a half's last place.
static int half_last_place(double value) {
    return (value == 0 ? HALF_MIN_EXPONENT : MAX(ilogb(value), HALF_MIN_EXPONENT)) -
           HALF_FRACTION_BITS;
}

static double round_to_half(double value) {
    if (!isfinite(value))
        return value;
    int place = half_last_place(value);
    double rounded = ldexp(nearbyint(ldexp(value, -place)), place);
    return fabs(rounded) > HALF_MAX ? copysign(INFINITY, value) : rounded;
}

scalar_value scalar_narrow(scalar_value value, scalar_kind kind) {
    unsigned bits = hlsl_scalars[kind].bits, spare = 64 - bits;
    switch (hlsl_scalars[kind].family) {
    case FAMILY_BOOL: return (scalar_value){value.bits != 0};
    case FAMILY_UNSIGNED: return (scalar_value){value.bits << spare >> spare};
    case FAMILY_SIGNED: return (scalar_value){.integer = (int64_t)(value.bits << spare) >> spare};
    default:
        return (scalar_value){.real = isnan(value.real) ? NAN
                                      : bits == 16      ? round_to_half(value.real)
                                      : bits == 32      ? (float)value.real
                                                        : value.real};
    }
}

static scalar_value saturate_to_integer(double value, scalar_kind to) {
    bool is_signed = hlsl_scalars[to].family == FAMILY_SIGNED;
    int magnitude_bits = hlsl_scalars[to].bits - is_signed;
    uint64_t largest = UINT64_MAX >> (64 - magnitude_bits);
    double limit = ldexp(1, magnitude_bits);
    if (isnan(value) || (value < 0 && !is_signed))
        return (scalar_value){0};
    if (fabs(value) >= limit)
        return (scalar_value){value > 0 ? largest : ~largest};
    return (scalar_value){value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value};
}

scalar_value scalar_convert(scalar_value value, scalar_kind from, scalar_kind to) {
    scalar_info source = hlsl_scalars[from], target = hlsl_scalars[to];
    if (source.family == FAMILY_FLOAT && target.family == FAMILY_BOOL)
        return (scalar_value){value.real != 0};
    if (source.family == FAMILY_FLOAT && target.family != FAMILY_FLOAT)
        return saturate_to_integer(value.real, to);
    // Going through double would round a large integer twice.
    if (source.family == FAMILY_SIGNED && target.family == FAMILY_FLOAT)
        value.real = target.bits == 32 ? (float)value.integer : (double)value.integer;
    else if (source.family != FAMILY_FLOAT && target.family == FAMILY_FLOAT)
        value.real = target.bits == 32 ? (float)value.bits : (double)value.bits;
    return scalar_narrow(value, to);
}

static uint64_t encode_half(double value) {
    uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return isnan(value) ? HALF_NAN : sign | HALF_INFINITY;
    // The significand's leading one adds the last 1 to the biased exponent.
    int place = half_last_place(value);
    uint64_t exponent = (uint64_t)(place + HALF_FRACTION_BITS - HALF_MIN_EXPONENT);
    return sign | ((exponent << HALF_FRACTION_BITS) + (uint64_t)ldexp(fabs(value), -place));
}

uint64_t scalar_encode(scalar_value value, scalar_kind kind) {
    if (hlsl_scalars[kind].family != FAMILY_FLOAT || hlsl_scalars[kind].bits == 64)
        return value.bits;
    return hlsl_scalars[kind].bits == 32 ? float_bits((float)value.real) : encode_half(value.real);
}
