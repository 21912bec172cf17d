// PNG files. libspng reads them and writes the 16-bit ones. The 8-bit ones, which are on the way to
// every first image, go through stb_image_write with libdeflate and one fixed filter, which is the
// fastest of the pairings measured.
#include "harness/picture/picture.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <pthread.h>
#include <spng.h>
#include <stdlib.h>

enum {
    COMPRESSION_LEVEL = 1,
    FILTER_UP = 2,
    HEADER_SIZE = 33,    // the signature and the IHDR chunk
    CHUNK_OVERHEAD = 12, // length, type and checksum
    CHUNK_SIZE_LIMIT = 16 << 20,
};
static const char COMMENT_KEYWORD[] = "Comment";

static unsigned char *compress_rows(unsigned char *rows, int size, int *packed_size, int level) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        return NULL;
    size_t capacity = libdeflate_zlib_compress_bound(compressor, (size_t)size);
    unsigned char *packed = malloc(capacity);
    if (packed)
        *packed_size = (int)libdeflate_zlib_compress(compressor, rows, size, packed, capacity);
    libdeflate_free_compressor(compressor);
    return packed;
}

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS compress_rows
#define STBIW_CRC32(bytes, size) libdeflate_crc32(0, bytes, size)
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image_write.h>

typedef struct codec {
    arena *memory;
    place where;
    spng_ctx *spng;
    picture image;
    int channels;
    file_contents file;
    char *encoded; // from malloc
} codec;

static void release(void *context) {
    codec *job = context;
    spng_ctx_free(job->spng);
    free(job->encoded);
}

static void check(const codec *job, int problem) {
    if (problem == SPNG_EMEM)
        fail_no_memory(job->memory->on_failure);
    if (problem)
        fail_at(job->memory, job->where, "not a valid PNG file: %s", spng_strerror(problem));
}

static const char *read_comment(const codec *job) {
    uint32_t count = 0;
    if (spng_get_text(job->spng, NULL, &count) != 0)
        return NULL;
    struct spng_text *texts = NEW_ARRAY(job->memory, struct spng_text, count);
    check(job, spng_get_text(job->spng, texts, &count));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(texts[i].keyword, COMMENT_KEYWORD) == 0)
            return arena_text(job->memory, texts[i].text, texts[i].length);
    return NULL;
}

static void decode(void *context) {
    codec *job = context;
    struct spng_ihdr header;
    check(job, (job->spng = spng_ctx_new(0)) ? 0 : SPNG_EMEM);
    check(job, spng_set_chunk_limits(job->spng, CHUNK_SIZE_LIMIT, CHUNK_SIZE_LIMIT));
    check(job, spng_set_png_buffer(job->spng, job->file.bytes, job->file.size));
    check(job, spng_get_ihdr(job->spng, &header));

    picture *image = &job->image;
    *image = picture_allocate(job->memory, job->where, header.width, header.height,
                              header.bit_depth > 8 ? SAMPLE_U16 : SAMPLE_U8);
    size_t size = picture_size(image);
    int format = image->type == SAMPLE_U16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8;
    check(job, spng_decode_image(job->spng, image->samples, size, format, SPNG_DECODE_TRNS));
    image->comment = read_comment(job);
}

picture png_decode(arena *memory, place where, file_contents file) {
    codec job = {memory, where, .file = file};
    with_cleanup(memory, decode, release, &job);
    return job.image;
}

static void *without_alpha(arena *memory, const picture *image) {
    size_t count = picture_pixel_count(image), whole = picture_pixel_size(image);
    size_t kept = whole / PICTURE_CHANNELS * 3;
    char *packed = arena_allocate(memory, 1, count * kept + whole);
    const char *samples = image->samples;
    // Each copy has a constant size; the next one overwrites its alpha.
    for (size_t i = 0; i < count; i++)
        if (image->type == SAMPLE_U8)
            memcpy(packed + i * kept, samples + i * whole, sizeof(uint8_t[PICTURE_CHANNELS]));
        else
            memcpy(packed + i * kept, samples + i * whole, sizeof(uint16_t[PICTURE_CHANNELS]));
    return packed;
}

static void configure_stb(void) {
    stbi_write_png_compression_level = COMPRESSION_LEVEL;
    stbi_write_force_png_filter = FILTER_UP;
}

static size_t encode_8_bits(codec *job, const void *samples) {
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_stb);
    int size = 0;
    job->encoded = (char *)stbi_write_png_to_mem(samples, 0, (int)job->image.width,
                                                 (int)job->image.height, job->channels, &size);
    check(job, job->encoded ? 0 : SPNG_EMEM);
    return (size_t)size;
}

static size_t encode_16_bits(codec *job, const void *samples) {
    struct spng_ihdr header = {job->image.width, job->image.height, 16,
                               job->channels == 3 ? SPNG_COLOR_TYPE_TRUECOLOR
                                                  : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    size_t size = picture_pixel_count(&job->image) * job->channels * sizeof(uint16_t);
    check(job, (job->spng = spng_ctx_new(SPNG_CTX_ENCODER)) ? 0 : SPNG_EMEM);
    check(job, spng_set_option(job->spng, SPNG_ENCODE_TO_BUFFER, 1));
    check(job, spng_set_option(job->spng, SPNG_IMG_COMPRESSION_LEVEL, COMPRESSION_LEVEL));
    check(job, spng_set_ihdr(job->spng, &header));
    check(job, spng_encode_image(job->spng, samples, size, SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE));
    int problem;
    job->encoded = spng_get_png_buffer(job->spng, &size, &problem);
    check(job, problem);
    return size;
}

static char *put_word(char *at, size_t value) {
    uint32_t big_endian = htonl((uint32_t)value);
    return mempcpy(at, &big_endian, sizeof big_endian);
}

static char *put_comment_chunk(char *at, const char *comment) {
    char *type = put_word(at, sizeof COMMENT_KEYWORD + strlen(comment));
    at = mempcpy(type, "tEXt", 4);
    at = mempcpy(at, COMMENT_KEYWORD, sizeof COMMENT_KEYWORD);
    at = mempcpy(at, comment, strlen(comment));
    return put_word(at, libdeflate_crc32(0, type, (size_t)(at - type)));
}

static void encode(void *context) {
    codec *job = context;
    const picture *image = &job->image;
    void *samples = job->channels == 3 ? without_alpha(job->memory, image) : image->samples;
    size_t size = (image->type == SAMPLE_U8 ? encode_8_bits : encode_16_bits)(job, samples);

    const char *comment = image->comment;
    job->file.size =
        size + (comment ? CHUNK_OVERHEAD + sizeof COMMENT_KEYWORD + strlen(comment) : 0);
    job->file.bytes = NEW_ARRAY(job->memory, char, job->file.size + 1);
    char *at = mempcpy(job->file.bytes, job->encoded, HEADER_SIZE);
    if (comment)
        at = put_comment_chunk(at, comment);
    memcpy(at, job->encoded + HEADER_SIZE, size - HEADER_SIZE);
}

file_contents png_encode(arena *memory, const picture *image, int channels) {
    codec job = {memory, .image = *image, .channels = channels};
    with_cleanup(memory, encode, release, &job);
    return job.file;
}
