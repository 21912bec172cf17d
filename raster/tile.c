// Moves a tile's texels from and to the images. A clear costs nothing until a block is touched or
// the tile is closed, and a block that is overwritten whole is never read.
#include "raster/tile.h"

enum { BLOCKS_BEFORE_ROWS = 4 };

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint32_t unaligned_words __attribute__((vector_size(16), aligned(1)));

#define FIRST_HALVES(a, b) __builtin_shufflevector(a, b, 0, 1, 4, 5)
#define SECOND_HALVES(a, b) __builtin_shufflevector(a, b, 2, 3, 6, 7)
#define FIRST_WORDS(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define LAST_WORDS(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)

// One sample of a tile, or of one of its blocks, in an image.
typedef struct image_block {
    uint8_t *texels;
    size_t pitch;
    uint32_t bytes; // of a texel
} image_block;

static image_block find_tile(const tile *work, const pass_attachment *attachment, uint32_t sample) {
    size_t slice = (size_t)work->layer * work->current->samples + sample,
           bytes = attachment->format->bytes;
    return (image_block){attachment->memory + slice * attachment->slice_pitch +
                             work->origin[1] * attachment->row_pitch + work->origin[0] * bytes,
                         attachment->row_pitch, (uint32_t)bytes};
}

ALWAYS_INLINE image_block find_block(image_block whole, uint32_t block) {
    whole.texels += block_corner(block, 1) * whole.pitch + block_corner(block, 0) * whole.bytes;
    return whole;
}

// The processor does not see a pattern in so many short rows. A block has as many cache lines as
// a texel has bytes, and asks for its share of those in its row of blocks.
ALWAYS_INLINE void prefetch_block(image_block whole, uint32_t block) {
    const uint8_t *start = whole.texels + block_corner(block, 1) * whole.pitch;
    UNROLLED
    for (uint32_t i = 0; i < whole.bytes; i++) {
        uint32_t line = block % BLOCK_SIDE * whole.bytes + i;
        __builtin_prefetch(start + line % BLOCK_SIDE * whole.pitch + line / BLOCK_SIDE * CACHE_LINE,
                           1, 2);
    }
}

typedef uint8_t eight_bytes __attribute__((vector_size(8)));
typedef uint16_t eight_halves __attribute__((vector_size(16)));
typedef uint64_t two_longs __attribute__((vector_size(16)));

// From two rows of four texels to two quads whose texels alternate, or back.
ALWAYS_INLINE eight_halves exchange_rows(eight_halves x) {
    return __builtin_shufflevector(x, x, 0, 2, 1, 3, 4, 6, 5, 7);
}

// Moves two quads that are side by side, of texels of one byte or two.
ALWAYS_INLINE void move_narrow_quads(uint8_t *top, uint8_t *bottom, uint32_t bytes,
                                     four_words *quads, bool stores) {
    const size_t row_bytes = QUAD_LANES * bytes;
    uint64_t upper = 0, lower = 0;
    if (stores) {
        eight_halves texels =
            exchange_rows((eight_halves)((quads[0] & UINT16_MAX) | quads[1] << 16));
        upper = bytes == 1 ? (uint64_t) __builtin_convertvector(texels, eight_bytes)
                           : ((two_longs)texels)[0];
        lower = bytes == 1 ? upper >> 32 : ((two_longs)texels)[1];
        memcpy(top, &upper, row_bytes);
        memcpy(bottom, &lower, row_bytes);
    } else {
        memcpy(&upper, top, row_bytes);
        memcpy(&lower, bottom, row_bytes);
        four_words both = (four_words)exchange_rows(
            bytes == 1 ? __builtin_convertvector((eight_bytes)(upper | lower << 32), eight_halves)
                       : (eight_halves)(two_longs){upper, lower});
        quads[0] = both & UINT16_MAX;
        quads[1] = both >> 16;
    }
}

// The same for texels of one word.
ALWAYS_INLINE void move_two_quads(unaligned_words *top, unaligned_words *bottom, four_words *quads,
                                  bool stores) {
    const four_words a = stores ? quads[0] : *top, b = stores ? quads[1] : *bottom;
    if (stores) {
        *top = FIRST_HALVES(a, b);
        *bottom = SECOND_HALVES(a, b);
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
        four_words *quads = (four_words *)words + quad;
        if (bytes < 4)
            move_narrow_quads(top, top + place.pitch, bytes, quads, stores);
        else
            (bytes == 4   ? move_two_quads
             : bytes == 8 ? move_wide_quad
                          : move_widest_quad)(
                (unaligned_words *)top, (unaligned_words *)(top + place.pitch), quads, stores);
    }
}

// `area` is from the block's corner.
static void move_each_texel(image_block place, rectangle area, lanes *words, bool stores) {
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        if (!rectangle_holds(area, LANE_X(lane), LANE_Y(lane)))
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

// Blocks of one sample of an attachment. Those in `cleared` all come from the block of the clear
// value.
typedef struct block_move {
    uint32_t attachment, sample;
    uint64_t blocks, cleared;
} block_move;

static lanes *clear_block(const tile *work, uint32_t attachment) {
    return tile_block(work, attachment, work->current->samples, 0);
}

ALWAYS_INLINE void move_whole_blocks(const tile *work, block_move move, image_block whole,
                                     uint32_t bytes, bool stores) {
    lanes *const first = tile_block(work, move.attachment, move.sample, 0),
                 *const clear = clear_block(work, move.attachment);
    const uint64_t has_below = work->whole_blocks >> BLOCK_SIDE;
    whole.bytes = bytes;
    for (uint64_t left = move.blocks; left;) {
        uint32_t block = take_lowest(&left);
        if (has_below >> block & 1)
            prefetch_block(whole, block + BLOCK_SIDE);
        move_whole_block(find_block(whole, block),
                         move.cleared >> block & 1 ? clear : first + block * divide_up(bytes, 4),
                         bytes, stores);
    }
}

ALWAYS_INLINE void move_blocks(const tile *work, block_move move, bool stores) {
    const image_block whole =
        find_tile(work, &work->current->attachments[move.attachment], move.sample);
    uint64_t left = move.blocks;
    move.blocks &= work->whole_blocks;
    switch (whole.bytes) {
    case 1: move_whole_blocks(work, move, whole, 1, stores); break;
    case 2: move_whole_blocks(work, move, whole, 2, stores); break;
    case 4: move_whole_blocks(work, move, whole, 4, stores); break;
    case 8: move_whole_blocks(work, move, whole, 8, stores); break;
    case 16: move_whole_blocks(work, move, whole, 16, stores); break;
    default: move.blocks = 0;
    }
    for (left &= ~move.blocks; left;) {
        uint32_t block = take_lowest(&left);
        const int32_t corner[] = {work->origin[0] + block_corner(block, 0),
                                  work->origin[1] + block_corner(block, 1)};
        lanes *words = move.cleared >> block & 1
                           ? clear_block(work, move.attachment)
                           : tile_block(work, move.attachment, move.sample, block);
        move_each_texel(find_block(whole, block), rectangle_from(work->current->area, corner),
                        words, stores);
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

static void fetch_blocks(const tile *work, uint32_t index, uint32_t sample, uint64_t blocks) {
    const pass_attachment *attachment = &work->current->attachments[index];
    if (!attachment->clears_all)
        move_blocks(work, (block_move){index, sample, blocks}, false);
    while (attachment->clears_some && blocks)
        apply_clear(attachment, tile_block(work, index, sample, take_lowest(&blocks)));
}

static attachment_group group_of(uint32_t attachment) {
    return attachment == DEPTH_ATTACHMENT ? DEPTH_GROUP : COLOR_GROUP;
}

void tile_fetch(tile *work, attachment_group group, uint64_t blocks) {
    // Colours are asked for a block at a time. Once a tile has had a few, it will want most.
    if (group == COLOR_GROUP && __builtin_popcountll(work->present[group]) >= BLOCKS_BEFORE_ROWS)
        blocks |= (uint64_t)UINT8_MAX << (__builtin_ctzll(blocks) & -BLOCK_SIDE) &
                  work->whole_blocks & ~work->present[group];
    work->present[group] |= blocks;
    for (uint64_t attachments = work->current->bound_attachments; attachments;) {
        uint32_t index = take_lowest(&attachments);
        for (uint32_t sample = 0; group_of(index) == group && sample < work->current->samples;
             sample++)
            fetch_blocks(work, index, sample, blocks);
    }
}

static uint64_t blocks_inside(rectangle area) {
    for (int axis = 0; axis < 2; axis++) {
        area.low[axis] = (area.low[axis] + BLOCK_SIDE - 1) & -BLOCK_SIDE;
        area.high[axis] = ((area.high[axis] + 1) & -BLOCK_SIDE) - 1;
    }
    return rectangle_is_empty(area) ? 0 : blocks_in(area);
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
    work->whole_blocks = blocks_inside(work->area);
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
    uint64_t untouched = attachment->clears_some ? blocks_in(work->area) & ~present : 0;
    uint64_t cleared = attachment->clears_all ? untouched : 0;
    if (cleared)
        apply_clear(attachment, clear_block(work, index));
    for (uint32_t sample = 0; sample < current->samples; sample++) {
        if (untouched != cleared)
            fetch_blocks(work, index, sample, untouched);
        move_blocks(work, (block_move){index, sample, present | untouched, cleared}, true);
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
