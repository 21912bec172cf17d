// The correctly rounded functions by MPFR, with shale's few departures from its special values.
#include "reference/functions.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>

static double inverse_root(double x) {
    return 1 / sqrt(x);
}

enum { ODD = -1, EVEN = 1 };

static const struct {
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    double (*unary_screen)(double);
    int symmetry;
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    double (*binary_screen)(double, double);
} definitions[MATH_FUNCTION_COUNT] = {
    [MATH_SIN] = {mpfr_sin, sin, ODD},
    [MATH_COS] = {mpfr_cos, cos, EVEN},
    [MATH_TAN] = {mpfr_tan, tan, ODD},
    [MATH_ASIN] = {mpfr_asin, asin, ODD},
    [MATH_ACOS] = {mpfr_acos, acos},
    [MATH_ATAN] = {mpfr_atan, atan, ODD},
    [MATH_ATAN2] = {.binary = mpfr_atan2, .binary_screen = atan2},
    [MATH_SINH] = {mpfr_sinh, sinh, ODD},
    [MATH_COSH] = {mpfr_cosh, cosh, EVEN},
    [MATH_TANH] = {mpfr_tanh, tanh, ODD},
    [MATH_ASINH] = {mpfr_asinh, asinh, ODD},
    [MATH_ACOSH] = {mpfr_acosh, acosh},
    [MATH_ATANH] = {mpfr_atanh, atanh, ODD},
    [MATH_EXP] = {mpfr_exp, exp},
    [MATH_EXP2] = {mpfr_exp2, exp2},
    [MATH_LOG] = {mpfr_log, log},
    [MATH_LOG2] = {mpfr_log2, log2},
    [MATH_POW] = {.binary = mpfr_powr, .binary_screen = pow},
    [MATH_INVERSESQRT] = {mpfr_rec_sqrt, inverse_root},
};

bool reference_has_function(math_function function) {
    return definitions[function].unary || definitions[function].binary;
}

int reference_symmetry(math_function function) {
    return definitions[function].symmetry;
}

static double flushed(double x) {
    return fabs(x) < FLT_MIN ? copysign(0, x) : x;
}

static void evaluate(mpfr_ptr result, math_function function, float x, float y) {
    MPFR_DECL_INIT(first, FLT_MANT_DIG);
    MPFR_DECL_INIT(second, FLT_MANT_DIG);
    mpfr_set_d(first, flushed(x), MPFR_RNDN);
    mpfr_set_d(second, flushed(y), MPFR_RNDN);
    if (function == MATH_POW && y == 2)
        mpfr_sqr(result, first, MPFR_RNDN);
    else if ((function == MATH_ATANH && fabsf(x) == 1) || isnan(y)) // mpfr_powr(1, NaN) gives 1
        mpfr_set_nan(result);
    else if (function == MATH_INVERSESQRT && flushed(x) == 0)
        mpfr_set_inf(result, signbit(x) ? -1 : 1);
    else if (definitions[function].unary)
        definitions[function].unary(result, first, MPFR_RNDN);
    else
        definitions[function].binary(result, first, second, MPFR_RNDN);
}

float reference_function(math_function function, float x, float y) {
    MPFR_DECL_INIT(result, FLT_MANT_DIG);
    evaluate(result, function, x, y);
    return (float)flushed(mpfr_get_d(result, MPFR_RNDN));
}

static int closeness_to_midpoint(math_function function, float x, float y) {
    MPFR_DECL_INIT(value, 160);
    MPFR_DECL_INIT(midpoint, FLT_MANT_DIG + 1);
    evaluate(value, function, x, y);
    mpfr_set(midpoint, value, MPFR_RNDN);
    mpfr_sub(value, value, midpoint, MPFR_RNDN);
    if (mpfr_zero_p(value))
        return CLOSENESS_OF_TIE;
    return (int)(mpfr_get_exp(midpoint) - mpfr_get_exp(value)) - (FLT_MANT_DIG + 1);
}

// Whether libm's special values differ from the definition's.
static bool is_special(math_function function, float x, float y) {
    if (function == MATH_POW)
        return !isnormal(x) || !isnormal(y) || x < 0;
    return function == MATH_ATANH && fabsf(x) == 1;
}

float reference_function_screened(math_function function, float x, float y, int *closeness) {
    // In the last place of a double. libm is good to two or three.
    const uint64_t float_unit = 1 << (DBL_MANT_DIG - FLT_MANT_DIG), margin = 64;
    *closeness = 0;
    if (is_special(function, x, y))
        return reference_function(function, x, y);
    double value = definitions[function].unary
                       ? definitions[function].unary_screen(flushed(x))
                       : definitions[function].binary_screen(flushed(x), flushed(y));
    if (isnan(value))
        return NAN;
    uint64_t raised = double_bits(value) + float_unit / 2;
    if ((raised + margin) % float_unit > 2 * margin)
        return (float)flushed(double_from_bits(raised - raised % float_unit));
    *closeness = closeness_to_midpoint(function, x, y);
    return reference_function(function, x, y);
}
