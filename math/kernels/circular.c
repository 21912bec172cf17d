// sin, cos, tan and their inverses.
#include "math/coefficients.h"
#include "math/kernels/rounding.h"

// Error bounds, as ESTIMATING_KERNEL takes them.
enum { SINE_ERROR = 1024, TANGENT_ERROR = 2 * SINE_ERROR, ANGLE_ERROR = 512 };

// sin(x + pi * phase) is (-1)^k * sin(pi * r), where x/pi + phase = k + r and k is whole. These two
// reductions give (-1)^k * r, with 46 good bits however many cancel.

// x/pi - turns, for |x| <= NEAR_LIMIT.
#define NEAR_LIMIT 0x1p32f
ALWAYS_INLINE vf64 half_turns_past(vf64 x, vf64 turns) {
    const double *pieces = HAS_FUSED_MULTIPLY_ADD ? INVERSE_PI_FUSED : INVERSE_PI_UNFUSED;
    int count = HAS_FUSED_MULTIPLY_ADD ? COUNT_OF(INVERSE_PI_FUSED) : COUNT_OF(INVERSE_PI_UNFUSED);
    vf64 r = -turns;
    UNROLLED for (int n = 0; n < count; n++) {
        r = vf64_multiply_add(x, vf64_splat(pieces[n]), r);
    }
    return r;
}

ALWAYS_INLINE vf64 reduce_near(vf64 x, double phase) {
    vf64 inverse_pi = vf64_splat(INVERSE_PI_FUSED[0]);
    vf64 shifted = phase == 0
                       ? vf64_multiply_add(x, inverse_pi, vf64_splat(ROUNDING_SHIFT))
                       : vf64_multiply_add(x, inverse_pi, vf64_splat(phase)) + ROUNDING_SHIFT;
    vf64 r = half_turns_past(x, (shifted - ROUNDING_SHIFT) - phase);
    return (vf64)((vu64)r ^ ((vu64)shifted << DOUBLE_SIGN_BIT));
}

// For any x, a piece of 1/pi at a time. Whole turns leave each product, and half turns leave the
// sum, before they could push out a bit that matters.
static void reduce_far(vf64 r[GROUP_PARTS], const vf32 *floats, double phase) {
    const double even_from = 0x1p53;
    vf64 x[GROUP_PARTS];
    vu64 parity[GROUP_PARTS] = {0};
    group_widen(x, floats);
    EACH_PART (i)
        r[i] = vf64_splat(phase);
    for (size_t n = 0; n < COUNT_OF(INVERSE_PI_LONG); n++) {
        for (int i = 0; i < GROUP_PARTS; i++) {
            vf64 product = vf64_abs(x[i]) * INVERSE_PI_LONG[n];
            vf64 rest = product - vf64_select(product < even_from,
                                              (product + even_from) - even_from, product);
            vf64 shifted = (r[i] + rest) + ROUNDING_SHIFT;
            r[i] = (r[i] - (shifted - ROUNDING_SHIFT)) + rest;
            parity[i] ^= (vu64)shifted << DOUBLE_SIGN_BIT;
        }
    }
    EACH_PART (i)
        r[i] = vf64_times_sign((vf64)((vu64)r[i] ^ parity[i]), phase == 0 ? x[i] : vf64_splat(1));
}

ALWAYS_INLINE bool needs_far_reduction(group_operands group) {
    vi32 largest = (vi32)vf32_abs(group.x[0]), far = {0};
    EACH_VECTOR (i)
        largest = vi32_max(largest, (vi32)vf32_abs(group.x[i]));
    if (!UNLIKELY(mask_bits(largest > (vi32)vf32_splat(NEAR_LIMIT))))
        return false;
    EACH_VECTOR (i)
        far |= (vf32_abs(group.x[i]) > NEAR_LIMIT) & group.needed[i];
    return mask_bits(far) != 0;
}

// The phase is 0 or 1/2.
ALWAYS_INLINE void estimate_shifted_sine(vf64 out[GROUP_PARTS], group_operands group,
                                         double phase) {
    vf64 r[GROUP_PARTS];
    if (needs_far_reduction(group)) {
        vf64 in_memory[GROUP_PARTS];
        reduce_far(in_memory, group.x, phase);
        EACH_PART (i)
            r[i] = in_memory[i];
    } else {
        group_widen(r, group.x);
        EACH_PART (i)
            r[i] = reduce_near(r[i], phase);
    }
    GROUP_EVEN_POLYNOMIAL(out, r, SIN_PI_POLYNOMIAL);
    EACH_PART (i)
        out[i] *= r[i];
}

ALWAYS_INLINE void estimate_sin(vf64 out[GROUP_PARTS], group_operands group) {
    estimate_shifted_sine(out, group, 0);
}

ALWAYS_INLINE void estimate_cos(vf64 out[GROUP_PARTS], group_operands group) {
    estimate_shifted_sine(out, group, 0.5);
}

__attribute__((noinline)) static void
estimate_apart(vf64 sines[GROUP_PARTS], vf64 cosines[GROUP_PARTS], group_operands group) {
    estimate_sin(sines, group);
    estimate_cos(cosines, group);
}

// One reduction, to the nearest quarter turn, serves both, and leaves shorter polynomials. Each
// quarter turn swaps the two and negates the cosine.
static void estimate_pair(vf64 sines[GROUP_PARTS], vf64 cosines[GROUP_PARTS],
                          group_operands group) {
    if (needs_far_reduction(group)) {
        estimate_apart(sines, cosines, group);
        return;
    }
    vf64 r[GROUP_PARTS], shifted[GROUP_PARTS], ratio[GROUP_PARTS], cosine[GROUP_PARTS];
    group_widen(r, group.x);
    EACH_PART (i) {
        shifted[i] = vf64_multiply_add(r[i], vf64_splat(INVERSE_PI_FUSED[0]),
                                       vf64_splat(ROUNDING_SHIFT / 2));
        r[i] = half_turns_past(r[i], shifted[i] - ROUNDING_SHIFT / 2);
    }
    GROUP_EVEN_POLYNOMIAL(cosine, r, COS_PI_POLYNOMIAL);
    GROUP_EVEN_POLYNOMIAL(ratio, r, SHORT_SIN_PI_POLYNOMIAL);
    EACH_PART (i) {
        vu64 is_odd = (vu64)shifted[i] << DOUBLE_SIGN_BIT;
        vf64 is_behind = (vf64)((vu64)shifted[i] << (DOUBLE_SIGN_BIT - 1));
        vf64 s = vf64_times_sign(ratio[i] * r[i], is_behind),
             c = vf64_times_sign(cosine[i], is_behind);
        sines[i] = vf64_select((vi64)is_odd < 0, c, s);
        cosines[i] = vf64_select((vi64)is_odd < 0, -s, c);
    }
}

ALWAYS_INLINE void estimate_tan(vf64 out[GROUP_PARTS], group_operands group) {
    vf64 cosine[GROUP_PARTS];
    estimate_pair(out, cosine, group);
    EACH_PART (i)
        out[i] /= cosine[i];
}

void KERNEL_NAME(math_sin_and_cos)(lanes *sines, lanes *cosines, const lanes *x,
                                   const lanes *needed) {
    for (int first = 0; first < BATCH_VECTORS; first += GROUP_VECTORS) {
        group_operands group = {VF32(sines) + first, VF32(x) + first, VF32(x) + first,
                                VI32(needed) + first};
        vf64 estimates[2][GROUP_PARTS];
        estimate_pair(estimates[0], estimates[1], group);
        round_group(MATH_SIN, group, estimates[0], SINE_ERROR);
        group.out = VF32(cosines) + first;
        round_group(MATH_COS, group, estimates[1], SINE_ERROR);
    }
}

UNARY_KERNEL(sin, MATH_SIN, SINE_ERROR)
UNARY_KERNEL(cos, MATH_COS, SINE_ERROR)
UNARY_KERNEL(tan, MATH_TAN, TANGENT_ERROR)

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

ALWAYS_INLINE void estimate_asin(vf64 out[GROUP_PARTS], group_operands group) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    find_legs(rise, run, group.x);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_acos(vf64 out[GROUP_PARTS], group_operands group) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    find_legs(run, rise, group.x);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_atan2(vf64 out[GROUP_PARTS], group_operands group) {
    vf64 rise[GROUP_PARTS], run[GROUP_PARTS];
    group_widen(rise, group.x);
    group_widen(run, group.y);
    estimate_angle(out, rise, run);
}

ALWAYS_INLINE void estimate_atan(vf64 out[GROUP_PARTS], group_operands group) {
    vf32 ones[GROUP_VECTORS];
    EACH_VECTOR (i)
        ones[i] = vf32_splat(1);
    group.y = ones;
    estimate_atan2(out, group);
}

UNARY_KERNEL(asin, MATH_ASIN, ANGLE_ERROR)
UNARY_KERNEL(acos, MATH_ACOS, ANGLE_ERROR)
UNARY_KERNEL(atan, MATH_ATAN, ANGLE_ERROR)
ESTIMATING_KERNEL(KERNEL_NAME(math_atan2), MATH_ATAN2, estimate_atan2, y, ANGLE_ERROR)
