// A structure's bytes: a header, then its leaves or instances, then its nodes, the root first.
//
// Every primitive is in the tree, even one that cannot be hit, whose box is then empty. A node's
// box holds those of all its children exactly, so a ray that meets one of those meets it too.
#pragma once

#include "bvh/bvh.h"

// Changes with the layout, and so tells the driver which serialized structures it can read.
enum { BVH_MAGIC = 0x31485642 };

// The most children of a node, and primitives of a leaf.
enum { BVH_WIDTH = 8 };

// docs/numerics.md has the margin's uses, which cover the roundings of the test for triangles.
#define BVH_MARGIN 0x1p-20f

typedef struct bvh_box {
    float low[3], high[3];
} bvh_box;

// What could become a candidate.
enum { BVH_HAS_BOXES = 1, BVH_HAS_NON_OPAQUE = 2 };

typedef struct bvh_header {
    uint64_t address;
    uint32_t magic, size;
    uint32_t kind, count; // of primitives or instances
    uint32_t root;        // as a child
    uint32_t contents;
    bvh_box bounds;
} bvh_header;

// Kernels read a whole vector from the start of any row, here and in leaves. More always follows.
typedef struct bvh_node {
    float planes[6][BVH_WIDTH];   // as in a bvh_box
    uint32_t children[BVH_WIDTH]; // 0 for none
} bvh_node;

// A child is where it starts and, for a leaf, how many primitives it has. It is a node if it is not
// below the root.
static inline uint32_t bvh_child(size_t offset, uint32_t count) {
    return (uint32_t)(offset / sizeof(uint32_t) * BVH_WIDTH + count - 1);
}

static inline size_t bvh_child_offset(uint32_t child) {
    return child / BVH_WIDTH * sizeof(uint32_t);
}

static inline uint32_t bvh_child_count(uint32_t child) {
    return child % BVH_WIDTH + 1;
}

// A leaf is rows, each with a word for each of its primitives. The coordinates are those of three
// vertices, or of a bvh_box.
enum { LEAF_GEOMETRY, LEAF_PRIMITIVE, LEAF_COORDINATES };
enum { TRIANGLE_ROWS = LEAF_COORDINATES + 9, BOX_ROWS = LEAF_COORDINATES + 6 };
#define LEAF_IS_OPAQUE 0x80000000u // in the geometry's word

// Instances follow the header in their own order, and each is a leaf.
typedef struct bvh_placed_instance {
    float to_object[4][3], to_world[4][3]; // columns
    bvh_box bounds;
    uint32_t id, record_offset, mask, flags;
    uint64_t address;
} bvh_placed_instance;

static inline size_t bvh_primitive_bytes(bvh_kind kind) {
    return kind == BVH_INSTANCES
               ? sizeof(bvh_placed_instance)
               : (kind == BVH_BOXES ? BOX_ROWS : TRIANGLE_ROWS) * sizeof(uint32_t);
}

static inline bvh_placed_instance *bvh_instances(const bvh_header *header) {
    return (bvh_placed_instance *)(header + 1);
}

// Gives NULL unless a whole structure of that level has been built there.
static inline const bvh_header *bvh_find(bvh_space space, uint64_t address, bool has_instances) {
    uint64_t size;
    const bvh_header *header = space.find(space.context, address, &size);
    bool is_built = size >= sizeof *header && address % _Alignof(bvh_header) == 0 &&
                    header->magic == BVH_MAGIC && header->size <= size;
    return is_built && (header->kind == BVH_INSTANCES) == has_instances ? header : NULL;
}
