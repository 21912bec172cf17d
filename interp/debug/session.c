// A session's life, and the three spans of its memory: the device's, a frame's, a submission's.
#include "base/c_locale.h"
#include "base/float_mode.h"
#include "interp/debug/history/history.h"
#include "interp/debug/running.h"

#include <stdlib.h>

debug_session *debug_create(const shale_debug_desc *settings) {
    debug_session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    arena empty = {&session->on_failure};
    *session =
        (debug_session){settings ? *settings : (shale_debug_desc){0}, PTHREAD_MUTEX_INITIALIZER,
                        .lasting = empty, .of_frame = empty, .now = {empty, empty}};
    if (session->settings.check_flags & SHALE_FIND_UNWRITTEN_MEMORY &&
        !(session->written_words = word_records_create())) {
        free(session);
        return NULL;
    }
    return session;
}

void debug_destroy(debug_session *session) {
    if (!session)
        return;
    history_destroy(session->past);
    arena_free(&session->lasting);
    arena_free(&session->of_frame);
    for (debug_worker *worker; (worker = session->workers); free(worker)) {
        session->workers = worker->next;
        arena_free(&worker->now.memory);
        phase_ledger_free(&worker->shared);
        phase_ledger_free(&worker->buffers);
        free(worker->shared_tags);
        free(worker->held);
    }
    ledger_free(&session->accesses);
    word_records_destroy(session->written_words);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

const shale_debug_desc *debug_settings(const debug_session *session) {
    return &session->settings;
}

void debug_use_threads(debug_session *session, pool *threads) {
    session->threads = threads;
}

void debug_name_resources(debug_session *session, resource_namer *namer, void *user) {
    session->namer = namer;
    session->namer_user = user;
}

word_records *debug_written_words(const debug_session *session) {
    return session->written_words;
}

debug_worker *debug_own_worker(debug_session *session) {
    pthread_t self = pthread_self();
    for (debug_worker *worker = session->workers; worker; worker = worker->next)
        if (pthread_equal(worker->thread, self))
            return worker;
    debug_worker *worker = malloc(sizeof *worker);
    if (!worker) {
        session->is_short_of_memory = true;
        return NULL;
    }
    pthread_mutex_lock(&session->lock);
    *worker = (debug_worker){session->workers, self, session, .now = {{&worker->on_failure}}};
    session->workers = worker;
    pthread_mutex_unlock(&session->lock);
    return worker;
}

typedef struct allocation {
    arena *memory;
    size_t size;
    map *table; // may be NULL
    const void *key;
    size_t key_size;
    void *made;
} allocation;

static void allocate(void *context) {
    allocation *wanted = context;
    void *made = arena_allocate(wanted->memory, 1, wanted->size);
    if (wanted->table)
        map_insert(wanted->memory, wanted->table, wanted->key, wanted->key_size)->pointer = made;
    wanted->made = made;
}

void *debug_entry(debug_worker *worker, map *table, const void *key, size_t key_size, size_t size) {
    const map_entry *known = table ? map_find(table, key, key_size) : NULL;
    if (known)
        return known->pointer;
    allocation wanted = {&worker->now.memory, size, table, key, key_size};
    if (attempt(&worker->on_failure, NULL, allocate, &wanted) != SHALE_OK)
        worker->session->is_short_of_memory = true;
    return wanted.made;
}

void *debug_allocate(debug_worker *worker, size_t size) {
    return debug_entry(worker, NULL, NULL, 0, size);
}

void debug_protected(debug_session *session, void (*work)(void *context), void *context) {
    pthread_mutex_lock(&session->lock);
    float_mode shaders_mode = float_mode_swap(FLOAT_MODE_PRESERVE);
    locale_t callers_locale = c_locale_enter();
    if (!session->is_short_of_memory &&
        attempt(&session->on_failure, NULL, work, context) != SHALE_OK)
        session->is_short_of_memory = true;
    arena_free(&session->now.scratch);
    uselocale(callers_locale);
    float_mode_swap(shaders_mode);
    pthread_mutex_unlock(&session->lock);
}

const char *debug_keep_text(debug_session *session, const char *text) {
    return map_insert(&session->lasting, &session->texts, text, strlen(text))->key;
}

shale_place debug_keep_place(debug_session *session, shale_place place) {
    place.file = debug_keep_text(session, place.file);
    return place;
}

shale_invocation debug_keep_invocation(debug_session *session, shale_invocation original) {
    original.pipeline = debug_keep_text(session, original.pipeline);
    return original;
}

void debug_begin_frame(debug_session *session, uint32_t frame) {
    session->frame = frame;
    session->commands = 0;
    if (session->past)
        return;
    arena_free(&session->of_frame);
    memset(&session->traces, 0, sizeof session->traces);
    memset(&session->steps, 0, sizeof session->steps);
}

const shale_finding *debug_findings(const debug_session *session, size_t *count) {
    *count = session->findings.count;
    return session->findings.items;
}

const shale_trace *debug_traces(const debug_session *session, size_t *count) {
    *count = session->traces.count;
    return session->traces.items;
}

debug_command debug_next_command(debug_session *session, const char *label) {
    ledger_settle(session);
    return (debug_command){session, label ? label : "", session->commands++};
}

bool debug_end_submission(debug_session *session) {
    debug_settle(session);
    debug_deliver_prints(session);
    arena_free(&session->now.memory);
    session->now = (struct submission_state){{&session->on_failure}, {&session->on_failure}};
    session->open_fragment = 0;
    return !atomic_exchange(&session->is_short_of_memory, false);
}
