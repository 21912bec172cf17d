// Pictures in memory, and the files that hold them.
#pragma once

#include "harness/input.h"

enum { PICTURE_CHANNELS = 4, CUBE_FACES = 6 };

// The first two stand for values from 0 to 1.
typedef enum sample_type { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32, SAMPLE_U32, SAMPLE_I32 } sample_type;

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
    return (size_t)PICTURE_CHANNELS << MIN(image->type, SAMPLE_F32);
}

// In bytes.
static inline size_t picture_size(const picture *image) {
    return picture_pixel_count(image) * picture_pixel_size(image);
}

// Whether pixel number `index` has the same type and bits in both.
static inline bool pictures_share_pixel(const picture *first, const picture *second, size_t index) {
    size_t size = picture_pixel_size(first);
    return first->type == second->type &&
           memcmp((const char *)first->samples + index * size,
                  (const char *)second->samples + index * size, size) == 0;
}

// A size that is empty or over the limit is blamed on `where`.
void picture_check_size(arena *memory, place where, const picture *image);

// Zeroed, and checked likewise.
picture picture_allocate(arena *memory, place where, uint32_t width, uint32_t height,
                         sample_type type);

// Sample number `index`, counting channels, as a shader would see it.
double picture_value(const picture *image, size_t index);

// For pictures that are not of integers. From 0 to 1, values are clamped and NaN is 0.
void picture_set_value(const picture *image, size_t index, double value);

// A pixel as "(255, 128, 0, 255)", with its samples as they are stored.
const char *picture_pixel_text(arena *memory, const picture *image, uint32_t x, uint32_t y);

// Likewise, to any type but integers.
picture picture_converted(arena *memory, const picture *image, sample_type type);
bool picture_is_one_color(const picture *image);

// EXR if the name ends in .exr, else PNG.
file_contents picture_encode(arena *memory, const picture *image, const char *path);
void picture_save(arena *memory, const picture *image, const char *path);

// texture.h has the calls that read a file of any format.
picture jpeg_decode(arena *memory, place where, file_contents file);
picture hdr_decode(arena *memory, place where, file_contents bytes);
picture tga_decode(arena *memory, place where, file_contents bytes);
bool tga_is_plausible(file_contents file);

// Samples are SAMPLE_F32 or SAMPLE_U32; signed ones are written as their bits.
picture exr_decode(arena *memory, place where, file_contents file, const char *layer); // or NULL
// The names of all its pictures, with "" first for the usual one; and one of them by its number.
word_list exr_list(arena *memory, place where, file_contents file);
picture exr_decode_listed(arena *memory, place where, file_contents file, size_t index);
file_contents exr_encode(arena *memory, const picture *image);

// Reads any PNG as stored, with no gamma applied: SAMPLE_U16 if it has 16 bits, else SAMPLE_U8.
picture png_decode(arena *memory, place where, file_contents file);

// Keeps the first `channels`, 3 or 4, of a picture of SAMPLE_U8 or SAMPLE_U16.
file_contents png_encode(arena *memory, const picture *image, int channels);
