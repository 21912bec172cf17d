// math_sweep [FUNCTION...]: compares the kernels of every instruction set with the reference, on
// all 2^32 operands of a unary function and on 2^28 samples of a binary one.
//
// It also prints the operands that came nearest to a midpoint, as rows for hard_cases.def.
#include "base/pool.h"
#include "cases/function_samples.h"
#include "cases/kernels.h"
#include "reference/functions.h"

#include <pthread.h>
#include <stdio.h>

enum { BATCHES_PER_TASK = 1 << 14, LANES_PER_TASK = BATCHES_PER_TASK * BATCH_LANES };
enum { UNARY_TASKS = (1u << 31) / LANES_PER_TASK, BINARY_TASKS = (1 << 28) / LANES_PER_TASK };
enum { HARD_CASES_KEPT = 12, MISTAKES_SHOWN = 10 };

typedef struct hard_case {
    float x, y;
    int closeness;
} hard_case;

typedef struct sweep {
    math_function function;
    pthread_mutex_t lock; // for the rest
    uint64_t checked, wrong, ties;
    hard_case hardest[HARD_CASES_KEPT]; // in descending order
} sweep;

static void note_close_call(sweep *run, hard_case found) {
    pthread_mutex_lock(&run->lock);
    run->ties += found.closeness == CLOSENESS_OF_TIE;
    for (int i = 0; i < HARD_CASES_KEPT && found.closeness != CLOSENESS_OF_TIE; i++) {
        hard_case kept = run->hardest[i];
        if (found.x == kept.x && found.y == kept.y)
            break;
        if (found.closeness > kept.closeness) {
            run->hardest[i] = found;
            found = kept;
        }
    }
    pthread_mutex_unlock(&run->lock);
}

static void find_expected(sweep *run, lanes *want, const lanes *x, const lanes *y) {
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        hard_case operands = {x->f32[lane], y->f32[lane]};
        want->f32[lane] =
            reference_function_screened(run->function, operands.x, operands.y, &operands.closeness);
        if (operands.closeness)
            note_close_call(run, operands);
    }
}

static void compare_kernels(sweep *run, const lanes *want, const lanes *x, const lanes *y) {
    for (isa set = 0; set < ISA_COUNT; set++) {
        if (!isa_available(set))
            continue;
        lanes got;
        run_kernel(set, run->function, &got, x, y);
        if (memcmp(got.u32, want->u32, sizeof got) == 0)
            continue;
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            if (canonical_bits(got.f32[lane]) == canonical_bits(want->f32[lane]))
                continue;
            if (__atomic_fetch_add(&run->wrong, 1, __ATOMIC_RELAXED) < MISTAKES_SHOWN)
                printf("%s(%a, %a) on %s: got %a, want %a\n", math_function_name(run->function),
                       x->f32[lane], y->f32[lane], isa_name(set), got.f32[lane], want->f32[lane]);
        }
    }
}

// One run of magnitudes, with both signs.
static void sweep_unary(sweep *run, size_t task) {
    int symmetry = reference_symmetry(run->function);
    for (uint32_t batch = 0; batch < BATCHES_PER_TASK; batch++) {
        lanes x, y = {0}, want;
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            x.u32[lane] = (uint32_t)task * LANES_PER_TASK + batch * BATCH_LANES + lane;
        find_expected(run, &want, &x, &y);
        compare_kernels(run, &want, &x, &y);
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            x.f32[lane] = -x.f32[lane];
            want.f32[lane] *= (float)symmetry;
        }
        if (!symmetry)
            find_expected(run, &want, &x, &y);
        compare_kernels(run, &want, &x, &y);
    }
}

static void sweep_binary(sweep *run, size_t task) {
    random_source source = {task << 32};
    for (uint32_t batch = 0; batch < BATCHES_PER_TASK; batch++) {
        lanes x, y, want;
        sample_function_operands(&source, run->function, &x, &y);
        find_expected(run, &want, &x, &y);
        compare_kernels(run, &want, &x, &y);
    }
}

static void run_task(void *context, size_t task, unsigned worker) {
    (void)worker;
    sweep *run = context;
    bool is_unary = math_operand_count(run->function) == 1;
    float_mode previous = float_mode_swap(FLOAT_MODE_PRESERVE);
    (is_unary ? sweep_unary : sweep_binary)(run, task);
    float_mode_swap(previous);
    __atomic_fetch_add(&run->checked, (is_unary ? 2 : 1) * LANES_PER_TASK, __ATOMIC_RELAXED);
}

static bool sweep_function(pool *workers, math_function function) {
    sweep run = {function, PTHREAD_MUTEX_INITIALIZER};
    const char *name = math_function_name(function);
    pool_run(workers, math_operand_count(function) == 1 ? UNARY_TASKS : BINARY_TASKS, run_task,
             &run);
    for (const hard_case *hard = run.hardest; hard < run.hardest + HARD_CASES_KEPT; hard++) {
        if (hard->closeness)
            printf("HARD_CASE(%s, %a, %a) // %d\n", name, hard->x, hard->y, hard->closeness);
    }
    printf("%s: %llu operands, %llu ties, %llu wrong\n", name, (unsigned long long)run.checked,
           (unsigned long long)run.ties, (unsigned long long)run.wrong);
    fflush(stdout);
    return run.wrong == 0;
}

static math_function function_named(const char *name) {
    math_function function = 0;
    while (function < MATH_FUNCTION_COUNT && strcmp(name, math_function_name(function)) != 0)
        function++;
    return function;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (function_named(argv[i]) == MATH_FUNCTION_COUNT) {
            fprintf(stderr, "math_sweep: there is no function \"%s\"\n", argv[i]);
            return 2;
        }
    }
    pool *workers = pool_create(0);
    if (!workers)
        return 2;
    bool all_right = true;
    for (int i = 0; i < (argc > 1 ? argc - 1 : MATH_FUNCTION_COUNT); i++)
        all_right &=
            sweep_function(workers, argc > 1 ? function_named(argv[i + 1]) : (math_function)i);
    pool_destroy(workers);
    return !all_right;
}
