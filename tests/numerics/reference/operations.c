// The values of cases/operations.def, written from docs/numerics.md.
//
// Floats and halves are computed in doubles and then rounded. For + - * / and sqrt that equals
// rounding once, since a double has more than twice their digits.
#include "reference/operations.h"

#include "reference/functions.h"

#include <float.h>
#include <math.h>

typedef __int128_t wide_int;
typedef __uint128_t wide_uint;

typedef struct scalar {
    double f;
    uint64_t u;
    int64_t s;
} scalar;

// Formats

enum { HALF_DIGITS = 11, HALF_MIN_EXP = -13, HALF_INFINITY = 0x7C00, HALF_LARGEST = 0x7BFF };

static uint64_t sign_bit(int width) {
    return (uint64_t)1 << (width - 1);
}

static uint64_t nan_bits(int width) {
    return width == 16 ? 0x7E00 : width == 32 ? 0x7FC00000 : 0x7FF8000000000000;
}

static int64_t sign_extended(uint64_t bits, int width) {
    return width ? (int64_t)(bits << (64 - width)) >> (64 - width) : 0;
}

static double float_value(int width, uint64_t bits) {
    if (width == 64)
        return double_from_bits(bits);
    double magnitude = fabsf(float_from_bits((uint32_t)bits));
    if (width == 16) {
        int exponent = bits >> 10 & 31, fraction = bits & 1023;
        magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                    : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                   : ldexp(fraction, -24);
    }
    if (magnitude < FLT_MIN)
        magnitude = 0;
    return bits & sign_bit(width) ? -magnitude : magnitude;
}

// To 24 bits with no limit on the exponent, and then flushed. Scaling keeps it clear of denormals.
static double to_float(long double value) {
    double rounded = fabsl(value) < 1 ? (float)(value * 0x1p64) * 0x1p-64 : (float)value;
    return fabs(rounded) < FLT_MIN ? copysign(0, rounded) : rounded;
}

static uint64_t half_bits(long double value, long double (*to_whole)(long double),
                          uint64_t on_overflow) {
    uint64_t sign = signbit(value) ? sign_bit(16) : 0;
    if (isnan(value) || isinf(value))
        return isnan(value) ? nan_bits(16) : sign | HALF_INFINITY;
    int exponent = HALF_MIN_EXP;
    if (fabsl(value) >= 0x1p-14)
        frexpl(value, &exponent);
    uint64_t digits = (uint64_t)to_whole(ldexpl(fabsl(value), HALF_DIGITS - exponent));
    uint64_t magnitude = ((uint64_t)(exponent - HALF_MIN_EXP) << (HALF_DIGITS - 1)) + digits;
    return sign | MIN(magnitude, on_overflow);
}

static uint64_t half_toward_zero(double value) {
    return half_bits(value, truncl, HALF_LARGEST);
}

static uint64_t float_to_bits(int width, long double value) {
    if (isnan(value))
        return nan_bits(width);
    if (width == 16)
        return half_bits(value, rintl, HALF_INFINITY);
    return width == 32 ? float_bits((float)to_float(value)) : double_bits((double)value);
}

static uint64_t integer_to_bits(int width, wide_uint value) {
    return (uint64_t)value & width_mask(width);
}

// An operation on halves works in floats, and rounds to a half only at the end.
#define R(value) (width == 64 ? (value) : to_float(value))

// Scalar operations

static double function(math_function which, double x, double y) {
    int closeness;
    return reference_function_screened(which, (float)x, (float)y, &closeness);
}

// a*b + c. For narrower types it is rounded to odd, so that rounding it again is like rounding
// once.
static double fused(int width, double a, double b, double c) {
    double nearest = fma(a, b, c), product = a * b;
    if (width == 64 || !isfinite(nearest) || double_bits(nearest) % 2)
        return nearest;
    double lost = fabs(product) > fabs(c) ? (product - nearest) + c : (c - nearest) + product;
    return lost == 0 ? nearest : nextafter(nearest, lost * INFINITY);
}

static double least(double a, double b) {
    return isnan(a) || b < a || (b == a && signbit(b)) ? b : a;
}

static double greatest(double a, double b) {
    return -least(-a, -b);
}

static double clamped(double value, double lowest, double highest) {
    return least(greatest(value, lowest), highest);
}

static uint64_t below_one(int width, double value) {
    uint64_t bits = float_to_bits(width, value);
    return bits == float_to_bits(width, 1) ? bits - 1 : bits;
}

static uint64_t frexp_part(int width, double value, int part) {
    int exponent = 0;
    double significand = isfinite(value) ? frexp(value, &exponent) : value;
    return part ? (uint32_t)exponent : float_to_bits(width, significand);
}

static double smoothstep(int width, double from, double to, double x) {
    double t = clamped(R(R(x - from) / R(to - from)), 0, 1);
    return R(R(t * t) * R(3 - R(2 * t)));
}

static wide_int saturated(double value, wide_int lowest, wide_int highest) {
    wide_int whole = isnan(value) ? 0 : (wide_int)clamped(value, -0x1p100, 0x1p100);
    return MIN(MAX(whole, lowest), highest);
}

static double quantized(double value) {
    double half = float_value(16, float_to_bits(16, value));
    return fabs(half) < 0x1p-14 ? copysign(0, half) : half;
}

static uint64_t packed(uint64_t low, uint64_t high, int bits) {
    return low | high << bits;
}

static uint64_t pack_normalized(const scalar *x, int bits, double lowest, double scale) {
    uint64_t word = 0;
    for (int i = 0; i < 32 / bits; i++) {
        double code = isnan(x[i].f) ? 0 : rint(to_float(clamped(x[i].f, lowest, 1) * scale));
        word |= ((uint64_t)(int64_t)code & width_mask(bits)) << (i * bits);
    }
    return word;
}

static uint64_t field(uint64_t offset, uint64_t count) {
    return (uint32_t)((((uint64_t)1 << MIN(count, 32)) - 1) << offset % 32);
}

static int count_bits(uint64_t bits) {
    int count = 0;
    for (; bits; bits >>= 1)
        count += bits & 1;
    return count;
}

static int highest_bit(uint64_t bits) {
    int position = -1;
    for (; bits; bits >>= 1)
        position++;
    return position;
}

static uint64_t reversed(uint64_t bits) {
    uint64_t result = 0;
    for (int i = 0; i < 32; i++)
        result |= (bits >> i & 1) << (31 - i);
    return result;
}

// Vectors and matrices

static double strided_dot(int width, const scalar *x, int stride, const scalar *y, int count) {
    double sum = R(x[0].f * y[0].f);
    for (int i = 1; i < count; i++)
        sum = R(sum + R(x[i * stride].f * y[i].f));
    return sum;
}

static double dot(int width, const scalar *x, const scalar *y, int count) {
    return strided_dot(width, x, 1, y, count);
}

static double length(int width, const scalar *x, int count) {
    double square = dot(width, x, x, count);
    return R(sqrt(square));
}

static double distance(int width, const scalar *x, const scalar *y) {
    scalar difference[3];
    for (int i = 0; i < 3; i++)
        difference[i].f = R(x[i].f - y[i].f);
    return length(width, difference, 3);
}

static double cross(int width, const scalar *x, const scalar *y, int n) {
    int i = (n + 1) % 3, j = (n + 2) % 3;
    return R(R(x[i].f * y[j].f) - R(y[i].f * x[j].f));
}

static double refract(int width, const scalar *incident, const scalar *normal, double eta, int n) {
    double d = dot(width, normal, incident, 3);
    double k = R(1 - R(R(eta * eta) * R(1 - R(d * d))));
    return k < 0 ? 0 : R(R(eta * incident[n].f) - R(R(R(eta * d) + R(sqrt(k))) * normal[n].f));
}

static double determinant(int width, const scalar *matrix, int size);

static double minor_of(int width, const scalar *matrix, int size, int column, int row) {
    scalar rest[MAX_SCALARS], *next = rest;
    for (int i = 0; i < size * size; i++) {
        if (i / size != column && i % size != row)
            *next++ = matrix[i];
    }
    return determinant(width, rest, size - 1);
}

static double determinant(int width, const scalar *matrix, int size) {
    if (size == 1)
        return matrix->f;
    double sum = 0;
    for (int row = 0; row < size; row++) {
        double minor = minor_of(width, matrix, size, 0, row), term = R(matrix[row].f * minor);
        sum = row == 0 ? term : R(row % 2 ? sum - term : sum + term);
    }
    return sum;
}

static double inverse(int width, const scalar *matrix, int size, int n) {
    int column = n / size, row = n % size;
    double minor = minor_of(width, matrix, size, row, column);
    double whole = determinant(width, matrix, size);
    return R(((column + row) % 2 ? -minor : minor) * R(1 / whole));
}

// The table

#define TO_BITS(width, value)             \
    _Generic((value), double              \
             : float_to_bits, long double \
             : float_to_bits, default     \
             : integer_to_bits)(width, value)

// `width` is that of the first result.
// NOLINTNEXTLINE(readability-function-size)
static uint64_t row_value(int row, int width, int result_width, const scalar *const operands[],
                          int n) {
    const scalar *x = operands[0], *y = operands[1], *z = operands[2];
    scalar a = *x, b = *y, c = *z, d = *operands[3];
    switch (row) { // NOLINTBEGIN(bugprone-branch-clone)
#define OPERATION(instruction, signature, hlsl, value) \
    case __LINE__:                                     \
        return TO_BITS(result_width, value);
#include "cases/operations.def"
#undef OPERATION
    default: return 0;
    } // NOLINTEND(bugprone-branch-clone)
}

void reference_operation(const operation *op, const uint64_t *operands, uint64_t *results) {
    scalar values[MAX_SCALARS], *next = values;
    const scalar *starts[MAX_OPERANDS] = {values, values, values, values};
    for (int i = 0; i < op->operand_count; i++) {
        value_type type = op->operands[i];
        starts[i] = next;
        for (int k = 0; k < scalar_count(type); k++, operands++)
            *next++ = (scalar){type.kind == KIND_FLOAT ? float_value(type.width, *operands) : 0,
                               *operands, sign_extended(*operands, type.width)};
    }
    for (int n = 0; n < op->result_scalars; n++) {
        value_type type = op->results[op->result_count > 1 ? n : 0];
        results[n] = row_value(op->row, op->results[0].width, type.width, starts, n);
    }
}
