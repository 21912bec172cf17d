// Moving and setting the bytes of regions: uploads, downloads, copies and clears.
#include "image/transfer.h"

#include "base/failure.h"
#include "base/float_mode.h"
#include "base/shares.h"
#include "image/codec.h"

// Clears are shared out in bands of about this many bytes.
enum { CLEAR_BAND_BYTES = 1 << 18 };

// Rows of texels, or of blocks, in an image or in plain memory.
typedef struct box {
    uint8_t *memory;
    size_t stride, row_pitch, slice_pitch;
    uint32_t columns, rows, slices;
} box;

shale_status image_region_check(const image *picture, image_region *region, shale_error *error) {
    if (region->level >= picture->level_count)
        return report(error, SHALE_INVALID, "there is no level %u: the image has %u", region->level,
                      picture->level_count);
    const image_level *level = &picture->levels[region->level];
    const uint32_t extents[3] = {level->width, level->height, level->depth * picture->layers};
    const char *const names[3] = {"x", "y", picture->layers > 1 ? "layer" : "z"};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t origin = region->origin[axis], *size = &region->size[axis], extent = extents[axis];
        if (origin >= extent || *size > extent - origin)
            return report(error, SHALE_INVALID,
                          "the region reaches %s %llu, and level %u ends at %u", names[axis],
                          (unsigned long long)origin + MAX(*size, 1) - 1, region->level,
                          extent - 1);
        *size = *size ? *size : extent - origin;
        uint32_t side = format_block_extent(picture->format, axis);
        if (origin % side || (*size % side && origin + *size != extent))
            return report(error, SHALE_INVALID, "the region cuts through %u x %u blocks along %s",
                          picture->format->block_size[0], picture->format->block_size[1],
                          names[axis]);
    }
    return SHALE_OK;
}

static box box_in_image(const image *picture, const image_region *region) {
    const shale_format_info *format = picture->format;
    const image_level *level = &picture->levels[region->level];
    size_t start = (size_t)format_blocks(format, 1, region->origin[1]) * level->row_pitch +
                   (size_t)format_blocks(format, 0, region->origin[0]) * format->bytes;
    return (box){image_slice(picture, region->level, region->origin[2], 0) + start,
                 format->bytes,
                 level->row_pitch,
                 level->slice_pitch,
                 format_blocks(format, 0, region->size[0]),
                 format_blocks(format, 1, region->size[1]),
                 region->size[2] * picture->samples};
}

static box box_in_memory(const image *picture, const image_region *region, const void *memory,
                         texel_rows given) {
    const shale_format_info *format = picture->format;
    box rows = {(uint8_t *)memory, format_aspect_bytes(format, given.aspect),
                .columns = format_blocks(format, 0, region->size[0]),
                .rows = format_blocks(format, 1, region->size[1]),
                .slices = region->size[2] * picture->samples};
    rows.row_pitch = given.row_pitch ? given.row_pitch : rows.columns * rows.stride;
    rows.slice_pitch = given.slice_pitch ? given.slice_pitch : rows.row_pitch * rows.rows;
    return rows;
}

static uint8_t *box_row(const box *place, size_t index) {
    return place->memory + index / place->rows * place->slice_pitch +
           index % place->rows * place->row_pitch;
}

// Copies `bytes` bytes of each texel.
static void copy_box(const box *to, const box *from, size_t bytes) {
    for (size_t row = 0; row < (size_t)from->rows * from->slices; row++) {
        uint8_t *target = box_row(to, row);
        const uint8_t *source = box_row(from, row);
        if (to->stride == bytes && from->stride == bytes)
            memmove(target, source, from->columns * bytes);
        else
            for (size_t x = 0; x < from->columns; x++)
                memmove(target + x * to->stride, source + x * from->stride, bytes);
    }
}

// Narrows a box in an image to one aspect, and returns the bytes that it takes of each texel.
static size_t narrow_to_aspect(box *texels, const shale_format_info *format, shale_aspect aspect) {
    if (aspect == SHALE_ASPECT_DEFAULT)
        return format->bytes;
    shale_channel channel =
        format
            ->channels[aspect == SHALE_ASPECT_DEPTH ? SHALE_DEPTH_CHANNEL : SHALE_STENCIL_CHANNEL];
    texels->memory += channel.offset / 8;
    return channel.bits / 8;
}

void image_upload(const image *to, const image_region *region, const void *from, texel_rows rows) {
    box target = box_in_image(to, region), source = box_in_memory(to, region, from, rows);
    copy_box(&target, &source, narrow_to_aspect(&target, to->format, rows.aspect));
}

void image_download(const image *from, const image_region *region, void *to, texel_rows rows) {
    box source = box_in_image(from, region), target = box_in_memory(from, region, to, rows);
    size_t bytes = narrow_to_aspect(&source, from->format, rows.aspect);
    // 24 bits of depth come out in 32.
    for (size_t row = 0; bytes < target.stride && row < (size_t)target.rows * target.slices; row++)
        memset(box_row(&target, row), 0, target.columns * target.stride);
    copy_box(&target, &source, bytes);
}

size_t image_region_bytes(const image *picture, const image_region *region, shale_aspect aspect) {
    box rows = box_in_memory(picture, region, NULL, (texel_rows){aspect});
    return rows.slices * rows.slice_pitch;
}

void image_copy(const image *to, const image_region *to_region, const image *from,
                const image_region *from_region, shale_aspect aspect) {
    box target = box_in_image(to, to_region), source = box_in_image(from, from_region);
    narrow_to_aspect(&target, to->format, aspect);
    copy_box(&target, &source, narrow_to_aspect(&source, from->format, aspect));
}

typedef struct clearing {
    box target;
    uint32_t texel[TEXEL_WORDS], changed_bits[TEXEL_WORDS];
    bool whole_texels;
    size_t band_rows;
} clearing;

// Each copy doubles what is filled.
static void fill_row(uint8_t *row, size_t bytes, const void *texel, size_t texel_bytes) {
    memcpy(row, texel, texel_bytes);
    for (size_t filled = texel_bytes; filled < bytes; filled *= 2)
        memcpy(row + filled, row, MIN(filled, bytes - filled));
}

static void merge_row(uint8_t *row, size_t bytes, const clearing *job) {
    const uint8_t *texel = (const uint8_t *)job->texel,
                  *changed = (const uint8_t *)job->changed_bits;
    size_t stride = job->target.stride;
    for (size_t i = 0; i < stride; i++) {
        uint8_t kept = (uint8_t)~changed[i], added = texel[i] & changed[i];
        for (size_t at = i; kept != UINT8_MAX && at < bytes; at += stride)
            row[at] = (row[at] & kept) | added;
    }
}

static void clear_band(void *context, size_t band, unsigned worker) {
    (void)worker;
    const clearing *job = context;
    const box *target = &job->target;
    size_t first = band * job->band_rows, bytes = target->columns * target->stride;
    size_t end = MIN(first + job->band_rows, (size_t)target->rows * target->slices);
    for (size_t row = first; row < end; row++) {
        if (!job->whole_texels)
            merge_row(box_row(target, row), bytes, job);
        else if (row == first)
            fill_row(box_row(target, row), bytes, job->texel, target->stride);
        else
            memcpy(box_row(target, row), box_row(target, first), bytes);
    }
}

void image_clear(image_workers workers, const image *to, const image_region *region,
                 const uint32_t channels[TEXEL_CHANNELS], uint32_t channel_mask) {
    clearing job = {box_in_image(to, region)};
    uint32_t all_bits[TEXEL_WORDS];
    texel_encode(to->format, channels, job.texel);
    format_channel_bits(to->format, channel_mask, job.changed_bits);
    format_channel_bits(to->format, ALL_CHANNELS, all_bits);
    job.whole_texels = memcmp(job.changed_bits, all_bits, sizeof all_bits) == 0;
    job.band_rows = divide_up(CLEAR_BAND_BYTES, job.target.columns * job.target.stride);
    image_workers_run(workers,
                      divide_up((size_t)job.target.rows * job.target.slices, job.band_rows),
                      clear_band, &job);
}

void image_workers_run(image_workers workers, size_t count, pool_task *task, void *context) {
    if (workers.threads && count > 1) {
        pool_run_in_shares(workers.threads, count, task, context);
        return;
    }
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    for (size_t i = 0; i < count; i++)
        task(context, i, 0);
    float_mode_swap(callers);
}
