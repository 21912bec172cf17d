// How a pipeline's fragments reach the attachments of a pass: which tests run when, and the
// cheapest way of shading and merging that no shader could tell from the plain one.
#pragma once

#include "raster/order.h"
#include "raster/shaders.h"

typedef struct raster_pipeline raster_pipeline;

typedef enum shading {
    SHADE_NOTHING,  // the pixel shader has no effect
    SHADE_VISIBLE,  // later, and only where no later fragment overwrites
    SHADE_IN_ORDER, // in batches of any quads
    SHADE_IN_WAVES, // in the subgroups that docs/numerics.md gives
} shading;

// What follows the pixel shader.
typedef enum finishing {
    FINISH_EACH_SAMPLE,  // by whatever it takes
    FINISH_BY_MERGING,   // nothing comes between
    FINISH_BY_REPLACING, // likewise, and there are several samples, whose colours are not read
} finishing;

typedef enum merging {
    MERGE_REPLACE,
    MERGE_BLEND,
    MERGE_LOGIC,
    MERGE_CHANNELS, // replaces some of those that share an exponent
    // The commonest cases of the first two.
    MERGE_REPLACE_BYTES,  // four 8-bit UNORM channels
    MERGE_BLEND_BYTES,    // with only factors that are in byte_blend
    MERGE_MULTIPLY_BYTES, // the source by the destination
} merging;

// Each factor is 1, unless it is chosen here.
typedef struct byte_blend {
    bool color_by_alpha, alpha_by_alpha; // of the source
    bool fades_destination;              // by one minus the source's alpha
} byte_blend;

typedef struct color_plan {
    uint32_t attachment;
    merging method;
    bool fades_alpha, replaces_alpha, keeps_bits, reads_target;
    bool swaps_red_and_blue; // for the methods that take bytes as they lie
    uint32_t written_bits[TEXEL_WORDS];
    byte_blend bytes;
} color_plan;

enum { CACHED_ROWS = 16 };

typedef struct output_plan {
    shading method;
    draw_order order;  // ORDER_FREE if the pixel shader has no effects
    bool shades_apart; // fragments of one pixel cannot share a batch
    bool per_sample;
    bool is_traced;
    bool needs_quads;
    bool drops_samples; // by a discard, a sample mask or alpha to coverage
    bool needs_weights, needs_depth, needs_facing; // of the primitives' planes
    bool reads_planes, has_rare_inputs;            // the latter are built-ins other than FragCoord
    bool caches_interpolants; // one set of weights serves all inputs, of up to CACHED_ROWS
    int few_pixels;           // up to which a primitive's pixels in a block are shaded singly
    bool trims_lines;         // by the ends of a rectangle, or by a stipple
    bool clips_samples;       // by that, or by clip distances
    bool fades_alpha;         // by a smooth line's coverage
    uint32_t enabled_samples;

    shale_conservative_mode conservative;  // OFF unless triangles are filled
    int32_t margin;                        // by which they grow, in subpixels
    int32_t least_offset, greatest_offset; // from a pixel's corner, of all that can make it covered
    bool is_coarse;                        // a fragment may have several pixels,
    bool needs_coverage; // and then the shader can tell which of their samples are covered

    bool tests_depth, writes_depth, tests_bounds, tests_stencil;
    bool tests_early, tests_late;
    bool exports_stencil; // the pixel shader gives the reference
    // Depth is interpolated, and only the outline decides coverage, so samples are tested as they
    // are covered.
    bool plain;
    bool plain_test, plain_write; // the test may be only a filter before the late one
    float depth_sign;             // 1 if lesser depths win, -1 if greater ones do, and otherwise 0
    bool has_bias;
    // Only the nearest fragment of a sample leaves a mark, so triangles that are at different
    // depths may be drawn in any order.
    bool may_be_sorted;
    bool has_order; // overlapping fragments cannot be merged at once
    finishing finish;
    // For queries: fragments are counted as they are covered, and if the shader has a say in which
    // samples pass, those are counted after it.
    bool counts, counts_late;

    color_plan colors[SHALE_MAX_COLOR_TARGETS];
    uint32_t color_count;
    uint32_t written_attachments; // a bit for each, with the depth attachment
} output_plan;

struct pass;
void output_plan_make(output_plan *plan, const raster_pipeline *pipeline,
                      const struct pass *current);

// The depth bias of a triangle, from its depth's gradients for each subpixel and its corners'.
float output_depth_bias(const struct pass *current, shale_depth_bias bias, const float gradients[2],
                        const char *const corners[SHAPE_TRIANGLE]);
