// A machine's memory, starting and continuing a batch, and the limits on its loops.
#include "interp/exec/machine.h"

#include "interp/debug/probe.h"

#include <inttypes.h>
#include <stdlib.h>

// Counting by lane is slow, so it starts only after this share of the limit. An invocation may
// thus pass the limit by as much, and is never stopped short of it.
enum { UNCOUNTED_SHARE = 1024 };

// Costly turns would take minutes to reach the limit, so there is also one on what an invocation's
// turns cost: as much as the limit's number of light turns. Setting a low limit does not lower
// that. It is no limit on a batch, since which pixels share one depends on the number of threads.
enum { LIGHT_TURN_COST = 32, FEWEST_LIGHT_TURNS = 100000000, UNCOUNTED_COST = 1 << 24 };

// A request to stop is seen after so many turns, and the lanes' costs after so much work.
enum { TURNS_BETWEEN_LOOKS = 4096, COST_BETWEEN_LOOKS = 1 << 20 };

static uint64_t light_turn_limit(const program *shader) {
    return MAX(shader->max_loops, FEWEST_LIGHT_TURNS);
}

machine *machine_create(const program *shader) {
    size_t locals_at = sizeof(machine) + round_up(shader->register_bytes, CACHE_LINE);
    size_t buffers_at = locals_at + (size_t)shader->local_words * sizeof(lanes);
    size_t probed_at = buffers_at + shader->info.binding_count * sizeof(buffer_range);
    size_t size = probed_at + (shader->info.facts.has_probes ? sizeof(probed_batch) : 0);
    char *memory = aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
    if (!memory)
        return NULL;
    machine *runner = memset(memory, 0, locals_at);
    runner->shader = shader;
    runner->locals = (lanes *)(memory + locals_at);
    runner->buffers = (buffer_range *)(memory + buffers_at);
    runner->probed = (probed_batch *)(memory + probed_at);
    for (uint32_t i = 0; i < shader->constant_count; i++)
        *(uint32_t *)(runner->registers + shader->constants[i].offset) = shader->constants[i].bits;
    for (uint32_t lane = 0; shader->lane_offset && lane < BATCH_LANES; lane++)
        ((lanes *)(runner->registers + shader->lane_offset))->u32[lane] = lane;
    return runner;
}

void machine_destroy(machine *runner) {
    free(runner);
}

char *machine_registers(machine *runner) {
    return runner->registers;
}

void machine_bind(machine *runner, const descriptor_array *bindings) {
    const program *shader = runner->shader;
    runner->bindings = bindings;
    for (uint32_t i = 0; i < shader->info.binding_count; i++) {
        const descriptor *first = bindings[i].count ? bindings[i].items : &(descriptor){0};
        runner->buffers[i] = (buffer_range){first->bytes, first->size};
    }
    shader->kernels->run(shader->prologue, runner->registers);
}

static bool must_stop(const machine *runner) {
    return runner->shader->stop && *runner->shader->stop;
}

static void grant_free_turns(machine *runner) {
    runner->free_turns = (int64_t)MIN(runner->uncounted_turns, TURNS_BETWEEN_LOOKS);
    runner->uncounted_turns -= (uint64_t)runner->free_turns;
}

void machine_start(machine *runner) {
    if (runner->free_turns < 0 || runner->free_cost < 0)
        runner->counter = (turn_counter){0};
    runner->uncounted_turns = runner->shader->max_loops / UNCOUNTED_SHARE;
    grant_free_turns(runner);
    runner->free_cost = UNCOUNTED_COST;
    runner->endless = false;
    runner->resume = runner->shader->entry;
}

static shale_status report_endless_loop(const machine *runner, shale_error *error) {
    source_location at = runner->counter.suspect->location;
    if (runner->counter.suspect->never_ends)
        report(error, SHALE_INVALID,
               "a loop never ends, whatever --max-loops is: nothing in it changes its condition");
    else if (runner->counter.most > runner->shader->max_loops)
        report(error, SHALE_INVALID,
               "a loop has not ended after %" PRIu64 " turns, the limit (--max-loops)",
               runner->shader->max_loops);
    else
        report(error, SHALE_INVALID,
               "a loop has not ended after turns that cost as much as %" PRIu64
               " light ones, the limit (--max-loops)",
               light_turn_limit(runner->shader));
    if (error && at.file)
        report(error, SHALE_INVALID, "%s:%u:%u: error: %s", at.file, at.line, MAX(at.column, 1),
               error->message);
    return SHALE_INVALID;
}

shale_status machine_continue(machine *runner, shale_error *error) {
    runner->shader->kernels->run(runner->resume, runner->registers);
    if (UNLIKELY(must_stop(runner))) {
        runner->resume.cells = NULL;
        return report(error, SHALE_CANCELLED, "cancelled");
    }
    return runner->endless ? report_endless_loop(runner, error) : SHALE_OK;
}

shale_status machine_run(machine *runner, shale_error *error) {
    machine_start(runner);
    shale_status status;
    do
        status = machine_continue(runner, error);
    while (runner->resume.cells);
    return status;
}

static void settle_streak(turn_counter *counter) {
    for (uint64_t left = counter->mask; left; left &= left - 1) {
        uint64_t *own = &counter->turns[__builtin_ctzll(left)];
        *own += counter->streak;
        counter->most = MAX(counter->most, *own);
    }
    counter->streak = 0;
}

// The most that a lane has paid, in light turns.
static uint64_t light_turns_paid(machine *runner) {
    turn_counter *counter = &runner->counter;
    if (runner->free_cost < counter->looked_at - COST_BETWEEN_LOOKS) {
        counter->looked_at = runner->free_cost;
        for (int lane = 0; lane < BATCH_LANES; lane++)
            counter->highest_cost = MAX(counter->highest_cost, counter->costs[lane]);
    }
    return counter->highest_cost / LIGHT_TURN_COST;
}

bool machine_count_turn(machine *runner, uint64_t mask, const loop_site *loop) {
    const program *shader = runner->shader;
    if (runner->uncounted_turns && runner->free_cost >= 0 && !loop->never_ends) {
        grant_free_turns(runner);
        runner->free_turns--;
        return !must_stop(runner);
    }
    turn_counter *counter = &runner->counter;
    if (mask != counter->mask) {
        settle_streak(counter);
        counter->mask = mask;
    }
    uint64_t bound = counter->most + ++counter->streak, paid = light_turns_paid(runner);
    // Of nested loops, the one to blame is the outermost that is still turning late in the count.
    bool is_late = bound > shader->max_loops / 2 || paid > light_turn_limit(shader) / 2;
    if (loop->never_ends || !is_late || !counter->suspect || loop->depth <= counter->suspect->depth)
        counter->suspect = loop;
    if (bound > shader->max_loops)
        settle_streak(counter);
    runner->endless =
        loop->never_ends || counter->most > shader->max_loops || paid > light_turn_limit(shader);
    return !runner->endless && !must_stop(runner);
}
