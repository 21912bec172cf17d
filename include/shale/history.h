// Looking back: who wrote what an invocation read, where a NaN arose, and what each pass left.
//
// A history changes no result. Since runs repeat exactly, one looks further back by running again
// on a new device that follows the invocations which the last run named. docs/debugging.md is the
// manual.
#ifndef SHALE_HISTORY_H
#define SHALE_HISTORY_H

#include <shale/debug.h>

#define SHALE_ANY_PRIMITIVE UINT32_MAX
// An invocation whose last id is this is a crowd. It stands for all of its stage and draw that have
// its other ids, where those are not "any" too.
#define SHALE_ANY_ID UINT32_MAX
enum { SHALE_MAX_CROWD = 256 }; // the invocations that a device traces for crowds, in all

// The outputs that can drop a primitive. The surer one is the greater.
#define SHALE_POSITION_LOCATION UINT32_MAX
#define SHALE_LEVEL_LOCATION (UINT32_MAX - 1)    // an outer tessellation level
#define SHALE_DISTANCE_LOCATION (UINT32_MAX - 2) // a clip or cull distance

// Passes are always listed. The rest needs a device that traces.
typedef struct shale_history_desc {
    uint32_t frame; // the device's focus holds only here; no trace is dropped when a frame begins
    // These are traced too. One of a dispatch takes the place there of a pixel's (x, y, 0). A
    // fragment whose primitive is SHALE_ANY_PRIMITIVE stands for all that its draw has on the
    // pixel.
    const shale_invocation *followed;
    uint32_t followed_count;
    const char *target; // the label of the image whose texel is the pixel in focus; may be NULL
    uint32_t level, layer;
    bool hashes;    // of the outputs and code of passes
    bool nonfinite; // list what traced invocations do with NaNs and infinities
    uint64_t reserved[2];
} shale_history_desc;

// Call it once, on a CPU device that has no objects yet.
SHALE_API shale_status shale_history_start(shale_device *device, const shale_history_desc *desc,
                                           shale_error *error);

typedef enum shale_work {
    SHALE_WORK_NONE,
    SHALE_WORK_HOST, // or, in a buffer, nothing: the two cannot be told apart
    SHALE_WORK_DRAW,
    SHALE_WORK_DISPATCH,
    SHALE_WORK_CLEAR,
    SHALE_WORK_COPY,
    SHALE_WORK_BLIT,
    SHALE_WORK_RESOLVE,
    SHALE_WORK_MIPS,
    SHALE_WORK_BUILD,   // of an acceleration structure
    SHALE_WORK_COUNTER, // the end of transform feedback writes it
    SHALE_WORK_QUERY,   // a copy of the results of queries
} shale_work;

// A texel, or some words of a buffer.
typedef struct shale_cell {
    const char *resource; // its label, or else "image-N" or "buffer-N", counted from 0
    const char *part;     // "stencil" beside depth, "plane 1" or "plane 2"; otherwise NULL
    bool is_texel;
    uint32_t at[3]; // x, y, and z or the layer; or the offset in bytes
    uint32_t level, sample;
    shale_value value;

    // The work that made the value. Unless that is a draw or a dispatch, the writer has only its
    // frame, and as its command the next one.
    shale_work made_by;
    shale_invocation writer;
    const char *made_in; // the resource that it wrote to
    shale_work moved_by; // the last transfer that brought the value from there, if any did
    const char *moved_from;
} shale_cell;

typedef enum shale_read_use {
    SHALE_READ_BY_SHADER,
    // One read stands for all that the host wrote in a block. The cell is the block's start, has no
    // value, and has no resource unless the block is in a buffer.
    SHALE_READ_AS_UNIFORMS,
    SHALE_READ_AS_PUSH_CONSTANTS,
    // The rest are read for an invocation, by the fixed stages around it.
    SHALE_READ_AS_ATTRIBUTE,
    SHALE_READ_AS_INDEX,       // that names the vertex
    SHALE_READ_AS_PARAMETERS,  // of an indirect draw or dispatch
    SHALE_READ_AS_CORNER,      // of a fragment's primitive; the cell has only its writer, a vertex
    SHALE_READ_AS_DESTINATION, // by blending, a logic operation, or a mask of channels
    SHALE_READ_AS_DEPTH,       // by the depth test
    SHALE_READ_AS_STENCIL,     // by the stencil test
    // From the stage before, where there are no corners. The cell has only its writer, which may be
    // a crowd. It needs `nonfinite`.
    SHALE_READ_AS_INPUTS,
} shale_read_use;

typedef struct shale_read {
    uint32_t trace;    // an index among shale_debug_traces
    shale_place place; // of the shader's instruction, or else zeroed
    shale_cell cell;
    shale_read_use use;
    uint32_t slot; // the attribute's location, the index's position, the corner, or the target
} shale_read;

typedef enum shale_nonfinite_role {
    SHALE_NONFINITE_COMPUTED,
    SHALE_NONFINITE_UNPACKED, // from the bits of an integer
    SHALE_NONFINITE_INPUT,
    SHALE_NONFINITE_READ,
    SHALE_NONFINITE_MOVED,
    SHALE_NONFINITE_WRITTEN, // to an output, a buffer or an image
    SHALE_NONFINITE_DROPPED, // it is an operand, and the result is finite
} shale_nonfinite_role;

// An instruction of a traced invocation that meets a NaN or an infinity.
typedef struct shale_nonfinite {
    shale_nonfinite_role role;
    bool is_nan;
    uint32_t trace, step; // the latter is how many the trace had by then
    shale_place place;
    const char *text;        // such as "sqrt(-1) gives NaN"
    uint32_t cause;          // the one that gave it the value, counted from 1; 0 if none did
    uint32_t reads_before;   // how many reads the history had by then
    uint32_t location;       // of an input or output, from 1; or a SHALE_*_LOCATION; or 0
    bool has_sender;         // of an input: the stage before puts out such a value,
    bool is_sender_unsure;   // perhaps for another instance, or another primitive that it makes,
    shale_invocation sender; // in this invocation
} shale_nonfinite;

enum { SHALE_GRID_SIDE = 8 };

typedef struct shale_output {
    const char *resource;
    uint32_t level, width, height; // the width of a buffer is 0
    uint64_t hash;
    uint16_t grid[SHALE_GRID_SIDE][SHALE_GRID_SIDE]; // by row: a hash of each part of an image
} shale_output;

typedef struct shale_code_line {
    shale_place place;
    uint32_t hash; // of its instructions, whatever their ids
} shale_code_line;

typedef struct shale_code {
    shale_stage stage;
    uint64_t hash;
    const shale_code_line *lines; // none if the module has no source lines
    uint32_t line_count;
} shale_code;

// Draws in a row that share a label and targets, or a dispatch, or a transfer to an image.
typedef struct shale_pass {
    shale_work work;
    const char *label;
    uint32_t frame, first_command, command_count;
    const shale_output *outputs; // all that it could write
    uint32_t output_count;
    const shale_code *const *shaders;
    uint32_t shader_count;
} shale_pass;

// Text that a module carries. It is empty if modules have different texts under that name.
typedef struct shale_source {
    const char *file, *text;
} shale_source;

typedef struct shale_history {
    const shale_pass *passes;
    const shale_read *reads; // of traced invocations; not the host's indices or parameters
    const shale_nonfinite *nonfinites;
    // Of each dispatch of the frame, the last invocation that stored to the pixel in focus: in the
    // target if any did so, or else in any image.
    const shale_invocation *storers;
    const shale_output *images; // all that exist, without hashes
    const shale_source *sources;
    size_t pass_count, read_count, nonfinite_count, storer_count, image_count, source_count;
    shale_output target; // without a hash; its resource is NULL if there is no such image
    shale_cell pixel;    // of the target, as it is now; likewise if that lacks the pixel
    // The first few invocations that gave the rasterizer a position that is not finite, in the last
    // frame that had any; or else a NaN level; or else a NaN distance. It needs `nonfinite`.
    const shale_invocation *unplaced;
    size_t unplaced_count;
    uint32_t unplaced_location; // which of those it was
    bool has_more_unplaced;
    bool has_more_in_crowds; // than were traced
} shale_history;

// NULL if none was started, or memory has run out. It lasts as the findings do.
SHALE_API const shale_history *shale_history_query(shale_device *device);

#endif
