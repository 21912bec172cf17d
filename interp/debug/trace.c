// Records the steps of the invocations that are in focus.
#include "interp/debug/running.h"

uint32_t debug_open_trace(debug_session *session, shale_invocation traced) {
    // A vertex may be shaded again, to the same effect.
    for (size_t i = session->traces.count; traced.stage == SHALE_STAGE_VERTEX && i-- > 0;) {
        shale_trace *earlier = &session->traces.items[i];
        if (debug_compare_invocations(&earlier->invocation, &traced) == 0) {
            session->steps.items[i].count = earlier->step_count = 0;
            return (uint32_t)i;
        }
    }
    shale_trace opened = {debug_keep_invocation(session, traced)};
    RESERVE(&session->of_frame, session->traces, 1);
    PUSH(&session->of_frame, session->steps, (step_list){0});
    PUSH(&session->of_frame, session->traces, opened);
    return (uint32_t)session->traces.count - 1;
}

typedef struct fragment_opening {
    const debug_command *command;
    uint32_t primitive;
} fragment_opening;

static void open_fragment(void *context) {
    const debug_command *command = ((const fragment_opening *)context)->command;
    debug_session *session = command->session;
    const uint32_t *pixel = session->settings.focus_id;
    debug_open_trace(session, (shale_invocation){SHALE_STAGE_FRAGMENT,
                                                 {pixel[0], pixel[1]},
                                                 ((const fragment_opening *)context)->primitive,
                                                 0,
                                                 command->label,
                                                 session->frame,
                                                 command->number});
    session->open_fragment = (uint32_t)session->traces.count;
    // A history may trace the block's other pixels meanwhile, and the record must not move.
    RESERVE(&session->of_frame, session->traces, BATCH_LANES * SHALE_MAX_SAMPLES);
}

shale_trace *debug_open_fragment(const debug_command *command, uint32_t primitive) {
    debug_session *session = command->session;
    debug_protected(session, open_fragment, &(fragment_opening){command, primitive});
    return session->open_fragment ? &LAST(session->traces) : NULL;
}

void debug_close_fragment(const debug_command *command) {
    command->session->open_fragment = 0;
}

void debug_add_step(const probing *run, uint32_t lane, shale_step step) {
    debug_session *session = run->session;
    shale_trace *trace = &session->traces.items[run->batch->traces[lane]];
    step_list *steps = &session->steps.items[run->batch->traces[lane]];
    step.place = debug_keep_place(session, run->self->place);
    step.depth = run->self->depth;
    const shale_step *last = steps->count ? &LAST(*steps) : NULL;
    if (step.kind == SHALE_STEP_LINE && last && last->kind != SHALE_STEP_INPUT &&
        last->place.file == step.place.file && last->place.line == step.place.line)
        return;
    // The outputs are kept in any case, since they explain the picture.
    if (steps->count >= SHALE_MAX_TRACE_STEPS && step.kind != SHALE_STEP_OUTPUT) {
        trace->is_cut_short = true;
        return;
    }
    step.name = arena_format(&session->of_frame, "%s", step.name);
    PUSH(&session->of_frame, *steps, step);
    trace->steps = steps->items;
    trace->step_count = (uint32_t)steps->count;
}

void probe_step(probing *run) {
    const probe *self = run->self;
    arena *scratch = &run->session->now.scratch;
    FOR_EACH_LANE (lane, run->mask) {
        const uint32_t *first =
            probed_words(run, lane, NEW_ARRAY(scratch, uint32_t, self->shown_words));
        const uint32_t *words = first;
        shale_step step = {self->step, .name = debug_fill_text(scratch, self, &words)};
        if (words < first + self->shown_words)
            step.value = debug_read_value(LAST(self->shapes), &words);
        debug_add_step(run, lane, step);
    }
}
