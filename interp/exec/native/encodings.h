// The sequences of instructions that the last columns of ops.def and wide_ops.def name. Unless it
// says otherwise, each follows the function in ir/operations.h or math/kernels/wide_operations.h
// that has the same job.
#pragma once

#include "interp/exec/native/terms.h"
#include "math/divisor.h"

static inline term inverse(term x) {
    return xorps(x, bits(UINT32_MAX));
}

static inline term choice(term mask, term yes, term no) {
    bool is_else_zero = no.graph && node_of(no)->kind == FLOW_CONSTANT && node_of(no)->bits == 0;
    return is_else_zero ? andps(mask, yes) : blendvps(no, yes, mask);
}

static inline term if_nan(term x, term instead) {
    return node_of(x)->kind == FLOW_CONSTANT && (node_of(x)->bits & INT32_MAX) <= 0x7F800000
               ? x
               : choice(cmpps(x, x, UNORDERED), instead, x);
}

static inline term minimum(term a, term b) {
    b = if_nan(b, a);
    return orps(minps(a, b), andps(cmpps(a, b, EQUAL), andps(a, bits(INT32_MIN))));
}

static inline term maximum(term a, term b) {
    b = if_nan(b, a);
    return andnps(andps(cmpps(a, b, EQUAL), andnps(a, bits(INT32_MIN))), maxps(a, b));
}

static inline term saturated(term x) {
    return minps(maxps(x, number(0)), number(1));
}

static inline term smoothed(term x) {
    term t = saturated(x);
    return mulps(mulps(t, t), subps(number(3), addps(t, t)));
}

static inline term to_int(term x) {
    return andnps(cmpps(x, x, UNORDERED),
                  xorps(cvttps2dq(x), cmpps(number(0x1p31f), x, LESS_OR_EQUAL)));
}

static inline term to_uint(term x) {
    x = maxps(x, number(0));
    term high = xorps(cvttps2dq(subps(x, number(0x1p31f))), bits(INT32_MIN));
    return orps(choice(cmpps(x, number(0x1p31f), LESS), cvttps2dq(x), high),
                cmpps(number(0x1p32f), x, LESS_OR_EQUAL));
}

// Only the sum rounds.
static inline term from_uint(term x) {
    term high = mulps(cvtdq2ps(psrld(x, 16)), number(0x1p16f));
    return addps(high, cvtdq2ps(andps(x, bits(UINT16_MAX))));
}

static inline term canonical(term x) {
    return if_nan(x, bits(CANONICAL_NAN));
}

static inline term to_half(term x) {
    return cvtph2ps(cvtps2ph(x, TO_NEAREST));
}

// The quotient y is within two units of the last place, and the true value is about y + y e / 2,
// where e = 1 - x y^2. With a little less than a half, that rounds correctly for every significand,
// as a test shows. For zero, infinity or a negative number y is the result, and any positive e
// keeps it.
static inline term inverse_root(term x) {
    term y = divps(number(1), sqrtps(x)), root = mulps(x, y);
    term e = fmadd231ps(fnmadd231ps(x, y, root), y, fnmadd231ps(root, y, number(1)));
    return fmadd231ps(mulps(y, number(0x1.fffffep-2f)), minps(e, number(1)), y);
}

static inline term quad_difference(term x, term mask, uint8_t to, uint8_t from) {
    return andps(subps(permilps(x, to), permilps(x, from)),
                 andps(permilps(mask, to), permilps(mask, from)));
}

static inline term shifted(term x, term count, term by_constant(term, uint8_t),
                           term by_lane(term, term)) {
    return node_of(count)->kind == FLOW_CONSTANT ? by_constant(x, node_of(count)->bits & 31)
                                                 : by_lane(x, pand(count, bits(31)));
}

static inline term bit_count(term x) {
    x = psubd(x, pand(psrld(x, 1), bits(0x55555555)));
    x = paddd(pand(x, bits(0x33333333)), pand(psrld(x, 2), bits(0x33333333)));
    return psrld(pmulld(pand(paddd(x, psrld(x, 4)), bits(0x0F0F0F0F)), bits(0x01010101)), 24);
}

static inline term unsigned_at_most(term a, term b) {
    return pcmpeqd(pminud(a, b), a);
}

// In the places of the even ones too.
static inline term odd_words(term x) {
    bool is_same =
        node_of(x)->kind == FLOW_CONSTANT && node_of(x)->bits >> 32 == (uint32_t)node_of(x)->bits;
    return is_same ? x : permilps(x, ODD_WORDS_TWICE);
}

static inline term upper_product(term a, term b) {
    term odd = pmuludq(odd_words(a), odd_words(b));
    return permilps(shufps(pmuludq(a, b), odd, ODD_WORDS), MIDDLE_SWAPPED);
}

static inline term top_bit(term x) {
    term rounded = from_uint(andnps(psrld(x, 1), x));
    return pmaxsd(psubd(psrld(rounded, 23), bits(127)), bits(UINT32_MAX));
}

static inline term quotient_by_constant(term a, uint32_t divisor) {
    reciprocal by = reciprocal_of(divisor, 32);
    term factor = {a.graph, node_number(a.graph, bits(by.factor))}, high = upper_product(a, factor);
    if (by.lacks_top_bit)
        high = paddd(high, psrld(psubd(a, high), 1));
    return psrld(high, by.shift);
}

// 2^52 + the low word.
static inline term shifted_low_word(term x) {
    return orps(andps(x, long_bits(UINT32_MAX)), long_number(0x1p52));
}

static inline term quotient_of_low_words(term a, term b) {
    term dividend = subpd(shifted_low_word(a), long_number(0x1p52 - 0.5));
    term inverse_divisor = divpd(long_number(1), subpd(shifted_low_word(b), long_number(0x1p52)));
    return addpd(subpd(mulpd(dividend, inverse_divisor), long_number(0.5)), long_number(0x1.8p52));
}

static inline term with_sign(term x, term sign) {
    return psubd(xorps(x, sign), sign);
}

// 0 unless it is a constant that a product can stand for.
static inline uint32_t constant_divisor(term b, bool is_signed) {
    uint32_t divisor = node_of(b)->kind == FLOW_CONSTANT ? (uint32_t)node_of(b)->bits : 0;
    return divisor >= 2 && !(is_signed && divisor > INT32_MAX) ? divisor : 0;
}

static inline term unless_by_zero(term result, term b, bool is_signed) {
    return constant_divisor(b, is_signed) ? result : orps(result, pcmpeqd(b, bits(0)));
}

static inline term quotient(term a, term b, bool is_signed) {
    uint32_t divisor = constant_divisor(b, is_signed);
    term sign = psrad(a, 31), size = is_signed ? with_sign(a, sign) : a;
    if (divisor) {
        size = quotient_by_constant(size, divisor);
    } else {
        term b_sign = psrad(b, 31), by = is_signed ? with_sign(b, b_sign) : b;
        term odd = quotient_of_low_words(odd_words(size), odd_words(by));
        size = permilps(shufps(quotient_of_low_words(size, by), odd, EVEN_WORDS), MIDDLE_SWAPPED);
        sign = xorps(sign, b_sign);
    }
    return unless_by_zero(is_signed ? with_sign(size, sign) : size, b, is_signed);
}

static inline term remainder_of(term a, term b, bool is_signed) {
    return unless_by_zero(psubd(a, pmulld(quotient(a, b, is_signed), b)), b, is_signed);
}

static inline term repaired(term x) {
    return choice(cmppd(x, x, UNORDERED), long_bits(0x7FF8000000000000u), x);
}

static inline term opposite(term x) {
    return xorps(unrepaired(x), long_bits(INT64_MIN));
}

static inline term magnitude(term x) {
    return andps(unrepaired(x), long_bits(INT64_MAX));
}

// A constant other than zero or NaN needs no care for either.
static inline bool is_plain_double(term x) {
    uint64_t size = node_of(x)->bits & INT64_MAX;
    return node_of(x)->kind == FLOW_CONSTANT && size > 0 && size <= 0x7FF0000000000000u;
}

// Of two zeros, the instructions give the second.
static inline term extreme_double(term a, term b, bool is_greatest) {
    term (*extreme)(term, term) = is_greatest ? maxpd : minpd;
    if (is_plain_double(a) || is_plain_double(b))
        return is_plain_double(b) ? extreme(a, b) : extreme(b, a);
    a = unrepaired(a);
    term found = choice(cmppd(b, b, UNORDERED), a, extreme(a, b));
    return is_greatest ? andps(found, orps(cmppd(a, b, UNEQUAL), a))
                       : orps(found, andps(cmppd(a, b, EQUAL), a));
}

static inline bool has_no_high_word(term x) {
    bool is_joined = is_made_by(x, X86_unpcklps, 0) || is_made_by(x, X86_unpckhps, 0);
    return is_joined && node_of(operand_of(x, 1))->kind == FLOW_CONSTANT &&
           node_of(operand_of(x, 1))->bits == 0;
}

static inline term from_long(term x, bool is_signed) {
    if (has_no_high_word(x))
        return subpd(por(x, long_number(0x1p52)), long_number(0x1p52));
    uint64_t bias = (uint64_t)is_signed << 31;
    term high =
        xorps(andps(odd_words(x), long_bits(UINT32_MAX)), long_bits(double_bits(0x1p84) | bias));
    return addpd(subpd(high, long_number(0x1p84 + 0x1p52 + (double)bias * 0x1p32)),
                 shifted_low_word(x));
}

static inline term float_from_long(term x, bool is_signed) {
    term top = psrld(is_signed ? paddd(odd_words(x), bits(1 << 19)) : odd_words(x), 20);
    term dropped = andnps(pcmpeqd(top, bits(0)), long_bits(0x7FF));
    term exact = andnps(dropped, orps(x, paddd(andps(x, dropped), dropped)));
    return pmovzxdq(cvtpd2ps(from_long(exact, is_signed)));
}

static inline term to_word(term x, double lowest, double highest) {
    term whole = roundpd(minpd(maxpd(x, long_number(lowest)), long_number(highest)), TO_ZERO);
    return andnps(cmppd(x, x, UNORDERED),
                  andps(addpd(whole, long_number(0x1.8p52)), long_bits(UINT32_MAX)));
}

static inline term to_long(term x, double lowest, double beyond) {
    x = andnps(cmppd(x, x, UNORDERED), unrepaired(x));
    term whole = roundpd(minpd(maxpd(x, long_number(lowest)), long_number(beyond)), TO_ZERO);
    term high = roundpd(mulpd(whole, long_number(0x1p-32)), DOWN);
    term low = addpd(fmadd231pd(high, long_number(-0x1p32), whole), long_number(0x1.8p52));
    term words = shufps(low, addpd(high, long_number(0x1.8p52)), EVEN_WORDS);
    return pxor(permilps(words, MIDDLE_SWAPPED), cmppd(long_number(beyond), x, LESS_OR_EQUAL));
}

static inline term flushed(term x) {
    return andnps(psrld(pcmpeqd(andps(x, bits(0x7F800000)), bits(0)), 1), x);
}

// The floats are flushed before they are spread out, once for both halves of the lanes.
static inline term widened(term x) {
    if (!has_no_high_word(x))
        return cvtps2pd(pmovqd(flushed(x)));
    term floats = flushed(operand_of(x, 0));
    return cvtps2pd(pmovqd(apply(node_of(x)->instruction, (term[3]){floats, floats}, 0)));
}

static inline term to_float(term x) {
    term is_tiny = cmppd(magnitude(x), long_number(0x1.ffffffp-127), LESS);
    return canonical(pmovzxdq(cvtpd2ps(andnps(magnitude(is_tiny), unrepaired(x)))));
}
