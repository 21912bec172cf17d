// Which words are written: a byte for each, in records that are sorted by address.
#include "interp/debug/written.h"

#include <pthread.h>
#include <stdlib.h>

enum { WORD = sizeof(uint32_t) };

struct word_records {
    pthread_rwlock_t lock; // of the list, and not of the marks
    word_marks *items;
    size_t count;
};

word_records *word_records_create(void) {
    word_records *records = malloc(sizeof *records);
    if (records)
        *records = (word_records){PTHREAD_RWLOCK_INITIALIZER};
    return records;
}

void word_records_destroy(word_records *records) {
    if (!records)
        return;
    for (size_t i = 0; i < records->count; i++)
        free(records->items[i].marks);
    pthread_rwlock_destroy(&records->lock);
    free(records->items);
    free(records);
}

// The number of records that end at or before this byte.
static size_t count_before(const word_records *records, const void *byte) {
    size_t low = 0;
    for (size_t high = records->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (records->items[middle].start + records->items[middle].size <= (uintptr_t)byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool words_begin_record(word_records *records, const void *bytes, size_t size) {
    if (!records || !size)
        return true;
    word_marks added = {(uintptr_t)bytes, size, calloc(divide_up(size, WORD), 1)};
    pthread_rwlock_wrlock(&records->lock);
    word_marks *items =
        added.marks ? realloc(records->items, (records->count + 1) * sizeof *items) : NULL;
    if (items) {
        records->items = items;
        size_t at = count_before(records, bytes);
        memmove(items + at + 1, items + at, (records->count++ - at) * sizeof *items);
        items[at] = added;
    } else {
        free(added.marks);
    }
    pthread_rwlock_unlock(&records->lock);
    return items != NULL;
}

void words_end_record(word_records *records, const void *bytes) {
    if (!records)
        return;
    pthread_rwlock_wrlock(&records->lock);
    size_t at = count_before(records, bytes);
    if (at < records->count && records->items[at].start == (uintptr_t)bytes) {
        word_marks *ended = &records->items[at];
        free(ended->marks);
        memmove(ended, ended + 1, (--records->count - at) * sizeof *ended);
    }
    pthread_rwlock_unlock(&records->lock);
}

word_marks words_find(word_records *records, const void *bytes) {
    word_marks found = {0};
    if (!records)
        return found;
    pthread_rwlock_rdlock(&records->lock);
    size_t at = count_before(records, bytes);
    if (at < records->count && records->items[at].start <= (uintptr_t)bytes)
        found = records->items[at];
    pthread_rwlock_unlock(&records->lock);
    found.marks = found.is_mapped ? NULL : found.marks;
    return found;
}

typedef struct mark_span {
    uint8_t *first;
    size_t count;
} mark_span;

static mark_span span_of(word_records *records, const void *bytes, size_t size) {
    word_marks record = words_find(records, bytes);
    if (!record.marks || !size)
        return (mark_span){0};
    size_t offset = (uintptr_t)bytes - record.start;
    return (mark_span){mark_of_word(record, bytes),
                       divide_up(offset + MIN(size, record.size - offset), WORD) - offset / WORD};
}

static void change(uint8_t *mark, written_mark next) {
    if (__atomic_load_n(mark, __ATOMIC_RELAXED) != MARK_MAPPED)
        __atomic_store_n(mark, next, __ATOMIC_RELAXED);
}

void words_mark(word_records *records, const void *bytes, size_t size, written_mark mark) {
    mark_span span = span_of(records, bytes, size);
    if (span.count && mark == MARK_MAPPED && size >= words_find(records, bytes).size) {
        pthread_rwlock_wrlock(&records->lock);
        records->items[count_before(records, bytes)].is_mapped = true;
        pthread_rwlock_unlock(&records->lock);
        return;
    }
    for (size_t i = 0; i < span.count; i++)
        change(&span.first[i], mark);
}

void words_copy_marks(word_records *records, const void *to, const void *from, size_t size) {
    mark_span target = span_of(records, to, size), source = span_of(records, from, size);
    bool is_exact = ((uintptr_t)to | (uintptr_t)from | size) % WORD == 0;
    for (size_t i = 0; i < target.count; i++) {
        bool is_unwritten = is_exact && i < source.count && !mark_is_set(&source.first[i]);
        change(&target.first[i], is_unwritten ? MARK_UNWRITTEN : MARK_WRITTEN);
    }
}

bool words_are_unwritten(word_records *records, const void *bytes, size_t size) {
    mark_span span = span_of(records, bytes, size);
    for (size_t i = 0; i < span.count; i++)
        if (mark_is_set(&span.first[i]))
            return false;
    return span.count > 0;
}
