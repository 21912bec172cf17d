// Seeded operands for the correctly rounded functions. Uniformly random bits mostly give 0, 1 or
// infinity, so most distributions here aim at the results in between, or at a kernel's seams.
#include "cases/function_samples.h"

#include <math.h>
#include <strings.h>

static float any_bits(random_source *source) {
    return float_from_bits((uint32_t)random_bits(source));
}

static float with_exponent(random_source *source, int lowest, int highest) {
    int exponent = lowest + (int)random_below(source, highest - lowest + 1);
    return ldexpf((float)random_between(source, 1, 2), exponent);
}

static float with_any_sign(random_source *source, float value) {
    return random_chance(source, 50) ? -value : value;
}

static float nudged(random_source *source, float value, unsigned reach) {
    uint32_t step = random_below(source, 2 * reach + 1) - reach;
    return float_from_bits(float_bits(value) + step);
}

static float sample_unary(random_source *source, unsigned style) {
    static const float seams[] = {
        0x1p-126f,  0.41421357f, 0.5f,       0.70710677f, 1,   1.4142135f, 2.4142137f,
        87.336545f, 88.72284f,   89.415985f, 126,         128, 0x1p32f,
    };
    switch (style % 5) {
    case 0: return any_bits(source);
    case 1: return (float)random_between(source, -1, 1);
    case 2: return with_any_sign(source, with_exponent(source, -14, 7));
    case 3: return (float)(M_PI_2 * rintf(with_exponent(source, 0, 36)));
    default: {
        float seam = seams[random_below(source, COUNT_OF(seams))];
        return with_any_sign(source, nudged(source, seam, 8));
    }
    }
}

// A small whole number times a power of two, whose powers are often exact or midpoints.
static float few_bits(random_source *source) {
    unsigned bits = 1 + random_below(source, 13);
    unsigned whole = 1 + random_below(source, 1u << bits);
    return ldexpf((float)whole, (int)random_below(source, 20) - 16);
}

// The exponent that takes x to about 2^result_exponent.
static float exponent_for(float x, double result_exponent) {
    int exponent;
    double m = frexp(x * M_SQRT2, &exponent) * M_SQRT2, s = (m - 1) / (m + 1), sum = 0;
    for (int n = 11; n > 0; n -= 2) // not log2(), whose last bit differs between machines
        sum = sum * s * s + 1.0 / n;
    return (float)(result_exponent / (exponent - 1 + 2 * M_LOG2E * s * sum));
}

static void sample_power(random_source *source, unsigned style, float *x, float *y) {
    static const float usual[] = {2.2f, 1 / 2.2f, 2.4f, 1 / 2.4f, 0.5f, 1.5f, -1, -2, 257, 1000};
    unsigned choice = style / 8;
    switch (style % 8) {
    case 0: *x = any_bits(source), *y = any_bits(source); break;
    case 1: *x = (float)random_between(source, 0, 2), *y = usual[choice % COUNT_OF(usual)]; break;
    case 2: *x = (float)random_between(source, -0.1, 1.5), *y = (float)(1 + choice % 256); break;
    case 3: *x = few_bits(source), *y = (float)(1 + choice % 8); break;
    case 4: *x = few_bits(source), *y = (float)random_below(source, 33) / 4 - 2; break;
    case 5:
        *x = with_exponent(source, -126, 127);
        *y = exponent_for(*x, random_between(source, -130, 130));
        break;
    case 6:
        *x = nudged(source, 1, 1u << (choice % 24));
        *y = exponent_for(*x, random_between(source, -130, 130));
        break;
    default: // at the edges of flushing and of overflow
        *x = with_exponent(source, -4, 4);
        *y = exponent_for(*x, choice % 2 ? -126 : 128);
    }
}

static void sample_angle(random_source *source, unsigned style, float *rise, float *run) {
    *rise = sample_unary(source, style / 4);
    switch (style % 4) {
    case 0: *run = sample_unary(source, style / 4); break;
    case 1: *run = with_any_sign(source, *rise * with_exponent(source, -28, 28)); break;
    case 2: *run = *rise / sample_unary(source, 4); break;
    default: *rise = few_bits(source), *run = with_any_sign(source, few_bits(source));
    }
}

void sample_function_operands(random_source *source, math_function function, lanes *x, lanes *y) {
    unsigned style = random_below(source, UINT32_MAX);
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        if (function == MATH_POW)
            sample_power(source, style, &x->f32[lane], &y->f32[lane]);
        else if (function == MATH_ATAN2)
            sample_angle(source, style, &x->f32[lane], &y->f32[lane]);
        else
            x->f32[lane] = sample_unary(source, style), y->f32[lane] = 0;
    }
}

static const struct hard_case {
    const char *function;
    float operands[2];
} hard_cases[] = {
#define HARD_CASE(name, x, y) {#name, {x, y}},
#include "cases/hard_cases.def"
#undef HARD_CASE
};

static const operation *operation_of(arena *memory, const operation_list *operations,
                                     math_function function) {
    const char *start = arena_format(memory, "GLSL(%s) H", math_function_name(function));
    FOR_EACH (op, *operations) {
        if (strncasecmp(op->name, start, strlen(start)) == 0 && op->operands[0].width == 32)
            return op;
    }
    fail(memory->on_failure, SHALE_INVALID, "%s has no row in operations.def",
         math_function_name(function));
}

trial function_trial(arena *memory, const operation_list *operations, math_function function,
                     unsigned batches) {
    ARRAY(uint64_t) table = {0};
    unsigned operand_count = math_operand_count(function);
    // Whole batches come first, since those that share an exponent have a kernel of their own.
    random_source source = {function};
    for (unsigned batch = 0; batch < batches; batch++) {
        lanes operands[2];
        sample_function_operands(&source, function, &operands[0], &operands[1]);
        for (unsigned i = 0; i < BATCH_LANES * operand_count; i++)
            PUSH(memory, table, operands[i % operand_count].u32[i / operand_count]);
    }
    for (const struct hard_case *hard = hard_cases; hard < hard_cases + COUNT_OF(hard_cases);
         hard++) {
        if (strcmp(hard->function, math_function_name(function)) != 0)
            continue;
        for (unsigned i = 0; i < 2 * operand_count; i++) { // and again with x negated
            float value = hard->operands[i % operand_count];
            PUSH(memory, table, float_bits(i == operand_count ? -value : value));
        }
    }
    return trial_of_table(memory, operation_of(memory, operations, function), table.items,
                          (uint32_t)(table.count / operand_count));
}
