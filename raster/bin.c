// A worker sorts its primitives by tile and pushes a segment on its own list for each, so nothing
// locks. A tile then merges those lists by the order of their jobs: that is why the picture does
// not depend on the number of threads.
#include "raster/bin.h"

#include "base/pages.h"
#include "raster/chunks.h"
#include "raster/hull.h"
#include "raster/outline.h"

#include <math.h>
#include <stdlib.h>

// A round that fits in the last-level cache is the fastest, even if that takes more rounds.
enum { BUDGET = 5 << 20, BUDGET_FOR_WORKER = 1 << 19, SLACK_FOR_WORKER = 1 << 20 };

// A thin primitive touches at most this many tiles for each one across and down the pass. Those
// that average more are wide, so a tile that they miss costs little beside those that they fill:
// they share one list, which each tile filters. That bounds the memory.
enum { THIN_TILES = 2 };

// A box with fewer tiles than this either way has too few to spare for its outline to matter.
enum { LEAST_OUTLINED_TILES = 3 };

// Workers take at least this much memory at a time, so that they seldom meet at its counter.
enum { WORKER_CHUNK = 1 << 14 };

enum { WRITE_AHEAD = 16 * CACHE_LINE };

typedef struct overflow {
    _Alignas(CACHE_LINE) struct overflow *next;
} overflow;

bool bins_create(bins *binned, unsigned workers) {
    binned->workers = workers;
    binned->budget = BUDGET + (size_t)workers * BUDGET_FOR_WORKER;
    binned->capacity = binned->budget + (size_t)workers * SLACK_FOR_WORKER;
    binned->memory = pages_allocate(binned->capacity, &binned->allocation);
    return binned->memory != NULL;
}

bool bins_cover(bins *binned, size_t tiles) {
    if (tiles > binned->tile_capacity) {
        size_t row = round_up(tiles, CACHE_LINE / sizeof *binned->lists);
        free(binned->lists);
        binned->lists = calloc(row * binned->workers, sizeof *binned->lists);
        binned->tile_capacity = binned->lists ? row : 0;
    }
    return tiles <= binned->tile_capacity;
}

void bins_empty(bins *binned) {
    atomic_store(&binned->used, 0);
    for (overflow *block = atomic_exchange(&binned->overflow, NULL), *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void bins_destroy(bins *binned) {
    bins_empty(binned);
    free(binned->allocation);
    free(binned->lists);
}

static void *take_memory(worker *self, size_t bytes) {
    bins *binned = &self->raster->binned;
    size_t start = atomic_fetch_add_explicit(&binned->used, bytes, memory_order_relaxed);
    if (start + bytes <= binned->capacity)
        return binned->memory + start;
    overflow *block = aligned_alloc(CACHE_LINE, sizeof *block + bytes);
    if (!block)
        fail(&self->on_failure, SHALE_NO_MEMORY, "out of memory for a draw's primitives");
    block->next = atomic_exchange(&binned->overflow, block);
    return block + 1;
}

void *bins_allocate(worker *self, size_t bytes) {
    bytes = round_up(MAX(bytes, 1), CACHE_LINE);
    if (bytes > WORKER_CHUNK / 8)
        return take_memory(self, bytes);
    if (bytes > self->bin_room) {
        self->bin_bytes = take_memory(self, WORKER_CHUNK);
        self->bin_room = WORKER_CHUNK;
    }
    self->bin_room -= bytes;
    self->bin_bytes += bytes;
    return self->bin_bytes - bytes;
}

static segment **list_of(const bins *binned, unsigned writer, size_t index) {
    return &binned->lists[writer * binned->tile_capacity + index];
}

static segment *reversed(segment *list) {
    segment *result = NULL;
    for (segment *next; list; result = list, list = next) {
        next = list->next;
        list->next = result;
    }
    return result;
}

// Both are in order.
static void merge_into(segment **link, segment *others) {
    for (; *link && others; link = &(*link)->next)
        if (others->order < (*link)->order) {
            segment *later = *link;
            *link = others;
            others = later;
        }
    if (others)
        *link = others;
}

const segment *bins_take(bins *binned, size_t index) {
    for (unsigned writer = 0; writer < binned->workers; writer++)
        if (*list_of(binned, writer, index))
            __builtin_prefetch(*list_of(binned, writer, index), 1);
    segment *sorted = NULL;
    for (unsigned writer = 0; writer < binned->workers; writer++) {
        segment **list = list_of(binned, writer, index);
        if (!*list)
            continue;
        merge_into(&sorted, reversed(*list));
        *list = NULL;
    }
    return sorted;
}

// Primitives on their way to the bins.
typedef struct binner {
    worker *self;
    const pass *current;
    const primitive_list *made;
    const kept_primitive *kept;
    uint32_t count;
    const hull *hull; // of the only one, or NULL
    depth_range depths;
    const char *vertices;
    const uint32_t *offsets; // of each vertex of the primitive list, from `vertices`
} binner;

// Copies only the vertices that are used, which is about half of a closed mesh.
static void copy_vertices(binner *binning) {
    const primitive_list *made = binning->made;
    worker *self = binning->self;
    size_t total = made->vertex_count;
    uint32_t *offsets =
        scratch_reserve(self, &self->renumbering, (2 * total + 1) * sizeof *offsets);
    uint32_t *used = offsets + total, used_count = 0;
    uint32_t bytes = self->draw->pipeline->layout.binned_bytes;
    memset(offsets, 0, total * sizeof *offsets);
    for (const kept_primitive *kept = binning->kept, *end = kept + binning->count; kept < end;
         kept++)
        offsets[kept->shape.corners[0]] = offsets[kept->shape.corners[1]] =
            offsets[kept->shape.corners[2]] = 1;
    for (uint32_t i = 0; i < total; i++) {
        uint32_t is_used = offsets[i];
        offsets[i] = used_count * bytes;
        used[used_count] = i;
        used_count += is_used;
    }

    char *to = bins_allocate(self, (size_t)used_count * bytes);
    binning->vertices = to;
    binning->offsets = offsets;
    const char *records = made->vertices.bytes;
    size_t stride = made->vertex_bytes;
    for (uint32_t i = 0; i < used_count; i++, to += bytes) {
        const char *from = records + used[i] * stride;
        __builtin_prefetch(to + WRITE_AHEAD, 1);
        copy_record(to, from, bytes);
    }
}

ALWAYS_INLINE primitive relocated(const uint32_t *offsets, const kept_primitive *kept) {
    const uint32_t *corners = kept->shape.corners;
    return (primitive){{offsets[corners[0]], offsets[corners[1]], offsets[corners[2]]},
                       kept->shape.id};
}

static void publish(const binner *binning, uint32_t index, segment *added,
                    const primitive *primitives, uint32_t count) {
    worker *self = binning->self;
    self->binned_count += count;
    *added = (segment){NULL,       self->order, self->draw,    binning->vertices,
                       primitives, count,       binning->hull, binning->depths};
    segment **list = list_of(&self->raster->binned, self->index, index);
    added->next = *list;
    *list = added;
}

static void find_corners(const binner *binning, const kept_primitive *kept,
                         const char *corners[SHAPE_TRIANGLE]) {
    for (int c = 0; c < SHAPE_TRIANGLE; c++)
        corners[c] = list_vertex(binning->made, kept->shape.corners[c]);
}

// Neighbouring tiles of one row.
typedef struct tile_run {
    uint32_t next, end;
} tile_run;

// The tiles, of those from `first` to the right of a primitive's box, that it may touch between two
// rows of pixels.
static tile_run tiles_between(const binner *binning, const kept_primitive *kept, uint32_t first,
                              int32_t top, int32_t bottom) {
    if (binning->hull)
        return (tile_run){first, first + kept->more[0] + 1};
    const pass *current = binning->current;
    const char *corners[SHAPE_TRIANGLE];
    find_corners(binning, kept, corners);
    int32_t left = tile_origin(current, first, 0);
    rectangle band = {{left, top},
                      {left + ((kept->more[0] + 1) << current->tile_bits) - 1, bottom}};
    band = outline_within_rows(binning->self->draw->pipeline, corners, band);
    if (rectangle_is_empty(band))
        return (tile_run){0};
    return (tile_run){first + (uint32_t)((band.low[0] - left) >> current->tile_bits),
                      first + (uint32_t)((band.high[0] - left) >> current->tile_bits) + 1};
}

// `row` counts from the top of the primitive's box.
ALWAYS_INLINE tile_run tiles_in_row(const binner *binning, const kept_primitive *kept,
                                    uint32_t row) {
    const pass *current = binning->current;
    uint32_t first = kept->tile + row * current->tiles_across;
    if (MIN(kept->more[0], kept->more[1]) + 1 < LEAST_OUTLINED_TILES)
        return (tile_run){first, first + kept->more[0] + 1};
    int32_t top = tile_origin(current, first, 1);
    return tiles_between(binning, kept, first, top, top + (1 << current->tile_bits) - 1);
}

// Lists the worker's `tile_entries`, and returns their number or stops once that is over `most`.
// Each is a tile, and in its high half the index of a kept primitive that may touch that.
static size_t list_entries(const binner *binning, size_t most) {
    enum { FEW_TILES = 4 };
    worker *self = binning->self;
    const uint64_t across = binning->current->tiles_across, count = binning->count;
    uint64_t *entries =
        scratch_reserve(self, &self->tile_entries, FEW_TILES * count * sizeof *entries);
    size_t listed = 0;
    for (uint64_t i = 0; i < count; i++) {
        const kept_primitive *kept = &binning->kept[i];
        const uint64_t first = kept->tile | i << 32, right = kept->more[0], down = kept->more[1];
        if (!((right | down) >> 1)) {
            // Writing too many is cheaper than a branch that cannot be predicted.
            entries[listed] = first;
            entries[listed + 1] = first + (right ? 1 : across);
            entries[listed + 2] = first + across;
            entries[listed + 3] = first + across + 1;
            listed += (right + 1) << down;
            continue;
        }
        size_t room = listed + (right + 1) * (down + 1) + FEW_TILES * (count - i);
        entries = scratch_reserve(self, &self->tile_entries, room * sizeof *entries);
        for (uint32_t row = 0; row <= down; row++)
            for (tile_run run = tiles_in_row(binning, kept, row); run.next < run.end; run.next++)
                entries[listed++] = run.next | i << 32;
        if (listed > most)
            break;
    }
    return listed;
}

// Whether each entry may as well have vertices of its own, which then lie in the order that tiles
// read them.
static bool has_own_vertices(const binner *binning, size_t entries) {
    const primitive_list *made = binning->made;
    return made->corners == binning->self->draw->pipeline->drawn &&
           made->vertex_count >= made->corners * made->primitive_count &&
           3 * entries <= 4 * (size_t)binning->count;
}

// Gives sorted primitives those vertices.
static void copy_corners(const binner *binning, primitive *sorted, size_t count, char *to) {
    const primitive_list made = *binning->made;
    const uint32_t bytes = binning->self->draw->pipeline->layout.binned_bytes;
    uint32_t offset = 0;
    for (primitive *next = sorted; next < sorted + count; next++) {
        uint32_t first = offset;
        __builtin_prefetch(to + offset + WRITE_AHEAD, 1);
        for (uint32_t c = 0; c < made.corners; c++, offset += bytes)
            copy_record(to + offset, list_vertex(&made, next->corners[c]), bytes);
        next->corners[0] = first;
        next->corners[1] = first + (made.corners > SHAPE_POINT) * bytes;
        next->corners[2] = first + (made.corners > SHAPE_LINE) * 2 * bytes;
    }
}

// `next` has the place in `sorted` for each tile's next primitive. `offsets` may be NULL, to leave
// the corners as they are.
ALWAYS_INLINE void deal_out(const binner *binning, const uint32_t *offsets, size_t count,
                            uint32_t *next, primitive *sorted) {
    const kept_primitive *kept = binning->kept;
    for (const uint64_t *word = binning->self->tile_entries.bytes, *end = word + count; word < end;
         word++) {
        const kept_primitive *taken = &kept[*word >> 32];
        sorted[next[(uint32_t)*word]++] = offsets ? relocated(offsets, taken) : taken->shape;
    }
}

// Counts the entries in each tile, and lists the tiles that have any. Returns their number.
static uint32_t count_entries(const uint64_t *entries, size_t count, uint32_t *counts,
                              uint32_t *touched) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)entries[i];
        if (counts[index]++ == 0)
            touched[found++] = index;
    }
    return found;
}

static bool sort_into_tiles(binner *binning) {
    worker *self = binning->self;
    const pass *current = binning->current;
    bool has_layers = self->draw->pipeline->shaders->chooses_layer;
    size_t thin = THIN_TILES * (current->tiles_across + current->tiles_down);
    size_t most = has_layers ? INT32_MAX : current->layer_tiles + thin * binning->count;
    size_t entries = list_entries(binning, most);
    if (entries > most)
        return false;
    char *own_vertices = NULL;
    if (has_own_vertices(binning, entries))
        binning->vertices = own_vertices = bins_allocate(
            self, entries * binning->made->corners * self->draw->pipeline->layout.binned_bytes);
    else
        copy_vertices(binning);

    size_t reach = has_layers ? current->tile_count : (self->draw->view + 1) * current->layer_tiles;
    // The counts are all zero between calls.
    uint32_t *counts = scratch_reserve(self, &self->tile_counts, reach * sizeof *counts);
    uint32_t *touched = scratch_reserve(self, &self->touched_tiles, reach * sizeof *touched);
    primitive *sorted = bins_allocate(self, entries * sizeof *sorted);
    for (size_t i = 0; i < entries; i += CACHE_LINE / sizeof *sorted)
        __builtin_prefetch(&sorted[i], 1);
    uint32_t tiles = count_entries(self->tile_entries.bytes, entries, counts, touched);
    segment *segments = bins_allocate(self, tiles * sizeof *segments);
    for (uint32_t i = 0, start = 0; i < tiles; i++) {
        uint32_t count = counts[touched[i]];
        publish(binning, touched[i], &segments[i], sorted + start, count);
        counts[touched[i]] = start;
        start += count;
    }
    if (own_vertices) {
        deal_out(binning, NULL, entries, counts, sorted);
        copy_corners(binning, sorted, entries, own_vertices);
    } else {
        deal_out(binning, binning->offsets, entries, counts, sorted);
    }
    for (uint32_t i = 0; i < tiles; i++)
        counts[touched[i]] = 0;
    return true;
}

static void share_among_tiles(binner *binning) {
    copy_vertices(binning);
    primitive *list = bins_allocate(binning->self, binning->count * sizeof *list);
    uint32_t across = binning->current->tiles_across;
    uint32_t low[2] = {UINT32_MAX, UINT32_MAX}, high[2] = {0};
    for (uint32_t i = 0; i < binning->count; i++) {
        const kept_primitive *kept = &binning->kept[i];
        const uint32_t first[] = {kept->tile % across, kept->tile / across};
        list[i] = relocated(binning->offsets, kept);
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], first[axis]);
            high[axis] = MAX(high[axis], first[axis] + kept->more[axis]);
        }
    }
    segment *segments = bins_allocate(binning->self, sizeof *segments * (high[0] - low[0] + 1) *
                                                         (high[1] - low[1] + 1));
    for (uint32_t y = low[1]; y <= high[1]; y++)
        for (uint32_t x = low[0]; x <= high[0]; x++)
            publish(binning, y * across + x, segments++, list, binning->count);
}

static rectangle triangle_bounds(const output_plan *plan,
                                 const char *const corners[SHAPE_TRIANGLE]) {
    rectangle box = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};
    for (int c = 0; c < SHAPE_TRIANGLE; c++) {
        const int32_t at[] = {vertex_on_screen(corners[c])->x, vertex_on_screen(corners[c])->y};
        for (int axis = 0; axis < 2; axis++) {
            int32_t first = at[axis] + SUBPIXELS - 1 - plan->greatest_offset;
            box.low[axis] = MIN(box.low[axis], first >> SUBPIXEL_BITS);
            box.high[axis] = MAX(box.high[axis], (at[axis] + plan->margin) >> SUBPIXEL_BITS);
        }
    }
    return box;
}

// The pixels that a primitive may touch, in whole bands.
static rectangle box_of(const binner *binning, const kept_primitive *kept) {
    const raster_pipeline *pipeline = binning->self->draw->pipeline;
    const pass *current = binning->current;
    const char *corners[SHAPE_TRIANGLE];
    find_corners(binning, kept, corners);
    rectangle box = binning->hull ? hull_bounds(binning->hull, &pipeline->plan)
                    : pipeline->drawn == SHAPE_TRIANGLE ? triangle_bounds(&pipeline->plan, corners)
                                                        : outline_bounds(pipeline, corners);
    rectangle tiles;
    for (int axis = 0; axis < 2; axis++) {
        tiles.low[axis] = tile_origin(current, kept->tile, axis);
        tiles.high[axis] = tiles.low[axis] + ((kept->more[axis] + 1) << current->tile_bits) - 1;
    }
    return rectangle_overlap(in_whole_bands(pipeline, rectangle_overlap(box, tiles)),
                             current->area);
}

// Draws at once, block by block along each band.
static void draw_serially(const binner *binning, const kept_primitive *kept) {
    worker *self = binning->self;
    const pass *current = binning->current;
    primitive shape = kept->shape;
    for (int c = 0; c < SHAPE_TRIANGLE; c++)
        shape.corners[c] *= binning->made->vertex_bytes;
    segment alone = {NULL,   0, self->draw,    binning->made->vertices.bytes,
                     &shape, 1, binning->hull, binning->depths};
    rectangle box = box_of(binning, kept);
    int32_t rows = band_rows(self->draw->pipeline), top = tile_origin(current, kept->tile, 1);
    for (int32_t y = box.low[1] & -rows; y <= box.high[1]; y += rows) {
        rectangle band = rectangle_overlap(
            current->area, (rectangle){{0, y}, {current->area.high[0], y + rows - 1}});
        uint32_t first =
            kept->tile + (uint32_t)((y - top) >> current->tile_bits) * current->tiles_across;
        for (tile_run run = tiles_between(binning, kept, first, y, y + rows - 1);
             run.next < run.end && !rectangle_is_empty(band); run.next++)
            self->raster->kernels->draw_tile(self, run.next, &alone, band);
    }
}

static uint32_t quads_of(const binner *binning, const kept_primitive *kept, rectangle box) {
    if (binning->hull || binning->self->draw->pipeline->drawn != SHAPE_TRIANGLE)
        return UINT32_MAX;
    const char *corners[SHAPE_TRIANGLE];
    find_corners(binning, kept, corners);
    uint64_t inside =
        (uint64_t)llabs(outline_area(corners)) / (2 * QUAD_LANES * SUBPIXELS * SUBPIXELS);
    return (uint32_t)inside + (uint32_t)(box.high[0] - box.low[0] + box.high[1] - box.low[1]) / 2;
}

static void list_for_chunks(binner *binning) {
    copy_vertices(binning);
    listed_segment *list =
        bins_allocate(binning->self, sizeof *list + binning->count * sizeof *list->primitives);
    for (uint32_t i = 0; i < binning->count; i++) {
        const kept_primitive *kept = &binning->kept[i];
        rectangle box = box_of(binning, kept);
        list->primitives[i] = (listed_primitive){relocated(binning->offsets, kept), box,
                                                 kept->tile / binning->current->layer_tiles,
                                                 quads_of(binning, kept, box)};
    }
    if (binning->count)
        publish(binning, 0, &list->head, NULL, binning->count);
}

// A plane's rounding errors are below 2^-20 of the spread of its depths, times its thinness, and
// 2^-23 of a depth. Past a thinness of 2^18, that is itself not known well enough.
static depth_range range_of(const worker *self, depth_spread corners) {
    const output_plan *plan = self->draw->plan;
    float error = fabsf(corners.high - corners.low) * corners.thinness * 0x1p-19f +
                  (fabsf(corners.low) + fabsf(corners.high)) * 0x1p-22f + 0x1p-100f;
    if (!plan->may_be_sorted || !(corners.thinness < 0x1p18f && error < 1))
        return (depth_range){-INFINITY, INFINITY};
    shale_channel stored =
        self->raster->current.attachments[DEPTH_ATTACHMENT].format->channels[SHALE_DEPTH_CHANNEL];
    float step = stored.type == SHALE_CHANNEL_UNORM ? 2.0f / (float)(1 << stored.bits) : 0;
    const viewport *view = self->draw->viewports;
    float low = MIN(MAX(corners.low - error, view->depth_low), view->depth_high) - step;
    float high = MIN(MAX(corners.high + error, view->depth_low), view->depth_high) + step;
    return plan->depth_sign > 0 ? (depth_range){low, high} : (depth_range){-high, -low};
}

void bin_primitives(worker *self, const primitive_list *made, const kept_primitive *kept,
                    uint32_t count, const hull *shape, depth_spread depths) {
    binner binning = {self,  &self->raster->current, made, kept, count,
                      shape, range_of(self, depths)};
    if (self->draw->plan->order == ORDER_SERIAL) {
        for (uint32_t i = 0; i < count; i++)
            draw_serially(&binning, &kept[i]);
        return;
    }
    if (shape)
        binning.hull = memcpy(bins_allocate(self, sizeof *shape), shape, sizeof *shape);
    if (self->draw->plan->order == ORDER_IN_TURNS)
        list_for_chunks(&binning);
    else if (!sort_into_tiles(&binning))
        share_among_tiles(&binning);
    self->order++;
}
