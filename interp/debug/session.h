// A device's debugging: what its shaders have printed, what the checks found, and the trace.
//
// instrument/ adds probes to a shader while it is lowered, and shadows.c makes the origins of bad
// values travel with them. The other files here are what the probes do when they run. They reach
// the session through the debug_command that is bound as BINDING_DEBUG.
#pragma once

#include "image/image.h"

#include <shale/debug.h>
#include <shale/state.h>

struct arena;
struct pool;
typedef struct debug_session debug_session;

// `settings` is copied, and may be NULL. Returns NULL if memory runs out.
debug_session *debug_create(const shale_debug_desc *settings);
void debug_destroy(debug_session *session);
const shale_debug_desc *debug_settings(const debug_session *session);

// They look for a command's races when it has ended, so they must then be idle.
void debug_use_threads(debug_session *session, struct pool *threads);

void debug_begin_frame(debug_session *session, uint32_t frame);
const shale_finding *debug_findings(const debug_session *session, size_t *count);
const shale_trace *debug_traces(const debug_session *session, size_t *count);

// Gives a note that names what a byte of memory belongs to, or NULL.
typedef const char *resource_namer(void *user, const void *byte, struct arena *memory);
void debug_name_resources(debug_session *session, resource_namer *namer, void *user);

// Which of the device's memory is written; see written.h. NULL unless the checks follow that.
struct word_records *debug_written_words(const debug_session *session);

// One draw or dispatch. It must last until the submission ends.
typedef struct debug_command {
    debug_session *session;
    const char *label;
    uint32_t number;
    const image_view *targets[SHALE_MAX_COLOR_TARGETS];

    // A bit for each target that may have unwritten texels; and of those, the ones that blending
    // reads, always or only where alpha is below 1.
    uint32_t unwritten_targets, blended_targets, covered_targets;
    uint32_t first_layer;
    bool is_dispatch;
    uint32_t extent[3]; // of a dispatch: its global ids are less than these

    bool has_raced; // on a buffer or an image; the probes set it
} debug_command;

// No earlier command that writes buffers or images under checks may still be queued.
debug_command debug_next_command(debug_session *session, const char *label);

// The command itself, and no shader, reads what nothing wrote.
void debug_report_unwritten(const debug_command *command, const char *text);

// A copy has been made from one buffer's or image's memory to another's, with any NaNs in it.
void debug_note_copy(debug_session *session, const void *from, const void *to);

// Hands over what was printed. Returns false if memory ran out, so that something is missing.
bool debug_end_submission(debug_session *session);

// The rasterizer brackets each fragment on the pixel in focus with these, and fills in its fate.
// The first returns NULL if memory runs out; the record stays where it is until the second.
shale_trace *debug_open_fragment(const debug_command *command, uint32_t primitive);
void debug_close_fragment(const debug_command *command);
