// Moves a tile's texels from and to the images. A clear costs nothing until a block is touched or
// the tile is closed, and a block that is overwritten whole is never read.
#include "raster/tile.h"

#include "raster/block_moves.h"
#include "raster/kernels.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum { BLOCKS_BEFORE_ROWS = 4, TILE_SIDE = 1 << TILE_BITS };

static image_block find_slice(const tile *work, image_layers layers, size_t slice, uint32_t bytes) {
    return (image_block){layers.memory + slice * layers.slice_pitch +
                             work->origin[1] * layers.row_pitch + (size_t)work->origin[0] * bytes,
                         layers.row_pitch, bytes};
}

static image_block find_tile(const tile *work, uint32_t index, uint32_t sample) {
    const pass_attachment *attachment = &work->current->attachments[index];
    return find_slice(work, attachment->drawn,
                      (size_t)work->layer * work->current->samples + sample,
                      attachment->format->bytes);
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

// Blocks of one sample of an attachment. Those in `cleared` all come from the block of the clear
// value.
typedef struct block_move {
    uint32_t attachment, sample;
    uint64_t blocks, cleared;
} block_move;

static lanes *clear_block(const tile *work, uint32_t attachment) {
    return tile_block(work, attachment, work->current->samples, 0);
}

static lanes *words_of(const tile *work, block_move move, uint32_t block) {
    return move.cleared >> block & 1 ? clear_block(work, move.attachment)
                                     : tile_block(work, move.attachment, move.sample, block);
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

ALWAYS_INLINE void move_blocks(const tile *work, block_move move, image_block whole, bool stores) {
    uint64_t left = move.blocks;
    move.blocks &= work->whole_blocks;
    WITH_MOVABLE_SIZE(size, whole.bytes, move_whole_blocks(work, move, whole, size, stores)) {
        move.blocks = 0;
    }
    for (left &= ~move.blocks; left;) {
        uint32_t block = take_lowest(&left);
        const int32_t corner[] = {work->origin[0] + block_corner(block, 0),
                                  work->origin[1] + block_corner(block, 1)};
        move_each_texel(find_block(whole, block), rectangle_from(work->current->area, corner),
                        words_of(work, move, block), stores);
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
        move_blocks(work, (block_move){index, sample, blocks}, find_tile(work, index, sample),
                    false);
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
        if (group_of(index) != group)
            continue;
        uint32_t samples = work->current->samples;
        if (samples > 1 && group == COLOR_GROUP && work->current->attachments[index].clears_all) {
            work->uniform_blocks[index] |= blocks;
            samples = 1;
        }
        for (uint32_t sample = 0; sample < samples; sample++)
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
    memset(work->uniform_blocks, 0, sizeof work->uniform_blocks);
    work->written_attachments = 0;
    work->bounded_blocks = work->unmeasured_blocks = work->unmeasured_stamps = 0;
    work->draw = work->shaded = NULL;
    work->traced = NULL;
    work->counted = (fragment_counts){0};
    work->slot_count = work->drawn_slots = work->deferred_count = 0;
    work->quads.count = work->pixels.count = work->coarse.quad_count = 0;
    return work;
}

static void store_blocks(const tile *work, block_move move, image_block whole) {
    move_blocks(work, move, whole, true);
}

// If it `streams`, whole cache lines go straight to memory, and so need not be read first.
ALWAYS_INLINE void copy_row(uint8_t *to, const uint8_t *from, size_t count, bool streams) {
    const size_t head = streams ? MIN(-(uintptr_t)to % CACHE_LINE, count) : 0;
    if (head)
        memcpy(to, from, head);
    for (to += head, from += head, count -= head; count >= CACHE_LINE; count -= CACHE_LINE) {
        UNROLLED
        for (size_t i = 0; i < CACHE_LINE / sizeof(four_words); i++) {
            const four_words part = ((const unaligned_words *)from)[i];
#if defined(__SSE2__)
            if (streams)
                _mm_stream_si128((__m128i *)to + i, (__m128i)part);
            else
#endif
                ((unaligned_words *)to)[i] = part;
        }
        to += CACHE_LINE;
        from += CACHE_LINE;
    }
    if (count)
        memcpy(to, from, count);
}

static void finish_streaming(void) {
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

// Whether its samples would leave the caches before anything read them.
static bool is_streamed(const pass *current, uint32_t index) {
    const pass_attachment *attachment = &current->attachments[index];
    return current->outgrows_caches && attachment->clears_all &&
           (index == DEPTH_ATTACHMENT || attachment->resolved.memory);
}

static void unpack_block(image_block place, lanes *words) {
    WITH_MOVABLE_SIZE(size, place.bytes, move_whole_block(place, words, size, true)) {
        move_each_texel(place, (rectangle){{0, 0}, {BLOCK_SIDE - 1, BLOCK_SIDE - 1}}, words, true);
    }
}

// Stores every sample of blocks that are side by side. They go through rows of texels, in which
// uniform blocks are put only once.
static void store_strip(const tile *work, block_move move, uint64_t uniform) {
    _Alignas(CACHE_LINE) uint8_t rows[BLOCK_SIDE * TILE_SIDE * TEXEL_WORDS * sizeof(uint32_t)];
    const uint32_t first = (uint32_t)__builtin_ctzll(move.blocks),
                   last = 63 - (uint32_t)__builtin_clzll(move.blocks);
    const int32_t top = block_corner(first, 1);
    const rectangle span = rectangle_overlap(
        work->area, (rectangle){{block_corner(first, 0), top},
                                {block_corner(last, 0) + BLOCK_SIDE - 1, top + BLOCK_SIDE - 1}});
    const bool streams = is_streamed(work->current, move.attachment);
    for (; move.sample < work->current->samples; move.sample++, move.blocks &= ~uniform) {
        const image_block whole = find_tile(work, move.attachment, move.sample),
                          strip = {rows, (size_t)TILE_SIDE * whole.bytes, whole.bytes};
        for (uint64_t left = move.blocks; left;) {
            uint32_t block = take_lowest(&left);
            unpack_block(find_block(strip, block % BLOCK_SIDE), words_of(work, move, block));
        }
        const size_t start = (size_t)span.low[0] * whole.bytes,
                     count = (size_t)(span.high[0] + 1) * whole.bytes - start;
        for (int32_t y = span.low[1]; y <= span.high[1]; y++) {
            uint8_t *to = whole.texels + y * whole.pitch + start;
            const uint8_t *from = rows + (y - top) * strip.pitch + start;
            if (streams)
                copy_row(to, from, count, true);
            else
                copy_row(to, from, count, false);
        }
    }
}

static void store_samples(const tile *work, block_move move, uint64_t uniform) {
    for (uint64_t left = move.blocks; left; left &= ~move.blocks) {
        uint64_t row = left & (uint64_t)UINT8_MAX << (__builtin_ctzll(left) & -BLOCK_SIDE);
        move.blocks = row & ~(row + (row & -row)); // its lowest run of bits
        store_strip(work, move, uniform);
    }
    if (is_streamed(work->current, move.attachment))
        finish_streaming();
}

// The means replace the first sample, and are stored from there.
static void resolve_samples(const tile *work, block_move move, uint64_t uniform) {
    const pass_attachment *attachment = &work->current->attachments[move.attachment];
    const shale_format_info *format = attachment->format;
    const uint64_t other_clears = move.cleared & (move.cleared - 1); // they are all one block
    for (uint64_t left = move.blocks & ~(format_keeps_codes(format) ? uniform : other_clears);
         left;) {
        uint32_t block = take_lowest(&left);
        lanes *words = words_of(work, move, block);
        size_t pitch = uniform >> block & 1 ? 0 : sizeof(lanes) * sample_pitch(attachment->words);
        work->self->raster->kernels->codec->average(format, words, pitch, work->current->samples,
                                                    format, words);
    }
    store_blocks(work, move, find_slice(work, attachment->resolved, work->layer, format->bytes));
}

static void store_attachment(tile *work, uint32_t index) {
    const pass *current = work->current;
    const pass_attachment *attachment = &current->attachments[index];
    uint64_t present = work->present[group_of(index)];
    uint64_t untouched = attachment->clears_some ? blocks_in(work->area) & ~present : 0;
    const block_move move = {index, 0, present | untouched, attachment->clears_all ? untouched : 0};
    if (move.cleared)
        apply_clear(attachment, clear_block(work, index));
    for (uint32_t sample = 0; untouched != move.cleared && sample < current->samples; sample++)
        fetch_blocks(work, index, sample, untouched);
    if (current->samples == 1) {
        store_blocks(work, move, find_tile(work, index, 0));
        return;
    }
    store_samples(work, move, work->uniform_blocks[index] | move.cleared);
    if (attachment->resolved.memory)
        resolve_samples(work, move, work->uniform_blocks[index] | move.cleared);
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
