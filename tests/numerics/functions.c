// The correctly rounded functions: their values through the whole path, and their kernels'
// promises to the interpreter. long/math_sweep.c tries every operand.
#include "reference/functions.h"
#include "cases/function_samples.h"
#include "cases/kernels.h"
#include "fixture.h"
#include "math/power_tables.h"
#include "math/precise.h"

NUMERICS_TEST(functions, samples_and_hard_cases) {
    enum { BATCHES = 1024 };
    for (math_function function = 0; function < MATH_FUNCTION_COUNT; function++) {
        cr_assert(reference_has_function(function), "%s", math_function_name(function));
        arena scratch = {f->memory.on_failure};
        trial test = function_trial(&scratch, &f->operations, function, BATCHES);
        expect_trial(f, &test, trial_as_spirv, 0, f->devices.optimised_count);
        arena_free(&scratch);
    }
}

static void expect_value(math_function function, const char *path, float x, float y, float got,
                         float want) {
    if (canonical_bits(got) != canonical_bits(want))
        cr_expect_fail("%s: %s(%a, %a) is %a, not %a", path, math_function_name(function), x, y,
                       got, want);
}

// Few lanes reach the slow path by themselves, so it is also called directly. MPFR alone is the
// reference here, which checks the quicker one too.
Test(functions, slow_path_agrees_with_mpfr) {
    enum { BATCHES = 64 };
    random_source source = {1};
    for (math_function function = 0; function < MATH_FUNCTION_COUNT; function++) {
        for (int i = 0; i < BATCHES * BATCH_LANES; i++) {
            static lanes xs, ys;
            if (i % BATCH_LANES == 0)
                sample_function_operands(&source, function, &xs, &ys);
            float x = xs.f32[i % BATCH_LANES], y = ys.f32[i % BATCH_LANES];
            float want = reference_function(function, x, y);
            expect_value(function, "screened", x, y,
                         reference_function_screened(function, x, y, &(int){0}), want);
            if (!isnormal(x) || (y != 0 && !isnormal(y)) || isnan(want))
                continue;
            float_mode previous = float_mode_swap(FLOAT_MODE_FLUSH);
            float got = math_precise(function, x, y);
            float_mode_swap(previous);
            expect_value(function, "slow path", x, y, got, want);
        }
    }
}

static void expect_batch(math_function function, const lanes *x, const lanes *y) {
    lanes want;
    for (int lane = 0; lane < BATCH_LANES; lane++)
        want.f32[lane] =
            reference_function_screened(function, x->f32[lane], y->f32[lane], &(int){0});
    for (isa set = 0; set < ISA_COUNT && isa_available(set); set++) {
        lanes got;
        run_kernel(set, function, &got, x, y);
        for (int lane = 0; lane < BATCH_LANES; lane++)
            expect_value(function, isa_name(set), x->f32[lane], y->f32[lane], got.f32[lane],
                         want.f32[lane]);
    }
}

// (n^root)^(power/root), for every n whose power has at most 26 bits: exact results, exact ties,
// and near misses.
Test(functions, exact_powers_and_ties) {
    for (int root = 1; root <= 8; root *= 2) {
        for (int power = 2; power <= 16; power++) {
            lanes x, y;
            for (int n = 1; pow(n, power) < 0x1p26 && pow(n, root) < 0x1p24; n += BATCH_LANES) {
                for (int lane = 0; lane < BATCH_LANES; lane++) {
                    x.f32[lane] = (float)ldexp(pow(n + lane, root), -root * (lane % 7));
                    y.f32[lane] = (float)power / (float)root;
                }
                expect_batch(MATH_POW, &x, &y);
                y.f32[BATCH_LANES - 1] = 0; // no longer one whole exponent
                expect_batch(MATH_POW, &x, &y);
            }
        }
    }
}

Test(functions, sine_and_cosine_together_are_as_apart) {
    enum { ROUNDS = 3000 };
    random_source source = {3};
    lanes x, y, all, apart[2], together[2];
    memset(&all, 0xFF, sizeof all);
    for (int round = 0; round < ROUNDS; round++) {
        isa set = random_below(&source, isa_best() + 1);
        sample_function_operands(&source, MATH_SIN, &x, &y);
        for (int lane = 0; round % 2 && lane < BATCH_LANES; lane++)
            x.f32[lane] = fmodf(x.f32[lane], 0x1p32f); // which the shared reduction takes
        run_kernel(set, MATH_SIN, &apart[0], &x, &x);
        run_kernel(set, MATH_COS, &apart[1], &x, &x);
        float_mode previous = float_mode_swap(FLOAT_MODE_FLUSH);
        math_kernels_for(set)->sin_and_cos(&together[0], &together[1], &x, &all);
        float_mode_swap(previous);
        for (int i = 0; i < 2 * BATCH_LANES; i++)
            expect_value(i % 2 ? MATH_COS : MATH_SIN, isa_name(set), x.f32[i / 2], 0,
                         together[i % 2].f32[i / 2], apart[i % 2].f32[i / 2]);
    }
}

// Each exponent is used until it has a table, and there are more of them than tables. Most batches
// hold only bases that a table lists.
Test(functions, powers_are_the_same_from_tables) {
    enum { ROUNDS = 12000 };
    static const float exponents[] = {1 / 2.2f, 1 / 2.4f, 0.5f, 0x1.fffffep-1f,
                                      0x1p-20f, 2.2f,     1.5f, 0x1.7ffffep1f};
    static const float unlisted[] = {0, -0.0f, -1, 0x1p-140f, 0x1p-17f, 4, INFINITY, NAN};
    static power_tables tables;
    random_source source = {4};
    lanes x, y, all, got, want;
    memset(&all, 0xFF, sizeof all);
    isa set = MIN(isa_best(), ISA_AVX2);
    if (!math_kernels_for(set)->pow_by_tables)
        cr_skip_test("only AVX2 has tables");
    for (size_t round = 0; round < ROUNDS * COUNT_OF(exponents); round++) {
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            x.u32[lane] = float_bits(0x1p-16f) + random_below(&source, POWER_BINADES << 23);
            y.f32[lane] = exponents[round / ROUNDS];
        }
        if (round % 4 == 0)
            x.f32[round / 4 % 61] = unlisted[round / 4 % COUNT_OF(unlisted)];
        run_kernel(set, MATH_POW, &want, &x, &y);
        float_mode previous = float_mode_swap(FLOAT_MODE_FLUSH);
        math_kernels_for(set)->pow_by_tables(&got, &x, &y, &all, &tables);
        float_mode_swap(previous);
        for (int lane = 0; lane < BATCH_LANES; lane++)
            if (got.u32[lane] != want.u32[lane])
                expect_value(MATH_POW, "table", x.f32[lane], y.f32[lane], got.f32[lane],
                             want.f32[lane]);
    }
}

// Whatever the other lanes hold, and whichever register receives the result.
Test(functions, needed_lanes_are_right_in_place_among_garbage) {
    enum { ROUNDS = 400 };
    random_source source = {2};
    for (int round = 0; round < ROUNDS * MATH_FUNCTION_COUNT; round++) {
        math_function function = round % MATH_FUNCTION_COUNT;
        isa set = random_below(&source, isa_best() + 1);
        lanes operands[2], needed, want;
        sample_function_operands(&source, function, &operands[0], &operands[1]);
        run_kernel(set, function, &want, &operands[0], &operands[1]);
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            needed.i32[lane] = -random_chance(&source, 70);
            if (!needed.i32[lane])
                operands[0].u32[lane] =
                    (uint32_t)random_value(&source, scalar_type(KIND_FLOAT, 32));
        }
        lanes x = operands[0], y = operands[1];
        lanes *out = &operands[random_below(&source, math_operand_count(function))];
        run_masked_kernel(set, function, out, &operands[0], &operands[1], &needed);
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            if (needed.i32[lane])
                expect_value(function, isa_name(set), x.f32[lane], y.f32[lane], out->f32[lane],
                             want.f32[lane]);
        }
    }
}

// The kernel starts from the processor's own estimate, so each processor has its own hard cases.
// Every other operand is one of these times a power of four.
Test(functions, every_significand_of_inversesqrt) {
    for (uint32_t first = float_bits(1); first < float_bits(4); first += BATCH_LANES) {
        lanes x, got, want;
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            x.u32[lane] = first + lane;
            want.f32[lane] = (float)(1 / sqrt(x.f32[lane]));
        }
        for (isa set = ISA_AVX2; set < ISA_COUNT && isa_available(set); set++) {
            run_kernel(set, MATH_INVERSESQRT, &got, &x, &x);
            if (memcmp(got.u32, want.u32, sizeof got) != 0)
                cr_assert_fail("%s is wrong in the batch from %a", isa_name(set), x.f32[0]);
        }
    }
}
