// What the kernel files offer each other.
#pragma once

#include "image/kernels/words.h"
#include "raster/kernels.h"
#include "raster/shading_rate.h"
#include "raster/tile.h"

// Each instruction set has its own copy of these.
#define raster_shade_vertices KERNEL_NAME(raster_shade_vertices)
#define raster_write_records KERNEL_NAME(raster_write_records)
#define raster_project KERNEL_NAME(raster_project)
#define raster_cull KERNEL_NAME(raster_cull)
#define raster_prepare KERNEL_NAME(raster_prepare)
#define raster_prepare_points_or_lines KERNEL_NAME(raster_prepare_points_or_lines)
#define raster_advance_stipple KERNEL_NAME(raster_advance_stipple)
#define raster_hides KERNEL_NAME(raster_hides)
#define raster_cover KERNEL_NAME(raster_cover)
#define raster_queue KERNEL_NAME(raster_queue)
#define raster_queue_deferred KERNEL_NAME(raster_queue_deferred)
#define raster_shade_deferred KERNEL_NAME(raster_shade_deferred)
#define raster_empty_queues KERNEL_NAME(raster_empty_queues)
#define raster_begin_block KERNEL_NAME(raster_begin_block)
#define raster_shade KERNEL_NAME(raster_shade)
#define raster_fill_inputs KERNEL_NAME(raster_fill_inputs)
#define raster_depth_at KERNEL_NAME(raster_depth_at)
#define raster_unclipped KERNEL_NAME(raster_unclipped)
#define raster_unclipped_in_block KERNEL_NAME(raster_unclipped_in_block)
#define raster_weigh_lines KERNEL_NAME(raster_weigh_lines)
#define raster_on_line KERNEL_NAME(raster_on_line)
#define raster_fade_alpha KERNEL_NAME(raster_fade_alpha)
#define raster_test KERNEL_NAME(raster_test)
#define raster_begin_merging KERNEL_NAME(raster_begin_merging)
#define raster_merge KERNEL_NAME(raster_merge)
#define raster_merge_block KERNEL_NAME(raster_merge_block)
#define raster_replace_samples KERNEL_NAME(raster_replace_samples)
#define raster_zeros KERNEL_NAME(raster_zeros)
#define raster_begin_blending KERNEL_NAME(raster_begin_blending)
#define raster_blend KERNEL_NAME(raster_blend)
#define raster_run_shader KERNEL_NAME(raster_run_shader)
#define raster_finish_shading KERNEL_NAME(raster_finish_shading)
#define raster_feed_shader KERNEL_NAME(raster_feed_shader)
#define raster_begin_quads KERNEL_NAME(raster_begin_quads)
#define raster_keep_block KERNEL_NAME(raster_keep_block)
#define raster_shade_chunk KERNEL_NAME(raster_shade_chunk)
#define raster_flatten_degenerate KERNEL_NAME(raster_flatten_degenerate)
#define raster_fully_covered KERNEL_NAME(raster_fully_covered)
#define raster_count_fragments KERNEL_NAME(raster_count_fragments)
#define raster_queue_coarse KERNEL_NAME(raster_queue_coarse)
#define raster_shade_coarse KERNEL_NAME(raster_shade_coarse)
#define raster_coarse_centroids KERNEL_NAME(raster_coarse_centroids)
#define raster_name_focus KERNEL_NAME(raster_name_focus)
#define raster_trace_block KERNEL_NAME(raster_trace_block)
#define raster_trace_fate KERNEL_NAME(raster_trace_fate)
#define raster_trace_tests KERNEL_NAME(raster_trace_tests)
#define raster_trace_writes KERNEL_NAME(raster_trace_writes)
#define raster_trace_merge KERNEL_NAME(raster_trace_merge)

// vertices.c, cull.c and draw.c: the entries of raster_kernels.
void raster_shade_vertices(worker *self, const uint32_t *indices, const uint32_t *instances,
                           uint32_t instance, uint32_t count, char *records);
void raster_write_records(const char *origin, const word_map *layout, uint32_t first_word,
                          uint32_t count, char *records);
bool raster_project(const raster_pipeline *pipeline, const viewport *view, char *vertices,
                    uint32_t count, bool clipped);
uint32_t raster_cull(const raster_pipeline *pipeline, const pass *current, rectangle scissor,
                     const char *vertices, primitive *shapes, uint32_t count, kept_primitive *kept,
                     depth_spread *depths);

// A primitive whose box is at most this many stamps each way goes stamp by stamp.
enum { SMALL_STAMPS = 2, MOST_STAMPS = SMALL_STAMPS * SMALL_STAMPS };

// prepare.c: makes the planes and edges of the slots that are not yet drawn, which are at most 64.
// Returns a bit for each that is in the scissor, and in `small` for each that has only a few
// stamps.
uint64_t raster_prepare(tile *work, uint64_t *small);

// outlines.c. The first is that for vector `v` of points or lines. The second is an entry of
// raster_kernels.
uint32_t raster_prepare_points_or_lines(tile *work, int v, uint32_t *small);
int32_t raster_advance_stipple(const raster_pipeline *pipeline, const char *const corners[2],
                               uint32_t *travelled);

// bounds.c: whether the scissor is sure to hide all that is no nearer than this, as in a segment.
bool raster_hides(tile *work, float nearest);

// cover.c: finds the samples that those primitives cover, tests them early, and hands them on.
void raster_cover(tile *work, uint64_t primitives, uint64_t small);

// queue.c. `samples` is as in a batch, or NULL without multisampling.
void raster_queue(tile *work, uint32_t slot, uint32_t block, uint64_t pixels, const lanes *samples);
void raster_queue_deferred(tile *work); // all of them, hidden or not
void raster_shade_deferred(tile *work);
void raster_empty_queues(tile *work);

// How the lanes of a batch lie in the tile.
typedef enum batch_form { FORM_BLOCK, FORM_QUADS, FORM_PIXELS } batch_form;

// How many neighbouring lanes are sure to be of one primitive.
typedef enum spread { SPREAD_BATCH, SPREAD_QUAD, SPREAD_LANE } spread;

enum { COVERED_SHIFT = SHALE_MAX_SAMPLES };

typedef struct batch {
    lanes at[2];    // the pixel, in subpixels from the tile's first
    uint64_t alive; // the lanes that have a live sample
    // With multisampling: a bit for each sample that is alive and, from COVERED_SHIFT, that is
    // covered.
    const lanes *samples;
    // NULL unless lanes may stand for several pixels. Then `at` is at their middle, and `samples`
    // is by Vulkan's coverage index, if the plan needs that.
    const lanes *rates;
    batch_form form;
    spread sharing;
    uint32_t block;
    const uint32_t *entries; // a full batch of them, unless the form is a block
    uint32_t slot;           // of the first lane
    const row_sources *rows; // an entry for each group of lanes that `sharing` gives
} batch;

// shade.c. The first starts a batch, in which every lane is alive.
void raster_begin_block(const tile *work, uint32_t slot, uint32_t block, batch *made);
void raster_shade(tile *work, const batch *fragments);

// Its two halves, without sample shading: the shader, and all that follows from its outputs.
void raster_run_shader(tile *work, const batch *fragments);
void raster_finish_shading(tile *work, const batch *fragments);

// Only fills the registers of the tile's `shader`.
void raster_feed_shader(tile *work, const batch *fragments);

// queue.c: starts a batch, but for its `samples`. It fills `rows`, which is NULL if all the entries
// have one slot.
void raster_begin_quads(const tile *work, const uint32_t *entries, row_sources *rows, batch *made);

// chunk.c. The first takes the place of raster_queue while a chunk is covered.
void raster_keep_block(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                       const lanes *samples);
void raster_shade_chunk(worker *self, const struct chunk *part);

// coarse.c. Queueing returns false if it leaves the pixels to be shaded singly.
bool raster_queue_coarse(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                         const lanes *samples);
void raster_shade_coarse(tile *work);
uint32_t raster_count_fragments(const tile *work, uint32_t slot, uint32_t block, uint64_t pixels);
const lanes *raster_coarse_centroids(const tile *work, const batch *fragments, lanes moved[2]);

// conservative.c. The first gives those of the prepared triangles that have no area the values of
// their provoking vertices.
void raster_flatten_degenerate(tile *work, uint64_t primitives);
uint64_t raster_fully_covered(const tile *work, const batch *fragments);

// inputs.c. `sample` is the one that is shaded, or ALL_SAMPLES.
enum { ALL_SAMPLES = SHALE_MAX_SAMPLES };
void raster_fill_inputs(tile *work, const batch *fragments, uint32_t sample);
void raster_depth_at(const tile *work, const batch *fragments, uint32_t sample, lanes *depth);
uint64_t raster_unclipped(const tile *work, const batch *fragments, uint32_t sample);
// The same for some pixels of a block of a triangle, which is quicker.
uint64_t raster_unclipped_in_block(const tile *work, uint32_t slot, uint32_t block, uint32_t sample,
                                   uint64_t pixels);

// lines.c. These give the weight of each lane's second corner; give the lanes that a line's ends
// and stipple leave; and, after the shader has run, fill the tile's `faded_alpha`.
void raster_weigh_lines(const raster_pipeline *pipeline, const batch *fragments, const lanes at[2],
                        lanes *weights);
uint64_t raster_on_line(const raster_pipeline *pipeline, const batch *fragments,
                        const lanes at_sample[2]);
void raster_fade_alpha(tile *work, const batch *fragments);

// tests.c: the depth bounds, stencil and depth tests of one sample. Returns the lanes that pass.
// `depth` may be NULL, for the interpolated one.
uint64_t raster_test(tile *work, const batch *fragments, uint32_t sample, const lanes *depth,
                     uint64_t alive);

// merge.c. The first finds the colours in the tile's `shader`, whenever that changes. The second
// blends and writes them, in lanes that do not overlap if it blends. `samples` has a bit for each
// entry of `alive` that counts.
void raster_begin_merging(tile *work);
void raster_merge(tile *work, const batch *fragments, uint32_t samples, const uint64_t *alive);
void raster_merge_block(tile *work, const batch *fragments);     // with every sample alive
void raster_replace_samples(tile *work, const batch *fragments); // quads, for FINISH_BY_REPLACING
extern const lanes raster_zeros; // for the colours that a shader does not give

// blend.c, for one of the plan's colours. The first prepares MERGE_BLEND or MERGE_CHANNELS. The
// second does it, in the words of a batch of texels.
void raster_begin_blending(tile *work, uint32_t color);
void raster_blend(tile *work, uint32_t color, lanes *texels);

// trace.c. The first draws a block, of which `covered` has the pixels for each sample. The others
// are called while work->traced is set. `survivors` are the lanes that were tested, and then those
// that are left after each of depth bounds, stencil and depth.
typedef void block_drawer(tile *work, uint32_t slot, uint32_t block, const uint64_t *covered);
void raster_trace_block(tile *work, uint32_t slot, uint32_t block, const uint64_t *covered,
                        block_drawer *draw_block);
void raster_trace_fate(const tile *work, const batch *fragments, uint64_t fated, shale_fate fate,
                       const lanes *depth);
void raster_trace_tests(const tile *work, const batch *fragments, uint32_t sample,
                        const lanes *depth, const uint64_t survivors[4]);
// These two are called for every batch of a draw that is traced.
void raster_trace_merge(tile *work, const batch *fragments, uint32_t sample, uint64_t alive);
void raster_trace_writes(const tile *work, const draw *writer, const batch *fragments,
                         uint32_t attachments, uint32_t sample, uint64_t alive);

// Probes know a fragment by its first pixel. This renames the coarse ones that hold a traced one.
void raster_name_focus(const tile *work, const batch *fragments, lanes *const names[2]);
