// What the files that run probes share.
#pragma once

#include "base/half.h"
#include "interp/debug/probe.h"
#include "interp/debug/session.h"
#include "interp/exec/calls.h"

#include <pthread.h>

typedef struct printed_line {
    shale_invocation printer;
    uint64_t run, sequence; // which running of that invocation, and when in it
    char *text;             // from malloc
} printed_line;

typedef ARRAY(shale_step) step_list;
typedef ARRAY(shale_note) note_list;

// One workgroup's progress through its barriers. Times are by the session's clock.
typedef struct group_progress {
    uint32_t started, phase_started;
    uint32_t buffer_phase_started; // at the last barrier that ordered buffers and images
    uint32_t barriers;
    const probe *waiting_at; // the first barrier at which lanes have arrived
    shale_invocation first_waiting;
    uint32_t waiting;
} group_progress;

struct debug_session {
    shale_debug_desc settings;
    pthread_mutex_t lock; // only printf and assert run on several threads
    failure on_failure;
    atomic_bool is_short_of_memory;
    uint32_t frame, commands;
    atomic_uint_fast64_t batches;

    struct word_records *written_words;

    arena lasting;
    map texts, finding_numbers, taints;
    ARRAY(shale_finding) findings;
    ARRAY(note_list) notes; // for each finding

    arena of_frame;
    ARRAY(shale_trace) traces;
    ARRAY(step_list) steps; // for each trace
    bool fragment_is_open;

    // What is left zero between submissions.
    struct submission_state {
        arena memory;
        arena scratch; // is emptied after each piece of protected work
        map probe_states, histories;
        ARRAY(printed_line) prints;
        bool prints_are_cut;
        uint32_t clock;
        group_progress group;
        struct known_history {
            descriptor buffer;
            uint32_t bytes;
            shale_stage stage;
            struct word_history *history;
        } latest[2]; // of a buffer, and of workgroup memory
        struct shared_word *shared_words;
        size_t shared_word_count;
    } now;
};

// A probe while it runs.
typedef struct probing {
    const probe *self;
    const call *site;
    machine *vm;
    uint64_t mask;
    probed_batch *batch;
    debug_session *session;
    uint32_t *result; // NULL if nothing reads it
} probing;

#define FOR_EACH_LANE(lane, mask)                                                       \
    for (uint64_t left_ = (mask), lane; left_ && (lane = __builtin_ctzll(left_), true); \
         left_ &= left_ - 1)

static inline uint32_t probed_word(const probing *run, uint32_t operand, uint32_t lane) {
    return call_word(run->site, run->vm, 1 + operand, lane);
}

static inline void probed_return(const probing *run, uint32_t lane, uint32_t word) {
    if (run->result)
        run->result[lane] = word;
}

// session.c. Only `work` may allocate: it holds the lock, and has denormals for its text.
void debug_protected(debug_session *session, void (*work)(void *context), void *context);
const char *debug_keep_text(debug_session *session, const char *text);
shale_place debug_keep_place(debug_session *session, shale_place place);
shale_invocation debug_keep_invocation(debug_session *session, shale_invocation original);

// probe.c
shale_invocation probed_invocation(const probing *run, uint32_t lane);
const uint32_t *probed_words(const probing *run, uint32_t lane, uint32_t *words); // the shown ones
int debug_compare_invocations(const shale_invocation *a, const shale_invocation *b);

// values.c
shale_value debug_read_value(value_shape shape, const uint32_t **words);
// The probe's text with values in it. Moves `words` past those that it shows.
const char *debug_fill_text(arena *memory, const probe *source, const uint32_t **words);

// findings.c. A finding's number counts from 1; it is 0 if the check is ignored.
typedef struct incident {
    const probe *origin;
    shale_invocation invocation;
    const uint32_t *words;
    const char *text; // NULL for the probe's own
} incident;
uint32_t debug_report(debug_session *session, incident what, uint64_t times);
bool debug_count_again(debug_session *session, const probe *origin, uint64_t times);
void debug_add_note(debug_session *session, uint32_t finding, shale_place place, const char *text);
// The number of the finding about the last NaN that was written to this memory.
uint64_t *debug_taint(debug_session *session, const void *memory);

// print.c
void debug_deliver_prints(debug_session *session);

// trace.c
uint32_t debug_open_trace(debug_session *session, shale_invocation traced);
void debug_add_step(const probing *run, uint32_t lane, shale_step step);

// races.c
void debug_enter_races(const probing *run);

// What each kind of probe does. All but the last three are protected.
void probe_print(probing *run);
void probe_step(probing *run);
void probe_fault(probing *run);
void probe_element(probing *run);
void probe_undefined(probing *run);
void probe_nan(probing *run);
void probe_nan_read(probing *run);
void probe_use(probing *run);
void probe_access(probing *run);
void probe_arrive(probing *run);
void probe_leave(probing *run);
