// A shader's image operations, 64 lanes at a time.
//
// What is known when the shader loads is in an image_op; the rest of the variety is in which
// arguments are present. Projection and the four offsets of a gather are left to the caller.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "image/image.h"

typedef enum image_op_kind {
    // Float coordinates. A comparison gives one result.
    IMAGE_SAMPLE,
    IMAGE_GATHER,
    IMAGE_QUERY_LOD, // the level that would be read, and the unclamped LOD
    // Integer coordinates, and no sampler.
    IMAGE_FETCH, // also reads storage images
    IMAGE_WRITE,
    IMAGE_CONTAINS, // a mask: the lanes where a fetch or a write would be in range
    // No coordinates.
    IMAGE_QUERY_SIZE, // the shape's extents at the LOD, then the layers (or cubes) of an array
    IMAGE_QUERY_LEVELS,
    IMAGE_QUERY_SAMPLES,
} image_op_kind;

// A texel buffer is 1D. With integer coordinates, a cube's Z is 6 * cube + face.
typedef enum image_shape { IMAGE_1D, IMAGE_2D, IMAGE_3D, IMAGE_CUBE } image_shape;

typedef struct image_op {
    uint8_t kind;            // an image_op_kind
    uint8_t shape;           // an image_shape
    bool arrayed;            // only IMAGE_QUERY_SIZE needs this
    bool implicit_lod;       // sampling takes derivatives of the coordinates over each quad
    uint8_t component;       // that a gather reads; 1 + the first of two that a 64-bit fetch does
    bool of_sampled;         // a fetch is from a sampled image, and so heeds the view's min_lod
    struct block_memo *memo; // of the thread, for views that have windows; may be NULL
} image_op;

// An absent argument is 0. Sampling takes its LOD from the quads if the op says so, else from the
// gradients if they are present, else from IMAGE_ARG_LOD; leave out a constant LOD of 0.
typedef enum image_arg {
    IMAGE_ARG_X,
    IMAGE_ARG_Y,
    IMAGE_ARG_Z,
    IMAGE_ARG_LAYER,     // of the same type as the coordinates
    IMAGE_ARG_REFERENCE, // its presence asks for a comparison
    IMAGE_ARG_LOD,       // a float when sampling, else an integer
    IMAGE_ARG_BIAS,
    IMAGE_ARG_MIN_LOD,
    IMAGE_ARG_DDX_X,
    IMAGE_ARG_DDX_Y,
    IMAGE_ARG_DDX_Z,
    IMAGE_ARG_DDY_X,
    IMAGE_ARG_DDY_Y,
    IMAGE_ARG_DDY_Z,
    IMAGE_ARG_OFFSET_X, // integers
    IMAGE_ARG_OFFSET_Y,
    IMAGE_ARG_OFFSET_Z,
    IMAGE_ARG_SAMPLE,
    IMAGE_ARG_TEXEL_R, // what is written
    IMAGE_ARG_TEXEL_G,
    IMAGE_ARG_TEXEL_B,
    IMAGE_ARG_TEXEL_A,
    IMAGE_ARG_COUNT
} image_arg;

// Absent arguments and unwanted results are NULL, and no result is also an argument. Lanes outside
// `mask` may hold anything, write nothing and get unspecified results. A NULL view, or a NULL
// sampler where one is needed, reads as zero. Nothing outside the view is ever touched, even if it
// does not suit the operation.
//
// Texels are 32-bit words: floats or integers, as the view's format has it. A 64-bit channel is two
// words, the low one first, so that R and G are red's, and B and A are green's. A NaN that
// filtering makes is already canonical.
typedef void image_kernel(const image_op *op, const image_view *view, const image_sampler *sampler,
                          const lanes *const args[IMAGE_ARG_COUNT], const lanes *mask,
                          lanes *const results[TEXEL_CHANNELS]);

// From a kernel, call KERNEL_NAME(image_run).
DECLARE_PER_ISA(image_kernel, image_run);

// For atomics: the offset in the view's memory of the texel that a write would reach. Returns the
// lanes of `active` that have one.
typedef uint64_t image_locator(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                               uint64_t active, lanes *offsets);
DECLARE_PER_ISA(image_locator, image_locate);
