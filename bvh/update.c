// Fills a tree's leaves from a source, and fits its boxes around them.
#include "bvh/primitives.h"

static bvh_box fill_leaf(bvh_header *header, const bvh_source *source, uint32_t leaf) {
    uint32_t *rows = (uint32_t *)((char *)header + bvh_child_offset(leaf));
    uint32_t count = bvh_child_count(leaf);
    uint32_t row_count = source->kind == BVH_BOXES ? BOX_ROWS : TRIANGLE_ROWS;
    bvh_box bounds = EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *word = &rows[LEAF_GEOMETRY * count + i], index = *word & ~LEAF_IS_OPAQUE;
        const bvh_geometry *geometry = &source->geometries[index];
        *word = index | (geometry->is_opaque ? LEAF_IS_OPAQUE : 0);
        header->contents |= geometry->is_opaque ? 0 : BVH_HAS_NON_OPAQUE;
        float coordinates[9];
        bvh_box box =
            primitive_read(source->kind, geometry, rows[LEAF_PRIMITIVE * count + i], coordinates);
        box_include(&bounds, box.low, box.high);
        for (uint32_t row = LEAF_COORDINATES; row < row_count; row++)
            rows[row * count + i] = float_bits(coordinates[row - LEAF_COORDINATES]);
    }
    return bounds;
}

static bvh_box fit(bvh_header *header, const bvh_source *source, uint32_t child) {
    void *bytes = (char *)header + bvh_child_offset(child);
    if (child < header->root)
        return source->kind == BVH_INSTANCES ? ((bvh_placed_instance *)bytes)->bounds
                                             : fill_leaf(header, source, child);
    bvh_node *node = bytes;
    bvh_box bounds = EMPTY_BOX;
    for (int i = 0; i < BVH_WIDTH; i++) {
        bvh_box box = node->children[i] ? fit(header, source, node->children[i]) : EMPTY_BOX;
        box_include(&bounds, box.low, box.high);
        for (int axis = 0; axis < 3; axis++) {
            node->planes[axis][i] = box.low[axis];
            node->planes[3 + axis][i] = box.high[axis];
        }
    }
    return bounds;
}

void bvh_update(void *structure, const bvh_source *source) {
    bvh_header *header = structure;
    header->contents = header->kind == BVH_BOXES ? BVH_HAS_BOXES : 0;
    for (uint32_t i = 0; header->kind == BVH_INSTANCES && i < header->count; i++)
        bvh_instances(header)[i] = instance_read(source, i, &header->contents);
    header->bounds = fit(header, source, header->root);
}
