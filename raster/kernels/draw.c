// Draws one tile: takes its primitives in order, 64 at a time, through set-up and coverage.
#include "raster/kernels/parts.h"

#include <math.h>

// Segments are sorted by depth this many at a time.
enum { SORTED_SEGMENTS = 64 };

// Before a segment this long, the primitives in hand are drawn at once, in case they hide it.
enum { LEAST_TO_WAIT = 12 };

static void draw_slots(tile *work) {
    if (work->drawn_slots == work->slot_count)
        return;
    uint64_t small, inside = raster_prepare(work, &small);
    raster_cover(work, inside, small);
    work->drawn_slots = work->slot_count;
    work->needs_clamps = false;
}

// Afterwards nothing refers to any slot.
static void finish_shading(tile *work) {
    raster_shade_deferred(work);
    raster_empty_queues(work);
    work->slot_count = work->drawn_slots = 0;
    work->interpolants.rows = NULL;
}

static bool is_aligned(rectangle area, int32_t side) {
    return ((area.low[0] | area.low[1] | (area.high[0] + 1) | (area.high[1] + 1)) & (side - 1)) ==
           0;
}

// Draws that differ only in their resources are set up and covered together, as if they were one.
static bool is_alike(const tile *work, const draw *next, const viewport *view) {
    return work->draw && work->draw->plan == next->plan && !next->plan->is_traced &&
           work->view->depth_low == view->depth_low && work->view->depth_high == view->depth_high &&
           memcmp(&work->view->scissor, &view->scissor, sizeof view->scissor) == 0;
}

static void switch_to(tile *work, const draw *next, const viewport *view) {
    __builtin_prefetch(next->desc.arguments.sets); // for when it is shaded
    if (is_alike(work, next, view)) {
        work->draw = next;
        work->view = view;
        return;
    }
    if (work->draw) {
        draw_slots(work);
        if (work->draw->plan->method != SHADE_VISIBLE || next->plan->method != SHADE_VISIBLE)
            finish_shading(work);
        if (work->draw->plan->counts)
            tile_report_counts(work);
    }
    if (work->depth_sign != next->plan->depth_sign)
        work->bounded_blocks = 0;
    work->depth_sign = next->plan->depth_sign;
    work->draw = next;
    work->view = view;
    work->written_attachments |= next->plan->written_attachments;
    work->scissor = rectangle_overlap(rectangle_from(view->scissor, work->origin), work->area);
    bool overestimates = next->plan->conservative == SHALE_CONSERVATIVE_OVER;
    work->needs_boxes = next->pipeline->drawn != SHAPE_TRIANGLE || overestimates ||
                        !is_aligned(work->scissor, BLOCK_SIDE);
    work->cuts_stamps = !is_aligned(work->scissor, 1 << STAMP_BITS) ||
                        next->plan->method == SHADE_IN_WAVES || overestimates ||
                        next->plan->is_coarse;
}

static bool needs_clamps(const tile *work, depth_range depths) {
    float low = work->depth_sign > 0 ? depths.nearest : -depths.farthest,
          high = work->depth_sign > 0 ? depths.farthest : -depths.nearest;
    return !(low > work->view->depth_low && high < work->view->depth_high);
}

// All have the same viewport.
static void add_primitives(tile *work, const segment *list, const primitive *next, uint32_t count) {
    const char *vertices = list->vertices;
    while (count > 0) {
        work->needs_clamps |= needs_clamps(work, list->depths);
        uint32_t slot = work->slot_count;
        uint32_t taken = MIN(count, MIN(work->drawn_slots + BATCH_LANES, TILE_SLOTS) - slot);
        for (const primitive *end = next + taken; next < end; next++, slot++) {
            const primitive shape = *next;
            work->slot_rows[slot] = (row_sources){
                {vertices + shape.corners[0], vertices + shape.corners[1],
                 vertices + shape.corners[2], (const char *)&work->slot_planes[slot]}};
            UNROLLED
            for (int c = 0; c < SHAPE_TRIANGLE; c++)
                __builtin_prefetch(vertices + shape.corners[c]);
            work->slot_ids[slot] = shape.id;
            work->slot_draws[slot] = list->draw;
        }
        count -= taken;
        work->slot_count = slot;
        if (slot == TILE_SLOTS || slot == work->drawn_slots + BATCH_LANES)
            draw_slots(work);
        if (slot == TILE_SLOTS)
            finish_shading(work);
    }
}

// `cover` is where the nearest of the earlier segments ends.
static bool is_hidden(tile *work, const segment *list, float cover) {
    if (!(list->depths.nearest > cover))
        return false;
    switch_to(work, list->draw, list->draw->viewports);
    if (list->count >= LEAST_TO_WAIT)
        draw_slots(work);
    return raster_hides(work, list->depths.nearest);
}

static void add_segment(tile *work, const segment *list) {
    const raster_pipeline *pipeline = list->draw->pipeline;
    uint32_t step = pipeline->shaders->chooses_viewport ? 1 : list->count;
    for (const primitive *next = list->primitives; next < list->primitives + list->count;
         next += step) {
        const viewport *view = list->draw->viewports;
        if (pipeline->shaders->chooses_viewport)
            view +=
                vertex_traits_of(&pipeline->layout, list->vertices + next->corners[0])->viewport;
        if (work->draw != list->draw || work->view != view)
            switch_to(work, list->draw, view);
        add_primitives(work, list, next, step);
    }
}

// It is set up, covered and shaded alone.
static void draw_hull(tile *work, const segment *list) {
    draw_slots(work);
    finish_shading(work);
    work->hull = list->hull;
    add_segment(work, list);
    draw_slots(work);
    finish_shading(work);
    work->hull = NULL;
}

// Takes the first segments of a list, and moves each ahead of those that are wholly behind it, so
// that less is drawn only to be hidden.
static uint32_t take_nearest_first(const segment **list, const segment *taken[SORTED_SEGMENTS]) {
    uint32_t count = 0;
    for (; *list && count < SORTED_SEGMENTS; *list = (*list)->next) {
        const segment *next = *list;
        uint32_t place = count++;
        for (; place > 0 && next->depths.farthest < taken[place - 1]->depths.nearest &&
               next->draw->plan == taken[place - 1]->draw->plan;
             place--)
            taken[place] = taken[place - 1];
        taken[place] = next;
    }
    return count;
}

// The processor finds the rest of a long list for itself.
ALWAYS_INLINE void prefetch_segment(const segment *list) {
    enum { LINES = 6, STEP = CACHE_LINE / sizeof(primitive) };
    UNROLLED
    for (uint32_t line = 0; line < LINES; line++)
        __builtin_prefetch(list->primitives + MIN(line * STEP, list->count - 1));
}

static void draw_segments(tile *work, const segment *list) {
    float cover = INFINITY;
    while (list) {
        const segment *taken[SORTED_SEGMENTS];
        for (uint32_t i = 0, count = take_nearest_first(&list, taken); i < count; i++) {
            if (i + 1 < count)
                prefetch_segment(taken[i + 1]);
            if (UNLIKELY(taken[i]->hull))
                draw_hull(work, taken[i]);
            else if (!is_hidden(work, taken[i], cover))
                add_segment(work, taken[i]);
            cover = MIN(cover, taken[i]->depths.farthest);
        }
    }
}

static void draw_tile(worker *self, uint32_t index, const segment *segments, rectangle area) {
    tile *work = tile_open(self, index, area);
    work->hull = NULL;
    work->needs_clamps = false;
    draw_segments(work, segments);
    draw_slots(work);
    finish_shading(work);
    if (work->draw && work->draw->plan->counts)
        tile_report_counts(work);
    tile_close(work);
}

const raster_kernels KERNEL_NAME(raster_kernels) = {
    .shade_vertices = raster_shade_vertices,
    .write_records = raster_write_records,
    .project = raster_project,
    .cull = raster_cull,
    .advance_stipple = raster_advance_stipple,
    .draw_tile = draw_tile,
    .shade_chunk = raster_shade_chunk,
    .codec = &KERNEL_NAME(texel_codec),
};
