// Pictures in memory, and the files that hold them.
#pragma once

#include "harness/input.h"

enum { PICTURE_CHANNELS = 4, PICTURE_SIDE_LIMIT = 16384 };

typedef enum sample_type { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 } sample_type;

typedef struct picture {
    uint32_t width, height;
    sample_type type;
    void *samples;       // RGBA in the processor's byte order, in tight rows from the top
    const char *comment; // kept in the file; may be NULL
} picture;

static inline size_t picture_pixel_count(const picture *image) {
    return (size_t)image->width * image->height;
}

static inline size_t picture_pixel_size(const picture *image) {
    return (size_t)PICTURE_CHANNELS << image->type;
}

// Reads any PNG as stored, with no gamma applied: SAMPLE_U16 if it has 16 bits, else SAMPLE_U8.
picture png_decode(arena *memory, place where, file_contents file);

// Keeps the first `channels`, 3 or 4, of a picture of SAMPLE_U8 or SAMPLE_U16.
file_contents png_encode(arena *memory, const picture *image, int channels);
