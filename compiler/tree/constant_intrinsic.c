// The intrinsics that a constant expression may hold, by the formulas of docs/numerics.md.
//
// C's exp2, log2 and pow differ from one host to another, so these are series in double
// arithmetic, close enough that a result which a float can hold exactly comes out exact.
#include "compiler/tree/constant.h"
#include "compiler/tree/intrinsic.h"

#include <math.h>

enum { SERIES_TERMS = 20, BEYOND_ANY_FLOAT = 200 }; // the second as an exponent

// One component of each argument, all of one kind.
typedef struct leaf_arguments {
    scalar_kind kind;
    scalar_value x, y, z;
} leaf_arguments;

static double two_to_the(double power) {
    if (!(fabs(power) < BEYOND_ANY_FLOAT))
        return isnan(power) ? NAN : power > 0 ? INFINITY : 0;
    double whole = nearbyint(power), rest = (power - whole) * M_LN2, sum = 1;
    for (int term = SERIES_TERMS; term > 0; term--)
        sum = 1 + sum * rest / term;
    return ldexp(sum, (int)whole);
}

// From ln(m) = 2 atanh((m - 1) / (m + 1)), with m near 1.
static double binary_logarithm(double value) {
    if (value <= 0 || isinf(value))
        return value < 0 ? NAN : value == 0 ? -INFINITY : value;
    int exponent = ilogb(value * M_SQRT2);
    double near_one = ldexp(value, -exponent), ratio = (near_one - 1) / (near_one + 1), sum = 0;
    for (int term = SERIES_TERMS; term >= 0; term--)
        sum = sum * ratio * ratio + 1.0 / (2 * term + 1);
    return exponent + 2 * ratio * sum * M_LOG2E;
}

static double real_frac(double x) {
    float fraction = (float)(x - floor(x));
    return fraction < 1 ? fraction : NAN; // left for run time, which knows the type's next value
}

static double real_rsqrt(double x) {
    return 1 / sqrt(x);
}

static double real_rcp(double x) {
    return 1 / x;
}

static double real_exp(double x) {
    return two_to_the(x * M_LOG2E);
}

static double real_log(double x) {
    return binary_logarithm(x) * M_LN2;
}

static double real_log10(double x) {
    return (float)binary_logarithm(x) * (double)0.30103f;
}

static double real_saturate(double x) {
    return x > 0 ? MIN(x, 1) : 0;
}

static scalar_value real(double value) {
    return (scalar_value){.real = value};
}

static bool is_real(const leaf_arguments *given) {
    return hlsl_scalars[given->kind].family == FAMILY_FLOAT;
}

static scalar_value apply(const leaf_arguments *given, token_kind operation, scalar_value left,
                          scalar_value right) {
    scalar_value result;
    if (!constant_binary(operation, given->kind, left, right, &result))
        return real(NAN);
    return scalar_narrow(result, given->kind);
}

// As min and max see it, where -0 is below +0.
static bool is_below(const leaf_arguments *given, scalar_value left, scalar_value right) {
    if (is_real(given))
        return left.real == right.real ? signbit(left.real) : left.real < right.real;
    return apply(given, TOKEN_LESS, left, right).bits;
}

static scalar_value leaf_min(const leaf_arguments *given) {
    return is_below(given, given->x, given->y) ? given->x : given->y;
}

static scalar_value leaf_max(const leaf_arguments *given) {
    return is_below(given, given->x, given->y) ? given->y : given->x;
}

static scalar_value leaf_clamp(const leaf_arguments *given) {
    return leaf_min(&(leaf_arguments){given->kind, leaf_max(given), given->z});
}

static scalar_value leaf_abs(const leaf_arguments *given) {
    if (is_real(given))
        return real(fabs(given->x.real));
    return is_below(given, given->x, (scalar_value){0}) ? (scalar_value){-given->x.bits} : given->x;
}

static scalar_value leaf_sign(const leaf_arguments *given) {
    bool is_zero = is_real(given) ? given->x.real == 0 : given->x.bits == 0;
    bool is_negative = is_below(given, given->x, (scalar_value){0});
    return (scalar_value){.integer = is_zero ? 0 : is_negative ? -1 : 1};
}

static scalar_value leaf_step(const leaf_arguments *given) {
    return real(given->y.real >= given->x.real);
}

static scalar_value leaf_pow(const leaf_arguments *given) {
    double base = given->x.real, power = given->y.real;
    return real(power == 2 ? base * base : two_to_the(power * binary_logarithm(base)));
}

static scalar_value leaf_ldexp(const leaf_arguments *given) {
    return apply(given, TOKEN_STAR, given->x,
                 scalar_narrow(real(two_to_the(given->y.real)), given->kind));
}

static scalar_value leaf_fmod(const leaf_arguments *given) {
    scalar_value times = real(trunc(apply(given, TOKEN_SLASH, given->x, given->y).real));
    return apply(given, TOKEN_MINUS, given->x, apply(given, TOKEN_STAR, given->y, times));
}

static scalar_value leaf_lerp(const leaf_arguments *given) {
    scalar_value rest = apply(given, TOKEN_MINUS, real(1), given->z);
    return apply(given, TOKEN_PLUS, apply(given, TOKEN_STAR, given->x, rest),
                 apply(given, TOKEN_STAR, given->y, given->z));
}

static scalar_value leaf_mad(const leaf_arguments *given) {
    if (given->kind == SCALAR_DOUBLE)
        return real(fma(given->x.real, given->y.real, given->z.real));
    return apply(given, TOKEN_PLUS, apply(given, TOKEN_STAR, given->x, given->y), given->z);
}

static scalar_value leaf_and(const leaf_arguments *given) {
    return (scalar_value){given->x.bits & given->y.bits};
}

static scalar_value leaf_or(const leaf_arguments *given) {
    return (scalar_value){given->x.bits | given->y.bits};
}

static uint64_t own_bits(const leaf_arguments *given) {
    return given->x.bits & UINT64_MAX >> (64 - hlsl_scalars[given->kind].bits);
}

static scalar_value leaf_countbits(const leaf_arguments *given) {
    return (scalar_value){.integer = __builtin_popcountll(own_bits(given))};
}

static scalar_value leaf_reversebits(const leaf_arguments *given) {
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < hlsl_scalars[given->kind].bits; bit++)
        reversed = reversed << 1 | (given->x.bits >> bit & 1);
    return (scalar_value){reversed};
}

static scalar_value leaf_firstbithigh(const leaf_arguments *given) {
    uint64_t bits = is_below(given, given->x, (scalar_value){0}) ? ~given->x.bits : given->x.bits;
    return (scalar_value){.integer = bits ? 63 - __builtin_clzll(bits) : -1};
}

static scalar_value leaf_firstbitlow(const leaf_arguments *given) {
    return (scalar_value){.integer = __builtin_ffsll(given->x.integer) - 1};
}

static scalar_value leaf_asinteger(const leaf_arguments *given) {
    return (scalar_value){scalar_encode(given->x, given->kind)};
}

static scalar_value leaf_asfloat(const leaf_arguments *given) {
    return real(float_from_bits((uint32_t)scalar_encode(given->x, given->kind)));
}

// It rounds toward zero.
static scalar_value leaf_f32tof16(const leaf_arguments *given) {
    scalar_value nearest = scalar_narrow(given->x, SCALAR_FLOAT16);
    bool is_beyond = fabs(nearest.real) > fabs(given->x.real);
    return (scalar_value){scalar_encode(nearest, SCALAR_FLOAT16) - is_beyond};
}

// Each has one of the two functions.
// clang-format off
static const struct {
    const char *name;
    scalar_value (*of_leaves)(const leaf_arguments *given);
    double (*of_real)(double x);
} foldable[] = {
    {"abs", leaf_abs}, {"min", leaf_min}, {"max", leaf_max}, {"clamp", leaf_clamp},
    {"sign", leaf_sign}, {"step", leaf_step}, {"pow", leaf_pow}, {"ldexp", leaf_ldexp},
    {"fmod", leaf_fmod}, {"lerp", leaf_lerp}, {"mad", leaf_mad}, {"and", leaf_and}, {"or", leaf_or},
    {"countbits", leaf_countbits}, {"reversebits", leaf_reversebits},
    {"firstbithigh", leaf_firstbithigh}, {"firstbitlow", leaf_firstbitlow},
    {"asint", leaf_asinteger}, {"asuint", leaf_asinteger}, {"asfloat", leaf_asfloat},
    {"f32tof16", leaf_f32tof16},
    {"floor", NULL, floor}, {"ceil", NULL, ceil}, {"round", NULL, nearbyint},
    {"trunc", NULL, trunc}, {"frac", NULL, real_frac}, {"saturate", NULL, real_saturate},
    {"sqrt", NULL, sqrt}, {"rsqrt", NULL, real_rsqrt}, {"rcp", NULL, real_rcp},
    {"exp", NULL, real_exp}, {"exp2", NULL, two_to_the}, {"log", NULL, real_log},
    {"log2", NULL, binary_logarithm}, {"log10", NULL, real_log10},
};
// clang-format on

// any, all and dot.
static bool reduce(const ast_expr *node, const ast_expr *const *operands, scalar_value *result) {
    const hlsl_type *type = operands[0]->type;
    leaf_arguments given = {type->scalar};
    const char *name = node->intrinsic->name;
    bool is_dot = strcmp(name, "dot") == 0, is_all = strcmp(name, "all") == 0;
    if (!is_dot && !is_all && strcmp(name, "any") != 0)
        return false;
    token_kind operation = is_dot ? TOKEN_PLUS : is_all ? TOKEN_AND : TOKEN_OR;
    for (uint32_t leaf = 0; leaf < type->leaf_count; leaf++) {
        scalar_value term = ast_scalar_at(operands[0], leaf);
        if (is_dot)
            term = apply(&given, TOKEN_STAR, term, ast_scalar_at(operands[1], leaf));
        *result = leaf ? apply(&given, operation, *result, term) : term;
    }
    return true;
}

bool constant_intrinsic(const ast_expr *node, const ast_expr *const *operands, uint32_t leaf,
                        scalar_value *result) {
    if (operands[0]->type->scalar == SCALAR_FLOAT16) // its formulas round in their own way
        return false;
    size_t row = 0;
    while (row < COUNT_OF(foldable) && strcmp(foldable[row].name, node->intrinsic->name) != 0)
        row++;
    if (row == COUNT_OF(foldable))
        return reduce(node, operands, result) && constant_is_plain(*result, node->type->scalar);
    scalar_kind kind = operands[0]->type->scalar;
    scalar_value values[MAX_CONSTANT_OPERANDS] = {0};
    for (size_t i = 0; i < node->count; i++)
        if (!constant_is_plain(values[i] = ast_scalar_at(operands[i], leaf), kind))
            return false;
    *result =
        foldable[row].of_real
            ? real(foldable[row].of_real(values[0].real))
            : foldable[row].of_leaves(&(leaf_arguments){kind, values[0], values[1], values[2]});
    return constant_is_plain(*result, node->type->scalar);
}
