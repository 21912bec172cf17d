// A corner is first a position in the draw's list of indices, and then a place among the vertices
// that are shaded. Repeated indices share a place, unless the vertex shader could tell.
#include "raster/assembly.h"

#include "raster/pass.h"

// Indices are remembered by their low bits, which meshes use evenly.
enum { RECENT_INDICES = 8192 };
enum { MOST_TOPOLOGY_CORNERS = 6 };

typedef struct topology {
    uint32_t corners; // with those that are only adjacent
    uint32_t step;    // from one primitive to the next
    shape_kind main_shape;
    uint32_t first_main, main_step; // pick the corners that are not only adjacent
} topology;

static topology topology_of(const input_state *input) {
    static const topology rows[SHALE_TOPOLOGY_COUNT] = {
        [SHALE_TOPOLOGY_POINT_LIST] = {1, 1, SHAPE_POINT, 0, 1},
        [SHALE_TOPOLOGY_LINE_LIST] = {2, 2, SHAPE_LINE, 0, 1},
        [SHALE_TOPOLOGY_LINE_STRIP] = {2, 1, SHAPE_LINE, 0, 1},
        [SHALE_TOPOLOGY_TRIANGLE_LIST] = {3, 3, SHAPE_TRIANGLE, 0, 1},
        [SHALE_TOPOLOGY_TRIANGLE_STRIP] = {3, 1, SHAPE_TRIANGLE, 0, 1},
        [SHALE_TOPOLOGY_TRIANGLE_FAN] = {3, 1, SHAPE_TRIANGLE, 0, 1},
        [SHALE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY] = {4, 4, SHAPE_LINE, 1, 1},
        [SHALE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY] = {4, 1, SHAPE_LINE, 1, 1},
        [SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY] = {6, 6, SHAPE_TRIANGLE, 0, 2},
        [SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = {6, 2, SHAPE_TRIANGLE, 0, 2},
    };
    if (input->topology == SHALE_TOPOLOGY_PATCH_LIST)
        return (topology){input->patch_points, input->patch_points, 0, 0, 1};
    return rows[input->topology];
}

uint32_t assembly_corners(const linked_shaders *shaders, const input_state *input) {
    topology form = topology_of(input);
    return form.main_shape && !has_stage(shaders, SHALE_STAGE_GEOMETRY) ? form.main_shape
                                                                        : form.corners;
}

static bool restarts(const raster_draw_desc *desc) {
    return desc->indexed && desc->state->input.primitive_restart;
}

static bool is_plain_list(const raster_draw_desc *desc) {
    topology form = topology_of(&desc->state->input);
    return form.corners == form.step && !restarts(desc);
}

// A stipple runs on through lines that share a vertex, so only those of one strip may.
static bool may_reuse_vertices(const raster_draw_desc *desc) {
    bool is_stippled = desc->state->line.is_stippled && !desc->shaders->emitted &&
                       topology_of(&desc->state->input).main_shape == SHAPE_LINE;
    return !desc->shaders->sees_vertices && !is_stippled;
}

bool assembly_may_split(const raster_draw_desc *desc) {
    return may_reuse_vertices(desc) || is_plain_list(desc);
}

// Where a draw's indices are. Positions from `available` on are out of range.
typedef struct index_source {
    const char *first;
    uint32_t available, bytes; // `bytes` is 0 if the draw has no indices
    uint32_t base;
} index_source;

static index_source index_source_of(const raster_draw_desc *desc) {
    if (!desc->indexed)
        return (index_source){.base = desc->first};
    index_source source = {.bytes = 4 >> desc->index_type, .base = (uint32_t)desc->base_vertex};
    size_t held = desc->indices.size / source.bytes;
    if (held > desc->first) {
        source.first = (const char *)desc->indices.bytes + (size_t)desc->first * source.bytes;
        source.available = (uint32_t)MIN(held - desc->first, UINT32_MAX);
    }
    return source;
}

// Without the base.
ALWAYS_INLINE uint32_t read_index(index_source source, uint32_t position) {
    uint32_t word;
    uint16_t half;
    if (position >= source.available)
        return source.bytes ? 0 : position;
    const char *index = source.first + (size_t)position * source.bytes;
    if (source.bytes == sizeof word)
        return *(uint32_t *)memcpy(&word, index, sizeof word);
    return source.bytes == sizeof half ? *(uint16_t *)memcpy(&half, index, sizeof half)
                                       : (uint8_t)*index;
}

static bool is_restart(index_source source, uint32_t position) {
    return read_index(source, position) == UINT32_MAX >> (32 - 8 * source.bytes);
}

uint32_t assembly_vertex_count(const raster_draw_desc *desc) {
    index_source source = index_source_of(desc);
    uint32_t count = desc->count;
    for (uint32_t position = 0; restarts(desc) && position < desc->count; position++)
        count -= is_restart(source, position);
    return count;
}

static void begin_run(const raster_draw_desc *desc, assembly *place, uint32_t start) {
    uint32_t end = desc->count;
    if (restarts(desc)) {
        index_source source = index_source_of(desc);
        for (end = start; end < desc->count && !is_restart(source, end);)
            end++;
    }
    *place = (assembly){start, end - start, 0, place->id};
}

assembly assembly_start(const raster_draw_desc *desc) {
    if (!restarts(desc))
        return (assembly){0, desc->count};
    assembly place = {0};
    begin_run(desc, &place, 0);
    return place;
}

// Moves on to a run that has primitives left, and returns how many; 0 at the end of the draw.
static uint32_t primitives_ahead(const raster_draw_desc *desc, assembly *place) {
    topology form = topology_of(&desc->state->input);
    for (;;) {
        uint32_t length = place->run_length, end = place->run_start + length;
        uint32_t in_run = length < form.corners ? 0 : (length - form.corners) / form.step + 1;
        if (place->next < in_run || end == desc->count)
            return in_run - place->next;
        begin_run(desc, place, end + 1);
    }
}

uint32_t assembly_skip(const raster_draw_desc *desc, assembly *place, uint32_t count) {
    uint32_t left = count;
    for (uint32_t ahead; left > 0 && (ahead = primitives_ahead(desc, place)) > 0;) {
        uint32_t taken = MIN(ahead, left);
        place->next += taken;
        place->id += taken;
        left -= taken;
    }
    return count - left;
}

uint32_t assembly_primitive_count(const raster_draw_desc *desc) {
    assembly place = {0};
    begin_run(desc, &place, 0);
    return restarts(desc) ? assembly_skip(desc, &place, UINT32_MAX)
                          : primitives_ahead(desc, &place);
}

// Vulkan's orders, which put the provoking vertex first or last and keep the winding. Returns false
// for a topology whose corners simply follow each other.
static bool irregular_corners(const draw_state *state, uint32_t n, bool is_last,
                              uint32_t corners[MOST_TOPOLOGY_CORNERS]) {
    shale_topology kind = state->input.topology;
    uint32_t odd = n % 2;
    if (kind == SHALE_TOPOLOGY_TRIANGLE_STRIP) {
        strip_triangle(state, n, odd, corners);
    } else if (kind == SHALE_TOPOLOGY_TRIANGLE_FAN) {
        memcpy(corners,
               state->last_vertex_provokes ? (uint32_t[]){0, n + 1, n + 2}
                                           : (uint32_t[]){n + 1, n + 2, 0},
               3 * sizeof *corners);
    } else if (kind == SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY) {
        uint32_t at = 2 * n, behind = n ? at - 2 : 1, ahead = is_last ? at + 5 : at + 6;
        memcpy(corners,
               !odd ? (uint32_t[]){at, behind, at + 2, ahead, at + 4, at + 3}
               : state->last_vertex_provokes
                   ? (uint32_t[]){at + 2, behind, at, at + 3, at + 4, ahead}
                   : (uint32_t[]){at, at + 3, at + 4, ahead, at + 2, behind},
               MOST_TOPOLOGY_CORNERS * sizeof *corners);
    } else {
        return false;
    }
    return true;
}

// Positions count from `origin`.
static void list_positions(worker *self, const job *work, uint32_t origin, primitive_list *list) {
    const raster_draw_desc *desc = &work->draw->desc;
    topology form = topology_of(&desc->state->input);
    uint32_t corners = list->corners;
    uint32_t first = corners == form.corners ? 0 : form.first_main;
    uint32_t step = corners == form.corners ? 1 : form.main_step;
    uint32_t *out = list_add_primitives(self, list, work->primitives);
    assembly place = work->start;
    if (desc->state->input.topology == SHALE_TOPOLOGY_TRIANGLE_LIST && !restarts(desc)) {
        uint32_t at = SHAPE_TRIANGLE * place.id - origin;
        triangle_words next = {at, at + 1, at + 2, place.id};
        for (uint32_t i = 0, count = work->primitives; i < count;
             i++, next += (triangle_words){3, 3, 3, 1})
            ((triangle_words *)out)[i] = next;
        return;
    }
    if (is_plain_list(desc) && corners == form.corners) {
        for (uint32_t id = place.id, end = id + work->primitives; id != end; id++) {
            for (uint32_t c = 0; c < corners; c++)
                *out++ = id * corners + c - origin;
            *out++ = id;
        }
        return;
    }
    for (uint32_t i = 0, ahead = 0; i < work->primitives; i++, ahead--, place.next++) {
        if (!ahead)
            ahead = primitives_ahead(desc, &place);
        uint32_t order[MOST_TOPOLOGY_CORNERS];
        bool irregular = irregular_corners(desc->state, place.next, ahead == 1, order);
        for (uint32_t c = 0, at = first; c < corners; c++, at += step)
            *out++ =
                place.run_start - origin + (irregular ? order[at] : place.next * form.step + at);
        *out++ = place.id++;
    }
}

// Every position in the job's range is shaded, in order.
static void place_in_sequence(worker *self, const job *work, primitive_list *list) {
    const raster_draw_desc *desc = &work->draw->desc;
    index_source source = index_source_of(desc);
    uint32_t first = 0, count = desc->count;
    if (is_plain_list(desc)) {
        first = work->start.id * topology_of(&desc->state->input).step;
        count = work->primitives * topology_of(&desc->state->input).step;
    }
    list_positions(self, work, first, list);
    uint32_t *indices = (uint32_t *)list_add_vertices(self, list, count);
    if (!restarts(desc)) {
        for (uint32_t i = 0; i < count; i++)
            indices[i] = read_index(source, first + i) + source.base;
        return;
    }
    uint32_t *places = scratch_reserve(self, &self->lane_indices, count * sizeof *places),
             placed = 0;
    for (uint32_t i = 0; i < count; i++) {
        places[i] = placed;
        if (!is_restart(source, i))
            indices[placed++] = read_index(source, i) + source.base;
    }
    list->vertex_count = placed;
    for (uint32_t i = 0; i < list->primitive_count; i++)
        for (uint32_t c = 0, *corners = list_primitive(list, i); c < list->corners; c++)
            corners[c] = places[corners[c]];
}

// Nothing here branches on whether an index is new. One that is forgotten is only shaded again.
ALWAYS_INLINE uint32_t number_corners(index_source source, uint32_t corners,
                                      const primitive_list *list, uint32_t *tags, uint32_t mask) {
    uint32_t *places = tags + mask + 1, *indices = list->vertices.bytes, placed = 0;
    uint32_t *corner = list_primitive(list, 0);
    for (uint32_t left = list->primitive_count; left > 0; left--, corner += corners + 1) {
        for (uint32_t c = 0; c < corners; c++) {
            uint32_t index = read_index(source, corner[c]) + source.base, entry = index & mask;
            uint32_t is_new = tags[entry] != (index | mask);
            tags[entry] = index | mask;
            indices[placed] = index;
            corner[c] = places[entry] ^= (places[entry] ^ placed) & -is_new;
            placed += is_new;
        }
    }
    return placed;
}

static void place_once_each(worker *self, const job *work, primitive_list *list) {
    index_source source = index_source_of(&work->draw->desc);
    list_positions(self, work, 0, list);
    uint32_t total = list->primitive_count * list->corners, entries = 2;
    while (entries < MIN(2 * total, RECENT_INDICES))
        entries *= 2;
    uint32_t *tags = scratch_reserve(self, &self->recent_indices, 2 * entries * sizeof *tags);
    memset(tags, 0, entries * sizeof *tags);
    list_add_vertices(self, list, total);
    list->vertex_count = list->corners == SHAPE_TRIANGLE && source.bytes == sizeof(uint32_t)
                             ? number_corners(source, SHAPE_TRIANGLE, list, tags, entries - 1)
                             : number_corners(source, list->corners, list, tags, entries - 1);
}

const primitive_list *assembly_list(worker *self, const job *work) {
    assembled *last = &self->assembly;
    const raster_draw_desc *desc = &work->draw->desc;
    if (last->draw_serial == work->draw->serial && last->first_id == work->start.id)
        return &last->indices;
    last->draw_serial = work->draw->serial;
    last->first_id = work->start.id;
    list_reset(&last->indices, sizeof(uint32_t),
               assembly_corners(desc->shaders, &desc->state->input));

    if (!may_reuse_vertices(desc) || (!desc->indexed && is_plain_list(desc)))
        place_in_sequence(self, work, &last->indices);
    else
        place_once_each(self, work, &last->indices);
    return &last->indices;
}

const void *assembly_find_index(const raster_draw_desc *desc, uint32_t vertex, uint32_t *position) {
    index_source source = index_source_of(desc);
    for (; *position < MIN(desc->count, source.available); ++*position)
        if (read_index(source, *position) + source.base == vertex)
            return source.first + (size_t)*position * source.bytes;
    return NULL;
}

uint32_t assembly_vertices_of(const raster_draw_desc *desc, uint32_t id,
                              uint32_t vertices[SHAPE_TRIANGLE]) {
    topology form = topology_of(&desc->state->input);
    index_source source = index_source_of(desc);
    assembly place = assembly_start(desc);
    assembly_skip(desc, &place, id);
    uint32_t ahead = primitives_ahead(desc, &place), order[MOST_TOPOLOGY_CORNERS];
    bool irregular = irregular_corners(desc->state, place.next, ahead == 1, order);
    for (uint32_t c = 0, at = form.first_main; c < form.main_shape; c++, at += form.main_step) {
        uint32_t in_run = irregular ? order[at] : place.next * form.step + at;
        vertices[c] = read_index(source, place.run_start + in_run) + source.base;
    }
    return form.main_shape;
}
