// The parts of the rasterizer that are built for each instruction set.
#pragma once

#include "image/codec.h"
#include "raster/pass.h"
#include "raster/stage_machine.h"

// A primitive that may cover a sample, on its way to the bins.
typedef struct kept_primitive {
    primitive shape;  // its corners are indices into a primitive list
    uint32_t tile;    // the top left one that it may touch
    uint16_t more[2]; // tiles, across and down
} kept_primitive;

// What bounds the depths of some triangles.
typedef struct depth_spread {
    float low, high; // of their corners
    float thinness;  // the greatest area of a box, over twice that of its triangle
} depth_spread;

struct chunk;

typedef struct raster_kernels {
    // Runs the vertex shader of the worker's draw and writes a record for each vertex. `instances`
    // may be NULL, if all are of `instance`. The lists must have room for a batch more.
    void (*shade_vertices)(worker *self, const uint32_t *indices, const uint32_t *instances,
                           uint32_t instance, uint32_t count, char *records);

    // Turns a batch's registers, or a mesh's planes, into at least `count` records.
    void (*write_records)(const char *planes, const word_map *layout, uint32_t first_word,
                          uint32_t count, char *records);

    // Gives vertices their places on the screen, and returns whether any needs clipping. Once
    // `clipped`, none does. It overwrites the places of up to a batch more.
    bool (*project)(const raster_pipeline *pipeline, const viewport *view, char *vertices,
                    uint32_t count, bool clipped);

    // Writes the primitives that face the right way and may cover a sample within `scissor`, and
    // returns their number. The list must have room for a batch more. If the plan may be sorted,
    // it widens `depths` to hold them.
    uint32_t (*cull)(const raster_pipeline *pipeline, const pass *current, rectangle scissor,
                     const char *vertices, primitive *shapes, uint32_t count, kept_primitive *kept,
                     depth_spread *depths);

    // Moves a stipple's counter, which is in subpixels, past a line. Returns what is to be added to
    // a distance along that line to give the counter there.
    int32_t (*advance_stipple)(const raster_pipeline *pipeline, const char *const corners[2],
                               uint32_t *travelled);

    // Draws a list of segments, within `area` only, and does the clears that are pending.
    void (*draw_tile)(worker *self, uint32_t index, const segment *segments, rectangle area);

    // Shades and merges a chunk that has been covered (chunks.h).
    void (*shade_chunk)(worker *self, const struct chunk *part);

    const texel_codec *codec;
} raster_kernels;

DECLARE_PER_ISA(const raster_kernels, raster_kernels);
