// The ledger's memory, and its region for each buffer or image.
#include "base/pages.h"
#include "interp/debug/ledger/ledger.h"

#include <stdlib.h>

enum { SLAB_BYTES = 64 << 10, CHUNK_BYTES = 128 * SLAB_BYTES };

// Memory

typedef struct ledger_chunk {
    struct ledger_chunk *next;
    char *bytes;
    void *allocation;
} chunk;

void ledger_free(ledger *book) {
    for (chunk *freed; (freed = book->chunks); free(freed)) {
        book->chunks = freed->next;
        free(freed->allocation);
    }
}

// Under the session's lock.
static char *take_slab(ledger *book) {
    if (!book->open_chunk || book->used_bytes == CHUNK_BYTES) {
        chunk **link = book->open_chunk ? &book->open_chunk->next : &book->chunks;
        chunk *next = *link ? *link : (*link = calloc(1, sizeof **link));
        if (!next ||
            !(next->bytes || (next->bytes = pages_allocate(CHUNK_BYTES, &next->allocation))))
            return NULL;
        book->open_chunk = next;
        book->used_bytes = 0;
    }
    book->used_bytes += SLAB_BYTES;
    book->taken_bytes += SLAB_BYTES;
    return book->open_chunk->bytes + book->used_bytes - SLAB_BYTES;
}

void *ledger_take(debug_worker *worker, size_t size) {
    size = round_up(size, CACHE_LINE);
    debug_session *session = worker->session;
    if (worker->slab_room < size) {
        pthread_mutex_lock(&session->lock);
        worker->slab = take_slab(&session->accesses);
        pthread_mutex_unlock(&session->lock);
        worker->slab_room = worker->slab ? SLAB_BYTES : 0;
    }
    if (!worker->slab) {
        session->is_short_of_memory = true;
        return NULL;
    }
    worker->slab_room -= size;
    return worker->slab + SLAB_BYTES - worker->slab_room - size;
}

void *ledger_allocate(debug_worker *worker, size_t size) {
    void *taken = ledger_take(worker, size);
    return taken ? memset(taken, 0, size) : NULL;
}

void ledger_empty(debug_session *session) {
    ledger *book = &session->accesses;
    for (region *freed; (freed = book->regions); free(freed))
        book->regions = freed->next;
    book->open_chunk = NULL;
    book->taken_bytes = 0;
    book->is_used = book->has_entries = false;
    for (debug_worker *worker = session->workers; worker; worker = worker->next) {
        worker->slab_room = 0;
        worker->postponed = NULL;
    }
}

void ledger_run(debug_session *session, size_t count, pool_task *task, void *context) {
    enum { SMALL_SLABS = 4 }; // for each thread
    pool *threads = session->threads;
    if (threads &&
        session->accesses.taken_bytes > (size_t)SMALL_SLABS * SLAB_BYTES * pool_size(threads))
        pool_run(threads, count, task, context);
    else
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
}

// Regions

static region *known_region(region *known, const access_list *list) {
    const probe *site = list->event.site;
    while (known &&
           (known->memory.bytes != list->memory.bytes || known->memory.size != list->memory.size ||
            known->unit != site->bytes || known->program != site->owner))
        known = known->next;
    return known;
}

static region *add_region(debug_session *session, const access_list *list) {
    const probe *site = list->event.site;
    uint32_t page_count = list->memory.size / site->bytes / PAGE_WORDS + 1;
    pthread_mutex_lock(&session->lock);
    region *others = session->accesses.regions, *added = known_region(others, list);
    if (!added && (added = calloc(1, sizeof *added + page_count * sizeof *added->pages))) {
        *added = (region){others,
                          list->command,
                          site->owner,
                          list->memory,
                          site->bytes,
                          race_bit_width(site->owner->access_sites.count),
                          page_count,
                          parties_are_groups(site->owner),
                          .first_written = page_count};
        session->accesses.regions = added;
    }
    pthread_mutex_unlock(&session->lock);
    if (!added)
        session->is_short_of_memory = true;
    return added;
}

region *ledger_region_of(debug_worker *worker, const access_list *list) {
    region *known = known_region(worker->session->accesses.regions, list);
    return known ? known : add_region(worker->session, list);
}

void ledger_note_written(region *within, uint32_t number) {
    for (unsigned seen = within->first_written; number < seen;)
        atomic_compare_exchange_weak(&within->first_written, &seen, number);
    for (unsigned seen = within->written_end; number >= seen;)
        atomic_compare_exchange_weak(&within->written_end, &seen, number + 1);
}

static uint32_t page_of_byte(const region *within, uint64_t byte) {
    return (uint32_t)MIN(byte >> __builtin_ctz(within->unit * PAGE_WORDS), within->page_count - 1);
}

bool ledger_may_be_written(const region *within, uint64_t low, uint64_t high) {
    return page_of_byte(within, high) >= within->first_written &&
           page_of_byte(within, low) < within->written_end;
}

void ledger_note_use(debug_worker *worker, region *within) {
    if (!within->is_used)
        within->is_used = worker->session->accesses.is_used = true;
}

bool ledger_may_be_used(const region *within, uint64_t low, uint64_t high) {
    const uint32_t last = page_of_byte(within, high);
    for (uint32_t number = page_of_byte(within, low); within->is_used && number <= last; number++)
        if (within->pages[number].page || within->pages[number].claims[READS] ||
            within->pages[number].claims[WRITES])
            return true;
    return false;
}

void ledger_expect_writes(region *within, uint64_t low, uint64_t high) {
    ledger_note_written(within, page_of_byte(within, low));
    ledger_note_written(within, page_of_byte(within, high));
}
