// The record of which words of memory, and which texels of images, something has written.
//
// The owner of memory begins and ends its record. The engine and the probes mark it. Whatever has
// no record counts as written, so every function here accepts NULL for one. Marks may be set and
// read on any threads at once.
#pragma once

#include "image/transfer.h"

typedef enum written_mark {
    MARK_UNWRITTEN,
    MARK_WRITTEN = UINT8_MAX,
} written_mark;

static inline bool mark_is_set(const uint8_t *mark) {
    return __atomic_load_n(mark, __ATOMIC_RELAXED) != MARK_UNWRITTEN;
}

static inline void mark_set(uint8_t *mark) {
    if (!mark_is_set(mark))
        __atomic_store_n(mark, MARK_WRITTEN, __ATOMIC_RELAXED);
}

// Words. The records of a device, by address. A word is written if any of its bytes is.
typedef struct word_records word_records;

word_records *word_records_create(void); // NULL if memory runs out
void word_records_destroy(word_records *records);

// All start unwritten. Returns false if memory runs out.
bool words_begin_record(word_records *records, const void *bytes, size_t size);
void words_end_record(word_records *records, const void *bytes);

void words_mark(word_records *records, const void *bytes, size_t size, written_mark mark);
void words_copy_marks(word_records *records, const void *to, const void *from, size_t size);
// Whether the range has words, and none is written.
bool words_are_unwritten(word_records *records, const void *bytes, size_t size);

// The host may write these bytes from now on. It is taken to have written all of each page that
// the system shows as touched, by anything, when words_look_at_mappings is called.
void words_map(word_records *records, const void *bytes, size_t size);
// Call it wherever the host's writes may become visible to the device.
void words_look_at_mappings(word_records *records);

typedef enum page_state {
    PAGE_UNMAPPED,
    PAGE_UNTOUCHED,
    PAGE_HOSTS, // all its words count as written, for good
} page_state;

// One record, for as long as its memory lasts. `marks` is NULL if there is none.
typedef struct word_marks {
    uintptr_t start;
    size_t size;
    uint8_t *marks;
    uint8_t *pages; // a page_state for each that it overlaps
    uint32_t page_shift;
} word_marks;

word_marks words_find(word_records *records, const void *bytes);

static inline uint8_t *mark_of_word(word_marks record, const void *byte) {
    return &record.marks[((uintptr_t)byte - record.start) / sizeof(uint32_t)];
}

static inline uint8_t *state_of_page(word_marks record, const void *byte) {
    return &record.pages[((uintptr_t)byte >> record.page_shift) -
                         (record.start >> record.page_shift)];
}

static inline bool word_is_written(word_marks record, const void *byte) {
    return __atomic_load_n(state_of_page(record, byte), __ATOMIC_RELAXED) == PAGE_HOSTS ||
           mark_is_set(mark_of_word(record, byte));
}

// If so, the marks of the range need be neither set nor read.
bool words_need_no_marks(word_marks record, const void *bytes, size_t size);

// Texels. A texel is written if any of its channels or samples is. Stencil is not followed.
typedef struct texel_record texel_record;

// Sets `picture->written`, before any view is made. Returns false if memory runs out.
bool texels_begin_record(image *picture);
void texels_end_record(image *picture);

// Regions are cut to their level.
void texels_mark(texel_record *record, image_region region, written_mark mark);
void texels_copy_marks(texel_record *to, image_region to_region, texel_record *from,
                       image_region from_region);
bool texels_are_unwritten(texel_record *record, image_region region); // all of them

// Whether every texel of the view is written. Asking again is cheap.
bool view_is_written(const image_view *view);
// NULL if the view has no record, or no such texel. `slice` is the layer, or z.
uint8_t *mark_of_texel(const image_view *view, uint32_t level, uint32_t x, uint32_t y,
                       uint32_t slice);
// The marks as an image of r8, to be sampled in place of the view, which must have a record.
void view_of_marks(const image_view *view, image_view *marks);
