// Moves a tile's texels from and to the images. A clear costs nothing until a block is touched or
// the tile is closed, and a block that is overwritten whole is never read.
#include "raster/tile.h"

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint32_t unaligned_words __attribute__((vector_size(16), aligned(1)));

#define FIRST_HALVES(a, b) __builtin_shufflevector(a, b, 0, 1, 4, 5)
#define SECOND_HALVES(a, b) __builtin_shufflevector(a, b, 2, 3, 6, 7)
#define FIRST_WORDS(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define LAST_WORDS(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)

// One block of one sample, in an image.
typedef struct image_block {
    uint8_t *texels;
    size_t pitch;
    uint32_t bytes; // of a texel
    rectangle area; // of the pass, from the block's corner
} image_block;

ALWAYS_INLINE image_block find_block(const tile *work, const pass_attachment *attachment,
                                     uint32_t sample, uint32_t block) {
    const pass *current = work->current;
    int32_t x = work->origin[0] + block_corner(block, 0);
    int32_t y = work->origin[1] + block_corner(block, 1);
    size_t slice = (size_t)work->layer * current->samples + sample,
           bytes = attachment->format->bytes;
    return (image_block){attachment->memory + slice * attachment->slice_pitch +
                             y * attachment->row_pitch + x * bytes,
                         attachment->row_pitch, (uint32_t)bytes,
                         rectangle_from(current->area, (int32_t[]){x, y})};
}

// The processor does not see a pattern in so many short rows.
ALWAYS_INLINE void prefetch_rows(image_block place, int first_row) {
    if (place.area.high[1] < first_row + BLOCK_SIDE - 1)
        return;
    UNROLLED
    for (int row = first_row; row < first_row + BLOCK_SIDE; row++)
        __builtin_prefetch(place.texels + row * place.pitch, 1, 2);
}

void tile_prefetch_colors(const tile *work, uint32_t block) {
    for (uint64_t attachments = work->written_attachments & ~(1u << DEPTH_ATTACHMENT); attachments;)
        prefetch_rows(
            find_block(work, &work->current->attachments[take_lowest(&attachments)], 0, block), 0);
}

typedef uint8_t four_bytes __attribute__((vector_size(4), aligned(1)));
typedef uint16_t four_halves __attribute__((vector_size(8), aligned(1)));

ALWAYS_INLINE four_words load_four(const uint8_t *row, uint32_t bytes) {
    return bytes == 1   ? __builtin_convertvector(*(const four_bytes *)row, four_words)
           : bytes == 2 ? __builtin_convertvector(*(const four_halves *)row, four_words)
                        : *(const unaligned_words *)row;
}

ALWAYS_INLINE void store_four(uint8_t *row, uint32_t bytes, four_words words) {
    if (bytes == 1)
        *(four_bytes *)row = __builtin_convertvector(words, four_bytes);
    else if (bytes == 2)
        *(four_halves *)row = __builtin_convertvector(words, four_halves);
    else
        *(unaligned_words *)row = words;
}

// Moves two quads that are side by side, of texels of up to one word.
ALWAYS_INLINE void move_narrow_quads(uint8_t *top, uint8_t *bottom, uint32_t bytes,
                                     four_words *quads, bool stores) {
    four_words a = stores ? quads[0] : load_four(top, bytes),
               b = stores ? quads[1] : load_four(bottom, bytes);
    if (stores) {
        store_four(top, bytes, FIRST_HALVES(a, b));
        store_four(bottom, bytes, SECOND_HALVES(a, b));
    } else {
        quads[0] = FIRST_HALVES(a, b);
        quads[1] = SECOND_HALVES(a, b);
    }
}

// Moves one quad of texels of two words.
ALWAYS_INLINE void move_wide_quad(unaligned_words *top, unaligned_words *bottom, four_words *quad,
                                  bool stores) {
    four_words *second = quad + BATCH_QUADS;
    four_words a = stores ? *quad : *top, b = stores ? *second : *bottom;
    if (stores) {
        *top = FIRST_WORDS(a, b);
        *bottom = LAST_WORDS(a, b);
    } else {
        *quad = __builtin_shufflevector(a, b, 0, 2, 4, 6);
        *second = __builtin_shufflevector(a, b, 1, 3, 5, 7);
    }
}

// Moves one quad of texels of four words, which is a transposition either way.
ALWAYS_INLINE void move_widest_quad(unaligned_words *top, unaligned_words *bottom, four_words *quad,
                                    bool stores) {
    unaligned_words *texels[] = {top, top + 1, bottom, bottom + 1};
    unaligned_words *words[] = {quad, quad + BATCH_QUADS, quad + 2 * BATCH_QUADS,
                                quad + 3 * BATCH_QUADS};
    unaligned_words **from = stores ? words : texels, **to = stores ? texels : words;
    const four_words pairs[] = {FIRST_WORDS(*from[0], *from[1]), FIRST_WORDS(*from[2], *from[3]),
                                LAST_WORDS(*from[0], *from[1]), LAST_WORDS(*from[2], *from[3])};
    UNROLLED
    for (int i = 0; i < 4; i += 2) {
        *to[i] = FIRST_HALVES(pairs[i], pairs[i + 1]);
        *to[i + 1] = SECOND_HALVES(pairs[i], pairs[i + 1]);
    }
}

ALWAYS_INLINE void move_whole_block(image_block place, lanes *words, uint32_t bytes, bool stores) {
    UNROLLED
    for (int quad = 0; quad < BATCH_QUADS; quad += bytes <= 4 ? 2 : 1) {
        int lane = quad * QUAD_LANES;
        uint8_t *top = place.texels + LANE_Y(lane) * place.pitch + LANE_X(lane) * bytes;
        if (bytes <= 4)
            move_narrow_quads(top, top + place.pitch, bytes, (four_words *)words + quad, stores);
        else
            (bytes == 8 ? move_wide_quad : move_widest_quad)((unaligned_words *)top,
                                                             (unaligned_words *)(top + place.pitch),
                                                             (four_words *)words + quad, stores);
    }
}

static void move_each_texel(image_block place, lanes *words, bool stores) {
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        if (!rectangle_holds(place.area, LANE_X(lane), LANE_Y(lane)))
            continue;
        uint8_t *texel = place.texels + LANE_Y(lane) * place.pitch + LANE_X(lane) * place.bytes;
        for (uint32_t at = 0; at < place.bytes; at += 4) {
            uint32_t *word = &words[at / 4].u32[lane];
            if (!stores)
                *word = 0;
            void *to = stores ? (void *)(texel + at) : word;
            const void *from = stores ? (void *)word : texel + at;
            if (place.bytes - at >= 4)
                memcpy(to, from, 4);
            else
                memcpy(to, from, place.bytes - at);
        }
    }
}

ALWAYS_INLINE void move_block(image_block place, lanes *words, bool stores) {
    bool is_whole = rectangle_holds(place.area, 0, 0) &&
                    rectangle_holds(place.area, BLOCK_SIDE - 1, BLOCK_SIDE - 1);
    switch (is_whole ? place.bytes : 0) {
    case 1: move_whole_block(place, words, 1, stores); break;
    case 2: move_whole_block(place, words, 2, stores); break;
    case 4: move_whole_block(place, words, 4, stores); break;
    case 8: move_whole_block(place, words, 8, stores); break;
    case 16: move_whole_block(place, words, 16, stores); break;
    default: move_each_texel(place, words, stores);
    }
}

static void apply_clear(const pass_attachment *attachment, lanes *words) {
    for (uint32_t w = 0; w < attachment->words; w++) {
        four_words *quads = (four_words *)&words[w], clear = (four_words){0} + attachment->clear[w];
        uint32_t kept = ~attachment->cleared_bits[w];
        if (attachment->clears_all) {
            UNROLLED
            for (int quad = 0; quad < BATCH_QUADS; quad++)
                quads[quad] = clear;
        } else {
            for (int quad = 0; quad < BATCH_QUADS; quad++)
                quads[quad] = (quads[quad] & kept) | clear;
        }
    }
}

static void fetch_block(const tile *work, uint32_t index, uint32_t sample, uint32_t block) {
    const pass_attachment *attachment = &work->current->attachments[index];
    lanes *words = tile_block(work, index, sample, block);
    if (!attachment->clears_all) {
        image_block place = find_block(work, attachment, sample, block);
        prefetch_rows(place, BLOCK_SIDE);
        move_block(place, words, false);
    }
    if (attachment->clears_some)
        apply_clear(attachment, words);
}

static attachment_group group_of(uint32_t attachment) {
    return attachment == DEPTH_ATTACHMENT ? DEPTH_GROUP : COLOR_GROUP;
}

void tile_fetch(tile *work, attachment_group group, uint64_t blocks) {
    work->present[group] |= blocks;
    for (uint64_t attachments = work->current->bound_attachments; attachments;) {
        uint32_t index = take_lowest(&attachments);
        for (uint32_t sample = 0; group_of(index) == group && sample < work->current->samples;
             sample++)
            for (uint64_t left = blocks; left;)
                fetch_block(work, index, sample, take_lowest(&left));
    }
}

tile *tile_open(worker *self, uint32_t index, rectangle area) {
    const pass *current = &self->raster->current;
    tile *work = scratch_reserve(self, &self->tile, sizeof *work);
    work->self = self;
    work->current = current;
    work->texels = scratch_reserve(self, &self->tile_texels, current->tile_lanes * sizeof(lanes));
    work->origin[0] = tile_origin(current, index, 0);
    work->origin[1] = tile_origin(current, index, 1);
    work->layer = index / current->layer_tiles;
    int32_t last = (1 << current->tile_bits) - 1;
    work->area =
        rectangle_overlap(rectangle_from(area, work->origin), (rectangle){{0, 0}, {last, last}});
    work->present[COLOR_GROUP] = work->present[DEPTH_GROUP] = 0;
    work->written_attachments = 0;
    work->bounded_blocks = work->unmeasured_blocks = work->unmeasured_stamps = 0;
    work->draw = work->shaded = NULL;
    work->traced = NULL;
    work->counted = (fragment_counts){0};
    work->slot_count = work->drawn_slots = work->deferred_count = 0;
    work->quads.count = work->pixels.count = work->coarse.quad_count = 0;
    return work;
}

static void store_attachment(tile *work, uint32_t index) {
    const pass *current = work->current;
    const pass_attachment *attachment = &current->attachments[index];
    uint64_t present = work->present[group_of(index)];
    uint64_t blocks = attachment->clears_some ? blocks_in(work->area) : present;
    lanes *cleared = tile_block(work, index, current->samples, 0);
    if (attachment->clears_all)
        apply_clear(attachment, cleared);
    for (uint32_t sample = 0; sample < current->samples; sample++) {
        for (uint64_t left = blocks; left;) {
            uint32_t block = take_lowest(&left);
            lanes *words = tile_block(work, index, sample, block);
            if (!(present >> block & 1) && attachment->clears_all)
                words = cleared;
            else if (!(present >> block & 1))
                fetch_block(work, index, sample, block);
            image_block place = find_block(work, attachment, sample, block);
            prefetch_rows(place, BLOCK_SIDE);
            move_block(place, words, true);
        }
    }
}

void tile_report_counts(tile *work) {
    const raster_pipeline *pipeline = work->draw->pipeline;
    const output_plan *plan = work->draw->plan;
    fragment_counts counted = work->counted;
    work->counted = (fragment_counts){0};
    if (has_stage(pipeline->shaders, SHALE_STAGE_FRAGMENT))
        count_statistic(pipeline->counters, STATISTIC_FRAGMENT_INVOCATIONS,
                        plan->per_sample ? counted.samples : counted.pixels);
    if (pipeline->counters->samples_passed)
        atomic_fetch_add_explicit(pipeline->counters->samples_passed,
                                  plan->counts_late ? counted.late_samples : counted.samples,
                                  memory_order_relaxed);
}

void tile_close(tile *work) {
    for (uint64_t attachments = work->current->bound_attachments; attachments;) {
        uint32_t index = take_lowest(&attachments);
        if (work->written_attachments >> index & 1 || work->current->attachments[index].clears_some)
            store_attachment(work, index);
    }
}
