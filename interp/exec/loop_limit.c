// Stops loops that never end, by counting each invocation's iterations and what they cost. No clock
// is read, so the verdict is the same on every machine.
#include "interp/exec/machine.h"

#include <inttypes.h>

// Counting by lane is slow, so it starts only after this share of the limit. An invocation may
// thus pass the limit by as much, and is never stopped short of it.
enum { UNCOUNTED_SHARE = 1024 };

// Costly iterations would take minutes to reach the limit, so there is also one on what an
// invocation's iterations cost: as much as the limit's number of light iterations. Setting a low
// limit does not lower that. It is no limit on a batch, since which pixels share one depends on the
// number of threads.
enum { LIGHT_ITERATION_COST = 32, FEWEST_LIGHT_ITERATIONS = 100000000, UNCOUNTED_COST = 1 << 24 };

// A queue that has given out more jobs than this is taken to be endless.
enum { MOST_JOBS = 1 << 22 };

// A request to stop is seen after so many iterations, and the lanes' costs after so much work.
enum { ITERATIONS_BETWEEN_LOOKS = 4096, COST_BETWEEN_LOOKS = 1 << 20 };

static uint64_t light_iteration_limit(const program *shader) {
    return MAX(shader->max_loops, FEWEST_LIGHT_ITERATIONS);
}

static void grant_free_iterations(machine *vm) {
    vm->free_iterations = (int64_t)MIN(vm->uncounted_iterations, ITERATIONS_BETWEEN_LOOKS);
    vm->uncounted_iterations -= (uint64_t)vm->free_iterations;
}

void machine_reset_loop_limit(machine *vm) {
    if (vm->free_iterations < 0 || vm->free_cost < 0)
        vm->counter = (iteration_counter){0};
    vm->uncounted_iterations = vm->shader->max_loops / UNCOUNTED_SHARE;
    grant_free_iterations(vm);
    vm->free_cost = vm->shader->max_loops == NO_LOOP_LIMIT ? INT64_MAX : UNCOUNTED_COST;
    vm->endless = false;
}

shale_status machine_report_endless_loop(const machine *vm, shale_error *error) {
    source_location at = vm->counter.suspect->location;
    if (vm->counter.suspect->never_ends)
        report(error, SHALE_INVALID,
               "a loop never ends, whatever the limit is: nothing in it changes its condition");
    else if (vm->counter.most > vm->shader->max_loops)
        report(error, SHALE_INVALID, "a loop has not ended after %" PRIu64 " iterations, the limit",
               vm->shader->max_loops);
    else
        report(error, SHALE_INVALID,
               "a loop has not ended after iterations that cost as much as %" PRIu64
               " light ones, the limit",
               light_iteration_limit(vm->shader));
    if (error && !vm->counter.suspect->never_ends)
        error->cause = SHALE_CAUSE_LOOP_LIMIT;
    if (at.file)
        report_prefix(error, SHALE_PLACE_LINE, "%s:%u:%u: error: ", at.file, at.line,
                      MAX(at.column, 1));
    return SHALE_INVALID;
}

static void settle_streak(iteration_counter *counter) {
    for (uint64_t left = counter->mask; left; left &= left - 1) {
        uint64_t *own = &counter->iterations[__builtin_ctzll(left)];
        *own += counter->streak;
        counter->most = MAX(counter->most, *own);
    }
    counter->streak = 0;
}

// The most that a lane has paid, in light iterations.
static uint64_t light_iterations_paid(machine *vm) {
    iteration_counter *counter = &vm->counter;
    if (vm->free_cost < counter->looked_at - COST_BETWEEN_LOOKS) {
        counter->looked_at = vm->free_cost;
        for (int lane = 0; lane < BATCH_LANES; lane++)
            counter->highest_cost = MAX(counter->highest_cost, counter->costs[lane]);
    }
    return counter->highest_cost / LIGHT_ITERATION_COST;
}

static bool is_over_limit(const machine *vm, uint64_t paid) {
    return vm->counter.most > vm->shader->max_loops || paid > light_iteration_limit(vm->shader);
}

// Atomics happen as if in series, so the first batch to reach a queue takes every job in it. While
// it keeps taking jobs, it may use the allowances of the batches that idle.
static bool borrow_allowance(machine *vm) {
    const job_queue *queue = vm->queue;
    iteration_counter *counter = &vm->counter;
    if (!queue || counter->borrowed == queue->other_batches || queue->jobs > MOST_JOBS ||
        queue->jobs == counter->jobs)
        return false;
    *counter = (iteration_counter){
        .looked_at = vm->free_cost, .borrowed = counter->borrowed + 1, .jobs = queue->jobs};
    return true;
}

bool machine_count_iteration(machine *vm, uint64_t mask, const loop_site *loop) {
    const program *shader = vm->shader;
    if (vm->uncounted_iterations && vm->free_cost >= 0 && !loop->never_ends) {
        grant_free_iterations(vm);
        vm->free_iterations--;
        return !machine_must_stop(vm);
    }
    // Time spent waiting for another thread must not count.
    if (shader->info.facts.polls)
        turn_wait(vm->ended_groups, vm->earlier_groups, NULL);
    iteration_counter *counter = &vm->counter;
    if (mask != counter->mask) {
        settle_streak(counter);
        counter->mask = mask;
    }
    uint64_t bound = counter->most + ++counter->streak, paid = light_iterations_paid(vm);
    // Of nested loops, the one to blame is the outermost that is still iterating late in the count.
    bool is_late = bound > shader->max_loops / 2 || paid > light_iteration_limit(shader) / 2;
    if (loop->never_ends || !is_late || !counter->suspect || loop->depth <= counter->suspect->depth)
        counter->suspect = loop;
    if (bound > shader->max_loops)
        settle_streak(counter);
    vm->endless = loop->never_ends || (is_over_limit(vm, paid) && !borrow_allowance(vm));
    return !vm->endless && !machine_must_stop(vm);
}
