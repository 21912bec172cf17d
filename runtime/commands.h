// A recorded command list, as back ends read it, and the calls with which it is recorded.
//
// Ranges, regions and views here are complete: a size or count of 0 means 0.
#pragma once

#include "base/map.h"
#include "runtime/objects.h"

typedef enum command_kind {
    COMMAND_DISPATCH,
    COMMAND_BEGIN_PASS,
    COMMAND_DRAW,
    COMMAND_END_PASS, // its resolves follow it, as commands of their own
    COMMAND_BUILD_STRUCTURE,
    COMMAND_UPDATE_STRUCTURE,
    COMMAND_FILL_BUFFER,
    COMMAND_COPY_BUFFER,
    COMMAND_BUFFER_TO_IMAGE,
    COMMAND_IMAGE_TO_BUFFER,
    COMMAND_COPY_IMAGE,
    COMMAND_BLIT,
    COMMAND_CLEAR,
    COMMAND_RESOLVE,
    COMMAND_GENERATE_MIPS,
} command_kind;

// Commands in a row usually give the same binding, and then share one of these.
typedef struct recorded_binding {
    shale_binding complete, given;
    descriptor built; // by the back end's write_descriptor
} recorded_binding;

// The descriptors of one of a pipeline's slots. Elements that were left out are NULL, or zeros.
typedef struct bound_slot {
    const recorded_binding **elements;
    const descriptor *descriptors;
    uint32_t count;
} bound_slot;

// Those fields are set that the command's call has.
typedef struct transfer {
    shale_buffer_range from_range, to_range;
    shale_region from, to;
    shale_color value; // a fill has its word in u32[0]
    shale_filter filter;
    uint32_t flips; // a bit for each axis
} transfer;

// Draws in a row usually have the same, and then share one copy.
typedef struct draw_regions {
    shale_viewport viewports[SHALE_MAX_VIEWPORTS];
    shale_scissor scissors[SHALE_MAX_VIEWPORTS];
} draw_regions;

// A shale_draw_desc without its unused room, so that a list of thousands stays in the cache.
typedef struct recorded_draw {
    shale_pipeline *pipeline;
    shale_arguments arguments;
    shale_buffer_range *vertex_buffers; // up to the last slot that an attribute names
    uint32_t vertex_buffer_count;
    shale_buffer_range index_buffer;
    shale_index_type index_type;
    shale_indirect_indexed_draw direct; // unless `indirect` has a buffer
    uint32_t groups[3];                 // likewise, with a mesh shader
    shale_buffer_range indirect;
    uint32_t indirect_count, indirect_stride;
    const draw_regions *regions;
} recorded_draw;

typedef struct list_command {
    command_kind kind;
    union {
        const shale_dispatch_desc *dispatch;
        const shale_pass_desc *pass; // at both its beginning and its end
        const recorded_draw *draw;
        const transfer *transfer;
        const shale_structure *structure;
    };
    const bound_slot *slots;    // of a draw or dispatch: one for each of the pipeline's
    const descriptor_set *sets; // the same, for a back end that has write_descriptor
    uint32_t set_count;
} list_command;

struct shale_commands {
    object base;
    bool is_cancelled; // guarded by the device's objects_lock
    arena memory;
    arena compact; // only what a submission reads for every draw, so that it lies close together
    ARRAY(list_command) list;
    ARRAY(object *) used; // each once, and retained
    map is_used;
    ARRAY(shale_binding) distributed;    // room for heaps_distribute
    map views;                           // for the back end's write_descriptor
    const shale_pipeline *last_pipeline; // of the latest draw or dispatch,
    const bound_slot *last_slots;        // and its slots
    const shale_pass_desc *pass;         // the one that has not ended
    failure mistake;
    shale_error message;
};

enum { MAX_VIEWS = 32 };

static inline uint32_t pass_view_mask(const shale_pass_desc *pass) {
    return (uint32_t)((UINT64_C(1) << pass->views) - 1);
}

// The part of a target that a pass draws to and clears.
shale_region pass_region(const shale_pass_desc *pass, const shale_view *view);

// The transfer as the engine takes it, on the given copies of its images, and with no plain bytes
// yet.
transfer_desc transfer_description(command_kind kind, const transfer *work, const image *from,
                                   const image *to);

// Recording

// Checks `arguments` and appends commands, or else fails through the list's arena.
typedef void recorder(shale_commands *commands, const void *arguments);

// Runs the recorder unless the list already has a mistake. `call` is the public function's name.
void record_command(shale_commands *commands, const char *call, recorder *append,
                    const void *arguments, bool belongs_in_pass);

// These are for recorders.
#define REJECT(commands, ...) fail(&(commands)->mistake, SHALE_INVALID, __VA_ARGS__)

// Fails unless the status is SHALE_OK. Its message must have been written to `commands->message`.
void record_require(shale_commands *commands, shale_status status);

// These keep the object for as long as the list, and complete the part of it. `role` is the
// field's name, for the message if the object is missing.
void record_object(shale_commands *commands, object *used, const char *role);
void record_range(shale_commands *commands, shale_buffer_range *range, const char *role);
void record_region(shale_commands *commands, shale_region *region, const char *role);
void record_view(shale_commands *commands, shale_view *view, const char *role);
void record_pipeline(shale_commands *commands, shale_pipeline *pipeline, bool for_compute);
void record_indirect(shale_commands *commands, shale_buffer_range *range, uint64_t needed);

// Appends a draw or dispatch. Gives `arguments` the list's own push constants, and moves its
// bindings into the command's slots.
void record_with_arguments(shale_commands *commands, list_command work,
                           const shale_pipeline *pipeline, shale_arguments *arguments);

// heaps.c. Replaces the bindings for a heap with bindings for the slots that they suit.
void heaps_distribute(shale_commands *commands, const shale_pipeline *pipeline,
                      shale_arguments *arguments);

void record_resolve(shale_commands *commands, const void *resolving_transfer);
