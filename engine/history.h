// Without a history, these do nothing.
#pragma once

#include "engine/state.h"

void engine_note_shaders(engine *gpu, const engine_link_desc *desc, const engine_shaders *shaders);

// Before a draw: ends the history's pass if the label is another, once its draws have run.
shale_status engine_part_passes(engine *gpu, const char *label, shale_error *error);

// After engine_next_command. `linked` is the compute program, or the graphics shaders.
void engine_note_command(engine *gpu, const void *linked, const shader_arguments *arguments,
                         const char *label);

// Before the work that goes by these words, which may be NULL. If it returns true, call the second
// after that work, with its status.
bool engine_note_parameters(engine *gpu, const void *words, size_t size);
shale_status engine_end_parameters(engine *gpu, shale_status status, shale_error *error);

void engine_note_clears(engine *gpu, const raster_pass_desc *pass);
void engine_note_end(engine *gpu); // of a pass or a dispatch
void engine_note_transfer(engine *gpu, const transfer_desc *desc);
void engine_note_builds(engine *gpu, const bvh_job *jobs, uint32_t count);
