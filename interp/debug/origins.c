// The probes that follow a bad value from where it arises to where it matters.
//
// Where one arises, a witness keeps the operands and the value gets a tag. Nothing is sighted
// unless that tag reaches a use.
#include "interp/debug/running.h"

#include <math.h>

// Each lane counts, since lanes are not in the order of their invocations.
void probe_fault(probing *run) {
    run->batch->reports++;
    FOR_EACH_LANE (lane, run->mask)
        probed_sight(run, lane, 1);
}

void probe_element(probing *run) {
    bool excuses_null = run->session->settings.check_flags & SHALE_EXCUSE_NULL;
    FOR_EACH_LANE (lane, run->mask) {
        uint32_t element = probed_word(run, 0, lane);
        const descriptor *chosen = descriptor_at(run->vm, run->self->binding, element);
        if (chosen->bytes || chosen->view || chosen->sampler ||
            (excuses_null && element < run->vm->bindings[run->self->binding].count))
            run->mask ^= (uint64_t)1 << lane;
    }
    if (run->mask)
        probe_fault(run);
}

static const image_view *view_on_route(const probing *run, uint32_t lane) {
    const probe *self = run->self;
    if (self->route == ROUTE_TARGET)
        return self->binding < SHALE_MAX_COLOR_TARGETS ? run->batch->command->targets[self->binding]
                                                       : NULL;
    return descriptor_at(run->vm, self->binding, probed_word(run, run->self->element_at, lane))
        ->view;
}

const void *probed_memory(const probing *run, uint32_t lane) {
    if (run->self->route == ROUTE_NONE || run->self->route == ROUTE_SHARED)
        return NULL;
    if (run->self->route == ROUTE_VARYING)
        return run->batch->command;
    if (run->self->route == ROUTE_BUFFER)
        return descriptor_at(run->vm, run->self->binding,
                             probed_word(run, run->self->element_at, lane))
            ->bytes;
    const image_view *view = view_on_route(run, lane);
    return view ? view->memory : NULL;
}

// Where bad values arise

// What a thread last saw at a probe, in a batch's worth of the lanes that it has under way.
typedef struct witnesses {
    uint32_t ids[ID_WORDS][BATCH_LANES];
    const void *sources[BATCH_LANES]; // of what was read
    uint32_t words[][BATCH_LANES];
} witnesses;

static witnesses *witnesses_of(debug_worker *worker, const probe *origin, uint32_t lane) {
    const uintptr_t key[] = {(uintptr_t)origin, lane / BATCH_LANES};
    return debug_entry(worker, &worker->now.witnesses, key, sizeof key,
                       sizeof(witnesses) + origin->shown_words * sizeof(lanes));
}

void probed_leave_witnesses(const probing *run, uint64_t mask) {
    const probe *self = run->self;
    const uint32_t first = run->vm->first_lane;
    witnesses *seen = mask ? witnesses_of(run->batch->worker, self, first) : NULL;
    FOR_EACH_LANE (lane, seen ? mask : 0) {
        const uint32_t slot = (first + lane) % BATCH_LANES;
        for (uint32_t i = 0; i < ID_WORDS; i++)
            seen->ids[i][slot] = run->batch->ids[i][lane];
        for (uint32_t i = 0; i < self->shown_words; i++)
            seen->words[i][slot] = probed_word(run, i, lane);
        seen->sources[slot] = probed_memory(run, lane);
        probed_return(run, lane, tag_of(self, first + lane));
    }
}

void probe_undefined(probing *run) {
    probed_leave_witnesses(run, run->mask);
}

// The components of one result share an origin, so it counts only for those that are as bad.
static uint32_t inherited_origin(const probing *run, uint32_t lane, bool is_infinite) {
    uint32_t at = 0;
    FOR_EACH (shape, run->self->shapes) {
        for (uint32_t i = 0; i < shape->count; i++, at += shape->bits == 64 ? 2 : 1) {
            uint32_t origin = probed_word(run, run->self->shown_words + at, lane);
            if (!origin)
                continue;
            uint64_t bits = probed_word(run, at, lane);
            if (shape->bits == 64)
                bits |= (uint64_t)probed_word(run, at + 1, lane) << 32;
            if (shape->kind != SHALE_SCALAR_FLOAT)
                return origin;
            double operand = float_of_width(bits, shape->bits);
            if (is_infinite ? isinf(operand) : isnan(operand))
                return origin;
        }
    }
    return 0;
}

void probe_nan(probing *run) {
    uint64_t born = 0;
    FOR_EACH_LANE (lane, run->mask) {
        bool is_infinite = probed_word(run, 2 * run->self->shown_words, lane);
        uint32_t origin = inherited_origin(run, lane, is_infinite);
        probed_return(run, lane, origin);
        born |= (uint64_t)(!origin && (!is_infinite || run->self->text_if_infinite)) << lane;
    }
    probed_leave_witnesses(run, born);
}

void probe_nan_read(probing *run) {
    uint32_t origin =
        run->self->route == ROUTE_SHARED ? run->batch->worker->group.shared_origin : 0;
    FOR_EACH_LANE (lane, origin ? run->mask : 0)
        probed_return(run, lane, origin);
    probed_leave_witnesses(run, origin ? 0 : run->mask);
}

// Where they matter

static const probe *origin_of_tag(const probing *run, uint32_t tag) {
    return run->self->owner->probes.items[~tag / MOST_PROBED_LANES];
}

// `key` needs only its check and where the value goes.
static void sight_tag(const probing *run, uint32_t lane, uint32_t tag, sighting_key key) {
    debug_worker *worker = run->batch->worker;
    const probe *origin = key.origin = origin_of_tag(run, tag);
    uint32_t slot = ~tag % BATCH_LANES, words[MAX_WITNESS_WORDS];
    shale_invocation who = probed_invocation(run, lane);
    key.command = run->batch->command;
    key.use = run->self;
    if (origin->kind == PROBE_UNWRITTEN) {
        key.word_count = 1;
        debug_sight(worker, key, who, run->batch->reports, &slot, 1);
        return;
    }
    const witnesses *seen = witnesses_of(worker, origin, ~tag % MOST_PROBED_LANES);
    if (!seen)
        return;
    debug_name_invocation(&who, seen->ids, slot);
    key.from = seen->sources[slot];
    for (; key.word_count < origin->shown_words; key.word_count++)
        words[key.word_count] = seen->words[key.word_count][slot];
    debug_sight(worker, key, who, run->batch->reports, words, 1);
}

// Channels that the format lacks go nowhere.
static uint32_t used_components(const probing *run, uint32_t lane, uint32_t operands_each) {
    uint32_t given = (run->site->operand_count - 2) / operands_each;
    if (run->self->route != ROUTE_TARGET && run->self->route != ROUTE_IMAGE)
        return given;
    const image_view *view = view_on_route(run, lane);
    uint32_t channels = view ? view->format->channel_count : 0;
    return MIN(given, channels - MIN(channels, run->self->offset));
}

void probe_use(probing *run) {
    run->batch->reports++;
    FOR_EACH_LANE (lane, run->mask) {
        uint32_t count = used_components(run, lane, USE_OPERANDS), reported = 0;
        for (uint32_t i = 0, first = 1; i < count; i++, first += USE_OPERANDS) {
            bool is_nan = probed_word(run, first + USE_IS_NAN, lane);
            uint32_t tag = probed_word(run, first + USE_UNDEFINED, lane);
            if (!tag && !is_nan)
                continue;
            tag = tag ? tag : probed_word(run, first + USE_ORIGIN, lane);
            const probe *origin = tag ? origin_of_tag(run, tag) : run->self;
            // The components of one value count once.
            if (reported == origin->place.id + 1)
                continue;
            reported = origin->place.id + 1;
            sighting_key key = {run->batch->command, origin, run->self,
                                .to = is_nan ? probed_memory(run, lane) : NULL, origin->check};
            if (tag)
                sight_tag(run, lane, tag, key);
            else
                debug_sight(run->batch->worker, key, probed_invocation(run, lane),
                            run->batch->reports, NULL, 1);
        }
    }
}

static bool keeps_infinities(const probing *run, uint32_t lane) {
    const image_view *view = run->self->route ? view_on_route(run, lane) : NULL;
    return view && view->format->channels[0].type != SHALE_CHANNEL_UNORM &&
           view->format->channels[0].type != SHALE_CHANNEL_SNORM &&
           view->format->channels[0].type != SHALE_CHANNEL_SRGB;
}

// One without an origin is a constant, which was meant.
void probe_hide(probing *run) {
    run->batch->reports++;
    FOR_EACH_LANE (lane, run->mask) {
        uint32_t count =
            keeps_infinities(run, lane) ? 0 : used_components(run, lane, HIDE_OPERANDS);
        for (uint32_t i = 0, first = 1, reported = 0; i < count; i++, first += HIDE_OPERANDS) {
            uint32_t tag = probed_word(run, first + HIDE_ORIGIN, lane);
            if (!tag || !probed_word(run, first + HIDE_IS_HIDDEN, lane) ||
                reported == origin_of_tag(run, tag)->place.id + 1)
                continue;
            reported = origin_of_tag(run, tag)->place.id + 1;
            sight_tag(run, lane, tag,
                      (sighting_key){.check = probed_word(run, first + HIDE_IS_NAN, lane)
                                                  ? SHALE_CHECK_HIDDEN_NAN
                                                  : SHALE_CHECK_HIDDEN_INF});
        }
    }
}
