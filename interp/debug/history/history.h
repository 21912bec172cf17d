// What a device has done to its memory, as <shale/history.h> describes it. The engine and its
// clients tell it of their resources and work. Every call accepts NULL, which is no history.
//
//   history.c    its life, and the answer to a query
//   resources.c  images and buffers, and the cell at an address
//   writers.c    who last wrote each cell
//   transfers.c  how clears, copies, blits and resolves pass that on
//   passes.c     the list of passes, and hashes of what they leave
//   code.c       hashes of shaders, a source line at a time
//   reads.c      the list of what was read, and what the fixed stages add to it
//   accesses.c   the probes for reads, stores and atomics
//   nonfinite.c  the probe that follows NaNs and infinities through an invocation
//   senders.c    who passed one on from the stage before, or may have
#pragma once

#include "base/lanes.h"
#include "image/transfer.h"
#include "interp/arguments.h"
#include "interp/debug/session.h"
#include "interp/spirv/module.h"

#include <shale/history.h>

typedef struct history history;

// The session owns it. `desc` is copied. Returns false if memory runs out.
bool history_start(debug_session *session, const shale_history_desc *desc);
void history_destroy(history *past);
history *debug_history(const debug_session *session);

// `picture` is the key of the image that stands for the target if there is none; it may be NULL.
const shale_history *history_query(history *past, const void *picture);

// Of the session that has these settings; NULL unless it traces and keeps a history.
const shale_history_desc *history_settings(const shale_debug_desc *settings);

// A source file that has no name, as Naga's, goes by that of its module. `file` may be NULL.
static inline const char *spirv_file_name(const spirv_module *module, const char *file) {
    return file && *file ? file : spirv_label(module);
}

static inline shale_scalar_kind kind_of_channel(shale_channel_type type) {
    return type == SHALE_CHANNEL_UINT   ? SHALE_SCALAR_UINT
           : type == SHALE_CHANNEL_SINT ? SHALE_SCALAR_INT
                                        : SHALE_SCALAR_FLOAT;
}

// Whether the device's focus holds in the frame that is running.
bool history_is_in_frame(const history *past);

bool history_is_of_command(const debug_command *command, const shale_invocation *who);

// Those of the lanes that there is still room to trace. A device that traces has one thread.
uint64_t history_admit_crowd(history *past, uint64_t mask);

// Resources, from any thread. A key is whatever names one to its owner. `name` may be NULL.
void history_add_image(history *past, const void *key, const image *picture, const char *name);
// Plane 1 or 2 of an image that has been added.
void history_add_plane(history *past, const void *key, const image *plane, uint32_t index);
void history_give_to_host(history *past, const void *key); // it may write there unseen
void history_add_buffer(history *past, const void *key, void *bytes, size_t size, const char *name);
void history_rename(history *past, const void *key, const char *name);
void history_forget(history *past, const void *key);
void history_forget_memory(history *past, void *bytes, size_t size); // and all that lies in it

// Gives the target's layout, and whether anything has written to it since the last call.
bool history_find_target(history *past, image *picture, bool *is_newly_written);

// `linked` is what a draw or dispatch will name. Its first stage replaces all that it had.
void history_add_shader(history *past, const void *linked, bool is_first,
                        const spirv_module *module, uint32_t entry, partial_bindings partial);

// Work, in order.

// The last is depth and stencil. Where the two are told apart, stencil has the next number.
enum { HISTORY_TARGETS = SHALE_MAX_COLOR_TARGETS + 1, HISTORY_STENCIL = HISTORY_TARGETS };

typedef struct history_command {
    shale_work work;
    const void *linked;
    const shader_arguments *arguments;
    const char *label;
    const image_view *targets[HISTORY_TARGETS];
    descriptor captures[FEEDBACK_BUFFERS];
} history_command;

// Call it right after debug_next_command.
void history_add_command(history *past, const history_command *command);

// Whether a draw with this label needs the pass to end first, and if so, its draws to have run.
bool history_is_other_pass(const history *past, const char *label);
void history_end_pass(history *past);

// The region's third axis counts the view's layers. `channels` has a bit for each.
void history_clear_target(history *past, const image_view *view, image_region region,
                          uint32_t channels);

// A region of an image, or else plain bytes, or neither.
typedef struct history_end {
    const image *picture;
    image_region region;
    const void *bytes;
    size_t size;
} history_end;

// After it has run. `rows` is how an end of plain bytes holds texels.
typedef struct history_transfer {
    shale_work work;
    history_end from, to;
    texel_rows rows;
    uint32_t flips;
} history_transfer;

void history_add_transfer(history *past, const history_transfer *transfer);

// Other work has just written these bytes of a buffer.
void history_add_words(history *past, shale_work work, const void *bytes, size_t size);

// The same for an acceleration structure. A copy keeps the writer of `from`, which may be NULL.
void history_add_structure(history *past, shale_work work, const void *to, const void *from);

// A primitive whose vertices have just been shaded.
typedef struct history_primitive {
    const debug_command *command;
    uint32_t id, instance, corner_count;
    const uint32_t *corners; // places among `indices`
    const uint32_t *indices;
} history_primitive;

bool history_wants_primitives(const debug_command *command); // which may be NULL
void history_add_primitive(const history_primitive *shape);

// Fragments that have been written to some of a draw's targets.
typedef struct history_fragments {
    const debug_command *command;
    uint32_t targets; // a bit for each
    uint32_t layer, sample, count;
    uint32_t ids[BATCH_LANES][3]; // x, y and the primitive
} history_fragments;

void history_add_fragments(history *past, const history_fragments *written);

// What transform feedback has just written for a vertex. Only its stage and ids count.
void history_add_capture(const debug_command *command, const shale_invocation *author,
                         const void *word);

// Whether the command's device keeps a history and traces. It may be NULL.
bool history_follows(const debug_command *command);
bool history_may_trace_fragments(const debug_command *command);

// What the fixed stages read for a traced invocation. `read` has its trace, use and slot.

// An attribute or an index. Nothing is added if the bytes are no buffer's.
void history_add_fetch(history *past, shale_read read, const void *bytes,
                       const shale_format_info *format);
// From one of the draw's targets, before the fragment writes there. `read` has the value, too.
void history_add_target_read(history *past, shale_read read, uint32_t layer, uint32_t sample);
// `read` has the vertex as its writer, of which only the ids count.
void history_add_corner(history *past, shale_read read);
// Who may have given its inputs. The corners count only behind a vertex shader, and the instance
// may be SHALE_ANY_PRIMITIVE.
void history_add_inputs(uint32_t trace, const history_primitive *shape);

// Whether the device wrote any of the buffer that holds these bytes.
bool history_is_computed(history *past, const void *bytes);

// The last command reads these words. All that it traces until the second call goes by them.
void history_add_parameters(history *past, const void *words, size_t size);
void history_end_parameters(history *past);
