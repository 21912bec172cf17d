#include "engine/transfer.h"

// Large copies are shared out in bands of about this many bytes.
enum { BAND_BYTES = 1 << 18 };

static void fill(const transfer_end *to, uint32_t word) {
    uint32_t *words = to->bytes, run[CACHE_LINE];
    for (size_t i = 0; i < COUNT_OF(run); i++)
        run[i] = word;
    size_t left = to->size / sizeof word;
    for (; left >= COUNT_OF(run); left -= COUNT_OF(run), words += COUNT_OF(run))
        memcpy(words, run, sizeof run);
    while (left--)
        *words++ = word;
}

static void copy(const transfer_end *to, const transfer_end *from, texel_rows rows) {
    if (to->picture && from->picture)
        image_copy(to->picture, &to->region, from->picture, &from->region, rows.aspect);
    else if (to->picture)
        image_upload(to->picture, &to->region, from->bytes, rows);
    else if (from->picture)
        image_download(from->picture, &from->region, to->bytes, rows);
    else
        memmove(to->bytes, from->bytes, to->size);
}

// The rows of a copy between two buffers are single bytes.
typedef struct banded_copy {
    const transfer_desc *desc;
    size_t rows, rows_in_band, row_pitch;
} banded_copy;

static transfer_end band_of(const banded_copy *job, transfer_end end, size_t band) {
    const size_t first = band * job->rows_in_band, rows = MIN(job->rows_in_band, job->rows - first);
    if (end.picture) {
        end.region.origin[1] += first;
        end.region.size[1] = rows;
    } else {
        end.bytes = (char *)end.bytes + first * job->row_pitch;
        end.size = rows * job->row_pitch;
    }
    return end;
}

static void copy_band(void *context, size_t band, unsigned worker) {
    (void)worker;
    const banded_copy *job = context;
    const transfer_end to = band_of(job, job->desc->to, band),
                       from = band_of(job, job->desc->from, band);
    copy(&to, &from, job->desc->rows);
}

static bool is_plane_of_texels(const transfer_end *end) {
    return !end->picture || (!end->picture->format->compressed && end->picture->samples == 1 &&
                             end->region.size[2] == 1);
}

// Bands that overlap would need an order.
static bool are_apart(const transfer_end *a, const transfer_end *b) {
    if (a->picture || b->picture)
        return !a->picture || !b->picture || a->picture->memory != b->picture->memory;
    const uintptr_t first = (uintptr_t)a->bytes, second = (uintptr_t)b->bytes;
    return MAX(first, second) - MIN(first, second) >= b->size;
}

static void copy_on_all(image_workers workers, const transfer_desc *desc) {
    const transfer_end *from = &desc->from, *to = &desc->to, *texels = to->picture ? to : from;
    banded_copy job = {desc, to->size, BAND_BYTES, 1};
    if (texels->picture) {
        const size_t row_bytes = (size_t)texels->region.size[0] *
                                 format_aspect_bytes(texels->picture->format, desc->rows.aspect);
        job = (banded_copy){desc, texels->region.size[1], divide_up(BAND_BYTES, row_bytes),
                            desc->rows.row_pitch ? desc->rows.row_pitch : row_bytes};
    }
    if (job.rows > job.rows_in_band && is_plane_of_texels(from) && is_plane_of_texels(to) &&
        are_apart(from, to))
        image_workers_run(workers, divide_up(job.rows, job.rows_in_band), copy_band, &job);
    else
        copy(to, from, desc->rows);
}

void transfer_run(image_workers workers, const transfer_desc *desc) {
    const transfer_end *from = &desc->from, *to = &desc->to;
    switch (desc->kind) {
    case TRANSFER_FILL: fill(to, desc->value[0]); break;
    case TRANSFER_COPY: copy_on_all(workers, desc); break;
    case TRANSFER_BLIT:
        image_blit(workers, to->picture, &to->region, from->picture, &from->region, desc->filter,
                   desc->flips, desc->rows.aspect);
        break;
    case TRANSFER_CLEAR:
        image_clear(workers, to->picture, &to->region, desc->value,
                    aspect_channels(desc->rows.aspect));
        break;
    case TRANSFER_RESOLVE:
        image_resolve(workers, to->picture, &to->region, from->picture, &from->region,
                      desc->resolve, desc->rows.aspect);
        break;
    case TRANSFER_GENERATE_LEVELS: image_generate_levels(workers, to->picture); break;
    }
}
