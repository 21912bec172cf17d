#include "engine/transfer.h"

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

void transfer_run(image_workers workers, const transfer_desc *desc) {
    const transfer_end *from = &desc->from, *to = &desc->to;
    switch (desc->kind) {
    case TRANSFER_FILL: fill(to, desc->value[0]); break;
    case TRANSFER_COPY: copy(to, from, desc->rows); break;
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
