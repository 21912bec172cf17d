// A probe is an instruction that calls the debugging code with some of a shader's values.
//
// A tag names where a bad value arose: a probe's number, and the lane under which that probe left a
// witness, counted from its machine's `first_lane`. 0 is no tag. Earlier probes have greater tags,
// so the maximum of two is the first cause.
#pragma once

#include "base/array.h"
#include "base/lanes.h"
#include "image/operation.h"
#include "interp/debug/lane_loops.h"
#include "interp/hooks.h"
#include "interp/interface.h"

#include <shale/debug.h>

// The operands follow the mask of lanes; a probe's `shapes` describe those called "shown".
typedef enum probe_kind {
    PROBE_ENTRY,     // (identity...) gives the lanes that are in focus
    PROBE_PRINT,     // (shown...)
    PROBE_STEP,      // (shown indices..., shown value)
    PROBE_FAULT,     // (shown...) is a finding at once
    PROBE_ELEMENT,   // (shown element) is a finding if the descriptor array lacks it
    PROBE_UNDEFINED, // (shown...) gives its tag
    PROBE_UNWRITTEN, // never runs: its tags are constants, with an index into `parts` as their lane
    PROBE_NAN,      // (shown..., their origins..., is infinite) gives one of those, or else its tag
    PROBE_NAN_READ, // (element) gives the tag of a NaN that came from `route`
    PROBE_USE,      // (element, use_operand... for each component) where a bad value is a finding
    PROBE_HIDE,     // (element, hide_operand... for each component) drops a NaN or an infinity
    PROBE_MEMORY,   // (memory_operand...) marks a write, or gives the tag of an unwritten read
    PROBE_SAMPLE,   // (sample_operand...) gives its tag if an unwritten texel has any weight
    PROBE_TARGET,   // (layer, alpha) marks a pixel of a colour target
    PROBE_ACCESS,   // (access_operand...) gives the tag of an undefined word of workgroup memory
    PROBE_ARRIVE,   // before a barrier
    PROBE_LEAVE,    // after it; gives whether all of workgroup memory is defined
    PROBE_WORD,     // these three are a history's; see history/probes.h
    PROBE_TEXEL,
    PROBE_NONFINITE,
    PROBE_KIND_COUNT
} probe_kind;

enum identity_word { ID_X, ID_Y, ID_Z, ID_PRIMITIVE, ID_SAMPLE, ID_LAYER, ID_WORDS };
enum { ID_LOCAL_INDEX = ID_PRIMITIVE, ID_TASK = ID_SAMPLE }; // in a stage that has workgroups
enum use_operand { USE_UNDEFINED, USE_IS_NAN, USE_ORIGIN, USE_OPERANDS };
enum hide_operand { HIDE_IS_HIDDEN, HIDE_IS_NAN, HIDE_ORIGIN, HIDE_OPERANDS };
// The first two of each are shown. In a buffer, x is the byte.
enum memory_operand { MEMORY_X, MEMORY_Y, MEMORY_ELEMENT, MEMORY_SLICE, MEMORY_LEVEL };
enum sample_operand { SAMPLE_U, SAMPLE_V, SAMPLE_ELEMENT, SAMPLE_SAMPLER, SAMPLE_ARGUMENTS };
enum access_operand {
    ACCESS_ELEMENT,
    ACCESS_DYNAMIC, // or a texel's x
    ACCESS_VALUE,   // in a buffer, those of any later words follow
    // In workgroup memory:
    ACCESS_UNDEFINED,
    ACCESS_ORIGIN,
    // In an image:
    ACCESS_Y = ACCESS_VALUE + 1,
    ACCESS_SLICE,
    ACCESS_SAMPLE,
};

// Where a value comes from or goes to.
typedef enum probe_route {
    ROUTE_NONE,
    ROUTE_VARYING,
    ROUTE_TARGET, // `binding` is its number
    ROUTE_BUFFER,
    ROUTE_IMAGE,
    ROUTE_SHARED,
    ROUTE_TEXEL_BUFFER, // only to the record of what is written; elsewhere it is an image
} probe_route;

typedef enum access_kind { READS, WRITES, READS_ATOMICALLY, WRITES_ATOMICALLY } access_kind;
enum { ACCESS_KINDS = WRITES_ATOMICALLY + 1 };

// In a probe's text, stands for the next value that is shown.
#define SHOWN "\x01"

typedef struct value_shape {
    uint8_t kind, bits, count; // as in shale_value
} value_shape;

enum { MAX_WITNESS_WORDS = 64, MOST_STORED_WORDS = 4 }; // the latter by one PROBE_ACCESS

typedef struct probe {
    probe_kind kind;
    uint32_t number; // in its program
    const struct probed_program *owner;
    shale_place place;
    const char *text;
    const char *text_if_infinite; // NULL if an infinity does not arise here
    ARRAY(value_shape) shapes;
    uint32_t shown_words;
    shale_check check;

    ARRAY(const char *) parts; // of a variable: the text for each word
    bool is_placed;            // it has taken the line of its first use

    shale_step_kind step;
    uint32_t depth;

    const void *tracked; // see history/probes.h

    probe_route route;
    uint32_t binding;
    uint32_t offset; // of an access, in bytes; of a use, the channel of its first component
    uint32_t bytes;
    uint32_t element_at;    // the operand that chooses among the binding's descriptors
    uint32_t later_words;   // that it takes as well; in workgroup memory it gives any one's tag
    bool only_tags;         // this read cannot race, or another probe tells the ledger of it
    uint32_t access_number; // among its program's `access_sites`
    access_kind access;
    bool is_in_loop;
    bool overwrites;     // whatever was there
    uint32_t unwritten;  // of a read of workgroup memory: its tag if nothing has written there
    bool orders_buffers; // a barrier, which covers more than workgroup memory

    image_op sampling;
    uint32_t sampler_binding;
} probe;

// What a machine learns of its resources when it is bound, so that most probes of memory need not
// run. A shader reads these words as its BINDING_DEBUG: the command's `unwritten_targets`, and then
// a survey_result for each binding.
enum { SURVEYED_BINDINGS = 255 };
typedef enum survey_result { MAY_BE_UNWRITTEN, ALL_WRITTEN, NONE_WRITTEN } survey_result;

typedef struct surveyed_binding {
    uint32_t binding;
    probe_route route;
    bool is_uniform; // the only kind that can be NONE_WRITTEN
} surveyed_binding;

typedef struct accessed_binding {
    uint32_t binding;
    uint32_t kinds; // a bit for each access_kind
} accessed_binding;

typedef struct probed_program {
    ARRAY(probe *) probes;
    shale_stage stage;
    uint32_t debug_binding;
    uint32_t group_size, group_shape[3];
    isa set;
    ARRAY(surveyed_binding) surveyed;
    uint32_t address_binding; // its descriptors are whole allocations; UINT32_MAX if it has none
    bool traces;
    ARRAY(accessed_binding) accessed; // its buffers and images, if races are looked for
    ARRAY(probe *) access_sites;      // on buffers and images
    uint32_t last_read;               // among those
    bool follows_values;              // for a history that lists NaNs and infinities
    bool fences_buffers; // a fence that is no barrier covers more than workgroup memory
    bool has_barrier, has_buffer_barrier;
    uint32_t is_all_defined; // an ir_variable: whether workgroup memory was, at the last barrier
    // Its own fences may order accesses where a workgroup's barriers do not.
    bool has_subgroup_barrier, has_fence, has_atomic;
} probed_program;

static inline bool barriers_order_buffers(const probed_program *probed) {
    return probed->has_buffer_barrier || (probed->has_barrier && probed->fences_buffers);
}

// No pipeline has both task or mesh shaders and the stages whose places they take here.
static inline uint32_t place_in_pipeline(shale_stage stage) {
    return stage % SHALE_STAGE_TASK;
}

static inline bool stage_is_in_focus(shale_stage stage, shale_focus_kind focus) {
    switch (focus) {
    case SHALE_FOCUS_PIXEL: return stage == SHALE_STAGE_FRAGMENT || stage == SHALE_STAGE_COMPUTE;
    case SHALE_FOCUS_VERTEX: return stage == SHALE_STAGE_VERTEX;
    case SHALE_FOCUS_INVOCATION: return has_workgroups(stage);
    case SHALE_FOCUS_PRIMITIVE: return stage > SHALE_STAGE_VERTEX && stage < SHALE_STAGE_FRAGMENT;
    default: return true;
    }
}

static inline uint32_t tag_of(const probe *origin, uint32_t lane) {
    return ~(origin->number * MOST_PROBED_LANES + lane);
}

// What a machine keeps about its batch.
typedef struct probed_batch {
    uint32_t ids[ID_WORDS][BATCH_LANES];
    struct debug_command *command;
    struct debug_worker *worker; // NULL if no probe can run
    const lane_loops *loops;
    uint32_t survey[1 + SURVEYED_BINDINGS];
    uint64_t entered; // a bit for each lane that began
    // Who each lane is, as lane_loops.h has it, and the least of those that began.
    uint64_t whos[BATCH_LANES], least_who;
    uint64_t who_serial; // counts the batches of its thread that have needed those; 0 until then
    written_places written;
    bool has_written; // if not, those mean nothing
    uint32_t reports; // so far, which puts those of an invocation in order
    uint64_t serial;
    uint64_t prints;              // so far
    uint32_t barriers;            // that it has passed
    uint64_t in_focus;            // a bit for each lane
    uint32_t traces[BATCH_LANES]; // for each lane in focus, the index of its trace
} probed_batch;

struct call;
struct machine;

// See debug_hooks.
void probe_run(const struct call *site, struct machine *vm, uint64_t mask);
void probe_bind(struct machine *vm);
probe_timing probe_timing_of(const probe *site);
