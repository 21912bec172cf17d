// Tells a history what the fixed stages read for traced invocations, and whose vertices transform
// feedback writes. Call the functions only for a draw that is followed.
#pragma once

#include "interp/debug/history/history.h"
#include "raster/pass.h"

static inline const debug_command *command_of_draw(const draw *submitted) {
    return submitted->desc.arguments.debug.bytes;
}

static inline bool draw_is_followed(const draw *submitted) {
    return UNLIKELY(command_of_draw(submitted)) && history_follows(command_of_draw(submitted));
}

// Keeps the invocation that made these vertices of the list, if they may be captured.
void raster_note_author(worker *self, primitive_list *made, uint32_t first, uint32_t end,
                        shale_invocation author);

static inline const shale_invocation *list_author(const primitive_list *list, uint32_t vertex) {
    return (const shale_invocation *)list->authors.bytes + vertex;
}

size_t raster_trace_count(const draw *submitted);

// Once the job's vertices are shaded. The traces from `first_trace` on are new.
void raster_note_vertices(worker *self, const job *work, const primitive_list *plan,
                          size_t first_trace);

// Once the job's later stages have run. `plan` is NULL for a mesh shader.
void raster_note_inputs(const job *work, const primitive_list *plan, size_t first_trace);

// Whether to draw each instance by itself, so that a traced fragment can tell which it is of. Any
// draw that has a debug_command may be asked about.
bool raster_parts_instances(const raster_draw_desc *desc);

// The vertices of a traced fragment's primitive, or else whoever may have given its inputs.
void raster_note_corners(const draw *submitted, uint32_t trace, uint32_t primitive_id);
