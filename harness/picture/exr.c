// OpenEXR files, through tinyexr. It needs the C++ runtime, so it is loaded only when asked for.
#include "harness/library.h"
#include "harness/picture/picture.h"

#include <stdlib.h>
#include <tinyexr.h>

#define TINYEXR_CALLS(X)         \
    X(ParseEXRVersionFromMemory) \
    X(ParseEXRHeaderFromMemory)  \
    X(LoadEXRImageFromMemory)    \
    X(FreeEXRImage)              \
    X(SaveEXRImageToMemory)      \
    X(FreeEXRHeader)             \
    X(FreeEXRErrorMessage)

static const char COMMENT_ATTRIBUTE[] = "comments";

typedef struct exr_codec {
    arena *memory;
    place where;
    struct {
        TINYEXR_CALLS(LIBRARY_POINTER)
    } library;
    picture image;
    file_contents file;
    EXRHeader parsed;
    EXRImage planes;
    const char *problem;
    void *result; // from malloc
} exr_codec;

static void release(void *context) {
    exr_codec *job = context;
    job->library.FreeEXRImage(&job->planes);
    job->library.FreeEXRHeader(&job->parsed);
    job->library.FreeEXRErrorMessage(job->problem);
    free(job->result);
}

static void run(exr_codec *job, void (*work)(void *)) {
    library_load(job->memory, TINYEXR_FILE, "libtinyexr-dev",
                 (const char *const[]){TINYEXR_CALLS(LIBRARY_NAME) NULL}, &job->library);
    with_cleanup(job->memory, work, release, job);
}

static void check(const exr_codec *job, int status) {
    const char *why = job->problem ? job->problem : "it is damaged";
    int length = (int)strcspn(why, "\n");
    if (status == TINYEXR_ERROR_UNSUPPORTED_FORMAT || status == TINYEXR_ERROR_UNSUPPORTED_FEATURE)
        unsupported_at(job->memory, job->where, "this kind of EXR file is not supported: %.*s",
                       length, why);
    if (status != TINYEXR_SUCCESS)
        fail_at(job->memory, job->where, "cannot read this EXR file: %.*s", length, why);
}

// A file of one channel is grey. Returns -1 if the channel is missing.
static int plane_of(const EXRHeader *header, int channel) {
    const char name[] = {"RGBA"[channel], 0};
    for (int i = 0; i < header->num_channels; i++)
        if (strcmp(header->channels[i].name, name) == 0 ||
            (header->num_channels == 1 && name[0] != 'A'))
            return i;
    return -1;
}

static void copy_tile(picture *image, int channel, const void *plane, size_t left, size_t top,
                      size_t pitch, size_t rows) {
    for (size_t y = top; y < MIN(top + rows, image->height); y++)
        for (size_t x = left; x < MIN(left + pitch, image->width); x++)
            ((uint32_t *)image->samples)[(y * image->width + x) * PICTURE_CHANNELS + channel] =
                ((const uint32_t *)plane)[(y - top) * pitch + x - left];
}

static void copy_channel(exr_codec *job, int channel) {
    picture *image = &job->image;
    int plane = plane_of(&job->parsed, channel);
    if (plane < 0 && channel < PICTURE_CHANNELS - 1)
        fail_at(job->memory, job->where, "this EXR file has no %c channel", "RGB"[channel]);
    for (size_t i = 0; plane < 0 && i < picture_pixel_count(image); i++)
        ((uint32_t *)image->samples)[i * PICTURE_CHANNELS + channel] =
            image->type == SAMPLE_U32 ? 1 : float_bits(1);
    if (plane >= 0 && job->planes.images)
        copy_tile(image, channel, job->planes.images[plane], 0, 0, image->width, image->height);
    size_t width = job->parsed.tile_size_x, height = job->parsed.tile_size_y;
    for (int i = 0; plane >= 0 && i < job->planes.num_tiles; i++) {
        const EXRTile *tile = &job->planes.tiles[i];
        copy_tile(image, channel, tile->images[plane], tile->offset_x * width,
                  tile->offset_y * height, width, height);
    }
}

static void decode(void *context) {
    exr_codec *job = context;
    const unsigned char *bytes = (const unsigned char *)job->file.bytes;
    size_t size = job->file.size;
    EXRVersion version;
    EXRHeader *header = &job->parsed;
    check(job, job->library.ParseEXRVersionFromMemory(&version, bytes, size));
    check(job, job->library.ParseEXRHeaderFromMemory(header, &version, bytes, size, &job->problem));
    check(job, header->num_channels > 0 ? TINYEXR_SUCCESS : TINYEXR_ERROR_INVALID_HEADER);

    const EXRBox2i *box = &header->data_window;
    bool is_integer = header->pixel_types[0] == TINYEXR_PIXELTYPE_UINT;
    picture *image = &job->image;
    *image = picture_allocate(job->memory, job->where, (uint32_t)box->max_x - box->min_x + 1,
                              (uint32_t)box->max_y - box->min_y + 1,
                              is_integer ? SAMPLE_U32 : SAMPLE_F32);
    for (int i = 0; i < header->num_custom_attributes; i++) {
        const EXRAttribute *attribute = &header->custom_attributes[i];
        if (strcmp(attribute->name, COMMENT_ATTRIBUTE) == 0)
            image->comment = arena_text(job->memory, (char *)attribute->value, attribute->size);
    }

    // LoadEXRFromMemory would do the rest, but it leaks its own header if the file is damaged.
    for (int i = 0; i < header->num_channels; i++)
        if (header->pixel_types[i] == TINYEXR_PIXELTYPE_HALF)
            header->requested_pixel_types[i] = TINYEXR_PIXELTYPE_FLOAT;
    // Given a damaged file, tinyexr frees as many planes as this says, before it has set the count.
    EXRImage planes = {.num_channels = header->num_channels};
    check(job, job->library.LoadEXRImageFromMemory(&planes, header, bytes, size, &job->problem));
    job->planes = planes;
    for (int channel = 0; channel < PICTURE_CHANNELS; channel++)
        copy_channel(job, channel);
}

picture exr_decode(arena *memory, place where, file_contents file) {
    exr_codec job = {memory, where, .file = file};
    run(&job, decode);
    return job.image;
}

static void encode(void *context) {
    exr_codec *job = context;
    const picture *image = &job->image;
    size_t count = picture_pixel_count(image);
    // The format lists channels in alphabetical order.
    EXRChannelInfo channels[PICTURE_CHANNELS] = {{"A"}, {"B"}, {"G"}, {"R"}};
    uint32_t *planes[PICTURE_CHANNELS];
    int types[PICTURE_CHANNELS];
    for (int plane = 0; plane < PICTURE_CHANNELS; plane++) {
        types[plane] = image->type == SAMPLE_F32 ? TINYEXR_PIXELTYPE_FLOAT : TINYEXR_PIXELTYPE_UINT;
        planes[plane] = NEW_ARRAY(job->memory, uint32_t, count);
        const uint32_t *first = (const uint32_t *)image->samples + (PICTURE_CHANNELS - 1 - plane);
        for (size_t i = 0; i < count; i++)
            planes[plane][i] = first[i * PICTURE_CHANNELS];
    }

    EXRAttribute comment = {.type = "string", .value = (unsigned char *)image->comment};
    comment.size = image->comment ? (int)strlen(image->comment) : 0;
    memcpy(comment.name, COMMENT_ATTRIBUTE, sizeof COMMENT_ATTRIBUTE);
    EXRHeader header = {
        .num_custom_attributes = image->comment != NULL,
        .custom_attributes = &comment,
        .channels = channels,
        .pixel_types = types,
        .requested_pixel_types = types,
        .num_channels = PICTURE_CHANNELS,
        .compression_type = TINYEXR_COMPRESSIONTYPE_ZIP,
    };
    EXRImage planar = {.images = (unsigned char **)planes,
                       .width = (int)image->width,
                       .height = (int)image->height,
                       .num_channels = PICTURE_CHANNELS};
    size_t size = job->library.SaveEXRImageToMemory(&planar, &header,
                                                    (unsigned char **)&job->result, &job->problem);
    if (size == 0)
        fail_at(job->memory, job->where, "cannot make an EXR file: %s", job->problem);
    job->file = (file_contents){arena_text(job->memory, job->result, size), size};
}

file_contents exr_encode(arena *memory, const picture *image) {
    exr_codec job = {memory, .image = *image};
    run(&job, encode);
    return job.file;
}
