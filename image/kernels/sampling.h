// What the stages of sampling share. From the outside in:
//
//   ycbcr.c      samples the planes of a Y'CbCr view, and converts their colours
//   sample.c     sums anisotropic taps, blends levels, and blends the slices of a 3D image
//   faces.c      gives each lane's face of a cube
//   lod.c        gives each lane's level of detail
//   filter.c     filters one plane: a 2D slice of one level for each lane
//   tuned.c      does the same faster for the commonest formats
//   upright.c    shares the work between the pixels of a column, as does volume.c for 3D images
//   footprint.c  finds the texels of a plane that each lane needs
//   window.c     finds them already decoded instead, if they are compressed or sRGB
//   patch.c      decodes them for just one batch, where windows would not pay
//
// direct.c goes past them all, for single texels of the commonest formats.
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
    bool reflects; // it mirrors, and the filter is exact, so the position itself may be mirrored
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
    int taps;                 // about how many anisotropic taps will read neighbouring texels
    const uint8_t *face_axes; // if a cube's active lanes share a face: its s, t and major axes
} sampling;

ALWAYS_INLINE bool has_mode(const sampling *job, shale_address_mode mode) {
    return job->axes[0].mode == mode || job->axes[1].mode == mode;
}

// Whether the linear filter gives integers: the sum of code * weight * weight over each footprint,
// with 128 taken from each code. They become floats later, when that holds nothing else up.
ALWAYS_INLINE bool gives_sums(const sampling *job) {
    return format_is_unorm8(job->view->format) && job->shape != IMAGE_3D && !job->reference &&
           !job->sampler->reduction;
}

ALWAYS_INLINE vf32 value_of_sum(vu32 sum) {
    return vf32_normalized((vi32)(sum + 128 * WEIGHT_ONE * WEIGHT_ONE),
                           255.0f * WEIGHT_ONE * WEIGHT_ONE);
}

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

// Each group of four lanes, such as a quad, is filled with one of its own.
ALWAYS_INLINE vu32 fill_groups(vu32 vector, int element) {
#define ELEMENT_0(lane) ((lane) / 4 * 4)
#define ELEMENT_1(lane) (ELEMENT_0(lane) + 1)
#define ELEMENT_2(lane) (ELEMENT_0(lane) + 2)
#define ELEMENT_3(lane) (ELEMENT_0(lane) + 3)
    const vf32 x = (vf32)vector;
    switch (element) {
    case 0: return (vu32)VECTOR_PERMUTE(x, ELEMENT_0);
    case 1: return (vu32)VECTOR_PERMUTE(x, ELEMENT_1);
    case 2: return (vu32)VECTOR_PERMUTE(x, ELEMENT_2);
    default: return (vu32)VECTOR_PERMUTE(x, ELEMENT_3);
    }
#undef ELEMENT_3
#undef ELEMENT_2
#undef ELEMENT_1
#undef ELEMENT_0
}

// The bits of a lane's index that tell its column, and its row.
enum { COLUMN_BITS = 0x15, ROW_BITS = 0x2A };
#define TOP_OF_COLUMN(lane) ((lane)&COLUMN_BITS)
#define START_OF_ROW(lane) ((lane)&ROW_BITS)

ALWAYS_INLINE int lane_at(int column, int row) {
    return (column & 1) | (row & 1) << 1 | (column & 2) << 1 | (row & 2) << 2 | (column & 4) << 2 |
           (row & 4) << 3;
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
#define sampling_run_plane KERNEL_NAME(sampling_run_plane)
void sampling_run_plane(const image_op *op, const struct ycbcr_view *view, uint32_t index,
                        const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                        uint64_t active, lanes *const results[TEXEL_CHANNELS], tap_list *listed);

// ---- faces.c

// What a job points at when the arguments do not serve as they are.
typedef struct derived_arguments {
    lanes layers, faces, on_face[2];
} derived_arguments;

// Turns a job on a cube into one on its faces. Any layers must already be chosen.
#define sampling_choose_faces KERNEL_NAME(sampling_choose_faces)
void sampling_choose_faces(sampling *job, const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                           derived_arguments *derived);

// ---- lod.c

typedef struct anisotropy {
    lanes taps;
    lanes span[2]; // the longer derivative, or 0 for a single tap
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
    FOOTPRINT_FORMS,
    FORM_ROW = FOOTPRINT_FORMS // what a filter may take a square for, if only its top row counts
} footprint_form;

typedef struct footprints {
    texel_places corners[CORNERS];
    lanes positions[2]; // in fixed point: the fractions are the weights
    uint64_t active;
    uint64_t with_form[FOOTPRINT_FORMS]; // the active lanes, by the form of their vector
    uint64_t beyond;           // lanes left out of those, as their vector is wholly in the border
    uint64_t missing[CORNERS]; // lanes in which the texel is beyond a corner of a cube
    const uint8_t *rows[2];    // what the offsets count from, and the same one row down
    uint32_t texel_bytes;      // there
    bool is_row;               // there is no blend down
    uint32_t border[2 * TEXEL_WORDS];
} footprints;

// Sets all but the places and positions, for footprints that have one form.
ALWAYS_INLINE void footprints_start(footprints *found, uint64_t active, footprint_form form,
                                    const uint8_t *texels, size_t pitch, uint32_t texel_bytes) {
    memset(found->with_form, 0, sizeof found->with_form);
    memset(found->missing, 0, sizeof found->missing);
    found->with_form[form] = found->active = active;
    found->beyond = 0;
    found->rows[0] = texels;
    found->rows[1] = texels + pitch;
    found->texel_bytes = texel_bytes;
    found->is_row = false;
}

// Returns whether footprints_move can follow: every lane of the active vectors has plain texels of
// its own slice.
#define footprints_locate KERNEL_NAME(footprints_locate)
bool footprints_locate(const sampling *job, const plane *place, footprints *found);

// Replaces the footprints with those that were left out as `beyond`.
#define footprints_in_border KERNEL_NAME(footprints_in_border)
void footprints_in_border(const sampling *job, footprints *found);

// Moves the footprints to other slices. Returns false, having spoilt them, if any of those is in
// the border.
#define footprints_move KERNEL_NAME(footprints_move)
bool footprints_move(const sampling *job, const plane *place, const lanes *slices,
                     footprints *found);

// Gives only the positions, and returns whether the footprints are upright: a whole batch of plain
// blends inside a plane of one level and slice, with one x for each column and one y for each row.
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

enum { PATCH_WORDS = 4096 };

// Room for the decoded texels under one batch.
typedef struct texel_patch {
    decoded_view decoded;
    _Alignas(16) uint32_t words[PATCH_WORDS];
} texel_patch;

// For a view that has_windows. It finds the footprints of some vectors, or none, in windows or in
// the patch. Returns the view as which their texels are to be read, or NULL.
#define footprints_decoded KERNEL_NAME(footprints_decoded)
const image_view *footprints_decoded(const sampling *job, const plane *place, bool with_alpha,
                                     texel_patch *patch, footprints *found);

// ---- upright.c

// For a plane of rgba16f or rgba32f. Returns false, having done nothing, unless the footprints are
// upright and their rows are close together.
#define filter_upright KERNEL_NAME(filter_upright)
bool filter_upright(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]);

// ---- volume.c

// The whole trilinear filter, given what footprints_slices gives. Returns false, having done
// nothing, unless the footprints are upright and magnified, and each column keeps to its slices.
#define filter_upright_volume KERNEL_NAME(filter_upright_volume)
bool filter_upright_volume(const sampling *job, const plane *place, const lanes slices[2],
                           const lanes *weights, lanes *const channels[TEXEL_CHANNELS]);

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

// If the job gives_sums, so does this.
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
