// Nearly all primitives lie inside the guard band and go straight to the culling kernel. This file
// is the path for the rest, one primitive at a time.
//
// A primitive that is changed in any way gets copies of its vertices, since others share them.
#include "raster/clip.h"

#include "raster/bin.h"
#include "raster/hull.h"
#include "raster/outline.h"
#include "raster/scalar.h"

enum { X, Y, Z, W };
enum { NEAR_PLANE, FAR_PLANE, GUARD_PLANES, CLIP_PLANES = GUARD_PLANES + 4 };

// Rounding can bend a polygon, so that a plane adds more than one corner.
enum { MOST_CORNERS = 2 * (SHAPE_TRIANGLE + CLIP_PLANES) };

typedef struct polygon {
    uint32_t count;
    uint32_t corners[MOST_CORNERS + 2];
} polygon;

typedef struct clipper {
    worker *self;
    const raster_pipeline *pipeline;
    const vertex_layout *layout;
    primitive_list *made;
    // Of the primitive in hand.
    const uint32_t *corners;
    uint32_t id;
    const viewport *view;
    // Of the strip in hand: how far its stipple has come, and its last vertex.
    uint32_t stipple, strip_end;
    depth_spread *kept_depths;
} clipper;

static float *floats_at(const clipper *clip, uint32_t vertex, uint32_t place) {
    return (float *)(list_vertex(clip->made, vertex) + place);
}

static float *position_of(const clipper *clip, uint32_t vertex) {
    return floats_at(clip, vertex, clip->layout->position);
}

static const vertex_traits *provoking_traits(const clipper *clip) {
    return vertex_traits_of(clip->layout,
                            list_vertex(clip->made, clip->corners[clip->pipeline->provoking]));
}

static bool is_finite(const float position[ROW_WORDS]) {
    return isfinite(position[X]) && isfinite(position[Y]) && isfinite(position[Z]) &&
           isfinite(position[W]);
}

static bool is_dropped(const clipper *clip) {
    const vertex_layout *layout = clip->layout;
    uint32_t count = clip->made->corners;
    for (uint32_t i = 0; i < layout->cull_count; i++) {
        bool some_inside = false;
        for (uint32_t c = 0; c < count; c++)
            some_inside |= floats_at(clip, clip->corners[c], layout->cull_distances)[i] >= 0;
        if (!some_inside)
            return true;
    }
    for (uint32_t c = 0; c < count; c++) {
        if (!is_finite(position_of(clip, clip->corners[c])))
            return true;
        for (uint32_t i = 0; i < layout->clip_count; i++)
            if (isnan(floats_at(clip, clip->corners[c], layout->clip_distances)[i]))
                return true;
    }
    return false;
}

// Planes

static int plane_axis(int plane) {
    return plane < GUARD_PLANES ? Z : (plane - GUARD_PLANES) / 2;
}

// The coordinate at which the plane is, for this w. Even planes are lower limits.
static float plane_limit(const clipper *clip, int plane, float w) {
    if (plane < GUARD_PLANES)
        return plane == FAR_PLANE ? w : clip->pipeline->state->depth_from_minus_one ? -w : 0;
    float reach = product(clip->view->guard[plane_axis(plane)], w);
    return plane % 2 ? reach : -reach;
}

static double plane_distance(const clipper *clip, int plane, uint32_t vertex) {
    const float *position = position_of(clip, vertex);
    double above = (double)position[plane_axis(plane)] - plane_limit(clip, plane, position[W]);
    return plane % 2 ? -above : above;
}

static int first_plane(const clipper *clip) {
    return clip->pipeline->state->skips_depth_clip ? GUARD_PLANES : NEAR_PLANE;
}

static bool is_wholly_outside(const clipper *clip) {
    for (int plane = first_plane(clip); plane < CLIP_PLANES; plane++) {
        uint32_t outside = 0;
        while (outside < clip->made->corners &&
               plane_distance(clip, plane, clip->corners[outside]) < 0)
            outside++;
        if (outside == clip->made->corners)
            return true;
    }
    return false;
}

// New vertices

// The copy has the primitive's flat values.
static uint32_t copy_vertex(const clipper *clip, uint32_t vertex) {
    const vertex_layout *layout = clip->layout;
    char *copy = list_add_vertices(clip->self, clip->made, 1);
    memcpy(copy, list_vertex(clip->made, vertex), layout->bytes);
    for (uint32_t row = 0; row < layout->varying_count; row++) {
        const varying_row *varying = &layout->varyings[row];
        if (varying->mode == FLAT)
            memcpy(copy + varying_place(row),
                   floats_at(clip, clip->corners[pipeline_flat_corner(clip->pipeline, varying)],
                             varying_place(row)),
                   ROW_BYTES);
    }
    if (clip->pipeline->shaders->chooses_layer || clip->pipeline->shaders->chooses_viewport) {
        vertex_traits_of(layout, copy)->layer = provoking_traits(clip)->layer;
        vertex_traits_of(layout, copy)->viewport = provoking_traits(clip)->viewport;
    }
    return clip->made->vertex_count - 1;
}

// Barycentric weights are varyings, which are 0 until here.
static uint32_t copy_corner(const clipper *clip, uint32_t corner) {
    const vertex_layout *layout = clip->layout;
    uint32_t copy = copy_vertex(clip, clip->corners[corner]);
    for (uint32_t row = 0; layout->has_weights && row < layout->varying_count; row++)
        for (uint32_t word = 0; word < ROW_WORDS; word++)
            if (layout->varyings[row].ones_at[word] >> corner & 1)
                floats_at(clip, copy, varying_place(row))[word] = 1;
    return copy;
}

// `vertex` starts as a copy of the inside one.
static void move_toward(const clipper *clip, uint32_t vertex, uint32_t outside, uint32_t place,
                        uint32_t count, double t) {
    float *values = floats_at(clip, vertex, place);
    const float *ends = floats_at(clip, outside, place);
    for (uint32_t i = 0; i < count; i++)
        values[i] = narrowed(values[i] + t * ((double)ends[i] - values[i]));
}

// Linear inputs are cut by their place on the screen. A vertex with a w of 0 has none, and so
// stands a little nearer than infinity until the guard band cuts it off.
static double screen_weight(const clipper *clip, uint32_t vertex) {
    float w = position_of(clip, vertex)[W];
    return w == 0 ? 0x1p-60 : w;
}

static bool is_on_plane(const clipper *clip, int plane, uint32_t vertex) {
    return plane_distance(clip, plane, vertex) == 0;
}

// Always from the inside, so that two primitives cut their shared edge alike.
static uint32_t cut_edge(const clipper *clip, int plane, uint32_t inside, uint32_t outside) {
    const vertex_layout *layout = clip->layout;
    double from = plane_distance(clip, plane, inside);
    double t = from / (from - plane_distance(clip, plane, outside));
    uint32_t vertex = copy_vertex(clip, inside);
    move_toward(clip, vertex, outside, layout->position, ROW_WORDS, t);
    float *position = position_of(clip, vertex);
    // An edge in the far plane, as a skybox's are, meets the near plane where w is 0. Rounded to
    // less, the vertex would be beyond the far plane, and take its edges with it.
    if (plane == NEAR_PLANE && position[W] < 0 && is_on_plane(clip, FAR_PLANE, inside) &&
        is_on_plane(clip, FAR_PLANE, outside))
        position[W] = 0;
    position[plane_axis(plane)] = plane_limit(clip, plane, position[W]);

    double t_on_screen = t * screen_weight(clip, outside) / screen_weight(clip, vertex);
    for (uint32_t row = 0; row < layout->varying_count; row++) {
        const varying_row *varying = &layout->varyings[row];
        if (varying->mode != FLAT)
            move_toward(clip, vertex, outside, varying_place(row), varying->count,
                        varying->mode == PERSPECTIVE ? t : t_on_screen);
    }
    move_toward(clip, vertex, outside, layout->clip_distances, layout->clip_count, t);
    return vertex;
}

static polygon cut_polygon(const clipper *clip, int plane, const polygon *whole) {
    polygon cut = {0};
    bool is_closed = clip->made->corners == SHAPE_TRIANGLE;
    for (uint32_t i = 0; i < whole->count && cut.count < MOST_CORNERS; i++) {
        uint32_t here = whole->corners[i], next = whole->corners[(i + 1) % whole->count];
        bool is_inside = plane_distance(clip, plane, here) >= 0;
        if (is_inside)
            cut.corners[cut.count++] = here;
        if ((is_closed || i == 0) && is_inside != (plane_distance(clip, plane, next) >= 0))
            cut.corners[cut.count++] =
                is_inside ? cut_edge(clip, plane, here, next) : cut_edge(clip, plane, next, here);
    }
    return cut;
}

static bool lacks_place(const primitive_list *made, uint32_t vertex) {
    return vertex_on_screen(list_vertex(made, vertex))->x == NEEDS_CLIPPING;
}

static bool crosses_planes(const clipper *clip) {
    bool crosses = clip->pipeline->shaders->chooses_viewport; // the places are for another one
    for (uint32_t c = 0; c < clip->made->corners; c++)
        crosses |= lacks_place(clip->made, clip->corners[c]);
    return crosses;
}

static bool needs_copies(const clipper *clip) {
    return crosses_planes(clip) || clip->layout->has_weights ||
           clip->pipeline->drawn != clip->made->corners;
}

// Gives what is left of a line or triangle, on the screen. It may have no corners.
static polygon clip_primitive(const clipper *clip) {
    polygon left = {clip->made->corners};
    memcpy(left.corners, clip->corners, left.count * sizeof *left.corners);
    if (!needs_copies(clip))
        return left;
    bool crosses = crosses_planes(clip);
    if (crosses && is_wholly_outside(clip))
        return (polygon){0};
    uint32_t first_copy = clip->made->vertex_count;
    for (uint32_t c = 0; c < left.count; c++)
        left.corners[c] = copy_corner(clip, c);
    if (!crosses)
        return left;
    for (int plane = first_plane(clip); plane < CLIP_PLANES; plane++)
        left = cut_polygon(clip, plane, &left);
    for (uint32_t c = 0; c < left.count; c++) {
        const float *position = position_of(clip, left.corners[c]);
        if (!is_finite(position) || position[W] <= 0)
            return (polygon){0};
    }
    clip->self->raster->kernels->project(clip->pipeline, clip->view,
                                         list_vertex(clip->made, first_copy),
                                         clip->made->vertex_count - first_copy, true);
    return left;
}

// Handing on

static kept_primitive *room_to_keep(worker *self, uint32_t count) {
    size_t needed = (size_t)self->kept_count + count + BATCH_LANES;
    kept_primitive *kept = scratch_reserve(self, &self->kept, needed * sizeof *kept);
    return kept + self->kept_count;
}

// It may not exist.
static uint32_t layer_of(const clipper *clip, const uint32_t *corners) {
    const raster_pipeline *pipeline = clip->pipeline;
    const pass *current = &clip->self->raster->current;
    if (!pipeline->shaders->chooses_layer || current->view_mask ||
        (current->layers == 1 && pipeline->state->lone_layer_takes_all))
        return clip->self->draw->view;
    return vertex_traits_of(clip->layout, list_vertex(clip->made, corners[pipeline->provoking]))
        ->layer;
}

// Moves what was kept for layer 0 to its own layer, and returns how many have one.
static uint32_t place_in_layers(const clipper *clip, kept_primitive *kept, uint32_t count) {
    const pass *current = &clip->self->raster->current;
    if (!clip->pipeline->shaders->chooses_layer && !clip->self->draw->view)
        return count;
    uint32_t placed = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t layer = layer_of(clip, kept[i].shape.corners);
        kept[placed] = kept[i];
        kept[placed].tile += layer * current->layer_tiles;
        placed += layer < current->layers;
    }
    return placed;
}

static void cull_list(const clipper *clip, const primitive_list *list) {
    worker *self = clip->self;
    if (!list->primitive_count)
        return;
    kept_primitive *kept = room_to_keep(self, list->primitive_count);
    uint32_t count = self->raster->kernels->cull(
        clip->pipeline, &self->raster->current, clip->view->scissor, clip->made->vertices.bytes,
        list->primitives.bytes, list->primitive_count, kept, clip->kept_depths);
    self->kept_count += place_in_layers(clip, kept, count);
}

static void cull_added(const clipper *clip) {
    cull_list(clip, &clip->self->clipped);
    list_reset(&clip->self->clipped, 0, SHAPE_TRIANGLE);
}

static void add_primitive(const clipper *clip, uint32_t a, uint32_t b, uint32_t c) {
    *(primitive *)list_add_primitives(clip->self, &clip->self->clipped, 1) =
        (primitive){{a, b, c}, clip->id};
}

static void bin_kept(const clipper *clip, const hull *shape) {
    worker *self = clip->self;
    if (self->kept_count)
        bin_primitives(self, clip->made, self->kept.bytes, self->kept_count, shape,
                       *clip->kept_depths);
    self->kept_count = 0;
}

static void keep_in_area(const clipper *clip, primitive shape, rectangle area) {
    const pass *current = &clip->self->raster->current;
    area = rectangle_overlap(area, clip->view->scissor);
    if (rectangle_is_empty(area))
        return;
    for (int axis = 0; axis < 2; axis++) {
        area.low[axis] >>= current->tile_bits;
        area.high[axis] >>= current->tile_bits;
    }
    kept_primitive *kept = room_to_keep(clip->self, 1);
    *kept = (kept_primitive){
        shape,
        tile_index(current, 0, area.low[X], area.low[Y]),
        {area.high[X] - area.low[X], area.high[Y] - area.low[Y]},
    };
    clip->self->kept_count += place_in_layers(clip, kept, 1);
}

static void add_line(clipper *clip, uint32_t from, uint32_t to) {
    const char *corners[] = {list_vertex(clip->made, from), list_vertex(clip->made, to)};
    if (clip->pipeline->line.is_stippled)
        vertex_traits_of(clip->layout, corners[0])->stipple_phase =
            clip->self->raster->kernels->advance_stipple(clip->pipeline, corners, &clip->stipple);
    add_primitive(clip, from, to, from);
}

static void take_point(const clipper *clip, uint32_t corner, float depth_bias) {
    uint32_t vertex = clip->corners[corner];
    const float *position = position_of(clip, vertex);
    float w = position[W];
    if (w <= 0 || fabsf(position[X]) > w || fabsf(position[Y]) > w ||
        (first_plane(clip) == NEAR_PLANE &&
         (position[Z] < plane_limit(clip, NEAR_PLANE, w) || position[Z] > w)))
        return;
    if (needs_copies(clip)) {
        vertex = copy_corner(clip, corner);
        char *copy = list_vertex(clip->made, vertex);
        vertex_traits_of(clip->layout, copy)->depth_bias = depth_bias;
        clip->self->raster->kernels->project(clip->pipeline, clip->view, copy, 1, true);
    }
    add_primitive(clip, vertex, vertex, vertex);
}

// Polygon modes

// Twice the area of a polygon, and the depth bias of the largest triangle of its fan.
static int64_t measure_polygon(const clipper *clip, const polygon *left, float *depth_bias) {
    int64_t total = 0, largest = 0;
    for (uint32_t i = 2; i < left->count; i++) {
        const char *corners[] = {list_vertex(clip->made, left->corners[0]),
                                 list_vertex(clip->made, left->corners[i - 1]),
                                 list_vertex(clip->made, left->corners[i])};
        const screen_vertex *a = vertex_on_screen(corners[0]), *b = vertex_on_screen(corners[1]),
                            *c = vertex_on_screen(corners[2]);
        int64_t x1 = b->x - a->x, y1 = b->y - a->y, x2 = c->x - a->x, y2 = c->y - a->y;
        int64_t area = outline_area(corners);
        total += area;
        if (!clip->self->draw->plan->has_bias || MAX(area, -area) <= largest)
            continue;
        largest = MAX(area, -area);
        double z1 = (double)b->z - a->z, z2 = (double)c->z - a->z;
        float gradients[] = {narrowed((z1 * y2 - z2 * y1) / area),
                             narrowed((z2 * x1 - z1 * x2) / area)};
        *depth_bias =
            output_depth_bias(&clip->self->raster->current,
                              clip->pipeline->state->raster.depth_bias, gradients, corners);
    }
    return total;
}

static bool faces_front(const clipper *clip, int64_t area) {
    return clip->pipeline->state->raster.front == SHALE_FRONT_CLOCKWISE ? area > 0 : area < 0;
}

static bool is_culled(const clipper *clip, bool is_front) {
    return clip->pipeline->state->raster.cull & (is_front ? SHALE_CULL_FRONT : SHALE_CULL_BACK);
}

static void take_unfilled(clipper *clip, const polygon *left) {
    float depth_bias = 0;
    bool is_front = faces_front(clip, measure_polygon(clip, left, &depth_bias));
    if (!left->count || is_culled(clip, is_front))
        return;
    clip->id |= is_front ? 0 : FACES_BACK;
    if (clip->pipeline->drawn == SHAPE_POINT) {
        for (uint32_t c = 0; c < SHAPE_TRIANGLE; c++)
            take_point(clip, c, depth_bias);
        return;
    }
    for (uint32_t i = 0; i < left->count; i++) {
        char *start = list_vertex(clip->made, left->corners[i]);
        vertex_traits_of(clip->layout, start)->depth_bias = depth_bias;
        add_line(clip, left->corners[i], left->corners[(i + 1) % left->count]);
    }
}

// Filled polygons

static void take_hull(const clipper *clip, const polygon *left) {
    _Static_assert(COUNT_OF(left->corners) <= MOST_HULL_CORNERS, "a hull may have every corner");
    struct hull_corner points[MOST_HULL_CORNERS] = {0};
    for (uint32_t i = 0; i < left->count; i++) {
        const screen_vertex *place = vertex_on_screen(list_vertex(clip->made, left->corners[i]));
        points[i] = (struct hull_corner){{place->x, place->y}, left->corners[i]};
    }
    hull shape = hull_around(points, left->count);
    uint32_t largest[SHAPE_TRIANGLE];
    hull_largest_triangle(&shape, largest);
    float depth_bias;
    bool is_clockwise = measure_polygon(clip, left, &depth_bias) > 0;
    uint32_t a = largest[0], b = largest[is_clockwise ? 1 : 2], c = largest[is_clockwise ? 2 : 1];
    if (shape.count <= SHAPE_TRIANGLE) {
        add_primitive(clip, a, b, c);
        return;
    }
    if (is_culled(clip, faces_front(clip, is_clockwise ? 1 : -1)))
        return;
    cull_added(clip);
    bin_kept(clip, NULL);
    keep_in_area(clip, (primitive){{a, b, c}, clip->id},
                 hull_bounds(&shape, &clip->pipeline->plan));
    bin_kept(clip, &shape);
}

static void take_filled(const clipper *clip, const polygon *left) {
    if (clip->pipeline->plan.conservative && left->count > SHAPE_TRIANGLE)
        take_hull(clip, left);
    else
        for (uint32_t i = 2; i < left->count; i++)
            add_primitive(clip, left->corners[0], left->corners[i - 1], left->corners[i]);
}

// Returns false if there is no such viewport, or nothing of it can be seen.
static bool choose_viewport(clipper *clip) {
    if (!clip->pipeline->shaders->chooses_viewport)
        return true;
    uint32_t index = provoking_traits(clip)->viewport;
    if (index >= SHALE_MAX_VIEWPORTS)
        return false;
    const viewport *view = &clip->self->draw->viewports[index];
    if (view != clip->view)
        cull_added(clip);
    clip->view = view;
    return !rectangle_is_empty(view->scissor);
}

static void take_primitive(clipper *clip) {
    if (clip->made->corners != SHAPE_LINE || clip->corners[0] != clip->strip_end)
        clip->stipple = 0;
    clip->strip_end = clip->corners[clip->made->corners - 1];
    if (is_dropped(clip) || layer_of(clip, clip->corners) >= clip->self->raster->current.layers ||
        !choose_viewport(clip))
        return;
    if (clip->made->corners == SHAPE_POINT) {
        take_point(clip, 0, 0);
        return;
    }
    polygon left = clip_primitive(clip);
    if (clip->made->corners == SHAPE_LINE) {
        if (left.count == SHAPE_LINE)
            add_line(clip, left.corners[0], left.corners[1]);
    } else if (clip->pipeline->drawn != SHAPE_TRIANGLE) {
        take_unfilled(clip, &left);
    } else {
        take_filled(clip, &left);
    }
}

// Goes by the view volume, so that the guard band cannot show in the counts.
static void count_clipping(clipper clip) {
    static const viewport volume = {.guard = {1, 1}};
    uint32_t passed = 0;
    clip.view = &volume;
    for (uint32_t i = 0; i < clip.made->primitive_count; i++) {
        clip.corners = list_primitive(clip.made, i);
        passed += !is_dropped(&clip) && !is_wholly_outside(&clip);
    }
    count_statistic(clip.pipeline->counters, STATISTIC_CLIPPED_INPUTS, clip.made->primitive_count);
    count_statistic(clip.pipeline->counters, STATISTIC_CLIPPED_OUTPUTS, passed);
}

// Whether even the primitives that are inside the planes need more than the culling kernel does.
static bool checks_each(const clipper *clip) {
    const raster_pipeline *pipeline = clip->pipeline;
    return pipeline->shaders->chooses_viewport || clip->layout->cull_count ||
           clip->layout->has_weights || pipeline->drawn != clip->made->corners ||
           pipeline->line.is_stippled;
}

// Adds the primitives from `first` on as they are, up to one that has a corner with no place.
// Returns the index of that.
static uint32_t add_unclipped(const clipper *clip, uint32_t first, bool some_outside) {
    const primitive_list made = *clip->made;
    primitive_list *added = &clip->self->clipped;
    primitive *next =
        (primitive *)list_add_primitives(clip->self, added, made.primitive_count - first);
    for (; first < made.primitive_count; first++) {
        const uint32_t *corners = list_primitive(&made, first);
        uint32_t a = corners[0], b = corners[made.corners > SHAPE_POINT],
                 c = corners[made.corners > SHAPE_LINE ? 2 : 0];
        if (some_outside &&
            (lacks_place(&made, a) || lacks_place(&made, b) || lacks_place(&made, c)))
            break;
        *next++ = (primitive){{a, b, c}, corners[made.corners]};
    }
    added->primitive_count -= made.primitive_count - first;
    return first;
}

static void take_each(clipper *clip, bool some_outside) {
    const primitive_list *made = clip->made;
    const bool checks = checks_each(clip);
    list_reset(&clip->self->clipped, 0, SHAPE_TRIANGLE);
    for (uint32_t i = 0; i < made->primitive_count; i++) {
        if (!checks && (i = add_unclipped(clip, i, some_outside)) == made->primitive_count)
            break;
        clip->corners = list_primitive(made, i);
        clip->id = clip->corners[made->corners];
        take_primitive(clip);
    }
    cull_added(clip);
}

void clip_and_bin(worker *self, primitive_list *made) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    depth_spread depths = {INFINITY, -INFINITY, 0};
    clipper clip = {self,
                    pipeline,
                    &pipeline->layout,
                    made,
                    .view = self->draw->viewports,
                    .kept_depths = &depths};
    // Only a geometry shader has any stream but the first.
    if (pipeline->state->rasterized_stream && !has_stage(pipeline->shaders, SHALE_STAGE_GEOMETRY))
        return;
    bool is_counted = counts_statistic(pipeline->counters, STATISTIC_CLIPPED_INPUTS) ||
                      counts_statistic(pipeline->counters, STATISTIC_CLIPPED_OUTPUTS);
    if (is_counted && !pipeline->state->raster.discard)
        count_clipping(clip);
    bool is_cut_off =
        !pipeline->shaders->chooses_viewport && rectangle_is_empty(clip.view->scissor);
    if (pipeline->state->raster.discard || !self->draw->plan->enabled_samples || is_cut_off)
        return;
    self->kept_count = 0;
    bool some_outside = self->raster->kernels->project(pipeline, clip.view, made->vertices.bytes,
                                                       made->vertex_count, false);
    if (some_outside || made->corners != SHAPE_TRIANGLE || checks_each(&clip))
        take_each(&clip, some_outside);
    else
        cull_list(&clip, made);
    bin_kept(&clip, NULL);
}
