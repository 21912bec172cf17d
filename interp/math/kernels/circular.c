// sin, cos, tan and their inverses.
#include "interp/math/coefficients.h"
#include "interp/math/kernels/rounding.h"

// Error bounds, as in estimate_bounds.
enum { SINE_ERROR = 1024, TANGENT_ERROR = 2 * SINE_ERROR, ANGLE_ERROR = 512 };

// Beyond this, taking away whole turns needs more of 1/pi than the kernels carry.
#define SINE_REACH 0x1p32f

// x/pi - whole. Up to SINE_REACH it keeps 46 bits, however many cancel.
ALWAYS_INLINE vf64 half_turns_past(vf64 x, vf64 whole) {
    const double *pieces = HAS_FUSED_MULTIPLY_ADD ? INVERSE_PI_FUSED : INVERSE_PI_UNFUSED;
    int count = HAS_FUSED_MULTIPLY_ADD ? COUNT_OF(INVERSE_PI_FUSED) : COUNT_OF(INVERSE_PI_UNFUSED);
    vf64 rest = -whole;
    UNROLLED for (int n = 0; n < count; n++) {
        rest = vf64_multiply_add(x, vf64_splat(pieces[n]), rest);
    }
    return rest;
}

// sin(x + pi * phase) = (-1)^k * sin(pi * r), where x/pi + phase = k + r and k is whole.
ALWAYS_INLINE void estimate_shifted_sine(vf64 out[GROUP_PARTS], const vf32 *x, double phase) {
    const vf64 inverse_pi = vf64_splat(INVERSE_PI_FUSED[0]);
    vf64 r[GROUP_PARTS];
    group_widen(r, x);
    EACH_PART (i) {
        vf64 shifted =
            phase == 0 ? vf64_multiply_add(r[i], inverse_pi, vf64_splat(ROUNDING_SHIFT))
                       : vf64_multiply_add(r[i], inverse_pi, vf64_splat(phase)) + ROUNDING_SHIFT;
        vf64 rest = half_turns_past(r[i], (shifted - ROUNDING_SHIFT) - phase);
        r[i] = (vf64)((vu64)rest ^ ((vu64)shifted << DOUBLE_SIGN_BIT));
    }
    GROUP_EVEN_POLYNOMIAL(out, r, SIN_PI_POLYNOMIAL);
    EACH_PART (i)
        out[i] *= r[i];
}

ALWAYS_INLINE void estimate_sin(vf64 out[GROUP_PARTS], const vf32 *x) {
    estimate_shifted_sine(out, x, 0);
}

ALWAYS_INLINE void estimate_cos(vf64 out[GROUP_PARTS], const vf32 *x) {
    estimate_shifted_sine(out, x, 0.5);
}

static void estimate_tan(vf64 out[GROUP_PARTS], const vf32 *x) {
    vf64 cosine[GROUP_PARTS];
    estimate_sin(out, x);
    estimate_cos(cosine, x);
    EACH_PART (i)
        out[i] /= cosine[i];
}

UNARY_KERNEL(sin, MATH_SIN, SINE_ERROR, SINE_REACH)
UNARY_KERNEL(cos, MATH_COS, SINE_ERROR, SINE_REACH)
UNARY_KERNEL(tan, MATH_TAN, TANGENT_ERROR, SINE_REACH)

// atan2(rise, run). The point is turned back by 0, 1 or 2 eighths of a turn, to lie within a
// sixteenth of the axis. Numbers far outside the range of floats stand in for infinity and for a
// run of zero, which gives the special values without dividing 0 by 0 or inf by inf.
static void estimate_angle(vf64 out[GROUP_PARTS], const vf64 rise[GROUP_PARTS],
                           const vf64 run[GROUP_PARTS]) {
    const double huge = 0x1p400, tiny = 0x1p-400, tan_sixteenth = M_SQRT2 - 1;
    vf64 slope[GROUP_PARTS], turned[GROUP_PARTS], ratio[GROUP_PARTS];
    EACH_PART (i) {
        vf64 up = vf64_clamp(vf64_abs(rise[i]), 0, huge);
        vf64 across = vf64_clamp(vf64_abs(run[i]), tiny, huge);
        vi64 is_flat = up <= tan_sixteenth * across, is_steep = across <= tan_sixteenth * up;
        slope[i] = vf64_select(is_flat, up, vf64_select(is_steep, -across, up - across)) /
                   vf64_select(is_flat, across, vf64_select(is_steep, up, up + across));
        turned[i] = vf64_select(is_steep, vf64_splat(PI.high / 2),
                                vf64_select(is_flat, vf64_splat(0), vf64_splat(PI.high / 4)));
    }
    GROUP_EVEN_POLYNOMIAL(ratio, slope, ATAN_POLYNOMIAL);
    EACH_PART (i) {
        vf64 angle = vf64_multiply_add(ratio[i], slope[i], turned[i]);
        vi64 is_behind = vf64_times_sign(vf64_splat(1), run[i]) < 0;
        out[i] = vf64_times_sign(vf64_select(is_behind, PI.high - angle, angle), rise[i]);
    }
}

// A right triangle whose hypotenuse is 1: one leg is x, and the other is NaN if |x| > 1.
ALWAYS_INLINE void find_legs(vf64 leg[GROUP_PARTS], vf64 other[GROUP_PARTS], const vf32 *x) {
    group_widen(leg, x);
    EACH_PART (i)
        other[i] = vf64_sqrt(1 - leg[i] * leg[i]);
}

ALWAYS_INLINE void estimate_asin(vf64 out[GROUP_PARTS], const vf32 *x) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    find_legs(rise, run, x);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_acos(vf64 out[GROUP_PARTS], const vf32 *x) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    find_legs(run, rise, x);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_atan2(vf64 out[GROUP_PARTS], const vf32 *x, const vf32 *y) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    group_widen(rise, x);
    group_widen(run, y);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_atan(vf64 out[GROUP_PARTS], const vf32 *x) {
    vf32 ones[GROUP_VECTORS];
    EACH_VECTOR (i)
        ones[i] = vf32_splat(1);
    estimate_atan2(out, x, ones);
}

UNARY_KERNEL(asin, MATH_ASIN, ANGLE_ERROR)
UNARY_KERNEL(acos, MATH_ACOS, ANGLE_ERROR)
UNARY_KERNEL(atan, MATH_ATAN, ANGLE_ERROR)
BINARY_KERNEL(KERNEL_NAME(math_atan2), estimate_atan2, MATH_ATAN2, ANGLE_ERROR)
