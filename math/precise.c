// The slow path, for the few lanes whose estimate lies too near a midpoint between two floats.
//
// Three series in double-double arithmetic (expm1, atanh and sin) give every function. That is
// enough for each of the 2^32 operands of a unary function: tests/numerics tries them all. pow
// and atan2 are good to 2^-95, some 2^12 finer than the nearest miss to be expected among all
// their pairs of operands.
#include "math/precise.h"
#include "base/float_layout.h"

#include "math/coefficients.h"

#include <math.h>

enum { BITS_BEYOND_FLOAT = DOUBLE_FRACTION_BITS - FLOAT_FRACTION_BITS };

static const double_double ONE = {1, 0}, TWO = {2, 0};

// Ties to even, for |value| < 2^51.
static double nearest_whole(double value) {
    return (value + 0x1.8p52) - 0x1.8p52;
}

static double power_of_two(int exponent) {
    return double_from_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

static double_double with_sign_of(double_double magnitude, double source) {
    return dd_scale(magnitude, copysign(1, source));
}

// The sum of terms[stride * n] * x^n by Horner's rule, with the rounding errors carried alongside.
static double_double sum_series(const double_double *terms, int count, int stride,
                                double_double x) {
    double sum = 0, error = 0;
    for (int n = (count - 1) / stride * stride; n >= 0; n -= stride) {
        double_double product = dd_exact_product(sum, x.high);
        double_double next = dd_exact_sum(product.high, terms[n].high);
        error = error * x.high + (sum * x.low + product.low + next.low + terms[n].low);
        sum = next.high;
    }
    return dd_ordered_sum(sum, error);
}

// Exponentials and logarithms

// 2^t is scale * (1 + excess). Exponents beyond any float's are cut short.
static double_double exp2_excess(double_double t, double *scale) {
    const double limit = 300;
    if (fabs(t.high) > limit)
        t = dd_of(copysign(limit, t.high));
    double whole = nearest_whole(t.high);
    *scale = power_of_two((int)whole);
    double_double r = dd_multiply(dd_exact_sum(t.high - whole, t.low), LN_2);
    return dd_multiply(r, sum_series(INVERSE_FACTORIALS, COUNT_OF(INVERSE_FACTORIALS), 1, r));
}

static double_double exp2_of(double_double t) {
    double scale;
    double_double excess = exp2_excess(t, &scale);
    return dd_scale(dd_add(ONE, excess), scale);
}

static double_double exp_of(double x) {
    return exp2_of(dd_multiply(dd_of(x), LOG2_E));
}

static double_double exp_minus_1(double x) {
    double scale;
    double_double excess = exp2_excess(dd_multiply(dd_of(x), LOG2_E), &scale);
    return dd_add(dd_scale(excess, scale), dd_exact_sum(scale, -1));
}

// atanh(s) if `sign` is 1, and atan(s) if it is -1, for |s| < 0.2.
static double_double odd_series(double_double s, double sign) {
    double_double square = dd_scale(dd_multiply(s, s), sign);
    return dd_multiply(s,
                       sum_series(INVERSE_ODD_NUMBERS, COUNT_OF(INVERSE_ODD_NUMBERS), 1, square));
}

// log(1 + f), where 1 + f is within a factor of sqrt(2) of 1.
static double_double log_near_1(double_double f) {
    return dd_scale(odd_series(dd_divide(f, dd_add(TWO, f)), 1), 2);
}

static int nearest_exponent(double value) {
    return (int)(double_bits(value * M_SQRT2) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
}

static double_double log2_of(double_double x) {
    int exponent = nearest_exponent(x.high);
    double_double f = dd_subtract(dd_scale(x, power_of_two(-exponent)), ONE);
    return dd_add(dd_of(exponent), dd_multiply(log_near_1(f), LOG2_E));
}

static double_double log_of(double_double x) {
    return dd_multiply(log2_of(x), LN_2);
}

static double_double log_1_plus(double_double z) {
    return nearest_exponent(1 + z.high) == 0 ? log_near_1(z) : log_of(dd_add(ONE, z));
}

// Hyperbolic functions, of x >= 0

static double_double sinh_of(double x) {
    double_double m = exp_minus_1(x);
    return dd_scale(dd_add(m, dd_divide(m, dd_add(m, ONE))), 0.5);
}

static double_double cosh_of(double x) {
    double_double e = exp_of(x);
    return dd_scale(dd_add(e, dd_divide(ONE, e)), 0.5);
}

static double_double tanh_of(double x) {
    double_double m = exp_minus_1(2 * x);
    return dd_divide(m, dd_add(m, TWO));
}

static double_double asinh_of(double x) {
    double_double root = dd_sqrt(dd_exact_sum(1, x * x));
    return log_1_plus(dd_add(dd_of(x), dd_divide(dd_of(x * x), dd_add(ONE, root))));
}

static double_double acosh_of(double x) {
    return log_1_plus(dd_add(dd_exact_sum(x, -1), dd_sqrt(dd_exact_sum(x * x, -1))));
}

static double_double atanh_of(double x) {
    return dd_scale(log_1_plus(dd_divide(dd_of(2 * x), dd_exact_sum(1, -x))), 0.5);
}

// Circular functions

// What is left after taking away an even number: exact, and at most 1 in magnitude.
static double without_whole_turns(double half_turns) {
    if (fabs(half_turns) >= 0x1p53)
        return 0;
    double rest = half_turns - 2 * (double)(int64_t)(half_turns / 2);
    return rest - 2 * nearest_whole(rest / 2);
}

// sin(x + pi * phase), for a float x of any size.
static double_double sin_shifted(double x, double phase) {
    double_double half_turns = dd_of(phase);
    for (size_t i = 0; i < COUNT_OF(INVERSE_PI_LONG); i++)
        half_turns = dd_add(half_turns, dd_of(without_whole_turns(x * INVERSE_PI_LONG[i])));
    double whole = nearest_whole(half_turns.high);
    double_double r = dd_multiply(dd_exact_sum(half_turns.high - whole, half_turns.low), PI);
    double_double ratio = sum_series(INVERSE_FACTORIALS, COUNT_OF(INVERSE_FACTORIALS), 2,
                                     dd_negate(dd_multiply(r, r)));
    return dd_scale(dd_multiply(r, ratio), (int)whole % 2 ? -1 : 1);
}

// For 0 <= q <= 1. Halving the angle twice brings it within reach of the series.
static double_double atan_of_fraction(double_double q) {
    for (int i = 0; i < 2; i++)
        q = dd_divide(q, dd_add(ONE, dd_sqrt(dd_add(ONE, dd_multiply(q, q)))));
    return dd_scale(odd_series(q, -1), 4);
}

static double_double atan2_of(double_double rise, double_double run) {
    double_double up = with_sign_of(rise, rise.high), across = with_sign_of(run, run.high);
    double_double angle =
        up.high <= across.high
            ? atan_of_fraction(dd_divide(up, across))
            : dd_subtract(dd_scale(PI, 0.5), atan_of_fraction(dd_divide(across, up)));
    return with_sign_of(signbit(run.high) ? dd_subtract(PI, angle) : angle, rise.high);
}

static double_double other_leg(double x) {
    return dd_sqrt(dd_exact_sum(1, -x * x));
}

static double_double evaluate(math_function function, double x, double y) {
    switch (function) {
    case MATH_SIN: return sin_shifted(x, 0);
    case MATH_COS: return sin_shifted(x, 0.5);
    case MATH_TAN: return dd_divide(sin_shifted(x, 0), sin_shifted(x, 0.5));
    case MATH_ASIN: return atan2_of(dd_of(x), other_leg(x));
    case MATH_ACOS: return atan2_of(other_leg(x), dd_of(x));
    case MATH_ATAN: return atan2_of(dd_of(x), ONE);
    case MATH_ATAN2: return atan2_of(dd_of(x), dd_of(y));
    case MATH_SINH: return with_sign_of(sinh_of(fabs(x)), x);
    case MATH_COSH: return cosh_of(fabs(x));
    case MATH_TANH: return with_sign_of(tanh_of(fabs(x)), x);
    case MATH_ASINH: return with_sign_of(asinh_of(fabs(x)), x);
    case MATH_ACOSH: return acosh_of(x);
    case MATH_ATANH: return with_sign_of(atanh_of(fabs(x)), x);
    case MATH_EXP: return exp_of(x);
    case MATH_EXP2: return exp2_of(dd_of(x));
    case MATH_LOG: return log_of(dd_of(x));
    case MATH_LOG2: return log2_of(dd_of(x));
    case MATH_POW: return exp2_of(dd_multiply(dd_of(y), log2_of(dd_of(fabs(x)))));
    default: return dd_of(1 / __builtin_sqrt(x));
    }
}

// A value within its own error of a midpoint is that midpoint, an exact power such as 4097^2, and
// goes to the even neighbour. Rounding before the conversion leaves it only overflow and flushing.
static float round_to_float(double_double value) {
    const double error = 0x1p-93;
    const uint64_t unit = (uint64_t)1 << BITS_BEYOND_FLOAT;
    double_double magnitude = with_sign_of(value, value.high);
    uint64_t below = double_bits(magnitude.high) & -unit;
    double past_midpoint = (magnitude.high - double_from_bits(below + unit / 2)) + magnitude.low;
    bool is_tie = fabs(past_midpoint) <= error * magnitude.high;
    bool goes_up = is_tie ? (below & unit) != 0 : past_midpoint > 0;
    return (float)copysign(double_from_bits(goes_up ? below + unit : below), value.high);
}

float math_precise(math_function function, float x, float y) {
    return round_to_float(evaluate(function, x, y));
}
