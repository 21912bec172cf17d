// What conservative rasterization needs besides its edges: the planes of triangles that have no
// area, and which fragments are wholly covered.
#include "raster/hull.h"
#include "raster/kernels/rows.h"

void raster_flatten_degenerate(tile *work, uint64_t primitives) {
    while (primitives) {
        uint32_t slot = work->drawn_slots + take_lowest(&primitives);
        const char **corners = work->slot_rows[slot].of;
        if (outline_area(corners) != 0)
            continue;
        corners[0] = corners[work->draw->pipeline->provoking];
        const screen_vertex *vertex = vertex_on_screen(corners[0]);
        work->slot_planes[slot] = (planes){.q = {vertex->q, vertex->q, vertex->q}, .z = vertex->z};
    }
}

// The lanes that are inside a convex polygon and on no edge, given the ways to its corners.
ALWAYS_INLINE uint32_t inside_corners(vi32 to[][2], uint32_t count) {
    vi32 turns_left = vi32_splat(-1), turns_right = turns_left;
    for (uint32_t c = 0; c < count; c++) {
        const vi32 *next = to[(c + 1) % count];
        vf32 turn = cross_sign(to[c][0], to[c][1], next[0], next[1]);
        turns_left &= turn < 0;
        turns_right &= turn > 0;
    }
    return mask_bits(turns_left | turns_right);
}

static uint64_t inside_hull(const tile *work, const batch *places) {
    uint64_t inside = 0;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 to[MOST_HULL_CORNERS][2];
        for (uint32_t c = 0; c < work->hull->count; c++)
            for (int axis = 0; axis < 2; axis++)
                to[c][axis] = work->hull->corners[c].at[axis] - work->origin[axis] * SUBPIXELS -
                              PIXEL_CENTER - VI32(&places->at[axis])[v];
        inside |= in_batch(inside_corners(to, work->hull->count), v);
    }
    return inside;
}

// The lanes whose places are inside their triangles, and on no edge.
static uint64_t inside_triangles(const batch *places) {
    uint64_t inside = 0;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 corners[SHAPE_TRIANGLE][ROW_WORDS], center[ROW_WORDS];
        vi32 to[SHAPE_TRIANGLE][2]; // from the place
        load_row(places->sharing, places->rows, v, PLANES, B1_ROW, center);
        for (int c = 0; c < SHAPE_TRIANGLE; c++) {
            load_row(places->sharing, places->rows, v, c, 0, corners[c]);
            for (int axis = 0; axis < 2; axis++)
                to[c][axis] = (vi32)corners[c][axis] - (vi32)corners[0][axis] -
                              (VI32(&places->at[axis])[v] + (vi32)center[axis]);
        }
        inside |= in_batch(inside_corners(to, SHAPE_TRIANGLE), v);
    }
    return inside;
}

// Triangles and what clip distances leave are convex, so a fragment's four corners decide.
uint64_t raster_fully_covered(const tile *work, const batch *fragments) {
    const output_plan *plan = work->shaded->plan;
    uint64_t covered = plan->conservative ? UINT64_MAX : 0;
    batch places = *fragments;
    for (int corner = 0; covered && corner < 4; corner++) {
        for (int axis = 0; axis < 2; axis++) {
            vi32 *at = VI32(&places.at[axis]);
            for (int v = 0; v < BATCH_VECTORS; v++) {
                vi32 half = vi32_splat(PIXEL_CENTER) << fragment_bits(fragments, v, axis);
                at[v] = VI32(&fragments->at[axis])[v] + (corner >> axis & 1 ? half : -half);
            }
        }
        covered &= work->hull ? inside_hull(work, &places) : inside_triangles(&places);
        if (plan->clips_samples)
            covered &= raster_unclipped(work, &places, ALL_SAMPLES);
    }
    return covered;
}
