// Chooses a structure's tree, by the surface area heuristic over bins. An update then fills it in.
#include "bvh/primitives.h"
#include "bvh/trace.h"

enum { BINS = 16 };

typedef struct reference {
    bvh_box box;
    uint32_t geometry, primitive;
} reference;

typedef struct range {
    reference *items;
    uint32_t count;
    bvh_box bounds, centers;
} range;

typedef struct builder {
    bvh_header *header;
    uint32_t leaf_size;
    size_t next_leaf; // in bytes
} builder;

// A node has all its children, unless they are all leaves. Those of triangles and boxes then hold
// over BVH_WIDTH primitives between them, and those of instances at least two.
uint64_t bvh_most_bytes(bvh_kind kind, uint64_t count) {
    uint64_t nodes = (kind == BVH_INSTANCES ? 4 * count : count) / (BVH_WIDTH - 1) + 1;
    return sizeof(bvh_header) + count * bvh_primitive_bytes(kind) + CACHE_LINE +
           nodes * sizeof(bvh_node);
}

uint64_t bvh_scratch_bytes(uint64_t count) {
    return MAX(count, 1) * sizeof(reference);
}

// Twice the centre, in fact. That of an empty box is NaN, which no bounds take in.
static float center(const reference *item, int axis) {
    return item->box.low[axis] + item->box.high[axis];
}

static range range_of(reference *items, uint32_t count) {
    range made = {items, count, EMPTY_BOX, EMPTY_BOX};
    for (const reference *item = items; item < items + count; item++) {
        const float point[3] = {center(item, 0), center(item, 1), center(item, 2)};
        box_include(&made.bounds, item->box.low, item->box.high);
        box_include(&made.centers, point, point);
    }
    return made;
}

static float extent(const bvh_box *box, int axis) {
    return MAX(box->high[axis] - box->low[axis], 0);
}

static float half_area(const bvh_box *box) {
    return extent(box, 0) * (extent(box, 1) + extent(box, 2)) + extent(box, 1) * extent(box, 2);
}

typedef struct binning {
    int axis;
    float start, scale;
} binning;

static int bin_of(binning bins, const reference *item) {
    float place = (center(item, bins.axis) - bins.start) * bins.scale;
    return place > 0 ? (int)MIN(place, BINS - 1) : 0;
}

typedef struct bin {
    bvh_box box;
    uint32_t count;
} bin;

// Adds a bin to a side, and gives the side's cost. A full leaf takes no longer than any other.
static float widen(bin *side, const bin *more, uint32_t leaf_size) {
    box_include(&side->box, more->box.low, more->box.high);
    side->count += more->count;
    return side->count ? half_area(&side->box) * (float)divide_up(side->count, leaf_size)
                       : INFINITY;
}

// The first bin of the second side, or 0 if nothing parts the range.
static int best_cut(const range *whole, binning by, uint32_t leaf_size) {
    bin bins[BINS], below = {EMPTY_BOX}, above = below;
    for (int i = 0; i < BINS; i++)
        bins[i] = below;
    for (const reference *item = whole->items; item < whole->items + whole->count; item++) {
        bin *into = &bins[bin_of(by, item)];
        box_include(&into->box, item->box.low, item->box.high);
        into->count++;
    }
    float costs[BINS], least = INFINITY;
    for (int cut = BINS - 1; cut > 0; cut--)
        costs[cut] = widen(&above, &bins[cut], leaf_size);
    int best = 0;
    for (int cut = 1; cut < BINS; cut++) {
        float cost = costs[cut] + widen(&below, &bins[cut - 1], leaf_size);
        if (cost < least)
            least = cost, best = cut;
    }
    return best;
}

// Returns how many items it has put on the first side, or 0.
static uint32_t partition(const range *whole, uint32_t leaf_size) {
    int axis = extent(&whole->centers, 1) > extent(&whole->centers, 0);
    axis = extent(&whole->centers, 2) > extent(&whole->centers, axis) ? 2 : axis;
    binning by = {axis, whole->centers.low[axis], BINS / extent(&whole->centers, axis)};
    int cut = best_cut(whole, by, leaf_size);
    uint32_t below = 0;
    for (uint32_t i = 0; cut && i < whole->count; i++) {
        reference item = whole->items[i];
        whole->items[i] = whole->items[below];
        whole->items[below] = item;
        below += bin_of(by, &item) < cut;
    }
    return below;
}

// Cuts the largest of the parts that are too many for a leaf, until there are enough.
static uint32_t divide(const builder *state, range parts[BVH_WIDTH], uint32_t depth) {
    uint32_t count = 1;
    for (; count < BVH_WIDTH; count++) {
        range *largest = NULL;
        for (range *part = parts; part < parts + count; part++)
            if (part->count > state->leaf_size &&
                (!largest || half_area(&part->bounds) > half_area(&largest->bounds)))
                largest = part;
        if (!largest)
            break;
        uint32_t first = depth < BVH_CHOSEN_DEPTH ? partition(largest, state->leaf_size) : 0;
        first = first ? first : largest->count / 2;
        parts[count] = range_of(largest->items + first, largest->count - first);
        *largest = range_of(largest->items, first);
    }
    return count;
}

static uint32_t add_leaf(builder *state, const range *part) {
    bvh_header *header = state->header;
    size_t bytes = bvh_primitive_bytes(header->kind), offset = state->next_leaf;
    if (header->kind == BVH_INSTANCES)
        return bvh_child(offset + part->items->primitive * bytes, 1);
    uint32_t *rows = (uint32_t *)((char *)header + offset);
    for (uint32_t i = 0; i < part->count; i++) {
        rows[LEAF_GEOMETRY * part->count + i] = part->items[i].geometry;
        rows[LEAF_PRIMITIVE * part->count + i] = part->items[i].primitive;
    }
    state->next_leaf += part->count * bytes;
    return bvh_child(offset, part->count);
}

static uint32_t add_node(builder *state, const range *whole, uint32_t depth) {
    size_t offset = state->header->size;
    state->header->size += sizeof(bvh_node);
    bvh_node *node = memset((char *)state->header + offset, 0, sizeof *node);
    range parts[BVH_WIDTH] = {*whole};
    uint32_t count = whole->count ? divide(state, parts, depth) : 0;
    for (uint32_t i = 0; i < count; i++)
        node->children[i] = parts[i].count > state->leaf_size
                                ? add_node(state, &parts[i], depth + 1)
                                : add_leaf(state, &parts[i]);
    return bvh_child(offset, 1);
}

static uint32_t list_references(const bvh_source *source, reference *items) {
    uint32_t count = 0, contents = 0;
    float coordinates[9];
    for (uint32_t i = 0; i < source->count; i++) {
        if (source->kind == BVH_INSTANCES) {
            items[count++] = (reference){instance_read(source, i, &contents).bounds, 0, i};
            continue;
        }
        const bvh_geometry *geometry = &source->geometries[i];
        for (uint32_t k = 0; k < geometry->count; k++)
            items[count++] =
                (reference){primitive_read(source->kind, geometry, k, coordinates), i, k};
    }
    return count;
}

void bvh_build(bvh_place to, const bvh_source *source, void *scratch) {
    range all = range_of(scratch, list_references(source, scratch));
    bvh_header *header = to.bytes;
    size_t leaves_end = sizeof *header + all.count * bvh_primitive_bytes(source->kind);
    *header = (bvh_header){to.address, BVH_MAGIC, (uint32_t)round_up(leaves_end, CACHE_LINE),
                           source->kind, all.count};
    memset((char *)header + leaves_end, 0, header->size - leaves_end);
    builder state = {header, source->kind == BVH_INSTANCES ? 1 : BVH_WIDTH, sizeof *header};
    header->root = add_node(&state, &all, 0);
    bvh_update(header, source);
}
