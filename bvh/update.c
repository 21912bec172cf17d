// Fills a tree's leaves from a source, and fits its boxes around them.
#include "bvh/update.h"
#include "bvh/pieces.h"
#include "bvh/primitives.h"

typedef struct placing {
    bvh_header *header;
    const bvh_source *source;
    pieces shared;
    uint32_t contents[MOST_PIECES];
} placing;

static void place_instances(void *context, size_t piece, unsigned worker) {
    (void)worker;
    placing *job = context;
    uint32_t contents = 0, end = piece_start(job->shared, piece + 1);
    for (uint32_t i = piece_start(job->shared, piece); i < end; i++)
        bvh_instances(job->header)[i] = instance_read(job->source, i, &contents);
    job->contents[piece] = contents;
}

void update_contents(bvh_header *header, const bvh_source *source, pool *threads) {
    header->contents = header->kind == BVH_BOXES ? BVH_HAS_BOXES : 0;
    if (header->kind != BVH_INSTANCES) {
        for (uint32_t i = 0; i < source->count; i++)
            if (source->geometries[i].count && !source->geometries[i].is_opaque)
                header->contents |= BVH_HAS_NON_OPAQUE;
        return;
    }
    placing job = {header, source, pieces_of(header->count, threads)};
    pieces_run(job.shared, place_instances, &job);
    for (uint32_t i = 0; i < job.shared.count; i++)
        header->contents |= job.contents[i];
}

static bvh_box fill_leaf(uint32_t *rows, uint32_t count, const bvh_source *source) {
    uint32_t row_count = source->kind == BVH_BOXES ? BOX_ROWS : TRIANGLE_ROWS;
    bvh_box bounds = EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *word = &rows[LEAF_GEOMETRY * count + i], index = *word & ~LEAF_IS_OPAQUE;
        const bvh_geometry *geometry = &source->geometries[index];
        *word = index | (geometry->is_opaque ? LEAF_IS_OPAQUE : 0);
        float coordinates[9];
        bvh_box box =
            primitive_read(source->kind, geometry, rows[LEAF_PRIMITIVE * count + i], coordinates);
        box_include(&bounds, box.low, box.high);
        UNROLLED
        for (uint32_t row = LEAF_COORDINATES; row < TRIANGLE_ROWS; row++)
            if (row < row_count)
                rows[row * count + i] = float_bits(coordinates[row - LEAF_COORDINATES]);
    }
    return bounds;
}

// Threads share the children that are three levels below the root. Each is numbered by its path.
enum { BRANCHES = BVH_WIDTH * BVH_WIDTH * BVH_WIDTH };

typedef struct fitting {
    bvh_header *header;
    const bvh_source *source;
    bvh_box branches[BRANCHES];
} fitting;

static void *child_bytes(const fitting *job, uint32_t child) {
    return (char *)job->header + bvh_child_offset(child);
}

// The child spans `span` of the branches that are fitted already, from `first`.
static bvh_box fit(const fitting *job, uint32_t child, uint32_t first, uint32_t span) {
    if (span == 1)
        return job->branches[first];
    void *bytes = child_bytes(job, child);
    if (child < job->header->root)
        return job->source->kind == BVH_INSTANCES
                   ? ((bvh_placed_instance *)bytes)->bounds
                   : fill_leaf(bytes, bvh_child_count(child), job->source);
    bvh_node *node = bytes;
    bvh_box bounds = EMPTY_BOX;
    span /= BVH_WIDTH;
    for (uint32_t i = 0; i < BVH_WIDTH; i++) {
        bvh_box box =
            node->children[i] ? fit(job, node->children[i], first + i * span, span) : EMPTY_BOX;
        box_include(&bounds, box.low, box.high);
        for (int axis = 0; axis < 3; axis++) {
            node->planes[axis][i] = box.low[axis];
            node->planes[3 + axis][i] = box.high[axis];
        }
    }
    return bounds;
}

static void fit_branch(void *context, size_t path, unsigned worker) {
    (void)worker;
    fitting *job = context;
    uint32_t child = job->header->root;
    for (uint32_t span = BRANCHES / BVH_WIDTH; span; span /= BVH_WIDTH) {
        if (child < job->header->root)
            return;
        child = ((const bvh_node *)child_bytes(job, child))->children[path / span % BVH_WIDTH];
    }
    if (child)
        job->branches[path] = fit(job, child, 0, 0);
}

void update_boxes(bvh_header *header, const bvh_source *source, pool *threads) {
    fitting job;
    job.header = header;
    job.source = source;
    if (threads)
        pool_run(threads, BRANCHES, fit_branch, &job);
    header->bounds = fit(&job, header->root, 0, threads ? BRANCHES : 0);
}
