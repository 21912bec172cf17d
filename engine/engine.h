// The GPU: runs passes, draws, dispatches and transfers on raw memory.
//
// It has no defaults, owns no resources, and trusts its client, which is the C API or the Vulkan
// driver. Any threads may link and release shaders at once. All other calls are work, which one
// thread at a time gives in order, in FLOAT_MODE_FLUSH. Work may be queued, so what it points at
// must stay as it is until engine_finish.
#pragma once

#include "bvh/bvh.h"
#include "engine/features.h"
#include "engine/transfer.h"
#include "interp/debug/session.h"
#include "interp/spirv/module.h"
#include "raster/raster.h"

typedef struct engine engine;

typedef struct engine_desc {
    unsigned threads;      // 0 asks for one on each core
    debug_session *debug;  // must outlive the engine
    program_desc lowering; // what all shaders share: the instruction set, the loop limit and so on
} engine_desc;

// Returns NULL if memory runs out.
engine *engine_create(const engine_desc *desc);
void engine_destroy(engine *gpu); // all shaders must have been released
unsigned engine_threads(const engine *gpu);

// The work that has been done so far, which says what an input costs without reading a clock.
typedef struct engine_counters {
    uint64_t links;             // each lowers its shaders
    uint64_t binned_primitives; // once for each tile that is given one
} engine_counters;

engine_counters engine_count(const engine *gpu);

// Shaders

typedef struct engine_stage {
    const spirv_module *module; // NULL if the stage is absent. It need not outlive the linking.
    uint32_t entry;             // an index into its entry points
    uint32_t wave_size;
    const shale_specialization *constants;
    uint32_t constant_count;
    uint64_t excuses; // as in program_desc
} engine_stage;

// A compute stage alone, a vertex stage with any later ones, or a mesh stage with any of the task
// and fragment stages.
typedef struct engine_link_desc {
    engine_stage stages[SHALE_STAGE_END];
    uint32_t instance_locations; // as in link_desc
    partial_bindings partial;
} engine_link_desc;

typedef struct engine_shaders {
    linked_shaders *graphics; // one of these two is NULL
    program *compute;
    uint64_t serial;
} engine_shaders;

// Descriptions with the same content share one result, which is lowered only once.
shale_status engine_link(engine *gpu, const engine_link_desc *desc, const engine_shaders **linked,
                         shale_error *error);

// Gives NULL rather than lower anything.
shale_status engine_find(engine *gpu, const engine_link_desc *desc, const engine_shaders **linked,
                         shale_error *error);

// Linking, finding and retaining each need a release.
void engine_retain(engine *gpu, const engine_shaders *shaders);
void engine_release(engine *gpu, const engine_shaders *shaders); // accepts NULL

// Conditional rendering: while this is set, draws, dispatches and clears of attachments do nothing.
void engine_skip_work(engine *gpu, bool skips);

// Passes

void engine_begin_pass(engine *gpu, const raster_pass_desc *desc);

// Draws whose parameters are read from memory, as shale_indirect_draw, its indexed form, or three
// numbers of workgroups.
typedef struct indirect_draws {
    const void *commands; // NULL if the draw is direct
    uint32_t count, stride;
    const uint32_t *fewer; // may be NULL; holds another limit on the count
} indirect_draws;

typedef struct engine_draw_desc {
    raster_draw_desc draw; // the engine adds its `arguments.debug` and `feedback`
    indirect_draws indirect;
    const uint32_t *byte_count; // for traces: what a direct draw's count came from; may be NULL
    const char *label;          // for findings and traces; may be NULL
} engine_draw_desc;

shale_status engine_draw(engine *gpu, const engine_draw_desc *desc, shale_error *error);

// Clears part of one attachment. Layers count from the pass's first. With a view mask the
// first must be 0, and the views are cleared.
typedef struct attachment_clear {
    uint32_t attachment;
    uint32_t channels, value[TEXEL_CHANNELS]; // as in raster_attachment
    rectangle area;
    uint32_t first_layer, layers;
} attachment_clear;

shale_status engine_clear_attachment(engine *gpu, const attachment_clear *clear,
                                     shale_error *error);

// Afterwards memory holds all that the pass has drawn and cleared so far.
shale_status engine_flush(engine *gpu, shale_error *error);
shale_status engine_end_pass(engine *gpu, shale_error *error);

// As engine_end_pass followed by engine_transfer for each resolve, but quicker.
shale_status engine_end_and_resolve(engine *gpu, const transfer_desc *resolves, uint32_t count,
                                    shale_error *error);

// Transform feedback, between these two calls of one pass. Each counts the bytes of its buffer that
// are filled; the second gives those counts, once the draws have run.
void engine_begin_feedback(engine *gpu, const feedback_buffer buffers[FEEDBACK_BUFFERS]);
shale_status engine_end_feedback(engine *gpu, uint32_t filled[FEEDBACK_BUFFERS],
                                 shale_error *error);

// Outside passes

typedef struct engine_dispatch_desc {
    const engine_shaders *shaders;
    shader_arguments arguments;
    uint32_t groups[3], first_group[3];
    const void *indirect; // if not NULL, `groups` are read from here
    const char *label;
    const query_counters *counters; // NULL unless a query is active
} engine_dispatch_desc;

shale_status engine_dispatch(engine *gpu, const engine_dispatch_desc *desc, shale_error *error);
void engine_transfer(engine *gpu, const transfer_desc *desc);
void engine_build_structures(engine *gpu, const bvh_job *jobs, uint32_t count); // as bvh_run

// Ends a run of work, also after a failure, and hands over what its shaders printed. `status` is
// that of the work, which is returned unless this fails itself.
shale_status engine_finish(engine *gpu, shale_status status, shale_error *error);
