// What the files that run probes share.
#pragma once

#include "base/half.h"
#include "interp/debug/probe.h"
#include "interp/debug/races.h"
#include "interp/debug/session.h"
#include "interp/debug/written.h"
#include "interp/exec/calls.h"

#include <pthread.h>

typedef struct printed_line {
    shale_invocation printer;
    uint32_t layer;         // of a pixel; different threads may run those of different layers
    uint64_t run, sequence; // which running of that invocation, and when in it
    char *text;             // from malloc
} printed_line;

typedef ARRAY(shale_step) step_list;
typedef ARRAY(shale_note) note_list;

// The workgroup that a thread is running.
typedef struct workgroup {
    uint32_t barriers;
    const probe *waiting_at;         // the first barrier at which lanes have arrived
    const probed_batch *first_batch; // to arrive there
    uint32_t first_lane, waiting;
    uint32_t kinds;         // of access to its memory since the last barrier: a bit for each
    bool may_race;          // some of those kinds can
    bool has_tags;          // the worker's `shared_tags` are this group's
    uint32_t tagged_words;  // of those, that are not 0
    uint32_t shared_origin; // the tag of the last NaN that went into its memory
} workgroup;

enum { CACHED_RECORDS = 16 };

// What one thread keeps, so that checks take no lock.
typedef struct debug_worker {
    struct debug_worker *next;
    pthread_t thread;
    debug_session *session;
    failure on_failure;

    // What is left zero whenever findings are settled.
    struct unsettled {
        arena memory;
        map witnesses, sightings;
        struct sighting *latest;
        struct cached_record {
            const debug_command *command;
            const void *bytes;
            word_marks record;
        } records[CACHED_RECORDS];
    } now;

    workgroup group;
    uint32_t *shared_tags; // for each word of workgroup memory: its tag, if it is undefined
    size_t shared_tag_room;
    phase_ledger shared, buffers; // the latter for images too
    struct held_access *held;     // to workgroup memory, until one that they could race with
    uint32_t held_count;
    char *slab; // its share of the ledger's memory
    size_t slab_room;
    struct postponed_accesses *postponed; // may be NULL
    uint64_t who_serial;
} debug_worker;

struct debug_session {
    shale_debug_desc settings;
    pthread_mutex_t lock; // of protected work, of adding a worker, and of the ledger's memory
    failure on_failure;
    atomic_bool is_short_of_memory;
    uint32_t frame, commands;
    atomic_uint_fast64_t batches;

    resource_namer *namer; // may be NULL
    void *namer_user;
    word_records *written_words;
    _Atomic(debug_worker *) workers;
    ledger accesses;
    pool *threads; // may be NULL

    struct history *past; // may be NULL

    arena lasting;
    map texts, finding_numbers, taints;
    ARRAY(shale_finding) findings;
    ARRAY(note_list) notes; // for each finding

    arena of_frame;
    ARRAY(shale_trace) traces;
    ARRAY(step_list) steps; // for each trace
    uint32_t open_fragment; // its trace, counted from 1

    // What is left zero between submissions.
    struct submission_state {
        arena memory;
        arena scratch; // is emptied after each piece of protected work
        ARRAY(printed_line) prints;
        bool prints_are_cut;
        const debug_command *varying_command;
        uint64_t varying_taint; // the finding about the last NaN that its stages passed on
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

// The same, with a loop that the compiler can vectorise if all lanes are in the mask.
#define FOR_EACH_LANE_QUICKLY(lane, mask, ...)                  \
    do {                                                        \
        if ((mask) == UINT64_MAX)                               \
            for (uint32_t lane = 0; lane < BATCH_LANES; lane++) \
                __VA_ARGS__                                     \
        else                                                    \
            FOR_EACH_LANE (lane, mask)                          \
                __VA_ARGS__                                     \
    } while (0)

static inline uint32_t probed_word(const probing *run, uint32_t operand, uint32_t lane) {
    return call_word(run->site, run->vm, 1 + operand, lane);
}

static inline void probed_lanes(const probing *run, uint32_t operand, uint32_t to[BATCH_LANES]) {
    call_operand from = run->site->operands[1 + operand];
    run->batch->loops->copy(to, (const uint32_t *)(run->vm->registers + from.offset), from.step);
}

// Uses the room only for a scalar.
static inline const uint32_t *probed_vector(const probing *run, uint32_t operand, lanes *room) {
    if (run->site->operands[1 + operand].step)
        return call_vector(run->site, run->vm, 1 + operand)->u32;
    probed_lanes(run, operand, room->u32);
    return room->u32;
}

static inline void probed_return(const probing *run, uint32_t lane, uint32_t word) {
    if (run->result)
        run->result[lane] = word;
}

// session.c. The calling thread's; NULL if memory runs out, as it is for the next.
debug_worker *debug_own_worker(debug_session *session);
// Zeroed memory, until findings are next settled.
void *debug_allocate(debug_worker *worker, size_t size);
// The entry's zeroed `size` bytes, which are made if need be, in one of the worker's maps.
void *debug_entry(debug_worker *worker, map *table, const void *key, size_t key_size, size_t size);
// Only `work` may allocate: it holds the lock, and has denormals for its text.
void debug_protected(debug_session *session, void (*work)(void *context), void *context);
const char *debug_keep_text(debug_session *session, const char *text);
shale_place debug_keep_place(debug_session *session, shale_place place);
shale_invocation debug_keep_invocation(debug_session *session, shale_invocation original);

// probe.c
void debug_name_invocation(shale_invocation *who, const uint32_t ids[ID_WORDS][BATCH_LANES],
                           uint32_t lane);
shale_invocation probed_invocation(const probing *run, uint32_t lane);
const uint32_t *probed_words(const probing *run, uint32_t lane, uint32_t *words); // the shown ones
typedef struct probed_arguments {
    lanes values[IMAGE_ARG_TEXEL_R];
    const lanes *arguments[IMAGE_ARG_COUNT];
} probed_arguments;
// From that operand on: all the arguments of an image operation but a texel.
void probed_image_arguments(const probing *run, uint32_t first, probed_arguments *to);
// Takes from `*left` its first lane, and all in which the operand is the same as there.
uint64_t probed_take_alike(const probing *run, uint32_t operand, uint64_t *left);
int debug_compare_invocations(const shale_invocation *a, const shale_invocation *b);

// values.c
shale_value debug_read_value(value_shape shape, const uint32_t **words);
// The probe's text with values in it. Moves `words` past those that it shows.
const char *debug_fill_text(arena *memory, const probe *source, const uint32_t **words);

// sightings.c. Threads note what they see, and findings are made of that once they are at rest.
typedef struct sighting_key {
    const debug_command *command;
    const probe *origin;
    const probe *use;      // or the other side of a race; may be NULL
    const void *from, *to; // memory that the origin touched, and that a NaN goes to
    shale_check check;
    uint32_t word_count;
} sighting_key;

typedef struct sighting {
    sighting_key key;
    uint64_t count;
    // Of the first:
    shale_invocation invocation;
    uint32_t sequence;
    uint32_t words[];
} sighting;

void debug_sight(debug_worker *worker, sighting_key key, shale_invocation who, uint32_t sequence,
                 const uint32_t *words, uint64_t times);
// A sighting of the probe itself, in one lane.
void probed_sight(const probing *run, uint32_t lane, uint64_t times);
void debug_settle(debug_session *session);

// findings.c. It is protected work.
void debug_add_to_findings(debug_session *session, const sighting *seen);

// origins.c
// What stands for the place that the probe's route leads to: memory, a command, or NULL.
const void *probed_memory(const probing *run, uint32_t lane);
// Gives the lanes the probe's tag, and keeps what it shows in them.
void probed_leave_witnesses(const probing *run, uint64_t mask);

// print.c
void debug_deliver_prints(debug_session *session);
const char *debug_format_line(arena *memory, const probe *source, const uint32_t *words);

// focus.c: those of the probe's lanes that print, or are traced.
uint64_t debug_lanes_in_focus(const probing *run);

// history/, which has a lock of its own
void probe_word(probing *run);
void probe_texel(probing *run);
void probe_nonfinite(probing *run);

// trace.c
uint32_t debug_open_trace(debug_session *session, shale_invocation traced);
void debug_add_step(const probing *run, uint32_t lane, shale_step step);

// workgroups.c
void debug_enter_group(const probing *run);
void probe_shared_access(const probing *run);

// accesses.c. Fills in who makes the access, and when.
void debug_begin_accesses(const probing *run, access_list *list);
// Where each lane's word is, and what is written there.
void debug_list_words(const probing *run, const descriptor *buffer, access_list *list,
                      list_room *room);

// unwritten.c
void debug_survey(machine *vm);

// What each kind of probe does. The first two are protected.
void probe_print(probing *run);
void probe_step(probing *run);
void probe_fault(probing *run);
void probe_element(probing *run);
void probe_undefined(probing *run);
void probe_nan(probing *run);
void probe_nan_read(probing *run);
void probe_use(probing *run);
void probe_hide(probing *run);
void probe_memory(probing *run);
void probe_sample(probing *run);
void probe_target(probing *run);
void probe_access(probing *run);
void probe_arrive(probing *run);
void probe_leave(probing *run);
