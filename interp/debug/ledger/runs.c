// What a run of accesses covers, and making it a list again.
#include "interp/debug/ledger/runs.h"

static byte_range range_of_first_lane(const access_run *run, uint32_t count) {
    const probe *site = run->site;
    int64_t start = (int64_t)run->start + site->offset,
            travel = (int64_t)(int32_t)run->stride * (count - 1);
    return (byte_range){start + MIN(travel, 0), start + MAX(travel, 0) +
                                                    (int64_t)(site->later_words + 1) * site->bytes -
                                                    1};
}

byte_range run_range(const access_run *run) {
    byte_range range = range_of_first_lane(run, run->count);
    range.low += run->pattern->of.least;
    range.high += run->pattern->of.greatest;
    return range.low < run->site->offset || range.high > UINT32_MAX ? (byte_range){0, UINT32_MAX}
                                                                    : range;
}

bool run_is_near_writes(const access_run *run) {
    byte_range range = run_range(run);
    return ledger_may_be_written(run->within, range.low, range.high);
}

bool run_is_near_others(const access_run *run) {
    byte_range range = run_range(run);
    return ledger_may_be_used(run->within, range.low, range.high);
}

static int64_t element_of_lane(const access_run *run, const element_map *elements, uint32_t lane) {
    return element_start(elements, run->least_who + run->who_steps[lane]);
}

static bool steps_fit(const access_run *run, const element_map *elements, int64_t first) {
    FOR_EACH_LANE (lane, run->pattern->of.mask)
        if (element_of_lane(run, elements, lane) - first != (int32_t)run->pattern->of.steps[lane])
            return false;
    return true;
}

bool run_is_owned(const access_run *run, const element_map *elements) {
    if (!elements || run->sharers)
        return false;
    place_pattern *pattern = run->pattern;
    int64_t first = element_of_lane(run, elements, (uint32_t)__builtin_ctzll(pattern->of.mask));
    const int32_t period = (int32_t)elements->period;
    byte_range range = range_of_first_lane(run, (int32_t)run->stride % period ? run->count : 1);
    if (range.low < first ||
        (range.low - first) % period + range.high - range.low >= elements->size)
        return false;
    if (pattern->elements != elements || pattern->who_steps != run->who_steps) {
        pattern->elements = elements;
        pattern->who_steps = run->who_steps;
        pattern->fits_elements = steps_fit(run, elements, first);
    }
    return pattern->fits_elements;
}

void run_recall(const access_run *run, uint32_t turn, recalled *to) {
    to->list = (access_list){{run->site, to->whos, run->sharers},
                             .mask = run->pattern->of.mask,
                             run->least_who,
                             run->rereaders,
                             .places = to->room.places.u32};
    const uint32_t *restrict steps = run->pattern->of.steps;
    const uint32_t start = run->start + turn * run->stride;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        to->room.places.u32[lane] = start + steps[lane];
}

void run_recall_whos(const access_run *run, uint64_t mask, uint64_t *restrict whos) {
    FOR_EACH_LANE_QUICKLY(lane, mask, { whos[lane] = run->least_who + run->who_steps[lane]; });
}
