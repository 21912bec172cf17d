// Which words are written: a byte for each, in records that are sorted by address.
#include "interp/debug/written.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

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
    uint32_t page_shift = (uint32_t)__builtin_ctzl(sysconf(_SC_PAGESIZE));
    size_t words = divide_up(size, WORD);
    uint8_t *marks = calloc(words + (size >> page_shift) + 2, 1);
    word_marks added = {(uintptr_t)bytes, size, marks, marks ? marks + words : NULL, page_shift};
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
    return found;
}

// Runs of marks, or of the states of pages, for as much of a range as its record has.
typedef struct span {
    uint8_t *first;
    size_t count;
} span;

static const char *last_byte(word_marks record, const char *bytes, size_t size) {
    return bytes + MIN(size, record.start + record.size - (uintptr_t)bytes) - 1;
}

static span marks_of(word_marks record, const void *bytes, size_t size) {
    if (!record.marks || !size)
        return (span){0};
    uint8_t *first = mark_of_word(record, bytes);
    return (span){first, mark_of_word(record, last_byte(record, bytes, size)) + 1 - first};
}

static span pages_of(word_marks record, const void *bytes, size_t size) {
    if (!record.marks || !size)
        return (span){0};
    uint8_t *first = state_of_page(record, bytes);
    return (span){first, state_of_page(record, last_byte(record, bytes, size)) + 1 - first};
}

static uint8_t item_of(span items, size_t index) {
    return __atomic_load_n(&items.first[index], __ATOMIC_RELAXED);
}

static void set_item(span items, size_t index, uint8_t value) {
    __atomic_store_n(&items.first[index], value, __ATOMIC_RELAXED);
}

bool words_need_no_marks(word_marks record, const void *bytes, size_t size) {
    span pages = pages_of(record, bytes, size);
    for (size_t i = 0; i < pages.count; i++)
        if (item_of(pages, i) != PAGE_HOSTS)
            return false;
    return true;
}

static span marks_to_change(word_records *records, const void *bytes, size_t size) {
    word_marks record = words_find(records, bytes);
    return words_need_no_marks(record, bytes, size) ? (span){0} : marks_of(record, bytes, size);
}

void words_mark(word_records *records, const void *bytes, size_t size, written_mark mark) {
    span marks = marks_to_change(records, bytes, size);
    for (size_t i = 0; i < marks.count; i++)
        set_item(marks, i, mark);
}

void words_copy_marks(word_records *records, const void *to, const void *from, size_t size) {
    span target = marks_to_change(records, to, size);
    word_marks source = words_find(records, from);
    bool is_exact = ((uintptr_t)to | (uintptr_t)from | size) % WORD == 0;
    size_t followed = is_exact ? marks_of(source, from, size).count : 0;
    for (size_t i = 0; i < target.count; i++) {
        bool is_unwritten = i < followed && !word_is_written(source, (const char *)from + i * WORD);
        set_item(target, i, is_unwritten ? MARK_UNWRITTEN : MARK_WRITTEN);
    }
}

bool words_are_unwritten(word_records *records, const void *bytes, size_t size) {
    word_marks record = words_find(records, bytes);
    size_t count = marks_of(record, bytes, size).count;
    for (size_t i = 0; i < count; i++)
        if (word_is_written(record,
                            MIN((const char *)bytes + i * WORD, last_byte(record, bytes, size))))
            return false;
    return count > 0;
}

// Mapped memory

enum { PAGES_AT_ONCE = 1024 };

// Linux's page map has 64 bits for each page. One that was ever read or written is present or
// swapped out, and what cannot be learnt counts as that.
static void find_touched_pages(int page_map, size_t first, size_t count, bool *is_touched) {
    enum { SWAPPED_BIT = 62 }; // the next says that it is present
    uint64_t entries[PAGES_AT_ONCE];
    size_t size = count * sizeof *entries;
    bool is_known =
        pread(page_map, entries, size, (off_t)(first * sizeof *entries)) == (ssize_t)size;
    for (size_t i = 0; i < count; i++)
        is_touched[i] = !is_known || entries[i] >> SWAPPED_BIT;
}

// Negative if there is none, or if it does not even know of the stack, as under some emulators.
static int open_page_map(void) {
    int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool is_touched = true;
    find_touched_pages(page_map, (uintptr_t)&is_touched / (size_t)sysconf(_SC_PAGESIZE), 1,
                       &is_touched);
    if (is_touched)
        return page_map;
    close(page_map);
    return -1;
}

void words_map(word_records *records, const void *bytes, size_t size) {
    span pages = pages_of(words_find(records, bytes), bytes, size);
    for (size_t i = 0; i < pages.count; i++)
        if (item_of(pages, i) == PAGE_UNMAPPED)
            set_item(pages, i, PAGE_UNTOUCHED);
}

static void look_at_pages(word_marks record, int page_map) {
    span pages = pages_of(record, (const void *)record.start, record.size);
    for (size_t first = 0; first < pages.count; first++) {
        if (item_of(pages, first) != PAGE_UNTOUCHED)
            continue;
        bool is_touched[PAGES_AT_ONCE];
        size_t count = MIN(pages.count - first, PAGES_AT_ONCE);
        find_touched_pages(page_map, (record.start >> record.page_shift) + first, count,
                           is_touched);
        for (size_t i = 0; i < count; i++)
            if (is_touched[i] && item_of(pages, first + i) == PAGE_UNTOUCHED)
                set_item(pages, first + i, PAGE_HOSTS);
        first += count - 1;
    }
}

void words_look_at_mappings(word_records *records) {
    if (!records)
        return;
    int page_map = open_page_map();
    pthread_rwlock_rdlock(&records->lock);
    for (size_t i = 0; i < records->count; i++)
        look_at_pages(records->items[i], page_map);
    pthread_rwlock_unlock(&records->lock);
    if (page_map >= 0)
        close(page_map);
}
