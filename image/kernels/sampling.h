// What the stages of sampling share. From the outside in:
//
//   ycbcr.c      samples the planes of a Y'CbCr view, and converts their colours
//   sample.c     sums anisotropic taps, blends levels, and blends the slices of a 3D image
//   lod.c        gives each lane's level of detail
//   filter.c     filters one plane: a 2D slice of one level for each lane
//   tuned.c      does the same faster for the commonest formats, as does upright.c for whole images
//   footprint.c  finds the texels of a plane that each lane needs
//   window.c     decodes the compressed blocks that hold them, or sRGB texels
//
// Each stage runs over the whole batch, so the processor overlaps the latency of its vectors.
// docs/numerics.md has the formulas.
#pragma once

#include "image/kernels/channel.h"
#include "image/kernels/texels.h"
#include "image/taps.h"

// Filter weights are in fixed point.
enum { WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS };

// Bit 0 of a corner's index is its column, and bit 1 its row.
enum { CORNERS = 4 };

// Of a gather.
ALWAYS_INLINE int corner_of_result(int result) {
    return (const int[CORNERS]){2, 3, 1, 0}[result];
}

// A cube counts as its faces do.
ALWAYS_INLINE int shape_axes(image_shape shape) {
    return shape == IMAGE_CUBE ? 2 : (int)shape + 1;
}

ALWAYS_INLINE uint32_t shape_layers(image_shape shape, const image_view *view) {
    return shape == IMAGE_CUBE ? view->layers / CUBE_FACES : view->layers;
}

typedef struct sampling_axis {
    const lanes *coordinate; // a cube's are on its face
    const lanes *offset;     // may be NULL
    shale_address_mode mode;
} sampling_axis;

typedef struct sampling {
    const image_view *view;
    const image_sampler *sampler;
    image_shape shape;
    sampling_axis axes[3];
    const lanes *layers;    // with a cube's face added; NULL if all are 0
    const lanes *faces;     // NULL but for a seamless cube
    const lanes *reference; // NULL but for a comparison
    block_cache *blocks;
    int32_t min_lod, max_lod; // that are still to be applied
    tap_list *listed;         // if not NULL, texels are only listed there
} sampling;

typedef struct plane {
    uint64_t active;
    int level;
    const lanes *levels; // added to `level`; NULL if the active lanes agree
    const lanes *slices; // negative in the border; NULL if all are 0
} plane;

ALWAYS_INLINE level_shape shape_of_plane(const sampling *job, const plane *place, int vector) {
    return place->levels ? shape_of_levels(job->view, VI32(place->levels)[vector] + place->level)
                         : shape_of_level(job->view, place->level);
}

ALWAYS_INLINE vf32 weight_as_float(vi32 position) {
    return vf32_from_i32(position & (WEIGHT_ONE - 1)) * (1.0f / WEIGHT_ONE);
}

ALWAYS_INLINE vf32 blend(vf32 a, vf32 b, vf32 weight) {
    return a + vf32_mul(weight, b - a);
}

// What stands for a blend under a min or max filter, in the lanes where `b` has any weight.
ALWAYS_INLINE vf32 reduce(const sampling *job, vf32 a, vf32 b, vi32 counts) {
    vf32 extreme = job->sampler->reduction == REDUCE_MIN ? vf32_min(a, b) : vf32_max(a, b);
    return vf32_select(counts, vf32_canonical(extreme), a);
}

ALWAYS_INLINE vi32 has_weight(vi32 position) {
    return (position & (WEIGHT_ONE - 1)) != 0;
}

// Of the first texel at a position inside a level's first slice.
ALWAYS_INLINE uint32_t offset_of_footprint(const image_view *view, int level, uint32_t x,
                                           uint32_t y) {
    return (uint32_t)view->levels.offset[level] + x / WEIGHT_ONE * view->format->bytes +
           y / WEIGHT_ONE * (uint32_t)view->levels.row_pitch[level];
}

// ---- sample.c

#define sampling_run KERNEL_NAME(sampling_run)
void sampling_run(const image_op *op, const image_view *view, const image_sampler *sampler,
                  const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                  lanes *const results[TEXEL_CHANNELS], tap_list *listed);

// ---- ycbcr.c

#define sampling_run_ycbcr KERNEL_NAME(sampling_run_ycbcr)
void sampling_run_ycbcr(const image_op *op, const struct ycbcr_view *view,
                        const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                        uint64_t active, lanes *const results[TEXEL_CHANNELS]);

// ---- lod.c

typedef struct anisotropy {
    lanes taps;
    lanes span[2]; // the longer derivative
} anisotropy;

ALWAYS_INLINE vi32 fixed_lod(vf32 lod, float limit) {
    return vi32_rounded(vf32_limited(lod, limit) * (float)LOD_ONE);
}

// Whether the LOD comes from derivatives, rather than from an argument.
ALWAYS_INLINE bool has_derivatives(const image_op *op, const lanes *const args[IMAGE_ARG_COUNT]) {
    const lanes *const *gradients = &args[IMAGE_ARG_DDX_X];
    return op->implicit_lod || gradients[0] || gradients[1] || gradients[2] || gradients[3] ||
           gradients[4] || gradients[5];
}

// Biased, but not yet clamped. Sampling is isotropic if `stretch` is NULL.
#define sampling_lod KERNEL_NAME(sampling_lod)
void sampling_lod(const sampling *job, const image_op *op, const lanes *const args[IMAGE_ARG_COUNT],
                  uint64_t active, lanes *lod, anisotropy *stretch);

// ---- footprint.c

// How the 2 x 2 texels under each lane of a vector lie in memory, from the cheapest to load.
typedef enum footprint_form {
    FORM_SQUARE,    // side by side, in rows that are one pitch apart: only corner 0 is placed
    FORM_TWO_PAIRS, // side by side, in any two rows: corners 0 and 2 are placed
    FORM_APART,     // anywhere in the view
    FORM_IRREGULAR, // some are compressed, or in the border, or beyond a corner of a cube
    FOOTPRINT_FORMS
} footprint_form;

// A window has at most this many blocks, and room for 3 x 3 of the largest.
enum { WINDOW_BLOCKS = 36, WINDOW_WORDS = 9 * MAX_BLOCK_WORDS };

typedef struct footprints {
    texel_places corners[CORNERS];
    lanes positions[2];                  // in fixed point: the fractions are the weights
    uint64_t with_form[FOOTPRINT_FORMS]; // the active lanes, by the form of their vector
    uint64_t missing[CORNERS];           // lanes in which the texel is beyond a corner of a cube
    const uint8_t *rows[2]; // the view's memory or the window, and the same one row down
    uint32_t texel_bytes;   // there
    uint32_t window[WINDOW_WORDS];
} footprints;

// Returns whether all the footprints, even those of idle lanes, are plain texels inside the plane.
#define footprints_locate KERNEL_NAME(footprints_locate)
bool footprints_locate(const sampling *job, const plane *place, footprints *found);

// Moves footprints that are all inside their plane to other slices. Returns false, having spoilt
// them, if any of those is in the border.
#define footprints_move KERNEL_NAME(footprints_move)
bool footprints_move(const sampling *job, const plane *place, const lanes *slices,
                     footprints *found);

// Gives only the positions, and returns whether the footprints are upright: all inside a plane of
// one level and slice, with one x for each column of the batch and one y for each row.
#define footprints_are_upright KERNEL_NAME(footprints_are_upright)
bool footprints_are_upright(const sampling *job, const plane *place, lanes positions[2]);

#define read_or_border KERNEL_NAME(read_or_border)
void read_or_border(const sampling *job, const texel_places *places, uint64_t active,
                    lanes words[TEXEL_WORDS]);

#define footprints_load_nearest KERNEL_NAME(footprints_load_nearest)
void footprints_load_nearest(const sampling *job, const plane *place, lanes words[TEXEL_WORDS]);

// The slices of a 3D image on either side of each lane, or only the nearest if `weights` is NULL.
#define footprints_slices KERNEL_NAME(footprints_slices)
void footprints_slices(const sampling *job, const plane *place, lanes slices[2], lanes *weights);

typedef enum listed_corners { LIST_NEAREST, LIST_LINEAR, LIST_GATHERED } listed_corners;

// Adds the listed lane's texels of the plane.
#define footprints_list KERNEL_NAME(footprints_list)
void footprints_list(const sampling *job, const plane *place, listed_corners which);

// ---- window.c

// For footprints that are all inside a compressed plane. Returns false, having done nothing, unless
// they are close together.
#define footprints_in_window KERNEL_NAME(footprints_in_window)
bool footprints_in_window(const sampling *job, const plane *place, footprints *found);

// For footprints that are all inside an sRGB plane, and bound for the tuned filter. If they share
// enough texels, it moves them to a window of rgba32f.
#define footprints_decode_srgb KERNEL_NAME(footprints_decode_srgb)
void footprints_decode_srgb(const sampling *job, const plane *place, bool with_alpha,
                            footprints *found);

// ---- upright.c

// For a plane of rgba16f or rgba32f. Returns false, having done nothing, unless the footprints are
// upright and their rows are close together.
#define filter_upright KERNEL_NAME(filter_upright)
bool filter_upright(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]);

// ---- tuned.c

// Filters the vectors whose footprints are not irregular. Returns false, having done nothing, if
// there is no code for the format.
#define filter_tuned KERNEL_NAME(filter_tuned)
bool filter_tuned(const sampling *job, const footprints *found,
                  lanes *const channels[TEXEL_CHANNELS]);

// ---- filter.c

// These give the format's own channels. Those that are not wanted are NULL.
#define filter_nearest KERNEL_NAME(filter_nearest)
void filter_nearest(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]);

#define filter_linear KERNEL_NAME(filter_linear)
void filter_linear(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]);

// The plane, and the same footprints in the slices `behind` it.
#define filter_two_slices KERNEL_NAME(filter_two_slices)
void filter_two_slices(const sampling *job, const plane *place, const lanes *behind,
                       lanes *const channels[TEXEL_CHANNELS],
                       lanes *const channels_behind[TEXEL_CHANNELS]);

#define filter_gather KERNEL_NAME(filter_gather)
void filter_gather(const sampling *job, const plane *place, int channel,
                   lanes *const results[CORNERS]);
