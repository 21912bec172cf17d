// The way in from a running shader, and the probe that learns who the lanes of a batch are.
#include "interp/debug/running.h"

void debug_name_invocation(shale_invocation *who, const uint32_t ids[ID_WORDS][BATCH_LANES],
                           uint32_t lane) {
    for (int axis = 0; axis < 3; axis++)
        who->id[axis] = ids[ID_X + axis][lane];
    who->primitive = ids[has_workgroups(who->stage) ? ID_TASK : ID_PRIMITIVE][lane];
    who->sample = has_workgroups(who->stage) ? 0 : ids[ID_SAMPLE][lane];
}

shale_invocation probed_invocation(const probing *run, uint32_t lane) {
    const probed_batch *batch = run->batch;
    shale_invocation who = {run->self->owner->stage, .pipeline = batch->command->label,
                            run->session->frame, batch->command->number};
    debug_name_invocation(&who, batch->ids, lane);
    return who;
}

const uint32_t *probed_words(const probing *run, uint32_t lane, uint32_t *words) {
    for (uint32_t i = 0; i < run->self->shown_words; i++)
        words[i] = probed_word(run, i, lane);
    return words;
}

enum { ORDER_WORDS = 8 };

// Vertices go by instance; pixels and compute invocations row by row.
static void order_of(const shale_invocation *who, uint32_t key[ORDER_WORDS]) {
    bool primitive_first = who->stage != SHALE_STAGE_FRAGMENT;
    const uint32_t words[ORDER_WORDS] = {who->command,
                                         place_in_pipeline(who->stage),
                                         primitive_first ? who->primitive : 0,
                                         who->id[2],
                                         who->id[1],
                                         who->id[0],
                                         who->primitive,
                                         who->sample};
    memcpy(key, words, sizeof words);
}

int debug_compare_invocations(const shale_invocation *a, const shale_invocation *b) {
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    uint32_t first[ORDER_WORDS], second[ORDER_WORDS];
    order_of(a, first);
    order_of(b, second);
    for (int i = 0; i < ORDER_WORDS; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

static void open_traces(void *context) {
    const probing *run = context;
    debug_session *session = run->session;
    FOR_EACH_LANE (lane, run->mask) {
        shale_invocation who = probed_invocation(run, lane);
        bool is_open = session->open_fragment &&
                       memcmp(who.id, session->settings.focus_id, sizeof who.id) == 0;
        run->batch->traces[lane] =
            is_open ? session->open_fragment - 1 : debug_open_trace(session, who);
    }
}

void probed_image_arguments(const probing *run, uint32_t first, probed_arguments *to) {
    memset(to->arguments, 0, sizeof to->arguments);
    for (uint32_t i = 0; i < COUNT_OF(to->values); i++) {
        if (!run->site->operands[1 + first + i].offset)
            continue;
        probed_lanes(run, first + i, to->values[i].u32);
        to->arguments[i] = &to->values[i];
    }
}

uint64_t probed_take_alike(const probing *run, uint32_t operand, uint64_t *left) {
    uint64_t alike = *left;
    uint32_t first = probed_word(run, operand, (uint32_t)__builtin_ctzll(alike));
    FOR_EACH_LANE (lane, run->site->operands[1 + operand].step ? *left : 0)
        alike ^= (uint64_t)(probed_word(run, operand, lane) != first) << lane;
    *left ^= alike;
    return alike;
}

static void probe_entry(probing *run) {
    probed_batch *batch = run->batch;
    batch->prints = batch->barriers = batch->reports = 0;
    batch->entered = run->mask;
    batch->who_serial = 0;
    batch->has_written = false;
    // One that the stage lacks stays zero.
    for (uint32_t word = 0; word < ID_WORDS; word++)
        if (run->site->operands[1 + word].offset)
            probed_lanes(run, word, batch->ids[word]);
    if (run->session->settings.check)
        debug_enter_group(run);
    batch->in_focus = 0;
    if (!run->result)
        return;
    batch->serial = run->session->batches++;
    run->mask = batch->in_focus = debug_lanes_in_focus(run);
    FOR_EACH_LANE (lane, run->mask)
        run->result[lane] = UINT32_MAX;
    if (run->mask && run->self->owner->traces)
        debug_protected(run->session, open_traces, run);
}

static const struct {
    void (*run)(probing *run);
    bool is_protected;
} behaviours[PROBE_KIND_COUNT] = {
    [PROBE_ENTRY] = {probe_entry},
    [PROBE_PRINT] = {probe_print, true},
    [PROBE_STEP] = {probe_step, true},
    [PROBE_FAULT] = {probe_fault},
    [PROBE_ELEMENT] = {probe_element},
    [PROBE_UNDEFINED] = {probe_undefined},
    [PROBE_NAN] = {probe_nan},
    [PROBE_NAN_READ] = {probe_nan_read},
    [PROBE_USE] = {probe_use},
    [PROBE_ACCESS] = {probe_access},
    [PROBE_ARRIVE] = {probe_arrive},
    [PROBE_LEAVE] = {probe_leave},
    [PROBE_HIDE] = {probe_hide},
    [PROBE_MEMORY] = {probe_memory},
    [PROBE_SAMPLE] = {probe_sample},
    [PROBE_TARGET] = {probe_target},
    [PROBE_WORD] = {probe_word},
    [PROBE_TEXEL] = {probe_texel},
    [PROBE_NONFINITE] = {probe_nonfinite},
};

static void run_behaviour(void *context) {
    probing *run = context;
    behaviours[run->self->kind].run(run);
}

void probe_bind(machine *vm) {
    static const lane_loops *const loops[ISA_COUNT] = PER_ISA(debug_lane_loops);
    probed_batch *batch = vm->probed;
    uint32_t binding = vm->shader->info.facts.probed->debug_binding;
    batch->loops = loops[vm->shader->info.facts.probed->set];
    memset(batch->ids, 0, sizeof batch->ids);
    batch->command = descriptor_at(vm, binding, 0)->bytes;
    batch->worker = batch->command ? debug_own_worker(batch->command->session) : NULL;
    vm->buffers[binding] = (buffer_range){0};
    if (batch->worker && batch->command->session->written_words)
        debug_survey(vm);
}

probe_timing probe_timing_of(const probe *site) {
    switch (site->kind) {
    case PROBE_MEMORY: return (probe_timing){WITH_ITS_ACCESS, site->binding};
    case PROBE_TARGET: return (probe_timing){WITH_THE_MERGE};
    // Fragments that have one name print in the order in which they began.
    case PROBE_PRINT:
        return (probe_timing){site->owner->stage == SHALE_STAGE_FRAGMENT ? WITHOUT_PAUSES
                                                                         : ANY_TIME};
    case PROBE_STEP:
    case PROBE_WORD:
    case PROBE_TEXEL:
    case PROBE_NONFINITE: return (probe_timing){WITHOUT_PAUSES};
    default: return (probe_timing){ANY_TIME};
    }
}

void probe_run(const call *site, machine *vm, uint64_t mask) {
    const probe *self = site->probe;
    debug_command *command = vm->probed->command;
    if (!vm->probed->worker)
        return;
    // Following a value back, only the faults of the traced invocations matter.
    if (self->kind == PROBE_USE && self->owner->follows_values && !(mask &= vm->probed->in_focus))
        return;
    probing run = {self,
                   site,
                   vm,
                   mask,
                   vm->probed,
                   command->session,
                   site->results[0] ? call_result(site, vm, 0) : NULL};
    if (behaviours[self->kind].is_protected)
        debug_protected(run.session, run_behaviour, &run);
    else
        run_behaviour(&run);
}
